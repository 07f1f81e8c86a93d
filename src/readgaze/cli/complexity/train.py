import readgaze
from readgaze.cli.complexity.options import Encoder, Gaze, Pairs, WordNorms
from readgaze.cli.options import FolderOutput, NeededLanguage, Pipeline
from readgaze.messages import logger


def command(
    pairs: Pairs,
    language: NeededLanguage,
    output: FolderOutput,
    gaze: Gaze = None,
    word_norms: WordNorms = None,
    encoder: Encoder = "default",
    pipeline: Pipeline = None,
) -> None:
    """Learn from pairs how to score and compare sentences."""
    readgaze.complexity_train(**locals())
    logger.info("Wrote %s", output)
