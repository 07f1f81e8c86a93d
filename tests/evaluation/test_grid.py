"""Grids in parallel, after a kill, and on a cluster."""

import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import polars as pl
import psutil
import pytest
from polars.testing import assert_frame_equal

import readgaze
from readgaze.evaluation import fitting

from helpers import ROOT, simulated, with_outcomes
from own_models import Noted, noted

pytestmark = pytest.mark.usefixtures("no_kept_fits")
NOTED = f"{ROOT / 'tests/own_models.py'}:noted"
MIXED = {"model": [NOTED, "ahn-cnn", "default"], "split": ["new-reader", "new-text"], "epochs": 2, "device": "cpu"}


@pytest.fixture(scope="module")
def small():
    return simulated(12, 3)


@pytest.fixture
def fits(tmp_path, monkeypatch):
    """The process id of each fit of `noted` so far."""
    log = tmp_path / "fits.log"
    log.touch()
    monkeypatch.setenv("FIT_LOG", str(log))
    return lambda: log.read_text().split()


def wait_for(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def started(*arguments, **options):
    return subprocess.Popen([sys.executable, "-m", *map(str, arguments)], start_new_session=True, **options)


@pytest.mark.slow
def test_processes_give_the_results_of_one(small, fits, no_kept_fits):
    alone = readgaze.evaluate(small, "score", **MIXED, jobs=1)
    no_kept_fits()
    together = readgaze.evaluate(small, "score", **MIXED, jobs=2)
    assert_frame_equal(alone.predictions, together.predictions, check_exact=True)
    assert set(fits()[:8]) == {str(os.getpid())}
    assert str(os.getpid()) not in fits()[8:]


@pytest.mark.slow
def test_a_fit_is_the_same_in_any_grid_and_each_repeat_has_its_own_seed(small, no_kept_fits, tmp_path):
    readers = small.trials["reader"].unique().sort()
    pl.DataFrame({"fold": 0, "reader": readers, "role": ["train"] * 8 + ["test"] * 4}).write_csv(tmp_path / "f.csv")
    options = {"epochs": 1, "jobs": 1}
    wide = readgaze.evaluate(
        small,
        "score",
        model=["ahn-cnn", "ahn-regression"],
        split=["new-text", tmp_path / "f.csv"],
        repeats=2,
        **options,
    )
    no_kept_fits()
    narrow = readgaze.evaluate(small, "score", model="ahn-regression", split=tmp_path / "f.csv", **options)
    first, second = (wide.predictions.filter(model="ahn-regression", split="test", repeat=at) for at in (0, 1))
    assert_frame_equal(first, narrow.predictions.filter(model="ahn-regression"), check_exact=True)
    assert not first["prediction"].equals(second["prediction"])


@pytest.mark.slow
def test_a_killed_run_goes_on_where_it_was(small, fits, tmp_path, no_kept_fits):
    small.save(tmp_path / "study")
    command = ["readgaze", "evaluate", tmp_path / "study", "--target", "score", "--model", NOTED, "--jobs", 1]
    process = started(*command, "-o", tmp_path / "out", env=os.environ | {"FIT_SECONDS": "0.3"})
    wait_for(lambda: len(fits()) >= 4)
    process.kill()
    process.wait()
    assert not (tmp_path / "out").exists()
    resumed = readgaze.evaluate(tmp_path / "study", "score", model=NOTED, jobs=1)
    assert len(fits()) in (23, 24)  # the one that was under way is done again
    no_kept_fits()
    assert_frame_equal(resumed.predictions, readgaze.evaluate(small, "score", model=NOTED, jobs=1).predictions)


@pytest.mark.slow
def test_the_processes_of_a_killed_run_end_too(small, fits, tmp_path):
    small.save(tmp_path / "study")
    command = ["readgaze", "evaluate", tmp_path / "study", "--target", "score", "--model", NOTED, "--jobs", 2]
    process = started(
        *command, "-o", tmp_path / "out", env=os.environ | {"FIT_SECONDS": "900"}, stderr=subprocess.DEVNULL
    )
    wait_for(lambda: len(fits()) == 2)
    children = [psutil.Process(int(pid)) for pid in fits()]
    process.kill()
    process.wait()
    wait_for(lambda: not any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children))
    assert len(fits()) == 2


