"""Data Viewer fixation reports and plain tables of fixations."""

from dataclasses import dataclass, replace

import polars as pl

from readgaze.io import answers, cells, events, roles, row_kinds, screens, word_reports
from readgaze.io.columns import as_text, by_value, distinct, emptied, holds_numbers, holds_words
from readgaze.io.eyes import eye_codes
from readgaze.io.missing_values import apply_na_values
from readgaze.io.names import ROLES
from readgaze.io.read_options import ReadOptions
from readgaze.io.roles import RoleFinder, Roles
from readgaze.io.tables import NO_ROW, ROW, SEGMENT, Table
from readgaze.io.time_units import SAMPLE_ROWS
from readgaze.io.timing import convert_fixation_times, convert_word_measures
from readgaze.messages import Notes, ReadgazeError, count
from readgaze.study.keys import QUESTION, flagged

IDS = ["reader", "session", "trial", "text", "item", "condition"]
NUMBERS = ["duration", "start", "end", "order", "x", "y", "pupil"]
KEYS = [*IDS[:4], "page", *IDS[4:]]
VARIABLE = "variable:"  # marks a column that the user's file brought along
RUN = "run"
LOST_POSITIONS = [1e8, 32_768.0]  # EyeLink's MISSING and MISSING_DATA, less the sign


@dataclass(frozen=True)
class Report:
    """What one file holds. Text is kept once per run of rows with the same ids, which spares memory and time."""

    name: str
    rows: pl.DataFrame  # in file order: RUN, NUMBERS, `area`, `label`, and what else is known of each
    runs: pl.DataFrame  # ids, page, `size` and the variables that no run changes
    varying: list[str]  # the other variables
    screens: pl.DataFrame | None  # the answers, one row per screen
    found: Roles
    by_word: bool  # whether the rows are words with their measures, and not fixations
    words: Table | None  # what such a report says about the words themselves


def text_ids(table: Table, found: Roles) -> pl.Series:
    """An item has one text per condition."""
    return cells.ids(table, found.get("text") or [*found["item"], *found.get("condition", [])])


def read_report(
    table: Table, finder: RoleFinder, where: list[screens.Condition], options: ReadOptions, usual: Roles, notes: Notes
) -> Report:
    """`usual` holds the roles of the file before, which need not be listed again."""
    measures = word_reports.measure_columns(table, finder)
    found = find_roles(table, finder, bool(measures))
    chosen = {role: columns for role, columns in found.items() if columns != [finder.defaults.get(role)]}
    roles.report("Word measures" if measures else "Fixations", table, {} if found == usual else chosen, notes)
    own = [column for role in [*NUMBERS, "word_index", "word"] for column in found.get(role, [])]
    own += [*measures.values(), *word_reports.area_columns(table, finder)] if measures else []
    table = apply_na_values(table, options.na_values, _columns(found, [*KEYS, "word"]), own, notes)
    marks = screens.find_question_marks(table, found, [*own, *found["reader"], SEGMENT])
    answered = None
    if answers.has_answers(found):
        answers.check_accuracy_codes(table, found, options.na_values, notes)
        marks = marks or _answer_marks(table, found)
        answered = answer_screens(table, found, marks, where)
    if (untracked := table.cells[ROW] == NO_ROW).any():
        table = replace(table, cells=table.cells.filter(~untracked))
    keep = screens.reading_rows(table, where, marks, found.get("page", []), notes)
    table = replace(table, cells=table.cells.filter(keep)) if not keep.all() else table
    if keep.any():
        id_roles = ["reader", "text" if "text" in found else "item"]
        for role in id_roles:
            table = cells.drop_totals_row(table, found[role], [], notes)
        table = cells.with_ids(table, found, id_roles, notes)
    if "page" in found:
        fresh = _changes(table, found["page"])
        pages = cells.pages(replace(table, cells=table.cells.filter(fresh)), found)
        table = table.drop(pages.is_null().gather(fresh.cum_sum() - 1), "with no page", notes)
    rows = _rows(table, found)
    if measures:
        if "word_index" not in found:
            place = pl.int_range(1, pl.len() + 1).over(pl.lit(_changes(table, _columns(found, KEYS)).cum_sum()))
            rows = rows.with_columns(area=place)
        table, rows = _drop_unlabelled_copies(table, found, word_reports.with_measures(rows, table, measures), notes)
        rows = convert_word_measures(table, rows, measures, options.time_unit, notes)
    else:
        filtered = [column for condition in where for column in roles.columns_named(table, condition.column)]
        rows = _drop_lost_positions(rows.with_columns(**events.event_columns(table)), notes)
        table, rows = _validate_fixations(table, found, rows, filtered, options.time_unit, notes)
    # Answers stay trial variables too, and so do the eye and the parts of an id.
    spent = {role: names for role, names in found.items() if role not in [*answers.ROLES, "eye"] and len(names) == 1}
    variables = [name for name in roles.unused(table, spent) if name not in own and not roles.is_per_fixation(name)]
    rows, runs, varying = _in_runs(table, found, rows, [name for name in variables if name not in events.COLUMNS])
    words = word_reports.word_table(table, found, finder, varying) if measures else None
    return Report(table.name, rows, runs, varying, answered, found, bool(measures), words)


