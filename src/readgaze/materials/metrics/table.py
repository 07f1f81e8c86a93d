"""From tokens to counts by sentence, and from those to a row of metrics for each text."""

import polars as pl

from readgaze.materials.metrics.cohesion import cohesion
from readgaze.materials.metrics.names import CLAUSE_COUNTS, METRICS, SPREAD
from readgaze.materials.metrics.phrases import frazier_scores, yngve_depths
from readgaze.materials.metrics.roles import feature
from readgaze.materials.metrics.syllables import syllables

COUNTED = [
    *("noun", "verb", "adjective", "adverb", "pronoun", "preposition", "conjunction", "punctuation"),
    *("clause", "subordinate", "non_finite", "relative", "passive", "apposition", "reordered"),
]
PER_CLAUSE = {
    "non_svo_ratio": "reordered",
    "passive_ratio": "passive",
    "relative_clauses": "relative",
    "subordinate_clauses": "subordinate",
    "infinite_subordinate_clauses": "non_finite",
    "coordinate_conjunctions_per_clauses": "conjunction",
    "apposition_per_clause": "apposition",
}
PER_WORD = {
    "punctuation_ratio": "punctuation",
    "adjective_ratio": "adjective",
    "adverbs": "adverb",
    "noun_ratio": "noun",
    "verbs": "verb",
    "pronoun_ratio": "pronoun",
}
DECIMALS = 6


def by_sentence(tokens: pl.DataFrame) -> pl.DataFrame:
    """`tokens` have their roles. A sentence without a word is left out."""
    head, here = tokens["head"].to_numpy(), pl.int_range(pl.len())
    heads_clause = tokens["first_verb"].is_not_null().to_numpy()
    frazier, word = pl.col("frazier"), pl.col("is_word")
    tokens = tokens.with_columns(
        yngve=yngve_depths(head),
        frazier=frazier_scores(head, heads_clause),
        distance=(pl.col("head") - here).abs() * word,
        main_verb=pl.when(pl.col("head") == here).then(pl.col("first_verb")),
        # A written word counts once, also where the parser cuts it in two.
        written=word & pl.when(word).then("word").is_first_distinct(),
        at=here,
    )
    sentences = tokens.group_by("sentence", maintain_order=True).agg(
        pl.col("text").first(),
        pl.col(*COUNTED, "distance").sum().cast(pl.Int64),
        pl.col("yngve").mean(),
        (frazier + frazier.shift(fill_value=0) + frazier.shift(2, fill_value=0)).max(),
        words=pl.col("written").sum().cast(pl.Int64),
        tokens=word.sum(),
        before=(pl.col("written") & (pl.col("at") < pl.col("main_verb").min())).sum(),
    )
    return sentences.filter(pl.col("words") > 0)


def by_text(tokens: pl.DataFrame, language: str) -> pl.DataFrame:
    """`text` and the metrics. Every text needs a word."""
    texts = by_sentence(tokens).group_by("text", maintain_order=True).agg(_of_sentences())
    texts = texts.join(_of_tokens(tokens, language), on="text", how="left", maintain_order="left")
    texts = texts.hstack(cohesion(tokens, texts.select("text", "sentences")))
    values = pl.col(pl.Float64)
    return texts.select("text", *METRICS).with_columns(
        pl.when(values.is_finite()).then(values.round(DECIMALS)).otherwise(0)
    )


def _of_sentences() -> list[pl.Expr]:
    length, clauses = pl.col("words"), pl.col("clause")
    shares = {kind: pl.col(kind) / pl.col("tokens") for kind in ["adjective", *SPREAD]}
    metrics = {
        "words": length.sum(),
        "sentences": pl.len().cast(pl.Int64),
        "words_per_sentence": length.mean(),
        "sentence_length_max": length.max(),
        "sentence_length_min": length.min(),
        "sentence_length_standard_deviation": length.std(ddof=0),
        "yngve": pl.col("yngve").mean(),
        "frazier": pl.col("frazier").mean(),
        "dep_distance": pl.col("distance").mean(),
        "words_before_main_verb": pl.col("before").mean(),
        "clauses_per_sentence": clauses.mean(),
        **{name: (clauses.clip(0, len(CLAUSE_COUNTS) - 1) == n).mean() for n, name in enumerate(CLAUSE_COUNTS)},
        **{name: pl.col(role).sum() / clauses.sum() for name, role in PER_CLAUSE.items()},
        **{name: pl.col(role).sum() / pl.col("tokens").sum() for name, role in PER_WORD.items()},
        **{f"{kind}s_standard_deviation": share.std(ddof=0) for kind, share in shares.items()},
        **{f"{kind}s_max": shares[kind].max() for kind in SPREAD},
        **{f"{kind}s_min": shares[kind].min() for kind in SPREAD},
    }
    return [value.alias(name) for name, value in metrics.items()]


def _of_tokens(tokens: pl.DataFrame, language: str) -> pl.DataFrame:
    def diversity(role: str, spelling: str = "form") -> pl.Expr:
        return pl.col(spelling).filter(role).n_unique() / pl.col(role).sum()

    tense = pl.concat_str(feature("Mood").fill_null("Ind"), feature("Tense"), ignore_nulls=True)
    tokens = tokens.with_columns(
        syllables=syllables(pl.col("form"), language),
        tense=pl.when(pl.col("verb") & (pl.col("verb_form") == "Fin")).then(tense),
    )
    return tokens.group_by("text").agg(
        punctuation_diversity=diversity("punctuation"),
        preposition_diversity=diversity("preposition"),
        relative_pronouns_diversity_ratio=diversity("relative", "lemma"),
        verbal_time_moods_diversity=pl.col("tense").drop_nulls().n_unique().cast(pl.Int64),
        syllables_per_content_word=pl.col("syllables").filter("content").mean(),
    )
