"""`wilkins demo`."""

import typer

app = typer.Typer()
