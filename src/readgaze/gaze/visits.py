"""What the reading measures are made from: runs of fixations, and each word's place among them.

"Word" stands for any slot of the scanpaths, so for a region or sentence too. Each quantity is worked out
when a measure first asks for it, and has one value per fixated word unless it says otherwise.
"""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from readgaze.arrays import Flags, Floats, Ints
from readgaze.gaze.scanpaths import Scanpaths

type Values = NDArray[Any]  # flags, counts or floats, among which NaN is empty


def take(values: Values, rows: Ints) -> Floats:
    """The values at `rows`, and NaN where a row is -1."""
    taken = values[rows].astype(np.float64, copy=False)
    taken[rows < 0] = np.nan
    return taken


def where(condition: Flags, values: Values) -> Floats:
    return np.where(condition, values, np.nan)


def _next_beyond(slot: Ints) -> Ints:
    """For each run, the first later one on a later word. The next scanpath's words all count as later."""
    slot = np.append(slot, np.iinfo(np.int64).max)
    beyond = np.arange(1, len(slot) + 1)
    open_runs = np.flatnonzero(slot[1:] <= slot[:-1])
    while len(open_runs):
        beyond[open_runs] = beyond[beyond[open_runs]]
        open_runs = open_runs[slot[beyond[open_runs]] <= slot[open_runs]]
    return beyond[:-1]


class Series:
    """Runs or fixations in time order, and which of them is each word's first, second, third and last."""

    def __init__(self, word: Ints, words: int) -> None:
        self.word, self.words = word, words

    def _earliest(self, among: Ints) -> Ints:
        earliest = np.full(self.words, len(self.word))
        np.minimum.at(earliest, self.word[among], among)
        earliest[earliest == len(self.word)] = -1
        return earliest

    def _after(self, earlier: Ints) -> Ints:
        before = earlier[self.word]
        return self._earliest(np.flatnonzero((np.arange(len(before)) > before) & (before >= 0)))

    @cached_property
    def first(self) -> Ints:
        return self._earliest(np.arange(len(self.word)))

    @cached_property
    def second(self) -> Ints:
        return self._after(self.first)

    @cached_property
    def third(self) -> Ints:
        return self._after(self.second)

    @cached_property
    def last(self) -> Ints:
        last = np.full(self.words, -1)
        np.maximum.at(last, self.word, np.arange(len(self.word)))
        return last


