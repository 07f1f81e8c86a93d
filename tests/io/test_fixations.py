import polars as pl
import pytest
from polars.testing import assert_frame_equal

import readgaze
from readgaze import ReadgazeError

from helpers import notes, numbered, plain, report, texts

AREAS = numbered("one two three four five")
QUESTION = numbered("What was the last number named")


def test_it_says_what_it_understood():
    said = notes(readgaze.import_study(report(AREAS)))
    assert "reader     = RECORDING_SESSION_LABEL" in said
    assert "1 reader, 1 text, 1 page, 5 words, 1 trial, 5 fixations" in said


def test_a_missing_column_suggests_the_option():
    renamed = report(AREAS, font="serif").rename({"text": "book name"})
    with pytest.raises(ReadgazeError, match=r"Likely candidates: book name \(t\).*--column 'text=book name'"):
        readgaze.import_study(renamed)
    assert readgaze.import_study(renamed, column=["text=Book_Name"]).trials["text"].to_list() == ["t"]


def test_an_ambiguous_column_lists_both():
    table = plain().rename({"reader": "subject"}).with_columns(participant=pl.lit("p"))
    with pytest.raises(ReadgazeError, match=r"could be `reader`: participant \(p\); subject.*--column reader="):
        readgaze.import_study(table)


@pytest.mark.parametrize(
    ("column", "message"),
    [("text=txet", "Did you mean text"), ("txt=text", "no --column role 'txt'"), ("text", "ROLE=NAME")],
)
def test_a_mistyped_option_is_refused(column, message):
    with pytest.raises(ReadgazeError, match=message):
        readgaze.import_study(plain(), column=[column])


def test_the_trackers_duration_beats_a_trial_variable_of_that_name():
    study = readgaze.import_study(report(AREAS, duration=9000))
    assert study.fixations["duration"][0] == 200
    assert study.trials["duration"].to_list() == [9000]


def test_two_recordings_of_one_person_are_not_two_readers():
    parts = [report(AREAS, reader=f"{who}{day}", subject=who) for who in "ab" for day in (1, 2)]
    with pytest.raises(ReadgazeError, match="--column reader=subject"):
        readgaze.import_study(pl.concat(parts))
    trials = readgaze.import_study(pl.concat(parts), column={"reader": "subject"}).trials
    assert trials.select("reader", "session", "trial").rows() == [
        ("a", "a1", 1),
        ("a", "a2", 2),
        ("b", "b1", 1),
        ("b", "b2", 2),
    ]


@pytest.mark.parametrize(
    ("reading", "question"),
    [
        ({"type": "reading"}, {"type": "Question"}),
        ({"screen": "text"}, {"screen": "q"}),
        ({"picture": "reading-owl-1"}, {"picture": "question-owl-1"}),
        ({"Bildschirm": "Text"}, {"Bildschirm": "Frage"}),
        ({"is_question": False}, {"is_question": True}),
    ],
)
def test_question_screens_are_dropped_and_counted(reading, question):
    study = readgaze.import_study(pl.concat([report(AREAS, **reading), report(QUESTION, trial=2, **question)]))
    assert study.fixations["trial"].to_list() == [1] * 5
    assert "dropped 6 rows on question screens" in notes(study)


def test_a_doubtful_mark_is_asked_about():
    table = pl.concat([report(AREAS, kind="statement"), report(QUESTION, text="u", trial=2, kind="question")])
    with pytest.raises(ReadgazeError, match="--where 'kind!=question'"):
        readgaze.import_study(table)
    assert readgaze.import_study(table, where=["kind!=question"]).trials.height == 1
    assert readgaze.import_study(table, where={"kind": ["question", "statement"]}).trials.height == 2


def test_the_question_asked_after_a_trial_marks_no_screen():
    parts = [report(AREAS, text=text, trial=at, question=f"Question {at}") for at, text in enumerate("ab")]
    assert readgaze.import_study(pl.concat(parts)).trials.height == 2


@pytest.mark.parametrize("given", [{}, {"texts": texts(t="one two three four five")}])
def test_unmarked_question_screens_are_found_by_their_labels(given):
    readings = [report(AREAS, reader=f"r{at}") for at in range(12)]
    study = readgaze.import_study(pl.concat([*readings, report(QUESTION, reader="r3", trial=2)]), **given)
    assert study.fixations.height == 60
    assert "dropped 1 trial (6 fixations) whose areas show another text" in notes(study)
    questions = [report(QUESTION, reader=f"r{at}", trial=2) for at in range(6)]
    with pytest.raises(ReadgazeError, match=r"6 trials do not match.*--where"):
        readgaze.import_study(pl.concat([*readings, *questions]), **given)


