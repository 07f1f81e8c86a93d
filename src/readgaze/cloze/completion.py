"""Sentence completion: which of several words belongs in a gap?"""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from readgaze.annotation.lm.hub import ModelFiles
from readgaze.arrays import Floats, cosines
from readgaze.cloze.items import Item
from readgaze.cloze.similarity import Static, hybrid
from readgaze.files import PathLike
from readgaze.messages import Notes
from readgaze.text.typography import normalize_strings

if TYPE_CHECKING:
    from readgaze.annotation.lm.masked import Gapped

METHODS = ["masked", "static", "hybrid"]


@dataclass(frozen=True)
class Completion:
    """What `cloze_complete` gives. The tables are Polars frames."""

    scores: pl.DataFrame  # a row per item and option, with each method's score and whether it chose the option
    accuracy: pl.DataFrame  # a row per method, with a 95% interval; none without answers


def complete(
    items: list[Item],
    methods: list[str],
    model: ModelFiles | None,
    vectors: PathLike | None,
    straight_quotes: bool,
    notes: Notes,
) -> Completion:
    table = pl.DataFrame(
        [
            (item.id, label, word, None if item.answer is None else int(label == item.answer))
            for item in items
            for label, word in item.options.items()
        ],
        {"id": pl.String, "option": pl.String, "word": pl.String, "correct": pl.Int64},
        orient="row",
    )
    normalized_items = _normalize_items(items)
    scores = {"static": _static(normalized_items, vectors, notes) if vectors else np.full(table.height, np.nan)}
    if model:
        scores["masked"], distances = _masked(normalized_items if straight_quotes else items, model)
        scores["hybrid"] = hybrid(distances, scores["static"])
        notes.say(
            f"Masked model: {model.name}, with {np.isnan(distances).mean():.0%} of the options outside its vocabulary"
        )
    for method in methods:
        score = pl.col(method).fill_null(-np.inf)
        best = score == score.max().over("id")
        table = table.with_columns(pl.Series(method, scores[method]).fill_nan(None))
        table = table.with_columns((best / best.sum().over("id")).alias(f"{method}_choice"))  # a tie is shared
    return Completion(table, _accuracy(table, methods))


def _normalize_items(items: list[Item]) -> list[Item]:
    """Return `items` with normalised typography in their sentences and options."""
    strings = [string for item in items for string in (item.before, *item.after, *item.options.values())]
    normalized = dict(zip(strings, normalize_strings(strings), strict=True))
    return [
        item._replace(
            before=normalized[item.before],
            after=[normalized[part] for part in item.after],
            options={label: normalized[word] for label, word in item.options.items()},
        )
        for item in items
    ]


def compute_wilson_interval(proportion: Floats, sample_size: float, quantile: float = 1.96) -> tuple[Floats, Floats]:
    """Return the bounds of Wilson's score interval for each `proportion`, by default at 95%."""
    weight = quantile**2 / sample_size
    half_width = np.sqrt(weight * (proportion * (1 - proportion) + weight / 4))
    center = proportion + weight / 2
    return ((center - half_width) / (1 + weight)).clip(0), ((center + half_width) / (1 + weight)).clip(max=1)


def _accuracy(table: pl.DataFrame, methods: list[str]) -> pl.DataFrame:
    """With Wilson's interval."""
    right = table.with_columns(chance_choice=1 / pl.len().over("id")).filter(correct=1)
    rows = [(name, right.height, right[f"{name}_choice"].mean()) for name in [*methods, "chance"] if right.height]
    accuracy = pl.DataFrame(rows, {"method": pl.String, "items": pl.Int64, "accuracy": pl.Float64}, orient="row")
    bounds = compute_wilson_interval(accuracy["accuracy"].to_numpy(), max(right.height, 1))
    return accuracy.with_columns(
        pl.when(pl.col("method") != "chance").then(pl.Series(values)).alias(name)
        for name, values in zip(("low", "high"), bounds, strict=True)
    )


def _static(items: list[Item], vectors: PathLike, notes: Notes) -> Floats:
    """The cosine between an option and the mean of the sentence's other words."""
    options = pl.Series([word for item in items for word in item.options.values()], dtype=pl.String)
    around = [
        pl.Series(re.findall(r"\S*\w\S*", " ".join([item.before, *item.after])), dtype=pl.String) for item in items
    ]
    static = Static.read(vectors, pl.concat([options, *around]), notes)
    contexts = np.array([static.of(words).sum(axis=0) for words in around])
    return cosines(static.of(options), contexts.repeat([len(item.options) for item in items], axis=0))


def _masked(items: list[Item], files: ModelFiles) -> tuple[Floats, Floats]:
    """Each option's log probability and, if it is one token, how far that lies below the likeliest word's.

    The tokens of a longer option are masked together, and filled in one by one.
    """
    from readgaze.annotation.lm.masked import load_masked

    model = load_masked(files)
    mask = model.tokenizer.mask_token_id
    wanted: dict[Gapped, list[tuple[int, int]]] = {}  # an option's row and the token that it needs at this gap
    sizes: list[int] = []
    for item in items:
        before, *parts = model.tokens([part.rstrip() for part in [item.before, *item.after]])
        after = [token for part in parts for token in [mask, *part]][1:]
        space = " " * item.before[-1:].isspace()
        for tokens in model.tokens([space + word for word in item.options.values()]):
            known = tokens if model.tokenizer.unk_token_id not in tokens else []
            for at, token in enumerate(known):
                rest = [mask] * (len(known) - at - 1)
                wanted.setdefault(model.gapped(before + known[:at], rest + after), []).append((len(sizes), token))
            sizes.append(len(known))
    chances, distances = np.where(sizes, 0.0, np.nan), np.full(len(sizes), np.nan)
    expected = model.expectations(model.states(list(wanted))) if wanted else iter(())
    for asked, (of_token, best) in zip(wanted.values(), expected, strict=True):
        for row, token in asked:
            chances[row] += of_token[token]
            distances[row] = max(best - of_token[token], 0) if sizes[row] == 1 else np.nan
    return chances, distances
