from typing import Annotated

from typer import Option

import readgaze
from readgaze.cli.cloze.options import Folder

PASSWORD = "For the researcher's page. Prefer the variable READGAZE_PASSWORD, which other users cannot see."


def command(
    study: Folder,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. The default is this computer only.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="0 takes any free one.")] = 8000,
    password: Annotated[str | None, Option(metavar="TEXT", help=PASSWORD)] = None,
) -> None:
    """Run the study's web server."""
    readgaze.cloze_serve(**locals())
