"""Predicting for a study that a trained model has not seen."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from readgaze.files import PathLike
from readgaze.messages import Notes, ReadgazeError, count, listing
from readgaze.models.annotations import sources
from readgaze.models.cases import Cases, Cells
from readgaze.models.catalogue import blaming
from readgaze.models.default import DefaultModel
from readgaze.models.feature_shift import measure_feature_shift
from readgaze.models.features import FEATURES, describe
from readgaze.models.material import Material
from readgaze.models.task import case_keys
from readgaze.models.text_revision import get_revisions, match_revisions
from readgaze.models.trained import TrainedModel
from readgaze.study import Study, keys_of
from readgaze.text.align import letters

SAME_TEXT = 0.7  # the share of words in common from which two texts with one id are the same
REPAIRS = ["correct", "clean"]
MUCH_WEIGHT = 0.1
MIN_TEXT_RATIO = 0.5  # of the texts per training reader, for the accuracy of an --all-read model to apply
REMEDY = "import it with the same columns and --words as the training study, and annotate it alike"
MUCH_LACKING = 1 / 3  # of its inputs. Unlike `default`, a published model has not learned to do without them


def vocabulary(study: Study) -> dict[str, list[str]]:
    """The distinct words of each text that was read."""
    words = dict(study.words.drop_nulls("word").group_by("text").agg(pl.col("word").unique()).iter_rows())
    texts = study.trials["text"].unique().sort()
    return {text: sorted(set(map(letters, words.get(text, []))) - {""}) for text in texts}


def preparation(study: Study) -> dict[str, int]:
    """What new readers should share with the training ones: the repairs, the number of texts, and what a word is."""
    steps, each = {step["name"] for step in study.steps}, study.trials.group_by("reader").agg(pl.n_unique("text"))
    lengths = study.words["word"].str.len_chars().drop_nulls()
    return {name: int(name in steps) for name in REPAIRS} | {
        "texts_each": int(np.median(each["text"])),
        **get_revisions(study),
        "by_character": int(len(lengths) > 0 and 2 * (lengths == 1).sum() > len(lengths)),
    }


def _warn_about_preparation(model: TrainedModel, study: Study, notes: Notes) -> None:
    """Warn about differences that are too small to withhold the accuracy, unless they shift the features."""
    current = preparation(study)
    trained = current | model.trained_on
    for name in (name for name in REPAIRS if trained[name] != current[name]):
        which = (
            "the training study, and not on this one" if trained[name] else "this study, and not on the training one"
        )
        notes.warn(f"`readgaze {name}` was run on {which}. Prepare both alike.")
    if model.target.all_read and current["texts_each"] < trained["texts_each"]:
        notes.warn(
            f"these readers have about {count(current['texts_each'], 'text')} each, and the stated accuracy is for "
            f"{trained['texts_each']}. Expect less."
        )


def _find_study_mismatches(model: TrainedModel, study: Study) -> Iterator[str]:
    if study.language and model.language and study.language != model.language:
        yield f"the model was trained on '{model.language}' and this study is in '{study.language}'"
    current = preparation(study)
    trained = current | model.trained_on
    if current["by_character"] > trained["by_character"]:
        yield "this study's words are single characters (import it with --words)"
    if model.target.all_read and current["texts_each"] < MIN_TEXT_RATIO * trained["texts_each"]:
        yield f"its readers have read far fewer texts than the {trained['texts_each']} in training"


def apply_model(
    model: TrainedModel, study: Study, embeddings: PathLike | None, notes: Notes
) -> tuple[pl.DataFrame, list[str]]:
    """Return the predictions, and the reasons why the cross-validated accuracy does not apply.

    The table has the cases' keys, `prediction`, and `known_text`: whether the model was trained on what was read.
    """
    study, revision = match_revisions(study, model.trained_on, model.annotations)
    readings = describe(study, study.language or model.language, revision)
    keys = case_keys(model.target, readings, _questions(model, study), study.trials)
    cases = Cases.of(keys, readings, model.target.level, model.target.all_read)
    known = _known_texts(model, study, notes)
    _mention_annotations(model, study, notes)
    _warn_about_preparation(model, study, notes)
    cases = _with_inputs(model, cases, study, embeddings, revision, notes)
    unseen = replace(cases, cells=_as_new(cases.cells, known), pages=_as_new(cases.pages, known))
    read_known = readings.keys["text"].is_in(list(known)).to_numpy()[cases.members]
    is_known_text = np.logical_and.reduceat(read_known, cases.first)
    mismatches = [
        *_find_case_mismatches(model, cases, bool(is_known_text.all())),
        *_find_study_mismatches(model, study),
        *_find_input_mismatches(model, cases),
    ]
    with blaming(model.candidate):
        prediction = model.estimator.predict(unseen)
    return keys.select(model.target.keys).with_columns(prediction=prediction, known_text=is_known_text), mismatches


def _with_inputs(
    model: TrainedModel, cases: Cases, study: Study, embeddings: PathLike | None, revision: int, notes: Notes
) -> Cases:
    if embeddings and not model.embeddings:
        raise ReadgazeError("This model uses no word vectors. Leave out --embeddings.")
    material = Material(study, study.language or model.language, embeddings or model.embeddings.get("place"), revision)
    cases = model.candidate.fed(cases, material)
    if cases.inputs.vectors.get("fingerprint") != model.embeddings.get("fingerprint"):
        raise ReadgazeError(
            f"The model learned from {model.embeddings['name']}, and {cases.inputs.vectors['place']} has other "
            "vectors. Give the same ones as --embeddings."
        )
    wordless = material.texts_without(cases.reading_rows(), pl.col("word").is_not_null())
    if wordless and any(model.vocabulary.values()):
        notes.warn(f"pages of {listing(wordless, 5)} have no words, so expect less than the stated accuracy for them.")
    return cases


def _find_input_mismatches(model: TrainedModel, cases: Cases) -> Iterator[str]:
    """Yield how the inputs of a model other than `default` differ from those in training."""
    expected, present = ({name.split("=")[0]: None for name in names} for names in (model.inputs, cases.inputs.names()))
    lacking = [name for name in expected if name not in present]
    if len(lacking) > MUCH_LACKING * len([name for name in expected if not name.startswith("embedding_")]):
        raise ReadgazeError(f"This study lacks {len(lacking)} of the model's inputs: {listing(lacking, 5)}; {REMEDY}.")
    if lacking:
        yield f"this study lacks {listing(lacking, 5)} ({REMEDY})"
    scaler = getattr(model.estimator, "scaler", None)  # it also covers raw inputs, such as the pupil size
    if scaler and (outliers := scaler.strays(cases.inputs)):
        yield f"this study's {listing(outliers, 5)} lie far outside the training study's"


def _find_case_mismatches(model: TrainedModel, cases: Cases, known_texts: bool) -> Iterator[str]:
    shift = measure_feature_shift(model.feature_moments, model.trained_on, cases, known_texts)
    if shift and shift.is_excessive:
        yield str(shift)
    yield from _find_page_length_mismatch(model, cases)
    if isinstance(model.estimator, DefaultModel):
        yield from _find_missing_features(model.estimator, cases)


def _questions(model: TrainedModel, study: Study) -> pl.DataFrame:
    """What to predict for: each reader's texts and, for a model of questions, those known for the text."""
    read = study.trials.select(key for key in ("reader", "text") if key in model.target.keys).unique()
    if "question" not in model.target.keys:
        return read
    rows = [(text, question) for text, questions in model.questions.items() for question in questions]
    asked = [pl.DataFrame(rows, schema={"text": pl.String, "question": pl.String}, orient="row")]
    asked += [level.select("text", "question") for level in study.outcomes.levels if "question" in keys_of(level)]
    return read.join(pl.concat(asked).unique(), on="text", how="left")


