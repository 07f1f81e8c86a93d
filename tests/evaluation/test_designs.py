from dataclasses import replace

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import readgaze
from readgaze import ReadgazeError

from helpers import only, value, with_outcomes

NUMBER = pl.col("reader").str.slice(1).cast(pl.Int64)


def splits(evaluation):
    return evaluation.results["split"].unique(maintain_order=True).to_list()


@pytest.mark.slow
def test_default_splits_baselines_and_files(study, tmp_path):
    evaluation = readgaze.evaluate(study, "score", above="text-median", output=tmp_path)
    models = dict(evaluation.results.group_by("split").agg(pl.col("model").unique(maintain_order=True)).iter_rows())
    three = ["default", "no-gaze", "speed"]
    assert models == {"new-reader": three, "new-text": [*three, "reader-mean", "speed+reader-mean"], "new-both": three}
    assert pl.read_csv(tmp_path / "results.csv").columns == [
        "model",
        "features",
        "split",
        "metric",
        "value",
        "low",
        "high",
    ]
    columns = "model features split repeat fold reader text page question truth prediction"
    assert pl.read_csv(tmp_path / "predictions.csv").columns == columns.split()
    assert "With 6 texts, the result holds for these texts only." in str(evaluation)


@pytest.mark.slow
def test_the_same_seed_gives_the_same_result(study):
    first, second, other = (readgaze.evaluate(study, "score", split="new-reader", seed=seed) for seed in (4, 4, 5))
    assert_frame_equal(first.results, second.results)
    assert not first.predictions.equals(other.predictions)


def test_above_is_strict_and_the_median_is_over_readings(study):
    rows = readgaze.evaluate(study, "score", above="text-median", unit="page", split="new-page").predictions
    scores = study.outcomes.column("score").with_columns(above=pl.col("score") > pl.col("score").median().over("text"))
    assert rows.join(scores, on=["reader", "text"]).select((pl.col("truth") == pl.col("above")).all()).item()
    assert rows.filter(model="default").height == 40 * 12


@pytest.mark.slow
def test_text_median_excludes_texts_at_ceiling(study, tmp_path):
    at_ceiling = pl.col("text").is_in(["bees", "maps", "market"]) & (NUMBER % 4 > 0)
    scores = study.outcomes.column("score").with_columns(score=pl.when(at_ceiling).then(8).otherwise("score"))
    options = {"above": "text-median", "split": "new-reader", "output": tmp_path}
    evaluation = readgaze.evaluate(with_outcomes(study, scores), "score", **options)
    mixed = scores.filter(~pl.col("text").is_in(["bees", "maps", "market"]))
    positive_count = mixed.filter(pl.col("score") > pl.median("score").over("text")).height
    assert set(evaluation.predictions["text"]) == set(mixed["text"])
    assert value(evaluation, "new-reader", model="no-gaze") < 0.6
    assert value(evaluation, "new-reader", "auc_within_texts", "no-gaze") == 0.5
    for output in (str(evaluation), (tmp_path / "report.html").read_text("utf-8")):
        assert f"{positive_count} cases are positive and {120 - positive_count} negative." in output
        assert "Left out 3 texts with one class" in output
        assert "AUC within texts" in output


def test_new_page_says_what_it_is(study):
    evaluation = readgaze.evaluate(study, "score", above=4, unit="page", split="new-page")
    assert "label on both sides" in evaluation.caveats[0]
    assert "gains are over baselines that know them too" in evaluation.caveats[1]


def test_an_outcome_of_the_reader_gets_one_prediction_each(study):
    weak = pl.col("score").mean().over("reader") < 4.5
    sheet = study.outcomes.column("score").select(
        "reader", "text", group=pl.when(weak).then(pl.lit("weak")).otherwise(pl.lit("strong"))
    )
    evaluation = readgaze.evaluate(with_outcomes(study, sheet), "group")
    assert splits(evaluation) == ["new-reader"]
    assert evaluation.predictions.filter(model="default")["reader"].sort().equals(sheet["reader"].unique().sort())
    assert evaluation.heading == "group = weak, per reader"
    assert value(evaluation, "new-reader") > value(evaluation, "new-reader", model="no-gaze") == 0.5
    with pytest.raises(ReadgazeError, match="cannot be split by new-text"):
        readgaze.evaluate(with_outcomes(study, sheet), "group", split="new-text")


@pytest.mark.slow
def test_a_trial_variable_can_be_the_target_or_the_group(study):
    scores = study.outcomes.column("score")
    trials = study.trials.join(scores, on=["reader", "text"], maintain_order="left").with_columns(site=NUMBER % 5)
    options = {"target": "score", "group": "site", "split": "new-reader"}
    from_trials = readgaze.evaluate(replace(with_outcomes(study), trials=trials), **options)
    from_sheets = readgaze.evaluate(with_outcomes(study, trials.select("reader", "site").unique(), scores), **options)
    assert_frame_equal(from_trials.predictions, from_sheets.predictions)


def test_group_holds_out_whole_classes(study):
    classes = study.trials.select("reader", school=NUMBER % 7).unique()
    grouped = with_outcomes(study, classes, *study.outcomes.levels)
    rows = readgaze.evaluate(grouped, "score", group="school", split="new-reader").predictions.join(
        classes, on="reader"
    )
    assert rows.n_unique(["school", "fold"]) == 7
    with pytest.raises(ReadgazeError, match="several values of `text`"):
        readgaze.evaluate(study, "score", group="text")


