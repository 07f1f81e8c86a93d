import json
import logging
import re
import shutil
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

import readgaze
from readgaze import ReadgazeError
from readgaze.evaluation.observed import estimate_accuracy
from readgaze.simulation.study import simulate

from helpers import DATA, ROOT, needs_data, only, simulated, value, with_outcomes

FAMILIAR = pl.col("text").is_in(["bees", "lighthouse", "glacier", "market"])


@pytest.fixture(scope="module")
def model(study):
    return readgaze.train(only(study, FAMILIAR), "score", above="text-median")


@pytest.fixture(scope="module")
def newcomers():
    return simulated(30, seed=2)


@pytest.mark.slow
def test_a_saved_model_is_json_and_safetensors_and_predicts_the_same(model, newcomers, tmp_path):
    model.save(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.json", "weights.safetensors"]
    text = (tmp_path / "model.json").read_text(encoding="utf-8")
    assert json.loads(text)["format_version"] == 5
    assert "s001" not in text
    assert_frame_equal(readgaze.predict(tmp_path, newcomers), readgaze.predict(model, newcomers), check_exact=True)


@pytest.mark.slow
def test_each_prediction_stands_beside_the_accuracy_that_fits_it(study, model, newcomers):
    evaluation = readgaze.evaluate(only(study, FAMILIAR), "score", above="text-median")
    predictions = readgaze.predict(model, with_outcomes(newcomers))
    assert predictions.height == 30 * 6
    for rows, split in ((FAMILIAR, "new-reader"), (~FAMILIAR, "new-both")):
        shown = predictions.filter(rows).select("cv_split", "cv_auc").unique().rows()
        assert shown == [(split, pytest.approx(value(evaluation, split)))]


def test_new_readers_are_ranked_on_new_texts(model, newcomers):
    rows = (
        readgaze.predict(model, newcomers)
        .filter(~FAMILIAR)
        .join(newcomers.outcomes.column("score"), on=["reader", "text"])
    )
    assert roc_auc_score(rows["score"] > 4, rows["prediction"]) > 0.68


@pytest.mark.parametrize("with_words", [True, False])
def test_a_reader_imported_alone_gets_the_same_predictions(model, with_words):
    data = simulate(12, 6, 0.9, 3)
    words = data.words if with_words else None
    alone = data.report.filter(RECORDING_SESSION_LABEL="s005")
    among, single = (readgaze.predict(model, readgaze.import_study(rows, words=words)) for rows in (data.report, alone))
    assert_frame_equal(single, among.filter(reader="s005"))


def test_another_text_under_a_known_id_counts_as_new(model, newcomers):
    maps = only(newcomers, pl.col("text") == "maps")
    tables = {
        name: getattr(maps, name).filter(text="maps").with_columns(text=pl.lit("bees"))
        for name in ("fixations", "trials", "words")
    }
    assert_frame_equal(
        readgaze.predict(model, replace(maps, **tables)).drop("text"), readgaze.predict(model, maps).drop("text")
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "options", "keys", "rows"),
    [
        ("score", {"unit": "page"}, ["reader", "text", "page"], 30 * 12),
        ("correct", {}, ["reader", "text", "question"], 30 * (4 * 8 + 2)),
        ("total", {}, ["reader"], 30),
    ],
)
def test_every_level_predicts_without_responses(study, newcomers, target, options, keys, rows, tmp_path):
    totals = study.outcomes.column("score").group_by("reader").agg(total=pl.col("score").sum())
    readgaze.train(
        only(with_outcomes(study, totals, *study.outcomes.levels), FAMILIAR), target, output=tmp_path, **options
    )
    predictions = readgaze.predict(tmp_path, with_outcomes(newcomers))
    assert (predictions.columns[: len(keys) + 1], predictions.height) == ([*keys, "prediction"], rows)
    assert predictions["prediction"].is_finite().all()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["no-gaze", "speed"])
def test_baselines_can_be_saved_too(study, name, tmp_path):
    readgaze.train(study, "score", model=name, output=tmp_path)
    predictions = readgaze.predict(tmp_path, study)
    assert (predictions.n_unique(["text", "prediction"]) == 6) == (name == "no-gaze")


def test_missing_features_are_mentioned(model, newcomers, caplog):
    readgaze.predict(
        model, replace(newcomers, fixations=newcomers.fixations.with_columns(word_index=pl.lit(None, pl.Int64)))
    )
    assert "are withheld" in caplog.text and "of the model's 64 features" in caplog.text


