"""A vector for each word: static ones from spaCy or a file, or contextual ones from a transformer."""

import re
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

import numpy as np
import polars as pl

from readgaze.annotation.languages import language_of
from readgaze.annotation.lm.hub import WEIGHTS, find_model
from readgaze.annotation.pipelines import find_pipeline
from readgaze.arrays import Singles
from readgaze.extras import require
from readgaze.files import PathLike, as_path, digest
from readgaze.io.vectors import SAMPLE, read_vectors
from readgaze.messages import Notes, ReadgazeError, count, listing

FILE_ENDINGS = {".txt", ".vec", ".bin", ".gz", ".tsv", ".csv", ".zip"}
LEAST_KNOWN = 0.5


@dataclass(frozen=True)
class Vectors:
    values: Singles  # of length 1, and NaN for a word that has none
    source: dict[str, str]  # their `name`, the `place` to find them again, and a `fingerprint` to know them by


def embed(words: pl.DataFrame, source: PathLike | None, language: str | None) -> Vectors:
    notes = Notes()
    if (source := source or language_of(language or "").pipeline) is None:
        raise ReadgazeError(
            f"it needs word vectors, and there are no default ones for the language '{language or 'unknown'}'. Give "
            "--embeddings a word2vec file, a spaCy pipeline or a Hugging Face model."
        )
    path = as_path(source)
    if static := static_vectors(words, source, notes):
        name, files, values = static
    else:
        require("text", "A transformer's embeddings", ["transformers", "torch"])
        from readgaze.annotation.lm.contextual import contextual_vectors

        model = find_model(source, notes, "--embeddings")
        name, files, values = (
            model.name,
            [file for kind in WEIGHTS for file in model.folder.glob(kind)],
            contextual_vectors(words, model),
        )
    _account(words, values, name, notes)
    lengths = np.linalg.norm(values, axis=1, keepdims=True)
    values /= np.where(lengths > 0, lengths, np.nan)
    place = str(path.resolve() if path.exists() else source)
    return Vectors(values, {"name": name, "place": place, "fingerprint": digest(*map(_ends, sorted(files)))})


def static_vectors(words: pl.DataFrame, source: PathLike, notes: Notes) -> tuple[str, list[Path], Singles] | None:
    """The source's name and files, and a row for each `word`. None if it is no file and no spaCy pipeline."""
    path = as_path(source)
    if path.is_file() or path.suffix.lower() in FILE_ENDINGS:
        return path.name, [path], _static(words, read_vectors(path, _forms(words)))
    if not any(path.glob("**/config.cfg")) and not re.fullmatch(r"[a-z]{2,3}_\w+_(sm|md|lg|trf)", str(source)):
        return None
    require("text", "A spaCy pipeline's word vectors", ["spacy"])
    pipeline = find_pipeline(source, notes)
    known = pipeline.load().vocab
    found = {form: np.asarray(known.get_vector(form)) for form in _forms(words) if known.has_vector(form)}
    return pipeline.name, [*pipeline.folder.glob("vocab/vectors")], _static(words, found)


def _ends(path: Path) -> tuple[int, bytes, bytes]:
    """Enough to tell a file of gigabytes from another."""
    with path.open("rb") as file:
        start, size = file.read(SAMPLE), file.seek(0, 2)
        file.seek(max(size - SAMPLE, 0))
        return size, start, file.read()


def _spellings(word: str) -> list[str]:
    bare = re.sub(r"^\W+|\W+$", "", normalize("NFC", word)).replace("’", "'")
    return [bare, bare.lower(), bare.capitalize(), re.split(r"\W", bare.lower())[0]] if bare else [word]


def _forms(words: pl.DataFrame) -> set[str]:
    return {form for word in words["word"].drop_nulls().unique() for form in _spellings(word)}


def _static(words: pl.DataFrame, known: dict[str, Singles]) -> Singles:
    missing = np.full(len(next(iter(known.values()), [0])), np.nan, np.float32)
    types = words["word"].fill_null("").unique().sort()
    table = [next((known[form] for form in _spellings(word) if form in known), missing) for word in types]
    return np.array(table, np.float32)[types.search_sorted(words["word"].fill_null(""))]


def _account(words: pl.DataFrame, values: Singles, name: str, notes: Notes) -> None:
    lacking = words["word"].filter(np.isnan(values[:, 0]))
    examples = listing(lacking.drop_nulls().unique(maintain_order=True), 5)
    if len(lacking) > (1 - LEAST_KNOWN) * words.height:
        raise ReadgazeError(
            f"{name} has no vector for {len(lacking):,} of the {count(words.height, 'word')}, such as {examples}. Give "
            "--embeddings of the study's language: a word2vec file, a spaCy pipeline with vectors, or a transformer."
        )
    unknown = f", with none for {len(lacking):,} of {count(words.height, 'word')} ({examples})" * bool(len(lacking))
    notes.say(f"Word vectors: {name}, {values.shape[1]} dimensions{unknown}.")
