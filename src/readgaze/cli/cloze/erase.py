from typing import Annotated

from typer import Argument, Option

import readgaze
from readgaze.cli.cloze.options import Folder


def command(
    study: Folder,
    participant: Annotated[str, Argument(metavar="ID", help="A Participant_ID, or the id from their link.")],
    answers: Annotated[bool, Option("--answers", help="Erase their answers and questionnaire too.")] = False,
) -> None:
    """Erase a participant's personal data, for good."""
    readgaze.cloze_erase(**locals())
