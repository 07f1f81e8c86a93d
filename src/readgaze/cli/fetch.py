from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import readgaze
from readgaze.messages import logger


def command(
    name: Annotated[str, Argument(metavar="NAME", help="sbsat, or the sentence pairs of porsimplessent.")],
    output: Annotated[Path, Option("-o", "--output", metavar="PATH", help="The study's folder, or a table for pairs.")],
    mirror: Annotated[str | None, Option(metavar="URL", help="A folder with copies of the authors' files.")] = None,
) -> None:
    """Download a public corpus, verify it and import it."""
    readgaze.fetch(name, mirror=mirror, output=output)
    logger.info("Wrote %s", output)
