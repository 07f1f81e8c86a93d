"""Measures of a whole trial, and of a single fixation."""

import numpy as np
import polars as pl

from readgaze.arrays import Ints
from readgaze.gaze.missing_values import MeasureCalculator
from readgaze.gaze.removals import REASON
from readgaze.gaze.scanpaths import Scanpaths
from readgaze.gaze.units import sum_complete

AVERAGED = [
    *("first_fixation_duration", "single_fixation_duration", "gaze_duration", "go_past_duration"),
    *("selective_go_past_duration", "right_bounded_duration", "second_pass_duration", "rereading_duration"),
    *("total_duration", "skipped", "first_pass_skip", "first_pass_regression", "regression_in", "regression_out"),
    "landing_characters",
]
_DATA_VIEWER = {
    "total_duration": "TRIAL_DWELL_TIME",
    "fixation_count": "TRIAL_FIXATION_COUNT",
    "mean_fixation_duration": "AVERAGE_FIXATION_DURATION",
    "word_count": "TRIAL_IA_COUNT",
    "fixated_count": "TRIAL_TOTAL_VISITED_IA_COUNT",
}


def summarize_words(words: pl.DataFrame, averaged: pl.DataFrame, trial: Ints, area_counts: Ints) -> pl.DataFrame:
    """Return a row per trial with the sums of its `words` and the means of their `averaged` measures.

    `trial` has each row's trial, and `area_counts` the number of interest areas on each trial's page. A sum is null
    unless all of those have a value.
    """
    summed = [name for name in ("total_duration", "fixation_count") if name in words.columns]
    rows = words.select(*summed, fixated_count=1 - pl.col("skipped").cast(pl.Int32), trial=trial)
    sums = pl.col(*summed, "fixated_count")
    by_trial = rows.hstack(averaged.rename("mean_{}".format)).group_by("trial")
    table = pl.DataFrame({"trial": np.arange(len(area_counts))}).join(
        by_trial.agg(sum_complete(sums), pl.col("^mean_.*$").mean().round(4)),
        on="trial",
        how="left",
        maintain_order="left",
    )
    is_complete = pl.Series(np.bincount(trial, minlength=len(area_counts)) >= area_counts)
    return table.drop("trial").with_columns(pl.when(is_complete).then(sums))


def summarize_fixations(calculator: MeasureCalculator, with_removed: bool) -> pl.DataFrame:
    """Return a row per trial with the totals of its kept fixations, and if `with_removed` of its dropped ones."""
    paths = calculator.kept.paths
    rows = pl.DataFrame(
        {"trial": paths.path, "duration": paths.durations, "off_text": (paths.slot < 0) & ~calculator.is_lost}
    )
    table = rows.group_by("trial", maintain_order=True).agg(
        total_duration=pl.col("duration").sum().round(3),
        fixation_count=pl.len().cast(pl.Int32),
        mean_fixation_duration=pl.col("duration").mean().round(2),
        off_text_duration=(pl.col("duration") * pl.col("off_text")).sum().round(3),
        off_text_count=pl.col("off_text").sum().cast(pl.Int32),
    )
    regression_counts = _count_regressions(paths)
    is_known = calculator.is_mapped & (paths.count_fixations(calculator.is_lost) == 0)
    is_known &= regression_counts == _count_regressions(calculator.reference.paths)
    table = table.drop("trial").with_columns(
        pl.when(pl.Series(calculator.is_mapped)).then(pl.col("off_text_duration", "off_text_count")),
        regression_count=pl.when(pl.Series(is_known)).then(pl.Series(regression_counts, dtype=pl.Int32)),
    )
    return table.hstack(_summarize_dropped(calculator.recorded_paths)) if with_removed else table


def _count_regressions(paths: Scanpaths) -> Ints:
    moves_back = np.diff(paths.slot, prepend=0) < 0
    return paths.count_fixations(paths.follows & moves_back & (paths.slot >= 0))


def _summarize_dropped(paths: Scanpaths) -> pl.DataFrame:
    reasons = paths.fixations.get_column(REASON, default=pl.repeat(None, len(paths.path), dtype=pl.String, eager=True))
    is_dropped = (reasons != "merged").fill_null(False).to_numpy()
    durations = np.bincount(paths.path, paths.durations * is_dropped).round(3)
    counts = pl.Series(paths.count_fixations(is_dropped), dtype=pl.Int32)
    return pl.DataFrame({"dropped_duration": durations, "dropped_count": counts})


def summarize_trials(summary: pl.DataFrame, word_counts: pl.DataFrame, dataviewer: bool) -> pl.DataFrame:
    """Return `summary` with each trial's `word_counts` and reading speed, under Data Viewer's names if requested."""
    table = summary.insert_column(summary.get_column_index("fixated_count"), word_counts.to_series())
    if "total_duration" in table.columns:
        # A dropped fixation still took reading time.
        milliseconds = pl.sum_horizontal(pl.col("^(total|dropped)_duration$"), ignore_nulls=False)
        minutes = milliseconds.replace(0, None) / 60_000
        table = table.with_columns(words_per_minute=(pl.col("word_count") / minutes).round(1))
    return table.rename(_DATA_VIEWER, strict=False) if dataviewer else table


def classify_saccades(calculator: MeasureCalculator) -> pl.DataFrame:
    """Return each kept fixation's run on its word, and the direction of the saccades into and out of it.

    A value is null where a removed or lost fixation leaves it open.
    """
    paths = calculator.kept.paths
    table = _classify_path_saccades(paths)
    if calculator.removed.height:
        reference_paths = calculator.reference.paths
        reference = _classify_path_saccades(reference_paths).filter(reference_paths.fixations[REASON].is_null())
        table = table.select(pl.when(column == reference[column.name]).then(column) for column in table)
    is_lost, follows = pl.Series(calculator.is_lost), pl.Series(paths.follows)
    from_lost = is_lost.shift(fill_value=False) & follows
    to_lost = (is_lost & follows).shift(-1, fill_value=False)
    return table.with_columns(
        pl.when(~from_lost).then("incoming_regression"),
        pl.when(~to_lost).then(pl.exclude("run", "incoming_regression")),
    )


def _classify_path_saccades(paths: Scanpaths) -> pl.DataFrame:
    slot = pl.Series(paths.slot).set(pl.Series(paths.slot < 0), None)
    step = pl.when("follows").then(pl.col("slot").diff())
    new_run = (~pl.col("follows") | pl.col("slot").ne_missing(pl.col("slot").shift())).cast(pl.Int32)
    saccades = (
        pl.DataFrame({"slot": slot, "follows": paths.follows})
        .with_columns(new_run=new_run)
        .select(
            run=pl.col("new_run").cum_sum().over("slot"),
            incoming_regression=step < 0,
            outgoing_regression=step.shift(-1) < 0,
            outgoing_progression=step.shift(-1) > 0,
        )
    )
    saccades = saccades.fill_null(False).with_columns(
        first_pass_regression=pl.col("outgoing_regression") & (pl.col("run") == 1)
    )
    return saccades.select(pl.when(slot.is_not_null()).then(pl.all().cast(pl.Int32)))
