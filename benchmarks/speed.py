"""Times every command and its function at three sizes, and then runs the peers. Prints those tables of docs/speed.md.

It needs Linux and about half an hour. Further arguments name the commands to time.
"""

import logging
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from common import command, data_folder, forget_results, print_table
from inputs import answered_study, made_up, nilc, provo

import readgaze

FUNCTIONS = {"import": "import_study", "measures": "write_measures"}
QUICK = 2  # seconds; such a command is run three times, for the median
TASK = {"target": "score", "above": "text-median"}


def timed(name: str, *arguments: str, **options: object) -> str:
    """As "command (function), memory". Nothing but the downloads is cached."""
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items() if value is not False]
    flags += [f"--no-{key}" for key, value in options.items() if value is False]
    function, runs = getattr(readgaze, FUNCTIONS.get(name, name.replace(" ", "_"))), []
    while not runs or (len(runs) < 3 and runs[0][1] < QUICK and name != "cloze erase"):
        afresh(options)
        start = time.perf_counter()
        function(*arguments, **options)
        seconds = time.perf_counter() - start
        afresh(options)
        runs.append((seconds, *command([*name.split(), *arguments, *flags])))
    inside, outside, megabytes = (sorted(values)[len(runs) // 2] for values in zip(*runs, strict=True))
    return f"{outside:.1f} s ({inside:.2f} s), {megabytes:,.0f} MB"


def afresh(options: dict[str, object]) -> None:
    forget_results(Path(scratch))
    shutil.rmtree(str(options.get("output")), ignore_errors=True)


def job(
    name: str, size: str, *arguments: str, **options: object
) -> tuple[str, str, tuple[str, ...], dict[str, object]]:
    return name, size, arguments, options


def gaze_jobs(step: int) -> Iterator[tuple]:
    readers, texts = [(12, 4), (120, 20), (1_200, 20)][step]
    readgaze.demo("demo", readers=readers, texts=texts, seed=41 + step)
    size, study = f"{readgaze.load_study('demo/study').fixations.height:,} fixations", "demo/study"
    files = {"words": "demo/words.csv", "responses": "demo/responses.csv", "language": "en"}
    readgaze.check(study, output="quality")
    readgaze.train(study, **TASK, output="model")
    plain = {"language": "en", "tags": False, "semantic": False}
    readgaze.cloze_norms("demo/cloze_responses.csv", texts="demo/texts.csv", **plain, output="norms.csv")
    yield job("import", size, "demo/fixation_report.tsv", **files, output="out")
    yield from (job(name, size, study, output="out") for name in ("check", "view", "correct", "clean"))
    pl.read_csv("quality/trials.csv").select("reader", "trial").head(1).write_csv("excluded.csv")
    yield job("exclude", size, study, "excluded.csv", output="out")
    yield job("measures", size, study, output="out.csv")
    yield job("export", size, study, "fixations", output="out.csv")
    yield from (job(name, size, study, **TASK, output="out") for name in ("evaluate", "train"))
    yield job("predict", size, "model", study, output="out.csv")
    yield job("corpus", size, study, norms="norms.csv", output="out")


def text_jobs(step: int) -> Iterator[tuple]:
    english, number = pl.read_csv(data / "provo/texts.csv")["content"], 10**step
    made_up(english, 3 * number).write_csv("english.csv")
    yield job("annotate", f"{3 * number} paragraphs", "english.csv", language="en", output="out.csv")
    made_up(nilc(data)["text"], 100 * number).write_csv("texts.csv")
    size = f"{100 * number:,} paragraphs"
    yield job("metrics", size, "texts.csv", language="pt", output="out.csv")
    yield job("select", size, "texts.csv", count=50, language="pt", output="out")
    pairs = pl.read_csv(data / "portuguese/sentence_pairs.csv").sample(49 * number, seed=step)
    pairs.write_csv("pairs.csv")
    size = f"{pairs.height:,} pairs"
    yield job("complexity evaluate", size, "pairs.csv", language="pt", output="out")
    yield job("complexity train", size, "pairs.csv", language="pt", output="ranker")
    yield job("complexity compare", size, "ranker", "pairs.csv", output="out.csv")
    Path("draft.txt").write_text("\n\n".join(pairs["complex"]), encoding="utf-8")
    yield job("complexity score", f"{pairs.height:,} sentences", "ranker", "draft.txt", output="out")


def cloze_jobs(step: int) -> Iterator[tuple]:
    texts, responses = provo(data, [5, 55, 550][step])
    texts.write_csv("texts.csv")
    responses.write_csv("responses.csv")
    yield job("cloze init", f"{texts.height} texts", "texts.csv", language="en", output="out")
    answered_study(Path("cloze"), texts, participants := 4 * 10**step)
    yield job("cloze export", f"{participants} participants", "cloze", output="out.csv")
    who = readgaze.cloze_export("cloze", personal=True)["Participant_ID"][0]
    yield job("cloze erase", f"{participants} participants", "cloze", who)
    size = f"{responses['Response_Count'].cast(int).sum():,} responses"
    yield job("cloze norms", size, "responses.csv", texts="texts.csv", language="en", semantic=False, output="n.csv")
    words = (content.split() for content in made_up(texts["content"], 2 * 10**step)["content"])
    items = [(" ".join([*own[:9], "____", *own[10:20]]), *own[5:10]) for own in words]
    pl.DataFrame(items, ["question", *"abcde"], orient="row").write_csv("items.csv")
    yield job("cloze complete", f"{len(items)} items", "items.csv", language="en", output="out.csv")


if __name__ == "__main__":
    data, asked, here = data_folder(), sys.argv[2:], Path(__file__).resolve().parent
    logging.disable()
    cells: dict[str, list[tuple[str, str]]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for jobs, step in ((jobs, step) for jobs in (gaze_jobs, text_jobs, cloze_jobs) for step in range(3)):
            os.chdir(tempfile.mkdtemp(dir=scratch))
            for name, size, arguments, options in jobs(step):
                if not asked or name.split()[0] in asked:
                    cells.setdefault(name, []).append((size, timed(name, *arguments, **options)))
                    print(name, *cells[name][-1], file=sys.stderr, flush=True)
        rows = [[f"`{name}`", own[1][0], *(cell for _, cell in own)] for name, own in cells.items()]
        print_table(["", "usual size", "tiny", "usual", "ten times"], rows)
        print("demo:", timed("demo", output="demo"))
        print(f"--help: {sorted(command(['--help'])[0] for _ in range(9))[4]:.2f} s\n", flush=True)
        if not asked:
            subprocess.run([sys.executable, here / "peers.py", data], check=True)