def find_roles(table: Table, finder: RoleFinder, by_word: bool) -> Roles:
    wanted = [*KEYS, *([] if by_word else [*NUMBERS, "eye"]), "word_index", "word", *answers.ROLES]
    found = _answer_roles(table, finder.find(table, wanted), finder)
    if "reader" not in found:
        raise roles.missing(table, "reader", found)
    _check_word_columns(table, found)
    if by_word and not found.keys() & {"word", "word_index"}:
        raise roles.missing(table, "word", found)
    if not by_word and "duration" not in found and not {"start", "end"} <= found.keys():
        row_kinds.check_no_sample_clock(table, found)
        raise roles.missing(table, "duration", found)
    if "text" not in found and "item" not in found:
        raise roles.missing(table, "text", found)
    if finder.is_named("item", table) and not finder.is_named("text", table) and "condition" in found:
        found.pop("text", None)
    return _with_session(table, _with_screen(table, found, finder), finder)


def _check_word_columns(table: Table, found: Roles) -> None:
    """Some exports have the word's number under `word`, and the word under a name such as `wordID`."""
    if {"word", "word_index"} <= found.keys():
        (word,), (word_index,) = found["word"], found["word_index"]
        if holds_numbers(table.cells[word]) and holds_words(table.cells[word_index]):
            raise ReadgazeError(
                f"{table.name}: {word} holds numbers and {word_index} holds words. Add "
                f"{roles.option('word_index', word)} {roles.option('word', word_index)}"
            )


def _with_screen(table: Table, found: Roles, finder: RoleFinder) -> Roles:
    """A `screen` column is the page if it counts within a reader's text. It could also be a kind or a text's id."""
    screen = roles.columns_named(table, "screen")[:1]
    if "page" in found or not screen or ("page", "") in finder.named or screen[0] in _columns(found, KEYS):
        return found
    keys = _columns(found, ["reader", "text", "item", "condition"])
    shown = _run_starts(table, [*keys, *screen])
    counts = distinct(shown.cells[screen[0]]).str.contains(r"^\d{1,4}$").all()
    return (
        found | {"page": screen}
        if counts and shown.cells.n_unique([*keys, *screen]) > shown.cells.n_unique(keys)
        else found
    )


def _answer_roles(table: Table, found: Roles, finder: RoleFinder) -> Roles:
    """The roles, with only the answer columns that will be used."""
    named = [role for role in ("answer", "key") if finder.is_named(role, table)]
    for role in {"answer", "key"} - found.keys() if named else ():
        raise roles.missing(table, role, found)
    unused = {"accuracy"} if named else {"answer", "key"} if "accuracy" in found else set()
    if not answers.has_answers(found):
        unused = set(answers.ROLES)
    return {role: columns for role, columns in found.items() if role not in unused}


def _with_session(table: Table, found: Roles, finder: RoleFinder) -> Roles:
    """Data Viewer labels recordings, not people. Two recordings of one person must not be two readers."""
    labels = roles.columns_named(table, ROLES["reader"].tracker)
    if labels and found["reader"] != labels:
        return {"session": labels} | found if "session" not in found else found
    if not labels or finder.is_named("reader", table):
        return found
    for name in ROLES["reader"].common.split():
        for column in roles.columns_named(table, name):
            pairs = table.cells.select(labels[0], column).unique().drop_nulls()
            if 1 < pairs[column].n_unique() < pairs[labels[0]].n_unique() == pairs.height:
                raise ReadgazeError(
                    f"{table.name}: {column} groups several recordings, so it is unclear who the reader is. "
                    f"Add {roles.option('reader', column)} if one person has several, or else "
                    f"{roles.option('reader', labels[0])}"
                )
    return found


