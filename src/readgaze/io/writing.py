"""Writing a table as CSV, TSV, Parquet or xlsx, by the file's ending."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import polars as pl
from polars.io.plugins import register_io_source

from readgaze.files import PathLike, as_path, writing_file
from readgaze.io.cells import FORMULA, narrowed
from readgaze.messages import ReadgazeError

ENDINGS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".xlsx")
SHEET_ROWS = 1_048_575
# In what strangers typed, even +1+1 and a phone number stay text. Only a negative number is left alone.
ANY_FORMULA = r"(?s)^([=+@]|-.*[^\d.])"


def table_path(output: PathLike) -> Path:
    path = as_path(output)
    if not path.name.lower().endswith(ENDINGS):
        raise ReadgazeError(f"Cannot tell the format of {path}. End its name in {', '.join(ENDINGS)}.")
    return path


def write_table(
    table: pl.DataFrame, output: PathLike, inputs: Iterable[Path] = (), typed_by_others: bool = False
) -> None:
    write_batches(iter([table]), output, inputs, typed_by_others)


def write_batches(
    batches: Iterator[pl.DataFrame], output: PathLike, inputs: Iterable[Path] = (), typed_by_others: bool = False
) -> int:
    """Write a table that comes in parts. Returns the number of rows."""
    target = table_path(output)
    name = target.name.lower()
    rows = 0

    def counted() -> Iterator[pl.DataFrame]:
        nonlocal rows
        for batch in batches:
            rows += batch.height
            if name.endswith(".xlsx") and rows > SHEET_ROWS:
                raise ReadgazeError(f"Over {SHEET_ROWS:,} rows do not fit in an xlsx sheet. Write .csv or .parquet.")
            yield batch

    with writing_file(target, inputs) as path:
        if name.endswith(".parquet"):
            _write_parquet(counted(), path)
        elif name.endswith(".xlsx"):
            _write_workbook(pl.concat(counted()), path)
        else:
            _write_text(counted(), path, name, ANY_FORMULA if typed_by_others else FORMULA)
    return rows


def _write_parquet(batches: Iterator[pl.DataFrame], path: Path) -> None:
    first = next(batches)
    register_io_source(lambda *_: chain([first], batches), schema=first.schema).sink_parquet(path)


def _write_text(batches: Iterator[pl.DataFrame], path: Path, name: str, formula: str) -> None:
    with path.open("wb") as file:
        for at, batch in enumerate(batches):
            _as_written(batch, formula).write_csv(
                file,
                include_header=at == 0,
                separator="\t" if name.removesuffix(".gz").endswith(".tsv") else ",",
                compression="gzip" if name.endswith(".gz") else "uncompressed",
                check_extension=False,
            )


def _guarded(values: pl.Series, formula: str) -> pl.Series:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    distinct = values.unique()
    risky = distinct.filter(distinct.str.contains(formula))
    return values.replace(risky, "'" + risky) if len(risky) else values


def _as_written(table: pl.DataFrame, formula: str) -> pl.DataFrame:
    columns = [
        _guarded(column, formula)
        if column.dtype == pl.String
        else narrowed(column)
        if column.dtype.is_float()
        else column
        for column in table
    ]
    return pl.DataFrame(dict(zip(_guarded(pl.Series(table.columns), formula), columns, strict=True)))


def _write_workbook(table: pl.DataFrame, path: Path) -> None:
    import xlsxwriter

    options = {"constant_memory": True, "nan_inf_to_errors": True, "tmpdir": path.parent}
    archive = io.BytesIO()  # on a full disk, an archive on a file would fail again when it is garbage-collected
    with xlsxwriter.Workbook(archive, options) as book:
        sheet = book.add_worksheet()
        # Left to itself, XlsxWriter turns text into formulas and links.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, table.columns, book.add_format({"bold": True}))
        for at, row in enumerate(table.iter_rows(), 1):
            sheet.write_row(at, 0, row)
    path.write_bytes(archive.getbuffer())
