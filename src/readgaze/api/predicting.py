"""`train` and `predict`: from a study with outcomes to estimates for new readers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from readgaze.api.arguments import inputs_of, opened, several
from readgaze.evaluation.bootstrap import Estimate
from readgaze.evaluation.metrics import main_metric
from readgaze.evaluation.observed import compute_training_medians, estimate_accuracy, join_truth
from readgaze.evaluation.plan import default_splits
from readgaze.evaluation.results import TITLES, Evaluation, estimates
from readgaze.evaluation.uncertainty import ENDS, bands, intervals
from readgaze.evaluation.workers import Workers
from readgaze.files import PathLike, as_path, check_folder, paths_among
from readgaze.files.inputs import Fingerprint, list_input_fingerprints
from readgaze.io.names import plain
from readgaze.io.tables import read_packed
from readgaze.io.writing import table_path, write_table
from readgaze.messages import Notes, ReadgazeError, count
from readgaze.models.annotations import sources
from readgaze.models.applying import apply_model, preparation, vocabulary
from readgaze.models.base import Setup, Storable, Training
from readgaze.models.baselines import feed
from readgaze.models.catalogue import Candidate, blaming, candidates, checked
from readgaze.models.feature_shift import compute_feature_moments
from readgaze.models.inputs.blocks import Inputs
from readgaze.models.inputs.sentences import TEXT
from readgaze.models.material import Material
from readgaze.models.norms import centre_and_spread
from readgaze.models.task import Above, make_task
from readgaze.models.trained import MANIFEST, WEIGHTS, TrainedModel, load_model
from readgaze.models.training_overlap import NEW_READER, TRAINING_ID, TRAINING_RECORDING, TrainingHashes
from readgaze.splits import codes
from readgaze.study import Study

SPLITS = {True: "new-reader", False: "new-both"}  # the test that fits a known text, and a new one
READER_GROUPS = {  # how the accuracy on the study's responses is introduced for each `reader_status`
    NEW_READER: "held-out readers",
    TRAINING_ID: "readers whose ids were in training, so not held out (if they are other people, add --new-readers)",
    TRAINING_RECORDING: "readers who were in training",
    None: "readers who may have been in training, which this older model cannot tell (if not, add --new-readers)",
}


def train(
    study: Study | PathLike,
    target: str,
    *,
    above: Above = None,
    unit: str | None = None,
    all_read: bool = False,
    model: Any = None,
    features: str | Sequence[str] | None = None,
    group: str | None = None,
    repeats: int = 1,
    seed: int = 0,
    embeddings: PathLike | None = None,
    patience: int | None = None,
    epochs: int = 1_000,
    device: str = "auto",
    jobs: int | None = None,
    scheduler: str | None = None,
    output: PathLike | None = None,
) -> TrainedModel:
    """Fit a model on the whole study, and cross-validate it for new readers on known and on new texts.

    The options are those of `evaluate`, except `split`.
    """
    notes, data = Notes(), opened(study)
    training, workers = Training.of(patience, epochs, device), Workers(jobs, scheduler)
    chosen, *others = checked(candidates(several(model), several(features), notes), data)
    if others:
        raise ReadgazeError("`train` fits one --model with one set of --features. Compare several with `evaluate`.")
    if output is not None:
        check_folder(as_path(output), MANIFEST, [MANIFEST, WEIGHTS], inputs_of(data, study))
    task = make_task(data, target, above, unit, group, notes, all_read)
    splits = default_splits(task, list(SPLITS.values()), repeats, seed, notes)
    fed = feed([chosen], task.cases, Material(data, data.language, embeddings))
    evaluation = Evaluation.of(task, splits, fed, seed, training, workers)
    notes.say(str(evaluation))
    with blaming(chosen):
        setup = Setup(training, seed, threads=workers.cores() if chosen.kind.network else 1, alone=True)
        estimator = chosen.build(setup).fit(fed[chosen], task.labels)
    assert isinstance(estimator, Storable)
    trained = _described(chosen, estimator, evaluation, fed[chosen].inputs, data)
    if output is not None:
        trained.save(output, inputs_of(data, study))
    return trained


def _described(
    chosen: Candidate, estimator: Storable, evaluation: Evaluation, inputs: Inputs, study: Study
) -> TrainedModel:
    task = evaluation.task
    pages = task.cases.pages
    words = pages.properties[np.unique(pages.code[task.cases.reading_rows()]), :1]
    keys = task.cases.keys
    texts = set(task.cases.readings.keys[task.cases.reading_rows()]["text"])
    asked = keys.drop_nulls("question").group_by("text").agg(pl.col("question").unique().sort()).sort("text")
    return TrainedModel(
        chosen,
        task.target,
        study.language,
        estimator,
        evaluation.results,
        {"readers": keys["reader"].n_unique(), "texts": len(texts), "cases": keys.height} | preparation(study),
        {text: known for text, known in vocabulary(study).items() if text in texts},
        dict(asked.iter_rows()),
        sources(study),
        [float(values[0]) for values in centre_and_spread(words)],
        inputs.names(),
        inputs.vectors,
        {run.split.name: bands(task, run, chosen.spec) for run in evaluation.runs},
        compute_feature_moments(chosen, estimator, task.cases),
        compute_training_medians(task),
        TrainingHashes.from_study(study, task.cases.readings.keys[task.cases.reading_rows()]),
        list_input_fingerprints(study.steps),
    )


def predict(
    model: TrainedModel | PathLike,
    study: Study | PathLike,
    *,
    code: Any = None,
    embeddings: PathLike | None = None,
    new_readers: bool = False,
    output: PathLike | None = None,
) -> pl.DataFrame:
    """A prediction for each reader, text, page or question, with its interval and the accuracy to expect.

    The study needs no responses, and no prediction uses them. If it has the target, the accuracy on it is logged.
    `new_readers` declares that its readers are other people than those with the same ids in training. A saved network
    of your own needs its `code`, and a model whose word vectors have moved their new place as `embeddings`.
    """
    target = None if output is None else table_path(output)
    notes, trained = Notes(), model if isinstance(model, TrainedModel) else load_model(model, code)
    data = opened(study)
    predictions, mismatches = apply_model(trained, data, embeddings, notes)
    predictions = predictions.with_columns(target=pl.lit(trained.target.description))
    meaning = "the probability of " if trained.target.binary else "the expected "
    notes.say(f"`prediction` is {meaning}{trained.target}.")
    if mismatches:
        notes.warn(f"the training study's accuracy and intervals are withheld, because {'; '.join(mismatches)}.")
    splits = {} if mismatches else SPLITS
    accuracy = _accuracy(trained, predictions["known_text"], splits, notes)
    predictions = predictions.join(accuracy, on="known_text", how="left", maintain_order="left")
    predictions = _with_intervals(predictions, trained, splits, notes).with_columns(pl.col(pl.Float64).round(10))
    predictions = _add_reader_status(predictions, trained, data, new_readers)
    _log_observed_accuracy(predictions, trained, data, notes)
    if target:
        _refuse_response_sheet(target, trained)
        inputs = [*inputs_of(data, study, model), *paths_among([embeddings])]
        write_table(predictions, target, [*inputs, *map(Fingerprint, trained.input_fingerprints)])
    return predictions


def _refuse_response_sheet(target: Path, model: TrainedModel) -> None:
    """A sheet that was edited after training, or that of an older model, is recognised by the target column."""
    try:
        columns = set(map(plain, read_packed(target, "output", Notes()).columns)) if target.is_file() else set()
    except ReadgazeError:
        return
    if plain(model.target.column) in columns and "prediction" not in columns:
        raise ReadgazeError(
            f"{target} is an input: it has the responses' column `{model.target.column}`, so it is not overwritten. "
            "Give -o another name."
        )


def _add_reader_status(predictions: pl.DataFrame, model: TrainedModel, study: Study, new_readers: bool) -> pl.DataFrame:
    if model.training_hashes is None:
        return predictions.with_columns(reader_status=pl.lit(NEW_READER if new_readers else None, pl.String))
    statuses = model.training_hashes.classify_readers(study, ignore_ids=new_readers)
    return predictions.with_columns(reader_status=pl.col("reader").replace_strict(statuses))


def _log_observed_accuracy(predictions: pl.DataFrame, model: TrainedModel, study: Study, notes: Notes) -> None:
    """Log the accuracy on the responses of `study`, by `known_text` and `reader_status`, without the training cases."""
    target, metric = model.target, main_metric(model.target.binary)
    if not study.outcomes.levels and target.column not in study.trials.columns:
        return
    try:
        rows = join_truth(predictions, study, target, model.medians)
    except ReadgazeError as error:
        notes.say(f"The accuracy on this study's responses is unknown: {str(error).rstrip('.')}.")
        return
    is_training_case = pl.col("known_text") & pl.col("reader_status").eq_missing(TRAINING_RECORDING)
    if reader_count := rows.filter(is_training_case)["reader"].n_unique():
        notes.say(f"Not scored: the known texts of {count(reader_count, 'reader')} whose recordings were in training.")
    for (known_text, status), group in rows.filter(~is_training_case).group_by(
        "known_text", "reader_status", maintain_order=True
    ):
        truth, prediction = group.select("truth", "prediction").to_numpy().T
        estimate = Estimate(*estimate_accuracy(truth, prediction, codes(group["reader"]), target.binary))
        result = "undefined, as they are all equal" if np.isnan(estimate.value) else estimate.text()
        notes.say(
            f"Observed {TITLES.get(metric, metric)} {result}: the responses to {'known' if known_text else 'new'} "
            f"texts of {group['reader'].n_unique():,} {READER_GROUPS[status]}."
        )


def _with_intervals(
    predictions: pl.DataFrame, model: TrainedModel, splits: dict[bool, str], notes: Notes
) -> pl.DataFrame:
    predictions = predictions.with_columns(pl.lit(None, pl.Float64).alias(name) for name in ENDS)
    for known, split in splits.items():
        if split in model.bands:
            ends = intervals(predictions["prediction"], model.bands[split])
            applies = pl.col("known_text") == known
            predictions = predictions.with_columns(
                pl.when(applies).then(end).otherwise(end.name).alias(end.name) for end in ends
            )
    if predictions[ENDS[0]].count():
        what = "that probability" if model.target.binary else "the outcome itself"
        width = np.nanmedian((predictions[ENDS[1]] - predictions[ENDS[0]]).to_numpy())
        notes.say(f"`{ENDS[0]}` and `{ENDS[1]}` are a 95% interval for {what}, typically {width:.2g} wide.")
    return predictions


def _accuracy(model: TrainedModel, known_text: pl.Series, splits: dict[bool, str], notes: Notes) -> pl.DataFrame:
    """The cross-validated result that applies to known texts, and the one for new texts."""
    found, metric = estimates(model.accuracy), main_metric(model.target.binary)
    own = model.candidate.spec
    rows = []
    for known, split in splits.items():
        blind = [
            one for (spec, *key), one in found.items() if key == [split, metric] and spec.features in ("none", TEXT)
        ]
        estimate, baseline = found.get((own, split, metric)), max(blind, default=None)
        if not (cases := int((known_text == known).sum())):
            continue
        these = f"{count(cases, 'prediction')} on {'known' if known else 'new'} texts"
        if estimate and baseline:
            rows.append((known, split, *estimate, baseline.value))
            title = TITLES.get(metric, metric)
            notes.say(
                f"{these}: cross-validated {title} {estimate.text()} ({split}), and {baseline.value:.3f} with no gaze."
            )
        else:
            notes.warn(f"{these}: their accuracy is unknown, as the training study could not be split by {split}.")
    numbers = dict.fromkeys([f"cv_{metric}{end}" for end in ("", "_low", "_high", "_no_gaze")], pl.Float64)
    return pl.DataFrame(rows, schema={"known_text": pl.Boolean, "cv_split": pl.String, **numbers}, orient="row")
