"""Array types, and the few NumPy idioms that several packages need."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]


def ranges(starts: Ints, counts: Ints) -> Ints:
    """`counts[i]` consecutive numbers from each `starts[i]`, end to end."""
    numbers: Ints = np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
    return numbers


def sums(group: Ints, values: Floats, size: int) -> Floats:
    """The columns of `values`, added up per group."""
    width = values.shape[1]
    places = (group[:, None] * width + np.arange(width)).ravel()
    return np.bincount(places, values.ravel(), size * width).astype(np.float64).reshape(size, width)


def path_sums(parent: Ints, values: Ints) -> Ints:
    """The values added up from each node to its root, which is its own parent and has 0."""
    for _ in range(len(parent).bit_length()):  # each round doubles the steps taken
        values, parent = values + values[parent], parent[parent]
    return values


def path_ends(parent: Ints) -> Ints:
    """Each node's root."""
    for _ in range(len(parent).bit_length()):
        parent = parent[parent]
    return parent


def sigmoid(value: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(value / 2)


def logit(rate: Floats) -> Floats:
    return np.log(rate / (1 - rate))


def ratio(top: Floats, bottom: Floats | Ints, otherwise: float = 0.0) -> Floats:
    """A quotient, or `otherwise` where there is nothing to divide by."""
    quotient = np.full(np.broadcast(top, bottom).shape, otherwise)
    np.divide(top, bottom, out=quotient, where=bottom > 1e-12)
    return quotient


def cosines(first: Singles | Floats, second: Singles | Floats) -> Floats:
    """Row by row. NaN where a row has no vector."""
    lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    return ratio(np.einsum("ij,ij->i", first, second).astype(np.float64), lengths.astype(np.float64), np.nan)
