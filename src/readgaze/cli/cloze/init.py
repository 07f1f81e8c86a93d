from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import readgaze
from readgaze.cli.options import NeededLanguage, TextColumn
from readgaze.messages import logger


def command(
    texts: Annotated[
        Path, Argument(metavar="TEXTS", help="A table with text, content and perhaps genre and source, or .txt files.")
    ],
    language: NeededLanguage,
    output: Annotated[Path, Option("-o", "--output", metavar="FOLDER", help="The folder to make.")],
    paragraphs: Annotated[int, Option(metavar="N", help="How many each participant gets.")] = 5,
    site: Annotated[list[str] | None, Option(metavar="NAME", help="A site with a link of its own. Repeatable.")] = None,
    column: TextColumn = None,
) -> None:
    """Make a study folder from texts."""
    readgaze.cloze_init(**locals())
    logger.info("Wrote %s. Edit its consent.txt and settings.toml, then run: readgaze cloze serve %s", output, output)
