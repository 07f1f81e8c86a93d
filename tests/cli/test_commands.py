import inspect
import subprocess
import sys

import polars as pl
import pytest

import readgaze
from readgaze.cli import app, cloze, complexity

from helpers import plain, run


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "readgaze", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "evaluate" in result.stdout
    assert not any(name in result.stderr for name in ("polars", "numpy", "matplotlib"))


COMMANDS = {
    prefix + command.name.replace("import", "import_study"): command.callback
    for prefix, group in (("", app), ("cloze_", cloze.app), ("complexity_", complexity.app))
    for command in group.registered_commands
}


@pytest.mark.parametrize("function", COMMANDS)
def test_each_command_has_the_options_and_defaults_of_its_function(function):
    theirs, ours = (inspect.signature(one).parameters for one in (getattr(readgaze, function), COMMANDS[function]))
    assert set(ours) == set(theirs)
    assert all(str(ours[name].default) == str(theirs[name].default) for name in ours if name != "output")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["import", "absent.csv", "-o", "out"], "Cannot read absent.csv"),
        (["import", "f.csv", "-o", "f.csv"], "is a file"),
        (["import", "f.csv", "--language", "English", "-o", "out"], "not a language code"),
        (["evaluate", "f.csv", "--target", "score", "-o", "out"], "is not a study"),
        (["measures", "study", "-o", "out.doc"], "Cannot tell the format"),
        (["export", "study", "responses", "-o", "out.csv"], "no responses"),
        (["export", "study", "words", "-o", "f.csv/out.csv"], "Cannot write"),
        (["cloze", "serve", "study"], "is not a Cloze study"),
        (["cloze", "norms", "f.csv", "-o", "out.csv"], "--texts"),
        (["corpus", "study", "--norms", "f.csv", "-o", "out"], "has no column Text_ID"),
        (["select", "f.csv", "--count", "2", "-o", "out"], "is listed before"),
        (["complexity", "score", "study", "Some words", "-o", "out"], "is not a complexity model"),
        (["demo", "--effect", "2", "-o", "out"], "--effect from 0 to 1"),
    ],
)
def test_a_mistake_gets_one_line_and_no_traceback(arguments, message, tmp_path):
    plain().write_csv(tmp_path / "f.csv")
    readgaze.import_study(plain(), output=tmp_path / "study")
    result = run(*arguments, cwd=tmp_path)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: ") and message in result.stderr and result.stderr.count("\n") == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["f.csv", "study"]


@pytest.mark.slow
def test_the_command_and_the_function_agree(study, tmp_path):
    study.save(tmp_path / "study")
    result = run("evaluate", "study", "--target", "score", "--above", "4", "--seed", "2", "-o", "out", cwd=tmp_path)
    evaluation = readgaze.evaluate(study, "score", above=4, seed=2)
    assert evaluation.verdict in result.stdout
    written = pl.read_csv(tmp_path / "out" / "results.csv")
    assert written["value"].to_list() == pytest.approx(evaluation.results["value"].to_list())


@pytest.mark.slow
def test_a_files_text_cannot_steer_the_terminal(tmp_path):
    plain().with_columns(pl.lit(1).alias("\x1b[2J[bold]%s")).write_parquet(tmp_path / "f.parquet")
    result = run("import", "f.parquet", "-o", "study", cwd=tmp_path)
    assert "\\x1b[2J[bold]%s" in result.stdout
