"""The methods paragraph of a report, written from what was really run."""

from importlib.metadata import version

from readgaze.evaluation.bootstrap import READERS_ONLY_WIDENING, SAMPLES
from readgaze.evaluation.curves import feature_weights
from readgaze.evaluation.grid import Run
from readgaze.evaluation.results import TITLES, Evaluation, estimates
from readgaze.evaluation.tables import gain_metric
from readgaze.messages import count
from readgaze.models.annotations import sources
from readgaze.models.catalogue import BASELINES, NO_GAZE, READER_MEAN, SPEED, Spec
from readgaze.models.features import FEATURES
from readgaze.study import Study

FAMILIES = {
    "speed": "reading speed",
    "scanpath": "statistics of the fixation sequence",
    "measures": "word-based reading measures",
    "lexical": "how those measures vary with word properties",
    "linguistic": "their slopes on surprisal and syntax",
}


def methods(evaluation: Evaluation, group: str | None, study: Study) -> str:
    parts = [_data(evaluation), *_annotations(study), *_models(evaluation), _validation(evaluation, group)]
    return " ".join(
        [*["The data are simulated."] * study.is_simulated, *parts, _findings(evaluation), *evaluation.caveats]
    )


def _annotations(study: Study) -> list[str]:
    used = [f"{name} from {source}" for name, source in sources(study).items()]
    return [f"The words were annotated with {'; '.join(used)}."] if used else []


def _data(evaluation: Evaluation) -> str:
    task = evaluation.task
    used = task.cases.readings.keys[task.cases.reading_rows()]
    positive = f", {task.labels.truth.mean():.1%} of them positive" if task.labels.binary else ""
    fixed = " The threshold was fixed once, before splitting." if task.target.above is not None else ""
    fixed += " Each prediction also drew on the reader's gaze on all their other texts." * task.target.all_read
    return (
        f"Using readgaze {version('readgaze')}, we predicted the outcome “{task.target.description}” from the eye "
        f"movements of {count(used['reader'].n_unique(), 'reader')} on {count(used['text'].n_unique(), 'text')}, "
        f"with one prediction per {' × '.join(task.target.keys)} ({count(len(task.cases), 'case')}{positive}).{fixed}"
    )


def _models(evaluation: Evaluation) -> list[str]:
    asked = [one for one in evaluation.candidates if one.spec not in BASELINES and not one.added]
    if all(one.spec.model == "default" for one in asked):
        return [_default(evaluation, evaluation.lead)]
    sets: dict[tuple[str, str], list[str]] = {}
    for one in asked:
        sets.setdefault((one.spec.model, one.kind.about), []).append(one.spec.features)
    listed = "; ".join(f"{name}, {about} (features: {', '.join(own)})" for (name, about), own in sets.items())
    parts = [f"We ran {listed}. Inputs were standardised on the training fold alone."]
    if any(one.kind.network for one in asked):
        parts.append(_networks(evaluation))
    return (
        parts + [f"For default: {_default(evaluation, one.spec)}" for one in asked if one.spec.model == "default"][:1]
    )


def _networks(evaluation: Evaluation) -> str:
    training, loss = evaluation.training, "cross-entropy" if evaluation.task.labels.binary else "squared error"
    usual = "50 epochs" + " (5 for duan-cnn)" * any(one.spec.model == "duan-cnn" for one in evaluation.candidates)
    patience = count(training.patience, "epoch") if training.patience else usual
    return (
        f"Networks learned from single pages, by Adam at 0.001 on {loss}, for at most "
        f"{count(training.epochs, 'epoch')}, or until {patience} brought no gain on a validation split grouped like "
        "the test split. The best weights were restored. A prediction is the mean over its pages."
    )


def _default(evaluation: Evaluation, spec: Spec) -> str:
    names = feature_weights(evaluation.runs[0], spec)
    families = [text for family, text in FAMILIES.items() if any(FEATURES[name].family == family for name in names)]
    link = "A logistic function calibrated this score, with the base rate as an offset."
    if not evaluation.task.labels.binary:
        link = "The usual outcome for the text was added back."
    return (
        f"Each reading of a page was described by {count(len(names), 'feature')} ({'; '.join(families)}), "
        "expressed as deviations from that page's norms in the training data. Ridge regression related them to "
        "the outcome before any thresholding, centred within text, and penalties were averaged according to an "
        f"inner cross-validation grouped by reader. {link} All norms, scaling, tuning and calibration were learned "
        "from the training fold alone."
    )


def _split(run: Run) -> str:
    repeats = len({fold.repeat for fold in run.split.folds})
    folds = count(len(run.split.folds) // repeats, "fold") + (f", repeated {repeats} times" if repeats > 1 else "")
    return f"{run.split.meaning} ({run.split.name}: {folds})"


def _validation(evaluation: Evaluation, group: str | None) -> str:
    metric = "The area under the ROC curve (AUC)" if evaluation.task.labels.binary else "Pearson's r"
    grouped = f" Readers were held out, and resampled, by {group}." if group else ""
    pooled = ""
    if any(run.split.pooled for run in evaluation.runs):
        pooled = "; for leave-one-out, predictions were centered on each fit's mean prediction and pooled"
    reader_mean = any(READER_MEAN in run.predictions for run in evaluation.runs)
    return (
        f"{'Each' if evaluation.has_rivals else 'The'} model was tested on {'; '.join(map(_split, evaluation.runs))}, "
        f"with seed {evaluation.seed}.{grouped} {metric} was computed within each fold and then averaged{pooled}. "
        "The baselines were ridge regression with no gaze (base rates, text properties and any condition) and with "
        "reading speed as its only gaze input"
        f"{', and for known readers both with their mean training outcome' if reader_mean else ''}. A gain is over "
        "the best version of a baseline, or over chance if that is higher. The 95% intervals come "
        f"from {SAMPLES:,} bootstrap samples of readers, and of items where these were held out; "
        f"elsewhere they were widened by a factor of {READERS_ONLY_WIDENING}, as folds share training data, "
        "and by Student's correction for the number of readers."
    )


def _findings(evaluation: Evaluation) -> str:
    found, metric = estimates(evaluation.results), evaluation.metric
    sentences, title = [], TITLES.get(metric, metric) + f" of {evaluation.lead}" * evaluation.has_rivals
    for run in evaluation.runs:
        key = (evaluation.lead, run.split.name)
        if (*key, metric) not in found:
            continue
        gains = {base: found.get((*key, gain_metric(metric, base))) for base in (NO_GAZE, SPEED)}
        over = " and ".join(f"{gain.text('+')} over {base}" for base, gain in gains.items() if gain)
        sentences.append(f"On {run.split.name}, {title} was {found[*key, metric].text()}, a gain of {over}.")
    return " ".join(sentences)
