from pathlib import Path
from typing import Annotated

from typer import Option

import readgaze
from readgaze.cli.options import Seed
from readgaze.messages import logger


def command(
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="Where the files go.")] = Path(
        "readgaze-demo"
    ),
    design: Annotated[
        str, Option(metavar="passages|sentences", help="Passages with scores, or sentences with a word to misread.")
    ] = "passages",
    readers: Annotated[
        int | None, Option(metavar="N", help="How many readers. Default: 80, or 54 of sentences.")
    ] = None,
    texts: Annotated[int | None, Option(metavar="N", help="How many texts each reads. Default: 6, or 58.")] = None,
    effect: Annotated[float, Option(metavar="0..1", help="How much comprehension shows in gaze.")] = 0.7,
    seed: Seed = 0,
) -> None:
    """Simulate a study, then import and evaluate it."""
    evaluation = readgaze.demo(output, design=design, readers=readers, texts=texts, effect=effect, seed=seed)
    logger.info("\n%s\n\nThese data are simulated. Open %s", evaluation, output / "report.html")
