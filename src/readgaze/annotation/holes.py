"""Words recovered from fixation labels lack those that nobody fixated. What such a hole spoils is left empty."""

import polars as pl

from readgaze.annotation.columns import FEATURES, OF_PREVIOUS_SENTENCE
from readgaze.study import PAGE
from readgaze.text.sentences import has_closing_mark, sentence_numbers

MOST_HOLES = 0.1  # of a text's words; with more, too little of it is left to describe
SAFE = [*FEATURES["lexical"], "sentence"]


def with_holes(screen: pl.DataFrame) -> pl.DataFrame:
    """Marks each `hole`. A text that has one gets its sentences from the punctuation, as the measures do."""
    if not screen["recovered"].any():
        return screen.with_columns(hole=False)
    word, following = pl.col("word"), pl.col("word").shift(-1).over("text")
    # Nothing shows that a page's last words are missing, but a sentence that stops short.
    stops_short = (
        pl.struct(PAGE).is_last_distinct() & ~has_closing_mark() & following.str.contains(r"^\W*\p{Lu}").fill_null(True)
    )
    after_unread_page = (pl.col("page").diff().over("text") > 1).fill_null(False)
    screen = screen.with_columns(
        hole=pl.col("recovered").fill_null(False) & (word.is_null() | stops_short | after_unread_page)
    )
    unnumbered = pl.col("hole").any().over("text") & pl.col("sentence").is_null()
    return screen.with_columns(by_rule=pl.when(unnumbered).then(sentence_numbers(screen))).with_columns(
        pl.col("sentence").fill_null(pl.col("by_rule").cast(pl.String))
    )


def without_guesses(table: pl.DataFrame, screen: pl.DataFrame, by_sentence: bool) -> pl.DataFrame:
    """The features less those that a hole spoils, which `spoilt NAME` marks."""
    if not screen["hole"].any():
        return table
    hole, sentence = pl.col("hole"), pl.col("sentence")
    table = table.with_columns(screen["hole"], sentence=screen["by_rule"].fill_null(table["sentence"]))
    table = table.with_columns(sentence.forward_fill().backward_fill().over("text"))
    table = table.with_columns(own=hole.any().over("text", "sentence") | (hole.mean().over("text") > MOST_HOLES))
    own = pl.col("own")
    table = table.with_columns(before=own.shift(fill_value=False).over("text"), ever=own.cum_max().over("text"))
    spoilt = dict.fromkeys((name for names in FEATURES.values() for name in names), own)
    spoilt |= dict.fromkeys(OF_PREVIOUS_SENTENCE, own | pl.col("before").first().over("text", "sentence"))
    if not by_sentence:
        spoilt |= dict.fromkeys([*FEATURES["surprisal"], *FEATURES["syntactic-surprisal"]], pl.col("ever"))
    spoilt = {name: where for name, where in spoilt.items() if name in table and name not in SAFE}
    return table.with_columns(
        *(pl.when(~where).then(name).alias(name) for name, where in spoilt.items()),
        *(where.alias(f"spoilt {name}") for name, where in spoilt.items()),
    )
