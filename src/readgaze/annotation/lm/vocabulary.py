"""What a model's tokens stand for: which ones start a word, and what class of word they start."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from readgaze.annotation.lm.network import Network
from readgaze.arrays import Flags, Floats, ratio

SPACES = ["Ġ", "▁"]  # how byte-level and SentencePiece vocabularies write a leading space
SHAPES = [r"^\p{Ll}|^\p{Lo}", r"^\p{Lu}", r"^\p{N}"]


def word_starts(network: Network) -> Flags:
    tokens = pl.Series(network.tokenizer.convert_ids_to_tokens(list(range(network.size))), dtype=pl.String)
    marked = max((tokens.str.starts_with(space).fill_null(False) for space in SPACES), key=pl.Series.sum)
    return marked.to_numpy() if marked.sum() > 1 else np.zeros(network.size, bool)


def token_classes(network: Network, starts: Flags, words: Sequence[str], weights: Floats, classes: Floats) -> Floats:
    """For each token, the classes of the words that begin with it: after a space, and then at the start of a text.

    A token that begins none of the common words counts as a rare word of its shape, and punctuation as no word.
    """
    tokenizer = network.tokenizer
    texts = pl.Series(tokenizer.backend_tokenizer.decode_batch([[at] for at in range(network.size)])).str.strip_chars()
    rare = weights <= np.quantile(weights, 0.3)
    by_shape = np.zeros((network.size, classes.shape[1]))
    for shape in SHAPES:
        alike = pl.Series(words).str.contains(shape).to_numpy()
        if alike.any():
            by_shape[texts.str.contains(shape).to_numpy()] = classes[alike & rare if any(alike & rare) else alike].mean(
                0
            )
    tables = []
    for before in ("a ", ""):
        skip = len(tokenizer.encode(before.strip(), add_special_tokens=False))
        encoded = tokenizer([before + word for word in words], add_special_tokens=False)["input_ids"]
        first = np.array([tokens[min(skip, len(tokens) - 1)] for tokens in encoded])
        table = np.zeros_like(by_shape)
        np.add.at(table, first, classes * weights[:, None])
        total = table.sum(axis=1, keepdims=True)
        same_kind = starts == (starts[first].mean() > 0.5)
        tables.append(np.where(total > 0, ratio(table, total), by_shape * same_kind[:, None]))
    return np.hstack(tables)
