from pathlib import Path
from typing import Annotated

from typer import Option

import readgaze
from readgaze.cli.options import Study
from readgaze.messages import logger


def command(
    study: Study,
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="Where the page goes.")] = Path(
        "readgaze-view"
    ),
    reader: Annotated[list[str] | None, Option(metavar="ID", help="Show only this reader. Repeatable.")] = None,
    text: Annotated[list[str] | None, Option(metavar="ID", help="Show only this text. Repeatable.")] = None,
) -> None:
    """Write an offline page for browsing the scanpaths."""
    page = readgaze.view(study, output, reader=reader, text=text)
    logger.info("Wrote %s. Open it in a browser.", page)
