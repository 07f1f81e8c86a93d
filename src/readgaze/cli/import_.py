from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import readgaze
from readgaze.cli.options import StudyOutput
from readgaze.messages import logger


def command(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Reports, ASC files, tables, or folders.")],
    output: StudyOutput,
    words: Annotated[Path | None, Option(metavar="FILE|DIR", help="A row per word, or .ias files.")] = None,
    texts: Annotated[
        Path | None, Option(metavar="FILE|DIR", help="A table with text and content, or .txt files.")
    ] = None,
    responses: Annotated[list[Path] | None, Option(metavar="FILE", help="Scores or answers. Repeatable.")] = None,
    language: Annotated[str | None, Option(metavar="CODE", help="Such as en, de or pt, for word frequencies.")] = None,
    column: Annotated[
        list[str] | None,
        Option(
            metavar="ROLE=NAME",
            help="Name the column for a role: reader, text, page, trial, session, item, condition, duration, "
            "x, y, word_index, word, question, accuracy, answer, key and more. Repeatable.",
        ),
    ] = None,
    where: Annotated[
        list[str] | None, Option(metavar="COLUMN=VALUE", help="Keep only these fixations; != drops. Repeatable.")
    ] = None,
    start_message: Annotated[
        list[str] | None, Option(metavar="TEXT", help="In ASC files, the message at which reading starts. Repeatable.")
    ] = None,
    end_message: Annotated[
        list[str] | None, Option(metavar="TEXT", help="In ASC files, the message at which reading ends. Repeatable.")
    ] = None,
    eye: Annotated[
        str | None, Option(metavar="left|right", help="Where both were tracked. Default: the better tracked.")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Of the files that are not Unicode, such as cp1250. Default: detected.")
    ] = None,
    delimiter: Annotated[
        str | None, Option(metavar="CHARACTER|tab|space", help="Between cells. Default: detected.")
    ] = None,
    decimal: Annotated[
        str | None, Option(metavar="point|comma", help="The decimal mark, for numbers such as 1.250.")
    ] = None,
    sheet: Annotated[
        list[str] | None,
        Option(
            metavar="[INPUT=]NAME", help="The sheet of a workbook, as in Scores or responses=Scores. Once per input."
        ),
    ] = None,
    time_unit: Annotated[
        str | None,
        Option(metavar="s|ms|us|ns", help="Of the times. Default: ms, or s if a typical duration is under 1."),
    ] = None,
    na_value: Annotated[
        list[str] | None,
        Option(metavar="[COLUMN=]VALUE", help="A code for a missing value, as in -99 or score=99. Repeatable."),
    ] = None,
    area_offset: Annotated[
        int | None, Option(metavar="N", help="For areas without labels, the id minus the word's number.")
    ] = None,
) -> None:
    """Read fixations or word measures, words and responses into a study."""
    readgaze.import_study(
        files,
        words=words,
        texts=texts,
        responses=responses,
        language=language,
        column=column,
        where=where,
        start_message=start_message,
        end_message=end_message,
        eye=eye,
        encoding=encoding,
        delimiter=delimiter,
        decimal=decimal,
        sheet=sheet,
        time_unit=time_unit,
        na_value=na_value,
        area_offset=area_offset,
        output=output,
    )
    logger.info("Wrote %s", output)
