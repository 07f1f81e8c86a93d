"""Applying --na-value, and asking about numbers that may be codes for a missing value."""

import shlex
from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl

from readgaze.io import cells
from readgaze.io.columns import among, distinct, emptied, rewritten
from readgaze.io.roles import columns_named
from readgaze.io.tables import SEGMENT, Table
from readgaze.messages import Notes, count, listing

COMMON_CODES = [9.0, 99.0, 999.0, 9999.0]
MIN_CODE_FACTOR = 4  # how far above a column's other values a positive code lies


def apply_na_values(
    table: Table, na_values: Sequence[str], id_columns: Collection[str], measured_columns: Collection[str], notes: Notes
) -> Table:
    """Return `table` with the cells that `na_values` name emptied, and log their number.

    COLUMN=VALUE applies to that column. A bare VALUE spares `id_columns`, and is a code in `measured_columns` only
    outside their range: 99 in a sheet of scores must not erase word 99 or a fixation of 99 ms.
    """
    emptied_counts = {}
    for column in (column for column in table.columns if na_values and column != SEGMENT):
        values = distinct(table.cells[column])
        codes = _match_values(values, _get_column_values(table, column, na_values))
        if column not in id_columns:
            matches = _match_values(values, [value for value in na_values if "=" not in value])
            codes.append(_filter_out_of_range(matches, values) if column in measured_columns else matches)
        if len(codes):
            emptied_counts[column] = int(among(table.cells[column], codes).sum())
            table = replace(table, cells=table.cells.with_columns(_set_null(table.cells[column], codes)))
    if emptied_counts:
        described = listing(f"{count(number, 'cell')} of {column}" for column, number in emptied_counts.items())
        notes.say(f"  --na-value emptied {described}")
    return table


def _get_column_values(table: Table, column: str, na_values: Sequence[str]) -> list[str]:
    pairs = (value.partition("=") for value in na_values)
    return [value for name, equals, value in pairs if equals and column in columns_named(table, name.strip())]


def _parse_numbers(values: pl.Series) -> pl.Series:
    return values.str.replace("−", "-", literal=True).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _match_values(values: pl.Series, codes: list[str]) -> pl.Series:
    """Return those of `values` that equal one of `codes`, as text in any letter case or as a number."""
    texts = pl.Series(codes, dtype=pl.String).str.strip_chars().str.to_lowercase()
    is_same_number = _parse_numbers(values).is_in(_parse_numbers(texts).drop_nulls().implode()).fill_null(False)
    return values.filter(values.str.to_lowercase().is_in(texts.implode()) | is_same_number)


def _filter_out_of_range(codes: pl.Series, values: pl.Series) -> pl.Series:
    others = _parse_numbers(values.filter(~values.is_in(codes.implode()))).drop_nulls().drop_nans().to_numpy()
    numbers = _parse_numbers(codes)
    return codes.filter(((numbers <= 0) | (numbers > 2 * others.max(initial=0))).fill_null(True))


def _set_null(column: pl.Series, codes: pl.Series) -> pl.Series:
    if column.dtype.is_numeric():
        return emptied(column, among(column, codes))
    return rewritten(column, lambda texts: emptied(texts, among(texts, codes)))


def check_missing_codes(table: Table, column: str, is_count: bool, na_values: Sequence[str], notes: Notes) -> None:
    """Name the values of `column` that lie where a code such as -99 or 999 would. They stay as they are.

    A count of right answers (`is_count`) cannot plausibly have such a value, so it stops the import.
    """
    values = cells.try_numbers(table, column)[0]
    others = values.filter(~values.abs().is_in(COMMON_CODES)).drop_nans().to_numpy()
    if not len(others) or "" in _get_column_values(table, column, na_values):  # COLUMN= accepts the values
        return
    codes = [-code for code in COMMON_CODES if others.min() >= 0]
    codes += [code for code in COMMON_CODES if code > MIN_CODE_FACTOR * others.max()]
    if set(others) != {0, 1}:  # 9 is a common code only beside 0 and 1
        codes = [code for code in codes if abs(code) > 9]
    is_code = values.is_in(codes).fill_null(False)
    if not is_code.any():
        return
    suspects = [f"{code:g}" for code in values.filter(is_code).unique().sort()]
    options = " ".join(f"--na-value {shlex.quote(f'{column}={code}')}" for code in suspects)
    problem = (
        f"{column} holds {' and '.join(suspects)} beside values from {others.min():g} to {others.max():g}. "
        f"If that stands for a missing value, add {options}"
    )
    if not is_count or others.max() > 10:
        notes.warn(f"{table.name}: {problem}. It was kept as a value.")
    else:
        raise table.error(is_code, f"{problem}. If it is a real value, add --na-value {shlex.quote(f'{column}=')}.")
