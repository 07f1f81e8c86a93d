"""Named columns of numbers for each reading, or for each step of its sequence of fixations or words."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from readgaze.arrays import Ints, Singles, ranges


@dataclass(frozen=True)
class Block:
    """NaN marks what is not known. A name such as `genre=fiction` is one column of a one-hot code."""

    names: list[str]
    values: Singles
    row: Ints | None  # each step's row of `values`, or -1 for none. None where there is a row per reading
    joint: bool = False  # the columns are the axes of one space, and are scaled together
    legacy_names: tuple[str, ...] = ()  # columns that stored models may read, and that no new fit uses

    @classmethod
    def of(cls, table: pl.DataFrame, row: Ints | None = None) -> Block:
        """The table's columns that hold anything."""
        values = table.cast(pl.Float64).to_numpy().astype(np.float32).reshape(table.height, table.width)
        values[~np.isfinite(values)] = np.nan
        known = np.flatnonzero(~np.isnan(values).all(axis=0))
        return cls([table.columns[at] for at in known], np.ascontiguousarray(values[:, known]), row)

    @classmethod
    def of_vectors(cls, vectors: Singles, row: Ints | None) -> Block:
        return cls([f"embedding_{at}" for at in range(vectors.shape[1])], vectors, row, joint=True)


class Terms(NamedTuple):
    """What TF-IDF is made of. The rarity of a term is learned from the training texts, so it is not here."""

    texts: list[str]  # this and the next two have an entry per word
    terms: list[str | None]
    share: Singles  # of the term among its text's words
    row: Ints  # each step's word


@dataclass(frozen=True)
class Inputs:
    blocks: dict[str, Block] = field(default_factory=dict)
    size: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # each reading's number of steps
    terms: Terms | None = None
    remarks: tuple[str, ...] = ()  # what this study cannot give the model
    vectors: dict[str, str] = field(default_factory=dict)  # where its word vectors came from

    @property
    def first(self) -> Ints:
        return np.cumsum(self.size) - self.size

    def steps(self, readings: Ints) -> Ints:
        return ranges(self.first[readings], self.size[readings])

    def names(self) -> list[str]:
        return [name for block in self.blocks.values() for name in block.names] + ["tf_idf"] * bool(self.terms)


def one_hot(column: pl.Series, values: list[str]) -> list[pl.Series]:
    return [(column == value).alias(f"{column.name}={value}") for value in values]
