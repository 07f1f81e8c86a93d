"""`complexity evaluate`, `train`, `compare` and `score`."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from readgaze.api.complexity_tools import Gaze, for_learning, gaze_inputs, of_model, recorded
from readgaze.cloze.paragraphs import read_words
from readgaze.extras import require
from readgaze.files import PathLike, as_path, check_folder, paths_among, refuse_inputs, write_manifest, writing_folder
from readgaze.io.roles import Pairs
from readgaze.io.tables import Source
from readgaze.io.writing import table_path, write_table
from readgaze.materials.complexity import trained, wording
from readgaze.materials.complexity.contenders import contenders
from readgaze.materials.complexity.documents import sentences_of
from readgaze.materials.complexity.evaluation import PUBLISHED, PairEvaluation, correctness, cross_validate
from readgaze.materials.complexity.paired import Paired
from readgaze.materials.complexity.pairs import check_for_learning, folds_of, read_pairs, units
from readgaze.materials.complexity.ranker import Ranker
from readgaze.materials.complexity.reasons import reasons
from readgaze.materials.complexity.scorer import Scorer
from readgaze.materials.complexity.sentences import describe
from readgaze.materials.complexity.trained import ComplexityModel, load_complexity
from readgaze.messages import Notes, ReadgazeError, count, shorten
from readgaze.text.lexical import ALPHANUMERIC

REPORT, SENTENCES, SETTINGS = "report.html", "sentences.csv", "pairs.json"
SHOWN = 5


def complexity_evaluate(
    pairs: Source,
    *,
    language: str,
    group: str | None = None,
    gaze: Gaze = None,
    word_norms: Source | None = None,
    encoder: PathLike = "default",
    pipeline: PathLike | None = None,
    folds: int = 10,
    seed: int = 0,
    output: PathLike | None = None,
) -> PairEvaluation:
    """How often each model finds the complex sentence of a pair, in groups that it has not seen.

    `gaze` has studies or word measures to learn reading times from, such as `["study", "pt=corpus.tsv"]`.
    """
    notes, inputs = Notes(), [*paths_among([pairs, word_norms]), *gaze_inputs(gaze)]
    if folds < 2 or seed < 0:
        raise ReadgazeError("--folds must be at least 2, and --seed 0 or more.")
    if output is not None:
        check_folder(as_path(output), SETTINGS, [REPORT, "results.csv", "predictions.csv"], inputs)
    require("text", "The networks", ["torch"])
    table = read_pairs(pairs, group, notes)
    check_for_learning(table, notes)
    unit = units(table)
    fold = folds_of(unit, folds, seed)
    notes.say(f"{fold.max() + 1} folds of {unit.max() + 1:,} groups, which share no sentence.")
    if not table["group"].count():
        notes.warn("pairs of one article may be in different folds, which flatters the models. Give --group COLUMN.")
    tools, readings = for_learning(language, pipeline, word_norms, gaze, encoder, notes)
    result = cross_validate(table, contenders(Paired.of(table, tools, notes), readings, seed), unit, fold)
    published = PUBLISHED if tools.parser.language.code == "pt" else {}
    made = list(notes.lines)
    _print(result, published, notes)
    if readings is None:
        notes.say("For the sequential-transfer and multi-task networks, give reading times with --gaze.")
    if output is not None:
        from readgaze.report.complexity import render_evaluation

        with writing_folder(as_path(output), SETTINGS, inputs) as folder:
            write_manifest(folder / SETTINGS, 1, {"seed": seed, "notes": made})
            write_table(result.results, folder / "results.csv")
            write_table(result.predictions, folder / "predictions.csv")
            (folder / REPORT).write_text(render_evaluation(result, published, made), encoding="utf-8")
    return result


def _print(result: PairEvaluation, published: dict[str, float], notes: Notes) -> None:
    for row in [("model", "pair accuracy", "gain over length", "gain from gaze"), *result.table()]:
        notes.say("{:<32}{:<25}{:<25}{}".format(*row).rstrip())
    if published:
        notes.say("Published for PorSimplesSent, and not measured here:")
    for name, accuracy in published.items():
        notes.say(f"  {accuracy:.1%}  {name}")
    notes.say(result.verdict)


def complexity_train(
    pairs: Source,
    *,
    language: str,
    gaze: Gaze = None,
    word_norms: Source | None = None,
    encoder: PathLike = "default",
    pipeline: PathLike | None = None,
    output: PathLike | None = None,
) -> ComplexityModel:
    """Learn from all the pairs how to score a sentence, and how to compare two."""
    notes, inputs = Notes(), [*paths_among([pairs, word_norms]), *gaze_inputs(gaze)]
    if output is not None:
        check_folder(as_path(output), trained.MANIFEST, trained.FILES, inputs)
    table = read_pairs(pairs, "", notes)
    check_for_learning(table, notes)
    tools, _ = for_learning(language, pipeline, word_norms, gaze, encoder, notes)
    paired = Paired.of(table, tools, notes)
    features = paired.sentences.features
    model = ComplexityModel(
        tools.parser.language.code,
        table.height,
        recorded(tools, pipeline, encoder),
        features.columns,
        tools.norms,
        tools.gaze,
        Scorer.fit(features, wording.lemmas(paired.sentences), paired.first, paired.second),
        Ranker.fit(paired.differences),
    )
    if output is not None:
        model.save(output, inputs)
    return model


def _opened(model: ComplexityModel | PathLike) -> tuple[ComplexityModel, list[Path]]:
    if isinstance(model, ComplexityModel):
        return model, []
    return load_complexity(model), [as_path(model) / name for name in trained.FILES]


def complexity_compare(
    model: ComplexityModel | PathLike,
    pairs: Source,
    *,
    encoder: PathLike | None = None,
    pipeline: PathLike | None = None,
    output: PathLike | None = None,
) -> pl.DataFrame:
    """For each pair of a `first` and a `second` sentence, which is `simpler`, and the `margin` for the second."""
    notes, (fitted, files) = Notes(), _opened(model)
    inputs = [*files, *paths_among([pairs])]
    if output is not None:
        refuse_inputs(table_path(output), inputs)
    table = read_pairs(pairs, "", notes)
    paired = Paired.of(table, of_model(fitted, None, pipeline, encoder, notes), notes)
    differences = paired.differences
    if sum(block.shape[1] for block in differences.dense) != len(fitted.ranker.spreads):
        raise ReadgazeError(f"The model was trained with the --encoder {fitted.resources['encoder']['place']}. Use it.")
    margins = fitted.ranker.margins(differences)
    simpler = np.array(["first", "tie", "second"])[(2 * correctness(margins)).astype(int)]
    result = table.select("row", first="complex", second="simple").with_columns(
        simpler=simpler, margin=margins.round(6)
    )
    notes.say(
        f"The second sentence is the simpler one in {(simpler == 'second').sum():,} of {count(len(margins), 'pair')}."
    )
    if output is not None:
        write_table(result, output, inputs)
    return result


def complexity_score(
    model: ComplexityModel | PathLike,
    texts: Source | Mapping[str, str] | Sequence[str],
    *,
    language: str | None = None,
    pipeline: PathLike | None = None,
    column: Pairs = None,
    output: PathLike | None = None,
) -> pl.DataFrame:
    """A row per sentence of the texts, with its `complexity` from 1 to 100 and the main `reasons`.

    A string that is no file's name is a text. `output` is a folder for the table and the shaded page.
    """
    notes, (fitted, files) = Notes(), _opened(model)
    texts = [texts] if isinstance(texts, str) and _is_prose(texts) else texts
    inputs = [*files, *paths_among([texts])]
    if output is not None:
        check_folder(as_path(output), SENTENCES, [REPORT, SENTENCES], inputs)
    words = read_words(texts, column, notes)
    tools = of_model(fitted, language, pipeline, "none", notes)
    if not (is_own := tools.parser.language.code == fitted.language):
        notes.warn(f"the model learned from '{fitted.language}', so its scale is rough here, and it judges no wording.")
    if not words["word"].str.contains(ALPHANUMERIC).any():
        raise ReadgazeError("The texts have no word to score.")
    found = sentences_of(words, tools.parser)
    contents = found.filter("worded")["content"].unique(maintain_order=True)
    sentences = describe(contents, tools, notes)
    scores = fitted.scorer.scores(sentences.features, wording.lemmas(sentences) if is_own else None)
    scored = contents.to_frame().with_columns(
        complexity=fitted.scorer.on_scale(scores), reasons=pl.Series(reasons(sentences, fitted.scorer, is_own))
    )
    result = found.drop("worded").join(scored, on="content", how="left", maintain_order="left")
    made = list(notes.lines)
    _print_hardest(result, notes)
    if output is not None:
        from readgaze.report.complexity import render_document

        with writing_folder(as_path(output), SENTENCES, inputs) as folder:
            write_table(result, folder / SENTENCES)
            (folder / REPORT).write_text(render_document(result, fitted, made), encoding="utf-8")
    return result


def _is_prose(given: str) -> bool:
    """A misspelt path should still be reported as missing, even with a space in it."""
    is_named = re.search(r"\w\.(txt|[ct]sv|xlsx|parquet|gz|docx?|pdf)$|^[.~]*/", given)
    # Unlike pathlib's, this test survives a name that is too long for a file.
    return bool(re.search(r"(\s\S+){3}|[.!?]\W*$", given)) and not is_named and not os.path.exists(given)  # noqa: PTH110


def _print_hardest(scored: pl.DataFrame, notes: Notes) -> None:
    known = scored.drop_nulls("complexity")
    notes.say(f"{count(known.height, 'sentence')}, with a median complexity of {np.median(known['complexity']):.0f}.")
    for row in known.sort("complexity", descending=True, maintain_order=True).head(SHOWN).rows(named=True):
        notes.say(f"  {row['complexity']:>3}  {shorten(row['content'], 100)}")
        if row["reasons"]:
            notes.say(f"       {row['reasons']}")
