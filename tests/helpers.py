"""Small tables and studies that many tests start from."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

import readgaze
from readgaze.messages import Notes
from readgaze.models.catalogue import candidates
from readgaze.models.material import Material
from readgaze.models.task import make_task
from readgaze.simulation.misreading import simulate_misreading
from readgaze.simulation.study import simulate
from readgaze.study import Responses

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public corpora are not in ../shared/data")


def run(*arguments, cwd=None):
    command = [sys.executable, "-m", "readgaze", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", check=False)


def write(folder, name, text, encoding="utf-8"):
    path = folder / name
    path.write_bytes(text.encode(encoding))
    return path


def notes(study):
    return "\n".join(study.steps[-1]["notes"])


def report(areas, reader="r1", text="t", trial=1, **variables):
    """A Data Viewer report with one fixation per (id, label), or per None off the areas."""
    areas = [area or (None, None) for area in areas]
    return pl.DataFrame(
        {
            "RECORDING_SESSION_LABEL": reader,
            "TRIAL_INDEX": trial,
            "CURRENT_FIX_DURATION": [200 + at for at in range(len(areas))],
            "CURRENT_FIX_INTEREST_AREA_ID": pl.Series([area for area, _ in areas], dtype=pl.Int64),
            "CURRENT_FIX_INTEREST_AREA_LABEL": pl.Series([label for _, label in areas], dtype=pl.String),
            "text": text,
            **variables,
        }
    )


def numbered(sentence, start=1):
    return list(enumerate(sentence.split(), start))


def texts(**contents):
    return pl.DataFrame({"text": list(contents), "content": list(contents.values())})


def plain(readers=("r1", "r2"), text_ids=("a", "b")):
    rows = [(reader, text, 200 + word, word) for reader in readers for text in text_ids for word in (1, 2, 3)]
    return pl.DataFrame(rows, schema=["reader", "text", "duration", "word_index"], orient="row")


def simulated(readers=40, texts=6, effect=0.9, seed=1):
    data = simulate(readers, texts, effect, seed)
    return readgaze.import_study(data.report, words=data.words, responses=[data.responses, data.answers], language="en")


def with_outcomes(study, *levels):
    return replace(study, outcomes=Responses(levels))


def only(study, keep):
    return replace(study, fixations=study.fixations.filter(keep), trials=study.trials.filter(keep))


def value(evaluation, split, metric="auc", model="default", column="value"):
    return evaluation.results.filter(model=model, split=split, metric=metric)[column].item()


def sentences(readers=54, texts=58, effect=0.9, seed=1):
    data = simulate_misreading(readers, texts, effect, seed)
    return readgaze.import_study(data.report, words=data.words, responses=data.responses, language="en")


def prepared(study, model, target="score", above=None, unit=None, features="all", embeddings=None):
    """The candidate, its cases and their labels."""
    task, (candidate,) = make_task(study, target, above, unit, None, Notes()), candidates([model], [features], Notes())
    return candidate, candidate.fed(task.cases, Material(study, study.language, embeddings)), task.labels