def _answer_marks(table: Table, found: Roles) -> list[screens.Marks]:
    if "word_index" in found:
        table = replace(table, cells=table.cells.with_columns(__in_area=~cells.is_empty(table, found["word_index"][0])))
    table = _run_starts(table, [*_columns(found, [*KEYS, *answers.ROLES]), *["__in_area"] * ("word_index" in found)])
    in_area = table.cells.get_column("__in_area", default=False)
    rows = pl.DataFrame({"reader": cells.ids(table, found["reader"]), "text": text_ids(table, found)})
    rows = rows.with_columns(answered=answers.correctness(table, found).is_not_null(), in_area=in_area)
    return screens.answer_marks(table, (found.get("accuracy") or found["key"])[0], rows)


def answer_screens(
    table: Table, found: Roles, marks: list[screens.Marks], where: list[screens.Condition]
) -> pl.DataFrame:
    """One row per screen. A --where that merely picks the reading screens does not hide the answers."""
    marking = {mark.column for mark in marks}
    others = [c for c in where if marking.isdisjoint(roles.columns_named(table, c.column))]
    keys = [role for role in ("reader", "session", "trial", "page", "question") if role in found]
    if timed := "duration" in found or "start" in found or "word" in found or "word_index" in found:
        filtered = [column for condition in others for column in roles.columns_named(table, condition.column)]
        table = _run_starts(table, [*_columns(found, [*KEYS, *answers.ROLES]), *marking, *filtered, *_own_marks(table)])
    rows = pl.DataFrame({role: cells.ids(table, found[role]) for role in keys}).with_columns(
        text=text_ids(table, found),
        correct=answers.correctness(table, found),
        is_question=screens.question_rows(table, marks),
        wanted=screens.every(table, [condition.passes(table) for condition in others]),
    )
    if QUESTION in table.columns:
        rows = answers.of_kept_questions(rows, flagged(table.cells, QUESTION), table.cells[ROW] == NO_ROW)
    return rows.unique(maintain_order=True) if timed else rows


def _own_marks(table: Table) -> list[str]:
    return [name for name in (QUESTION, SEGMENT) if name in table.columns]


def _columns(found: Roles, wanted: list[str]) -> list[str]:
    return list(dict.fromkeys(column for role in wanted for column in found.get(role, [])))


def _changes(table: Table, columns: list[str]) -> pl.Series:
    """Where any of the columns differs from the row before."""
    codes = [pl.col(name).to_physical() for name in columns]
    changed = pl.any_horizontal(pl.int_range(pl.len()) == 0, *(code.ne_missing(code.shift()) for code in codes))
    return table.cells.select(changed).to_series()


def _run_starts(table: Table, columns: list[str]) -> Table:
    return replace(table, cells=table.cells.filter(_changes(table, columns)))


def _rows(table: Table, found: Roles) -> pl.DataFrame:
    none = pl.repeat(None, table.cells.height, dtype=pl.Float64, eager=True)
    columns = {role: cells.numbers(table, found[role][0]) if role in found else none for role in NUMBERS}
    columns["area"] = _area(table, found["word_index"][0], 1) if "word_index" in found else none.cast(pl.Int64)
    label = cells.tidy(table, found["word"][0]) if "word" in found else none
    columns["label"] = by_value(label, lambda labels: labels.cast(pl.Categorical))
    if "eye" in found:
        columns["eye"] = eye_codes(table.cells[found["eye"][0]])
    if "word_index" in found and (lists := roles.columns_named(table, "CURRENT_FIX_INTEREST_AREAS")):
        first, second = _area(table, lists[0], 1), _area(table, lists[0], 2)
        if second.count() and (first == columns["area"]).all():
            columns["other_area"] = second
    return pl.DataFrame(columns)


def _area(table: Table, column: str, nth: int) -> pl.Series:
    """Area ids, also from Data Viewer's lists of overlapping areas, such as `[ 5, 6]`."""
    values = table.cells[column]
    if nth > 1 or as_text(values.drop_nulls().head(1)).str.starts_with("[").any():
        pattern = r"^\D*" + r"\d+\D+" * (nth - 1) + r"(\d{1,9})"
        return by_value(values, lambda lists: lists.str.extract(pattern).cast(pl.Int64, strict=False))
    return cells.integers(table, column)


