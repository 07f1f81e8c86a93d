"""The hybrid method and sentence completion, against plain passes through a tiny BERT."""

import shutil

import numpy as np
import polars as pl
import pytest
import torch
from safetensors.torch import load_file

import readgaze
from readgaze.annotation.languages import Language
from readgaze.annotation.lm.masked import MaskedModel
from readgaze.cloze import similarity
from readgaze.messages import Notes

from cloze_studies import counted, plain_norms
from helpers import write
from language_models import masked_chances, save_masked_model

KNOWN = ["the", "cat", "dog", "sat", "ran", "down"]
VECTORS = {"the": [1, 0], "cat": [0, 2], "lynx": [1, 1], "dog": [-1, 3], "sat": [3, 1], "slept": [2, -1]}


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    folder = tmp_path_factory.mktemp("masked")
    lines = "".join(f"{word} {x} {y}\n" for word, (x, y) in VECTORS.items())
    return {"masked_model": save_masked_model(folder, KNOWN), "vectors": write(folder, "own.vec", f"6 2\n{lines}")}


def cosine(word, *others):
    a, b = np.array(VECTORS[word]), np.mean([VECTORS[other] for other in others], axis=0)
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def below_best(chances):
    best = max(chance for token, chance in chances.items() if token.isalpha())
    return {word: best - chances[word] for word in KNOWN}


def test_the_three_scores(tools):
    table = counted(
        ("t", 2, "cat", 1), ("t", 2, "dog", 2), ("t", 2, "lynx", 1), ("t", 2, "xyzzy", 5), ("t", 3, "sat", 1)
    )
    words = plain_norms(table, {"t": "The cat slept."}, semantic=True, **tools).words
    first, second = (
        below_best(masked_chances(tools["masked_model"], f"{start} [MASK] [MASK] [MASK]."))
        for start in ("The", "The cat")
    )
    largest = max(first["cat"], first["dog"], second["sat"])
    cat, dog, sat = 1 - first["cat"] / largest, 1 - first["dog"] / largest, 1 - second["sat"] / largest
    # The only distance between a word and a response is also the largest.
    expected = [
        (cat, (1 + 2 * 0 + cosine("lynx", "cat")) / 4, (cat + 2 * dog + cosine("lynx", "the")) / 4),
        (max(cosine("slept", "the", "cat"), 0), cosine("sat", "slept"), sat),
    ]
    assert words.select(pl.col("^Semantic.*Score$"))[1:].to_numpy() == pytest.approx(np.array(expected), abs=1e-4)
    assert words["Semantic_Method"].to_list() == [None, "masked", "static"]


@pytest.mark.slow
def test_a_gap_takes_one_pass_however_many_responses_and_runs(tools, monkeypatch, no_kept_fits):
    passes, states = [], MaskedModel.states
    plain_norms(counted(("a", 2, "cat", 1)), {"a": "Load it"}, semantic=True, **tools)
    monkeypatch.setattr(MaskedModel, "states", lambda model, texts: passes.extend(texts) or states(model, texts))
    text = {"t": "the dog ran down " * 20}  # longer than the model takes
    for responses in (KNOWN[:1], KNOWN):
        table = counted(*(("t", number, word, 1) for number in range(2, 81) for word in responses))
        assert plain_norms(table, text, semantic=True, **tools).words["Semantic_Response_Match_Score"].count() == 79
        assert 0 < len(passes) <= 80


ITEMS = "id\tquestion\ta\tb\tc\n1\tThe ____ sat.\tcat\tlynx\tdog\n2\tThe cat __ the ___.\tslept\tsat\t\n"


def test_completion_scores(tools, tmp_path):
    items, answers = write(tmp_path, "i.tsv", ITEMS), write(tmp_path, "a.csv", "ID;Answer\n2;Slept\n1;B\n")
    result = readgaze.cloze_complete(items, answers=answers, **tools, output=tmp_path / "out.csv")
    scores, model = result.scores, tools["masked_model"]
    one, two = (masked_chances(model, text) for text in ("The [MASK] sat.", "The cat [MASK] the [MASK]."))
    pieces = ["l", "##y", "##n", "##x"]
    lynx = sum(masked_chances(model, f"The {'lynx'[:n]}{' [MASK]' * (4 - n)} sat.")[pieces[n]] for n in range(4))
    assert scores["masked"][[0, 1, 2, 4]].to_list() == pytest.approx(
        [one["cat"], lynx, one["dog"], two["sat"]], abs=1e-3
    )
    static = [cosine(word, "the", "sat") for word in ("cat", "lynx", "dog")]
    static += [cosine(word, "the", "cat", "the") for word in ("slept", "sat")]
    assert scores["static"].to_list() == pytest.approx(static, abs=1e-6)
    distances = np.array([below_best(one)["cat"], below_best(one)["dog"], below_best(two)["sat"]])
    assert scores["hybrid"][[0, 2, 4]].to_list() == pytest.approx(1 - distances / distances.max(), abs=1e-3)
    assert scores["hybrid"][[1, 3]].to_list() == pytest.approx([static[1], static[3]], abs=1e-6)
    assert scores["correct"].to_list() == [0, 1, 0, 1, 0]
    accuracy = {method: rest for method, _, *rest in result.accuracy.rows()}
    assert accuracy["static"] == pytest.approx([0.5, 0.0945, 0.9055], abs=1e-4)
    assert accuracy["chance"] == [pytest.approx(5 / 12), None, None]


