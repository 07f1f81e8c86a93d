"""A simulated study of Duan et al.'s design: sentences whose target word can be misread as a commoner neighbour."""

from importlib.resources import files

import numpy as np
import polars as pl

from readgaze.gaze.scanpaths import word_rows
from readgaze.simulation.gaze import Styles
from readgaze.simulation.study import Simulated, check_size, fixation_report
from readgaze.simulation.texts import placed
from readgaze.text.lexical import lexical_properties

MISREAD, CARELESS = 0.21, 0.05  # the shares of trials misread, and of others answered wrongly: 75% are right
JARRING = 4.0  # a target that is read as printed does not fit, and is as hard as a word this much rarer in Zipf


def simulate_misreading(readers: int = 54, texts: int = 58, effect: float = 0.7, seed: int = 0) -> Simulated:
    """One question per sentence, which a reader who misread its target gets wrong.

    A misread target is passed as quickly as an ordinary word. `effect` is the share of trials in which gaze shows
    truly whether it was misread. In the others it shows a random draw, so at 0 gaze says nothing.
    """
    check_size(readers, texts, effect, seed)
    rng, words = np.random.default_rng(seed), _words(texts)
    styles = {name: rng.normal(size=readers) for name in Styles.__dataclass_fields__}
    people = pl.DataFrame({"reader": [f"s{number:03}" for number in range(1, readers + 1)], **styles})
    trials = people.join(
        words.select("text", "page").unique(maintain_order=True), how="cross", maintain_order="left_right"
    )
    proneness = (
        rng.normal(0, 0.5, (readers, 1)) + rng.normal(0, 0.7, texts) + rng.logistic(size=(readers, texts))
    ).ravel()
    misread = proneness > np.quantile(proneness, 1 - MISREAD)
    shown = np.where(rng.random(len(misread)) < effect, misread, rng.random(len(misread)) < MISREAD)
    correct = ~misread & (rng.random(len(misread)) >= CARELESS)

    # Each sentence twice: as it is met by those who notice the target, and by those who do not.
    known, target, frequency = lexical_properties(words, "en"), pl.col("target") == 1, pl.col("frequency")
    noticed = known.with_columns(frequency=frequency - JARRING * target)
    missed = known.with_columns(frequency=pl.when(target).then(frequency.median()).otherwise(frequency))
    report = fixation_report(
        trials, words, rng, (pl.concat([noticed, missed]), word_rows(trials, words)[0] + shown * words.height)
    )
    return Simulated(report, words, trials.select("reader", "text", correct=correct.astype(np.int64)))


def _words(texts: int) -> pl.DataFrame:
    """Beyond the last, sentences come round again."""
    sentences = files(__package__).joinpath("sentences.txt").read_text(encoding="utf-8").splitlines()
    contents = [sentences[number % len(sentences)] for number in range(texts)]
    words = placed((f"item{at:02}", 1, content.replace("*", "")) for at, content in enumerate(contents, 1))
    return words.with_columns(target=pl.Series([int("*" in word) for content in contents for word in content.split()]))
