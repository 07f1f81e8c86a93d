"""The `reader-mean` baseline: how far a known reader's training outcomes get, with no gaze."""

from typing import Self

import numpy as np

from readgaze.arrays import Floats, logit, ratio, sigmoid
from readgaze.models.base import SUREST
from readgaze.models.cases import Cases, Labels
from readgaze.models.link import Link, residuals

LEAST_SLOPE = 0.02


class ReaderMean:
    """With `--group`, the group's mean residual is fitted first, and the reader's mean on the remainder."""

    def __init__(self, new_items: bool) -> None:
        self.new_items = new_items

    def fit(self, cases: Cases, labels: Labels) -> Self:
        weights, residual = labels.weights(), residuals(cases, labels)
        # A training case is scored as a test case will be: on a known item, the other pages of its measurement count.
        excluded_weight = np.ones(len(cases)) if self.new_items else weights
        score = np.zeros(len(cases))
        self.means: dict[str, dict[str, float]] = {}
        for key in ["reader"] if cases.keys["group"].equals(cases.keys["reader"]) else ["group", "reader"]:
            names, code = np.unique(cases.keys[key].to_numpy(), return_inverse=True)
            remainder = residual - score
            total, size = np.bincount(code, weights * remainder), np.bincount(code, weights)
            others = ratio(total[code] - excluded_weight * remainder, size[code] - excluded_weight)
            slope = np.clip(weights @ (others * remainder) / (weights @ others**2 + 1e-12), LEAST_SLOPE, 1)
            self.means[key] = dict(zip(names, slope * total / size, strict=True))
            score += slope * others
        self.link = Link.fit(cases, labels, residual, score)
        return self

    def predict(self, cases: Cases) -> Floats:
        offsets = [[means.get(name, 0.0) for name in cases.keys[key]] for key, means in self.means.items()]
        return self.link.predict(cases, np.sum(offsets, axis=0))

    def weights(self) -> dict[str, float]:
        return {}


def add_reader_offset(prediction: Floats, reader_mean: Floats, no_gaze: Floats, binary: bool) -> Floats:
    """Shift `prediction` by the difference of `reader_mean` from `no_gaze`, in log odds if `binary`."""
    if binary:
        return sigmoid(logit(prediction) + logit(reader_mean) - logit(no_gaze)).clip(1 - SUREST, SUREST).round(10)
    return (prediction + reader_mean - no_gaze).round(10)
