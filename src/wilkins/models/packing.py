"""Lay many prompts out as one token trie, so that what they share is computed once.

row     a token in its context: a node of the trie
slot    a place in the cache, holding the keys and values of a row of an earlier pass
stem    the first tokens of a prompt, which later passes will want again
leaf    the row of a prompt's last token, the only place where logits are read
block   neighbouring rows, which attend together to the union of their ancestors

A pass sees one sequence of keys: the slots that it reads, then its own rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Index = NDArray[np.int64]
Edge = tuple[int, int]  # (parent, token)

ROOT = -1
# A block sees its own rows and about two prompts' worth of ancestors, so attention stays near 1% of
# a pass, however long the pass is. A leaf brings some ten ancestors of its own.
BLOCK_ROWS, BLOCK_LEAVES = 64, 16
# Growing sweeps over the items in cycles, the worst case for LRU. So a full cache keeps what it
# has, and starts afresh once it has turned away this many times its size.
PATIENCE = 8


class Stems:
    """Which rows the cache holds, in at most `capacity` slots."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.slots: dict[Edge, int] = {}
        self._turned_away = 0

    def admit(self, pack: "Pack") -> None:
        """Record the rows that a finished pass has written to the cache."""
        self.slots.update(pack.admitted)
        self._turned_away += pack.turned_away
        if self._turned_away > PATIENCE * self.capacity:
            self.slots, self._turned_away = {}, 0


@dataclass(frozen=True)
class Blocks:
    keys: Index  # [block, key]: places in the pass's sequence of keys
    mask: NDArray[np.bool_]  # [block, query, key]: whether the key is the query or its ancestor


@dataclass(frozen=True)
class Pack:
    """One pass over the first `len(leaves)` prompts."""

    tokens: Index  # [row]
    positions: Index  # [row]
    leaves: Index  # [prompt] -> row
    row_blocks: Blocks
    leaf_blocks: Blocks
    read_slots: Index
    kept_rows: Index  # these go into...
    kept_slots: Index  # ...these
    admitted: dict[Edge, int]
    turned_away: int


def pack(prompts: Sequence[list[int]], stems: Sequence[int], cache: Stems, max_rows: int) -> Pack:
    """Pack prompts, from the first, until there are `max_rows` rows. Sorted prompts pack best."""
    base = cache.capacity  # a node is a slot below this number, and row (node - base) from it on
    fresh: dict[Edge, int] = {}
    rows: list[tuple[int, int, int]] = []  # (token, position, a prompt that passes through)
    paths: list[list[int]] = []
    wanted: dict[int, Edge] = {}  # by node, parents first
    for number, (prompt, stem) in enumerate(zip(prompts, stems, strict=True)):
        if len(rows) >= max_rows:
            break
        node, path = ROOT, []
        for position, token in enumerate(prompt):
            edge = (node, token)
            if edge in cache.slots and position < len(prompt) - 1:  # a leaf is always computed
                node = cache.slots[edge]
            else:
                if edge not in fresh:
                    fresh[edge] = base + len(rows)
                    rows.append((token, position, number))
                node = fresh[edge]
                if position < min(stem, len(prompt) - 1):
                    wanted[node] = edge
            path.append(node)
        paths.append(path)

    slot_of = dict(zip(wanted, range(len(cache.slots), base), strict=False))
    admitted = {
        (slot_of.get(parent, parent), token): slot_of[node]
        for node, (parent, token) in wanted.items()
        if node in slot_of
    }
    longest = max(map(len, paths))
    nodes = np.array([path + path[-1:] * (longest - len(path)) for path in paths])
    used = np.unique(nodes)
    ancestors = np.searchsorted(used, nodes)  # [prompt, position] -> place among the keys
    tokens, positions, owners = np.array(rows).T.copy()
    return Pack(
        tokens=tokens,
        positions=positions,
        leaves=nodes[:, -1] - base,
        row_blocks=_blocks(ancestors[owners], positions, BLOCK_ROWS),
        leaf_blocks=_blocks(ancestors, np.array([len(path) - 1 for path in paths]), BLOCK_LEAVES),
        read_slots=used[used < base],
        kept_rows=np.array(list(slot_of), np.int64) - base,
        kept_slots=np.array(list(slot_of.values()), np.int64),
        admitted=admitted,
        turned_away=len(wanted) - len(slot_of),
    )


def _blocks(ancestors: Index, positions: Index, size: int) -> Blocks:
    """Group queries by `size`, where query i sees `ancestors[i, : positions[i] + 1]`."""
    size = min(size, len(positions))
    visible = np.minimum(np.arange(ancestors.shape[1]), positions[:, None])
    seen = np.take_along_axis(ancestors, visible, axis=1)
    # The last block is filled with copies of the last query: a query that saw nothing would be NaN.
    seen = np.pad(seen, ((0, -len(seen) % size), (0, 0)), mode="edge")
    blocks = seen.reshape(-1, size, seen.shape[1])
    unions = [np.unique(block) for block in blocks]
    keys = np.zeros((len(blocks), max(map(len, unions))), np.int64)
    mask = np.zeros((len(blocks), size, keys.shape[1]), np.bool_)
    for number, (block, union) in enumerate(zip(blocks, unions, strict=True)):
        keys[number, : len(union)] = union
        np.put_along_axis(mask[number], np.searchsorted(union, block), True, axis=1)
    return Blocks(keys, mask)
