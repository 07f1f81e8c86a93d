"""Tables of reading measures with their keys, words and trial variables, a batch of trials at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl

from readgaze.arrays import Ints
from readgaze.gaze.measures import MEASURES
from readgaze.gaze.missing_values import MeasureCalculator
from readgaze.gaze.scanpaths import Scanpaths, trial_starts, word_rows
from readgaze.gaze.selection import AREA, Selection
from readgaze.gaze.stored import find_area_starts, stored_measures
from readgaze.gaze.summaries import AVERAGED, classify_saccades, summarize_fixations, summarize_trials, summarize_words
from readgaze.gaze.units import POOLED, WORD_COUNT, Units
from readgaze.messages import progress
from readgaze.study import BOX, PAGE, TRIAL, Study
from readgaze.study.keys import CLOCK, OWN_LAYOUT, SHARED_AREA, flagged

LEVELS = ["word", "region", "sentence", "trial", "fixation"]
BATCH_ROWS = 500_000  # fixations plus words


def _side_by_side(*tables: pl.DataFrame) -> pl.DataFrame:
    """The tables' columns in one. A name that is taken gets a suffix, so that nothing is overwritten."""
    columns: dict[str, pl.Series] = {}
    for column in (column for table in tables for column in table):
        name = column.name
        while name in columns:
            name += "_original"
        columns[name] = column
    return pl.DataFrame(columns)


def _rows(table: pl.DataFrame, rows: Ints | pl.Series) -> pl.DataFrame:
    """The table at these rows. An empty column takes no memory, however often it is repeated."""
    index = pl.Series(rows).cast(pl.UInt32)
    filled = table.select(pl.col(column.name).gather(index) for column in table if column.count())
    empty = (
        pl.repeat(None, len(index), dtype=column.dtype).alias(column.name) for column in table if not column.count()
    )
    return filled.with_columns(empty).select(table.columns)


@dataclass(frozen=True)
class _Batch:
    """Some whole trials of a study."""

    rows: pl.DataFrame  # their fixations, or else their stored word measures
    trials: pl.DataFrame  # in the same order
    units: Units
    selection: Selection
    removed: pl.DataFrame  # their removed fixations
    study: Study

    @cached_property
    def calculator(self) -> MeasureCalculator:
        fixations, removed = (_convert_coordinates(table, self.trials) for table in (self.rows, self.removed))
        return MeasureCalculator(
            self.units, TRIAL, fixations, removed, self.study.has_unrecorded_removals, self.selection.dataviewer
        )

    def measured(self) -> tuple[pl.DataFrame, Ints, Ints]:
        """The needed measures, and for each row its trial and its unit."""
        needed = self.selection.needed
        if "duration" not in self.rows.columns:
            return stored_measures(self.rows, self.units, needed)
        paths = self.calculator.kept.paths
        table = self.calculator.compute_measures(needed)
        if self.units.by == "word" and SHARED_AREA in self.units.words:
            table = table.select(pl.when(~_find_shared_slots(paths, self.units.words)).then(pl.all()).name.keep())
        return table, paths.slot_paths(), paths.slot_words()

    def described(self) -> tuple[pl.DataFrame, Ints]:
        """Per trial and unit: its words, measures and annotations. And each row's trial."""
        table, trial, unit = self.measured()
        by, selection, units = self.units.by, self.selection, self.units.table
        if AREA in selection.measures:
            area = units.select((pl.col("right") - pl.col("left")) * (pl.col("bottom") - pl.col("top")))
            table = table.with_columns(area.to_series().gather(unit).alias(AREA))
        own = units.select("word_index", "word") if by == "word" else _unit_keys(units, by)
        own = own.with_columns(units.select(BOX)) if selection.dataviewer else own
        annotations = units.drop(*PAGE, "word_index", "word", *BOX, *own.columns, strict=False)
        ours = selection.renamed(_side_by_side(_rows(own, unit), selection.finish(table)))
        return _side_by_side(ours, _rows(annotations, unit)), trial

    def by_unit(self) -> pl.DataFrame:
        table, trial = self.described()
        keys = self.selection.renamed(self.trials.select(TRIAL))
        table = _side_by_side(_rows(keys, trial), table, _rows(self.trials.drop(TRIAL), trial))
        return table.drop_nulls("region") if self.units.by == "region" else table

    def by_trial(self) -> pl.DataFrame:
        selection = self.selection
        averaged = replace(selection, measures=selection.measures if selection.chosen else AVERAGED, dataviewer=False)
        wider = replace(averaged, measures=[*averaged.measures, "total_duration", "fixation_count", "skipped"])
        batch = replace(self, selection=wider)
        words, trial, word = batch.measured()
        values = averaged.finish(words)
        if self.study.has_unrecorded_removals:  # every skipped word is null, so these means would be biased
            names = [name for name in values.columns if name in MEASURES and MEASURES[name].unfixated is not None]
            values = values.with_columns(pl.when(False).then(name) for name in names)
        summary = summarize_words(words, values, trial, self._count_areas(word))
        if "duration" in self.rows.columns:
            is_cleaned = self.study.removed_fixations.height > 0
            totals = summarize_fixations(batch.calculator, with_removed=is_cleaned)
            summary = totals.hstack(summary.drop(totals.columns, strict=False))
        summary = summarize_trials(summary, self._word_counts(), selection.dataviewer)
        return _side_by_side(selection.renamed(self.trials.select(TRIAL)), summary, self.trials.drop(TRIAL))

    def _count_areas(self, word: Ints) -> Ints:
        """Return the number of rows that each trial has if none is missing. `word` has each row's word."""
        first_word, word_count = word_rows(self.trials, self.units.words)
        cumulative_counts = np.append(0, np.cumsum(find_area_starts(word, self.units.words)))
        area_counts: Ints = cumulative_counts[first_word + word_count] - cumulative_counts[first_word]
        return area_counts

    def _word_counts(self) -> pl.DataFrame:
        counts = self.units.words.group_by(PAGE).agg(WORD_COUNT)
        return self.trials.select(PAGE).join(counts, on=PAGE, how="left", maintain_order="left").drop(PAGE)

    def by_fixation(self) -> pl.DataFrame:
        paths = self.calculator.kept.paths
        slot = pl.Series(paths.slot).set(pl.Series(paths.slot < 0), None)
        words = self.described()[0].drop("word_index", "IA_ID", "first_pass_regression", strict=False)
        return _side_by_side(
            self.selection.fixations_renamed(self.rows),
            classify_saccades(self.calculator),
            _rows(words, slot),
            _rows(self.trials.drop(TRIAL), paths.path),
        )


