"""Training a network with Adam, until it stops getting better on the validation readings."""

import copy
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from readgaze.arrays import Floats, Ints
from readgaze.messages import ReadgazeError
from readgaze.models.neural.batches import Feeder
from readgaze.models.neural.layers import Network, draws

RATE, EPSILON = 0.001, 1e-7
GPU_STEPS = 200_000  # a GPU gains nothing from small parts
_ONE_AT_A_TIME = threading.RLock()  # PyTorch's generator and thread count belong to the whole process


def find_device(name: str) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name != "auto" and not present[name]:
        raise ReadgazeError(f"PyTorch finds no {name} device here. Leave out --device, or install a build that has it.")
    return torch.device(next(kind for kind in present if present[kind] and name in (kind, "auto")))


def _as_one_thread() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # gradients that fade over hundreds of steps are slow to compute with


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """With no operation spread over threads, a seed gives the same result on any number of cores."""
    gpus = [] if device.type == "cpu" else [0]
    with _ONE_AT_A_TIME, torch.random.fork_rng(gpus, device_type=device.type if gpus else "cuda"):
        threads = torch.get_num_threads()
        torch.manual_seed(seed)
        _as_one_thread()
        try:
            yield
        finally:
            torch.set_flush_denormal(False)
            torch.set_num_threads(threads)


@dataclass
class Trainer:
    network: Network
    feeder: Feeder
    targets: Floats  # for every reading
    binary: bool
    rng: np.random.Generator
    threads: int

    def __post_init__(self) -> None:
        self.steps = self.network.steps if self.feeder.device.type == "cpu" else max(GPU_STEPS, self.network.steps)
        self.truth = torch.as_tensor(self.targets, dtype=torch.float32, device=self.feeder.device)
        self.learned = [weights for weights in self.network.parameters() if weights.requires_grad]
        self.optimiser = torch.optim.Adam(self.learned, RATE, eps=EPSILON, fused=True)

    def _loss(self, readings: Ints) -> Tensor:
        loss = torch.nn.functional.binary_cross_entropy_with_logits if self.binary else torch.nn.functional.mse_loss
        return loss(self.network(self.feeder.batch(readings)).ravel(), self.truth[readings], reduction="sum")

    def _gradients(self, part: Ints, seed: int, size: int) -> tuple[Tensor, ...]:
        draws.generator = torch.Generator(self.feeder.device).manual_seed(int(seed))
        return torch.autograd.grad(self._loss(part) / size, self.learned, materialize_grads=True)

    def epoch(self, readings: Ints) -> None:
        """The parts of a batch are worked on side by side, and their gradients added in a fixed order."""
        self.network.train()
        with ThreadPoolExecutor(self.threads, initializer=_as_one_thread) as pool:
            for batch in self.feeder.shuffled(readings, self.network.batch, self.network.pool, self.rng):
                parts = self.feeder.parts(batch, self.steps)
                seeds = self.rng.integers(2**62, size=len(parts))
                each = pool.map if min(self.threads, len(parts)) > 1 else map
                found = each(partial(self._gradients, size=len(batch)), parts, seeds)
                for weights, first, *others in zip(self.learned, *found, strict=True):
                    weights.grad = sum(others, first).contiguous()
                self.optimiser.step()

    def loss(self, readings: Ints) -> float:
        self.network.eval()
        with torch.no_grad():
            return sum(self._loss(part).item() for part in in_parts(self.network, self.feeder, readings)) / len(
                readings
            )

    def run(
        self, fitting: Ints, validating: Ints, patience: int, epochs: int, shown: Callable[[range], Iterator[int]]
    ) -> list[float]:
        """The validation loss after each epoch. The network is left with the weights of the lowest."""
        losses, best, kept = list[float](), 0, dict[str, Tensor]()
        for epoch in shown(range(epochs)):
            self.epoch(fitting)
            losses.append(self.loss(validating))
            if not np.isfinite(losses[-1]):
                raise ReadgazeError(f"The network's loss is {losses[-1]} after epoch {epoch + 1}. Check its output.")
            if not kept or losses[-1] < losses[best]:
                best, kept = epoch, copy.deepcopy(self.network.state_dict())
            if epoch - best >= patience:
                break
        self.network.load_state_dict(kept)
        return losses


def in_parts(network: Network, feeder: Feeder, readings: Ints) -> list[Ints]:
    """Parts for a network that is not learning, which may be of any size.

    One that may read padding gets none, or its output would depend on the other readings.
    """
    steps, sizes = (
        min(network.steps, Network.steps) if feeder.device.type == "cpu" else GPU_STEPS,
        feeder.size[readings],
    )
    groups = [readings] if network.ignores_padding else [readings[sizes == size] for size in np.unique(sizes)]
    return [part for group in groups for part in feeder.parts(group, steps)]
