"""Prints the tables of docs/models.md: the coverage of `predict`'s intervals, and when it withholds the accuracy.

Usage: python benchmarks/predictions.py [DIRECTORY], where DIRECTORY holds sbsat/, ucl/ and potec/.
"""

import logging
import sys
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl
from common import data_folder, print_table, sbsat, ucl

import readgaze
from readgaze.arrays import logit, sigmoid
from readgaze.evaluation.metrics import auc, correlation
from readgaze.evaluation.observed import estimate_accuracy
from readgaze.evaluation.uncertainty import compute_band, intervals
from readgaze.messages import Notes
from readgaze.models.base import Model, Setup
from readgaze.models.cases import Cases, Labels
from readgaze.models.catalogue import candidates
from readgaze.models.feature_shift import compute_feature_moments, measure_feature_shift
from readgaze.models.link import recalibrated
from readgaze.models.task import Task, make_task
from readgaze.simulation.study import simulate
from readgaze.splits import codes, make_split

POPULATION_COUNT, POPULATION_SIZE, TEXT_COUNT = 8, 600, 8
TRAINING_SIZES = [(15, 4), (40, 4), (100, 6)]  # readers and texts
RUNS_PER_POPULATION = 8
SHIFT_DRAWS = 200
SPLITS = ["new-reader", "new-both"]
(DEFAULT,) = candidates(["default"], ["all"], Notes())


def fit_model(cases: Cases, labels: Labels, rows: np.ndarray) -> Model:
    return DEFAULT.build(Setup()).fit(cases.take(rows), labels.take(rows))


def cross_validate_band(cases: Cases, labels: Labels, split_name: str) -> dict[str, list[float]]:
    """Return the band that `train` stores, without its baselines and bootstrap."""
    split = make_split(split_name, cases.keys, 1, 0)
    rows = np.concatenate([fold.test for fold in split.folds])
    predicted = [fit_model(cases, labels, fold.train).predict(cases.take(fold.test)) for fold in split.folds]
    return compute_band(cases.keys[rows], labels.take(rows), np.concatenate(predicted), split.new_items)


def measure_prediction_coverage(prediction: np.ndarray, labels: Labels, band: dict[str, list[float]]) -> float:
    """Return the share of intervals that hold the outcome, or the rate that a logistic fit to all `labels` gives."""
    expected, (low, high) = labels.truth, (end.to_numpy() for end in intervals(pl.Series(prediction), band))
    if labels.binary:
        score = logit(prediction)
        (intercept, slope), _ = recalibrated(0 * score, score, labels.truth, np.ones(len(score)), 1e-6 * np.eye(2))
        expected = sigmoid(intercept + slope * score)
    return float(np.mean((low <= expected) & (expected <= high)))


