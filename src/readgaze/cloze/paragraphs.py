"""The texts of a Cloze study, as words and as paragraphs with gaps."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from readgaze.io.names import plain
from readgaze.io.plain_texts import plain_texts
from readgaze.io.roles import Pairs, RoleFinder
from readgaze.io.tables import Source
from readgaze.messages import Notes

ABOUT = ["genre", "source"]


@dataclass(frozen=True)
class Paragraph:
    text: str
    content: str
    genre: str | None = None
    source: str | None = None

    @cached_property
    def words(self) -> list[str]:
        return self.content.split(" ")

    @cached_property
    def gaps(self) -> list[int]:
        """The numbers of the words to guess: all but the first, and none that is only punctuation."""
        return [number for number, word in enumerate(self.words, 1) if any(map(str.isalnum, word))][1:]

    def gap_after(self, number: int) -> int | None:
        at = bisect_right(self.gaps, number)
        return self.gaps[at] if at < len(self.gaps) else None


def read_words(source: Source, column: Pairs, notes: Notes) -> pl.DataFrame:
    """A row per word, with its `number` through all the pages of its text, and the text's genre and source."""
    words = plain_texts(source, RoleFinder.from_options(column), notes)
    given = {plain(name): name for name in words.columns if plain(name) in ABOUT}
    about = {name: pl.col(given[name]) if name in given else pl.lit(None) for name in ABOUT}
    words = words.with_columns(
        **{name: value.cast(pl.String).first(ignore_nulls=True).over("text") for name, value in about.items()},
        number=pl.int_range(1, pl.len() + 1).over("text"),
    )
    return words.with_columns(with_one_spelling("genre"))


def with_one_spelling(column: str) -> pl.Expr:
    """Use the first spelling of values that differ only in case, character width, separators or periods at the end."""
    key = pl.col(column).str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\s_-]+|\.+$", "")
    return pl.col(column).first().over(key)


def as_paragraphs(words: pl.DataFrame) -> list[Paragraph]:
    texts = words.group_by("text", maintain_order=True).agg(pl.col("word").str.join(" "), pl.col(ABOUT).first())
    return [Paragraph(*row) for row in texts.rows()]
