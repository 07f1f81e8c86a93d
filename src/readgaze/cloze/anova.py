"""Do groups of participants differ in how many words they guess? Leal et al. (2022), section 3.1.6."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from readgaze.arrays import Floats
from readgaze.cloze.columns import GAP
from readgaze.messages import Notes, ReadgazeError, choose, count, listing

MOST_LEVELS = 30
LEVELS = ["first", "second"]
BOOTSTRAP_BATCHES, BATCH_DRAWS = 8, 250
MISSING = [".", "na", "n/a", "#n/a", "nan", "null"]  # as R, SPSS and pandas write an empty cell; "none" is an answer


@dataclass(frozen=True)
class Anova:
    factors: list[str]
    table: pl.DataFrame  # term, sum_of_squares, df, mean_square, F, p (assuming equal variances), eta_squared, p_robust
    sums_of_squares: str  # type III, as in JASP and SPSS; type II if a group is empty
    levene: tuple[float, int, int, float] | None  # F, its degrees of freedom, and p
    groups: pl.DataFrame  # the two factors' levels, and the mean, sd and n of the adjusted per cent correct
    residuals: Floats  # standardised


def choose_factors(given: list[str], people: pl.DataFrame) -> list[str]:
    if not given:
        return []
    if people.width < 3:
        raise ReadgazeError("--factor needs responses with a Participant_ID and two questionnaire columns.")
    factors = list(dict.fromkeys(choose(name, people.columns[1:], "questionnaire field") for name in given))
    if len(factors) != 2:
        raise ReadgazeError(f"The ANOVA has two factors. Give --factor twice, from: {listing(people.columns[1:], 30)}.")
    return factors


def two_way(full: pl.DataFrame, factors: list[str], notes: Notes) -> Anova | None:
    """None, with a warning, where the groups allow no ANOVA."""
    answers = full.filter(pl.col("Excluded").is_null())
    people = answers.group_by("Participant_ID", maintain_order=True).agg(
        **{level: _level(name) for level, name in zip(LEVELS, factors, strict=True)}
    )
    known = people.drop_nulls(LEVELS).with_columns(pl.col(n).first().over(pl.col(n).str.to_lowercase()) for n in LEVELS)
    scores = _compute_adjusted_scores(answers.join(known, on="Participant_ID", how="semi", maintain_order="left"))
    known = known.join(scores, on="Participant_ID", maintain_order="left")
    if obstacle := _obstacle(known, factors):
        notes.warn(f"no ANOVA, since {obstacle}.")
        return None
    anova = _fitted(known, factors)
    lacking = f", without {people.height - known.height:,} who left a field empty" * (known.height < people.height)
    notes.say(f"ANOVA of the adjusted per cent correct of {count(known.height, 'participant')}{lacking}:")
    residual_df = anova.table["df"][-1]
    for term, df, f, p in anova.table.drop_nulls("F").select("term", "df", "F", "p_robust").rows():
        notes.say(f"  {term}: F({df}, {residual_df}) = {f:.3f}, bootstrap {p_value(p)}")
    return anova


def _compute_adjusted_scores(answers: pl.DataFrame) -> pl.DataFrame:
    """Return each participant's per cent correct, less the advantage of having had easier gaps than others.

    Otherwise groups that read different texts would differ. If all answer the same gaps, this is the plain per cent.
    """
    weight = pl.col("Response_Count")

    def compute_mean(value: pl.Expr) -> pl.Expr:
        return (value * weight).sum() / weight.sum()

    is_correct = pl.col("OrthographicMatch")
    adjusted = is_correct - compute_mean(is_correct).over(GAP) + compute_mean(is_correct)
    participants = answers.with_columns(adjusted).group_by("Participant_ID")
    return participants.agg(score=(100 * compute_mean(is_correct)).round(9))


def _level(field: str) -> pl.Expr:
    value = pl.col(field).cast(pl.String).first()
    return pl.when(~value.str.to_lowercase().is_in(MISSING)).then(value)


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def _obstacle(people: pl.DataFrame, factors: list[str]) -> str | None:
    for level, name in zip(LEVELS, factors, strict=True):
        if not 2 <= (levels := people[level].n_unique()) <= MOST_LEVELS:
            return f"{name} has {count(levels, 'value')} among those who gave both fields, and needs 2 to {MOST_LEVELS}"
    if (people.select(pl.col("score").n_unique().over(LEVELS)) == 1).to_series().all():
        return "no group has two participants with different scores"
    return None


def _contrasts(levels: pl.Series) -> Floats:
    """Columns that sum to zero over the levels."""
    code = levels.rank("dense").to_numpy().astype(np.int64) - 1
    coded: Floats = np.vstack([np.eye(code.max()), -np.ones(code.max())])[code]
    return coded


def _fitted(people: pl.DataFrame, factors: list[str]) -> Anova:
    from scipy.linalg import orth
    from scipy.stats import f as f_distribution

    score, (a, b) = people["score"].to_numpy(), (_contrasts(people[level]) for level in LEVELS)
    both = (a[:, :, None] * b[:, None, :]).reshape(len(score), -1)

    def fit(*terms: Floats) -> Floats:
        """Return an orthonormal basis of the model with an intercept and `terms`."""
        basis: Floats = orth(np.column_stack([np.ones(len(score)), *terms]), rcond=1e-9)
        return basis

    cells = fit(a, b, both)
    residuals, rank = score - cells @ (cells.T @ score), cells.shape[1]
    complete = rank == (a.shape[1] + 1) * (b.shape[1] + 1)
    # For each term, the models without it and with it.
    comparisons = (
        [(fit(b, both), cells), (fit(a, both), cells)] if complete else [(fit(b), fit(a, b)), (fit(a), fit(a, b))]
    )
    comparisons.append((fit(a, b), cells))
    effects = [_compute_effect_basis(*models) for models in comparisons]
    sums = [(float(((effect.T @ score) ** 2).sum()), effect.shape[1]) for effect in effects]
    robust_p = [_bootstrap_p_value(score, effect, cells) if effect.size else None for effect in effects]
    error, error_df = float(residuals @ residuals), len(score) - rank
    table = pl.DataFrame([*sums, (error, error_df)], {"sum_of_squares": pl.Float64, "df": pl.Int64}, orient="row")
    squares, is_effect = pl.col("sum_of_squares"), (pl.int_range(pl.len()) < len(sums)) & (pl.col("df") > 0)
    table = table.select(
        pl.Series("term", [*factors, " × ".join(factors), "residuals"]),
        pl.all(),
        mean_square=(squares / pl.col("df")).fill_nan(None),
        F=pl.when(is_effect).then(squares / pl.col("df") / (error / error_df)),
    )
    p = f_distribution.sf(table["F"].to_numpy(), table["df"].to_numpy(), error_df)
    table = table.with_columns(
        p=pl.Series(p).fill_nan(None),
        eta_squared=pl.when(is_effect).then(squares / squares.sum()),
        p_robust=pl.Series([*robust_p, None], dtype=pl.Float64),
    )
    standardised = residuals / np.sqrt(error / error_df)
    return Anova(factors, table, "III" if complete else "II", _levene(people), _groups(people), standardised)


def _compute_effect_basis(reduced_basis: Floats, full_basis: Floats) -> Floats:
    """Return an orthonormal basis of what `full_basis` spans beyond `reduced_basis`."""
    vectors, singular_values, _ = np.linalg.svd(
        full_basis - reduced_basis @ (reduced_basis.T @ full_basis), full_matrices=False
    )
    return vectors[:, singular_values > 0.5]  # they are 0 or 1


def _bootstrap_p_value(score: Floats, effect: Floats, cells: Floats) -> float:
    """Return the p-value of `effect` by a wild bootstrap under the null, which allows each score its own variance.

    The statistic divides the effect's sum of squares by its expectation under those variances.
    """
    effect_leverage, cell_leverage = (effect**2).sum(axis=1), (cells**2).sum(axis=1)
    weights = effect_leverage / (1 - cell_leverage).clip(min=0.5)  # a cell of one has no residual

    def compute_statistic(scores: Floats) -> Floats:
        residuals = scores - scores @ cells @ cells.T
        statistic: Floats = ((scores @ effect) ** 2).sum(axis=-1) / (residuals**2 @ weights + 1e-12)
        return statistic

    null_residuals = score - cells @ (cells.T @ score) + effect @ (effect.T @ score)
    null_residuals /= np.sqrt((1 - cell_leverage + effect_leverage).clip(min=1e-9))
    rng, observed = np.random.default_rng(0), compute_statistic(score)
    extreme_count = sum(
        (compute_statistic(rng.choice([-1.0, 1.0], (BATCH_DRAWS, len(score))) * null_residuals) >= observed).sum()
        for _ in range(BOOTSTRAP_BATCHES)
    )
    return float(extreme_count + 1) / (BOOTSTRAP_BATCHES * BATCH_DRAWS + 1)


def _levene(people: pl.DataFrame) -> tuple[float, int, int, float] | None:
    """Around the group means. A group of one has no spread, and in groups of two all deviations are equal."""
    from scipy.stats import levene

    groups = [scores for scores in people.group_by(LEVELS).agg("score")["score"].to_list() if len(scores) > 1]
    if len(groups) < 2 or not any(np.ptp(np.abs(scores - np.mean(scores))) > 1e-9 for scores in groups):
        return None
    f, p = levene(*groups, center="mean")
    return float(f), len(groups) - 1, sum(map(len, groups)) - len(groups), float(p)


def _groups(people: pl.DataFrame) -> pl.DataFrame:
    score = pl.col("score")
    naturally = [key for level in LEVELS for key in (pl.col(level).cast(pl.Float64, strict=False), pl.col(level))]
    return people.group_by(LEVELS).agg(mean=score.mean(), sd=score.std(), n=pl.len()).sort(naturally, nulls_last=True)
