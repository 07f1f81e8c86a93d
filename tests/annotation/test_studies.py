import json
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest

import readgaze
from readgaze import ReadgazeError
from readgaze.models.features import FEATURES, describe

from helpers import notes, numbered, only, plain, report, run, texts, write


@pytest.fixture(scope="module")
def annotated(study, tiny):
    return readgaze.annotate(study, model=tiny())


@pytest.mark.slow
def test_the_command_annotates_a_study_and_records_what_it_used(study, annotated, tiny, tmp_path):
    study.save(tmp_path / "study")
    result = run("annotate", "study", "--model", tiny(), "-o", "annotated", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    again = readgaze.load_study(tmp_path / "annotated")
    assert again.words.equals(annotated.words)
    assert again.words.select(study.words.columns).equals(study.words)
    assert again.fixations.equals(study.fixations)
    used = json.loads((tmp_path / "annotated/study.json").read_text())["steps"][-1]["resources"]
    assert list(used) == ["pipeline", "model", "thesaurus", "frequencies", "spacy", "transformers", "torch"]
    assert (used["pipeline"]["name"], used["pipeline"]["version"][:2]) == ("en_core_web_md", "3.")
    assert {"surprisal", "pos"} <= set(readgaze.measures(again).columns)
    assert "voice" in readgaze.measures(again, by="sentence")


@pytest.mark.parametrize(
    ("source", "output"), [("study", "study"), ("study", "words.csv"), ("t.csv", "t.csv"), ("t.csv", "x")]
)
def test_a_wrong_output_is_refused(tmp_path, source, output):
    readgaze.import_study(plain(text_ids="a"), texts=texts(a="Owls hunt mice"), output=tmp_path / "study")
    write(tmp_path, "t.csv", "text,content\na,Owls\n")
    before = {file: file.read_bytes() for file in tmp_path.glob("**/*.*")}
    with pytest.raises(ReadgazeError, match=r"is an input|is a folder, not|Cannot tell the format"):
        readgaze.annotate(tmp_path / source, language="da", output=tmp_path / output)
    assert {file: file.read_bytes() for file in tmp_path.glob("**/*.*")} == before


@pytest.mark.network
def test_the_users_columns_are_kept_and_an_earlier_runs_replaced(tiny):
    words = pl.DataFrame({"text": "a", "word": ["Owls", "hunt", "mice."], "surprisal": [1, 2, 3]})
    study = readgaze.import_study(plain(text_ids="a"), words=words, language="en")
    first = readgaze.annotate(study, features="syntax+surprisal", model=tiny())
    second = readgaze.annotate(first, features="surprisal", model=tiny("cohere"))
    assert second.words["surprisal_original"].to_list() == [1, 2, 3]
    assert second.words.drop("surprisal", "entropy", "next_entropy").equals(
        first.words.drop("surprisal", "entropy", "next_entropy")
    )
    assert second.words["surprisal"][0] != first.words["surprisal"][0]
    assert second.annotations["surprisal"]["resources"]["model"]["name"] == tiny("cohere").name


def test_genre_comes_from_the_option_the_words_or_the_trials():
    fixations = plain(text_ids="abc").with_columns(Genre=pl.when(text="c").then(pl.lit("poem")))
    contents = texts(a="x y z", b="x y z", c="x y z").with_columns(genre=pl.Series(["news", "news", None]))
    study = readgaze.import_study(fixations, texts=contents, language="da")
    words = readgaze.annotate(study, genre={"B": "fiction"}).words
    assert words.filter(word_index=1)["genre"].to_list() == ["news", "fiction", "poem"]
    with pytest.raises(ReadgazeError, match="no text 'd'"):
        readgaze.annotate(study, genre="d=news")


@pytest.mark.network
@pytest.mark.parametrize("unfixated", [5, 7])
def test_nothing_is_guessed_about_a_word_that_nobody_fixated(tiny, caplog, unfixated):
    areas = numbered("The owls hunt at night. They are not often seen by people. Mice hide. Cats sleep.")
    study = readgaze.import_study(report(areas[:unfixated] + areas[unfixated + 1 :]), language="en")
    for context, spoilt in {"sentence": 7, "text": 11}.items():
        annotated = readgaze.annotate(study, features="lexical+syntax+surprisal", model=tiny(), context=context)
        assert annotated.words["surprisal"].is_null().arg_true().to_list() == list(range(5, 5 + spoilt))
    words = annotated.words
    assert words["pos"].is_null().arg_true().to_list() == list(range(5, 12))
    assert words["lexical_overlap"].is_not_null().arg_true().to_list() == [14, 15]
    assert words["frequency"].null_count() == 1
    assert "Import the study with --texts" in caplog.text
    before = readgaze.measures(study, by="sentence").drop("sentence")
    assert readgaze.measures(annotated, by="sentence").select(before.columns).equals(before)


@pytest.mark.network
def test_a_page_that_stops_short_may_lack_its_last_words():
    pages = ["Owls hunt. Then he locked", "Rain fell. It was a", "long night."]
    fixations = pl.concat(report(numbered(words), trial=page, page=page) for page, words in enumerate(pages, 1))
    words = readgaze.annotate(readgaze.import_study(fixations, language="en"), features="syntax").words
    assert words["pos"].is_null().arg_true().to_list() == list(range(2, 7))


@pytest.mark.slow
def test_a_page_that_nobody_read_is_a_hole_and_models_say_that_they_leave_recovered_words(tiny):
    fixations = pl.concat(report(numbered("Owls hunt. " * 3), trial=page, page=page) for page in (1, 3))
    annotated = readgaze.annotate(readgaze.import_study(fixations, language="en"), model=tiny())
    assert annotated.words["surprisal"].is_null().to_list() == [False] * 6 + [True] * 6
    assert "models do not use the annotations" in notes(annotated)
    with pytest.raises(ReadgazeError, match="came from --words or --texts"):
        readgaze.evaluate(annotated, "score", features="linguistic")


def test_a_region_with_an_unlisted_word_has_no_frequency():
    study = readgaze.import_study(plain(["r1"], "a"), texts=texts(a="The aardvark|saw — cats"), language="cy")
    listed = pl.DataFrame({"word": ["the", "saw", "cats"], "zipf": [7, 5, 4]})
    regions = readgaze.measures(readgaze.annotate(study, frequencies=listed), by="region")
    assert regions["frequency"].to_list() == [None, 4.5]


def test_measures_pool_annotations_and_keep_the_names_of_the_design(tiny):
    fixations = plain(["r1"], "a").with_columns(frequency=pl.lit("low"))
    study = readgaze.import_study(fixations, texts=texts(a="The owls|hunt."), language="en")
    annotated = readgaze.annotate(study, features="lexical+surprisal", model=tiny())
    words, regions = (readgaze.measures(annotated, by=by) for by in ("word", "region"))
    assert {*words["frequency"], *regions["frequency"]} == {"low"}
    assert regions["length"].to_list() == [7, 4]
    assert regions["surprisal"][0] == pytest.approx(words["surprisal"][:2].sum())
    assert regions["frequency_annotated"][0] == pytest.approx(words["frequency_annotated"][:2].mean())


@pytest.mark.slow
def test_exported_words_are_annotated_again_without_copies(annotated, tiny, tmp_path):
    readgaze.export(annotated, "words", output=tmp_path / "words.csv")
    study = readgaze.import_study(readgaze.export(annotated, "fixations"), words=tmp_path / "words.csv", language="en")
    assert readgaze.annotate(study, model=tiny()).words.columns == annotated.words.columns


@pytest.mark.network
def test_a_question_screen_does_not_change_its_texts_tf_idf():
    contents = texts(a="Owls hunt mice", b="Cats hunt birds", q="Do owls hunt")
    fixations = plain(text_ids="abq").with_columns(shows_question=(pl.col("text") == "q").cast(pl.Int8))
    study = readgaze.import_study(plain(text_ids="abq"), texts=contents, language="en")
    study = replace(study, trials=study.trials.join(fixations.select("text", "shows_question").unique(), on="text"))
    expected = readgaze.annotate(contents.head(2), language="en", features="syntax")["tf_idf"].to_list()
    assert readgaze.annotate(study, features="syntax").words["tf_idf"].to_list() == [*expected, None, None, None]


def test_texts_in_a_series_and_the_users_own_word_column():
    for series in (pl.Series(["Ugler jager", None, "Mus"]), pd.Series(["Ugler jager", None, "Mus"])):
        assert readgaze.annotate(series, language="da", features=["lexical"])["text"].to_list() == ["1", "1", "3"]
    assert readgaze.annotate(pd.Series({7: "Ugler", 9: "Mus"}), language="da")["text"].to_list() == ["7", "9"]
    words = readgaze.annotate(texts(a="ﬁre ugler").with_columns(word=pl.lit("ugler")), language="da")
    assert words.select("word", "word_original", "length").rows() == [("ﬁre", "ugler", 4), ("ugler", "ugler", 5)]


@pytest.mark.network
@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (["Owls"], {}, "Say which language"),
        (["… —"], {"language": "en"}, "no words to annotate"),
        (["a.txt"], {"language": "en"}, "one table or folder"),
        ("story.docx", {"language": "en"}, "Save it as plain text"),
        (["我喜欢在图书馆看书。今天天气很好。"], {"language": "zh"}, "a space after each word"),
        (
            texts(a="Owls", b="Eulen").with_columns(language=pl.Series(["en", "de"])),
            {"language": "en"},
            "text b is not in",
        ),
        ([1, 2], {"language": "en"}, "must be a string"),
        ("Owls hunt. " * 99, {"language": "en"}, "put it in a list"),
        (["Owls"], {"language": "en", "features": "surprisel"}, "Did you mean surprisal"),
        (["Owls"], {"language": "en", "model": "no/such/folder"}, "is no folder"),
        (["Owls"], {"language": "en", "pipeline": "no/folder", "features": "syntax"}, "is no folder"),
    ],
)
def test_bad_input_gets_one_clear_error(source, options, message):
    with pytest.raises(ReadgazeError, match=message):
        readgaze.annotate(source, **options)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("t.csv", "text,content\nz,Ugler jager\n007,Mus\n", [("z", "Ugler"), ("z", "jager"), ("007", "Mus")]),
        ("t.txt", "Text\tContent\r\nz\tUgler, ja\r\n", [("z", "Ugler,"), ("z", "ja")]),
        ("t.csv", "content;source\nUgler, ja;x\nMus;y\n", [("1", "Ugler,"), ("1", "ja"), ("2", "Mus")]),
        ("t.csv", "item,condition,content\n1,a,Ugler\n1,b,Mus\n", [("1_a", "Ugler"), ("1_b", "Mus")]),
        ("t.csv", "text,condition,content\n1,a,Ugler\n1,b,Mus\n", [("1_a", "Ugler"), ("1_b", "Mus")]),
        ("t.csv", "id,text\nx,De er her\n", [("x", "De"), ("x", "er"), ("x", "her")]),
        ("story.txt", "Ugler, ja\nMus\n", [("story", "Ugler,"), ("story", "ja"), ("story", "Mus")]),
    ],
)
def test_texts_come_in_many_forms(tmp_path, name, content, expected):
    assert readgaze.annotate(write(tmp_path, name, content), language="da").select("text", "word").rows() == expected


