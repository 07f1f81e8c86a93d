"""What the models that see one row of numbers per case have in common."""

from dataclasses import asdict
from typing import Self

import numpy as np

from readgaze.arrays import Floats
from readgaze.models.base import State, prediction_range
from readgaze.models.cases import Cases, Labels
from readgaze.models.inputs.scaling import Scaler


class Tabular:
    """A subclass has `learn` and `infer`, and names what it learned in `learned`."""

    learned: State

    def fit(self, cases: Cases, labels: Labels) -> Self:
        self.scaler = Scaler.fit(cases.inputs, np.unique(cases.reading_rows()))
        self.range, self.binary = prediction_range(labels), labels.binary
        names, table = self.table(cases)
        # With nothing to learn from, or nothing to learn, estimators refuse. The mean is then the answer.
        self.constant = None if names and np.ptp(labels.truth) else float(labels.truth.mean())
        self.learned = self.learn(names, table, labels) if self.constant is None else {}
        return self

    def predict(self, cases: Cases) -> Floats:
        values = self.infer(self.table(cases)[1]) if self.constant is None else np.full(len(cases), self.constant)
        return np.clip(values, *self.range)

    def columns(self, scaled: dict[str, Floats]) -> dict[str, Floats]:
        return scaled

    def table(self, cases: Cases) -> tuple[list[str], Floats]:
        """The standardised inputs, averaged over each case's pages."""
        rows, blocks = cases.reading_rows(), self.scaler.apply(cases.inputs).values()
        columns = self.columns(
            {name: column for block in blocks for name, column in zip(block.names, block.values[rows].T, strict=True)}
        )
        return list(columns), cases.means(np.array([*columns.values()], np.float64).reshape(-1, len(rows)).T)

    def learn(self, names: list[str], table: Floats, labels: Labels) -> State:
        raise NotImplementedError

    def infer(self, table: Floats) -> Floats:
        raise NotImplementedError

    def weights(self) -> dict[str, float]:
        return {}

    def state(self) -> State:
        shared = {"range": self.range, "binary": self.binary, "constant": self.constant}
        return shared | {"scaler": asdict(self.scaler), "learned": self.learned}

    def restore(self, state: State) -> Self:
        self.range, self.binary, self.constant = state["range"], state["binary"], state["constant"]
        self.scaler, self.learned = Scaler.from_state(state["scaler"]), state["learned"]
        return self
