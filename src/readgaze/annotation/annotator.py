"""All the features for a table of words on the screen."""

from dataclasses import dataclass

import polars as pl

from readgaze.annotation.cache import by_text
from readgaze.annotation.checks import check_words, mention_frequencies
from readgaze.annotation.columns import FEATURES, TYPES
from readgaze.annotation.gaps import explain_gaps
from readgaze.annotation.holes import with_holes, without_guesses
from readgaze.annotation.lm.settings import Settings
from readgaze.annotation.parsing import parse
from readgaze.annotation.resources import Resources
from readgaze.annotation.running import RunningText, screen_of
from readgaze.annotation.summaries import summarised
from readgaze.annotation.word_classes import WordClasses
from readgaze.gaze.units import whole_mean
from readgaze.messages import Notes
from readgaze.text.lexical import ALPHANUMERIC
from readgaze.text.sentences import surely_ends_sentence
from readgaze.text.typography import CURLY_QUOTES, normalize_typography

DECIMALS = 6
# For an area that holds several words. Its other features are those of its longest word.
POOLED = {
    "frequency": whole_mean(pl.col("frequency")),
    "surprisal": pl.col("surprisal").sum(),
    "syntactic_surprisal": pl.when(pl.col("syntactic_surprisal").count() > 0).then(pl.col("syntactic_surprisal").sum()),
    "entropy": pl.col("entropy").first(),
    "next_entropy": pl.col("next_entropy").last(),
}


@dataclass(frozen=True)
class Annotator:
    resources: Resources
    settings: Settings
    device: str

    def features_of(self, words: pl.DataFrame, questions: list[str], notes: Notes) -> pl.DataFrame:
        """A row for each of the words, which have `text`, `page` and `word`, and stand in reading order.

        `questions` are the texts that are question screens.
        """
        found = self.resources
        check_words(words, found.language)
        screen = with_holes(screen_of(words))
        running = RunningText.of(screen, found.language, found.frequencies)
        plain = running.words.drop("paragraph").with_columns(
            normalize_typography(pl.col("word"), self.settings.revision)
        )
        wholes = self._of_wholes(plain.with_columns(is_question=pl.col("text").is_in(questions)), notes)
        pieces = running.pieces.hstack(wholes.drop("text")[running.pieces["whole"]])
        if {"surprisal", "syntactic-surprisal"}.intersection(found.features):
            pieces = self._scores(pieces, notes)
        names = [name for feature in found.features for name in FEATURES[feature]]
        table = without_guesses(_on_screen(pieces, screen, names), screen, self._by_sentence)
        explain_gaps(table, names, found, notes)
        if "frequency" in names and found.frequencies.listed is None:
            mention_frequencies(table, found.language, notes)
        typed = table.select(pl.col(name).cast(TYPES[name]) for name in names)
        return typed.with_columns(pl.col(pl.Float64).round(DECIMALS))

    @property
    def _by_sentence(self) -> bool:
        return self.settings.context == "sentence"

    @property
    def _classes(self) -> WordClasses:
        assert self.resources.pipeline
        return WordClasses(self.resources.pipeline, self.resources.frequencies)

    def _of_wholes(self, words: pl.DataFrame, notes: Notes) -> pl.DataFrame:
        found, features = self.resources, self.resources.features
        words = words.with_columns(frequency=pl.when("is_word").then(found.frequencies.of(words["word"])))
        if not found.pipeline or not (self._by_sentence or {"syntax", "synonyms", "homonyms"}.intersection(features)):
            words = words.with_columns(pl.col("opens").fill_null(surely_ends_sentence().shift()))
            return words.with_columns(sentence=pl.col("opens").cum_sum().over("text"))
        words = summarised(words.with_columns(*parse(found.pipeline, words)), found.frequencies)
        if found.thesaurus and "synonyms" in features:
            words = words.with_columns(
                more_frequent_synonym=found.thesaurus.more_frequent(words, found.frequencies, notes)
            )
        if "homonyms" in features:
            words = words.with_columns(more_frequent_homonym=self._classes.more_frequent_homonym(words))
        return words

    def _scores(self, pieces: pl.DataFrame, notes: Notes) -> pl.DataFrame:
        found, settings = self.resources, self.settings
        notes.say(f"Surprisal is in bits, {settings}.")
        piece = pl.col("piece")
        if settings.straight_quotes:
            piece = normalize_typography(piece, settings.revision).str.replace_many(CURLY_QUOTES)
        classes = self._classes if "syntactic-surprisal" in found.features else None
        begins = pl.col("whole").is_first_distinct()
        opens = begins & pl.col("opens") if self._by_sentence else pl.col("text").is_first_distinct()

        def work(new: pl.DataFrame) -> pl.DataFrame:
            from readgaze.annotation.lm.network import load_network
            from readgaze.annotation.lm.surprisal import score

            assert found.model
            return score(
                new, load_network(found.model, self.device, settings.revision), settings, found.language.spaced, classes
            )

        key = (found.model, settings, found.language.spaced, classes and classes.settings)
        scores = by_text("surprisal", key, pieces.select("text", piece, "space", "word", opens=opens), work)
        pieces = pieces.hstack(scores)
        of_word = pl.when("is_word").then(pl.col("syntactic_surprisal").first().over("whole"))
        return pieces.with_columns(syntactic_surprisal=of_word) if classes else pieces


def _on_screen(pieces: pl.DataFrame, words: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    rows = pieces
    if pieces["row"].is_duplicated().any():
        pooled = pieces.group_by("row").agg(**{name: value for name, value in POOLED.items() if name in pieces})
        longest = pieces.sort(pl.col("piece").str.count_matches(ALPHANUMERIC), maintain_order=True)
        rows = longest.unique("row", keep="last").drop(*POOLED, strict=False).join(pooled, on="row")
    screen = words.select("text", "word", length=pl.col("word").str.count_matches(ALPHANUMERIC)).with_row_index("row")
    rows = rows.select(
        "row", "is_word", "sentence", *(name for name in names if name not in ("length", "sentence")), spelling="word"
    )
    return screen.join(rows, on="row", how="left", maintain_order="left").drop("row")
