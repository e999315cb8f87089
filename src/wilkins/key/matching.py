"""Matching the rows and columns of different tables by name."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wilkins.key.values import Table, normalise


def positions(names: Sequence[str], among: Sequence[str]) -> NDArray[np.intp]:
    """Where each of `names` stands in `among`, or -1."""
    if names == among:  # a contest pool may hold a line twice
        return np.arange(len(names))
    place = {normalise(name): k for k, name in reversed(list(enumerate(among)))}
    return np.array([place.get(normalise(name), -1) for name in names], dtype=np.intp)


def rearrange(table: Table, items: Sequence[str], questions: Sequence[str]) -> Table:
    """The table with these rows and columns, unknown where it has none."""
    if (table.items, table.questions) == (items, questions):
        return table
    padded = np.pad(table.cells, (0, 1), constant_values=np.nan)  # index -1 is the padding
    cells = padded[np.ix_(positions(items, table.items), positions(questions, table.questions))]
    return Table(tuple(items), tuple(questions), cells)
