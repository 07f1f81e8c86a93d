"""Error rates of `evaluate` where gaze cannot help: SB-SAT's real gaze with simulated, unrelated outcomes.

Prints the tables of docs/accuracy.md. Usage: python false_alarms.py DATA CHECKPOINT [FIRST_SEED [SIMULATION_COUNT]].
Each finished simulation is appended to the file CHECKPOINT and is not run again; delete it after a code change.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from common import data_folder, print_table, sbsat
from threadpoolctl import threadpool_limits

from readgaze.evaluation.plan import plan_splits
from readgaze.evaluation.results import Evaluation
from readgaze.evaluation.workers import Workers
from readgaze.messages import Notes, progress
from readgaze.models.base import Training
from readgaze.models.cases import Labels
from readgaze.models.catalogue import Candidate, Spec
from readgaze.models.task import Task, make_task
from readgaze.splits import DEFAULT_SPLITS, codes

FIRST_SEED = 50_000  # development used seeds below 1,000
SIMULATION_COUNT = 400
# The verdict is about the first. The two are compared with each other too.
MODELS = [Candidate.of(Spec("default", features)) for features in ("all", "scanpath")]
READER_SD, MEASUREMENT_SD = 0.6, 0.8
TEXT_EFFECTS = [-0.4, -0.15, 0.15, 0.4]  # permuted and not redrawn: with 4 texts, results hold for those texts only
COVERAGE_COLUMNS = [
    *(["auc", "r"], ["auc_within_texts"], ["accuracy"], ["balanced_accuracy"], ["brier", "rmse"], ["log_loss", "mae"])
]


class Design(NamedTuple):
    column: str  # only its keys are used: `score` is per reader × text, `native` per reader
    unit: str
    binary: bool
    reader_count: int
    splits: list[str]
    texts_per_reader: int = 4


DESIGNS = {
    "binary, per text": Design("score", "text", True, 25, DEFAULT_SPLITS),
    "binary, per page": Design("score", "page", True, 20, ["new-page"]),
    "binary, per text, small": Design("score", "text", True, 10, ["leave-one-out"], texts_per_reader=2),
    "graded, per text": Design("score", "text", False, 40, ["new-reader"]),
    "binary, per reader": Design("native", "reader", True, 40, ["new-reader"]),
}


def simulate_null_task(template: Task, design: Design, seed: int) -> Task:
    """Sample readers of `template`, and give them outcomes with reader and text effects that ignore gaze."""
    rng = np.random.default_rng(seed)
    readers = rng.choice(template.cases.reader.max() + 1, design.reader_count, replace=False)
    text = codes(template.cases.keys["text"])
    is_read = (template.cases.reader + text) % len(TEXT_EFFECTS) < design.texts_per_reader
    rows = np.flatnonzero(np.isin(template.cases.reader, readers) & is_read)
    cases, unit = template.cases.take(rows), template.labels.unit[rows]
    latent = rng.normal(0, READER_SD, cases.reader.max() + 1)[cases.reader]
    latent += rng.normal(0, MEASUREMENT_SD, unit.max() + 1)[unit]
    if "text" in template.target.level:
        latent += rng.permutation(TEXT_EFFECTS)[text[rows]]
    score = np.clip(np.round(3.5 + 1.2 * latent), 0, 7)
    truth = (score > 3).astype(float) if design.binary else score
    return replace(template, cases=cases, labels=Labels(score, truth, unit, design.binary))


def run_simulation(template: Task, design: Design, seed: int) -> list[dict]:
    """Return a record per split of `design`, and one for the verdict on all its splits if they are the default."""
    task = simulate_null_task(template, design, seed)
    splits = plan_splits(task, design.splits, 1, seed, Notes())
    evaluation = Evaluation.of(task, splits, dict.fromkeys(MODELS, task.cases), seed, Training(), Workers(1))
    comparisons, records = evaluation.compare(), []
    for run in evaluation.runs:
        results = evaluation.results.filter(split=run.split.name)
        tests = comparisons.filter(split=run.split.name)
        records.append(
            {
                "split": run.split.name,
                # A split's folds and fits do not depend on the other splits, so this is its verdict when run alone.
                "verdict": replace(evaluation, runs=[run]).verdict.startswith("Gaze adds"),
                "model_p": tests.filter(alternative="two-sided")["p"].item(),
                "min_corrected_p": tests["p_bonferroni"].min(),
                "no_gaze": results.filter(model="no-gaze", metric=evaluation.metric)["value"].item(),
                "estimates": {
                    metric: estimate
                    for metric, *estimate in results.filter(model="default", features="all")[:, 3:].rows()
                },
            }
        )
    if design.splits == DEFAULT_SPLITS:
        records.append({"split": "all three", "verdict": evaluation.verdict.startswith("Gaze adds")})
    return records


def load_or_simulate(checkpoint: Path, seeds: range) -> dict[tuple[str, int], list[dict]]:
    """Return the records by design name and seed, running the simulations that `checkpoint` lacks."""
    lines = checkpoint.read_text().splitlines() if checkpoint.exists() else []
    # A kill can truncate a line.
    completed = {(name, seed): records for name, seed, records in map(json.loads, filter(is_complete, lines))}
    pending = [(name, seed) for seed in seeds for name in DESIGNS if (name, seed) not in completed]
    if pending:
        study = sbsat(data_folder())
        templates = {name: make_task(study, d.column, None, d.unit, None, Notes()) for name, d in DESIGNS.items()}
    with checkpoint.open("a", buffering=1) as file, threadpool_limits(1):
        for name, seed in progress(pending, "Simulating"):
            completed[name, seed] = run_simulation(templates[name], DESIGNS[name], seed)
            file.write(f"\n{json.dumps([name, seed, completed[name, seed]])}")
    return completed


def is_complete(line: str) -> bool:
    return line.endswith("}]]")


def summarize_split(records: tuple[dict, ...]) -> tuple[list[str], dict[str, float]]:
    """Return the cells of the false alarm table, and per metric the share of intervals that cover its mean."""
    verdict_rate = f"{np.mean([record['verdict'] for record in records]):.1%}"
    if "estimates" not in records[0]:
        return ["", verdict_rate, "", "", "", ""], {}
    table = pl.DataFrame([{key: value for key, value in record.items() if key != "estimates"} for record in records])
    gain_rates, coverage = [], {}
    for metric in records[0]["estimates"]:
        value, low, high = np.array([record["estimates"][metric] for record in records], dtype=float).T
        if "_gain_" in metric:
            gain_rates.append(np.mean(low > 0))
        else:
            coverage[metric] = np.mean((low <= np.nanmean(value)) & (np.nanmean(value) <= high))
    rates = [*gain_rates, (table["model_p"] < 0.05).mean(), (table["min_corrected_p"] < 0.05).mean()]
    return [f"{table['no_gaze'].mean():.3f}", verdict_rate, *(f"{rate:.1%}" for rate in rates)], coverage


def format_coverage(coverage: dict[str, float], metrics: list[str]) -> str:
    return next((f"{coverage[metric]:.1%}" for metric in metrics if metric in coverage), "")


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    first_seed = int(sys.argv[3]) if len(sys.argv) > 3 else FIRST_SEED
    seeds = range(first_seed, first_seed + (int(sys.argv[4]) if len(sys.argv) > 4 else SIMULATION_COUNT))
    completed = load_or_simulate(Path(sys.argv[2]), seeds)
    alarm_rows, coverage_rows = [], []
    for name, design in DESIGNS.items():
        for records in zip(*(completed[name, seed] for seed in seeds), strict=True):
            cells, coverage = summarize_split(records)
            labels = [name.removesuffix(", small"), str(design.reader_count), records[0]["split"]]
            alarm_rows.append([*labels, *cells])
            if coverage:
                coverage_rows.append([*labels, *(format_coverage(coverage, metrics) for metrics in COVERAGE_COLUMNS)])
    header = ["outcome", "readers", "split"]
    alarms = ["mean of no-gaze", "verdict", "gain over no-gaze", "gain over speed", "two models", "any corrected p"]
    print_table([*header, *alarms], alarm_rows)
    print_table([*header, *(" or ".join(metrics) for metrics in COVERAGE_COLUMNS)], coverage_rows)


if __name__ == "__main__":
    main()
