"""`key check`, `key play` and `key export`."""

import typer

app = typer.Typer()