@pytest.mark.slow
def test_only_a_fit_of_the_same_data_and_settings_is_reused(small, fits, monkeypatch):
    def new_fits(study=small, **options):
        before = len(fits())
        readgaze.evaluate(study, "score", **{"model": noted, "split": "new-reader", "jobs": 1} | options)
        return len(fits()) - before

    assert [new_fits(), new_fits(), new_fits(model=[noted, "default"], patience=3), new_fits(repeats=2)] == [5, 0, 0, 5]
    one_longer = small.fixations.with_columns(pl.col("duration") + (pl.int_range(pl.len()) == 7))
    scores = small.outcomes.column("score")
    changes = [
        {"study": replace(small, fixations=one_longer)},
        {"study": replace(small, language="de")},
        {"study": with_outcomes(small, scores.with_columns(pl.col("score") + (pl.int_range(pl.len()) == 7)))},
        *({"seed": 1}, {"above": 4}, {"above": 3}, {"unit": "page"}, {"features": "scanpath"}),
        {"model": replace(noted, version="2")},
        {"model": replace(noted, model=Noted(shift=1))},
        *[{"model": Noted()}] * 2,
    ]
    assert [new_fits(**change) for change in changes] == [5] * len(changes)
    monkeypatch.setattr("readgaze.evaluation.kept.code_digest", lambda *_: "edited")
    assert new_fits() == 5


@pytest.mark.slow
def test_a_networks_fit_depends_on_its_training_and_on_each_fixation(small, caplog):
    caplog.set_level("INFO", "readgaze")

    def reused(study=small, **options):
        caplog.clear()
        readgaze.evaluate(study, "score", model="ahn-regression", split="new-text", jobs=1, **{"epochs": 2} | options)
        return next((line.split()[1] for line in caplog.messages if line.startswith("Reusing")), "0")

    lower = replace(small, fixations=small.fixations.with_columns(pl.col("y") + (pl.int_range(pl.len()) == 7)))
    # The three baselines, which know no y, have three folds each.
    assert [reused(), reused(), reused(epochs=3), reused(patience=1), reused(lower)] == ["0", "12", "9", "9", "9"]


def test_a_damaged_fit_is_done_again(small, fits, tmp_path):
    whole = readgaze.evaluate(small, "score", model=noted, split="new-reader", jobs=1)
    for path in tmp_path.glob("cache0/fits/*"):
        path.write_bytes(path.read_bytes().replace(b"[", b"[ ", 1)[:-20])
    again = readgaze.evaluate(small, "score", model=noted, split="new-reader", jobs=1)
    assert len(fits()) == 7
    assert_frame_equal(again.predictions, whole.predictions)


@pytest.mark.slow
def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(small, fits, tmp_path, no_kept_fits):
    small.save(tmp_path / "study")
    quiet = {"stderr": subprocess.DEVNULL, "cwd": tmp_path, "env": os.environ | {"FIT_SECONDS": "0.5"}}
    shared = [
        "--scheduler-file",
        tmp_path / "scheduler.json",
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    processes = [started("dask", "scheduler", "--port", 0, *shared, **quiet)]
    processes += [started("dask", "worker", "--no-nanny", "--nthreads", 1, *shared, **quiet) for _ in range(2)]
    try:
        from distributed import Client

        with Client(scheduler_file=tmp_path / "scheduler.json", timeout=200) as client:
            client.wait_for_workers(2, timeout=200)
            address = client.scheduler.address
        options = [
            word
            for name, own in MIXED.items()
            for one in (own if isinstance(own, list) else [own])
            for word in (f"--{name}", one)
        ]
        run = started(
            "readgaze",
            "evaluate",
            "study",
            "--target",
            "score",
            *options,
            "--scheduler",
            address,
            "-o",
            "out",
            cwd=tmp_path,
        )
        processes.append(run)
        wait_for(lambda: len(fits()) >= 3)
        os.kill(int(fits()[-1]), signal.SIGKILL)  # in the midst of a fit
        assert run.wait(200) == 0
        with pytest.raises(readgaze.ReadgazeError, match="No module named 'own_models'"):
            readgaze.evaluate(small, "score", model=Noted(), scheduler=address)
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert len(fits()) > 8
    assert set(fits()) == {str(worker.pid) for worker in processes[1:3]}
    no_kept_fits()
    readgaze.evaluate(small, "score", **MIXED, jobs=1, output=tmp_path / "here")
    for name in ("predictions.csv", "results.csv", "comparisons.csv"):
        assert (tmp_path / "out" / name).read_text() == (tmp_path / "here" / name).read_text()


def test_a_worker_with_other_code_is_refused(small, monkeypatch):
    monkeypatch.setattr(fitting, "code_digest", lambda *_: "older")
    with pytest.raises(readgaze.ReadgazeError, match="another version"):
        readgaze.evaluate(small, "score")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"jobs": 0}, "--jobs must be"),
        ({"patience": 0}, "--patience must be"),
        ({"epochs": 1.5}, "--epochs must be"),
        ({"device": "gpu"}, "no --device 'gpu'"),
        ({"scheduler": "nonsense://127.0.0.1"}, "No Dask scheduler answers"),
        ({"model": noted, "output": __file__}, "is a file"),
        ({"model": noted, "output": f"{__file__}/results"}, "Cannot write"),
    ],
)
def test_a_bad_setting_is_refused_before_any_fit(small, fits, options, message):
    with pytest.raises(readgaze.ReadgazeError, match=message):
        readgaze.evaluate(small, "score", **options)
    assert fits() == []
