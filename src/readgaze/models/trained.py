"""A fitted model with what it predicts and how well, saved as JSON and safetensors."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import safetensors.numpy

from readgaze.files import PathLike, as_path, reading_folder, write_manifest, writing_folder
from readgaze.messages import ReadgazeError
from readgaze.models.base import Setup, State, Storable
from readgaze.models.catalogue import Candidate, Spec, blaming
from readgaze.models.feature_shift import FeatureMoments, recover_feature_moments
from readgaze.models.features import TEXT_PROPERTIES
from readgaze.models.own import estimator_kind, own_model
from readgaze.models.skops_migration import migrate_skops_archive
from readgaze.models.task import Target
from readgaze.models.training_overlap import TrainingHashes

FORMAT_VERSION = 5
FIRST_PROPERTIES = ["words", "length", "frequency", "punctuation"]  # version 1 does not name its text properties
# The fields that JSON holds as they are.
PLAIN = [
    *("questions", "annotations", "page_words", "inputs", "embeddings", "bands"),
    *("feature_moments", "medians", "input_fingerprints"),
]
MANIFEST = "model.json"
WEIGHTS = "weights.safetensors"
HASH_PREFIX = "training_hashes/"  # of the arrays that are not the estimator's


@dataclass(frozen=True, repr=False, eq=False)
class TrainedModel:
    """It holds readers' ids and data only as hashes, unless it is a user's estimator that keeps its training rows."""

    candidate: Candidate
    target: Target
    language: str | None
    estimator: Storable
    accuracy: pl.DataFrame  # cross-validated, in the layout of results.csv
    trained_on: dict[str, int]  # the study's size and its `preparation`
    vocabulary: dict[str, list[str]]  # of each training text, to tell it from another with its id
    questions: dict[str, list[str]]
    annotations: dict[str, str]  # what made those that the training study had
    page_words: list[float]  # the mean and standard deviation of the logarithm of a page's number of words
    inputs: list[str]  # the columns that it was given, unless it is `default`
    embeddings: dict[str, str]
    bands: dict[str, dict[str, list[float]]]  # by split, the intervals of its predictions
    feature_moments: FeatureMoments
    medians: dict[str, float]  # the threshold of each training text under --above text-median
    training_hashes: TrainingHashes | None  # None up to format version 4
    input_fingerprints: list[str]  # of the files that the training study came from, which no output may replace

    @property
    def name(self) -> str:
        return self.candidate.spec.model

    def __repr__(self) -> str:
        return f"<TrainedModel {self.name}: {self.target}>"

    def save(self, folder: PathLike, inputs: Iterable[Path] = ()) -> None:
        hashes = asdict(self.training_hashes) if self.training_hashes else {}
        arrays: dict[str, Any] = {HASH_PREFIX + name: array for name, array in hashes.items()}
        kind = self.candidate.kind
        with blaming(self.candidate):
            state = self.estimator.state()
        manifest = {
            **self.candidate.spec._asdict(),
            "own": ("network" if kind.network else "estimator") if kind.foreign else None,
            "target": asdict(self.target),
            "language": self.language,
            "trained_on": self.trained_on,
            "accuracy": self.accuracy.to_dicts(),
            "estimator": _without_arrays(state, "", arrays),
            "text_properties": TEXT_PROPERTIES,
            **{name: getattr(self, name) for name in PLAIN},
            "vocabulary": {text: " ".join(words) for text, words in self.vocabulary.items()},
        }
        with writing_folder(as_path(folder), MANIFEST, inputs) as scratch:
            (scratch / WEIGHTS).write_bytes(safetensors.numpy.save(arrays))
            write_manifest(scratch / MANIFEST, FORMAT_VERSION, manifest)


def _without_arrays(state: State, prefix: str, arrays: dict[str, Any]) -> State:
    """The part of a state that JSON can hold. The arrays move to `arrays`, under dotted names."""
    rest = {}
    for name, value in state.items():
        if isinstance(value, np.ndarray):
            arrays[prefix + name] = np.array(value, order="C")
        else:
            rest[name] = _without_arrays(value, f"{prefix}{name}.", arrays) if isinstance(value, dict) else value
    return rest


def _with_arrays(state: State, arrays: dict[str, Any]) -> State:
    for dotted, array in arrays.items():
        *parents, name = dotted.split(".")
        place = state
        for parent in parents:
            place = place[parent]
        place[name] = array
    return state


def _for_all_properties(norms: State, stored: list[str]) -> State:
    """A text property that the model did not know gets no weight. The conditions follow the properties."""
    known = [TEXT_PROPERTIES.index(name) for name in stored]
    places = [*known, *range(len(TEXT_PROPERTIES), len(TEXT_PROPERTIES) + len(norms["conditions"]))]
    wider = {}
    for name in ("centre", "spread", "slopes"):
        wider[name] = np.zeros((len(TEXT_PROPERTIES) + len(norms["conditions"]), *norms[name].shape[1:]))
        wider[name][places] = norms[name]
    return wider


def _migrated(manifest: dict[str, Any]) -> dict[str, Any]:
    """The manifest in the current format. Versions 1 and 2 hold only `default` and its baselines."""
    state, manifest = manifest["estimator"], {"bands": {}, "medians": {}, "input_fingerprints": []} | manifest
    manifest["target"].setdefault("all_read", False)
    if "skops" in state and manifest["format_version"] < 5:
        state["skops"] = np.frombuffer(migrate_skops_archive(state["skops"].tobytes()), np.uint8)
    if "norms" not in state:
        return manifest
    state.setdefault("all_read", False)
    for norms in (state["norms"], state["link"]["base"]):
        norms |= _for_all_properties(norms, manifest.get("text_properties", FIRST_PROPERTIES))
    page_words = [float(state["norms"][name][0]) for name in ("centre", "spread")]
    newer: dict[str, Any] = {"own": None, "page_words": page_words, "inputs": [], "embeddings": {}, "annotations": {}}
    return newer | {"features": manifest["accuracy"][0]["features"]} | manifest


def _candidate(manifest: dict[str, Any], code: Any, folder: Path) -> Candidate:
    """A model's folder never says what code to run. The user does."""
    spec, own = Spec(manifest["model"], manifest["features"]), manifest["own"]
    if code is None and own != "network":
        return Candidate(spec, estimator_kind(None)) if own else Candidate.of(spec)
    if not own:
        raise ReadgazeError(f"{folder} is readgaze's own {spec.model}. Leave out --code.")
    if code is None or (kind := own_model(code).kind()).network != (own == "network"):
        raise ReadgazeError(
            f"{folder} holds what your {own} {spec.model} learned, and no code. Name that with --code FILE.py:NAME, "
            "or in Python with code=."
        )
    return Candidate(spec, kind)


