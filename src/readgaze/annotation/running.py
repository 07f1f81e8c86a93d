"""From the words on the screen to running text.

A piece is what stands between spaces on the screen. Most pieces are whole words, but a broken word has two, and an
area may hold several.
"""

from dataclasses import dataclass

import polars as pl

from readgaze.annotation.frequencies import Frequencies
from readgaze.annotation.languages import Language
from readgaze.gaze.units import given_sentences
from readgaze.study.keys import BOX
from readgaze.text.lexical import ALPHANUMERIC
from readgaze.text.sentences import may_end_sentence, surely_ends_sentence
from readgaze.text.spacing import find_attached_words, join_attached_words
from readgaze.text.typography import INVISIBLE, LIGATURES

_HYPHEN = "[-\u2010\u00ad¬]"
_INVISIBLE = rf"[{INVISIBLE}\p{{Cc}}]"
VERY_COMMON = 6.0  # Zipf
SURELY_A_WORD = 3.5  # "here-" "in" is "herein", but "long-" "term" is no "longterm"
SOLID_MARGIN = 1.5  # a rarer word counts if it is at most this much rarer than one of its parts


@dataclass(frozen=True)
class RunningText:
    pieces: pl.DataFrame  # `row` on the screen, text, page, piece, `space` before it, and `whole`: its row in `words`
    words: pl.DataFrame  # text, paragraph, word, first_page, last_page, `opens` a sentence or null, broken_word

    @classmethod
    def of(cls, screen: pl.DataFrame, language: Language, frequencies: Frequencies) -> RunningText:
        """`screen` comes from `screen_of`. The text revision is that of `frequencies`."""
        pieces = (
            screen.with_row_index("row")
            .with_columns(piece=pl.col("word").str.normalize("NFC").str.extract_all(r"[^\s\p{Cc}]+"))
            .explode("piece")
            .filter(pl.col("piece").str.replace_all(_INVISIBLE, "") != "")
        )
        pieces = _joined(pieces, language, frequencies)
        first = pl.col("text").is_first_distinct()
        turned = pl.col("first_page") != pl.col("last_page").shift()
        numbered_anew = pl.col("sentence").is_not_null() & turned & surely_ends_sentence().shift()
        numbers_an_item = (first | _changes("paragraph")) & pl.col("word").str.contains(r"^\d{1,2}\.$")
        opens = (
            pl.when(first | _changes("sentence") | _changes("paragraph") | numbered_anew)
            .then(True)
            .when(pl.col("sentence").is_not_null() | numbers_an_item.shift())
            .then(False)
        )
        pieces = pieces.with_columns(
            pl.col("piece").str.replace_all(_INVISIBLE, ""), whole=(~pl.col("continues")).cum_sum().cast(pl.Int64) - 1
        )
        is_attached = _find_attached_pieces(pieces, language) if frequencies.revision > 1 else False
        pieces = pieces.with_columns(is_attached=is_attached).with_columns(
            space=~pl.col("continues") & ~pl.col("is_attached") & language.spaced
        )
        words = pieces.group_by("whole", maintain_order=True).agg(
            pl.col("text", "sentence", "paragraph", "is_attached").first(),
            word=pl.col("piece").str.join(""),
            first_page=pl.col("page").first(),
            last_page=pl.col("page").last(),
            broken_word=pl.len() > 1,
        )
        words = words.with_columns(opens=opens, is_word=pl.col("word").str.contains(ALPHANUMERIC))
        if words["is_attached"].any():
            words = words.with_columns(pl.col("opens").fill_null(_find_sentence_starts(words)))
        return cls(
            pieces.select("row", "text", "page", "piece", "space", "whole"),
            words.drop("whole", "sentence", "is_attached"),
        )


def screen_of(words: pl.DataFrame) -> pl.DataFrame:
    """Text, page, word, its box, and the user's `sentence` and `paragraph`, or nulls."""
    optional = {**dict.fromkeys(BOX, pl.Float64), "paragraph": pl.String, "recovered": pl.Boolean}
    return words.select(
        "text",
        "page",
        pl.col("word").str.replace_many(LIGATURES),
        *((pl.col(name) if name in words else pl.lit(None)).cast(kind).alias(name) for name, kind in optional.items()),
        sentence=pl.lit(given_sentences(words)).cast(pl.String),
    )


