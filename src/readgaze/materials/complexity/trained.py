"""A trained complexity model, and its folder."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import safetensors.numpy

from readgaze.arrays import Floats
from readgaze.files import PathLike, as_path, reading_folder, release, write_manifest, writing_folder
from readgaze.materials.complexity.gaze import GazeStage
from readgaze.materials.complexity.ranker import Ranker
from readgaze.materials.complexity.scorer import Scorer

FORMAT_VERSION = 2
KIND = "complexity"
MANIFEST, WEIGHTS, NORMS = f"{KIND}.json", f"{KIND}.safetensors", "word_norms.parquet"
PLAIN = ["language", "pairs", "resources", "features"]  # the fields that JSON holds as they are
FILES = [MANIFEST, WEIGHTS, NORMS]


@dataclass(frozen=True)
class ComplexityModel:
    """What `complexity_train` returns."""

    language: str
    pairs: int  # that it learned from
    resources: dict[str, dict[str, str]]  # the `place` and `version` of its pipeline and encoder
    features: list[str]  # in the order that the ranker expects
    norms: pl.DataFrame | None
    gaze: GazeStage | None
    scorer: Scorer
    ranker: Ranker

    def save(self, folder: PathLike, inputs: Iterable[Path] = ()) -> None:
        arrays = {name: getattr(self.scorer, name) for name in ("usual", "slopes", "steps")}
        arrays |= {"spreads": self.ranker.spreads} | _packed("wording", self.scorer.wording)
        arrays |= _packed("weights", self.ranker.weights)
        arrays |= {"gaze_slopes": self.gaze.slopes, "gaze_intercepts": self.gaze.intercepts} if self.gaze else {}
        about = {name: getattr(self, name) for name in PLAIN}
        about |= {"causes": self.scorer.causes, "word_norms": self.norms is not None, "readgaze": release()}
        with writing_folder(as_path(folder), MANIFEST, inputs) as scratch:
            contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
            (scratch / WEIGHTS).write_bytes(safetensors.numpy.save(contiguous))
            if self.norms is not None:
                self.norms.write_parquet(scratch / NORMS)
            write_manifest(scratch / MANIFEST, FORMAT_VERSION, about)


def load_complexity(folder: PathLike) -> ComplexityModel:
    path = as_path(folder)
    with reading_folder(path, KIND, FORMAT_VERSION, "readgaze complexity train", "complexity model") as about:
        arrays = safetensors.numpy.load((path / WEIGHTS).read_bytes())
        return ComplexityModel(
            **{name: about[name] for name in PLAIN},
            norms=pl.read_parquet((path / NORMS).read_bytes()) if about["word_norms"] else None,
            gaze=GazeStage(arrays["gaze_slopes"], arrays["gaze_intercepts"]) if "gaze_slopes" in arrays else None,
            scorer=Scorer(
                about["causes"], arrays["usual"], arrays["slopes"], _whole("wording", arrays), arrays["steps"]
            ),
            ranker=Ranker(arrays["spreads"], _whole("weights", arrays)),
        )


def _packed(name: str, weights: Floats) -> dict[str, Floats]:
    """Most hashed columns are never met. The last place gives the length."""
    places = np.union1d(np.flatnonzero(weights), [len(weights) - 1])
    return {name: weights[places], f"{name}_places": places.astype(np.int32)}


def _whole(name: str, arrays: dict[str, Floats]) -> Floats:
    return np.bincount(arrays[f"{name}_places"].astype(np.int64), arrays[name]).astype(np.float64)