def test_answers_that_are_words_are_not_taken_for_labels(tools):
    items = pl.DataFrame({"question": "The ____ sat.", "a": ["an", "Mr."], "b": ["a", "cat"], "n": 40})
    for answers, correct in ((["a", "Mr."], [0, 1, 1, 0]), (["a", "B"], [1, 0, 0, 1])):
        keyed = items.with_columns(answer=pl.Series(answers))
        scores = readgaze.cloze_complete(keyed, method="static", vectors=tools["vectors"]).scores
        assert scores["correct"].to_list() == correct


def test_a_tie_is_shared_and_no_answers_give_no_accuracy(tools):
    items = pl.DataFrame({"question": ["The ____ sat."], "a": "unknown", "b": "unseen"})
    options = {"method": "static", "vectors": tools["vectors"]}
    assert readgaze.cloze_complete(items, **options).accuracy.is_empty()
    assert readgaze.cloze_complete(items.with_columns(answer=pl.lit("a")), **options).accuracy["accuracy"][0] == 0.5


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("question,a,b\nNo gap here,x,y", "row 2: the question has no gap"),
        ("question,a,b,answer\nThe __,x,y,z", "row 2: 'z' is no option"),
        ("id,question,a,b\n1,The __,x,y\n1,A __,x,y", "row 3: the id"),
        ("question,first,second\nThe __,x,y", "has no options"),
    ],
)
def test_bad_items_get_one_clear_error(tools, tmp_path, content, message):
    with pytest.raises(readgaze.ReadgazeError, match=message):
        readgaze.cloze_complete(write(tmp_path, "i.csv", content), **tools)


@pytest.mark.slow
def test_typography_does_not_change_the_scores_unless_it_is_kept(tools, tiny):
    def compute_norms(text, **options):
        table = counted(("t", 2, "cat", 1), ("t", 3, "dog", 1), ("t", 4, "ran", 1))
        words = plain_norms(table, {"t": text}, semantic=True, model=tiny(), **tools, **options).words
        return words.select("Semantic_Word_Context_Score", "LM_Surprisal")[1:].to_numpy()

    def score_items(question, **options):
        items = pl.DataFrame({"question": [question], "a": "cat", "b": "dog"})
        return readgaze.cloze_complete(items, method="masked", **tools, **options).scores["masked"].to_numpy()

    for compute, ending in ((compute_norms, "down"), (score_items, "____")):
        expected = compute(f"The cat... sat {ending}")
        assert compute(f"The cat… sat {ending}") == pytest.approx(expected, abs=1e-4)
        assert compute(f"The cat… sat {ending}", straight_quotes=False) != pytest.approx(expected, abs=1e-2)


def test_a_default_model_that_cannot_be_loaded_is_replaced(tools, tmp_path, monkeypatch, caplog):
    legacy_directory = shutil.copytree(tools["masked_model"], tmp_path / "legacy")
    weights = {name: weight.clone() for name, weight in load_file(legacy_directory / "model.safetensors").items()}
    torch.save(weights, legacy_directory / "pytorch_model.bin", _use_new_zipfile_serialization=False)
    (legacy_directory / "model.safetensors").unlink()
    monkeypatch.setattr(similarity, "MULTILINGUAL", str(tools["masked_model"]))
    language = Language("pt", masked_model=str(legacy_directory))
    assert similarity.find_masked(None, language, "", Notes()).folder == tools["masked_model"]
    assert "the default is unusable" in caplog.text
    with pytest.raises(readgaze.ReadgazeError, match="Cannot run legacy"):  # named models are never replaced
        readgaze.cloze_complete(write(tmp_path, "i.tsv", ITEMS), method="masked", masked_model=legacy_directory)


def test_a_model_that_is_not_masked_is_refused(tiny, tmp_path):
    with pytest.raises(readgaze.ReadgazeError, match="Name another --masked-model"):
        readgaze.cloze_complete(write(tmp_path, "i.tsv", ITEMS), method="masked", masked_model=tiny())
