"""A score for one sentence that adds up from causes which a writer can act on."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.optimize import minimize

from readgaze.arrays import Floats, Ints, ratio, sigmoid
from readgaze.materials.complexity.ranker import spread
from readgaze.materials.complexity.reading_times import TIMES
from readgaze.materials.complexity.word_norms import PREFIX
from readgaze.materials.complexity.wording import Sparse

# More of these never makes a sentence simpler. Left free, correlated causes would cancel each other out.
CAUSES = [
    *("log_letters", "rare", "long", "clause", "subordinate", "relative", "non_finite", "passive", "apposition"),
    *("reordered", "before", "distance", "breaks", "conjunction", "adjective", "adverb", "pronoun"),
]
PENALTY, WORDING_PENALTY = 5.0, 2.0
STEPS = 100  # of the scale


def causes_among(features: pl.DataFrame) -> list[str]:
    return [name for name in features.columns if name in [*CAUSES, *TIMES] or name.startswith(PREFIX)]


@dataclass(frozen=True)
class Scorer:
    causes: list[str]
    usual: Floats  # each cause's mean in the training sentences
    slopes: Floats
    wording: Floats  # a weight for each hashed lemma
    steps: Floats  # the scores that divide the training sentences into equal parts

    @classmethod
    def fit(cls, features: pl.DataFrame, lemmas: Sparse, first: Ints, second: Ints) -> Scorer:
        causes, seen = causes_among(features), np.union1d(first, second)
        usual = features[seen].select(pl.col(causes).mean().fill_null(0)).to_numpy()[0]
        values = np.nan_to_num(features.select(causes).to_numpy() - usual)
        dense, counts = values[first] - values[second], lemmas[first] - lemmas[second]
        used, sizes, wording = np.unique(counts.indices), spread(dense), np.zeros(lemmas.shape[1])
        free = [name.startswith(PREFIX) for name in causes]
        weights = _logistic(ratio(dense, sizes), counts[:, used], free)
        slopes, wording[used] = ratio(weights[: len(causes)], sizes), weights[len(causes) :]
        scores = values[seen] @ slopes + lemmas[seen] @ wording
        return cls(causes, usual, slopes, wording, np.quantile(scores, np.arange(1, STEPS) / STEPS))

    def contributions(self, features: pl.DataFrame) -> Floats:
        """How far each cause puts each sentence above the usual one."""
        parts: Floats = np.nan_to_num(features.select(self.causes).to_numpy() - self.usual) * self.slopes
        return parts

    def scores(self, features: pl.DataFrame, lemmas: Sparse | None) -> Floats:
        scores: Floats = self.contributions(features).sum(1) + (0 if lemmas is None else lemmas @ self.wording)
        return scores

    def on_scale(self, scores: Floats) -> Ints:
        return np.searchsorted(self.steps, scores).astype(np.int64) + 1


def _logistic(dense: Floats, counts: Sparse, free: list[bool]) -> Floats:
    width, turned = dense.shape[1], counts.T.tocsr()
    penalties = np.repeat([PENALTY, WORDING_PENALTY], [width, counts.shape[1]])

    def loss(weights: Floats) -> tuple[float, Floats]:
        margins = dense @ weights[:width] + counts @ weights[width:]
        wrong = sigmoid(-margins)
        slope = penalties * weights - np.concatenate([wrong @ dense, turned @ wrong])
        return np.logaddexp(0, -margins).sum() + penalties @ weights**2 / 2, slope

    bounds = [(None if own else 0, None) for own in free] + [(None, None)] * counts.shape[1]
    weights: Floats = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return weights
