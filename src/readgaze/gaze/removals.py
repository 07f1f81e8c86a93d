"""Conversion between a study's two fixation tables and the recorded sequence that they were split from."""

import numpy as np
import polars as pl

from readgaze.arrays import Flags, Ints
from readgaze.gaze.scanpaths import trial_starts
from readgaze.study import TRIAL

REASON = "removal_reason"  # blink, short, long or merged; null for a kept fixation
RECORDED_INDEX = "recorded_index"  # the fixation's number in its trial before any cleaning, from 1
HOST_INDEX = "merged_into"  # the RECORDED_INDEX of the fixation that received its duration
REMOVAL_SCHEMA = pl.Schema({REASON: pl.String, RECORDED_INDEX: pl.Int64, HOST_INDEX: pl.Int64})


def restore_removed(fixations: pl.DataFrame, removed: pl.DataFrame) -> pl.DataFrame:
    """Return `fixations` with the `removed` rows of their trials inserted in recorded order.

    The result has the columns of REMOVAL_SCHEMA, which are null for the kept fixations.
    """
    if removed.is_empty():
        return fixations.with_columns(pl.lit(None, dtype).alias(name) for name, dtype in REMOVAL_SCHEMA.items())
    starts = np.flatnonzero(trial_starts(fixations))
    trials = fixations.select(TRIAL)[starts].with_columns(
        first_row=starts, row_count=np.diff(starts, append=fixations.height)
    )
    removed = removed.join(trials, on=TRIAL).sort("first_row", RECORDED_INDEX)
    kept_before = pl.col(RECORDED_INDEX) - 1 - pl.int_range(pl.len()).over("first_row")
    insert_rows = removed.select(pl.col("first_row") + kept_before.clip(0, pl.col("row_count"))).to_series().to_numpy()
    order = np.insert(np.arange(fixations.height), insert_rows, fixations.height + np.arange(removed.height))
    return pl.concat([fixations, removed.drop("first_row", "row_count")], how="diagonal_relaxed")[order]


def split_removed(recorded: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Invert `restore_removed`: return the study's `fixations` and `removed_fixations` by name."""
    is_removed = recorded[REASON].is_not_null()
    return {
        "fixations": recorded.drop(REMOVAL_SCHEMA).filter(~is_removed),
        "removed_fixations": recorded.filter(is_removed) if is_removed.any() else pl.DataFrame(),
    }


def number_in_trials(is_trial_start: Flags) -> Ints:
    """Return each row's number within its trial, from 1."""
    rows = np.arange(len(is_trial_start))
    return rows - np.maximum.accumulate(rows * is_trial_start) + 1


def get_host_rows(recorded: pl.DataFrame) -> Ints:
    """Return the row of `recorded` that each fixation was merged into, or its own row if it was not merged."""
    offsets = (recorded[HOST_INDEX] - recorded[RECORDED_INDEX]).fill_null(0).to_numpy()
    host_rows: Ints = (np.arange(recorded.height) + offsets).clip(0, recorded.height - 1)
    return host_rows
