"""`fetch`: a public corpus, from its authors' files to a study or a table of sentence pairs."""

from pathlib import Path
from typing import Any

import polars as pl

from readgaze.api.importing import import_study
from readgaze.files import PathLike
from readgaze.io.corpora import CORPORA, PairCorpus
from readgaze.io.downloads import cache_folder, download, writable_cache
from readgaze.io.writing import table_path, write_table
from readgaze.messages import Notes, ReadgazeError, choose, count


def fetch(name: str, *, mirror: str | None = None, output: PathLike | None = None) -> Any:
    """Download a corpus and verify its files. `sbsat` gives a study, and `porsimplessent` a Polars frame of pairs.

    `mirror` is the address of a folder with copies.
    """
    name, notes = choose(name, list(CORPORA), "corpus"), Notes()
    corpus = CORPORA[name]
    if mirror is not None and not mirror.lower().startswith(("http://", "https://")):
        raise ReadgazeError(f"--mirror takes an http or https address. Put local copies in {cache_folder() / name}.")
    notes.say(corpus.credit)
    address = (mirror or corpus.address).rstrip("/")

    def fetched(file: str, checksum: str) -> Path:
        target = writable_cache(name) / file
        remedy = f"Try again, name a --mirror, or get the file in another way and save it as {target}."
        return download(f"{address}/{file}", target, checksum, remedy, notes)

    if isinstance(corpus, PairCorpus):
        target = None if output is None else table_path(output)
        return _pairs([fetched(*file) for file in corpus.files.items()], corpus, target, notes)
    recordings, responses = ([fetched(*file) for file in own.items()] for own in (corpus.recordings, corpus.responses))
    return import_study(recordings, responses=responses, language=corpus.language, column=corpus.column, output=output)


def _pairs(paths: list[Path], corpus: PairCorpus, target: Path | None, notes: Notes) -> pl.DataFrame:
    rows = pl.concat(
        pl.read_csv(path.read_bytes(), separator="\t", quote_char=None, infer_schema=False) for path in paths
    )
    pairs = rows.filter(**corpus.where).select(**corpus.columns)
    notes.say(f"{count(pairs.height, 'pair')}, without {rows.height - pairs.height:,} that the editors left unchanged.")
    if target:
        write_table(pairs, target, paths)
    return pairs
