"""Grow a key from the root down, asking only for the cells that it needs. Arrays in, policy out.

path      the moves that lead to a node, each with its answer; moves are written as in the planner
trunk     the moves that find every item of some weight, if no answer is wrong
frontier  the trunk's nodes whose move is still being chosen; they ask for their cells together
recovery  what the planner does with the calls that are left where the trunk ends

The same answers always lead to the same requests, so a run resumes by being replayed.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from wilkins.key.oracle.choice import CELL_COST, Ask, Belief, Choice, Index, Sheet, Values
from wilkins.key.planner.problem import Problem
from wilkins.key.planner.solver import Path, Solver
from wilkins.key.planner.trees import FULL_CALLS, HALT, MAX_NODES, count_nodes, merge
from wilkins.key.values import ASK, END, GUESS, Floats, Ints, Policy, Rules

Trunk = dict[Path, int]

ROUND = 24  # the fewest cells worth a pass of the model; a small frontier tries more questions
# An item goes down the less likely branch of a near tie too, if this much of it does. Otherwise
# that branch leaves it to recovery.
MIN_REACH = 0.15


@dataclass(frozen=True)
class Node:
    path: Path
    items: Index
    reach: Floats  # each item's chance of getting here
    belief: Belief


def grow(
    ask: Ask,
    questions: int,
    prior: Floats,
    rules: Rules,
    flip: float,
    *,
    cell_cost: float = CELL_COST,
    on_round: Callable[[float], None] = lambda _: None,
) -> tuple[Policy, Floats]:
    """A policy, and the table behind it: NaN wherever `ask` was not called.

    Before each round of asking, `on_round` is told what share of the trunk's splitting is done.
    """
    sheet = Sheet(len(prior), questions, ask, cell_cost)
    trunk = grow_trunk(sheet, prior, rules, on_round)
    weightless = np.flatnonzero(prior == 0).tolist()
    # Recovery can spend idle calls on these once it knows where the trunk takes them.
    bare = merge(np.array([trunk.get(path, HALT) for path in _preorder(trunk)], np.int32))
    _follow(sheet, bare, weightless, rules)
    p_yes = np.nan_to_num(sheet.cells, nan=0.5) * (1 - 2 * flip) + flip
    policy = _with_recovery(trunk, Problem(p_yes, prior, rules))
    _follow(sheet, policy, weightless, rules)
    return policy, sheet.cells


def grow_trunk(
    sheet: Sheet, prior: Floats, rules: Rules, on_round: Callable[[float], None]
) -> Trunk:
    """The move at each node of the trunk."""
    # Shuffled once, so that the first items of any node are a fair sample of it.
    items = np.random.default_rng(0).permutation(np.flatnonzero(prior))
    weights = prior * len(items) / prior[prior > 0].sum()
    values = Values(len(items), rules)

    def start(node: Node) -> tuple[Node, Choice]:
        here = weights[node.items] * node.reach
        return node, Choice(sheet, node.items, here, len(node.path), node.belief, values)

    trunk: Trunk = {}
    frontier = [start(Node((), items, np.ones(len(items)), Belief.blank(sheet.cells.shape[1])))]
    while frontier:
        at_least = -(-ROUND // len(frontier))
        todo, frontier, wanted = frontier, [], []
        while todo:
            node, choice = todo.pop()
            if request := choice.wanted(at_least):
                wanted += request
                frontier.append((node, choice))
            else:
                trunk[node.path] = choice.move
                if len(node.path) + 1 < values.horizon:
                    todo += map(start, _children(node, choice.move, sheet.cells))
        left = sum(_splits(len(node.items)) for node, _ in frontier)
        on_round(max(0.0, 1 - left / max(1.0, _splits(len(items)))))
        sheet.fill(wanted)
    return trunk


def _splits(items: int) -> float:
    """The items of all the nodes that ask, in a balanced tree over so many."""
    return float(items * max(1, np.log2(items / 3)))


def _children(node: Node, move: int, cells: Floats) -> list[Node]:
    if move < 0:
        rest = node.items != ~move
        child = Node((*node.path, (move, False)), node.items[rest], node.reach[rest], node.belief)
        return [child] if rest.any() else []
    children, column = [], cells[node.items, move]
    for answer, chance in ((True, column), (False, 1 - column)):
        reach = node.reach * chance
        here = (chance > 0.5) | (reach >= MIN_REACH)
        if here.any():
            belief = node.belief.after(cells[node.items[~here]])
            path = (*node.path, (move, answer))
            children.append(Node(path, node.items[here], reach[here], belief))
    return children


def _with_recovery(trunk: Trunk, problem: Problem) -> Policy:
    """The trunk and the planner's moves beyond it. Recovery drops late calls to fit the cap."""
    solver, calls = Solver(problem), len(problem.reward)
    trees: list[Ints] = []
    nodes = 0
    for path in _preorder(trunk):
        if path in trunk or len(path) >= calls:
            value, tree = 0.0, np.array([trunk.get(path, HALT)], np.int32)
        else:
            value, tree = _recover(solver, problem, path)
        trees.append(tree)
        nodes += count_nodes(tree)
        if value < 0 or (nodes > MAX_NODES and calls > 1):
            fewer = Rules(min(calls - 1, (calls + FULL_CALLS) // 2), problem.rules.cost)
            return _with_recovery(trunk, replace(problem, rules=fewer))
    return merge(np.concatenate(trees))


def _recover(solver: Solver, problem: Problem, path: Path) -> tuple[float, Ints]:
    """The value and tree after the trunk's end.

    The greedy planner would put questions to weightless items that have no known answers left. So
    guessing them at once is tried too, and judged by the token weight that the planner gives them.
    """
    value, tree, _ = solver.solve(path, ())
    weights, reward = solver.belief(path), problem.reward[len(path) :]
    here = np.flatnonzero((problem.prior == 0) & (weights > problem.weights / 2))[: len(reward)]
    if value < 0 or not len(here):
        return value, tree
    guesses = (~here).astype(np.int32)
    rest, after = 0.0, np.array([HALT], np.int32)
    if len(here) < len(reward):
        rest, after, _ = solver.solve((*path, *((move, False) for move in guesses.tolist())), ())
    direct = float(weights[here] @ reward[: len(here)]) + rest
    if rest >= 0 and direct > value:
        return direct, np.concatenate([guesses, after])
    return value, tree


def _preorder(trunk: Trunk) -> Iterator[Path]:
    """The paths to the trunk's nodes, and to the places where it ends."""
    paths: list[Path] = [()]
    while paths:
        yield (path := paths.pop())
        if (move := trunk.get(path)) is not None:
            paths += [(*path, (move, answer)) for answer in (False, True)[: 1 + (move >= 0)]]


def _follow(sheet: Sheet, policy: Policy, items: list[int], rules: Rules) -> None:
    """Ask each of `items` the questions on its own path."""
    nodes = policy.nodes.tolist()
    at = dict.fromkeys(items, policy.root)
    for _ in range(rules.budget):
        if not at:
            break
        sheet.fill((item, nodes[node][1]) for item, node in at.items() if nodes[node][0] == ASK)
        for item, node in list(at.items()):
            kind, subject, yes, no = nodes[node]
            at[item] = yes if kind == ASK and sheet.cells[item, subject] > 0.5 else no
            if at[item] == END or (kind == GUESS and subject == item):
                del at[item]
