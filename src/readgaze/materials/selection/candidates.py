"""Reading the paragraphs to choose from: texts, a ready table of metrics, or a table with both."""

from dataclasses import dataclass, replace

import polars as pl

from readgaze.cloze.paragraphs import ABOUT, read_words, with_one_spelling
from readgaze.io import cells
from readgaze.io.matching import respelled
from readgaze.io.names import plain
from readgaze.io.plain_texts import content_column, texts_table
from readgaze.io.roles import Pairs, RoleFinder, columns_named
from readgaze.io.tables import ROW, Source, Table
from readgaze.materials.metrics.names import METRICS
from readgaze.messages import Notes, ReadgazeError, count, listing
from readgaze.text.lexical import ALPHANUMERIC

MOST_TEXTS = 200_000
ID_NAMES = ["id", "item", "item_id", "index", "paragraph", "paragraph_id", "name", "file", "filename", "column_1"]
TELLING = 10  # metrics; two paragraphs that agree in so many are the same one
LENGTH = "__length"
_SOURCE_ROW = "__source_row"


@dataclass(frozen=True)
class Candidates:
    name: str
    texts: pl.DataFrame  # text, content, genre, source, LENGTH in words, and the user's numeric columns
    words: pl.DataFrame | None  # a row per word, if the texts were given
    faults: dict[str, ReadgazeError]  # for a column with a cell that is no number. It matters only if that is used

    @property
    def given(self) -> list[str]:
        return [name for name in self.texts.columns if name not in ("text", "content", *ABOUT, LENGTH)]

    def keeping(self, where: pl.Expr) -> Candidates:
        texts = self.texts.filter(where)
        words = self.words if self.words is None else self.words.filter(pl.col("text").is_in(texts["text"].implode()))
        return replace(self, texts=texts, words=words)

    def without(self, where: pl.Expr, reason: str, notes: Notes) -> Candidates:
        if len(gone := self.texts.filter(where)["text"]):
            notes.warn(f"left out {count(len(gone), 'text')} {reason}: {listing(gone, 8)}.")
        return self.keeping(~where)


def read_candidates(source: Source, contents: Source | None, column: Pairs, notes: Notes) -> Candidates:
    """`contents` are the texts of a table that has only metrics."""
    finder = RoleFinder.from_options(column)
    if hasattr(source, "columns") and hasattr(source, "iloc") and not source.index.dtype.kind.startswith("i"):  # type: ignore[union-attr]
        source = source.rename_axis([name or "index" for name in source.index.names])  # type: ignore[union-attr]
    table = texts_table(source, finder, notes)
    if table.cells.height > MOST_TEXTS:
        raise ReadgazeError(f"{table.name} has over {MOST_TEXTS:,} rows. Take a random sample of them.")
    if content_column(table, finder) or not _numeric(table, finder):
        if contents is not None:
            raise ReadgazeError(f"{table.name} has the texts' content itself. Leave out --texts.")
        found = _from_texts(table, finder, column, notes)
    else:
        if contents is not None and not _id_column(table, finder):
            raise ReadgazeError(f"{table.name} has no ids to find its --texts by. Name them with --column text=NAME.")
        found = _from_metrics(table, finder, notes)
        found = found if contents is None else _with_contents(found, read_words(contents, None, notes), notes)
    found = found.without(pl.col(LENGTH).fill_null(1) == 0, "with no word", notes)
    if found.texts.is_empty():
        raise ReadgazeError(f"{table.name} has no text with a word in it. Check that it is the right file.")
    return found


def without_duplicates(found: Candidates, notes: Notes) -> Candidates:
    if found.words is not None:
        key = pl.col("content").str.to_lowercase().str.replace_all(r"\W+", "")
        return found.without(~key.is_first_distinct(), "with the same words as an earlier one", notes)
    if len(found.given) < TELLING:
        return found
    return found.without(~pl.struct(found.given).is_first_distinct(), "with the same metrics as an earlier one", notes)


def _id_column(table: Table, finder: RoleFinder) -> str | None:
    named = (column for name in ID_NAMES for column in columns_named(table, name))
    return next(iter(finder.find(table, ["text"]).get("text", named)), None)


def _numeric(table: Table, finder: RoleFinder) -> dict[str, str]:
    """The columns of numbers, by their names here. One with a metric's name counts in any case."""
    keys = [name for names in finder.find(table, ["page", "item", "condition"]).values() for name in names]
    keys += [_id_column(table, finder) or "", *columns_named(table, "text_id")]
    ours, found = {plain(name): name for name in METRICS}, {}
    for name in (name for name in table.columns if name not in keys and plain(name) not in [*ABOUT, "content"]):
        if plain(name) in ours or _holds_numbers(table, name):
            found[ours.get(plain(name), name)] = name
    return found


