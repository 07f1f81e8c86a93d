"""Where words and fixations are drawn, in the browser and in figures alike.

A page without word boxes is set in lines of our own, and fixations without a position are put on their words.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from readgaze.gaze.blinks import gaps
from readgaze.gaze.scanpaths import trial_starts
from readgaze.study import BOX, PAGE, TRIAL, WORD, Study

CHARACTER, LINE, MEASURE = 14, 64, 980  # pixels, for pages that we set ourselves
RIGHT_TO_LEFT = r"[\p{Hebrew}\p{Arabic}\p{Syriac}\p{Thaana}\p{Nko}]"
WIDE = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]"
IS_BOX = (pl.col("right") > pl.col("left")) & (pl.col("bottom") > pl.col("top"))
# Neighbouring lines differ in colour, so that a fixation on the wrong one stands out. Okabe and Ito's.
LINE_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7"]


@dataclass(frozen=True)
class Scenes:
    words: pl.DataFrame  # with boxes, wherever a page can be drawn
    pages: pl.DataFrame  # whether each is `schematic`, `right_to_left` and in a `fixed_width` font
    fixations: pl.DataFrame  # as recorded, and beside that as corrected
    trials: pl.DataFrame  # their `size`, the box to show, and whether the fixations were put `on_words`

    @classmethod
    def of(cls, study: Study) -> Scenes:
        words = study.words.join(study.trials, on=PAGE, how="semi", maintain_order="left")
        words = words.select(*WORD, pl.col("word").fill_null("…"), pl.when(IS_BOX).then(pl.col(BOX).cast(pl.Float64)))
        words = _with_boxes(words, study.fixations.drop_nulls("word_index").select(PAGE).unique())
        pages = words.group_by(PAGE, maintain_order=True).agg(
            pl.col("schematic", "right_to_left").first(),
            fixed_width=_is_even((pl.col("right") - pl.col("left")) / _columns()),
        )
        fixations = _placed(study.fixations, words, pages)
        return cls(words.select(*WORD, "word", *BOX), pages, fixations, _framed(fixations, words))


def _columns() -> pl.Expr:
    """The room that a word and its space take in a fixed-width font."""
    word = pl.col("word")
    return (word.str.len_chars() + word.str.count_matches(WIDE) + 1).cast(pl.Int64)


def _is_even(widths: pl.Expr) -> pl.Expr:
    return (((widths / widths.median() - 1).abs() < 0.02).mean() > 0.6).fill_null(True)


def _with_boxes(words: pl.DataFrame, fixated_pages: pl.DataFrame) -> pl.DataFrame:
    words = words.join(fixated_pages.with_columns(fixated=True), on=PAGE, how="left", maintain_order="left")
    width, start, word = CHARACTER * _columns(), pl.col("start"), pl.col("word")
    words = words.with_columns(
        schematic=(pl.col("left").count().over(PAGE) == 0) & pl.col("fixated").is_not_null(),
        right_to_left=(word.str.contains(RIGHT_TO_LEFT).sum() * 2 > word.str.contains(r"\p{L}").sum()).over(PAGE),
        start=width.cum_sum().over(PAGE) - width,
    ).with_columns(line=start // MEASURE)
    along = start - start.min().over(*PAGE, "line")
    left, top = pl.when("right_to_left").then(MEASURE - along - width).otherwise(along), LINE * pl.col("line")
    sides = zip(BOX, (left, top, left + width, top + LINE), strict=True)
    return words.with_columns(pl.when("schematic").then(ours).otherwise(side).alias(side) for side, ours in sides)


def _placed(fixations: pl.DataFrame, words: pl.DataFrame, pages: pl.DataFrame) -> pl.DataFrame:
    def column(name: str, otherwise: pl.Expr) -> pl.Expr:
        return pl.col(name) if name in fixations.columns else otherwise

    rows = fixations.select(
        *TRIAL,
        pl.col("duration", "x", "y").cast(pl.Float64).fill_nan(None),
        *(column(name, pl.lit(None, pl.Float64)).alias(name) for name in ("corrected_y", "line", "line_confidence")),
        word_index=column("recorded_word_index", pl.col("word_index")),
        corrected_word_index="word_index",
        gap=gaps(fixations),
        visit=np.cumsum(trial_starts(fixations)),
    ).join(pages, on=PAGE, how="left", maintain_order="left")
    rows = rows.with_columns(on_words=pl.col("schematic").fill_null(False) | (pl.col("x").count().over("visit") == 0))
    if rows["on_words"].any():
        rows = _on_words(rows.join(words.select(*WORD, *BOX), on=WORD, how="left", maintain_order="left"))
    return rows.drop("schematic", "right_to_left", "fixed_width").with_columns(
        corrected_y=pl.coalesce("corrected_y", "y")
    )


def _on_words(rows: pl.DataFrame) -> pl.DataFrame:
    """A word's fixations stand side by side above it, in their order."""
    place = pl.struct("visit", "word_index")
    share = (pl.col("visit").cum_count().over(place) - 0.5) / pl.len().over(place)
    share = pl.when("right_to_left").then(1 - share).otherwise(share)
    left, top, right, bottom = map(pl.col, BOX)
    return rows.with_columns(
        x=pl.when("on_words").then(left + share * (right - left)).otherwise("x"),
        y=pl.when("on_words").then(top + 0.22 * (bottom - top)).otherwise("y"),
    ).drop(BOX)


def _framed(fixations: pl.DataFrame, words: pl.DataFrame) -> pl.DataFrame:
    """The box to show: the text, widened for fixations beside it, but not for strays far away."""
    left, top, right, bottom = map(pl.col, BOX)
    x, y = pl.col("x"), pl.col("y")
    texts = words.group_by(PAGE).agg(left.min(), top.min(), right.max(), bottom.max(), unit=(bottom - top).median())
    trials = fixations.group_by("visit", maintain_order=True).agg(
        pl.col(*TRIAL, "on_words").first(),
        size=pl.len(),
        x0=x.quantile(0.05),
        y0=y.quantile(0.05),
        x1=x.quantile(0.95),
        y1=y.quantile(0.95),
    )
    trials = trials.join(texts, on=PAGE, how="left", maintain_order="left")
    width = pl.coalesce(right - left, pl.col("x1") - pl.col("x0")).replace(0, None).fill_null(MEASURE)
    reach, margin = 0.4 * width, 0.05 * width
    return trials.select(
        *TRIAL,
        "size",
        "on_words",
        # Marks are sized by the line, unless its boxes are far higher or lower than text is.
        unit=pl.col("unit").clip(width / 50, width / 12).fill_null(width / 20),
        left=pl.coalesce(pl.col("x0").clip(left - reach, left), left, 0) - margin,
        top=pl.coalesce(pl.col("y0").clip(top - reach, top), top, 0) - margin,
        right=pl.coalesce(pl.col("x1").clip(right, right + reach), right, 0) + margin,
        bottom=pl.coalesce(pl.col("y1").clip(bottom, bottom + reach), bottom, 0) + margin,
    )
