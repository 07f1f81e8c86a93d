import gzip

import polars as pl
import pytest

import readgaze
from readgaze import ReadgazeError

from asc_files import WORDS, areas, asc, fixations, ias, trial
from helpers import notes, texts, write


@pytest.fixture
def simple(tmp_path):
    return asc(tmp_path, trial(1_000, *areas(), *fixations(1_010, 1, 2, 4, 2), item=7, condition="b", note="é  x"))


def test_fixations_words_variables_and_screen(simple):
    study = readgaze.import_study(simple)
    assert study.fixations.select("reader", "text", "start", "duration", "x", "word_index").rows() == [
        ("s1", "7_b", 1_010 + 230 * at, 200, 100 * word - 50, word) for at, word in enumerate([1, 2, 4, 2])
    ]
    assert study.words["word"].to_list() == WORDS
    assert study.trials.select("item", "condition", "note").rows() == [("7", "b", "é  x")]
    assert study.screen == {"width": 1024, "height": 768, "pixels_per_degree": 40}
    assert study.saccades.select("start", "amplitude", "angle").rows() == [(1210, 2.5, 0), (1440, 5, 0), (1670, 5, 180)]


def test_measures_have_the_incoming_saccade_and_times_from_the_start_of_the_recording(simple):
    last = readgaze.measures(readgaze.import_study(simple)).row(3, named=True)
    expected = {"first_fixation_time": 470, "first_saccade_start": 440, "first_saccade_end": 469}
    assert last.items() >= (expected | {"first_saccade_amplitude": 5, "landing_position": 50}).items()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("cp1252"),
        lambda text: text.replace("\t", " ").encode(),
        lambda text: text.replace(".0", ",0").encode(),
    ],
)
def test_other_ways_of_saving_give_the_same(simple, save):
    expected = readgaze.import_study(simple)
    simple.write_bytes(save(simple.read_text(encoding="utf-8")))
    study = readgaze.import_study(simple)
    assert study.fixations.equals(expected.fixations) and study.trials.equals(expected.trials)


def test_chunks_of_any_size_give_the_same(simple, monkeypatch):
    expected = readgaze.import_study(simple).fixations
    monkeypatch.setattr("readgaze.io.asc_scan.CHUNK", 37)
    assert readgaze.import_study(simple).fixations.equals(expected)


def test_of_two_eyes_one_counts_and_a_lost_one_is_replaced(tmp_path):
    both = [*fixations(1_010, 1, 2, 3, eye="L"), *fixations(1_012, 1, 2, 3)]
    right_lost = [*fixations(20_010, 1, 2, 3, eye="L"), *fixations(20_012, 1, length=100)]
    more = [*fixations(40_010, 1, 2, eye="L"), *fixations(40_012, 1, 2, 3, 4, length=400)]
    path = asc(tmp_path, trial(1_000, *both), trial(20_000, *right_lost), trial(40_000, *more))
    study = readgaze.import_study(path)
    assert study.fixations.group_by("trial", maintain_order=True).agg(pl.len(), pl.first("start")).rows() == [
        (1, 3, 1_012),
        (2, 3, 20_010),
        (3, 4, 40_012),
    ]
    assert study.saccades.height == 7
    assert readgaze.import_study(path, eye="left").fixations.height == 8


def test_an_eye_that_changes_midway_loses_nothing(tmp_path):
    changed = [*fixations(1_010, 1, 2, eye="L"), *fixations(2_000, 3, 4)]
    path = asc(tmp_path, trial(1_000, *changed), trial(20_000, *fixations(20_010, 1, eye="L")))
    assert readgaze.import_study(path).fixations.height == 5


