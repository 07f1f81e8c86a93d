"""The reading measures, by Data Viewer's definitions. docs/measures.md defines each one."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from readgaze.arrays import Floats, Ints
from readgaze.gaze.scanpaths import Scanpaths
from readgaze.gaze.units import Units
from readgaze.gaze.visits import Values, Visits, take, where
from readgaze.study.dataviewer import MEASURE_NAMES, ORDINALS, nth_name

REAL, COUNT, FLAG = pl.Float64, pl.Int32, pl.Int8


class Reading(Visits):
    """The visits, with the places on the screen that some measures need."""

    def __init__(self, paths: Scanpaths, units: Units | None = None, word: Ints | None = None) -> None:
        super().__init__(paths)
        self.units, self.word = units, word  # `word` is each fixation's row in the words
        self._values: dict[str, Values | None] = {}

    def compute_values(self, name: str) -> Values | None:
        """Return the measure `name` per fixated word, or None if the fixations lack what it needs."""
        if name not in self._values:
            measure, values = MEASURES[name], None
            if len(self.slots) and self.paths.fixations.get_column(measure.needs, default=pl.Series()).count():
                values = measure.compute(self)
                values = values.round(measure.decimals) if measure.kind is REAL and measure.decimals else values
            self._values[name] = values
        return self._values[name]

    @cached_property
    def _coordinates(self) -> tuple[Floats, Floats]:
        return self.column("box_x"), self.column("box_y")

    def from_edge(self, fixation: Ints, on_word: Ints, in_characters: bool = False) -> Floats:
        """How far each fixation lies beyond the edge at which the unit of the fixation `on_word` begins."""
        assert self.units and self.word is not None
        is_vertical, sign, edge, character = self.units.edges
        word, (x, y) = self.word[on_word], self._coordinates
        position = np.where(is_vertical[word], take(y, fixation), take(x, fixation))
        pixels = sign[word] * (position - edge[word])
        return pixels / where(character[word] > 0, character[word]) if in_characters else pixels


class Measure(NamedTuple):
    compute: Callable[[Reading], Values]  # a value per fixated word
    kind: type[pl.DataType] = REAL
    unfixated: int | None = None
    first_pass: bool = False  # whether --strict empties it after a first-pass skip
    needs: str = "duration"  # a column of the fixations, without which it is empty
    decimals: int | None = 3
    # For a value that any removed fixation of the trial would change: the measure that says whether it is known.
    basis: str | None = None


def _of_fixation(ordinal: str) -> dict[str, Measure]:
    def at(column: str, decimals: int | None = None) -> Measure:
        return Measure(lambda r: take(r.column(column), r.fixation(ordinal)), needs=column, decimals=decimals)

    measures = {"duration": at("duration"), "time": at("start", 3), "x": at("x"), "y": at("y")}
    return measures | {"run": Measure(lambda r: r.run_number(r.fixation(ordinal)), COUNT)}


def _of_run(ordinal: str) -> dict[str, Measure]:
    def start(r: Reading) -> Ints:
        return r.run_start(ordinal)

    return {
        "duration": Measure(lambda r: take(r.duration, r.run(ordinal))),
        "start": Measure(lambda r: take(r.column("start"), start(r)), needs="start"),
        "end": Measure(lambda r: take(r.column("end"), r.run_end(ordinal)), needs="end"),
        "fixation_count": Measure(lambda r: take(r.length, r.run(ordinal)), COUNT),
        "fixation_share": Measure(
            lambda r: take(r.length, r.run(ordinal)) / r.path_fixations[r.path],
            decimals=4,
            basis=nth_name(ordinal, "run", "fixation_count"),
        ),
        "landing_position": Measure(lambda r: r.from_edge(start(r), start(r)), needs="x"),
        "launch_site": Measure(lambda r: -r.from_edge(r.before(start(r)), start(r)), needs="x"),
    }


def _of_saccade(ordinal: str) -> dict[str, Measure]:
    def at(column: str, kind: type[pl.DataType] = REAL) -> Measure:
        return Measure(lambda r: take(r.column(column), r.fixation(ordinal)), kind, needs=column)

    measures = {quantity: at(f"saccade_{quantity}") for quantity in ("amplitude", "angle", "start", "end")}
    return measures | {"index": at("saccade_index", COUNT)}


def _share(counts: Callable[[Reading], Values], basis: str) -> Measure:
    """A word's saccades of one kind, as a share of all those in its trial."""
    return Measure(lambda r: counts(r) / np.maximum(r.of_trial(counts(r)), 1), unfixated=0, decimals=None, basis=basis)


def _count_before_entry(compute: Callable[[Reading], Values]) -> Measure:
    """Return a measure that counts kept fixations, runs or words up to the word's first fixation."""
    return Measure(compute, COUNT, first_pass=True, basis="first_fixation_duration")


def _selective_go_past(r: Reading) -> Values:
    return r.total(r.duration, np.arange(len(r.slot)) < r.passed[r.runs.word])


def _spillover(r: Reading) -> Floats:
    after = np.minimum(np.arange(1, len(r.slots) + 1), len(r.slots) - 1)
    follows = r.in_sequence[after] & (r.slots[after] == r.slots + 1) & (r.path[after] == r.path)
    return where(follows, r.paths.durations[r.entry[after]])


