"""A scanpath and a word heat map as figures. They use no pyplot, so a user's own figures stay untouched."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from readgaze.arrays import Floats
from readgaze.report.drawing import saved
from readgaze.report.scenes import LINE_COLOURS, Scenes
from readgaze.study import BOX

WIDTH, MOST_HEIGHT, TITLE, SCALE = 10, 12, 0.45, 0.75  # inches
HEAT = LinearSegmentedColormap.from_list("heat", ["#ffffff", "#ffe08a", "#f5a623", "#e8643c"])
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}  # a `$` in a word is a dollar sign


class _Shown(Figure):
    """A notebook draws a plain figure only once pyplot is in use."""

    def _repr_png_(self) -> bytes:
        return saved(self, format="png")


def scanpath_plot(scenes: Scenes, corrected: bool, title: str) -> Figure:
    """`scenes` holds one trial."""
    trial = scenes.trials.row(0, named=True)
    frame = np.array([trial[side] for side in BOX])
    figure, axes = _page(scenes, frame, title, below=0)
    rows = scenes.fixations.drop_nulls(["x", "y"])
    recorded, moved = (rows.select("x", y).to_numpy() for y in ("y", "corrected_y"))
    inside = frame[:2] + trial["unit"] / 6, frame[2:] - trial["unit"] / 6
    points = (moved if corrected else recorded).clip(*inside)
    colours = to_rgba_array(LINE_COLOURS)[(rows["line"].fill_null(1).cast(pl.Int64).to_numpy() - 1) % len(LINE_COLOURS)]
    sweeps = np.abs(np.diff(points[:, 0])) > 0.4 * (frame[2] - frame[0])
    faded = np.column_stack([colours[1:, :3], np.where(sweeps, 0.2, 0.6)])
    axes.add_collection(LineCollection(list(_saccades(points, trial)), colors=faded, linewidths=0.8))
    if corrected:
        shifts = list(np.stack([points, recorded.clip(*inside)], 1))
        axes.add_collection(LineCollection(shifts, colors="#525c6b", linewidths=0.6, linestyles=":"))
    sizes = 0.34 * trial["unit"] * np.sqrt(rows["duration"].clip(20, 3000).to_numpy() / 250)
    fills = np.column_stack([colours[:, :3], np.full(len(points), 0.3)])
    style = {"facecolors": fills, "edgecolors": colours, "linewidths": 0.7, "label": "fixations"}
    axes.add_collection(
        EllipseCollection(sizes, sizes, 0, units="xy", offsets=points, offset_transform=axes.transData, **style)
    )
    return figure


def _saccades(points: Floats, trial: dict[str, Any]) -> Floats:
    """Fixations that were put on their words are level, so only an arc can show a regression."""
    steps, along = np.diff(points, axis=0), np.linspace(0, 1, 15 if trial["on_words"] else 2)
    curves: Floats = points[:-1, None] + steps[:, None] * along[:, None]
    rise = (steps[:, 0] / 3).clip(-trial["unit"] / 2, trial["unit"] / 2) * (steps[:, 1] == 0)
    curves[:, :, 1] -= 2 * rise[:, None] * along * (1 - along)
    return curves


def heat_map_plot(scenes: Scenes, corrected: bool, title: str) -> Figure:
    """`scenes` holds the trials of one page."""
    word = "corrected_word_index" if corrected else "word_index"
    readers = scenes.trials["reader"].n_unique()
    totals = scenes.fixations.group_by(word_index=word).agg(time=pl.col("duration").sum() / readers)
    words = scenes.words.drop_nulls(BOX).join(totals, on="word_index", how="left", maintain_order="left")
    times, boxes = words["time"].fill_null(0).to_numpy(), words.select(BOX).to_numpy()
    low, high = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    margin = 0.02 * (high - low)[0]
    figure, axes = _page(scenes, np.concatenate([low - margin, high + margin]), title, below=SCALE)
    # One long stare must not bleach all other words.
    full = np.quantile(times, 0.98, method="lower") or times.max() or 1
    heat = _boxes(words, array=times, cmap=HEAT, norm=Normalize(0, full), edgecolors="white", label="words")
    axes.add_collection(heat)
    height = figure.get_figheight()
    bar = figure.add_axes((0.3, 0.55 / height, 0.4, 0.13 / height))
    label = "mean total duration (ms)" if readers > 1 else "total duration (ms)"
    figure.colorbar(heat, bar, orientation="horizontal", label=label, extend="max" if times.max() > full else "neither")
    return figure


def _boxes(words: pl.DataFrame, **style: Any) -> PolyCollection:
    corners = words.select(BOX).to_numpy()[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
    return PolyCollection(list(corners), linewidths=0.5, **style)


def _page(scenes: Scenes, frame: Floats, title: str, below: float) -> tuple[Figure, Axes]:
    """The words in their boxes. The figure has the shape of the frame, so that the text can be sized to fit."""
    left, top, right, bottom = frame
    inches = min(WIDTH / (right - left), MOST_HEIGHT / (bottom - top))  # per pixel
    height = inches * (bottom - top) + TITLE + below
    figure = _Shown((WIDTH, height))
    axes = figure.add_axes((0, below / height, 1, 1 - (TITLE + below) / height))
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    axes.set_axis_off()
    axes.set_title(title + " (not the layout that was shown)" * scenes.pages["schematic"].any(), fontsize=11, **PLAIN)
    words = scenes.words.drop_nulls(BOX)
    axes.add_collection(_boxes(words, facecolors="none", edgecolors="#e4e8ed"))
    # DejaVu's fixed-width font has no Hebrew.
    fixed = (scenes.pages["fixed_width"] & ~scenes.pages["right_to_left"]).any()
    _write(axes, words.filter(pl.col("word") != ""), "monospace" if fixed else "sans-serif", 72 * inches)
    return figure, axes


def _write(axes: Axes, words: pl.DataFrame, family: str, points: float) -> None:
    """Each word as large as fills its box, but none larger than is usual on the page. A pixel is `points` large."""
    if words.is_empty():
        return
    font = FontProperties(family=[family], size=100)
    widths = np.array([text_to_path.get_text_width_height_descent(f"{w}i", font, False)[0] for w in words["word"]])
    left, top, right, bottom = words.select(BOX).to_numpy().T
    fits = np.minimum(100 * (right - left) / widths, 0.8 * (bottom - top))
    usual = np.quantile(fits, 0.25)
    places = zip((left + right) / 2, (top + bottom) / 2 + 0.3 * usual, np.minimum(usual, 1.1 * fits), strict=True)
    for word, (x, y, size) in zip(words["word"], places, strict=True):
        axes.text(x, y, word, family=family, size=max(size * points, 1), ha="center", zorder=4, **PLAIN)
