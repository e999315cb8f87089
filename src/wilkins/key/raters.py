"""Several tables of the same items, as repeated observations."""

from collections.abc import Sequence

from wilkins.errors import InputError
from wilkins.key.values import Table


def combine(tables: Sequence[Table]) -> Table:
    if len(tables) != 1:
        raise InputError("Give one table.")
    return tables[0]
