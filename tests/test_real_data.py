"""The product on public corpora, which are not part of this repository."""

import polars as pl
import pytest

import readgaze
from readgaze.io.area_words import area_words
from readgaze.io.areas import read_areas

from helpers import DATA, needs_data, value

pytestmark = [needs_data, pytest.mark.slow]
SBSAT = DATA / "sbsat"


def sbsat(**options):
    return readgaze.import_study(SBSAT / "fixations.csv.gz", column={"text": "book_name"}, language="en", **options)


@pytest.fixture(scope="module")
def whole():
    return sbsat(words=SBSAT / "words.csv", responses=[SBSAT / "responses.csv", SBSAT / "answers.csv"])


def test_every_sbsat_area_finds_its_word(whole):
    assert (whole.fixations.height, whole.words.height) == (242_508, 2_474)
    report = pl.read_csv(SBSAT / "fixations.csv.gz").sort("RECORDING_SESSION_LABEL", "TRIAL_INDEX", maintain_order=True)
    assert (report["CURRENT_FIX_INTEREST_AREA_ID"] - 3 == whole.fixations["word_index"]).all()
    assert whole.fixations["word_index"].null_count() < 0.07 * whole.fixations.height


def test_default_reaches_its_stated_accuracy_on_sbsat(whole):
    least = {"new-reader": 0.62, "new-text": 0.56, "new-page": 0.65}
    evaluation = readgaze.evaluate(whole, "score", above="text-median", unit="page", repeats=3, split=list(least))
    for split, auc in least.items():
        assert auc <= value(evaluation, split) < 0.72  # much more would suggest a leak


def test_scores_from_the_trial_report_and_words_from_labels(whole):
    study = sbsat(responses=SBSAT / "original" / "18sat_trialfinal.csv")
    assert study.responses.select("reader", "text", "score").equals(whole.outcomes.column("score"))
    both = study.words.join(whole.words, on=["text", "page", "word_index"])
    assert both.height == study.words.height > 1_900
    assert both["word"].equals(both["word_right"])
    assert value(readgaze.evaluate(study, "score", above="text-median", split="new-reader"), "new-reader") > 0.58


def test_the_eyebench_folds(whole):
    evaluation = readgaze.evaluate(whole, "correct", split=SBSAT / "eyebench_folds.csv")
    assert [(run.split.new_readers, run.split.new_items) for run in evaluation.runs] == [
        (False, True),
        (True, False),
        (True, True),
    ]


def test_single_sentences_with_no_boxes():
    ucl = DATA / "ucl"
    study = readgaze.import_study(
        ucl / "fixations.csv.gz", words=ucl / "words.csv", responses=ucl / "responses.csv", language="en"
    )
    evaluation = readgaze.evaluate(study, "correct")
    assert evaluation.predictions.filter(model="default", split="new-both").height == 4_620
    assert value(evaluation, "new-reader", model="no-gaze") > 0.7
    assert evaluation.verdict.startswith("There is no clear evidence")


REPORTS = {
    "onestop a": ("onestop/a_fixations.csv.gz", "onestop/a_interest_areas.csv.gz", "participant_id+TRIAL_INDEX"),
    "onestop b": ("onestop/b_fixations.csv.gz", "onestop/b_interest_areas.csv.gz", "participant_id+TRIAL_INDEX"),
    "copco": ("copco/p09/FIX_report_P09.txt", "copco/p09/IA_report_P09.txt", "speechid+paragraphid"),
}
KEYS = ["RECORDING_SESSION_LABEL", "TRIAL_INDEX", "IA_ID"]


