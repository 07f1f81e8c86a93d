from pathlib import Path
from typing import Annotated

from typer import Option

import readgaze
from readgaze.cli import options
from readgaze.messages import logger


def command(
    study: options.Study,
    target: options.Target,
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="Where the report, tables and figure go.")],
    above: options.Above = None,
    unit: Annotated[str, Option(metavar="reader|text|page", help="What one prediction sees.")] = "page",
    table: Annotated[list[int] | None, Option(metavar="7|8|9", help="Only this table. Repeatable.")] = None,
    split: Annotated[
        list[str] | None,
        Option(metavar="NAME|FILE", help="Default: new-reader, new-text, new-both and new-page. Repeatable."),
    ] = None,
    group: options.Group = None,
    repeats: options.Repeats = 1,
    seed: options.Seed = 0,
    patience: options.Patience = None,
    epochs: options.Epochs = 1_000,
    device: options.Device = "auto",
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Print Tables 7–9 of Stahlhut (2023), and draw Figure 12."""
    tables = readgaze.ablation(**locals())
    logger.info(
        "%s\n\nWrote %s, with the tables%s", tables, output / "report.html", " and figure12.png" * (9 in tables.numbers)
    )
