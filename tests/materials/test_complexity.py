import json
import shutil
from functools import cache, partial

import numpy as np
import polars as pl
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect
from transformers import AutoModel, AutoTokenizer

import readgaze
from readgaze.annotation.lm.hub import find_model
from readgaze.annotation.sentence_vectors import sentence_vectors
from readgaze.materials.complexity.gaze import GazeStage, Readings
from readgaze.materials.complexity.pairs import folds_of, units
from readgaze.materials.complexity.reading_times import read_times
from readgaze.messages import Notes
from readgaze.simulation.texts import sentence_pairs

from helpers import ROOT, run, write
from language_models import save_masked_model

PAIRS = sentence_pairs()
SWAPPED = PAIRS.rename({"complex": "simple", "simple": "complex"})
QUICK = {"language": "en", "encoder": "none"}
HARD = "The perishable merchandise, which the auctioneer praised, was grudgingly purchased by rivals, who hesitated."
NOUNS = ["cat", "dog", "man", "boy", "car", "box", "cup", "hat", "bed", "sun", "map", "key", "pen", "bag", "bus", "egg"]
trained = cache(lambda: readgaze.complexity_train(PAIRS, **QUICK))


def accuracy(result, model, features="text"):
    return result.results.filter(model=model, features=features, metric="accuracy")["value"].item()


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return save_masked_model(tmp_path_factory.mktemp("encoder"), NOUNS)


@pytest.mark.network
def test_every_model_is_evaluated_and_the_files_agree(study, encoder, tmp_path, browser):
    pairs = pl.concat([PAIRS, pl.DataFrame({"article": "bees", "complex": "<b>Same</b>.", "simple": "<b>Same</b>."})])
    result = readgaze.complexity_evaluate(pairs, language="en", gaze=study, encoder=encoder, folds=3, output=tmp_path)
    results, predictions = (pl.read_csv(tmp_path / f"{name}.csv") for name in ("results", "predictions"))
    assert results.columns == ["model", "features", "split", "metric", "value", "low", "high"]
    assert {"linear", "single-task", "multi-task", "sequential-transfer", "score", "default"} < set(results["model"])
    longer = sum(len(a) > len(b) for _, a, b in pairs.rows()) + sum(len(a) == len(b) for _, a, b in pairs.rows()) / 2
    assert accuracy(result, "length") == pytest.approx(longer / 41) and accuracy(result, "default") > 0.85
    assert set(predictions.filter(row=41)["correct"]) == {0.5} and predictions.n_unique(["group", "fold"]) == 6
    for model, features, correct in predictions.group_by("model", "features").agg(pl.mean("correct")).rows():
        assert accuracy(result, model, features) == pytest.approx(correct)
    gain = results.filter(model="sequential-transfer", metric="gain_from_gaze")["value"].item()
    assert gain == pytest.approx(accuracy(result, "sequential-transfer", "text+gaze") - accuracy(result, "single-task"))
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("#results tbody tr")).to_have_count(9)
    expect(page.locator("#verdict")).to_contain_text("Transfer from reading times")


@pytest.mark.network
@pytest.mark.slow
def test_a_test_folds_pairs_change_nothing_but_their_own_answers():
    """Turned round or replaced, they would shift the other margins if anything were learned from them."""
    base = readgaze.complexity_evaluate(PAIRS, folds=2, **QUICK).predictions
    first, second = base.filter(model="length", fold=1)["row"].head(2) - 1
    changed = PAIRS.clone()
    changed[first, "complex"], changed[first, "simple"] = PAIRS["simple"][first], PAIRS["complex"][first]
    changed[second, "complex"] = HARD * 3
    both = base.join(readgaze.complexity_evaluate(changed, folds=2, **QUICK).predictions, ["model", "row", "fold"])
    same, turned = both.filter(~pl.col("row").is_in([first + 1, second + 1]), fold=1), both.filter(row=first + 1)
    assert same.height > 50 and same["margin"].to_list() == pytest.approx(same["margin_right"].to_list(), abs=1e-4)
    assert turned["margin"].to_list() == pytest.approx((-turned["margin_right"]).to_list(), abs=1e-4)


