"""`check`, on simulated readers with and without planted faults."""

from dataclasses import replace

import polars as pl
import pytest

import readgaze
from readgaze import ReadgazeError
from readgaze.api.correcting import correct
from readgaze.gaze.scanpaths import words_at
from readgaze.simulation.texts import LEFT, LINE, RIGHT
from readgaze.study import TRIAL

from helpers import DATA, needs_data, only, plain, run

NTH = pl.int_range(pl.len()).over(TRIAL)
SHARE = NTH / pl.len().over(TRIAL)
X, Y = pl.col("x"), pl.col("y")
# By reader, in their third trial: the change, and the advice and reason that it should get.
FAULTS = {
    "s001": ({"y": Y - 1.2 * LINE * (X - LEFT) / (RIGHT - LEFT)}, "correct", "lines upward"),
    "s002": ({"y": Y - 3 * LINE}, "correct", "lines upward"),
    "s003": ({"keep": ~SHARE.is_between(0.15, 0.85)}, "exclude", "data loss"),
    "s004": ({"keep": ~SHARE.is_between(0.3, 0.55)}, "look", "data loss"),
    "s005": ({"x": pl.when(SHARE > 0.3).then(X + 1500).otherwise(X)}, "exclude", "off the text"),
    "s006": ({"duration": pl.when(NTH % 3 == 0).then(1500).otherwise("duration")}, "look", "over 800 ms"),
    "s007": ({"keep": NTH < 4}, "exclude", "of words fixated"),
}


def planted(study, where, **changes):
    rows = study.fixations.with_columns(keep=True)
    rows = rows.with_columns(pl.when(where).then(new).otherwise(name).alias(name) for name, new in changes.items())
    rows = rows.filter("keep").drop("keep")
    return replace(study, fixations=rows.with_columns(words_at(rows, study.words)))


@pytest.fixture(scope="module")
def faulty(study):
    for reader, (changes, *_) in FAULTS.items():
        study = planted(study, (pl.col("reader") == reader) & (pl.col("trial") == 3), **changes)
    return study


def test_clean_data_raise_few_flags(study):
    quality = readgaze.check(study)
    assert quality.trials["advice"].count() <= 0.01 * study.trials.height
    assert not quality.trials["exclude"].any() and not quality.readers["advice"].count()
    assert quality.caveats == ()


def test_planted_faults_rank_on_top_with_their_reason(faulty):
    quality = readgaze.check(faulty)
    top = quality.trials.head(len(FAULTS))
    assert set(top.select("reader", "trial").rows()) == {(reader, 3) for reader in FAULTS}
    for reader, advice, reason, exclude in top.select("reader", "advice", "reason", "exclude").rows():
        assert advice == FAULTS[reader][1] and FAULTS[reader][2] in reason and exclude == (advice == "exclude")
        assert reason in str(quality)
    assert top.filter(reader="s002")["drift"].item() == pytest.approx(3, abs=0.3)
    assert readgaze.exclude(faulty, quality.trials).trials.height == faulty.trials.height - 3


@pytest.mark.slow
def test_drift_is_no_fault_once_it_is_corrected(faulty):
    flagged = readgaze.check(correct(faulty)).trials.drop_nulls("advice")
    assert set(flagged["reader"]) == {reader for reader, (_, advice, _) in FAULTS.items() if advice != "correct"}


def test_one_bad_reader_ranks_first(faulty):
    brief = pl.when(NTH % 4 > 0).then(30).otherwise("duration")
    readers = readgaze.check(planted(faulty, pl.col("reader") == "s020", duration=brief)).readers
    assert readers.drop_nulls("advice").select("rank", "reader", "exclude").rows() == [(1, "s020", True)]
    assert "12 of 12 trials flagged, 12 unusable" in readers["reason"][0]


def test_a_reader_who_lacks_most_trials_is_named(study):
    readers = readgaze.check(only(study, (pl.col("reader") != "s009") | (pl.col("trial") < 3))).readers
    assert readers.select("reader", "reason").row(0) == ("s009", "only 2 trials (usually 12)")


def test_figures_worked_out_by_hand():
    fixations = {
        "start": [0, 230, 1430, 1500, 2500],
        "duration": [200, 200, 50, 950, 100],
        "word_index": [1, 2, None, 2, 4],
    }
    study = readgaze.import_study(pl.DataFrame({"reader": "r", "text": "t", **fixations}))
    row = readgaze.check(study).trials.row(0, named=True)
    expected = {"data_loss": 1000 / 2600, "longest_gap": 1000, "off_text": 0.2, "implausible": 0.4, "drift": None}
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=0.001)
    assert row["reason"] == "data loss for 38% of the time (longest gap 1.0 s)"
    assert readgaze.check(study, max_data_loss=0.4).trials["advice"].item() is None


def test_what_cannot_be_assessed_is_said_and_not_held_against_anyone():
    quality = readgaze.check(readgaze.import_study(plain().drop("word_index")))
    assert all(f"{what} was not assessed" in str(quality) for what in ("Drift", "Data loss", "off the text"))
    assert not quality.trials["advice"].count()


@pytest.mark.parametrize("options", [{"max_drift": 0}, {"max_off_text": 20}, {"max_gap": float("nan")}])
def test_bad_limits(study, options):
    with pytest.raises(ReadgazeError, match=r"--max-\S+ cannot be"):
        readgaze.check(study, **options)


@pytest.mark.slow
def test_the_tables_replace_nobodys_work(tmp_path):
    study = readgaze.import_study(plain(), output=tmp_path / "study")
    assert "4 trials, none flagged" in run("check", "study", "-o", "out", cwd=tmp_path).stdout
    table = tmp_path / "out" / "trials.csv"
    readgaze.check(study, output=table.parent)
    assert not list(table.parent.glob("*edited*"))
    edited = table.read_text().replace("false", "x", 1)
    table.write_text(edited)
    readgaze.check(study, output=table.parent)
    assert [path.read_text() for path in table.parent.glob("*edited*")] == [edited]
    (tmp_path / "trials.csv").write_text("mine")
    with pytest.raises(ReadgazeError, match="is not readgaze's"):
        readgaze.check(study, output=tmp_path)


@needs_data
def test_drift_follows_the_lines_that_carr_and_colleagues_assigned():
    folder = DATA / "drift"
    study = readgaze.import_study(folder / "fixations.csv", words=folder / "words.csv")
    gold = pl.read_csv(folder / "gold.csv", schema_overrides={"reader": pl.String, "start": pl.Float64})
    top, height = study.words["top"].min(), (study.words["bottom"] - study.words["top"]).median()
    astray = (Y - top) // height + 1 != pl.col("line")
    truth = study.fixations.join(gold, on=["reader", "text", "start"]).group_by("reader").agg(astray=astray.mean())
    trials = readgaze.check(study).trials.join(truth, on="reader")
    assert trials.select(pl.corr("drift", "astray", method="spearman")).item() > 0.8
    assert trials.sort("astray")["rank"][-1] == 1
