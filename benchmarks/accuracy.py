"""Prints the tables of `default` in docs/accuracy.md."""

import logging
from dataclasses import replace

import polars as pl
from common import data_folder, print_table, sbsat, ucl
from sklearn.metrics import roc_auc_score

import readgaze
from readgaze.evaluation.results import estimates
from readgaze.models.catalogue import Spec

FINAL = {"repeats": 10, "seed": 2027}  # no design was chosen on these folds
SPLITS = ["new-reader", "new-text", "new-both", "new-page"]
THESIS = {"target": "score", "above": "text-median", "split": SPLITS}


def table(title: str, evaluation: readgaze.Evaluation) -> None:
    cells = {(split, model): rest for split, model, *rest in evaluation.table()[1:]}
    rows = []
    for split in (run.split.name for run in evaluation.runs):
        auc, *gains = cells[split, "default"][:3]
        baselines = [cells.get((split, model), [""])[0][:5] for model in ("no-gaze", "speed", "reader-mean")]
        rows.append([split, auc, *baselines, *gains])
    print(f"{title}: {evaluation.verdict}\n")
    print_table(["split", "default", "no-gaze", "speed", "reader-mean", "gain over no-gaze", "gain over speed"], rows)


def row(study: readgaze.Study, models: tuple[str, ...] = ("default",), **options: object) -> list[str]:
    """The main metric on each split, with its interval for `default`."""
    evaluation = readgaze.evaluate(study, **FINAL | options)
    found, features = estimates(evaluation.results), {"default": "all", "speed": "speed", "no-gaze": "none"}
    each = [
        (name, found[Spec(name, features[name]), run.split.name, evaluation.metric])
        for run in evaluation.runs
        for name in models
    ]
    return [estimate.text() if name == "default" else f"{estimate.value:.3f}" for name, estimate in each]


def variants(study: readgaze.Study) -> None:
    studies = {"no --words": sbsat(data, with_words=False), "annotated": readgaze.annotate(study)}
    studies |= {"corrected": readgaze.correct(study), "cleaned": readgaze.clean(study)}
    print_table(["", *SPLITS], [[name, *row(own, **THESIS, unit="page")] for name, own in studies.items()])


def amount_read(study: readgaze.Study) -> None:
    rows = []
    for name, unit in {"a page": "page", "a text": "text", "four texts": None}.items():
        own = row(study, **THESIS | {"split": ["new-reader", "new-both"]}, unit=unit, all_read=not unit)
        traits = [row(study, target="general", above=0.575, unit=unit), row(study, target="native", unit=unit)]
        rows.append([name, *own, *(cell for cells in traits for cell in cells)])
    print_table(["read", "score, new-reader", "score, new-both", "general", "native"], rows)


def other_tasks(study: readgaze.Study) -> None:
    copco = readgaze.import_study(
        data / "copco/word_measures.csv.gz", responses=data / "copco/responses.csv", language="da"
    )
    tasks = [(study, "score", 2), (study, "general", 0.575), (study, "difficulty", 1), (study, "native", None)]
    tasks += [(copco, "dyslexia", None), (copco, "test_score", None)]
    rows = []
    for own, target, above in tasks:
        options = {"target": target, "above": above, "unit": "page" if own is study else None}
        splits = SPLITS[::2] if target in ("score", "difficulty") else SPLITS[:1]
        rows += [
            [target, split, *row(own, ("default", "no-gaze", "speed"), **options, split=split)] for split in splits
        ]
    print_table(["target", "split", "default", "no-gaze", "speed"], rows)


def eyebench(study: readgaze.Study) -> None:
    answers = readgaze.import_study(
        data / "sbsat/fixations.csv.gz", column={"text": "book_name"}, responses=data / "sbsat/answers.csv"
    )
    folds, study = data / "sbsat/eyebench_folds.csv", replace(study, outcomes=answers.outcomes)
    for all_read in (False, True):
        evaluation = readgaze.evaluate(study, "correct", split=folds, all_read=all_read)
        table(f"EyeBench, all_read={all_read}", evaluation)
        for (model,), own in evaluation.predictions.group_by("model", maintain_order=True):
            pooled = [roc_auc_score(fold["truth"], fold["prediction"]) for fold in own.partition_by("fold")]
            print(f"{model}, a fold's test sets pooled: {sum(pooled) / len(pooled):.3f}")
    rated = readgaze.evaluate(sbsat(data), "difficulty", split=folds).predictions
    error = ((pl.col("truth") - pl.col("prediction")) ** 2).mean().sqrt().alias("rmse")
    print(rated.group_by("model", "fold").agg(error).group_by("model").agg(pl.mean("rmse")))


if __name__ == "__main__":
    data = data_folder()
    logging.disable(logging.WARNING)
    passages, sentences = sbsat(data), ucl(data)
    table("SB-SAT", readgaze.evaluate(passages, **THESIS, unit="page", **FINAL))
    for part in (variants, amount_read, other_tasks, eyebench):
        part(passages)
    table("UCL", readgaze.evaluate(sentences, "correct", **FINAL))
    print("UCL, annotated:", row(readgaze.annotate(sentences), target="correct"))
