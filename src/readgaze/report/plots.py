"""The figures of an evaluation. They use no pyplot, so a user's own figures and backend stay untouched."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from readgaze.evaluation import curves
from readgaze.evaluation.ablation import ABLATED
from readgaze.evaluation.grid import Run
from readgaze.evaluation.results import TITLES, Evaluation, estimates
from readgaze.evaluation.tables import gain_metric
from readgaze.messages import shorten
from readgaze.models.baselines import is_baseline
from readgaze.models.catalogue import BASELINES, NO_GAZE, READER_MEAN, READER_SUFFIX, SPEED, Spec
from readgaze.models.features import FEATURES
from readgaze.report.drawing import BLUE, COLOURS, DASHES, GREY, ORANGE, axes_of

BASELINE_COLOURS = {NO_GAZE: GREY, SPEED: "#e69f00", READER_MEAN: "#009e73"}
MOST_INSIDE = 4  # lines that a legend may have within the axes
MOST_FEATURES = 12


def _pen(run: Run, spec: Spec) -> tuple[str, str]:
    lap, at = divmod(list(run.predictions).index(spec), len(COLOURS))
    return (BASELINE_COLOURS[spec], "-") if spec in BASELINES else (COLOURS[at], DASHES[lap % len(DASHES)])


def _as_roc(axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], ":", color="#bbbbbb")
    axes.set(xlim=(0, 1), ylim=(0, 1.01), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    axes.set(xlabel="false positive rate", ylabel="true positive rate")


def roc_plot(evaluation: Evaluation, run: Run) -> Figure:
    specs = [spec for spec in run.predictions if not spec.model.endswith(READER_SUFFIX)]
    below = 0.19 * len(specs) * (len(specs) > MOST_INSIDE or len(evaluation.candidates) > 1)
    figure, axes = axes_of(3.6, 3.5 + below, 0.6, bottom=0.55 + below)
    _as_roc(axes)
    found = estimates(evaluation.results)
    for spec in specs:
        lead, (colour, dashes) = spec == evaluation.lead, _pen(run, spec)
        curve = curves.roc(evaluation.task, run, spec, evaluation.seed, band=lead)
        label = f"{shorten(str(spec), 40)} {found[spec, run.split.name, 'auc'].value:.2f}"
        axes.plot([0, *curve.x], [0, *curve.y], dashes, color=colour, label=label, lw=1.2 + lead, zorder=2 + lead)
        if lead:
            axes.fill_between(curve.x, curve.low, curve.high, color=colour, alpha=0.15, linewidth=0)
    place = {"loc": "upper left", "bbox_to_anchor": (-0.15, -0.17)} if below else {"loc": "lower right"}
    axes.legend(fontsize=9, handlelength=1.8, labelspacing=0.4, **place)
    return figure


def ablation_plot(evaluation: Evaluation) -> Figure:
    """Figure 12 of Stahlhut (2023): a panel per split, and a curve per feature set."""
    runs, found = evaluation.runs, estimates(evaluation.results)
    figure = Figure((0.2 + 3.6 * len(runs), 3.9), layout="constrained")
    for axes, run in zip(figure.subplots(1, len(runs), squeeze=False)[0], runs, strict=True):
        _as_roc(axes)
        for spec, colour in zip([*ABLATED, NO_GAZE], [*COLOURS, "#009e73", GREY], strict=True):
            curve, ablated = curves.roc_over_folds(run, spec), spec != NO_GAZE
            label = f"{spec.features if ablated else spec} {found[spec, run.split.name, 'auc'].value:.3f}"
            axes.plot([0, *curve.x], [0, *curve.y], "-" if ablated else "--", color=colour, label=label, lw=1.3)
            axes.fill_between(curve.x, curve.low, curve.high, color=colour, alpha=0.1 * ablated, linewidth=0)
        axes.set_title(run.split.name)
        axes.legend(loc="lower right", fontsize=8, handlelength=1.6, labelspacing=0.25, frameon=True, edgecolor="none")
    return figure


def calibration_plot(evaluation: Evaluation, run: Run) -> Figure:
    figure, axes = axes_of(3.6, 3.5, 0.7)
    curve = curves.calibration(evaluation.task, run, evaluation.lead, evaluation.seed)
    axes.vlines(curve.x, curve.low, curve.high, color=BLUE, alpha=0.5)
    axes.plot(curve.x, curve.y, "o", color=BLUE)
    binary = evaluation.task.labels.binary
    low, high = min(axes.get_xlim()[0], axes.get_ylim()[0]), max(axes.get_xlim()[1], axes.get_ylim()[1])
    limits = (-0.02, 1.02) if binary else (low, high)
    axes.plot(limits, limits, ":", color="#999999")
    names = ("predicted probability", "observed share") if binary else ("predicted value", "observed mean")
    axes.set(xlim=limits, ylim=limits, xlabel=names[0], ylabel=names[1])
    axes.locator_params(nbins=4)
    return figure


def gain_plot(evaluation: Evaluation) -> Figure:
    found = estimates(evaluation.results)
    specs = [spec for spec in evaluation.runs[0].predictions if not is_baseline(spec)] or [evaluation.lead]
    rows = [(spec, run.split.name) for run in evaluation.runs for spec in specs]
    labels = [split if len(specs) == 1 else f"{split}, {spec}" for spec, split in rows]
    figure, axes = axes_of(
        8, 1.05 + (0.5 if len(rows) < 10 else 0.28) * len(rows), min(0.3 + 0.085 * max(map(len, labels)), 5), top=0.4
    )
    axes.axvline(0, color="black", linewidth=0.8)
    for baseline, shift in ((NO_GAZE, -0.14), (SPEED, 0.14)):
        gains = {
            at + shift: gain
            for at, row in enumerate(rows)
            if (gain := found.get((*row, gain_metric(evaluation.metric, baseline))))
        }
        colour = BASELINE_COLOURS[baseline]
        axes.hlines(
            list(gains), [gain.low for gain in gains.values()], [gain.high for gain in gains.values()], color=colour
        )
        axes.plot([gain.value for gain in gains.values()], list(gains), "o", color=colour, label=f"over {baseline}")
    axes.set_yticks(range(len(rows)), labels)
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel=f"gain in {TITLES.get(evaluation.metric, evaluation.metric)}")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    return figure


def feature_plot(evaluation: Evaluation) -> Figure | None:
    weights = list(curves.feature_weights(evaluation.runs[0], evaluation.lead).items())[:MOST_FEATURES]
    if not weights:
        return None
    figure, axes = axes_of(8, 0.8 + 0.28 * len(weights), 4.2 if any("×" in name for name, _ in weights) else 3.4)
    means, lows, highs = zip(*(summary for _, summary in weights), strict=True)
    places = range(len(weights))
    axes.barh(places, means, color=[BLUE if mean > 0 else ORANGE for mean in means], alpha=0.75)
    axes.hlines(places, lows, highs, color="black", linewidth=1)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(
        places, [FEATURES[name].meaning if name in FEATURES else name.replace("_", " ") for name, _ in weights]
    )
    unit = "log odds" if evaluation.task.labels.binary else "the outcome"
    label = "learned weight" if evaluation.lead_kind.network else f"change in {unit} per standard deviation"
    axes.set(ylim=(len(weights) - 0.4, -0.6), xlabel=label)
    axes.locator_params(axis="x", nbins=6)
    return figure
