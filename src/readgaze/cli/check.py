from pathlib import Path
from typing import Annotated

from typer import Option

import readgaze
from readgaze.cli.options import Study
from readgaze.messages import logger


def command(
    study: Study,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="DIR", help="Where trials.csv and readers.csv go.")
    ] = None,
    max_drift: Annotated[float, Option(metavar="LINES", help="Flag trials with more vertical drift.")] = 0.5,
    max_data_loss: Annotated[float, Option(metavar="SHARE", help="Or with more of their time lost.")] = 0.2,
    max_gap: Annotated[float, Option(metavar="MS", help="Or with a longer gap between fixations.")] = 2000,
    max_off_text: Annotated[float, Option(metavar="SHARE", help="Or with more fixations on no word.")] = 0.2,
    max_implausible: Annotated[float, Option(metavar="SHARE", help="Or with more under 80 or over 800 ms.")] = 0.2,
) -> None:
    """Rank trials and readers by data quality, and say which to look at."""
    quality = readgaze.check(
        study,
        max_drift=max_drift,
        max_data_loss=max_data_loss,
        max_gap=max_gap,
        max_off_text=max_off_text,
        max_implausible=max_implausible,
        output=output,
    )
    logger.info("%s\n", quality)
    if output is None:
        logger.info("`readgaze view` shows the trials. Add -o DIR for the full tables, which `readgaze exclude` takes.")
    else:
        tables = output / "trials.csv", output / "readers.csv"
        logger.info("Wrote %s and %s. Edit their `exclude` column, and give them to `readgaze exclude`.", *tables)
