"""Any network as a model. As published, it learns from each page with the label of the case that it is part of."""

import copy
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Self

import numpy as np
import torch

from readgaze.arrays import Floats, Ints, ratio, sigmoid
from readgaze.messages import ReadgazeError, progress
from readgaze.models.base import Setup, State, prediction_range
from readgaze.models.cases import Cases, Labels
from readgaze.models.inputs.scaling import Scaler
from readgaze.models.neural.batches import Feeder
from readgaze.models.neural.layers import Network
from readgaze.models.neural.training import Trainer, find_device, in_parts, seeded
from readgaze.splits import validation_split

CPU = torch.device("cpu")


class NeuralModel:
    def __init__(self, make: Callable[[dict[str, int]], Network], setup: Setup) -> None:
        self.make, self.setup = make, setup

    def fit(self, cases: Cases, labels: Labels) -> Self:
        setup, rng = self.setup, np.random.default_rng(self.setup.seed)
        sides = validation_split(cases.keys, setup.new_readers, setup.new_items, rng)
        fitting, validating = (np.unique(cases.take(rows).reading_rows()) for rows in sides)
        device = find_device(setup.training.device)
        with seeded(setup.seed, device):
            trainer = self.trainer(cases, labels, device, rng)
            shown = partial(progress, description="Epochs") if setup.alone else iter
            patience = setup.training.patience or self.network.patience
            try:
                self.losses = trainer.run(fitting, validating, patience, setup.training.epochs, shown)
            except torch.OutOfMemoryError:
                raise ReadgazeError("The GPU ran out of memory. Give fewer --jobs, or --device cpu.") from None
        self.cut_short = len(self.losses) - 1 - int(np.argmin(self.losses)) < patience
        self.network.to(CPU).eval()
        return self

    def trainer(self, cases: Cases, labels: Labels, device: torch.device, rng: np.random.Generator) -> Trainer:
        """A new network, ready to learn from these cases."""
        rows, size = cases.reading_rows(), len(cases.inputs.size)
        self.scaler = Scaler.fit(cases.inputs, np.unique(rows))
        if not self.scaler.scales:
            raise ReadgazeError("None of the network's inputs varies in the training data. Choose other --features.")
        self.binary, self.range = labels.binary, prediction_range(labels)
        self.centre, self.spread = (
            (0.0, 1.0) if self.binary else (float(labels.truth.mean()), float(labels.truth.std()) or 1.0)
        )
        # A page with several questions has their mean, which gives the gradient that they would give one by one.
        truth = np.repeat((labels.truth - self.centre) / self.spread, cases.size)
        targets = ratio(np.bincount(rows, truth, size).astype(np.float64), np.bincount(rows, minlength=size))
        self.network = self._made().to(device)
        feeder = Feeder(cases.inputs, self.scaler.apply(cases.inputs), device, torch.float32)
        return Trainer(self.network, feeder, targets, self.binary, rng, self.setup.threads if device == CPU else 1)

    def _made(self) -> Network:
        return self.make({name: len(scale.names) for name, scale in self.scaler.scales.items()})

    def predict(self, cases: Cases) -> Floats:
        """The mean over the case's pages."""
        rows = cases.reading_rows()
        outputs = self._outputs(cases, np.unique(rows))[rows]
        values = sigmoid(outputs) if self.binary else self.centre + self.spread * outputs
        return np.clip(cases.means(values[:, None])[:, 0], *self.range)

    def _outputs(self, cases: Cases, readings: Ints) -> Floats:
        network = copy.deepcopy(self.network).to(self.network.precision)
        feeder = Feeder(cases.inputs, self.scaler.apply(cases.inputs), CPU, network.precision)
        outputs, parts = np.zeros(len(cases.inputs.size)), in_parts(network, feeder, readings)
        with seeded(self.setup.seed, CPU), torch.no_grad():
            for part in progress(parts, "Predicting") if self.setup.alone else parts:
                outputs[part] = network(feeder.batch(part)).ravel().numpy()
        return outputs

    def weights(self) -> dict[str, float]:
        return self.network.shares()

    def state(self) -> State:
        # A dot in a name would read as a level of the state.
        weights = {name.replace(".", "/"): values.numpy() for name, values in self.network.state_dict().items()}
        shared = {name: getattr(self, name) for name in ("binary", "range", "centre", "spread", "losses")}
        return shared | {"scaler": asdict(self.scaler), "network": weights}

    def restore(self, state: State) -> Self:
        self.binary, self.range, self.losses = state["binary"], state["range"], state["losses"]
        self.centre, self.spread, self.scaler = state["centre"], state["spread"], Scaler.from_state(state["scaler"])
        with seeded(0, CPU):
            self.network = self._made().eval()
        weights = {name.replace("/", "."): torch.tensor(values) for name, values in state["network"].items()}
        self.network.load_state_dict(weights)
        return self
