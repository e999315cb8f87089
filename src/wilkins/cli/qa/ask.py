"""`qa ask`, `qa search` and `qa index`."""

import typer

app = typer.Typer()
