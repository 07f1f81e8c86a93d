"""Sequences of fixations, with the features of Stahlhut (2023), Table 10."""

from dataclasses import replace

import numpy as np
import polars as pl

from readgaze.annotation.columns import FUNCTION, SIMPLE_POS
from readgaze.arrays import Ints
from readgaze.messages import ReadgazeError, choose, count, listing
from readgaze.models.inputs.blocks import Block, Inputs, Terms, one_hot
from readgaze.models.material import Material

WORD_CLASSES = [*dict.fromkeys(SIMPLE_POS.values()), FUNCTION]
FRAMES = 398  # the fixed length of Ahn et al.'s input
SCANPATH = ["x", "y", "duration", "pupil"]
OF_WORD = [
    *("first_fixation_duration", "total_duration", "fixation_count"),
    *("regression_in_share", "progression_out_share", "regression_out_share"),
]
ANNOTATIONS = {
    name: pl.col(name)
    for name in (
        *("sentence_length", "mean_word_length", "text_sentences", "pronoun_noun_ratio", "determiner_noun_ratio"),
        *("sentence_lexical_density", "text_lexical_density", "surprisal", "syntactic_surprisal", "lemma_ttr"),
        *("content_lemma_ttr", "function_lemma_ttr", "more_frequent_synonym", "more_frequent_homonym"),
        *("left_dependents", "right_dependents", "head_distance", "semantic_similarity", "lexical_overlap"),
        "sentence_cut_off",
    )
} | {"entity_type": pl.col("entity_type") != "none", "voice": pl.col("voice") == "passive"}

_LINGUISTIC = ["pos", "content", "linguistic"]
# The six sets of the thesis's ablation, by the blocks that they hold.
SETS = {
    "all": ["scanpath", "measures", *_LINGUISTIC],
    "no-linguistic": ["scanpath", "measures"],
    "reduced": ["scanpath", "pos", "content"],
    "scanpath": ["scanpath"],
    "measures": ["measures"],
    "linguistic": _LINGUISTIC,
}


def feature_set(name: str) -> str:
    return "+".join(
        dict.fromkeys(choose(part.replace("_", "-"), list(SETS), "feature set") for part in name.split("+"))
    )


def fixation_inputs(material: Material, features: str, off_text: bool = False) -> Inputs:
    """A step per fixation on a word, and with `off_text` for the others too."""
    if not material.has_fixations:
        raise ReadgazeError("it reads sequences of fixations, and this study has only word measures.")
    paths, wanted = material.paths, {block for part in features.split("+") for block in SETS[part]}
    if not (paths.slot >= 0).any() and wanted != {"scanpath"}:
        raise ReadgazeError("no fixation is on a word. Import with --words. Models of the scanpath alone need none.")
    kept, word = _steps(material, off_text)
    blocks = {"scanpath": Block.of(paths.fixations.select(SCANPATH), kept)} if "scanpath" in wanted else {}
    if "measures" in wanted:
        blocks["measures"] = Block.of(_measures(material), kept)
    blocks |= {name: Block.of(table, word) for name, table in word_properties(material).items() if name in wanted}
    size = np.bincount(paths.path[kept], minlength=len(paths.size))
    terms = _terms(material, word) if "linguistic" in wanted else None
    return Inputs(blocks, size, terms, _remarks(material, blocks))


def framed_inputs(material: Material, features: str) -> Inputs:
    inputs = fixation_inputs(material, features, off_text=True)
    if not (long := int((inputs.size > FRAMES).sum())):
        return inputs
    return replace(
        inputs,
        remarks=(*inputs.remarks, f"of {count(long, 'longer page')}, only the first {FRAMES} fixations are used"),
    )


def embedded_inputs(material: Material, features: str) -> Inputs:
    """With the embedding of each fixated word, if the user named a source of them."""
    inputs = fixation_inputs(material, features)
    if material.embeddings is None:
        return inputs
    block = Block.of_vectors(material.vectors.values, _steps(material, off_text=False)[1])
    return replace(inputs, blocks=inputs.blocks | {"embeddings": block}, vectors=material.vectors.source)


def _steps(material: Material, off_text: bool) -> tuple[Ints, Ints]:
    """Each step's fixation and word. A reading with none on a word keeps them all: there is no text to be off."""
    paths = material.paths
    on_text = paths.slot >= 0
    kept = np.flatnonzero(on_text | off_text | (np.bincount(paths.path, on_text) == 0)[paths.path])
    return kept, np.append(paths.slot_words(), -1)[paths.slot[kept]]


def word_properties(material: Material) -> dict[str, pl.DataFrame]:
    """The linguistic blocks, with a row per word."""
    unknown = pl.Series([None] * material.words.height, dtype=pl.String)
    pos, content = (
        material.annotations.get_column(n, default=unknown.alias(n)) for n in ("simple_pos", "content_word")
    )
    return dict(
        zip(
            _LINGUISTIC,
            (pl.DataFrame(one_hot(pos, WORD_CLASSES)), content.to_frame(), _linguistic(material)),
            strict=True,
        )
    )


def _measures(material: Material) -> pl.DataFrame:
    """Each fixation has its word's measures, and is marked if a first-pass regression starts from it."""
    paths, slot = material.paths, pl.col("slot")
    run = slot.rle_id()
    back = pl.col("follows").shift(-1) & slot.shift(-1).is_between(0, slot, closed="left")
    rows = pl.DataFrame({"slot": paths.slot, "follows": paths.follows}).with_columns(run=run, back=back)
    first_run = pl.col("run") == pl.col("run").min().over("slot")
    regression = rows.select(first_pass_regression=pl.when(slot >= 0).then(first_run & pl.col("back").fill_null(False)))
    of_word = material.measures(OF_WORD).select(OF_WORD)
    return of_word.vstack(of_word.clear(1))[np.where(paths.slot < 0, of_word.height, paths.slot)].hstack(regression)


def _linguistic(material: Material) -> pl.DataFrame:
    known, words = material.annotations, material.study.words
    frequency = known.get_column("lemma_frequency", default=material.words["frequency"]).alias("frequency")
    columns = [material.words["length"], frequency, *known.select(ANNOTATIONS[n] for n in ANNOTATIONS if n in known)]
    if "genre" in words:
        genre = words["genre"].cast(pl.String)
        columns += one_hot(genre, genre.drop_nulls().unique().sort().to_list())
    return pl.DataFrame(columns)


def _terms(material: Material, word: Ints) -> Terms | None:
    if "lemma" not in material.annotations:
        return None
    term = pl.when(pl.col("length") > 0).then(pl.col("lemma").str.to_lowercase())
    words = material.words.select("text", "length", material.annotations["lemma"]).select("text", term=term)
    share = pl.when(pl.col("term").is_not_null()).then(pl.len().over("text", "term") / pl.count("term").over("text"))
    shares = words.select(share.cast(pl.Float32)).to_series().to_numpy()
    return Terms(words["text"].to_list(), words["term"].to_list(), shares, word)


def _remarks(material: Material, blocks: dict[str, Block]) -> tuple[str, ...]:
    remarks = []
    if "scanpath" in blocks and (lacking := [name for name in SCANPATH if name not in blocks["scanpath"].names]):
        remarks.append(f"run without {listing(lacking)}, which the study lacks")
    needed = ["simple_pos", "content_word"] * ("pos" in blocks) + list(ANNOTATIONS) * ("linguistic" in blocks)
    if lacking := [name for name in needed if name not in material.annotations]:
        remarks.append(f"incomplete, for lack of {listing(lacking, 4)}. `readgaze annotate` adds these")
    return tuple(remarks)
