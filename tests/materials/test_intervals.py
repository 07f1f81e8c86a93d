import numpy as np
import polars as pl
import pytest

from readgaze.materials.complexity.contenders import TEXT, Contender
from readgaze.materials.complexity.evaluation import cross_validate
from readgaze.materials.complexity.pairs import folds_of


def evaluate_accuracy(article, length_margins, differences):
    """Return the intervals of `length` and of a linear model that learns from `differences`."""
    models = [
        Contender("length", TEXT, lambda is_train: length_margins[~is_train]),
        Contender("default", TEXT, lambda is_train: differences[~is_train] @ differences[is_train].sum(axis=0)),
    ]
    pairs = pl.DataFrame({"group": article}).with_row_index("row")
    results = cross_validate(pairs, models, article, folds_of(article, 10, 0)).results
    return results.filter(metric="accuracy").select("low", "high").to_numpy()


@pytest.mark.slow
@pytest.mark.parametrize("article_count", [5, 40])
def test_intervals_cover_chance_when_pairs_are_nested_in_articles(article_count):
    rng, errors = np.random.default_rng(0), []
    article = np.repeat(np.arange(article_count), 15)
    for _ in range(200):
        noise = 0.5 * rng.normal(size=(article_count, 6))[article] + rng.normal(size=(len(article), 6))
        low, high = evaluate_accuracy(article, noise[:, 0], noise[:, 1:]).T
        errors.append((low > 0.5) | (high < 0.5))
    assert np.mean(errors, axis=0).max() < 0.09


def test_a_perfect_score_has_an_interval():
    (low, high), _ = evaluate_accuracy(np.arange(40), np.ones(40), np.ones((40, 1)))
    assert (low, high) == pytest.approx((40 / (40 + 2.0227**2), 1), abs=1e-4)  # Wilson's, with t at 39 df
