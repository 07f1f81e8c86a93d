"""EyeLink messages that ran into the value before them, as in `3 MSG 4103170 !V TRIAL_VAR ALCOHOL n`.

Data Viewer then exports the whole line as one variable, and the next one as undefined.
"""

import re

import polars as pl

from readgaze.io.columns import among, as_text, emptied, possible, rewritten
from readgaze.io.names import plain
from readgaze.messages import Notes, count, listing

_START = r"\s*MSG\s+\d+(?:\.\d+)?\s+"
_VARIABLE = r"(?:-?\d+\s+)?!V\s+TRIAL_VAR\s+"


def within_cells(text: str) -> str:
    """The text of a table, less the tab and the line break that such a message brings along."""
    return re.sub(rf"\n?MSG\t(?=\d+ {_VARIABLE})", " MSG ", text) if "!V TRIAL_VAR" in text else text


def without_messages(name: str, cells: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """The cells with their own values, and the variables that the messages were meant to set."""
    for column in (column for column in cells if not column.dtype.is_numeric()):
        values = possible(column)
        leaked = values.filter(_leaks(values)).unique()
        if leaked.is_empty() or re.search("msg|message", plain(column.name)):
            continue
        cells = cells.with_columns(rewritten(column, _own_value))
        restored = _variables(leaked, [other for other in cells.columns if other != column.name])
        for target, known in restored.items():
            value = as_text(column).replace_strict(known, default=None, return_dtype=pl.String)
            undefined = cells[target].is_null() | among(cells[target], [".", "UNDEFINED", "UNDEFINEDnull"])
            cells = cells.with_columns(
                value.zip_with(undefined & value.is_not_null(), as_text(cells[target])).alias(target)
            )
        notes.warn(
            f"{name}: removed log messages from {count(int(among(column, leaked).sum()), 'cell')} of {column.name}"
            + (f", and restored {listing(restored)} from them." if restored else ".")
        )
    return cells


def _leaks(values: pl.Series) -> pl.Series:
    return values.str.contains(r"MSG\s+\d+(?:\.\d+)?\s+(?:-?\d+\s+)?(?:!V|TRIAL)")


def _own_value(values: pl.Series) -> pl.Series:
    own = values.str.replace(f"(?s){_START}.*", "").zip_with(_leaks(values).fill_null(False), values)
    return emptied(own, own == "")


def _variables(leaked: pl.Series, columns: list[str]) -> dict[str, dict[str, str]]:
    """Per column, the value that each leaked cell gives it. A column's name may be the end of the variable's."""
    found: dict[str, dict[str, str]] = {}
    for cell in leaked:
        for message in re.split(_START, cell)[1:]:
            if match := re.fullmatch(rf"{_VARIABLE}(\S+)\s+(.+)", message, re.DOTALL):
                fitting = [name for name in columns if f"_{match[1]}".casefold().endswith(f"_{name}".casefold())]
                if fitting:
                    found.setdefault(max(fitting, key=len), {})[cell] = match[2].strip()
    return found
