"""`demo`: simulate a study, save it as a lab would have it, then import and evaluate it."""

import logging
from dataclasses import replace
from pathlib import Path

from readgaze.api.evaluating import evaluate
from readgaze.api.importing import import_study
from readgaze.evaluation.results import Evaluation
from readgaze.files import PathLike, as_path, writing_folder
from readgaze.io.writing import write_table
from readgaze.messages import choose, logger
from readgaze.simulation.cloze import as_texts, simulate_cloze
from readgaze.simulation.misreading import simulate_misreading
from readgaze.simulation.study import simulate
from readgaze.simulation.texts import paragraphs, sentence_pairs
from readgaze.study import Study

MARKER = "SIMULATED.txt"
DESIGNS = {"passages": (simulate, 80, 6), "sentences": (simulate_misreading, 54, 58)}


def demo(
    output: PathLike = "readgaze-demo",
    *,
    design: str = "passages",
    readers: int | None = None,
    texts: int | None = None,
    effect: float = 0.7,
    seed: int = 0,
) -> Evaluation:
    """Run the main job on simulated readers, and leave every file in the folder `output`.

    `design` is `"passages"` (80 readers, 6 texts) or Duan et al.'s `"sentences"` (54 and 58). `effect`, from 0
    to 1, is how much comprehension shows in gaze.
    """
    folder, design = as_path(output), choose(design, list(DESIGNS), "--design")
    simulator, *usual = DESIGNS[design]
    readers, texts = (size if given is None else given for given, size in zip((readers, texts), usual, strict=True))
    simulated = simulator(readers, texts, effect, seed)
    about = f"Simulated data: {readers} readers, {texts} texts, comprehension effect {effect:g}, seed {seed}."
    logger.info(about)
    tables = {
        "fixation_report.tsv": simulated.report,
        "words.csv": simulated.words,
        "responses.csv": simulated.responses,
    } | ({"answers.csv": simulated.answers} if simulated.answers.height else {})
    cloze = {"texts.csv": as_texts(simulated.words), "cloze_responses.csv": simulate_cloze(simulated.words, seed)}
    # The data, the study and the evaluation are one output, so that a kill cannot mix those of two runs.
    with writing_folder(folder, MARKER, earlier_names=["answers.csv"]) as staging_directory:
        for name, table in (tables | cloze | {"sentence_pairs.csv": sentence_pairs()}).items():
            write_table(table, staging_directory / name)
        (staging_directory / MARKER).write_text(about + "\n", encoding="utf-8")
        (staging_directory / "paragraphs").mkdir()
        for name, content in paragraphs().items():
            (staging_directory / "paragraphs" / f"{name}.txt").write_text(content, encoding="utf-8")
        study = _import_staged_files([staging_directory / name for name in tables], folder)
        study = replace(study, steps=({"name": "simulate", "notes": [about]}, *study.steps))
        study.save(staging_directory / "study")
        if design == "sentences":
            return evaluate(study, "correct", model="duan-lr", split="new-both", output=staging_directory)
        return evaluate(study, "score", above="text-median", output=staging_directory)


def _import_staged_files(paths: list[Path], output_directory: Path) -> Study:
    """Import the report, words and responses at `paths`, and log and record the paths in `output_directory`."""
    report, words, *responses = paths

    def replace_directory(text: str) -> str:
        return text.replace(str(report.parent), str(output_directory))

    def filter_record(record: logging.LogRecord) -> bool:
        record.msg, record.args = replace_directory(record.getMessage()), ()
        return True

    logger.addFilter(filter_record)
    try:
        study = import_study(report, words=words, responses=responses, language="en")
    finally:
        logger.removeFilter(filter_record)
    (step,) = study.steps
    files = [str((output_directory / path.name).resolve()) for path in paths]
    return replace(study, steps=(step | {"files": files, "notes": list(map(replace_directory, step["notes"]))},))
