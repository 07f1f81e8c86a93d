"""`cloze norms`: from responses to predictability norms."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from readgaze.annotation.languages import Language, language_of
from readgaze.annotation.lm.hub import ModelFiles, find_model
from readgaze.annotation.pipelines import Pipeline, find_pipeline
from readgaze.api.arguments import several
from readgaze.api.collecting import cloze_export, cloze_folder
from readgaze.cloze import norms as tables
from readgaze.cloze import stored
from readgaze.cloze.anova import choose_factors, two_way
from readgaze.cloze.cleaning import SITTING, Criteria, clean, too_random
from readgaze.cloze.columns import SOURCE
from readgaze.cloze.corrections import read_corrections
from readgaze.cloze.norms import Norms
from readgaze.cloze.paragraphs import read_words
from readgaze.cloze.positions import placed
from readgaze.cloze.reading import read_responses
from readgaze.cloze.semantic import semantic_scores
from readgaze.cloze.similarity import find_masked
from readgaze.cloze.suggestions import suggest
from readgaze.cloze.tagging import tagged_responses, tagged_words
from readgaze.cloze.word_columns import frequency_columns, model_columns, named_lists, read_lists
from readgaze.extras import require
from readgaze.files import PathLike, check_folder, paths_among, refuse_inputs, writing_file
from readgaze.io.roles import Pairs
from readgaze.io.tables import Source
from readgaze.io.writing import table_path, write_table
from readgaze.messages import Notes, ReadgazeError, count, listing
from readgaze.text.lexical import language_code


def cloze_norms(
    responses: Source,
    *,
    texts: Source | Mapping[str, str] | None = None,
    language: str | None = None,
    corrections: Source | Sequence[Source] | None = None,
    max_random: float = 0.1,
    age_sd: float = 2.5,
    factor: Sequence[str] | None = None,
    frequencies: Source | Sequence[Source] | Mapping[str, Source] | None = None,
    tags: bool = True,
    pipeline: PathLike | None = None,
    semantic: bool = True,
    masked_model: PathLike | None = None,
    vectors: PathLike | None = None,
    model: PathLike | None = None,
    straight_quotes: bool = True,
    replace_ids: bool | None = None,
    column: Pairs = None,
    output: PathLike | None = None,
) -> Norms:
    """Clean the responses, and compute each word's predictability.

    `responses` is an export, a table in Provo's layout, or a study's folder, which has its texts and language.
    `factor` names two questionnaire fields for an ANOVA, and `model` a causal language model to compare with.
    `straight_quotes=False` shows the language models the original typography. `replace_ids` numbers the
    participants; by default that is done if their ids are worker ids, Prolific ids or the like.
    """
    notes, criteria = Notes(), Criteria(max_random, age_sd)
    target = None if output is None else table_path(output)
    lists = named_lists(frequencies if isinstance(frequencies, Mapping) else several(frequencies))
    inputs = paths_among([responses, texts, vectors, *several(corrections), *lists.values()])
    if study := next((cloze_folder(path) for path in paths_among([responses]) if path.is_dir()), None):
        texts, language = study.texts if texts is None else texts, language or study.settings.language
        responses, inputs = cloze_export(study.path), [*inputs, *study.files]
    if texts is None or not language:
        raise ReadgazeError("Give --texts and their --language, or a Cloze study's folder in place of the responses.")
    if target:
        _check_output(target, inputs)

    spoken = language_of(language_code(language, notes) or "")
    if tags and (pipeline or spoken.pipeline):
        require("text", "Tagging", ["spacy"], "Or add --no-tags --no-semantic.")
    words = tables.word_table(read_words(texts, column, notes))
    answers, people = read_responses(responses, replace_ids, notes)
    factors = choose_factors(several(factor), people)
    judged, listed = read_corrections(several(corrections), notes), read_lists(spoken.code, lists, notes)
    answers, realigned = placed(answers, words, notes)
    answers, steps = clean(answers, people, judged, criteria, notes)
    answers = tables.spelled_as_in_text(answers, words)
    tools = _Tools(
        _pipeline(pipeline, spoken, notes) if tags else None,
        find_masked(masked_model, spoken, "Or add --no-semantic.", notes) if semantic else None,
        _causal(model, spoken, notes) if model else None,
    )

    words = tagged_words(words, tools.pipeline)
    distinct = tagged_responses(tables.distinct_responses(answers), words, tools.pipeline)
    if tools.masked:
        vectors = vectors or pipeline or spoken.pipeline
        words, distinct = semantic_scores(words, distinct, tools.masked, vectors, straight_quotes, notes)
    more = frequency_columns(words["Word_Cleaned"], listed, notes)
    more += model_columns(words, tools.causal, spoken, straight_quotes) if tools.causal else []
    full = tables.by_answer(words, distinct, answers, people)
    norms = Norms(
        tables.by_word(
            words.with_columns(more), distinct, answers, [*[SOURCE] * semantic, *(column.name for column in more)]
        ),
        tables.by_response(words, distinct),
        full,
        suggest(answers, words, judged["Response"], spoken.code),
        steps,
        realigned,
        tables.class_counts(words, distinct),
        two_way(full, factors, notes) if factors else None,
    )
    _summarise(norms, answers, criteria, notes)
    if target:
        _write(norms, target, people.columns[1:], notes)
    return norms


@dataclass(frozen=True)
class _Tools:
    pipeline: Pipeline | None
    masked: ModelFiles | None
    causal: ModelFiles | None


def _pipeline(given: PathLike | None, language: Language, notes: Notes) -> Pipeline | None:
    if not (name := given or language.pipeline):
        notes.warn(f"'{language.code}' has no default spaCy pipeline. Give --pipeline for parts of speech.")
        return None
    pipeline = find_pipeline(name, notes)
    pipeline.check_language(language.code)
    notes.say(f"Parts of speech: {pipeline.name} {pipeline.version}")
    return pipeline


def _causal(given: PathLike, language: Language, notes: Notes) -> ModelFiles:
    require("text", "A language model", ["transformers", "torch"])
    if not (name := language.model if str(given) == "default" else given):
        raise ReadgazeError(f"'{language.code}' has no default language model. Name one with --model.")
    files = find_model(name, notes)
    notes.say(f"Language model: {files.name} {files.version[:12]}")
    return files


def _check_output(target: Path, inputs: list[Path]) -> None:
    """Before the long work."""
    for path in stored.own_files(target):
        refuse_inputs(path, inputs)
    stored.refuse_strangers(target)
    check_folder(target.parent, stored.REPORT, [], [])


def _summarise(norms: Norms, answers: pl.DataFrame, criteria: Criteria, notes: Notes) -> None:
    cloze = norms.words["OrthographicMatch"]
    words, mean = count(len(cloze), "word"), np.nanmean(cloze.to_numpy())
    notes.say(f"Norms for {cloze.count():,} of {words}, with a mean Cloze probability of {mean:.3f}.")
    _mention_uneven(norms.words, notes)
    if not (cloze > 0).any():
        notes.warn("nobody guessed any word, so there is no Surprisal. Check that the texts are the right ones.")
    if norms.suggestions.is_empty():
        return
    random = norms.suggestions.filter(Is_RANDOM=1)["Response"]
    marked = pl.col("first").is_in(random.implode()) | (pl.col("Is_RANDOM") == 1)
    lost = answers.filter(too_random(answers, marked, criteria.max_random), pl.col("Excluded").is_null())
    spellings = count(norms.suggestions["Correction"].count(), "spelling")
    notes.say(f"Suggested, and not applied: {spellings} and {count(len(random), 'random response')}.")
    if lost.height:
        notes.warn(
            f"with the suggested marks, {count(lost.n_unique(SITTING), 'paragraph')} would be dropped as random."
        )


def _mention_uneven(words: pl.DataFrame, notes: Notes) -> None:
    """Giving up thins out a text's end. Any other unevenness is a sign of responses under the wrong position."""
    number = pl.col("Total_Response_Count")
    gaps = words.drop_nulls("Word_Cleaned").filter(~pl.col("Text_ID").is_first_distinct())
    later, before = number.cum_max(reverse=True).over("Text_ID"), number.shift().over("Text_ID")
    doubled = (number >= 20) & (number > 1.75 * before) & (before > 0)
    for where, remark in (((number == 0) & (later > 0), "no responses"), (doubled, "far more responses than the last")):
        if (odd := gaps.filter(where)).height:
            places = listing((f"text {text} word {at}" for text, at in odd["Text_ID", "Word_Number"].rows()), 5)
            notes.warn(f"{count(odd.height, 'word')} with {remark}: {places}.")


def _write(norms: Norms, target: Path, fields: list[str], notes: Notes) -> None:
    from readgaze.report.norms import render

    if norms.suggestions.height:
        path = stored.write_suggestions(norms.suggestions, target)
        notes.say(f"Check and edit {path}, then run again with --corrections {path}")
    with ExitStack() as stack:
        *paths, report = (stack.enter_context(writing_file(path)) for path in stored.own_files(target))
        for table, path in zip((norms.words, norms.responses, norms.full), paths, strict=True):
            write_table(table, path, typed_by_others=table is norms.full)
        report.write_text(render(norms, fields, notes.lines), encoding="utf-8")
        # A kill between the renames must not leave files of two runs, which `corpus` would join.
        for path in stored.own_files(target):
            path.unlink(missing_ok=True)
    notes.say(f"Wrote {', '.join(map(str, stored.own_files(target)))}")
