"""Reading a table whose columns have fixed names."""

import polars as pl

from readgaze.io import cells
from readgaze.io.names import plain
from readgaze.io.tables import Source, Table, read_table
from readgaze.messages import Notes, ReadgazeError, listing


def read_named(
    source: Source, role: str, names: dict[str, str], needed: list[str], notes: Notes
) -> tuple[Table, dict[str, str]]:
    """The table, and its column for each of ours: the first of the `names` that it has, in any spelling."""
    every = {name for own in names.values() for name in own.split()}
    table = read_table(source, role, notes, lambda cell: plain(cell) in every)
    given = {plain(column): column for column in reversed(table.columns)}
    found = {ours: given[name] for ours, own in names.items() for name in reversed(own.split()) if name in given}
    if lacking := [name for name in needed if name not in found]:
        raise ReadgazeError(
            f"{table.name} has no column {listing(lacking)}. It needs {listing(needed)}, and has "
            f"{listing(table.columns, 25)}. Rename its columns, or check that it is the right file."
        )
    return table, found


def typed_text(table: Table, column: str) -> pl.Series:
    """What someone typed, less the apostrophe that keeps a spreadsheet from running it."""
    return cells.text(table, column).str.replace(r"^'([-+=@])", "$1")
