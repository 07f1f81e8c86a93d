"""Arguments and options that several Cloze commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Folder = Annotated[Path, Argument(metavar="FOLDER", help="A folder made by `readgaze cloze init`.")]
MaskedModel = Annotated[
    str | None, Option(metavar="NAME|DIR", help="A masked language model, on Hugging Face or in a folder.")
]
ReplaceIds = Annotated[
    bool | None,
    Option(
        "--replace-ids/--keep-ids",
        help="Number the participants, or keep their ids. Default: replace worker ids, Prolific ids and the like.",
    ),
]
StraightQuotes = Annotated[
    bool, Option(help="Show the language models straight quotes and plain typography, or the original.")
]
Vectors = Annotated[
    str | None, Option(metavar="FILE", help="Static vectors in word2vec format. Default: the spaCy pipeline's.")
]
