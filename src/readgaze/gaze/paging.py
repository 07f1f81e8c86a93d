"""Cutting texts that were given whole into the pages on which they were read."""

from dataclasses import replace

import numpy as np
import polars as pl

from readgaze.gaze.layouts import Layout, Page
from readgaze.messages import Notes, ReadgazeError, listing
from readgaze.study import PAGE


def paginate(
    words: pl.DataFrame, trials: pl.DataFrame, layouts: dict[Page, list[Layout]], notes: Notes
) -> pl.DataFrame:
    """The words on the fixations' pages. A list that has pages or boxes of its own stays as it is."""
    if (words["page"] != 1).any() or (trials["page"] == 1).all():
        return words
    shown = dict(trials.group_by("text").agg(pl.col("page").unique().sort()).iter_rows())
    parts, cut = [], []
    for (text,), listed in words.group_by("text", maintain_order=True):
        pages = shown.get(text, [1])
        if len(pages) == 1:
            listed = listed.with_columns(page=pl.lit(pages[0], pl.Int64))
        elif listed["left"].is_null().all():
            starts = _page_starts(text, listed["word"].fill_null("").to_list(), pages, layouts)
            sizes = np.diff([*starts.values(), listed.height])
            listed = listed.with_columns(page=pl.Series(np.repeat(list(starts), sizes), dtype=pl.Int64))
            cut.append(text)
        parts.append(listed)
    if cut:
        notes.say(f"Page breaks were found from the interest areas in: {listing(cut)}")
    return pl.concat(parts).with_columns(word_index=pl.int_range(1, pl.len() + 1).over(PAGE))


def _page_starts(text: str, words: list[str], pages: list[int], layouts: dict[Page, list[Layout]]) -> dict[int, int]:
    """Where in the text each page begins."""
    spans = {}  # per page: its first matched area, that area's word, and where the page before ended
    end = 0
    for page in pages:
        layout = layouts.get((text, page), [Layout()])[0]
        if not layout.is_labelled:
            raise ReadgazeError(
                f"Text '{text}' was read on {len(pages)} pages, and page {page} has no area labels from which "
                "to tell where it begins. Add a `page` column to the words or texts."
            )
        if layout.by_character:  # the first character's word begins the page, whether or not it was fixated
            layout = replace(layout, labels={1: ""} | {at: label for at, label in layout.labels.items() if label})
        found = {at: match for at, match in layout.align(words[end:]).items() if match.kind != "renamed"}
        if 2 * len(found) >= len(layout.labels):
            spans[page] = (min(found), end + found[min(found)].first, end)
            end += found[max(found)].last + 1
    if not spans:
        return {pages[0]: 0}
    first_page, (area, word, _) = next(iter(spans.items()))
    offset = area - word  # the id of a page's first word
    starts = {page: max(word - max(area - offset, 0), end) for page, (area, word, end) in spans.items()}
    return starts | {first_page: 0}
