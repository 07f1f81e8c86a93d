"""Metrics of one fold, for many weightings of its cases at once.

`weights` has a row per case and a column per bootstrap sample. An undefined metric is NaN.
"""

from collections.abc import Callable

import numpy as np

from readgaze.arrays import Floats, Ints, ratio

type Metric = Callable[[Floats, Floats, Floats], Floats]


def _over(top: Floats, bottom: Floats) -> Floats:
    return ratio(top, bottom, np.nan)


def mean(values: Floats, weights: Floats) -> Floats:
    total, size = np.stack([values, np.ones(len(values))]) @ weights
    return _over(total, size)


def auc(truth: Floats, prediction: Floats, weights: Floats) -> Floats:
    """The chance that a positive case outranks a negative one. A tie counts half."""
    order = np.argsort(prediction)
    positive, negative = order[truth[order] == 1], order[truth[order] == 0]
    below = np.zeros((len(negative) + 1, weights.shape[1]))
    np.cumsum(weights[negative], axis=0, out=below[1:])
    low = np.searchsorted(prediction[negative], prediction[positive], side="left")
    high = np.searchsorted(prediction[negative], prediction[positive], side="right")
    outranked = below[low] if np.array_equal(low, high) else (below[low] + below[high]) / 2
    return _over(np.einsum("ij,ij->j", weights[positive], outranked), (truth @ weights) * below[-1])


def compute_auc_within_groups(truth: Floats, prediction: Floats, weights: Floats, group: Ints) -> Floats:
    """Return the AUC over the pairs of a positive and a negative case that have the same `group` code."""
    row_count = len(truth)
    sort_key = group * row_count + np.unique(prediction, return_inverse=True)[1]
    order = np.argsort(sort_key)
    positive, negative = order[truth[order] == 1], order[truth[order] == 0]
    cumulative = np.zeros((len(negative) + 1, weights.shape[1]))
    np.cumsum(weights[negative], axis=0, out=cumulative[1:])
    group_start, tie_start, tie_end, group_end = (
        cumulative[np.searchsorted(sort_key[negative], keys[positive])]
        for keys in (group * row_count, sort_key, sort_key + 1, (group + 1) * row_count)
    )
    concordant = np.einsum("ij,ij->j", weights[positive], (tie_start + tie_end) / 2 - group_start)
    return _over(concordant, np.einsum("ij,ij->j", weights[positive], group_end - group_start))


def accuracy(truth: Floats, prediction: Floats, weights: Floats) -> Floats:
    return mean(((prediction > 0.5) == truth).astype(np.float64), weights)


def balanced_accuracy(truth: Floats, prediction: Floats, weights: Floats) -> Floats:
    said = prediction > 0.5
    hits, positives, rejections, negatives = np.stack([truth * said, truth, (1 - truth) * ~said, 1 - truth]) @ weights
    return (_over(hits, positives) + _over(rejections, negatives)) / 2


def brier(truth: Floats, prediction: Floats, weights: Floats) -> Floats:
    return mean((prediction - truth) ** 2, weights)


def log_loss(truth: Floats, prediction: Floats, weights: Floats) -> Floats:
    return mean(-np.log(np.where(truth == 1, prediction, 1 - prediction)), weights)


def rmse(truth: Floats, prediction: Floats, weights: Floats) -> Floats:
    return np.sqrt(brier(truth, prediction, weights))


def mae(truth: Floats, prediction: Floats, weights: Floats) -> Floats:
    return mean(np.abs(prediction - truth), weights)


def correlation(truth: Floats, prediction: Floats, weights: Floats) -> Floats:
    """Pearson's r. A constant prediction tells nothing, so it gets 0."""
    a, b = ((values - values.mean()) / (np.ptp(values) or 1) for values in (truth, prediction))
    size, *sums = np.stack([np.ones(len(a)), a, b, a * a, b * b, a * b]) @ weights
    mean_a, mean_b, aa, bb, ab = (_over(total, size) for total in sums)
    var_a, var_b = aa - mean_a**2, bb - mean_b**2
    r = (ab - mean_a * mean_b) / np.sqrt(np.maximum(var_a * var_b, 1e-24))
    return np.where(var_a > 1e-12, np.where(var_b > 1e-12, r, 0), np.nan)


# The first of each kind is the one by which models are compared.
BINARY: dict[str, Metric] = {
    "auc": auc,
    "accuracy": accuracy,
    "balanced_accuracy": balanced_accuracy,
    "brier": brier,
    "log_loss": log_loss,
}
GRADED: dict[str, Metric] = {"r": correlation, "rmse": rmse, "mae": mae}
CHANCE = {"auc": 0.5, "r": 0.0}
AUC_WITHIN_TEXTS = "auc_within_texts"


def bounds(metric: str) -> tuple[float, float]:
    if metric in ("rmse", "mae", "log_loss"):
        return 0.0, np.inf
    return (0.0, 1.0) if metric in [*BINARY, AUC_WITHIN_TEXTS] else (-1.0, 1.0) if metric in GRADED else (-2.0, 2.0)


def metrics_for(binary: bool) -> dict[str, Metric]:
    return BINARY if binary else GRADED


def main_metric(binary: bool) -> str:
    return next(iter(metrics_for(binary)))
