import polars as pl
import pytest
from polars.testing import assert_frame_equal

import readgaze
from readgaze import ReadgazeError
from readgaze.models.features import FEATURES, FROM_WORDS, describe

from helpers import only, value

CORE = ["first_fixation_duration", "gaze_duration", "go_past_duration", "total_duration", "fixation_count"]
KEYS = ["reader", "text", "page", "word_index", "word"]


@pytest.fixture(scope="module")
def by_word(study):
    table = readgaze.measures(study).select(*KEYS, *CORE, "first_pass_regression")
    return readgaze.import_study(table, responses=study.outcomes.column("score"), language="en")


@pytest.mark.slow
@pytest.mark.parametrize("names", ["plain", "dataviewer"])
def test_exported_measures_import_again(study, tmp_path, names):
    study = only(study, pl.col("reader") < "s004")
    readgaze.measures(study, names=names, output=tmp_path / "words.csv")
    again = readgaze.import_study(tmp_path / "words.csv", output=tmp_path / "study")
    assert again.fixations.is_empty()
    columns = [*KEYS, "trial", *CORE, "skipped", "first_pass_skip", "regression_in_count", "first_run_fixation_share"]
    expected = readgaze.measures(study).select(columns)
    assert_frame_equal(readgaze.measures(tmp_path / "study").select(columns), expected, check_dtypes=False)


@pytest.mark.slow
def test_word_measures_give_models_the_same_word_features_as_fixations(study, by_word):
    ours, theirs = describe(by_word, "en"), describe(study, "en")
    assert ours.keys.equals(theirs.keys)
    for name in [*FROM_WORDS, "skip_rate"]:
        at = list(FEATURES).index(name)
        assert ours.features[:, at] == pytest.approx(theirs.features[:, at], abs=1e-7, nan_ok=True), name


@pytest.mark.slow
def test_evaluate_train_and_predict(by_word, tmp_path):
    evaluation = readgaze.evaluate(by_word, "score", above="text-median", split="new-reader", output=tmp_path)
    assert value(evaluation, "new-reader") > 0.7
    predictions = readgaze.predict(readgaze.train(by_word, "score"), by_word)
    assert predictions.height == 240 and predictions["prediction"].is_finite().all()


def test_a_corpus_file_with_its_first_word_last_and_unnumbered():
    rows = [
        (2, "hunt", 2, "hunt ", 1, 310, 0.6),
        (3, "well", 3, "well.", 1, 0, 0),
        (None, None, 1, "Owls ", None, 200, 0.4),
    ]
    names = ["Word_Number", "Word", "IA_ID", "IA_LABEL", "Sentence_Number", "IA_DWELL_TIME", "IA_DWELL_TIME_."]
    words = pl.DataFrame(rows, schema=names, orient="row").with_columns(Text_ID=4, TRIAL_INDEX=9)
    study = readgaze.import_study(pl.concat(words.with_columns(RECORDING_SESSION_LABEL=pl.lit(r)) for r in "ab"))
    first = readgaze.measures(study).filter(reader="a")
    assert first.select("word", "total_duration", "skipped", "Word_Number").rows() == [
        ("Owls", 200, 0, None),
        ("hunt", 310, 0, 2),
        ("well.", 0, 1, 3),
    ]
    assert readgaze.measures(study, by="sentence").select("words", "total_duration").row(0) == ("Owls hunt well.", 510)
    assert readgaze.measures(study, by="trial")["total_duration"].to_list() == [510, 510]


def table(**columns):
    return pl.DataFrame({"subject": "a", "text": "t", "word": ["Owls", "hunt", "well."], **columns})


@pytest.mark.parametrize("skip", [0, None])
def test_a_skip_may_be_zero_or_empty_and_names_may_be_short(skip):
    study = readgaze.import_study(table(FFD=[200, skip, 150], TRT=[200, skip, 400]))
    assert readgaze.measures(study).select("word_index", "first_fixation_duration", "total_duration").rows() == [
        (1, 200, 200),
        (2, None, 0),
        (3, 150, 400),
    ]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"TRT": [200, None, 0]}, [(200, 0), (None, None), (0, 1)]),  # the file writes a skip as 0
        ({"TRT": [200, None, None], "skipped": [0, None, 1]}, [(200, 0), (None, None), (0, 1)]),
        ({"TRT": [200, None, None], "skipped": [0, 0, None]}, [(200, 0), (None, 0), (None, None)]),
        ({"TRT": [200, None, None], "IA_SKIP": [0, 0, 1]}, [(200, 0), (None, 0), (0, 1)]),
    ],
)
def test_a_missing_value_is_no_skip_and_leaves_sums_null(columns, expected):
    study = readgaze.import_study(table(**columns))
    assert readgaze.measures(study).select("total_duration", "skipped").rows() == expected
    assert readgaze.measures(study, by="sentence").select("total_duration", "skipped").rows() == [(None, 0)]
    assert readgaze.measures(study, by="trial").select("total_duration", "words_per_minute").rows() == [(None, None)]


