from typing import Annotated

from typer import Option

import readgaze
from readgaze.cli.complexity.options import Encoder, Gaze, Pairs, WordNorms
from readgaze.cli.options import FolderOutput, NeededLanguage, Pipeline, Seed
from readgaze.messages import logger


def command(
    pairs: Pairs,
    language: NeededLanguage,
    output: FolderOutput,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="Keep these pairs in one fold. Default: a column such as article.")
    ] = None,
    gaze: Gaze = None,
    word_norms: WordNorms = None,
    encoder: Encoder = "default",
    pipeline: Pipeline = None,
    folds: Annotated[int, Option(metavar="N", help="How many.")] = 10,
    seed: Seed = 0,
) -> None:
    """Test how often each model finds the complex sentence of a pair."""
    readgaze.complexity_evaluate(**locals())
    logger.info("Wrote %s", output / "report.html")
