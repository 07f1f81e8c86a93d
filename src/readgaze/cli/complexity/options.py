"""Arguments and options that several complexity commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Pairs = Annotated[Path, Argument(metavar="PAIRS", help="A table with a complex and a simple sentence in each row.")]
Model = Annotated[Path, Argument(metavar="MODEL", help="A folder made by `readgaze complexity train`.")]
Gaze = Annotated[
    list[str] | None,
    Option(
        metavar="STUDY|LANGUAGE=FILE", help="Reading times: a study, or a corpus file of word measures. Repeatable."
    ),
]
WordNorms = Annotated[
    Path | None, Option(metavar="FILE", help="A table with `word` and norms such as age of acquisition.")
]
Encoder = Annotated[
    str, Option(metavar="NAME|DIR|none", help="A transformer, on Hugging Face or in a folder. The default is 470 MB.")
]
