"""Determining how the ids of areas without labels relate to the words' numbers."""

from typing import NamedTuple

import polars as pl

from readgaze.gaze.layouts import Layout, Page
from readgaze.gaze.scanpaths import words_at
from readgaze.io.words import LISTED
from readgaze.messages import ReadgazeError
from readgaze.study import PAGE, TRIAL
from readgaze.text.align import are_words

SAMPLE_ROWS = 50_000
MIN_POSITIONS = 10
MIN_BOX_AGREEMENT = 0.7  # the share of a page's fixations whose position must give the same offset


class OffsetBounds(NamedTuple):
    """The offsets under which every id of a page is a word's. `low` exceeds `high` if there are too many ids."""

    low: int
    high: int


def shift_area_ids(fixations: pl.DataFrame, offset: int) -> pl.DataFrame:
    return fixations.with_columns(pl.col(name) - offset for name in ("area", "other_area") if name in fixations)


def find_box_offset(fixations: pl.DataFrame, trials: pl.DataFrame, words: pl.DataFrame | None) -> int | None:
    """Return the offset of unlabelled ids, if the positions in the word boxes give the same on every page."""
    sample = fixations.head(SAMPLE_ROWS).drop_nulls(["area", "x", "y"])
    if words is None or sample.height < MIN_POSITIONS or not words["left"].count():
        return None
    if are_words(sample["label"].unique().drop_nulls().cast(pl.String)):
        return None
    sample = trials.select(TRIAL)[sample["visit"]].hstack(sample)
    offsets = _measure_box_offsets(sample, words)
    return (
        min(offsets.values()) if len(set(offsets.values())) == 1 and 2 * len(offsets) > sample.n_unique(PAGE) else None
    )


def counts_from_zero(fixations: pl.DataFrame, trials: pl.DataFrame, words: pl.DataFrame | None) -> bool:
    """Return whether an unlabelled id 0 is the first word. Stop if it may as well mean "off the text"."""
    if fixations["label"].is_not_null().any() or not (fixations["area"] == 0).any():
        return False
    if words is not None:
        if words[LISTED].min() != 1:
            return False
        highest = fixations.group_by("visit").agg(pl.max("area"))
        highest = (
            trials.select(PAGE)[highest["visit"]]
            .hstack(highest)
            .join(words.group_by(PAGE).agg(pl.max(LISTED)), on=PAGE)
        )
        unreached_count = highest.select((pl.col(LISTED) - pl.col("area")).min()).item()
        if unreached_count is not None and unreached_count <= 1:
            return bool(unreached_count == 1)
    if (fixations["area"] < 0).fill_null(True).any():  # there is another code for "off the text"
        return True
    next_ids = fixations["area"].shift(-1).filter(fixations["area"] == 0).drop_nulls()
    if 2 * next_ids.is_between(1, 2).sum() <= (next_ids != 0).sum():  # reading would go on from a first word
        return False
    raise ReadgazeError(
        "The word number 0 in the fixations may be the first word, or a code for a fixation off the text. "
        "Add --area-offset -1 if it is the first word, or else --area-offset 0"
    )


def resolve_offsets(
    fixations: pl.DataFrame, trials: pl.DataFrame, words: pl.DataFrame, layouts: dict[Page, list[Layout]]
) -> dict[Page, int]:
    """Return the offset of the ids on each unlabelled page, if some ids are higher than their page's last word.

    The word boxes settle an offset, and so does a range of ids as wide as the words'. Otherwise the import stops.
    """
    bounds = _compute_bounds(words, layouts)
    overrun_pages = [page for page in bounds if bounds[page].low > 0]
    if not overrun_pages:
        return {}
    offsets = _measure_box_offsets(trials.select(TRIAL)[fixations["visit"]].hstack(fixations), words)
    offsets = {page: offset for page, offset in offsets.items() if page in bounds}
    if len(set(offsets.values())) == 1:
        return dict.fromkeys(bounds, *set(offsets.values()))
    low, high = max(bound.low for bound in bounds.values()), min(bound.high for bound in bounds.values())
    if low == high:
        return dict.fromkeys(bounds, low)
    if offsets.keys() >= set(overrun_pages):
        return offsets
    if all(bound.low == bound.high for bound in bounds.values()):  # as where ids go on from page to page
        return {page: bound.low for page, bound in bounds.items()}
    text, page = overrun_pages[0]
    raise ReadgazeError(
        f"The areas have no labels, and on text '{text}', page {page} their ids go {bounds[text, page].low} past "
        "the last word. Check that the words are split as on the screen. If other areas come first, add --area-offset "
        "N, where N is the first word's id minus 1. If the extra areas follow the words, add --area-offset 0"
    )


def _compute_bounds(words: pl.DataFrame, layouts: dict[Page, list[Layout]]) -> dict[Page, OffsetBounds]:
    bounds = {}
    ranges = words.group_by(PAGE, maintain_order=True).agg(first=pl.min(LISTED), last=pl.max(LISTED))
    for text, page, first, last in ranges.iter_rows():
        unlabelled = [layout for layout in layouts.get((text, page), []) if not layout.is_labelled]
        if ids := [area for layout in unlabelled for area in layout.labels if area > 0]:
            bounds[text, page] = OffsetBounds(max(ids) - last, min(ids) - first)
    return bounds


def _measure_box_offsets(fixations: pl.DataFrame, words: pl.DataFrame) -> dict[Page, int]:
    """Return the offset of each page on which the positions of most fixations agree."""
    boxed = fixations.select(*PAGE, "area", word_index=pl.lit(words_at(fixations, words)))
    offsets = boxed.join(words, on=[*PAGE, "word_index"]).select(*PAGE, offset=pl.col("area") - pl.col(LISTED))
    counts = offsets.drop_nulls().group_by(*PAGE, "offset").len()
    agreed = counts.filter(pl.col("len") > MIN_BOX_AGREEMENT * pl.col("len").sum().over(PAGE))
    return {(text, page): offset for text, page, offset, _ in agreed.iter_rows()}
