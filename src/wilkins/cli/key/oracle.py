"""`key tabulate` and `key grow`."""

import typer

app = typer.Typer()
