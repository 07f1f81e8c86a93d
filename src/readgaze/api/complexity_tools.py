"""The parser, norms, reading times and encoder of the `complexity` commands."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from readgaze.annotation.lm.hub import ModelFiles, find_model
from readgaze.api.arguments import inputs_of, opened, several
from readgaze.api.tables import measures
from readgaze.extras import require
from readgaze.files import PathLike, as_path, paths_among
from readgaze.io.downloads import Unavailable
from readgaze.io.tables import Source
from readgaze.materials.complexity.gaze import GazeStage, Readings
from readgaze.materials.complexity.reading_times import TIMES, read_times
from readgaze.materials.complexity.sentences import Tools
from readgaze.materials.complexity.trained import ComplexityModel
from readgaze.materials.complexity.word_norms import read_word_norms
from readgaze.materials.parsing import Parser
from readgaze.messages import Notes, ReadgazeError
from readgaze.study import Study
from readgaze.text.lexical import language_code

type Gaze = Source | Sequence[Source] | Mapping[str, Source | Sequence[Source]] | None

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TEXT_RULES = "text_rules"  # a key of `ComplexityModel.resources`, which models of revision 1 lack


def gaze_sources(given: Gaze) -> list[tuple[str | None, Any]]:
    """Each with its language, from LANGUAGE=FILE or a mapping."""
    if isinstance(given, Mapping):
        return [(language, source) for language, sources in given.items() for source in several(sources)]
    matches = [(isinstance(one, str) and re.fullmatch(r"([A-Za-z_-]{2,12})=(.+)", one), one) for one in several(given)]
    return [(match[1], match[2]) if match else (None, one) for match, one in matches]


def gaze_inputs(given: Gaze) -> list[Path]:
    paths = paths_among(source for _, source in gaze_sources(given))
    return [*paths, *(file for path in paths if path.is_dir() for file in inputs_of(opened(path), path))]


def _times(language: str | None, source: Any, notes: Notes) -> tuple[str, str, pl.DataFrame]:
    name = str(source) if isinstance(source, str | os.PathLike) else None
    if isinstance(source, Study) or any(path.is_dir() for path in paths_among([source])):
        study = opened(source)
        language, source, name = language or study.language, measures(study, measure=TIMES), name or "a study"
        if study.fixations.height:  # an empty time of a word that was not skipped is unknown, and must not count as 0
            source = source.filter((pl.col("total_duration") == 0) | pl.all_horizontal(pl.col(TIMES).is_not_null()))
    own_name, words = read_times(source, notes)
    if not language:
        raise ReadgazeError(f"Say which language was read in {name or own_name}, as in --gaze en={name or 'FILE'}")
    return name or own_name, language_code(language, notes) or "", words


def _encoder(given: PathLike, notes: Notes) -> ModelFiles | None:
    if str(given).lower() == "none":
        return None
    require("text", "An encoder", ["transformers", "torch"], "Or add --encoder none.")
    try:
        files = find_model(ENCODER if given == "default" else given, notes, "--encoder")
    except Unavailable as error:
        raise Unavailable(f"{error} --encoder none does without, and is about half a point less accurate.") from None
    notes.say(f"Encoder: {files.name} {files.version[:12]}")
    return files


def for_learning(
    language: str, pipeline: PathLike | None, word_norms: Source | None, gaze: Gaze, encoder: PathLike, notes: Notes
) -> tuple[Tools, Readings | None]:
    norms = None if word_norms is None else read_word_norms(word_norms, notes)
    sources = [_times(*source, notes) for source in gaze_sources(gaze)]
    readings = Readings.of(sources, notes) if sources else None
    stage = GazeStage.fit(readings, notes) if readings else None
    return Tools(Parser.of(language, pipeline, notes), norms, stage, _encoder(encoder, notes)), readings


def recorded(tools: Tools, pipeline: PathLike | None, encoder: PathLike) -> dict[str, dict[str, str]]:
    """Where a stored model finds its resources again, and the revision of the text rules that it learned from."""
    used = {"pipeline": (pipeline, tools.parser.pipeline), "encoder": (encoder, tools.encoder)}
    return {
        kind: {"place": str(as_path(given).resolve()) if given and as_path(given).is_dir() else found.name}
        | {"version": found.version}
        for kind, (given, found) in used.items()
        if found
    } | {TEXT_RULES: {"place": "readgaze", "version": str(tools.parser.revision)}}


def of_model(
    model: ComplexityModel, language: str | None, pipeline: PathLike | None, encoder: PathLike | None, notes: Notes
) -> Tools:
    """What the model was trained with, unless it has moved. Its word norms hold for its own language only."""
    own, places = model.language, {kind: about["place"] for kind, about in model.resources.items()}
    is_own = not language or language_code(language, notes) == own
    parser = Parser.of(language or own, pipeline or (places["pipeline"] if is_own else None), notes)
    parser = replace(parser, revision=int(model.resources.get(TEXT_RULES, {"version": "1"})["version"]))
    files = _encoder(encoder or places["encoder"], notes) if "encoder" in places else None
    for kind, found in {"pipeline": is_own and parser.pipeline, "encoder": files}.items():
        if found and found.version != model.resources[kind]["version"]:
            notes.warn(f"the model was trained with another version of the {kind}, so its answers may shift.")
    norms = model.norms if is_own or model.norms is None else model.norms.clear()
    return Tools(parser, norms, model.gaze, files)
