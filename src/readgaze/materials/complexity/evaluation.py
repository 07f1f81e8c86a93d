"""Cross-validated pair accuracy, with intervals from a jackknife over whole groups."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import stats

from readgaze.arrays import Floats, Ints
from readgaze.cloze.completion import compute_wilson_interval
from readgaze.materials.complexity.contenders import GAZE, TEXT, Contender
from readgaze.messages import progress

SPLIT = "new-group"
TIE = 1e-9
# Each group is also training data for the others, which correlates their errors. The jackknife takes the fitted models
# as given, and so misses about half of the variance on pure noise. benchmarks/error_rates.py measures the result.
TRAINING_WIDENING = 1.6
# On PorSimplesSent's PSS2 pairs. The script behind the second keeps its network from one fold to the next.
PUBLISHED = {
    "best published before RastrOS (Leal et al. 2019)": 0.878,
    "RastrOS's claim, which appears to be leaked": 0.975,
}


@dataclass(frozen=True)
class PairEvaluation:
    """What `complexity_evaluate` returns."""

    results: pl.DataFrame  # model, features, split, metric, value, low, high
    predictions: pl.DataFrame  # model, features, fold, the pair's row and group, margin, correct
    pairs: pl.DataFrame

    def table(self) -> list[tuple[str, str, str, str]]:
        """Each model's name, accuracy and gains as text."""

        def shown(rows: pl.DataFrame, metric: str, form: str) -> str:
            found = rows.filter(metric=metric).select(pl.col("value", "low", "high") * 100).rows()
            return "".join(form.format(*row) for row in found)

        gain = "{:+z.1f} ({:+z.1f} to {:+z.1f})"
        return [
            (
                f"{model}{', with gaze' * (features == GAZE)}",
                shown(rows, "accuracy", "{:.1f}% ({:.1f} to {:.1f})"),
                shown(rows, "gain_over_length", gain),
                shown(rows, "gain_from_gaze", gain),
            )
            for (model, features), rows in self.results.group_by("model", "features", maintain_order=True)
        ]

    @property
    def verdict(self) -> str:
        accuracy = {name: text for name, text, *_ in self.table()}
        said = (
            f"On groups that it has not seen, default finds the complex sentence in {accuracy['default']} of "
            f"{self.pairs.height:,} pairs. Taking the longer one gets {accuracy['length'].split()[0]}."
        )
        for value, low, high in self.results.filter(model="sequential-transfer", metric="gain_from_gaze")[
            :, -3:
        ].rows():
            judged = "a gain" if low > 0 else "a loss" if high < 0 else "no clear effect"
            said += f" Transfer from reading times has {judged}: {100 * value:+z.1f} points"
            said += f" ({100 * low:+z.1f} to {100 * high:+z.1f})."
        return said


def correctness(margins: Floats) -> Floats:
    return np.where(np.abs(margins) < TIE, 0.5, margins > 0)


def cross_validate(pairs: pl.DataFrame, models: list[Contender], unit: Ints, fold: Ints) -> PairEvaluation:
    margins = np.zeros((len(models), pairs.height))
    for at, own in progress([(at, own) for own in np.unique(fold) for at in range(len(models))], "Fitting"):
        margins[at, fold == own] = models[at].margins(fold != own)
    correct = correctness(margins)
    predictions = pl.concat(
        pairs.select(
            model=pl.lit(one.model), features=pl.lit(one.features), fold=fold + 1, row="row", group="group"
        ).with_columns(margin=margins[at].round(9), correct=correct[at])
        for at, one in enumerate(models)
    )
    return PairEvaluation(_results(models, correct, unit), predictions, pairs)


def _results(models: list[Contender], correct: Floats, unit: Ints) -> pl.DataFrame:
    of_text = {one.model: own for one, own in zip(models, correct, strict=True) if one.features == TEXT}
    rows = []
    for one, own in zip(models, correct, strict=True):
        is_learned = one.model != "length"
        metrics = {"accuracy": own}
        metrics |= {"gain_over_length": own - of_text["length"]} if is_learned else {}
        metrics |= {"gain_from_gaze": own - of_text[one.without_gaze]} if one.without_gaze else {}
        for metric, values in metrics.items():
            interval = _compute_interval(values, unit, TRAINING_WIDENING if is_learned else 1, metric == "accuracy")
            rows.append((one.model, one.features, SPLIT, metric, values.mean(), *interval))
    return pl.DataFrame(rows, ["model", "features", "split", "metric", "value", "low", "high"], orient="row")


def _compute_interval(values: Floats, unit: Ints, widening: float, is_proportion: bool) -> tuple[float, float]:
    """Return the 95% interval of the mean of `values`, which are nested in `unit`."""
    sizes, mean = np.bincount(unit), values.mean()
    without_unit = (values.sum() - np.bincount(unit, values)) / (len(values) - sizes)
    variance = (len(sizes) - 1) * np.mean((without_unit - mean) ** 2)
    effective_unit_count = sizes.sum() ** 2 / (sizes**2).sum()  # lower than the count if the sizes differ
    quantile = widening * stats.t.ppf(0.975, max(effective_unit_count - 1, 1))
    if not is_proportion:
        half_width = quantile * np.sqrt(variance)
        return max(mean - half_width, -1.0), min(mean + half_width, 1.0)
    # Wilson's interval for as many independent pairs as have this variance. It has a width at 100% too.
    effective_size = min(mean * (1 - mean) / variance, len(values)) if variance > TIE else len(values)
    low, high = compute_wilson_interval(np.asarray(mean), effective_size, quantile)
    return float(low), float(high)
