"""Duan et al.'s models, split and tests, on their simulated design."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA
from scipy.stats import wilcoxon
from sklearn.metrics import roc_auc_score
from wordfreq import get_frequency_dict, zipf_frequency

import readgaze
from readgaze.models.base import Setup
from readgaze.models.material import Material
from readgaze.simulation.misreading import simulate_misreading
from readgaze.text.neighbours import neighbour

from helpers import prepared, sentences, value, with_outcomes

pytestmark = pytest.mark.usefixtures("no_kept_fits")


def test_neighbours():
    found = [neighbour(word, "en") for word in ("Minuet", "horde", "the", "")]
    assert found == ["minute", "horse", None, None]
    assert [neighbour("Mädchem", "de"), neighbour("minuet", None), neighbour("minuet", "xx")] == ["mädchen", None, None]


@pytest.mark.slow
@given(st.text("abelrst", min_size=4, max_size=4))
def test_a_neighbour_is_the_commonest_word_one_slip_away(word):
    known = get_frequency_dict("en")
    near = [own for other, own in FOUR_LETTERS if OSA.distance(word, other) == 1 and own > known.get(word, 0)]
    assert known.get(neighbour(word, "en")) == max(near, default=None)


FOUR_LETTERS = [(w, own) for w, own in get_frequency_dict("en").items() if len(w) == 4 and w.isascii() and w.isalpha()]


def marked(**columns):
    words = pl.DataFrame({"text": "t", "word": ["One", "last", "minuet.", "Bye"], **columns})
    fixations = pl.DataFrame({"reader": "r", "text": "t", "word_index": [1, 2], "duration": 200, "page": 1})
    return Material(readgaze.import_study(fixations, words=words, language="en"), "en").targets


@pytest.mark.parametrize(
    "columns",
    [
        {"target": [0, 0, 1, 0]},
        {"Is Target": [False, False, True, False]},
        {"TARGET": [None, "", " X ", None], "hfn": [None, None, "NA", None]},
        {"target": ["no", "no", "Yes", "no"]},
        {"target": [None, None, "*", None]},
        {"target": 3, "page": [1, 1, 2, 2]},
        {"target": [-1, -1, 1, -1], "neighbour": "none"},
        {"target": ["-", "-", "+", "-"]},
        {"target_word": "Minuet", "neighbor": "minute"},
    ],
)
def test_a_target_may_be_marked_in_many_ways(columns):
    (found,) = marked(**columns).to_dicts()
    assert [found[name] for name in ("word", "neighbour", "transposed", "position")] == [
        "minuet",
        "minute",
        True,
        0.5 if "page" in columns else 0.75,
    ]
    assert found["neighbour_advantage"] == pytest.approx(
        zipf_frequency("minute", "en") - zipf_frequency("minuet", "en")
    )


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"target": ["", "maybe", "1", ""]}, "holds 'maybe'"),
        ({"target": 1}, "marks every word"),
        ({"target": 9}, "names the word '9'"),
        ({"target": "minute"}, "names the word 'minute'"),
        ({"target": "one", "word": ["One", "last", "one.", "Bye"]}, "there 2 times"),
    ],
)
def test_a_mark_that_is_unclear_is_refused(columns, message):
    with pytest.raises(readgaze.ReadgazeError, match=message):
        marked(**columns)


def test_a_target_may_have_two_words_and_a_given_neighbour_wins():
    assert marked(target=[0, 0, 1, 0], neighbour=[None, None, "Menuet", None])["neighbour"].to_list() == ["menuet"]
    assert marked(target="last minuet")["word"].to_list() == ["last", "minuet"]
    assert [marked(target=cell)["word"].to_list() for cell in ("1 3", "1; 3", "One; minuet")] == [["one", "minuet"]] * 3


def test_the_simulation_has_their_design():
    data = simulate_misreading()
    assert [data.responses[key].n_unique() for key in ("reader", "text")] == [54, 58]
    assert data.responses["correct"].mean() == pytest.approx(0.75, abs=0.015)
    assert Material(sentences(2), "en").targets["has_neighbour"].to_list() == [True] * 58


@pytest.mark.slow
def test_the_feature_sets_add_up():
    study, names = sentences(8, 12), {}
    for name in ("text", "text+speed", "text+speed+target", "text+speed+global", "text+speed+eye"):
        candidate, cases, labels = prepared(study, "duan-lr", "correct", features=name)
        names[name.split("+")[-1]] = set(candidate.build(Setup()).fit(cases, labels).weights())
    assert names["speed"] - names["text"] == {"reading_time", "time_per_page_word"}
    assert names["target"] & names["global"] == names["speed"]
    assert names["target"] | names["global"] == names["eye"]
    assert {"target_gaze_duration × target_neighbour_frequency", "target_skipped × target_length"} < names["target"]
    assert "target_neighbour_advantage" in names["text"]


@pytest.mark.slow
def test_the_regression_finds_the_effect_at_the_target_and_nothing_without_it():
    sets = ["text+speed+target", "text+speed+global"]
    on, off = (
        readgaze.evaluate(sentences(effect=effect), "correct", model="duan-lr", features=sets, split="new-both", jobs=1)
        for effect in (0.9, 0)
    )
    auc = dict(on.results.filter(model="duan-lr", metric="auc")["features", "value"].rows())
    assert auc[sets[0]] > max(auc[sets[1]], value(on, "new-both", model="duan-lr-speed") + 0.05, 0.68)
    assert on.verdict.startswith("Gaze adds to both")
    assert off.results.filter(metric="auc")["value"].max() < 0.56
    assert off.verdict.startswith("There is no clear evidence")


@pytest.mark.slow
@pytest.mark.parametrize(("effect", "low", "high"), [(1, 0.62, 1), (0, 0.44, 0.56)])
def test_the_cnn_finds_the_effect_without_knowing_the_target(vectors, effect, low, high):
    study = sentences(110, effect=effect)
    candidate, cases, labels = prepared(
        replace(study, words=study.words.drop("target")), "duan-cnn", "correct", embeddings=vectors
    )
    reader, text = (cases.keys[key].rank("dense").to_numpy() % 3 == 0 for key in ("reader", "text"))
    train, test = np.flatnonzero(~reader & ~text), np.flatnonzero(reader & text)
    fitted = candidate.build(Setup(new_items=True)).fit(cases.take(train), labels.take(train))
    assert low < roc_auc_score(labels.truth[test], fitted.predict(cases.take(test))) < high


@pytest.mark.slow
def test_what_the_target_alone_tells_is_no_gain_for_gaze():
    study = sentences(30, effect=0)
    words = Material(study, "en").targets.with_columns(text=study.words["text"].unique().sort())
    ease = study.outcomes.column("correct").join(words, on="text", maintain_order="left")["position"].to_numpy()
    correct = np.random.default_rng(0).logistic(size=len(ease)) < 2 * (ease - ease.mean()) / ease.std()
    study = with_outcomes(study, study.outcomes.column("correct").with_columns(correct=correct.astype(int)))
    evaluation = readgaze.evaluate(study, "correct", model="duan-lr", split="new-both", jobs=1)
    auc = {
        (model, features): own
        for model, features, own in evaluation.results.filter(metric="auc")["model", "features", "value"].rows()
    }
    assert auc["duan-lr", "all"] > auc["no-gaze", "none"] + 0.1
    assert evaluation.verdict.startswith("There is no clear evidence")


@pytest.mark.slow
def test_the_regression_knows_the_condition():
    study, hard = sentences(10, 24, effect=0), pl.col("text").rank("dense") % 2
    outcome = study.outcomes.column("correct").with_columns(correct=hard)
    study = replace(with_outcomes(study, outcome), trials=study.trials.with_columns(condition=hard.cast(pl.String)))
    evaluation = readgaze.evaluate(study, "correct", model="duan-lr", features="text+speed", split="new-text")
    assert value(evaluation, "new-text", model="duan-lr") > 0.95
    assert evaluation.lead == ("duan-lr", "text+speed")


@pytest.mark.slow
def test_word_measures_serve_as_fixations_do():
    study = sentences(8, 12)
    by_word = readgaze.import_study(
        readgaze.measures(study), words=study.words, responses=study.responses, language="en"
    )
    ours, theirs = (prepared(own, "duan-lr", "correct")[1].inputs.blocks["target_eye"] for own in (study, by_word))
    assert ours.names == theirs.names
    np.testing.assert_allclose(ours.values, theirs.values)


@pytest.mark.slow
def test_what_the_study_must_have():
    data = simulate_misreading(6, 6)
    with pytest.raises(readgaze.ReadgazeError, match="Import with --words or --texts"):
        readgaze.evaluate(readgaze.import_study(data.report, responses=data.responses), "correct", model="duan-lr")
    others = pl.col("text") != "item03"
    partial = readgaze.import_study(data.report, words=data.words.filter(others), responses=data.responses)
    with pytest.raises(readgaze.ReadgazeError, match="lacks those of item03"):
        readgaze.evaluate(partial, "correct", model="duan-lr")
    practice = with_outcomes(partial, data.responses.filter(others))
    assert readgaze.evaluate(practice, "correct", model="duan-lr", split="new-reader").predictions.height
    unmarked = readgaze.import_study(data.report, words=data.words.drop("target"), responses=data.responses)
    assert "no target features" in str(readgaze.evaluate(unmarked, "correct", model="duan-lr", split="new-reader"))
    with pytest.raises(readgaze.ReadgazeError, match="no word is marked"):
        readgaze.evaluate(unmarked, "correct", model="duan-lr", features="text+speed+target")


@pytest.fixture(scope="module")
def left_out():
    return readgaze.evaluate(sentences(10, 12), "correct", model="duan-lr", split="leave-one-out", repeats=2)


@pytest.mark.slow
def test_leave_one_out_trains_on_neither_the_reader_nor_the_sentence(left_out):
    keys, folds = left_out.task.cases.keys, left_out.runs[0].split.folds
    assert sorted(row for fold in folds for row in fold.test) == list(range(120))
    for fold in folds:
        ((reader, text),) = keys[fold.test]["reader", "text"].rows()
        assert keys[fold.train].equals(keys.filter(pl.col("reader") != reader, pl.col("text") != text))


@pytest.mark.slow
def test_leave_one_out_scores_a_constant_model_at_chance(left_out):
    no_gaze = left_out.predictions.filter(model="no-gaze")
    assert no_gaze["fold"].n_unique() == 120
    # A base rate that leaves out the trial is lower where the trial is high.
    assert roc_auc_score(no_gaze["truth"], no_gaze["prediction"]) < 0.5
    rows = left_out.predictions.filter(model="duan-lr", features="all")
    expected = roc_auc_score(rows["truth"], rows["centered_prediction"])
    assert value(left_out, "leave-one-out", model="duan-lr") == pytest.approx(expected)
    four_texts = readgaze.evaluate(sentences(8, 4), "correct", model="speed", split="leave-one-out")
    assert value(four_texts, "leave-one-out", model="no-gaze") == 0.5


@pytest.mark.slow
def test_wilcoxon_tests_equal_those_on_the_predictions(left_out):
    def likelihood(model, features):
        own = left_out.predictions.filter(model=model, features=features)
        return np.where(own["truth"] == 1, own["prediction"], 1 - own["prediction"])

    compared = left_out.compare(test="wilcoxon")
    assert compared.height == 10
    for row in compared.iter_rows(named=True):
        one, other = likelihood(row["model"], row["features"]), likelihood(row["other_model"], row["other_features"])
        p = wilcoxon(one, other).pvalue
        assert [row["p"], row["p_bonferroni"], row["mean_difference"]] == pytest.approx(
            [p, min(10 * p, 1), (one - other).mean()], rel=1e-3
        )
    chosen = left_out.compare([("duan-lr", "duan-lr-no-gaze"), ("speed", "no-gaze")], test="wilcoxon")
    assert chosen["p_bonferroni"].to_list() == (2 * chosen["p"]).clip(upper_bound=1).to_list()


def test_pages_and_repeats_of_one_measurement_are_one_trial(study):
    evaluation = readgaze.evaluate(study, "score", unit="page", split="new-reader", repeats=2)
    assert evaluation.compare(test="wilcoxon")["trials"].to_list() == [240] * 3
