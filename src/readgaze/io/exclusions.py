"""A table of the readers, texts or trials to leave out, as `check` wrote it or as someone typed it."""

from dataclasses import replace

import polars as pl

from readgaze.io import cells
from readgaze.io.matching import respelled
from readgaze.io.roles import RoleFinder, columns_named
from readgaze.io.tables import ROW, Source, Table, read_table
from readgaze.messages import Notes, ReadgazeError, count, listing, shorten
from readgaze.study import TRIAL

IDS = ["reader", "session", "item", "condition", "text"]
NUMBERS = ["page", "trial"]
MARK_COLUMNS = ["exclude", "excluded", "drop", "remove"]
YES = ["1", "true", "t", "yes", "y", "x", "✓", "✔", *MARK_COLUMNS, "wahr", "ja", "vrai", "oui", "verdadeiro", "sim"]
NO = ["0", "false", "f", "no", "n", "keep", "falsch", "nein", "faux", "non", "falso", "não", *cells.EMPTY]


def read_exclusions(source: Source, trials: pl.DataFrame, thinned: bool, notes: Notes) -> pl.DataFrame:
    """The keys of the trials that the table names. In a study `thinned` before, some may be gone already."""
    table = _with_header(_read(source, notes), trials)
    found = {role: columns[0] for role, columns in RoleFinder([]).find(table, [*IDS, *NUMBERS]).items()}
    lead = next((role for role in ("reader", "text", "item") if role in found), None)
    if lead is None:
        raise ReadgazeError(
            f"{table.name} has no `reader` or `text` column. Its first row has: {listing(table.columns)}. "
            "Put `reader` above the readers' ids, and `trial` above any trial numbers."
        )
    marked = _marks(table, list(found.values()), notes)
    keys = pl.DataFrame({role: _key(table, role, column, trials, notes) for role, column in found.items()})
    if (nameless := (marked | (keys[lead].count() == 0)) & keys[lead].is_null()).any():
        raise table.error(nameless, f"the {found[lead]} cell is empty. Fill it in, or delete the row.")
    _refuse_contradictions(table, keys, marked)
    matches = _matches(keys.with_columns(table.cells[ROW], marked=marked).drop_nulls(lead), list(found), trials)
    stray = marked & ~table.cells[ROW].is_in(matches[ROW].implode())
    if stray.any():
        _report_strays(table, keys, stray, trials, thinned and matches.height > 0, notes)
    named = matches.filter("marked").select(TRIAL).unique()
    notes.say(f"{table.name} names {count(named.height, 'trial')} to exclude, in {count(int(marked.sum()), 'row')}.")
    return named


def _read(source: Source, notes: Notes) -> Table:
    try:
        return read_table(source, "exclusions", notes)
    except ReadgazeError as error:
        hint = " A single id needs a header such as `reader` above it." if "no rows" in str(error) else ""
        raise ReadgazeError(f"{error}{hint}") from None


def _with_header(table: Table, trials: pl.DataFrame) -> Table:
    """In a bare list of readers, the first was taken for the header."""
    first = table.columns[0]
    if len(table.columns) > 1 or first not in trials["reader"]:
        return table
    rows = {ROW: [table.cells[ROW][0] - 1, *table.cells[ROW]], "reader": [first, *table.cells[first]]}
    return replace(table, cells=pl.DataFrame(rows))


def _marks(table: Table, key_columns: list[str], notes: Notes) -> pl.Series:
    """Which rows are to be excluded."""
    column = next((column for name in MARK_COLUMNS for column in columns_named(table, name)), None)
    if column is None:
        if others := [name for name in table.columns if name not in key_columns]:
            notes.warn(f"{table.name} has no `exclude` column, so every row counts. Not used: {listing(others)}.")
        return pl.repeat(True, table.cells.height, eager=True)
    marks = table.cells[column].str.normalize("NFKC").str.to_lowercase().str.replace(r"[.,]0+$", "").fill_null("0")
    if (unclear := ~marks.is_in([*YES, *NO])).any():
        value = shorten(table.cells[column].filter(unclear)[0])
        raise table.error(unclear, f"'{value}' in {column} is neither yes nor no. Write yes, or leave the cell empty.")
    return marks.is_in(YES)


def _key(table: Table, role: str, column: str, trials: pl.DataFrame, notes: Notes) -> pl.Series:
    if role in NUMBERS:
        return cells.integers(table, column)
    known = trials[role].cast(pl.String).drop_nulls().unique()
    return respelled(cells.ids(table, [column]).alias(role), known, table.name, notes)


def _refuse_contradictions(table: Table, keys: pl.DataFrame, marked: pl.Series) -> None:
    """They also arise where a spreadsheet has made one id of `007` and `7`."""
    torn = keys.with_columns(marked=marked).select(pl.col("marked").n_unique().over(keys.columns) > 1).to_series()
    if torn.any():
        raise table.error(torn, f"{_named(keys, torn)} is both excluded and kept. Check the ids, and keep one row.")


def _matches(rows: pl.DataFrame, roles: list[str], trials: pl.DataFrame) -> pl.DataFrame:
    """Each row with the trials that it names. An empty cell stands for any value."""
    trials = trials.with_columns(pl.col(IDS).cast(pl.String))
    parts = []
    for _, alike in rows.group_by(pl.col(roles).is_null().name.suffix(" is empty")):
        filled = [role for role in roles if alike[role].count()]
        parts.append(trials.join(alike.select(*filled, ROW, "marked"), on=filled).select(*TRIAL, ROW, "marked"))
    return pl.concat(parts)


def _named(keys: pl.DataFrame, where: pl.Series) -> str:
    row = keys.filter(where).row(0, named=True)
    return ", ".join(f"{role} {shorten(str(value))}" for role, value in row.items() if value is not None)


def _report_strays(
    table: Table, keys: pl.DataFrame, stray: pl.Series, trials: pl.DataFrame, excusable: bool, notes: Notes
) -> None:
    problem = f"the study has no trial with {_named(keys, stray)}."
    if excusable:
        notes.warn(str(table.error(stray, f"{problem} An earlier step may have removed it.")))
        return
    row = keys.filter(stray).row(0, named=True)
    for role, value in row.items():
        known = trials[role].drop_nulls().unique().sort()
        if value is not None and str(value) not in known.cast(pl.String):
            problem += f" For {role} it has: {listing(known, 8) or 'nothing'}."
            break
    raise table.error(stray, f"{problem} Correct the row, or delete it.")
