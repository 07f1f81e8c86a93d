"""One model on some folds: the work that a process or a cluster's worker is given."""

import zlib
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from readgaze.arrays import Floats
from readgaze.files import code_digest
from readgaze.messages import ReadgazeError
from readgaze.models.base import Setup
from readgaze.models.cases import Cases, Labels
from readgaze.models.catalogue import Candidate, blaming
from readgaze.splits import Fold

CODE = ["models/**/*.py", "arrays.py", "splits.py", "evaluation/fitting.py"]  # all that a fit depends on


class Fit(NamedTuple):
    predictions: Floats
    weights: dict[str, float]
    cut_short: bool = False  # a network that ran out of epochs before it ran out of patience
    mean_prediction: float = 0.0  # over the training cases as unseen texts; computed only for pooled folds


@dataclass(frozen=True, eq=False)
class Entry:
    """A candidate with its data. It is large, and so sent to a cluster once."""

    candidate: Candidate
    cases: Cases
    labels: Labels


@dataclass(frozen=True, eq=False)
class Job:
    setup: Setup
    folds: list[Fold]
    code: str
    pooled: bool

    def run(self, entry: Entry) -> list[Fit]:
        if self.code != code_digest(*CODE):
            raise ReadgazeError("A worker has another version of readgaze. Install the same one on all machines.")
        return [self._fit(entry, fold) for fold in self.folds]

    def _fit(self, entry: Entry, fold: Fold) -> Fit:
        # The seed depends on nothing but the fold, so that a fit is the same in any grid, order and place.
        entropy = [self.setup.seed, fold.repeat, zlib.crc32(fold.name.encode())]
        setup, train = replace(self.setup, seed=int(np.random.SeedSequence(entropy).generate_state(1)[0])), fold.train
        with blaming(entry.candidate):
            train_cases = entry.cases.take(train)
            model = entry.candidate.build(setup).fit(train_cases, entry.labels.take(train))
            predictions = model.predict(entry.cases.take(fold.test))
            mean_prediction = float(model.predict(train_cases.with_unseen_texts()).mean()) if self.pooled else 0.0
        if not np.isfinite(predictions + mean_prediction).all():
            raise ReadgazeError(f"{entry.candidate.spec} predicts something that is no number. Check the model.")
        # Rounding keeps the last bit of arithmetic from breaking ties.
        return Fit(predictions.round(10), model.weights(), getattr(model, "cut_short", False), mean_prediction)
