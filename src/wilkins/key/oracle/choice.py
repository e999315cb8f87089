"""Choose one node's move while paying for few cells.

value    what a set of items will earn if any split can be had below it, in calls saved
regret   how far a move's value falls short of a perfect split's
belief   for each question, a Beta distribution over the share of the node's items that say yes
promise  the regret that looking further at a question is expected to end on, cells paid for

This is Weitzman's search among boxes: sample the question with the best promise, doubling its
sample each time, until a finished column or a guess has less regret than any promise.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from wilkins.key.planner.ceiling import gains_of_equals
from wilkins.key.planner.problem import entropy
from wilkins.key.values import Floats, Rules

Index = NDArray[np.intp]
Cell = tuple[int, int]  # (item, question)
Ask = Callable[[list[Cell]], Floats]  # P(yes) for each cell

# These were set together, on tables of human and of model answers, for few cells within 0.1
# points of the ceiling.
CELL_COST = 0.003  # what a cell is worth by default, in calls of one item's round
FIRST_SAMPLE = 2  # cells
LOOK = 2.0  # the cells that it takes to judge a question, as a multiple of its next sample
IMPATIENCE = 0.3  # the share of a node's spending that counts against going on: beliefs can be off
BALANCE = 1.2  # the regret, per item, of a lopsided split: it is free now, but cramps later ones
SMALL = 8  # up to this many items, there are no later ones to cramp
FIRMNESS = 3.0  # a node's inherited belief counts as this many cells of its own
MEMORY = 3.0  # its parent's belief counts as this many cells of its sibling's
VAGUE = 0.5  # and the average question counts as this many
FIRST_RATE = 0.3  # the average question's yes rate, before any is asked
FIRST_QUESTIONS = 10  # and how many questions that counts as
LOOKAHEAD = 40  # calls: enough for any number of items
BLOCK = 2**20  # cells weighed at once, which bounds the memory


class Values:
    """The value of weighted items at each depth. A typical item weighs 1."""

    def __init__(self, items: int, rules: Rules) -> None:
        # When calls are free, a find is still taken to be worth only some more than all of them.
        worth = min(1 / max(rules.cost, 1e-9), min(rules.budget, items + LOOKAHEAD) + 50)
        self.horizon = min(rules.budget, max(1, int(np.ceil(worth - 1e-9)) - 1))
        self.reward = worth - np.arange(1.0, self.horizon + 1)
        self._items = items
        self._totals = cache(self._totals_at)

    def _totals_at(self, depth: int) -> Floats:
        gains = gains_of_equals(self._items + 1, self.reward[depth : depth + LOOKAHEAD])
        return np.concatenate(([0.0], gains.cumsum()))

    def of_equals(self, count: Floats, depth: int) -> Floats:
        """The value of `count` items of weight 1, which need not be whole."""
        totals = self._totals(depth)
        return np.interp(count, np.arange(len(totals)), totals)

    def of(self, weights: Floats, depth: int) -> float:
        """The better of guessing in turn, and the value of as many equals as have this entropy."""
        weights = -np.sort(-weights[weights > 0])
        if not len(weights):
            return 0.0
        reward = self.reward[depth : depth + len(weights)]
        count = perplexity(weights)
        splitting = weights.sum() / count * self.of_equals(np.array(count), depth)
        return max(float(weights[: len(reward)] @ reward), float(splitting))


def perplexity(weights: Floats) -> float:
    shares = weights / weights.sum()
    return float(np.exp(-shares @ np.log(shares)))


@dataclass(frozen=True)
class Belief:
    """For each question, what the items nearest to a node have answered."""

    rate: Floats
    doubt: Floats  # bits per cell
    seen: Floats  # the cells that these rest on, up to MEMORY

    @staticmethod
    def blank(questions: int) -> "Belief":
        return Belief(*np.zeros((3, questions)))

    def after(self, cells: Floats) -> "Belief":
        """This belief, moved towards `cells`: the rows of the items that the node's sibling has."""
        seen = self.seen + np.isfinite(cells).sum(axis=0)
        rate = (self.seen * self.rate + np.nansum(cells, axis=0)) / np.maximum(seen, 1)
        doubt = (self.seen * self.doubt + np.nansum(entropy(cells), axis=0)) / np.maximum(seen, 1)
        return Belief(rate, doubt, np.minimum(seen, MEMORY))


class Sheet:
    """The table so far, NaN where it has not been asked."""

    def __init__(self, items: int, questions: int, ask: Ask, cell_cost: float) -> None:
        self.cell_cost = cell_cost
        self.cells = np.full((items, questions), np.nan)
        self._ask = ask
        self._counts, self._yeses = np.zeros((2, questions))
        self._bits = 0.0
        # What to expect of a question never asked: its yes rate, and the entropy of its cells.
        # These change only when the cells have doubled, since all promises must then be redone.
        self.rate, self.doubt, self.basis = FIRST_RATE, 0.0, 0

    def fill(self, wanted: Iterable[Cell]) -> None:
        """Ask for those of the cells that are unknown."""
        cells = sorted({cell for cell in wanted if np.isnan(self.cells[cell])})
        if not cells:
            return
        items, questions = np.transpose(cells)
        self.cells[items, questions] = answers = self._ask(cells)
        np.add.at(self._counts, questions, 1)
        np.add.at(self._yeses, questions, answers)
        self._bits += float(entropy(answers).sum())
        if (count := int(self._counts.sum())) >= 2 * self.basis:
            rates = self._yeses[self._counts > 0] / self._counts[self._counts > 0]
            self.rate = float(np.mean([*rates, *[FIRST_RATE] * FIRST_QUESTIONS]))
            self.doubt, self.basis = self._bits / count, count


