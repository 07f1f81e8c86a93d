"""Duan et al.'s logistic regression, or ridge regression for a graded outcome."""

import warnings

import numpy as np

from readgaze.arrays import Floats, sigmoid
from readgaze.models.base import State
from readgaze.models.cases import Labels
from readgaze.models.inputs.sentences import EVENTS, TIMES
from readgaze.models.tabular import Tabular

# The paper names no penalty. This one expects a standard deviation of a feature to move the log odds by 0.1.
PRIOR_VARIANCE = 0.01
INTERACTING = ["length", "frequency", "surprisal", "neighbour_frequency", "neighbour_advantage"]


class DuanRegression(Tabular):
    def columns(self, scaled: dict[str, Floats]) -> dict[str, Floats]:
        pairs = ((f"target_{eye}", f"target_{word}") for eye in [*TIMES, *EVENTS] for word in INTERACTING)
        return scaled | {f"{a} × {b}": scaled[a] * scaled[b] for a, b in pairs if a in scaled and b in scaled}

    def learn(self, names: list[str], table: Floats, labels: Labels) -> State:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression, Ridge

        logistic = LogisticRegression(alpha=1 / PRIOR_VARIANCE, solver="newton-cholesky", tol=1e-8)
        # A log odds has a quarter of the precision that a standardised outcome has.
        estimator = logistic if labels.binary else Ridge(alpha=4 / PRIOR_VARIANCE)
        # At the limit of precision Newton's method hands over to another solver, and says so.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            estimator.fit(table, labels.truth, sample_weight=labels.weights())
        return {
            "names": names,
            "slopes": estimator.coef_.ravel(),
            "intercept": float(np.ravel(estimator.intercept_)[0]),
        }

    def infer(self, table: Floats) -> Floats:
        score: Floats = (table * self.learned["slopes"]).sum(axis=1) + self.learned["intercept"]
        return sigmoid(score) if self.binary else score

    def weights(self) -> dict[str, float]:
        return dict(zip(self.learned.get("names", []), map(float, self.learned.get("slopes", [])), strict=True))