def test_slopes_on_surprisal_are_those_of_a_regression(annotated):
    readings = describe(annotated, "en")
    reader, text, page = readings.keys.row(0)
    words = readgaze.measures(annotated).filter(reader=reader, text=text, page=page).drop_nulls("gaze_duration")
    x, y = words["surprisal"].clip(upper_bound=25).to_numpy(), np.log(words["gaze_duration"].to_numpy())
    expected = ((x - x.mean()) * y).sum() / (((x - x.mean()) ** 2).sum() + 20 * 4.5**2)
    assert readings.features[0, list(FEATURES).index("gaze_by_surprisal")] == pytest.approx(expected, abs=1e-7)


@pytest.mark.slow
def test_a_model_finds_comprehension_that_shows_only_in_the_effect_of_surprisal(annotated):
    scores = annotated.column("score")
    rows = annotated.fixations.join(scores, on=["reader", "text"], how="left", maintain_order="left").join(
        annotated.words, on=["text", "page", "word_index"], how="left", maintain_order="left"
    )
    shuffled = annotated.fixations["duration"].shuffle(0)
    effect = (rows["surprisal"].clip(upper_bound=25) - 20).fill_null(0) * (rows["score"] - scores["score"].mean())
    fixations = annotated.fixations.with_columns(duration=shuffled * (0.02 * effect).exp())
    evaluation = readgaze.evaluate(
        replace(annotated, fixations=fixations), "score", features="linguistic", split="new-both"
    )
    assert evaluation.results.filter(model="default", metric="r")["value"].item() > 0.5


