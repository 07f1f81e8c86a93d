"""Sorting what the user named into tables, ASC files and interest-area files."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from readgaze.files import paths_among
from readgaze.io.asc_scan import is_asc
from readgaze.io.decoding import open_binary
from readgaze.io.tables import Source
from readgaze.messages import Notes, ReadgazeError, listing

TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".xls", ".xlsx", ".parquet", ".gz")
ASC_ENDINGS = (".asc", ".asc.gz")
_REPORT = re.compile(rb"""(?im)^(PAR1|PK\x03)|CURRENT_FIX|IA_DWELL|(^|[\t,;"])\w*(duration|end)["\t,;\r\n]""")
_SMI_TEXT = re.compile(rb"(?m)^\W*(BeGaze|iView)\]|^Table Header for Fixations")
MOST_ENTRIES = 200_000  # that a search of subfolders looks at


def _ending(paths: Iterable[Path], endings: tuple[str, ...]) -> list[Path]:
    return sorted(path for path in paths if path.name.lower().endswith(endings) and path.name[0] not in ".~")


def _below(folder: Path, endings: tuple[str, ...]) -> list[Path]:
    entries = list(islice(folder.rglob("*"), MOST_ENTRIES + 1))
    if len(entries) > MOST_ENTRIES:
        raise ReadgazeError(f"The folder {folder} holds over {MOST_ENTRIES:,} files. Name a folder further down.")
    return _ending(entries, endings)


def _may_be_report(path: Path) -> bool:
    with open_binary(path) as file:
        return bool(_REPORT.search(file.read(2**14).replace(b"\0", b"")))


def _in_folder(folder: Path, recordings: bool) -> list[Path]:
    """A folder's tables. ASC files lie in subfolders too, among logs that are no reports."""
    tables = [path for path in _ending(folder.iterdir(), TABLE_ENDINGS) if not _ending([path], ASC_ENDINGS)]
    if recordings and not any(map(_may_be_report, tables)):
        tables = _below(folder, (*ASC_ENDINGS, ".edf")) or tables or _below(folder, (".ias",))
    if not tables:
        kinds = [*TABLE_ENDINGS, *ASC_ENDINGS[:recordings]]
        raise ReadgazeError(f"The folder {folder} holds no tables ({', '.join(kinds)}).")
    return tables


def opened_up(named: Iterable[Source], recordings: bool = False) -> list[Source]:
    """Folders opened up, and each file once however often it was named."""
    distinct = {}
    for source in named:
        folders = [path for path in paths_among([source]) if path.is_dir()]
        for file in _in_folder(folders[0], recordings) if folders else [source]:
            paths = paths_among([file])
            distinct[paths[0].resolve() if paths else id(file)] = file
    return list(distinct.values())


def area_files(source: Source | None) -> list[Path]:
    """The .ias files that `--words` names, if it names any."""
    paths = paths_among([source])
    return _below(paths[0], (".ias",)) if paths and paths[0].is_dir() else _ending(paths, (".ias",))


@dataclass
class Sources:
    tables: list[Source] = field(default_factory=list)
    asc: list[Path] = field(default_factory=list)
    areas: list[Path] = field(default_factory=list)

    @classmethod
    def of(cls, named: Iterable[Source], notes: Notes) -> Sources:
        sources = cls()
        for source in _without_edf(opened_up(named, recordings=True), notes):
            paths = paths_among([source])
            if _ending(paths, (".ias",)):
                sources.areas += paths
            elif paths and _holds_asc(paths[0]):
                sources.asc += paths
            else:
                sources.tables.append(source)
        if not sources.tables and not sources.asc:
            raise ReadgazeError("Name at least one file of fixations.")
        return sources


def _without_edf(sources: list[Source], notes: Notes) -> list[Source]:
    """EDF files beside ASC files are their originals, unless one was never converted."""
    originals, converted = (_ending(paths_among(sources), endings) for endings in ((".edf",), ASC_ENDINGS))
    if not converted:
        return sources
    stems = {path.name.lower().partition(".asc")[0] for path in converted}
    if left := [path.name for path in originals if path.stem.lower() not in stems]:
        notes.warn(f"left out {listing(left)}: convert EDF files with edf2asc first.")
    return [source for source in sources if not _ending(paths_among([source]), (".edf",))]


def _holds_asc(path: Path) -> bool:
    with open_binary(path) as file:
        head = file.read(2**16)
    if head.startswith(b"SR_RESEARCH") or path.suffix.lower() == ".edf":
        raise ReadgazeError(
            f"{path} is an EDF file, which only SR Research's software can open. Convert it with their edf2asc "
            f"(`edf2asc -e {path.name}`), and import the .asc file."
        )
    if _SMI_TEXT.search(head[:4_096].replace(b"\0", b"")):
        raise ReadgazeError(
            f"{path} is an SMI event or sample file, from BeGaze's legacy export or the IDF tools, which is "
            "unsupported. Export 'Event Statistics - Single' or 'Fixation Details' from BeGaze instead."
        )
    return is_asc(path, head)