def test_a_filter_that_leaves_nothing_is_an_error():
    with pytest.raises(ReadgazeError, match="No fixations are left"):
        readgaze.import_study(plain(), where=["text=zebra"])


def test_items_conditions_and_variables_are_kept():
    parts = [
        report(numbered(f"the {word} fell"), reader=reader, item=1, condition=word, list_code="01", rt=812.5)
        for reader, word in (("r1", "rare"), ("r2", "common"))
    ]
    responses = pl.DataFrame({"reader": ["r1", "r2"], "item": [1, 1], "correct": [1, 0]})
    study = readgaze.import_study(pl.concat(parts).drop("text"), responses=responses)
    assert study.responses.rows() == [("r1", "1_rare", 1), ("r2", "1_common", 0)]
    measures = readgaze.measures(study).filter(word_index=2)
    assert measures.select("text", "item", "condition", "word", "list_code", "rt").rows() == [
        ("1_rare", "1", "rare", "rare", "01", 812.5),
        ("1_common", "1", "common", "common", "01", 812.5),
    ]


def test_many_files_in_any_order_give_one_study(tmp_path):
    for reader in ("r1", "r2"):
        plain([reader]).write_csv(tmp_path / f"{reader}.csv")
    whole = readgaze.import_study(plain()).fixations
    assert_frame_equal(readgaze.import_study(tmp_path).fixations, whole)
    assert_frame_equal(readgaze.import_study([tmp_path / "r2.csv", tmp_path]).fixations, whole)
    with pytest.raises(ReadgazeError, match="very same fixations"):
        readgaze.import_study([plain(), plain()])


def timed(pages, starts):
    return pl.DataFrame({"reader": "r", "text": "t", "page": pages, "start": starts, "end": [s + 200 for s in starts]})


def test_a_return_to_a_page_is_a_new_trial():
    fixations = readgaze.import_study(timed([1, 1, 2, 1], [0, 300, 600, 900])).fixations
    assert fixations.select("page", "trial", "duration").rows() == [(1, 1, 200), (1, 1, 200), (2, 2, 200), (1, 3, 200)]


def test_a_clock_that_starts_again_is_a_new_trial():
    study = readgaze.import_study(timed([1] * 6, [0, 300, 600, 10, 310, 610]))
    assert study.fixations["trial"].to_list() == [1, 1, 1, 2, 2, 2]


@pytest.mark.parametrize("with_trials", [False, True])
def test_shuffled_rows_are_put_in_time_order(with_trials):
    table = timed([1] * 20 + [2] * 20, list(range(0, 12_000, 300)))
    table = table.with_columns(trial="page") if with_trials else table
    shuffled = table.sample(fraction=1, shuffle=True, seed=1)
    assert_frame_equal(readgaze.import_study(shuffled).fixations, readgaze.import_study(table).fixations)


def test_overlapping_exports_count_once():
    table = timed([1] * 4, [0, 300, 600, 900])
    study = readgaze.import_study([table.head(3), table.tail(2)])
    assert study.fixations.height == 4
    assert "dropped 1 row repeating" in notes(study)


def test_seconds_become_milliseconds():
    study = readgaze.import_study(plain().with_columns(pl.col("duration") / 1000))
    assert study.fixations["duration"].head(3).to_list() == [201, 202, 203]
    assert "taken as seconds" in notes(study)


def answered(areas):
    """A reading and its two questions, which nothing marks but their answers."""
    screens = [(AREAS, None), (areas, "1"), (areas, "0")]
    return pl.concat(
        report(shown, trial=at, page=at + 1, correct=pl.Series([right] * len(shown), dtype=pl.String))
        for at, (shown, right) in enumerate(screens)
    )


def test_trials_with_answers_and_no_areas_are_question_screens():
    study = readgaze.import_study(answered([None] * 4))
    assert (study.fixations.height, study.responses["score"].item()) == (5, 1)


def test_trials_with_answers_and_areas_are_asked_about():
    with pytest.raises(ReadgazeError, match=r"only some of a text's trials.*--where correct=\..*--where 'correct=\*'"):
        readgaze.import_study(answered(QUESTION))
    for where, trials in (("correct=", 1), ("correct=*", 3)):
        study = readgaze.import_study(answered(QUESTION), where=where)
        assert (study.trials.height, study.responses["score"].item()) == (trials, 1)


