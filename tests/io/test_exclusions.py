"""`exclude`, on tables as spreadsheets and people leave them."""

from dataclasses import replace

import polars as pl
import pytest

import readgaze
from readgaze import ReadgazeError

from helpers import notes, plain, run, write

READERS = ["007", "010", "NA"]
ALL = {(reader, text) for reader in READERS for text in "ab"}  # text a is trial 1, and b trial 2


@pytest.fixture(scope="module")
def small():
    return readgaze.import_study(plain(READERS), responses=pl.DataFrame({"reader": READERS, "age": [20, 30, 40]}))


def gone(study):
    left = set(study.trials.select("reader", "text").rows())
    assert left == set(study.fixations.select("reader", "text").rows())
    return {" ".join(pair) for pair in ALL - left}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("reader\n007\n", {"007 a", "007 b"}),
        ("007\nNA\n", {"007 a", "007 b", "NA a", "NA b"}),
        ("Participant;Trial\n7;2\n10;\n", {"007 b", "010 a", "010 b"}),
        ("reader,text\n007,A\n007,A\n", {"007 a"}),
        ("text\nb\n", {"007 b", "010 b", "NA b"}),
        ("reader;trial;Exclude?\n7;1;TRUE\n7;2;FALSE\n10;1;x\n10;2;\nNA;1;Yes\nNA;2;0\n", {"007 a", "010 a", "NA a"}),
        ("reader,page,trial,exclude\n7.0,1.0,2.0,1.0\nnobody,1,1,no\n", {"007 b"}),
    ],
)
def test_tables_as_they_come(small, tmp_path, content, expected):
    assert gone(readgaze.exclude(small, write(tmp_path, "out.csv", content))) == expected


def test_the_tables_of_check_after_a_spreadsheet(small, tmp_path):
    quality = readgaze.check(small)
    trials = quality.trials.filter(pl.col("reader") != "NA").with_columns(
        pl.col("reader").cast(pl.Int64), exclude=(pl.col("reader") == "010") & (pl.col("text") == "b")
    )
    trials.write_excel(tmp_path / "trials.xlsx")
    readers = quality.readers.with_columns(exclude=pl.col("reader") == "NA")
    result = readgaze.exclude(small, [tmp_path / "trials.xlsx", readers])
    assert gone(result) == {"010 b", "NA a", "NA b"}
    assert result.responses["reader"].to_list() == ["007", "010"]
    assert "Excluded 3 of 6 trials (50.0%), with 9 fixations" in notes(result)
    assert "1 reader left the study" in notes(result)
    assert "nothing was excluded" in notes(readgaze.exclude(small, quality.trials))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("reader\n007\n011\n", r"out.csv, row 3: the study has no trial with reader 011. For reader it has: 007, 010"),
        ("reader,trial\n007,3\n", "row 2: .* reader 007, trial 3. For trial it has: 1, 2"),
        ("reader,text,trial\n007,a,2\n", "row 2: the study has no trial with"),
        ("reader,trial\n007,first\n", "row 2: 'first' in trial is not a number"),
        ("reader,trial\n007,1\n,2\n", "row 3: the reader cell is empty"),
        ("reader,exclude\n007,correct\n", "row 2: 'correct' in exclude is neither yes nor no"),
        ("reader,exclude\n7,yes\n7,no\n", "both excluded and kept"),
        ("who,trial\n007,1\n", "no `reader` or `text` column"),
        ("text\na\nb\n", "every trial"),
        ("007\n", "header such as `reader`"),
    ],
)
def test_a_doubtful_table_changes_nothing(small, tmp_path, content, message):
    with pytest.raises(ReadgazeError, match=message):
        readgaze.exclude(small, write(tmp_path, "out.csv", content), output=tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_rows_that_an_earlier_step_removed_are_only_reported(small):
    fewer = readgaze.exclude(small, pl.DataFrame({"reader": ["007"]}))
    result = readgaze.exclude(fewer, pl.DataFrame({"reader": ["007", "010"], "trial": 1}))
    assert gone(result) == {"007 a", "007 b", "010 a"}
    assert "Warning: the exclusions table, row 1: the study has no trial with reader 007" in notes(result)


@pytest.mark.slow
def test_a_study_of_word_measures_can_only_be_thinned(small, tmp_path):
    measures = small.fixations.select("reader", "text", "page", "trial", "word_index", total_duration="duration")
    replace(small, fixations=small.fixations.clear(), word_measures=measures).save(tmp_path / "words")
    write(tmp_path, "out.csv", "reader\n010\n")
    assert "with 6 measured words" in run("exclude", "words", "out.csv", "-o", "new", cwd=tmp_path).stdout
    assert readgaze.load_study(tmp_path / "new").word_measures.equals(measures.filter(pl.col("reader") != "010"))
    for function in (readgaze.clean, readgaze.check, readgaze.view):
        with pytest.raises(ReadgazeError, match="no fixations to"):
            function(tmp_path / "words", output=tmp_path / "never")
