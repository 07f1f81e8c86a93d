"""From a score to a prediction: the text's base rate as an offset, and calibration."""

from dataclasses import dataclass, replace

import numpy as np

from readgaze.arrays import Floats, logit, sigmoid
from readgaze.models.cases import Cases, Labels
from readgaze.models.norms import Norms

RAREST = 0.01
PROBIT = 1.702  # makes the logistic curve stand in for the normal one
SLOPE_DOUBT = 0.25  # prior standard deviation of the calibration slope, relative to its expected value
LEAST_SLOPE = 0.1  # a negative slope would only mirror the noise of cross-validation


def _logit(rate: Floats) -> Floats:
    return logit(np.clip(rate, RAREST, 1 - RAREST))


def residuals(cases: Cases, labels: Labels) -> Floats:
    """The graded outcome less what is usual for its text or question."""
    norms = Norms.fit(labels.value[:, None], cases.cells, labels.weights())
    return labels.value - norms.of(cases.cells)[:, 0]


@dataclass(frozen=True)
class Link:
    """Turns a predicted residual into a probability, or into an outcome within the range seen."""

    base: Norms
    binary: bool
    intercept: float
    slope: float
    low: float
    high: float

    @classmethod
    def fit(cls, cases: Cases, labels: Labels, residual: Floats, score: Floats) -> Link:
        """`score` predicts `residual`, and must come from fits that did not see the case."""
        weights = labels.weights()
        base = Norms.fit(labels.truth[:, None], cases.cells, weights)
        if not labels.binary:
            prior = SLOPE_DOUBT**-2 * np.average((residual - score) ** 2, weights=weights) + 1e-12
            slope = max(float((weights @ (score * residual) + prior) / (weights @ score**2 + prior)), LEAST_SLOPE)
            return cls(base, False, 0.0, slope, float(labels.truth.min()), float(labels.truth.max()))
        base = _steadied(base, cases, labels, residual)
        rate = np.clip(base.of(cases.cells)[:, 0], RAREST, 1 - RAREST)
        # The slope that would hold if the score were a faithful estimate of the residual.
        per_point = weights @ ((labels.truth - rate) * residual) / (weights @ residual**2 + 1e-12)
        expected = max(float(per_point), 0.0) / float(np.average(rate * (1 - rate), weights=weights))
        intercept, factor = _calibrate(_logit(rate), expected * score, labels.truth, weights)
        return cls(base, True, intercept, float(expected * factor), 0.001, 0.999)

    def predict(self, cases: Cases, score: Floats) -> Floats:
        base, shift = self.base.of(cases.cells)[:, 0], self.intercept + self.slope * score
        return np.clip(sigmoid(_logit(base) + shift) if self.binary else base + shift, self.low, self.high)


def _steadied(base: Norms, cases: Cases, labels: Labels, residual: Floats) -> Norms:
    """Base rates, averaged with those that each text's mean score implies. A threshold wastes information."""
    if len(np.unique(labels.value)) <= 2 or not residual.any():
        return base
    _, first, cell = np.unique(cases.cells.code, return_index=True, return_inverse=True)
    below, above = np.full(len(first), np.nan), np.full(len(first), np.nan)
    np.fmax.at(below, cell[labels.truth == 0], labels.value[labels.truth == 0])
    np.fmin.at(above, cell[labels.truth == 1], labels.value[labels.truth == 1])
    margin = (labels.value - residual)[first] - (below + above) / 2
    implied = sigmoid(PROBIT * margin / residual.std())[:, None]
    return replace(base, means=np.where(np.isnan(implied), base.means, (base.means + implied) / 2))


def _calibrate(offset: Floats, score: Floats, truth: Floats, weights: Floats) -> tuple[float, float]:
    """Logistic regression on one score, drawn towards an intercept of 0 and a slope of 1."""
    (intercept, slope), _ = recalibrated(offset, score, truth, weights, np.diag([1.0, SLOPE_DOUBT**-2]))
    return float(intercept), max(float(slope), LEAST_SLOPE)


def recalibrated(
    offset: Floats, score: Floats, truth: Floats, weights: Floats, precision: Floats
) -> tuple[Floats, Floats]:
    """The intercept and slope by Newton's method, and the curvature there. `precision` is the prior's."""
    x, prior = np.column_stack([np.ones(len(score)), score]), np.array([0.0, 1.0])
    theta = prior
    for _ in range(50):
        p = sigmoid(offset + x @ theta)
        gradient = x.T @ (weights * (truth - p)) - precision @ (theta - prior)
        curvature = (x.T * (weights * p * (1 - p))) @ x + precision
        step = np.linalg.solve(curvature, gradient)
        theta = theta + step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 1e-9:
            break
    return theta, curvature
