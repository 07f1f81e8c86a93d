"""The forms in which the public functions take their arguments."""

import os
from pathlib import Path
from typing import Any

from readgaze.files import PathLike, paths_among
from readgaze.files.inputs import Fingerprint, list_input_files, list_input_fingerprints
from readgaze.messages import ReadgazeError
from readgaze.study import Study, load_study
from readgaze.study.study import OPTIONAL, REQUIRED

STORED = ["*.json", "*.safetensors", *(f"{name}.parquet" for name in [*REQUIRED, *OPTIONAL, "responses_*"])]


def several(given: Any) -> list[Any]:
    """An option that may be left out, or given once, or as a list."""
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]


def opened(study: Study | PathLike) -> Study:
    if not isinstance(study, Study | str | os.PathLike):
        raise ReadgazeError(
            f"Expected a study or its folder, not a {type(study).__name__}. Make one with import_study."
        )
    return study if isinstance(study, Study) else load_study(study)


def inputs_of(study: Study, *folders: object) -> list[Path]:
    """What no output may replace: the files that a study was made from, and stored studies and models."""
    stored = [file for folder in paths_among(folders) for pattern in STORED for file in folder.glob(pattern)]
    return [*stored, *list_input_files(study.steps), *map(Fingerprint, list_input_fingerprints(study.steps))]
