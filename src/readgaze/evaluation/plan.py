"""Which splits to run, and what must be said beside their results."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from readgaze.files import PathLike, as_path
from readgaze.io.folds import read_folds
from readgaze.io.matching import respelled
from readgaze.messages import Notes, ReadgazeError, choose, count, listing
from readgaze.models.task import Task
from readgaze.splits import DEFAULT_SPLITS, MEANINGS, Split, is_shared, make_split, splits_from, unsupported

FEW_ITEMS = 20
MOST_REPEATS = 100


def plan_splits(
    task: Task, asked: Sequence[PathLike], repeats: int, seed: int, notes: Notes, seeded: bool = False
) -> list[Split]:
    """The splits that were asked for, or else those of the default ones that the design supports.

    Folds that are not drawn are repeated only for `seeded` models, whose fits differ from repeat to repeat.
    """
    check_draws(repeats, seed)
    if not asked:
        return default_splits(task, DEFAULT_SPLITS, repeats, seed, notes)
    splits: dict[str, Split] = {}
    for source in dict.fromkeys(asked):
        for split in _named_or_read(task, source, repeats, seed, notes):
            if split.name in splits and split.name not in MEANINGS:
                raise ReadgazeError(f"Two files of folds have the role {split.name}. Rename it in one.")
            fixed = split.pooled or split.name not in MEANINGS
            splits[split.name] = split.repeated(repeats) if fixed and seeded else split
    for split in splits.values():
        if not _scorable(task, split):
            raise ReadgazeError(_unscorable(split))
    return list(splits.values())


def check_draws(repeats: int, seed: int) -> None:
    if not (isinstance(repeats + seed, Integral) and 1 <= repeats <= MOST_REPEATS and seed >= 0):
        raise ReadgazeError(f"--repeats must be a whole number from 1 to {MOST_REPEATS}, and --seed one from 0.")


def default_splits(task: Task, names: list[str], repeats: int, seed: int, notes: Notes) -> list[Split]:
    """`new-reader`, which every study must support, and whichever others this one does."""
    check_draws(repeats, seed)
    splits = []
    for name in names if "text" in task.target.level else names[:1]:
        if reason := unsupported(name, task.cases.keys):
            notes.say(f"Skipped {name}: {reason.split(' Use ')[0]}")
            continue
        split = make_split(name, task.cases.keys, repeats, seed)
        if _scorable(task, split):
            splits.append(split)
        elif splits:
            notes.say(f"Skipped {name}: no test fold of it holds two different outcomes.")
        else:
            raise ReadgazeError(_unscorable(split))
    return splits


def _named_or_read(task: Task, source: PathLike, repeats: int, seed: int, notes: Notes) -> list[Split]:
    keys, path = task.cases.keys, as_path(source)
    if str(source) in MEANINGS or not (path.suffix or path.exists()):
        name = choose(str(source).replace("_", "-"), list(MEANINGS), "split or file of folds")
        return [make_split(name, keys, repeats, seed)]
    folds = read_folds(path, notes)
    for key in {"reader", "text"}.intersection(folds.columns):
        folds = folds.with_columns(respelled(folds[key], set(keys[key].drop_nulls()), str(path), notes))
    splits = splits_from(folds, str(path), keys, notes)
    if not keys["group"].equals(keys["reader"]):
        notes.warn(f"--group does not change the folds of {path}.")
    return splits


def _scorable(task: Task, split: Split) -> int:
    """How many folds have cases that a model could rank."""
    return sum(bool(np.ptp(task.labels.truth[rows])) for rows in split.tests)


def _unscorable(split: Split) -> str:
    return (
        f"Too few readers or too rare a class for {split.name}: every test fold holds only one class or value, "
        "so no ranking can be scored. Add readers, or choose a threshold nearer the middle."
    )


def caveats(task: Task, splits: list[Split]) -> list[str]:
    """The limits of what the results show."""
    lines = []
    if excluded := task.single_class_texts:
        lines.append(
            f"Left out {count(len(excluded), 'text')} with one class, as no `{task.target.column}` exceeds the text's "
            f"median: {listing(excluded)}. To include them, give --above a number, or omit it."
        )
    for split in splits:
        if is_shared(task.cases.keys, task.target.level, split.folds):
            owner = "reading" if "text" in task.target.level else "reader"
            lines.append(f"{split.name} puts one {owner}'s label on both sides, so use it only to compare with papers.")
        elif split.name == "new-page":
            lines.append("new-page tests known readers on known texts, so use it only to compare with papers.")
        if not split.new_readers:
            lines.append(f"On {split.name} the readers are known, so gains are over baselines that know them too.")
        if unscored := len(split.tests) - _scorable(task, split):
            lines.append(
                f"In {split.name}, {unscored} of {len(split.folds)} folds hold only one class or value, and are "
                "left out of the metrics that need two."
            )
    items = task.cases.keys["item"].n_unique() if "text" in task.target.keys else None
    texts = items or task.cases.readings.keys["text"].n_unique()
    if texts < FEW_ITEMS:
        lines.append(
            f"With {count(texts, 'text')}, the result holds for {'these texts' if texts > 1 else 'this text'} only."
        )
    return lines