def _find_shared_slots(paths: Scanpaths, words: pl.DataFrame) -> pl.Series:
    """Return where a trial fixated an area of several words, whose fixations are all stored on its first word."""
    distances = words.select(pl.col("word_index") - pl.col(SHARED_AREA)).to_series().gather(paths.slot_words())
    is_fixated = np.bincount(paths.slot[paths.slot >= 0], minlength=len(distances)) > 0
    first_slots = pl.int_range(len(distances), eager=True) - distances
    return pl.Series(is_fixated).gather(first_slots).fill_null(False)


def _unit_keys(units: pl.DataFrame, by: str) -> pl.DataFrame:
    return units.select(by, pl.col("word_index").alias(f"{by}_index"), pl.col("word").alias("words"), "word_count")


def _convert_coordinates(fixations: pl.DataFrame, trials: pl.DataFrame) -> pl.DataFrame:
    """Count times from the start of the trial's recording, as Data Viewer does, and add `box_x` and `box_y`.

    Those two are null in a trial whose layout differs from the word boxes.
    """
    if fixations.is_empty():
        return fixations
    fixations = fixations.with_columns(
        pl.col("end").fill_null(pl.col("start") + pl.col("duration")), box_x="x", box_y="y"
    )
    if not {CLOCK, OWN_LAYOUT} & set(trials.columns):
        return fixations
    is_start = trial_starts(fixations)
    trials = fixations.select(TRIAL).filter(is_start).join(trials, on=TRIAL, how="left", maintain_order="left")
    trial = np.cumsum(is_start) - 1
    zero = trials.get_column(CLOCK, default=pl.zeros(trials.height, eager=True)).cast(pl.Float64, strict=False)
    times = [name for name in ("start", "end", "saccade_start", "saccade_end") if name in fixations.columns]
    return fixations.with_columns(
        *(pl.col(name) - zero.fill_null(0).gather(trial) for name in times),
        pl.when(~flagged(trials, OWN_LAYOUT).gather(trial)).then(pl.col("box_x", "box_y")),
    )


def _partition_removed(removed: pl.DataFrame, trials: pl.DataFrame, batch: Ints) -> dict[int, pl.DataFrame]:
    """Return the `removed` fixations by batch number. `batch` has the number for each of `trials`."""
    if removed.is_empty():
        return {}
    numbered = removed.join(trials.select(TRIAL).with_columns(batch=batch), on=TRIAL, maintain_order="left")
    return {key[0]: rows for key, rows in numbered.partition_by("batch", as_dict=True, include_key=False).items()}


def measure_batches(study: Study, by: str, selection: Selection) -> Iterator[pl.DataFrame]:
    rows = study.fixations if study.fixations.height else study.word_measures
    # A factor of the design, such as `frequency`, must mean the same before and after `annotate`.
    names = {name: f"{name}_annotated" if name in study.trials and name != by else name for name in study.annotations}
    pooled = {names[name]: pool for name, pool in POOLED.items() if name in names}
    units = Units.of(study.words.rename(names), by if by in ("region", "sentence") else "word", pooled)
    starts = np.flatnonzero(trial_starts(rows))
    trials = rows.select(TRIAL)[starts].join(study.trials, on=TRIAL, how="left", maintain_order="left")
    batch = (starts + np.cumsum(word_rows(trials, study.words)[1])) // BATCH_ROWS
    cuts = [*np.flatnonzero(np.diff(batch, prepend=-1)), len(starts)]
    bounds = np.append(starts, rows.height)
    make = {"trial": _Batch.by_trial, "fixation": _Batch.by_fixation}.get(by, _Batch.by_unit)
    removed_by_batch = _partition_removed(study.removed_fixations, trials, batch)
    for first, last in progress(list(pairwise(cuts)), "Measuring"):
        removed = removed_by_batch.pop(batch[first], pl.DataFrame())
        yield make(_Batch(rows[bounds[first] : bounds[last]], trials[first:last], units, selection, removed, study))
