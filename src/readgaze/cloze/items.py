"""Reading sentence-completion items and their answers."""

import re
from itertools import takewhile
from string import ascii_lowercase
from typing import NamedTuple

import polars as pl

from readgaze.cloze.tables import read_named
from readgaze.io import cells
from readgaze.io.matching import respelled
from readgaze.io.names import plain
from readgaze.io.tables import Source, Table
from readgaze.messages import Notes, ReadgazeError, count, listing, shorten

NAMES = {"id": "id item itemid", "question": "question sentence", "answer": "answer correct key correctanswer"}
GAP = r"_{2,}|\[MASK\]|<mask>"
OPTION = r"(?:option|choice)?([a-z])|(?:option|choice)(\d+)"
MOST_ITEMS = 100_000


class Item(NamedTuple):
    id: str
    before: str
    after: list[str]  # between these lie further gaps, which stay open
    options: dict[str, str]  # by label
    answer: str | None  # a label


def read_items(source: Source, answers: Source | None, notes: Notes) -> list[Item]:
    table, found = read_named(source, "items", NAMES, ["question"], notes)
    options, name = _options(table), table.name
    if len(options) < 2:
        raise ReadgazeError(f"{table.name} has no options. Put them in columns named a, b, c and so on.")
    table = table.drop(table.cells[found["question"]].is_null(), "with no question", notes)
    if table.cells.height > MOST_ITEMS:
        raise ReadgazeError(f"{table.name} has over {MOST_ITEMS:,} items. Split it.")
    sentences, ids = cells.text(table, found["question"]), _ids(table, found)
    gaps = sentences.str.count_matches(GAP)
    if (gaps == 0).any():
        raise table.error(gaps == 0, "the question has no gap. Mark it with ____.")
    if (gaps > 1).any():
        notes.warn(f"item {listing(ids.filter(gaps > 1), 5)} has several gaps. The options are tried in the first.")
    choices = pl.DataFrame({label: cells.text(table, column) for label, column in options.items()})
    if (bad := choices.select(pl.sum_horizontal(pl.all().is_not_null()) < 2).to_series()).any():
        raise table.error(bad, "the question has fewer than two options. Add some.")
    parts = [re.split(GAP, sentence) for sentence in sentences]
    items = [
        Item(own_id, before, after, {label: word for label, word in row.items() if word}, None)
        for own_id, (before, *after), row in zip(ids, parts, choices.rows(named=True), strict=True)
    ]
    if answers is not None:
        table, found = read_named(answers, "answers", NAMES, ["answer"], notes)
    if "answer" in found:
        items = _answered(items, table, found, notes)
    answered = sum(bool(item.answer) for item in items)
    notes.say(f"Items: {name}, {len(items):,} with options {listing(options.values())}; {answered:,} have an answer")
    return items


def _options(table: Table) -> dict[str, str]:
    """Each label's column. Letters run on from a, so a column named n is something else."""
    found = {"".join(m.groups("")): name for name in table.columns if (m := re.fullmatch(OPTION, plain(name)))}
    letters = list(takewhile(found.__contains__, ascii_lowercase))
    return {label: name for label, name in found.items() if label in letters or label.isdecimal()}


def _ids(table: Table, found: dict[str, str]) -> pl.Series:
    if "id" not in found:
        return pl.int_range(1, table.cells.height + 1, eager=True).cast(pl.String).alias("id")
    ids = cells.text(table, found["id"]).alias("id")
    if (bad := ids.is_null() | ~ids.is_first_distinct()).any():
        raise table.error(bad, "the id is empty, or is used before. Give each item its own.")
    return ids


def _answered(items: list[Item], table: Table, found: dict[str, str], notes: Notes) -> list[Item]:
    if "id" not in found and table.cells.height != len(items):
        raise ReadgazeError(f"{table.name} has no id column, and not one row for each item. Add the items' ids.")
    by_id = {item.id: item for item in items}
    ids = (
        respelled(_ids(table, found), by_id, table.name, notes, "the items'")
        if "id" in found
        else pl.Series(list(by_id))
    )
    if len(unknown := ids.filter(~ids.is_in(list(by_id)))):
        notes.warn(f"{table.name}: left out {count(len(unknown), 'answer')} to no item: {listing(unknown, 5)}.")
    given = zip(ids, cells.text(table, found["answer"]), strict=True)
    keyed = [(by_id[own_id], _bare(answer)) for own_id, answer in given if answer and own_id in by_id]
    # "a" is a word too. It means the label only where every answer is one.
    labelled = all(answer in item.options for item, answer in keyed)
    for item, answer in keyed:
        words, labels = {_bare(word): label for label, word in item.options.items()}, {a: a for a in item.options}
        if not (label := (words | labels if labelled else labels | words).get(answer)):
            problem = f"'{shorten(answer)}' is no option of item {item.id}. Write one of {listing(item.options)}."
            raise table.error(ids == item.id, problem)
        by_id[item.id] = item._replace(answer=label)
    return list(by_id.values())


def _bare(answer: str) -> str:
    return answer.casefold().strip("()[]. ")
