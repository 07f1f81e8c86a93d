"""Merging short fixations with their neighbours: the first three stages of cleaning."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from readgaze.arrays import Flags, Floats, Ints
from readgaze.gaze.lines import run_starts
from readgaze.gaze.removals import HOST_INDEX, REASON, RECORDED_INDEX, number_in_trials
from readgaze.gaze.scanpaths import trial_starts

MIN_CLUSTER_SIZE = 3  # short fixations on one word that stage 3 merges
REASONS = ["merged", "blink", "short", "long"]
# A merged fixation has these columns from its first and last adjacent part, and the others from its host.
FROM_FIRST = ["start", "blink_before", "saccade_start", "saccade_end", "saccade_amplitude", "saccade_angle"]
FROM_LAST = ["end", "blink_after"]


@dataclass(frozen=True)
class Positions:
    """The location of each recorded fixation. An unknown coordinate is NaN."""

    trial: Ints
    segment: Ints  # equal for fixations with no blink, gap, dropped fixation or trial boundary between them
    along_line: Floats  # in degrees
    across_lines: Floats  # in line heights
    word_index: Ints  # 0 off the text

    def are_near(self, rows: Ints, other_rows: Ints, max_degrees: float) -> Flags:
        """Return whether each pair is within `max_degrees` on one line, or on one word if a coordinate is unknown."""
        along, across = (np.abs(axis[rows] - axis[other_rows]) for axis in (self.along_line, self.across_lines))
        same_word = (self.word_index[rows] == self.word_index[other_rows]) & (self.word_index[rows] > 0)
        is_near = np.where(np.isnan(along), same_word, (along <= max_degrees + 1e-9) & ~(across > 0.5))
        return np.asarray(is_near & (self.segment[rows] == self.segment[other_rows]))


class CleaningState:
    """The progress of one cleaning run over the `recorded` fixations, as `restore_removed` returns them."""

    def __init__(self, recorded: pl.DataFrame, positions: Positions) -> None:
        self.recorded, self.positions = recorded, positions
        self.rows: Ints = np.flatnonzero(recorded[REASON].is_null().to_numpy())  # the fixations still kept
        self._durations = recorded["duration"].cast(pl.Float64).to_numpy(writable=True)
        self._first_rows, self._last_rows = np.arange(recorded.height), np.arange(recorded.height)
        self._host_rows = np.full(recorded.height, -1)
        self._reason_codes = np.full(recorded.height, -1, np.int8)

    @property
    def durations(self) -> Floats:
        """The durations of `rows`."""
        return self._durations[self.rows]

    @property
    def is_dropped(self) -> Flags:
        """Per recorded fixation, whether this run dropped it."""
        return self._reason_codes > REASONS.index("merged")

    def remove(self, mask: Flags, reason: str) -> None:
        """Remove the `rows` that `mask` selects, for one of REASONS."""
        self._reason_codes[self.rows[mask]] = REASONS.index(reason)
        self.rows = self.rows[~mask]

    def merge(self, host_indices: Ints) -> None:
        """Add each of `rows` to the one at its `host_indices`. A fixation that is its own host stays."""
        host_rows = self.rows[host_indices]
        is_part = host_rows != self.rows
        np.add.at(self._durations, host_rows[is_part], self._durations[self.rows[is_part]])
        self._host_rows[self.rows[is_part]] = host_rows[is_part]
        # Only uninterrupted neighbours extend a host's start and end, so that fixations never overlap in time.
        block = np.cumsum(run_starts(host_rows) | run_starts(self.positions.segment[self.rows]))
        is_adjacent = is_part & (block == block[host_indices])
        np.minimum.at(self._first_rows, host_rows[is_adjacent], self._first_rows[self.rows[is_adjacent]])
        np.maximum.at(self._last_rows, host_rows[is_adjacent], self._last_rows[self.rows[is_adjacent]])
        self.remove(is_part, "merged")

    def build_table(self) -> pl.DataFrame:
        """Return `recorded` with this run's merges applied and its removals marked."""
        source_rows = dict.fromkeys(FROM_FIRST, self._first_rows) | dict.fromkeys(FROM_LAST, self._last_rows)
        indices = number_in_trials(trial_starts(self.recorded))
        reasons = pl.Series([*REASONS, None]).gather(self._reason_codes)
        host_indices = pl.when(pl.Series(self._host_rows >= 0)).then(pl.Series(indices[self._host_rows]))
        return self.recorded.with_columns(
            *(column.gather(source_rows[column.name]) for column in self.recorded if column.name in source_rows),
            pl.Series("duration", self._durations),
            pl.Series(RECORDED_INDEX, indices),
            pl.col(REASON).fill_null(reasons),
            pl.col(HOST_INDEX).fill_null(host_indices),
        )


def find_neighbour_hosts(state: CleaningState, max_duration: float, max_degrees: float) -> Ints:
    """Return `host_indices` that merge each fixation of up to `max_duration` ms into a longer adjacent one.

    The host is within `max_degrees`, and of two it is the longer. This is one pass in time order: a host takes in
    consecutive short fixations after it, and at most one before it.
    """
    durations, rows = state.durations, state.rows
    host_indices, is_long = np.arange(len(rows)), durations > max_duration
    short = np.flatnonzero(~is_long)
    previous = np.maximum.accumulate(host_indices * is_long)[short]
    following = np.minimum(short + 1, len(rows) - 1)
    reaches_previous = is_long[previous] & state.positions.are_near(rows[short], rows[previous], max_degrees)
    last_unmerged = np.maximum.accumulate(np.where(reaches_previous, -1, short))
    joins_previous = last_unmerged < previous
    joins_following = is_long[following] & state.positions.are_near(rows[short], rows[following], max_degrees)
    joins_following &= ~joins_previous | (durations[following] > durations[previous])
    host_indices[short] = np.select([joins_following, joins_previous], [following, previous], short)
    return host_indices


def find_cluster_hosts(state: CleaningState, threshold: float) -> Ints:
    """Return `host_indices` that merge a word's fixations under `threshold` ms into the first of them.

    That takes MIN_CLUSTER_SIZE such fixations on the word in the whole trial, and none over `threshold`.
    """
    durations, word_index = state.durations, state.positions.word_index[state.rows]
    word_keys = state.positions.trial[state.rows] * (word_index.max(initial=0) + 1) + word_index
    short = np.flatnonzero((durations < threshold) & (word_index > 0))
    short = short[~np.isin(word_keys[short], word_keys[durations > threshold])]
    _, firsts, cluster, sizes = np.unique(word_keys[short], return_index=True, return_inverse=True, return_counts=True)
    host_indices = np.arange(len(durations))
    host_indices[short] = np.where(sizes[cluster] >= MIN_CLUSTER_SIZE, short[firsts[cluster]], short)
    return host_indices
