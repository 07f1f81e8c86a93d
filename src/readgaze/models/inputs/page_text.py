"""What the networks over fixations are told of a page's words, averaged over all of them, so with no gaze."""

import numpy as np
import polars as pl

from readgaze.arrays import Floats, ratio
from readgaze.models.features import Readings
from readgaze.models.inputs.blocks import Block, Inputs
from readgaze.models.inputs.fixations import word_properties
from readgaze.models.inputs.sentences import OF_SPEED, TEXT, summaries, text_properties
from readgaze.models.material import Material


def page_text_inputs(material: Material, readings: Readings, features: str, embedded: bool = False) -> Inputs:
    """Of words recovered from labels, those count that this reader fixated: they are what a network sees."""
    from scipy.sparse import csr_array

    rows = material.measures(["skipped"])
    rows = rows.filter(material.words["complete"].gather(rows["row"]) | (pl.col("skipped") == 0))
    shape = (readings.keys.height, material.words.height)
    read = csr_array((np.ones(rows.height), (rows["path"].to_numpy(), rows["row"].to_numpy())), shape)

    def means(values: Floats) -> Floats:
        return ratio(read @ np.nan_to_num(values), read @ np.isfinite(values), np.nan)

    words = pl.DataFrame([column for table in word_properties(material).values() for column in table])
    table = pl.DataFrame(means(words.cast(pl.Float64).to_numpy()).round(6), words.columns, orient="row")
    blocks = {"text": text_properties(readings), "words": Block.of(table)}
    if embedded:
        blocks["embeddings"] = Block.of_vectors(
            means(material.vectors.values.astype(np.float64)).astype(np.float32), None
        )
    return Inputs(blocks if features == TEXT else blocks | {"speed": summaries(readings, OF_SPEED)})
