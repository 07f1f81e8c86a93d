"""EyeLink ASC files, as the fixation report that Data Viewer would make of them."""

import hashlib
import re
from collections import Counter
from pathlib import Path

import polars as pl

from readgaze.io import asc_account
from readgaze.io.areas import find_area_files, read_areas
from readgaze.io.asc import PER_FILE, Lines, read_lines
from readgaze.io.asc_account import RECORDING
from readgaze.io.asc_boundaries import check_boundaries
from readgaze.io.asc_segments import INDEX, PERIOD, READER, Segments
from readgaze.io.asc_trials import AREA_FILE, LOST_MESSAGES, UNDEFINED_VALUES
from readgaze.io.columns import emptied
from readgaze.io.eyes import one_eye
from readgaze.io.fixations import text_ids
from readgaze.io.names import plain
from readgaze.io.recording import Options, Recording
from readgaze.io.roles import FILE, RoleFinder, columns_named
from readgaze.io.tables import NO_ROW, ROW, SEGMENT, Table
from readgaze.messages import Notes, ReadgazeError, count
from readgaze.study.dataviewer import FIXATION_NAMES
from readgaze.study.keys import CLOCK, QUESTION, flagged
from readgaze.text.align import are_words

TEXT = "text"
ANSWER_ROLES = ("accuracy", "answer", "key")


