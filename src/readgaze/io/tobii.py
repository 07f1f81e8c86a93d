"""Tobii's exports: a row per sample from Pro Lab or Studio 3, and a row per event from Pro Lab or Studio 2."""

import re
from dataclasses import replace

import polars as pl

from readgaze.io import cells
from readgaze.io.areas import read_areas
from readgaze.io.columns import by_value, matching
from readgaze.io.recording import Options, Recording
from readgaze.io.roles import FILE, columns_named, option
from readgaze.io.tables import ROW, SEGMENT, Table
from readgaze.io.time_units import MS_PER_UNIT, SAMPLE_ROWS, measure_clock_ratio, resolve_duration_unit
from readgaze.io.tobii_positions import (
    POSITIONS,
    compute_positions,
    find_column,
    read_boxes,
    read_numbers,
    select_system,
)
from readgaze.messages import Notes, ReadgazeError, count
from readgaze.study import BOX

KINDS = ["Eye movement type", "GazeEventType"]
INDEXES = ["Eye movement type index", "FixationIndex"]
STIMULI = ["Presented Stimulus name", "Presented Media name", "MediaName"]
SAMPLE_NAMES = {
    "reader": ["Participant name", "Recording name"],
    "session": ["Recording name"],
    "text": STIMULI,
    "duration": ["Gaze event duration", "Eye movement event duration"],
    "start": ["Recording timestamp", "Eyetracker timestamp", "Computer timestamp"],
}
PUPILS = ["Pupil diameter left", "Pupil diameter right", "Pupil diameter filtered", "PupilLeft", "PupilRight"]
STUDIO_2_NAMES = {"start": "Timestamp", "x": "MappedFixationPointX", "y": "MappedFixationPointY"}
ID_ROLES = ["reader", "session", "trial", "text", "page", "item", "condition"]
SIDES = ["width", "height"]
VALUE_ROLES = ["duration", "start", "x", "y", "pupil"]
# Columns about one sample, which say nothing about a trial.
OF_SAMPLE = (
    r"(?i)(gaze|eye|pupil|validity|fixation|saccad|mouse|aoi|ungrouped|mapped|assisted|manually|sensor|event|client"
    r"|viewport)|.*timestamp"
)


def is_tobii(table: Table) -> bool:
    is_metrics = find_column(table, "Event_type") and find_column(table, "EventIndex")
    return bool(is_metrics or find_column(table, *KINDS, STUDIO_2_NAMES["x"]))


def read_tobii(table: Table, options: Options, other_tables: list[Table], notes: Notes) -> Recording:
    """`other_tables` are the import's other inputs, one of which may have the word boxes."""
    if find_column(table, *KINDS):
        return _from_samples(table, options, other_tables, notes)
    return _from_metrics(table, notes) if find_column(table, "Event_type") else _from_studio_2(table, options)


