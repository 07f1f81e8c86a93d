"""Gazepoint's logs and Pupil Player's surface exports, which both list a fixation once per sample or frame."""

from dataclasses import replace

import polars as pl

from readgaze.io import cells
from readgaze.io.recording import Recording
from readgaze.io.roles import columns_named
from readgaze.io.tables import Table
from readgaze.messages import Notes, ReadgazeError, count

GAZEPOINT_NAMES = {
    "text": "MEDIA_NAME",
    "duration": "FPOGD",
    "start": "FPOGS",
    "order": "FPOGID",
    "x": "FPOGX",
    "y": "FPOGY",
}


def _find_gazepoint_roles(table: Table) -> dict[str, str]:
    return {role: columns[0] for role, name in GAZEPOINT_NAMES.items() if (columns := columns_named(table, name))}


def is_gazepoint(table: Table) -> bool:
    roles = _find_gazepoint_roles(table)
    return "duration" in roles and bool(roles.keys() & {"start", "order"})


def read_gazepoint(table: Table, notes: Notes) -> Recording:
    """Keep each fixation's last valid row, since FPOGD is its duration so far, in seconds."""
    roles, row_count = _find_gazepoint_roles(table), table.cells.height
    for column in columns_named(table, "FPOGV")[:1]:
        table = replace(table, cells=table.cells.filter(cells.numbers(table, column).ne_missing(0)))
    fixation_id = pl.struct(roles[role] for role in ("order", "start") if role in roles).rle_id()
    rows = table.cells.filter(fixation_id.is_last_distinct())
    notes.say(f"Gazepoint: {table.name}, {count(rows.height, 'fixation')} in {count(row_count, 'row')}")
    roles.pop("order", None)  # the ids start again with each stimulus, and the rows are in order
    return Recording(replace(table, cells=rows, time_unit="s"), roles)


def check_not_pupil_surface(table: Table) -> None:
    """Raise for a surface export of Pupil Player, whose y rises from the bottom of a surface of unstated size."""
    ids = columns_named(table, "fixation_id") or columns_named(table, "id")
    onsets = columns_named(table, "start_timestamp")
    is_pupil = any(columns_named(table, name) for name in ("on_surf", "on_srf", "world_timestamp", "world_index"))
    if is_pupil and ids and onsets and table.cells.n_unique([ids[0], onsets[0]]) < table.cells.height:
        raise ReadgazeError(
            f"{table.name} is a Pupil Labs surface export, which is unsupported: its fixation ids repeat, once per "
            f"video frame. Make a table with one row per {ids[0]} and the columns reader, text, duration (ms), x and "
            "y, with y measured from the top as the word boxes are."
        )
