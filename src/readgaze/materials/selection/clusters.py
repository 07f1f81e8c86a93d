"""Clustering as in Leal et al. (2022), section 4.1, but on scaled metrics."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import silhouette_score, v_measure_score
from sklearn.neighbors import KDTree
from threadpoolctl import threadpool_limits

from readgaze.arrays import Floats, Ints, ratio

METHODS = ["k-means", "agglomerative", "dbscan"]
COMPONENTS = 3
MOST_CLUSTERS = 20
OUTLYING = 4.0  # standard deviations, beyond which a value would claim a component for itself
SAMPLE = 4_000  # texts that are clustered, since pairwise distances grow fast. The others join their nearest one
CORE = 2 * COMPONENTS  # neighbours, as Schubert et al. (2017) advise
NOISE = 0


@dataclass(frozen=True)
class Clusters:
    points: Floats  # the texts' principal components
    explained: float  # their share of the variance
    inertias: Floats  # of k-means, from k = 1
    labels: dict[str, Ints]  # by method: from 1 for the largest cluster, and NOISE for DBSCAN's strays
    silhouettes: dict[str, float | None]

    def agreements(self) -> list[tuple[str, str, float]]:
        return [(a, b, float(v_measure_score(self.labels[a], self.labels[b]))) for a, b in combinations(METHODS, 2)]


def cluster(values: Floats, k: int | None, rng: np.random.Generator) -> Clusters:
    points, explained = _components(values)
    rows = np.sort(rng.permutation(len(points))[:SAMPLE])
    sample, seed = points[rows], int(rng.integers(2**31))
    distinct = len(np.unique(sample.round(9), axis=0))
    # With three columns, more threads only wait for each other.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):

        def means(size: int, tries: int) -> KMeans:
            return KMeans(size, n_init=tries, random_state=seed).fit(sample)

        sizes = range(1, min(MOST_CLUSTERS, distinct // 2 + 1) + 1)
        inertias = np.array([means(size, 3).inertia_ for size in sizes])
        k = min(k or elbow(inertias) + 1, distinct)
        found = [means(k, 10).labels_, _agglomerated(sample, k), _dense(sample)]
    nearest = KDTree(sample).query(points)[1][:, 0]
    labels = dict(zip(METHODS, map(_by_size, found), strict=True))
    silhouettes = {method: _silhouette(sample, own) for method, own in labels.items()}
    return Clusters(points, explained, inertias, {method: own[nearest] for method, own in labels.items()}, silhouettes)


def elbow(curve: Floats) -> int:
    """Where a convex curve lies farthest below the line between its ends."""
    return int((np.linspace(curve[0], curve[-1], len(curve)) - curve).argmax())


def _components(values: Floats) -> tuple[Floats, float]:
    scaled = ratio(values - values.mean(0), values.std(0)).clip(-OUTLYING, OUTLYING)
    scaled -= scaled.mean(0)
    variances, axes = (part[..., ::-1] for part in np.linalg.eigh(scaled.T @ scaled))
    axes = axes[:, :COMPONENTS]
    axes = axes * np.sign(axes[np.abs(axes).argmax(0), range(axes.shape[1])])  # the same way up on every machine
    points = np.pad(scaled @ axes, ((0, 0), (0, COMPONENTS - axes.shape[1])))
    return points, float(variances[:COMPONENTS].sum() / variances.sum()) if variances.sum() else 1.0


def _agglomerated(points: Floats, k: int) -> Ints:
    labels: Ints = AgglomerativeClustering(k).fit_predict(points) if k > 1 else np.zeros(len(points), np.int64)
    return labels


def _dense(points: Floats) -> Ints:
    """The radius is at the elbow of the distances to each text's farthest near neighbour."""
    core = min(CORE, len(points))
    distances = np.sort(KDTree(points).query(points, core)[0][:, -1])
    labels: Ints = DBSCAN(distances[elbow(distances)] + 1e-9, min_samples=core).fit_predict(points)
    return labels


def _by_size(labels: Ints) -> Ints:
    order = np.argsort(-np.bincount(labels[labels >= 0]), kind="stable")
    numbers: Ints = np.append(np.argsort(order) + 1, NOISE)[labels]
    return numbers


def _silhouette(points: Floats, labels: Ints) -> float | None:
    points, labels = points[labels != NOISE], labels[labels != NOISE]
    return float(silhouette_score(points, labels)) if 1 < len(set(labels)) < len(labels) else None


def from_each(labels: Ints, priority: Callable[[Ints], Floats], wanted: int) -> Ints:
    """The clusters take turns, the largest first, and each gives its texts from the lowest `priority` up."""
    turn = np.zeros(len(labels), np.int64)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        turn[members[np.argsort(priority(members), kind="stable")]] = np.arange(len(members))
    return np.lexsort((labels, labels == NOISE, turn))[:wanted]
