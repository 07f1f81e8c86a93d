"""The models that `complexity evaluate` compares. Each is built anew from the training pairs of a fold."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from readgaze.arrays import Flags, Floats, ratio
from readgaze.materials.complexity import wording
from readgaze.materials.complexity.gaze import PORTABLE, Readings
from readgaze.materials.complexity.paired import Paired
from readgaze.materials.complexity.ranker import Differences, Ranker, separating, spread
from readgaze.materials.complexity.reading_times import TIMES
from readgaze.materials.complexity.scorer import Scorer
from readgaze.materials.complexity.wording import Sparse

TEXT, GAZE = "text", "text+gaze"
LINEAR = ["words", "letters", "word_length", "mean_frequency", "lowest_frequency"]


class Contender(NamedTuple):
    model: str
    features: str
    margins: Callable[[Flags], Floats]  # from the training pairs to the margins of all others
    without_gaze: str | None = None  # the model that is the same but for the reading times


def contenders(paired: Paired, readings: Readings | None, seed: int) -> list[Contender]:
    features, lemmas = paired.sentences.features, wording.lemmas(paired.sentences)
    text, of_text = features.drop(TIMES, strict=False), ~np.isin(features.columns, TIMES)
    lengths = paired.sentences.contents.str.len_chars().to_numpy().astype(np.float64)

    def by_scores(scores: Callable[[Flags], Floats]) -> Callable[[Flags], Floats]:
        def margins(train: Flags) -> Floats:
            own = scores(train)
            return own[paired.first[~train]] - own[paired.second[~train]]

        return margins

    def network(values: Floats, gaze: tuple[Readings, list[int]] | None, train: Flags) -> Floats:
        from readgaze.materials.complexity.networks import network_scores

        return network_scores(values, paired.first[train], paired.second[train], seed, gaze)

    def scorer(with_gaze: bool, train: Flags) -> Floats:
        own = features if with_gaze else text
        return Scorer.fit(own, lemmas, paired.first[train], paired.second[train]).scores(own, lemmas)

    found = [
        Contender("length", TEXT, by_scores(lambda _: lengths)),
        Contender("linear", TEXT, partial(_linear, *_linear_inputs(paired))),
        Contender("single-task", TEXT, by_scores(partial(network, text.to_numpy(), None))),
        Contender("score", TEXT, by_scores(partial(scorer, False))),
        Contender("default", TEXT, partial(_default, paired.differences.with_features(of_text))),
    ]
    if readings is None:
        return found
    shared = (readings, [text.columns.index(name) for name in PORTABLE])
    return [
        *found,
        Contender("multi-task", GAZE, by_scores(partial(network, text.to_numpy(), shared)), "single-task"),
        Contender("sequential-transfer", GAZE, by_scores(partial(network, features.to_numpy(), None)), "single-task"),
        Contender("score", GAZE, by_scores(partial(scorer, True)), "score"),
        Contender("default", GAZE, partial(_default, paired.differences), "default"),
    ]


def _default(differences: Differences, train: Flags) -> Floats:
    return Ranker.fit(differences[train]).margins(differences[~train])


def _linear_inputs(paired: Paired) -> tuple[Sparse, Floats]:
    counts = wording.words(paired.sentences) + wording.word_pairs(paired.sentences)
    values = paired.sentences.features.select(LINEAR).to_numpy()
    return counts[paired.first] - counts[paired.second], values[paired.first] - values[paired.second]


def _linear(counts: Sparse, values: Floats, train: Flags) -> Floats:
    x = sparse.hstack([counts, ratio(values, spread(values[train]))], "csr")
    learner = LogisticRegression(fit_intercept=False, solver="newton-cg")
    margins: Floats = x[~train] @ separating(x[train], learner)
    return margins
