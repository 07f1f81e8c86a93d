"""What the published models are given, against values worked out by hand."""

import gzip
import itertools
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

import readgaze
from readgaze.annotation.embeddings import embed
from readgaze.io.vectors import read_vectors
from readgaze.messages import Notes
from readgaze.models.catalogue import candidates
from readgaze.models.inputs.fixations import SETS, fixation_inputs
from readgaze.models.inputs.page_summary import beyelstm_inputs
from readgaze.models.inputs.scaling import Scaler
from readgaze.models.material import Material

from helpers import prepared, simulated, texts, write
from language_models import CORPUS, save_model


def by_step(inputs):
    blocks = [block for block in inputs.blocks.values() if block.row is not None]
    return {name: column[b.row].tolist() for b in blocks for name, column in zip(b.names, b.values.T, strict=True)}


@pytest.fixture(scope="module")
def example():
    """The scanpath of the thesis's Table 3, after a fixation off the text."""
    index = [None, 1, 3, 5, 3, 2, 4, 7, 9, 11]
    fixations = pl.DataFrame({"reader": "r", "text": "t", "word_index": index, "duration": range(100, 200, 10)})
    fixations = fixations.with_columns(x=pl.col("word_index").fill_null(0) * 30, y=10)
    study = readgaze.import_study(
        fixations, texts=texts(t="Even then my only friends were made of paper and ink."), language="en"
    )
    return Material(readgaze.annotate(study, features="lexical+syntax"), "en")


@pytest.mark.network
def test_each_fixation_has_its_words_measures_and_properties(example):
    found = by_step(fixation_inputs(example, "all"))
    assert found["duration"] == list(range(110, 200, 10))
    assert found["first_fixation_duration"][:4] == [110, 120, 130, 120]
    assert found["total_duration"][:4] == [110, 260, 130, 260]
    assert found["fixation_count"] == [1, 2, 1, 2, 1, 1, 1, 1, 1]
    assert found["first_pass_regression"] == [0, 0, 1, 0, 0, 0, 0, 0, 0]
    assert found["regression_in_share"] == [0, 0.5, 0, 0.5, 0.5, 0, 0, 0, 0]
    assert found["regression_out_share"] == [0, 0.5, 0.5, 0.5, 0, 0, 0, 0, 0]
    assert found["progression_out_share"] == pytest.approx(np.array([1, 1, 0, 1, 1, 1, 1, 1, 0]) / 6)
    assert found["length"] == [4, 2, 7, 2, 4, 4, 4, 5, 3]
    assert found["simple_pos=N"] == [0, 0, 1, 0, 0, 0, 0, 1, 1]
    assert len(by_step(fixation_inputs(example, "scanpath", off_text=True))["duration"]) == 10


@pytest.mark.network
def test_the_summary_of_a_page(example):
    block = beyelstm_inputs(example, "all").blocks["global"]
    found = dict(zip(block.names, block.values[0], strict=True))
    cells = np.array([3, 3, 1, 1, 1, 1]) / 10  # x // 64
    assert [found[name] for name in ("words", "fixated_words", "entropy")] == pytest.approx(
        [11, 8, -cells @ np.log2(cells)]
    )
    nouns, fixated = np.mean([130, 180, 190]), np.mean([110, 120, 130, 150, 160, 170, 180, 190])
    assert found["first_fixation_duration_of_N"] == pytest.approx(nouns)
    assert found["first_fixation_duration_by_sentence_of_N"] == pytest.approx(nouns / fixated)
    assert [found[f"{name}_of_N"] for name in ("incoming", "length", "x")] == pytest.approx([60, 5, 250])
    assert "global" not in beyelstm_inputs(example, "reduced").blocks


def test_the_six_feature_sets(annotated):
    names = {name: set(fixation_inputs(Material(annotated, "en"), name).names()) for name in SETS}
    assert names["scanpath"] == {"x", "y", "duration", "pupil"}
    assert len(names["measures"]) == 7
    assert {"tf_idf", "genre=tale", "voice", "head_distance", "content_word"} < names["linguistic"]
    assert names["no-linguistic"] == names["scanpath"] | names["measures"] == names["all"] - names["linguistic"]
    assert {name.split("=")[0] for name in names["reduced"] - names["scanpath"]} == {"simple_pos", "content_word"}


