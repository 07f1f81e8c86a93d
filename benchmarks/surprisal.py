"""Prints the comparison with minicons in docs/speed.md, in about ten minutes."""

import os
import shutil
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
import polars as pl
from common import data_folder, print_table, sbsat
from minicons.scorer import IncrementalLMScorer

import readgaze

data = data_folder()
folder = Path(tempfile.mkdtemp())
os.environ["READGAZE_CACHE"] = str(folder / "cache")


def mixed_texts(size):
    """Stretches of Provo and SB-SAT, of 8 to 600 words."""
    words = " ".join([*pl.read_csv(data / "provo/texts.csv")["content"], *sbsat(data).words["word"]])
    words = words.replace("- ", "-").split()  # minicons would not join a broken word
    random, texts = np.random.default_rng(1), []
    while size > 0:
        length = min(int(np.exp(random.uniform(np.log(8), np.log(600)))), size)
        start = random.integers(len(words) - length)
        texts.append(" ".join(words[start : start + length]))
        size -= length
    return texts


def forget():
    """Downloads and the word classes of the language stay."""
    for kept in (folder / "cache/annotations").glob("[!c]*"):
        shutil.rmtree(kept)


def ours(texts, corrected=True):
    forget()
    start = time.perf_counter()
    words = readgaze.annotate(texts, language="en", features="surprisal", whitespace_correction=corrected)
    return time.perf_counter() - start, words["surprisal"].to_numpy()


def theirs(texts, batch, corrected=True):
    """Texts of like length go together, as a careful user would have them."""
    order, start, tokens = sorted(range(len(texts)), key=lambda at: len(texts[at])), time.perf_counter(), {}
    for part in (order[at : at + batch] for at in range(0, len(order), batch)):
        options = {"surprisal": True, "base_two": True, "bos_token": True, "bow_correction": corrected}
        tokens |= zip(part, peer.token_score([texts[at] for at in part], **options), strict=True)
    seconds = time.perf_counter() - start
    scored = [
        (at == 0 or token[0] == "Ġ", bits)
        for _, text in sorted(tokens.items())
        for at, (token, bits) in enumerate(text[1:])
    ]
    starts, bits = np.array(scored).T
    return seconds, np.add.reduceat(bits, np.flatnonzero(starts))


texts = mixed_texts(50_000)
peer, sample = IncrementalLMScorer("openai-community/gpt2"), texts[::8]
readgaze.annotate(["Both have loaded the model before the clock starts."], language="en")
trials = {batch: theirs(sample, batch)[0] for batch in (1, 2, 4, 8, 16)}
print({batch: round(seconds, 1) for batch, seconds in trials.items()})
best = min(trials, key=trials.get)
(our_time, our_bits), (their_time, their_bits) = ours(texts), theirs(texts, best)
uncorrected = np.abs(ours(sample, False)[1] - theirs(sample, best, False)[1]).max()
corrected = np.abs(our_bits - their_bits).max()
print(f"{len(texts)} texts. Largest difference: {corrected:.4f} bits, and uncorrected {uncorrected:.4f}")
row = [f"{our_time:.0f} s", f"minicons {version('minicons')}, batch size {best}", f"{their_time:.0f} s"]
print_table(["readgaze", "peer", "its time", "ratio"], [[*row, f"{their_time / our_time:.1f}×"]])

shutil.rmtree(folder)
