from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import readgaze
from readgaze.cli.cloze.options import MaskedModel, StraightQuotes, Vectors
from readgaze.cli.options import Language
from readgaze.messages import logger


def command(
    items: Annotated[
        Path, Argument(metavar="ITEMS", help="A table with id, a question with a ____, and options a, b, c…")
    ],
    answers: Annotated[Path | None, Option(metavar="FILE", help="A table with id and answer.")] = None,
    language: Language = None,
    method: Annotated[
        list[str] | None, Option(metavar="masked|static|hybrid", help="Repeatable. Default: all three.")
    ] = None,
    masked_model: MaskedModel = None,
    vectors: Vectors = None,
    straight_quotes: StraightQuotes = True,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="A table for each option's scores.")
    ] = None,
) -> None:
    """Score sentence-completion items."""
    readgaze.cloze_complete(**locals())
    if output:
        logger.info("Wrote %s", output)