def test_with_all_texts_in_training_tf_idf_is_that_of_annotate(annotated):
    inputs = fixation_inputs(Material(annotated, "en"), "linguistic")
    found = Scaler.fit(inputs, np.arange(len(inputs.size))).blocks(inputs)["tf_idf"].values[:, 0]
    assert found == pytest.approx(annotated.words["tf_idf"].fill_null(np.nan).to_numpy(), abs=1e-6, nan_ok=True)


def test_training_steps_are_standardised(annotated):
    inputs = fixation_inputs(Material(annotated, "en"), "all")
    readings = np.arange(0, len(inputs.size), 3)
    scaled = Scaler.fit(inputs, readings).apply(inputs)
    for block, name in (("scanpath", "x"), ("linguistic", "length"), ("pos", "simple_pos=N")):
        own = scaled[block]
        column = own.values[own.row[inputs.steps(readings)], own.names.index(name)]
        assert [column.mean(), column.std()] == pytest.approx([0, 1], abs=1e-4)


def test_each_model_runs_with_the_feature_sets_that_it_has():
    notes = Notes()
    chosen = candidates(
        ["Ahn_RNN", "linguistic-eye-lstm", "duan-lr", "default"], ["reduced", "Text + Speed + Eye (target)"], notes
    )
    assert [tuple(one.spec) for one in chosen] == [
        *[("ahn-rnn", "scanpath"), ("linguistic-eye-lstm", "reduced")],
        *[("duan-lr", "text+speed+target"), ("default", "all")],
    ]
    assert len(notes.lines) == 4
    with pytest.raises(readgaze.ReadgazeError, match=r"Did you mean scanpath.*sets of linguistic-eye-lstm"):
        candidates(["linguistic-eye-lstm"], ["scanpaths"], notes)


@pytest.mark.slow
def test_what_a_study_lacks_is_said_or_refused(study, no_kept_fits):
    options = {"above": 4, "split": "new-text", "epochs": 1, "jobs": 1}
    small = simulated(6, 2)
    told = str(readgaze.evaluate(small, "score", model="beyelstm", **options))
    assert all(part in told for part in ("beyelstm: incomplete", "cut short in 2 fits"))
    with pytest.raises(readgaze.ReadgazeError, match="one --model"):
        readgaze.train(small, "score", model=["default", "ahn-cnn"])
    with pytest.raises(readgaze.ReadgazeError, match="readgaze annotate"):
        readgaze.evaluate(small, "score", model="linguistic-eye-lstm", features="reduced", **options)
    by_word = readgaze.import_study(readgaze.measures(small), responses=small.outcomes.column("score"), language="en")
    with pytest.raises(readgaze.ReadgazeError, match=r"ahn-rnn cannot run.*only word measures"):
        readgaze.evaluate(by_word, "score", model="ahn-rnn", **options)
    with pytest.raises(readgaze.ReadgazeError, match="--embeddings is for"):
        readgaze.evaluate(small, "score", embeddings="any.vec", **options)


@pytest.mark.slow
def test_a_study_without_the_models_inputs_gets_no_predictions(annotated, no_kept_fits, caplog):
    model = readgaze.train(annotated, "score", model="weighted-subnets", epochs=1, jobs=1, unit="page")
    with pytest.raises(readgaze.ReadgazeError, match="annotate it alike"):
        readgaze.predict(model, simulated(3, 2))
    readgaze.predict(
        model, replace(annotated, fixations=annotated.fixations.with_columns(pupil=pl.lit(None, pl.Float64)))
    )
    assert "lacks pupil" in caplog.text
    assert "far outside" not in caplog.text
    readgaze.predict(model, replace(annotated, fixations=annotated.fixations.with_columns(pl.col("pupil") / 250)))
    assert "pupil lie far outside" in caplog.text