def test_half_milliseconds_lost_and_negative_positions_and_blinks(tmp_path):
    lines = [
        "EFIX R   1010.5\t1200.0\t190\t  -12.5\t  -3.0\t   900",
        "1201\t   .\t   .\t    0.0\t...",
        "EBLINK R 1210\t1290\t81",
        "ESACC R  1200.5\t1300\t100\t  -12.5\t   -3.0\t   .\t   .\t 1.9e+06\t      0",
        "EFIX R   1300.5\t1500\t200\t      .\t      .\t     0",
        "EFIX R   1600\t1700\t101\t  1e+08\t  1e+08\t   900",
    ]
    study = readgaze.import_study(asc(tmp_path, trial(1_000, *areas(), *lines)))
    assert study.fixations.select("start", "x", "word_index", "blink_before", "blink_after").rows() == [
        (1010.5, -12.5, None, False, True),
        (1300.5, None, None, True, False),
        (1600, None, None, False, False),
    ]
    assert readgaze.export(study, "blinks").select("start", "end").rows() == [(1210, 1290)]


def test_equal_areas_are_one_text_and_without_areas_each_trial_is_its_own(tmp_path):
    for name, order in (("a.asc", [WORDS, WORDS[::-1]]), ("b.asc", [WORDS[::-1], WORDS])):
        shown = [trial(20_000 * at, *areas(words), *fixations(20_000 * at + 9, 1)) for at, words in enumerate(order)]
        asc(tmp_path, *shown, trial(50_000, *fixations(50_010, 1)), name=name)
    study = readgaze.import_study(tmp_path)
    first, second, *rest = study.trials["text"]
    assert first.startswith("owls-hunt-by") and rest == ["a-3", second, first, "b-3"]
    assert "no interest areas in 2 of 6 trials" in notes(study)


def test_area_files_are_found_where_the_recording_says_or_in_the_given_folder(tmp_path):
    named = "MSG\t1001 -5 !V IAREA FILE ..\\aoi\\IA_1.ias"
    path = asc(tmp_path, trial(1_000, named, *fixations(1_010, 2)), name="results/s1.asc")
    assert "could not be found" in notes(readgaze.import_study(path))
    for folder, options in (("elsewhere", {"words": tmp_path / "elsewhere"}), ("aoi", {})):
        (tmp_path / folder).mkdir()
        write(tmp_path / folder, "IA_1.ias", ias())
        assert readgaze.import_study(path, **options).fixations["word_index"].to_list() == [2]


def test_one_readers_area_file_does_not_stand_in_for_anothers(tmp_path):
    for reader in "ab":
        named = f"MSG\t1001 !V IAREA FILE ../{reader}/aoi/IA_1.ias"
        asc(tmp_path, trial(1_000, named, *fixations(1_010, 2)), name=f"results/{reader}.asc")
    (tmp_path / "b").mkdir()
    write(tmp_path / "b", "IA_1.ias", ias())
    with pytest.raises(ReadgazeError, match="No interest-area file fits"):
        readgaze.import_study(tmp_path / "results", words=tmp_path / "b")


def test_areas_of_several_words_are_regions(tmp_path):
    path = asc(tmp_path, trial(1_000, *areas(["The owls", "hunt", "by night."]), *fixations(1_010, 1, 3, 2)))
    regions = readgaze.measures(readgaze.import_study(path), by="region")
    assert regions.select("region", "words", "go_past_duration").rows() == [
        (1, "The owls", 200),
        (2, "hunt", 200),
        (3, "by night.", 400),
    ]


def test_texts_with_regions_get_the_boxes_of_the_areas(simple):
    study = readgaze.import_study(simple, texts=texts(**{"7_b": "Owls hunt | by night."}))
    assert study.words.select("region", "left").rows() == [(1, 0), (1, 100), (2, 200), (2, 300)]


def test_a_trial_that_is_named_once_it_is_being_recorded(tmp_path):
    def late(start):
        name, begin, *rest = trial(start, *fixations(start + 5, 1, 2), item=start)
        return [begin, *rest[:3], name, *rest[3:]]

    study = readgaze.import_study(asc(tmp_path, late(1_000), late(20_000)))
    assert study.fixations["text"].to_list() == ["1000", "1000", "20000", "20000"]


