"""Sentence boundaries from punctuation, for words that come with none."""

import polars as pl

from readgaze.text.spacing import find_attached_words, join_attached_words

_CLOSERS = r"""["'”’“»«)\]]*$"""
_ENDS = rf"[.!?…。！？؟۔।]{_CLOSERS}"
# Titles and initials are followed by a capital, so that alone does not tell them from an end.
_NEVER_LAST = r"^\W*(?i:mr|mrs|ms|dr|dra|prof|profa|sr|sra|vs|hr|fr|nr|bzw|vgl|ca)\.$"
_ABBREVIATION = r"^\W*((\p{L}\.){2,}|[\p{Lu}&&[^I]]\.|(?i:st|mt|jr)\.)$"


def has_closing_mark() -> pl.Expr:
    return pl.col("word").str.contains(_ENDS)


def may_end_sentence() -> pl.Expr:
    """Whether each `word` has closing punctuation, and the next one does not go on in lower case."""
    word = pl.col("word")
    following = pl.concat_str(word.shift(-1), word.shift(-2).fill_null(""))  # the next may be only a dash
    goes_on = following.str.contains(r"^\W*\p{Ll}").fill_null(False)
    return (has_closing_mark() & ~word.str.contains(_NEVER_LAST) & ~goes_on).fill_null(False)


def surely_ends_sentence() -> pl.Expr:
    return may_end_sentence() & ~pl.col("word").str.contains(_ABBREVIATION).fill_null(False)


def sentence_numbers(words: pl.DataFrame) -> pl.Series:
    """Each word's sentence, from 1 in each text. A sentence may run over a page break."""
    # Punctuation in a row of its own belongs to the sentence of the word that it is attached to.
    joined, group_index = join_attached_words(words, find_attached_words(words.select("text", "word")))
    numbers = surely_ends_sentence().cast(pl.Int64).shift(fill_value=0).cum_sum() + 1
    return joined.select(numbers.over("text").alias("sentence")).to_series().gather(group_index)
