"""From the words of plain texts to tokens with their roles."""

from dataclasses import dataclass

import polars as pl

from readgaze.annotation.checks import FEWEST_COMMON, check_words
from readgaze.annotation.frequencies import Frequencies
from readgaze.annotation.languages import Language, language_of
from readgaze.annotation.pipelines import Pipeline, find_pipeline
from readgaze.annotation.running import RunningText, screen_of
from readgaze.annotation.trees import trees
from readgaze.extras import require
from readgaze.files import PathLike
from readgaze.materials.metrics.roles import with_roles
from readgaze.messages import Notes, ReadgazeError
from readgaze.text.lexical import language_code
from readgaze.text.typography import TEXT_REVISION, normalize_typography


@dataclass(frozen=True)
class Parser:
    language: Language
    pipeline: Pipeline
    revision: int = TEXT_REVISION

    @property
    def frequencies(self) -> Frequencies:
        return Frequencies(self.language.code, revision=self.revision)

    @classmethod
    def of(cls, language: str | None, given: PathLike | None, notes: Notes) -> Parser:
        if not language:
            raise ReadgazeError("Say which language the texts are in, such as --language en, de or pt.")
        spoken = language_of(language_code(language, notes) or "")
        if not (name := given or spoken.pipeline):
            raise ReadgazeError(f"'{spoken.code}' has no default spaCy pipeline. Name one with --pipeline.")
        require("text", "A spaCy pipeline", ["spacy"])
        pipeline = find_pipeline(name, notes)
        pipeline.check_language(spoken.code)
        notes.say(f"Language: {spoken.code}, with {pipeline.name} {pipeline.version}")
        return cls(spoken, pipeline)

    def running(self, words: pl.DataFrame) -> pl.DataFrame:
        """The words as they are parsed, with those that a line break cut in two made whole."""
        check_words(words, self.language)
        return RunningText.of(screen_of(words), self.language, self.frequencies).words

    def check_language(self, zipf: pl.Series, notes: Notes) -> None:
        """`zipf` are the frequencies of the texts' words."""
        if zipf.count() >= 30 and (zipf > 5).sum() < FEWEST_COMMON * zipf.count():
            notes.warn(f"few of the words are common in '{self.language.code}'. Check --language.")

    def parse_trees(self, running: pl.DataFrame) -> pl.DataFrame:
        """Return a row per token of `running`, parsed with normalised typography."""
        return trees(self.pipeline, running.with_columns(normalize_typography(pl.col("word"), self.revision)))

    def tokens(self, running: pl.DataFrame) -> pl.DataFrame:
        return with_roles(self.parse_trees(running))