def _from_samples(table: Table, options: Options, other_tables: list[Table], notes: Notes) -> Recording:
    row_count = table.cells.height
    variables = [name for name in table.columns if not re.match(OF_SAMPLE, name)]
    if sensor := find_column(table, "Sensor"):  # rows for key presses and the like lack the stimulus
        table = replace(table, cells=table.cells.filter(matching(table.cells[sensor], "eye ?tracker")))
    table = replace(table, cells=table.cells.with_columns(compute_positions(table)))
    defaults = {role: column for role, names in SAMPLE_NAMES.items() if (column := find_column(table, *names))}
    found = options.finder.with_defaults(defaults).find(table, [*ID_ROLES, *VALUE_ROLES])
    if "duration" not in found or not ("start" in found or find_column(table, *INDEXES)):
        raise ReadgazeError(f"{table.name}: export it again with 'Gaze event duration' and 'Recording timestamp'.")
    if not found.keys() & {"text", "item"}:
        raise ReadgazeError(
            f"{table.name} does not name the texts. Export it again with '{STIMULI[0]}', or, if each recording shows "
            f"one text, add {option('text', defaults.get('session', FILE))}"
        )
    events = _convert_times(_group_samples(table, found), table.name, found, options.time_unit)
    events = events.with_columns(pl.format("{}:{}", pl.lit(table.name), "segment").alias(SEGMENT))
    fixations = events.filter(kind="fixation")
    if fixations.is_empty():
        raise ReadgazeError(f"{table.name} has no fixations. Export it again with a fixation filter, such as I-VT.")
    notes.say(f"Tobii: {table.name}, {count(fixations.height, 'fixation')} in {count(row_count, 'row')}")

    first_rows = replace(table, cells=table.cells[fixations["first"]])
    system = _find_system(first_rows, found, options, other_tables, notes)
    positions = {axis: first_rows.cells[f"{system}_{axis}"] for axis in "xy" if axis not in found}
    # A value goes under the name that --column gives it, so that the option finds it.
    names = {role: found[role][0] for role in VALUE_ROLES if options.finder.is_named(role, table)}
    values = fixations.with_columns(**positions).select(SEGMENT, *VALUE_ROLES, "end").rename(names)
    kept = dict.fromkeys([*variables, *_list_requested_columns(table, options)])
    rows = first_rows.cells.select(ROW, *(name for name in kept if name not in values.columns)).hstack(values)
    report = replace(table, cells=rows, typed=True, time_unit="ms")
    if stimulus := find_column(table, *STIMULI):
        report = report.drop(matching(rows[stimulus], "eye ?tracker calibration"), "of the calibration", notes)
    saccades = events.filter(kind="saccade").select(SEGMENT, "kind", "start", "end", amplitude=None, angle=None)
    roles = {role: column for role, column in defaults.items() if role in ID_ROLES}
    return Recording(report, roles, saccades, screen=_read_screen(first_rows) if system == "screen" else {})


def _list_requested_columns(table: Table, options: Options) -> list[str]:
    """Return the columns of `table` that --column or --where names."""
    names = [part for _, name in options.finder.named for part in [name, *name.split("+")] if part]
    return [column for name in [*names, *options.filtered] for column in columns_named(table, name)]


def _group_samples(table: Table, found: dict[str, list[str]]) -> pl.DataFrame:
    """Return a row per event and stimulus. Each of an event's samples repeats its duration and fixation point."""
    id_columns = list(dict.fromkeys(column for role in ID_ROLES for column in found.get(role, [])))
    values = {role: pl.lit(cells.numbers(table, found[role][0]) if role in found else None) for role in VALUE_ROLES}
    sizes = (read_numbers(table, name) for name in PUPILS)
    rows = table.cells.select(
        pl.int_range(pl.len()).alias("first"),
        *POSITIONS[:2],
        segment=pl.struct(id_columns).rle_id(),
        kind=by_value(table.cells[find_column(table, *KINDS) or ""], lambda kinds: kinds.str.to_lowercase()),
        index=read_numbers(table, *INDEXES),
        **values | ({} if "pupil" in found else {"pupil": pl.mean_horizontal(pl.when(s > 0).then(s) for s in sizes)}),
    ).cast(dict.fromkeys(VALUE_ROLES, pl.Float64))
    keys = ["kind", "index", "duration", *POSITIONS[:2]]
    grouped = rows.filter(pl.col("kind").is_in(["fixation", "saccade"])).group_by(
        event=pl.struct(keys).rle_id(), part=pl.struct("segment", *keys).rle_id(), maintain_order=True
    )
    return grouped.agg(
        pl.col("first", "segment", "kind", "duration").first(),
        pl.col("x", "y", "pupil").mean().round(4),
        pl.col("start").min(),
        sample_count=pl.len(),
    )


def _convert_times(
    events: pl.DataFrame, file_name: str, found: dict[str, list[str]], time_unit: str | None
) -> pl.DataFrame:
    """Return `events` with times in ms. Where no header gives the clock's unit, it follows from the durations."""
    whole = events.unique("event", keep="first", maintain_order=True).with_columns(end=pl.lit(None, pl.Float64))
    clock_ratio = measure_clock_ratio(whole, whole["segment"].head(SAMPLE_ROWS))
    column, durations = found["duration"][0], whole.filter(kind="fixation")["duration"]
    unit = _parse_unit(column) or resolve_duration_unit(file_name, column, durations, time_unit, clock_ratio)
    clock_unit = _parse_unit(found["start"][0]) if "start" in found else None
    start = (pl.col("start") * (MS_PER_UNIT[clock_unit] if clock_unit else MS_PER_UNIT[unit] / clock_ratio)).round(3)
    # A fixation that lasts over a change of stimulus is shared between the two.
    share = pl.col("sample_count") / pl.col("sample_count").sum().over("event")
    duration = (pl.col("duration") * MS_PER_UNIT[unit] * share).round(3)
    return events.with_columns(start=start, duration=duration, end=start + duration)


