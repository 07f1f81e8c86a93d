import unicodedata

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import readgaze
from readgaze.text.characters import align_characters

from helpers import notes, report, texts, write

TEXT = "Wohin zieht die Möwe, wenn es am Meer kälter wird? Sie bleibt oft da."
WORDS = TEXT.split()
OWNERS = [at for at, word in enumerate(WORDS, 1) for _ in f" {word}"][1:]  # a space goes with the next word


@pytest.mark.slow
@given(st.lists(st.booleans(), min_size=90, max_size=90), st.sampled_from(["NFC", "NFD"]), st.sampled_from([" ", ""]))
def test_characters_find_their_words_however_the_ids_count(seen, form, gap):
    characters = [
        (one, at) for at, word in enumerate(WORDS) for one in gap * (at > 0) + unicodedata.normalize(form, word)
    ]
    areas = [(at, one) for at, (one, _) in enumerate(characters, 1) if seen[at] or at % 4 == 0]
    assert {at: match.first for at, match in align_characters(areas, WORDS).items()} == {
        at: characters[at - 1][1] for at, _ in areas
    }


def test_a_report_of_characters_with_its_text():
    seen = [2, 7, 10, 6, 18, 41, 67]
    areas = [(at, TEXT[at - 1].replace(" ", "_")) for at in seen]
    study = readgaze.import_study(report(areas), texts=texts(t=TEXT))
    assert study.fixations["word_index"].to_list() == [1, 2, 2, None, 4, 9, 14]
    assert readgaze.measures(study)["gaze_duration"][1] == 201 + 202


def test_words_are_spelled_out_from_a_report_that_has_nearly_all_characters():
    areas = [(at, one.strip() or None) for at, one in enumerate(TEXT, 1) if at != 3]
    study = readgaze.import_study(report(areas))
    assert study.words["word"].to_list() == ["Wo\N{REPLACEMENT CHARACTER}in", *WORDS[1:]]
    assert study.fixations["word_index"].to_list() == OWNERS[:2] + OWNERS[3:]


def test_too_few_characters_stay_as_they_are_with_a_warning():
    study = readgaze.import_study(report([(at, TEXT[at - 1]) for at in (20, 24, 41, 45)]))
    assert study.fixations["word_index"].to_list() == [20, 24, 41, 45]
    assert "single characters" in notes(study)


def boxes(text, width, spacing, mirrored):
    """Areas for the characters of two lines. Spaces are `areas`, `gaps`, or `shared` by their neighbours."""
    rows = []
    for line, content in enumerate((" ".join(text.split()[:7]), " ".join(text.split()[7:]))):
        edges = np.cumsum([100, *map(width, content)])
        for at, one in enumerate(content):
            before, after = (content[at + side : at + side + 1] == " " and spacing == "shared" for side in (-1, 1))
            sides = [edges[at] - before * width(" ") / 2, edges[at + 1] + after * width(" ") / 2]
            left, right = sorted(2_000 - side for side in sides) if mirrored else sides
            if one != " " or spacing == "areas":
                rows.append(f"0 RECTANGLE\t{len(rows) + 1}\t{left}\t{line * 60}\t{right}\t{line * 60 + 60}\t{one}\n")
    return "".join(rows)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize(
    ("spacing", "width"),
    [
        *((spacing, lambda one: 8 + ord(one) % 9) for spacing in ("areas", "gaps")),
        ("shared", lambda one: 14),
    ],
)
def test_area_files_show_where_words_end(tmp_path, spacing, width, mirrored):
    path = write(tmp_path, "IA_1.ias", boxes(TEXT, width, spacing, mirrored))
    labels = [line.split("\t")[-1] for line in path.read_text(encoding="utf-8").splitlines()]
    study = readgaze.import_study(report([(at, labels[at - 1]) for at in (2, 8, len(labels))]), words=tmp_path)
    assert study.words["word"].to_list() == WORDS
    assert study.fixations["word_index"].to_list() == [1, 2, len(WORDS)]


def test_a_script_without_spaces_keeps_its_characters():
    characters = list("猫头鹰在夜里捕食，白天休息。")
    left = pl.int_range(pl.len()) * 20
    words = pl.DataFrame({"text": "t", "word": characters}).with_columns(left=left, top=0, right=left + 20, bottom=20)
    study = readgaze.import_study(report([(at, characters[at - 1]) for at in (1, 3, 6)]), words=words)
    assert study.words["word"].to_list() == characters
