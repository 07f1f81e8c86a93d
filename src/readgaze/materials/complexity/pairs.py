"""Reading pairs of a complex and a simple sentence, and dividing them into folds that share nothing."""

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from readgaze.arrays import Ints
from readgaze.cloze.tables import read_named
from readgaze.io import cells
from readgaze.io.names import plain
from readgaze.io.tables import ROW, Source, Table
from readgaze.messages import Notes, ReadgazeError, choose, count, listing
from readgaze.splits import codes
from readgaze.text.lexical import ALPHANUMERIC

NAMES = {
    "complex": "complex complexsentence original sentencetextfrom first",
    "simple": "simple simplesentence simplified simplification sentencetextto second",
}
SIDES = list(NAMES)
GROUP_NAMES = ["group", "article", "articleid", "document", "documentid", "doc", "docid", "productionid", "textid"]
MOST_PAIRS = 100_000
MOST_WORDS = 1_000  # on one side of a pair
FEWEST_PAIRS = 20
FEWEST_TRAINED = 4  # in a fold


def read_pairs(source: Source, group: str | None, notes: Notes) -> pl.DataFrame:
    """`row`, `group`, `complex` and `simple`. For None, a column such as `article` groups, and for "" none."""
    table, found = read_named(source, "pairs", NAMES, SIDES, notes)
    if table.cells.height > MOST_PAIRS:
        raise ReadgazeError(f"{table.name} has over {MOST_PAIRS:,} pairs. Take a sample of its articles.")
    worded = pl.all_horizontal(pl.col(found.values()).str.contains(ALPHANUMERIC).fill_null(False))
    if (wordless := table.cells.select(~worded).to_series()).all():
        raise ReadgazeError(f"{table.name} has no row with words on both sides. Fill in {listing(found.values())}.")
    table = table.drop(wordless, "with no word on one side", notes)
    sides = {side: cells.text(table, found[side]).str.extract_all(r"\S+") for side in SIDES}
    for side, words in sides.items():
        if (long := words.list.len() > MOST_WORDS).any():
            raise table.error(long, f"{found[side]} has over {MOST_WORDS:,} words. Give one sentence in each cell.")
    column = _group_column(table, group, found)
    groups = cells.ids(table, [column]) if column else pl.repeat(None, table.cells.height, dtype=pl.String, eager=True)
    if column and groups.has_nulls():
        raise table.error(groups.is_null(), f"{column} is empty. Fill it in, so that the pair stays with its group.")
    pairs = pl.DataFrame({"row": table.cells[ROW], "group": groups} | {s: w.list.join(" ") for s, w in sides.items()})
    grouped = f" in {count(groups.n_unique(), 'group')} by {column}" * bool(column)
    notes.say(f"Pairs: {table.name}, {pairs.height:,} of {found['complex']} and {found['simple']}{grouped}")
    if same := int((pairs["complex"] == pairs["simple"]).sum()):
        notes.warn(f"the same sentence stands on both sides of {count(same, 'pair')}, and such a pair is a tie.")
    return pairs


def _group_column(table: Table, named: str | None, found: dict[str, str]) -> str | None:
    others = [name for name in table.columns if name not in found.values()]
    if named is None:
        return next((name for usual in GROUP_NAMES for name in others if plain(name) == usual), None)
    if named and not others:
        raise ReadgazeError(f"{table.name} has no column {named}. Add it, or leave out --group.")
    return named and choose(named, others, "--group column")


def check_for_learning(pairs: pl.DataFrame, notes: Notes) -> None:
    if (different := int((pairs["complex"] != pairs["simple"]).sum())) < FEWEST_PAIRS:
        raise ReadgazeError(f"Learning takes at least {FEWEST_PAIRS} pairs that differ, and there are {different}.")
    longer = int((pairs["simple"].str.len_chars() > pairs["complex"].str.len_chars()).sum())
    if longer > 2 / 3 * different:
        notes.warn(
            f"the second, simple sentence is the longer one in {longer:,} pairs. Check that they are not swapped."
        )


def units(pairs: pl.DataFrame) -> Ints:
    """Pairs belong together if they share their group or a sentence, in any case and punctuation."""
    keys = pairs.select(
        *(pl.col(side).str.to_lowercase().str.replace_all(r"\W+", "") for side in SIDES),
        group=("#" + pl.col("group").str.to_lowercase()).fill_null("@" + pl.int_range(pl.len()).cast(pl.String)),
    )
    nodes = codes(pl.concat(keys.get_columns())) + pairs.height
    size, rows = nodes.max() + 1, np.tile(np.arange(pairs.height), keys.width)
    labels = connected_components(coo_array((np.ones(len(rows)), (rows, nodes)), (size, size)), directed=False)[1]
    return labels[: pairs.height].astype(np.int64)  # type: ignore[no-any-return]


def folds_of(unit: Ints, wanted: int, seed: int) -> Ints:
    """Each pair's fold. Units are dealt out at random, each to the fold that has the fewest pairs so far."""
    sizes = np.bincount(unit)
    if len(sizes) < 2:
        raise ReadgazeError("All pairs are of one group, or linked by shared sentences. Give --group another column.")
    fold, held = np.zeros(len(sizes), np.int64), np.zeros(min(wanted, len(sizes)), np.int64)
    for at in np.random.default_rng(seed).permutation(len(sizes)):
        fold[at] = held.argmin()
        held[fold[at]] += sizes[at]
    if held.sum() - held.max() < FEWEST_TRAINED:
        raise ReadgazeError(
            "One group has nearly all the pairs, which leaves too few to train on. Give another --group."
        )
    return fold[unit]
