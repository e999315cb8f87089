"""Flags that several commands share."""

from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Revision = Annotated[
    str | None, typer.Option("--revision", metavar="R", help="The local model's revision.")
]
ModelName = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="NAME",
        help="A transformers model (hub name or folder), or a model of the server at --base-url.",
    ),
]
BaseUrl = Annotated[
    str | None,
    typer.Option(
        "--base-url",
        metavar="URL",
        help="An OpenAI-compatible server. Its key is read from OPENAI_API_KEY.",
    ),
]