def _parse_unit(column: str) -> str | None:
    match = re.search(r"[\[(]([mun]?s)[\])]$", re.sub("[µμ]", "u", column.lower()))
    return match[1] if match else None


def _find_system(
    fixations: Table, found: dict[str, list[str]], options: Options, other_tables: list[Table], notes: Notes
) -> str:
    """Return the coordinate system of the word boxes, `screen` or `image`."""
    if {"x", "y"} <= found.keys():
        return "screen" if found["x"][0] in ("screen_x", find_column(fixations, "Fixation point X")) else "image"
    boxes = read_boxes(other_tables, options.finder)
    if options.area_files:
        areas = read_areas(options.area_files, encoding=options.encoding)
        boxes = pl.concat(frame.select(*BOX, text=pl.lit(path.stem)) for path, frame in areas.items())
    if boxes is None:
        return "screen"
    system = select_system(fixations, cells.ids(fixations, found.get("text") or found["item"]), boxes)
    if system == "image":
        notes.say(
            "  the word boxes are in the image's pixels, so x and y were converted to those. "
            "--column x=screen_x --column y=screen_y keeps the screen's"
        )
    return system


def _read_screen(table: Table) -> dict[str, float]:
    sizes = pl.select(read_numbers(table, f"Recording resolution {side}").first().alias(side) for side in SIDES)
    return {side: size for side, size in sizes.row(0, named=True).items() if size}


def _from_studio_2(table: Table, options: Options) -> Recording:
    """Accept only a row per fixation, and only with the ids that Studio 2 does not export as columns."""
    index, found = find_column(table, "FixationIndex"), options.finder.find(table, ["reader", "text", "item"])
    is_per_sample = find_column(table, "GazePointX", "GazePointXLeft") or (
        index and table.cells.select(pl.col(index).rle_id().is_duplicated().mean() > 0.5).item()
    )
    if is_per_sample or "reader" not in found or len(found) < 2:
        raise ReadgazeError(
            f"{table.name} is a Tobii Studio 2 export, which is unsupported as it is. Export the fixation data, with a "
            "row per fixation, in one file per reader and text. Then add the columns reader and text."
        )
    return Recording(
        table, {role: column for role, name in STUDIO_2_NAMES.items() if (column := find_column(table, name))}
    )


def _from_metrics(table: Table, notes: Notes) -> Recording:
    kind = table.cells[find_column(table, "Event_type") or ""]
    is_fixation = matching(kind, "fixation")
    notes.say(f"Tobii: {table.name}, {count(int(is_fixation.sum()), 'fixation')} among {count(len(kind), 'event')}")
    table = replace(table, cells=table.cells.filter(is_fixation))
    names = {"reader": "Participant", "session": "Recording", "text": "Media", "start": "Start", "end": "Stop"}
    names |= {"duration": "Duration", "x": "FixationPointX", "y": "FixationPointY"}
    roles = {role: column for role, name in names.items() if (column := find_column(table, name))}
    if pupil := find_column(table, "Average_pupil_diameter", "Average_pupil_size"):
        roles["pupil"] = pupil
    if (periods := find_column(table, "TOI")) and "start" in roles:
        _refuse_overlapping_periods(table, periods, roles)
    if pl.select(read_numbers(table, "FixationPointX").abs().max() <= 2).item():
        notes.warn(f"{table.name} has positions as shares of the image's size, so give the word boxes as such too.")
    return Recording(table, roles)


def _refuse_overlapping_periods(table: Table, periods: str, roles: dict[str, str]) -> None:
    """The whole recording is a time of interest too, and lists every fixation a second time."""
    whole = matching(table.cells[periods], "entire recording")
    if whole.any() and not whole.all():
        raise table.error(
            whole,
            f"{periods} has both 'Entire Recording' and parts of it, so fixations come twice. Export only one kind.",
        )