VECTORS = {"owl": [1.0, -2.5], "schläft": [0.25, 3.0], "3": [0.0, 1.0]}
PLAIN = "".join(f"{word} {a} {b}\n" for word, (a, b) in VECTORS.items())
BINARY = b"3 2\n" + b"".join(w.encode() + b" " + np.array(v, "<f4").tobytes() + b"\n" for w, v in VECTORS.items())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", PLAIN.encode()),
        ("header.vec", f"3 2\n{PLAIN}".encode("utf-8-sig")),
        ("windows.txt", PLAIN.replace("\n", " \r\n").replace(".", ",").encode("cp1252")),
        ("tabs.tsv", PLAIN.replace(" ", "\t").encode("utf-16")),
        ("phrases.txt", f"owl feather 9 9\n\n{PLAIN}".encode()),
        ("commas.csv", f"word,d1,d2\n{PLAIN.replace(' ', ',')}".encode()),
        ("semicolons.csv", PLAIN.replace(" ", ";").replace(".", ",").replace("owl", '"owl"').encode()),
        ("mac.csv", PLAIN.replace(" ", ",").replace("\n", "\r").replace("ä", "a\u0308").encode()),
        ("long.txt", ("äö 1 2\n" * 150_000 + PLAIN).encode()),
        ("packed.vec.gz", gzip.compress(PLAIN.encode())),
        ("news.bin", BINARY),
        ("news.bin.gz", gzip.compress(BINARY)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_word_vectors_in_each_spelling(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert {word: list(own) for word, own in read_vectors(tmp_path / name, {*VECTORS, "absent"}).items()} == VECTORS


def test_bad_word_vectors_are_refused(tmp_path):
    (tmp_path / "cut.bin").write_bytes(BINARY[:-6])
    words = pl.DataFrame({"word": ["Owl,", "schläft", "3"]})
    for source, message in [
        (write(tmp_path, "short.txt", "owl 1 2\nschläft 1\n"), "line 2"),
        (write(tmp_path, "text.txt", "owl 1 x\n"), "line 1"),
        (tmp_path / "cut.bin", "ends at word 3"),
        (write(tmp_path, "foreign.txt", "owl 1 2\n"), "no vector for 2 of the 3 words"),
        (tmp_path / "absent.vec", "Cannot read"),
        (None, "no default ones for the language 'da'"),
    ]:
        with pytest.raises(readgaze.ReadgazeError, match=message):
            embed(words, source, "da")


@pytest.mark.network
def test_the_languages_own_vectors_know_which_words_are_alike():
    cat, dog, tax = embed(pl.DataFrame({"word": ["“Cat", "kitten.", "taxation"]}), None, "en").values
    assert cat @ cat == pytest.approx(1)
    assert cat @ dog > cat @ tax + 0.3


def test_contextual_embeddings_are_the_mean_of_a_words_tokens(tmp_path):
    folder, page = save_model(tmp_path, "gpt2"), CORPUS[2].split()
    words = pl.DataFrame({"text": ["short"] * len(page) + ["long"] * 9 * len(page), "page": 1, "word": page * 10})
    found = embed(words.with_columns(complete=True), folder, "en").values
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder)
    with torch.no_grad():
        states = model(torch.tensor([tokenizer.encode(CORPUS[2])]))[0][0]
    ends = [0, *(len(tokenizer.encode(" ".join(page[: at + 1]))) for at in range(len(page)))]
    expected = torch.stack([states[a:b].mean(0) for a, b in itertools.pairwise(ends)])
    assert found[: len(page)] == pytest.approx(torch.nn.functional.normalize(expected).numpy(), abs=1e-5)
    assert np.isfinite(found).all()


@pytest.mark.slow
def test_embeddings_get_a_subnet_and_a_model_insists_on_its_own(vectors, tmp_path, no_kept_fits):
    study = simulated(6, 1)
    model = readgaze.train(study, "score", model="weighted-subnets", embeddings=vectors, epochs=1, jobs=1)
    assert "embeddings subnet" in model.estimator.weights()
    assert "embeddings-no-gaze" in model.accuracy["model"]
    assert "embeddings" not in prepared(study, "weighted-subnets")[1].inputs.blocks
    moved, other = (
        write(tmp_path, "new.vec", vectors.read_text()),
        write(tmp_path, vectors.name, vectors.read_text().replace("1", "2")),
    )
    assert readgaze.predict(model, study, embeddings=moved).equals(readgaze.predict(model, study))
    with pytest.raises(readgaze.ReadgazeError, match=r"learned from random\.vec"):
        readgaze.predict(model, study, embeddings=other)
