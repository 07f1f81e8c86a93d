"""The accuracy of a trained model on the responses of the study that it predicts."""

import numpy as np
import polars as pl
from scipy.special import stdtrit

from readgaze.arrays import Floats, Ints
from readgaze.evaluation.bootstrap import LEVEL
from readgaze.evaluation.metrics import auc, correlation
from readgaze.messages import ReadgazeError, listing
from readgaze.models.task import MEDIAN, Target, Task
from readgaze.study import Study, keys_of

MAX_JACKKNIFE_BLOCKS = 100
MIN_JACKKNIFE_BLOCKS = 3
ALL_TEXTS = ""  # the key of the median of an outcome that belongs to the reader


def _get_median_key(target: Target) -> pl.Expr:
    return pl.col("text") if "text" in target.level else pl.lit(ALL_TEXTS)


def compute_training_medians(task: Task) -> dict[str, float]:
    """Return the threshold of each text under `--above text-median`, and otherwise nothing."""
    if task.target.above != MEDIAN:
        return {}
    rows = task.cases.keys.with_columns(value=task.labels.value, unit=task.labels.unit).unique("unit")
    return dict(rows.group_by(key=_get_median_key(task.target)).agg(pl.median("value")).sort("key").iter_rows())


def join_truth(predictions: pl.DataFrame, study: Study, target: Target, medians: dict[str, float]) -> pl.DataFrame:
    """Return the `predictions` that have a response in `study`, with its label as `truth`.

    A known text keeps its training median from `medians`. Raises ReadgazeError if the responses do not fit `target`.
    """
    outcome = study.column(target.column)
    keys = [key for key in keys_of(outcome) if key in target.level]
    outcome = outcome.select(*keys, value=outcome.columns[-1]).drop_nulls("value").unique()
    if outcome.n_unique(keys) < outcome.height:
        raise ReadgazeError(f"`{target.column}` has several values per {' × '.join(keys)}")
    rows, value = predictions.join(outcome, on=keys, maintain_order="left"), pl.col("value")
    if target.binary and target.above is None:
        return rows.with_columns(truth=_match_positive_class(rows["value"], target).cast(pl.Float64))
    if not rows["value"].dtype.is_numeric():
        raise ReadgazeError(f"`{target.column}` holds text, and the model was trained on numbers")
    if target.above != MEDIAN:
        return rows.with_columns(truth=(value if target.above is None else value > target.above).cast(pl.Float64))
    rows = rows.with_columns(median_key=_get_median_key(target))
    stored = pl.when("known_text").then(
        pl.col("median_key").replace_strict(medians, default=None, return_dtype=pl.Float64)
    )
    median = value.filter(pl.struct(keys).is_first_distinct()).median().over("median_key")
    rows = rows.with_columns(truth=(value > pl.coalesce(stored, median)).cast(pl.Float64))
    # As in training, a text at ceiling has no positive class, and would be ranked correctly by its base rate alone.
    return rows.filter(stored.is_not_null() | (pl.max("truth").over("median_key") > 0))


def _match_positive_class(values: pl.Series, target: Target) -> pl.Series:
    positive = target.description.removeprefix(f"{target.column} = ")
    if values.dtype.is_numeric():
        is_positive = values == pl.Series([positive]).cast(pl.Float64, strict=False)
    else:
        is_positive = values.cast(pl.String).str.to_lowercase() == positive.lower()
    if values.n_unique() > 1 + is_positive.any():
        classes = listing(values.unique().sort(), 6)
        raise ReadgazeError(f"`{target.column}` holds {classes}, and the model knows {positive} and one other class")
    return is_positive.fill_null(False)


def estimate_accuracy(truth: Floats, prediction: Floats, reader: Ints, binary: bool) -> tuple[float, float, float]:
    """Return the AUC, or r if not `binary`, and its interval by a jackknife over the `reader` codes.

    The interval is never narrower than that of independent cases, which keeps its coverage with few readers.
    """
    block = reader % MAX_JACKKNIFE_BLOCKS
    block_count = int(block.max()) + 1
    weights = (block[:, None] != np.arange(-1, block_count)).astype(np.float64)  # the first column keeps every reader
    samples = (auc if binary else correlation)(truth, prediction, weights)
    value, deleted = float(samples[0]), samples[1:][~np.isnan(samples[1:])]
    if np.isnan(value) or len(deleted) < MIN_JACKKNIFE_BLOCKS or (not binary and len(truth) <= 3):
        return value, 0.0 if binary else -1.0, 1.0
    quantile = float(stdtrit(block_count - 1, (1 + LEVEL) / 2))
    if binary:
        independent_size = 3 * truth.sum() * (1 - truth).sum() / (len(truth) + 1)  # from the Mann-Whitney variance
        variance = (len(deleted) - 1) * deleted.var()
        size = min(independent_size, value * (1 - value) / variance) if variance > 1e-12 else independent_size
        return value, *_compute_wilson_interval(value, size, quantile)
    fisher_z, *deleted_z = np.arctanh(np.clip([value, *deleted], -0.9999, 0.9999))
    half_width = quantile * np.sqrt(max((len(deleted) - 1) * np.var(deleted_z), 1 / (len(truth) - 3)))
    return value, float(np.tanh(fisher_z - half_width)), float(np.tanh(fisher_z + half_width))


def _compute_wilson_interval(rate: float, size: float, quantile: float) -> tuple[float, float]:
    shrinkage = quantile**2 / size
    center, half_width = rate + shrinkage / 2, np.sqrt(shrinkage * (rate * (1 - rate) + shrinkage / 4))
    return float((center - half_width) / (1 + shrinkage)), float((center + half_width) / (1 + shrinkage))
