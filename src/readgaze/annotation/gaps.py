"""Where a feature has no value, and why."""

import polars as pl

from readgaze.annotation.columns import OF_PREVIOUS_SENTENCE
from readgaze.annotation.resources import Resources
from readgaze.messages import Notes, count, listing

_BY_FREQUENCY = ["frequency", "lemma_frequency", "more_frequent_synonym"]
_OF_WORDS = [*_BY_FREQUENCY, "more_frequent_homonym", "syntactic_surprisal", "tf_idf"]
_NEAR_HOLES = "whose sentence or context may lack a word that nobody fixated. Import the study with --texts or --words"


def explain_gaps(table: pl.DataFrame, names: list[str], resources: Resources, notes: Notes) -> None:
    """Gives the reason for every empty cell: the first that applies to it."""
    listed = resources.frequencies.name
    unlisted = "in a language that wordfreq lacks" if "frequencies" in resources.unnamed else f"that {listed} lacks"
    anywhere = pl.lit(True)
    reasons = {
        "with no label": dict.fromkeys(names, pl.col("is_word").is_null()),
        _NEAR_HOLES: {name: pl.col(f"spoilt {name}") for name in names if f"spoilt {name}" in table},
        "in a text's first sentence": dict.fromkeys(OF_PREVIOUS_SENTENCE, pl.col("sentence") == 1),
        "with no letter or digit": dict.fromkeys(_OF_WORDS, ~pl.col("is_word")),
        unlisted: dict.fromkeys(_BY_FREQUENCY, anywhere),
        "where the pipeline has no vectors for this or the previous sentence": {"semantic_similarity": anywhere},
        "in the only text, as it takes several to compare": {"tf_idf": anywhere},
        "in texts with no such lemma": {name: anywhere for name in names if name.endswith("_ttr")},
        "for which the pipeline has no such component": dict.fromkeys(names, anywhere),
    }
    empty = {name: table[name].is_null() for name in names if table[name].has_nulls()}
    for reason, places in reasons.items():
        found = table.select((where & empty[name]).alias(name) for name, where in places.items() if name in empty)
        if explained := [column for column in found.fill_null(False) if column.any()]:
            rows = pl.select(pl.any_horizontal(explained).sum()).item()
            line = f"No {listing((column.name for column in explained), 6)} for {count(rows, 'word')} {reason}."
            (notes.warn if reason == _NEAR_HOLES else notes.say)(line)
            empty |= {column.name: empty[column.name] & ~column for column in explained}
