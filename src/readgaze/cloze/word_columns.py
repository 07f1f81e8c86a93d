"""What the norms say of a word without asking anyone: its frequency, and a language model's probability."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from readgaze.annotation.cache import by_text
from readgaze.annotation.frequencies import Frequencies
from readgaze.annotation.languages import Language
from readgaze.annotation.lm.hub import ModelFiles
from readgaze.annotation.lm.settings import Settings
from readgaze.cloze.columns import FREQUENCIES
from readgaze.files import paths_among
from readgaze.io.frequency_lists import read_frequencies
from readgaze.io.tables import Source
from readgaze.messages import Notes, ReadgazeError, count, listing
from readgaze.text.spacing import find_attached_words
from readgaze.text.typography import TEXT_REVISION, normalize_typography

PAPERS_LISTS = {name.split("_")[1].casefold(): name.split("_")[1] for name in FREQUENCIES}


def named_lists(given: Mapping[str, Source] | Sequence[Source]) -> dict[str, Source]:
    """From NAME=FILE. A file alone is named after itself."""
    pairs = list(given.items() if isinstance(given, Mapping) else map(_named, given))
    lists = {PAPERS_LISTS.get(name.casefold(), re.sub(r"\W+", "_", name)): source for name, source in pairs}
    if len(lists) < len(pairs):
        raise ReadgazeError("Two frequency lists have the same name. Give each as --frequencies NAME=FILE.")
    return lists


def _named(source: Source) -> tuple[str, Source]:
    paths = paths_among([source])
    if paths and not paths[0].exists() and (parts := re.fullmatch(r"([\w -]+)=(.+)", str(source))):
        return parts[1], Path(parts[2])
    return paths[0].name.partition(".")[0] if paths else "list", source


def read_lists(language: str, lists: dict[str, Source], notes: Notes) -> dict[str, Frequencies]:
    read = {name: read_frequencies(source, notes) for name, source in lists.items()}
    own = {name: Frequencies(language, listed, origin) for name, (origin, listed) in read.items()}
    return {"wordfreq": Frequencies(language)} | own


def frequency_columns(words: pl.Series, lists: dict[str, Frequencies], notes: Notes) -> list[pl.Series]:
    columns = []
    for name, frequencies in lists.items():
        zipf = frequencies.of(words).cast(pl.Float64).replace(0, None)
        per_million = (10 ** (zipf - 3)).round_sig_figs(6)
        columns += [per_million.alias(f"Freq_{name}_fpm"), zipf.alias(f"Freq_{name}_log")]
        if len(lacking := words.filter(zipf.is_null()).drop_nulls()):
            examples = listing(lacking.unique(maintain_order=True), 4)
            notes.say(f"No frequency in {name} for {count(len(lacking), 'word')}: {examples}.")
    return columns


def model_columns(words: pl.DataFrame, model: ModelFiles, language: Language, straight_quotes: bool) -> list[pl.Series]:
    """Cloze probability ignores punctuation, so the signs around a word are scored apart from it."""
    is_attached = find_attached_words(words.select(text="Text_ID", word="Word"), language.code)
    parts = (normalize_typography(pl.col("Word")) if straight_quotes else pl.col("Word")).str.extract_groups(
        r"^(\W*)(.*?)(\W*)$"
    )
    pieces = (
        words.select(text="Text_ID", piece=pl.concat_list(parts.struct[at] for at in range(3)), part=[0, 1, 2])
        .with_row_index("row")
        .explode("piece", "part")
        .filter(pl.col("piece") != "")
        .with_columns(
            space=pl.col("row").is_first_distinct() & ~pl.lit(is_attached).gather(pl.col("row")) & language.spaced,
            opens=pl.col("text").is_first_distinct(),
        )
    )
    settings = Settings(
        "text", whitespace_correction=True, straight_quotes=straight_quotes, window=None, revision=TEXT_REVISION
    )

    def work(new: pl.DataFrame) -> pl.DataFrame:
        from readgaze.annotation.lm.network import load_network
        from readgaze.annotation.lm.surprisal import score

        return score(new, load_network(model, "cpu", settings.revision), settings, language.spaced, None)

    scored = by_text("surprisal", (model, settings, language.spaced), pieces.drop("row", "part"), work)
    own = pieces.with_columns(scored["surprisal"]).filter(part=1)
    bits = pl.Series([None] * words.height, dtype=pl.Float64).scatter(own["row"], own["surprisal"])
    return [(2**-bits).round_sig_figs(6).alias("LM_Probability"), (bits * math.log10(2)).alias("LM_Surprisal")]