@pytest.mark.parametrize(
    ("name", "size", "remaining"),
    [
        ("onestop a", (3_439, 19), {"IA_REGRESSION_OUT": 6, "IA_REGRESSION_OUT_COUNT": 7}),  # see docs/measures.md
        ("onestop b", (424, 91), {}),
        ("copco", (7_069, 20), {}),
    ],
)
def test_measures_equal_data_viewers(name, size, remaining):
    fixations, areas, text = REPORTS[name]
    theirs = pl.read_csv(DATA / areas, separator="\t" if areas.endswith("txt") else ",", infer_schema=False)
    theirs = theirs.rename({"participant_id": KEYS[0]}, strict=False).cast(dict.fromkeys(KEYS[1:], pl.Int64))
    # The words come without Data Viewer's measures, so that none of those can end up in our table.
    listed = theirs.select(
        *KEYS, "^IA_(LABEL|LEFT|TOP|RIGHT|BOTTOM)$", "^(speechid|paragraphid)$", participant_id=KEYS[0]
    )
    study = readgaze.import_study(DATA / fixations, words=listed, column={"text": text})
    ours = readgaze.measures(study, names="dataviewer").select(KEYS[0], "^(IA_.*|TRIAL_(INDEX|DWELL_TIME|.*COUNT))$")
    both = ours.join(theirs, on=KEYS)
    columns = [
        column for column in ours.columns[3:] if column in theirs and column != "IA_LABEL" and ours[column].count()
    ]
    different = {}
    for column in columns:
        expected = both[f"{column}_right"].str.replace(",", ".").cast(pl.Float64, strict=False)
        apart = (both[column] - expected).abs() > (0.00011 if "%" in column else 0.0051)
        if number := apart.fill_null(both[column].is_null() != expected.is_null()).sum():
            different[column] = number
    assert ((both.height, len(columns)), different) == (size, remaining)


def test_character_areas_make_the_words_that_copco_published():
    published = (
        pl.read_csv(DATA / "copco/word_measures.csv.gz").unique(["text", "page", "word_index"]).sort("word_index")
    )
    pages = published.group_by("text", "page").agg(pl.col("word").str.normalize("NFC"))["word"].to_list()
    known = {"".join(words): words for words in pages}
    files = read_areas(sorted((DATA / "copco/p09/aoi").iterdir()))
    ours = [words for areas in files.values() if "".join(words := area_words(areas)["word"].to_list()) in known]
    assert len(ours) > 20 and ours == [known["".join(words)] for words in ours]


def test_copcos_characters_are_found_in_its_text():
    published = pl.read_csv(DATA / "copco/word_measures.csv.gz").filter(reader="P09", text=7946)
    study = readgaze.import_study(
        DATA / "copco/p09/FIX_report_P09.txt",
        texts=published.group_by("text").agg(content=pl.col("word").str.join(" ")),
        column={"text": "speechid", "page": "paragraphid"},
        where={"speechid": 7946, "paragraphid!": -1},
    )
    ours = readgaze.measures(study)
    assert (ours["page"] + 1).equals(published["page"]) and ours["word_index"].equals(published["word_index"])
    # Its authors left out some fixations, most of them on æ, ø and å.
    assert (ours["fixation_count"] >= published["fixation_count"]).all()
    assert (ours["fixation_count"] == published["fixation_count"]).mean() > 0.94


def test_word_level_corpora():
    provo = readgaze.measures(readgaze.import_study(DATA / "provo/corpus_text1.csv.gz"))
    assert provo["total_duration"].sum() == pl.read_csv(DATA / "provo/corpus_text1.csv.gz")["IA_DWELL_TIME"].sum()
    assert provo["word"].head(2).to_list() == ["There", "are"]
    copco = readgaze.import_study(
        DATA / "copco/word_measures.csv.gz", responses=DATA / "copco/responses.csv", language="da"
    )
    assert 0.8 < value(readgaze.evaluate(copco, "dyslexia"), "new-reader") < 0.95


@pytest.mark.parametrize(
    ("name", "options", "fixations", "on_words"),
    [
        ("builder", {}, 215, 202),
        ("eyetrack.asc", {}, 143, 125),
        ("binocular.asc.gz", {}, 593, 0),
        ("binoRemote500.asc.gz", {}, 360, 0),
        ("binoRemote500.asc.gz", {"eye": "left"}, 365, 0),
        ("mono2000.asc.gz", {}, 13, 0),
    ],
)
def test_every_efix_line_of_one_eye_is_imported(name, options, fixations, on_words):
    study = readgaze.import_study(DATA / "trackers" / name, **options)
    assert (study.fixations.height, study.fixations["word_index"].count()) == (fixations, on_words)