def test_two_recordings_of_one_person_are_not_two_readers(tmp_path):
    for name, person in (("a1", "a"), ("a2", "a"), ("b1", "b")):
        asc(tmp_path, trial(1_000, *fixations(1_010, 1), participant=person), name=f"{name}.asc")
    with pytest.raises(ReadgazeError, match="--column reader=participant"):
        readgaze.import_study(tmp_path)
    study = readgaze.import_study(tmp_path, column={"reader": "participant"})
    assert study.trials.select("reader", "session").rows() == [("a", "a1"), ("a", "a2"), ("b", "b1")]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (
            lambda text: text[: text.index("EFIX R   1470") + 12],
            r"line 21: the file ends inside the recording.* line 6",
        ),
        (lambda text: text.replace("1439\t200", "14x9\t200"), r"line 17: .*no complete EFIX"),
        (lambda text: text.replace("\t  150.0\t  25.0\t   900", "", 1), r"line 17: .*no complete EFIX"),
        (lambda text: text.replace("SFIX R   1240", "\0" * 9), r"line 15: the file is damaged"),
        (lambda text: text.replace("RECTANGLE\t2\t100", "RECTANGLE\t2\tx"), r"line 8: .*no complete interest area"),
        (lambda text: text.replace("EFIX R   1240", "EF@#R 1240"), r"line 17: .*no known event"),
        (lambda text: text.replace("EFIX R   1240", "ß\x01\x02"), r"line 17: the file is damaged"),
        (lambda text: text.replace("EFIX", "MSG"), r"has no fixations"),
    ],
)
def test_damage_is_named_by_its_line_and_leaves_no_study(simple, tmp_path, damage, message):
    simple.write_text(damage(simple.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(ReadgazeError, match=message):
        readgaze.import_study(simple, output=tmp_path / "study")
    assert [path.name for path in tmp_path.iterdir()] == ["s1.asc"]


def test_a_cut_off_gzip_file(simple):
    simple.write_bytes(gzip.compress(simple.read_bytes())[:-30])
    with pytest.raises(ReadgazeError, match="incomplete gzip"):
        readgaze.import_study(simple)


def test_an_edf_file_is_sent_to_edf2asc(tmp_path):
    write(tmp_path, "s1.EDF", "SR_RESEARCH_COMBFILE\n\0\1")
    for source in (tmp_path, tmp_path / "s1.EDF"):
        with pytest.raises(ReadgazeError, match="edf2asc"):
            readgaze.import_study(source)


@pytest.mark.parametrize("variables_first", [False, True])
def test_with_no_trial_ids_each_recording_is_a_trial_with_its_own_variables(tmp_path, variables_first):
    def unnamed(start):
        _, *recording, variable = trial(start, *fixations(start + 5, 1), item=start)
        return [variable, *recording] if variables_first else [*recording, variable]

    study = readgaze.import_study(asc(tmp_path, unnamed(1_000), unnamed(20_000)))
    assert study.trials.select("trial", "item").rows() == [(1, "1000"), (2, "20000")]


def test_areas_that_are_sent_before_each_trial_id(tmp_path):
    shown = [WORDS, WORDS[::-1]]
    trials = [
        [*areas(words), *trial(20_000 * at, *fixations(20_000 * at + 9, 1), item=at)] for at, words in enumerate(shown)
    ]
    study = readgaze.import_study(asc(tmp_path, *trials))
    assert study.words.filter(word_index=1).select("text", "word").rows() == [("0", "Owls"), ("1", "night.")]


def test_hebrew_areas_that_are_numbered_from_the_left(tmp_path):
    path = asc(tmp_path, trial(1_000, *areas(["גדול", "עולם", "שלום"]), *fixations(1_010, 3, 2, 1)))
    study = readgaze.import_study(path)
    assert study.fixations["word_index"].to_list() == [1, 2, 3] and study.words["word"][0] == "שלום"


def test_a_trial_with_another_layout_is_not_held_against_the_usual_boxes(tmp_path):
    shifted = [f"MSG\t0 !V IAREA RECTANGLE {at} {100 * at} 0 {100 * at + 100} 50 {w}" for at, w in enumerate(WORDS, 1)]
    for reader, shown, path in (("a", areas(), (1, 2)), ("b", areas(), (1, 3)), ("c", shifted, (2, 3))):
        asc(tmp_path, trial(1_000, *shown, *fixations(1_010, *path), item=1), name=f"{reader}.asc")
    study = readgaze.correct(readgaze.import_study(tmp_path))
    assert study.fixations.filter(reader="c").select("word_index", "line").rows() == [(1, None), (2, None)]
    assert readgaze.measures(study).filter(word_index=1)["landing_position"].to_list() == [50, 50, None]


@pytest.mark.slow
def test_opensesame_variables_aborted_trials_and_answers_that_are_logged_apart(tmp_path):
    first = [*trial(1_000, *fixations(1_010, 1)), "MSG\t10002 var item 4", "MSG\t10003 TRIAL ABORTED"]
    answer = ["MSG\t30000 TRIALID 3", "MSG\t30001 !V TRIAL_VAR item 4", "MSG\t30002 !V TRIAL_VAR correct 1"]
    path = asc(
        tmp_path,
        first,
        trial(20_000, *fixations(20_010, 1), item=4),
        answer,
        trial(40_000, *fixations(40_010, 1), item=5, correct=0),
    )
    assert "marks 1 trial as aborted" in notes(readgaze.import_study(path))
    study = readgaze.import_study(path, where="aborted!=1")
    assert study.trials["trial"].to_list() == [2, 4]
    assert study.responses.select("text", "score").rows() == [("4", 1), ("5", 0)]


def test_a_file_that_ends_before_its_last_variables(tmp_path):
    whole = [*trial(1_000, *fixations(1_010, 1), item=1), "MSG\t10005 TRIAL_RESULT 0"]
    with pytest.raises(ReadgazeError, match="line 13: the file ends before the variables"):
        readgaze.import_study(asc(tmp_path, whole, trial(20_000, *fixations(20_010, 1))))


def test_a_results_folder_with_logs_originals_and_a_copy(simple, tmp_path):
    write(tmp_path, "s1.csv", "key_resp.rt,key_resp.duration\n1,2\n")
    for name in ("s1.edf", "s2.edf"):
        write(tmp_path, name, "SR_RESEARCH")
    (tmp_path / "s1 - Copy.asc").write_bytes(simple.read_bytes())
    said = notes(readgaze.import_study(tmp_path))
    assert "left out s2.edf" in said and "hold the very same fixations" in said


def test_an_eye_that_goes_on_after_the_other_is_lost_fills_in(tmp_path):
    both = [*fixations(1_010, 1, 1, 2, 2), *fixations(1_702, 2, 3, 3, 4, eye="L")]
    assert readgaze.import_study(asc(tmp_path, trial(1_000, *both))).fixations["word_index"].len() == 7


def test_an_eye_with_no_positions_is_not_chosen(tmp_path):
    lost = [line.replace("50.0", ".") for line in fixations(1_012, 1, 1)]
    study = readgaze.import_study(asc(tmp_path, trial(1_000, *fixations(1_010, 1, 2, eye="L"), *lost)))
    assert study.fixations["x"].to_list() == [50, 150]


def test_variables_before_the_first_trial_hold_for_all_or_lead_each(tmp_path):
    def led(start):
        return [f"MSG\t{start} !V TRIAL_VAR item {start}", *trial(start, *fixations(start + 5, 1))]

    study = readgaze.import_study(asc(tmp_path, ["MSG\t1 !V TRIAL_VAR list B"], led(1_000), led(20_000)))
    assert study.trials.select("item", "list").rows() == [("1000", "B"), ("20000", "B")]


def test_a_file_of_nothing_but_fixations(tmp_path):
    study = readgaze.import_study(write(tmp_path, "s.asc", "EFIX R 100 299 200 10.0 20.0 900\n"))
    assert study.fixations.select("trial", "duration").rows() == [(1, 200)]


def test_region_names_do_not_make_sentences_one_text(tmp_path):
    first, second = (areas(["pre", "target"], time) for time in (1_000, 20_000))
    wider = [line.replace("200", "250").replace("25000", "20000") for line in second]
    path = asc(tmp_path, trial(1_000, *first, *fixations(1_010, 1)), trial(20_000, *wider, *fixations(20_010, 1)))
    assert readgaze.import_study(path).summary()["text"] == 2
