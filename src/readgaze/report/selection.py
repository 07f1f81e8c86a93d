"""The report of `select`: one offline page."""

import matplotlib
import numpy as np
import polars as pl
from matplotlib.figure import Figure

from readgaze.materials.selection.choosing import Selection
from readgaze.materials.selection.clusters import NOISE
from readgaze.report.drawing import BLUE, GREY, ORANGE, STYLE, as_image, axes_of, filled

MOST_LISTED = 500
MOST_GENRES = 12
LABELS = {"random": "random in clusters"}
MANY_POINTS = 1_000  # from here on they are drawn as one picture


def coverage_plot(selection: Selection) -> Figure:
    figure, axes = axes_of(8, 3.4, 0.7, top=1.05)
    axes.hist(100 * selection.random["coverage"].to_numpy(), 30, color="#c9ced6")
    for level, (pick, coverage) in enumerate(selection.coverage.sort("coverage")["pick", "coverage"].rows()):
        chosen, top = pick == selection.plan.pick, 1.12 + 0.1 * level
        style = {"color": ORANGE if chosen else GREY, "transform": axes.get_xaxis_transform(), "clip_on": False}
        axes.plot([100 * coverage] * 2, [0, top], linewidth=2 if chosen else 0.8, **style)  # type: ignore[arg-type]
        axes.text(100 * coverage, top, LABELS.get(pick, pick) + "\u00a0", ha="right", va="top", **style)  # type: ignore[arg-type]
    axes.margins(x=0.1)
    axes.set(xlabel="per cent of the metrics' range covered", ylabel="random selections")
    return figure


def cluster_plot(texts: pl.DataFrame) -> Figure:
    figure, axes = axes_of(5, 3.8, 0.7)
    x, y, cluster = (texts[name].to_numpy() for name in ("component_1", "component_2", "cluster"))
    colours = matplotlib.colormaps["tab10"]((cluster - 1) % 10)
    colours[cluster == NOISE] = (0.75, 0.75, 0.75, 1)
    many, chosen = texts.height > MANY_POINTS, texts["selected"].to_numpy() == 1
    axes.scatter(x, y, 4 if many else 22, colours, linewidths=0, rasterized=many)
    axes.scatter(x[chosen], y[chosen], 70, "none", edgecolors="black", linewidths=0.9, rasterized=many)
    axes.set(xlabel="first principal component", ylabel="second")
    return figure


def elbow_plot(curve: pl.DataFrame, k: int) -> Figure:
    figure, axes = axes_of(5, 3.8, 0.85)
    axes.plot(curve["k"], curve["inertia"], "o-", color=BLUE, markersize=4)
    axes.axvline(k, color=ORANGE, linestyle=":", label=f"k = {k}")
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axes.set(xlabel="clusters", ylabel="k-means' sum of squares", ylim=(0, None))
    axes.legend()
    return figure


def _genre(selection: Selection, genre: str | None) -> dict[str, object]:
    def own(table: pl.DataFrame) -> pl.DataFrame:
        return table if genre is None else table.filter(genre=genre)

    methods = own(selection.clusters)
    return {
        "name": genre,
        "explained": methods["explained"][0],
        "methods": methods["method", "clusters", "strays", "silhouette"].rows(),
        "agreement": own(selection.agreement).drop("genre").rows(),
        "clusters": as_image(cluster_plot(own(selection.candidates))),
        "elbow": as_image(elbow_plot(own(selection.elbows), methods["clusters"][0])),
    }


def _ranges(selection: Selection) -> list[list[object]]:
    tables = [selection.candidates, selection.candidates.filter(selected=1)]
    return [
        [name, *(value for table in tables for value in np.nanquantile(table[name].to_numpy(), [0, 0.5, 1]))]
        for name in selection.metrics
        if tables[1][name].count()
    ]


def render(selection: Selection, notes: list[str]) -> str:
    genres = selection.clusters["genre"].unique(maintain_order=True)
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        coverage = as_image(coverage_plot(selection))
        parts = [_genre(selection, genre) for genre in genres.head(MOST_GENRES)]
    return filled(
        "selection.html",
        selection=selection,
        coverage=coverage,
        genres=parts,
        unshown=len(genres) - len(parts),
        ranges=_ranges(selection),
        texts=selection.texts.head(MOST_LISTED).rows(named=True),
        notes=notes,
    )
