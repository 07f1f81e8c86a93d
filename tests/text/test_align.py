"""The cases of Tables 4 to 6 of Stahlhut (2023), each through a whole import."""

import random

import polars as pl
import pytest

import readgaze
from readgaze.simulation.texts import lay_out
from readgaze.text.align import align

from helpers import notes, numbered, report, texts

SPLIT_TEXT = "We studied the well-known-author problem in several snowfields near the coast"
SPLIT_AREAS = dict(numbered("We studied the well- known-author problem in several snow -fields near the coast"))
JOINED_TEXT = "They tried to cross it — slowly and together — before the dark came. Nobody spoke & nobody fell"
JOINED_AREAS = dict(numbered("They tried tocross itslowly and togetherbefore the dark came.Nobody spoke"))
JOINED_AREAS |= {11: "& nobody", 12: "fell"}


def imported(text, areas, ids):
    return readgaze.import_study(report([(at, areas[at]) for at in ids]), texts=texts(t=text))


def words_of(text, areas, ids):
    return imported(text, areas, ids).fixations["word_index"].to_list()


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        pytest.param([4, 6, 8], [4, 5, 7], id="1: first part"),
        pytest.param([3, 5, 6, 7], [3, 4, 5, 6], id="2: second part"),
        pytest.param([4, 5, 2, 5, 6], [4, 4, 2, 4, 5], id="3ia: both, then the second again"),
        pytest.param([10, 11, 7, 9, 10], [8, 9, 6, 8, 8], id="3ib: the second, later both"),
        pytest.param([4, 4, 5, 7], [4, 4, 4, 6], id="3ii: the first twice, then the second"),
        pytest.param([5, 4, 2, 4, 5], [4, 4, 2, 4, 4], id="3iii: two pairs"),
        pytest.param([2, 6], [2, 5], id="4: neither"),
    ],
)
def test_a_word_split_over_two_areas(ids, expected):
    assert words_of(SPLIT_TEXT, SPLIT_AREAS, ids) == expected


def test_both_parts_of_a_split_word_make_one_run():
    study = imported(SPLIT_TEXT, SPLIT_AREAS, [3, 4, 5, 6])
    word = readgaze.measures(study).filter(word_index=4).row(0, named=True)
    assert (word["first_fixation_duration"], word["gaze_duration"], word["fixation_count"]) == (201, 403, 2)
    assert word["progression_out_count"] == 1
    assert "part of a word: 2 areas" in notes(study)


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        pytest.param([3, 5], [3, 8], id="1i: two words, fixated"),
        pytest.param([2, 5, 8], [2, 8, 13], id="1ii and 2ii: not fixated"),
        pytest.param([4, 4, 5], [5, 5, 8], id="2i: two words and a dash"),
        pytest.param([8, 9, 10], [13, 14, 16], id="no space after a full stop"),
        pytest.param([10, 11, 12], [16, 17, 19], id="a sign and a word"),
    ],
)
def test_several_words_in_one_area_go_to_the_first(ids, expected):
    assert words_of(JOINED_TEXT, JOINED_AREAS, ids) == expected


def test_a_word_with_its_dash():
    areas = dict(numbered("three species- all of them rare"))
    assert words_of("three species – all of them rare", areas, [1, 2, 3, 6]) == [1, 2, 4, 7]


def test_a_wholly_different_label_is_placed_by_its_neighbours():
    areas = dict(numbered("Visit www.example.org, for the timetable"))
    study = imported("Visit TRAMS for the timetable", areas, [2, 2, 3, 5])
    assert study.fixations["word_index"].to_list() == [2, 2, 3, 5]
    assert "placed by its neighbours" in notes(study)


@pytest.mark.parametrize("garble", ["", "?", "\x92", "â€™", "\ufffd", "'"])
def test_garbled_apostrophes(garble):
    text = "I’d say the café didn’t suit the firm’s owner"
    areas = dict(numbered(text.replace("’", garble).replace("é", "Ã©")))
    study = imported(text, areas, range(1, 10))
    assert study.fixations["word_index"].to_list() == list(range(1, 10))
    assert study.words["word"].to_list() == text.split()


@pytest.mark.parametrize("start", [0, 4, 250])
def test_offset_ids(start):
    text = "the cat and the dog and the bird"
    areas = dict(numbered(text, start))
    assert words_of(text, areas, [start + 1, start + 3, start + 5, start + 6]) == [2, 4, 6, 7]


def test_buttons_are_no_words_even_if_the_text_has_their_label():
    text = "Go back to the next stop and wait there"
    areas = {1: "next", 2: "PREVIOUS_PAGE", **dict(numbered(text, 3)), 12: "back", 99: "quit"}
    study = imported(text, areas, [1, 3, 4, 7, 2, 9, 11, 12, 99])
    assert study.fixations["word_index"].to_list() == [None, 1, 2, 5, None, 7, 9, None, None]
    assert "no word, so its fixations are off the text: 4 areas" in notes(study)


def test_readers_with_different_areas_for_one_page():
    text = "a long well-known road runs down to the sea"
    first = report(numbered(text))
    second = report(numbered("a long well- known road runs down to the sea"), reader="r2")
    study = readgaze.import_study(pl.concat([first, second]), texts=texts(t=text))
    assert study.fixations["word_index"].to_list() == [*range(1, 10), 1, 2, 3, *range(3, 10)]


PAGES = lay_out(6).group_by("text", "page", maintain_order=True).agg("word")["word"].to_list()


def test_the_first_part_of_a_broken_word_is_not_a_garbled_other_word():
    words = ["a", "busy", "roundabout,", "where", "the", "headlights", "came", "often"]
    assert align([(2, "busy"), (3, "roundabout,"), (5, "hea-")], words)[5].first == 5


@pytest.mark.parametrize("seed", range(60))
def test_random_faults_are_undone(seed):
    rng = random.Random(seed)
    words, offset = rng.choice(PAGES), rng.randrange(300)
    areas, at = [], 0  # each with its label and its first word
    while at < len(words):
        word, fault = words[at], rng.random()
        if fault < 0.04 and len(word) > 6:
            areas += [(word[:3] + "-", at), (word[3:], at)]
        elif fault < 0.08 and at + 1 < len(words):
            areas.append((word + words[at + 1], at))
            at += 1
        else:
            areas.append((word[:2] + "\ufffd" + word[3:] if fault < 0.12 and len(word) > 4 else word, at))
        at += 1
    seen = {number: area for number, area in enumerate(areas, offset + 1) if rng.random() < 0.7}
    found = align([(number, label) for number, (label, _) in seen.items()], words)
    assert {number: match.first for number, match in found.items()} == {n: first for n, (_, first) in seen.items()}
