"""The values of one column of a score sheet."""

from collections.abc import Sequence

import polars as pl

from readgaze.io import cells
from readgaze.io.columns import among, distinct, emptied
from readgaze.io.missing_values import check_missing_codes
from readgaze.io.tables import Table
from readgaze.messages import Notes, count, listing, shorten

# Each of these words can also name a category (a hand, a language), so it is a truth value only beside its opposite.
TRUTH_WORDS = [
    ({"true", "yes"}, {"false", "no"}),
    ({"correct", "right"}, {"incorrect", "wrong"}),
    ({"wahr", "ja"}, {"falsch", "nein"}),
    ({"verdadeiro", "sim"}, {"falso", "não"}),
]
UNAMBIGUOUS_TRUTH_WORDS = {"true", "false", "yes", "wahr", "falsch", "nein", "verdadeiro", "falso", "não"}
MISSING_CATEGORIES = [".", "NA", "N/A", "n/a", "#N/A"]
DASHES = ["-", "–"]


def title(name: str) -> str:
    """The two outcomes that readgaze can make itself have one spelling, so that a given one replaces them."""
    return name.casefold() if name.casefold() in ("score", "correct") else name


def parse_outcome(table: Table, name: str, is_required: bool, na_values: Sequence[str], notes: Notes) -> pl.Series:
    """Return the column `name` as numbers if it holds numbers or truth values, and otherwise as text.

    A column of mostly numbers that `is_required` may hold nothing else.
    """
    text = cells.text(table, name)
    words = set(distinct(text).str.to_lowercase()) - (set(cells.EMPTY) - {"none"})
    if title(name) == "correct" or _are_truth_values(words):
        if converted := sorted(words & cells.TRUTH.keys()):
            notes.say(f"  in {name}: {listing(f'{word} = {cells.TRUTH[word]}' for word in converted)}")
        table = cells.with_truth_as_numbers(table, name)
    elif title(name) != "score" and _are_codes(table, name, text):
        return _normalize_categories(text, name, notes)
    values, is_invalid = cells.try_numbers(table, name)
    is_invalid |= (text.str.to_lowercase() == "none").fill_null(False)  # a category, a count of 0, or Python's None
    if not is_invalid.any():
        check_missing_codes(table, name, title(name) in ("score", "correct"), na_values, notes)
        return cells.narrowed(values)
    if is_invalid.sum() < values.count() or (title(name) == "score" and values.count() > 0):
        value = shorten(text.filter(is_invalid)[0])
        problem = f"'{value}' in {name} is not a number, as the others are. {cells.describe_remedy(name, value)}"
        if is_required or title(name) in ("score", "correct"):
            raise table.error(is_invalid, problem)
        notes.warn(f"{table.error(is_invalid, problem)} The column was kept as text.")
    return _normalize_categories(text, name, notes)


def _are_truth_values(words: set[str]) -> bool:
    words = words - {"0", "1"}
    return any(
        words <= positive | negative and ((words & positive and words & negative) or words <= UNAMBIGUOUS_TRUTH_WORDS)
        for positive, negative in TRUTH_WORDS
    ) and bool(words)


def _are_codes(table: Table, name: str, text: pl.Series) -> bool:
    """Return whether the column holds digits that are no amounts: a class 03, or the list 2,3 in a CSV file."""
    if text.str.contains(r"^0\d+$").any():
        return True
    labels = distinct(text)
    if labels.str.contains(r"^\d+\.\d+$").all() and labels.cast(pl.Float64, strict=False).n_unique() < len(labels):
        return True  # 1.1 beside 1.10
    is_list = table.delimiter == "," and text.str.contains(r"^\d+,\d\d?$").any()
    return bool(is_list) and cells.find_file_mark(table, name) != "," and 2 * text.count() < len(text)


def _normalize_categories(text: pl.Series, name: str, notes: Notes) -> pl.Series:
    """Empty the usual spellings of a missing value, and give categories that differ only in case one spelling."""
    is_missing = among(text, MISSING_CATEGORIES if "+" in text else [*MISSING_CATEGORIES, *DASHES])
    if is_missing.any():
        codes = listing(distinct(text.filter(is_missing)).sort())
        notes.say(f"  in {name}: {codes} = missing, in {count(int(is_missing.sum()), 'cell')}")
    text = emptied(text, is_missing)
    spellings = pl.DataFrame({"text": text, "lower": text.str.to_lowercase()})
    normalized = spellings.select(pl.col("text").first().over("lower")).to_series()
    if changes := pl.DataFrame({"old": text, "new": normalized}).filter(text != normalized).unique().sort("old").rows():
        notes.say(f"  in {name}: {listing(f'{old} = {new}' for old, new in changes)}")
    return normalized
