"""The columns of a table of cells. A large file's are packed: each distinct text is stored once."""

from collections.abc import Callable

import polars as pl

SAMPLE = 50_000


def packing(column: pl.Series) -> pl.DataType:
    """The type in which to keep a column of text, judged by its start. Packing does not pay for timestamps."""
    mostly_distinct = len(column) > SAMPLE and column.head(SAMPLE).n_unique() > 0.9 * SAMPLE
    return pl.String() if mostly_distinct else pl.Categorical(pl.Categories.random())


def is_packed(column: pl.Series) -> bool:
    return isinstance(column.dtype, pl.Categorical)


def as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():  # an id that became a float is still the id 7, not 7.0
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String, strict=False)


def distinct(column: pl.Series) -> pl.Series:
    """The different texts in a column, in no order."""
    return as_text(column.unique()).drop_nulls()


def possible(column: pl.Series) -> pl.Series:
    """Texts among which all of a column's are. It takes no pass over the cells."""
    if isinstance(column.dtype, pl.Categorical) and column.count():
        return column.dtype.categories.to_series()
    return as_text(column)


def among(column: pl.Series, texts: pl.Series | list[str]) -> pl.Series:
    """Where a cell is one of these texts."""
    cells = column if is_packed(column) else as_text(column)
    return cells.is_in(pl.Series(texts, dtype=pl.String).implode()).fill_null(False)


def by_value(column: pl.Series, convert: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`convert` of each cell's text. In a packed column it is worked out once per distinct text."""
    if not is_packed(column):
        return convert(as_text(column))
    values = column.unique().drop_nulls()
    if values.is_empty():
        return convert(as_text(column))
    codes = values.to_physical()
    place = pl.zeros(int(codes.to_numpy().max()) + 1, pl.UInt32, eager=True).scatter(codes, range(len(codes)))
    return convert(as_text(values)).gather(place).gather(column.to_physical()).alias(column.name)


def rewritten(column: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """The column with its texts changed, and still packed if it was."""
    if is_packed(column):
        before = possible(column)
        kind = pl.Categorical(pl.Categories.random())
        return column if change(before).equals(before) else by_value(column, lambda cells: change(cells).cast(kind))
    return change(column) if column.dtype == pl.String else column


def matching(column: pl.Series, pattern: str) -> pl.Series:
    """Where a cell's whole text fits the pattern, in any letter case."""
    return by_value(column, lambda texts: texts.str.contains(f"(?i)^({pattern})$")).fill_null(False)


def holds_numbers(column: pl.Series) -> bool:
    """Return whether most of the distinct values at the start of `column` are numbers."""
    values = distinct(column.head(SAMPLE))
    return 2 * values.str.contains(r"^[-+−]?[\d.,]*\d([eE][-+]?\d+)?$").sum() > len(values)


def holds_words(column: pl.Series) -> bool:
    """Return whether most of the distinct values at the start of `column` have no digit."""
    values = distinct(column.head(SAMPLE))
    return 2 * values.str.contains(r"^\D*\p{L}\D*$").sum() > len(values)


def emptied(cells: pl.Series, where: pl.Series) -> pl.Series:
    return cells.set(where.fill_null(False), None) if where.any() else cells
