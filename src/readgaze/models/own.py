"""A user's own scikit-learn estimator or PyTorch module, as a model."""

import importlib
import importlib.util
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from readgaze.files import as_path, digest
from readgaze.messages import ReadgazeError, first_line
from readgaze.models.base import Model, Setup
from readgaze.models.estimator import OwnEstimator, estimator_inputs
from readgaze.models.inputs import fixations
from readgaze.models.kinds import LINGUISTIC, Kind, of_fixations, ridge_features

PLACE = re.compile(r"(.+):([^\W\d]\w*)")  # FILE.py:NAME or MODULE:NAME


@dataclass(frozen=True)
class OwnModel:
    """A scikit-learn estimator, a PyTorch module, or a class or function that makes one from a number of features.

    A module is called with a padded tensor of readings × fixations × features and the readings' lengths, and gives
    a number for each reading: a logit, or a standardised outcome. It learns from batches of `batch` readings.
    readgaze cannot see changes to your code, so it keeps finished fits only if there is a `version`. Change that
    whenever the model changes.
    """

    model: Any
    name: str = ""
    version: str | None = None
    batch: int = 64

    def __post_init__(self) -> None:
        if not (self._is_estimator or callable(self.model)):
            raise ReadgazeError(
                f"A model is a name, a scikit-learn estimator or a PyTorch module, not a {type(self.model).__name__}."
            )
        if not isinstance(self.batch, int) or self.batch < 1:
            raise ReadgazeError("`batch` must be a whole number from 1.")
        if self._is_estimator and isinstance(self.model, type):
            object.__setattr__(self, "model", self.model())
        object.__setattr__(self, "name", str(self.name or getattr(self.model, "__name__", type(self.model).__name__)))

    @property
    def _is_estimator(self) -> bool:
        return hasattr(self.model, "fit") and hasattr(self.model, "get_params")

    def kind(self) -> Kind:
        version = None
        if self.version is not None:
            settings = self.model.get_params() if self._is_estimator else (self.batch, _settings(self.model))
            version = digest(self.version, re.sub(r" at 0x\w+", "", repr(settings)))
        if self._is_estimator:
            return estimator_kind(self.model, version)
        inputs = of_fixations(fixations.embedded_inputs)
        about = "our own network over the features of each fixation"
        return Kind(
            about, self._network, fixations.feature_set, inputs, LINGUISTIC, network=True, foreign=True, version=version
        )

    def _network(self, _: str, setup: Setup) -> Model:
        from readgaze.models.neural.model import NeuralModel
        from readgaze.models.neural.own import OwnNetwork

        return NeuralModel(partial(OwnNetwork, self.model, self.batch), setup)


def _settings(made: Any) -> list[Any]:
    """What can be seen of a module or its maker: layers, arguments, the values that it closes over, and weights."""
    held = [cell.cell_contents for cell in getattr(made, "__closure__", None) or []]
    constants = getattr(getattr(made, "__code__", None), "co_consts", None)
    state = made.state_dict() if hasattr(made, "state_dict") and not isinstance(made, type) else {}
    return [made, getattr(made, "__defaults__", None), constants, held, digest(*map(_numbers, state.values()))]


def _numbers(weights: Any) -> Any:
    import torch

    return None if torch.nn.parameter.is_lazy(weights) else weights.tolist()


def estimator_kind(estimator: Any, version: str | None = None) -> Kind:
    """With no estimator, it can only restore a saved one that is made of scikit-learn's own parts."""
    build: Callable[[str, Setup], Model] = lambda _, setup: OwnEstimator(estimator, setup.seed)  # noqa: E731
    about = f"{type(estimator).__name__} on standardised features of each reading and its text"
    return Kind(about, build, ridge_features, estimator_inputs, foreign=True, version=version)


def is_own(model: Any) -> bool:
    return not isinstance(model, str) or bool(PLACE.fullmatch(model)) or model.endswith(".py")


def own_model(given: Any) -> OwnModel:
    """From the object itself, or from where it is defined."""
    if not isinstance(given, str):
        return given if isinstance(given, OwnModel) else OwnModel(given)
    if not (match := PLACE.fullmatch(given)):
        raise ReadgazeError(f"Say which model of {given} is meant, as in {given}:forest.")
    place, name = match.groups()
    try:
        found = getattr(_from_file(place) if place.endswith(".py") else importlib.import_module(place), name)
    except Exception as error:  # The user's code may raise anything.
        raise ReadgazeError(f"Cannot load {given}: {type(error).__name__}: {first_line(error)}.") from error
    return found if isinstance(found, OwnModel) else OwnModel(found, name)


def _from_file(place: str) -> Any:
    import cloudpickle

    path = as_path(place)
    spec = importlib.util.spec_from_file_location("readgaze_own_" + re.sub(r"\W", "_", path.stem), path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))  # never from stale bytecode
    cloudpickle.register_pickle_by_value(module)  # workers cannot import it
    return module
