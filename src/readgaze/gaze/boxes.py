"""Finding the word box that holds each fixation."""

import numpy as np

from readgaze.arrays import Floats, Ints, ranges


def _cut(group: Ints, low: Floats, high: Floats, point_group: Ints, point: Floats) -> tuple[Ints, Ints, Ints]:
    """Cut one axis at every edge, with the groups laid end to end so that one search serves them all.

    Returns each (interval, cell) pair in which the interval covers the cell, and each point's cell.
    """
    least, most = low.min() - 1, high.max() + 1
    span = 2.0 ** np.ceil(np.log2(most - least + 1))
    low, high = low + group * span, high + group * span
    edges = np.unique(np.concatenate([low, high]))
    first = np.searchsorted(edges, low, side="right")
    counts = np.searchsorted(edges, high, side="right") - first
    cell = np.searchsorted(edges, np.clip(point, least, most) + point_group * span, side="right")
    return np.repeat(np.arange(len(low)), counts), ranges(first, counts), cell


def locate(box_page: Ints, boxes: Floats, page: Ints, x: Floats, y: Floats) -> Ints:
    """For each point, the row of the (left, top, right, bottom) box of its page that holds it, or -1.

    A box owns its left and top border. Where boxes overlap, the earlier row wins.
    """
    rows = np.flatnonzero(np.isfinite(boxes).all(axis=1))
    if not len(rows):
        return np.full(len(x), -1)
    left, top, right, bottom = boxes[rows].T
    box, band, point_band = _cut(box_page[rows], top, bottom, page, y)
    if not len(box):
        return np.full(len(x), -1)
    piece, cell, point_cell = _cut(band, left[box], right[box], point_band, x)
    owner = np.full(max(cell.max(initial=0), point_cell.max(initial=0)) + 1, len(boxes))
    np.minimum.at(owner, cell, rows[box[piece]])
    owner[owner == len(boxes)] = -1
    found: Ints = owner[point_cell]
    return found