class Visits:
    """A run is an unbroken series of fixations on one word. Those off the text only break the runs around them."""

    def __init__(self, paths: Scanpaths) -> None:
        self.paths = paths
        self.launch_slots = paths.slot  # where each fixation counts as being when a saccade leaves it
        fresh = ~paths.follows
        fresh[1:] |= paths.slot[1:] != paths.slot[:-1]
        self._starts = starts = np.flatnonzero(fresh)
        slot = paths.slot[starts]
        step = np.zeros_like(slot)
        step[:-1] = np.diff(slot) * (paths.follows[starts[1:]] & (slot[1:] >= 0))
        self._on_text = on_text = np.flatnonzero(slot >= 0)
        # One value per run: its slot, first fixation, length and duration, and how many words the
        # saccade that ends it moves, which is 0 if that does not land on a word.
        self.slot, self.start, self.step = slot[on_text], starts[on_text], step[on_text]
        self.length = np.diff(starts, append=len(fresh))[on_text]
        self.duration: Floats = np.add.reduceat(paths.durations, starts)[on_text]

        self.fixated = np.zeros(int(paths.size.sum()), np.bool_)  # per slot
        self.fixated[self.slot] = True
        self.slots = np.flatnonzero(self.fixated)
        self.row = np.full(len(self.fixated), len(self.slots))  # per slot, its place among the fixated words
        self.row[self.slots] = np.arange(len(self.slots))
        self.runs = Series(self.row[self.slot], len(self.slots))
        self.first = self.runs.first

    def total(self, weights: Values | None = None, runs: Ints | Flags | slice = slice(None)) -> Values:
        """The sum of a value per run, or the number of runs, over each word's `runs`."""
        return np.bincount(self.runs.word[runs], None if weights is None else weights[runs], len(self.slots))

    def column(self, name: str) -> Floats:
        """A value per fixation."""
        fixations = self.paths.fixations
        values = fixations[name] if name in fixations.columns else pl.repeat(None, fixations.height, eager=True)
        return values.cast(pl.Float64).to_numpy()

    def of_trial(self, values: Values) -> Values:
        """The sum of a value per word over the word's scanpath."""
        return np.bincount(self.path, values, len(self.paths.size))[self.path]

    @cached_property
    def entry(self) -> Ints:
        """The first fixation."""
        return self.start[self.first]

    @cached_property
    def path(self) -> Ints:
        return self.paths.path[self.entry]

    @cached_property
    def path_start(self) -> Ints:
        """The first fixation of the word's scanpath."""
        return np.searchsorted(self.paths.path, np.arange(len(self.paths.size)))[self.path]

    @cached_property
    def path_fixations(self) -> Ints:
        """Per scanpath, its number of fixations."""
        return np.bincount(self.paths.path, minlength=len(self.paths.size))

    @cached_property
    def path_duration(self) -> Values:
        """Per scanpath, the sum of its fixations."""
        return np.bincount(self.paths.path, self.paths.durations, len(self.paths.size))

    @cached_property
    def _on_words(self) -> Ints:
        return np.flatnonzero(self.paths.slot >= 0)

    @cached_property
    def _fixations(self) -> Series:
        return Series(self.row[self.paths.slot[self._on_words]], len(self.slots))

    def fixation(self, ordinal: str) -> Ints:
        """The word's first, second, third or last fixation, or -1."""
        if ordinal == "first":
            return self.entry
        nth: Ints = getattr(self._fixations, ordinal)
        return np.where(nth < 0, -1, self._on_words[nth])

    def run(self, ordinal: str) -> Ints:
        nth: Ints = getattr(self.runs, ordinal)
        return nth

    def run_start(self, ordinal: str) -> Ints:
        """The first fixation of that run, or -1."""
        return self.entry if ordinal == "first" else np.where(self.run(ordinal) < 0, -1, self.start[self.run(ordinal)])

    def run_end(self, ordinal: str) -> Ints:
        return np.where(self.run(ordinal) < 0, -1, self.run_start(ordinal) + self.length[self.run(ordinal)] - 1)

    def before(self, fixation: Ints) -> Ints:
        """The fixation from which a saccade led to each of these, or -1."""
        return np.where((fixation >= 0) & self.paths.follows[fixation], fixation - 1, -1)

    def run_number(self, fixation: Ints) -> Floats:
        """Which of its word's runs each of these fixations belongs to, from 1."""
        counted = pl.DataFrame({"word": self.runs.word}).select(pl.int_range(1, pl.len() + 1).over("word"))
        run = np.searchsorted(self.start, fixation, side="right") - 1
        return take(counted.to_series().to_numpy(), np.where(fixation < 0, -1, run))

    def over_fixations(self, name: str, summary: str) -> Floats:
        """The `mean`, `min` or `max` of a column over the word's fixations."""
        rows = pl.DataFrame({"word": self._fixations.word, name: self.column(name)[self._on_words]}, nan_to_null=True)
        return rows.group_by("word").agg(getattr(pl.col(name), summary)()).sort("word")[name].to_numpy()

    @cached_property
    def total_duration(self) -> Values:
        return self.total(self.duration)

    @cached_property
    def at_front(self) -> Flags:
        """Per run, whether no later word had been fixated before it."""
        at_front: Flags = np.maximum.accumulate(self.slot) == self.slot
        return at_front

    @cached_property
    def progressive(self) -> Flags:
        return self.at_front[self.first]

    @cached_property
    def passed(self) -> Ints:
        """The first run on a later word, after this word's first run."""
        return _next_beyond(self.slot)[self.first]

    @cached_property
    def go_past(self) -> Floats:
        """NaN if any of its runs has an unknown duration."""
        is_unknown = np.isnan(self.duration)
        elapsed = np.append(0.0, np.cumsum(np.where(is_unknown, 0, self.duration)))
        go_past: Floats = elapsed[self.passed] - elapsed[self.first]
        if is_unknown.any():
            unknown_counts = np.append(0, np.cumsum(is_unknown))
            go_past[unknown_counts[self.passed] > unknown_counts[self.first]] = np.nan
        return go_past

    @cached_property
    def rereading(self) -> Values:
        later_durations = self.duration.copy()
        later_durations[self.first] = 0
        return self.total(later_durations)

    @cached_property
    def _back(self) -> Ints:
        return np.flatnonzero(self.step < 0)

    @cached_property
    def regressions_in(self) -> Values:
        return self.total(runs=self._back + 1)

    @cached_property
    def regressions_out(self) -> Values:
        return self.total(runs=self._back)

    @cached_property
    def early_regressions_out(self) -> Values:
        return self.total(runs=self._back[self.at_front[self._back]])

    @cached_property
    def progressions_out(self) -> Values:
        return self.total(runs=np.flatnonzero(self.step > 0))

    @cached_property
    def run_index(self) -> Ints:
        """The first run's number in its scanpath, in which a stretch off the text is a run too."""
        return self._on_text[self.first] - np.searchsorted(self._starts, self.path_start) + 1

    @cached_property
    def visited_before(self) -> Ints:
        is_first = np.zeros(len(self.slot), np.int64)
        is_first[self.first] = 1
        first_of_path = np.searchsorted(self.path, np.arange(len(self.paths.size)))
        return np.cumsum(is_first)[self.first] - 1 - first_of_path[self.path]

    @cached_property
    def first_slot(self) -> Ints:
        """The first slot of the word's scanpath."""
        return (np.cumsum(self.paths.size) - self.paths.size)[self.path]

    @cached_property
    def launch_index(self) -> Floats:
        """The word that the saccade to the first fixation came from."""
        slot = take(self.launch_slots, self.before(self.entry))
        return where(slot >= 0, slot - self.first_slot + 1)

    @cached_property
    def in_sequence(self) -> Flags:
        """Whether the first pass took in both this word and the one before it, if there is one."""
        after_neighbour = np.append(False, (np.diff(self.slots) == 1) & self.progressive[:-1])[: len(self.slots)]
        in_sequence: Flags = self.progressive & (after_neighbour | (self.slots == self.first_slot))
        return in_sequence
