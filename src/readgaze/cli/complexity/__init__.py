"""`readgaze complexity`. Each command calls the function `complexity_NAME`."""

import typer

from readgaze.cli.complexity import compare, evaluate, score, train

app = typer.Typer(no_args_is_help=True, help="Score how complex sentences are, and see what to simplify.")
for module in (evaluate, train, score, compare):
    app.command(module.__name__.rpartition(".")[2])(module.command)
