"""Word lists, as the words table of a study."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from readgaze.io import cells, roles
from readgaze.io.area_words import grouped
from readgaze.io.fixations import text_ids
from readgaze.io.matching import with_study_texts
from readgaze.io.missing_values import apply_na_values
from readgaze.io.roles import RoleFinder, Roles
from readgaze.io.tables import ROW, Table
from readgaze.messages import Notes, ReadgazeError, count
from readgaze.study import BOX, PAGE, WORD
from readgaze.text.characters import are_characters

KEYS = ["text", "page", "item", "condition"]
LISTED = "listed_index"  # the word's number in the user's list, which unlabelled area ids refer to
MAX_PAGE_WORDS = 20_000


def read_words(
    table: Table, finder: RoleFinder, trials: pl.DataFrame, na_values: Sequence[str], notes: Notes
) -> pl.DataFrame:
    found = finder.for_side_table(table).find(table, [*KEYS, "word_index", "word", *BOX, "reader"])
    if "word" not in found:
        raise roles.missing(table, "word", found)
    if 0 < len(found.keys() & BOX) < len(BOX):
        raise roles.missing(table, next(side for side in BOX if side not in found), found)
    roles.report("Words", table, found, notes)
    id_columns = [column for role in [*KEYS, "word", "reader"] for column in found.get(role, [])]
    table = apply_na_values(table, na_values, id_columns, table.columns, notes)
    readers = pl.lit(cells.ids(table, found["reader"]) if "reader" in found else "")
    words = text_and_page(table, found, trials).with_columns(
        pl.Series(LISTED, cells.integers(table, found["word_index"][0]))
        if "word_index" in found
        else pl.int_range(1, pl.len() + 1).over(*PAGE, readers).alias(LISTED),
        word=cells.text(table, found["word"][0]),
        **{side: cells.numbers(table, found[side][0]) if side in found else pl.lit(None, pl.Float64) for side in BOX},
    )
    extra = [name for name in roles.unused(table, found) if name not in [*words.columns, "word_index"]]
    words = words.with_columns(cells.variable(table, name) for name in extra)
    if "reader" in found:
        words = words.with_columns(reader=readers)
        if "word_index" not in found:  # some readers' rows may lack words, so the fullest list comes first
            words = words.sort(pl.len().over(*PAGE, "reader"), descending=True, maintain_order=True)
    listed = replace(table, cells=words)
    for key, what in (("text", "text id"), ("page", "page"), (LISTED, "word_index")):
        listed = listed.drop(listed.cells[key].is_null(), f"with no {what}", notes)
    _check_boxes(listed)
    return as_study_words(_from_characters(_once_each(listed, extra, notes), notes), trials, notes)


def text_and_page(table: Table, found: Roles, trials: pl.DataFrame) -> pl.DataFrame:
    """Each row's text and page."""
    if "text" in found or "item" in found:
        texts = text_ids(table, found)
    elif trials["text"].n_unique() == 1:
        texts = trials["text"].head(1).new_from_index(0, table.cells.height)
    else:
        raise roles.missing(table, "text", found, trials["text"])
    return table.cells.select(ROW, text=texts, page=cells.pages(table, found))


def _check_boxes(table: Table) -> None:
    inverted = (pl.col("left") > pl.col("right")) | (pl.col("top") > pl.col("bottom"))
    if (bad := table.cells.select(inverted.fill_null(False)).to_series()).any():
        raise table.error(bad, "left exceeds right, or top exceeds bottom. Give edges in pixels from the top left.")


def _once_each(table: Table, extra: list[str], notes: Notes) -> Table:
    """An interest-area report lists each word once per reader. What differs between them is no annotation."""
    keys = [*PAGE, LISTED]
    words = table.cells
    if not words.select(keys).is_duplicated().any():
        return table
    differs = pl.col("word").ne_missing(pl.col("word").first().over(keys))
    if "reader" in words.columns and words.select(differs.any()).item():
        # Where readers' word numbers differ, take the commonest list. The alignment maps the others to it.
        words = words.with_columns(__agreement=pl.len().over(*keys, "word"))
        words = words.with_columns(pl.col("__agreement").sum().over(*PAGE, "reader"))
        is_usual_reader = pl.col("reader").eq_missing(pl.col("reader").get(pl.col("__agreement").arg_max()).over(PAGE))
        words = words.filter(is_usual_reader | ~differs.any().over(PAGE)).drop("__agreement")
    if (clash := words.select(differs).to_series()).any():
        text, page, index = words.filter(clash).select(keys).row(0)
        raise replace(table, cells=words).error(
            clash,
            f"word {index} of text '{text}', page {page} is listed before as another word. If these are "
            "different pages or versions, add --column page=NAME or --column condition=NAME.",
        )
    once = words.unique(keys, keep="first", maintain_order=True)
    notes.say(f"  {count(table.cells.height - once.height, 'row')} repeat a word that is already listed")
    return replace(table, cells=once.drop(n for n in extra if words.n_unique([*keys, n]) > once.height))


def _from_characters(table: Table, notes: Notes) -> Table:
    """A list of single characters becomes one of words, on the pages where it shows their ends."""
    if not are_characters(table.cells["word"].drop_nulls().head(1_000)):
        return table
    pages = [page for _, page in table.cells.sort(LISTED).group_by(PAGE, maintain_order=True)]
    words = [grouped(page) for page in pages]
    if 2 * sum(page is not None for page in words) <= len(pages):
        return table
    joined = pl.concat([page if found is None else found for page, found in zip(pages, words, strict=True)])
    notes.say(f"  grouped {count(table.cells.height, 'character')} into {count(joined.height, 'word')}")
    return replace(table, cells=joined.select(ROW, *PAGE, LISTED, "word", *BOX))


def as_study_words(table: Table, trials: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    words = table.cells.drop(ROW, "reader", strict=False)
    words = with_study_texts(words, trials, table.name, notes).sort(*PAGE, LISTED)
    words = words.with_columns(word_index=pl.int_range(1, pl.len() + 1).over(PAGE))
    if "recovered" in words.columns:  # as in the exported words of an earlier import
        words = words.with_columns(pl.col("recovered").cast(pl.String).str.contains("(?i)^(true|1)$").fill_null(False))
    if (long := words.filter(pl.col("word_index") > MAX_PAGE_WORDS)).height:
        raise ReadgazeError(
            f"{table.name}: text '{long['text'][0]}' has over {MAX_PAGE_WORDS:,} words on one page. "
            "Add a `page` column."
        )
    return words.select(*WORD, "word", *BOX, pl.exclude(*WORD, "word", *BOX))


def from_fixated(words: pl.DataFrame, rows: int, trials: pl.DataFrame) -> pl.DataFrame:
    """The words of a report that has no row for a skipped one, and so lists only what somebody fixated.

    As with labels, they are marked `recovered`, and a gap in their numbers gets an empty word.
    """
    span = pl.int_range(pl.min(LISTED), pl.max(LISTED) + 1)
    sizes = words.group_by(PAGE).agg(size=pl.max(LISTED) - pl.min(LISTED) + 1)
    if (sizes["size"] > MAX_PAGE_WORDS).any() or rows >= trials.join(sizes, on=PAGE)["size"].sum():
        return words
    places = words.group_by(PAGE, maintain_order=True).agg(span.alias(LISTED)).explode(LISTED)
    filled = places.join(words, on=[*PAGE, LISTED], how="left", maintain_order="left").select(words.columns)
    return filled.with_columns(word_index=pl.int_range(1, pl.len() + 1).over(PAGE), recovered=True)
