"""Vertical and right-to-left text gives the results of its left-to-right equivalent."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import readgaze
from readgaze.io.area_words import area_words
from readgaze.study import BOX
from readgaze.text.script import is_vertical

from helpers import notes

LABELS = ["山の", "上には", "白い", "雲が", "浮かんで", "いた"]
SPANS = [(0, 80), (80, 200), (200, 280), (0, 80), (80, 240), (240, 320)]
# Each maps a point of the left-to-right page to the screen.
TRANSFORMS = {
    "rightward": lambda along, across: (along, across),
    "leftward": lambda along, across: (1000 - along, across),
    "vertical": lambda along, across: (1000 - across, along),
    "vertical, columns from the left": lambda along, across: (across, along),
}


def build_study(direction, points, durations=200):
    transform, boxes = TRANSFORMS[direction], []
    for index, (start, end) in enumerate(SPANS):
        (x0, y0), (x1, y1) = transform(start, index // 3 * 60), transform(end, index // 3 * 60 + 60)
        boxes.append((min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)))
    words = pl.DataFrame(boxes, schema=BOX, orient="row").with_columns(
        text=pl.lit("t"), word=pl.Series(LABELS), region=pl.Series([1, 1, 2, 2, 3, 3])
    )
    fixations = pl.DataFrame([transform(*point) for point in points], schema=["x", "y"], orient="row")
    keys = pl.DataFrame({"reader": ["r"] * len(points), "text": "t", "duration": durations})
    return readgaze.import_study(keys.hstack(fixations), words=words)


@pytest.mark.parametrize("direction", TRANSFORMS)
def test_landing_position_and_launch_site_follow_the_reading_direction(direction):
    study = build_study(direction, [(20, 30), (125, 30), (260, 30), (10, 90), (112, 90)])
    words = readgaze.measures(study)
    assert words["landing_position"].to_list() == [20, 45, 60, 10, 32, None]
    assert words["launch_site"].to_list() == [None, 60, 75, -260, 70, None]
    assert words["landing_characters"].to_list() == [0.75, 1.5, 2.25, 0.375, 1, None]
    assert readgaze.measures(build_study(direction, [(125, 30)]), by="region")["landing_position"][0] == 125


@pytest.mark.parametrize("direction", TRANSFORMS)
def test_cleaning_merges_along_the_reading_direction(direction):
    # The first short fixation is 25 pixels along the line, and the second 25 pixels across it.
    study = build_study(direction, [(20, 30), (45, 30), (130, 20), (135, 45)], [200, 60, 210, 70])
    assert readgaze.clean(study, pixels_per_degree=40).fixations["duration"].to_list() == [200, 280]


def test_correction_leaves_vertical_text_as_recorded():
    study = build_study("vertical", [(20, 30), (125, 30), (260, 30), (10, 90), (112, 90), (300, 90)])
    corrected = readgaze.correct(study)
    assert_frame_equal(corrected.fixations.select(study.fixations.columns), study.fixations)
    assert "vertical text: 6 fixations" in notes(corrected)
    assert readgaze.check(study).trials["drift"].to_list() == [None]


def build_column(labels, sizes, left=500, width=60):
    edges = pl.Series([0, *sizes], dtype=pl.Float64).cum_sum()
    columns = {"word": labels, "left": float(left), "top": edges[:-1], "right": left + pl.Series([width] * len(labels))}
    return pl.DataFrame(columns | {"bottom": edges[1:]}).cast({"right": pl.Float64})


def test_vertical_characters_are_grouped_into_words():
    columns = [
        build_column(list(labels), [40] * len(labels), left)
        for labels, left in (("산에 꽃이", 500), ("많이 핀다", 440))
    ]
    words = area_words(pl.concat(columns).with_row_index("area", 1))
    assert words.select("word", *BOX).rows() == [
        ("산에", 500, 0, 560, 80),
        ("꽃이", 500, 80, 560, 200),
        ("많이", 440, 0, 500, 80),
        ("핀다", 440, 80, 500, 200),
    ]


def test_a_vertical_area_of_several_words_is_divided_along_y():
    words = area_words(build_column(["산에 꽃이", "많이 핀다"], [240, 240]).with_row_index("area", 1))
    assert words.select("top", "bottom", "left").rows() == [(top, top + 120, 500) for top in range(0, 480, 120)]


def test_a_list_of_horizontal_words_is_not_vertical_text():
    assert not build_column(["house", "river", "stone"], [40] * 3, width=100).select(is_vertical()).item()
    assert not build_column(["山の上には白い雲が"] * 3, [60] * 3, width=400).select(is_vertical()).item()
