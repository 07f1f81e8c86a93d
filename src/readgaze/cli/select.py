from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import readgaze
from readgaze.cli.options import FolderOutput, Language, Pipeline, Seed, TextColumn
from readgaze.messages import logger


def command(
    candidates: Annotated[
        Path,
        Argument(metavar="TEXTS", help="A folder of .txt files, or a table of texts or of their metrics."),
    ],
    count: Annotated[int, Option(metavar="N", help="How many to choose.")],
    output: FolderOutput,
    language: Language = None,
    quota: Annotated[
        list[str] | None, Option(metavar="GENRE=NUMBER", help="A genre's count or per cent. Repeatable.")
    ] = None,
    min_words: Annotated[int | None, Option(metavar="N", help="Leave out shorter texts.")] = None,
    max_words: Annotated[int | None, Option(metavar="N", help="Leave out longer texts.")] = None,
    metric: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A metric, a column, structure, sentence-type, coreference, morphosyntax, or all. Repeatable.",
        ),
    ] = None,
    pick: Annotated[
        str, Option(metavar="HOW", help="coverage, or within clusters: central, random, longest or shortest.")
    ] = "coverage",
    clustering: Annotated[str, Option(metavar="METHOD", help="k-means, agglomerative or dbscan.")] = "k-means",
    clusters: Annotated[int | None, Option(metavar="K", help="How many. Default: by the elbow.")] = None,
    texts: Annotated[Path | None, Option(metavar="FILE|DIR", help="The content for a table of metrics.")] = None,
    pipeline: Pipeline = None,
    seed: Seed = 0,
    column: TextColumn = None,
) -> None:
    """Choose varied paragraphs from a larger set."""
    readgaze.select(**locals())
    logger.info("Wrote %s and %s", output / "selection.csv", output / "report.html")
