"""Reconstruction of the spaces in running text when punctuation has rows of its own."""

import numpy as np
import polars as pl

from readgaze.arrays import Flags
from readgaze.study.keys import BOX

MIN_WORD_GAP = 0.25  # in character widths; with narrower gaps, the boxes include the spaces
MAX_TOUCHING_GAP = 0.5  # relative to the median gap between words

_PUNCTUATION = r"^[^\p{L}\p{N}]+$"
_CLITIC = r"(?i)^(n['’]t|['’](s|t|d|m|re|ve|ll))\W*$"
_CLOSING = r"^([,;:!?)\]}،؛؟।]|\.$|\.[^.])"
_OPENING = r"[(\[{¿¡$£]$"
_QUOTES = {"double": '"“”„‟«»', "single": "'‘’‚‛‹›`"}
# Punctuation that a language's orthography sets off with a space.
_SPACED = {"fr": r"^[;:!?«»‹›%]", "de": "^%"}


def find_attached_words(words: pl.DataFrame, language: str | None = None) -> pl.Series:
    """Return whether each row follows the previous one without a space.

    `words` has `text` and `word` in reading order, and optionally `page` and `BOX`. The boxes decide where they leave
    gaps between ordinary words. Otherwise closing punctuation attaches to the left, and opening punctuation to the
    right.
    """
    word, previous = pl.col("word"), pl.col("word").shift()
    is_clitic = word.str.contains(_CLITIC) | (previous.is_in(["'", "’"]) & ("'" + word).str.contains(_CLITIC))
    words = words.with_columns(is_punctuation=word.str.contains(_PUNCTUATION).fill_null(False), is_clitic=is_clitic)
    if not (words["is_punctuation"] | words["is_clitic"]).any() and not _has_boxes(words):
        return pl.repeat(False, words.height, eager=True)
    opens_quote, closes_quote = _classify_quotes(words)
    is_mark = pl.col("is_punctuation")
    if language in _SPACED:
        is_mark &= ~word.str.contains(_SPACED[language])
    is_apostrophe = word.is_in(["'", "’"]) & pl.col("is_clitic").shift(-1).fill_null(False)
    closes = is_mark & (word.str.contains(_CLOSING) | (word == "%") | pl.Series(closes_quote) | is_apostrophe)
    opens = is_mark & (word.str.contains(_OPENING) | pl.Series(opens_quote))
    is_attached = closes | opens.shift() | pl.col("is_clitic")
    if _has_boxes(words):
        # Boxes that touch after a comma or between two words are measurement error, so only these rows may attach.
        may_attach = is_attached | pl.col("is_punctuation") | previous.str.contains(r"[^\p{L}\p{N},.;:!?)\]]$")
        is_attached = may_attach & _detect_touching_boxes().fill_null(is_attached)
    is_attached &= (pl.col("text") == pl.col("text").shift()) & word.is_not_null() & previous.is_not_null()
    return words.select(is_attached.fill_null(False)).to_series()


def join_attached_words(words: pl.DataFrame, is_attached: pl.Series) -> tuple[pl.DataFrame, pl.Series]:
    """Return `text` and `word` with the attached rows concatenated, and each input row's index in that table."""
    group_index = (~is_attached).cum_sum().cast(pl.Int64).alias("group_index") - 1
    groups = words.select("text", "word").with_columns(group_index).group_by("group_index", maintain_order=True)
    return groups.agg(pl.col("text").first(), pl.col("word").str.join("", ignore_nulls=False)), group_index


def _has_boxes(words: pl.DataFrame) -> bool:
    return all(name in words and words[name].count() for name in BOX)


def _detect_touching_boxes() -> pl.Expr:
    """Return whether each box touches the previous one: null across lines, and on pages whose boxes have no gaps."""
    left, top, right, bottom = map(pl.col, BOX)
    is_same_line = (top < bottom.shift()) & (bottom > top.shift()) & (pl.col("page") == pl.col("page").shift())
    gap = pl.max_horizontal(left - right.shift(), left.shift() - right)  # in either reading direction
    character_width = ((right - left) / pl.col("word").str.len_chars()).median().over("text", "page")
    is_word = ~pl.col("is_punctuation") & ~pl.col("is_clitic").fill_null(False)
    word_gap = gap.filter(is_same_line & is_word & is_word.shift()).median().over("text", "page")
    # Boxes of successive lines may overlap vertically. A return sweep is far wider than a space.
    is_adjacent = is_same_line & (gap < 10 * word_gap)
    return pl.when(is_adjacent & (word_gap >= MIN_WORD_GAP * character_width)).then(gap < MAX_TOUCHING_GAP * word_gap)


def _classify_quotes(words: pl.DataFrame) -> tuple[Flags, Flags]:
    """Return whether each row is an opening quote, and whether it is a closing one.

    The shape does not tell: “ opens in English and closes in German, and " does both. So quotes are paired within a
    text, including those that are part of a word.
    """
    is_opening, is_closing = np.zeros((2, words.height), bool)
    tex_quotes = {"``": "„", "''": '"'}
    rows = words.select("text", pl.col("word").str.replace_many(tex_quotes), "is_punctuation").with_row_index()
    for marks in _QUOTES.values():
        word = pl.col("word")
        quotes = rows.with_columns(
            is_leading=word.str.contains(rf"^\W*[{marks}]"),
            is_trailing=word.str.contains(rf"[{marks}]\W*$"),
            is_apostrophe=words["is_clitic"] | (words["is_clitic"].shift(-1) & word.is_in(["'", "’"])),
        ).filter(pl.col("is_leading") | pl.col("is_trailing"), ~pl.col("is_apostrophe").fill_null(False))
        quotes = quotes.with_columns(is_last=pl.col("text").is_last_distinct())
        is_open = False
        for row in quotes.iter_rows(named=True):
            if row["is_punctuation"]:
                is_open = _opens_quotation(row["word"], is_open, row["is_last"])
                (is_opening if is_open else is_closing)[row["index"]] = True
            else:
                is_open = not row["is_trailing"]
            is_open &= not row["is_last"]
    return is_opening, is_closing


def _opens_quotation(quote: str, is_open: bool, is_last: bool) -> bool:
    if quote[-1] in "„‚":
        return True
    if quote[0] in ",.;:!?" or (quote[0] in "”’" and (is_open or is_last or quote[0] == "’")):
        return False
    # An unpaired ' is a possessive, as in: the boys ' hats.
    return not is_open and not (is_last and quote == "'")
