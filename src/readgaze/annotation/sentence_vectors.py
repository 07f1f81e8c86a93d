"""A vector for each sentence from the lower layers of an encoder, which hold its form more than its topic."""

import numpy as np
import polars as pl

from readgaze.annotation.cache import by_word
from readgaze.annotation.lm.hub import ModelFiles
from readgaze.arrays import Singles

LAYERS = 2


def sentence_vectors(sentences: pl.Series, files: ModelFiles) -> list[Singles]:
    """The mean of the tokens' states after a quarter of the layers, and after half."""

    def work(new: list[str]) -> pl.Series:
        from readgaze.annotation.lm.encoder import encode

        return pl.Series("vector", encode(new, files))

    return np.hsplit(by_word("sentences", files, sentences, work).to_numpy(), LAYERS)