@pytest.mark.network
@pytest.mark.slow
def test_labels_that_only_an_article_explains_are_not_learned():
    """In each article, one noun is always replaced by another. Nothing carries over to another article."""
    rng, words = np.random.default_rng(0), [f"{a}{b}" for a in NOUNS for b in NOUNS[:8]]
    rows = [
        (article, *(f"The {noun} saw {number} of the {other}." for noun in nouns))
        for article, nouns in enumerate(rng.permutation(words).reshape(-1, 2))
        for number, other in enumerate(NOUNS[:3], 2)
    ]
    pairs = pl.DataFrame(rows, ["Article", "complex", "simple"], orient="row")
    assert accuracy(readgaze.complexity_evaluate(pairs, folds=4, **QUICK), "default") < 0.7
    assert accuracy(readgaze.complexity_evaluate(pairs.drop("Article"), folds=4, **QUICK), "default") > 0.85


@given(st.lists(st.tuples(*[st.sampled_from("abcdefghijklmnopqrstuvwxyz")] * 3), min_size=1), st.booleans())
def test_folds_share_no_group_and_no_sentence(rows, grouped):
    rows = [*rows, *(("other " * n, "another " * n, "yet another " * n) for n in range(1, 9))]
    pairs = pl.DataFrame(rows, ["group", "complex", "simple"], orient="row").with_columns(
        group=pl.when(grouped).then("group"), simple=pl.col("simple").str.to_uppercase() + "!"
    )
    fold = folds_of(units(pairs), 3, 0)
    inside = [
        {key for row, own in zip(rows, fold, strict=True) if own == n for key in (*row[1:], *[row[:1]] * grouped)}
        for n in range(3)
    ]
    assert len(set(fold)) > 1 and sum(map(len, inside)) == len(set().union(*inside))


@pytest.mark.network
@pytest.mark.slow
def test_swapping_a_pair_flips_the_answer_and_a_saved_model_is_the_same(study, encoder, tmp_path):
    norms = pl.DataFrame({"word": ["honeybee", "bee"], "aoa": [9, 3]})
    options = {"gaze": [study], "word_norms": norms, "encoder": encoder}
    model = readgaze.complexity_train(PAIRS.head(30), language="en", **options, output=tmp_path)
    ahead, back = readgaze.complexity_compare(model, PAIRS), readgaze.complexity_compare(tmp_path, SWAPPED)
    assert ahead["margin"].to_list() == (-back["margin"]).to_list()
    assert (ahead["simpler"] == "second").sum() == (back["simpler"] == "first").sum() > 36
    alone = readgaze.complexity_compare(model, pl.DataFrame({"first": PAIRS[35, 1], "second": [PAIRS[35, 2]]}))
    assert alone["margin"][0] == pytest.approx(ahead["margin"][35], abs=1e-5)
    assert readgaze.complexity_score(tmp_path, HARD).equals(readgaze.complexity_score(model, [HARD]))


