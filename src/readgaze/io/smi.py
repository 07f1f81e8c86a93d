"""SMI BeGaze's exports: "Event Statistics - Single", with a row per event, and "Fixation Details"."""

from dataclasses import replace

import polars as pl

from readgaze.io import cells
from readgaze.io.columns import by_value
from readgaze.io.eyes import eye_codes
from readgaze.io.recording import Recording
from readgaze.io.roles import columns_named
from readgaze.io.tables import SEGMENT, Table
from readgaze.messages import Notes, count

NAMES = {
    "reader": ["Participant", "Subject"],
    "text": ["Stimulus"],
    "trial": ["Trial"],
    "duration": ["Event Duration [ms]", "Fixation Duration [ms]"],
    "start": ["Event Start Trial Time [ms]", "Event Start Raw Time [ms]", "Fixation Start [ms]"],
    "end": ["Event End Trial Time [ms]", "Event End Raw Time [ms]", "Fixation End [ms]"],
    "x": ["Fixation Position X [px]", "Visual Intake Position X [px]", "Position X"],
    "y": ["Fixation Position Y [px]", "Visual Intake Position Y [px]", "Position Y"],
    "pupil": [
        *("Fixation Average Pupil Diameter [mm]", "Visual Intake Average Pupil Diameter [mm]"),
        *("Fixation Average Pupil Size X [px]", "Average Pupil Size [px] X"),
    ],
    "eye": ["Eye L/R"],
}
KINDS = {"fixation": "fixation", "visual intake": "fixation", "saccade": "saccade", "blink": "blink"}


def _roles(table: Table) -> dict[str, str]:
    found = {role: [column for name in names for column in columns_named(table, name)] for role, names in NAMES.items()}
    return {role: columns[0] for role, columns in found.items() if columns}


def is_smi(table: Table) -> bool:
    return any("[" in column for role, column in _roles(table).items() if role in ("duration", "start"))


def _check_all_fixations(table: Table, x_column: str) -> None:
    if (has_no_position := cells.numbers(table, x_column).is_null()).any():
        raise table.error(
            has_no_position, f"{x_column} is empty, so the row may be a saccade or a blink. Export it with Category."
        )


def read_smi(table: Table, notes: Notes) -> Recording:
    roles, table = _roles(table), replace(table, time_unit="ms")
    category = columns_named(table, "Category")
    if not category:
        if "x" in roles and roles.get("duration", "").casefold().startswith("event"):
            _check_all_fixations(table, roles["x"])
        return Recording(table, roles)
    kind = by_value(
        table.cells[category[0]], lambda names: names.str.to_lowercase().replace_strict(KINDS, default=None)
    )
    is_fixation = (kind.cast(pl.String) == "fixation").fill_null(False)
    notes.say(f"SMI: {table.name}, {count(int(is_fixation.sum()), 'fixation')} among {count(len(kind), 'event')}")
    shown = [cells.text(table, roles[role]).fill_null("") for role in ("reader", "trial", "text") if role in roles]
    segment = pl.select(pl.concat_str(pl.lit(table.name), *shown, separator="\t").alias(SEGMENT)).to_series()
    fixations = replace(table, cells=table.cells.with_columns(segment).filter(is_fixation))
    if not {"start", "end"} <= roles.keys() or "trial" not in roles:
        return Recording(replace(fixations, cells=fixations.cells.drop(SEGMENT)), roles)
    amplitude = columns_named(table, "Saccade Amplitude [°]")
    events = segment.to_frame().with_columns(
        kind=kind.cast(pl.String),
        start=cells.try_numbers(table, roles["start"])[0],
        end=cells.try_numbers(table, roles["end"])[0],
        amplitude=cells.try_numbers(table, amplitude[0])[0] if amplitude else None,
        angle=None,
        **{"eye": eye_codes(table.cells[roles["eye"]])} if "eye" in roles else {},
    )
    return Recording(fixations, roles, events.filter(pl.col("kind") != "fixation").drop_nulls("start"))
