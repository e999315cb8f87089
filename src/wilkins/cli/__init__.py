"""The `wilkins` command. Its modules parse, call the library and print.

They import the library inside each command, so that `--help` loads none of it.
"""

import io
import os
import sys
from typing import Annotated, NoReturn

import typer

from wilkins import __version__
from wilkins.cli import demo, key, qa
from wilkins.cli.output import note, show_warnings
from wilkins.errors import InputError, WilkinsError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.add_typer(demo.app)
app.add_typer(key.app, name="key")
app.add_typer(qa.app, name="qa")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"wilkins {__version__}")
        raise typer.Exit


@app.callback()
def _wilkins(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Identification keys that survive wrong answers, and cited answers from your documents."""


def _fail(message: str, status: int) -> NoReturn:
    note(f"error: {message}")
    sys.exit(status)


def main() -> None:
    """Run the command, turning every failure into one message and an exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    show_warnings()
    try:
        app(prog_name="wilkins")
    except Exception as error:
        if os.environ.get("WILKINS_DEBUG"):
            raise
        if isinstance(error, WilkinsError | OSError):
            _fail(str(error), 2 if isinstance(error, InputError) else 1)
        _fail(f"{type(error).__name__}: {error} (WILKINS_DEBUG=1 shows the traceback)", 1)
