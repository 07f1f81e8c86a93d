"""Folds grouped by reader and item, for testing and for tuning inside a model.

Folds depend on ids and the seed alone: never on labels, and never on the order of rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
import polars as pl

from readgaze.arrays import Flags, Ints
from readgaze.messages import Notes, ReadgazeError, count, listing
from readgaze.study import READING, RESPONSE_KEYS

FOLDS = 5
DEFAULT_SPLITS = ["new-reader", "new-text", "new-both"]
MEANINGS = {
    "new-reader": "unseen readers on known texts",
    "new-text": "known readers on unseen texts",
    "new-both": "unseen readers on unseen texts",
    "new-page": "random reader × page rows",
    "leave-one-out": "each trial in turn, its reader and text unseen",
}
LEAVE_ONE_OUT = "leave-one-out"
MOST_LEFT_OUT = 20_000
VALIDATION_SHARE = 0.1


class Apart(NamedTuple):
    """Every row's group and item, from which a fold's training rows follow. Thousands of lists would not fit."""

    group: Ints
    item: Ints


@dataclass(frozen=True, eq=False)
class Fold:
    repeat: int
    name: str
    rest: Ints | Apart
    test: Ints

    @property
    def train(self) -> Ints:
        if not isinstance(self.rest, Apart):
            return self.rest
        group, item = self.rest
        return np.flatnonzero((group != group[self.test[0]]) & (item != item[self.test[0]]))


@dataclass(frozen=True)
class Split:
    name: str
    meaning: str
    folds: list[Fold]
    new_readers: bool
    new_items: bool
    pooled: bool = False  # its folds are too small to be scored one by one

    def together(self) -> list[list[int]]:
        """The folds whose predictions are scored together."""
        keys = [fold.repeat if self.pooled else at for at, fold in enumerate(self.folds)]
        return [list(numbers) for _, numbers in groupby(range(len(keys)), keys.__getitem__)]

    @cached_property
    def tests(self) -> list[Ints]:
        """The rows of each set of predictions that is scored."""
        return [np.concatenate([self.folds[at].test for at in numbers]) for numbers in self.together()]

    def repeated(self, repeats: int) -> Split:
        """The same folds again and again, for models whose fits differ by their seed."""
        return replace(self, folds=[replace(fold, repeat=at) for at in range(repeats) for fold in self.folds])


def codes(values: pl.Series) -> Ints:
    """Each distinct value's place in sorted order."""
    return (values.rank("dense").fill_null(1).cast(pl.Int64) - 1).to_numpy()


def deal(groups: Ints, folds: int, rng: np.random.Generator) -> Ints:
    """Each row's fold, with whole groups shuffled and dealt out like cards."""
    distinct, group = np.unique(groups, return_inverse=True)
    fold: Ints = rng.permutation(len(distinct)) % folds
    return fold[group]


def unsupported(name: str, keys: pl.DataFrame) -> str | None:
    """Why the study's design cannot support a split, if it cannot."""
    if name != "new-reader" and keys["text"].has_nulls():
        return (
            "the outcome has one value per reader, which would be on both sides or could not be told by "
            "text. Use --split new-reader."
        )
    if name in ("new-text", "new-both", LEAVE_ONE_OUT) and keys["item"].n_unique() < 2:
        return "the study has only one item, so none can be held out. Use --split new-reader."
    if name == "new-text" and keys.n_unique(["reader", "item"]) == keys["reader"].n_unique():
        return "each reader read one item, so there are no known readers on a new one. Use --split new-both."
    if name == LEAVE_ONE_OUT and (trials := keys.n_unique(["group", "item"])) > MOST_LEFT_OUT:
        return f"it would take {trials:,} fits of each model, and the limit is {MOST_LEFT_OUT:,}. Use --split new-both."
    return None


def make_split(name: str, keys: pl.DataFrame, repeats: int, seed: int) -> Split:
    """One of the named splits of the cases in `keys`. Readers are held out by their `group`."""
    if reason := unsupported(name, keys):
        raise ReadgazeError(f"This study cannot be split by {name}: {reason}")
    if name == LEAVE_ONE_OUT:
        return _leave_one_out(keys)
    folds = []
    for repeat in range(repeats):
        masks = _masks(name, keys, np.random.default_rng([seed, repeat]))
        rows = [(np.flatnonzero(train), np.flatnonzero(test)) for train, test in masks]
        rows = [(train, test) for train, test in rows if len(train) and len(test)]
        folds += [Fold(repeat, str(at), train, test) for at, (train, test) in enumerate(rows)]
    if not folds:
        raise ReadgazeError(f"This study is too small for {name}: no fold has both training and test rows.")
    return Split(name, MEANINGS[name], folds, name in ("new-reader", "new-both"), name in ("new-text", "new-both"))


