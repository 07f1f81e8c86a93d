"""A user's own estimators and modules."""

from functools import partial

import polars as pl
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

import readgaze

from helpers import ROOT, only, run, simulated, value
from own_models import Pooled, trees

pytestmark = pytest.mark.usefixtures("no_kept_fits")
FILE = ROOT / "tests/own_models.py"
QUICK = {"epochs": 1, "jobs": 1}


@pytest.mark.slow
def test_classifiers_and_regressors_find_the_signal(study):
    models = [LogisticRegression(alpha=20), SVC, readgaze.OwnModel(trees, "trees")]
    evaluation = readgaze.evaluate(study, "score", above=4, model=models, split="new-reader", jobs=1)
    assert all(value(evaluation, "new-reader", model=name) > 0.7 for name in ("LogisticRegression", "SVC", "trees"))
    assert not hasattr(models[0], "coef_")


class Lazy(torch.nn.Module):
    def __init__(self, outputs=1):
        super().__init__()
        self.layer = torch.nn.LazyLinear(outputs)

    def forward(self, fixations, lengths):
        return self.layer(fixations[:, 0])


@pytest.mark.slow
def test_each_fit_gets_its_own_copy_of_a_module():
    module, study = Lazy(), simulated(6, 1)
    first, second = (readgaze.evaluate(study, "score", model=module, **QUICK).predictions for _ in range(2))
    assert first.equals(second)
    assert module.layer.has_uninitialized_params()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (LogisticRegression(), "is a classifier, and the target is graded"),
        (Lazy(2), "one number for each"),
        (torch.nn.Linear(3, 1), "Your model Linear failed"),
        (lambda features: 3, "must make a torch.nn.Module"),
        (3, "not a int"),
        ([trees, trees], "Two models are called ExtraTreesRegressor"),
        (readgaze.OwnModel(trees, "speed"), "Two models are called speed"),
        ("mine.py", "as in mine.py:forest"),
        ("absent.py:net", "Cannot load absent.py:net"),
        (f"{FILE}:absent", "no attribute 'absent'"),
    ],
    ids=lambda own: own if isinstance(own, str) and " " in own else "",
)
def test_a_mistake_in_a_users_model_is_named(model, message):
    with pytest.raises(readgaze.ReadgazeError, match=message):
        readgaze.evaluate(simulated(6, 1), "score", model=model, **QUICK)


class Last(torch.nn.Module):
    """It reads the padding."""

    def __init__(self, features, units=4):
        super().__init__()
        self.recurrent = torch.nn.GRU(features, units, batch_first=True)

    def forward(self, fixations, lengths):
        return self.recurrent(fixations)[0][:, -1, 0]


@pytest.mark.slow
def test_a_module_that_reads_padding_still_predicts_the_same_alone():
    study = simulated(6, 1)
    model = readgaze.train(study, "score", model=Last, **QUICK)
    alone = [
        readgaze.predict(model, only(study, pl.col("reader") == name))["prediction"][0] for name in ("s001", "s002")
    ]
    assert alone == pytest.approx(readgaze.predict(model, study)["prediction"][:2].to_list(), abs=1e-5)


def test_a_modules_settings_are_part_of_its_version():
    def closed(units):
        return lambda features: Last(features, units)

    made = [partial(Last, units=4), partial(Last, units=5), closed(4), closed(5), Last(3), Last(3), Lazy(), Last]
    versions = [[readgaze.OwnModel(one, version="1").kind().version for one in made] for _ in range(2)]
    assert versions[0] == versions[1]
    assert len(set(versions[0])) == len(made)


def halved(table):
    return table / 2


@pytest.mark.slow
def test_a_saved_model_runs_no_code_that_the_user_has_not_named(tmp_path):
    study, pipeline = simulated(6, 1), make_pipeline(FunctionTransformer(halved), trees)
    for model, message in ((pipeline, "not scikit-learn's .*halved"), (Pooled, "--code")):
        trained = readgaze.train(study, "score", model=model, **QUICK, output=tmp_path)
        with pytest.raises(readgaze.ReadgazeError, match=message):
            readgaze.predict(tmp_path, study)
        assert readgaze.predict(tmp_path, study, code=model).equals(readgaze.predict(trained, study))


@pytest.mark.slow
def test_the_commands_take_a_model_from_a_file(tmp_path):
    simulated(6, 1).save(tmp_path / "study")
    trained = run(
        "train",
        "study",
        "--target",
        "score",
        "--model",
        f"{FILE}:Pooled",
        "--epochs",
        2,
        "--jobs",
        1,
        "-o",
        "model",
        cwd=tmp_path,
    )
    assert trained.returncode == 0, trained.stderr
    assert run("predict", "model", "study", "--code", f"{FILE}:Pooled", "-o", "p.csv", cwd=tmp_path).returncode == 0
    assert pl.read_csv(tmp_path / "p.csv")["prediction"].n_unique() == 6
