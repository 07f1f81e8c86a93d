"""Converting the times of a report to milliseconds."""

import re

import polars as pl

from readgaze.io.roles import Roles
from readgaze.io.tables import Table
from readgaze.io.time_units import MS_PER_UNIT, measure_clock_ratio, resolve_duration_unit
from readgaze.io.word_reports import MEASURE
from readgaze.messages import Notes

UNIT_NAMES = {1e3: "seconds", 1.0: "milliseconds", 1e-3: "microseconds", 1e-6: "nanoseconds"}


def convert_fixation_times(
    table: Table, found: Roles, rows: pl.DataFrame, trial_codes: pl.Series, time_unit: str | None, notes: Notes
) -> pl.DataFrame:
    """Return `rows` with durations and timestamps in ms. The timestamps' unit follows from the durations'."""
    clock_ratio = measure_clock_ratio(rows, trial_codes)
    column = found["duration"][0] if "duration" in found else f"{found['end'][0]} - {found['start'][0]}"
    unit = table.time_unit or resolve_duration_unit(table.name, column, rows["duration"], time_unit, clock_ratio)
    clock_columns = [name for name in rows.columns if re.fullmatch(r"(.*saccade_)?(start|end)", name)]
    rows = _scale_columns(rows, ["duration"], MS_PER_UNIT[unit], "durations", notes)
    return _scale_columns(rows, clock_columns, MS_PER_UNIT[unit] / clock_ratio, "timestamps", notes)


def convert_word_measures(
    table: Table, rows: pl.DataFrame, measures: dict[str, str], time_unit: str | None, notes: Notes
) -> pl.DataFrame:
    """Return `rows` with the word measures that are times in ms."""
    names = [name for name in measures if name.endswith(("_duration", "_start", "_end", "_time"))]
    reference = max((name for name in names if name.endswith("_duration")), key=lambda n: rows[MEASURE + n].count())
    unit = resolve_duration_unit(table.name, measures[reference], rows[MEASURE + reference], time_unit)
    return _scale_columns(rows, [MEASURE + name for name in names], MS_PER_UNIT[unit], "durations", notes)


def _scale_columns(
    rows: pl.DataFrame, columns: list[str], ms_per_unit: float, label: str, notes: Notes
) -> pl.DataFrame:
    ms_per_unit = float(f"{ms_per_unit:.0e}")
    if ms_per_unit == 1 or not any(rows[name].count() for name in columns):
        return rows
    notes.say(f"  {label} were taken as {UNIT_NAMES.get(ms_per_unit, f'units of {ms_per_unit:g} ms')}")
    return rows.with_columns((pl.col(columns) * ms_per_unit).round(6 if ms_per_unit > 1 else 3))
