"""Detecting that a study's gaze features are far from those that a model was trained on."""

from dataclasses import dataclass

import numpy as np

from readgaze.arrays import Floats
from readgaze.models.base import Storable
from readgaze.models.cases import Cases
from readgaze.models.catalogue import Candidate
from readgaze.models.default import DefaultModel
from readgaze.models.features import FEATURES
from readgaze.models.inputs.sentences import SPEED, TEXT
from readgaze.models.norms import centre_and_spread
from readgaze.models.tabular import Tabular

type FeatureMoments = dict[str, list[float]]  # the mean and standard deviation of each feature over readings

# In standard deviations. benchmarks/predictions.py measures how often these limits are exceeded.
TOLERATED_SHIFT = 0.6  # the root mean square over features, before the allowance for sampling
SINGLE_FEATURE_FACTOR = 3.0  # one feature may shift this many times as far, which catches a change of units
MAX_Z_SCORE = 10.0
TEXT_VARIANCE_RATIO = 1 / 3  # the variance between texts, relative to that between readers


@dataclass(frozen=True)
class FeatureShift:
    z_scores: dict[str, float]  # the mean of each feature, standardised by the training moments
    limit: float

    @property
    def distance(self) -> float:
        return float(np.sqrt(np.mean(np.square(list(self.z_scores.values())))))

    @property
    def is_excessive(self) -> bool:
        largest = max(map(abs, self.z_scores.values()))
        return self.distance > self.limit or largest > SINGLE_FEATURE_FACTOR * self.limit

    def __str__(self) -> str:
        name = max(self.z_scores, key=lambda name: abs(self.z_scores[name]))
        return (
            f"the gaze features are far from the training data's, by {self.distance:.1f} standard deviations overall "
            f"and {self.z_scores[name]:+.1f} in {FEATURES[name].meaning}"
        )


def _select_features(cases: Cases, names: list[str]) -> Floats:
    columns = np.array([list(FEATURES).index(name) for name in names], np.int64)
    return cases.readings.features[np.ix_(np.unique(cases.reading_rows()), columns)]


def _build_moments(names: list[str], means: Floats, deviations: Floats) -> FeatureMoments:
    rows = zip(names, means.tolist(), deviations.tolist(), strict=True)
    return {name: [mean, deviation] for name, mean, deviation in rows if name in FEATURES and deviation > 1e-9}


def compute_feature_moments(candidate: Candidate, estimator: Storable, cases: Cases) -> FeatureMoments:
    """Return the moments in the training `cases` of the features that describe the gaze input of `estimator`."""
    if isinstance(estimator, DefaultModel):
        names = estimator.features
    elif candidate.spec.features in (TEXT, SPEED):
        names = [name for name in FEATURES if FEATURES[name].family == "speed" and candidate.spec.features == SPEED]
    else:
        names = [name for name in FEATURES if FEATURES[name].family != "linguistic"]
    return _build_moments(names, *centre_and_spread(_select_features(cases, names)))


def recover_feature_moments(estimator: Storable) -> FeatureMoments:
    """Return the moments that a model of format version 1 to 4 kept for its own scaling. A network kept none."""
    if isinstance(estimator, DefaultModel):
        deviations = np.hypot(estimator.page_spread, estimator.norms.means.std(axis=0))
        return _build_moments(estimator.features, estimator.norms.overall, deviations)
    moments: FeatureMoments = {}
    for scale in estimator.scaler.scales.values() if isinstance(estimator, Tabular) else []:
        moments |= _build_moments(scale.names, scale.centre, scale.spread)
    return moments


def measure_feature_shift(
    moments: FeatureMoments, trained_on: dict[str, int], cases: Cases, known_texts: bool
) -> FeatureShift | None:
    """Compare the readings of `cases` with the training `moments`. Return None if they share no feature.

    The limit grows with the sampling error of both means, so that a few unusual readers or one new text pass.
    """
    values = _select_features(cases, list(moments))
    if not (is_present := np.isfinite(values).any(axis=0)).any():
        return None
    means, deviations = np.array(list(moments.values())).T
    z_scores = np.nan_to_num((values - means) / deviations).clip(-MAX_Z_SCORE, MAX_Z_SCORE).mean(axis=0)
    keys = cases.readings.keys[cases.reading_rows()]
    reader_variance = 1 / keys["reader"].n_unique() + 1 / trained_on["readers"]
    text_variance = max(1 / keys["text"].n_unique() + (-1 if known_texts else 1) / trained_on["texts"], 0)
    tail_factor = 3 + 9 / is_present.sum()  # a mean square over few features has a longer tail
    limit = np.sqrt(TOLERATED_SHIFT**2 + tail_factor * (reader_variance + TEXT_VARIANCE_RATIO * text_variance))
    by_name = zip(moments, z_scores.tolist(), is_present, strict=True)
    return FeatureShift({name: z_score for name, z_score, present in by_name if present}, float(limit))
