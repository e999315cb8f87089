"""The items that a table cannot tell apart."""

import numpy as np

from wilkins.key.values import Table


def lookalikes(table: Table) -> list[tuple[str, ...]]:
    """Groups of items whose likelier answer is the same to every question, the largest first."""
    groups: dict[bytes, list[str]] = {}
    for item, row in zip(table.items, table.cells, strict=True):
        groups.setdefault(np.packbits([row > 0.5, row < 0.5]).tobytes(), []).append(item)
    return sorted((tuple(g) for g in groups.values() if len(g) > 1), key=len, reverse=True)
