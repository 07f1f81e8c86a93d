"""The held-out predictions of a run, and their scores, as the tables that users get."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from readgaze.arrays import Floats
from readgaze.evaluation.bootstrap import Bootstrap, Estimate
from readgaze.evaluation.grid import Run
from readgaze.evaluation.metrics import (
    AUC_WITHIN_TEXTS,
    CHANCE,
    bounds,
    compute_auc_within_groups,
    main_metric,
    metrics_for,
)
from readgaze.models.cases import Cases
from readgaze.models.catalogue import Spec
from readgaze.splits import codes
from readgaze.study import RESPONSE_KEYS

RESULT_SCHEMA = {
    **dict.fromkeys(["model", "features", "split", "metric"], pl.String),
    **dict.fromkeys(["value", "low", "high"], pl.Float64),
}


def gain_metric(metric: str, baseline: Spec) -> str:
    return f"{metric}_gain_over_{baseline.model.replace('-', '_')}"


def prediction_table(cases: Cases, run: Run) -> pl.DataFrame:
    folds = run.split.folds
    rows = np.concatenate([fold.test for fold in folds])
    fold = np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])
    keys = cases.keys[rows].select(
        pl.lit(run.split.name).alias("split"),
        pl.Series("repeat", [fold.repeat for fold in folds]).gather(fold),
        pl.Series("fold", [fold.name for fold in folds]).gather(fold),
        *RESPONSE_KEYS,
        pl.Series("truth", run.labels.truth[rows]).cast(pl.Int64 if run.labels.binary else pl.Float64),
    )
    columns = {"prediction": run.predictions}
    if run.split.pooled:
        columns["centered_prediction"] = run.scores
    return pl.concat(
        keys.select(pl.lit(spec.model).alias("model"), pl.lit(spec.features).alias("features"), pl.all()).with_columns(
            **{name: np.concatenate(values[spec]) for name, values in columns.items()}
        )
        for spec in run.predictions
    )


@dataclass(frozen=True)
class MetricSamples:
    """The bootstrap samples of each model's metrics in one run. All models see the same samples."""

    run: Run
    bootstrap: Bootstrap
    samples: dict[Spec, dict[str, Floats]]

    @property
    def metric(self) -> str:
        return main_metric(self.run.labels.binary)

    def estimate_difference(self, spec: Spec, other: Spec) -> Estimate:
        difference = self.samples[spec][self.metric] - self.samples[other][self.metric]
        return self.bootstrap.interval(difference, bounds("difference"))

    def estimate_gain(self, spec: Spec, baseline: Spec) -> Estimate:
        """Return the gain of `spec` over the best of chance and the versions of `baseline`.

        `low` is the minimum over all of them, so it is positive only if `spec` clearly exceeds each.
        """
        gains = [self.estimate_difference(spec, rival) for rival in self.run.rivals[spec][baseline]]
        over_chance = self.samples[spec][self.metric] - CHANCE[self.metric]
        gains.append(self.bootstrap.interval(over_chance, bounds("difference")))
        return min(gains)._replace(low=min(gain.low for gain in gains))


def resample_metrics(cases: Cases, run: Run, seed: int) -> MetricSamples:
    """Compute each metric within each fold and average it over folds, for every bootstrap sample."""
    metrics, main = metrics_for(run.labels.binary), main_metric(run.labels.binary)
    text = codes(cases.keys["text"])
    has_within_texts = run.labels.binary and text.max() > 0

    def score_model(spec: Spec, fold_index: int, weights: Floats) -> list[Floats]:
        rows = run.split.tests[fold_index]
        truth, prediction, score = (
            run.labels.truth[rows],
            run.predictions[spec][fold_index],
            run.scores[spec][fold_index],
        )
        values = [metric(truth, score if name == main else prediction, weights) for name, metric in metrics.items()]
        if has_within_texts:
            values.append(compute_auc_within_groups(truth, score, weights, text[rows]))
        return values

    bootstrap = Bootstrap.of(cases.keys, run.split, seed)
    samples = bootstrap.over_folds(
        run.split.tests,
        lambda fold_index, weights: np.array([score_model(spec, fold_index, weights) for spec in run.predictions]),
    )
    names = [*metrics, AUC_WITHIN_TEXTS] if has_within_texts else list(metrics)
    by_metric = (dict(zip(names, model_samples, strict=True)) for model_samples in samples)
    return MetricSamples(run, bootstrap, dict(zip(run.predictions, by_metric, strict=True)))


def result_table(resampled: MetricSamples) -> pl.DataFrame:
    run, rows = resampled.run, []
    for spec, by_metric in resampled.samples.items():
        estimates = {name: resampled.bootstrap.interval(samples, bounds(name)) for name, samples in by_metric.items()}
        for baseline in run.rivals[spec]:
            estimates[gain_metric(resampled.metric, baseline)] = resampled.estimate_gain(spec, baseline)
        rows += [(*spec, run.split.name, name, *estimate) for name, estimate in estimates.items()]
    return pl.DataFrame(rows, schema=RESULT_SCHEMA, orient="row").fill_nan(None)