def _drop_lost_positions(rows: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    is_code = pl.any_horizontal(pl.col("x", "y").abs().is_in(LOST_POSITIONS))
    is_far_corner = pl.all_horizontal(pl.col("x", "y").abs() == 9_999)  # no screen reaches there
    is_lost = rows.select((is_code | is_far_corner).fill_null(False)).to_series()
    if not is_lost.any():
        return rows
    notes.say(f"  {count(int(is_lost.sum()), 'position')} with a code for a lost one became empty")
    return rows.with_columns(emptied(rows[axis], is_lost) for axis in "xy")


def _drop_unlabelled_copies(table: Table, found: Roles, rows: pl.DataFrame, notes: Notes) -> tuple[Table, pl.DataFrame]:
    """Drop a row of word measures that has no word, if a row of the same trial has its number and a word."""
    if not rows["label"].has_nulls() or "word_index" not in found:
        return table, rows
    keyed = rows.select("area", "label", trial=_changes(table, _columns(found, KEYS)).cum_sum())
    is_copy = keyed.select(pl.col("label").is_null() & (pl.col("label").count().over("trial", "area") > 0)).to_series()
    return table.drop(is_copy, "with no word and another word's number", notes), rows.filter(~is_copy)


def _validate_fixations(
    table: Table, found: Roles, rows: pl.DataFrame, filtered_columns: list[str], time_unit: str | None, notes: Notes
) -> tuple[Table, pl.DataFrame]:
    """Return the rows that have a positive duration, with times in ms. Refuse rows that are not fixations."""
    if rows.is_empty():
        return table, rows
    is_trial_start = _changes(table, _columns(found, [*KEYS, "eye"]))
    rows = rows.with_columns(pl.col("duration").fill_null(pl.col("end") - pl.col("start")))
    row_kinds.check_repeated_fixations(table, rows, is_trial_start)
    if "duration" in found:
        row_kinds.check_not_timestamps(table, found["duration"][0], rows["duration"], is_trial_start)
    trial_codes = table.cells.head(SAMPLE_ROWS).select(_columns(found, [*KEYS, "eye"])).hash_rows()
    rows = convert_fixation_times(table, found, rows, trial_codes, time_unit, notes)
    skipped_columns = [*filtered_columns, *_columns(found, [*KEYS, *NUMBERS, "word_index", "word"])]
    row_kinds.check_event_types(table, rows["duration"], skipped_columns)
    if (negative := (rows["duration"] < 0).fill_null(False)).any():
        remedy = "Correct it, or delete the row. If it stands for a missing value, name it with --na-value."
        raise table.error(negative, f"the duration is negative. {remedy}")
    if (untimed := (rows["duration"] == 0).fill_null(True)).any():
        table, rows = table.drop(untimed, "with no duration", notes), rows.filter(~untimed)
        is_trial_start = _changes(table, _columns(found, KEYS))
    row_kinds.check_one_time_unit(table, rows["duration"], is_trial_start)
    row_kinds.check_not_samples(table, rows["duration"])
    return table, rows


def _in_runs(
    table: Table, found: Roles, rows: pl.DataFrame, variables: list[str]
) -> tuple[pl.DataFrame, pl.DataFrame, list[str]]:
    """The rows with their RUN, the runs, and the variables that change within one."""
    fresh = _changes(table, [*_columns(found, KEYS), *_own_marks(table)])
    if "trial" not in found:  # a trial may begin wherever the clock starts again
        fresh |= rows.select(pl.any_horizontal(pl.col("start", "order").diff() < 0).fill_null(False)).to_series()
    varying = [name for name in variables if (_changes(table, [name]) & ~fresh).any()]
    first = replace(table, cells=table.cells.filter(fresh))
    none = pl.repeat(None, first.cells.height, dtype=pl.String, eager=True)
    columns = {role: cells.ids(first, found[role]) if role in found else none for role in IDS}
    columns["text"] = text_ids(first, found).fill_null(columns["item"])
    if QUESTION in first.columns:  # a question screen that is kept must not pass for the text that it asks about
        asks = flagged(first.cells, QUESTION) & ~columns["text"].str.ends_with("-question")
        columns |= {role: (columns[role] + "-question").zip_with(asks, columns[role]) for role in ("text", "item")}
        columns["condition"] = emptied(columns["condition"], asks)
    columns["page"] = cells.pages(first, found)
    columns["size"] = fresh.arg_true().append(pl.Series([len(fresh)], dtype=pl.UInt32)).diff(null_behavior="drop")
    columns |= {VARIABLE + name: as_text(first.cells[name]) for name in variables if name not in varying}
    return rows.with_columns((fresh.cum_sum() - 1).alias(RUN)), pl.DataFrame(columns), varying