def test_a_damaged_or_absent_model(model, study, tmp_path):
    with pytest.raises(ReadgazeError, match="is not a model"):
        readgaze.predict(tmp_path, study)
    model.save(tmp_path)
    (tmp_path / "weights.safetensors").write_bytes(b"rubbish")
    with pytest.raises(ReadgazeError, match="damaged"):
        readgaze.predict(tmp_path, study)


def test_much_shorter_pages_are_mentioned(model, newcomers, caplog):
    readgaze.predict(model, newcomers)
    assert not caplog.text
    first_words = pl.col("word_index") <= 8
    readgaze.predict(
        model,
        replace(
            newcomers, fixations=newcomers.fixations.filter(first_words), words=newcomers.words.filter(first_words)
        ),
    )
    assert "these pages have about 8 words" in caplog.text


def test_another_preparation_is_mentioned(model, newcomers, caplog):
    letters = newcomers.words.with_columns(pl.col("word").str.head(1))
    readgaze.predict(model, replace(readgaze.clean(newcomers), words=letters))
    assert "`readgaze clean` was run on this study" in caplog.text and "single characters" in caplog.text


def scale_fixations(study, **factors):
    scaled = (pl.col(name) * factor for name, factor in factors.items())
    return replace(study, fixations=study.fixations.with_columns(scaled))


@pytest.mark.parametrize("factors", [{"duration": 2.5}, {"duration": 0.001}, {"x": 3}])
def test_the_accuracy_is_withheld_for_distant_features(model, newcomers, caplog, factors):
    caplog.set_level(logging.INFO, "readgaze")
    predictions = readgaze.predict(model, scale_fixations(newcomers, **factors))
    assert predictions["prediction"].is_finite().all()
    assert not any(predictions.select("^cv_.*$", "^prediction_.*$").count().row(0))
    assert "far from the training data's" in caplog.text and "cross-validated" not in caplog.text


@pytest.mark.parametrize("version", ["v1-conditions", "v2", "v4"])
def test_the_accuracy_of_an_older_model_is_withheld_too(version):
    path, study = (
        ROOT / "tests/stored" / f"model-{version}",
        readgaze.load_study(ROOT / "tests/stored/study-v2-annotated"),
    )
    assert readgaze.predict(path, study)["cv_split"].count()
    assert not readgaze.predict(path, scale_fixations(study, duration=10))["cv_split"].count()


def test_a_single_new_reader_keeps_the_accuracy(model, newcomers):
    for reader in ("s001", "s002", "s003"):
        assert not readgaze.predict(model, only(newcomers, pl.col("reader") == reader))["cv_auc"].has_nulls()


@needs_data
@pytest.mark.slow
def test_the_accuracy_carries_over_to_new_readers_of_sbsat_and_not_to_potec():
    sbsat, potec = (
        readgaze.import_study(
            DATA / name / "fixations.csv.gz",
            words=DATA / name / "words.csv",
            responses=DATA / name / "responses.csv",
            column=column,
        )
        for name, column in (("sbsat", {"text": "book_name"}), ("potec", None))
    )
    is_training_reader = pl.col("reader") < "msd070"
    model = readgaze.train(only(sbsat, is_training_reader), "score", above="text-median")
    same, other = readgaze.predict(model, only(sbsat, ~is_training_reader)), readgaze.predict(model, potec)
    assert not same["cv_auc"].has_nulls() and not other["cv_auc"].count()
    assert {*same["reader_status"], *other["reader_status"]} == {"new"}


def get_observed_lines(caplog, model, study, **options):
    caplog.clear()
    with caplog.at_level(logging.INFO, "readgaze"):
        predictions = readgaze.predict(model, study, **options)
    return predictions, [line for line in caplog.messages if line.startswith("Observed")]


def test_the_observed_auc_uses_the_training_median_of_a_known_text(study, model, newcomers, caplog):
    scores = newcomers.outcomes.column("score").with_columns(pl.col("score") + 1)
    predictions, lines = get_observed_lines(caplog, model, with_outcomes(newcomers, scores), new_readers=True)
    for line, rows, source in zip(lines, (FAMILIAR, ~FAMILIAR), (study.outcomes.column("score"), scores), strict=True):
        medians = source.group_by("text").agg(median=pl.median("score"))
        joined = predictions.filter(rows).join(scores, on=["reader", "text"]).join(medians, on="text")
        expected = roc_auc_score(joined["score"] > joined["median"], joined["prediction"])
        auc, low, high = map(float, re.findall(r"\d\.\d+", line))
        assert auc == pytest.approx(expected, abs=1e-3) and low < auc < high
        assert line.endswith("30 held-out readers.")


