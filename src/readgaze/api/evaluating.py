"""`evaluate`: how well gaze predicts an outcome in a study. `ablation`: the same for the thesis's models."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from readgaze.api.arguments import inputs_of, opened, several
from readgaze.evaluation.ablation import DEFAULT, TABLES, Ablation
from readgaze.evaluation.comparisons import BOOTSTRAP, TESTS
from readgaze.evaluation.plan import default_splits, plan_splits
from readgaze.evaluation.results import Evaluation
from readgaze.evaluation.workers import Workers
from readgaze.files import PathLike, as_path, check_folder, paths_among, writing_folder
from readgaze.io.writing import write_table
from readgaze.messages import Notes, ReadgazeError, choose
from readgaze.models.base import Training
from readgaze.models.baselines import feed
from readgaze.models.catalogue import Candidate, candidates, checked
from readgaze.models.material import Material
from readgaze.models.task import Above, make_task
from readgaze.splits import DEFAULT_SPLITS
from readgaze.study import Study

REPORT, RESULTS, PREDICTIONS = FILES = ["report.html", "results.csv", "predictions.csv"]
COMPARISONS, FIGURE = EXTRAS = ["comparisons.csv", "figure12.png"]


def evaluate(
    study: Study | PathLike,
    target: str,
    *,
    above: Above = None,
    unit: str | None = None,
    all_read: bool = False,
    model: Any = None,
    features: str | Sequence[str] | None = None,
    split: PathLike | Sequence[PathLike] | None = None,
    group: str | None = None,
    repeats: int = 1,
    seed: int = 0,
    test: str | None = None,
    embeddings: PathLike | None = None,
    patience: int | None = None,
    epochs: int = 1_000,
    device: str = "auto",
    jobs: int | None = None,
    scheduler: str | None = None,
    output: PathLike | None = None,
) -> Evaluation:
    """Cross-validate models of the response column `target`, beside the `no-gaze` and `speed` baselines.

    `above` is a number or `"text-median"`, and makes the target binary. `unit` is `"reader"`, `"text"` or `"page"`,
    and `all_read` lets a prediction use the reader's other texts too. `model` takes names, scikit-learn estimators,
    PyTorch modules or `OwnModel`s. `split` takes names, or files of folds. `embeddings`, `patience`, `epochs` and
    `device` are for networks. Fits run in `jobs` processes, or on the Dask cluster at `scheduler`. With `output`, that
    folder gets report.html, results.csv and predictions.csv, and with several models or a `test` comparisons.csv.
    `test` is `"bootstrap"` (the default) or `"wilcoxon"`, as in `Evaluation.compare`.
    """
    notes, data, asked = Notes(), opened(study), several(split)
    training, workers = Training.of(patience, epochs, device), Workers(jobs, scheduler)
    test = test and choose(test, TESTS, "--test")
    chosen = checked(candidates(several(model), several(features), notes), data)
    inputs = _checked_output(output, [*paths_among([*asked, embeddings]), *inputs_of(data, study)])
    task = make_task(data, target, above, unit, group, notes, all_read)
    splits = plan_splits(task, asked, repeats, seed, notes, any(candidate.kind.slow for candidate in chosen))
    fed = feed(chosen, task.cases, Material(data, data.language, embeddings))
    evaluation = Evaluation.of(task, splits, fed, seed, training, workers)
    if output is not None:
        _write(as_path(output), inputs, evaluation, data, group, notes, test=test)
    return evaluation


def ablation(
    study: Study | PathLike,
    target: str,
    *,
    above: Above = None,
    unit: str = "page",
    table: int | Sequence[int] | None = None,
    split: PathLike | Sequence[PathLike] | None = None,
    group: str | None = None,
    repeats: int = 1,
    seed: int = 0,
    patience: int | None = None,
    epochs: int = 1_000,
    device: str = "auto",
    jobs: int | None = None,
    scheduler: str | None = None,
    output: PathLike | None = None,
) -> Ablation:
    """Tables 7, 8 and 9 of Stahlhut (2023) for an annotated study, or those named in `table`.

    The options and files are those of `evaluate`. With Table 9, `output` also gets figure12.png.
    """
    notes, data, asked = Notes(), opened(study), several(split)
    training, workers = Training.of(patience, epochs, device), Workers(jobs, scheduler)
    numbers = sorted({int(choose(str(one), list(map(str, TABLES)), "--table")) for one in several(table) or TABLES})
    specs = dict.fromkeys([*(spec for number in numbers for spec in TABLES[number].specs), DEFAULT])
    chosen = checked(list(map(Candidate.of, specs)), data)
    inputs = _checked_output(output, [*paths_among(asked), *inputs_of(data, study)])
    task = make_task(data, target, above, unit, group, notes)
    if not task.labels.binary:
        raise ReadgazeError(f"The tables hold AUCs, and `{task.target.column}` is graded. Add --above text-median.")
    if asked:
        splits = plan_splits(task, asked, repeats, seed, notes, seeded=True)
    else:
        splits = default_splits(task, [*DEFAULT_SPLITS, "new-page"], repeats, seed, notes)
    fed = feed(chosen, task.cases, Material(data, data.language))
    result = Ablation(Evaluation.of(task, splits, fed, seed, training, workers), numbers)
    if output is not None:
        _write(as_path(output), inputs, result.evaluation, data, group, notes, result)
    return result


def _checked_output(output: PathLike | None, inputs: list[Path]) -> list[Path]:
    if output is not None:
        check_folder(as_path(output), REPORT, FILES, inputs)
    return inputs


def _write(
    output: Path,
    inputs: list[Path],
    evaluation: Evaluation,
    study: Study,
    group: str | None,
    notes: Notes,
    tables: Ablation | None = None,
    test: str | None = None,
) -> None:
    from readgaze.report.evaluation import ablation_figure, render  # Matplotlib is slow to import

    compared = evaluation.compare(test=test or BOOTSTRAP) if evaluation.has_rivals or test else None
    figure = ablation_figure(evaluation) if tables and 9 in tables.numbers else None
    page = render(evaluation, study, group, notes.lines, compared, tables, figure)
    earlier_names = [name for name in EXTRAS if (output / REPORT).is_file() and _is_mentioned(name, output / REPORT)]
    with writing_folder(output, REPORT, inputs, earlier_names) as folder:
        write_table(evaluation.results, folder / RESULTS)
        write_table(evaluation.predictions, folder / PREDICTIONS)
        if compared is not None:
            write_table(compared, folder / COMPARISONS)
        if figure:
            (folder / FIGURE).write_bytes(figure)
        (folder / REPORT).write_text(page, encoding="utf-8")


def _is_mentioned(name: str, report: Path) -> bool:
    """Whether the earlier run wrote that file, which is otherwise the user's."""
    return f"<code>{name}</code>".encode() in report.read_bytes()
