from typing import Annotated

from typer import Argument

import readgaze
from readgaze.cli.options import Study, TableOutput
from readgaze.messages import count, logger


def command(
    study: Study,
    table: Annotated[str, Argument(metavar="TABLE", help="fixations, words, trials, responses, saccades or blinks.")],
    output: TableOutput,
) -> None:
    """Write one of a study's tables to a file."""
    frame = readgaze.export(study, table, output=output)
    logger.info("Wrote %s to %s", count(frame.height, "row"), output)
