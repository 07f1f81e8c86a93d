"""Reading all the recordings of an import, whatever their formats, into one report."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from readgaze.io.eyelink import read_asc
from readgaze.io.fixations import RUN, Report, read_report
from readgaze.io.gazepoint_pupil import check_not_pupil_surface, is_gazepoint, read_gazepoint
from readgaze.io.missing_values import apply_na_values
from readgaze.io.read_options import ReadOptions
from readgaze.io.recording import Options, Recording
from readgaze.io.smi import is_smi, read_smi
from readgaze.io.sources import Sources
from readgaze.io.tables import SEGMENT, Table, read_packed
from readgaze.io.tobii import is_tobii, read_tobii
from readgaze.messages import Notes, ReadgazeError, progress


def _read_recordings(
    sources: Sources, options: Options, read_options: ReadOptions, others: list[Table], notes: Notes
) -> Iterator[tuple[Recording, list[str]]]:
    """Yield each recording with the columns of its source, which may be more than its table keeps."""
    if sources.asc:
        yield read_asc(sources.asc, options, notes), []
    elif options.bounds:
        raise ReadgazeError("--start-message and --end-message are for ASC files. Use --where on a report.")
    for source in progress(sources.tables, "Reading"):
        yield _adapt_table(
            read_packed(source, "fixations", notes, options=read_options), options, read_options, others, notes
        )


def _adapt_table(
    table: Table, options: Options, read_options: ReadOptions, others: list[Table], notes: Notes
) -> tuple[Recording, list[str]]:
    table = options.finder.with_file_name(table)
    check_not_pupil_surface(table)
    if not (is_tobii(table) or is_gazepoint(table) or is_smi(table)):
        return Recording(table), []
    # These readers parse numbers, so --na-value COLUMN=VALUE comes first. A bare VALUE needs the roles.
    table = apply_na_values(table, read_options.na_values, table.columns, [], notes)
    if is_tobii(table):
        return read_tobii(table, options, others, notes), table.columns
    return (read_gazepoint if is_gazepoint(table) else read_smi)(table, notes), table.columns


def read_reports(
    sources: Sources, options: Options, read_options: ReadOptions, others: list[Table], notes: Notes
) -> tuple[list[Report], list[Recording]]:
    """Each file's report, and what else it holds. `others` are the import's other tables."""
    reports: list[Report] = []
    recordings: list[Recording] = []
    for recording, source_columns in _read_recordings(sources, options, read_options, others, notes):
        table, finder = recording.table, options.finder.with_defaults(recording.roles)
        schema = {name: pl.String for name in [*source_columns, *table.columns] if name != SEGMENT}
        recordings.append(replace(recording, table=Table(table.name, pl.DataFrame(schema=schema))))
        try:
            reports.append(
                read_report(table, finder, options.where, read_options, reports[-1].found if reports else {}, notes)
            )
        except ReadgazeError:
            # A misspelt --column is the likelier cause.
            options.finder.refuse_unknown([*others, *(recording.table for recording in recordings)])
            raise
    options.finder.refuse_unknown([*others, *(recording.table for recording in recordings)])
    return reports, recordings


def pooled(reports: list[Report]) -> Report:
    reports = [report for report in reports if report.rows.height]
    if not reports:
        raise ReadgazeError("No fixations are left: every row was filtered out or dropped. Check --where.")
    if len(reports) == 1:
        return reports[0]
    _check_together(reports)
    rows, runs = [], 0
    for report in reports:
        rows.append(report.rows.with_columns(pl.col(RUN) + runs))
        runs += report.runs.height
    return replace(
        reports[0],
        rows=pl.concat(rows, how="diagonal_relaxed"),
        runs=pl.concat([report.runs for report in reports], how="diagonal"),
        varying=[name for report in reports for name in report.varying],
    )


def _check_together(reports: list[Report]) -> None:
    paged = next((report for report in reports if (report.runs["page"] != 1).any()), None)
    contents: dict[object, Report] = {}
    for report in reports:
        same = contents.setdefault((report.rows.hash_rows().sum(), report.runs.hash_rows().sum()), report)
        if same is not report:
            raise ReadgazeError(f"{same.name} and {report.name} hold the very same fixations. Leave out the copy.")
        if paged and "page" not in report.found and set(report.runs["text"]) & set(paged.runs["text"]):
            raise ReadgazeError(
                f"{report.name} has no `page` column, and {paged.name} has. Add it, or name it with --column page=NAME"
            )
