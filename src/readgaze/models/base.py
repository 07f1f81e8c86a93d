"""The interface that every model has, and the settings of a fit."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Protocol, Self, runtime_checkable

from readgaze.arrays import Floats
from readgaze.messages import ReadgazeError, choose
from readgaze.models.cases import Cases, Labels

type State = dict[str, Any]  # arrays, and values that JSON can hold

DEVICES = ["auto", "cpu", "cuda", "mps"]
MOST_EPOCHS = 100_000
SUREST = 0.999  # no probability is closer to 0 or 1, so that one miss cannot make a log loss infinite


@dataclass(frozen=True)
class Training:
    """What a user chooses about the networks of a run."""

    patience: int | None = None  # None for each network's own
    epochs: int = 1_000
    device: str = "auto"

    @classmethod
    def of(cls, patience: int | None, epochs: int, device: str) -> Self:
        for name, number in (("patience", 1 if patience is None else patience), ("epochs", epochs)):
            if not (isinstance(number, Integral) and 1 <= number <= MOST_EPOCHS):
                raise ReadgazeError(f"--{name} must be a whole number from 1 to {MOST_EPOCHS:,}.")
        return cls(patience and int(patience), int(epochs), choose(device, DEVICES, "--device"))


@dataclass(frozen=True)
class Setup:
    """What one fit is told: its seed, and what will be new in the test, so that it can validate alike."""

    training: Training = Training()
    seed: int = 0
    new_readers: bool = True
    new_items: bool = False
    threads: int = 1  # this and the next never change a result
    alone: bool = False  # no other fit runs beside it, so it may show its own progress


class Model(Protocol):
    def fit(self, cases: Cases, labels: Labels) -> Self:
        """Learn from these cases alone: `cases.readings` and `cases.inputs` also hold the readings of others."""

    def predict(self, cases: Cases) -> Floats:
        """A probability or an outcome for each case, whichever other cases come with it."""

    def weights(self) -> dict[str, float]:
        """How much each feature that was learned from moves the prediction, if the model can tell."""


@runtime_checkable
class Storable(Model, Protocol):
    """Every model but `reader-mean`, which holds readers' ids."""

    def state(self) -> State:
        """All that was learned."""

    def restore(self, state: State) -> Self:
        """Take on the state of a fitted model."""


def prediction_range(labels: Labels) -> tuple[float, float]:
    return (1 - SUREST, SUREST) if labels.binary else (float(labels.truth.min()), float(labels.truth.max()))
