from typing import Annotated

from typer import Option

import readgaze
from readgaze.cli.cloze.options import Folder
from readgaze.cli.options import TableOutput
from readgaze.messages import logger


def command(
    study: Folder,
    output: TableOutput,
    personal: Annotated[
        bool, Option("--personal", help="Write names, contact details and completion codes in place of responses.")
    ] = False,
) -> None:
    """Write the responses so far."""
    readgaze.cloze_export(**locals())
    logger.info("Wrote %s", output)