def _leave_one_out(keys: pl.DataFrame) -> Split:
    apart = Apart(codes(keys["group"]), codes(keys["item"]))
    trials = keys.with_row_index().group_by("group", "item").agg("index").sort("group", "item")["index"]
    folds = [Fold(0, str(at), apart, np.array(rows)) for at, rows in enumerate(trials.to_list())]
    if not all(len(fold.train) for fold in folds):
        raise ReadgazeError(f"This study is too small for {LEAVE_ONE_OUT}: a trial leaves nothing to train on.")
    grouped = "each group's trials on an item in turn, both unseen" * (not keys["group"].equals(keys["reader"]))
    return Split(LEAVE_ONE_OUT, grouped or MEANINGS[LEAVE_ONE_OUT], folds, True, True, pooled=True)


def validation_split(
    keys: pl.DataFrame, new_readers: bool, new_items: bool, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Training rows to fit on, and others to stop by, which differ from them as the test rows will.

    Where there are too few groups or items for that, the next best grouping is taken.
    """
    alike = ["group"] * new_readers + ["item"] * new_items
    for columns in (alike, alike[:1], ["reader"], []):
        # A tenth of the readers on a tenth of the items would be a hundredth of the rows.
        share = 1 / FOLDS if len(columns) > 1 else VALIDATION_SHARE
        held = []
        for column in [keys[name] for name in columns] or [keys.select(pl.struct(READING)).to_series()]:
            code = codes(column)
            held.append(rng.permutation(code.max() + 1)[code] < max(round(share * (code.max() + 1)), 1))
        fitting, validating = np.flatnonzero(~np.any(held, axis=0)), np.flatnonzero(np.all(held, axis=0))
        if len(fitting) and len(validating):
            return fitting, validating
    raise ReadgazeError("A fold has a single reading to train on, and a network needs more. Use larger folds.")


def _masks(name: str, keys: pl.DataFrame, rng: np.random.Generator) -> Iterator[tuple[Flags, ...]]:
    readers, items = (deal(codes(keys[key]), FOLDS, rng) for key in ("group", "item"))
    if name == "new-both":
        for reader in range(FOLDS):
            for item in range(FOLDS):
                yield (readers != reader) & (items != item), (readers == reader) & (items == item)
        return
    fold = readers if name == "new-reader" else items
    if name == "new-page":
        fold = deal(codes(keys.select(pl.struct(READING)).to_series()), FOLDS, rng)
    for at in range(FOLDS):
        yield fold != at, fold == at


def splits_from(table: pl.DataFrame, source: str, keys: pl.DataFrame, notes: Notes) -> list[Split]:
    """One split per test role of a file of folds. Only its `train` rows are trained on."""
    on = [key for key in RESPONSE_KEYS if key in table.columns and not keys[key].has_nulls()]
    roles = table.select("fold", "role", *on).unique(maintain_order=True)
    rows = keys.with_row_index().join(roles, on=on).sort("index") if on else pl.DataFrame()
    if rows.is_empty():
        raise ReadgazeError(f"No row of {source} matches a case of this study. Check its reader and text ids.")
    _refuse_overlap(rows, source)
    if unmatched := roles.join(keys, on=on, how="anti").height:
        notes.warn(f"{count(unmatched, 'row')} of {source} match no case with fixations and an outcome.")
    if unlisted := keys.height - rows["index"].n_unique():
        notes.warn(f"{count(unlisted, 'case')} of the study are not in {source}, and were left out.")
    parts = {key: part["index"].cast(pl.Int64).to_numpy() for key, part in rows.group_by("fold", "role")}
    names = table["fold"].unique(maintain_order=True)
    splits = []
    for role in sorted({role for _, role in parts if role.startswith("test")}):
        tested = [name for name in names if (name, role) in parts]
        if untrained := [name for name in tested if (name, "train") not in parts]:
            raise ReadgazeError(f"{source}: fold {listing(untrained)} has no `train` rows. Add them.")
        folds = [Fold(0, name, parts[name, "train"], parts[name, role]) for name in tested]
        unseen = [not is_shared(keys, [key], folds) for key in ("reader", "item")]
        meaning = "{} readers on {} texts".format(*("unseen" if new else "known" for new in unseen))
        splits.append(Split(role, meaning, folds, *unseen))
    if not splits:
        raise ReadgazeError(f"{source} has no test rows for this study. Give them a role such as `test_new`.")
    return splits


def _refuse_overlap(rows: pl.DataFrame, source: str) -> None:
    tested = rows.filter(pl.col("role").str.starts_with("test"))
    both = tested.join(rows.filter(role="train"), on=["fold", "index"], how="semi")
    if both.height:
        case = both.row(0, named=True)
        raise ReadgazeError(
            f"{source}: in fold {case['fold']}, {listing(filter(None, (case['reader'], case['text'])))} is both "
            "trained on and tested. Give each case one role, and use folds made for this outcome's level."
        )


def is_shared(keys: pl.DataFrame, columns: list[str], folds: list[Fold]) -> bool:
    """Whether any fold has one value of these columns among both its training and its test rows."""
    values = codes(keys.select(pl.struct(columns)).to_series())
    return any(np.isin(values[fold.test], values[fold.train]).any() for fold in folds)
