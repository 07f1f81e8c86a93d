"""Every model on SB-SAT beside the published figures, and the ablation. It takes hours, and resumes if stopped."""

from common import annotated_sbsat, data_folder, print_table

import readgaze
from readgaze.evaluation.ablation import ABLATED
from readgaze.evaluation.results import estimates
from readgaze.models.catalogue import Spec

SPLITS = ["new-page", "new-text", "new-reader", "new-both"]
# Stahlhut (2023), Tables 7 and 9: New Page, New Book and New Reader.
MODELS = {
    "linguistic-eye-lstm": "0.607, 0.524, 0.581",
    "weighted-subnets": "",
    "beyelstm": "0.596, 0.504, 0.542",
    "beyelstm-no-global": "0.597, 0.522, 0.521",
    "ahn-rnn": "0.571, 0.507, 0.514",
    "ahn-cnn": "0.538, 0.493, 0.485",
    "ahn-regression": "0.539, 0.492, 0.532",
    **dict.fromkeys(["duan-lr", "duan-cnn", "default", "no-gaze", "speed"], ""),
}
SHORTER = ["beyelstm-no-global", "weighted-subnets"]
FEATURES = {
    "all": "0.607, 0.524, 0.581",
    "no-linguistic": "0.527, 0.535, 0.540",
    "reduced": "0.547, 0.518, 0.530",
    "scanpath": "0.546, 0.547, 0.544",
    "measures": "0.541, 0.527, 0.542",
    "linguistic": "0.575, 0.520, 0.580",
}


def row(evaluation: readgaze.Evaluation, spec: Spec) -> list[str]:
    found = estimates(evaluation.results)
    return [found[spec, run.split.name, "auc"].text() for run in evaluation.runs]


def models(study: readgaze.Study) -> None:
    rows, options = {}, {"above": "text-median", "unit": "page", "split": SPLITS}
    for names, patience in (([name for name in MODELS if name not in SHORTER], None), (SHORTER, 20)):
        evaluation = readgaze.evaluate(study, "score", model=names, patience=patience, **options)
        rows |= {spec.model: row(evaluation, spec) for spec in evaluation.runs[0].predictions}
        gains = evaluation.results.filter(metric="auc_gain_over_no_gaze")
        print("Gains over no-gaze that are clear of zero:", gains.filter(gains["low"] > 0).rows())
    print_table(["model", *SPLITS, "published"], [[name, *rows[name], published] for name, published in MODELS.items()])


def ablation(study: readgaze.Study) -> None:
    evaluation = readgaze.ablation(
        study, "score", above="text-median", table=9, split=SPLITS[:3], patience=10
    ).evaluation
    rows = [[spec.features, *row(evaluation, spec), FEATURES[spec.features]] for spec in ABLATED]
    print_table(["features", *SPLITS[:3], "published"], rows)


if __name__ == "__main__":
    sbsat = annotated_sbsat(data_folder())
    models(sbsat)
    ablation(sbsat)
