"""Turning text cells into ids and numbers, however they were spelled."""

import shlex
from collections.abc import Collection
from dataclasses import replace
from functools import partial

import polars as pl

from readgaze.io.columns import among, as_text, by_value, distinct, emptied, rewritten
from readgaze.io.roles import Roles
from readgaze.io.tables import ROW, Table
from readgaze.messages import Notes, shorten

EMPTY = [".", "-", "–", "?", "na", "n/a", "#n/a", "nan", "null", "none", "undefined", "undefinednull"]
NO_ID = [".", "UNDEFINEDnull"]  # Data Viewer's; `NA` and `null` can be real ids
TRUTH = {
    **dict.fromkeys(["true", "yes", "correct", "right", "wahr", "ja", "verdadeiro", "sim"], "1"),
    **dict.fromkeys(["false", "no", "incorrect", "wrong", "falsch", "nein", "falso", "não"], "0"),
}
SUMMARY_ROWS = r"(?i)^(totals?|sum|mean|average|summe|mittelwert|média):?$"
EVIDENCE_ROWS = 2_000
FORMULA = r"(?s)^(=.|[-+@].*[(|!].)"  # what a spreadsheet would run if it opened a CSV file

# A separator followed by exactly three digits may be either kind; anything else is a decimal mark.
_DECIMAL = r"^[-+]?(\d*{0}(\d{{1,2}}|\d{{4,}})|(0|\d{{4,}}){0}\d+|[\d{1}]+{1}\d{{3}}{0}\d+)([eE][-+]?\d+)?$"
DECIMAL_POINT, DECIMAL_COMMA = _DECIMAL.format(r"\.", ","), _DECIMAL.format(",", r"\.")
THOUSANDS = r"^[-+]?[1-9]\d{0,2}([.,]\d{3})+$"


def tidy(table: Table, column: str) -> pl.Series:
    """A column in one Unicode form, less the apostrophe with which readgaze guards formulas. It stays packed."""
    return rewritten(table.cells[column], _tidied)


def _tidied(cells: pl.Series) -> pl.Series:
    values = distinct(cells)
    bare = values.str.strip_prefix("'")
    clean = bare.zip_with(bare.str.contains(FORMULA), values).str.normalize("NFC")
    return cells if clean.equals(values) else cells.replace(values, clean)


def text(table: Table, column: str) -> pl.Series:
    return as_text(tidy(table, column))


def ids(table: Table, columns: list[str]) -> pl.Series:
    """Ids as they were written. Several columns make one id, joined by underscores."""
    parts = [text(table, column) for column in columns]
    parts = [emptied(part, part.is_in(NO_ID)) for part in parts]
    return parts[0] if len(parts) == 1 else pl.select(pl.concat_str(parts, separator="_")).to_series()


def with_ids(table: Table, found: Roles, roles: list[str], notes: Notes) -> Table:
    """The rows that have all these ids."""
    for role in (role for role in roles if role in found):
        empty = pl.select(pl.any_horizontal(is_empty(table, column) for column in found[role])).to_series()
        table = table.drop(empty, f"with an empty {' or '.join(found[role])} cell", notes)
    return table


def drop_totals_row(table: Table, id_columns: list[str], known_ids: Collection[str], notes: Notes) -> Table:
    """Drop a last row whose id is a word such as Total, unless another row or `known_ids` has that id too."""
    last_id = ids(replace(table, cells=table.cells.tail(1)), id_columns)
    if table.cells.height < 3 or not last_id.str.contains(SUMMARY_ROWS).any() or last_id[0] in known_ids:
        return table
    is_totals_row = (ids(table, id_columns) == last_id[0]).fill_null(False)
    return table.drop(is_totals_row, "of totals", notes) if is_totals_row.sum() == 1 else table


def is_empty(table: Table, column: str) -> pl.Series:
    cells = table.cells[column]
    return cells.is_null() if cells.dtype.is_numeric() else cells.is_null() | among(cells, NO_ID)


