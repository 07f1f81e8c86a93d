import readgaze
from readgaze.cli.options import Study, StudyOutput
from readgaze.messages import logger


def command(study: Study, output: StudyOutput) -> None:
    """Correct vertical drift: assign fixations to lines, and map them to words again."""
    readgaze.correct(study, output=output)
    logger.info("Wrote the study to %s", output)
