"""The first calls of the tree, kept in Python so that threads can share the work below them.

Every tree ever found below a path is remembered unless a better one replaces it, so the search
can end at any moment with the best whole tree that its parts allow.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, wait
from dataclasses import dataclass, field

import numpy as np

from wilkins.key.planner.solver import Effort, Path, Solver
from wilkins.key.planner.trees import HALT, join
from wilkins.key.values import Ints

SPLIT = 6  # calls deep: up to 64 subtrees to share out. Fixed, so that cores cannot change a key.
TICK = 0.1  # seconds between looks at the clock
BETTER = 1 + 1e-13  # a smaller gain is rounding


@dataclass(eq=False)
class Node:
    path: Path
    value: float = -1.0  # of `tree`, the best that the kernels have found from here
    tree: Ints = field(default_factory=lambda: np.array([HALT], dtype=np.int32))
    tried: dict[Effort, float] = field(default_factory=dict)
    options: dict[int, tuple[float, list["Node"]]] = field(default_factory=dict)  # hit, children


class Top:
    def __init__(self, solver: Solver, pool: Executor, tick: Callable[[], None]) -> None:
        """`tick` is called while waiting for the threads, and may raise to end the search."""
        self.solver, self.pool, self.tick = solver, pool, tick
        self.root = Node(())
        self.frontier = [self.root]
        self.work = 0

    def solve(self, nodes: Iterable[Node], effort: Effort) -> None:
        """Find a tree below each node."""
        jobs: list[tuple[Node, Future[tuple[float, Ints, int]]]] = [
            (node, self.pool.submit(self.solver.solve, node.path, effort))
            for node in nodes
            if effort not in node.tried
        ]
        for node, job in jobs:
            self.tick()
            while not wait([job], TICK).done:
                self.tick()
            value, tree, work = job.result()
            self.work += work
            node.tried[effort] = value
            if value > node.value * BETTER and value >= 0:
                node.value, node.tree = value, tree

    def choose(self, effort: Effort) -> None:
        """Choose the first calls as the kernels would at this effort, a depth at a time."""
        nodes = [self.root]
        for _ in range(min(SPLIT, len(self.solver.game.reward) - 3)):
            races = {node: self.solver.shortlist(node.path, effort[-1][0]) for node in nodes}
            for level, width in enumerate((*effort[-1][1:], 1)):
                trial = effort[:level]
                self.solve(self._entrants(races), trial)
                for node, moves in races.items():
                    races[node] = self._ranked(node, moves, trial)[:width]
            nodes = list(self._entrants(races))
        self.frontier = nodes

    def best(self) -> tuple[float, Ints]:
        """The best whole tree so far, and its value."""
        value, pieces = self._best(self.root)
        return value, np.concatenate(pieces)

    def _best(self, node: Node) -> tuple[float, list[Ints]]:
        best, pieces = node.value, [node.tree]
        for move, (hit, children) in node.options.items():
            below = [self._best(child) for child in children]
            value = hit + sum(value for value, _ in below)
            if value > best * BETTER and all(value >= 0 for value, _ in below):
                best, pieces = value, [join(move), *(p for _, trees in below for p in trees)]
        return best, pieces

    def _entrants(self, races: dict[Node, list[int]]) -> Iterator[Node]:
        for node, moves in races.items():
            for move in moves:
                if move not in node.options:
                    node.options[move] = self._option(node.path, move)
                yield from node.options[move][1]

    def _option(self, path: Path, move: int) -> tuple[float, list[Node]]:
        if move >= 0:
            return 0.0, [Node((*path, (move, yes))) for yes in (True, False)]
        hit = self.solver.belief(path)[~move] * self.solver.game.reward[len(path)]
        return float(hit), [Node((*path, (move, False)))]

    @staticmethod
    def _ranked(node: Node, moves: list[int], trial: Effort) -> list[int]:
        def value(move: int) -> float:
            hit, children = node.options[move]
            return float(f"{hit + sum(child.tried[trial] for child in children):.12g}")

        return sorted(moves, key=value, reverse=True)  # a tie goes to the earlier candidate