def _holds_numbers(table: Table, column: str) -> bool:
    if not table.cells[column].drop_nulls().head(50).str.contains(r"^[-+−]?[\d.,]+([eE][-+]?\d+)?$").any():
        return False
    values, bad = cells.try_numbers(table, column)
    return values.is_finite().sum() > bad.sum()


def _values(table: Table, numeric: dict[str, str]) -> tuple[list[pl.Series], dict[str, ReadgazeError]]:
    values, faults = [], {}
    for name, column in numeric.items():
        try:
            values.append(cells.narrowed(cells.numbers(table, column)).alias(name))
        except ReadgazeError as error:
            values.append(pl.Series(name, [None] * table.cells.height, pl.Float64))
            faults[name] = error
    return values, faults


def _joined(words: pl.DataFrame, *first: str) -> pl.DataFrame:
    word, paragraph = pl.col("word"), pl.col("paragraph") if "paragraph" in words else pl.col("text")
    space = pl.when(paragraph != paragraph.shift()).then(pl.lit("\n\n")).otherwise(pl.lit(" "))
    return (
        words.with_columns(__spaced=space + word)
        .group_by("text", maintain_order=True)
        .agg(
            pl.col("__spaced").str.join("").str.strip_chars().alias("content"),
            pl.col(*ABOUT, *first).first(),
            word.str.contains(ALPHANUMERIC).sum().cast(pl.Int64).alias(LENGTH),
        )
    )


def _from_texts(table: Table, finder: RoleFinder, column: Pairs, notes: Notes) -> Candidates:
    numeric = _numeric(table, finder)
    numbers, faults = _values(table, numeric)
    values = pl.DataFrame([table.cells[ROW].cast(pl.Int64).alias(_SOURCE_ROW), *numbers])
    # The numbers would otherwise be repeated for every word.
    lean = table.cells.drop(numeric.values()).with_columns(values[_SOURCE_ROW].cast(pl.String))
    words = read_words(replace(table, cells=lean), column, notes)
    texts = _joined(words, _SOURCE_ROW).join(values, on=_SOURCE_ROW, maintain_order="left").drop(_SOURCE_ROW)
    return Candidates(table.name, texts, words, faults)


def _from_metrics(table: Table, finder: RoleFinder, notes: Notes) -> Candidates:
    finder.refuse_unknown([table])
    if key := _id_column(table, finder):
        table = cells.with_ids(table, {"text": [key]}, ["text"], notes)
        table = cells.drop_totals_row(table, [key], [], notes)
    ids = cells.ids(table, [key]) if key else pl.int_range(1, table.cells.height + 1, eager=True).cast(pl.String)
    if (repeated := ~ids.is_first_distinct()).any():
        raise table.error(repeated, f"{key} {ids.filter(repeated)[0]} is listed before. Give each text one row.")
    about = {name: next((cells.text(table, own) for own in columns_named(table, name)), None) for name in ABOUT}
    numbers, faults = _values(table, _numeric(table, finder))
    values = {one.name: one for one in numbers}
    texts = pl.select(
        ids.alias("text"),
        *(pl.lit(value, pl.String).alias(name) for name, value in {"content": None, **about}.items()),
        pl.lit(values.get("words"), pl.Float64).alias(LENGTH),
        *values.values(),
    )
    named = f"their ids in {key}" if key else "numbered by row"
    notes.say(f"Metrics: {table.name}, {count(len(values), 'column')} for {count(texts.height, 'text')}, {named}")
    return Candidates(table.name, texts.with_columns(with_one_spelling("genre")), None, faults)


def _with_contents(found: Candidates, words: pl.DataFrame, notes: Notes) -> Candidates:
    ids = respelled(words["text"], found.texts["text"], "--texts", notes, "the metrics'")
    words = words.with_columns(ids.alias("text"))
    texts = found.texts.join(_joined(words), on="text", how="left", maintain_order="left", suffix="_new")
    shared = ["content", *ABOUT, LENGTH]
    texts = texts.with_columns(pl.coalesce(name, f"{name}_new") for name in shared).select(found.texts.columns)
    if not texts["content"].count():
        theirs, ours = listing(ids.unique(maintain_order=True), 4), listing(texts["text"], 4)
        raise ReadgazeError(f"--texts has {theirs}, and {found.name} has {ours}. Use the same ids in both.")
    return replace(found, texts=texts, words=words).without(pl.col("content").is_null(), "that --texts lacks", notes)
