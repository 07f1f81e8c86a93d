"""Fitting every model on every fold of every split."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from readgaze.arrays import Floats
from readgaze.evaluation.fitting import CODE, Entry, Fit, Job
from readgaze.evaluation.kept import Shelf, entry_key, fold_key
from readgaze.evaluation.workers import Workers, here
from readgaze.files import code_digest
from readgaze.messages import count, logger, progress
from readgaze.models.base import Setup, Training
from readgaze.models.baselines import Fed, Rivals, add_reader_rivals, rivals
from readgaze.models.cases import Labels
from readgaze.models.catalogue import NO_GAZE, READER_MEAN, SPEED, Candidate, Spec
from readgaze.models.reader_mean import add_reader_offset
from readgaze.models.task import Task
from readgaze.splits import Fold, Split

QUICK = 2_000_000  # training cases in all. With fewer, starting processes and keeping fits would not pay
CASES_PER_JOB = 200_000  # of a fast model, so that sending a job takes far less than doing it


@dataclass(frozen=True)
class Run:
    """All models on one split. Each has predictions for every one of its `tests`, and weights for every fold."""

    split: Split
    labels: Labels
    rivals: dict[Spec, Rivals]
    predictions: dict[Spec, list[Floats]]
    # What the main metric ranks. Pooled folds differ in their training mean, which is low where the held-out outcome
    # is high, so there each prediction is centered on its own fit's mean. Elsewhere these are the predictions.
    scores: dict[Spec, list[Floats]]
    weights: dict[Spec, list[dict[str, float]]]
    cut_short: int  # how many fits ran out of epochs


@dataclass(eq=False)
class _Line:
    """One entry on one split."""

    entry: Entry
    split: Split
    setup: Setup
    shelf: Shelf | None = None
    fits: dict[int, Fit] = field(default_factory=dict)

    def portions(self, size: int) -> list[list[int]]:
        """The folds that are still to do, job by job."""
        left = [at for at in range(len(self.split.folds)) if at not in self.fits]
        return [left[start : start + size] for start in range(0, len(left), size)]


def run_grid(task: Task, splits: list[Split], fed: Fed, seed: int, training: Training, workers: Workers) -> list[Run]:
    """`fed` has each candidate's cases. The baselines are added."""
    fed = fed | {Candidate.of(spec): task.cases for spec in (NO_GAZE, SPEED, READER_MEAN)}
    entries = [Entry(candidate, cases, task.labels) for candidate, cases in fed.items()]

    def build_lines(split: Split) -> list[_Line]:
        setup = Setup(Training(), seed, split.new_readers, split.new_items)
        return [
            _Line(entry, split, replace(setup, training=training) if entry.candidate.kind.network else setup)
            for entry in entries
            if entry.candidate.spec != READER_MEAN or not split.new_readers
        ]

    grid = [build_lines(split) for split in splits]
    _fit(sorted((line for lines in grid for line in lines), key=lambda line: entries.index(line.entry)), workers)
    model_rivals = {candidate.spec: rivals(candidate, fed) for candidate in fed}
    return [_build_run(lines, model_rivals) for lines in grid]


def _build_run(lines: list[_Line], model_rivals: dict[Spec, Rivals]) -> Run:
    split, labels = lines[0].split, lines[0].entry.labels
    fits, scored_folds = {line.entry.candidate.spec: line.fits for line in lines}, split.together()

    def collect_values(get_values: Callable[[Fit], Floats]) -> dict[Spec, list[Floats]]:
        return {
            spec: [np.concatenate([get_values(model_fits[index]) for index in folds]) for folds in scored_folds]
            for spec, model_fits in fits.items()
        }

    scores = predictions = collect_values(lambda fit: fit.predictions)
    if split.pooled:
        scores = collect_values(lambda fit: (fit.predictions - fit.mean_prediction).round(9))
    if not split.new_readers:
        predictions |= _predict_with_reader_offsets(predictions, model_rivals, labels.binary)
        model_rivals = {spec: add_reader_rivals(baselines) for spec, baselines in model_rivals.items()}
    weights = {spec: [own[at].weights for at in range(len(own))] for spec, own in fits.items()}
    cut_short = sum(fit.cut_short for own in fits.values() for fit in own.values())
    model_rivals = {spec: {} if spec == READER_MEAN else model_rivals.get(spec, {}) for spec in predictions}
    return Run(split, labels, model_rivals, predictions, scores, weights, cut_short)


def _predict_with_reader_offsets(
    predictions: dict[Spec, list[Floats]], model_rivals: dict[Spec, Rivals], binary: bool
) -> dict[Spec, list[Floats]]:
    """Return a version that knows the reader of each baseline in `model_rivals`. That of no-gaze is reader-mean."""
    baselines = {spec for by_baseline in model_rivals.values() for specs in by_baseline.values() for spec in specs}
    return {
        spec.with_reader_mean(): [
            add_reader_offset(prediction, reader_mean, no_gaze, binary)
            for prediction, reader_mean, no_gaze in zip(
                folds, predictions[READER_MEAN], predictions[NO_GAZE], strict=True
            )
        ]
        for spec, folds in predictions.items()
        if spec in baselines - {NO_GAZE}
    }


def _fit(lines: list[_Line], workers: Workers) -> None:
    total, cases = sum(len(line.split.folds) for line in lines), len(lines[0].entry.cases)
    slow = any(line.entry.candidate.kind.slow for line in lines)
    quick = not slow and total * cases < QUICK and workers.scheduler is None
    keys = {} if quick else _resume(lines)
    if kept := sum(len(line.fits) for line in lines):
        logger.info("Reusing %s of %s from an earlier run.", f"{kept:,}", count(total, "fit"))
    if networks := sum(len(line.split.folds) - len(line.fits) for line in lines if line.entry.candidate.kind.network):
        logger.info("Training %s.", count(networks, "network"))
    jobs = [
        (line, folds)
        for line in lines
        for folds in line.portions(1 if quick or line.entry.candidate.kind.slow else CASES_PER_JOB // cases + 1)
    ]
    work = [
        (line.entry, Job(line.setup, [line.split.folds[at] for at in own], code_digest(*CODE), line.split.pooled))
        for line, own in jobs
    ]
    done = here(work) if quick or not work else workers.run(work)
    finished = (step for number, fits in done for step in _noted(*jobs[number], fits, keys))
    for _ in progress(finished, "Fitting", total - kept):
        pass


def _noted(line: _Line, folds: list[int], fits: list[Fit], keys: dict[Fold, str]) -> list[int]:
    for at, fit in zip(folds, fits, strict=True):
        line.fits[at] = fit
        if line.shelf:
            line.shelf.add(keys[line.split.folds[at]], fit)
    return folds


def _resume(lines: list[_Line]) -> dict[Fold, str]:
    """Gives each line its shelf and the fits that lie there. Returns the key of each fold."""
    entries = {entry: entry_key(entry) for entry in {line.entry for line in lines}}
    keys = {fold: fold_key(fold) for fold in {fold for line in lines for fold in line.split.folds}}
    for line in lines:
        if key := entries[line.entry]:
            line.shelf = Shelf(key, line.setup, line.split.pooled)
            kept = line.shelf.read()
            line.fits = {at: kept[keys[fold]] for at, fold in enumerate(line.split.folds) if keys[fold] in kept}
    return keys
