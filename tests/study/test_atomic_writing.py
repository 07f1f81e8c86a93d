"""Output directories under kills, concurrent runs and a full disk."""

import os
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

import readgaze
from readgaze import ReadgazeError
from readgaze.files import atomic, reading_folder, write_manifest, writing_file, writing_folder

from helpers import plain, simulated

USER_FILES = {"notes.txt": "mine", "figures/plot.txt": "mine too"}
OUTPUTS = {"old": ["a.csv", "obsolete.csv", "z.csv"], "new": ["a.csv", "added.csv", "z.csv"]}
WRITER = """
import os, sys
from pathlib import Path
from readgaze.files import atomic, write_manifest, writing_folder

output, mode, remaining, *names = sys.argv[1:]
remaining = int(remaining)

def exit_at_nth_change(event, arguments):
    global remaining
    if event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.link", "ctypes.dlopen"):
        remaining -= 1
        if remaining == 0:
            os._exit(9)

if mode == "no exchange":
    atomic.MAX_SNAPSHOT_ENTRIES = 0
sys.addaudithook(exit_at_nth_change)
with writing_folder(Path(output), "run.json") as directory:
    for name in names:
        (directory / name).write_text("new")
    write_manifest(directory / "run.json", 1, {"run": "new"})
    if mode == "wait":
        print(flush=True)
        input()
"""


def write_output(directory, run):
    with writing_folder(directory, "run.json") as staging_directory:
        for name in OUTPUTS[run]:
            (staging_directory / name).write_text(run)
        write_manifest(staging_directory / "run.json", 1, {"run": run})


def create_old_output(directory):
    write_output(directory, "old")
    for name, content in USER_FILES.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_text(content)
    return directory


def read_tables(directory):
    return {path.name: path.read_text() for path in directory.glob("*.csv")}


def get_expected_tables(run):
    return dict.fromkeys(OUTPUTS[run], run)


def build_writer_command(output, mode, change_count=0):
    return [sys.executable, "-c", WRITER, str(output), mode, str(change_count), *OUTPUTS["new"]]


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["exchange", "no exchange", "working directory"])
def test_a_kill_before_any_change_leaves_the_old_or_the_new_output(tmp_path, mode):
    runs = []
    for change_count in count(1):
        output = create_old_output(tmp_path / str(change_count) / "output")
        argument, working_directory = (".", output) if mode == "working directory" else (output, None)
        process = subprocess.run(build_writer_command(argument, mode, change_count), cwd=working_directory, check=False)
        assert {name: (output / name).read_text() for name in USER_FILES} == USER_FILES
        tables = read_tables(output)
        assert len(set(tables.values())) <= 1
        with reading_folder(output, "run", 1, "") as manifest:
            runs.append(manifest["run"])
        assert read_tables(output) == get_expected_tables(runs[-1])
        if mode == "exchange" and sys.platform != "win32":  # complete even before readgaze opens it
            assert tables == get_expected_tables(runs[-1])
        write_output(output, "new")
        assert not list(output.parent.rglob(".readgaze-*"))
        assert {name: (output / name).read_text() for name in USER_FILES} == USER_FILES
        if process.returncode != 9:
            break
    assert process.returncode == 0
    assert runs == ["old"] * runs.count("old") + ["new"] * runs.count("new")
    assert runs[0] == "old" and runs[-2] == "new"


def test_the_directory_and_the_users_files_keep_their_inodes(tmp_path):
    output = create_old_output(tmp_path / "output")
    paths = [output, output / "figures", *(output / name for name in USER_FILES)]
    expected = [path.stat().st_ino for path in paths]
    write_output(output, "new")
    assert [path.stat().st_ino for path in paths] == expected
    assert read_tables(output) == get_expected_tables("new")


def test_an_edited_file_of_the_earlier_output_is_not_deleted(tmp_path):
    write_output(tmp_path, "old")
    (tmp_path / "obsolete.csv").write_text("edited")
    write_output(tmp_path, "new")
    assert read_tables(tmp_path) == get_expected_tables("new") | {"obsolete.csv": "edited"}


