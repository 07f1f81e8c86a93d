"""What a parse says about each word, which may be several tokens: didn't, well-known, “yes,”."""

import numpy as np
import polars as pl

from readgaze.annotation.cache import by_text
from readgaze.annotation.clitics import without_clitics
from readgaze.annotation.columns import SIMPLE_POS
from readgaze.annotation.pipelines import Pipeline
from readgaze.annotation.tokens import parsed
from readgaze.arrays import Floats, cosines, path_sums

# English pipelines have ClearNLP's labels, German ones TIGER's, and most others those of Universal Dependencies.
PASSIVE = ["auxpass", "nsubjpass", "csubjpass", "aux:pass", "nsubj:pass", "csubj:pass"]
AGENT = ["agent", "obl:agent", "sbp"]


def parse(pipeline: Pipeline, words: pl.DataFrame) -> pl.DataFrame:
    """A row for each of the words, which have `text`, `word` and `opens`."""
    return by_text("parse", pipeline, words.select("text", "word", "opens"), lambda new: _parse(pipeline, new))


def _parse(pipeline: Pipeline, words: pl.DataFrame) -> pl.DataFrame:
    nlp = pipeline.load()
    tokens, vectors = parsed(nlp, words)
    head = tokens["head"].to_numpy()
    tokens = with_voice(without_clitics(nlp, tokens)).with_columns(
        depth=path_sums(head, (head != np.arange(len(head))).astype(np.int64)),
        head=tokens["word"].gather(head),
        semantic_similarity=_similarities(tokens, vectors),
    )
    content = pl.col("pos").is_in(list(SIMPLE_POS))
    # The main token lends the word its lemma and class, and the highest one its place in the tree.
    main = tokens.sort("word", ~pl.col("is_word"), ~content, content * pl.col("depth"), maintain_order=True)
    main = main.filter(pl.col("word").is_first_distinct())
    # A comma may hang high in the tree and says nothing of its word, but the % of 40% heads it.
    counts = tokens["is_word"] | pl.Series(np.isin(np.arange(len(head)), head))
    top = tokens.sort("word", ~pl.lit(counts), "depth", maintain_order=True)
    top = top.filter(pl.col("word").is_first_distinct())
    spoken = pl.col("is_word") | ~pl.col("is_word").any()
    together = tokens.group_by("word", maintain_order=True).agg(
        pl.col("opens", "passive", "agent").any(), pl.col("pos_parts").filter(spoken).str.join("+")
    )
    return pl.concat(
        [
            main.select(
                "pos",
                "tagger_uncertainty",
                "semantic_similarity",
                pl.col("morphology", "entity_type").replace({"": "none", "_": "none"}),
                lemma=pl.when(pl.col("is_word") & ~pl.col("lemma").is_in(["", "--"])).then("lemma").otherwise("token"),
                main_token="token",
            ),
            top.select("dependency", to_head=pl.col("head") - pl.col("word")),
            together.drop("word"),
        ],
        how="horizontal",
    )


def with_voice(tokens: pl.DataFrame) -> pl.DataFrame:
    def of_head(value: pl.Expr) -> pl.Expr:
        return value.gather(pl.col("head"))

    label, lemma = pl.col("dependency"), pl.col("lemma").str.to_lowercase()
    # TIGER has no label for the passive: it is a participle under "werden".
    participle = (label == "oc") & pl.col("morphology").str.contains("VerbForm=Part") & of_head(lemma == "werden")
    agent = label.is_in(AGENT) | (lemma == "durch") & of_head(participle)
    return tokens.with_columns(passive=label.is_in(PASSIVE) | participle | agent, agent=agent)


def _similarities(tokens: pl.DataFrame, vectors: Floats) -> pl.Series:
    """For each token, the cosine between its sentence and the one before."""
    between = cosines(vectors[1:].astype(np.float64), vectors[:-1].astype(np.float64))
    return pl.Series(np.append(np.nan, between)[tokens["opens"].cum_sum().to_numpy() - 1]).fill_nan(None)