def test_a_text_is_described_alike_whichever_others_were_annotated_with_it(study, annotated, tiny):
    mine = pl.col("text") == study.trials["text"][0]
    alone = readgaze.annotate(replace(only(study, mine), words=study.words.filter(mine)), model=tiny())
    expected, found = describe(only(annotated, mine), "en"), describe(alone, "en")
    np.testing.assert_array_equal(found.features, expected.features)
    assert found.pages.equals(expected.pages)


@pytest.mark.network
def test_recovered_words_are_described_alike_whoever_else_fixated_them():
    areas = numbered("This is one exam- ple of a short line.")
    mine = report(areas[:4] + areas[5:], "r1")
    studies = [readgaze.import_study(rows, language="en") for rows in (mine, pl.concat([mine, report(areas, "r2")]))]
    alone, together = (describe(readgaze.annotate(study, features="lexical+syntax"), "en") for study in studies)
    np.testing.assert_array_equal(alone.features[0], together.features[0])


def test_models_take_the_users_frequencies(study):
    words = study.words["word"].unique().sort()
    listed = pl.DataFrame({"word": words, "zipf": np.random.default_rng(0).uniform(1, 7, len(words))})
    own = readgaze.annotate(study, features="lexical", frequencies=listed)
    expected = own.words.group_by("text", "page").agg(pl.col("frequency").mean()).sort("text", "page")
    assert describe(own, "en").pages["frequency"].to_list() == pytest.approx(expected["frequency"].to_list())


def test_only_annotates_columns_count_as_annotations(study):
    own = replace(study, words=study.words.with_columns(surprisal=pl.lit("high"), frequency=pl.int_range(pl.len())))
    np.testing.assert_array_equal(describe(own, "en").features, describe(study, "en").features)
    with pytest.raises(ReadgazeError, match="Run `readgaze annotate` first"):
        readgaze.evaluate(own, "score", features="linguistic")


@pytest.mark.slow
def test_a_saved_model_knows_its_annotations(study, annotated, tiny, tmp_path, caplog):
    model = readgaze.train(annotated, "score", output=tmp_path)
    assert "gaze_by_surprisal" in model.estimator.features
    assert readgaze.predict(tmp_path, annotated).equals(readgaze.predict(model, annotated))
    assert not caplog.text
    readgaze.predict(tmp_path, study)
    assert "Run `readgaze annotate` on this study" in caplog.text
    readgaze.predict(tmp_path, readgaze.annotate(annotated, features="surprisal", model=tiny(), context="sentence"))
    assert "given the sentence so far" in caplog.text
