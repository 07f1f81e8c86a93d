"""Which fixations stand next to a blink, and where a recording is interrupted."""

import numpy as np
import polars as pl

from readgaze.arrays import Flags
from readgaze.gaze.scanpaths import trial_starts
from readgaze.gaze.visits import Visits

LONGEST_SACCADE = 100  # ms; in reading, a longer time between two fixations is a blink or a lost eye
BLINK_FLAGS = ["first_pass_blink", "any_blink"]
_BLINK_COLUMNS = pl.col("^blink_(before|after)$")


def gaps(fixations: pl.DataFrame) -> pl.Series:
    """The time since the fixation before. Empty at the start of a trial, and without times."""
    start = pl.coalesce("start", pl.col("end") - pl.col("duration"))
    end = pl.coalesce("end", pl.col("start") + pl.col("duration"))
    gap = fixations.select(gap=(start - end.shift()).cast(pl.Float64)).to_series()
    return gap.set(pl.Series(trial_starts(fixations)), None)


def find_adjacent_blinks(fixations: pl.DataFrame) -> tuple[Flags, Flags]:
    """Return whether a blink directly precedes each fixation, and whether one follows it."""
    first = pl.Series(trial_starts(fixations))
    unmarked = pl.repeat(False, fixations.height, eager=True)
    before, after = (
        fixations.get_column(f"blink_{side}", default=unmarked).fill_null(False) for side in ("before", "after")
    )
    # An export may mark only one of the two fixations around a blink.
    return (
        (before | (after.shift(fill_value=False) & ~first)).to_numpy(),
        (after | (before & ~first).shift(-1, fill_value=False)).to_numpy(),
    )


def has_blink_data(fixations: pl.DataFrame) -> bool:
    return any(column.count() for column in fixations.select(_BLINK_COLUMNS))


def compute_blink_flags(visits: Visits) -> pl.DataFrame:
    """Return BLINK_FLAGS per slot: whether a fixation of its first run, or of any run, is next to a blink.

    The flags are null in a scanpath without blink data.
    """
    paths = visits.paths
    is_next_to_blink = np.logical_or(*find_adjacent_blinks(paths.fixations))
    blink_counts = np.append(0, np.cumsum(is_next_to_blink))
    run_has_blink = blink_counts[visits.start + visits.length] > blink_counts[visits.start]
    flags = np.zeros((len(BLINK_FLAGS), len(visits.fixated)), np.int8)
    flags[:, visits.slots] = run_has_blink[visits.first], visits.total(run_has_blink) > 0
    is_marked = paths.fixations.select(pl.any_horizontal(_BLINK_COLUMNS.is_not_null())).to_series().to_numpy()
    is_known = pl.Series(np.repeat(paths.count_fixations(is_marked) > 0, paths.size))
    return pl.DataFrame(dict(zip(BLINK_FLAGS, flags, strict=True))).select(pl.when(is_known).then(pl.all()))
