"""Saccades and blinks, and what they say about the fixations beside them."""

import polars as pl

from readgaze.io import cells
from readgaze.io.columns import matching
from readgaze.io.roles import columns_named
from readgaze.io.tables import SEGMENT, Table
from readgaze.study import TRIAL
from readgaze.study.dataviewer import OF_SACCADE

SACCADE = ["start", "end", "amplitude", "angle"]
_NEXT = "next:"  # marks what a report says of the saccade after a fixation
_BLINKS = {
    "blink_before": {"blink_before": "true|1", "CURRENT_FIX_BLINK_AROUND": "before|both"}
    | {"PREVIOUS_SAC_CONTAINS_BLINK": "true|1", "prev_blink": "true|1"},
    "blink_after": {"blink_after": "true|1", "CURRENT_FIX_BLINK_AROUND": "after|both"}
    | {"NEXT_SAC_CONTAINS_BLINK": "true|1", "after_blink": "true|1"},
}
COLUMNS = [*(f"saccade_{name}" for name in OF_SACCADE), *_BLINKS]


def event_columns(table: Table) -> dict[str, pl.Series]:
    """What a fixation report says of the saccade that led to each fixation, and of blinks beside it."""
    columns = {}
    for name, theirs in OF_SACCADE.items():
        incoming = columns_named(table, f"saccade_{name}") or columns_named(table, f"PREVIOUS_SAC_{theirs}")
        if found := incoming or columns_named(table, f"NEXT_SAC_{theirs}"):
            columns[f"{'' if incoming else _NEXT}saccade_{name}"] = cells.try_numbers(table, found[0])[0]
    for name, sources in _BLINKS.items():
        for source, pattern in sources.items():
            if name not in columns and (found := columns_named(table, source)):
                columns[name] = matching(table.cells[found[0]], pattern)
    return columns


def with_incoming_saccades(fixations: pl.DataFrame) -> pl.DataFrame:
    """Fixations in order, on which each one's next saccade has become the incoming one of its successor."""
    adjacent = (pl.col("visit").diff() == 0) & (pl.col("order").diff() == 1).fill_null(True)
    for name in (name for name in fixations.columns if name.startswith(_NEXT)):
        own, shifted = name.removeprefix(_NEXT), pl.when(adjacent).then(pl.col(name).shift())
        value = pl.coalesce(own, shifted) if own in fixations.columns else shifted
        fixations = fixations.with_columns(value.alias(own)).drop(name)
    return fixations


def in_trials(events: pl.DataFrame, fixations: pl.DataFrame, trials: pl.DataFrame) -> pl.DataFrame:
    """Events with a SEGMENT, under the keys and the `visit` of their trials. Those of a dropped trial or eye go."""
    keys = trials.select(*TRIAL, SEGMENT).with_row_index("visit").unique(SEGMENT, keep="first")
    events = events.cast(dict.fromkeys(SACCADE, pl.Float64)).join(keys, on=SEGMENT).drop(SEGMENT)
    if "eye" in events.columns and "eye" in fixations.columns:
        events = events.join(fixations, on=["visit", "eye"], how="semi", nulls_equal=True)
    return events.sort("visit", "start")


def beside_events(fixations: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    """The fixations with their incoming saccades and their blinks, from events with a `visit` and a `kind`."""
    same_visit = pl.col("visit").diff() == 0
    times = fixations.select(
        "visit",
        pl.col("start").alias("onset"),
        since=pl.when(same_visit).then(pl.col("start").shift()).otherwise(float("-inf")),
    )

    def before(kind: str) -> pl.DataFrame:
        """The last such event that began after the previous fixation did, and before this one."""
        these = events.filter(kind=kind).select(
            "visit", *SACCADE, index=pl.int_range(1, pl.len() + 1).over("visit").cast(pl.Float64)
        )
        found = times.join_asof(
            these, left_on="onset", right_on="start", by="visit", allow_exact_matches=False, check_sortedness=False
        )
        return found.select(pl.when(pl.col("start") >= pl.col("since")).then(pl.col(*OF_SACCADE)))

    last_blink = events.filter(kind="blink").group_by("visit").agg(blink=pl.col("start").max())
    ends_trial = times.join(last_blink, on="visit", how="left", maintain_order="left").select(
        (~same_visit.shift(-1).fill_null(False) & (pl.col("blink") > pl.col("onset"))).fill_null(False)
    )
    blinked = before("blink")["start"].is_not_null()
    listed = pl.col("visit").is_in(events["visit"].unique().implode())
    found = {f"saccade_{column.name}": pl.lit(column) for column in before("saccade")} | {
        "blink_before": pl.lit(blinked),
        "blink_after": (same_visit & blinked).shift(-1).fill_null(False) | ends_trial.to_series(),
    }
    known = {name: pl.col(name) if name in fixations.columns else None for name in found}
    return fixations.with_columns(
        pl.when(listed).then(found[name]).otherwise(known[name]).alias(name) for name in found
    )


def event_tables(fixations: pl.DataFrame, events: pl.DataFrame | None, trials: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """The study's saccades and blinks. A fixation report tells the saccades that led to its fixations."""
    if events is not None:
        events = events.join(trials, on=TRIAL, how="semi", maintain_order="left")
        saccades, blinks = (events.filter(kind=kind) for kind in ("saccade", "blink"))
        return {"saccades": saccades.select(*TRIAL, *SACCADE), "blinks": blinks.select(*TRIAL, "start", "end")}
    if "saccade_start" not in fixations.columns:
        return {}
    known = {
        name: f"saccade_{name}" if f"saccade_{name}" in fixations else pl.lit(None, pl.Float64) for name in SACCADE
    }
    return {"saccades": fixations.select(*TRIAL, **known).drop_nulls("start")}
