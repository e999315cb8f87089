"""From tables to a key."""

import logging
from collections.abc import Callable

import numpy as np

from wilkins.key.planner.problem import Problem
from wilkins.key.planner.trees import merge
from wilkins.key.values import CONTEST_RULES, Floats, Key, Rules, Table

logger = logging.getLogger(__name__)

Progress = Callable[[float, float | None, str], None]


def build_key(
    *tables: Table,
    flip: float = 0.01,
    prior: Floats | None = None,
    rules: Rules | None = None,
    seconds: float | None = None,
    progress: Progress | None = None,
) -> Key:
    """The best key found for the tables."""
    from wilkins.key.planner.solver import Solver

    table = tables[0]
    weights = np.ones(len(table.items)) if prior is None else np.asarray(prior, dtype=np.float64)
    problem = Problem(table.p_yes(flip), weights / weights.sum(), rules or CONTEST_RULES)
    _, tree, _ = Solver(problem).solve((), () if seconds == 0 else ((4,),))
    return Key(table, merge(tree), problem.rules, problem.prior, flip)
