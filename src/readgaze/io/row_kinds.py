"""Refusing tables whose rows are not one fixation each: other events, gaze samples, or a fixation per frame."""

import re
import shlex
from collections.abc import Collection

import polars as pl

from readgaze.io.columns import among, as_text, distinct
from readgaze.io.names import plain
from readgaze.io.roles import Roles, find_duration_candidates, is_per_fixation
from readgaze.io.tables import SEGMENT, Table
from readgaze.io.time_units import is_timestamp
from readgaze.messages import ReadgazeError, listing

SAMPLE_ROWS = 20_000
MIN_ROWS = 20  # fewer may show any pattern by chance
MAX_EVENT_TYPES = 12
MAX_SACCADE_MS = 80
MAX_SAMPLE_INTERVAL_MS = 100
MIN_TRIAL_MEDIAN_MS, MAX_TRIAL_MEDIAN_MS = 2, 30_000
FIXATION_TYPE = r"(?i)^(e?fix|fixations?|fixa|visual intake)([\W_](l|r|left|right|ivt|idt))?$"
OTHER_EVENT_TYPE = (
    r"(?i)^(e?sacc?|(micro)?saccades?|sakkaden?|e?blinks?|pso|(smooth[\W_]?)?pursuit)([\W_](l|r|left|right))?$"
)
FIXATION_ID_COLUMN = r"(current)?fix(ation)?(id|idx|index|no|nr|num|number)|(fix(ation)?)?start(time)?stamp.*"
CLOCK_COLUMN = r"(gaze|sample)?(t|time|timestamp)(ms|s|us|ns)?"
EXPORT_FIXATIONS = "readgaze needs one row per fixation: export fixations from the tracker's software."


def check_event_types(table: Table, durations: pl.Series, skipped_columns: Collection[str]) -> None:
    """Stop if a column other than `skipped_columns` tells fixations from saccades or blinks."""
    for column in table.columns:
        sample = table.cells[column].head(SAMPLE_ROWS)
        if column in skipped_columns or column == SEGMENT or sample.n_unique() > MAX_EVENT_TYPES:
            continue
        if is_per_fixation(column) or re.match("prev|next", plain(column)):
            continue
        values = distinct(table.cells[column]).sort()
        fixation_types = values.filter(values.str.contains(FIXATION_TYPE))
        other_types = values.filter(values.str.contains(OTHER_EVENT_TYPE))
        if len(fixation_types) and len(other_types):
            raise _make_event_type_error(table, column, fixation_types.to_list())
        if len(other_types) and among(table.cells[column], other_types).all():
            raise ReadgazeError(
                f"{table.name} lists no fixations: {column} is {listing(other_types)}. Leave that file out. If its "
                f"rows are fixations after all, add --where {shlex.quote(f'{column}=*')}"
            )
        if coded_types := _find_coded_fixation_types(as_text(sample), durations.head(SAMPLE_ROWS)):
            raise _make_event_type_error(table, column, coded_types)


def _find_coded_fixation_types(types: pl.Series, durations: pl.Series) -> list[str]:
    """Return the codes of the long events, where `types` alternates between those and events as short as saccades."""
    if len(types) < MIN_ROWS // 2 or types.ne_missing(types.shift()).sum() < 0.8 * len(types):
        return []
    rows = pl.DataFrame({"type": types, "duration": durations})
    rows = rows.with_columns(is_short=pl.col("duration").median().over("type") < MAX_SACCADE_MS)
    if not 0.35 <= rows.select(pl.col("is_short").mean()).item() <= 0.6:
        return []
    return rows.filter(~pl.col("is_short"))["type"].drop_nulls().mode().sort().to_list()[:1]


def _make_event_type_error(table: Table, column: str, fixation_types: list[str]) -> ReadgazeError:
    options = " ".join(f"--where {shlex.quote(f'{column}={value}')}" for value in fixation_types)
    return table.error(
        ~among(table.cells[column], fixation_types),
        f"{column} holds {listing(distinct(table.cells[column]).sort(), 6)}, so not every row is a fixation. Keep the "
        f"fixations with {options}. If all rows are fixations, add --where {shlex.quote(f'{column}=*')}.",
    )


