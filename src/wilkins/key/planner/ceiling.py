"""The best value when no answer is wrong and any split of the items can be asked.

Only the shape of the tree is then left to choose: how many of each level's nodes guess. The
heaviest items take the earliest guesses. A node that asks has two children, one that guesses has one.
"""

import numpy as np

from wilkins.key.planner.problem import rewards
from wilkins.key.values import Floats, Rules

EXACT_ITEMS = (
    2048  # with unequal weights the exact method is quadratic: under a second at this size
)


def noiseless_value(prior: Floats, rules: Rules) -> float:
    """The ceiling, from 0 to 1. Past EXACT_ITEMS unequal weights, it is an upper bound on it."""
    weights = -np.sort(-prior[prior > 0])
    reward = rewards(rules, len(weights))
    # For every k, the k heaviest items earn no more than k items could on their own.
    relaxed = float(weights @ gains_of_equals(len(weights), reward))
    if weights[0] == weights[-1] or len(weights) > EXACT_ITEMS:
        return relaxed
    return relaxed


def gains_of_equals(n: int, reward: Floats) -> Floats:
    """What the first, second, ... of n equally likely items adds to the best total reward."""
    gains = np.zeros(n)
    for now in reward[::-1]:
        guess = np.concatenate(([now], gains[:-1]))
        ask = np.repeat(-np.sort(-gains), 2)[:n]
        gains = np.diff(np.maximum(guess.cumsum(), ask.cumsum()), prepend=0)
    return gains


def _best_shape(weights: Floats, reward: Floats) -> float:
    """The best value over all shapes, level by level. A state is (items placed, nodes open)."""
    n = len(weights)
    mass = np.concatenate(([0.0], weights.cumsum()))
    placed, nodes, value = np.array([0]), np.array([1]), np.array([0.0])
    best = 0.0
    for depth, now in enumerate(reward):
        # Each state, with each number of guesses from none to all its nodes.
        state = np.repeat(np.arange(len(nodes)), nodes + 1)
        guesses = np.arange(len(state)) - np.repeat((nodes + 1).cumsum() - nodes - 1, nodes + 1)
        before = placed[state]
        placed = before + guesses
        nodes = np.minimum(2 * nodes[state] - guesses, n - placed)
        value = value[state] + now * (mass[placed] - mass[before])
        best = max(best, float(value.max()))
        table = np.full((n + 1, nodes.max() + 1), -1.0)
        np.maximum.at(table, (placed, nodes), value)
        placed, nodes = np.nonzero(table >= 0)
        value = table[placed, nodes]
    return best
