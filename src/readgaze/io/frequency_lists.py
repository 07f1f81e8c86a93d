"""A user's list of word frequencies, on the Zipf scale."""

from dataclasses import replace

import polars as pl

from readgaze.io import cells
from readgaze.io.names import plain
from readgaze.io.tables import ROW, Source, Table, read_table
from readgaze.messages import Notes, ReadgazeError, count, listing
from readgaze.text.typography import normalize_typography

WORDS = "word words wordform form token type spelling wort wortform palavra ortografia"
# Best first. The less usual names are those of the SUBTLEX lists.
SCALES = {
    "zipf": "zipf zipfvalue zipffrequency zipfsubtlex logfreqzipf zipfescala",
    "per_million": "permillion frequencypermillion freqpermillion fpm fpmw subtlwf subtlex",
    "count": "count counts freqcount wffreqcount frequency freq n häufigkeit frequência",
}


def lookup_form(words: pl.Series) -> pl.Series:
    """A word in lower case, without the punctuation around it."""
    form = normalize_typography(pl.first()).str.to_lowercase().str.replace_all(r"^\W+|\W+$", "")
    return words.to_frame().select(form).to_series()


def read_frequencies(source: Source, notes: Notes) -> tuple[str, pl.DataFrame]:
    """The list's name, and its `word` and `zipf`. Spellings that differ only in case are added up."""
    table = _with_header(read_table(source, "frequencies", notes))
    words = _column(table, WORDS)
    scale, column = next(((s, found) for s, names in SCALES.items() if (found := _column(table, names))), ("", None))
    if not words or not column:
        raise ReadgazeError(
            f"{table.name} needs a `word` column, and `count`, `per_million` or `zipf`. Its columns are: "
            f"{listing(table.columns, 25)}."
        )
    table = _without_thousands(table, column) if scale == "count" else table
    table = table.drop(
        table.cells[words].is_null() | cells.numbers(table, column).is_null(), "with no word or frequency", notes
    )
    table = table.drop(_is_total(table, words, column), "of totals", notes)
    values = cells.numbers(table, column)
    _check(table, column, scale, values)
    per_billion = {"zipf": 10**values, "per_million": values * 1e3, "count": values / values.sum() * 1e9}[scale]
    listed = pl.DataFrame({"word": lookup_form(cells.text(table, words)), "zipf": per_billion})
    listed = listed.group_by("word", maintain_order=True).sum().filter(pl.col("zipf") > 0, pl.col("word") != "")
    corpus = f" in a corpus of {values.sum():,.0f}" if scale == "count" else ""
    notes.say(f"Frequencies: {table.name}, {count(listed.height, 'word')}, with {column} as {scale}{corpus}")
    return table.name, listed.with_columns(pl.col("zipf").log10().round(6))


def _column(table: Table, names: str) -> str | None:
    given = {plain(column): column for column in reversed(table.columns)}
    return next((given[name] for name in names.split() if name in given), None)


def _with_header(table: Table) -> Table:
    """Many lists are a word and a count on each line, with a space or a tab between them and no header."""
    if len(table.columns) == 1 and len(names := table.columns[0].split()) == 2:
        parts = pl.col(table.columns[0]).str.extract_groups(r"^(.*?)\s+(\S+)$").struct.rename_fields(names)
        table = replace(table, cells=table.cells.select(ROW, parts.struct.unnest()))
    if len(table.columns) != 2 or not table.columns[1].isdecimal():
        return table
    first = pl.DataFrame([(table.cells[ROW][0] - 1, *table.columns)], table.cells.schema, orient="row")
    return replace(table, cells=pl.concat([first, table.cells]).select(ROW, word=pl.nth(1), count=pl.nth(2)))


def _without_thousands(table: Table, column: str) -> Table:
    """In a count, 15.000 is fifteen thousand. A column that is only called frequency may hold anything."""
    grouped = table.cells[column].str.contains(cells.THOUSANDS).fill_null(False) & (not table.typed)
    if grouped.any() and "count" not in plain(column):
        value = table.cells[column].filter(grouped)[0]
        raise table.error(
            grouped, f"'{value}' in {column} is unclear. Name that column `count`, `per_million` or `zipf`."
        )
    digits = table.cells[column].str.replace_all("[.,]", "").zip_with(grouped, table.cells[column])
    return replace(table, cells=table.cells.with_columns(digits))


def _is_total(table: Table, words: str, column: str) -> pl.Series:
    """A total is also a word, so its number must be the sum of the others."""
    values = cells.numbers(table, column)
    return table.cells[words].str.contains(cells.SUMMARY_ROWS) & ((2 * values - values.sum()).abs() < 0.5)


def _check(table: Table, column: str, scale: str, values: pl.Series) -> None:
    if (bad := (values < 0) | ((values > 9) & (scale == "zipf"))).any():
        raise table.error(
            bad, f"{values.filter(bad)[0]:g} in {column} is no {scale}. Correct it, or rename the column."
        )
    if scale == "count" and (bad := values != values.round()).any():
        raise table.error(
            bad, f"{values.filter(bad)[0]:g} in {column} is no count. Name that column `per_million` or `zipf`."
        )
