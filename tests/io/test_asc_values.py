"""Values that an ASC file encodes in a special way, or has lost."""

import polars as pl
import pytest

import readgaze
from readgaze import ReadgazeError

from asc_files import WORDS, areas, asc, fixations, ias, trial
from helpers import notes, texts, write

GERMAN = ["Zwölf", "Bären", "küssen", "Möwen."]
HREF_HEADER = "EVENTS\tHREF\tRIGHT\tRATE\t1000.00"


def encode_lines(path, marker, encoding):
    """Rewrite the lines of `path` that contain `marker` in `encoding`, and the others in UTF-8."""
    lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
    path.write_bytes(b"".join(line.encode(encoding if marker in line else "utf-8") for line in lines))


@pytest.mark.parametrize("legacy_marker", ["IMGLOAD", "IAREA", "TRIAL_VAR title"])
def test_messages_in_two_encodings(tmp_path, legacy_marker):
    lines = ["MSG\t1001 !V IMGLOAD FILL Übung.png", *areas(GERMAN), *fixations(1_010, 1)]
    path = asc(tmp_path, trial(1_000, *lines, title="Die größten Vögel", condition="schön"))
    encode_lines(path, legacy_marker, "cp1252")
    study = readgaze.import_study(path)
    assert study.words["word"].to_list() == GERMAN
    assert study.trials.select("title", "condition").row(0) == ("Die größten Vögel", "schön")
    assert "s1.asc, line" in notes(study) and "is not Unicode" in notes(study)


def test_a_double_byte_label_that_is_valid_utf8_by_chance(tmp_path):
    words = ["猫头鹰", "鲁", "晚上", "捕食"]
    assert "鲁".encode("gbk").decode() == "³"
    path = asc(tmp_path, trial(1_000, *areas(words), *fixations(1_010, 1)))
    encode_lines(path, "IAREA", "gbk")
    assert readgaze.import_study(path, encoding="gbk").words["word"].to_list() == words


def test_a_message_that_is_truncated_inside_a_character(tmp_path):
    path = asc(tmp_path, trial(1_000, *fixations(1_010, 1), title="Bären müssen"))
    path.write_bytes(path.read_bytes().replace(b"\xbcssen", b""))
    assert readgaze.import_study(path).trials["title"].item() == "Bären m"


def test_area_files_share_one_detected_encoding(tmp_path):
    shown = [GERMAN, ["Der", "Bär", "ist", "alt."]]
    trials = []
    for index, words in enumerate(shown):
        write(tmp_path, f"{index}.ias", ias(words), "cp1252")
        start = 20_000 * index
        trials.append(trial(start, f"MSG\t{start} !V IAREA FILE {index}.ias", *fixations(start + 9, 1), item=index))
    study = readgaze.import_study(asc(tmp_path, *trials))
    assert study.words["word"].to_list() == [*shown[0], *shown[1]] and notes(study).count("is not Unicode") == 1


@pytest.mark.parametrize("bom", ["\ufeff", "ï»¿"])
def test_a_byte_order_mark_inside_messages(tmp_path, bom):
    lines = [*areas([bom + WORDS[0], *WORDS[1:]]), *fixations(1_010, 1)]
    study = readgaze.import_study(asc(tmp_path, trial(1_000, *lines, item=bom + "1", **{bom + "list": "A"})))
    assert study.words["word"].to_list() == WORDS and study.trials.select("text", "list").row(0) == ("1", "A")


def test_href_events_give_their_screen_positions_in_that_recording_only(tmp_path):
    lines = [
        HREF_HEADER,
        "EFIX R 1010 1209 200 -3797.2 -1331.2 800 150.0 25.0 900 35.0 35.0",
        "ESACC R 1210 1239 30 -3797.2 -1331.2 -2952.0 -1000.0 3.1 200 150.0 25.0 250.0 25.0 2.5 210",
        "EBLINK R 1215 1220 6",
    ]
    study = readgaze.import_study(asc(tmp_path, trial(1_000, *lines), trial(20_000, *fixations(20_010, 4))))
    assert study.fixations.select("x", "y", "pupil").rows() == [(150, 25, 900), (350, 25, 900)]
    assert study.saccades.select("amplitude", "angle").rows() == [(2.5, 0)] and study.blinks.height == 1


