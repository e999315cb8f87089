"""Grow a key from the root down, asking only for the cells that it needs. Arrays in, policy out.

path      the moves that lead to a node, each with its answer; moves are written as in the planner
trunk     the moves that find every item of some weight, if no answer is wrong
frontier  the trunk's nodes whose move is still being chosen; they ask for their cells together
recovery  what the planner does with the calls that are left where the trunk ends

The same answers always lead to the same requests, so a run resumes by being replayed.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wilkins.key.oracle.choice import CELL_COST, Ask, Belief, Choice, Index, Sheet, Values
from wilkins.key.planner.problem import Problem
from wilkins.key.planner.trees import HALT, merge
from wilkins.key.values import ASK, END, GUESS, Floats, Policy, Rules

Path = tuple[tuple[int, bool], ...]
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
    _follow(sheet, _policy(trunk, lambda _: [HALT]), weightless, rules)
    p_yes = np.nan_to_num(sheet.cells, nan=0.5) * (1 - 2 * flip) + flip
    policy = _policy(trunk, _recovery(Problem(p_yes, prior, rules)))
    _follow(sheet, policy, weightless, rules)
    return policy, sheet.cells


def grow_trunk(
    sheet: Sheet, prior: Floats, rules: Rules, on_round: Callable[[float], None]
) -> Trunk:
    """The move at each node of the trunk."""
    # Shuffled once, so that the first items of any node are a fair sample of it.
    items = np.random.default_rng(0).permutation(np.flatnonzero(prior))
    weights = prior * len(items) / prior.sum()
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
    children = []
    for answer, chance in ((True, cells[node.items, move]), (False, 1 - cells[node.items, move])):
        reach = node.reach * chance
        here = (chance > 0.5) | (reach >= MIN_REACH)
        if here.any():
            belief = node.belief.after(cells[node.items[~here]])
            path = (*node.path, (move, answer))
            children.append(Node(path, node.items[here], reach[here], belief))
    return children


def _recovery(problem: Problem) -> Callable[[Path], list[int]]:
    """The planner's moves after a path, in preorder."""
    from wilkins.key.planner.solver import Solver

    solver = Solver(problem)

    def recover(path: Path) -> list[int]:
        if len(path) >= len(problem.reward):
            return [HALT]
        return list(solver.solve(path, ())[1].tolist())

    return recover


def _policy(trunk: Trunk, beyond: Callable[[Path], list[int]]) -> Policy:
    """The trunk, with the moves of `beyond` wherever it ends."""
    moves: list[int] = []
    paths: list[Path] = [()]
    while paths:
        path = paths.pop()
        if (move := trunk.get(path)) is None:
            moves += beyond(path)
        else:
            moves.append(move)
            paths += [(*path, (move, answer)) for answer in (False, True)[: 1 + (move >= 0)]]
    return merge(np.array(moves, np.int32))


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
