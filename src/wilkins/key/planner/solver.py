"""The compiled kernels, set up for one problem and callable from any thread."""

import copy
import threading
from dataclasses import replace

import numpy as np

from wilkins.key.planner import kernels
from wilkins.key.planner.problem import Problem
from wilkins.key.planner.trees import FULL_CALLS, MAX_NODES, count_nodes
from wilkins.key.planner.volume import BINS, Temper, volumes
from wilkins.key.values import Floats, Ints

Path = tuple[tuple[int, bool], ...]  # the moves made so far, each with its answer
Effort = tuple[
    tuple[int, ...], ...
]  # for each level from 1, the candidates played at each lower one

MAX_WIDTH = 128
CALL_WORK = 300_000  # cells that the kernels could read while Python makes one call
FLOOR = 1e-9  # the least weight worth a call; a lower floor adds nodes and under 0.001 points
# For trees that would outgrow the cap. Past these, fewer calls measured better.
HASTY, HIGHEST_FLOOR = 0.65, 1e-3  # a caution, and a share of the mean weight


class Solver:
    def __init__(self, problem: Problem) -> None:
        p_yes = problem.p_yes
        rough = np.empty(p_yes.shape, dtype=np.uint8)
        doubt = np.empty(p_yes.shape, dtype=np.uint8)
        for start in range(0, len(p_yes), 256):  # in blocks, so as to copy no large table
            rows = slice(start, start + 256)
            rough[rows] = np.rint(255 * p_yes[rows])
            doubt[rows] = np.rint(255 * 4 * p_yes[rows] * (1 - p_yes[rows]))
        even = doubt.size > 0 and doubt.min() == doubt.max() < 255
        self.weights, self.temper = problem.weights, Temper.of(problem)
        volume, stake = volumes(problem.reward, self.temper)
        self.game = kernels.Game(
            p_yes=np.array(p_yes.T, order="C"),
            rough=rough,
            doubt=doubt[:0] if even else doubt,
            sureness=1 - float(doubt[0, 0]) / 255 if even else 1.0,
            reward=problem.reward,
            floor=min(FLOOR, float(self.weights.min()) / 100),
            stop=np.zeros(1, dtype=np.int32),
            volume=volume,
            stake=stake,
            fill=self.temper.fill,
            balance=self.temper.balance,
            caution=self.temper.caution,
        )
        self._local = threading.local()

    def tempered(self, temper: Temper) -> "Solver":
        """The same solver with other settings for its greedy move."""
        other = copy.copy(self)
        volume, stake = volumes(self.game.reward, temper)
        other.temper = temper
        other.game = self.game._replace(
            volume=volume,
            stake=stake,
            fill=temper.fill,
            balance=temper.balance,
            caution=temper.caution,
        )
        return other

    def fit(self) -> tuple[float, Ints, int]:
        """The greedy tree. To fit the cap: guess sooner, give up light beliefs, drop late calls."""
        while (found := self.solve((), ()))[0] < 0:
            game, calls = self.game, len(self.game.reward)
            if self.temper.caution > HASTY:
                self.temper = replace(self.temper, caution=HASTY)
            elif 4 * game.floor < HIGHEST_FLOOR / len(self.weights):
                self.game = game._replace(floor=4 * game.floor)
            else:
                fewer = calls - 1 - (calls - FULL_CALLS) // 2
                self.game = game._replace(reward=game.reward[:fewer])
            self.game = self.tempered(self.temper).game
        return found

    def solve(self, path: Path, effort: Effort) -> tuple[float, Ints, int]:
        """The value and tree after `path`, and the work it took. A failure's value is negative."""
        widths = np.ones((len(effort) + 1, len(effort) + 2), dtype=np.int64)
        for level, row in enumerate(effort, 1):
            widths[level, :level] = row
        desk = self._desk(path)
        value = kernels.solve(self.game, desk, widths, len(path), len(self.weights), len(effort))
        tree = desk.tree[: desk.counts[0]].copy()
        # A greedy tree may take half the cap, which leaves the search room to improve it.
        if not path and len(self.game.reward) > FULL_CALLS and count_nodes(tree) > MAX_NODES // 2:
            value = -1.0
        return value, tree, int(desk.counts[1]) + CALL_WORK

    def shortlist(self, path: Path, width: int) -> list[int]:
        """The moves worth trying after `path`, the greedy one first."""
        desk, depth, n = self._desk(path), len(path), len(self.weights)
        size = kernels.trim(desk, depth, n, n, 0.0)
        count = kernels.shortlist(self.game, desk, depth, size, width) if size > 1 else 0
        return list(map(int, desk.moves[depth, :count]))

    def belief(self, path: Path) -> Floats:
        """Each item's weight after `path`."""
        weights = self.weights.copy()
        for move, yes in path:
            if move >= 0:
                weights *= self.game.p_yes[move] if yes else 1 - self.game.p_yes[move]
            else:
                weights[~move] = 0
        return weights

    def stop(self) -> None:
        """Make every call fail at once, those under way too."""
        self.game.stop[0] = 1

    def _desk(self, path: Path) -> kernels.Desk:
        """This thread's desk, holding the belief after `path`."""
        if not hasattr(self._local, "desk"):
            self._local.desk = self._new_desk()
        desk: kernels.Desk = self._local.desk
        desk.items[len(path)] = np.arange(len(self.weights))
        desk.weights[len(path)] = self.belief(path)
        desk.unasked[:] = -1
        desk.unasked[[move for move, _ in path if move >= 0]] = 0
        desk.counts[:] = 0
        return desk

    def _new_desk(self) -> kernels.Desk:
        questions, n = self.game.p_yes.shape
        depths = len(self.game.reward) + 1
        weights = np.zeros((depths, n))
        return kernels.Desk(
            items=np.zeros((depths, n), dtype=np.int32),
            weights=weights,
            bits=weights.view(np.int64),
            moves=np.zeros((depths, MAX_WIDTH + 2), dtype=np.int32),
            values=np.zeros((depths, MAX_WIDTH + 2)),
            unasked=np.zeros(questions, dtype=np.int32),
            sums=np.zeros((4, questions), dtype=np.float32),
            ranks=np.zeros(questions, dtype=np.int32),
            bins=np.zeros(BINS, dtype=np.int32),
            tree=np.zeros(2 * MAX_NODES + 32, dtype=np.int32),
            counts=np.zeros(2, dtype=np.int64),
        )
