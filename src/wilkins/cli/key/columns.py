"""The flag that overrides how a table's columns are read."""

from typing import Annotated

import typer

from wilkins.errors import InputError

Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="NAME=KIND",
        help="Read a column as yes-no, category, number, ignore or item. Repeat for others.",
    ),
]


def column_kinds(flags: list[str] | None) -> dict[str, str]:
    """The flags as `read_table` takes them."""
    kinds = {}
    for flag in flags or ():
        heading, equals, kind = flag.rpartition("=")
        if not equals:
            raise InputError(f"--column {flag!r}: write NAME=KIND, such as legs=category.")
        kinds[heading] = kind.strip().lower().replace("/", "-")
    return kinds
