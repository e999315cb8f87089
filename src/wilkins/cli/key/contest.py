"""`key contest`."""

import typer

app = typer.Typer()
