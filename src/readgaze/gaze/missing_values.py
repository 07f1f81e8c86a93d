"""Reading measures that are null wherever the recording does not determine them.

The causes are a fixation that `clean` removed, a fixation with a lost position, and a trial with no fixation on a word.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from readgaze.arrays import Flags, Ints
from readgaze.gaze.blinks import BLINK_FLAGS, compute_blink_flags, has_blink_data
from readgaze.gaze.lines import run_starts
from readgaze.gaze.measures import FLAG, MEASURES, OF_TRIAL, Reading
from readgaze.gaze.overlaps import SECOND, with_second_areas
from readgaze.gaze.removals import REASON, get_host_rows, restore_removed
from readgaze.gaze.scanpaths import Scanpaths
from readgaze.gaze.units import Units
from readgaze.gaze.visits import Visits

FIXATED_COUNT = "trial_fixated_count"
_FIXATION_VALUES = pl.col("^(duration|start|end|(box_)?[xy]|pupil|saccade_.*)$")
_OF_FIRST_PASS = {name for name, measure in MEASURES.items() if measure.first_pass} | {
    "first_pass_skip",
    "first_fixation_progressive",
    "rereading_duration",
    "second_pass_duration",
}
_OF_OUTGOING_SACCADES = ("regression_out", "progression_out", "first_pass_regression")
_OF_INCOMING_SACCADES = ("regression_in",)


@dataclass(frozen=True)
class MeasureCalculator:
    """Computes the measures of whole trials from their kept `fixations` and their `removed` ones.

    A measure is computed without and with the removed fixations, and is null where the two results differ.
    """

    units: Units
    keys: list[str]  # the columns that identify a scanpath
    fixations: pl.DataFrame
    removed: pl.DataFrame
    has_unrecorded_removals: bool = False  # see `Study.has_unrecorded_removals`
    follows_data_viewer: bool = False  # see `is_mapped`

    def _build_reading(self, fixations: pl.DataFrame) -> Reading:
        paths, word = self.units.scanpaths(fixations, self.keys)
        return Reading(paths, self.units, word)

    @cached_property
    def kept(self) -> Reading:
        return self._build_reading(self.fixations)

    @cached_property
    def recorded_paths(self) -> Scanpaths:
        """The scanpaths with all removed fixations restored."""
        if self.removed.is_empty():
            return self.kept.paths
        return self.units.scanpaths(restore_removed(self.fixations, self.removed), self.keys)[0]

    @cached_property
    def reference(self) -> Reading:
        """The reading of `recorded_paths`, in which a removed fixation has a word but no duration, time or position.

        A fixation that was merged within its run is left out, since its host stands for it.
        """
        if self.removed.is_empty():
            return self.kept
        paths = self.recorded_paths
        host_rows, is_unknown = get_host_rows(paths.fixations), paths.fixations[REASON].is_not_null().to_numpy().copy()
        run = np.cumsum(~paths.follows | run_starts(paths.slot))
        in_host_run = run[host_rows] == run
        # Stage 3 can add a later run to a word's first fixation, whose duration then belongs to no single pass.
        is_unknown[host_rows[~in_host_run & (paths.slot[host_rows] == paths.slot)]] = True
        fixations = paths.fixations.with_columns(pl.when(pl.Series(~is_unknown)).then(_FIXATION_VALUES))
        return self._build_reading(fixations.filter(~in_host_run | (host_rows == np.arange(len(run)))))

    @cached_property
    def is_lost(self) -> Flags:
        """Per kept fixation, whether it has neither a word nor a position, in a scanpath that has positions."""
        paths = self.kept.paths
        is_lost = np.zeros(len(paths.path), np.bool_)
        for axis in "xy":
            is_missing = paths.fixations[axis].is_null().to_numpy()
            if is_missing.any():
                is_lost |= is_missing & (paths.count_fixations(~is_missing) > 0)[paths.path]
        return is_lost & (paths.slot < 0)

    @cached_property
    def is_mapped(self) -> Flags:
        """Per scanpath, whether any kept fixation is on a word.

        With `follows_data_viewer`, a scanpath without positions counts too: its report put each fixation outside
        the areas, and Data Viewer counts all its words as skipped.
        """
        paths = self.kept.paths
        is_mapped = paths.count_fixations(paths.slot >= 0) > 0
        if self.follows_data_viewer:
            is_mapped |= paths.count_fixations(paths.fixations["x"].is_not_null().to_numpy()) == 0
        return is_mapped

    def compute_measures(self, names: Sequence[str]) -> pl.DataFrame:
        """Return a row per scanpath and slot, with those of `names` that are measures or BLINK_FLAGS."""
        measure_names = [name for name in names if name in MEASURES or name in OF_TRIAL]
        columns = list(with_second_areas(self._build_reading, self.kept, measure_names))
        for column in columns:
            if len(slots := self._find_unknown_slots(column.name)) and column.count():
                column.scatter(slots, None)
        if flag_names := [name for name in names if name in BLINK_FLAGS]:
            columns.extend(self._compute_blink_flags().select(flag_names))
        return pl.DataFrame(columns)

    def _compute_blink_flags(self) -> pl.DataFrame:
        if self.has_unrecorded_removals or not has_blink_data(self.fixations):
            return pl.DataFrame(schema=dict.fromkeys(BLINK_FLAGS, FLAG)).clear(len(self.kept.fixated))
        recorded = Visits(self.recorded_paths) if self.removed.height else self.kept
        is_mapped = pl.Series(np.repeat(self.is_mapped, self.kept.paths.size))
        return compute_blink_flags(recorded).select(pl.when(is_mapped).then(pl.all()))

    def _find_unknown_slots(self, name: str) -> Ints:
        """Return the slots whose measure `name` is unknown."""
        paths = self.kept.paths
        if name == FIXATED_COUNT:
            unknown_counts = np.bincount(paths.slot_paths(), self._has_unknown_skip, len(paths.size))
            return np.flatnonzero(np.repeat(unknown_counts > 0, paths.size))
        if name in OF_TRIAL:
            return np.empty(0, np.int64)
        mask = self._has_unknown_skip.copy()
        if name in _OF_FIRST_PASS:
            mask |= self._has_unknown_first_pass
        if name.startswith(_OF_OUTGOING_SACCADES):
            mask |= self._adjoins_lost[0]
        if name.startswith(_OF_INCOMING_SACCADES):
            mask |= self._adjoins_lost[1]
        if self.removed.height:
            mask[self._find_changed_slots(MEASURES[name].basis or name)] = True
            if name != "skipped":
                mask[self._removed_second_areas] = True
        return np.flatnonzero(mask)

    def _find_changed_slots(self, name: str) -> Ints:
        """Return the slots with a kept fixation whose measure `name` has another value in the `reference`."""
        values, slots = self.kept.compute_values(name), self.kept.slots
        if values is None:
            return slots[:0]
        if (reference_values := self.reference.compute_values(name)) is None:
            return slots
        changed_slots: Ints = slots[(values != reference_values[self._reference_rows]) & ~np.isnan(values)]
        return changed_slots

    @cached_property
    def _reference_rows(self) -> Ints:
        """The index of each kept fixated word among the fixated words of the `reference`."""
        return self.reference.row[self.kept.slots]

    @cached_property
    def _removed_second_areas(self) -> Ints:
        """The slots that a removed fixation counted for as its second, overlapping area."""
        fixations = self.reference.paths.fixations
        if self.removed.is_empty() or SECOND not in fixations.columns:
            return np.empty(0, np.int64)
        second_areas = fixations.with_columns(word_index=pl.when(pl.col("duration").is_null()).then(SECOND))
        slots = self.units.scanpaths(second_areas, self.keys)[0].slot
        return slots[slots >= 0]

    @cached_property
    def _has_unknown_skip(self) -> Flags:
        """Per slot, whether it has no kept fixation and may still have been fixated."""
        is_unmapped = np.repeat(~self.is_mapped, self.kept.paths.size)
        may_be_fixated = self.reference.fixated | self._has_unknown_first_pass | is_unmapped
        may_be_fixated[self._removed_second_areas] = True
        # No fixation can be mapped to a word whose box is lost.
        has_no_box = pl.col("left").is_null() & (pl.col("left").count().over("text", "page") > 0)
        if (is_unboxed := self.units.words.select(has_no_box).to_series().to_numpy()).any():
            may_be_fixated |= is_unboxed[self.kept.paths.slot_words()]
        return np.asarray(may_be_fixated & ~self.kept.fixated)

    @cached_property
    def _has_unknown_first_pass(self) -> Flags:
        """Per slot, whether it looks skipped in the first pass, where a fixation is missing that could be on it."""
        if not self.has_unrecorded_removals:
            return _find_passed_slots(self.kept.paths, self.is_lost)
        is_skipped = np.ones(len(self.kept.fixated), np.bool_)
        is_skipped[self.kept.slots] = ~self.kept.progressive
        return is_skipped

    @cached_property
    def _adjoins_lost(self) -> Flags:
        """Per slot, whether a saccade leads from it to a lost fixation (row 0), and to it from one (row 1)."""
        paths = self.kept.paths
        adjoins = np.zeros((2, len(self.kept.fixated) + 1), np.bool_)  # slot -1 takes the extra column
        adjoins[0, paths.slot[:-1][self.is_lost[1:] & paths.follows[1:]]] = True
        adjoins[1, paths.slot[1:][self.is_lost[:-1] & paths.follows[1:]]] = True
        return adjoins[:, :-1]


def _find_passed_slots(paths: Scanpaths, is_lost: Flags) -> Flags:
    """Return the slots between the furthest one fixated before each lost fixation and the next one fixated after it."""
    slot_count, path_ends = int(paths.size.sum()), np.cumsum(paths.size)
    if not is_lost.any():
        return np.zeros(slot_count, np.bool_)
    lost_rows, mapped_rows = np.flatnonzero(is_lost), np.flatnonzero(paths.slot >= 0)
    path = paths.path[lost_rows]
    starts = np.maximum(np.maximum.accumulate(paths.slot)[lost_rows] + 1, (path_ends - paths.size)[path])
    next_slots = np.append(paths.slot[mapped_rows], slot_count)[np.searchsorted(mapped_rows, lost_rows)]
    stops = np.clip(next_slots, starts, path_ends[path])
    depth = np.cumsum(np.bincount(starts, minlength=slot_count + 1) - np.bincount(stops, minlength=slot_count + 1))
    return depth[:-1] > 0