def _find_attached_pieces(pieces: pl.DataFrame, language: Language) -> pl.Series:
    """Return whether each piece follows the previous one without a space. Spaces within an area or a word stay."""
    is_attached = find_attached_words(pieces.with_columns(word="piece"), language.code)
    return pieces.select(
        is_attached & (pl.col("row").diff() == 1).fill_null(False) & ~_changes("paragraph")
    ).to_series()


def _find_sentence_starts(words: pl.DataFrame) -> pl.Series:
    """Return whether each row starts a sentence, judged with its attached punctuation. Null leaves it undecided."""
    joined, group_index = join_attached_words(words, words["is_attached"])
    is_start = pl.when(surely_ends_sentence()).then(True).when(~may_end_sentence()).then(False).shift()
    starts = joined.select(is_start).to_series().gather(group_index)
    follows_attached = pl.col("is_attached").shift()
    return words.select(pl.when("is_attached").then(False).when(follows_attached).then(starts)).to_series()


def _changes(column: str) -> pl.Expr:
    return pl.col(column).ne_missing(pl.col(column).shift())


def _joined(pieces: pl.DataFrame, language: Language, frequencies: Frequencies) -> pl.DataFrame:
    """Marks the pieces that continue the one before, and takes out the hyphens that only broke a line."""
    piece, following = pl.col("piece"), pl.col("piece").shift(-1)
    middle = (pl.col("top") + pl.col("bottom")).shift(-1) / 2
    ends = pieces.with_row_index("at").select(
        "at",
        left=piece.str.extract(rf"([\p{{L}}\p{{M}}\p{{N}}]+){_HYPHEN}$"),
        right=following.str.extract(rf"^{_HYPHEN}?([\p{{L}}\p{{M}}\p{{N}}]+)"),
        bare=following.str.contains(r"^\w+\W*$"),
        soft=piece.str.contains("[\u00ad¬]$"),
        doubled=following.str.contains(f"^{_HYPHEN}"),  # Portuguese repeats a word's own hyphen on the next line
        in_line=(middle.is_between("top", "bottom") & ~_changes("page").shift(-1)).fill_null(False),
        adjacent=~(_changes("text") | _changes("paragraph")).shift(-1) & (pl.col("row").diff().shift(-1) <= 1),
    )
    ends = ends.drop_nulls(["left", "right"]).filter("adjacent")
    joins = solid = ends["at"].implode()
    if ends.height:
        ends = _judged(ends, language, frequencies)
        joins, solid = (ends.filter(column)["at"].implode() for column in ("joins", "solid"))
    at = pl.int_range(pl.len())
    return pieces.with_columns(
        piece=pl.when(at.is_in(solid)).then(piece.str.head(-1)).otherwise(piece),
        continues=at.is_in(joins).shift(fill_value=False),
    )


def _judged(ends: pl.DataFrame, language: Language, frequencies: Frequencies) -> pl.DataFrame:
    """Whether each piece with a closing hyphen `joins` the next, and whether it does so `solid`, without it."""
    left, right = ends["left"], ends["right"]
    zipf = {
        name: frequencies.of(words).fill_null(0) for name, words in {"a": left, "b": right, "ab": left + right}.items()
    }
    rarer = pl.min_horizontal(zipf["a"], zipf["b"])
    known = (zipf["ab"] > 0) & (pl.lit(zipf["ab"]) >= (rarer - SOLID_MARGIN).clip(upper_bound=SURELY_A_WORD))
    lower = right.str.contains(r"^\p{Ll}")
    letters = (left + right).str.contains(r"^[\p{L}\p{M}]+$") & (lower | left.str.contains(r"^\p{Lu}{2,}$"))
    solid = letters & ~pl.col("in_line") & (known | lower & ((rarer == 0) | language.closed_compounds))
    common = (zipf["b"] >= VERY_COMMON) & ~right.is_in(language.endings.split())
    suspended = pl.col("bare") & (common | right.is_in(language.conjunctions.split())) & ~(solid & known)
    return ends.with_columns(
        joins=~suspended | pl.col("soft"), solid=solid & ~suspended | pl.col("soft") | pl.col("doubled")
    )