@pytest.mark.slow
def test_the_observed_correlation_and_a_named_class(study, newcomers, caplog):
    def add_class(data):
        scores = data.outcomes.column("score")
        return with_outcomes(
            data, scores.with_columns(level=pl.when(pl.col("score") > 4).then(pl.lit("high")).otherwise(pl.lit("low")))
        )

    scores = newcomers.outcomes.column("score").sort("reader", "text")["score"]
    predictions, (line,) = get_observed_lines(caplog, readgaze.train(study, "score"), newcomers)
    assert line.startswith(f"Observed r {np.corrcoef(scores, predictions['prediction'])[0, 1]:.3f} [")
    predictions, (line,) = get_observed_lines(caplog, readgaze.train(add_class(study), "level"), add_class(newcomers))
    assert line.startswith(f"Observed AUC {roc_auc_score(scores > 4, predictions['prediction']):.3f} [")


@pytest.mark.slow
def test_responses_without_the_target_do_not_stop_the_predictions(model, newcomers, caplog):
    others = newcomers.outcomes.column("score").rename({"score": "age"})
    predictions, lines = get_observed_lines(caplog, model, with_outcomes(newcomers, others))
    assert (predictions.height, lines) == (180, [])


def test_training_recordings_are_recognised_after_renaming_and_cleaning(study, model, caplog):
    rename = pl.col("reader") + "-again"
    cleaned = readgaze.clean(study)
    renamed = replace(
        cleaned, **{name: getattr(cleaned, name).with_columns(rename) for name in ("fixations", "trials")}
    )
    renamed = with_outcomes(renamed, study.outcomes.column("score").with_columns(rename))
    predictions, (line,) = get_observed_lines(caplog, model, renamed, new_readers=True)
    assert set(predictions["reader_status"]) == {"training recording"}
    assert line.endswith("new texts of 40 readers who were in training.")


def test_a_training_id_is_not_held_out_unless_declared(study, model, caplog):
    later_session = only(study, ~FAMILIAR)
    predictions, (line,) = get_observed_lines(caplog, model, later_session)
    assert set(predictions["reader_status"]) == {"training id"} and "not held out" in line
    _, lines = get_observed_lines(caplog, replace(model, training_hashes=None), later_session)
    assert "may have been in training" in lines[0]


@pytest.mark.parametrize("binary", [True, False])
def test_the_observed_interval_allows_for_correlated_cases_of_a_reader(binary):
    rng = np.random.default_rng(0)

    def draw_estimate(reader_count):
        reader = np.arange(reader_count).repeat(8)
        signal, noise = rng.normal(size=(2, reader_count))[:, reader] + rng.normal(0, 0.3, (2, len(reader)))
        outcome = signal + noise
        return estimate_accuracy((outcome > 0).astype(float) if binary else outcome, signal, reader, binary)

    expected = 5 / 6 if binary else np.sqrt(0.5)
    estimates = [draw_estimate(25) for _ in range(400)]
    assert 0.92 < np.mean([low <= expected <= high for _, low, high in estimates]) < 0.99


@pytest.mark.slow
@pytest.mark.parametrize("name", ["responses.csv", "report.csv", "edited.csv", "study/words.parquet"])
def test_predictions_do_not_replace_the_training_data_after_a_move(newcomers, tmp_path, name):
    data, project = simulate(10, 2), tmp_path / "first"
    project.mkdir()
    data.report.write_csv(project / "report.csv")
    data.responses.write_csv(project / "responses.csv")
    data.responses.head(5).write_csv(project / "edited.csv")
    readgaze.import_study(project / "report.csv", responses=project / "responses.csv", output=project / "study")
    readgaze.train(project / "study", "score", output=project / "model")
    project = shutil.move(project, tmp_path / "second")
    expected = (project / name).read_bytes()
    with pytest.raises(ReadgazeError, match="not overwritten"):
        readgaze.predict(project / "model", newcomers, output=project / name)
    assert (project / name).read_bytes() == expected
    for _ in range(2):
        readgaze.predict(project / "model", newcomers, output=project / "predictions.csv")
