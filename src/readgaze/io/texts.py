"""Whole texts, from a table or from .txt files, split into words."""

import os
from dataclasses import replace
from pathlib import Path

import polars as pl

from readgaze.files import as_path, paths_among
from readgaze.io import cells, roles
from readgaze.io.decoding import decode_text, read_bytes
from readgaze.io.names import plain
from readgaze.io.read_options import ReadOptions
from readgaze.io.roles import RoleFinder, Roles
from readgaze.io.tables import DEFAULT_OPTIONS, ROW, Source, Table, read_table
from readgaze.io.words import KEYS, LISTED, as_study_words, text_and_page
from readgaze.messages import Notes, ReadgazeError, listing
from readgaze.study import BOX, PAGE, WORD

DOCUMENTS = [".doc", ".docx", ".odt", ".pdf", ".rtf"]
LIST_ITEM = r"[ \t]*(?:[-•*]|\d{1,2}[.)])[ \t]+\p{L}"
SELECTION, SELECTION_MARKER = "selection.csv", "selection.json"  # in a folder that `select` wrote
OWN_FOLDERS = {SELECTION_MARKER: SELECTION, "settings.toml": "texts.csv"}  # a selection, and a Cloze study


def load_texts(source: Source, notes: Notes, options: ReadOptions = DEFAULT_OPTIONS) -> Table:
    """A table with `text` and `content`, a folder of ID.txt or GENRE/ID.txt files, or one of readgaze's own."""
    if not isinstance(source, str | os.PathLike) or not as_path(source).is_dir():
        for path in (path for path in paths_among([source]) if path.suffix.lower() in DOCUMENTS):
            raise ReadgazeError(f"{path} is a document. Save it as plain text, in a .txt file.")
        return read_table(source, "texts", notes, options=options)
    for marker, name in OWN_FOLDERS.items():
        if (as_path(source) / marker).is_file() and (as_path(source) / name).is_file():
            return read_table(as_path(source) / name, "texts", notes)
    if others := [p.name for p in sorted(as_path(source).iterdir()) if p.suffix.lower() in [*DOCUMENTS, ".md"]]:
        notes.warn(f"{source}: left out {listing(others, 5)}. Only .txt files are read.")
    for pattern, in_genres in (("[!.]*", False), ("[!.]*/[!.]*", True)):
        if paths := [path for path in sorted(as_path(source).glob(pattern)) if path.suffix.lower() == ".txt"]:
            return from_files(str(source), paths, notes, in_genres, options.encoding)
    raise ReadgazeError(f"The folder {source} holds no .txt files. Save each text as ID.txt.")


def from_files(
    name: str, paths: list[Path], notes: Notes, in_genres: bool = False, encoding: str | None = None
) -> Table:
    contents = [decode_text(read_bytes(path), path, notes, encoding) for path in paths]
    frame = pl.DataFrame({"text": [path.stem for path in paths], "content": contents})
    frame = frame.with_columns(genre=pl.Series(path.parent.name for path in paths)) if in_genres else frame
    empty = frame["content"].str.strip_chars() == ""
    if empty.any() and not empty.all():
        notes.warn(f"{name}: left out {listing(frame['text'].filter(empty), 5)}, with no content.")
        frame = frame.filter(~empty)
    return replace(read_table(frame, "texts", notes), name=name)


def read_texts(table: Table, finder: RoleFinder, trials: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """The words table of a study."""
    texts = keyed_texts(table, text_roles(table, finder, notes), trials, notes)
    words = split_texts(texts.cells).with_columns(
        pl.int_range(1, pl.len() + 1).over(PAGE).alias(LISTED), *(pl.lit(None, pl.Float64).alias(side) for side in BOX)
    )
    if "paragraph" in trials and "paragraph" not in texts.cells:  # the measures keep that name for the user's
        words = words.drop("paragraph", strict=False)
    return as_study_words(replace(texts, cells=words), trials, notes)


def _in_paragraphs(texts: pl.DataFrame) -> pl.DataFrame:
    """An empty line starts a paragraph. So do a list's items, and the line after a heading, which is much shorter."""
    content = pl.col("word").str.replace_all(r"\r?\n\s*\n\s*", "\u2029")
    is_list = content.str.count_matches(f"(?:^|[\n\u2029]){LIST_ITEM}") > 1
    content = pl.when(is_list).then(content.str.replace_all(f"\n({LIST_ITEM})", "\u2029$1")).otherwise(content)
    lines = content.str.extract_groups(r"^([^\n\u2029]*\w)[ \t\r]*\n([^\w\n]*\p{Lu}[^\n\u2029]*)")
    headed = pl.col("text").is_first_distinct() & (
        3 * lines.struct[0].str.len_chars() < lines.struct[1].str.len_chars()
    )
    content = pl.when(headed).then(content.str.replace("\n", "\u2029")).otherwise(content)
    split = texts.with_columns(word=content.str.split("\u2029")).explode("word")
    if split.height == texts.height or "paragraph" in texts:
        return texts
    return split.with_columns(paragraph=(~pl.col(ROW).is_first_distinct()).cum_sum().over("text").cast(pl.Int64) + 1)


def text_roles(table: Table, finder: RoleFinder, notes: Notes) -> Roles:
    found = finder.for_side_table(table).find(table, [*KEYS, "content"])
    if "content" not in found:
        raise roles.missing(table, "content", found)
    roles.report("Texts", table, found, notes)
    return found


def keyed_texts(table: Table, found: Roles, trials: pl.DataFrame, notes: Notes) -> Table:
    """`text`, `page`, the content as `word`, and the table's other columns."""
    table = table.drop(table.cells[found["content"][0]].is_null(), "with no content", notes)
    keyed = text_and_page(table, found, trials).with_columns(word=cells.text(table, found["content"][0]))
    extra = {name: f"{name}_original" if name in [*WORD, "word", *BOX] else name for name in roles.unused(table, found)}
    texts = replace(table, cells=keyed.with_columns(cells.variable(table, a).alias(b) for a, b in extra.items()))
    texts = texts.drop(
        texts.cells.select(pl.any_horizontal(pl.col(PAGE).is_null())).to_series(), "with no text id or page", notes
    )
    repeated = texts.cells.select(~pl.struct(PAGE).is_first_distinct()).to_series()
    if repeated.any() and not any(part in plain(name) for name in extra for part in ("sentence", "line")):
        raise texts.error(
            repeated,
            f"text {listing(texts.cells['text'].filter(repeated).unique(maintain_order=True), 3)} is listed "
            "before. Give each text one row, or add a `page`, `condition` or `sentence` column.",
        )
    return texts


def split_texts(texts: pl.DataFrame) -> pl.DataFrame:
    """A row per word. A | ends a region, and a word too."""
    word = pl.col("word")
    words = _in_paragraphs(texts).with_columns(word.str.extract_all(r"[^\s|]+|\|")).explode("word")
    mark = word == "|"
    if not words.select(mark.any()).item():
        return words
    # A mark at the very start opens the first region.
    region = (mark & (pl.int_range(pl.len()) > 0)).cum_sum().over(PAGE).cast(pl.Int64) + 1
    return words.with_columns(region=region).filter(~mark)
