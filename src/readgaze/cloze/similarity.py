"""The two sources of Leal et al.'s hybrid method: a masked model, and static vectors for the words that it lacks."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from readgaze.annotation.embeddings import static_vectors
from readgaze.annotation.languages import MULTILINGUAL, Language
from readgaze.annotation.lm.hub import ModelFiles, find_model
from readgaze.arrays import Floats, Singles
from readgaze.extras import require
from readgaze.files import PathLike
from readgaze.io.downloads import Unavailable
from readgaze.messages import Notes, ReadgazeError, count


def find_masked(given: PathLike | None, language: Language, otherwise: str, notes: Notes) -> ModelFiles:
    """Return the model `given`, or the language's default. If that cannot be downloaded or loaded, use XLM-R."""
    require("text", "A masked language model", ["transformers", "torch"], otherwise)
    from readgaze.annotation.lm.masked import load_masked

    if not given and language.masked_model != MULTILINGUAL:
        try:
            files = find_model(language.masked_model, notes, "--masked-model")
            load_masked(files)  # cached for the caller
        except ReadgazeError as error:
            notes.warn(f"the masked model is {MULTILINGUAL}, since the default is unusable. {error}")
        else:
            return files
    try:
        return find_model(given or MULTILINGUAL, notes, "--masked-model")
    except Unavailable as error:
        raise Unavailable(f"{error} {otherwise}") from None


@dataclass(frozen=True)
class Static:
    """Vectors for some words, with zeros where the source has none."""

    name: str
    words: pl.Series
    values: Singles

    @classmethod
    def read(cls, source: PathLike, words: pl.Series, notes: Notes) -> Static:
        types = words.drop_nulls().unique().sort()
        found = static_vectors(types.to_frame("word"), source, notes)
        if found is None:
            raise ReadgazeError(f"--vectors {source} is no file in word2vec format, and no spaCy pipeline. Check it.")
        name, _, values = found
        if not (known := int(np.isfinite(values[:, 0]).sum())):
            raise ReadgazeError(f"{name} has a vector for none of the words. Give --vectors of the texts' language.")
        line = f"Static vectors: {name}, for {known:,} of {count(len(types), 'different word')}"
        (notes.say if 2 * known > len(types) else notes.warn)(line)
        return cls(name, types, np.nan_to_num(values))

    def of(self, words: pl.Series) -> Singles:
        rows: Singles = self.values[self.words.search_sorted(words.fill_null("")).to_numpy()]
        rows[words.is_null().to_numpy()] = 0
        return rows


def hybrid(distances: Floats, cosine: Floats) -> Floats:
    """From 0 to 1: the masked model's distance against the largest of them, and where it has none, the cosine."""
    largest = np.nanmax(distances, initial=0) or 1
    return np.where(np.isnan(distances), cosine.clip(0, 1), 1 - distances / largest)
