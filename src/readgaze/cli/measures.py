from typing import Annotated

from typer import Option

import readgaze
from readgaze.cli.options import Study, TableOutput
from readgaze.messages import count, logger


def command(
    study: Study,
    output: TableOutput,
    by: Annotated[str, Option(metavar="word|region|sentence|trial|fixation", help="What one row is.")] = "word",
    measure: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this measure, or `all`. Repeatable. Default: the usual.")
    ] = None,
    names: Annotated[str, Option(metavar="plain|dataviewer", help="Whose column names to use.")] = "plain",
    strict: Annotated[bool, Option("--strict", help="Empty first-pass measures after a first-pass skip.")] = False,
) -> None:
    """Compute reading measures."""
    rows = readgaze.write_measures(study, output, by=by, measure=measure, names=names, strict=strict)
    logger.info("Wrote %s to %s", count(rows, "row"), output)
