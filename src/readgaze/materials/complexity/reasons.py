"""Why a sentence scores as it does, in words."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from readgaze.materials.complexity import wording
from readgaze.materials.complexity.reading_times import TIMES
from readgaze.materials.complexity.scorer import CAUSES, Scorer
from readgaze.materials.complexity.sentences import LENGTHINESS, ORDINARY, RARITY, Sentences
from readgaze.materials.complexity.word_norms import PREFIX

MOST_REASONS = 3
MOST_EXAMPLES = 3
LEAST = 0.3  # in log odds; a smaller cause is not worth an edit
RARE, EVERYDAY = 4.0, 5.5  # Zipf
FAMILIARITY = pl.max_horizontal("zipf", "lemma_zipf")  # a rare form of a common verb is no rare word
LENGTH, WORDING = "log_letters", "wording"
SAID = {
    LENGTH: "long ({words:g} words)",
    "rare": "rare words",
    "long": "long words",
    "clause": "{clause:g} clauses",
    "subordinate": "subordinate clauses ({subordinate:g})",
    "relative": "relative clause",
    "non_finite": "infinitive or participle clause",
    "passive": "passive voice",
    "apposition": "apposition",
    "reordered": "does not run subject, verb, object",
    "before": "{before:g} words before the main verb",
    "distance": "words that belong together stand far apart",
    "breaks": "commas, dashes or brackets ({breaks:g})",
    "conjunction": "coordination",
    "adjective": "adjectives",
    "adverb": "adverbs",
    "pronoun": "pronouns",
    TIMES[0]: "slow to read",
    WORDING: "words that editors replace",
}
# How much each token is to blame.
BLAME = {
    "rare": RARITY * (FAMILIARITY < RARE),
    "long": LENGTHINESS,
    **{name: pl.col(name) for name in ("relative", "non_finite", "apposition", "conjunction")},
    **{name: pl.col(name) for name in ("adjective", "adverb", "pronoun")},
}


def reasons(sentences: Sentences, scorer: Scorer, with_wording: bool) -> list[str]:
    """For each sentence, the largest causes that put it above the usual one."""
    parts, blame, said = _parts(sentences, scorer), dict(BLAME), dict(SAID)
    for name, slope, usual in zip(scorer.causes, scorer.slopes, scorer.usual, strict=True):
        if name.startswith(PREFIX):
            blame[name] = slope * (pl.col(name) - usual)
            said[name] = f"{'high' if slope > 0 else 'low'} {name.removeprefix(PREFIX)}".replace("{", "{{").replace(
                "}", "}}"
            )
    if with_wording:
        weights = wording.hashed([[f"lemma {lemma}"] for lemma in sentences.tokens["lemma"]]) @ scorer.wording
        blame[WORDING] = pl.when(ORDINARY, FAMILIARITY < EVERYDAY, pl.lit(weights) >= LEAST).then(pl.lit(weights))
        parts = parts.with_columns(sentences.listed(blame[WORDING]).list.sum().alias(WORDING))
    examples = {name: _examples(sentences, value) for name, value in blame.items()}

    def of(at: int, sizes: tuple[float, ...], values: dict[str, float]) -> Iterator[str]:
        for name in (parts.columns[place] for place in np.argsort(sizes)[::-1] if sizes[place] >= LEAST):
            words = examples[name][at] if name in examples else None
            if words != "":
                yield said[name].format_map(values) + f": {words}" * bool(words)

    rows = zip(parts.iter_rows(), sentences.features.iter_rows(named=True), strict=True)
    return ["; ".join(list(of(at, *row))[:MOST_REASONS]) for at, row in enumerate(rows)]


def _parts(sentences: Sentences, scorer: Scorer) -> pl.DataFrame:
    """A long sentence has more of everything. That much is put down to its length, and only the rest to each count."""
    length, counts = scorer.causes.index(LENGTH), np.isin(scorer.causes, [*CAUSES[1:], *TIMES])
    longer = np.exp(sentences.features[LENGTH].to_numpy() - scorer.usual[length]) - 1
    expected = np.outer(longer, scorer.slopes * scorer.usual * counts)
    values = scorer.contributions(sentences.features) - expected
    values[:, length] += expected.sum(1)
    parts = pl.DataFrame(values, scorer.causes, orient="row")
    if TIMES[0] not in parts:
        return parts
    return parts.with_columns(pl.sum_horizontal(TIMES).alias(TIMES[0])).drop(TIMES[1:])  # one cause to a writer


def _examples(sentences: Sentences, blame: pl.Expr) -> list[str]:
    tokens = sentences.tokens.select("text", "token", blame=blame.cast(pl.Float64).fill_null(0))
    worst = pl.col("token").sort_by(-pl.col("blame"), maintain_order=True).head((pl.col("blame") > 0).sum())
    listed = worst.unique(maintain_order=True).head(MOST_EXAMPLES).str.join(", ")
    return tokens.group_by("text", maintain_order=True).agg(listed)["token"].to_list()
