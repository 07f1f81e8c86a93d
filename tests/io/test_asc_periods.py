"""Which parts of an ASC trial are reading."""

import re
import shlex

import polars as pl
import pytest

import readgaze
from readgaze import ReadgazeError

from asc_files import areas, asc, eyetrack, fixations, trial
from helpers import notes


def bounded(tmp_path):
    messages = ["MSG\t1330 30 Text_On page 1", "MSG\t1800 TEXT_OFF"]
    unfinished = trial(20_000, "MSG\t20005 Text_On", *fixations(20_010, 1))
    return asc(tmp_path, trial(1_000, *areas(), *messages, *fixations(1_010, 4, 1, 2, 3, 4)), unfinished)


def test_messages_bound_the_reading_and_cut_the_fixations_at_its_edges(tmp_path):
    study = readgaze.import_study(bounded(tmp_path), start_message="text_on", end_message="*_off")
    assert study.fixations.select("word_index", "duration").rows() == [(1, 140), (2, 200), (3, 101)]
    assert "dropped 1 trial without both bounds" in notes(study) and "dropped 3 fixations" in notes(study)


def test_with_no_bounds_every_fixation_is_kept_and_with_wrong_ones_the_messages_are_listed(tmp_path):
    assert readgaze.import_study(bounded(tmp_path)).fixations.height == 6
    with pytest.raises(ReadgazeError, match="Text_On"):
        readgaze.import_study(bounded(tmp_path), start_message="go")


def test_eyetrack_characters_design_and_answers(tmp_path):
    question = ["MSG\t20000 QUESTION_ANSWER 6", *fixations(20_010, 1), "MSG\t21000 ENDBUTTON 7"]
    reading = trial(1_000, *eyetrack("It is 5"), *fixations(1_010, 1, 2, 3), name="E2I14D0")
    study = readgaze.import_study(asc(tmp_path, reading, trial(20_000, *question, name="E2I14D1")))
    assert study.words.select("word", "left", "right").rows() == [("It", 0, 100), ("is", 100, 250), ("5", 250, 350)]
    assert study.trials.select("text", "item", "condition").rows() == [
        ("E2I14", "14", "2"),
        ("E2I14-question", "14-question", None),
    ]
    assert study.responses.select("text", "score").rows() == [("E2I14", 0)]


@pytest.mark.slow
def test_a_question_within_the_trial_is_kept_apart_from_the_text_and_from_models(tmp_path):
    lines = [*areas(), *fixations(1_010, 1, 2, 3, 4), "MSG\t2500 SHOW_QUESTION", *fixations(3_000, 1, 1)]
    for reader in range(6):
        asc(tmp_path, trial(1_000, *lines, text="owls"), name=f"r{reader}.asc")
    ages = pl.DataFrame({"reader": [f"r{n}" for n in range(6)], "age": range(6)})
    study = readgaze.import_study(tmp_path, responses=ages)
    assert study.fixations.height == 36
    assert readgaze.measures(study)["fixation_count"].unique().to_list() == [1]
    assert readgaze.evaluate(study, "age").task.cases.readings.keys["text"].unique().to_list() == ["owls"]


def test_areas_that_are_loaded_later_belong_to_another_screen(tmp_path):
    second = [*areas(["Bats", "do", "too."], 2_000), *fixations(2_010, 3)]
    path = asc(tmp_path, trial(1_000, *areas(time=1_000), *fixations(1_010, 1, 2), *second, text="t"))
    study = readgaze.import_study(path, column={"page": "period"})
    assert study.fixations.join(study.words, on=["page", "word_index"])["word"].sort().to_list() == [
        "Owls",
        "hunt",
        "too.",
    ]


READING = [*areas(time=1_000), "MSG\t1005 SENTENCE_ON", *fixations(1_010, 1, 2)]
ANSWERING = fixations(3_000, 1, 4, length=777)


def read_durations(study):
    return study.without_questions().fixations["duration"].to_list()


@pytest.mark.slow
@pytest.mark.parametrize("bounds", [{}, {"start_message": "SENTENCE_ON"}, {"end_message": "DONE"}], ids=str)
@pytest.mark.parametrize(
    "message",
    [
        "SHOW_QUESTION",
        "-12 displayQuestion",
        "QUESTION_TEXT_ON",
        "!V IAREA FILE question_1.ias",
        "DISPLAY_QUESTION 1",
        "Frage_Start",
        "!V IMGLOAD CENTER img/question_1.png",
    ],
)
def test_a_question_never_counts_as_reading(tmp_path, message, bounds):
    path = asc(tmp_path, trial(1_000, *READING, f"MSG\t2900 {message}", *ANSWERING, "MSG\t9000 DONE", item=1))
    study = readgaze.import_study(path, **bounds)
    assert study.fixations.height == 4 and read_durations(study) == [200, 200]
    assert study.trials.select("trial", "text").rows() == [(1, "1"), (1, "1-question")]