def _find_shown_mark(cells: pl.Series) -> str | None:
    """Return the decimal mark that `cells` show beyond doubt, if they show just one."""
    has_point = cells.str.contains(DECIMAL_POINT).any() or cells.str.contains(r"^[-+]?\d{1,3}(,\d{3}){2,}$").any()
    has_comma = cells.str.contains(DECIMAL_COMMA).any() or cells.str.contains(r"^[-+]?\d{1,3}(\.\d{3}){2,}$").any()
    return None if has_point == has_comma else "." if has_point else ","


def find_file_mark(table: Table, except_column: str) -> str | None:
    """Return --decimal, or else the decimal mark of the other columns that hold a number in most rows."""
    if table.decimal:
        return table.decimal
    columns = map(as_text, table.cells.drop(ROW, except_column, strict=False).head(EVIDENCE_ROWS))
    numeric = [cells for cells in columns if 2 * cells.str.contains(r"^[-+]?[\d.,]*\d$").sum() > len(cells)]
    return _find_shown_mark(pl.concat(numeric)) if numeric else None


def _resolve_decimal_mark(table: Table, column: str, cells: pl.Series, is_ambiguous: pl.Series) -> str | None:
    """Return the decimal mark of a column with cells such as 1.250, or None if the file does not settle it."""
    if mark := _find_shown_mark(cells) or table.decimal:
        return mark
    marks = cells.filter(is_ambiguous).str.slice(-4, 1).unique()
    if len(marks) > 1:
        return None
    mark, file_mark = str(marks[0]), find_file_mark(table, column)
    if mark == file_mark or (mark == "." and table.typed):
        return mark
    # Another column never makes these values 1,000 times as large, unless this one has three-digit numbers too.
    if file_mark and cells.str.contains(r"^[-+]?[1-9]\d\d$").any() and not cells.str.contains(r"\d{4}").any():
        return file_mark
    is_usual_form = mark == "." and 2 * is_ambiguous.sum() > cells.count()
    return mark if is_usual_form and (file_mark is None or table.delimiter == ",") else None


def _spelled_plainly(table: Table, column: str, written: pl.Series) -> pl.Series:
    cells = written.str.normalize("NFKC").str.replace("−", "-", literal=True).str.strip_suffix("%")
    cells = cells.str.replace_all(r"(\d)[\s'’](\d{3})\b", "$1$2").str.strip_chars()
    unclear = cells.str.contains(THOUSANDS).fill_null(False)
    if not unclear.any():
        both = cells.str.contains(DECIMAL_COMMA).fill_null(False)
        with_comma = cells.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
        with_point = cells.str.replace_all(r"(\d),(\d{3}[,.])", "$1$2").str.replace_all(r",(\d{3}\.)", "$1")
        return with_comma.zip_with(both, with_point)
    mark = _resolve_decimal_mark(table, column, cells, unclear)
    if mark is None:
        rows = among(table.cells[column], written.filter(unclear))
        raise table.error(
            rows,
            f"'{table.cells[column].filter(rows)[0]}' in {column} could have a decimal mark or a thousands separator. "
            "Import it with --decimal point or --decimal comma, or save it with decimal points and no thousands "
            "separators.",
        )
    grouping = "," if mark == "." else r"\."
    return cells.str.replace_all(grouping + r"(\d{3})\b", "$1").str.replace(",", ".", literal=True)


def try_numbers(table: Table, column: str) -> tuple[pl.Series, pl.Series]:
    """A column's numbers, and where a cell is neither a number nor a way of writing "missing"."""
    cells = table.cells[column]
    values = cells.cast(pl.Float64) if cells.dtype.is_numeric() else by_value(cells, partial(_numbers, table, column))
    return values.fill_nan(None), ~values.is_finite().fill_null(True)


