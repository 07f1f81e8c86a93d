from dataclasses import replace

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import readgaze
from readgaze.models.material import Material

from helpers import ROOT

STORED = ROOT / "tests" / "stored"


def load_study_with_compounds():
    """Return the stored study without annotations, and with words whose frequency depends on the revision."""
    study = readgaze.load_study(STORED / "study-v2-annotated")
    word = (pl.col("word_index") % 7).replace_strict({0: "by-and-by", 3: "10,000"}, default=pl.col("word"))
    return replace(study, words=study.words.drop(study.annotations).with_columns(word=word))


def test_models_get_the_corrected_frequency_without_annotation():
    words = Material(load_study_with_compounds(), "en").words
    assert words.filter(word="by-and-by")["frequency"].unique().to_list() == [3.5]


@pytest.mark.parametrize("is_annotated", [False, True])
def test_a_model_of_revision_1_predicts_as_before(is_annotated):
    study = load_study_with_compounds()
    study = readgaze.annotate(study, features="lexical") if is_annotated else study
    expected = pl.read_csv(STORED / "predictions-v4-compounds.csv")
    predictions = readgaze.predict(STORED / "model-v4", study).select(expected.columns)
    assert_frame_equal(predictions, expected, abs_tol=1e-6, check_dtypes=False)


def test_annotations_of_another_revision_are_refused():
    study = readgaze.load_study(STORED / "study-v2-annotated")
    annotated = readgaze.annotate(study, features="lexical")
    with pytest.raises(readgaze.ReadgazeError, match="again with --revision 1"):
        readgaze.predict(STORED / "model-v2", annotated)
    predictions = readgaze.predict(STORED / "model-v2", readgaze.annotate(annotated, features="lexical", revision=1))
    expected = pl.read_csv(STORED / "predictions-v2.csv")["prediction"]
    assert predictions["prediction"].to_list() == pytest.approx(expected.to_list(), abs=1e-6)


@pytest.mark.slow
def test_a_new_model_records_its_revisions(study, tmp_path):
    readgaze.train(readgaze.annotate(study, features="lexical"), target="score", output=tmp_path)
    with pytest.raises(readgaze.ReadgazeError, match="again with --revision 2"):
        readgaze.predict(tmp_path, readgaze.annotate(study, features="lexical", revision=1))
