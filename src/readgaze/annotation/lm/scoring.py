"""Running a model over texts of any length, and keeping a few numbers of each distribution that it predicts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from readgaze.annotation.lm.network import Network
from readgaze.arrays import Flags, Floats, Ints
from readgaze.messages import progress

BATCH_TOKENS = 1_024
BLOCK = 1_024  # tokens of the vocabulary whose logits are held at once, so that they stay in the processor's cache


class Predictions(NamedTuple):
    """A row before each token and after the last one, for one text after another. Logarithms are natural."""

    log_probability: Floats  # of the token that came
    log_start: Floats  # of any token that starts a word
    entropy: Floats
    start_entropy: Floats  # among the tokens that start a word
    classes: Floats  # the columns of the class table, weighted by the tokens' probabilities


class _Window(NamedTuple):
    tokens: Ints  # as the model sees them, after the start token
    targets: Ints  # of its last rows; the earlier ones only give context
    row: int


def predict(network: Network, texts: list[Ints], window: int, starts: Flags, classes: Floats) -> Predictions:
    summary = _Summary(network, starts, classes)
    table = np.zeros((sum(len(text) + 1 for text in texts), 4 + classes.shape[1]))
    for batch in progress(list(_batches(_windows(texts, window))), "Surprisal"):
        # Padding follows the text, where a causal model cannot see it.
        tokens = np.full((len(batch), len(batch[0].tokens) + 1), network.start)
        kept = np.zeros(tokens.shape, bool)
        for at, part in enumerate(batch):
            end = len(part.tokens) + 1
            tokens[at, 1:end], kept[at, end - len(part.targets) : end] = part.tokens, True
        rows = np.concatenate([part.row + np.arange(len(part.targets)) for part in batch])
        with torch.inference_mode():
            states = network.states(torch.as_tensor(tokens, device=network.device))[torch.as_tensor(kept)]
            table[rows] = summary.of(states, np.concatenate([part.targets for part in batch]))
    return Predictions(table[:, 0], table[:, 1], table[:, 2], table[:, 3], table[:, 4:])


def _windows(texts: list[Ints], window: int) -> Iterator[_Window]:
    """Each window after the first moves on by half, so every token has at least half a window before it."""
    row, room = 0, window - 1
    for text in texts:
        targets, done = np.append(text, 0), 0
        while done <= len(text):
            first = max(done - room // 2 - 1, 0)
            end = min(first + room, len(text))
            yield _Window(text[first:end], targets[done : end + 1], row + done)
            done = end + 1
        row += len(targets)


def _batches(windows: Iterator[_Window]) -> Iterator[list[_Window]]:
    """Windows of about one length together, the longest first."""
    batch: list[_Window] = []
    for window in sorted(windows, key=lambda window: -len(window.tokens)):
        if batch and (len(batch) + 1) * (len(batch[0].tokens) + 1) > BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(window)
    yield batch


class _Summary:
    """The softmax over the vocabulary, a block at a time. The tokens that start a word have blocks of their own."""

    def __init__(self, network: Network, starts: Flags, classes: Floats) -> None:
        kinds = [np.flatnonzero(starts), np.flatnonzero(~starts)]
        blocks = [tokens[at : at + BLOCK] for tokens in kinds for at in range(0, len(tokens), BLOCK)]
        self.layers = [network.logits_of(torch.as_tensor(block)) for block in blocks]
        self.classes = [torch.as_tensor(classes[block], dtype=torch.float32, device=network.device) for block in blocks]
        self.starts = np.array([starts[block[0]] for block in blocks])
        self.block, self.place = np.zeros((2, len(starts)), np.int64)
        for at, block in enumerate(blocks):
            self.block[block], self.place[block] = at, np.arange(len(block))

    def of(self, states: Tensor, targets: Ints) -> Floats:
        places = torch.as_tensor(self.place[targets, None], device=states.device)
        parts = []
        for layer, classes in zip(self.layers, self.classes, strict=True):
            logits = layer(states)
            top = logits.amax(1, keepdim=True)
            logits = logits.sub_(top).clamp_(min=-1e4)
            odds = logits.exp()
            chosen = logits.gather(1, places.clamp(max=logits.shape[1] - 1))
            sums = [odds.sum(1, keepdim=True), logits.mul_(odds).sum(1, keepdim=True), odds @ classes]
            parts.append(torch.cat([top, chosen, *sums], 1))
        table = torch.stack(parts).cpu().numpy().astype(np.float64)
        tops, chosen_logits, masses, moments = np.moveaxis(table[..., :4], 2, 0)
        log_masses = tops + np.log(masses)
        entropies = np.log(masses) - moments / masses
        total, entropy = _merged(log_masses, entropies)
        start, start_entropy = _merged(log_masses[self.starts], entropies[self.starts])
        target = (tops + chosen_logits)[self.block[targets], np.arange(len(targets))]
        weighted = np.einsum("br,brc->rc", np.exp(tops - total), table[..., 4:])
        return np.column_stack([target - total, start - total, entropy, start_entropy, weighted])


def _merged(log_masses: Floats, entropies: Floats) -> tuple[Floats, Floats]:
    """The log mass and the entropy of some blocks taken together."""
    total = np.logaddexp.reduce(log_masses, axis=0, initial=-np.inf)
    log_shares = log_masses - total
    return total, (np.exp(log_shares) * (entropies - log_shares)).sum(axis=0)
