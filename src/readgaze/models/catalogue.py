"""From the models and feature sets that a user names to the candidates of a run."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import polars as pl

from readgaze.extras import require
from readgaze.messages import Notes, ReadgazeError, choose, first_line, listing
from readgaze.models.annotations import sources
from readgaze.models.base import Model, Setup
from readgaze.models.cases import Cases
from readgaze.models.kinds import BASELINE_KINDS, KINDS, TWINS, Kind
from readgaze.models.material import Material
from readgaze.models.own import is_own, own_model
from readgaze.study import Study

READER_SUFFIX = "+reader-mean"  # names a baseline to which the reader's offset is added


class Spec(NamedTuple):
    model: str
    features: str

    def with_reader_mean(self) -> Spec:
        return Spec(self.model + READER_SUFFIX, self.features)

    def __str__(self) -> str:
        if self.model.endswith(READER_SUFFIX):
            return f"{Spec(self.model.removesuffix(READER_SUFFIX), self.features)}{READER_SUFFIX}"
        kind = (BASELINE_KINDS | KINDS).get(self.model)
        twin = self.model.removesuffix("-no-gaze").removesuffix("-speed") in TWINS.keys() - {self.model}
        plain = self.features == "all" or twin or (kind and isinstance(kind.features, str))
        return self.model if plain else f"{self.model} ({self.features})"


NO_GAZE, SPEED, READER_MEAN = BASELINES = [Spec(name, str(kind.features)) for name, kind in BASELINE_KINDS.items()]


@dataclass(frozen=True)
class Candidate:
    """A model with its feature set."""

    spec: Spec
    kind: Kind = field(compare=False)
    added: bool = False  # as a baseline, and not asked for

    @classmethod
    def of(cls, spec: Spec) -> Candidate:
        return cls(spec, (BASELINE_KINDS | KINDS)[spec.model])

    def build(self, setup: Setup) -> Model:
        if self.kind.network:
            require("neural", self.spec.model, ["torch"])
        return self.kind.build(self.spec.features, setup)

    def check(self, study: Study) -> None:
        if self.kind.network:
            require("neural", self.spec.model, ["torch"])
        asked = {"linguistic", "reduced"}.intersection(self.spec.features.split("+"))
        if asked and callable(self.kind.features) and not sources(study).keys() - {"frequency"}:
            raise ReadgazeError(
                f"The {min(asked)} features need annotations of words that came from --words or --texts. Run "
                "`readgaze annotate` first, and for a language without defaults give it a --model or a --pipeline."
            )

    def fed(self, cases: Cases, material: Material) -> Cases:
        """The cases with this model's inputs."""
        if self.kind.inputs is None:
            return cases
        if cases.all_read:
            raise ReadgazeError(f"--all-read is for default and its baselines, and not for {self.spec}. Leave it out.")
        if self.kind.all_words and (texts := material.texts_without(cases.reading_rows(), pl.col("complete"))):
            raise ReadgazeError(
                f"{self.spec} needs every word of each page, skipped ones too, and lacks those of {listing(texts, 4)}. "
                "Import with --words or --texts that list them."
            )
        try:
            return replace(cases, inputs=self.kind.inputs(material, cases.readings, self.spec.features))
        except ReadgazeError as error:
            raise ReadgazeError(f"{self.spec} cannot run: {error}") from None


@contextmanager
def blaming(candidate: Candidate) -> Iterator[None]:
    """What goes wrong in a user's own model is theirs to fix."""
    try:
        yield
    except Exception as error:
        if isinstance(error, ReadgazeError) or not candidate.kind.foreign:
            raise
        raise ReadgazeError(
            f"Your model {candidate.spec.model} failed. {type(error).__name__}: {first_line(error)}."
        ) from error


def candidates(models: Sequence[Any], features: Sequence[str], notes: Notes) -> list[Candidate]:
    """Each model with each of the feature sets that it has. One with fixed inputs keeps them, whatever is asked."""
    kinds = _kinds(models or ["default"])
    features = [_as_name(name) for name in features] or ["all"]
    own = {name: _sets(kind, features) for name, kind in kinds.items()}
    choosy = [name for name, kind in kinds.items() if callable(kind.features)]
    for asked in features:
        if choosy and not any(asked in own[name] for name in choosy):
            _refuse(choosy[0], kinds[choosy[0]], asked)
        if not any(_sets(kind, [asked]) for kind in KINDS.values()):
            _refuse("default", KINDS["default"], asked)
    found: dict[Spec, Candidate] = {}
    for name, kind in kinds.items():
        sets = list(own[name].values()) or [kind.features if isinstance(kind.features, str) else "all"]
        if lacking := [asked for asked in features if asked not in [*own[name], "all", *sets] and name in KINDS]:
            notes.say(f"{name} has no feature set {' or '.join(lacking)}, and runs with {' and '.join(sets)}.")
        found |= {Spec(name, used): Candidate(Spec(name, used), kind) for used in sets}
    return list(found.values())


def checked(chosen: list[Candidate], study: Study) -> list[Candidate]:
    for candidate in chosen:
        candidate.check(study)
    return chosen


def _as_name(features: Any) -> str:
    if not isinstance(features, str):
        raise ReadgazeError(f"A feature set is given by its name, such as scanpath, and not as {features!r}.")
    return features


def _kinds(models: Sequence[Any]) -> dict[str, Kind]:
    named, kinds = KINDS | {name: BASELINE_KINDS[name] for name in (NO_GAZE.model, SPEED.model)}, dict[str, Kind]()
    for model in models:
        if not is_own(model):
            name = choose(model.replace("_", "-"), list(named), "model")
            kinds[name] = named[name]
            continue
        own = own_model(model)
        if own.name in kinds | KINDS | BASELINE_KINDS:
            raise ReadgazeError(f"Two models are called {own.name}. Name yours with readgaze.OwnModel(model, name).")
        kinds[own.name] = own.kind()
    return kinds


def _sets(kind: Kind, asked: list[str]) -> dict[str, str]:
    """The proper names of those that it has."""
    found = {}
    for name in asked if callable(kind.features) else []:
        with suppress(ReadgazeError):
            found[name] = kind.features(name)  # type: ignore[operator]
    return found


def _refuse(name: str, kind: Kind, features: str) -> None:
    try:
        kind.features(features)  # type: ignore[operator]
    except ReadgazeError as error:
        raise ReadgazeError(f"{error} These are the sets of {name}.") from None
