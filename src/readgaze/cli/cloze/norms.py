from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import readgaze
from readgaze.cli.cloze.options import MaskedModel, ReplaceIds, StraightQuotes, Vectors
from readgaze.cli.options import Pipeline, TableOutput, TextColumn


def command(
    responses: Annotated[
        Path, Argument(metavar="RESPONSES", help="An export, a table in Provo's layout, or a Cloze study's folder.")
    ],
    output: TableOutput,
    texts: Annotated[Path | None, Option(metavar="FILE|DIR", help="The texts. Default: the folder's.")] = None,
    language: Annotated[str | None, Option(metavar="CODE", help="Such as en, de or pt. Default: the folder's.")] = None,
    corrections: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A table with Response, Correction and Is_RANDOM. Repeatable.")
    ] = None,
    max_random: Annotated[
        float, Option(metavar="SHARE", help="Drop a participant's paragraph with more random answers than this.")
    ] = 0.1,
    age_sd: Annotated[
        float, Option(metavar="N", help="Drop participants further from the mean age; inf keeps all.")
    ] = 2.5,
    factor: Annotated[
        list[str] | None, Option(metavar="FIELD", help="A questionnaire field for the two-way ANOVA. Give two.")
    ] = None,
    frequencies: Annotated[
        list[str] | None, Option(metavar="NAME=FILE", help="A frequency list, for Freq_NAME_fpm and _log. Repeatable.")
    ] = None,
    tags: Annotated[bool, Option(help="Compute parts of speech and inflection.")] = True,
    pipeline: Pipeline = None,
    semantic: Annotated[bool, Option(help="Compute the three semantic scores.")] = True,
    masked_model: MaskedModel = None,
    vectors: Vectors = None,
    model: Annotated[
        str | None, Option(metavar="NAME|DIR|default", help="Add this causal language model's probability.")
    ] = None,
    straight_quotes: StraightQuotes = True,
    replace_ids: ReplaceIds = None,
    column: TextColumn = None,
) -> None:
    """Clean responses and compute predictability norms."""
    readgaze.cloze_norms(**locals())
