"""Keeps a saved model's text features in the revision that it was trained on. See `TEXT_REVISION`."""

from collections.abc import Mapping
from dataclasses import replace

from readgaze.messages import ReadgazeError
from readgaze.models.annotations import filled
from readgaze.study import Study
from readgaze.text.typography import TEXT_REVISION

# One column of each feature set that models read.
ANNOTATION_COLUMNS = ["frequency", "surprisal", "syntactic_surprisal", "head_distance"]


def get_revisions(study: Study) -> dict[str, int]:
    """Return the revisions that a model trained on `study` records: of its own features, and of each annotation."""
    columns = [name for name in ANNOTATION_COLUMNS if name in filled(study)]
    revisions = {f"{name}_revision": study.annotations[name].get("revision", 1) for name in columns}
    return {"text_revision": TEXT_REVISION} | revisions


def match_revisions(study: Study, trained_on: Mapping[str, int], sources: Mapping[str, str]) -> tuple[Study, int]:
    """Return `study` as the model may read it, and the revision in which to compute the model's own features.

    `trained_on` and `sources` are the model's `trained_on` and `annotations`. Models of revision 1 record no revision.
    """
    text_revision, study_revisions = trained_on.get("text_revision", 1), get_revisions(study)
    source_names = dict(zip(ANNOTATION_COLUMNS, ["frequency", "surprisal", "surprisal", "syntax"], strict=True))
    for column, source_name in source_names.items():
        key = f"{column}_revision"
        expected = trained_on.get(key, text_revision)
        if study_revisions.get(key, expected) == expected:
            continue
        if source_name in sources:
            raise ReadgazeError(
                f"The model was trained on {column} of revision {expected}, and this study has revision "
                f"{study_revisions[key]}. Annotate it again with --revision {expected}, or train the model again."
            )
        if column == "frequency" and study.annotations[column]["resources"]["frequencies"]["name"] == "wordfreq":
            study = replace(study, words=study.words.drop(column))  # the model then computes it, as in training
    return study, text_revision