def _numbers(table: Table, column: str, cells: pl.Series) -> pl.Series:
    """Null for a missing number, and NaN for what is no number."""
    values = cells.cast(pl.Float64, strict=False)
    doubtful = cells.filter(values.is_null() | values.is_nan()).drop_nulls().unique()
    markers = doubtful.filter(doubtful.str.to_lowercase().is_in(EMPTY))
    if len(markers):
        cells = emptied(cells, cells.is_in(markers.implode()))
    fractions = cells.filter(values.is_between(-1_000, 1_000))
    fractions = fractions.filter(fractions.str.slice(-4, 1) == ".")
    if len(markers) < len(doubtful) or (not table.typed and _only_thousands(cells, fractions)):
        values = _spelled_plainly(table, column, cells).cast(pl.Float64, strict=False)
    return emptied(values.fill_null(float("nan")), cells.is_null())


def _only_thousands(cells: pl.Series, fractions: pl.Series) -> bool:
    """Whether every point in the column could separate thousands, as in 1.234."""
    return bool(len(fractions)) and cells.filter(cells.str.contains(".", literal=True)).str.contains(THOUSANDS).all()


def numbers(table: Table, column: str) -> pl.Series:
    values, bad = try_numbers(table, column)
    if bad.any():
        value = shorten(str(table.cells[column].filter(bad)[0]))
        raise table.error(bad, f"'{value}' in {column} is not a number. {describe_remedy(column, value)}")
    return values


def describe_remedy(column: str, value: str) -> str:
    """Return the advice for a `value` that is not a number."""
    option = f"--na-value {shlex.quote(f'{column}={value}')}"
    return f"Correct it. If it stands for a missing value, leave the cell empty or import it with {option}."


def integers(table: Table, column: str) -> pl.Series:
    values = numbers(table, column)
    bad = ((values != values.round()) | (values.abs() > 1e9)).fill_null(False)
    if bad.any():
        value = table.cells[column].filter(bad)[0]
        raise table.error(bad, f"'{value}' in {column} is not a whole number below a billion. Correct it.")
    return values.cast(pl.Int64)


def pages(table: Table, found: Roles) -> pl.Series:
    """Page numbers, also from names such as `page_2.png`. They default to 1."""
    if "page" not in found or table.cells[found["page"][0]].is_null().all():
        return pl.repeat(1, table.cells.height, dtype=pl.Int64, eager=True)
    column = found["page"][0]
    cells = as_text(table.cells[column])
    if cells.head(1).str.contains(r"^\p{L}.*\d").any():
        named = cells.str.extract(r"(\d+)\D*$").fill_null(cells)
        table = Table(table.name, table.cells.select(ROW, named))
    return integers(table, column)


def with_truth_as_numbers(table: Table, column: str) -> Table:
    """The table with a column in which true, yes and the like are 1, and their opposites 0."""
    cells = rewritten(
        table.cells[column], lambda texts: texts.str.to_lowercase().replace_strict(TRUTH, default=None).fill_null(texts)
    )
    return replace(table, cells=table.cells.with_columns(cells))


def narrowed(values: pl.Series) -> pl.Series:
    """Whole numbers as integers, so that a score of 3 is written as 3."""
    whole = ((values == values.round()) & (values.abs() < 2**53)).all()
    return values.cast(pl.Int64) if whole else values


def variable(table: Table, column: str) -> pl.Series:
    """A column that readgaze only carries along: numbers if it plainly holds numbers, otherwise text."""
    cells = ids(table, [column])
    seen = distinct(cells)
    if seen.is_empty() or seen.str.contains(r"^0\d|^\d{16,}$").any():  # codes, not amounts
        return cells
    if seen.str.contains(",").any() and has_decimal_commas(table, column, seen):
        values = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    else:
        values = cells.cast(pl.Float64, strict=False)
    # Codes such as 1.1 and 1.10 must stay apart.
    is_lossless = values.is_finite().sum() == cells.count() and (
        values.drop_nulls().n_unique() == seen.str.replace(r"[.,]0+$", "").n_unique()
    )
    return narrowed(values) if is_lossless else cells


def has_decimal_commas(table: Table, column: str, values: pl.Series) -> bool:
    """Return whether the commas in `values` are decimal marks. In a file with decimal points, 2,3 is a list."""
    return (find_file_mark(table, column) or _find_shown_mark(values)) == ","
