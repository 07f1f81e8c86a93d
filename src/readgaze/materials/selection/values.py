"""Which metrics a selection goes by, and their values."""

import re
from collections.abc import Callable

import polars as pl

from readgaze.materials.metrics.names import GROUPS, METRICS
from readgaze.materials.metrics.table import by_text
from readgaze.materials.parsing import Parser
from readgaze.materials.selection.candidates import Candidates
from readgaze.messages import Notes, ReadgazeError, choose, count, listing

SAMPLE = 2_000  # words by which the language is checked


def chosen_metrics(asked: list[str], found: Candidates) -> list[str]:
    """By default the 58 of RastrOS or, where a table has few of them and no texts, all its columns."""
    computable = METRICS if found.words is not None else []
    every = list(dict.fromkeys([*computable, *found.given]))
    standard = [name for name in METRICS if name in every]
    if not asked:
        return standard if 2 * len(standard) > len(METRICS) else every
    groups = {group: [name for name in names if name in every] for group, names in GROUPS.items()} | {"all": every}
    groups = {group: names for group, names in groups.items() if names and group not in every}
    parts = [part for one in asked for part in ([one] if one in every else re.split("[+,]", one))]
    names = (choose(part, [*groups, *every], "--metric") for part in parts)
    return list(dict.fromkeys(metric for name in names for metric in groups.get(name, [name])))


def with_values(found: Candidates, names: list[str], parser: Callable[[], Parser], notes: Notes) -> pl.DataFrame:
    """The texts with these metrics. Those that the user's table has are taken from there."""
    for name in (name for name in names if name in found.faults):
        raise found.faults[name]
    texts, lacking = found.texts, [name for name in names if name not in found.given]
    if lacking and found.words is not None:
        texts = texts.join(
            text_metrics(found.words, parser(), notes).select("text", *lacking), "text", maintain_order="left"
        )
    taken = [name for name in names if name not in lacking]
    if lacking and taken:
        notes.say(f"Taken from {found.name}, and not computed: {listing(taken, 8)}")
    return texts.drop(name for name in found.given if name not in names)


def text_metrics(words: pl.DataFrame, parser: Parser, notes: Notes) -> pl.DataFrame:
    running, language = parser.running(words), parser.language.code
    sample = running.filter("is_word")["word"].gather_every(running.height // SAMPLE + 1)
    parser.check_language(parser.frequencies.of(sample), notes)
    return by_text(parser.tokens(running), language)


def usable(texts: pl.DataFrame, names: list[str], notes: Notes) -> pl.DataFrame:
    """The metrics that vary, with no gaps."""
    varying = [name for name in names if texts[name].drop_nulls().n_unique() > 1]
    if not varying:
        raise ReadgazeError(f"The texts do not differ in {listing(names, 6)}. Give other texts, or another --metric.")
    if constant := [name for name in names if name not in varying]:
        notes.say(f"The same in all texts, and so not used: {listing(constant, 6)}")
    if gaps := {name: empty for name in varying if (empty := texts[name].null_count())}:
        notes.warn(f"{count(sum(gaps.values()), 'empty cell')} in {listing(gaps, 6)}, taken as that metric's median.")
    return texts.select(pl.col(name).cast(pl.Float64).fill_null(pl.col(name).median()) for name in varying)
