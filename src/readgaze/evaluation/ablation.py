"""Tables 7 to 9 of Stahlhut (2023): the published models, and LinguisticEyeLSTM with each of six feature sets."""

from dataclasses import dataclass
from typing import NamedTuple

from readgaze.evaluation.metrics import CHANCE
from readgaze.evaluation.results import Evaluation, aligned, estimates
from readgaze.models.catalogue import NO_GAZE, SPEED, Spec
from readgaze.models.inputs.fixations import SETS

LSTM = "linguistic-eye-lstm"
ABLATED = [Spec(LSTM, features) for features in SETS]
_BEYELSTM = [Spec("beyelstm", "all"), Spec("beyelstm-no-global", "reduced")]
_AHN = [Spec(f"ahn-{name}", "scanpath") for name in ("rnn", "cnn", "regression")]
DEFAULT = Spec("default", "all")


class Table(NamedTuple):
    title: str
    specs: list[Spec]


TABLES = {
    7: Table("the published models", [Spec(LSTM, "all"), *_BEYELSTM, *_AHN]),
    8: Table("all and reduced features in two architectures", [Spec(LSTM, "all"), Spec(LSTM, "reduced"), *_BEYELSTM]),
    9: Table("LinguisticEyeLSTM with each feature set", ABLATED),
}
LEGEND = "AUC with 95% intervals. * marks one wholly above chance, and ** one that also has a clear gain over no-gaze."


@dataclass(frozen=True, repr=False, eq=False)
class Ablation:
    """`evaluation` holds all results and predictions."""

    evaluation: Evaluation
    numbers: list[int]

    def tables(self) -> dict[str, list[list[str]]]:
        """By its title, each table's header and rows. `default` and the baselines close each one."""
        found, splits = estimates(self.evaluation.results), [run.split.name for run in self.evaluation.runs]

        def cell(spec: Spec, split: str) -> str:
            auc, gain = found[spec, split, "auc"], found.get((spec, split, "auc_gain_over_no_gaze"))
            return auc.text() + "*" * (auc.low > CHANCE["auc"]) * (1 + bool(gain and gain.low > 0))

        return {
            f"Table {number}: {TABLES[number].title}": [
                ["model", "features", *splits],
                *(
                    [*spec, *(cell(spec, split) for split in splits)]
                    for spec in [*TABLES[number].specs, DEFAULT, NO_GAZE, SPEED]
                ),
            ]
            for number in self.numbers
        }

    def __str__(self) -> str:
        lines = [f"Predicting {self.evaluation.heading}.", LEGEND]
        for title, rows in self.tables().items():
            lines += ["", title, *aligned(rows)]
        return "\n".join([*lines, "", self.evaluation.verdict, *self.evaluation.caveats])

    __repr__ = __str__
