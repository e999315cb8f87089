"""`qa bundle` and `qa judge`."""

import typer

app = typer.Typer()
