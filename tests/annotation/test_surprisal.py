import json
import math
import shutil

import numpy as np
import polars as pl
import pytest
from safetensors.torch import load_file, save_file
from transformers import AutoTokenizer

import readgaze
from readgaze import ReadgazeError
from readgaze.annotation.lm.hub import find_model
from readgaze.messages import Notes

from language_models import CORPUS, Reference

AWKWARD = [
    "“I didn’t—he said — voilà, naïve 😀 costs $5.50 (really)… 中文 ok",
    "Hi",
    "The lighthouse keeper counted the ships. None of them had a well-known name, and he wrote that down.",
]


def scored(texts, model=None, language="en", **options):
    return readgaze.annotate(texts, language=language, features="surprisal", model=model, **options)


@pytest.mark.network
@pytest.mark.slow
@pytest.mark.parametrize("name", ["openai-community/gpt2", "EleutherAI/pythia-70m"])
def test_surprisal_agrees_with_minicons(name):
    import torch
    from minicons.scorer import IncrementalLMScorer

    peer = IncrementalLMScorer(str(find_model(name, Notes()).folder), dtype=torch.float32)
    for corrected in (True, False):
        expected = []
        for text in AWKWARD:
            tokens = peer.token_score([text], surprisal=True, base_two=True, bos_token=True, bow_correction=corrected)
            for at, (token, bits) in enumerate(tokens[0][1:]):
                expected.append(bits if at == 0 or token[0] == "Ġ" else expected.pop() + bits)
        options = {"whitespace_correction": corrected, "straight_quotes": False}
        assert scored(AWKWARD, name, **options)["surprisal"].to_list() == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("corrected", [True, False])
@pytest.mark.parametrize("kind", ["gpt2", "llama", "cohere", "mamba"])
def test_surprisal_and_entropy_follow_their_definitions(tiny, kind, corrected):
    texts = [" ".join(text.split()[:size]) for text, size in zip(CORPUS, (7, 3, 1), strict=True)]
    words = scored(texts, tiny(kind), "de", whitespace_correction=corrected)
    reference = Reference(tiny(kind))
    expected = [row for text in texts for row in reference.scores(text.split(), corrected)]
    assert words.select("surprisal", "entropy").to_numpy() == pytest.approx(np.array(expected), abs=1e-3)
    following = [entropy for text in texts for _, entropy in reference.scores([*text.split(), "und"], corrected)[1:]]
    assert words["next_entropy"].to_list() == pytest.approx(following, abs=1e-3)