def test_href_events_without_screen_positions_are_refused(tmp_path):
    with pytest.raises(ReadgazeError, match=r"line 9: .*HREF"):
        readgaze.import_study(asc(tmp_path, trial(1_000, HREF_HEADER, "", "EFIX R 1010 1209 200 -3797.2 -13.2 800")))


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        (["EVENTS\tGAZE\tRIGHT", "SAMPLES\tHREF\tRIGHT"], None),
        (["EVENTS\tGAZE\tRIGHT", "SAMPLES\tPUPIL\tRIGHT"], None),
        (["EVENTS\tGAZE\tRIGHT", "SAMPLES\tGAZE\tRIGHT"], 40),
        (["EVENTS\tGAZE\tRIGHT"], 40),
    ],
)
def test_the_resolution_counts_only_if_it_is_in_pixels(tmp_path, headers, expected):
    study = readgaze.import_study(asc(tmp_path, trial(1_000, *headers, *fixations(1_010, 1))))
    assert study.screen.get("pixels_per_degree") == expected


@pytest.mark.parametrize("lost", ["100000000.0", "1e+08", "-32768", "."])
def test_lost_positions_pupils_and_amplitudes_are_empty(tmp_path, lost):
    lines = [f"ESACC R 1001 1009 9 50 25 {lost} {lost} 3.8e+06 640", f"EFIX R 1010 1209 200 {lost} {lost} 0"]
    study = readgaze.import_study(asc(tmp_path, trial(1_000, *lines)))
    assert study.fixations.select("x", "y", "pupil", "saccade_amplitude").row(0) == (None,) * 4


def test_events_of_no_duration_end_before_they_start(tmp_path):
    lines = [*fixations(1_010, 1), "EBLINK R 1304 1300 0", "ESACC R 1400 1398 0 50 25 50 25 0 0"]
    study = readgaze.import_study(asc(tmp_path, trial(1_000, *lines)))
    assert study.fixations["duration"].to_list() == [200]
    assert study.blinks.select("start", "end").rows() == [(1304, 1304)]


@pytest.mark.parametrize(
    ("message", "values", "expected"),
    [
        ("var item", ["NA", "NA"], ["s1-1", "s1-2"]),
        ("var item", ["NA", "NA", "7"], ["s1-1", "s1-2", "7"]),
        ("!V TRIAL_VAR text", ["UNDEFINED", "UNDEFINED"], ["s1-1", "s1-2"]),
        ("!V TRIAL_VAR item", ["NA", "EU"], ["NA", "EU"]),
    ],
)
def test_an_undefined_variable_identifies_no_text(tmp_path, message, values, expected):
    trials = [
        trial(20_000 * index, *fixations(20_000 * index + 9, 1), f"MSG\t{20_000 * index + 500} {message} {value}")
        for index, value in enumerate(values)
    ]
    assert readgaze.import_study(asc(tmp_path, *trials)).trials["text"].to_list() == expected


def write_with_lost_areas(directory, lost_index, name="s1.asc"):
    lines = areas(time=1_000)
    lines[lost_index] = "MSG\t1000 ERROR MESSAGES LOST 1"
    intact = trial(20_000, *areas(time=20_000), *fixations(20_010, 1, 2, 3, 4), item=2)
    return asc(directory, trial(1_000, *lines, *fixations(1_010, 1, 2, 3, 4), item=1), intact, name=name)


@pytest.mark.parametrize("lost_index", [0, 1])
def test_lost_area_messages_keep_the_word_numbers_and_are_flagged(tmp_path, lost_index):
    study = readgaze.import_study(write_with_lost_areas(tmp_path, lost_index))
    expected = [(None, None) if index == lost_index else (index + 1, word) for index, word in enumerate(WORDS)]
    word_indexes, words = study.fixations.filter(text="1")["word_index"], study.words.filter(text="1")["word"]
    assert list(zip(word_indexes, words, strict=True)) == expected
    assert f"s1.asc, line {7 + lost_index} (TRIALID 1)" in notes(study)
    flagged = readgaze.check(study).trials.filter(pl.col("reason").str.contains("lost 1 message"))
    assert flagged.select("trial", "advice").rows() == [(1, "look")]


def test_a_text_names_the_word_of_a_lost_area(tmp_path):
    contents = texts(**dict.fromkeys("12", " ".join(WORDS)))
    study = readgaze.import_study(write_with_lost_areas(tmp_path, 1), texts=contents)
    assert study.fixations.filter(text="1")["word_index"].to_list() == [1, None, 3, 4]
    assert study.words.filter(text="1")["word"].to_list() == WORDS


@pytest.mark.parametrize("lost_index", [1, 3])
def test_lost_areas_are_restored_from_another_readers_trial(tmp_path, lost_index):
    write_with_lost_areas(tmp_path, lost_index, "a.asc")
    asc(tmp_path, trial(1_000, *areas(), *fixations(1_010, 1), item=1), name="b.asc")
    study = readgaze.import_study(tmp_path)
    assert study.fixations.filter(reader="a", text="1")["word_index"].to_list() == [1, 2, 3, 4]
    assert study.words.filter(text="1")["word"].to_list() == WORDS and "own_layout" not in study.trials.columns
