"""The figures by which a trial's recording is judged. What cannot be assessed is empty."""

import numpy as np
import polars as pl

from readgaze.gaze.blinks import LONGEST_SACCADE, find_adjacent_blinks, gaps, has_blink_data
from readgaze.gaze.scanpaths import trial_starts, word_rows, words_at
from readgaze.study import PAGE, READING, TRIAL, Study

SHORTEST, LONGEST = 80, 800  # ms: the plausible durations
DRIFT_QUANTILE = 0.75  # drift often grows along a line or down the page, which a median would miss
FEWEST_READERS = 3  # of a page, to tell what is usual there


def trial_figures(study: Study, lines: pl.DataFrame) -> pl.DataFrame:
    """One row per trial with fixations, in the study's order. `lines` are what `assign_lines` found."""
    rows = _per_fixation(study, lines)
    gap, drift, duration = pl.col("gap"), pl.col("drift"), pl.col("duration")
    lost = gap.filter(gap > LONGEST_SACCADE).sum() + duration.filter("unplaced").sum()
    figures = rows.group_by("visit", maintain_order=True).agg(
        pl.col(TRIAL).first(),
        fixations=pl.len(),
        drift=drift.abs().quantile(DRIFT_QUANTILE, "linear"),
        upward=drift.mean() < 0,
        line_confidence=pl.col("line_confidence").mean(),
        data_loss=pl.when((gap.count() > 0) | pl.col("unplaced").any()).then(lost / (gap.sum() + duration.sum())),
        longest_gap=gap.max(),
        blinks=pl.when(has_blink_data(study.fixations)).then(pl.col("blink").sum()),
        off_text=pl.col("off_text").mean(),
        off_text_corrected=pl.col("off_text_corrected").mean(),
        too_short=(duration < SHORTEST).mean(),
        too_long=(duration > LONGEST).mean(),
        median_duration=duration.median(),
    )
    figures = figures.drop("visit").with_columns(implausible=pl.col("too_short") + pl.col("too_long")).fill_nan(None)
    return figures.join(_coverage(rows, study.words), on=READING, how="left", maintain_order="left")


def _per_fixation(study: Study, lines: pl.DataFrame) -> pl.DataFrame:
    fixations = study.fixations
    on_line = words_at(fixations.with_columns(y=lines["corrected_y"]), study.words) if lines["line"].count() else None
    rows = fixations.select(
        *TRIAL,
        pl.col("duration").cast(pl.Float64),
        "word_index",
        *lines,
        visit=np.cumsum(trial_starts(fixations)),
        gap=pl.when(pl.coalesce("start", "end").is_not_null()).then(gaps(fixations).clip(0).fill_null(0)),
        blink=find_adjacent_blinks(fixations)[1],
        # A reader who has no positions at all was merely exported without them.
        unplaced=pl.col("x").is_null() & pl.col("word_index").is_null() & (pl.col("x").count().over("reader") > 0),
        on_line=pl.lit(on_line, pl.Int64),
    )
    assigned = pl.col("line_confidence").is_not_null()
    word = pl.when(assigned).then("on_line").otherwise("word_index")
    known = (assigned | pl.col("word_index").is_not_null()).any().over(PAGE)
    return rows.with_columns(
        known=known,
        word=word,
        off_text=pl.when(known & ~pl.col("unplaced")).then(pl.col("word_index").is_null()),
        off_text_corrected=pl.when(known & ~pl.col("unplaced")).then(word.is_null()),
    )


def _coverage(rows: pl.DataFrame, words: pl.DataFrame) -> pl.DataFrame:
    """The share of its words fixated in each reading of a page: a brief look back at it is no fault."""
    readings = rows.filter("known").group_by(READING).agg(seen=pl.col("word").drop_nulls().n_unique())
    size = pl.Series(word_rows(readings, words)[1]).replace(0, None)
    share = pl.col("words_fixated")
    readings = readings.select(
        *READING, words_fixated=pl.col("seen") / size, has_peers=pl.len().over(PAGE) >= FEWEST_READERS
    )
    usual = pl.when("has_peers").then(share.median().over(PAGE)).otherwise(share.median())
    return readings.with_columns(usually_fixated=usual)
