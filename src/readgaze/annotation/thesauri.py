"""Whether a word has a more frequent synonym, by WordNet, OpenThesaurus, a LibreOffice thesaurus or a plain list."""

import hashlib
import re
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from readgaze.annotation.cache import by_word
from readgaze.annotation.columns import FUNCTION
from readgaze.annotation.frequencies import Frequencies
from readgaze.annotation.languages import Thesaurus
from readgaze.files import PathLike, as_path, report_write_errors
from readgaze.files.atomic import create_scratch_directory
from readgaze.io.decoding import decode_text, open_binary, read_bytes
from readgaze.io.downloads import Unavailable, cache_folder, download, writable_cache
from readgaze.messages import Notes, ReadgazeError

WORDNET = {"data.noun": "N", "data.verb": "V", "data.adj": "A", "data.adv": "A"}
FEW_LEMMAS = 10
OPENTHESAURUS = "openthesaurus.txt"
PACKED = (".zip", ".tar.gz")
SYNONYMS = pl.List(pl.Struct({"synonym": pl.String, "of_class": pl.String}))


@dataclass(frozen=True)
class Synonyms:
    name: str
    version: str
    files: tuple[Path, ...]

    def more_frequent(self, words: pl.DataFrame, frequencies: Frequencies, notes: Notes) -> pl.Series:
        """For parsed words: whether a one-word synonym of any of the lemma's senses is more frequent than it."""
        lemmas = words.select("term", "simple_pos", "lemma_frequency").with_row_index()
        types = lemmas.unique(["term", "simple_pos"], maintain_order=True)
        pairs = types.with_columns(found=by_word("synonyms", self.version, types["term"], self._look_up))
        listed = pairs.filter(pl.col("simple_pos") != FUNCTION)["found"].list.len() > 0
        if len(listed) >= FEW_LEMMAS and listed.sum() < len(listed) / 5:
            notes.warn(f"{self.name} has synonyms for only {listed.sum():,} of {len(listed):,} content lemmas.")
        pairs = pairs.explode("found").unnest("found")
        fits = pl.col("of_class").is_null() | (pl.col("of_class") == pl.col("simple_pos"))
        commoner = fits & (frequencies.of(pairs["synonym"]) > pl.col("lemma_frequency"))
        answers = pairs.with_columns(found=commoner).group_by("term", "simple_pos").agg(pl.col("found").any())
        found = lemmas.join(answers, on=["term", "simple_pos"], how="left", maintain_order="left")
        return found.select(
            pl.when(pl.col("lemma_frequency").is_not_null()).then(pl.col("found").fill_null(False))
        ).to_series()

    def _look_up(self, terms: list[str]) -> pl.Series:
        wanted, found = set(terms), defaultdict[str, set[tuple[str, str | None]]](set)
        senses = 0
        for file in self.files:
            for heads, members in _senses(file):
                senses += len(members) > 1
                for head in wanted.intersection(heads):
                    found[head] |= {(word, WORDNET.get(file.name)) for word in members if word.isalpha()}
        if not senses:
            raise ReadgazeError(f"{self.files[0]} lists no synonyms. Put each set on a line, with ; between its words.")
        lists = [[{"synonym": a, "of_class": b} for a, b in found[term] if a != term] for term in terms]
        return pl.Series("found", lists, SYNONYMS)


def _senses(file: Path) -> Iterator[tuple[list[str], list[str]]]:
    """The words that have each sense, and their synonyms. Remarks in brackets are left out."""
    text = re.sub(r" ?\([^()\n|]*\) ?", "", _without_relations(decode_text(read_bytes(file), file)).lower())
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
    if file.name in WORDNET:
        for fields in (line.split(" ") for line in lines if line[0].isdigit()):
            words = fields[4 : 4 + 2 * int(fields[3], 16) : 2]
            yield words, words
    elif len(lines) > 1 and re.fullmatch(r"[^|]+\|\d+", lines[1]):  # LibreOffice: a word, then a line per sense
        head = ""
        for first, *rest in (line.split("|") for line in lines[1:]):
            if len(rest) == 1 and rest[0].isdigit():
                head = first
            else:
                yield [head], [head, *rest]
    else:
        for line in lines:
            words = [word.strip(' "') for word in re.split(";" if ";" in line else "[,\t]", line)]
            yield words, words


def _without_relations(text: str) -> str:
    """LibreOffice also lists broader and opposite words, which are no synonyms."""
    return re.sub(r"\|[^|\n(]+\((?:\w+ term|antonym|Antonym|Oberbegriff|Unterbegriff)\)", "", text)


def named_synonyms(given: PathLike, name: str = "") -> Synonyms:
    path = as_path(given)
    files = [file for part in WORDNET for file in sorted(path.glob(f"**/{part}"))] if path.is_dir() else [path]
    files = files or sorted(path.glob(OPENTHESAURUS))
    if not files:
        raise ReadgazeError(f"The folder {path} holds no WordNet, with data.noun. Give --thesaurus a file.")
    checksum = hashlib.sha256()
    for file in files:
        with open_binary(file) as content:
            hashlib.file_digest(content, lambda: checksum)
    return Synonyms(name or path.name, checksum.hexdigest()[:12], tuple(files))


def default_synonyms(source: Thesaurus, notes: Notes) -> Synonyms:
    """The system's copy, or else its makers'."""
    file = source.address.rpartition("/")[2]
    kept = cache_folder() / "thesauri" / file
    found = next((path for path in (kept, Path(source.installed)) if path.exists()), None)
    if found is None:
        remedy = f"Install it with `apt install {source.package}`, or get it elsewhere and give --thesaurus FILE."
        with report_write_errors(kept), create_scratch_directory(writable_cache("thesauri")) as scratch:
            found = download(source.address, Path(scratch, file), source.sha256, remedy, notes)
            if file.endswith(PACKED):
                try:
                    found = _unpacked(found, Path(scratch, "unpacked"))
                except KeyError, tarfile.TarError, zipfile.BadZipFile:
                    raise Unavailable(f"{source.address} did not give {source.name}. {remedy}") from None
            found = kept if kept.exists() else found.replace(kept)
    return named_synonyms(found, source.name)


def _unpacked(packed: Path, folder: Path) -> Path:
    """Only the files that are read, so that nothing else in an archive reaches the disk."""
    folder.mkdir()
    if packed.suffix == ".zip":
        with zipfile.ZipFile(packed) as zipped:
            zipped.extract(OPENTHESAURUS, folder)
        return folder
    with tarfile.open(packed) as archive:
        for member in archive:
            if (name := Path(member.name).name) in WORDNET and (content := archive.extractfile(member)):
                (folder / name).write_bytes(content.read())
    return folder