def check_not_timestamps(table: Table, column: str, durations: pl.Series, is_trial_start: pl.Series) -> None:
    """Stop if the `durations` from `column` are timestamps."""
    if is_timestamp(durations, is_trial_start):
        raise ReadgazeError(
            f"{table.name}: {column} rises from row to row, so it holds timestamps and not durations. If the rows are "
            f"gaze samples, {EXPORT_FIXATIONS} If they are fixations, name their durations with --column duration=NAME"
        )


def check_no_sample_clock(table: Table, found: Roles) -> None:
    """Stop if a table without durations has the timestamps of gaze samples."""
    clocks = [column for column in table.columns if re.fullmatch(CLOCK_COLUMN, plain(column))]
    if clocks and "start" not in found and not find_duration_candidates(table, found):
        raise ReadgazeError(
            f"{table.name} has the timestamps {clocks[0]} and no durations, so its rows appear to be gaze samples. "
            f"{EXPORT_FIXATIONS}"
        )


def check_not_samples(table: Table, durations_ms: pl.Series) -> None:
    """Stop if nearly all rows are too short to be fixations."""
    is_interval = (durations_ms < MAX_SAMPLE_INTERVAL_MS) & ((durations_ms - durations_ms.median()).abs() <= 2)
    if len(durations_ms) >= MIN_ROWS and ((durations_ms < 50) | is_interval).sum() > 0.9 * len(durations_ms):
        raise ReadgazeError(
            f"{table.name}: nearly all rows are too short or too regular for fixations, so they are gaze samples or "
            f"saccades. {EXPORT_FIXATIONS}"
        )


def check_one_time_unit(table: Table, durations_ms: pl.Series, is_trial_start: pl.Series) -> None:
    """Stop if the durations of some trials are about 1,000 times as short or long as those of the others."""
    if durations_ms.is_between(MIN_TRIAL_MEDIAN_MS, MAX_TRIAL_MEDIAN_MS).all():
        return
    rows = pl.DataFrame({"duration": durations_ms, "trial": is_trial_start.cum_sum()})
    is_plausible = pl.median("duration").over("trial").is_between(MIN_TRIAL_MEDIAN_MS, MAX_TRIAL_MEDIAN_MS)
    if (is_other_unit := rows.select(~is_plausible & (pl.len().over("trial") > 2)).to_series()).any():
        raise table.error(
            is_other_unit,
            "this trial's durations are in another unit than the rest of the file. Convert them, or save those rows "
            "as a file of their own.",
        )


def check_repeated_fixations(table: Table, rows: pl.DataFrame, is_trial_start: pl.Series) -> None:
    """Stop if each fixation is listed once per sample or video frame.

    A fixation's id shows that, and in a table without ids or onsets so does a duration that lasts for several rows.
    """
    is_inner_row = ~is_trial_start.head(SAMPLE_ROWS)
    id_columns = [column for column in table.columns if re.fullmatch(FIXATION_ID_COLUMN, plain(column))]
    ids = {column: as_text(table.cells[column].head(SAMPLE_ROWS)) for column in id_columns}
    ids |= {role: rows[role].head(SAMPLE_ROWS) for role in ("order", "start") if rows[role].count()}
    changes = [values.ne_missing(values.shift()).filter(is_inner_row) for values in ids.values()]
    if not ids and is_inner_row.sum() >= MIN_ROWS:
        durations = rows["duration"].head(SAMPLE_ROWS)
        is_change = durations.ne_missing(durations.shift()).filter(is_inner_row)
        ids, changes = ({"duration": durations}, [is_change]) if is_change.sum() > (~is_inner_row).sum() else ({}, [])
    for (name, values), is_change in zip(ids.items(), changes, strict=True):
        if values.n_unique() > 2 and 0 < is_change.sum() < len(is_change) / 3 and not _are_exact_copies(rows, values):
            raise ReadgazeError(
                f"{table.name}: the same {name} repeats over consecutive rows, so a fixation is listed once per sample "
                f"or video frame, and would count several times. {EXPORT_FIXATIONS} Or keep the last row of each."
            )


def _are_exact_copies(rows: pl.DataFrame, ids: pl.Series) -> bool:
    """Return whether rows with the same id are timed and equal throughout. `build_trials` drops such copies."""
    sample = rows.head(SAMPLE_ROWS).with_columns(fixation=ids.rle_id())
    return (
        bool(sample["start"].count() or sample["order"].count()) and sample.n_unique() == sample["fixation"].n_unique()
    )
