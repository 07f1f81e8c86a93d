"""The word that a fixation is on, once its line is known. Lines and words count from 1, and 0 is none."""

import numpy as np

from readgaze.arrays import Flags, Floats, Ints
from readgaze.gaze.boxes import locate
from readgaze.gaze.lines import Lines


def on_own_line(word: Ints, line: Ints, page: Ints, lines: Lines) -> Flags:
    """Whether each word is on this line. One without a box may be on the line of the box before it, or after it."""
    rows, boxed = np.arange(len(lines.line_of_word)), lines.line_of_word > 0
    before = np.maximum.accumulate(np.where(boxed, rows, 0))
    after = np.minimum.accumulate(np.where(boxed, rows, rows[-1])[::-1])[::-1]
    least, most = (
        np.where(boxed[near] & (lines.page_of_word[near] == lines.page_of_word), lines.line_of_word[near], edge)
        for near, edge in ((before, 1), (after, lines.size.max()))
    )
    row = (lines.first_word[page] + word - 1).clip(0, rows[-1])
    return np.asarray((word > 0) & (lines.page_of_word[row] == page) & (least[row] <= line) & (line <= most[row]))


def words_on_lines(x: Floats, line: Ints, page: Ints, lines: Lines) -> Ints:
    """The word at each x on its line."""
    top = np.where(lines.line_of_word > 0, lines.line_of_word, np.nan)
    boxes = np.column_stack([lines.boxes[0], top, lines.boxes[2], top + 1])
    row = locate(lines.page_of_word, boxes, page, x, line.astype(np.float64))
    return np.where(row < 0, 0, row - lines.first_word[page] + 1)
