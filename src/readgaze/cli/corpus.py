from pathlib import Path
from typing import Annotated

from typer import Option

import readgaze
from readgaze.cli.cloze.options import ReplaceIds
from readgaze.cli.options import FolderOutput, Study
from readgaze.messages import logger


def command(
    study: Study,
    norms: Annotated[Path, Option(metavar="FILE", help="The file that `readgaze cloze norms` wrote.")],
    output: FolderOutput,
    name: Annotated[str, Option("--name", metavar="NAME", help="What the files' names start with.")] = "Corpus",
    include_column: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Also publish this questionnaire field or other column of yours. Repeatable."),
    ] = None,
    replace_ids: ReplaceIds = None,
) -> None:
    """Join reading measures with Cloze norms, as files to publish."""
    readgaze.corpus(**locals())
    logger.info("Wrote %s", output)
