"""The faults that a trial can have: how bad each is, what to do about it, and how to say so."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

import polars as pl

from readgaze.gaze.figures import LONGEST, SHORTEST
from readgaze.io.asc_trials import LOST_MESSAGES
from readgaze.messages import ReadgazeError, count

SURE, DOUBTFUL, HOPELESS = 0.9, 0.8, 0.6  # mean confidence in a trial's lines
FEW = 3  # so many odd fixations are no fault, however short the trial
GLANCE = 20  # in a trial of fewer fixations, lines are hard to tell even if the recording is good
MOST = 0.5  # a trial of which more is bad cannot be used
SPARSE, UNREAD = 0.5, 0.25  # of the words usually fixated on the page

NEVER = pl.lit(False)

Row = dict[str, Any]


@dataclass(frozen=True)
class Limits:
    max_drift: float
    max_data_loss: float
    max_gap: float
    max_off_text: float
    max_implausible: float

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self)):
            value, is_share = getattr(self, name), name not in ("max_drift", "max_gap")
            if not (isinstance(value, Real) and float(value) > 0) or (is_share and float(value) > 1):
                wanted = "a share above 0 and up to 1, such as 0.2" if is_share else "a number above 0"
                raise ReadgazeError(f"--{name.replace('_', '-')} cannot be {value!r}. Give {wanted}.")


@dataclass(frozen=True)
class Fault:
    """The expressions are over a trial's figures. A fault is present where its severity is above 1."""

    name: str
    severity: pl.Expr
    unusable: pl.Expr
    describe: Callable[[Row], str]
    repairable: pl.Expr = NEVER  # by `correct`

    @property
    def is_present(self) -> pl.Expr:
        return (self.severity > 1).fill_null(False)


def faults(limits: Limits, corrected: bool) -> list[Fault]:
    """In a study that has been `corrected`, drift that was repaired is a fault no longer."""
    confidence, loss, off_text = pl.col("line_confidence"), pl.col("data_loss"), pl.col("off_text_corrected")
    sure = confidence >= SURE
    drift = pl.when(sure & corrected).then(0.0).otherwise(pl.col("drift") / limits.max_drift)
    read = (pl.col("words_fixated") / pl.col("usually_fixated")).fill_nan(None)
    return [
        Fault(
            "drift",
            pl.max_horizontal(drift, (1 - confidence) / (1 - DOUBTFUL)),
            (confidence < HOPELESS) & (pl.col("fixations") >= GLANCE),
            _drift,
            sure,
        ),
        Fault(
            "data loss",
            pl.max_horizontal(loss / limits.max_data_loss, pl.col("longest_gap") / limits.max_gap),
            loss > MOST,
            _loss,
        ),
        Fault(
            "off the text",
            _beyond("off_text", limits.max_off_text),
            off_text > MOST,
            lambda row: f"{row['off_text']:.0%} of fixations off the text",
            sure & (off_text <= limits.max_off_text) & (not corrected),
        ),
        Fault("durations", _beyond("implausible", limits.max_implausible), pl.col("implausible") > MOST, _durations),
        Fault(
            "few words fixated",
            (1 - read) / (1 - SPARSE),
            (read < UNREAD) & pl.col("has_peers"),
            lambda row: f"only {row['words_fixated']:.0%} of words fixated (usually {row['usually_fixated']:.0%})",
        ),
        Fault(
            "lost messages",
            2.0 * (pl.col(LOST_MESSAGES) > 0),  # a single one can be a word's area or the text's id
            NEVER,
            lambda row: f"the tracker lost {count(row[LOST_MESSAGES], 'message')}, so words may be missing",
        ),
    ]


def _beyond(share: str, limit: float) -> pl.Expr:
    return (pl.col(share) / limit).clip(upper_bound=(pl.col(share) * pl.col("fixations")).round() / FEW)


def _drift(row: Row) -> str:
    drift = f"drift of {row['drift']:.1f} lines {'upward' if row['upward'] else 'downward'}"
    confidence = math.floor(100 * row["line_confidence"]) / 100
    return drift if confidence >= SURE else f"lines unclear (confidence {confidence:.2f}), {drift}"


def _loss(row: Row) -> str:
    longest = f" (longest gap {row['longest_gap'] / 1000:.1f} s)" if row["longest_gap"] else ""
    return f"data loss for {row['data_loss']:.0%} of the time{longest}"


def _durations(row: Row) -> str:
    shares = {f"under {SHORTEST} ms": row["too_short"], f"over {LONGEST} ms": row["too_long"]}
    parts = [f"{share:.0%} {side}" for side, share in shares.items() if share > row["implausible"] / 10]
    return f"implausible durations ({', '.join(parts)})"
