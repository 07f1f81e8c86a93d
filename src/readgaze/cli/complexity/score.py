from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import readgaze
from readgaze.cli.complexity.options import Model
from readgaze.cli.options import Pipeline, TextColumn
from readgaze.messages import logger


def command(
    model: Model,
    texts: Annotated[
        str, Argument(metavar="TEXTS", help="A .txt file, a folder of them, a table of texts, or a sentence in quotes.")
    ],
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="DIR", help="A folder for the shaded page and sentences.csv.")
    ] = None,
    language: Annotated[str | None, Option(metavar="CODE", help="Of the texts. Default: the model's.")] = None,
    pipeline: Pipeline = None,
    column: TextColumn = None,
) -> None:
    """Give each sentence a complexity from 1 to 100, with the main reasons."""
    readgaze.complexity_score(**locals())
    if output:
        logger.info("Wrote %s", output / "report.html")
