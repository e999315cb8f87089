"""Flags that the `qa` commands share, and the model that they choose."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wilkins.errors import InputError

if TYPE_CHECKING:
    from wilkins.qa.agent.protocols import Model

Documents = Annotated[
    Path, typer.Option("--in", metavar="PATH", help="A folder, one file, or a .jsonl corpus.")
]
NoModel = Annotated[
    bool, typer.Option("--no-model", help="Use no model, whatever WILKINS_MODEL says.")
]
Embed = Annotated[
    str | None,
    typer.Option("--embed", metavar="MODEL", help="Also search by meaning, with this embedder."),
]
ContextSize = Annotated[
    int | None,
    typer.Option("--context", metavar="TOKENS", help="The most that a prompt and reply may hold."),
]


def server(base_url: str | None) -> str | None:
    """The endpoint that the flag or the environment names."""
    return base_url or os.environ.get("WILKINS_BASE_URL") or None


def chosen_model(
    name: str | None, revision: str | None, base_url: str | None, no_model: bool
) -> "Model | None":
    """The model that the flags or the environment name, if any."""
    if no_model:
        return None
    name = name or os.environ.get("WILKINS_MODEL")
    if not name:
        if revision:
            raise InputError("--revision needs --model NAME.")
        return None

    from wilkins.models import load_model

    return load_model(name, revision=revision, base_url=server(base_url))
