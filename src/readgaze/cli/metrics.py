from pathlib import Path
from typing import Annotated

from typer import Argument

import readgaze
from readgaze.cli.options import NeededLanguage, Pipeline, TableOutput, TextColumn
from readgaze.messages import logger


def command(
    texts: Annotated[Path, Argument(metavar="TEXTS", help="A table with text and content, or a folder of .txt files.")],
    language: NeededLanguage,
    output: TableOutput,
    pipeline: Pipeline = None,
    column: TextColumn = None,
) -> None:
    """Compute 58 metrics of syntax, cohesion and word classes for each text."""
    readgaze.metrics(**locals())
    logger.info("Wrote %s", output)
