"""Standardising a model's inputs by what the training readings hold."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from readgaze.arrays import Floats, Ints, Singles
from readgaze.models.inputs.blocks import Block, Inputs, Terms

OUTLIER = 5.0  # standard deviations. With few training texts, a new text's properties can lie far beyond that
STRAY = 2.5
GAZE_BLOCKS = {"scanpath", "measures", "gaze", "speed", "times"}


@dataclass(frozen=True)
class Scale:
    """Of one block's columns, those that vary in training."""

    names: list[str]
    centre: Floats
    spread: Floats

    @classmethod
    def fit(cls, block: Block, rows: Ints) -> Scale:
        times = np.bincount(rows[rows >= 0], minlength=len(block.values))
        values, times = block.values[times > 0].astype(np.float64), times[times > 0].astype(np.float64)
        varies = np.fmax.reduce(values, initial=-np.inf) > np.fmin.reduce(values, initial=np.inf)
        varies[[block.names.index(name) for name in block.legacy_names if name in block.names]] = False
        known, values = ~np.isnan(values[:, varies]), np.nan_to_num(values[:, varies])
        size = np.einsum("i,ij->j", times, known)
        centre = np.einsum("i,ij->j", times, values) / size
        variance = np.einsum("i,ij->j", times, known * (values - centre) ** 2) / size
        spread = np.sqrt(np.full_like(variance, variance.sum()) if block.joint else variance)
        return cls([name for name, kept in zip(block.names, varies, strict=True) if kept], centre, spread)

    def apply(self, block: Block) -> Singles:
        """What is not known counts as usual. A last row of zeros serves for padding and for steps with no row."""
        place = {name: at for at, name in enumerate(block.names)}
        scaled = np.zeros((len(block.values) + 1, len(self.names)), np.float32)
        for at, name in enumerate(self.names):
            if name in place:
                column = block.values[:, place[name]]
            else:  # a category that this study lacks is absent wherever the others are known
                kin = [place[other] for other in place if "=" in name and other.split("=")[0] == name.split("=")[0]]
                column = block.values[:, kin[0]] * 0 if kin else np.full(len(block.values), np.nan, np.float32)
            scaled[:-1, at] = (column - self.centre[at]) / self.spread[at]
        return np.nan_to_num(scaled, copy=False).clip(-OUTLIER, OUTLIER)


@dataclass(frozen=True)
class Scaler:
    scales: dict[str, Scale]
    rarity: dict[str, float]  # the inverse document frequency of each term in several training texts
    rarest: float  # and that of any other

    @classmethod
    def fit(cls, inputs: Inputs, readings: Ints) -> Scaler:
        steps = inputs.steps(readings) if len(inputs.size) else readings
        rarity, rarest = _rarity(inputs.terms, steps) if inputs.terms else ({}, 0.0)
        blocks = cls({}, rarity, rarest).blocks(inputs)
        scales = {
            name: Scale.fit(block, readings if block.row is None else block.row[steps])
            for name, block in blocks.items()
        }
        return cls({name: scale for name, scale in scales.items() if scale.names}, rarity, rarest)

    def blocks(self, inputs: Inputs) -> dict[str, Block]:
        if (terms := inputs.terms) is None:
            return inputs.blocks
        rarity = np.array([self.rarity.get(term or "", self.rarest) for term in terms.terms], np.float32)
        return inputs.blocks | {"tf_idf": Block(["tf_idf"], (terms.share * rarity)[:, None], terms.row)}

    def apply(self, inputs: Inputs) -> dict[str, Block]:
        blocks = self.blocks(inputs)
        return {name: Block(own.names, own.apply(blocks[name]), blocks[name].row) for name, own in self.scales.items()}

    def strays(self, inputs: Inputs) -> list[str]:
        """The gaze inputs whose mean is far from that in training, as when they are in other units."""
        means = {
            name: mean
            for kind, block in self.apply(inputs).items()
            if kind in GAZE_BLOCKS
            for name, mean in zip(block.names, block.values[:-1].mean(axis=0), strict=True)
        }
        return [name for name, mean in means.items() if abs(mean) > STRAY]

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Scaler:
        return cls({name: Scale(**scale) for name, scale in state["scales"].items()}, state["rarity"], state["rarest"])


def _rarity(terms: Terms, steps: Ints) -> tuple[dict[str, float], float]:
    read = np.unique(terms.row[steps])
    texts = {terms.texts[row] for row in read[read >= 0] if terms.terms[row]}
    pairs = {(text, term) for text, term in zip(terms.texts, terms.terms, strict=True) if term and text in texts}
    counts = Counter(term for _, term in pairs)
    rarity = {term: float(np.log(len(texts) / times)) for term, times in sorted(counts.items()) if times > 1}
    return rarity, float(np.log(max(len(texts), 1)))
