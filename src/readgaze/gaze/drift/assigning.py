"""From tables to the search and back."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from readgaze.arrays import Flags, Floats, Ints
from readgaze.gaze.drift.priors import REGIMES, STEADY
from readgaze.gaze.lines import Lines, find_lines, medians, page_keys, run_starts
from readgaze.gaze.scanpaths import trial_starts
from readgaze.messages import progress
from readgaze.study import TRIAL, Study
from readgaze.study.keys import OWN_LAYOUT, flagged

COLUMNS = ["line", "line_confidence", "corrected_y", "drift"]
BATCH = 30_000  # fixations given to a thread at a time
LONGEST = 20_000  # a longer trial is searched in pieces, to bound the memory
PAUSE = 400  # ms without a fixation: longer than a blink, so reading may have gone on unseen
LEVEL = 20  # so many fixations at one height, on a page of several lines, mean that y was not tracked
FAR = 1e4  # lines or words; some trackers mark lost data with huge numbers


@dataclass(frozen=True)
class Trials:
    edges: Ints  # each trial's first fixation, then the number of fixations
    page: Ints  # its page in `Lines`, or -1 where that has no boxes

    @classmethod
    def of(cls, fixations: pl.DataFrame, lines: Lines) -> Trials:
        starts = np.flatnonzero(trial_starts(fixations))
        known = {key: page for page, key in enumerate(lines.keys) if lines.size[page]}
        pages = [known.get(key, -1) for key in page_keys(fixations, starts)]
        return cls(np.append(starts, fixations.height), np.array(pages, np.int64))

    def sums(self, values: Floats | Ints | Flags) -> Floats:
        return np.add.reduceat(values, self.edges[:-1], dtype=np.float64)


class Assignment(NamedTuple):
    """`found` has each fixation's `line`, `line_confidence`, `corrected_y`, and `drift` in line spacings, downwards.

    All four are empty without a usable position or word boxes. Off the text, `line` and `corrected_y` are empty, and
    the confidence is that of being off the text.
    """

    found: pl.DataFrame
    trials: Trials
    lines: Lines


def assign_lines(study: Study) -> Assignment:
    lines = find_lines(study.words)
    trials = Trials.of(study.fixations, lines)
    found = _assign_all(_on_boxes(study, trials, lines), trials, lines)
    return Assignment(pl.DataFrame(_as_columns(found)), trials, lines)


def _on_boxes(study: Study, trials: Trials, lines: Lines) -> pl.DataFrame:
    """The fixations, less y where a trial had a layout of its own or only x was calibrated."""
    fixations, starts, sizes = study.fixations, trials.edges[:-1], np.diff(trials.edges)
    y = fixations["y"].to_numpy()
    level = (np.fmax.reduceat(y, starts) == np.fmin.reduceat(y, starts)) & (sizes >= LEVEL)
    unusable = level & (np.append(lines.size, 0)[trials.page] > 1)
    if OWN_LAYOUT in study.trials.columns:
        shown = fixations.select(TRIAL)[starts].join(study.trials, on=TRIAL, how="left", maintain_order="left")
        unusable |= flagged(shown, OWN_LAYOUT).to_numpy()
    return fixations.with_columns(y=np.where(np.repeat(unusable, sizes), np.nan, y)) if unusable.any() else fixations


def _as_columns(found: Floats) -> list[pl.Series]:
    line, *others = (pl.Series(name, values, nan_to_null=True) for name, values in zip(COLUMNS, found, strict=False))
    return [line.cast(pl.Int64), *others]


def _assign_all(fixations: pl.DataFrame, trials: Trials, lines: Lines) -> Floats:
    """A row for each of COLUMNS, with NaN for empty."""
    edges, pages, found = trials.edges, _scaled_lines(lines), np.full((len(COLUMNS), fixations.height), np.nan)

    def batch(low: int, high: int) -> None:
        trial, rows = np.repeat(np.arange(low, high), np.diff(edges[low : high + 1])), slice(edges[low], edges[high])
        _assign(fixations[rows], trial, trials.page[trial], lines, pages, found[:, rows])

    _run(batch, list(pairwise([*np.flatnonzero(run_starts(edges[:-1] // BATCH)).tolist(), len(trials.page)])))
    return found


def _run(job: Callable[[int, int], None], spans: list[tuple[int, int]]) -> None:
    if len(spans) == 1:
        job(*spans[0])
        return
    pool = ThreadPoolExecutor(pl.thread_pool_size())
    try:
        for running in progress([pool.submit(job, *span) for span in spans], "Assigning lines"):
            running.result()
    finally:
        pool.shutdown(cancel_futures=True)  # or Ctrl-C would wait for the whole study


def _assign(fixations: pl.DataFrame, trial: Ints, page: Ints, lines: Lines, pages: Floats, result: Floats) -> None:
    x, y, start, end = (np.asarray(fixations[name].to_numpy(), np.float64) for name in ("x", "y", "start", "end"))
    rows = np.flatnonzero((page >= 0) & np.isfinite(x) & np.isfinite(y))
    if not len(rows):
        return
    page, opens = page[rows], run_starts(trial[rows])
    lost = np.append(False, (np.diff(rows) > 1) | (start[rows[1:]] - end[rows[:-1]] > PAUSE))
    opens |= (np.arange(len(rows)) - np.flatnonzero(opens)[np.cumsum(opens) - 1]) % LONGEST == 0
    paths = np.column_stack([*_scaled(x[rows], y[rows], page, lines), lost & ~opens])
    first = lines.first[page]
    line, confidence, drift = _searched(paths, opens, pages, first[opens], lines.size[page[opens]]).T
    middle = lines.middle[first + line.astype(np.int64) - 1]
    result[:, rows] = np.where(line > 0, line, np.nan), confidence, np.where(line > 0, middle, np.nan), drift


def _searched(paths: Floats, opens: Flags, pages: Floats, first: Ints, size: Ints) -> Floats:
    # Numba takes a while to import.
    from readgaze.gaze.drift.search import search
    from readgaze.gaze.drift.workspace import room

    edges, found = np.append(np.flatnonzero(opens), len(paths)), np.empty((len(paths), 3))
    spans = np.column_stack([edges[:-1], edges[1:], first, first + size])
    search(paths, pages, spans, _steps(paths, opens), REGIMES, room(int(np.diff(edges).max()), int(size.max())), found)
    return found


def _scaled(x: Floats, y: Floats, page: Ints, lines: Lines) -> tuple[Floats, Floats]:
    """x in words along the reading direction, and y in line spacings below the first line."""
    top = lines.first[page]
    along = (x - lines.left[top]) / (np.where(lines.leftward[page], -1, 1) * lines.word_width[page])
    return along.clip(-FAR, FAR), ((y - lines.middle[top]) / lines.spacing[page]).clip(-FAR, FAR)


def _scaled_lines(lines: Lines) -> Floats:
    """The level, start and end of every line."""
    page = np.repeat(np.arange(len(lines.size)), lines.size)
    (left, level), (right, _) = (_scaled(side, lines.middle, page, lines) for side in (lines.left, lines.right))
    return np.column_stack([level, np.minimum(left, right), np.maximum(left, right)])


def _steps(paths: Floats, opens: Flags) -> Floats:
    """Per trial and regime, the spread of short saccades' vertical part. It measures noise before a line is known."""
    across, down = np.abs(np.diff(paths[:, :2], axis=0)).T
    short = ~opens[1:] & (across < 3)
    trial, down, trials = np.cumsum(opens)[1:][short] - 1, down[short], int(opens.sum())
    seen = np.bincount(trial, minlength=trials)

    def spread(sizes: Floats) -> Floats:
        # A few saccades say little, so the estimate leans on a usual value.
        measured = 1.48 * np.nan_to_num(medians(trial, sizes, trials))
        return np.clip((seen * measured + 3 * 0.15) / (seen + 3), 0.05, 1.0)

    # With a steady tracker, a step of whole lines is the reader's own, however many there are.
    whole, fraction = spread(down), spread(np.abs(down - down.round()))
    return np.column_stack([fraction if regime is STEADY else whole for regime in REGIMES])
