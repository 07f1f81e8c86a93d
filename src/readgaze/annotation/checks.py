"""Signs that the words are not what the resources are made for."""

import polars as pl

from readgaze.annotation.languages import Language
from readgaze.io.names import plain
from readgaze.messages import Notes, ReadgazeError, count, listing
from readgaze.text.lexical import ALPHANUMERIC

MOST_WORDS = 5_000_000
LONGEST_UNSPACED = 8  # characters in the median word
FEWEST_COMMON = 0.25  # the share of words with a Zipf frequency over 5, which in ordinary texts is twice that


def check_words(words: pl.DataFrame, language: Language) -> None:
    if words.height > MOST_WORDS:
        raise ReadgazeError(f"That is over {MOST_WORDS:,} words. Annotate them in several parts.")
    lengths = words["word"].str.count_matches(ALPHANUMERIC)
    if not lengths.sum():
        raise ReadgazeError("There are no words to annotate. A study gets them from import's --words or --texts.")
    if not language.spaced and (lengths > LONGEST_UNSPACED).sum() * 2 > lengths.count():
        raise ReadgazeError(f"Texts in '{language.code}' need a space after each word. The model will not see it.")
    for column in (column for column in words if plain(column.name) == "language"):
        codes = column.cast(pl.String).str.to_lowercase().str.extract(r"^([a-z]{2})($|[-_])")
        if (others := words.filter(codes != language.code)["text"].unique(maintain_order=True)).len():
            raise ReadgazeError(
                f"By the column {column.name}, text {listing(others, 5)} is not in '{language.code}'. Annotate each "
                "language on its own."
            )


def mention_frequencies(words: pl.DataFrame, language: Language, notes: Notes) -> None:
    """Log the words that wordfreq does not list, and warn of texts that seem to be in another language."""
    words = words.select("text", "frequency", word="spelling").drop_nulls()
    if len(unlisted := words.filter(frequency=0)["word"]):
        examples = listing(unlisted.unique(maintain_order=True), 4)
        notes.say(f"{count(len(unlisted), 'word')} too rare for wordfreq, marked by a frequency of 0: {examples}.")
    common = words.group_by("text", maintain_order=True).agg(pl.len(), share=(pl.col("frequency") > 5).mean())
    odd = common.filter(pl.col("len") >= 30, pl.col("share") < FEWEST_COMMON)["text"]
    if len(odd) and language.pipeline:
        notes.warn(f"{listing(odd, 5)}: few of the words are common in '{language.code}'. Check --language.")