def _in_direct_sequence(r: Reading) -> Values:
    direct: Values = (r.slots == r.first_slot) | (r.launch_index == r.slots - r.first_slot)
    return r.in_sequence & direct


MEASURES = {
    **{
        name: measure._replace(first_pass=ordinal == "first")
        for event, family in (("fixation", _of_fixation), ("run", _of_run), ("saccade", _of_saccade))
        for ordinal in ORDINALS
        for quantity, measure in family(ordinal).items()
        if (name := nth_name(ordinal, event, quantity)) in MEASURE_NAMES
    },
    "single_fixation_duration": Measure(
        lambda r: where(r.length[r.first] == 1, r.duration[r.first]), first_pass=True, decimals=None
    ),
    "go_past_duration": Measure(lambda r: r.go_past, first_pass=True),
    "selective_go_past_duration": Measure(_selective_go_past, first_pass=True),
    "right_bounded_duration": Measure(lambda r: where(r.progressive, r.total(r.duration, r.at_front))),
    "rereading_duration": Measure(lambda r: r.rereading, unfixated=0),
    "spillover_duration": Measure(_spillover),
    "total_duration": Measure(lambda r: r.total_duration, unfixated=0),
    "total_duration_share": Measure(
        lambda r: r.total_duration / r.path_duration[r.path], unfixated=0, decimals=4, basis="total_duration"
    ),
    "fixation_count": Measure(lambda r: r.total(r.length), COUNT, 0),
    "fixation_share": Measure(
        lambda r: r.total(r.length) / r.path_fixations[r.path], unfixated=0, decimals=4, basis="fixation_count"
    ),
    "run_count": Measure(lambda r: r.total(), COUNT, 0),
    "skipped": Measure(lambda r: np.zeros(len(r.slots), np.int8), FLAG, 1),
    "first_pass_skip": Measure(lambda r: ~r.progressive, FLAG, 1),
    "first_fixation_progressive": Measure(lambda r: r.progressive, FLAG),
    "in_sequence": Measure(lambda r: r.in_sequence, FLAG, 0),
    "in_direct_sequence": Measure(_in_direct_sequence, FLAG, 0),
    "first_pass_regression": Measure(lambda r: r.step[r.first] < 0, FLAG, first_pass=True),
    "regression_in": Measure(lambda r: r.regressions_in > 0, FLAG),
    "regression_out": Measure(lambda r: r.early_regressions_out > 0, FLAG, first_pass=True),
    "regression_out_full": Measure(lambda r: r.regressions_out > 0, FLAG),
    "regression_in_count": Measure(lambda r: r.regressions_in, COUNT, 0),
    "regression_out_count": Measure(lambda r: r.early_regressions_out, COUNT, 0, first_pass=True),
    "regression_out_full_count": Measure(lambda r: r.regressions_out, COUNT, 0),
    "progression_out_count": Measure(lambda r: r.progressions_out, COUNT, 0),
    "regression_in_share": _share(lambda r: r.regressions_in, "regression_in_count"),
    "regression_out_share": _share(lambda r: r.regressions_out, "regression_out_full_count"),
    "progression_out_share": _share(lambda r: r.progressions_out, "progression_out_count"),
    "landing_characters": Measure(lambda r: r.from_edge(r.entry, r.entry, True), first_pass=True, needs="x"),
    "launch_index": Measure(lambda r: r.launch_index, COUNT, first_pass=True),
    "first_fixation_index": _count_before_entry(lambda r: r.entry - r.path_start + 1),
    "first_fixation_run_index": _count_before_entry(lambda r: r.run_index),
    "visited_before_count": _count_before_entry(lambda r: r.visited_before),
    "mean_pupil": Measure(
        lambda r: r.over_fixations("pupil", "mean"), needs="pupil", decimals=2, basis="fixation_count"
    ),
    "min_pupil": Measure(lambda r: r.over_fixations("pupil", "min"), needs="pupil", basis="fixation_count"),
    "max_pupil": Measure(lambda r: r.over_fixations("pupil", "max"), needs="pupil", basis="fixation_count"),
}
OF_TRIAL: dict[str, Callable[[Reading], Values]] = {
    "trial_duration": lambda r: r.path_duration.round(3),
    "trial_fixation_count": lambda r: r.path_fixations,
    "trial_word_count": lambda r: r.paths.size,
    "trial_fixated_count": lambda r: np.bincount(r.path, minlength=len(r.paths.size)),
}


def _column(reading: Reading, name: str) -> pl.Series:
    """The fixated words' values, and last the value for all other words."""
    measure, numbers = MEASURES[name], reading.compute_values(name)
    if numbers is None:
        values = pl.repeat(None, len(reading.slots), dtype=measure.kind, eager=True).alias(name)
    else:
        values = pl.Series(name, numbers, nan_to_null=True).cast(measure.kind)
    return values.append(pl.Series([measure.unfixated], dtype=measure.kind)).rechunk()


def slot_measures(reading: Reading, names: Sequence[str]) -> pl.DataFrame:
    """One row per scanpath and word."""
    table = pl.DataFrame([_column(reading, name) for name in names if name in MEASURES])
    columns = list(table[reading.row]) if table.width else []
    if of_trial := [name for name in names if name in OF_TRIAL]:
        columns.extend(pl.DataFrame({name: OF_TRIAL[name](reading) for name in of_trial})[reading.paths.slot_paths()])
    return pl.DataFrame(columns)
