"""The features that come from counting over a parse: by word, by sentence and by text."""

import polars as pl

from readgaze.annotation.columns import FUNCTION, SIMPLE_POS
from readgaze.annotation.frequencies import Frequencies
from readgaze.text.lexical import ALPHANUMERIC

SENTENCE = ["text", "sentence"]

_word, _content, _term = pl.col("is_word"), pl.col("content_word"), pl.col("term")


def summarised(words: pl.DataFrame, frequencies: Frequencies) -> pl.DataFrame:
    """Parsed words with all the columns of `syntax`. Punctuation that stands alone is not counted as a word."""
    simple = pl.when(_word).then(pl.col("pos").replace_strict(SIMPLE_POS, default=None)).fill_null(FUNCTION)
    words = words.with_columns(
        simple_pos=simple,
        content_word=simple != FUNCTION,
        # A lemma that no list has is most often the pipeline's mistake.
        lemma_frequency=pl.when(_word)
        .then(frequencies.of(words["lemma"]).replace(0, None))
        .fill_null(pl.col("frequency")),
        term=pl.when(_word).then(pl.col("lemma").str.to_lowercase()),
        sentence=pl.col("opens").cum_sum().over("text"),
    )
    words = _in_tree(words.with_columns(word_in_sentence=pl.int_range(1, pl.len() + 1).over(SENTENCE)))
    words = words.join(_sentences(words), on=SENTENCE, how="left", maintain_order="left")
    words = words.join(_texts(words), on="text", how="left", maintain_order="left")
    similarity = pl.when(pl.col("sentence") > 1).then("semantic_similarity")
    return words.with_columns(tf_idf=_tf_idf(), semantic_similarity=similarity)


def _in_tree(words: pl.DataFrame) -> pl.DataFrame:
    step, at = pl.col("to_head").cast(pl.Int64), pl.int_range(pl.len())
    dependents = words.select(head=at + step, left=_word & (step > 0), right=_word & (step < 0)).group_by("head").sum()
    counts = words.select(head=at).join(dependents, on="head", how="left", maintain_order="left").fill_null(0)
    passed = _word.cum_sum().cast(pl.Int64)
    return words.with_columns(
        head=pl.when(step != 0).then(pl.col("word_in_sentence") + step).otherwise(0),
        head_distance=pl.max_horizontal((passed.gather(at + step) - passed).abs(), step != 0),
        left_dependents=counts["left"],
        right_dependents=counts["right"],
    )


def _per(part: pl.Expr, whole: pl.Expr) -> pl.Expr:
    return part / whole.clip(1)


def _tagged(tags: str) -> pl.Expr:
    return pl.col("pos_parts").str.count_matches(tags).sum()


def _sentences(words: pl.DataFrame) -> pl.DataFrame:
    sentences = words.group_by(SENTENCE, maintain_order=True).agg(
        sentence_length=_word.sum(),
        sentence_cut_off=pl.col("first_page").first() != pl.col("last_page").last(),
        mean_word_length=_per(pl.col("word").str.count_matches(ALPHANUMERIC).sum(), _word.sum()),
        sentence_lexical_density=_per(_content.sum(), _word.sum()),
        voice=pl.when(pl.col("passive").any()).then(pl.lit("passive")).otherwise(pl.lit("active")),
        passive_agent=pl.col("agent").any(),
        pronoun_noun_ratio=_per(_tagged("PRON"), _tagged("NOUN|PROPN")),
        determiner_noun_ratio=_per(_tagged("DET"), _tagged("NOUN|PROPN")),
        term=_term.drop_nulls().unique(),
    )
    overlap = _per(_term.list.set_intersection(_term.shift()).list.len(), _term.list.len())
    return sentences.with_columns(lexical_overlap=pl.when(pl.col("sentence") > 1).then(overlap)).drop("term")


def _texts(words: pl.DataFrame) -> pl.DataFrame:
    def type_token_ratio(which: pl.Expr) -> pl.Expr:
        return (_term.filter(which).n_unique() / which.sum()).fill_nan(None)

    return words.group_by("text").agg(
        text_words=_word.sum(),
        text_sentences=pl.col("sentence").max(),
        text_lexical_density=_per(_content.sum(), _word.sum()),
        lemma_ttr=type_token_ratio(_word),
        content_lemma_ttr=type_token_ratio(_content),
        function_lemma_ttr=type_token_ratio(_word & ~_content),
    )


def _tf_idf() -> pl.Expr:
    """With one text it would be zero throughout. A question repeats its text's words, so questions count apart."""
    texts = pl.col("text").n_unique().over("is_question")
    rarity = (texts / pl.col("text").n_unique().over("is_question", "term")).log()
    return pl.when(_word & (texts > 1)).then(pl.len().over("text", "term") / pl.col("text_words") * rarity)
