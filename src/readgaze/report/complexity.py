"""The pages of `complexity evaluate` and `complexity score`."""

import matplotlib
import polars as pl
from matplotlib.figure import Figure

from readgaze.materials.complexity.evaluation import PairEvaluation
from readgaze.materials.complexity.trained import ComplexityModel
from readgaze.report.drawing import BLUE, GREY, ORANGE, STYLE, as_image, axes_of, filled

MOST_ERRORS = 15
MOST_HARDEST = 10
MOST_SHADED = 20_000  # sentences on one page


def accuracy_plot(result: PairEvaluation) -> Figure:
    rows, names = result.results.filter(metric="accuracy"), [name for name, *_ in result.table()]
    figure, axes = axes_of(8, 0.9 + 0.32 * rows.height, 2.6)
    for at, (model, value, low, high) in enumerate(rows.select("model", pl.col("value", "low", "high") * 100).rows()):
        colour = {"default": ORANGE, "length": GREY}.get(model, BLUE)
        axes.plot([low, high], [at, at], color=colour)
        axes.plot(value, at, "o", color=colour)
    axes.set_yticks(range(rows.height), names)
    axes.set(ylim=(rows.height - 0.5, -0.5), xlabel="per cent of pairs, with 95% interval")
    axes.grid(axis="x", color="#e5e8ec")
    return figure


def render_evaluation(result: PairEvaluation, published: dict[str, float], notes: list[str]) -> str:
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        plot = as_image(accuracy_plot(result))
    wrong = result.predictions.filter(model="default", features="text", correct=0).sort("margin").head(MOST_ERRORS)
    errors = wrong.join(result.pairs, on="row", maintain_order="left").select("row", "complex", "simple").rows()
    return filled("pairs.html", result=result, published=published, plot=plot, errors=errors, notes=notes)


def render_document(scored: pl.DataFrame, model: ComplexityModel, notes: list[str]) -> str:
    shown = scored.head(MOST_SHADED).with_row_index("at")
    paragraphs = shown.group_by("text", "paragraph", maintain_order=True).agg(sentences=pl.struct(pl.all()))
    texts = paragraphs.group_by("text", maintain_order=True).agg("sentences")
    known = shown.drop_nulls("complexity").sort("complexity", descending=True, maintain_order=True)
    return filled(
        "document.html",
        texts=texts.rows(),
        hardest=known.head(MOST_HARDEST).rows(named=True),
        complexity=scored["complexity"].drop_nulls(),
        unshown=scored.height - shown.height,
        model=model,
        notes=notes,
    )
