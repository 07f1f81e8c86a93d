"""A user's scikit-learn estimator, on the features that `default` has and the properties of the text."""

import re
from typing import Any, Self

import numpy as np

from readgaze.arrays import Floats, sigmoid
from readgaze.messages import ReadgazeError, listing
from readgaze.models.base import State
from readgaze.models.cases import Labels
from readgaze.models.features import Readings, feature_set
from readgaze.models.inputs.blocks import Inputs
from readgaze.models.inputs.sentences import summaries, text_properties
from readgaze.models.material import Material
from readgaze.models.tabular import Tabular

# The inner parts of scikit-learn's fitted estimators, which skops does not list. None of them runs a file's code.
PARTS = re.compile(
    r"sklearn\.(tree|ensemble|neighbors|neural_network|calibration|model_selection\._split"
    r"|metrics\._dist_metrics|gaussian_process\.kernels)(\.\w+)*\._?[A-Z]\w*|sklearn\.metrics\._scorer\._PassthroughScorer"
)


def estimator_inputs(_: Material, readings: Readings, features: str) -> Inputs:
    return Inputs({"text": text_properties(readings), "gaze": summaries(readings, feature_set(features)[1])})


class OwnEstimator(Tabular):
    def __init__(self, estimator: Any, seed: int) -> None:
        self.estimator, self.seed = estimator, seed

    def learn(self, names: list[str], table: Floats, labels: Labels) -> State:
        from sklearn.base import clone, is_classifier

        if is_classifier(self.estimator) and not labels.binary:
            raise ReadgazeError(
                f"{type(self.estimator).__name__} is a classifier, and the target is graded. Give --above, or use a "
                "regressor."
            )
        self.fitted = clone(self.estimator)
        unseeded = [name for name, value in self.fitted.get_params().items() if value is None]
        self.fitted.set_params(**{name: self.seed for name in unseeded if name.endswith("random_state")})
        self.fitted.fit(table, labels.truth.astype(np.int64) if labels.binary else labels.truth)
        return {}

    def infer(self, table: Floats) -> Floats:
        if hasattr(self.fitted, "predict_proba"):
            return np.asarray(self.fitted.predict_proba(table)[:, 1], np.float64)
        if hasattr(self.fitted, "decision_function"):
            return sigmoid(np.ravel(self.fitted.decision_function(table)).astype(np.float64))
        return np.ravel(self.fitted.predict(table)).astype(np.float64)

    def state(self) -> State:
        import skops.io

        return super().state() | {"skops": np.frombuffer(skops.io.dumps(getattr(self, "fitted", None)), np.uint8)}

    def restore(self, state: State) -> Self:
        """Types that are not scikit-learn's are loaded only if the user vouches for them by naming their code."""
        import skops.io

        data = state["skops"].tobytes()
        types = skops.io.get_untrusted_types(data=data)
        if self.estimator is None and (unknown := [name for name in types if not PARTS.fullmatch(name)]):
            raise ReadgazeError(
                f"This model would run code that is not scikit-learn's ({listing(unknown, 4)}). If you trust it, name "
                "the estimator that it was trained from, with --code FILE.py:NAME."
            )
        self.fitted = skops.io.loads(data, trusted=types)
        return super().restore(state)
