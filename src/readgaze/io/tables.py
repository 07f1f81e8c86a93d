"""The only place where bytes become a table. Every cell comes out as text, as it was written."""

import csv
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from readgaze.files import PathLike, as_path
from readgaze.io.columns import as_text, emptied, rewritten
from readgaze.io.decoding import open_text, read_bytes
from readgaze.io.delimited import read_cells, read_line, separator_of
from readgaze.io.log_messages import without_messages
from readgaze.io.names import is_known
from readgaze.io.read_options import ReadOptions
from readgaze.io.workbooks import load_sheets, select_sheet
from readgaze.messages import Notes, ReadgazeError, count, listing

type Source = PathLike | pl.DataFrame | Any  # Any: a pandas frame, without importing pandas
type Known = Callable[[str], bool]  # whether a cell is a column's name

ROW = "__row__"
NO_ROW = 0  # the ROW of a trial that has no fixations, and is listed for its answer
SEGMENT = "__segment__"  # ties a recording's events and areas to the trial that its fixations end up in
MAX_COLUMNS = 5_000
MAX_PARQUET_CELLS = 2_000_000_000
DEFAULT_OPTIONS = ReadOptions()
HEAD_ROWS = 30  # the header is among these


@dataclass(frozen=True)
class Table:
    """Text cells, empty ones null, and in ROW the row number that a spreadsheet would show.

    Where `read_packed` made it, a column may also be packed or hold numbers: see `columns`.
    """

    name: str
    cells: pl.DataFrame
    typed: bool = False  # its numbers were stored as numbers, so a point is a decimal point
    delimiter: str | None = None  # of a text file
    decimal: str | None = None  # the user's --decimal
    time_unit: str | None = None  # where the format settles it

    @property
    def columns(self) -> list[str]:
        return [name for name in self.cells.columns if name != ROW]

    def unpacked(self) -> Table:
        return replace(self, cells=self.cells.with_columns(as_text(self.cells[name]) for name in self.columns))

    def error(self, where: pl.Series, problem: str) -> ReadgazeError:
        """An error that names the first row at which `where` is true."""
        rows = self.cells[ROW].filter(where)
        more = f" The same goes for {count(len(rows) - 1, 'other row')}." if len(rows) > 1 else ""
        return ReadgazeError(f"{self.name}, row {rows[0]}: {problem}{more}")

    def drop(self, where: pl.Series, reason: str, notes: Notes) -> Table:
        """The table without the rows at which `where` is true, which are counted and reported."""
        if not where.any():
            return self
        if where.all():
            raise ReadgazeError(f"{self.name} has only rows {reason}. Fill that in, or name another --column.")
        rows = self.cells[ROW].filter(where)
        first = listing(rows.head(5)) + ("…" if len(rows) > 5 else "")
        notes.warn(f"{self.name}: dropped {count(len(rows), 'row')} {reason} (row {first}).")
        return replace(self, cells=self.cells.filter(~where))


def read_table(
    source: Source, role: str, notes: Notes, known: Known = is_known, options: ReadOptions = DEFAULT_OPTIONS
) -> Table:
    """Read a file by its content, whatever its ending. `role` names the input in messages and in --sheet."""
    return read_packed(source, role, notes, known, options).unpacked()


def read_packed(
    source: Source, role: str, notes: Notes, known: Known = is_known, options: ReadOptions = DEFAULT_OPTIONS
) -> Table:
    """`read_table` for files that may have many millions of rows."""
    if isinstance(source, str | os.PathLike):
        table = _from_file(as_path(source), role, notes, known, options)
    else:
        table = _from_frame(f"the {role} table", source)
    names = table.columns
    filled = table.cells.select(pl.any_horizontal(False, *(pl.col(name).is_not_null() for name in names))).to_series()
    if not filled.any():
        raise ReadgazeError(f"{table.name} has no rows of data. Export or save it again.")
    cells = table.cells if filled.all() else table.cells.filter(filled)
    return replace(table, cells=without_messages(table.name, cells, notes), decimal=options.decimal)


