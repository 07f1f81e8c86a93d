"""`readgaze cloze`. Each command calls the function `cloze_NAME`."""

import typer

from readgaze.cli.cloze import complete, erase, export, init, norms, serve

app = typer.Typer(no_args_is_help=True, help="Collect Cloze responses online, and compute norms.")
for module in (init, serve, export, erase, norms, complete):
    app.command(module.__name__.rpartition(".")[2])(module.command)
