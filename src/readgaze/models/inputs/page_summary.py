"""The inputs of BEyeLSTM (Reich et al. 2022), whose fourth subnet sees a summary of the whole page."""

from dataclasses import replace

import numpy as np
import polars as pl

from readgaze.models.inputs.blocks import Block, Inputs
from readgaze.models.inputs.fixations import WORD_CLASSES, fixation_inputs
from readgaze.models.material import Material

GRID = 64  # pixels
DURATIONS = ["first_fixation_duration", "total_duration"]
COUNTS = ["regression_out_full_count", "progression_out_count"]
PROPERTIES = ["surprisal", "left_dependents", "right_dependents", "head_distance"]
CLASSES = {
    **{name: pl.col("simple_pos") == name for name in WORD_CLASSES},
    "content": pl.col("content_word") == 1,
    "function": pl.col("content_word") == 0,
}


def beyelstm_inputs(material: Material, features: str) -> Inputs:
    inputs = fixation_inputs(material, "reduced", off_text=True)
    if features == "reduced":
        return inputs
    summary = pl.DataFrame({"path": np.arange(len(inputs.size))})
    for part in (_counts(material), _entropy(material), _class_means(material)):
        summary = summary.join(part, on="path", how="left", maintain_order="left")
    # Rounding hides the order in which threads added things up.
    block = Block.of(summary.select(pl.exclude("path").cast(pl.Float64).round(6)))
    return replace(inputs, blocks=inputs.blocks | {"global": block})


def _counts(material: Material) -> pl.DataFrame:
    rows = material.measures(["skipped"])
    rows = rows.with_columns(material.words["complete"].gather(rows["row"]))
    words = pl.when(pl.col("complete").all()).then(pl.len())
    return rows.group_by("path").agg(words=words, fixated_words=(pl.col("skipped") == 0).sum())


def _entropy(material: Material) -> pl.DataFrame:
    cells = material.paths.fixations.select(pl.col("x", "y") // GRID, path=material.paths.path).drop_nulls()
    return cells.group_by("path", "x", "y").len().group_by("path").agg(entropy=pl.col("len").entropy(base=2))


def _class_means(material: Material) -> pl.DataFrame:
    rows = _fixated_words(material)
    # Dividing by the mean of the word's own part of speech, as the paper also does, gives 1 for every class.
    relative = {
        f"{name}_by_{peer}": pl.when(pl.col(peer).is_not_null()).then(pl.col(name) / pl.mean(name).over("path", peer))
        for name in DURATIONS
        for peer in ("sentence", "length")
    }
    names = [*DURATIONS, *relative, "incoming", *COUNTS, "length", *PROPERTIES, "x", "y"]
    classes = CLASSES if rows["simple_pos"].count() else {"any": pl.col("row") >= 0}
    means = {f"{name}_of_{kind}": pl.col(name).filter(own).mean() for kind, own in classes.items() for name in names}
    return rows.with_columns(**relative).group_by("path").agg(**means)


def _fixated_words(material: Material) -> pl.DataFrame:
    """A row per reading and fixated word, with the place of its first fixation and the saccade to that."""
    paths, known = material.paths, material.annotations
    distance = (pl.col("x").diff() ** 2 + pl.col("y").diff() ** 2).sqrt()
    fixations = paths.fixations.select("x", "y", incoming=pl.when(pl.Series(paths.follows)).then(distance))
    slots, first = np.unique(paths.slot, return_index=True)
    rows = material.measures([*DURATIONS, *COUNTS])[slots[slots >= 0]].hstack(fixations[first[slots >= 0]])
    kinds = dict.fromkeys([*PROPERTIES, "sentence", "content_word"], pl.Float64) | {"simple_pos": pl.String}
    words = material.words.select(
        "length", *(known[name] if name in known else pl.lit(None, kind).alias(name) for name, kind in kinds.items())
    )
    return rows.hstack(words[rows["row"]])
