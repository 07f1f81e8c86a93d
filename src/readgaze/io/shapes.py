"""Bringing the shapes that score sheets come in to one row per reader, text or question."""

import re
from dataclasses import replace

import polars as pl

from readgaze.io import roles
from readgaze.io.names import plain
from readgaze.io.roles import Roles
from readgaze.io.tables import ROW, Table
from readgaze.messages import Notes, listing


def long_form(table: Table, found: Roles, trials: pl.DataFrame, notes: Notes) -> tuple[Table, Roles]:
    if not found.keys() & {"text", "item"}:
        return _without_texts(table, found, trials, notes)
    return _filled_down(table, found, notes), found


def _without_texts(table: Table, found: Roles, trials: pl.DataFrame, notes: Notes) -> tuple[Table, Roles]:
    """A sheet with no text column is about readers, or has a column of scores for each text."""
    texts = {plain(name) for name in {*trials["text"], *trials["item"]}}
    wide = [name for name in roles.unused(table, found) if plain(name) in texts]
    readers = {"reader": found["reader"]}
    if len(wide) > 1 and "score" not in table.columns:
        notes.say(f"{table.name} has a column for each text. Their values become `score`.")
        long = table.cells.unpivot(wide, index=table.cells.drop(wide).columns, variable_name="text", value_name="score")
        return replace(table, cells=long), readers | {"text": ["text"]}
    rows = table.cells.drop(ROW).unique()
    if rows.height <= 1.5 * rows.n_unique(found["reader"]):
        return table, readers
    if trials["text"].n_unique() > 1:
        raise roles.missing(table, "text", found, trials["text"])
    only_text = table.cells.with_columns(text=pl.lit(trials["text"][0]))
    return replace(table, cells=only_text), found | {"text": ["text"]}


def _filled_down(table: Table, found: Roles, notes: Notes) -> Table:
    """Merged cells leave an id in the first of its rows only."""
    keys = [column for role in ("reader", "text", "item", "question") for column in found.get(role, [])]
    merged = [name for name in keys[:-1] if table.cells[name].null_count() * 2 >= table.cells.height]
    filled = table.cells.with_columns(pl.col(merged).forward_fill())
    if not merged or any(filled[name].has_nulls() for name in merged) or filled.select(keys).is_duplicated().any():
        return table
    notes.warn(f"{table.name}: empty cells of {listing(merged)} were filled from above, as for merged cells.")
    return replace(table, cells=filled)


def answers_in_columns(level: pl.DataFrame, keys: list[str]) -> pl.DataFrame | None:
    """A row per question, from columns such as Q1 and Q2 that hold 0 and 1."""
    names = [name for name in level.columns if re.fullmatch(r"(q|question)\d+", plain(name))]
    if len(names) < 2 or not all(set(level[name].drop_nulls()) <= {0, 1} for name in names):
        return None
    return level.unpivot(names, index=keys, variable_name="question", value_name="correct")
