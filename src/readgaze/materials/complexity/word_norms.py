"""The user's psycholinguistic norms, such as age of acquisition and concreteness."""

import polars as pl

from readgaze.cloze.tables import read_named
from readgaze.io import cells
from readgaze.io.frequency_lists import WORDS, lookup_form
from readgaze.io.names import plain
from readgaze.io.tables import Source, Table
from readgaze.messages import Notes, ReadgazeError, count, listing

PREFIX = "norm:"
MOST_NORMS = 30
SUMMARY_TOLERANCE = 0.005
IDS = ["id", "index", "row", "n", "nr", "column1", "unnamed0"]


def read_word_norms(source: Source, notes: Notes) -> pl.DataFrame:
    """`word`, and each column of numbers. A word that is listed twice, as a noun and as a verb, gets its mean."""
    table, found = read_named(source, "word norms", {"word": f"{WORDS} lemma"}, ["word"], notes)
    table = table.drop(table.cells[found["word"]].is_null(), "with no word", notes)
    others = [name for name in table.columns if name != found["word"] and plain(name) not in IDS]
    tried = {name: cells.try_numbers(table, name) for name in others}
    names = [name for name, (values, bad) in tried.items() if values.count() > bad.sum()]
    if not 0 < len(names) <= MOST_NORMS:
        raise ReadgazeError(
            f"{table.name} needs from 1 to {MOST_NORMS} columns of numbers beside its words, such as "
            f"age_of_acquisition, and has {len(names)}. Keep those that you mean."
        )
    table = table.drop(_find_summary_rows(table, found["word"], names), "of totals or means", notes)
    values = {PREFIX + name: cells.numbers(table, name) for name in names}
    norms = pl.DataFrame({"word": lookup_form(cells.text(table, found["word"])), **values})
    norms = norms.group_by("word", maintain_order=True).mean()
    notes.say(f"Word norms: {table.name}, {listing(names)} for {count(norms.height, 'word')}")
    return norms


def _find_summary_rows(table: Table, word_column: str, names: list[str]) -> pl.Series:
    """Return whether each row sums or averages the others. `total` and `mean` are words too, so the values decide."""
    is_summary = table.cells[word_column].str.contains(cells.SUMMARY_ROWS) & (table.cells.height > 2)
    for name in names:
        values = cells.numbers(table, name)
        others_sum = values.sum() - values
        distance = pl.select(
            pl.min_horizontal((values - others_sum / divisor).abs() for divisor in (1, values.count() - 1))
        )
        is_summary &= (distance.to_series() < SUMMARY_TOLERANCE).fill_null(True)
    return is_summary


def norm_names(norms: pl.DataFrame | None) -> list[str]:
    return [] if norms is None else norms.columns[1:]


def with_norms(tokens: pl.DataFrame, norms: pl.DataFrame | None) -> pl.DataFrame:
    """A content word gets the norms of its spelling, or else of its lemma."""
    if norms is None:
        return tokens
    own, general = (
        tokens.select(word=key).join(norms, on="word", how="left", maintain_order="left") for key in ("form", "lemma")
    )
    return tokens.with_columns(
        pl.when("content").then(own[name].fill_null(general[name])).alias(name) for name in norm_names(norms)
    )
