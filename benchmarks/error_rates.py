"""Error rates of the norms' ANOVA, `complexity evaluate` and `cloze complete`, on simulated data with a known truth."""

import logging
from functools import partial

import numpy as np
import polars as pl
from common import print_table
from scipy import stats
from scipy.special import expit

from readgaze.cloze.anova import two_way
from readgaze.cloze.completion import compute_wilson_interval
from readgaze.materials.complexity.contenders import GAZE, TEXT, Contender
from readgaze.materials.complexity.evaluation import cross_validate
from readgaze.materials.complexity.pairs import folds_of
from readgaze.messages import Notes

RUN_COUNT = 400
TEXT_COUNT, GAP_COUNT, PARTICIPANT_COUNT = 30, 20, 100
DESIGNS = [
    "texts assigned at random",
    "anyone may stop early",
    "a small group stops after one text",
    "a small group varies more",
    "groups get partly different texts",
]


def simulate_answers(design: str, rng: np.random.Generator) -> pl.DataFrame:
    """Return answers with gaps nested in texts, in which neither `group` nor `year` has an effect."""
    gap_probability = expit(-1.2 + rng.normal(0, 0.5, (TEXT_COUNT, 1)) + rng.normal(0, 1.2, (TEXT_COUNT, GAP_COUNT)))
    is_small_group, year = rng.random(PARTICIPANT_COUNT) < 0.2, rng.integers(3, size=PARTICIPANT_COUNT)
    spread = np.where(is_small_group & (design == DESIGNS[3]), 0.9, 0.3)
    ability = spread * rng.uniform(-1, 1, PARTICIPANT_COUNT)
    pool_size = np.where(is_small_group & (design == DESIGNS[4]), 8, TEXT_COUNT)
    text_count = np.where(is_small_group & (design == DESIGNS[2]), 1, 5)
    if design == DESIGNS[1]:
        text_count = rng.integers(1, 6, PARTICIPANT_COUNT)
    texts = [rng.choice(size, count, replace=False) for size, count in zip(pool_size, text_count, strict=True)]
    participant, text = np.repeat(np.arange(PARTICIPANT_COUNT), text_count), np.concatenate(texts)
    probability = gap_probability[text]
    probability = probability + ability[participant, None] * np.minimum(probability, 1 - probability)
    columns = {"Participant_ID": participant, "Text_ID": text, "group": is_small_group[participant]}
    return pl.DataFrame(
        {name: values.repeat(GAP_COUNT) for name, values in (columns | {"year": year[participant]}).items()}
    ).with_columns(
        Word_Number=np.tile(np.arange(GAP_COUNT), len(text)),
        OrthographicMatch=(rng.random(probability.shape) < probability).ravel().astype(int),
        Response_Count=1,
        Excluded=None,
    )


def measure_anova(design: str) -> list[str]:
    rng = np.random.default_rng(0)
    results = [two_way(simulate_answers(design, rng), ["group", "year"], Notes()) for _ in range(RUN_COUNT)]
    rates = [
        np.mean([result.table[column][:3].to_numpy() < 0.05 for result in results], axis=0)
        for column in ("p_robust", "p")
    ]
    levene_rate = np.mean([result.levene[3] < 0.05 for result in results])
    levene_cell = f"{levene_rate:.1%}" if design in DESIGNS[:2] else ""  # elsewhere the variances do differ
    return [design, *(", ".join(f"{rate:.1%}" for rate in terms) for terms in rates), levene_cell]


def compute_ridge_margins(differences: np.ndarray, is_train: np.ndarray) -> np.ndarray:
    train = differences[is_train]
    return differences[~is_train] @ np.linalg.solve(train.T @ train + np.eye(train.shape[1]), train.sum(axis=0))


def measure_complexity(article_count: int) -> list[str]:
    """Return how often the intervals exclude the truth, with pairs nested in articles of unequal size.

    `length` is right for 80% of pairs. The two learned models see only noise, part of it shared within an article.
    """
    rng, errors = np.random.default_rng(0), []
    for seed in range(RUN_COUNT):
        article = np.repeat(np.arange(article_count), np.ceil(rng.lognormal(2.7, 0.7, article_count)).astype(int))
        noise = 0.5 * rng.normal(size=(article_count, 11))[article] + rng.normal(size=(len(article), 11))
        length = noise[:, 0] + stats.norm.ppf(0.8) * np.hypot(0.5, 1)
        models = [
            Contender("length", TEXT, lambda is_train, length=length: length[~is_train]),
            Contender("default", TEXT, partial(compute_ridge_margins, noise[:, 1:6])),
            Contender("default", GAZE, partial(compute_ridge_margins, noise[:, 3:]), "default"),
        ]
        pairs = pl.DataFrame({"group": article}).with_row_index("row")
        results = cross_validate(pairs, models, article, folds_of(article, 10, seed)).results
        truth = pl.Series([0.8, 0.5, -0.3, 0.5, -0.3, 0.0])
        errors.append(((truth < results["low"]) | (truth > results["high"])).to_numpy())
    return [str(article_count), *(f"{rate:.1%}" for rate in np.mean(errors, axis=0)[[0, 1, 2, 5]])]


def measure_completion(item_count: int) -> list[str]:
    """Return the exact probability that the interval excludes chance, for items with 2, 4 and 5 options."""
    correct_counts = np.arange(item_count + 1)
    low, high = compute_wilson_interval(correct_counts / item_count, item_count)
    rates = [stats.binom.pmf(correct_counts, item_count, p) @ ((p < low) | (p > high)) for p in (1 / 2, 1 / 4, 1 / 5)]
    return [str(item_count), *(f"{rate:.1%}" for rate in rates)]


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    print_table(["design", "`p_robust`", "`p`", "Levene"], list(map(measure_anova, DESIGNS)))
    header = ["articles", "`length`", "a learned model", "gain over length", "gain from gaze"]
    print_table(header, list(map(measure_complexity, (5, 10, 30, 150))))
    print_table(["items", "2 options", "4", "5"], list(map(measure_completion, (10, 20, 50, 113, 1_040))))
