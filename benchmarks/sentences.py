"""Duan et al.'s models on their simulated design, with and without its effect, and on the UCL corpus."""

import numpy as np
import polars as pl
from common import data_folder, print_table, ucl

import readgaze
from readgaze.evaluation.results import estimates
from readgaze.simulation.misreading import simulate_misreading

SETS = ["text+speed+eye", "text+speed+target", "text+speed+global", "text+speed", "text"]
NULL_SEEDS = range(1, 21)


def simulated(effect: float, readers: int = 54, texts: int = 58, seed: int = 0) -> readgaze.Study:
    data = simulate_misreading(readers, texts, effect, seed)
    return readgaze.import_study(data.report, words=data.words, responses=data.responses, language="en")


def table(studies: dict[str, readgaze.Study], models: list[str], split: str) -> None:
    columns: dict[str, dict[str, str]] = {}
    for name, study in studies.items():
        sets = [one for one in SETS if "target" in study.words or not one.endswith(("target", "global"))]
        evaluation = readgaze.evaluate(study, "correct", model=models, features=sets, split=split)
        for (spec, _, metric), estimate in estimates(evaluation.results).items():
            if metric == "auc":
                columns.setdefault(name, {})[str(spec)] = estimate.text()
        clear = evaluation.results.filter(metric="auc_gain_over_no_gaze").filter(pl.col("low") > 0)
        print(f"{name}: {evaluation.verdict} Clear gains: {clear['model', 'features'].rows()}")
    rows = [[spec, *(column.get(spec, "") for column in columns.values())] for spec in next(iter(columns.values()))]
    print_table([split, *columns], rows)


def false_alarms() -> None:
    """How often, with no effect, the verdict finds one, and Wilcoxon's test a difference that gaze makes."""
    found = []
    for seed in NULL_SEEDS:
        evaluation = readgaze.evaluate(simulated(0, seed=seed), "correct", model="duan-lr", split="new-both", seed=seed)
        test = (
            evaluation.compare(test="wilcoxon").filter(model="duan-lr", other_model="duan-lr-speed").row(0, named=True)
        )
        significant = test["p_bonferroni"] < 0.05
        found.append(
            [evaluation.verdict.startswith("Gaze adds"), significant, significant and test["share_better"] > 0.5]
        )
    rows = zip(["the verdict", "Wilcoxon", "Wilcoxon, in favour of gaze"], np.sum(found, axis=0), strict=True)
    print_table(["with no effect", f"false alarms in {len(found)}"], [[name, str(times)] for name, times in rows])


if __name__ == "__main__":
    real = {"UCL": ucl(data_folder())}
    table({"effect 0.7": simulated(0.7), "effect 0": simulated(0)} | real, ["duan-lr", "duan-cnn"], "new-both")
    print(readgaze.evaluate(real["UCL"], "correct", model="speed", split="leave-one-out"))
    false_alarms()
