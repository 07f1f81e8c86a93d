from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import readgaze
from readgaze.cli.options import Study, TableOutput
from readgaze.messages import count, logger


def command(
    model: Annotated[Path, Argument(metavar="MODEL", help="A folder made by `readgaze train`.")],
    study: Study,
    output: TableOutput,
    code: Annotated[str | None, Option(metavar="FILE.py:NAME", help="Your own model, as `train` got it.")] = None,
    embeddings: Annotated[
        str | None, Option(metavar="SOURCE", help="Where the model's word vectors are, if they have moved.")
    ] = None,
    new_readers: Annotated[
        bool, Option("--new-readers", help="The readers are other people than those with the same ids in training.")
    ] = False,
) -> None:
    """Score new readers with a trained model."""
    predictions = readgaze.predict(
        model, study, code=code, embeddings=embeddings, new_readers=new_readers, output=output
    )
    logger.info("Wrote %s to %s", count(predictions.height, "prediction"), output)
