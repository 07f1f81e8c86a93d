from pathlib import Path
from typing import Annotated

from typer import Option

import readgaze
from readgaze.cli import options
from readgaze.messages import logger


def command(
    study: options.Study,
    target: options.Target,
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="Where the report and tables go.")],
    above: options.Above = None,
    unit: options.Unit = None,
    all_read: options.AllRead = False,
    model: Annotated[list[str] | None, Option(metavar="NAME", help=f"{options.MODEL_HELP} Repeatable.")] = None,
    features: Annotated[list[str] | None, Option(metavar="SET", help=f"{options.FEATURES_HELP} Repeatable.")] = None,
    split: Annotated[
        list[str] | None,
        Option(
            metavar="NAME|FILE",
            help="new-reader, new-text, new-both (the default three), new-page, leave-one-out, or a file of folds. "
            "Repeatable.",
        ),
    ] = None,
    group: options.Group = None,
    repeats: options.Repeats = 1,
    seed: options.Seed = 0,
    test: Annotated[
        str | None,
        Option(metavar="bootstrap|wilcoxon", help="How models are compared. wilcoxon only reproduces Duan et al."),
    ] = None,
    embeddings: options.Embeddings = None,
    patience: options.Patience = None,
    epochs: options.Epochs = 1_000,
    device: options.Device = "auto",
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Measure how well gaze predicts an outcome."""
    evaluation = readgaze.evaluate(**locals())
    tables = (
        "results.csv, predictions.csv and comparisons.csv"
        if evaluation.has_rivals or test
        else "results.csv and predictions.csv"
    )
    logger.info("%s\n\nWrote %s, with %s", evaluation, output / "report.html", tables)
