"""The words of a screen, from interest areas that hold a character, a word or several words each."""

import re
import unicodedata
from itertools import pairwise

import numpy as np
import polars as pl

from readgaze.study import BOX
from readgaze.text.characters import are_characters, spelled, word_groups
from readgaze.text.script import is_vertical, right_to_left

MULTIWORD = 0.2  # with this share of areas holding several words, the areas are regions and not slips


def are_regions(labels: pl.Series) -> bool:
    return bool(labels.str.contains(r"\S\s+\S").sum() >= max(MULTIWORD * labels.count(), 1))


def area_words(areas: pl.DataFrame) -> pl.DataFrame:
    """`word` and box, and `region` where the areas hold several words, from `area`, `word` and box."""
    if not (areas["area"].diff() > 0).all():
        areas = areas.unique("area", keep="last").sort("area")
    if (words := grouped(areas)) is not None:
        return words
    areas = _in_reading_order(areas.with_columns(pl.col("word").str.normalize("NFC").replace("", None)))
    return _divided(areas) if are_regions(areas["word"]) else areas.select("word", *BOX)


def grouped(areas: pl.DataFrame) -> pl.DataFrame | None:
    """The words that character areas make up, with the first character's other columns."""
    labels = areas["word"].fill_null("").to_list()
    if not are_characters(labels):
        return None
    boxes = areas.select(BOX).to_numpy()
    # With x and y exchanged, a column of vertical text is a line.
    line_boxes = boxes[:, [1, 0, 3, 2]] if areas.select(is_vertical()).item() else boxes
    groups = word_groups(labels, None if np.isnan(boxes).any() else line_boxes)
    if groups is None:
        return None
    corners = [[*boxes[group, :2].min(axis=0), *boxes[group, 2:].max(axis=0)] for group in groups]
    words = areas[[group[-1] for group in groups]].drop("area", strict=False)
    sides = pl.DataFrame(corners, schema=BOX, orient="row").fill_nan(None)
    return words.with_columns(*sides, word=pl.Series([spelled(labels, group) for group in groups]))


def _in_reading_order(areas: pl.DataFrame) -> pl.DataFrame:
    """Some programs number the areas of a right-to-left line from the left."""
    line = (pl.col("top") >= pl.col("bottom").shift()).fill_null(False).cum_sum()
    rightwards = pl.col("left").diff().filter(line.diff() == 0).sign().mean() > 0.5
    if "".join(areas["word"].drop_nulls()).isascii() or not areas.select(right_to_left("word") & rightwards).item():
        return areas
    return areas.sort(line, -pl.col("left"))


def _divided(areas: pl.DataFrame) -> pl.DataFrame:
    """Each word gets its share of the area along the reading direction, with the space before it."""
    backwards, vertical = areas.select(backwards=right_to_left("word"), vertical=is_vertical()).row(0)
    rows = []
    for region, (label, left, top, right, bottom) in enumerate(areas.select("word", *BOX).iter_rows(), 1):
        words = re.findall(r"\S+", unicodedata.normalize("NFC", label or "")) or [None]
        shares = np.cumsum([0, *(len(word or "") + 1 for word in words)])
        extent = [top, bottom] if vertical else [right, left] if backwards else [left, right]
        edges = np.interp(shares, [0, shares[-1]], extent).round(2)
        for word, span in zip(words, pairwise(edges), strict=True):
            low, high = sorted(span)
            rows.append((word, left, low, right, high, region) if vertical else (word, low, top, high, bottom, region))
    schema = {"word": pl.String, **dict.fromkeys(BOX, pl.Float64), "region": pl.Int64}
    return pl.DataFrame(rows, schema=schema, orient="row")