class Choice:
    """The search at one node, among its items with their weights."""

    def __init__(
        self,
        sheet: Sheet,
        items: Index,
        weights: Floats,
        depth: int,
        belief: Belief,
        values: Values,
    ) -> None:
        self._sheet, self._cells, self._items, self._weights = sheet, sheet.cells, items, weights
        self._depth, self._belief, self._values = depth, belief, values
        self._mass, self._count = float(weights.sum()), perplexity(weights)
        half = np.round(self._count / 2) / self._count
        self._perfect = float(self._value_of_share(half))
        top = int(weights.argmax())
        guess = weights[top] * values.reward[depth] + values.of(np.delete(weights, top), depth + 1)
        self.move = ~int(items[top])  # the best so far, written as the planner writes moves
        self._regret = self._perfect - guess
        self._spent, self._basis = 0, sheet.basis
        self._promise = np.full(len(belief.rate), np.inf)
        self._stale = np.arange(len(belief.rate) if self._regret > 1e-9 else 0)

    def wanted(self, at_least: int) -> list[Cell]:
        """The cells to ask next, or none when `move` is final."""
        self._review()
        bar = self._regret - IMPATIENCE * self._sheet.cell_cost * self._spent
        wanted: list[Cell] = []
        chosen = []
        for question in np.argsort(self._promise, kind="stable").tolist():
            if self._promise[question] >= bar or len(wanted) >= at_least:
                break
            unknown = self._items[np.isnan(self._cells[self._items, question])]
            size = max(FIRST_SAMPLE, len(self._items) - len(unknown))
            wanted += [(item, question) for item in unknown[:size].tolist()]
            chosen.append(question)
        self._stale = np.array(chosen, np.intp)
        self._spent += len(wanted)
        return wanted

    def _review(self) -> None:
        """Take in the cells that have arrived."""
        if self._basis != self._sheet.basis:
            self._basis, self._stale = self._sheet.basis, np.flatnonzero(np.isfinite(self._promise))
        columns = self._cells[np.ix_(self._items, self._stale)].T  # [question, item]
        done = np.isfinite(columns).all(axis=1)
        for question, column in zip(self._stale[done].tolist(), columns[done], strict=True):
            self._promise[question] = np.inf
            yes = self._weights * column
            value = sum(self._values.of(w, self._depth + 1) for w in (yes, self._weights - yes))
            regret = self._perfect - value + float(self._imbalance(yes.sum() / self._mass))
            if regret < self._regret - 1e-9:
                self.move, self._regret = question, regret
        unfinished, step = np.flatnonzero(~done), max(1, BLOCK // len(self._items))
        for start in range(0, len(unfinished), step):
            some = unfinished[start : start + step]
            self._promise[self._stale[some]] = self._promises(self._stale[some], columns[some])

    def _promises(self, questions: Index, columns: Floats) -> Floats:
        unknown = np.isnan(columns)
        left = unknown.sum(axis=1)
        known = columns.shape[1] - left
        yeses = np.nansum(columns, axis=1)
        seen = self._belief.seen[questions]
        rate = (seen * self._belief.rate[questions] + VAGUE * self._sheet.rate) / (seen + VAGUE)
        chance = _beta_binomial(
            left, FIRMNESS * rate + yeses, FIRMNESS * (1 - rate) + known - yeses
        )

        # [question, how many of its unknown cells are yes]
        fraction = np.minimum(np.arange(chance.shape[1]) / left[:, None], 1)
        sure = np.nan_to_num(columns) @ self._weights
        share = (sure[:, None] + (unknown @ self._weights)[:, None] * fraction) / self._mass
        regret = self._perfect - self._value_of_share(share) + self._imbalance(share)
        regret = np.maximum(regret, 0)
        doubt = np.nansum(entropy(columns), axis=1)
        inherited = seen * self._belief.doubt[questions] + MEMORY * self._sheet.doubt
        doubt += left * (doubt + inherited) / (known + seen + MEMORY)

        # Pay to look, and finish the column only if it is among its best outcomes.
        look = np.minimum(left, LOOK * np.maximum(FIRST_SAMPLE, known))
        order = np.argsort(regret, axis=1)
        regret, chance = (np.take_along_axis(a, order, axis=1) for a in (regret, chance))
        cost = self._sheet.cell_cost
        paid = cost * look[:, None] + (chance * regret).cumsum(axis=1)
        best = (paid / np.maximum(chance.cumsum(axis=1), 1e-12)).min(axis=1)
        promise: Floats = best + cost * (left - look) + self._mass * doubt / columns.shape[1]
        return promise

    def _value_of_share(self, share: Floats) -> Floats:
        yes, no = (
            self._values.of_equals(self._count * s, self._depth + 1) for s in (share, 1 - share)
        )
        return (yes + no) * self._mass / self._count

    def _imbalance(self, share: Floats) -> Floats:
        return BALANCE * self._mass * max(0, 1 - SMALL / self._count) * (2 * share - 1) ** 2


def _beta_binomial(trials: Index, yes: Floats, no: Floats) -> Floats:
    """[row, k]: the chance of k yeses in `trials`, at a rate drawn from Beta(yes, no)."""
    k = np.arange(trials.max())
    rest = np.maximum(trials[:, None] - k, 0)
    ratio = rest * (yes[:, None] + k) / ((k + 1) * (no[:, None] + np.maximum(rest - 1, 0)))
    with np.errstate(divide="ignore"):
        logs = np.pad(np.log(ratio).cumsum(axis=1), ((0, 0), (1, 0)))
    chance: Floats = np.exp(logs - logs.max(axis=1, keepdims=True))
    chance /= chance.sum(axis=1, keepdims=True)
    return chance
