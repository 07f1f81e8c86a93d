from pathlib import Path
from typing import Annotated

from typer import Option

import readgaze
from readgaze.cli import options
from readgaze.messages import logger


def command(
    study: options.Study,
    target: options.Target,
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The folder to write.")],
    above: options.Above = None,
    unit: options.Unit = None,
    all_read: options.AllRead = False,
    model: Annotated[list[str] | None, Option(metavar="NAME", help=options.MODEL_HELP)] = None,
    features: Annotated[list[str] | None, Option(metavar="SET", help=options.FEATURES_HELP)] = None,
    group: options.Group = None,
    repeats: options.Repeats = 1,
    seed: options.Seed = 0,
    embeddings: options.Embeddings = None,
    patience: options.Patience = None,
    epochs: options.Epochs = 1_000,
    device: options.Device = "auto",
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Fit a model, and save it with its accuracy."""
    readgaze.train(**locals())
    logger.info("\nWrote %s", output)