def _from_file(path: Path, role: str, notes: Notes, known: Known, options: ReadOptions) -> Table:
    data = read_bytes(path)
    if not data.startswith((b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _from_text(str(path), data, notes, known, options)
    try:
        if data.startswith(b"PAR1"):
            return _from_frame(str(path), _read_parquet(path, data))
        return _from_workbook(str(path), data, role, notes, known, options)
    except ReadgazeError:
        raise
    except Exception:  # Polars and calamine raise many types for a broken file.
        raise ReadgazeError(f"{path} is not a readable xlsx or Parquet file. Save it again.") from None


def _read_parquet(path: Path, data: bytes) -> pl.DataFrame:
    frame = pl.scan_parquet(data)
    if frame.select(pl.len()).collect().item() * frame.collect_schema().len() > MAX_PARQUET_CELLS:
        raise ReadgazeError(f"{path} has over {MAX_PARQUET_CELLS:,} cells. Export it in several files.")
    return frame.collect()


def _from_frame(name: str, frame: Any) -> Table:
    if not isinstance(frame, pl.DataFrame):
        if not hasattr(frame, "iloc"):
            raise ReadgazeError(f"Expected a path or a data frame for {name}, not {type(frame).__name__}.")
        frame = frame.reset_index(drop=frame.index.names == [None])
        frame = pl.DataFrame({str(column): _from_pandas(frame[column]) for column in frame.columns})
    columns = [column for column in frame if not column.dtype.is_nested()]
    cells = pl.DataFrame([_storable(column.alias(str(at))) for at, column in enumerate(columns)])
    return Table(name, _named(name, cells, [column.name for column in columns]).with_row_index(ROW, 1), typed=True)


def _from_pandas(column: Any) -> pl.Series:
    """One pandas column, without needing PyArrow."""
    if getattr(column.dtype, "char", "") and column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy())
    return pl.Series(column.astype(object).where(column.notna(), None).tolist(), strict=False)


def _storable(column: pl.Series) -> pl.Series:
    """Numbers stay numbers, and all else becomes text."""
    if column.dtype == pl.Duration:
        return column.dt.total_microseconds() / 1000
    if column.dtype == pl.Float64:
        return column.fill_nan(None)
    return column if column.dtype.is_integer() else as_text(column)


def _from_workbook(name: str, data: bytes, role: str, notes: Notes, known: Known, options: ReadOptions) -> Table:
    def has_header(cells: pl.DataFrame) -> bool:
        return cells.width > 1 and any(known(cell) for row in _get_head(cells) for cell in row)

    sheet = select_sheet(name, load_sheets(name, data), role, options.sheets, has_header, notes)
    _check_width(name, sheet.width)
    head = _get_head(sheet)
    header = _header_row(name, head, notes, known)
    cells = _named(name, sheet.slice(header + 1), head[header])
    return Table(name, cells.with_row_index(ROW, header + 2), typed=True)


def _get_head(sheet: pl.DataFrame) -> list[list[str]]:
    return [[cell or "" for cell in row] for row in sheet.head(HEAD_ROWS).rows()]


def _check_width(name: str, column_count: int) -> None:
    if column_count > MAX_COLUMNS:
        raise ReadgazeError(f"{name} has over {MAX_COLUMNS:,} columns. Delete stray cells, or export fewer variables.")


def _from_text(name: str, data: bytes, notes: Notes, known: Known, options: ReadOptions) -> Table:
    with open_text(data, name, notes, options.encoding) as text:
        lines = [read_line(text, name, row).replace("\0", "").rstrip("\n") for row in range(1, HEAD_ROWS + 1)]
        separator = separator_of(lines, options.delimiter)
        head = [next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), []) for line in lines]
        header = _header_row(name, head, notes, known)
        if separator != "," and _has_row_names(head[header], head[header + 1 :]):
            head[header].insert(0, "")
        width = len(head[header])
        _check_width(name, width)
        text.seek(0)
        for _ in range(header + 1):
            text.readline()
        cells = read_cells(name, text, len(data), separator, width, header + 2, notes)
    return Table(name, _named(name, cells, head[header]).with_row_index(ROW, header + 2), delimiter=separator)


def _has_row_names(header: list[str], rows: list[list[str]]) -> bool:
    """Return whether each row begins with its number and the header has no cell for it, as R's write.table saves it."""
    rows = [row for row in rows if row]
    is_numbered = [row[0] for row in rows] == [str(number) for number in range(1, len(rows) + 1)]
    return len(rows) > 1 and is_numbered and all(len(row) == len(header) + 1 and row[-1] for row in rows)


def _header_row(name: str, head: list[list[str]], notes: Notes, known: Known) -> int:
    """Titles and remarks above the header are narrower than the table, and hold fewer known names."""
    filled = [[bool(cell.strip()) for cell in row] for row in head]
    # pandas and R leave the first cell of a header empty, above the rows' names.
    widths = [len(row) if len(row) > 2 and all(row[1:]) else sum(row) for row in filled]
    if not any(widths):
        raise ReadgazeError(f"{name} is empty. Export or save it again.")
    rows = range(min(widths.index(max(widths)) + 2, len(head)))
    header = max(rows, key=lambda at: (sum(map(known, head[at])), widths[at]))
    if any(widths[:header]):
        notes.say(f"{name}: the header is in row {header + 1}; what stands above it was left out.")
    return header


def _trimmed(cells: pl.Series) -> pl.Series:
    cells = cells.str.strip_chars()
    return emptied(cells, cells == "")


def _named(name: str, cells: pl.DataFrame, header: list[str]) -> pl.DataFrame:
    """Tidy cells under their header. Columns with no name and no content go, as do exact repeats."""
    columns: dict[str, pl.Series] = {}
    for at, (title, column) in enumerate(zip(header, cells, strict=True), 1):
        column = rewritten(column.alias(""), _trimmed)
        title = re.sub(r"\s+", " ", title.replace("\ufeff", "")).strip()
        if not title and column.is_null().all():
            continue
        if re.fullmatch(rf"\*?|\^.*\$|{ROW}", title):  # Polars would take these for patterns
            title = f"column_{at}"
        if title in columns and not as_text(column).equals(as_text(columns[title])):
            raise ReadgazeError(f"{name} has two different columns named '{title}'. Rename or remove one.")
        columns[title] = column
    return pl.DataFrame(columns)
