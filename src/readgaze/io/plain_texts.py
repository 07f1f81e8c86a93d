"""Texts that belong to no study, in whatever form they come."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from readgaze.files import as_path
from readgaze.io import cells, roles
from readgaze.io.decoding import decode_text, read_bytes
from readgaze.io.names import plain
from readgaze.io.roles import RoleFinder, Roles, columns_named
from readgaze.io.tables import HEAD_ROWS, ROW, Source, Table, read_table
from readgaze.io.texts import from_files, keyed_texts, load_texts, split_texts, text_roles
from readgaze.messages import Notes, ReadgazeError, shorten
from readgaze.study import PAGE, WORD

_NO_TRIALS = pl.DataFrame(schema={"text": pl.String, "page": pl.Int64})


def plain_texts(source: Source, finder: RoleFinder, notes: Notes) -> pl.DataFrame:
    """A row per word, with the texts in the order given."""
    table = texts_table(source, finder, notes)
    finder.refuse_unknown([table])
    table, found = _with_ids(table, text_roles(table, _for_content_in_text(table, finder), notes), notes)
    design = [role for role in ("item", "condition") if role in found]
    copies = {f"__{role}": cells.ids(table, found[role]) for role in design}
    texts = keyed_texts(replace(table, cells=table.cells.with_columns(**copies)), found, _NO_TRIALS, notes).cells
    texts = texts.rename(dict(zip(copies, design, strict=True)))
    words = split_texts(texts.sort(pl.col(ROW).min().over("text"), "page", maintain_order=True)).drop_nulls("word")
    words = words.with_columns(word_index=pl.int_range(1, pl.len() + 1).over(PAGE))
    return words.select(*WORD, "word", pl.exclude(*WORD, "word", ROW))


def content_column(table: Table, finder: RoleFinder) -> str | None:
    return next(iter(_for_content_in_text(table, finder).find(table, ["content"]).get("content", [])), None)


def texts_table(source: Any, finder: RoleFinder, notes: Notes) -> Table:
    if isinstance(source, Table):
        return source
    if hasattr(source, "to_list"):  # a Series, whose index in pandas may hold the ids
        contents = [content if content == content else None for content in source.to_list()]
        has_ids = hasattr(source, "iloc") and source.index.is_unique and list(source.index) != [*range(len(source))]
        source = dict(zip(source.index, contents, strict=True)) if has_ids else contents
    if isinstance(source, Sequence) and not isinstance(source, str):
        source = dict(enumerate(source, 1))
    if isinstance(source, Mapping):
        frame = pl.DataFrame({"text": list(map(str, source)), "content": _contents(list(source.values()))})
        return read_table(frame, "texts", notes)
    if isinstance(source, str | os.PathLike) and not finder.named and _is_prose(path := as_path(source)):
        return from_files(str(source), [path], notes)
    return load_texts(source, notes)


def _contents(contents: list[Any]) -> pl.Series:
    for content in contents:
        if not isinstance(content, str | None) or re.fullmatch(r"\S+\.(txt|csv|xlsx)", content or ""):
            raise ReadgazeError(
                f"Each text in a list must be a string with its words, not {shorten(repr(content))}. Give files as "
                "one table or folder."
            )
    return pl.Series(contents, dtype=pl.String)


def _is_prose(path: Path) -> bool:
    """Spreadsheets also save tables as .txt. Those have a header."""
    if path.suffix.lower() != ".txt":
        return False
    rows = [re.split("[,;\t|]", line) for line in decode_text(read_bytes(path), path).splitlines()[:HEAD_ROWS]]
    return not any(len(row) > 1 and any(plain(cell) in ("text", "content") for cell in row) for row in rows)


def _for_content_in_text(table: Table, finder: RoleFinder) -> RoleFinder:
    """Many tables have the words under `text`, and perhaps an `id`."""
    own = columns_named(table, "text")
    if not own or finder.find(table, ["content"]):
        return finder
    has_sentences = table.cells[own[0]].str.contains(r"\s.+\s")
    if 2 * has_sentences.sum() <= has_sentences.count():
        return finder
    ids = [*columns_named(table, "id"), *columns_named(table, "text_id"), ""]
    return finder.with_defaults({"content": own[0], "text": ids[0]})


def _with_ids(table: Table, found: Roles, notes: Notes) -> tuple[Table, Roles]:
    if {"text", "condition"} <= found.keys() and "item" not in found:
        texts, conditions = cells.ids(table, found["text"]), cells.ids(table, found["condition"])
        if pl.DataFrame({"a": texts, "b": conditions}).n_unique() > texts.n_unique():  # an item's versions
            return table, {"item" if role == "text" else role: columns for role, columns in found.items()}
    if found.keys() & {"text", "item"}:
        return table, found
    if "page" in found:
        raise roles.missing(table, "text", found)
    notes.say("  With no ids, each row is a text, and they are numbered.")
    numbered = table.cells.with_columns(__text=pl.int_range(1, pl.len() + 1).cast(pl.String))
    return replace(table, cells=numbered), found | {"text": ["__text"]}
