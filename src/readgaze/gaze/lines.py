"""The lines of each page, found from its word boxes."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from readgaze.arrays import Flags, Floats, Ints
from readgaze.study import BOX, PAGE
from readgaze.text.script import is_vertical

APART = 0.4  # of the page's usual box height: tops differ within a line, but by less than this


@dataclass(frozen=True)
class Lines:
    """Lines run from top to bottom, page after page. Pages are numbered in the order of the words table."""

    boxes: Floats  # left, top, right and bottom of every word
    page_of_word: Ints
    line_of_word: Ints  # from 1 on each page, or 0 for a word without a box
    keys: list[tuple[str, int]]  # per page: its text and number,
    first_word: Ints  # its first row in the words table,
    first: Ints  # its first line in the arrays below,
    size: Ints  # its number of lines,
    spacing: Floats  # the usual distance between them,
    word_width: Floats
    leftward: Flags  # and whether it is read from right to left
    middle: Floats  # per line
    left: Floats
    right: Floats


def run_starts(values: Ints) -> Flags:
    """Where a value differs from the one before."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def page_keys(table: pl.DataFrame, rows: Ints) -> list[tuple[str, int]]:
    return list(zip(*(table[name][rows].to_list() for name in PAGE), strict=True))


def medians(group: Ints, values: Floats, size: int) -> Floats:
    """The lower median of each group, or NaN where it is empty."""
    counts = np.bincount(group, minlength=size)
    ordered = np.append(values[np.lexsort((values, group))], np.nan)
    return ordered[np.where(counts > 0, np.cumsum(counts) - counts + (counts - 1) // 2, -1)]


def find_lines(words: pl.DataFrame) -> Lines:
    """Group the boxes whose middles are level. A page without boxes, or with vertical text, has no lines."""
    page_of_word = words.select(pl.struct(PAGE).rle_id()).to_series().to_numpy().astype(np.int64)
    first_word = np.flatnonzero(run_starts(page_of_word))
    pages = len(first_word)
    boxes = np.array([words[side].to_numpy() for side in BOX], np.float64)
    is_horizontal = ~words.select(is_vertical().over(PAGE)).to_series().to_numpy()
    rows = np.flatnonzero(is_horizontal & np.isfinite(boxes).all(axis=0) & (boxes[2:] > boxes[:2]).all(axis=0))
    page, (left, top, right, bottom) = page_of_word[rows], boxes[:, rows]
    height, width = medians(page, bottom - top, pages), medians(page, right - left, pages)

    level = (top + bottom) / 2
    order = np.lexsort((level, page))
    opens = run_starts(page) | (np.diff(level[order], prepend=0) > APART * height[page])
    line = np.empty(len(rows), np.int64)
    line[order] = np.cumsum(opens) - 1
    page_of_line, middle = page[opens], medians(line, level, int(opens.sum()))
    size = np.bincount(page_of_line, minlength=pages)
    first = np.cumsum(size) - size
    line_of_word = np.zeros(words.height, np.int64)
    line_of_word[rows] = line - first[page] + 1

    below = np.diff(page_of_line) == 0
    spacing = medians(page_of_line[1:][below], np.diff(middle)[below], pages)
    onward = np.sign(np.diff(left + right)) * (np.diff(line) == 0)
    return Lines(
        boxes,
        page_of_word,
        line_of_word,
        page_keys(words, first_word),
        first_word,
        first,
        size,
        # A single line has no spacing, and its boxes may be tight. Double spacing is about as high as a word is wide.
        np.where(size > 1, spacing, np.maximum(height, width)),
        np.fmin(width, 4 * spacing),  # a wider box holds a phrase
        np.bincount(page[1:], onward, pages) < 0,
        middle,
        np.minimum.reduceat(left[order], np.flatnonzero(opens)),
        np.maximum.reduceat(right[order], np.flatnonzero(opens)),
    )
