"""The base install, away from the checkout and with none of the development packages."""

import shutil
import subprocess
import sys
from functools import partial

import pytest

from helpers import ROOT

pytestmark = [pytest.mark.network, pytest.mark.slow]
SUPPORTED_VERSIONS = [(3, 14), (3, 15)]


def run_command(*command, cwd, succeeds=True):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, check=False)
    assert (result.returncode == 0) == succeeds, result.stderr
    return result.stdout if succeeds else result.stderr


def find_other_python(cwd):
    """Return a supported Python other than the one that runs the tests, if this machine has one."""
    for major, minor in SUPPORTED_VERSIONS:
        path = shutil.which(f"python{major}.{minor}")
        is_other = path and (major, minor) != sys.version_info[:2]
        # A version manager's shim may exist for a Python that is not active.
        if is_other and subprocess.run([path, "--version"], cwd=cwd, capture_output=True).returncode == 0:
            return path
    return None


def commit_sources(directory):
    shutil.copytree(ROOT / "src", directory / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, directory)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "test"]):
        run_command(*git, *step, cwd=directory)
    return directory


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_base_install_runs_the_demo_and_names_missing_extras(origin, tmp_path):
    run = partial(run_command, cwd=tmp_path)
    source = commit_sources(tmp_path / "source")
    run((origin == "git" and find_other_python(tmp_path)) or sys.executable, "-m", "venv", "env")
    pip, command = tmp_path / "env/bin/pip", tmp_path / "env/bin/readgaze"
    if origin == "wheel":
        run(pip, "wheel", "--no-deps", source)
    run(pip, "install", "--no-compile", next(tmp_path.glob("readgaze-*.whl"), f"git+{source.as_uri()}"))

    assert "new-reader" in run(command, "demo", "-o", "demo")
    assert (tmp_path / "demo" / "report.html").stat().st_size > 20_000
    run(command, "annotate", "demo/study", "--features", "lexical", "-o", "lexical")
    evaluate = ["evaluate", "demo/study", "--target", "score", "-o", "out"]
    for extra, arguments in {
        "text": ["annotate", "demo/study", "-o", "all"],
        "neural": [*evaluate, "--model", "ahn-rnn"],
        "cluster": [*evaluate, "--scheduler", "127.0.0.1:1"],
        "cloze": ["cloze", "serve", "."],
    }.items():
        assert f"pip install '.[{extra}]'" in run(command, *arguments, succeeds=False)
