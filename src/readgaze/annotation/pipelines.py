"""Finding a spaCy pipeline by its name or folder, downloading it if need be, and loading it."""

import json
import re
import warnings
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from readgaze.annotation.cache import stamp
from readgaze.files import PathLike, as_path, report_write_errors
from readgaze.files.atomic import create_scratch_directory
from readgaze.io.downloads import Unavailable, cache_folder, download, writable_cache
from readgaze.messages import Notes, ReadgazeError, first_line

if TYPE_CHECKING:
    from spacy.language import Language

TIMEOUT = 120  # seconds for looking a pipeline up


@dataclass(frozen=True)
class Pipeline:
    name: str
    version: str
    language: str
    folder: Path
    stamp: str

    def load(self) -> Language:
        return _loaded(self)

    def check_language(self, code: str) -> None:
        if self.language not in (code, "xx"):
            raise ReadgazeError(
                f"The pipeline {self.name} is for '{self.language}', and the texts are in '{code}'. Change "
                "--pipeline or --language."
            )


def find_pipeline(given: PathLike, notes: Notes) -> Pipeline:
    """A folder, an installed package, or else spaCy's pipeline of that name as conda-forge has it."""
    name, folder = str(given), as_path(given)
    if not folder.is_dir():
        if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
            raise ReadgazeError(f"--pipeline {name} is no folder, and no name such as en_core_web_md. Check it.")
        spec = find_spec(name)
        folder = Path(spec.origin).parent if spec and spec.origin else _downloaded(name, notes)
    inside = (file for depth in range(5) for file in sorted(folder.glob("*/" * depth + "config.cfg")))
    try:
        folder = next(inside).parent
        meta = json.loads((folder / "meta.json").read_text(encoding="utf-8"))
        files = stamp(folder.glob("**/*")) + version("spacy")
        return Pipeline(f"{meta['lang']}_{meta['name']}", meta["version"], meta["lang"], folder, files)
    except StopIteration, OSError, ValueError, KeyError:
        raise ReadgazeError(f"{folder} holds no spaCy pipeline, with config.cfg and meta.json. Check it.") from None


def _downloaded(name: str, notes: Notes) -> Path:
    series = ".".join(version("spacy").split(".")[:2])  # a pipeline fits one minor version of spaCy
    target = cache_folder() / "pipelines" / f"{name}-{series}"
    if target.is_dir():
        return target
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    from rattler.package_streaming import extract

    remedy = f"Install it with `python -m spacy download {name}`, or give --pipeline FOLDER."
    with report_write_errors(target), create_scratch_directory(writable_cache("pipelines")) as scratch:
        try:
            # In a notebook, this thread already has an event loop.
            with ThreadPoolExecutor(1) as thread:
                address, sha256 = thread.submit(asyncio.run, _listed(name, series, Path(scratch))).result()
        except Exception as error:  # Rattler has a type for each cause.
            raise Unavailable(f"Cannot get the spaCy pipeline {name}: {first_line(error)}. {remedy}") from None
        package = download(address, Path(scratch, address.rpartition("/")[2]), sha256, remedy, notes)
        extract(package, Path(scratch, "unpacked"))
        if not target.exists():  # another run may have been faster
            Path(scratch, "unpacked").replace(target)
    return target


async def _listed(name: str, series: str, scratch: Path) -> tuple[str, str]:
    import asyncio

    from rattler import Gateway

    query = Gateway(scratch).query(["conda-forge"], ["noarch"], [f"spacy-model-{name} {series}.*"], recursive=False)
    records = [record for found in await asyncio.wait_for(query, TIMEOUT) for record in found]
    usable = [(record.version, record.url, record.sha256.hex()) for record in records if record.sha256]
    if not (packages := [found for found in usable if found[1].endswith(".conda")]):
        raise LookupError(f"conda-forge has none of that name for spaCy {series}")
    return max(packages)[1:]


@lru_cache(maxsize=3)
def _loaded(pipeline: Pipeline) -> Language:
    import spacy
    from thinc.api import Model, NumpyOps

    try:
        with warnings.catch_warnings(action="ignore"):
            nlp = spacy.load(pipeline.folder)
        probe = nlp("a b.")
    except Exception as error:  # Any component may be missing or broken.
        raise ReadgazeError(
            f"spaCy cannot load {pipeline.folder}: {first_line(error)}. Delete it, or name another --pipeline."
        ) from None
    for annotation, part in {"POS": "parts of speech", "DEP": "dependencies", "LEMMA": "lemmas"}.items():
        if not probe.has_annotation(annotation):
            raise ReadgazeError(f"The pipeline {pipeline.name} gives no {part}. Name another --pipeline.")
    # NumPy's matrix products are faster than those that spaCy brings along.
    ops = NumpyOps(use_blis=False)
    for model in (part.model for _, part in nlp.pipeline if isinstance(getattr(part, "model", None), Model)):  # type: ignore[attr-defined]
        for layer in model.walk():
            layer.ops = ops if layer.ops.name == "numpy" else layer.ops
    return nlp
