"""`key build` and `key score`."""

import typer

app = typer.Typer()
