from pathlib import Path
from typing import Annotated

from typer import Argument

import readgaze
from readgaze.cli.options import Study, StudyOutput
from readgaze.messages import logger


def command(
    study: Study,
    table: Annotated[
        list[Path],
        Argument(metavar="TABLE...", help="A table from `readgaze check`, or a list with `reader` and maybe `trial`."),
    ],
    output: StudyOutput,
) -> None:
    """Leave out the readers or trials that a table names."""
    readgaze.exclude(study, table, output=output)
    logger.info("Wrote %s", output)
