"""The cells of a CSV or TSV file, read a piece at a time so that only the packed cells fill the memory."""

import csv
import io
from collections.abc import Iterator
from typing import TextIO

import polars as pl

from readgaze.io.columns import packing, rewritten
from readgaze.io.log_messages import within_cells
from readgaze.messages import Notes, ReadgazeError, listing, progress

PIECE = 2**23  # characters
MOST_CELL_LINES = 1_000
MAX_LINE_CHARACTERS = 2**24
MAX_FIRST_LINE_SEPARATORS = 10_000  # Polars allocates a column for each, before it compares them with the schema
MAX_PADDING_CELLS = 50_000_000  # that short or empty lines add to one piece


def read_line(text: TextIO, name: str, row: int) -> str:
    line = text.readline(MAX_LINE_CHARACTERS + 1)
    if len(line) > MAX_LINE_CHARACTERS:
        raise ReadgazeError(
            f"{name}, row {row}: a line has over {MAX_LINE_CHARACTERS:,} characters. Export the file again as a table."
        )
    return line


def separator_of(lines: list[str], requested: str | None = None) -> str:
    """Return the delimiter of a file that begins with `lines`: --delimiter if most of them have it."""
    if requested and 2 * sum(requested in line for line in lines) > sum(bool(line.strip()) for line in lines):
        return requested
    present = [mark for mark in ",;\t|" if any(mark in line for line in lines)]
    throughout = [mark for mark in present if all(mark in line for line in lines if line.strip())]
    if len(throughout) == 1:
        return throughout[0]
    if "|" in present[1:] and "|" not in throughout:  # it marks regions
        present.remove("|")
    if len(present) < 2:
        return present[0] if present else ","
    import clevercsv

    sample = "\n".join(line[:2_000] for line in lines if line.strip())
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=present)
    return (dialect and dialect.delimiter) or present[0]


def read_cells(
    name: str, text: TextIO, size: int, separator: str, width: int, first: int, notes: Notes
) -> pl.DataFrame:
    """The rest of a file of about `size` characters, whose next row has the number `first`."""
    parts: list[pl.DataFrame] = []
    short: list[int] = []
    for body in progress(_pieces(text, name, first), "Reading", size // PIECE):
        if body.count(b"\n") * width > len(body) + MAX_PADDING_CELLS:
            raise ReadgazeError(
                f"{name}, from row {first}: most rows have far fewer than the header's {width:,} cells. Delete them."
            )
        cells = _parse(body, separator, width)
        if cells is None:
            cells = _parse_uneven(name, body, separator, width, first, short)
        first += cells.height
        kinds = parts[0].schema if parts else {column.name: packing(column) for column in cells}
        parts.append(cells.cast(pl.Schema(kinds)))
    if not parts:
        return pl.DataFrame(schema={str(at): pl.String for at in range(width)})
    if short == [first - 1]:
        raise ReadgazeError(
            f"{name}, row {short[0]}: the last row ({listing(filter(None, parts[-1].row(-1)), 4)}) has too few "
            "cells, so the file may be cut off. Export it again, or complete or delete that row."
        )
    if short:
        notes.warn(f"{name}: row {listing(short, 5)} has too few cells. The last ones were taken as empty.")
    return pl.concat(parts, rechunk=False)


def _pieces(text: TextIO, name: str, row: int) -> Iterator[bytes]:
    """Whole rows in UTF-8, with no line break at the end."""
    while piece := text.read(PIECE):
        row += piece.count("\n")
        lines = [piece, read_line(text, name, row)]
        quotes = sum(line.count('"') for line in lines)
        # An odd number of quotation marks may mean a cell that goes on in the next line.
        while lines[-1] and (quotes % 2 or lines[-1] == "\n") and len(lines) < MOST_CELL_LINES:
            lines.append(read_line(text, name, row + len(lines) - 1))
            quotes += lines[-1].count('"')
        row += len(lines) - 1
        if body := within_cells("".join(lines).replace("\0", "").rstrip("\n")).encode():
            yield body


def _parse(body: bytes, separator: str, width: int) -> pl.DataFrame | None:
    """The cells, or None unless every row is as wide as the header."""
    if io.BytesIO(body).readline().count(separator.encode()) > MAX_FIRST_LINE_SEPARATORS:
        return None
    separators = body.count(separator.encode())
    # Data Viewer leaves a label's own quotation marks bare. Where every line is a full row, no quote
    # hides a separator or a line break, so none may swallow the rows after it.
    lines = body.count(b"\n") + 1
    bare = separators == (width - 1) * lines or separators == (width - 1) * sum(map(bool, body.split(b"\n")))
    schema = {str(at): pl.String for at in range(width)}
    quote = None if bare else '"'
    try:
        cells = pl.read_csv(body, has_header=False, separator=separator, schema=schema, quote_char=quote)
    except pl.exceptions.PolarsError:
        return None
    if bare:
        return pl.DataFrame([rewritten(column, _unquoted) for column in cells]) if b'"' in body else cells
    quoted = cells.select(pl.sum_horizontal(pl.all().str.count_matches(separator, literal=True).sum())).item()
    filled = cells.select(pl.any_horizontal(pl.all().is_not_null()).sum()).item()
    return cells if separators - quoted >= (width - 1) * filled else None


def _unquoted(cells: pl.Series) -> pl.Series:
    opened = cells.str.starts_with('"')
    if not opened.any():
        return cells
    quoted = opened & cells.str.ends_with('"') & (cells.str.len_bytes() > 1)
    inner = cells.str.strip_prefix('"').str.strip_suffix('"').str.replace_all('""', '"', literal=True)
    return inner.zip_with(quoted.fill_null(False), cells)


def _parse_uneven(name: str, body: bytes, separator: str, width: int, first: int, short: list[int]) -> pl.DataFrame:
    """Slow, but it can say which row is too long, and add those that are too `short`."""
    csv.field_size_limit(2**30)
    rows: list[list[str]] = []
    try:
        for row in csv.reader(io.StringIO(body.decode()), delimiter=separator, skipinitialspace=True, strict=True):
            if any(map(str.strip, row[width:])):
                raise csv.Error(f"it has {len(row)} cells, and the header has {width}")
            if len(row) < width and any(map(str.strip, row)):
                short.append(first + len(rows))
            rows.append(row[:width] + [""] * (width - len(row)))
    except csv.Error as error:
        raise ReadgazeError(
            f"{name}, row {first + len(rows)} cannot be read ({error}). A cell that contains "
            f"{separator!r} or a quotation mark must be quoted. Mend the row, or save the file as xlsx. If "
            f"{separator!r} is not the delimiter, import it with --delimiter."
        ) from None
    return pl.DataFrame(rows, schema={str(at): pl.String for at in range(width)}, orient="row")
