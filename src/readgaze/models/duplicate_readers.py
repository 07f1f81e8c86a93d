"""Detecting one person under several reader ids, who would be in both the training and the test set."""

import re
from collections import defaultdict
from collections.abc import Iterable

import polars as pl

from readgaze.messages import ReadgazeError, count, listing
from readgaze.splits import FOLDS
from readgaze.study import READING, Study, keys_of

ID_TOKEN = re.compile(r"\d+|[^\W\d_]+")
MAX_ID_TOKENS = 12  # longer ids are hashes, whose parts have no meaning
MIN_KAPPA = 0.8  # agreement beyond chance that counts as identical outcomes, allowing for a few entry errors
MAX_CHANCE_PROBABILITY = 0.005
# Independent recordings share a short or coarse sequence of durations by chance, but not this much.
MIN_DISTINCT_DURATIONS = 5
MIN_COPIED_DURATIONS = 20


def check_distinct_readers(study: Study, outcome: pl.DataFrame, column: str, group: str | None) -> None:
    """Raise if reader ids in `outcome` that can fall into different folds appear to be one person.

    `outcome` has the keys, `value` and `group`. Naming a `group` column settles what the ids mean, and naming
    `reader` also accepts copied data.
    """
    if group == "reader":
        return
    if pairs := find_copied_recordings(study, outcome.select("reader", "group").unique()):
        examples = listing((" = ".join(pair) for pair in pairs), 3)
        raise ReadgazeError(
            f"{count(len(pairs), 'pair')} of readers with identical sequences of durations ({examples}) can fall "
            f"into different folds. Remove the copies and import again. Otherwise: {_format_advice()}"
        )
    if group is None and (id_sets := find_respelled_ids(outcome)):
        raise ReadgazeError(
            f"{count(len(id_sets), 'set')} of reader ids differ only in leading zeros or letter case, such as "
            f"{listing(id_sets[0], 4)}. {_format_advice()}"
        )
    if group is None and (id_sets := find_shared_stems(outcome)):
        raise ReadgazeError(
            f"{count(len(id_sets), 'set')} of reader ids share a stem and have identical values of `{column}`, such "
            f"as {listing(id_sets[0], 4)}. One person in both training and test folds inflates accuracy. "
            f"{_format_advice()}"
        )


def _format_advice() -> str:
    return (
        "If such ids are one person (or one class with one outcome), add a column `person` with one value for them "
        "to the responses, import again, and pass --group person. If each id is a different person, pass "
        "--group reader."
    )


def find_copied_recordings(study: Study, groups: pl.DataFrame) -> list[tuple[str, str]]:
    """Return the pairs of readers in different `groups` whose pages have identical sequences of durations."""
    table, name = (study.fixations, "duration") if study.fixations.height else (study.word_measures, "total_duration")
    if name not in table.columns:
        return []
    duration = pl.col(name)
    sequences = (
        table.filter(duration > 0)
        .group_by(READING)
        .agg(duration, duration_count=pl.len(), distinct_count=duration.n_unique())
        .filter(pl.col("distinct_count") >= MIN_DISTINCT_DURATIONS)
        .join(groups, on="reader")
        .sort("reader")
        .with_columns(pl.col("reader", "group").first().over(duration.hash()).name.prefix("first_"))
    )
    return (
        sequences.filter(pl.col("group") != pl.col("first_group"))
        .group_by("first_reader", "reader")
        .agg(pl.sum("duration_count"))
        .filter(pl.col("duration_count") >= MIN_COPIED_DURATIONS)
        .sort("first_reader", "reader")["first_reader", "reader"]
        .rows()
    )


def find_respelled_ids(outcome: pl.DataFrame) -> list[list[str]]:
    """Return the sets of reader ids such as 007 and 7, unless their `value`s in `outcome` contradict each other."""
    stem = pl.col("reader").str.to_lowercase().str.replace_all(r"(^|\D)0+(\d)", "${1}${2}")
    id_sets = (
        outcome.with_columns(stem=stem)
        .with_columns(is_consistent=pl.n_unique("value").over("stem", *keys_of(outcome)[1:]) == 1)
        .group_by("stem")
        .agg(pl.col("reader").unique().sort(), pl.col("is_consistent").all())
        .filter("is_consistent", pl.col("reader").list.len() > 1)
    )
    return sorted(id_sets["reader"].to_list())


def find_shared_stems(outcome: pl.DataFrame) -> list[list[str]]:
    """Return the sets of reader ids that share a stem, if their `value`s in `outcome` are identical beyond chance."""
    values = outcome.select("reader", "value").unique()
    if not values["reader"].is_unique().all():
        values = outcome.select(*keys_of(outcome), "value")
    for stems in _list_stem_partitions(values["reader"].unique().sort()):
        id_sets = [readers for readers in stems if len(readers) > 1]
        if len(stems) < FOLDS or len(id_sets) < 2 or _stems_name_outcomes(stems, values):
            continue
        if _outcomes_agree(id_sets, values):
            return id_sets
    return []


def _list_stem_partitions(readers: Iterable[str]) -> list[list[list[str]]]:
    """Return the distinct partitions of `readers` by stem, finest first.

    A stem is an id without one slice of its tokens: `s01_day2` has s, 01, day and 2.
    """
    tokens = {reader: ID_TOKEN.findall(reader.casefold()) for reader in readers}
    token_count = min(max(map(len, tokens.values())), MAX_ID_TOKENS)
    slices = [(start, stop) for stop in range(1, token_count + 1) for start in range(stop)]
    slices += [(-length, token_count) for length in range(1, token_count)]
    partitions = {}
    for start, stop in slices:
        by_stem = defaultdict(list)
        for reader, parts in tokens.items():
            by_stem[(*parts[:start], *parts[stop:]) or reader].append(reader)
        partitions[tuple(map(tuple, by_stem.values()))] = list(by_stem.values())
    return sorted(partitions.values(), key=len, reverse=True)


def _stems_name_outcomes(stems: list[list[str]], values: pl.DataFrame) -> bool:
    """Return whether each of a few large stems has its own value, as `grade3_01` has for the outcome grade."""
    return values["value"].n_unique() == len(stems) < values["reader"].n_unique() / len(stems)


def _outcomes_agree(id_sets: list[list[str]], values: pl.DataFrame) -> bool:
    """Compare each id with the first of its set on the keys that both have, by Cohen's kappa and a binomial test."""
    keys = keys_of(values)[1:]
    pairs = pl.DataFrame(
        [(reader, first) for first, *others in id_sets for reader in others], ["reader", "first"], orient="row"
    )
    share = pl.len().over(*keys, "value") / (pl.len().over(keys) if keys else pl.len())
    compared = (
        values.with_columns(chance=share.mean().over(keys) if keys else share.mean())
        .join(pairs, on="reader")
        .join(values.rename({"reader": "first", "value": "first_value"}), on=["first", *keys])
    )
    if compared.is_empty():
        return False
    agreement, chance = compared.select((pl.col("value") == pl.col("first_value")).mean(), pl.mean("chance")).row(0)
    if agreement - chance < MIN_KAPPA * (1 - chance):
        return False
    from scipy.stats import binom

    probability = binom.sf(round(agreement * compared.height) - 1, compared.height, chance)
    return bool(probability < MAX_CHANCE_PROBABILITY)
