from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import readgaze
from readgaze.cli.complexity.options import Model
from readgaze.cli.options import Pipeline, TableOutput
from readgaze.messages import logger


def command(
    model: Model,
    pairs: Annotated[Path, Argument(metavar="PAIRS", help="A table with a first and a second sentence in each row.")],
    output: TableOutput,
    encoder: Annotated[str | None, Option(metavar="NAME|DIR", help="The model's encoder, if it has moved.")] = None,
    pipeline: Pipeline = None,
) -> None:
    """Say which sentence of each pair is the simpler one."""
    readgaze.complexity_compare(**locals())
    logger.info("Wrote %s", output)
