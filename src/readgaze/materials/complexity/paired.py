"""Pairs as places in a list of described sentences."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from readgaze.arrays import Ints
from readgaze.materials.complexity.ranker import Differences
from readgaze.materials.complexity.sentences import Sentences, Tools, describe
from readgaze.messages import Notes


@dataclass(frozen=True)
class Paired:
    sentences: Sentences
    first: Ints
    second: Ints

    @classmethod
    def of(cls, pairs: pl.DataFrame, tools: Tools, notes: Notes) -> Paired:
        """The sentences are sorted, so that their order tells nothing of their side."""
        contents = pl.concat([pairs["complex"], pairs["simple"]]).unique().sort()
        first, second = (
            contents.search_sorted(pairs[side]).cast(pl.Int64).to_numpy() for side in ("complex", "simple")
        )
        return cls(describe(contents, tools, notes), first, second)

    @cached_property
    def differences(self) -> Differences:
        return Differences.of(self.sentences, self.first, self.second)
