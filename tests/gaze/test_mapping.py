import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import readgaze
from readgaze import ReadgazeError
from readgaze.gaze.boxes import locate

from helpers import notes, numbered, plain, report, texts, write

BOXES = pl.DataFrame(
    {
        "text": "t",
        "word": ["red", "fox", "ran", "far"],
        "left": [0, 100, 0, 100],
        "top": [0, 0, 50, 50],
        "right": [100, 200, 100, 200],
        "bottom": [50, 50, 100, 100],
    }
)


def at(points, table=None):
    table = report([None] * len(points)) if table is None else table
    return table.with_columns(x=pl.Series([x for x, _ in points]), y=pl.Series([y for _, y in points]))


def mapped(fixations, **options):
    return readgaze.import_study(fixations, **options).fixations["word_index"].to_list()


def test_a_border_belongs_to_one_word():
    points = [(0, 0), (99, 49), (100, 49), (99, 50), (100, 50), (200, 10), (-1, 10), (None, 10)]
    assert mapped(at(points), words=BOXES) == [1, 1, 2, 3, 4, None, None, None]


corner = st.integers(-5, 12)
box = st.tuples(st.integers(0, 2), corner, corner, st.integers(0, 6), st.integers(0, 6))


@given(st.lists(box, min_size=1, max_size=12), st.lists(st.tuples(st.integers(-1, 3), corner, corner), min_size=1))
def test_boxes_agree_with_a_search_of_all(boxes, points):
    def first_holding(page, x, y):
        holding = (
            i
            for i, (p, left, top, w, h) in enumerate(boxes)
            if p == page and left <= x < left + w and top <= y < top + h
        )
        return next(holding, -1)

    edges = np.array([(left, top, left + w, top + h) for _, left, top, w, h in boxes], float)
    page, x, y = np.array(points).T
    found = locate(np.array([page for page, *_ in boxes]), edges, page, x * 1.0, y * 1.0)
    assert found.tolist() == [first_holding(*point) for point in points]


def test_the_trackers_areas_win_and_boxes_serve_trials_without_any():
    with_areas = at([(150, 70)] * 3, report([(1, "red"), None, (2, "fox")]))
    without = at([(150, 70)], report([None], reader="r2"))
    assert mapped(pl.concat([with_areas, without]), words=BOXES) == [1, None, 2, 4]
    assert mapped(with_areas, words=BOXES, column=["word_index="]) == [4, 4, 4]


def test_the_position_picks_the_word_within_a_joined_area():
    fixations = at([(10, 10), (150, 10), (150, 70), (10, 70)], report([(1, "red fox")] * 3 + [(2, "ran")]))
    assert mapped(fixations, words=BOXES) == [1, 2, 1, 3]


def test_unlabelled_ids_that_overrun_the_words_get_their_offset_from_the_boxes():
    fixations = at([(10, 10), (150, 10), (150, 70)], report([(4, "IA_4"), (5, "IA_5"), (7, "IA_7")]))
    assert mapped(fixations, words=BOXES) == [1, 2, 4]


def test_word_numbers_from_zero():
    fixations = plain(["r"], ["t"]).with_columns(pl.col("word_index") - 1)
    assert mapped(fixations, words=BOXES.with_row_index("word_index")) == [1, 2, 3]
    assert mapped(fixations, words=BOXES.head(3)) == [1, 2, 3]
    assert mapped(pl.concat([fixations, fixations.head(1).with_columns(word_index=-1)], how="vertical_relaxed")) == [
        1,
        2,
        3,
        None,
    ]


def test_zero_as_a_code_for_off_the_text():
    fixations = plain(["r"], ["t"]).with_columns(word_index=pl.Series([1, 0, 4]))
    assert mapped(fixations, words=BOXES) == mapped(fixations) == [1, None, 4]


def test_words_are_recovered_from_labels_without_the_buttons():
    areas = [(4, "It"), (5, "didn\x92t"), (2, "next_PAGE"), (7, "at all"), (8, "today."), None]
    study = readgaze.import_study(report(areas))
    assert study.words["word"].to_list() == ["It", "didn’t", None, "at", "all", "today."]
    assert study.fixations["word_index"].to_list() == [1, 2, None, 4, 6, None]


def test_a_plain_button_is_known_by_its_place_on_every_page():
    pages = {"a": "Next The cat sat", "b": "Next The dog ran", "c": "Next The bird sang"}
    study = readgaze.import_study(pl.concat(report(numbered(words), text=text) for text, words in pages.items()))
    assert study.words.filter(word_index=1)["word"].to_list() == ["The"] * 3


def test_plain_word_numbers_are_not_shifted():
    table = plain(["r"], ["t"]).with_columns(pl.col("word_index") + 1, word=pl.Series(["cat", "sat", "down"]))
    assert mapped(table) == [2, 3, 4]


def test_a_text_given_whole_is_cut_into_its_pages(tmp_path):
    write(tmp_path, "t.txt", "The tide came in fast.\nThe boats rose with the tide.", "utf-16")
    first, second = numbered("The tide came in fast.", 3), numbered("The boats rose with the tide.", 3)
    fixations = pl.concat([report(first[:4], page=1), report(second[1:], page=2, trial=2)])
    study = readgaze.import_study(fixations, texts=tmp_path)
    assert study.words.filter(page=2)["word"].to_list() == ["The", "boats", "rose", "with", "the", "tide."]
    assert study.fixations["word_index"].to_list() == [1, 2, 3, 4, 2, 3, 4, 5, 6]


def test_words_with_no_text_id_are_dropped_and_counted():
    words = pl.DataFrame({"text": ["a"] * 3 + [None] * 3, "word": list("uvwxyz")})
    study = readgaze.import_study(plain(), words=words)
    assert study.words["word"].drop_nulls().to_list() == ["u", "v", "w"]
    assert "dropped 3 rows with no text id" in notes(study)


def test_texts_under_the_wrong_ids_are_refused():
    fixations = report(numbered("one two three four five"))
    with pytest.raises(ReadgazeError, match="do not match the words"):
        readgaze.import_study(fixations, texts=texts(t="a wholly different story is told here"))


def test_annotations_of_words_reach_the_measures():
    study = readgaze.import_study(plain(["r"], ["t"]), words=BOXES.with_columns(surprisal=pl.Series([1.5, 2, 3, 4])))
    assert readgaze.measures(study)["surprisal"].to_list() == [1.5, 2, 3, 4]


def test_words_that_share_a_fixated_area_have_empty_measures():
    areas = [(1, "Then"), (2, "came.Nobody"), (3, "spoke")]
    fixations = pl.concat([report(areas), report(areas[::2], reader="r2")])
    study = readgaze.import_study(fixations, texts=texts(t="Then came. Nobody spoke"))
    measures = readgaze.measures(study)
    assert measures["total_duration"].to_list() == [200, None, None, 202, 200, 0, 0, 201]
    assert measures["skipped"].to_list() == [0, None, None, 0, 0, 1, 1, 0]
    assert readgaze.measures(study, by="sentence")["total_duration"].sum() == 1004


def test_a_word_without_a_box_is_not_skipped():
    words = BOXES.with_columns(
        pl.when(pl.col("word") != "fox").then(pl.col("left", "top", "right", "bottom")).name.keep()
    )
    study = readgaze.import_study(at([(10, 10), (150, 10), (10, 70)]), words=words)
    assert readgaze.measures(study)["skipped"].to_list() == [0, None, 0, 1]
