"""Outcomes and covariates, one table per level: reader, reader × text, page or question."""

from dataclasses import dataclass

import polars as pl

from readgaze.messages import choose
from readgaze.study.keys import RESPONSE_KEYS


def keys_of(table: pl.DataFrame) -> list[str]:
    return [key for key in RESPONSE_KEYS if key in table.columns]


def level_name(table: pl.DataFrame) -> str:
    return " × ".join(keys_of(table))


@dataclass(frozen=True)
class Responses:
    """The levels stay apart, so that a reader's score never counts once per question."""

    levels: tuple[pl.DataFrame, ...] = ()

    @property
    def columns(self) -> list[str]:
        return [name for table in self.levels for name in table.columns if name not in RESPONSE_KEYS]

    def column(self, name: str) -> pl.DataFrame:
        """The keys and values of one column, at its own level. The values come last."""
        name = choose(name, self.columns, "response column")
        table = next(table for table in self.levels if name in table.columns)
        return table.select(*keys_of(table), name)

    def joined(self) -> pl.DataFrame:
        """One table at the finest level, with the coarser levels' values repeated."""
        if not self.levels:
            return pl.DataFrame(schema={"reader": pl.String})
        joined, *finer = sorted(self.levels, key=lambda table: len(keys_of(table)))
        for table in finer:
            shared = [key for key in keys_of(table) if key in joined.columns]
            joined = joined.join(table, on=shared, how="full", coalesce=True, maintain_order="left_right")
        return joined.select(*keys_of(joined), *self.columns)
