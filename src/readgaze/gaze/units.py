"""What a row of measures is about: a word, or a run of words that make a region or a sentence."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from readgaze.arrays import Flags, Floats, Ints
from readgaze.gaze.scanpaths import Scanpaths, word_rows
from readgaze.io.names import plain
from readgaze.messages import ReadgazeError
from readgaze.study import BOX, PAGE
from readgaze.text.lexical import ALPHANUMERIC
from readgaze.text.script import is_leftward, is_vertical
from readgaze.text.sentences import sentence_numbers

SENTENCE_COLUMNS = ["sentence", "sentenceindex", "sentenceid", "sentencenr", "sentencenumber"]
# A listed "word" may be an area that holds several.
WORD_COUNT = pl.col("word").str.count_matches(r"\S+").fill_null(1).clip(1).sum().cast(pl.Int32).alias("word_count")
REGION_COLUMNS = ["region", "regionindex", "regionid", "regionnr", "regionnumber", "regionname"]

type Pools = dict[str, Callable[[pl.Expr], pl.Expr]]


def sum_complete(values: pl.Expr) -> pl.Expr:
    """Return the sum of `values`, or null if any of them is null."""
    return pl.when(values.null_count() == 0).then(values.sum())


def whole_mean(values: pl.Expr) -> pl.Expr:
    """Empty if a word has no value, since that is often the rarest. Punctuation needs none."""
    is_word = pl.col("word").str.contains(ALPHANUMERIC).fill_null(True)
    return pl.when(~(values.is_null() & is_word).any()).then(values.mean())


# What a region or a sentence gets of these annotations of its words.
POOLED: Pools = {"length": sum_complete, "frequency": whole_mean, "surprisal": sum_complete}


@dataclass(frozen=True)
class Units:
    by: str
    words: pl.DataFrame
    table: pl.DataFrame  # a row per unit, laid out as the words are: `word_index` numbers the units of a page
    of_word: Ints  # each word's row in `table`

    @classmethod
    def of(cls, words: pl.DataFrame, by: str = "word", pooled: Pools | None = None) -> Units:
        if by == "word":
            return cls(by, words, words, np.arange(words.height))
        labelled = words.with_columns((_regions(words) if by == "region" else _sentences(words)).alias(by))
        of_word = labelled.select(pl.struct(*PAGE, by).rle_id()).to_series().cast(pl.Int64).to_numpy()
        return cls(by, words, _joined(labelled, of_word, by, pooled or {}), of_word)

    def scanpaths(self, fixations: pl.DataFrame, keys: list[str]) -> tuple[Scanpaths, Ints]:
        """One scanpath per value of `keys` with a slot per unit, and each fixation's row in `words`, or -1."""
        paths = Scanpaths.of(fixations, self.words, keys)
        to_row = paths.first_word - (np.cumsum(paths.size) - paths.size)
        word = np.where(paths.slot < 0, -1, paths.slot + to_row[paths.path])
        if self.by == "word":
            return paths, word
        first, size = word_rows(paths.keys, self.table)
        slot = np.where(word < 0, -1, self.of_word[word] + (np.cumsum(size) - size - first)[paths.path])
        return replace(paths, slot=slot, first_word=first, size=size), word

    @cached_property
    def edges(self) -> tuple[Flags, Floats, Floats, Floats]:
        """Per word, along the reading direction: whether that is vertical, its sign, the coordinate at which the
        word's unit would begin if it were one line, and the size of a character."""
        boxes = self.words.select(
            pl.col(BOX).cast(pl.Float64),
            unit=self.of_word,
            vertical=is_vertical().over(PAGE),
            leftward=is_leftward().over(PAGE),
            # A box also holds one space, half on each side or all on one.
            characters=pl.col("word").str.len_chars() + 1,
        )
        size = pl.when("vertical").then(pl.col("bottom") - pl.col("top")).otherwise(pl.col("right") - pl.col("left"))
        sign = pl.when(pl.col("leftward") & ~pl.col("vertical")).then(-1.0).otherwise(1.0)
        offset = 0 if self.by == "word" else size.cum_sum().over("unit") - size
        edge = pl.when("vertical").then("top").when("leftward").then("right").otherwise("left") - sign * offset
        table = boxes.select("vertical", sign=sign, edge=edge, character=size / pl.col("characters"))
        vertical, signs, edges, character_sizes = (column.to_numpy() for column in table)
        return vertical, signs, edges, character_sizes


def _column(words: pl.DataFrame, names: list[str]) -> pl.Series | None:
    given = {plain(column.name): column for column in words if column.count()}
    return next((given[name] for name in names if name in given), None)


def given_regions(words: pl.DataFrame) -> pl.Series | None:
    return _column(words, REGION_COLUMNS)


def _regions(words: pl.DataFrame) -> pl.Series:
    if (given := given_regions(words)) is not None:
        return given
    if words["word"].str.contains(r"\S\s+\S").any():  # a list of areas that hold several words each
        return words["word_index"]
    raise ReadgazeError(
        "The study has no regions. Import it again with a `region` column in --words, or with | between the "
        "regions in --texts. If each interest area is a region, use --by word."
    )


def given_sentences(words: pl.DataFrame) -> pl.Series | None:
    """A word with no sentence, such as the first of a text in Provo, belongs to that of its neighbour."""
    given = _column(words, SENTENCE_COLUMNS)
    if given is None:
        return None
    return words.select(pl.col(given.name).forward_fill().backward_fill().over("text")).to_series()


def _sentences(words: pl.DataFrame) -> pl.Series:
    given, found = given_sentences(words), sentence_numbers(words)
    return found if given is None else given.fill_null(found.cast(given.dtype))


def _joined(words: pl.DataFrame, of_word: Ints, by: str, pooled: Pools) -> pl.DataFrame:
    """A row per unit, with the pooled annotations and those that never vary within one."""
    own = [*PAGE, "word_index", "word", *BOX, by, "recovered", *pooled]
    grouped = words.group_by(pl.Series("__unit", of_word), maintain_order=True)
    notes = [name for name in words.columns if name not in own]
    varying = grouped.agg(pl.col(notes).n_unique() > 1)
    table = grouped.agg(
        pl.col(*PAGE, by).first(),
        pl.col("word").str.join(" "),
        pl.col("left", "top").min(),
        pl.col("right", "bottom").max(),
        WORD_COUNT,
        *(pool(pl.col(name)) for name, pool in pooled.items()),
        pl.col(name for name in notes if name != "word_count" and not varying[name].any()).first(),
    )
    return table.drop("__unit").with_columns(word_index=pl.int_range(1, pl.len() + 1).over(PAGE))
