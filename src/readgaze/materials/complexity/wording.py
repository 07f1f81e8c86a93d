"""Counts of words, n-grams and patterns. They are hashed, so no vocabulary is learned from any fold."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from sklearn.feature_extraction import FeatureHasher

from readgaze.materials.complexity.sentences import Sentences

type Sparse = Any  # SciPy's CSR matrix

WIDTH = 2**20
LETTER_GRAMS = (3, 4, 5)


def hashed(rows: Iterable[Iterable[str]]) -> Sparse:
    """Each kind of count marks its strings, so all can share the columns."""
    return FeatureHasher(WIDTH, input_type="string", alternate_sign=False, dtype=np.float64).transform(rows)


def words(sentences: Sentences) -> Sparse:
    return hashed(sentences.listed("word " + pl.col("form")).to_list())


def lemmas(sentences: Sentences) -> Sparse:
    return hashed(sentences.listed("lemma " + pl.col("lemma")).to_list())


def word_pairs(sentences: Sentences) -> Sparse:
    forms = sentences.listed(pl.col("form")).to_list()
    return hashed((f"pair {a} {b}" for a, b in pairwise(["", *own, ""])) for own in forms)


def attachments(sentences: Sentences) -> Sparse:
    head = pl.col("head")
    parts = [pl.col("pos"), pl.col("dependency"), head > pl.int_range(pl.len()), pl.col("pos").gather(head)]
    return hashed(sentences.listed(pl.concat_str(pl.lit("under"), *parts, separator=" ")).to_list())


def letters(sentences: Sentences) -> Sparse:
    @cache
    def of_word(word: str) -> list[str]:
        return [f"letters{word[at : at + n]}" for n in LETTER_GRAMS for at in range(len(word) - n + 1)]

    def of_sentence(content: str) -> Iterator[str]:
        return (gram for word in content.split() for gram in of_word(f" {word} "))

    return hashed(map(of_sentence, sentences.contents.str.to_lowercase()))
