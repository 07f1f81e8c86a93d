import pytest

from readgaze import ReadgazeError
from readgaze.io.vectors import read_vectors
from readgaze.materials.complexity.word_norms import read_word_norms
from readgaze.materials.selection.candidates import read_candidates
from readgaze.messages import Notes

from helpers import write


def test_a_totals_row_is_no_candidate(tmp_path):
    path = write(tmp_path, "metrics.csv", "text,flesch\na,60\nb,40\nTotal,100\n")
    assert read_candidates(path, None, None, Notes()).texts["text"].to_list() == ["a", "b"]


@pytest.mark.parametrize(("last_row", "is_word"), [("Total,12", False), ("Mean,6", False), ("total,7.5", True)])
def test_a_summary_row_is_no_word_norm(tmp_path, last_row, is_word):
    norms = read_word_norms(write(tmp_path, "norms.csv", f"word,aoa\nowl,5\ntide,7\n{last_row}\n"), Notes())
    assert norms.rows() == [("owl", 5), ("tide", 7), ("total", 7.5)][: 3 if is_word else 2]


def test_a_vector_that_starts_with_no_number_is_refused_and_a_phrase_is_skipped(tmp_path):
    lines = "new york 9 9\nnew 1 2\nowl 3 4\n"
    assert read_vectors(write(tmp_path, "phrase.txt", lines), {"new"})["new"].tolist() == [1, 2]
    with pytest.raises(ReadgazeError, match="line 4: 'tide'"):
        read_vectors(write(tmp_path, "damaged.txt", f"{lines}tide n/a 6\n"), {"tide"})