def _of_one_eye(events: pl.DataFrame, wanted: str | None, notes: Notes) -> pl.DataFrame:
    events = events.with_columns(eye=(pl.col("eye") == "L").cast(pl.Int8))
    fixations = events.filter(kind="EFIX").with_columns(reader=pl.col("line") // PER_FILE)
    return one_eye(events, fixations, wanted, notes)


def read_asc(paths: list[Path], options: Options, notes: Notes) -> Recording:
    """All the files as one report, in which each file is a reader unless a trial variable says who it was."""
    lines = read_lines(paths, notes, options.encoding)
    name = str(paths[0]) if len(paths) == 1 else f"{paths[0].name} and {count(len(paths) - 1, 'more ASC file')}"
    notes.say(f"EyeLink: {name}")
    asc_account.warn_of_copies(lines, notes)
    segments = Segments(options.bounds, _named_areas(lines, options, notes))
    recorded = _of_one_eye(lines.events, options.eye, notes)
    answer_names = {plain(column) for role, column in options.finder.named if role in ANSWER_ROLES}
    events = segments.divide(lines, recorded, _labels(paths), answer_names)
    asc_account.warn_of_lost_messages(segments.trials, lines, notes)
    fixations = events.filter(kind="EFIX")
    asc_account.tell_periods(segments, recorded.filter(kind="EFIX").height, fixations.height, name, notes)

    trials = _drop_undefined_ids(_trial_table(segments.rows, options.finder), options.finder, notes)
    part = fixations.select(pl.col("block").rank("dense").over(SEGMENT).alias(RECORDING)).to_series()
    asc_account.tell_trials(trials, options.filtered, notes)
    has_answers = any(trial.has_answer for trial in segments.trials)
    asc_account.check_parts(fixations.select(SEGMENT, part), has_answers, options.filtered, notes)
    if RECORDING not in options.filtered:
        check_boundaries(segments.trials, options.bounds, options.filtered, paths, notes)
    table = Table(name, trials)
    reading = ~flagged(trials, QUESTION) & trials[SEGMENT].is_in(fixations[SEGMENT].unique().implode())
    roles = _roles(table, reading, segments.words, has_answers, options, notes)
    if not options.finder.is_named("text", table) and not options.finder.is_named("item", table):
        trials, roles["text"] = _with_texts(table, reading, segments.words, options.finder, notes)
    rows = fixations.select(
        (pl.col("line") % PER_FILE).alias(ROW), SEGMENT, **{v: k for k, v in FIXATION_NAMES.items()}
    )
    rows = rows.with_columns(part) if (part > 1).any() and RECORDING not in trials.columns else rows
    packed = trials.with_columns(pl.exclude(SEGMENT, INDEX, CLOCK).cast(pl.String).cast(pl.Categorical))
    rows = packed.join(rows, on=SEGMENT, how="left", maintain_order="left_right")
    table = Table(name, rows.with_columns(pl.col(ROW).fill_null(NO_ROW)), typed=True, time_unit="ms")
    return Recording(table, roles | FIXATION_NAMES, _events(events), segments.words, _screen(lines))


def _named_areas(lines: Lines, options: Options, notes: Notes) -> dict[tuple[Path, str], pl.DataFrame]:
    """The areas of each file that a recording in some folder names."""
    names = lines.messages.select(pl.col("line") // PER_FILE, pl.col("text").str.extract(AREA_FILE))
    named = {(lines.paths[file].parent, name) for file, name in names.drop_nulls().iter_rows()}
    paths = find_area_files(named, options.area_files)
    areas = read_areas(sorted(set(paths.values())), notes, options.encoding)
    return {name: areas[path] for name, path in paths.items()}


def _labels(paths: list[Path]) -> list[str]:
    """Each file's name, with its folders' where that alone does not tell the files apart."""
    stems = [(*path.resolve().parent.parts, re.sub(r"(?i)(\.asc|\.txt)?(\.gz)?$", "", path.name)) for path in paths]
    for depth in range(1, max(map(len, stems)) + 1):
        if len(set(labels := ["_".join(stem[-depth:]) for stem in stems])) == len(paths):
            return labels
    twin = Counter(stems).most_common(1)[0][0][-1]
    raise ReadgazeError(f"The recording {twin} is given twice, such as packed and unpacked. Leave out the copy.")


def _trial_table(segments: list[dict[str, object]], finder: RoleFinder) -> pl.DataFrame:
    trials = pl.DataFrame(segments, infer_schema_length=None)
    trials = trials.drop(
        name for name in trials.columns if name in FIXATION_NAMES.values() or re.fullmatch(r"\*|\^.*\$", name)
    )
    defaults = {PERIOD: 1, QUESTION: 0, LOST_MESSAGES: 0}
    trials = trials.drop(name for name, usual in defaults.items() if (trials[name] == usual).all())
    trials = trials.with_columns(pl.col(pl.Null).cast(pl.String))
    return trials.with_columns(pl.col(READER).alias(FILE)) if finder.wants_file and FILE not in trials else trials


def _drop_undefined_ids(trials: pl.DataFrame, finder: RoleFinder, notes: Notes) -> pl.DataFrame:
    """Drop a text, item or condition variable that is undefined in every trial, unless --column names it."""
    table = Table("the trials", trials)
    for role in ("text", "item", "condition"):
        for column in [] if finder.is_named(role, table) else columns_named(table, role):
            if trials[column].cast(pl.String).is_in(UNDEFINED_VALUES).all():
                notes.say(f"  left out the variable {column}, which is undefined in every trial")
                trials = trials.drop(column)
    return trials


def _roles(
    table: Table, reading: pl.Series, words: dict[str, pl.DataFrame], has_answers: bool, options: Options, notes: Notes
) -> dict[str, str]:
    """The roles that no trial variable may take by its name alone. `reading` marks the trials that have any."""
    trials, found = table.cells.filter(reading), options.finder.find(table, ["text", "page", "item"])
    roles = dict.fromkeys(["order", "word", "word_index", "eye"], "") | {"trial": INDEX}
    if "page" in found and not trials[found["page"][0]].cast(pl.String).str.contains(r"\d").fill_null(False).all():
        roles["page"] = ""
    if bare := sum(segment not in words for segment in trials[SEGMENT]):
        notes.warn(f"there are no interest areas in {bare:,} of {count(trials.height, 'trial')}.")
    explained = PERIOD in options.filtered or any(PERIOD in name.split("+") for _, name in options.finder.named)
    scored = found.keys() & {"text", "item"} or has_answers
    if PERIOD in trials.columns and scored and not explained:
        asc_account.refuse_unexplained_screens(trials, words, needs_areas=bool(options.bounds) or not has_answers)
    return roles


def _with_texts(
    table: Table, reading: pl.Series, words: dict[str, pl.DataFrame], finder: RoleFinder, notes: Notes
) -> tuple[pl.DataFrame, str]:
    """The trials with a column for the text: by their variables, or else by their words, or else one each."""
    trials, found = table.cells, finder.find(table, ["text", "item", "condition"])
    names = {key: _name(frame) for key, frame in {id(frame): frame for frame in words.values()}.items()}
    shown = pl.Series([names[id(words[s])] if s in words else None for s in trials[SEGMENT]], dtype=pl.String)
    # Labels such as `target` come again with other boxes, which a reader's second look at one text would not have.
    frames = trials.select(READER, name=shown, frame=pl.Series([id(words.get(s)) for s in trials[SEGMENT]]))
    generic = frames.select((pl.col("frame").n_unique().over(READER, "name") > 1).any().over("name"))
    shown = emptied(shown, generic.to_series())
    if found.keys() & {"text", "item"}:
        shown = text_ids(table, found).fill_null(shown)
    if unknown := shown.filter(reading).null_count():
        notes.warn(
            f"nothing says which text {count(unknown, 'trial')} showed, so there is one text per trial. "
            "If a trial variable does, add --column text=NAME."
        )
    own = trials.select(pl.concat_str(READER, INDEX, separator="-")).to_series()
    column = found["text"][0] if "text" in found else TEXT if TEXT not in trials.columns else "text_shown"
    return trials.with_columns(shown.fill_null(own).alias(column)), column


def _name(words: pl.DataFrame) -> str | None:
    """An id that is the same wherever these words are shown. Labels such as `IA_1` do not tell texts apart."""
    labels = words["word"].drop_nulls()
    if not are_words(labels):
        return None
    text = " ".join(labels)
    start = "-".join(re.findall(r"\w+", text.casefold())[:3])
    return f"{start[:30]}-{hashlib.sha256(text.encode()).hexdigest()[:6]}"


def _events(events: pl.DataFrame) -> pl.DataFrame:
    """The angle is Data Viewer's: 0 to the right, and 90 upwards."""
    angle = pl.arctan2(pl.col("y") - pl.col("to_y"), pl.col("to_x") - pl.col("x")).degrees().round(2)
    kind = pl.col("kind").replace({"ESACC": "saccade", "EBLINK": "blink"})
    return events.filter(pl.col("kind") != "EFIX").select(SEGMENT, kind, "start", "end", "amplitude", angle=angle)


def _screen(lines: Lines) -> dict[str, float]:
    pattern = r"^(?:GAZE_COORDS|DISPLAY.COORDS)[\s=]+" + r"\s+".join([r"(-?\d+(?:\.\d+)?)"] * 4)
    edges = (
        lines.messages.filter(pl.col("text").str.contains("COORDS"))["text"]
        .tail(50)
        .str.extract_groups(pattern)
        .struct.unnest()
    )
    screen = {}
    for left, top, right, bottom in edges.drop_nulls().cast(pl.Float64).tail(1).rows():
        screen = {"width": right - left + 1, "height": bottom - top + 1}
    resolution = lines.blocks.select(pl.col("resolution").median()).item()
    return screen | ({"pixels_per_degree": round(resolution, 2)} if resolution else {})