def load_model(folder: PathLike, code: Any = None) -> TrainedModel:
    """Open a model that `train` or `TrainedModel.save` wrote. For your own, `code` is what `train` got as `model`."""
    path = as_path(folder)
    with reading_folder(path, "model", FORMAT_VERSION, "readgaze train") as stored:
        arrays = safetensors.numpy.load((path / WEIGHTS).read_bytes())
        hashes = {key.removeprefix(HASH_PREFIX): arrays.pop(key) for key in [*arrays] if key.startswith(HASH_PREFIX)}
        _with_arrays(stored["estimator"], arrays)
        manifest = _migrated(stored)
        candidate = _candidate(manifest, code, path)
        estimator = candidate.build(Setup(alone=True))
        assert isinstance(estimator, Storable)
        with blaming(candidate):
            estimator.restore(manifest["estimator"])
        if "feature_moments" not in manifest:
            manifest["feature_moments"] = recover_feature_moments(estimator)
        return TrainedModel(
            candidate,
            Target(**manifest["target"]),
            manifest["language"],
            estimator,
            pl.DataFrame(manifest["accuracy"], infer_schema_length=None),
            manifest["trained_on"],
            {text: words.split() for text, words in manifest["vocabulary"].items()},
            **{name: manifest[name] for name in PLAIN},
            training_hashes=TrainingHashes(**hashes) if hashes else None,
        )
