from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import readgaze
from readgaze.cli.options import Pipeline
from readgaze.messages import logger

FEATURES = "all, or some of lexical, surprisal, syntactic-surprisal, syntax, synonyms and homonyms, joined by +."


def command(
    source: Annotated[
        Path, Argument(metavar="STUDY|TEXTS", help="A study, a table with text and content, or .txt files.")
    ],
    output: Annotated[
        Path, Option("-o", "--output", metavar="STUDY|FILE", help="A folder for a study, a table for texts.")
    ],
    language: Annotated[str | None, Option(metavar="CODE", help="Such as en, de or pt. Default: the study's.")] = None,
    features: Annotated[str, Option(metavar="SET", help=FEATURES)] = "all",
    model: Annotated[
        str | None, Option(metavar="NAME|DIR", help="A causal language model, on Hugging Face or in a folder.")
    ] = None,
    pipeline: Pipeline = None,
    thesaurus: Annotated[
        Path | None, Option(metavar="FILE|DIR", help="WordNet, a LibreOffice thesaurus, or synonyms line by line.")
    ] = None,
    frequencies: Annotated[
        Path | None, Option(metavar="FILE", help="A table with word, and count, per_million or zipf.")
    ] = None,
    context: Annotated[
        str, Option(metavar="text|sentence", help="What the language model sees before a word.")
    ] = "text",
    whitespace_correction: Annotated[
        bool, Option(help="Count the space after a word as part of it, and not the one before.")
    ] = True,
    straight_quotes: Annotated[
        bool | None,
        Option(help="Show the language model straight quotes and plain typography, as by default, or the original."),
    ] = None,
    window: Annotated[
        int | None, Option(metavar="TOKENS", help="The longest context. Default: the model's, up to 2,048.")
    ] = None,
    device: Annotated[str, Option(metavar="cpu|cuda|mps", help="Where the language model runs.")] = "cpu",
    revision: Annotated[
        int | None, Option(metavar="N", help="1 computes the features that models of readgaze 0.6 and earlier need.")
    ] = None,
    genre: Annotated[list[str] | None, Option(metavar="TEXT=GENRE", help="A text's genre. Repeatable.")] = None,
    column: Annotated[
        list[str] | None, Option(metavar="ROLE=NAME", help="In TEXTS, the column for text, content or page.")
    ] = None,
) -> None:
    """Add frequency, surprisal, syntax and more to words."""
    readgaze.annotate(
        source,
        language=language,
        features=features,
        model=model,
        pipeline=pipeline,
        thesaurus=thesaurus,
        frequencies=frequencies,
        context=context,
        whitespace_correction=whitespace_correction,
        straight_quotes=straight_quotes,
        window=window,
        device=device,
        revision=revision,
        genre=genre,
        column=column,
        output=output,
    )
    logger.info("Wrote %s", output)
