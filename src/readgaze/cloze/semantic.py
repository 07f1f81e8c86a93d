"""The three semantic scores, by the hybrid method of Leal et al. (2022), section 4.3."""

import numpy as np
import polars as pl

from readgaze.annotation.cache import by_text
from readgaze.annotation.lm.hub import ModelFiles
from readgaze.arrays import Floats, Ints, cosines
from readgaze.cloze.columns import GAP, SEMANTIC, SOURCE
from readgaze.cloze.similarity import Static, hybrid
from readgaze.files import PathLike
from readgaze.messages import Notes
from readgaze.text.spacing import find_attached_words
from readgaze.text.typography import normalize_typography

CONTEXT_WORDS = 400  # no model takes more
FURTHER_MASKS = 2  # before a final full stop. With nothing after the gap, a model expects only punctuation
BLOCK = 20_000


def semantic_scores(
    words: pl.DataFrame,
    responses: pl.DataFrame,
    model: ModelFiles,
    vectors: PathLike | None,
    straight_quotes: bool,
    notes: Notes,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The words with their fit to the context, and the distinct responses with theirs and their match to the word."""
    is_gap = pl.col("Word_Cleaned").is_not_null() & (pl.col("Word_Cleaned").cum_count().over("Text_ID") > 1)
    numbered = words.with_row_index("row")
    targets = numbered.filter(is_gap).select("row", form="Word_Cleaned", target="Word_Cleaned")
    given = responses.join(numbered, on=GAP, maintain_order="left")
    asked = pl.concat([targets, given.select("row", form="Response_Cleaned", target="Word_Cleaned")])
    row = asked["row"].cast(pl.Int64).to_numpy()
    static = Static.read(vectors, pl.concat([words["Word_Cleaned"], asked["form"]]), notes) if vectors else None

    model_input = words.select(text="Text_ID", word="Word")
    model_input = model_input.with_columns(
        normalize_typography(pl.col("word")) if straight_quotes else "word",
        is_attached=find_attached_words(model_input),
    )
    below_best = _below_best(model_input, row, asked["form"], model)
    of_target = np.full(words.height, np.nan)
    of_target[row[: targets.height]] = below_best[: targets.height]
    to_context, to_target = _cosines(static, words, row, asked) if static else np.full((2, asked.height), np.nan)
    fit, match = hybrid(below_best, to_context), hybrid(np.abs(below_best - of_target[row]), to_target)
    match[(asked["form"] == asked["target"]).to_numpy()] = 1
    outside, unscored = np.isnan(below_best), np.isnan(fit)
    notes.say(
        f"Semantic scores: {model.name}. Of {asked.height:,} words and responses, {outside.sum():,} are outside its "
        f"vocabulary, and {unscored.sum():,} of those have no static vector either."
    )

    of_word = np.full(words.height, np.nan)
    of_word[row[: targets.height]] = fit[: targets.height]
    scores = zip(SEMANTIC, (of_word, match[targets.height :], fit[targets.height :]), strict=True)
    word_score, *response_scores = (pl.Series(name, values).fill_nan(None) for name, values in scores)
    source = np.where(np.isnan(of_target), "static", "masked")
    return words.with_columns(
        word_score, pl.when(word_score.is_not_null()).then(pl.Series(source)).alias(SOURCE)
    ), responses.with_columns(response_scores)


def _below_best(words: pl.DataFrame, row: Ints, forms: pl.Series, files: ModelFiles) -> Floats:
    """How far each form's logit at its gap lies below that of the likeliest word. NaN outside the vocabulary.

    `words` has `text`, `word` and `is_attached`.
    """
    from readgaze.annotation.lm.masked import load_masked

    model = load_masked(files)
    open_end = [model.tokenizer.mask_token_id] * FURTHER_MASKS + model.tokens(["."])[0]

    def work(new: pl.DataFrame) -> pl.DataFrame:
        spaced = pl.when("is_attached").then("word").otherwise(" " + pl.col("word"))
        texts = new.group_by("text", maintain_order=True).agg(word=spaced)["word"].to_list()
        contexts = [
            "".join(text[max(at - CONTEXT_WORDS, 0) : at]).lstrip() for text in texts for at in range(len(text))
        ]
        states = model.states([model.gapped(tokens, open_end) for tokens in model.tokens(contexts)])
        return pl.DataFrame([pl.Series("state", states)])

    # The states do not depend on the responses, so a run with new corrections needs no new pass.
    settings = (files, CONTEXT_WORDS, FURTHER_MASKS)
    states = by_text("masked", settings, words, work)["state"].to_numpy()
    types = forms.unique().to_list()
    tokens, spelled = dict(zip(types, model.own_tokens(types), strict=True)), forms.to_list()
    order = np.argsort(row, kind="stable")
    at_gap = np.split(order, np.searchsorted(row[order], np.arange(1, words.height)))
    distances = np.full(len(row), np.nan)
    for asked, (chances, best) in zip(at_gap, model.expectations(states), strict=True):
        for at in asked:
            if own := tokens[spelled[at]]:
                distances[at] = max(best - chances[own].max(), 0)
    return distances


def _cosines(static: Static, words: pl.DataFrame, row: Ints, asked: pl.DataFrame) -> Floats:
    """Of each form with the mean of the words before its gap, and with the word in the gap."""
    own = static.of(words["Word_Cleaned"])
    starts = np.flatnonzero(words["Text_ID"].is_first_distinct())[1:]
    contexts = np.concatenate([np.cumsum(text, axis=0) - text for text in np.split(own, starts)])
    parts = []
    for start in range(0, len(row), BLOCK):
        forms, gaps = static.of(asked["form"][start : start + BLOCK]), row[start : start + BLOCK]
        parts.append([cosines(forms, contexts[gaps]), cosines(forms, own[gaps])])
    return np.concatenate(parts, axis=1)