@pytest.mark.parametrize("window", [4, 5, 9, 16])
def test_every_token_of_a_long_text_has_at_least_half_a_window_before_it(tiny, window):
    reference, words = Reference(tiny()), ["und", "der", "Hund", "the", "by", "the", "Hund"] * 5
    tokens = reference.tokens(["O", *words])
    assert len(tokens) == len(words) + 1
    found = scored([" ".join(["O", *words])], tiny(), window=window, whitespace_correction=False)["surprisal"]
    for at, bits in enumerate(found):
        sizes = [at] if at < window else range(window // 2, window)
        allowed = [-math.log2(reference.after(tokens[at - size : at])[tokens[at]]) for size in sizes]
        assert min(abs(bits - value) for value in allowed) < 1e-3, at


def test_a_text_longer_than_the_model_is_not_cut_and_its_start_does_not_depend_on_its_end(tiny):
    long, short = (scored([" ".join(CORPUS * times)], tiny())["surprisal"] for times in (30, 7))
    assert len(long) == 30 * len(" ".join(CORPUS).split())
    assert long.min() > 0
    assert long.head(len(short)).to_list() == pytest.approx(short.to_list(), abs=1e-3)


def test_the_context_is_the_text_over_its_pages_or_the_sentence(tiny):
    first, second = "The owls hunt by night.", "Nobody sees them fly."
    pages = pl.DataFrame({"text": "a", "page": [1, 2], "content": [f"{first} Nobody sees", "them fly."]})
    for context, texts in {"text": [f"{first} {second}"], "sentence": [first, second]}.items():
        found = scored(pages, tiny(), context=context)["surprisal"]
        assert found.to_list() == pytest.approx(scored(texts, tiny())["surprisal"].to_list(), abs=1e-3)


@pytest.mark.network
@pytest.mark.slow
def test_the_parts_of_a_broken_word_share_its_surprisal():
    whole, broken = (scored([f"This is an {word} of it."])["surprisal"] for word in ("example", "exam- ple"))
    assert broken[3] > broken[4] > 0
    assert [*broken[:3], broken[3] + broken[4], *broken[5:]] == pytest.approx(whole.to_list(), abs=1e-3)


@pytest.mark.slow
def test_typography_is_normalised_unless_it_is_kept(tiny):
    typeset, plain = "She didn’t say “no”, «ﬁne» or don`t…", 'She didn\'t say "no", "fine" or don\'t...'
    expected = pytest.approx(scored([plain], tiny())["surprisal"].to_list(), abs=1e-3)
    for options in ({}, {"straight_quotes": True}):
        words = scored([typeset], tiny(), **options)
        assert words["word"].to_list() == typeset.split()
        assert words["surprisal"].to_list() == expected
    original = ["She", "didn’t", "say", "“no”"]
    kept = scored([" ".join(original)], tiny(), straight_quotes=False)["surprisal"]
    assert kept.to_list() == pytest.approx([bits for bits, _ in Reference(tiny()).scores(original, True)], abs=1e-3)


@pytest.mark.parametrize("context", ["text", "sentence"])
def test_punctuation_rows_share_the_surprisal_of_the_running_text(tiny, context):
    rows = scored(['Owls ( mostly ) hunt , he said . " They fly . " So'], tiny(), "da", context=context)["surprisal"]
    joined = scored(['Owls (mostly) hunt, he said. "They fly." So'], tiny(), "da", context=context)["surprisal"]
    sums = np.add.reduceat(rows.to_numpy(), [0, 1, 4, 6, 7, 9, 11, 14])
    assert sums == pytest.approx(joined.to_numpy(), abs=1e-3)


def test_revision_1_reads_the_rows_as_they_are(tiny):
    rows = ["Owls", "don’t", "fly", ",", "they", "hunt", "."]
    expected = [bits for bits, _ in Reference(tiny()).scores(rows, True)]
    assert scored([" ".join(rows)], tiny(), revision=1)["surprisal"].to_list() == pytest.approx(expected, abs=1e-3)
    with pytest.raises(ReadgazeError, match="--revision must be from 1 to 2"):
        scored(["Owls"], tiny(), revision=3)


@pytest.mark.parametrize(
    ("model_name", "adds_bos", "revision", "start_token"),
    [
        ("other", True, 2, "<s>"),
        ("other", False, 2, "<unk>"),
        ("Tucano-1m", True, 2, "<unk>"),
        ("old", False, 1, "<s>"),
    ],
)
def test_a_text_starts_with_the_token_that_started_the_training_documents(
    tiny, tmp_path, model_name, adds_bos, revision, start_token
):
    directory = shutil.copytree(tiny(), tmp_path / model_name)
    AutoTokenizer.from_pretrained(directory, eos_token="<unk>", add_bos_token=adds_bos).save_pretrained(directory)
    reference = Reference(directory)
    reference.tokenizer.bos_token = start_token
    expected = [bits for bits, _ in reference.scores(["The", "owls"], True)]
    surprisal = scored(["The owls"], directory, revision=revision)["surprisal"]
    assert surprisal.to_list() == pytest.approx(expected, abs=1e-3)


def test_the_name_of_a_special_token_stays_text(tiny):
    assert scored(["a <s> b"], tiny())["surprisal"][1] > 15  # three bytes at the least, and not one token


@pytest.mark.network
@pytest.mark.slow
@pytest.mark.parametrize(
    ("garden_path", "control", "word"),
    [
        ("While the girl painted the fence fell over.", "While the girl slept, the fence fell over.", "fell"),
        ("The nurse heard the patient was awake.", "The nurse heard that the patient was awake.", "was"),
        ("The horse raced past the barn fell.", "The horse that was raced past the barn fell.", "fell."),
    ],
)
def test_a_garden_path_raises_syntactic_surprisal(garden_path, control, word):
    words = readgaze.annotate([garden_path, control], language="en", features="syntactic-surprisal")
    misled, warned = words.filter(word=word)["syntactic_surprisal"]
    assert misled > warned + 0.4
    assert misled > words["syntactic_surprisal"].median() + 1


@pytest.mark.network
@pytest.mark.slow
def test_syntactic_surprisal_is_about_the_class_and_sees_no_later_word():
    texts = ["She gave it to the aardvark", "She gave it to the because", "She gave it to the aardvark man the boats."]
    words = readgaze.annotate(texts, language="en", features="surprisal+syntactic-surprisal")
    rare, ungrammatical, _ = words.filter(word_index=6).iter_rows(named=True)
    assert rare["surprisal"] > 15
    assert rare["syntactic_surprisal"] < 1.5 < 5 < ungrammatical["syntactic_surprisal"]
    short, long = (words.filter(text=text)["syntactic_surprisal"].head(6).to_list() for text in "13")
    assert short == pytest.approx(long, abs=1e-3)


def test_a_model_that_looks_ahead_is_refused(tiny):
    with pytest.raises(ReadgazeError, match="looks at later words"):
        scored(["Owls hunt."], tiny("bert"))


def test_a_start_token_that_the_model_lacks_is_passed_over(tiny, tmp_path):
    folder = shutil.copytree(tiny(), tmp_path / "model")
    config = json.loads((folder / "tokenizer_config.json").read_text())
    (folder / "tokenizer_config.json").write_text(json.dumps(config | {"bos_token": "<|new|>", "eos_token": "<s>"}))
    expected = scored(["Owls hunt."], tiny())["surprisal"].to_list()
    assert scored(["Owls hunt."], folder)["surprisal"].to_list() == pytest.approx(expected, abs=1e-4)


def test_missing_or_damaged_weights_are_refused(tiny, tmp_path):
    file = shutil.copytree(tiny(), tmp_path / "model") / "model.safetensors"
    weights = {name: weight.clone() for name, weight in load_file(file).items() if "ln_f" not in name}
    save_file(weights, file, {"format": "pt"})
    with pytest.raises(ReadgazeError, match=r"lacks the weights.*ln_f"):
        scored(["Owls hunt."], file.parent)
    file.write_bytes(b"broken")
    with pytest.raises(ReadgazeError, match="Cannot run model"):
        scored(["Owls hunt."], file.parent)
    file.unlink()
    with pytest.raises(ReadgazeError, match="lacks a model's"):
        scored(["Owls hunt."], file.parent)


@pytest.mark.parametrize(("window", "message"), [(1, "at least 4"), (65, "at most 64")])
def test_an_impossible_window_is_refused(tiny, window, message):
    with pytest.raises(ReadgazeError, match=message):
        scored(["Owls hunt."], tiny(), window=window)
