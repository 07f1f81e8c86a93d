"""Finding a language model by its name on Hugging Face or its folder, and downloading it if need be."""

import json
import re
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from readgaze.annotation.cache import stamp
from readgaze.files import PathLike, as_path
from readgaze.io.downloads import Unavailable
from readgaze.messages import Notes, ReadgazeError, first_line

WEIGHTS = ["model*.safetensors", "pytorch_model*.bin"]  # the first that a model has
SMALL_FILES = ["*.json", "*.txt", "*.model"]
# Hub mirrors set HF_HUB_ETAG_TIMEOUT to decades, which overflows the millisecond timeout of poll() in httpcore.
MAX_TIMEOUT_SECONDS = 24 * 3600
VOCABULARIES = ["tokenizer.json", "vocab.*", "*.model"]


@dataclass(frozen=True)
class ModelFiles:
    name: str
    version: str  # the commit, or for a folder a stamp of its files
    folder: Path


def find_model(given: PathLike, notes: Notes, option: str = "--model") -> ModelFiles:
    name, folder = str(given), as_path(given)
    if folder.is_dir():
        if not _is_complete(folder):
            raise ReadgazeError(f"{folder} lacks a model's config.json, weights or tokenizer. Save them all there.")
        return ModelFiles(folder.resolve().name, stamp(folder.glob("*.*")), folder.resolve())
    if not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name, re.ASCII):
        raise ReadgazeError(f"{option} {name} is no folder, and no name such as openai-community/gpt2. Check it.")
    folder = _kept(name) or _downloaded(name, notes, option)
    return ModelFiles(name, folder.name, folder)


def _kept(name: str) -> Path | None:
    """The model in Hugging Face's cache. Its own look-up takes longer to import than a repeated run to work."""
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = Path(HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
    if not (main := repository / "refs" / "main").is_file():
        return None
    folder = repository / "snapshots" / main.read_text().strip()
    return folder if _is_complete(folder) else None


def _is_complete(folder: Path) -> bool:
    def has(patterns: list[str]) -> bool:
        return any(any(folder.glob(pattern)) for pattern in patterns)

    def has_shards(index: Path) -> bool:
        return all((folder / file).exists() for file in json.loads(index.read_bytes())["weight_map"].values())

    indexes = list(folder.glob("*.index.json"))
    whole = any(map(has_shards, indexes)) if indexes else has(WEIGHTS)
    return whole and has(["config.json"]) and has(VOCABULARIES)


def _downloaded(name: str, notes: Notes, option: str) -> Path:
    from huggingface_hub import constants, list_repo_files, snapshot_download

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, MAX_TIMEOUT_SECONDS)
    try:
        files = [file for file in list_repo_files(name) if "/" not in file]
        weights = [pattern for pattern in WEIGHTS if any(fnmatch(file, pattern) for file in files)][:1]
        notes.say(f"Downloading the language model {name}")
        # The weights come last, so that a folder which has them has everything.
        for patterns in filter(None, (SMALL_FILES, weights)):
            folder = Path(str(snapshot_download(name, allow_patterns=patterns, ignore_patterns="*/*")))
    except Exception as error:  # The hub and its HTTP client each raise their own types.
        raise Unavailable(
            f"Cannot get the language model {name} from Hugging Face: {first_line(error)}. Check the name and the "
            f"connection, or run `hf download {name} --local-dir FOLDER` elsewhere and give {option} FOLDER."
        ) from None
    if not _is_complete(folder):
        raise ReadgazeError(f"{name} has no PyTorch weights, or no tokenizer. Give {option} another.")
    return folder
