"""Every way of picking, each measured against random selections."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from readgaze.arrays import Floats, Ints
from readgaze.materials.selection.candidates import LENGTH
from readgaze.materials.selection.clusters import METHODS, NOISE, Clusters, cluster, from_each
from readgaze.materials.selection.coverage import Grid, at_random, most_covering
from readgaze.materials.selection.quotas import Stratum

PICKS = ["coverage", "central", "random", "longest", "shortest"]
BY_LENGTH = {"longest": -1, "shortest": 1}
RANDOM_SELECTIONS = 1_000


@dataclass(frozen=True)
class Plan:
    pick: str
    clustering: str
    clusters: int | None
    seed: int


@dataclass(frozen=True)
class Selection:
    """What `select` returns."""

    texts: pl.DataFrame  # the chosen ones: text, content, genre, source, cluster
    candidates: pl.DataFrame  # all within the limits, with `selected`, their cluster, components and metrics
    coverage: pl.DataFrame  # for each way of picking: coverage and span, and the share of random selections it beats
    random: pl.DataFrame  # the coverage and span of each random selection
    clusters: pl.DataFrame  # for each genre and method: the number of clusters, strays, and the silhouette
    agreement: pl.DataFrame  # the V-measure between methods
    elbows: pl.DataFrame  # k-means' inertia for each genre and k
    metrics: list[str]
    plan: Plan

    @property
    def verdict(self) -> str:
        own = self.coverage.row(by_predicate=pl.col("pick") == self.plan.pick, named=True)
        if self.texts.height == self.candidates.height:
            return f"All {self.texts.height:,} texts are selected, so there was nothing to choose."
        return (
            f"{self.texts.height:,} of {self.candidates.height:,} texts cover {own['coverage']:.1%} of the metrics' "
            f"range. Random selections cover {np.mean(self.random['coverage'].to_numpy()):.1%} on average, and this "
            f"one beats {own['coverage_beats']:.1%} of {self.random.height:,}."
        )


def choose_texts(texts: pl.DataFrame, values: pl.DataFrame, strata: list[Stratum], plan: Plan) -> Selection:
    for_clusters, for_picks, for_random = np.random.default_rng(plan.seed).spawn(3)
    matrix = values.to_numpy()
    grid = Grid.of(matrix, sum(stratum.wanted for stratum in strata))
    found = [cluster(matrix[stratum.rows], plan.clusters, for_clusters) for stratum in strata]
    picks = {"coverage": most_covering(grid, strata, for_picks)}
    for pick in (pick for pick in PICKS[1:] if pick not in BY_LENGTH or texts[LENGTH].count()):
        parts = []
        for stratum, own in zip(strata, found, strict=True):
            priority = _priority(pick, own.points, texts[LENGTH].gather(stratum.rows), for_picks)
            parts.append(stratum.rows[from_each(own.labels[plan.clustering], priority, stratum.wanted)])
        picks[pick] = np.concatenate(parts)
    random = _measured(grid, [at_random(strata, for_random) for _ in range(RANDOM_SELECTIONS)])
    candidates = _candidates(texts, strata, found, picks[plan.pick], plan.clustering)
    return Selection(
        candidates.filter(selected=1).select("text", "content", "genre", "source", "cluster"),
        candidates,
        _compared(grid, picks, random),
        random,
        *_described(strata, found),
        values.columns,
        plan,
    )


def _priority(pick: str, points: Floats, lengths: pl.Series, rng: np.random.Generator) -> Callable[[Ints], Floats]:
    if pick == "central":
        return lambda members: np.linalg.norm(points[members] - points[members].mean(0), axis=1).round(9)
    ranks = rng.random(len(points)) if pick == "random" else BY_LENGTH[pick] * lengths.cast(pl.Float64).to_numpy()
    return lambda members: ranks[members]


def _measured(grid: Grid, selections: list[Ints]) -> pl.DataFrame:
    return pl.DataFrame({"coverage": map(grid.coverage, selections), "span": map(grid.span, selections)})


def _compared(grid: Grid, picks: dict[str, Ints], random: pl.DataFrame) -> pl.DataFrame:
    table = _measured(grid, list(picks.values()))
    beats = {f"{own.name}_beats": [(random[own.name] < value).mean() for value in own] for own in table}
    return pl.DataFrame({"pick": list(picks), **table.to_dict(), **beats})


def _candidates(
    texts: pl.DataFrame, strata: list[Stratum], found: list[Clusters], chosen: Ints, method: str
) -> pl.DataFrame:
    order = np.argsort(np.concatenate([stratum.rows for stratum in strata]))
    points = np.concatenate([own.points for own in found])[order].round(6)
    added = {
        "selected": np.isin(np.arange(texts.height), chosen).astype(np.int64),
        "cluster": np.concatenate([own.labels[method] for own in found])[order],
        **{f"component_{at}": column for at, column in enumerate(points.T, 1)},
    }
    table = texts.drop(LENGTH).rename({name: f"{name}_original" for name in added if name in texts})
    first = ["text", "genre", "source", *added]
    return table.hstack(pl.DataFrame(added)).select(*first, pl.exclude(*first, "content"), "content")


def _described(strata: list[Stratum], found: list[Clusters]) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    genres = list(zip((stratum.genre for stratum in strata), found, strict=True))
    clusters = [
        (genre, own.explained, method, own.labels[method].max(), (own.labels[method] == NOISE).sum(), silhouette)
        for genre, own in genres
        for method, silhouette in zip(METHODS, own.silhouettes.values(), strict=True)
    ]
    agreement = [(genre, *row) for genre, own in genres for row in own.agreements()]
    elbows = [(genre, k, inertia) for genre, own in genres for k, inertia in enumerate(own.inertias, 1)]
    counts = {"method": pl.String, "clusters": pl.Int64, "strays": pl.Int64, "silhouette": pl.Float64}
    return (
        pl.DataFrame(clusters, {"genre": pl.String, "explained": pl.Float64, **counts}, orient="row"),
        pl.DataFrame(agreement, ["genre", "first", "second", "v_measure"], orient="row"),
        pl.DataFrame(elbows, ["genre", "k", "inertia"], orient="row"),
    )