@pytest.mark.parametrize("message", ["has_question 0", "preload_question", "word_entered question", "NO_QUESTION"])
def test_other_messages_about_questions_cut_nothing(tmp_path, message):
    study = readgaze.import_study(asc(tmp_path, trial(1_000, *READING, f"MSG\t2900 {message}", *ANSWERING)))
    assert len(read_durations(study)) == 4


def test_a_question_before_the_text_and_one_in_a_trial_of_its_own(tmp_path):
    preview = ["MSG\t100 SHOW_QUESTION", *fixations(110, 1, length=777), "MSG\t990 QUESTION_OFF"]
    own = trial(20_000, "MSG\t20001 SHOW_QUESTION", *fixations(20_010, 1, length=777), item=1)
    study = readgaze.import_study(asc(tmp_path, trial(100, *preview, *READING, item=1), own))
    assert read_durations(study) == [200, 200]


def test_pages_and_questions_in_turn_and_a_page_that_is_read_again(tmp_path):
    second = [*areas(["Bats", "do"], 5_000), *fixations(5_010, 2), *areas(time=6_000), *fixations(6_010, 3)]
    path = asc(tmp_path, trial(1_000, *READING, "MSG\t2900 QUESTION_ON", *ANSWERING, *second, text="t"))
    study = readgaze.import_study(path, column={"page": "period"}).without_questions()
    assert study.fixations.select("page", "word_index").rows() == [(1, 1), (1, 2), (2, 2), (1, 3)]
    with pytest.raises(ReadgazeError, match=r"several screens.*Bats do.*--where period="):
        readgaze.import_study(path)


def test_a_fixation_that_lasts_into_the_question_is_cut_there(tmp_path):
    path = asc(tmp_path, trial(1_000, *READING, "MSG\t1300 SHOW_QUESTION", *ANSWERING))
    assert read_durations(readgaze.import_study(path)) == [200, 61]


def test_second_recordings_beside_answers_need_a_decision(tmp_path):
    def twice(start):
        later = ["END\t0", f"START\t{start + 2_000}", *fixations(start + 2_010, 1, length=777)]
        return trial(start, *fixations(start + 10, 1), *later, item=start, correct=1)

    path = asc(tmp_path, *map(twice, (1_000, 20_000)))
    with pytest.raises(ReadgazeError, match="--where recording=1"):
        readgaze.import_study(path)
    assert read_durations(readgaze.import_study(path, where="recording=1")) == [200] * 2


@pytest.mark.parametrize("other_trials", [[], [trial(20_000, *fixations(20_010, 1))]], ids=["alone", "among reading"])
def test_a_preview_with_an_unknown_end_needs_a_start_message(tmp_path, other_trials):
    preview = ["MSG\t100 SHOW_QUESTION", *fixations(110, 1, 2, length=333), "MSG\t1000 SYNCTIME"]
    path = asc(tmp_path, trial(100, *areas(time=100), *preview, *fixations(1_010, 1, 2)), *other_trials)
    with pytest.raises(ReadgazeError, match=r"--start-message.*SYNCTIME"):
        readgaze.import_study(path)
    assert read_durations(readgaze.import_study(path, start_message="SYNCTIME")) == [200, 200]


def test_a_start_message_overrides_a_question_marker(tmp_path):
    path = asc(tmp_path, trial(1_000, "MSG\t1001 SHOW_QUESTION", *fixations(1_010, 1, 2)))
    assert read_durations(readgaze.import_study(path, start_message="SHOW_QUESTION")) == [200, 200]


def write_trials(directory, messages, onset_message="TEXT_ON", **variables):
    """Write a trial per message: three fixations of 200 ms, then, unless it is None, the message and two of 777 ms."""
    trials = []
    for index, message in enumerate(messages):
        start = 20_000 * (index + 1)
        later_lines = [f"MSG\t{start + 900} {message}", *fixations(start + 1_000, 1, 4, length=777)] if message else []
        lines = [f"MSG\t{start + 1} {onset_message}", *fixations(start + 10, 1, 2, 3), *later_lines]
        trials.append(trial(start, *areas(time=start), *lines, item=index, **variables))
    return asc(directory, *trials)


def get_suggested_options(path, **options):
    """Return the `import_study` arguments that the error suggests if the message is a question, and if it is not."""
    with pytest.raises(ReadgazeError, match=r"s1\.asc, line 5") as error:
        readgaze.import_study(path, **options)
    suggestions = []
    for suggestion in re.findall(r"add (--.*?)\. If", str(error.value)):
        arguments = shlex.split(suggestion)
        suggestions.append({"start_message": [], "end_message": []})
        for option, value in zip(arguments[::2], arguments[1::2], strict=True):
            suggestions[-1][option[2:].replace("-", "_")].append(value)
    return suggestions


