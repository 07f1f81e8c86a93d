"""`select`: choosing varied paragraphs."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from numbers import Integral
from pathlib import Path

import polars as pl

from readgaze.api.arguments import several
from readgaze.files import PathLike, as_path, check_folder, paths_among, write_manifest, writing_folder
from readgaze.io.roles import Pairs
from readgaze.io.tables import Source
from readgaze.io.texts import SELECTION, SELECTION_MARKER
from readgaze.io.writing import write_table
from readgaze.materials.parsing import Parser
from readgaze.materials.selection.candidates import LENGTH, Candidates, read_candidates, without_duplicates
from readgaze.materials.selection.choosing import BY_LENGTH, PICKS, Plan, Selection, choose_texts
from readgaze.materials.selection.clusters import METHODS
from readgaze.materials.selection.quotas import read_quotas, strata
from readgaze.materials.selection.values import chosen_metrics, usable, with_values
from readgaze.messages import Notes, ReadgazeError, choose, listing
from readgaze.messages import count as counted

FORMAT_VERSION = 1
FILES = [SELECTION, "candidates.csv", "report.html", SELECTION_MARKER]
MOST_SELECTED = 10_000


def select(
    candidates: Source | Mapping[str, str] | Sequence[str],
    *,
    count: int,
    language: str | None = None,
    quota: Pairs = None,
    min_words: int | None = None,
    max_words: int | None = None,
    metric: str | Sequence[str] | None = None,
    pick: str = "coverage",
    clustering: str = "k-means",
    clusters: int | None = None,
    texts: Source | Mapping[str, str] | None = None,
    pipeline: PathLike | None = None,
    seed: int = 0,
    column: Pairs = None,
    output: PathLike | None = None,
) -> Selection:
    """Choose `count` varied paragraphs from texts, or from a table of their metrics with the content in `texts`.

    `quota` gives each genre a count or a per cent. `pick` is `coverage`, or one of the ways to pick within clusters:
    `central`, `random`, `longest` or `shortest`.
    """
    notes, inputs = Notes(), paths_among([candidates, texts])
    inputs += [path / SELECTION for path in inputs]
    plan = Plan(choose(pick, PICKS, "--pick"), choose(clustering, METHODS, "--clustering"), clusters, seed)
    _check_numbers(count, plan)
    if output is not None:
        check_folder(as_path(output), SELECTION_MARKER, FILES, inputs)
    found = without_duplicates(read_candidates(candidates, texts, column, notes), notes)
    names, quotas = chosen_metrics(several(metric), found), read_quotas(quota, found.texts["genre"], count)
    found = _within(_of_genres(found, quotas, notes), min_words, max_words, plan, notes)
    groups = strata(found.texts["genre"], quotas, count, (min_words, max_words) != (None, None))
    table = with_values(found, names, lambda: Parser.of(language, pipeline, notes), notes)
    selection = choose_texts(table, usable(table, names, notes), groups, plan)
    _summarise(selection, quotas, notes)
    if output is not None:
        _write(selection, as_path(output), inputs, notes)
    return selection


def _check_numbers(count: int, plan: Plan) -> None:
    if not all(isinstance(number, Integral | None) for number in (count, plan.clusters, plan.seed)):
        raise ReadgazeError("--count, --clusters and --seed are whole numbers.")
    if not 1 <= count <= MOST_SELECTED:
        raise ReadgazeError(f"--count must be from 1 to {MOST_SELECTED:,}.")
    if plan.clusters is not None and plan.clusters < 1:
        raise ReadgazeError("--clusters must be at least 1. Leave it out to have it chosen by the elbow.")
    if plan.seed < 0:
        raise ReadgazeError("--seed must be 0 or more.")


def _of_genres(found: Candidates, quotas: dict[str, int], notes: Notes) -> Candidates:
    wanted = pl.col("genre").is_in([genre for genre, number in quotas.items() if number]).fill_null(False)
    others = found.texts.filter(~wanted)["genre"].fill_null("empty").unique(maintain_order=True)
    return found.without(~wanted, f"whose genre has no quota ({listing(others, 6)})", notes) if quotas else found


def _within(found: Candidates, least: int | None, most: int | None, plan: Plan, notes: Notes) -> Candidates:
    limited = (least, most) != (None, None)
    if (limited or plan.pick in BY_LENGTH) and not found.texts[LENGTH].count():
        raise ReadgazeError(f"{found.name} does not say how long the texts are. Add a `words` column, or --texts.")
    if not limited:
        return found
    if least is not None and most is not None and least > most:
        raise ReadgazeError("--min-words is above --max-words. Swap them.")
    kept = found.keeping(pl.col(LENGTH).is_between(least or 0, float("inf") if most is None else most))
    notes.say(f"{kept.texts.height:,} of {counted(found.texts.height, 'text')} are within the length limits.")
    return kept


def _summarise(selection: Selection, quotas: dict[str, int], notes: Notes) -> None:
    notes.say(f"Selecting by {counted(len(selection.metrics), 'metric')}.")
    for genre, _, method, clusters, _, silhouette in selection.clusters.filter(method=selection.plan.clustering).rows():
        fit = "" if silhouette is None else f", silhouette {silhouette:.2f}"
        taken = f"{quotas[genre]:,} {genre}, " if genre else ""
        notes.say(f"  {taken}{method}: {counted(clusters, 'cluster')}{fit}")
    notes.say(selection.verdict)


def _write(selection: Selection, folder: Path, inputs: list[Path], notes: Notes) -> None:
    from readgaze.report.selection import render

    def filled(table: pl.DataFrame) -> pl.DataFrame:
        return table.drop(name for name in ("content", "genre", "source") if not table[name].count())

    if not selection.texts["content"].count():
        notes.say(f"{SELECTION} has only the ids. For `cloze init`, add their content with --texts.")
    with writing_folder(folder, SELECTION_MARKER, inputs) as scratch:
        write_table(filled(selection.texts), scratch / SELECTION)
        write_table(filled(selection.candidates), scratch / "candidates.csv")
        (scratch / "report.html").write_text(render(selection, notes.lines), encoding="utf-8")
        record = asdict(selection.plan) | {"metrics": selection.metrics, "notes": notes.lines}
        write_manifest(scratch / SELECTION_MARKER, FORMAT_VERSION, record)
