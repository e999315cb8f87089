"""`key check`, `key play` and `key export`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from wilkins.cli.options import Json
from wilkins.cli.output import say, say_json

app = typer.Typer()


@app.command()
def check(
    key: Annotated[Path, typer.Argument(metavar="KEY", help="A submission .zip or a .json key.")],
    contest: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The contest's folder: require the official pools."),
    ] = None,
    json: Json = False,
) -> None:
    """Check a submission against every rule of the contest, or a key against its format."""
    from wilkins.key.formats.check import check_key

    found = check_key(key, contest=contest)
    if json:
        say_json({"valid": found.valid, **asdict(found)})
    elif found.valid:
        say(f"{key}: valid, with {found.nodes:,} nodes.")
        say(
            "Its hashes are the official ones."
            if found.official
            else "Its hashes are not the official ones, so the contest would not accept it."
        )
    else:
        say("\n".join([f"{key}: invalid.", *(f"  {problem}" for problem in found.problems)]))
    if not found.valid:
        raise typer.Exit(1)


@app.command()
def export(
    key: Annotated[Path, typer.Argument(metavar="KEY", help="A .json key.")],
    output: Annotated[
        Path,
        typer.Option(
            "-o",
            "--output",
            metavar="FILE",
            help="A page (.html), couplets (.md), Graphviz (.dot), a submission (.zip), "
            "a MySolution (.py) or a key (.json).",
        ),
    ],
    json: Json = False,
) -> None:
    """Write a key as a web page, a printable key, a graph or a contest entry."""
    from wilkins.key.formats.export import check_output, save_key
    from wilkins.key.formats.keyfile import load_key

    check_output(output)
    save_key(load_key(key), output)
    if json:
        say_json({"output": str(output)})
    else:
        say(f"Wrote {output}.")