def test_sentence_vectors_are_the_means_of_the_lower_layers(encoder):
    sentences = pl.Series(["the cat sat", "dog", "a man and a boy"])
    tokenizer, model = AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder)
    with torch.no_grad():
        states = [
            model(**tokenizer(one, return_tensors="pt"), output_hidden_states=True)["hidden_states"]
            for one in sentences
        ]
    expected = np.array([own[max(len(own) // 2, 1)][0].mean(0) for own in states])
    assert sentence_vectors(sentences, find_model(encoder, Notes()))[1] == pytest.approx(expected, abs=1e-4)


@pytest.mark.network
@pytest.mark.slow
def test_word_norms_are_learned_and_named_as_a_reason(tmp_path):
    rng, words = np.random.default_rng(0), [f"{a}{b}" for a in NOUNS for b in NOUNS]
    ages = dict(zip(words, rng.uniform(3, 15, len(words)).round(2), strict=True))
    ordered = [sorted(two, key=ages.get, reverse=True) for two in rng.permutation(words).reshape(-1, 2)]
    pairs = pl.DataFrame(
        [[f"We saw the {w} today." for w in two] for two in ordered], ["complex", "simple"], orient="row"
    )
    rows = "".join(f"{word.upper()};noun;{age}\n".replace(".", ",") for word, age in ages.items())
    norms = write(tmp_path, "n.csv", f"Word;class;AoA {{years}}\n{rows}")
    without, known = (readgaze.complexity_evaluate(pairs, word_norms=n, folds=3, **QUICK) for n in (None, norms))
    assert accuracy(without, "score") < 0.7 < 0.85 < accuracy(known, "score")
    late = max(ages, key=ages.get)
    model = readgaze.complexity_train(pairs, word_norms=norms, **QUICK)
    assert f"high AoA {{years}}: {late}" in readgaze.complexity_score(model, f"We saw the {late} today.")["reasons"][0]


def test_reading_times_are_means_over_readers_with_skips_as_zero(tmp_path):
    header = "Participant_ID Text_ID Word_Number Word IA_FIRST_RUN_DWELL_TIME IA_REGRESSION_PATH_DURATION IA_DWELL_TIME"
    rows = ["a 1 1 Cats 200 200 300", "a 1 2 purr. . . 0", "a 1 3 Yes! 100 400 100"]
    rows += ["b 1 3 Yes! 300 300 300", "b 1 1 Cats 100 100 100", "b 1 2 purr. 240 500 240"]
    _, words = read_times(write(tmp_path, "c.tsv", "\n".join([header, *rows]).replace(" ", "\t")), Notes())
    assert words.drop("text", "page", "word_index").rows() == [
        ("Cats", 150, 150, 200, 0),
        ("purr.", 120, 250, 120, 0),
        ("Yes!", 200, 350, 200, 1),
    ]


@pytest.mark.slow
def test_the_gaze_stage_learns_the_same_from_a_study_and_from_its_corpus_file(study):
    tables = [readgaze.measures(study, names=names) for names in ("plain", "dataviewer")]
    readings = [Readings.of([("", "en", read_times(table, Notes())[1])], Notes()) for table in tables]
    stages = [GazeStage.fit(own, Notes()) for own in readings]
    assert stages[0].slopes == pytest.approx(stages[1].slopes)
    predicted = readings[0].features @ stages[0].slopes + stages[0].intercepts
    per_word = (values[:, 0] - readings[0].features[:, 0] for values in (predicted, readings[0].times))
    assert np.corrcoef(*per_word)[0, 1] > 0.85


@pytest.mark.slow
@pytest.mark.network
def test_scores_are_ranks_among_the_training_sentences():
    scores = readgaze.complexity_score(trained(), [*PAIRS["complex"], *PAIRS["simple"]])["complexity"].sort()
    assert scores.to_numpy() == pytest.approx(np.linspace(1, 100, 80), abs=1.5)


@pytest.mark.network
def test_a_document_is_shaded_with_reasons(tmp_path, browser):
    trained().save(tmp_path / "model")
    write(tmp_path, "my draft.txt", f"A <i>title</i>\n\nWe ate. {HARD} Dr. Lee\nleft.\n\n* * *\n", "utf-16")
    result = run("complexity", "score", "model", "my draft.txt", "-o", "out", cwd=tmp_path)
    table = pl.read_csv(tmp_path / "out" / "sentences.csv")
    assert table["paragraph", "sentence", "content"].rows() == [
        *[(1, 1, "A <i>title</i>"), (2, 2, "We ate."), (2, 3, HARD), (2, 4, "Dr. Lee left."), (3, 5, "* * *")]
    ]
    assert table["complexity"][1] < 15 and table["complexity"][2] > 75 and table["complexity"][4] is None
    assert "rare words: " in table["reasons"][2] and table["reasons"][2] in result.stdout
    page = browser.new_page(viewport={"width": 380, "height": 700})
    page.goto((tmp_path / "out" / "report.html").as_uri())
    expect(page.locator("#s0")).to_contain_text("A <i>title</i>")
    opacity = "node => parseFloat(getComputedStyle(node).backgroundColor.split(',')[3])"
    assert page.locator("#s1").evaluate(opacity) < 0.05 < 0.3 < page.locator("#s2").evaluate(opacity)
    expect(page.locator("#s2 .why")).to_be_hidden()
    page.locator("#s2").focus()
    expect(page.locator("#s2 .why")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


@pytest.mark.network
def test_another_report_is_not_replaced_and_swapped_columns_are_noticed(tmp_path, caplog, study):
    write(tmp_path, "report.html", "mine")
    for write_there in (
        partial(readgaze.complexity_score, trained(), HARD),
        partial(readgaze.evaluate, study, "score"),
    ):
        with pytest.raises(readgaze.ReadgazeError, match="is not readgaze's"):
            write_there(output=tmp_path)
    readgaze.complexity_train(SWAPPED, **QUICK)
    assert "not swapped" in caplog.text


@pytest.mark.network
def test_another_language_is_scored_with_a_warning(caplog):
    texts = ["Wir essen.", "Die verderbliche Ware, die der Auktionator anpries, wurde von zögernden Rivalen erworben."]
    easy, hard = readgaze.complexity_score(trained(), texts, language="de")["complexity"]
    assert easy + 40 < hard and "learned from 'en'" in caplog.text


@pytest.mark.parametrize(
    ("pairs", "options", "message"),
    [
        (PAIRS.drop("simple"), {}, "has no column simple"),
        (PAIRS.head(10), {}, "at least 20 pairs"),
        (PAIRS, {"group": "articel"}, "Did you mean article"),
        (PAIRS.with_columns(article=pl.lit("one")), {}, "All pairs are of one group"),
        (PAIRS.with_columns(pl.col("article").replace("maps", None)), {}, "row 27: article is empty"),
        (PAIRS.with_columns(article=pl.int_range(40) // 39), {}, "nearly all the pairs"),
        (PAIRS, {"gaze": PAIRS}, "has no column text"),
        (PAIRS, {"word_norms": pl.DataFrame({"word": ["a"], "class": ["b"]})}, "columns of numbers"),
        (PAIRS, {"language": "xx"}, "Name one with --pipeline"),
    ],
)
def test_bad_input_gets_one_clear_error(pairs, options, message, tmp_path):
    with pytest.raises(readgaze.ReadgazeError, match=message):
        readgaze.complexity_evaluate(pairs, **QUICK | options, output=tmp_path / "out")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.network
def test_a_model_of_text_revision_1_keeps_its_features():
    stored_directory = ROOT / "tests" / "stored"
    expected = pl.read_csv(stored_directory / "complexity-v1-typography.csv")
    margins = readgaze.complexity_compare(stored_directory / "complexity-v1", expected)["margin"]
    assert margins.to_list() == pytest.approx(expected["margin"].to_list(), abs=1e-4)
    scores = readgaze.complexity_score(stored_directory / "complexity-v1", expected["first"])
    assert scores["complexity"].to_list() == expected["complexity"].to_list()


@pytest.mark.slow
@pytest.mark.network
def test_typography_does_not_change_a_comparison(tmp_path):
    typeset, plain = "The owl’s «well\u2011known» nest wasn´t found…", "The owl's \"well-known\" nest wasn't found..."
    trained().save(tmp_path)
    pairs = pl.DataFrame({"first": [typeset, plain], "second": "We found no nest."})
    first_margin, second_margin = readgaze.complexity_compare(tmp_path, pairs)["margin"]
    assert first_margin == pytest.approx(second_margin, abs=1e-6)
    assert readgaze.complexity_score(tmp_path, [typeset])["content"].to_list() == [typeset]


@pytest.mark.network
@pytest.mark.slow
@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_model_answers_as_it_did(version, tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "stored" / f"complexity-v{version}", tmp_path / "model")
    then = pl.read_csv(ROOT / "tests" / "stored" / f"complexity-v{version}.csv")
    assert readgaze.complexity_compare(folder, then)["margin"].to_list() == pytest.approx(
        then["margin"].to_list(), abs=1e-4
    )
    assert readgaze.complexity_score(folder, then["first"])["complexity"].to_list() == then["complexity"].to_list()
    manifest = json.loads((folder / "complexity.json").read_text())
    (folder / "complexity.json").write_text(json.dumps(manifest | {"format_version": 3}))
    with pytest.raises(readgaze.ReadgazeError, match="Upgrade readgaze"):
        readgaze.complexity_score(folder, HARD)