def _known_texts(model: TrainedModel, study: Study, notes: Notes) -> set[str]:
    known, namesakes = set(), []
    for text, words in vocabulary(study).items():
        if (trained := model.vocabulary.get(text)) is None:
            continue
        if len(set(trained).intersection(words)) >= SAME_TEXT * min(len(trained), len(words)):
            known.add(text)
        else:
            namesakes.append(text)
    if namesakes:
        notes.warn(f"these texts have a training text's id but other words, and count as new: {listing(namesakes)}.")
    return known


def _as_new(cells: Cells, known: set[str]) -> Cells:
    """The cells of other texts, under names that no training cell has."""
    texts = (name.split("\t")[0] for name in cells.names)
    return cells._replace(
        names=[
            name if not text or text in known else f"\n{name}" for text, name in zip(texts, cells.names, strict=True)
        ]
    )


def _find_page_length_mismatch(model: TrainedModel, cases: Cases) -> Iterator[str]:
    """Single sentences are not read as passages are."""
    trained, spread = model.page_words
    lengths = cases.pages.properties[:, 0]  # the log of the number of words
    lengths = lengths[np.isfinite(lengths)]
    if trained and len(lengths) and abs(np.median(lengths) - trained) > np.log(2) + 2 * spread:
        yield (
            f"these pages have about {np.exp(np.median(lengths)):.0f} words, and the training pages about "
            f"{np.exp(trained):.0f}"
        )


def _mention_annotations(model: TrainedModel, study: Study, notes: Notes) -> None:
    own = sources(study)
    if lacking := [name for name in model.annotations if name not in own]:
        notes.warn(
            f"the model was trained with {listing(lacking)}. Run `readgaze annotate` on this study, imported "
            "with --words or --texts."
        )
    for name in own.keys() & model.annotations.keys():
        if own[name] != model.annotations[name]:
            notes.warn(
                f"the model knows {name} from {model.annotations[name]}, and this study has it from {own[name]}."
            )


def _find_missing_features(model: DefaultModel, cases: Cases) -> Iterator[str]:
    absent = {name: np.isnan(values).all() for name, values in zip(FEATURES, cases.readings.features.T, strict=True)}
    weights = {name: abs(weight) for name, weight in model.weights().items()}
    lacking = sorted((name for name in weights if absent[name]), key=lambda name: -weights[name])
    if sum(weights[name] for name in lacking) > MUCH_WEIGHT * sum(weights.values()):
        yield (
            f"this study lacks {len(lacking)} of the model's {len(weights)} features, such as "
            f"{listing(FEATURES[name].meaning for name in lacking[:3])} ({REMEDY})"
        )
