"""Each text's genre, as the user gives it."""

import polars as pl

from readgaze.io.names import plain
from readgaze.io.roles import Pairs, pairs
from readgaze.messages import Notes, choose, listing


def genres(words: pl.DataFrame, trials: pl.DataFrame | None, given: Pairs, notes: Notes) -> pl.DataFrame:
    """The words with a `genre`, if the option, a column of theirs or a trial variable tells any."""
    texts = words["text"].unique(maintain_order=True).to_list()
    known = _in_table(trials) | _in_table(words)
    named = {choose(text, texts, "text"): genre for text, genre in pairs(given, "--genre", "TEXT=GENRE")}
    if not known and not named:
        return words
    if lacking := [text for text in texts if text not in known and text not in named]:
        notes.say(f"No genre for {listing(lacking, 5)}. Give one with --genre TEXT=GENRE.")
    own = _column(words)
    words = words.rename({own: "genre"}) if own and "genre" not in words else words
    of_text = pl.col("text").replace_strict(known | named, default=None, return_dtype=pl.String)
    kept = pl.when(~pl.col("text").is_in(list(named))).then(pl.col("genre").cast(pl.String)) if own else None
    return words.with_columns(genre=pl.coalesce(kept, of_text))


def _column(table: pl.DataFrame) -> str | None:
    return next((name for name in table.columns if plain(name) == "genre"), None)


def _in_table(table: pl.DataFrame | None) -> dict[str, str]:
    if table is None or not (name := _column(table)):
        return {}
    return dict(table.select("text", pl.col(name).cast(pl.String)).drop_nulls().unique("text", keep="first").rows())
