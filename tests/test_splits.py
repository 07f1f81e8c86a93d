import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from readgaze.splits import MEANINGS, make_split, validation_split


def design(readers, items):
    rows = [
        (f"r{r}", f"{i}_{r % 2}", page, f"{i}", f"r{r}")
        for r in range(readers)
        for i in range(items)
        for page in (1, 2)
    ]
    return pl.DataFrame(rows, schema=["reader", "text", "page", "item", "group"], orient="row")


@pytest.mark.parametrize("name", MEANINGS)
@given(st.integers(5, 14), st.integers(2, 8), st.integers(0, 99))
def test_each_row_is_tested_once_and_what_is_new_is_unseen(name, readers, items, seed):
    keys = design(readers, items)
    folds = make_split(name, keys, 1, seed).folds
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(keys.height))
    held_out = {"new-reader": ["reader"], "new-text": ["item"], "new-both": ["reader", "item"], "new-page": []}.get(
        name, ["reader", "item"]
    )
    for fold in folds:
        assert not set(fold.train) & set(fold.test)
        for key in held_out:
            assert not set(keys[key][fold.train]) & set(keys[key][fold.test])


@pytest.mark.parametrize(("name", "folds"), [("new-reader", 5), ("new-text", 4), ("new-both", 20), ("new-page", 5)])
def test_repeats_draw_other_folds_whatever_the_row_order(name, folds):
    keys = design(12, 4)

    def tested(table):
        return [sorted(table[fold.test].rows()) for fold in make_split(name, table, 2, 3).folds]

    assert len(tested(keys)) == 2 * folds
    assert tested(keys)[:folds] != tested(keys)[folds:]
    assert tested(keys.reverse()) == tested(keys)


@given(st.integers(1, 30), st.integers(1, 12), st.booleans(), st.booleans(), st.integers(0, 9))
def test_validation_rows_differ_from_the_others_as_test_rows_will(readers, items, new_readers, new_items, seed):
    rows = [
        (f"r{r}", f"c{r // 2}", f"t{i}{c}", f"i{i}", p)
        for r in range(readers)
        for i in range(items)
        for c in "ab"
        for p in (1, 2)
    ]
    keys = pl.DataFrame(rows, schema=["reader", "group", "text", "item", "page"], orient="row")
    fitting, validating = (
        keys[own] for own in validation_split(keys, new_readers, new_items, np.random.default_rng(seed))
    )
    assert min(validating.height, fitting.height) > 0
    assert fitting.join(validating, on=["reader", "text", "page"]).is_empty()
    if new_readers and readers > 2:
        assert not set(fitting["group"]) & set(validating["group"])
    if new_items and items > 1 and (readers > 2 or not new_readers):
        assert not set(fitting["item"]) & set(validating["item"])
