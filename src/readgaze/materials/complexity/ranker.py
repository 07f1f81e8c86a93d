"""`default`: a linear model on all that differs between two sentences.

Every input changes its sign when the two are swapped, and there is no intercept, so the answer always flips.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from readgaze.arrays import Flags, Floats, Ints, ratio
from readgaze.materials.complexity import wording
from readgaze.materials.complexity.edits import amounts, edits, patterns, sides
from readgaze.materials.complexity.sentences import Sentences
from readgaze.materials.complexity.wording import Sparse
from readgaze.messages import progress

# Each kind of difference is scaled to this length, so that one changed word teaches as much as a cut clause.
WORDING = [
    (wording.words, 2.0),
    (wording.lemmas, 2.0),
    (wording.word_pairs, 1.5),
    (wording.attachments, 1.0),
    (wording.letters, 2.0),
]
PATTERNS, FEATURES, ENCODED = 2.5, 2.0, 2.5
AMOUNTS = 0.3  # for each of them, since these keep their size


@dataclass(frozen=True)
class Differences:
    """The first sentence of each pair less the second."""

    counts: Sparse
    amounts: Floats
    blocks: list[Floats]  # the features, and then each of the encoder's layers

    @classmethod
    def of(cls, sentences: Sentences, first: Ints, second: Ints) -> Differences:
        tokens, sizes, seen = sides(sentences), [], []
        for a, b in progress(list(zip(first, second, strict=True)), "Comparing"):
            for own, other in ((tokens[a], tokens[b]), (tokens[b], tokens[a])):
                found = edits(own, other)
                sizes.append(amounts(own, other, found))
                seen.append(patterns(own, other, found))
        edited, both = wording.hashed(seen), np.array(sizes)
        counts = PATTERNS * normalize(edited[::2] - edited[1::2])
        for count, length in WORDING:
            each = count(sentences)
            counts += length * normalize(each[first] - each[second])
        blocks = [
            np.nan_to_num(own[first] - own[second]) for own in (sentences.features.to_numpy(), *sentences.encoded)
        ]
        return cls(counts, np.nan_to_num(both[::2] - both[1::2]), blocks)

    def __getitem__(self, rows: Flags) -> Differences:
        return Differences(self.counts[rows], self.amounts[rows], [block[rows] for block in self.blocks])

    def with_features(self, columns: Flags) -> Differences:
        return Differences(self.counts, self.amounts, [self.blocks[0][:, columns], *self.blocks[1:]])

    @property
    def dense(self) -> list[Floats]:
        return [self.amounts, *self.blocks]


def spread(differences: Floats) -> Floats:
    """Around 0, where the mean of a difference lies if pairs come in either order."""
    sizes: Floats = np.sqrt(np.square(differences, dtype=np.float64).mean(0))
    return sizes


def separating(x: Sparse, learner: object) -> Floats:
    """Weights that make the rows positive. Every other row is turned round, as a classifier needs two classes."""
    signs, used = np.arange(x.shape[0]) % 2 * 2.0 - 1, np.unique(x.indices[x.data != 0])
    weights = np.zeros(x.shape[1])
    if len(used):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            weights[used] = learner.fit(sparse.diags(signs) @ x[:, used], signs).coef_[0]  # type: ignore[attr-defined]
    return weights


@dataclass(frozen=True)
class Ranker:
    spreads: Floats
    weights: Floats

    @classmethod
    def fit(cls, differences: Differences) -> Ranker:
        spreads = np.concatenate([spread(block) for block in differences.dense])
        learner = LinearSVC(loss="hinge", fit_intercept=False, tol=1e-2, random_state=0)
        return cls(spreads, separating(_inputs(differences, spreads), learner))

    def margins(self, differences: Differences) -> Floats:
        """Above 0 where the first sentence is the complex one."""
        margins: Floats = _inputs(differences, self.spreads) @ self.weights
        return margins


def _inputs(differences: Differences, spreads: Floats) -> Sparse:
    cuts = np.cumsum([block.shape[1] for block in differences.dense])[:-1]
    sizes, features, *layers = map(ratio, differences.dense, np.split(spreads, cuts), strict=True)
    dense = [AMOUNTS * sizes, FEATURES * normalize(features), *(ENCODED * normalize(layer) for layer in layers)]
    return normalize(sparse.hstack([differences.counts, sparse.csr_matrix(np.hstack(dense))], "csr"), copy=False)