def test_all_conditions_of_an_item_are_held_out_together(study):
    items = {"bees": "1", "maps": "1", "market": "2", "glacier": "2", "orchard": "3", "lighthouse": "3"}
    paired = replace(study, trials=study.trials.with_columns(item=pl.col("text").replace(items)))
    rows = readgaze.evaluate(paired, "score", split="new-text").predictions
    assert rows.select(pl.col("text").replace(items), "fold").n_unique() == 3


@pytest.mark.slow
def test_one_text_or_one_text_each(study):
    single = only(study, pl.col("text") == "bees")
    assert splits(readgaze.evaluate(single, "score")) == ["new-reader"]
    with pytest.raises(ReadgazeError, match="only one item"):
        readgaze.evaluate(single, "score", split="new-both")
    between = only(study, pl.col("text").rank("dense") == NUMBER % 3 + 1)
    assert splits(readgaze.evaluate(between, "score")) == ["new-reader", "new-both"]
    with pytest.raises(ReadgazeError, match="each reader read one item"):
        readgaze.evaluate(between, "score", split="new-text")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "scor"}, "Did you mean score"),
        ({"target": "score", "above": 8}, "only one class"),
        ({"target": "score", "above": "high"}, "a number or text-median"),
        ({"target": "score", "unit": "reader"}, "Use --unit text"),
        ({"target": "score", "split": "new-readers"}, "Did you mean new-reader"),
        ({"target": "score", "split": "absent.csv"}, "Cannot read absent.csv"),
        ({"target": "score", "model": "lstm"}, "Choose from: default"),
        ({"target": "score", "repeats": 0}, "--repeats must be"),
    ],
)
def test_clear_messages(study, options, message):
    with pytest.raises(ReadgazeError, match=message):
        readgaze.evaluate(study, **options)


def test_too_little_to_go_on(study):
    with pytest.raises(ReadgazeError, match="Too few readers: 3"):
        readgaze.evaluate(only(study, NUMBER <= 3), "score")
    with pytest.raises(ReadgazeError, match="only one class"):
        readgaze.evaluate(with_outcomes(study, study.outcomes.column("score").with_columns(score=1)), "score")
    with pytest.raises(ReadgazeError, match="no responses"):
        readgaze.evaluate(with_outcomes(study), "score")
    five = study.trials.select("reader", odd=NUMBER % 2).unique().filter(NUMBER <= 5)
    with pytest.raises(ReadgazeError, match="every test fold holds only one class"):
        readgaze.evaluate(with_outcomes(study, five), "odd")


@pytest.fixture
def folds(study):
    """Two folds in the layout of EyeBench, with one row per question."""
    rows = study.outcomes.column("correct").drop("correct").join(pl.DataFrame({"fold": [0, 1]}), how="cross")
    new_reader, new_text = pl.col("fold") == NUMBER % 4, pl.col("text").rank("dense") == pl.col("fold") + 1
    role = pl.when(new_reader & new_text).then(pl.lit("val_both")).when(new_reader).then(pl.lit("test_reader"))
    return rows.with_columns(role=role.when(new_text).then(pl.lit("test_text")).otherwise(pl.lit("train")))


@pytest.mark.slow
@pytest.mark.parametrize("target", ["correct", "score"])
def test_each_test_role_of_a_file_is_a_split(study, folds, target, tmp_path):
    folds.write_csv(tmp_path / "folds.csv")
    evaluation = readgaze.evaluate(study, target, split=tmp_path / "folds.csv")
    assert [(run.split.name, run.split.meaning) for run in evaluation.runs] == [
        ("test_reader", "unseen readers on known texts"),
        ("test_text", "known readers on unseen texts"),
    ]
    keys = ["fold", "reader", "text"]
    tested = set(evaluation.predictions.select(*keys, "split").rows())
    assert tested == set(folds.filter(pl.col("role").str.starts_with("test")).select(*keys, "role").rows())
    trained = evaluation.task.cases.keys[evaluation.runs[0].split.folds[0].train]
    assert set(trained.select(keys[1:]).rows()) == set(folds.filter(fold=0, role="train").select(keys[1:]).rows())


def test_a_file_that_trains_on_its_test_rows_is_refused(study, folds, tmp_path):
    pl.concat([folds, folds.with_columns(role=pl.lit("train"))]).write_csv(tmp_path / "folds.csv")
    with pytest.raises(ReadgazeError, match="both trained on and tested"):
        readgaze.evaluate(study, "correct", split=tmp_path / "folds.csv")


@pytest.mark.slow
def test_a_handful_of_readers_get_no_verdict(study):
    assert "too little evidence" in readgaze.evaluate(only(study, NUMBER <= 6), "score").verdict


@pytest.mark.parametrize(("rare", "common", "positive"), [("typical", "dyslexic", "dyslexic"), ("L2", "L1", "L2")])
def test_the_positive_class_is_not_the_control_group_or_else_is_the_rarer(study, rare, common, positive):
    kind = pl.when(NUMBER % 3 == 0).then(pl.lit(rare)).otherwise(pl.lit(common))
    readers = with_outcomes(study, study.trials.select("reader", kind=kind).unique())
    assert readgaze.predict(readgaze.train(readers, "kind"), study)["target"][0] == f"kind = {positive}"
