"""Loading the sheets of a workbook within size limits, and choosing the one to read."""

import io
import re
import zipfile
from collections.abc import Callable, Sequence

import polars as pl

from readgaze.io.decoding import MAX_BYTES
from readgaze.messages import Notes, ReadgazeError, listing

MAX_SHEET_CELLS = 50_000_000  # calamine allocates the whole rectangle from the first cell to the last
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]+)(\d+)["'][^>]*(?<!/)>(?!</)""")


def load_sheets(name: str, data: bytes) -> dict[str, pl.DataFrame]:
    """Return the text cells of each sheet that is not empty."""
    import fastexcel

    if data.startswith(b"PK"):
        _check_sheet_sizes(name, data)
    workbook = fastexcel.read_excel(data)
    sheets = {
        sheet_name: workbook.load_sheet(sheet_name, header_row=None, skip_rows=0, dtypes="string").to_polars()
        for sheet_name in workbook.sheet_names
    }
    return {sheet_name: cells for sheet_name, cells in sheets.items() if cells.height}


def _check_sheet_sizes(name: str, data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise ReadgazeError(f"{name} unpacks to over {MAX_BYTES // 2**30} GB. Save it as several CSV files.")
        for member_name in archive.namelist():
            if "worksheets/" in member_name and (references := _FILLED_CELL.findall(archive.read(member_name))):
                last_column = max({column for column, _ in references}, key=_parse_column_number)
                last_row = max(map(int, {row for _, row in references}))
                if _parse_column_number(last_column) * last_row > MAX_SHEET_CELLS:
                    raise ReadgazeError(
                        f"{name} has a sheet that reaches column {last_column.decode()} and row {last_row:,}, which is "
                        f"over {MAX_SHEET_CELLS:,} cells. Delete any stray cell there, or save the table as CSV."
                    )


def _parse_column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def select_sheet(
    name: str,
    sheets: dict[str, pl.DataFrame],
    role: str,
    requested: Sequence[str],
    has_header: Callable[[pl.DataFrame], bool],
    notes: Notes,
) -> pl.DataFrame:
    """Return the sheet that --sheet names for the input `role`, or else the only one that `has_header`."""
    if not sheets:
        raise ReadgazeError(f"{name} is empty. Export or save it again.")
    if len(sheets) == 1:
        return next(iter(sheets.values()))
    folded = {value.strip().casefold() for value in requested}
    candidates = [sheet for sheet in sheets if f"{role}={sheet.strip().casefold()}" in folded]
    candidates = candidates or [sheet for sheet in sheets if sheet.strip().casefold() in folded]
    if len(candidates) > 1:
        raise ReadgazeError(
            f"{name}: --sheet names {listing(candidates)} for the {role}, and one sheet of a workbook is read for "
            f"each input. Name one with --sheet {role}=NAME, and save any other as a file of its own."
        )
    if not candidates and not any("=" not in value or value.startswith(f"{role}=") for value in folded):
        candidates = [sheet for sheet, cells in sheets.items() if has_header(cells)]
    if len(candidates) != 1:
        raise ReadgazeError(
            f"{name} has the sheets {listing(sheets)}, and it is unclear which holds the {role}. Save that sheet as a "
            f"file of its own, or import it with --sheet {role}=NAME"
        )
    ignored = listing(sheet for sheet in sheets if sheet not in candidates)
    notes.say(f"{name}: read the sheet '{candidates[0]}', and not {ignored}.")
    return sheets[candidates[0]]