def test_a_file_that_another_program_has_locked_rolls_everything_back(tmp_path, monkeypatch):
    output, replace = create_old_output(tmp_path / "output"), Path.replace

    def replace_unless_locked(source, destination):
        if source.name == "z.csv":
            raise PermissionError(13, "Permission denied")
        return replace(source, destination)

    monkeypatch.setattr(Path, "replace", replace_unless_locked)
    with pytest.raises(ReadgazeError, match="Permission denied"):
        write_output(output, "new")
    assert read_tables(output) == get_expected_tables("old")
    assert not list(tmp_path.rglob(".readgaze-*"))


def test_a_file_saved_during_the_commit_stays(tmp_path, monkeypatch):
    output, finish_transaction = create_old_output(tmp_path / "output"), atomic._finish_transaction

    def save_and_finish(scratch):
        (output / "late.txt").write_text("mine")
        finish_transaction(scratch)

    monkeypatch.setattr(atomic, "_finish_transaction", save_and_finish)
    write_output(output, "new")
    assert (output / "late.txt").read_text() == "mine"


def test_only_the_scratch_directory_of_a_killed_run_is_removed(tmp_path):
    command, pipes = build_writer_command(tmp_path / "output", "wait"), dict.fromkeys(["stdin", "stdout"], -1)
    with subprocess.Popen(command, **pipes) as live, subprocess.Popen(command, **pipes) as killed:
        live.stdout.readline()
        killed.stdout.readline()
        killed.kill()
        killed.wait()
        (tmp_path / ".readgaze-settings").mkdir()
        assert len(list(tmp_path.iterdir())) == 3
        with writing_file(tmp_path / "table.csv") as path:
            path.touch()
        assert len(list(tmp_path.glob(".readgaze-*"))) == 2
        live.communicate(b"\n")
    assert read_tables(tmp_path / "output") == get_expected_tables("new")
    assert sorted(path.name for path in tmp_path.iterdir()) == [".readgaze-settings", "output", "table.csv"]


def test_a_study_that_is_replaced_while_it_is_read_is_refused(tmp_path):
    write_output(tmp_path, "old")
    with pytest.raises(ReadgazeError, match="replaced while"), reading_folder(tmp_path, "run", 1, ""):
        write_output(tmp_path, "new")


def test_importing_into_the_working_directory_twice(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for reader in ("first", "second"):
        readgaze.import_study(plain([reader]), output=".")
    assert readgaze.load_study(".").trials["reader"].unique().to_list() == ["second"]


@pytest.mark.slow
def test_a_second_demo_leaves_nothing_of_the_first(tmp_path):
    readgaze.demo(tmp_path, readers=10, texts=2)
    (tmp_path / "paragraphs" / "mine.txt").write_text("mine")
    readgaze.demo(tmp_path, readers=10, texts=10, design="sentences")
    assert not [*tmp_path.glob("answers.csv"), *tmp_path.glob("study/*question*")]
    assert (tmp_path / "paragraphs" / "mine.txt").exists()
    assert ".readgaze" not in (tmp_path / "study" / "study.json").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on the size of a file")
@pytest.mark.parametrize(
    "arguments",
    [
        *(f"measures study -o table.{ending}" for ending in ("csv", "csv.gz", "parquet", "xlsx")),
        "clean study -o cleaned",
        "train study --target score -o model",
        "evaluate study --target score -o evaluation",
    ],
)
def test_a_full_disk_gives_one_line(tmp_path, arguments):
    simulated(10, 2).save(tmp_path / "study")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)); import readgaze.__main__"
    command = [sys.executable, "-B", "-c", limit, *arguments.split()]
    environment = os.environ | {"READGAZE_CACHE": str(tmp_path / "cache")}
    process = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    (line,) = process.stderr.splitlines()
    assert line.startswith(f"Error: Cannot write {arguments.split()[-1]}") and "Free disk space" in line
    assert {path.name for path in tmp_path.iterdir()} <= {"study", "cache"}
