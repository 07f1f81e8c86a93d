"""`cloze complete`: scoring sentence-completion items."""

from collections.abc import Sequence

from readgaze.annotation.languages import language_of
from readgaze.api.arguments import several
from readgaze.cloze.completion import METHODS, Completion, complete
from readgaze.cloze.items import read_items
from readgaze.cloze.similarity import find_masked
from readgaze.files import PathLike, paths_among, refuse_inputs
from readgaze.io.tables import Source
from readgaze.io.writing import table_path, write_table
from readgaze.messages import Notes, ReadgazeError, choose
from readgaze.text.lexical import language_code


def cloze_complete(
    items: Source,
    *,
    answers: Source | None = None,
    language: str | None = None,
    method: str | Sequence[str] | None = None,
    masked_model: PathLike | None = None,
    vectors: PathLike | None = None,
    straight_quotes: bool = True,
    output: PathLike | None = None,
) -> Completion:
    """Score each item's options with the `masked`, `static` and `hybrid` methods, and give their accuracy.

    `straight_quotes=False` shows the masked model the original typography.
    """
    notes, inputs = Notes(), paths_among([items, answers, vectors])
    if output is not None:
        refuse_inputs(table_path(output), inputs)
    methods = list(dict.fromkeys(choose(name, METHODS, "--method") for name in several(method))) or METHODS
    spoken = language_of(language_code(language, notes) or "" if language else "")
    needs_model, source = methods != ["static"], None if methods == ["masked"] else vectors or spoken.pipeline
    if needs_model and not (language or masked_model):
        raise ReadgazeError("Say which language the items are in, such as --language pt.")
    if methods != ["masked"] and not source:
        raise ReadgazeError("Give --vectors in word2vec format, or a --language that has some, or --method masked.")
    read = read_items(items, answers, notes)
    model = find_masked(masked_model, spoken, "Or use --method static.", notes) if needs_model else None
    completion = complete(read, methods, model, source, straight_quotes, notes)
    for name, _, accuracy, low, high in completion.accuracy.rows():
        notes.say(
            f"  {name:<7} {accuracy:6.1%} correct" + ("" if low is None else f" (95% interval {low:.1%} to {high:.1%})")
        )
    if output is not None:
        write_table(completion.scores, output, inputs)
    elif completion.accuracy.is_empty():
        notes.say("With no answers there is no accuracy. Give --answers, or -o for each option's scores.")
    return completion
