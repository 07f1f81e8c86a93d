"""What holds for every model, readgaze's and a user's own alike."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import readgaze
from readgaze.models.base import Setup, Training
from readgaze.models.kinds import KINDS

from helpers import only, prepared
from own_models import Pooled, trees

pytestmark = pytest.mark.slow

MODELS = {name: name for name in [*KINDS, "no-gaze", "speed"]} | {"own-estimator": trees, "own-network": Pooled}
TASKS = {
    "binary-texts": {"above": 4},
    "graded-pages": {"unit": "page"},
    "questions": {"target": "correct"},
}
SETUP = Setup(Training(epochs=2, device="cpu"), seed=1)


@pytest.fixture(params=MODELS)
def model(request, vectors):
    """The options that choose it."""
    return {"model": MODELS[request.param], "embeddings": vectors if request.param == "duan-cnn" else None}


def fitted_and_tested(study, model, task, setup=SETUP):
    """Trained on eight readers' first three texts. The test holds all that the other readers read."""
    candidate, cases, labels = prepared(study, **model, **task)
    late, last = (cases.keys["reader"] > "s008").to_numpy(), (cases.keys["text"] == cases.keys["text"].max()).to_numpy()
    train = np.flatnonzero(~late & ~last)
    fitted = candidate.build(setup).fit(cases.take(train), labels.take(train))
    return fitted, cases.take(np.flatnonzero(late)), labels.truth[train]


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_a_prediction_is_in_range_repeatable_and_the_same_alone(annotated, model, task):
    fitted, test, truth = fitted_and_tested(annotated, model, task)
    together = fitted.predict(test)
    assert together.shape == (len(test),)
    assert truth.min() <= together.min() <= together.max() <= truth.max()
    assert np.array_equal(
        together, fitted_and_tested(annotated, model, task, replace(SETUP, threads=2))[0].predict(test)
    )
    rows = np.arange(0, len(test), len(test) // 4)
    alone = [fitted.predict(test.take(np.array([row])))[0] for row in rows]
    assert alone == pytest.approx(together[rows], abs=1e-5 if model["model"] is Pooled else 1e-12)


def test_nothing_is_learned_from_rows_outside_training(annotated, model):
    fitted, test, _ = fitted_and_tested(annotated, model, TASKS["binary-texts"])
    last = pl.col("text") == annotated.trials["text"].max()
    stranger = (pl.col("reader") > "s009") | last
    fixations = annotated.fixations.with_columns(
        pl.when(stranger).then(pl.col(name) * 3).otherwise(name).alias(name) for name in ("duration", "x", "pupil")
    )
    changes = {"lemma": pl.lit("the"), "genre": pl.lit("other"), "head_distance": 9, "sentence_length": 99}
    words = annotated.words.with_columns(pl.when(last).then(new).otherwise(n).alias(n) for n, new in changes.items())
    again, changed, _ = fitted_and_tested(replace(annotated, fixations=fixations, words=words), model, {"above": 4})
    same = np.flatnonzero(~test.keys.select(stranger).to_series().to_numpy())
    assert again.predict(changed.take(same)) == pytest.approx(fitted.predict(test.take(same)), abs=1e-9)


def test_a_model_is_evaluated_saved_and_applied(annotated, model, tmp_path, no_kept_fits):
    # With one text, there is only new-reader to run.
    first = annotated.trials["text"][0]
    study = only(annotated, pl.col("text") == first)
    trained = readgaze.train(study, "score", **model, epochs=1, jobs=1, output=tmp_path / "model")
    assert trained.accuracy.filter(model=trained.name, metric="rmse")["value"].min() > 0
    assert sorted(path.name for path in (tmp_path / "model").iterdir()) == ["model.json", "weights.safetensors"]
    assert b"s001" not in b"".join(path.read_bytes() for path in (tmp_path / "model").iterdir())
    code = Pooled if model["model"] is Pooled else None
    predictions = readgaze.predict(tmp_path / "model", annotated, code=code)
    assert_frame_equal(predictions, readgaze.predict(trained, annotated))
    assert predictions.height == 48
    assert predictions["prediction"].is_finite().all()
    assert predictions.filter("known_text")["text"].unique().to_list() == [first]
