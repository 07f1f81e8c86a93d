"""Ridge regression that averages over its penalties, each weighted by how well it cross-validates.

With a few hundred noisy labels, the single best penalty is itself mostly noise.
"""

import numpy as np

from readgaze.arrays import Floats, Ints

# Each penalty is the one that is right if the features explain this share of the variance.
EXPLAINED = np.array([0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 0.95])


def _path(gram: Floats, moments: Floats, penalties: Floats) -> Floats:
    """The coefficients for every penalty, as columns."""
    values, vectors = np.linalg.eigh(gram)
    path: Floats = vectors @ ((vectors.T @ moments)[:, None] / (values[:, None] + penalties))
    return path


def fit_ridge(x: Floats, y: Floats, weights: Floats, fold: Ints) -> tuple[Floats, Floats]:
    """The coefficients for centred, scaled `x` and centred `y`, and each row's out-of-fold prediction."""
    if not x.shape[1]:
        return np.zeros(0), np.zeros(len(y))
    penalties = x.shape[1] * (1 - EXPLAINED) / EXPLAINED
    if len(x) >= x.shape[1]:
        return _fit_penalties(x, y, weights, fold, penalties)
    # The solution lies in the row space of `x`, where the eigenproblems are smaller.
    basis = np.linalg.qr(x.T).Q
    coefficients, held_out = _fit_penalties(x @ basis, y, weights, fold, penalties)
    return basis @ coefficients, held_out


def _fit_penalties(x: Floats, y: Floats, weights: Floats, fold: Ints, penalties: Floats) -> tuple[Floats, Floats]:
    weighted = x * weights[:, None]
    gram, moments = weighted.T @ x, weighted.T @ y
    held_out = np.zeros((len(y), len(penalties)))
    for at in np.unique(fold):
        rows = fold == at
        own = weighted[rows].T
        held_out[rows] = x[rows] @ _path(gram - own @ x[rows], moments - own @ y[rows], penalties)
    errors = weights @ (held_out - y[:, None]) ** 2 + 1e-12
    support = (errors / errors.min()) ** (-weights.sum() / 2)
    support /= support.sum()
    return _path(gram, moments, penalties) @ support, held_out @ support
