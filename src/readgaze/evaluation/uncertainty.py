"""An interval for each prediction of a trained model, from how its cross-validated ones turned out."""

from statistics import NormalDist

import numpy as np
import polars as pl
from scipy.special import stdtrit

from readgaze.arrays import Floats, Ints, logit, ratio, sigmoid, sums
from readgaze.evaluation.bootstrap import LEVEL, READERS_ONLY_WIDENING
from readgaze.evaluation.grid import Run
from readgaze.models.cases import Labels
from readgaze.models.catalogue import Spec
from readgaze.models.link import recalibrated
from readgaze.models.task import Task
from readgaze.splits import codes

ENDS = ["prediction_low", "prediction_high"]
STEPS = 41
SUREST = 7.0  # log odds
PRECISION = np.diag([0.1, 1.0])  # of the prior that predictions are calibrated


def bands(task: Task, run: Run, spec: Spec) -> dict[str, list[float]]:
    """`low` and `high` at some values of the `prediction`, between which `intervals` interpolates."""
    rows = np.concatenate(run.split.tests)
    predicted = np.concatenate(run.predictions[spec])
    return compute_band(task.cases.keys[rows], task.labels.take(rows), predicted, run.split.new_items)


def compute_band(keys: pl.DataFrame, labels: Labels, predicted: Floats, new_items: bool) -> dict[str, list[float]]:
    """Return the result of `bands` for the cross-validated predictions `predicted` of the cases `keys`."""
    groups, items = codes(keys["group"]), codes(keys["item"]) if new_items else None
    if labels.binary:
        columns = _compute_rate_band(logit(predicted).clip(-SUREST, SUREST), labels, groups, items)
    else:
        columns = _compute_outcome_band(predicted, labels.truth, codes(keys["reader"]), items)
    return {name: column.round(6).tolist() for name, column in zip(("prediction", "low", "high"), columns, strict=True)}


def _compute_t_quantile(clusters: Ints) -> float:
    """Return the two-sided critical value at LEVEL for a variance that is estimated from the codes `clusters`."""
    return float(stdtrit(max(clusters.max(), 1), (1 + LEVEL) / 2))


def _compute_outcome_band(predicted: Floats, truth: Floats, readers: Ints, items: Ints | None) -> tuple[Floats, ...]:
    """The quantiles of the errors, widened as a prediction interval is for the few readers and items behind them."""
    errors = truth - predicted
    variance_factor = _compute_t_quantile(readers) ** 2 * (1 + 1 / (readers.max() + 1))
    if items is not None:
        item_share = ratio(
            (np.bincount(items, errors) / np.bincount(items)).var(keepdims=True), errors.var(keepdims=True)
        ).item()
        variance_factor += min(item_share, 1) * max(_compute_t_quantile(items) ** 2 - variance_factor, 0)
    center, tails = errors.mean(), np.quantile(errors, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    offsets = center + (tails - center) * np.sqrt(variance_factor) / NormalDist().inv_cdf((1 + LEVEL) / 2)
    lowest, highest = truth.min(), truth.max()
    # The ends are linear between these points, where they reach the limits of the outcome.
    knots = np.unique(np.clip([lowest, highest, *(lowest - offsets), *(highest - offsets)], lowest, highest))
    return knots, *((knots + offset).clip(lowest, highest) for offset in offsets)


def _compute_rate_band(score: Floats, labels: Labels, groups: Ints, items: Ints | None) -> tuple[Floats, ...]:
    """The real rate at each probability, by logistic regression with errors that cluster by reader."""
    design, weights = np.column_stack([np.ones(len(score)), score]), labels.weights()
    coefficients, curvature = recalibrated(np.zeros(len(score)), score, labels.truth, weights, PRECISION)
    rate, inverse = sigmoid(design @ coefficients), np.linalg.inv(curvature)
    gradients = design * (weights * (labels.truth - rate))[:, None]
    by_group = sums(groups, gradients, int(groups.max()) + 1)
    # Residuals understate the errors of few groups, by about the leverage of each on the two coefficients.
    widening = READERS_ONLY_WIDENING * len(by_group) / max(len(by_group) - 2, 1)
    covariance = inverse @ (widening**2 * by_group.T @ by_group + PRECISION) @ inverse
    grid = np.column_stack([np.ones(STEPS), np.linspace(-SUREST, SUREST, STEPS)])
    squared_half_width = _compute_t_quantile(groups) ** 2 * np.einsum("ij,jk,ik->i", grid, covariance, grid)
    if items is not None:  # a new text is as much harder or easier than expected as the others were
        shifts = np.bincount(items, gradients[:, 0]) / (np.bincount(items, weights * rate * (1 - rate)) + 1)
        variance = (shifts @ shifts) * (len(shifts) + 1) / max(len(shifts) - 1, 1) / len(shifts)
        squared_half_width += _compute_t_quantile(items) ** 2 * variance
    center, half_width = grid @ coefficients, np.sqrt(squared_half_width)
    return sigmoid(grid[:, 1]), sigmoid(center - half_width), sigmoid(center + half_width)


def intervals(prediction: pl.Series, band: dict[str, list[float]]) -> tuple[pl.Series, pl.Series]:
    """They are stretched to hold the prediction itself."""
    own = prediction.to_numpy()
    low, high = (np.interp(own, band["prediction"], band[end]) for end in ("low", "high"))
    return pl.Series(ENDS[0], np.minimum(low, own)), pl.Series(ENDS[1], np.maximum(high, own))