@pytest.mark.parametrize("cell", [0, None])
def test_a_trial_without_a_fixated_word_has_null_measures(cell):
    unread = table(TRT=cell).with_columns(subject=pl.lit("b"))
    study = readgaze.import_study(pl.concat([table(TRT=[200, cell, 100]), unread], how="vertical_relaxed"))
    assert readgaze.measures(study)["skipped"].to_list() == [0, 1, 0, None, None, None]
    trials = readgaze.measures(study, by="trial").select("total_duration", "fixated_count", "mean_skipped")
    assert trials.rows() == [(300, 2, 0.3333), (None, None, None)]


def test_a_word_without_a_row_leaves_its_sentence_null():
    complete = table(TRT=[200, 0, 100], word_index=[1, 2, 3])
    study = readgaze.import_study(pl.concat([complete, complete[:2].with_columns(subject=pl.lit("b"))]))
    for by in ("sentence", "trial"):
        assert readgaze.measures(study, by=by)["total_duration"].to_list() == [300, None]


def test_a_report_of_regions_is_complete_with_one_row_per_region():
    report = pl.DataFrame({"reader": "a", "text": "t", "IA_ID": [1, 2], "IA_LABEL": ["Owls hunt", "very well."]})
    stimuli = pl.DataFrame({"text": "t", "content": "Owls hunt | very well."})
    study = readgaze.import_study(report.with_columns(TRT=300, GD=200), texts=stimuli)
    assert readgaze.measures(study, by="region")["gaze_duration"].to_list() == [200, 200]
    for by in ("sentence", "trial"):
        assert readgaze.measures(study, by=by)["total_duration"].to_list() == [600]


def test_the_null_measures_of_a_cleaned_study_import_again(study):
    measures = readgaze.measures(readgaze.clean(only(study, pl.col("reader") < "s003"), max_duration=300))
    again = readgaze.measures(readgaze.import_study(measures))
    assert measures["skipped"].null_count() > 10
    assert_frame_equal(again.select(*KEYS, *CORE), measures.select(*KEYS, *CORE), check_dtypes=False)
    assert again["skipped"].to_list() == measures["skipped"].to_list()


def test_a_measure_under_any_name():
    study = readgaze.import_study(table(lesezeit=[1, 2, 3]), column={"total_duration": "lesezeit"})
    assert study.word_measures["total_duration"].to_list() == [1, 2, 3]


def test_what_needs_fixations_says_so(by_word):
    for job in (lambda: readgaze.measures(by_word, by="fixation"), lambda: readgaze.export(by_word, "fixations")):
        with pytest.raises(ReadgazeError, match="word"):
            job()
    with pytest.raises(ReadgazeError, match="row 2: TRT is negative"):
        readgaze.import_study(table(TRT=[1, -5, 3]))


def test_named_measures_make_a_word_report_of_a_table_with_a_duration():
    study = readgaze.import_study(
        table(dur=[600, 0, 200], skip=[0, 1, 1]), column=["total_duration=dur", "first_pass_skip=skip"]
    )
    assert study.word_measures.select("total_duration", "first_pass_skip").rows() == [(600, 0), (0, 1), (200, 1)]


def test_a_table_of_only_the_fixated_words():
    fixated = pl.concat([table(TRT=100)[::2], table(TRT=200).with_columns(subject=pl.lit("b"))])
    trials = readgaze.measures(readgaze.import_study(fixated), by="trial")
    assert trials.select("word_count", "fixated_count", "mean_total_duration").rows() == [(3, 2, 66.6667), (3, 3, 200)]


def test_areas_that_are_regions_keep_their_measures_and_sentences_only_their_sums():
    texts = [table(TRT=100, GD=50, sentence=[1, 1, 2]).with_columns(text=pl.lit(text)) for text in "ab"]
    study = readgaze.import_study(pl.concat(texts).with_columns(word=pl.col("word") + " too"))
    assert readgaze.measures(study, by="region").select("gaze_duration", "word_count").unique().rows() == [(50, 2)]
    assert readgaze.measures(study, by="sentence")["total_duration"].to_list() == [200, 100] * 2
    with pytest.raises(ReadgazeError, match="do not give gaze_duration"):
        readgaze.measures(study, by="sentence", measure="gaze_duration")


def test_fixations_with_data_viewers_names_import_as_fixations(study):
    study = only(study, pl.col("reader") == "s001")
    again = readgaze.import_study(readgaze.measures(study, by="fixation", names="dataviewer"), words=study.words)
    assert again.fixations.select(study.fixations.columns).equals(study.fixations)
