"""Choosing one eye where both were recorded, so that no fixation counts twice."""

import polars as pl

from readgaze.io.columns import by_value
from readgaze.messages import Notes, count

EYES = ["right", "left"]  # their codes are their places here; any other value, such as Binocular, comes last
CLEARLY_MORE = 1.1  # how much more fixation time a reader's other eye needs, to be preferred
TAKEOVER = 3  # so many fixations of the other eye, before or after all of the kept one's, fill in for it
LOST = 0.5  # with less than this share of the other eye's fixation time, an eye is given up for one recording


def eye_codes(cells: pl.Series) -> pl.Series:
    def code(names: pl.Series) -> pl.Series:
        initials = names.str.to_lowercase().str.slice(0, 1)
        known = initials.replace_strict({"r": 0, "l": 1}, default=None, return_dtype=pl.Int8)
        return known.fill_null(names.rank("dense").clip(upper_bound=100).cast(pl.Int8) + 1)

    return by_value(cells, code).alias("eye")


def one_eye(rows: pl.DataFrame, fixations: pl.DataFrame, wanted: str | None, notes: Notes) -> pl.DataFrame:
    """The rows less one `eye` in each `block` where two were tracked at once. An eye that takes over stays.

    `fixations` also have their `reader`, `duration` and `x`, and `start` and `end` by some clock. A reader keeps
    the same eye wherever it was tracked well enough.
    """
    if wanted and (lacking := set(fixations["block"]) - set(fixations.filter(eye=EYES.index(wanted))["block"])):
        notes.warn(f"the {wanted} eye was not tracked in {count(len(lacking), 'recording')}, so the other was kept.")
    grouped = fixations.drop_nulls("eye").group_by("reader", "block", "eye")
    tracked = (pl.col("duration") * (pl.col("x").is_not_null() + 1e-6)).sum()  # a fixation with no position is lost
    eyes = grouped.agg(pl.min("start"), pl.max("end"), time=tracked)
    both = eyes.filter(((pl.len() > 1) & (pl.max("start") < pl.min("end"))).over("block"))
    time, eye = pl.col("time"), pl.col("eye")
    overall = time.sum().over("reader", "eye") * pl.when(eye == 0).then(CLEARLY_MORE).otherwise(1)
    order = [time < LOST * time.max().over("block"), -overall] if wanted is None else [eye != EYES.index(wanted)]
    ranked = both.sort("block", *order, "eye").with_columns(kept=pl.col("block").is_first_distinct())
    kept, dropped = ranked.filter("kept"), ranked.filter(~pl.col("kept"))
    if dropped.is_empty():
        return rows
    spans = dropped.select("block", "eye").join(kept.select("block", since="start", until="end"), on="block")
    others = fixations.join(spans, on=["block", "eye"])
    alone = (pl.col("start") > pl.col("until")) | (pl.col("end") < pl.col("since"))
    taking_over = others.filter(alone & (alone.sum().over("block") >= TAKEOVER) & (wanted is None))
    used = [f"the {name} in {n:,}" for at, name in enumerate(EYES) if (n := int((kept["eye"] == at).sum()))]
    notes.say(
        f"  both eyes were tracked in {count(kept.height, 'recording')}: kept {' and '.join(used) or 'one'}, "
        f"and left out {count(others.height - taking_over.height, 'fixation')} of the other. --eye chooses"
    )
    spared = pl.col("block").is_in(taking_over["block"].unique().implode()) & alone.fill_null(False)
    rows = rows.join(spans, on=["block", "eye"], how="left", maintain_order="left")
    return rows.filter(pl.col("since").is_null() | spared).drop("since", "until")
