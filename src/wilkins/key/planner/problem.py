"""What the planner is asked to solve."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wilkins.key.values import Floats, Rules

Progress = Callable[[float, float | None, str], None]  # done, total, detail

PROOF = 1e-9  # a value this close to a bound has reached it
MAX_HORIZON = 1000  # calls planned, whatever the budget: each is a frame of the compiled recursion

# Items of no weight are planned with this much between them, so that idle calls go to them. It is
# also the most that they can cost the others. With noise no call is quite idle, since one more
# wrong answer is always possible. They then get more, and up to the most if that lets each outweigh
# an item with two wrong answers.
TOKEN, NOISY_TOKEN, MOST_TOKEN = 1e-6, 1e-4, 5e-4


@dataclass(frozen=True, eq=False)
class Problem:
    p_yes: Floats  # [item, question]
    prior: Floats  # [item], summing to 1
    rules: Rules

    @cached_property
    def weights(self) -> Floats:
        """The prior that is planned for, in which no item weighs nothing."""
        token = NOISY_TOKEN if self.noise else TOKEN
        light = self.prior < token / len(self.prior)
        enough = 3 * self.noise**2 * light.sum() / (~light).sum()
        token = max(token, enough) if enough <= MOST_TOKEN else token
        return np.where(light, token / max(1, light.sum()), self.prior)

    @cached_property
    def noise(self) -> float:
        """The least chance, in any cell, of its less likely answer."""
        return float(min(self.p_yes.min(initial=0.5), 1 - self.p_yes.max(initial=0.5)))

    @cached_property
    def reward(self) -> Floats:
        """The score of a right guess at each depth. No round needs more calls than moves."""
        return rewards(self.rules, min(sum(self.p_yes.shape), MAX_HORIZON))


def rewards(rules: Rules, longest: int) -> Floats:
    """The score for a find on call 1, 2, ... up to `longest`, for as long as it is positive."""
    reward: Floats = 1 - rules.cost * np.arange(1.0, min(rules.budget, longest) + 1)
    return reward[: max(1, np.count_nonzero(reward > 1e-12))]


def entropy(p: Floats) -> Floats:
    """The entropy of a yes or no, in bits."""
    p = np.clip(p, 1e-12, 1 - 1e-12)
    return -p * np.log2(p) - (1 - p) * np.log2(1 - p)
