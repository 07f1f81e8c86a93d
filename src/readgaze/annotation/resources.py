"""Which pipeline, model, thesaurus and frequencies a run uses, and so which features it can give."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from typing import Any

from readgaze.annotation.columns import FEATURES
from readgaze.annotation.frequencies import Frequencies
from readgaze.annotation.languages import Language
from readgaze.annotation.lm.hub import ModelFiles, find_model
from readgaze.annotation.lm.settings import Settings
from readgaze.annotation.pipelines import Pipeline, find_pipeline
from readgaze.annotation.thesauri import Synonyms, default_synonyms, named_synonyms
from readgaze.extras import require
from readgaze.files import PathLike
from readgaze.io.downloads import Unavailable
from readgaze.io.frequency_lists import read_frequencies
from readgaze.io.tables import Source
from readgaze.messages import Notes, ReadgazeError, choose, listing

# Each kind of resource is also the option that names it.
NEEDS = {
    "lexical": set(),
    "surprisal": {"model"},
    "syntactic-surprisal": {"model", "pipeline", "frequencies"},
    "syntax": {"pipeline"},
    "synonyms": {"pipeline", "thesaurus", "frequencies"},
    "homonyms": {"pipeline", "frequencies"},
}
LIBRARIES = {"pipeline": ["spacy"], "model": ["transformers", "torch"]}
WHAT = {
    "pipeline": "spaCy pipeline",
    "model": "language model",
    "thesaurus": "thesaurus",
    "frequencies": "frequency list",
}


def feature_sets(names: list[str]) -> list[str] | None:
    """The sets that are named, or None for all that can be had."""
    chosen = [choose(part, ["all", *FEATURES], "feature set") for part in re.split("[+,]", "+".join(names))]
    return None if "all" in chosen else [feature for feature in FEATURES if feature in chosen]


@dataclass(frozen=True)
class Named:
    """What the user chose in place of the language's own."""

    pipeline: PathLike | None = None
    model: PathLike | None = None
    thesaurus: PathLike | None = None
    frequencies: Source | None = None


@dataclass
class Resources:
    language: Language
    frequencies: Frequencies
    pipeline: Pipeline | None = None
    model: ModelFiles | None = None
    thesaurus: Synonyms | None = None
    wanted: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)  # by kind, why a default is not to be had
    unnamed: list[str] = field(default_factory=list)  # the kinds that have no default for the language

    @property
    def features(self) -> list[str]:
        """The feature sets that can be computed."""
        return [feature for feature in self.wanted if feature not in self._without([*self.failed, *self.unnamed])]

    def _without(self, kinds: list[str]) -> list[str]:
        return [feature for feature in self.wanted if NEEDS[feature].intersection(kinds)]

    def columns_without(self, kinds: list[str]) -> list[str]:
        """The wanted columns that cannot be computed without these kinds of resource."""
        return [name for feature in self._without(kinds) for name in FEATURES[feature]]

    def versions(self) -> dict[str, dict[str, str]]:
        """The name and version of all that is in use."""
        used = {kind: found for kind in WHAT if (found := getattr(self, kind)) and kind not in self.unnamed}
        versions = {kind: {"name": found.name, "version": found.version} for kind, found in used.items()}
        libraries = (name for kind in used for name in LIBRARIES.get(kind, []))
        return versions | {name: {"name": name, "version": version(name)} for name in libraries}

    def say_what_is_missing(self, notes: Notes) -> None:
        for kind in self.unnamed:
            if sets := self._without([kind]):
                notes.say(f"'{self.language.code}' has no default {WHAT[kind]}. Give --{kind} for {listing(sets)}.")
        for kind, reason in self.failed.items():
            lost = listing(self.columns_without([kind]), 4) or "The parser's sentences"
            notes.warn(f"{lost} could not be computed. {reason}")


def gather(language: Language, asked: list[str] | None, settings: Settings, named: Named, notes: Notes) -> Resources:
    """What the user asked for by name must be there. A default that is not only leaves its columns empty."""
    frequencies = replace(_frequencies(language, named.frequencies, notes), revision=settings.revision)
    found = Resources(language, frequencies, wanted=asked or list(FEATURES))
    required = {kind for feature in asked or [] for kind in NEEDS[feature]}
    if not found.frequencies.covers_language():
        found.unnamed.append("frequencies")

    def get[T](kind: str, default: Any, find: Callable[[Any], T], also: bool = False) -> T | None:
        if not also and not any(kind in NEEDS[feature] for feature in found.wanted):
            return None
        if not (choice := getattr(named, kind) or default):
            found.unnamed.append(kind)
            return None
        require(
            "text",
            f"A {WHAT[kind]}",
            LIBRARIES.get(kind, []),
            "Length and frequency alone come with --features lexical.",
        )
        try:
            return find(choice)
        except Unavailable as error:
            if getattr(named, kind) or kind in required:
                raise
            found.failed[kind] = str(error)
            return None

    found.model = get("model", language.model, lambda name: find_model(name, notes))
    splits = settings.context == "sentence" and found.model is not None
    found.pipeline = get("pipeline", language.pipeline, lambda name: find_pipeline(name, notes), splits)
    find = named_synonyms if named.thesaurus else lambda source: default_synonyms(source, notes)
    found.thesaurus = get("thesaurus", language.thesaurus, find)
    _check(found, required)
    used = ", ".join(f"{entry['name']} {entry['version'][:12]}" for entry in found.versions().values())
    notes.say(f"Language: {language.code}" + f", with {used}" * bool(used))
    return found


def _check(found: Resources, required: set[str]) -> None:
    code = found.language.code
    if kinds := [kind for kind in found.unnamed if kind in required]:
        raise ReadgazeError(f"'{code}' has no default {WHAT[kinds[0]]}. Name one with --{kinds[0]}.")
    if found.pipeline:
        found.pipeline.check_language(code)


def _frequencies(language: Language, source: Source | None, notes: Notes) -> Frequencies:
    if source is None:
        return Frequencies(language.code)
    name, listed = read_frequencies(source, notes)
    return Frequencies(language.code, listed, name)
