"""Putting new features beside the columns that the words already have."""

import polars as pl

from readgaze.annotation.columns import TYPES
from readgaze.messages import Notes, listing


def merged(
    words: pl.DataFrame, table: pl.DataFrame, earlier: list[str], failed: list[str], notes: Notes
) -> tuple[pl.DataFrame, list[str]]:
    """The words with the new columns, and the names of those.

    An `earlier` run's columns are replaced, and the user's kept. One that `failed` is empty, unless it is there.
    """
    own = [name for name in table.columns if name in words and name not in earlier]
    if "sentence" in own and words["sentence"].count():  # it set the boundaries, and stays as it is
        table = table.drop("sentence")
        own.remove("sentence")
    own = [name for name in own if not _same(words[name], table[name])]  # as in words that were exported
    for name in own:
        free = f"{name}_original"
        while free in words:
            free += "_original"
        words = words.rename({name: free})
    if own:
        notes.say(f"The words already had {listing(own)}. Those columns now end in _original.")
    if kept := [name for name in earlier if name not in table and words[name].count()]:
        notes.say(f"Kept as an earlier run made them, with its resources and settings: {listing(kept, 6)}.")
    empty = [name for name in failed if name not in words]
    words = words.with_columns(*table, *(pl.lit(None, TYPES[name]).alias(name) for name in empty))
    return words, [*table.columns, *empty]


def _same(own: pl.Series, new: pl.Series) -> bool:
    comparable = own.cast(pl.Float64 if new.dtype.is_numeric() else pl.String, strict=False)
    if comparable.count() != own.count() or not comparable.is_null().equals(new.is_null()):
        return False
    if new.dtype.is_float():  # a network's last digits depend on its threads and on the texts beside this one
        return not ((comparable - new).abs() > 1e-4).any()
    return comparable.equals(new.cast(comparable.dtype))
