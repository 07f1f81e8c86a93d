"""The outcome of an evaluation, and what it says in words."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from readgaze.evaluation.bootstrap import Estimate
from readgaze.evaluation.comparisons import BOOTSTRAP, TESTS, compare_models
from readgaze.evaluation.grid import Run, run_grid
from readgaze.evaluation.metrics import AUC_WITHIN_TEXTS, main_metric
from readgaze.evaluation.plan import caveats
from readgaze.evaluation.tables import MetricSamples, gain_metric, prediction_table, resample_metrics, result_table
from readgaze.evaluation.workers import Workers
from readgaze.messages import choose, count, listing, logger
from readgaze.models.base import Training
from readgaze.models.baselines import Fed, is_baseline, rivals
from readgaze.models.catalogue import NO_GAZE, SPEED, Candidate, Spec
from readgaze.models.kinds import Kind
from readgaze.models.task import Task
from readgaze.splits import Split

FEWEST_FOR_VERDICT = 10  # with fewer readers, most folds cannot be scored and the intervals fail
TITLES = {"auc": "AUC", "rmse": "RMSE", AUC_WITHIN_TEXTS: "AUC within texts"}


def estimates(results: pl.DataFrame) -> dict[tuple[Spec, str, str], Estimate]:
    """The rows of results.csv that have an interval, by model, split and metric."""
    rows = results.drop_nulls().iter_rows()
    return {(Spec(model, features), split, metric): Estimate(*rest) for model, features, split, metric, *rest in rows}


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """`results` and `predictions` are the tables of results.csv and predictions.csv."""

    results: pl.DataFrame
    predictions: pl.DataFrame
    caveats: list[str]
    task: Task
    runs: list[Run]
    seed: int
    candidates: list[Candidate]
    training: Training
    resampled: list[MetricSamples]  # one per run

    @classmethod
    def of(
        cls,
        task: Task,
        splits: list[Split],
        fed: Fed,
        seed: int,
        training: Training,
        workers: Workers,
    ) -> Evaluation:
        limits = _limits(fed)
        for line in limits:  # now, since the fits may take hours
            logger.warning("Warning: %s", line)
        runs = run_grid(task, splits, fed, seed, training, workers)
        resampled = [resample_metrics(task.cases, run, seed) for run in runs]
        results = pl.concat(map(result_table, resampled))
        predictions = pl.concat((prediction_table(task.cases, run) for run in runs), how="diagonal")
        if predictions["fold"].str.contains(r"^(0|[1-9]\d{0,8})$").all():
            predictions = predictions.cast({"fold": pl.Int64})
        if cut_short := sum(run.cut_short for run in runs):
            limits.append(
                f"Training was cut short in {count(cut_short, 'fit')} by --epochs {training.epochs}, so the networks "
                "may score lower than they could."
            )
        if all(is_baseline(candidate.spec) for candidate in fed):
            limits.append("No model of this run uses more of gaze than reading speed.")
        if any(len(specs) > 1 for candidate in fed for specs in rivals(candidate, fed).values()):
            limits.append(
                "A model that knows more of the text than no-gaze and speed also has baselines that know it, and its "
                "gain is over the better one."
            )
        all_caveats = [*caveats(task, splits), *limits]
        return cls(results, predictions, all_caveats, task, runs, seed, list(fed), training, resampled)

    @property
    def metric(self) -> str:
        """The metric by which models are compared: `auc`, or `r` for a graded outcome."""
        return main_metric(self.task.labels.binary)

    @property
    def lead(self) -> Spec:
        """The model that the verdict is about: the first one asked for that uses gaze, or at least speed."""
        specs = [one.spec for one in self.candidates if self.runs[0].rivals[one.spec] and not one.added]
        return min(specs, key=is_baseline, default=SPEED)

    @property
    def lead_kind(self) -> Kind:
        return next((one for one in self.candidates if one.spec == self.lead), Candidate.of(SPEED)).kind

    @property
    def has_rivals(self) -> bool:
        """Whether more than one model or feature set was asked for."""
        return sum(not candidate.added for candidate in self.candidates) > 1

    def compare(self, pairs: Sequence[tuple[str, str]] | None = None, test: str = BOOTSTRAP) -> pl.DataFrame:
        """Test differences between models, with a Bonferroni correction within each split.

        `pairs` names models as the printed table does. The default is every pair of models, and each model against
        its baselines. `test` is `"bootstrap"`, which resamples readers and items, or `"wilcoxon"`, Duan et al.'s
        signed-rank test, which treats trials as independent and does not hold its error rate.
        """
        test = choose(test, TESTS, "test")
        specs = {str(spec): spec for run in self.runs for spec in run.predictions}
        named = [(choose(one, [*specs], "model"), choose(other, [*specs], "model")) for one, other in pairs or []]
        chosen = [(specs[one], specs[other]) for one, other in named]
        return pl.concat(compare_models(resampled, chosen or None, test) for resampled in self.resampled)

    @property
    def heading(self) -> str:
        target = self.task.target
        return str(target)

    @property
    def class_counts(self) -> str:
        """The numbers of positive and negative cases as a sentence, or "" for a graded outcome."""
        if not self.task.labels.binary:
            return ""
        positive_count = int(self.task.labels.truth.sum())
        return f"{positive_count:,} cases are positive and {len(self.task.cases) - positive_count:,} negative."

    def table(self) -> list[list[str]]:
        """A header, then a row per split and model."""
        found = estimates(self.results)
        gains = {f"gain over {baseline}": gain_metric(self.metric, baseline) for baseline in (NO_GAZE, SPEED)}
        others = ["accuracy" if self.task.labels.binary else "rmse"]
        if any(metric == AUC_WITHIN_TEXTS for _, _, metric in found):
            others.insert(0, AUC_WITHIN_TEXTS)
        rows = [["split", "model", TITLES.get(self.metric, self.metric), *gains, *(TITLES.get(n, n) for n in others)]]
        for run in self.runs:
            for spec in run.predictions:
                row = [run.split.name, str(spec)]
                for name in [self.metric, *gains.values(), *others]:
                    if (estimate := found.get((spec, run.split.name, name))) is None:
                        row.append("")
                    elif name in others:
                        row.append(f"{estimate.value:.3f}")
                    else:
                        row.append(estimate.text("" if name == self.metric else "+"))
                rows.append(row)
        return rows

    @property
    def verdict(self) -> str:
        """One sentence on whether gaze adds anything. A gain counts only if its whole interval is above zero."""
        if (readers := self.task.cases.keys["reader"].n_unique()) < FEWEST_FOR_VERDICT:
            return f"With {readers} readers, there is too little evidence to say whether gaze adds anything."
        found = estimates(self.results)
        unseen = [run.split.name for run in self.runs if run.split.new_readers]
        names = unseen or [run.split.name for run in self.runs]

        def passing(among: list[str], metric: str) -> list[str]:
            own = {name: found.get((self.lead, name, metric)) for name in among}
            return [name for name, estimate in own.items() if estimate and estimate.low > 0]

        by = "" if self.lead.model in ("default", "speed") and not self.has_rivals else f" (model: {self.lead})"
        helps = passing(names, gain_metric(self.metric, NO_GAZE))
        if not helps:
            failure = f"it does not reliably beat the no-gaze baseline on {_joined(names, 'or')}"
            return f"There is no clear evidence that gaze adds anything{by}: {failure}."
        beyond = passing(helps, gain_metric(self.metric, SPEED))
        clauses = [f"Gaze adds to both the no-gaze baseline and reading speed on {_joined(helps)}"]
        if beyond != helps:
            speed = f"and to reading speed on {_joined(beyond)}" if beyond else "but not clearly to reading speed"
            clauses = [f"Gaze adds to the no-gaze baseline on {_joined(helps)}", speed]
        if unclear := [name for name in names if name not in helps]:
            clauses.append(f"with no clear gain on {_joined(unclear, 'or')}")
        return ", ".join(clauses if unseen else [*clauses, "though no unseen reader was tested"]) + f"{by}."

    def __str__(self) -> str:
        header, *rows = self.table()
        lines = [f"Predicting {self.heading}, with 95% intervals:", *filter(None, [self.class_counts]), ""]
        top, *body = aligned([["", *header[2:]], *(row[1:] for row in rows)])
        lines.append(top)
        for run in self.runs:
            lines.append(f"{run.split.name}: {run.split.meaning}")
            lines += [line for line, row in zip(body, rows, strict=True) if row[0] == run.split.name]
        return "\n".join([*lines, "", self.verdict, *self.caveats])

    __repr__ = __str__


def aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]


def _limits(fed: Fed) -> list[str]:
    """What the study cannot give the models, each thing once."""
    models: dict[str, dict[str, None]] = {}
    for candidate, cases in fed.items():
        for remark in cases.inputs.remarks:
            models.setdefault(remark, {})[candidate.spec.model] = None
    return [f"{listing(names)}: {remark}." for remark, names in models.items()]


def _joined(names: list[str], word: str = "and") -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} {word} {names[-1]}"
