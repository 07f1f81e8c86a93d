"""`import_study`: from a lab's files to a study."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from readgaze.api.arguments import several
from readgaze.api.reports import pooled, read_reports
from readgaze.files import PathLike, describe_inputs, paths_among, release
from readgaze.gaze.mapping import map_words, with_keys
from readgaze.gaze.scanpaths import word_rows
from readgaze.gaze.screens import from_area_files, on_screens
from readgaze.gaze.stored import by_word
from readgaze.io import answers, events, screens
from readgaze.io.asc_periods import Bounds
from readgaze.io.eyes import EYES
from readgaze.io.fixations import Report
from readgaze.io.levels import combine
from readgaze.io.matching import report_mismatch
from readgaze.io.names import plain
from readgaze.io.read_options import ReadOptions, parse_read_options
from readgaze.io.recording import Options, Recording
from readgaze.io.responses import read_responses
from readgaze.io.roles import Pairs, RoleFinder
from readgaze.io.sources import Sources, area_files, opened_up
from readgaze.io.tables import SEGMENT, Source, Table, read_table
from readgaze.io.texts import load_texts, read_texts
from readgaze.io.trials import build_trials
from readgaze.io.word_reports import MEASURE
from readgaze.io.words import from_fixated, read_words
from readgaze.messages import Notes, ReadgazeError, choose, count, listing
from readgaze.study import PAGE, Responses, Study
from readgaze.study.keys import of_reading
from readgaze.study.study import REQUIRED
from readgaze.text.lexical import language_code


def import_study(
    files: Source | Sequence[Source],
    *,
    words: Source | None = None,
    texts: Source | None = None,
    responses: Source | Sequence[Source] | None = None,
    language: str | None = None,
    column: Pairs = None,
    where: Pairs = None,
    start_message: str | Sequence[str] | None = None,
    end_message: str | Sequence[str] | None = None,
    eye: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    sheet: str | Sequence[str] | None = None,
    time_unit: str | None = None,
    na_value: str | float | Sequence[str | float] | None = None,
    area_offset: int | None = None,
    output: PathLike | None = None,
) -> Study:
    """Read fixations or word measures, with their words and responses, into a study.

    Every input is a path, or a Polars or pandas frame. `column` names the column that plays a role,
    as in `{"text": "book_name"}`, and `where` keeps rows, as in `{"type": "reading"}`. In ASC files,
    `start_message` and `end_message` bound the reading. `encoding`, `delimiter`, `decimal`, `sheet`,
    `time_unit` and `na_value` override what is detected in the files, and `area_offset` is an unlabelled area's id
    minus its word's number. What was understood is logged to the `readgaze` logger and kept in `study.steps`.
    """
    notes, finder = Notes(), RoleFinder.from_options(column)
    read_options = parse_read_options(encoding, delimiter, decimal, several(sheet), time_unit, several(na_value))
    sources, response_files, ias = Sources.of(several(files), notes), opened_up(several(responses)), area_files(words)
    if words is not None and texts is not None and not ias:
        raise ReadgazeError("Give --words or --texts, not both: each says what the words are.")
    language = language_code(language, notes)
    word_list = read_table(words, "words", notes, options=read_options) if words is not None and not ias else None
    text_list = load_texts(texts, notes, read_options) if texts is not None else None
    sheets = [read_table(source, "responses", notes, options=read_options) for source in response_files]
    bounds, conditions = Bounds.of(several(start_message), several(end_message)), screens.conditions(where)
    eye = eye and choose(eye, EYES, "--eye")
    options = Options(finder, conditions, bounds, eye, [*ias, *sources.areas], encoding, read_options.time_unit)

    others = [table for table in (word_list, text_list, *sheets) if table]
    reports, recordings = read_reports(sources, options, read_options, others, notes)
    reports, own_words = _of_one_kind(reports, notes)
    word_list = word_list or (None if text_list or options.area_files else own_words)
    # Only one copy of the rows may be alive at a time.
    report, reports = pooled(reports), [replace(report, rows=pl.DataFrame()) for report in reports]
    rows, trials = build_trials(report, options.eye, notes)
    del report
    listed = _listed_words(word_list, text_list, finder, of_reading(trials), reports, read_options, notes)
    if listed is not None and own_words and word_list is own_words and _omits_skipped(rows):
        listed = from_fixated(listed, rows.height, trials)
    rows, trials, shown = _shown_words(rows, trials, recordings, options, notes)
    rows, happened = _with_events(rows, trials, recordings)
    trials = trials.drop(SEGMENT, strict=False)
    ids_count_words = all(plain("".join(r.found.get("word_index", []))) == "wordindex" for r in reports)
    rows, strays, all_words = map_words(rows, trials, listed, shown, ids_count_words, area_offset, notes)
    tables = _tables(rows, trials, all_words, strays, happened, notes)
    outcomes = _outcomes(sheets, reports, finder, of_reading(tables["trials"]), read_options, notes)

    inputs = paths_among([*sources.tables, *sources.asc, *options.area_files, words, texts, *response_files])
    step = {"name": "import", "version": release(), **describe_inputs(inputs)}
    screen = {name: value for recording in recordings for name, value in recording.screen.items()}
    steps = (step | {"notes": notes.lines},)
    study = Study(words=all_words, outcomes=outcomes, language=language, steps=steps, screen=screen, **tables)
    notes.say(f"Study: {study}")
    if output is not None:
        study.save(output, inputs)
    return study


def _omits_skipped(rows: pl.DataFrame) -> bool:
    return f"{MEASURE}skipped" in rows and not rows[f"{MEASURE}skipped"].sum()


def _of_one_kind(reports: list[Report], notes: Notes) -> tuple[list[Report], Table | None]:
    """The reports to make the study from, and the words that word-level ones list."""
    lists = [report.words for report in reports if report.words and report.rows.height]
    words = pl.concat([table.unpacked().cells for table in lists], how="diagonal") if lists else None
    of_fixations = [report for report in reports if not report.by_word]
    if of_fixations and len(of_fixations) < len(reports):
        notes.say("Both fixations and word measures were given. The measures are computed from the fixations.")
    return of_fixations or reports, None if words is None else replace(lists[0], cells=words)


def _shown_words(
    rows: pl.DataFrame, trials: pl.DataFrame, recordings: list[Recording], options: Options, notes: Notes
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame | None]:
    if shown := {segment: words for recording in recordings for segment, words in recording.words.items()}:
        return on_screens(rows, trials, shown, notes)
    if not options.area_files:
        return rows, trials, None
    return rows, trials, from_area_files(options.area_files, rows, trials, notes, options.encoding)


def _with_events(
    rows: pl.DataFrame, trials: pl.DataFrame, recordings: list[Recording]
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    listed = [recording.events for recording in recordings if recording.events is not None]
    if not listed or SEGMENT not in trials.columns:
        return rows, None
    happened = events.in_trials(pl.concat(listed, how="diagonal_relaxed"), rows, trials)
    return (events.beside_events(rows, happened), happened) if happened.height else (rows, None)


def _tables(
    rows: pl.DataFrame,
    trials: pl.DataFrame,
    words: pl.DataFrame,
    strays: list[int],
    happened: pl.DataFrame | None,
    notes: Notes,
) -> dict[str, Any]:
    usual = REQUIRED["fixations"]
    if not rows["duration"].count():
        measures = with_keys(by_word(rows, word_rows(trials, words)[1], notes), trials)
        kept = trials[measures["visit"].unique(maintain_order=True)]
        fixations = with_keys(rows.clear(), trials).select(usual)
        return {"fixations": fixations, "trials": kept, "word_measures": measures.drop("visit")}
    extra = [name for name in [*events.COLUMNS, "other_word_index"] if name in rows.columns]
    fixations = with_keys(rows, trials).select(*usual, *extra)
    kept = trials.filter(~pl.int_range(pl.len()).is_in(strays))
    return {"fixations": fixations, "trials": kept, **events.event_tables(fixations, happened, kept)}


def _listed_words(
    words: Table | None,
    texts: Table | None,
    finder: RoleFinder,
    trials: pl.DataFrame,
    reports: list[Report],
    options: ReadOptions,
    notes: Notes,
) -> pl.DataFrame | None:
    table = words or texts
    if table is None:
        return None
    listed = (
        read_words(table, finder, trials, options.na_values, notes)
        if words
        else read_texts(table, finder, trials, notes)
    )
    report_mismatch("text", listed["text"], trials, table.name, notes)
    pages = listed.select(PAGE).unique()
    if pages.height > pages["text"].n_unique():
        if not any("page" in report.found for report in reports):
            raise ReadgazeError(f"{table.name} has pages, and the fixations do not. Add --column page=NAME.")
        shown = trials.select(PAGE).unique().join(pages, on="text", how="semi")
        if lacking := shown.join(pages, on=PAGE, how="anti").sort(PAGE).rows():
            notes.warn(
                f"{count(len(lacking), 'page')} in the fixations but not in {table.name}: "
                f"{listing(f'{text} {page}' for text, page in lacking)}. If they are not reading, add --where."
            )
    return listed


def _outcomes(
    sheets: list[Table],
    reports: list[Report],
    finder: RoleFinder,
    trials: pl.DataFrame,
    options: ReadOptions,
    notes: Notes,
) -> Responses:
    read = [read_responses(sheet, finder, trials, options.na_values, notes) for sheet in sheets]
    given = [level for levels, _ in read for level in levels]
    summed = [level for _, levels in read for level in levels]
    answered = [report.screens for report in reports if report.screens is not None]
    if answered and not summed:
        asked = pl.concat(answered, how="diagonal").join(trials, on=answers.TEXT, how="semi", maintain_order="left")
        summed = answers.from_screens(asked)
    return combine(given, summed, trials, notes)
