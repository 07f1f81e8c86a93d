from typing import Annotated

from typer import Option

import readgaze
from readgaze.cli.options import Study, StudyOutput
from readgaze.messages import logger


def command(
    study: Study,
    output: StudyOutput,
    stage1_ms: Annotated[float, Option(metavar="MS", help="Merge fixations up to this long with a neighbour.")] = 80,
    stage1_degrees: Annotated[float, Option(metavar="DEGREES", help="How near that neighbour must be.")] = 0.5,
    stage2_ms: Annotated[float, Option(metavar="MS", help="Then merge fixations up to this long.")] = 40,
    stage2_degrees: Annotated[float, Option(metavar="DEGREES", help="How near their neighbour must be.")] = 1.25,
    stage3_ms: Annotated[
        float, Option(metavar="MS", help="Merge a word's 3 or more shorter ones, if it has no longer one.")
    ] = 140,
    min_duration: Annotated[float, Option(metavar="MS", help="Then drop fixations up to this long.")] = 80,
    max_duration: Annotated[float, Option(metavar="MS", help="And drop those of this length or more.")] = 800,
    blinks: Annotated[str, Option(metavar="drop|keep", help="What to do with fixations next to a blink.")] = "drop",
    pixels_per_degree: Annotated[
        float | None, Option(metavar="PIXELS", help="Default: the recording's, or the width of 3 characters.")
    ] = None,
) -> None:
    """Merge short fixations, and drop the implausible and those at blinks.

    A duration of 0 switches its stage off.
    """
    readgaze.clean(
        study,
        stage1_ms=stage1_ms,
        stage1_degrees=stage1_degrees,
        stage2_ms=stage2_ms,
        stage2_degrees=stage2_degrees,
        stage3_ms=stage3_ms,
        min_duration=min_duration,
        max_duration=max_duration,
        blinks=blinks,
        pixels_per_degree=pixels_per_degree,
        output=output,
    )
    logger.info("Wrote %s", output)
