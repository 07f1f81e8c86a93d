"""All that is known of some sentences before anything is learned from pairs."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from readgaze.annotation.lm.hub import ModelFiles
from readgaze.arrays import Singles
from readgaze.materials.complexity.gaze import COMMON, RAREST, GazeStage, portable
from readgaze.materials.complexity.word_norms import norm_names, with_norms
from readgaze.materials.metrics.syllables import syllables
from readgaze.materials.metrics.table import COUNTED, by_sentence, by_text
from readgaze.materials.parsing import Parser
from readgaze.messages import Notes, count
from readgaze.text.typography import normalize_typography

ORDINARY = pl.col("content") & (pl.col("pos") != "PROPN")  # a writer cannot choose a name
RARITY = ((COMMON - pl.col("zipf")).clip(lower_bound=0) * ORDINARY).alias("rare")
LENGTHINESS = ((pl.col("syllables").cast(pl.Int64) - 3).clip(lower_bound=0) * ORDINARY).alias("long")


@dataclass(frozen=True)
class Tools:
    parser: Parser
    norms: pl.DataFrame | None
    gaze: GazeStage | None
    encoder: ModelFiles | None


@dataclass(frozen=True)
class Sentences:
    contents: pl.Series  # with normalised typography
    tokens: pl.DataFrame  # `text` is the sentence's place among the contents
    features: pl.DataFrame  # a row for each, with nulls where no word has a norm
    encoder: ModelFiles | None

    @cached_property
    def encoded(self) -> list[Singles]:
        if self.encoder is None:
            return []
        from readgaze.annotation.sentence_vectors import sentence_vectors

        return sentence_vectors(self.contents, self.encoder)

    def listed(self, value: pl.Expr) -> pl.Series:
        """For each sentence, a list with the value of each token."""
        values = self.tokens.select("text", value.alias("value"))
        return values.group_by("text", maintain_order=True).agg("value")["value"]


def describe(contents: pl.Series, tools: Tools, notes: Notes) -> Sentences:
    """Each of the contents needs a word."""
    language, frequencies, revision = tools.parser.language.code, tools.parser.frequencies, tools.parser.revision
    words = pl.DataFrame({"word": contents.str.extract_all(r"\S+")}).with_row_index("text").explode("word")
    running = tools.parser.running(words.with_columns(page=1))
    tokens = with_norms(tools.parser.tokens(running), tools.norms)
    zipf, lemma_zipf = (frequencies.of(tokens[name]).clip(lower_bound=RAREST) for name in ("form", "lemma"))
    tokens = tokens.with_columns(zipf=zipf, lemma_zipf=lemma_zipf, syllables=syllables(pl.col("form"), language))
    _check(tokens, tools, notes)
    general = portable(running, language, "text", revision=revision)
    parts = [by_text(tokens, language), general, _counts(tokens), _of_words(tokens, norm_names(tools.norms))]
    parts = [part.drop("text") for part in parts] + ([tools.gaze.predict(general)] if tools.gaze else [])
    normalized = pl.select(normalize_typography(pl.lit(contents), revision)).to_series()
    return Sentences(normalized, tokens, pl.concat(parts, how="horizontal").cast(pl.Float64), tools.encoder)


def _counts(tokens: pl.DataFrame) -> pl.DataFrame:
    sums = pl.col(*COUNTED, "distance", "before").sum()
    return by_sentence(tokens).group_by("text", maintain_order=True).agg(sums)


def _of_words(tokens: pl.DataFrame, norms: list[str]) -> pl.DataFrame:
    zipf = pl.col("zipf").filter(ORDINARY)
    return tokens.group_by("text", maintain_order=True).agg(
        RARITY.sum(),
        LENGTHINESS.sum(),
        *(pl.col(name).mean() for name in norms),
        *(getattr(pl.col(name), end)().alias(f"{end} {name}") for name in norms for end in ("min", "max")),
        letters=pl.col("form").str.len_chars().sum(),
        names=(pl.col("pos") == "PROPN").sum(),
        breaks=pl.col("form").str.contains(r"^([,;:(]|--+|[–—])$").sum(),
        content_frequency=zipf.mean(),
        lowest_content_frequency=zipf.min(),
    )


def _check(tokens: pl.DataFrame, tools: Tools, notes: Notes) -> None:
    tools.parser.check_language(tokens.filter("is_word")["zipf"], notes)
    if names := norm_names(tools.norms):
        known, content = tokens.select(pl.any_horizontal(pl.col(names).is_not_null()).sum(), pl.sum("content")).row(0)
        say = notes.say if 4 * known >= content else notes.warn
        say(f"word norms are known for {known:,} of {count(content, 'content word')}.")
