"""Trials and readers, ranked by the quality of their recording."""

from dataclasses import dataclass

import polars as pl

from readgaze.gaze.faults import Fault, Limits, faults
from readgaze.gaze.figures import trial_figures
from readgaze.io.asc_trials import LOST_MESSAGES
from readgaze.messages import count, shorten
from readgaze.study import TRIAL, Study

ADVICE = {  # worst first
    "exclude": "unusable, and marked for exclusion",
    "look": "to look at",
    "correct": "with drift that `readgaze correct` repairs",
}
FIGURES = ["drift", "line_confidence", "data_loss", "off_text", "implausible", "words_fixated", "median_duration"]
VERDICT = ["exclude", "advice", "reason", "severity"]
OFTEN = 1 / 3  # of a reader's trials
MOST_SHOWN = 10


@dataclass(frozen=True, repr=False, eq=False)
class Quality:
    """What `check` found. Both tables are ranked, worst first, and `exclude` takes either."""

    trials: pl.DataFrame
    readers: pl.DataFrame
    caveats: tuple[str, ...]  # what could not be assessed

    def __str__(self) -> str:
        parts = [
            _section(self.trials, "trial", TRIAL),
            _section(self.readers, "reader", ["reader"]),
            "\n".join(self.caveats),
        ]
        return "\n\n".join(filter(None, parts))

    def __repr__(self) -> str:
        flagged = (f"{table['advice'].count():,} of {table.height:,}" for table in (self.trials, self.readers))
        return "<Quality: {} trials and {} readers flagged>".format(*flagged)


def _section(table: pl.DataFrame, noun: str, keys: list[str]) -> str:
    flagged = table.drop_nulls("advice")
    lines = [f"{count(table.height, noun)}, {f'{flagged.height:,}' if flagged.height else 'none'} flagged"]
    for (advice,), rows in flagged.group_by("advice", maintain_order=True):
        worst = rows.head(MOST_SHOWN // 2 if advice == "correct" else MOST_SHOWN)
        columns = [[key, *(shorten(str(value), 30) for value in worst[key])] for key in keys]
        padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
        lines.append(f"  {rows.height:,} {ADVICE[advice]}:")
        lines += ["    " + "  ".join(row) for row in zip(*padded, ["reason", *worst["reason"]], strict=True)]
        if rows.height > worst.height:
            lines.append(f"    and {rows.height - worst.height:,} more")
    return "\n".join(lines)


def assess(study: Study, lines: pl.DataFrame, limits: Limits) -> Quality:
    possible = faults(limits, corrected="corrected_y" in study.fixations.columns)
    trials = _judged(_add_lost_messages(trial_figures(study, lines), study.trials), possible)
    readers = _readers(trials, [fault.name for fault in possible])
    return Quality(
        _ranked(trials).select("rank", *TRIAL, *VERDICT, "fixations", *FIGURES, "longest_gap", "blinks"),
        _ranked(readers).select("rank", "reader", *VERDICT, "trials", "flagged", "unusable", "fixations", *FIGURES),
        tuple(_caveats(study, trials)),
    )


def _add_lost_messages(figures: pl.DataFrame, trials: pl.DataFrame) -> pl.DataFrame:
    lost_count = pl.col(LOST_MESSAGES) if LOST_MESSAGES in trials.columns else pl.lit(None).alias(LOST_MESSAGES)
    losses = trials.select(*TRIAL, lost_count.cast(pl.Int64, strict=False))
    return figures.join(losses, on=TRIAL, how="left", maintain_order="left")


def _judged(figures: pl.DataFrame, possible: list[Fault]) -> pl.DataFrame:
    """The figures with a verdict, and a column per fault that says whether it is present."""
    advice = _advice(
        exclude=pl.any_horizontal(fault.is_present & fault.unusable for fault in possible),
        look=pl.any_horizontal(fault.is_present & ~fault.repairable.fill_null(False) for fault in possible),
        correct=pl.any_horizontal(fault.is_present for fault in possible),
    )
    trials = figures.with_columns(
        *(fault.is_present.alias(fault.name + "?") for fault in possible),
        severity=pl.max_horizontal(0.0, *(fault.severity for fault in possible)),
        advice=advice,
    )
    reasons = [
        "; ".join(fault.describe(row) for fault in possible if row[fault.name + "?"]) or None
        for row in trials.iter_rows(named=True)
    ]
    return trials.with_columns(reason=pl.Series(reasons, dtype=pl.String))


def _advice(**conditions: pl.Expr) -> pl.Expr:
    return pl.coalesce(pl.when(conditions[advice]).then(pl.lit(advice)) for advice in ADVICE)


def _readers(trials: pl.DataFrame, fault_names: list[str]) -> pl.DataFrame:
    advice, size, total = pl.col("advice"), pl.col("fixations"), pl.col("trials")
    readers = trials.group_by("reader", maintain_order=True).agg(
        *((pl.col(name) * size).sum() / size.filter(pl.col(name).is_not_null()).sum() for name in FIGURES),
        *(pl.col(name + "?").sum() for name in fault_names),
        size.sum(),
        severity=pl.col("severity").mean(),
        trials=pl.len(),
        flagged=advice.count(),
        unusable=(advice == "exclude").sum(),
        repairable=(advice == "correct").sum(),
    )
    readers = readers.fill_nan(None).with_columns(usual=total.median(), incomplete=2 * total < total.median())
    readers = readers.with_columns(
        advice=_advice(
            exclude=2 * pl.col("unusable") > total,
            look=(pl.col("flagged") - pl.col("repairable") >= OFTEN * total) | pl.col("incomplete"),
            correct=pl.col("flagged") >= OFTEN * total,
        )
    )
    reasons = []
    for row in readers.iter_rows(named=True):
        found = sorted((name for name in fault_names if row[name + "?"]), key=lambda name: -row[name + "?"])
        kinds = ", ".join(f"{name} ({row[name + '?']})" for name in found)
        unusable = f", {row['unusable']} unusable" * bool(row["unusable"])
        parts = [f"{row['flagged']} of {count(row['trials'], 'trial')} flagged{unusable}: {kinds}"] * bool(found)
        parts += [f"only {count(row['trials'], 'trial')} (usually {row['usual']:.0f})"] * row["incomplete"]
        reasons.append("; ".join(parts) if row["advice"] else None)
    return readers.with_columns(reason=pl.Series(reasons, dtype=pl.String))


def _ranked(table: pl.DataFrame) -> pl.DataFrame:
    worst_first = table.sort(
        pl.col("advice").cast(pl.Enum(list(ADVICE))), -pl.col("severity"), nulls_last=True, maintain_order=True
    )
    return worst_first.with_columns(
        pl.col(pl.Float64).round(3), rank=pl.int_range(1, pl.len() + 1), exclude=pl.col("advice").eq_missing("exclude")
    )


def _caveats(study: Study, trials: pl.DataFrame) -> list[str]:
    needs = {
        "drift": ("Drift", "x, y and word boxes"),
        "longest_gap": ("Data loss", "the fixations' start times"),
        "off_text": ("The share off the text", "fixations mapped to words"),
    }
    caveats = []
    for column, (what, need) in needs.items():
        if lacking := trials[column].null_count():
            where = "" if lacking == trials.height else f" in {count(lacking, 'trial')}"
            caveats.append(f"{what} was not assessed{where}: that takes {need}.")
    if any(step["name"] == "clean" for step in study.steps):
        caveats.append("The study has been cleaned, which hides bad durations and adds to data loss. Check it before.")
    return caveats + ["These data are simulated."] * study.is_simulated
