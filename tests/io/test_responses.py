import polars as pl
import pytest

import readgaze
from readgaze import ReadgazeError

from helpers import notes, numbered, plain, report, write


def imported(tmp_path, *sheets, fixations=None, **options):
    paths = [write(tmp_path, f"sheet{at}.csv", sheet) for at, sheet in enumerate(sheets)]
    return readgaze.import_study(plain() if fixations is None else fixations, responses=paths, **options)


def test_each_level_stays_apart(tmp_path):
    study = imported(
        tmp_path,
        "reader,age,class\nr1,9,03\nr2,10,3b\n",
        "reader,text,rating\nr1,a,4\nr2,a,2\n",
        "reader,text,question,correct\nr1,a,1,yes\nr1,a,2,no\nr2,a,1,TRUE\nr2,a,2,true\n",
    )
    assert study.outcomes.column("age").rows() == [("r1", 9), ("r2", 10)]
    assert study.outcomes.column("score").rows() == [("r1", "a", 1), ("r2", "a", 2)]
    first = study.responses.row(0, named=True)
    assert first == {
        "reader": "r1",
        "text": "a",
        "question": "1",
        "age": 9,
        "class": "03",
        "rating": 4,
        "score": 1,
        "share_correct": 0.5,
        "correct": 1,
    }


def test_ids_that_do_not_match_are_listed(tmp_path):
    said = notes(imported(tmp_path, "reader,text,score\nr1,a,1\nr9,zebra,2\n"))
    for side, name in (
        ("in the fixations:", "r9"),
        ("in the fixations:", "zebra"),
        ("reader × text:", "r2"),
        ("reader × text:", "b"),
    ):
        assert f"{side} {name}." in said


def test_ids_that_a_spreadsheet_respelled_still_match(tmp_path):
    study = imported(tmp_path, "Subject,Text,Score\n7,A,1\nP2,b,2\n", fixations=plain(["007", "p02"]))
    assert study.responses.rows() == [("007", "a", 1), ("p02", "b", 2)]
    assert "7 as 007" in notes(study)


def test_ids_that_the_files_tell_apart_stay_apart(tmp_path):
    study = imported(tmp_path, "reader,score\n7,1\n007,2\n", fixations=plain(["007", "8"]))
    assert study.responses.rows() == [("007", 2), ("7", 1)]


def test_no_match_at_all_points_to_the_column_that_has_the_ids(tmp_path):
    with pytest.raises(ReadgazeError, match="--column reader=code"):
        imported(tmp_path, "reader,score\nK1,3\n", fixations=report(numbered("a b"), code="K1"))


def test_a_text_column_with_another_name_is_found_by_its_values(tmp_path):
    sheet = "reader,tale,score\nr1,a,1\nr1,b,2\n"
    with pytest.raises(ReadgazeError, match="--column text=tale"):
        imported(tmp_path, sheet)
    assert imported(tmp_path, sheet, column={"text": "tale"}).responses["score"].to_list() == [1, 2]


def test_a_column_per_text(tmp_path):
    study = imported(tmp_path, "reader,a,b\nr1,1,2\nr2,3,4\n")
    assert study.responses.rows() == [("r1", "a", 1), ("r1", "b", 2), ("r2", "a", 3), ("r2", "b", 4)]


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        (["reader,text,score\nr1,a,1\nr2,a,1\nr1,a,2\n"], "row 4: reader 'r1', text 'a' has other values"),
        (["reader,text,score\nr1,a,1\nr2,a,absent\nr1,b,2\n"], "row 3: 'absent' in score is not a number"),
        (["reader,score\nr1,1\n", "reader,score\nr1,2\n"], "different values of `score` for r1"),
        (["reader,score\nr1,1\n", "reader,text,score\nr1,a,2\n"], "`score` at two levels"),
        (["reader,text\nr1,a\n"], "Add a column of outcomes"),
    ],
)
def test_contradictions_are_refused(sheets, message, tmp_path):
    with pytest.raises(ReadgazeError, match=message):
        imported(tmp_path, *sheets)


def screens(*rows):
    """A fixation report with three fixations on each (text, type, page, answer, key)."""
    names = ["text", "type", "page", "answer", "correct_answer"]
    return pl.concat(
        report(numbered("a b c"), trial=at, **dict(zip(names, row, strict=True))) for at, row in enumerate(rows)
    )


ASKED = screens(
    ("t", "reading", 1, "1", "-99"),
    ("t", "question", 1, "2", "2"),
    ("t", "question", 2, "B", "b"),
    ("t", "question", 3, ".", "4"),
    ("t", "question", 4, "3", "-99"),
    ("u", "reading", 1, "4", "4"),
    ("u", "question", 1, "1", "3"),
)


@pytest.mark.parametrize("where", [None, {"type": "reading"}])
def test_answers_and_keys_in_the_report_are_summed_per_text(where):
    study = readgaze.import_study(ASKED, where=where)
    assert study.responses.rows() == [("r1", "t", 2, pytest.approx(2 / 3)), ("r1", "u", 0, 0)]
    assert study.fixations.height == 6


def test_answers_from_a_trial_report_and_per_question():
    trial_report = ASKED.select(pl.exclude("^CURRENT.*$")).unique(maintain_order=True)
    fixations = ASKED.drop("answer", "correct_answer")
    assert readgaze.import_study(fixations, responses=trial_report).responses["score"].to_list() == [2, 0]
    study = readgaze.import_study(fixations, responses=trial_report, column={"question": "page"})
    assert study.outcomes.column("correct")["correct"].to_list() == [1, 1, 0, 0]
    assert study.trials["page"].to_list() == [1, 1]


def test_an_accuracy_copied_to_every_page_counts_once():
    pages = [
        report(numbered("a b"), text=text, page=page, trial=page, ACCURACY=int(text == "t"))
        for text in "tu"
        for page in (1, 2)
    ]
    assert readgaze.import_study(pl.concat(pages)).responses["score"].to_list() == [1, 0]


def test_a_given_score_wins_over_the_reports():
    sheet = pl.DataFrame({"reader": "r1", "text": ["t", "u"], "score": [7, 8]})
    assert readgaze.import_study(ASKED, responses=sheet).responses.rows() == [("r1", "t", 7), ("r1", "u", 8)]


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("reader,text,question,correct\nr1,a,1,1\nr1,a,2,2\n", "holds 1 and 2"),
        ("reader,text,question,answer,key\nr1,a,1,1,A\nr1,a,2,2,B\n", "no value in common"),
    ],
)
def test_answers_in_other_codes_are_refused(sheet, message, tmp_path):
    with pytest.raises(ReadgazeError, match=message):
        imported(tmp_path, sheet)


def test_merged_cells_a_column_per_question_and_classes_in_any_case(tmp_path):
    study = imported(
        tmp_path, "reader,text,Q1,Q2,kind\nr1,a,1,1,Typical\n,b,0,1,typical\nr2,a,0,0,dyslexic\n,b,1,0,Dyslexic\n"
    )
    assert study.outcomes.column("score").rows() == [("r1", "a", 2), ("r1", "b", 1), ("r2", "a", 0), ("r2", "b", 1)]
    assert study.outcomes.column("correct").height == 8
    assert set(study.responses["kind"]) == {"Typical", "dyslexic"}
