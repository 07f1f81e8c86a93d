"""What the rest of readgaze needs to know about a model, and that for each of its own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module

from readgaze.models import features as summaries
from readgaze.models.base import Model, Setup
from readgaze.models.default import DefaultModel
from readgaze.models.duan_lr import DuanRegression
from readgaze.models.features import Readings
from readgaze.models.inputs import fixations, sentences
from readgaze.models.inputs.blocks import Inputs
from readgaze.models.inputs.page_summary import beyelstm_inputs
from readgaze.models.inputs.page_text import page_text_inputs
from readgaze.models.material import Material
from readgaze.models.reader_mean import ReaderMean

LINGUISTIC, EMBEDDED = "linguistic", "embeddings"


@dataclass(frozen=True)
class Kind:
    about: str  # for the methods paragraph
    build: Callable[[str, Setup], Model]  # from a feature set
    features: str | Callable[[str], str]  # its only set, or else the proper name of one that is asked for
    inputs: Callable[[Material, Readings, str], Inputs] | None = None
    family: str | None = None  # the one of TWINS that knows as much of the text as this model can
    network: bool = False
    all_words: bool = False  # it needs the skipped words too
    foreign: bool = False  # the user's own
    version: str | None = ""  # None where a change to its code could not be noticed, so that no fit is kept

    @property
    def slow(self) -> bool:
        """Whether a fit may take long, and depend on its seed."""
        return self.network or self.foreign


def _ridge(features: str, _: Setup) -> Model:
    return DefaultModel([] if features == "none" else summaries.feature_set(features)[1])


def ridge_features(name: str) -> str:
    return summaries.feature_set(name)[0]


def _network(
    place: str,
    about: str,
    features: str | Callable[[str], str],
    inputs: Callable[[Material, Readings, str], Inputs],
    family: str = LINGUISTIC,
    all_words: bool = False,
) -> Kind:
    def build(_: str, setup: Setup) -> Model:
        from readgaze.models.neural.model import NeuralModel

        module, name = place.split(".")
        return NeuralModel(getattr(import_module(f"readgaze.models.neural.{module}"), name), setup)

    return Kind(about, build, features, inputs, family, network=True, all_words=all_words)


def of_fixations(inputs: Callable[[Material, str], Inputs]) -> Callable[[Material, Readings, str], Inputs]:
    return lambda material, _, features: inputs(material, features)


_AHN = "of Ahn et al. (2020) over each fixation's position, duration and pupil size"
BASELINE_KINDS = {
    "no-gaze": Kind("", _ridge, "none"),
    "speed": Kind("", _ridge, "speed"),
    "reader-mean": Kind("", lambda _, setup: ReaderMean(setup.new_items), "none"),
}
KINDS = {
    "default": Kind("ridge regression on how a reading differs from its page's norms", _ridge, ridge_features),
    "linguistic-eye-lstm": _network(
        "linguistic_eye_lstm.LinguisticEyeLSTM",
        "the bidirectional LSTM of Stahlhut (2023) over the features of each fixation",
        fixations.feature_set,
        of_fixations(fixations.fixation_inputs),
    ),
    "weighted-subnets": _network(
        "weighted_subnets.WeightedSubnets",
        "a bidirectional LSTM for each kind of feature with learned weights, as Stahlhut (2023) proposes",
        fixations.feature_set,
        of_fixations(fixations.embedded_inputs),
    ),
    "beyelstm": _network("beyelstm.BEyeLSTM", "BEyeLSTM (Reich et al. 2022)", "all", of_fixations(beyelstm_inputs)),
    "beyelstm-no-global": _network(
        "beyelstm.BEyeLSTM",
        "BEyeLSTM (Reich et al. 2022) without its global subnet",
        "reduced",
        of_fixations(beyelstm_inputs),
    ),
    "ahn-rnn": _network(
        "ahn.AhnRNN",
        f"the recurrent network {_AHN}",
        "scanpath",
        of_fixations(partial(fixations.fixation_inputs, off_text=True)),
    ),
    "ahn-cnn": _network(
        "ahn.AhnCNN", f"the convolutional network {_AHN}", "scanpath", of_fixations(fixations.framed_inputs)
    ),
    "ahn-regression": _network(
        "ahn.AhnRegression", f"the regression {_AHN}", "scanpath", of_fixations(fixations.framed_inputs)
    ),
    "duan-lr": Kind(
        "the penalised regression of Duan et al. on text properties, reading speed and eye movements",
        lambda *_: DuanRegression(),
        partial(sentences.feature_set, sets=sentences.REGRESSION_SETS),
        sentences.regression_inputs,
        "duan-lr",
        all_words=True,
    ),
    "duan-cnn": _network(
        "duan_cnn.DuanCNN",
        "the network of Duan et al., which is Kim's (2014) CNN over each word's vector and reading times",
        partial(sentences.feature_set, sets=sentences.SETS),
        sentences.word_inputs,
        "duan-cnn",
        all_words=True,
    ),
}
# These run with the text alone, and with the text and speed, as baselines for the models of their family.
TWINS = {
    "duan-lr": KINDS["duan-lr"],
    "duan-cnn": KINDS["duan-cnn"],
    LINGUISTIC: replace(KINDS["duan-lr"], inputs=page_text_inputs, all_words=False, family=LINGUISTIC),
    EMBEDDED: replace(
        KINDS["duan-lr"], inputs=partial(page_text_inputs, embedded=True), all_words=False, family=EMBEDDED
    ),
}