def test_many_extra_trials_with_no_areas_are_asked_about():
    trials = [
        report(shown, reader=reader, trial=at) for reader in "abc" for at, shown in enumerate([AREAS, [None] * 4])
    ]
    with pytest.raises(ReadgazeError, match="3 trials have no interest areas"):
        readgaze.import_study(pl.concat(trials))


@pytest.mark.parametrize("other", ["who sang", "sang"])
def test_versions_of_a_text_need_their_condition(other):
    versions = [numbered("we met the man that sang at the fair"), numbered(f"we met the man {other} at the fair")]
    trials = [
        report(versions[at % 2] if at < 12 else versions[1][:4], reader=f"r{at}", form="xy"[at % 2], hand=at % 3)
        for at in range(14)
    ]
    with pytest.raises(ReadgazeError, match="--column condition=form"):
        readgaze.import_study(pl.concat(trials))
    study = readgaze.import_study(pl.concat(trials), column={"item": "text", "condition": "form"})
    assert set(study.trials.select("item", "text").rows()) == {("t", "t_x"), ("t", "t_y")}


def test_both_eyes_are_never_counted_twice():
    eyes = pl.concat(
        timed([1] * 3, [lag, 300 + lag, 600 + lag]).with_columns(trial=1, EYE_USED=pl.lit(eye))
        for lag, eye in ((0, "LEFT"), (2, "RIGHT"))
    )
    assert readgaze.import_study(eyes).fixations["start"].to_list() == [2, 302, 602]
    assert readgaze.import_study(eyes, eye="left").fixations["start"].to_list() == [0, 300, 600]
    with pytest.raises(ReadgazeError, match="--column eye=which_eye"):
        readgaze.import_study(eyes.rename({"EYE_USED": "which_eye"}))
    assert readgaze.import_study(eyes, where="EYE_USED=right").fixations.height == 3


def test_a_reader_typed_in_two_cases_is_one_unless_both_read_the_same():
    assert readgaze.import_study(pl.concat([plain(["s2"], "ab"), plain(["S2"], "c")])).summary()["reader"] == 1
    assert readgaze.import_study(plain(["s2", "S2"])).summary()["reader"] == 2


def test_the_reader_can_be_the_files_name(tmp_path):
    for reader in ("r1", "r2"):
        plain([reader]).drop("reader").write_csv(tmp_path / f"{reader}.csv")
    with pytest.raises(ReadgazeError, match="--column reader=file"):
        readgaze.import_study(tmp_path)
    study = readgaze.import_study(tmp_path, column={"reader": "file"})
    assert_frame_equal(study.fixations, readgaze.import_study(plain()).fixations)


def test_one_file_without_the_page_column_is_named():
    with pytest.raises(ReadgazeError, match="has no `page` column"):
        readgaze.import_study([plain(["r1"]).with_columns(page=2), plain(["r2"])])


def test_a_screen_number_within_a_text_is_its_page():
    screens = pl.concat(plain().with_columns(screen=number) for number in (1, 2))
    assert readgaze.import_study(screens).summary()["page"] == 4
    assert readgaze.import_study(plain().with_columns(screen=pl.col("text").rank("dense"))).trials["page"].max() == 1


def test_exported_fixations_keep_their_item_and_condition():
    study = readgaze.import_study(plain().rename({"text": "item"}).with_columns(condition="reader"))
    assert readgaze.import_study(readgaze.export(study, "fixations")).trials.equals(study.trials)


def test_two_columns_are_suggested_where_one_does_not_tell_the_texts_apart():
    shown = [("Owls hunt", 1, 1), ("Bats do", 1, 2), ("Bees hum", 2, 1), ("Ants dig", 2, 2)]
    parts = [report(numbered(words), trial=at, speech=a, paragraph=b) for at, (words, a, b) in enumerate(shown)]
    again = [
        part.with_columns(RECORDING_SESSION_LABEL=pl.lit("r2"), TRIAL_INDEX=3 - pl.col("TRIAL_INDEX")) for part in parts
    ]
    with pytest.raises(ReadgazeError, match=r"--column text=(speech\+paragraph|paragraph\+speech)"):
        readgaze.import_study(pl.concat([*parts, *again]).drop("text"))
