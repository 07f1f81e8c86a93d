"""What models take from an annotated study. A column that only has an annotation's name is left alone."""

import polars as pl

from readgaze.annotation.lm.settings import Settings
from readgaze.study import Study

# By the column that each comes from. The caps keep one odd word from deciding a page's slope.
# TF-IDF is not among them, since it depends on which other texts are in the study.
PROPERTIES = {
    "surprisal": pl.col("surprisal").clip(upper_bound=25),
    "syntactic_surprisal": pl.col("syntactic_surprisal"),
    "content_word": pl.col("content_word"),
    "head_distance": pl.col("head_distance").clip(upper_bound=10),
    "entity_type": pl.col("entity_type") != "none",
    "more_frequent_synonym": pl.col("more_frequent_synonym"),
    "sentence_length": pl.col("sentence_length").log1p(),
    "sentence_cut_off": pl.col("sentence_cut_off"),
    "voice": pl.col("voice") == "passive",
    "pronoun_noun_ratio": pl.col("pronoun_noun_ratio").log1p(),
    "lexical_overlap": pl.col("lexical_overlap"),
    "semantic_similarity": pl.col("semantic_similarity"),
    "lemma_ttr": pl.col("lemma_ttr"),
}
_MADE_BY = {
    "frequency": ("frequency", "frequencies"),
    "syntactic_surprisal": ("surprisal", "model"),
    "surprisal": ("surprisal", "model"),
    "head_distance": ("syntax", "pipeline"),
}


def filled(study: Study) -> list[str]:
    """What words recovered from labels are annotated with depends on who else read them, so they do not count."""
    listed = study.words.filter(~pl.col("recovered")) if "recovered" in study.words else study.words
    return [name for name in study.annotations if listed[name].count()]


def with_annotations(words: pl.DataFrame, study: Study) -> pl.DataFrame:
    """The study's words, already described, with its annotations for the `complete` ones."""
    known, wanted = filled(study), PROPERTIES | {"frequency": pl.col("frequency")}
    values = study.words.select(value.cast(pl.Float64) for name, value in wanted.items() if name in known)
    return words.with_columns(
        pl.when("complete").then(column).otherwise(words.get_column(column.name, default=None)) for column in values
    )


def sources(study: Study) -> dict[str, str]:
    """What made the annotations that a model rests on."""
    found, known = {}, filled(study)
    for column, (name, kind) in _MADE_BY.items():
        if column in known:
            step = study.annotations[column]
            settings = f" ({Settings(**step['settings'])})" if kind == "model" else ""
            found[name] = step["resources"][kind]["name"] + settings
    return found