@pytest.mark.slow
@pytest.mark.parametrize(
    ("messages", "onset_message", "variables"),
    [
        (["CQ_1", "CQ_2", "CQ_10"], "TEXT_ON", {"correct": 1}),
        (["CQ_1", None, None], "TEXT_ON", {"q_acc": 0}),
        (["SCREEN 2", "SCREEN 2"], "SCREEN 1", {"RESPONSE": "y"}),
        (["SYNCTIME", "SYNCTIME"], "SYNCTIME", {"correct": 1}),
        (["!V DRAW_LIST VC_2.vcl", "!V DRAW_LIST VC_4.vcl"], "TEXT_ON", {"correct": 1}),
        (["probe_start", None], "TEXT_ON", {}),
        (["Q_ONSET", "Q_ONSET"], "TEXT_ON", {}),
        (["questions", "questions"], "TEXT_ON", {}),
        (["!V IMGLOAD FILL the_quest.png"], "TEXT_ON", {}),
    ],
    ids=str,
)
def test_an_unclear_boundary_stops_and_each_suggestion_gives_its_result(tmp_path, messages, onset_message, variables):
    path = write_trials(tmp_path, messages, onset_message, **variables)
    if_question, if_reading = get_suggested_options(path)
    assert read_durations(readgaze.import_study(path, **if_question)) == [200] * 3 * len(messages)
    expected = [duration for message in messages for duration in [200] * 3 + [777] * 2 * bool(message)]
    assert read_durations(readgaze.import_study(path, **if_reading)) == expected


def test_an_answer_variable_that_the_user_names_makes_a_boundary_unclear(tmp_path):
    path = write_trials(tmp_path, ["CQ_1", "CQ_2"], richtig=1)
    assert len(read_durations(readgaze.import_study(path))) == 10
    assert get_suggested_options(path, column={"accuracy": "richtig"})[0]["end_message"] == ["CQ_*"]


def test_an_answer_in_a_plain_message_makes_a_boundary_unclear(tmp_path):
    path = asc(tmp_path, trial(1_000, *READING, "MSG\t2900 CQ", *ANSWERING, "MSG\t8000 RESPONSE y"))
    assert get_suggested_options(path)[0]["end_message"] == ["CQ"]


def test_a_marked_preview_does_not_explain_a_later_unmarked_question(tmp_path):
    preview = ["MSG\t100 SHOW_QUESTION", *fixations(110, 1, length=777)]
    path = asc(tmp_path, trial(100, *preview, *READING, "MSG\t2900 CQ", *ANSWERING, correct=1))
    assert read_durations(readgaze.import_study(path, **get_suggested_options(path)[0])) == [200, 200]


def test_a_bare_question_message_marks_a_question_in_a_trial_with_an_answer(tmp_path):
    assert read_durations(readgaze.import_study(write_trials(tmp_path, ["QUESTION"], correct=1))) == [200] * 3


def test_a_logged_flag_does_not_turn_a_trial_into_a_question(tmp_path):
    path = write_trials(tmp_path, [None, None], "show_question 0")
    assert read_durations(readgaze.import_study(path, **get_suggested_options(path)[1])) == [200] * 6


def test_a_second_screen_beside_an_answer_needs_a_decision(tmp_path):
    path = asc(tmp_path, trial(1_000, *READING, *areas(["Yes", "No"], 2_900), *ANSWERING, correct=1))
    with pytest.raises(ReadgazeError, match="several screens"):
        readgaze.import_study(path)


@pytest.mark.parametrize("asking", [[], ["SHOW_QUESTION"]], ids=str)
def test_each_pages_answer_counts_even_if_the_eye_was_lost(tmp_path, asking):
    def page(number, correct, tracked=True):
        start = 20_000 * number
        asked = [line for text in asking for line in (f"MSG\t{start + 900} {text}", *fixations(start + 1_000, 1))]
        return trial(start, *[*fixations(start + 5, 1), *asked] * tracked, text="t", page=number, correct=correct)

    study = readgaze.import_study(asc(tmp_path, page(1, 1), page(2, 1, tracked=False), page(3, int(bool(asking)))))
    assert study.responses["score"].item() == (3 if asking else 2) and study.trials["page"].unique().len() == 2


def test_an_answer_counts_if_the_eye_was_lost_just_for_its_question(tmp_path):
    def page(number, *answering):
        start = 20_000 * number
        lines = [*fixations(start + 5, 1), f"MSG\t{start + 900} SHOW_QUESTION", *fixations(start + 1_000, *answering)]
        return trial(start, *lines, text="t", page=number, correct=1)

    assert readgaze.import_study(asc(tmp_path, page(1, 1), page(2), page(3, 1))).responses["score"].item() == 3
