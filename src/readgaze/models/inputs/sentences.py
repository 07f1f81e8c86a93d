"""The inputs of Duan et al.'s two models: a sentence's text, its reading speed, and its words' reading times."""

from dataclasses import replace

import numpy as np
import polars as pl

from readgaze.messages import ReadgazeError, choose, count, listing
from readgaze.models.features import FEATURES, TEXT_PROPERTIES, Readings
from readgaze.models.features import feature_set as family_features
from readgaze.models.inputs.blocks import Block, Inputs, one_hot
from readgaze.models.material import Material
from readgaze.study import PAGE

TEXT, SPEED = "text", "text+speed"
SETS = ["all", TEXT, SPEED, f"{SPEED}+eye"]
REGRESSION_SETS = [*SETS, f"{SPEED}+target", f"{SPEED}+global"]
TIMES = ["first_fixation_duration", "gaze_duration", "go_past_duration", "total_duration"]
EVENTS = ["skipped", "fixation_count", "first_pass_regression", "regression_in"]
OF_SPEED, GLOBAL = family_features("speed")[1], family_features("measures+lexical+linguistic")[1]


def feature_set(name: str, sets: list[str]) -> str:
    """`Text + Speed + Eye (target)` is `text+speed+target`, and `(both)` adds nothing."""
    parts = name.casefold().replace("(", "+").replace(")", "").replace(" ", "").split("+")
    parts = [part for part in parts if part != "both" and not (part == "eye" and parts[-1] in ("target", "global"))]
    return choose("+".join(parts), sets, "feature set")


def summaries(readings: Readings, names: list[str]) -> Block:
    # Up to model format version 4, time_per_word belonged to the speed family.
    legacy_names = ("time_per_word",) if "time_per_page_word" in names else ()
    table = pl.DataFrame(readings.features, schema=list(FEATURES), orient="row").select(*names, *legacy_names)
    return replace(Block.of(table), legacy_names=legacy_names)


def text_properties(readings: Readings) -> Block:
    pages = readings.keys.join(readings.pages, on=PAGE, how="left", maintain_order="left")
    conditions = one_hot(pages["condition"], pages["condition"].drop_nulls().unique().sort().to_list())
    return Block.of(pages.select(pl.col(TEXT_PROPERTIES).name.prefix("text_"), *conditions))


def regression_inputs(material: Material, readings: Readings, features: str) -> Inputs:
    """A row per reading. Where a page has several targets, their mean."""
    rows, marked = _word_measures(material), material.targets
    if features.endswith("target") and marked.is_empty():
        raise ReadgazeError("no word is marked as a target. Give --words a column `target` with 1 for each.")
    properties = marked.drop("row", "word", "neighbour").columns
    means = (
        rows.join(marked, on="row", maintain_order="left").group_by("path").agg(pl.mean(*properties, *TIMES, *EVENTS))
    )
    means = pl.DataFrame({"path": np.arange(readings.keys.height)}).join(
        means, on="path", how="left", maintain_order="left"
    )

    def of_target(names: list[str]) -> Block:
        return Block.of(means.select(pl.col(names).name.prefix("target_")))

    blocks = {"text": text_properties(readings), "target_text": of_target(properties)}
    if features != TEXT:
        blocks["speed"] = summaries(readings, OF_SPEED)
    if features not in (TEXT, SPEED, f"{SPEED}+global"):
        blocks["target_eye"] = of_target([*TIMES, *EVENTS])
    if features not in (TEXT, SPEED, f"{SPEED}+target"):
        blocks["global"] = summaries(readings, GLOBAL)
    return Inputs(blocks, remarks=_remarks(material, marked))


def _remarks(material: Material, marked: pl.DataFrame) -> tuple[str, ...]:
    if marked.is_empty():
        return ("no target features, as the words have no column `target` that marks one",)
    read = material.keys["text"].unique().sort()
    remarks = []
    if len(unmarked := read.filter(~read.is_in(material.words["text"].gather(marked["row"]).implode()))):
        remarks.append(f"no target is marked in {count(len(unmarked), 'text')} ({listing(unmarked, 4)})")
    if len(alone := marked.filter(~pl.col("has_neighbour"))["word"]):
        remarks.append(f"no commoner neighbour was found for {count(len(alone), 'target')} ({listing(alone, 4)})")
    return tuple(remarks)


def word_inputs(material: Material, readings: Readings, features: str) -> Inputs:
    """A step per word."""
    rows, vectors = _word_measures(material), material.vectors
    blocks = {"embeddings": Block.of_vectors(vectors.values, rows["row"].to_numpy())}
    if features != TEXT:
        blocks["speed"] = summaries(readings, OF_SPEED)
    if features not in (TEXT, SPEED):
        blocks["times"] = Block.of(rows.select(*TIMES, "skipped"), np.arange(rows.height))
    return Inputs(blocks, np.bincount(rows["path"], minlength=readings.keys.height), vectors=vectors.source)


def _word_measures(material: Material) -> pl.DataFrame:
    """Times are logarithms, and unknown for a skipped word."""
    rows = material.measures([*TIMES, *EVENTS]).sort("path", "row")
    return rows.with_columns(pl.when(pl.col(name) > 0).then(pl.col(name).log()) for name in TIMES)
