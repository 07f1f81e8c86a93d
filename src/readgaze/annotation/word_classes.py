"""How likely a word is to be of each part of speech, before any context is seen.

No tagged corpus is needed: the pipeline tags the word alone, and among common words that are drawn at random.
"""

import zlib
from dataclasses import dataclass

import numpy as np
import polars as pl

from readgaze.annotation.cache import by_word
from readgaze.annotation.columns import FUNCTION, SIMPLE_POS
from readgaze.annotation.frequencies import Frequencies
from readgaze.annotation.pipelines import Pipeline
from readgaze.annotation.tokens import for_parser
from readgaze.arrays import Floats
from readgaze.messages import progress

# A name and a noun take the same place in a sentence, and a capital alone would tell them apart.
CLASSES = ["NOUN", "VERB", "ADJ", "ADV", "ADP", "AUX", "CCONJ", "DET", "INTJ", "NUM", "PART", "PRON", "SCONJ", "X"]
PLACE = {name: at for at, name in enumerate(CLASSES)} | {"PROPN": 0}
KINDS = SIMPLE_POS | {"AUX": "V"}  # the two uses of "have" are one word
COMMON_WORDS = 5_000
CONTEXTS = 8
DOUBT = 0.005  # the share that is spread over all classes, so that none is ever impossible
MOSTLY = 0.75


@dataclass(frozen=True)
class WordClasses:
    pipeline: Pipeline
    frequencies: Frequencies

    @property
    def settings(self) -> tuple[object, ...]:
        return self.pipeline, self.frequencies.language, self.frequencies.version, self.frequencies.revision

    def of(self, words: pl.Series) -> Floats:
        """A row of probabilities for each word, by its first token: the "did" of "didn't"."""
        types = words.unique()
        bare = for_parser(pl.lit(types), self.pipeline.language).str.replace_all(r"^\W+|\W+$", "")
        forms = words.replace_strict(types, pl.select(bare).to_series())
        shares: Floats = by_word("classes", self.settings, forms, self._tagged).to_numpy()
        return shares

    def common(self) -> tuple[list[str], Floats, Floats]:
        """The commonest words, with and without a capital, their frequencies, and their classes."""
        listed = self.frequencies.commonest(COMMON_WORDS).filter(pl.col("word").str.contains(r"^\w+$"))
        words = pl.concat([listed["word"], listed["word"].str.to_titlecase()])
        return (
            words.to_list(),
            np.tile(10 ** listed["zipf"].to_numpy(), 2),
            self.of(words) * (1 - DOUBT) + DOUBT / len(CLASSES),
        )

    def more_frequent_homonym(self, words: pl.DataFrame) -> pl.Series:
        """For parsed words: whether the same spelling is mostly a word of another class, as "man" in "to man"."""
        token, pos = pl.col("main_token"), pl.col("pos")
        plain = pl.when(pl.col("opens") & (pl.col("simple_pos") != "N")).then(token.str.to_lowercase()).otherwise(token)
        shares = self.of(words.select(plain).to_series())
        kinds = np.array([KINDS.get(name, FUNCTION) for name in CLASSES])
        own = words["pos"].replace_strict(KINDS, default=FUNCTION)
        other = [
            (shares @ (kinds == kind) >= MOSTLY) & (own != kind).to_numpy() for kind in {*KINDS.values(), FUNCTION}
        ]
        found = pl.lit(pl.Series(np.any(other, axis=0))) & ~pos.is_in(["PROPN", "NUM"])
        return words.select(pl.when("is_word").then(found)).to_series()

    def _tagged(self, forms: list[str]) -> pl.Series:
        from spacy.tokens import Doc

        nlp, common = self.pipeline.load(), self.frequencies.commonest(COMMON_WORDS)
        common = common.filter(pl.col("word").str.contains(r"^\p{L}+$"))
        neighbours, reach = common["word"].to_list(), np.cumsum(10 ** common["zipf"].to_numpy())

        def documents(form: str) -> list[Doc]:
            word = nlp.tokenizer(form or "-")[0].text
            draws = np.random.default_rng(zlib.crc32(word.encode())).random(CONTEXTS + 1) * reach[-1]
            row = [word] * (2 * CONTEXTS + 1)
            row[::2] = [neighbours[at] for at in np.searchsorted(reach, draws)]
            return [Doc(nlp.vocab, [word]), Doc(nlp.vocab, row)]

        unneeded = [name for name in nlp.pipe_names if name in ("parser", "ner", "lemmatizer", "senter")]
        steps = progress(forms, "Learning word classes")
        tagged = nlp.pipe((doc for form in steps for doc in documents(form)), disable=unneeded, batch_size=128)
        shares = np.zeros((len(forms), len(CLASSES)))
        for at, doc in enumerate(tagged):
            places = list(doc)[1::2] or list(doc)
            for token in places:
                shares[at // 2, PLACE.get(token.pos_, -1)] += 0.5 / len(places)
        return pl.Series("shares", shares)
