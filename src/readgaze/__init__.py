"""From eye movements in reading to a comprehension estimate that can be believed."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from readgaze.api.annotating import annotate
    from readgaze.api.checking import check
    from readgaze.api.cleaning import clean, exclude
    from readgaze.api.collecting import cloze_erase, cloze_export, cloze_init, cloze_serve
    from readgaze.api.completing import cloze_complete
    from readgaze.api.complexity import complexity_compare, complexity_evaluate, complexity_score, complexity_train
    from readgaze.api.correcting import correct
    from readgaze.api.demo import demo
    from readgaze.api.describing import metrics
    from readgaze.api.evaluating import ablation, evaluate
    from readgaze.api.fetching import fetch
    from readgaze.api.importing import import_study
    from readgaze.api.norming import cloze_norms
    from readgaze.api.predicting import predict, train
    from readgaze.api.releasing import corpus
    from readgaze.api.selecting import select
    from readgaze.api.tables import export, measures, write_measures
    from readgaze.api.viewing import plot_heat_map, plot_scanpath, view
    from readgaze.cloze.completion import Completion
    from readgaze.cloze.norms import Norms
    from readgaze.evaluation.ablation import Ablation
    from readgaze.evaluation.results import Evaluation
    from readgaze.gaze.quality import Quality
    from readgaze.materials.complexity.evaluation import PairEvaluation
    from readgaze.materials.complexity.trained import ComplexityModel
    from readgaze.materials.selection.choosing import Selection
    from readgaze.messages import ReadgazeError
    from readgaze.models.own import OwnModel
    from readgaze.models.trained import TrainedModel, load_model
    from readgaze.study import Study, load_study

# Imported on first use, so that `readgaze --help` need not wait for Polars.
_HOMES = {
    "Ablation": "evaluation.ablation",
    "Completion": "cloze.completion",
    "ComplexityModel": "materials.complexity.trained",
    "Evaluation": "evaluation.results",
    "Norms": "cloze.norms",
    "OwnModel": "models.own",
    "PairEvaluation": "materials.complexity.evaluation",
    "Quality": "gaze.quality",
    "ReadgazeError": "messages",
    "Selection": "materials.selection.choosing",
    "Study": "study",
    "TrainedModel": "models.trained",
    "ablation": "api.evaluating",
    "annotate": "api.annotating",
    "check": "api.checking",
    "clean": "api.cleaning",
    "cloze_complete": "api.completing",
    "cloze_erase": "api.collecting",
    "cloze_export": "api.collecting",
    "cloze_init": "api.collecting",
    "cloze_norms": "api.norming",
    "cloze_serve": "api.collecting",
    "complexity_compare": "api.complexity",
    "complexity_evaluate": "api.complexity",
    "complexity_score": "api.complexity",
    "complexity_train": "api.complexity",
    "corpus": "api.releasing",
    "correct": "api.correcting",
    "demo": "api.demo",
    "evaluate": "api.evaluating",
    "exclude": "api.cleaning",
    "export": "api.tables",
    "fetch": "api.fetching",
    "import_study": "api.importing",
    "load_model": "models.trained",
    "load_study": "study",
    "measures": "api.tables",
    "metrics": "api.describing",
    "plot_heat_map": "api.viewing",
    "plot_scanpath": "api.viewing",
    "predict": "api.predicting",
    "select": "api.selecting",
    "train": "api.predicting",
    "view": "api.viewing",
    "write_measures": "api.tables",
}
__all__ = [
    "Ablation",
    "Completion",
    "ComplexityModel",
    "Evaluation",
    "Norms",
    "OwnModel",
    "PairEvaluation",
    "Quality",
    "ReadgazeError",
    "Selection",
    "Study",
    "TrainedModel",
    "ablation",
    "annotate",
    "check",
    "clean",
    "cloze_complete",
    "cloze_erase",
    "cloze_export",
    "cloze_init",
    "cloze_norms",
    "cloze_serve",
    "complexity_compare",
    "complexity_evaluate",
    "complexity_score",
    "complexity_train",
    "corpus",
    "correct",
    "demo",
    "evaluate",
    "exclude",
    "export",
    "fetch",
    "import_study",
    "load_model",
    "load_study",
    "measures",
    "metrics",
    "plot_heat_map",
    "plot_scanpath",
    "predict",
    "select",
    "train",
    "view",
    "write_measures",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("readgaze")
    if name not in _HOMES:
        raise AttributeError(f"module 'readgaze' has no attribute '{name}'")
    return getattr(import_module(f"readgaze.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
