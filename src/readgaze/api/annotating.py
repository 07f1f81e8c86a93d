"""`annotate`: linguistic features for a study's words, or for plain texts."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from readgaze.annotation.annotator import Annotator
from readgaze.annotation.genres import genres
from readgaze.annotation.languages import language_of
from readgaze.annotation.lm.settings import CONTEXTS, Settings
from readgaze.annotation.merging import merged
from readgaze.annotation.resources import Named, feature_sets, gather
from readgaze.api.arguments import inputs_of, opened, several
from readgaze.files import PathLike, as_path, paths_among, refuse_inputs
from readgaze.io.plain_texts import plain_texts
from readgaze.io.roles import Pairs, RoleFinder
from readgaze.io.tables import Source
from readgaze.io.writing import ENDINGS, table_path, write_table
from readgaze.messages import Notes, ReadgazeError, choose, count, listing, shorten
from readgaze.study import Study
from readgaze.study.keys import QUESTION, flagged
from readgaze.study.study import MANIFEST
from readgaze.text.lexical import language_code
from readgaze.text.typography import TEXT_REVISION


def annotate(
    source: Study | Source | Mapping[str, str] | Sequence[str],
    *,
    language: str | None = None,
    features: str | Sequence[str] = "all",
    model: PathLike | None = None,
    pipeline: PathLike | None = None,
    thesaurus: PathLike | None = None,
    frequencies: Source | None = None,
    context: str = "text",
    whitespace_correction: bool = True,
    straight_quotes: bool | None = None,
    window: int | None = None,
    device: str = "cpu",
    revision: int | None = None,
    genre: Pairs = None,
    column: Pairs = None,
    output: PathLike | None = None,
) -> Any:
    """A new study whose words have linguistic features or, for texts, a Polars frame with a row per word.

    Texts are a table with `text` and `content`, a folder of .txt files, a list of strings, or a dict of them by id.
    `model`, `pipeline`, `thesaurus` and `frequencies` replace the language's defaults. `straight_quotes=False` shows
    the language model the original typography. `revision=1` computes the features that models of readgaze 0.6 and
    earlier were trained on; only there is `straight_quotes` off by default.
    """
    notes, asked = Notes(), feature_sets(several(features))
    revision = TEXT_REVISION if revision is None else revision
    straight_quotes = revision > 1 if straight_quotes is None else straight_quotes
    settings = Settings(
        choose(context, CONTEXTS, "--context"), whitespace_correction, straight_quotes, window, revision
    )
    study = _as_study(source)
    inputs = [*paths_among([source, frequencies, thesaurus]), *(inputs_of(study, source) if study else [])]
    _check_output(output, study, inputs)
    words = study.words if study else plain_texts(source, RoleFinder.from_options(column), notes)
    words = genres(words, study.trials if study else None, genre, notes)
    code = language_code(language, notes) if language else study and study.language
    if not code:
        raise ReadgazeError("Say which language the texts are in, such as --language en, de or pt.")

    found = gather(language_of(code), asked, settings, Named(pipeline, model, thesaurus, frequencies), notes)
    earlier = list(study.annotations) if study else []
    table = Annotator(found, settings, device).features_of(words.drop(earlier), _questions(study), notes)
    words, written = merged(words, table, earlier, found.columns_without(list(found.failed)), notes)
    notes.say(f"Annotated {count(words.height, 'word')} of {count(words['text'].n_unique(), 'text')}.")
    if study:
        _mention_unlisted(study, notes)
    found.say_what_is_missing(notes)  # last, where it is seen

    if not study:
        if output is not None:
            write_table(words, output, inputs)
        return words
    record = {"columns": written, "resources": found.versions(), "settings": asdict(settings) if found.model else {}}
    result = study.after("annotate", notes, record | {"revision": revision}, words=words, language=code)
    if output is not None:
        result.save(output, inputs)
    return result


def _as_study(source: Any) -> Study | None:
    """None for texts."""
    # Unlike pathlib's, this test survives a name that is too long for a file.
    if isinstance(source, str) and " " in source and not os.path.exists(as_path(source)):  # noqa: PTH110
        raise ReadgazeError(f"There is no file '{shorten(source)}'. To annotate a string itself, put it in a list.")
    is_stored = any((path / MANIFEST).is_file() for path in paths_among([source]))
    return opened(source) if is_stored or isinstance(source, Study) else None


def _questions(study: Study | None) -> list[str]:
    return study.trials.filter(flagged(study.trials, QUESTION))["text"].unique().to_list() if study else []


def _mention_unlisted(study: Study, notes: Notes) -> None:
    if wordless := sorted(set(study.without_questions().trials["text"]) - set(study.words["text"])):
        notes.warn(f"the study has no words for {listing(wordless, 5)}. Import it with --words or --texts.")
    if "recovered" in study.words and study.words["recovered"].any():
        notes.warn("models do not use the annotations of words recovered from labels. Import with --words or --texts.")


def _check_output(output: PathLike | None, study: Study | None, inputs: list[Path]) -> None:
    """Before the long work."""
    if output is None:
        return
    if study and str(output).lower().endswith(ENDINGS):
        raise ReadgazeError(
            f"An annotated study is a folder, not {output}. For a table, then run `readgaze export STUDY words`."
        )
    refuse_inputs(as_path(output) if study else table_path(output), inputs)
