"""The whole search: rounds of rising effort, until the work or the time is spent or a proof found."""

import itertools
import logging
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from wilkins.key.planner import exact, quick
from wilkins.key.planner.bound import priced_bound
from wilkins.key.planner.ceiling import noiseless_value
from wilkins.key.planner.problem import Problem, rewards
from wilkins.key.planner.trees import MAX_NODES, count_nodes, merge
from wilkins.key.values import Floats, Ints, Policy

if TYPE_CHECKING:
    from wilkins.key.planner.tops import Top

logger = logging.getLogger(__name__)

Progress = Callable[[float, float | None, str], None]

PROOF = 1e-9  # a value this close to a bound has reached it
EXACT_BELIEFS = 1500


@dataclass(frozen=True)
class Plan:
    """A policy, and values from 0 to 1 that none can exceed without noise and with it."""

    policy: Policy
    ceiling: float
    bound: float


class _FinishedError(Exception):
    """The time is up, or the best tree has reached the bound."""


def plan(
    problem: Problem, *, seconds: float | None = None, progress: Progress | None = None
) -> Plan:
    """The best policy found in `seconds`, or with a fixed amount of work. With 0, the greedy one."""
    ceiling = noiseless_value(problem.prior, problem.rules)
    bound = min(ceiling, _noisy_bound(problem))
    if seconds == 0 and quick.suits(problem):
        return Plan(merge(quick.greedy_tree(problem)), ceiling, bound)
    search = _Search(problem, bound, seconds, progress)
    search.run()
    return Plan(merge(search.tree), ceiling, search.bound)


def _noisy_bound(problem: Problem) -> float:
    p_yes = problem.p_yes
    noise = float(min(p_yes.min(initial=0.5), 1 - p_yes.max(initial=0.5)))
    reward = rewards(problem.rules, sum(p_yes.shape))
    return priced_bound(problem.prior, reward, noise) if noise > 0 else 1.0


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Search:
    def __init__(
        self, problem: Problem, bound: float, seconds: float | None, progress: Progress | None
    ) -> None:
        from wilkins.key.planner.solver import Solver  # importing Numba takes half a second

        self.problem, self.bound, self.seconds, self.progress = problem, bound, seconds, progress
        self.solver = Solver(problem)
        self.value, self.tree, self.greedy_work = self.solver.solve((), ())
        self.solver.shortlist((), 1)
        self.start = self.looked = time.monotonic()

    def run(self) -> None:
        from wilkins.key.planner.tops import Top

        pool = ThreadPoolExecutor(cores())
        self.top = top = Top(self.solver, pool, self.tick)
        try:
            if self.seconds != 0:
                for effort in [((4,),), ((16,),), ((64,),)][: 1 if self.seconds is None else 3]:
                    top.choose(effort)
                    top.solve(top.frontier, effort)
                    self.collect()
        except _FinishedError:
            pass
        except KeyboardInterrupt:
            if self.seconds is None:
                raise
            logger.info("Interrupted: keeping the best key so far.")
        finally:
            self.solver.stop()
            pool.shutdown(cancel_futures=True)
        with suppress(_FinishedError):
            self.collect()

    def collect(self) -> None:
        value, tree = self.top.best()
        if value > self.value and count_nodes(tree) <= MAX_NODES:
            self.value, self.tree = value, tree
        if self.value >= self.bound - PROOF:
            raise _FinishedError

    def tick(self) -> None:
        if self.seconds is not None and time.monotonic() - self.start >= self.seconds:
            raise _FinishedError
