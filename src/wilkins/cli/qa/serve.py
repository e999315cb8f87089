"""`qa serve` and `qa mcp`."""

import typer

app = typer.Typer()
