"""Matching the reader and text ids of one file to those of the fixations."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

import polars as pl

from readgaze.io.roles import holding, option
from readgaze.messages import Notes, ReadgazeError, count, listing


def _as_typed(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".,;")


def _loosely(name: str) -> str:
    """An id as a spreadsheet or a typist may leave it: any case, no leading zeros, 7.0 for 7, no `.png`."""
    name = re.sub(r"(?<=\d)\.0+$|\.(png|jpe?g|bmp|rtf|pdf)$", "", _as_typed(name))
    return re.sub(r"(?<![\d.])0+(?=\d)", "", name)


def respelled(
    ids: pl.Series, known: Iterable[str], source: str, notes: Notes, whose: str = "the fixations'"
) -> pl.Series:
    """The ids in the known spelling, where just one of those can be meant."""
    spellings = defaultdict(list)
    for name in known:
        spellings[_loosely(name)].append(name)
    given = set(ids.drop_nulls())
    changes = {}
    for name in sorted(given):
        meant = spellings.get(_loosely(name), [])
        # Beside a `007`, a `7` is someone else. `Anna` beside `anna` is a slip.
        if len(meant) == 1 and meant != [name] and (meant[0] not in given or _as_typed(meant[0]) == _as_typed(name)):
            changes[name] = meant[0]
    if changes:
        pairs = listing(f"{name} as {meant}" for name, meant in changes.items())
        notes.warn(f"{source}: took these {ids.name} ids for {whose} spelling: {pairs}.")
    return ids.replace(changes) if changes else ids


def with_study_texts(table: pl.DataFrame, trials: pl.DataFrame, source: str, notes: Notes) -> pl.DataFrame:
    """The table under the study's text ids. Where it names an item, that stands for the item's texts."""
    texts = set(trials["text"])
    table = table.with_columns(respelled(table["text"], texts | set(trials["item"]), source, notes))
    keys = ["reader"] if "reader" in table.columns else []
    versions = trials.filter(~pl.col("item").is_in(list(texts))).select(*keys, "item", __version="text")
    if versions.is_empty():
        return table
    joined = table.join(
        versions.unique(maintain_order=True),
        left_on=[*keys, "text"],
        right_on=[*keys, "item"],
        how="left",
        maintain_order="left_right",
    )
    return joined.with_columns(text=pl.coalesce("__version", "text")).drop("__version")


def report_mismatch(role: str, given: pl.Series, trials: pl.DataFrame, source: str, notes: Notes) -> None:
    """List the ids that only one side has. If none is shared, the files do not belong together."""
    ours, theirs = set(trials[role]), set(given.drop_nulls())
    extra, lacking = sorted(theirs - ours), sorted(ours - theirs)
    if not ours & theirs:
        others = holding(trials, [name for name in trials.columns if name not in ("trial", "page")], theirs)
        remedy = f"Use the same ids in both, or name another column with --column {role}=NAME"
        if others:
            remedy = f"Their column {others[0]} has such ids: add {option(role, others[0])}"
        raise ReadgazeError(
            f"No {role} id in {source} matches the fixations. It has {listing(extra, 5)}, and the "
            f"fixations have {listing(lacking, 5)}. {remedy}"
        )
    if extra:
        notes.warn(f"{count(len(extra), role)} in {source} but not in the fixations: {listing(extra, 40)}.")
    if lacking:
        notes.warn(f"{count(len(lacking), role)} in the fixations but not in {source}: {listing(lacking, 40)}.")