def measure_accuracy_coverage(prediction: np.ndarray, labels: Labels, reader: np.ndarray, sample_size: int) -> float:
    """Return the share of disjoint samples of `sample_size` readers whose interval holds the accuracy on all."""
    truth, binary = labels.truth, labels.binary
    expected = (auc if binary else correlation)(truth, prediction, np.ones((len(truth), 1)))[0]
    samples = (reader // sample_size == index for index in range(4))
    estimates = [estimate_accuracy(truth[s], prediction[s], reader[s] % sample_size, binary) for s in samples]
    return float(np.mean([low <= expected <= high for _, low, high in estimates]))


def simulate_run(task: Task, reader_count: int, text_count: int, rng: np.random.Generator) -> Iterator[tuple]:
    """Train on a sample of `task`, and yield the name, split and coverage of each interval on the other readers."""
    cases, labels, keys = task.cases, task.labels, task.cases.keys
    is_trained = keys["reader"].is_in(rng.permutation(keys["reader"].unique().sort())[:reader_count].tolist())
    texts = rng.permutation(keys["text"].unique().sort()).tolist()
    training_rows = np.flatnonzero(is_trained & keys["text"].is_in(texts[:text_count]))
    prediction = fit_model(cases, labels, training_rows).predict(cases)
    name = f"{'probability' if labels.binary else 'score'}, trained on {reader_count} readers and {text_count} texts"
    for split, text_sets in zip(SPLITS, ([texts[:text_count]], [[text] for text in texts[text_count:]]), strict=True):
        band = cross_validate_band(cases.take(training_rows), labels.take(training_rows), split)
        for text_set in text_sets:
            rows = np.flatnonzero(~is_trained & keys["text"].is_in(text_set))
            tested, reader = (prediction[rows], labels.take(rows)), codes(keys["reader"].gather(rows))
            yield name, split, measure_prediction_coverage(*tested, band)
            for size in (5, 30):
                observed = f"observed {'AUC' if labels.binary else 'r'} of {size} readers"
                yield observed, split, measure_accuracy_coverage(*tested, reader, size)


def simulate_coverage() -> None:
    coverage = defaultdict(list)
    for seed in range(POPULATION_COUNT):
        data, rng = simulate(POPULATION_SIZE, TEXT_COUNT, [0.3, 0.7][seed % 2], seed), np.random.default_rng(seed)
        study = readgaze.import_study(data.report, words=data.words, responses=data.responses, language="en")
        for above in (None, 4):
            task = make_task(study, "score", above, None, None, Notes())
            for sizes in TRAINING_SIZES * RUNS_PER_POPULATION:
                for name, split, value in simulate_run(task, *sizes, rng):
                    coverage[name, split].append(value)
    names = sorted({name for name, _ in coverage})
    rows = [[name, *(f"{np.mean(coverage[name, split]):.1%}" for split in SPLITS)] for name in names]
    print_table(["interval", "known texts", "a new text"], rows)


def measure_withholding(training: Cases, other: Cases, reader_count: int, new_texts: bool) -> str:
    """Return how often `reader_count` readers of `other` are too far from half of the readers of `training`."""
    rng, results = np.random.default_rng(0), []
    readers, texts = (training.keys[key].unique().sort().to_list() for key in ("reader", "text"))
    for _ in range(SHIFT_DRAWS):
        is_trained_reader = pl.col("reader").is_in(rng.permutation(readers)[: len(readers) // 2].tolist())
        is_trained_text = pl.col("text").is_in(rng.permutation(texts)[: len(texts) // (1 + new_texts)].tolist())
        train = training.take(np.flatnonzero(training.keys.select(is_trained_reader & is_trained_text)))
        eligible = ~is_trained_reader & (is_trained_text != new_texts) if other is training else pl.lit(True)
        tested = rng.permutation(other.keys.filter(eligible)["reader"].unique().sort())[:reader_count].tolist()
        test = other.take(np.flatnonzero(other.keys.select(eligible & pl.col("reader").is_in(tested))))
        sizes = {f"{key}s": train.keys[key].n_unique() for key in ("reader", "text")}
        moments = compute_feature_moments(DEFAULT, DEFAULT.build(Setup()), train)
        results.append(measure_feature_shift(moments, sizes, test, other is training and not new_texts).is_excessive)
    return f"{np.mean(results):.1%}"


def compare_corpora() -> None:
    data = data_folder()
    tables = {name: data / f"potec/{name}.csv" for name in ("words", "responses")}
    potec = readgaze.import_study(data / "potec/fixations.csv.gz", **tables, language="de")
    studies = {"SB-SAT": (sbsat(data), "score"), "PoTeC": (potec, "score"), "UCL": (ucl(data), "correct")}
    cases = {name: make_task(*study, None, None, None, Notes()).cases for name, study in studies.items()}
    rows = []
    for name, training in cases.items():
        others = {"known texts": (training, False), "new texts": (training, True)}
        others |= {other: (cases[other], False) for other in cases if other != name}
        for label, (other, new_texts) in others.items():
            rows.append([name, label, *(measure_withholding(training, other, size, new_texts) for size in (1, 5, 20))])
    print_table(["trained on", "applied to", "1 reader", "5 readers", "20 readers"], rows)


if __name__ == "__main__":
    logging.getLogger("readgaze").setLevel(logging.ERROR)
    compare_corpora() if len(sys.argv) > 1 else simulate_coverage()
