"""The command line: one thin module per command. Nothing heavy is imported until a command runs."""

import io
import logging
import os
import sys
from typing import Annotated

import typer

import readgaze
from readgaze.cli import (
    ablation,
    annotate,
    check,
    clean,
    cloze,
    complexity,
    corpus,
    correct,
    demo,
    evaluate,
    exclude,
    export,
    fetch,
    import_,
    measures,
    metrics,
    predict,
    select,
    train,
    view,
)
from readgaze.messages import ReadgazeError, logger

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (
    demo,
    fetch,
    import_,
    check,
    view,
    exclude,
    clean,
    correct,
    measures,
    annotate,
    evaluate,
    ablation,
    train,
    predict,
    export,
    corpus,
    metrics,
    select,
):
    app.command(module.__name__.rpartition(".")[2].rstrip("_"))(module.command)
app.add_typer(cloze.app, name="cloze")
app.add_typer(complexity.app, name="complexity")

# A file's text must not be able to steer the terminal.
CONTROLS = {code: f"\\x{code:02x}" for code in [*range(32), *range(127, 160)] if code != ord("\n")}


def _show_version(asked: bool) -> None:
    if asked:
        print(f"readgaze {readgaze.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """From eye movements in reading to a comprehension estimate that can be believed."""


class _Printer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage().translate(CONTROLS), flush=True)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    # The matrices are so small that more threads only wait for each other.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    logger.setLevel(logging.INFO)
    logger.handlers = [_Printer()]
    try:
        app(prog_name="readgaze")
    except ReadgazeError as error:
        sys.exit(f"Error: {str(error).translate(CONTROLS)}")
    except Exception as error:
        from readgaze.files import find_disk_full_reason

        if not (reason := find_disk_full_reason(error)):
            raise
        # The writer was a library with a cache or a temporary file of its own, or the redirected standard output.
        path = getattr(error, "filename", None) or "a cache, a temporary file or the standard output"
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit would fail again
        sys.exit(f"Error: Cannot write {path}: {reason}. Free disk space.")
