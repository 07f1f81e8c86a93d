"""Zipf frequencies, from wordfreq or from the user's own list."""

from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version

import polars as pl

from readgaze.annotation.cache import by_word
from readgaze.files import digest
from readgaze.io.frequency_lists import lookup_form
from readgaze.text.lexical import has_frequencies, zipf_frequencies
from readgaze.text.typography import TEXT_REVISION


@dataclass(frozen=True)
class Frequencies:
    language: str
    listed: pl.DataFrame | None = None  # `word` and `zipf`
    name: str = "wordfreq"
    revision: int = TEXT_REVISION

    @cached_property
    def version(self) -> str:
        return version("wordfreq") if self.listed is None else digest(self.listed.write_csv())[:12]

    def covers_language(self) -> bool:
        return self.listed is not None or self.of(pl.Series(["a"])).count() > 0

    def of(self, words: pl.Series) -> pl.Series:
        """Empty where the user's list lacks the word, or wordfreq the language."""
        if self.listed is not None:
            return lookup_form(words).replace_strict(self.listed["word"], self.listed["zipf"], default=None)
        settings = (self.language, self.version, self.revision)
        return by_word("frequency", settings, words, lambda new: zipf_frequencies(new, self.language, self.revision))

    def commonest(self, number: int) -> pl.DataFrame:
        """`word` and `zipf`. A user's list may hold only the study's words, so it comes second here."""
        import wordfreq

        if self.listed is not None and not has_frequencies(self.language):
            return self.listed.sort("zipf", descending=True, maintain_order=True).head(number)
        words = wordfreq.top_n_list(self.language, number)
        return pl.DataFrame({"word": words, "zipf": zipf_frequencies(words, self.language, self.revision)})
