"""report.html: one offline page about an evaluation."""

import matplotlib
import polars as pl

from readgaze.evaluation.ablation import LEGEND, Ablation
from readgaze.evaluation.bootstrap import Estimate
from readgaze.evaluation.results import Evaluation
from readgaze.models.catalogue import Spec
from readgaze.report import plots
from readgaze.report.drawing import STYLE, as_address, as_image, filled, saved
from readgaze.report.methods import methods
from readgaze.study import Study

MOST_TEXTS = 30


def _by_text(evaluation: Evaluation) -> pl.DataFrame:
    task = evaluation.task
    cases = task.cases.keys.with_columns(truth=task.labels.truth).drop_nulls("text")
    return (
        cases.group_by("text")
        .agg(
            pl.col("reader").n_unique(),
            pl.len(),
            pl.col("truth").mean(),
            positive_count=pl.col("truth").sum().cast(pl.Int64),
        )
        .sort("text")
    )


def ablation_figure(evaluation: Evaluation) -> bytes:
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        return saved(plots.ablation_plot(evaluation), format="png", dpi=150)


def _comparisons(compared: pl.DataFrame) -> dict[str, list[tuple[object, ...]]]:
    """Return by split the rows of the report's table: both models, the difference, one detail, and the corrected p."""
    splits: dict[str, list[tuple[object, ...]]] = {}
    for row in compared.drop_nulls("p").iter_rows(named=True):
        specs = Spec(row["model"], row["features"]), Spec(row["other_model"], row["other_features"])
        if "share_better" in row:
            cells = f"{row['mean_difference']:+.4f}", f"{row['share_better']:.0%}"
        else:
            cells = Estimate(row["mean_difference"], row["low"], row["high"]).text("+"), row["alternative"]
        splits.setdefault(row["split"], []).append((*specs, *cells, row["p_bonferroni"]))
    return splits


def render(
    evaluation: Evaluation,
    study: Study,
    group: str | None,
    notes: list[str],
    compared: pl.DataFrame | None,
    ablation: Ablation | None,
    figure: bytes | None,
) -> str:
    binary = evaluation.task.labels.binary
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        figures = {
            "gain": as_image(plots.gain_plot(evaluation)),
            "features": as_image(plots.feature_plot(evaluation)),
            "roc": {run.split.name: as_image(plots.roc_plot(evaluation, run)) for run in evaluation.runs if binary},
            "calibration": {
                run.split.name: as_image(plots.calibration_plot(evaluation, run)) for run in evaluation.runs
            },
        }
    by_text = _by_text(evaluation)
    return filled(
        "evaluation.html",
        evaluation=evaluation,
        binary=binary,
        simulated=study.is_simulated,
        figures=figures | {"ablation": figure and as_address(figure, "png")},
        models={one.spec.model: one.kind.about for one in evaluation.candidates if one.kind.about},
        comparisons=None if compared is None else _comparisons(compared),
        wilcoxon=compared is not None and "share_better" in compared.columns,
        ablation=ablation,
        ablation_legend=LEGEND,
        summary=study.summary(),
        median_duration=study.fixations["duration"].median(),
        off_text=study.fixations["word_index"].is_null().mean(),
        by_text=by_text.head(MOST_TEXTS).rows(),
        more_texts=max(by_text.height - MOST_TEXTS, 0),
        warnings=[line for step in study.steps for line in step.get("notes", []) if line.startswith("Warning")],
        notes=notes,
        methods=methods(evaluation, group, study),
    )
