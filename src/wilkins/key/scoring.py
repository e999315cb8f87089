"""The exact expected result of any policy, walked as the contest's platform walks it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wilkins.errors import InputError, WilkinsError
from wilkins.key.matching import positions, rearrange
from wilkins.key.planner.ceiling import noiseless_value
from wilkins.key.values import ASK, END, GUESS, Floats, Key, Policy, Rules, Table

logger = logging.getLogger(__name__)

# Calls followed over all paths. A contest policy has at most 32,767, and a key of ours 262,143.
MAX_STEPS = 2**20


@dataclass(frozen=True)
class Score:
    """The expected score out of 100, the share of rounds that end found, and calls per round."""

    score: float
    found: float
    mean_calls: float


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What to expect of a round, for each item: `score` is from 0 to 1, `square` its square."""

    found: Floats
    calls: Floats
    score: Floats
    square: Floats

    def mean(self, weights: Floats) -> Score:
        """The result when items are hidden in proportion to `weights`."""
        share = weights / weights.sum()
        found = min(1.0, float(share @ self.found))
        return Score(100 * float(share @ self.score), found, float(share @ self.calls))


def walk(policy: Policy, p_yes: Floats, rules: Rules) -> Outcomes:
    """Follow every path that some item can take, carrying each item's chance of taking it.

    A cell is drawn once, so a path remembers its answers and repeats them.
    """
    columns = np.ascontiguousarray(p_yes.T)
    nodes = policy.nodes.tolist()
    found, calls, score, square = np.zeros((4, len(p_yes)))
    paths: list[tuple[int, int, Floats, dict[int, bool]]] = [
        (policy.root, 0, np.ones(len(p_yes)), {})
    ]
    steps = 0
    while paths:
        node, used, chance, answers = paths.pop()
        while node != END and used < rules.budget and nodes[node][0] in (ASK, GUESS):
            kind, subject, yes, no = nodes[node]
            used += 1
            steps += 1
            if steps > MAX_STEPS:
                raise WilkinsError(
                    f"Too many paths to score exactly: over {MAX_STEPS:,} calls to follow. "
                    "Give the key a smaller budget."
                )
            if kind == GUESS:
                hit, reward = chance.item(subject), max(0.0, 1 - rules.cost * used)
                found[subject] += hit
                calls[subject] += hit * used
                score[subject] += hit * reward
                square[subject] += hit * reward * reward
                chance[subject] = 0
                node = no
            elif subject in answers:
                node = yes if answers[subject] else no
            else:
                chance_yes = chance * columns[subject]
                chance -= chance_yes
                if _any(chance_yes):
                    paths.append((yes, used, chance_yes, answers | {subject: True}))
                if not _any(chance):
                    break
                node = no
                answers[subject] = False
        calls += used * chance
    return Outcomes(found, calls, score, square)


def _any(chance: Floats) -> bool:
    return chance.item(0) > 0 or bool(chance.max() > 0)


def calls_per_item(key: Key) -> Outcomes:
    """Each item's chance of being found and its expected calls, as the key was planned."""
    return walk(key.policy, key.table.p_yes(key.flip), key.rules)


def score_key(
    key: Key, table: Table | None = None, *, flip: float = 0.0, items: Sequence[str] | None = None
) -> Score:
    """The exact result when `table` answers, wrongly with chance `flip`.

    The table is the key's own by default, and is matched to it by name. The hidden item follows
    the key's prior, or is any one of `items`.
    """
    weights = hidden_weights(key, table, items=items)
    return walk(key.policy, answers_for(key, table).p_yes(flip), key.rules).mean(weights)


def ceiling(prior: Floats, rules: Rules) -> float:
    """The best score out of 100 if no answer were wrong and any split could be asked."""
    weights = np.asarray(prior, dtype=np.float64)
    return 100 * noiseless_value(weights / weights.sum(), rules)


def answers_for(key: Key, table: Table | None) -> Table:
    """`table` in the order of the key's items and questions."""
    if table is None:
        return key.table
    nodes = key.policy.nodes
    asked = [key.table.questions[q] for q in np.unique(nodes[nodes[:, 0] == ASK, 1])]
    lacking = [asked[k] for k in np.flatnonzero(positions(asked, table.questions) < 0)]
    if lacking and len(lacking) == len(asked):
        raise InputError(
            f"The table has none of the questions that the key asks, such as {lacking[0]!r}. "
            "Give a table with the key's own column names."
        )
    if lacking:
        logger.warning(
            f"The table lacks {len(lacking)} of the questions that the key asks, such as "
            f"{lacking[0]!r}. Their answers count as unknown, 0.5."
        )
    return rearrange(table, key.table.items, key.table.questions)


def hidden_weights(
    key: Key, table: Table | None = None, *, items: Sequence[str] | None = None
) -> Floats:
    """A weight for each of the key's items: how often it is hidden when `table` plays."""
    names = key.table.items
    if items is None:
        weights = key.prior.copy()
    else:
        rows = positions(items, names)
        if (rows < 0).any():
            raise InputError(
                f"The key has no item {items[int(rows.argmin())]!r}. List only the key's items."
            )
        weights = np.bincount(rows, minlength=len(names)).astype(np.float64)
    if table is not None:
        lacking = np.flatnonzero((positions(names, table.items) < 0) & (weights > 0))
        strangers = np.flatnonzero(positions(table.items, names) < 0)
        weights[lacking] = 0
        if weights.any() and lacking.size:
            logger.warning(
                f"The score leaves out {lacking.size} of the items, which the table lacks, "
                f"such as {names[lacking[0]]!r}."
            )
        if weights.any() and strangers.size and items is None:
            logger.warning(
                f"The score leaves out {strangers.size} of the table's items, which the key "
                f"does not know, such as {table.items[strangers[0]]!r}."
            )
    if not weights.any():
        raise InputError("No item to score is in both the key and the table. Check their names.")
    return weights