@pytest.mark.network
def test_annotated_sbsat_shows_the_known_effects_on_gaze_duration(whole):
    annotated = readgaze.annotate(whole)
    words = annotated.words
    assert words.filter(sentence_cut_off=1).n_unique(["text", "sentence"]) == 15  # as Stahlhut (2023) counted
    assert words.filter(pl.col("length") > 0, pl.col("sentence") > 1).null_count().sum_horizontal().item() == 0
    means = (
        readgaze.measures(annotated)
        .group_by("text", "page", "word_index")
        .agg(pl.col("gaze_duration", "length", "frequency", "surprisal").mean())
    )
    length, frequency, surprisal = means.select(
        pl.corr("gaze_duration", name).alias(name) for name in ("length", "frequency", "surprisal")
    ).row(0)
    assert min(length, -frequency, surprisal) > 0.4


@pytest.mark.network
def test_portuguese_sentences_are_annotated_without_gaps():
    sentences = pl.read_csv(DATA / "portuguese/sentence_pairs.csv")["complex"].unique(maintain_order=True).head(300)
    words = readgaze.annotate(sentences.to_list(), language="pt", features="lexical+syntax+synonyms+homonyms")
    assert words["word"].to_list() == " ".join(sentences).split()
    ordinary = words.filter(pl.col("length") > 0, pl.col("text_words") > 5).drop(
        "lexical_overlap", "semantic_similarity"
    )
    assert ordinary.null_count().sum_horizontal().item() == 0
    assert words.filter(word_in_sentence=1).height == words.filter(head=0).height < 305


@pytest.mark.network
@pytest.mark.parametrize("labelled", [True, False])
def test_provos_norms_are_those_that_were_published(labelled):
    responses = pl.read_csv(DATA / "provo/cloze_responses.csv", infer_schema=False)
    options = {"texts": DATA / "provo/texts.csv", "language": "en", "tags": labelled, "semantic": False}
    norms = readgaze.cloze_norms(responses if labelled else responses.drop("Word"), **options)
    assert set(norms.realigned.filter(change="moved")["Text_ID"]) == {"36", "55"}

    def keyed(table, text, word):
        """The published words are numbered in a third way, so they are matched by spelling."""
        table = table.with_columns(text=pl.col(text).cast(pl.String), key=pl.col(word).str.replace_all(r"\W", ""))
        return table.with_columns(nth=pl.int_range(pl.len()).over("text", "key"))

    published = keyed(pl.read_csv(DATA / "provo/cloze_published.csv"), "text_id", "word")
    both = keyed(norms.words, "Text_ID", "Word").join(published, on=["text", "key", "nth"]).drop_nulls("cp")
    assert both.height > 2_550 and both.select(pl.corr("OrthographicMatch", "cp")).item() >= 0.99
    assert not labelled or both.select(pl.corr("POSMatch", "pos_cp")).item() >= 0.8


@pytest.mark.network
def test_text_metrics_agree_with_nilc_metrix():
    theirs = pl.read_csv(
        DATA / "portuguese/nilc_metrix.tsv.gz", separator="\t", quote_char=None, infer_schema_length=None
    )
    ours = readgaze.metrics(theirs["text"].str.replace_all("<br>", "\n\n"), language="pt").drop("text")
    varying = [name for name in ours.columns if name in theirs and theirs[name].n_unique() > 1]
    correlations = pl.Series(
        [pl.select(pl.corr(ours[name], theirs[name], method="spearman")).item() for name in varying]
    )
    assert len(varying) >= 56 and correlations.median() > 0.8


def test_the_selection_from_rastros_candidates_beats_random_ones():
    selection = readgaze.select(DATA / "portuguese/rastros100_metrics.csv", count=50)
    assert len(selection.metrics) == 58 and selection.coverage["coverage_beats"][0] > 0.95


@pytest.mark.network
def test_default_finds_the_complex_sentence_more_often_than_the_baselines():
    pairs = pl.read_csv(DATA / "portuguese/sentence_pairs.csv").filter(pl.col("article") % 2 == 0)
    gaze = {"en": DATA / "provo/word_means.csv"}
    results = readgaze.complexity_evaluate(pairs, language="pt", gaze=gaze, folds=4).results
    accuracy = dict(results.filter(metric="accuracy", features="text")["model", "value"].rows())
    assert accuracy["length"] + 0.08 < accuracy["linear"] < accuracy["default"] - 0.015 and accuracy["default"] < 0.96
