"""A study as the models see it: no question screens, no outcomes, and one scanpath per reading of a page."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from readgaze.arrays import Ints
from readgaze.files import PathLike
from readgaze.gaze.missing_values import MeasureCalculator
from readgaze.gaze.overlaps import SECOND
from readgaze.gaze.removals import REASON
from readgaze.gaze.scanpaths import Scanpaths
from readgaze.gaze.stored import ADDITIVE, added_up, word_of
from readgaze.gaze.units import Units
from readgaze.models.annotations import filled, with_annotations
from readgaze.models.targets import find_targets
from readgaze.study import PAGE, READING, Study
from readgaze.text.lexical import lexical_properties
from readgaze.text.typography import TEXT_REVISION, normalize_typography

if TYPE_CHECKING:
    from readgaze.annotation.embeddings import Vectors


class Material:
    def __init__(
        self, study: Study, language: str | None, embeddings: PathLike | None = None, revision: int = TEXT_REVISION
    ) -> None:
        self.study, self.language = study.without_questions(), language
        self.embeddings, self.revision = embeddings, revision
        self.has_fixations = self.study.fixations.height > 0
        # A list recovered from labels holds the words that some reader fixated. Using the skipped ones
        # would make this reader's description depend on who else is in the study.
        complete = ~pl.col("recovered") if "recovered" in study.words.columns else True
        words = lexical_properties(study.words.select(*PAGE, "word", complete=complete), language, revision)
        self.words = with_annotations(words, study)

    @cached_property
    def paths(self) -> Scanpaths:
        """The kept fixations. No saccade leads across one that `clean` dropped."""
        paths = self._calculator.kept.paths
        if self.study.removed_fixations.is_empty():
            return paths
        reasons = self._calculator.recorded_paths.fixations[REASON]
        dropped_counts = (reasons != "merged").fill_null(False).cum_sum().filter(reasons.is_null()).to_numpy()
        return replace(paths, follows=paths.follows & (np.diff(dropped_counts, prepend=0) == 0))

    @cached_property
    def _calculator(self) -> MeasureCalculator:
        # Models credit a fixation in overlapping areas to its first word only.
        fixations, removed = (
            table.drop(SECOND, strict=False) for table in (self.study.fixations, self.study.removed_fixations)
        )
        return MeasureCalculator(Units.of(self.study.words), READING, fixations, removed)

    @cached_property
    def keys(self) -> pl.DataFrame:
        """One row per reading. Its number is the `path` of other tables."""
        if self.has_fixations:
            return self.paths.keys
        return self.study.word_measures.select(READING).unique(maintain_order=True)

    @cached_property
    def annotations(self) -> pl.DataFrame:
        """The columns that `annotate` filled, as it wrote them, beside `complete`. Other words have none."""
        values = self.study.words.select(*filled(self.study), self.words["complete"])
        return values.with_columns(pl.when("complete").then(pl.exclude("complete")).name.keep())

    @cached_property
    def vectors(self) -> Vectors:
        """One for each word, from `embeddings` or else the language's own spaCy pipeline."""
        from readgaze.annotation.embeddings import embed

        words = self.words.with_columns(normalize_typography(pl.col("word"), self.revision))
        return embed(words, self.embeddings, self.language)

    @cached_property
    def targets(self) -> pl.DataFrame:
        return find_targets(self.study.words, self.words, self.language, self.revision)

    def texts_without(self, readings: Ints, words: pl.Expr) -> list[str]:
        """The texts of these readings with a page that has no such words."""
        lacking = self.keys[readings].join(self.words.filter(words), on=PAGE, how="anti")
        return lacking["text"].unique().sort().to_list()

    def measures(self, names: list[str]) -> pl.DataFrame:
        """A row per reading and word, with its `path`, its `row` in the words, and these measures."""
        if not self.has_fixations:
            return self._stored(names)
        paths = self.paths
        return self._calculator.compute_measures(names).with_columns(path=paths.slot_paths(), row=paths.slot_words())

    def _stored(self, names: list[str]) -> pl.DataFrame:
        rows = self.study.word_measures
        rows = rows.with_columns(pl.lit(None, pl.Float64).alias(name) for name in names if name not in rows.columns)
        rows = rows.select(*READING, "word_index", *names, row=word_of(rows, self.study.words)[1])
        paths = self.keys.with_columns(path=np.arange(self.keys.height))
        rows = rows.join(paths, on=READING, maintain_order="left")
        if paths.height == self.study.trials.height:
            return rows
        # A page was shown again: the time adds up, and the first pass stays.
        firsts = [pl.col(name).drop_nulls().first() for name in names if name not in [*ADDITIVE, "skipped"]]
        return rows.group_by("path", "word_index", "row", maintain_order=True).agg(*firsts, *added_up(names))
