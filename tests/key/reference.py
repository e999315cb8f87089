"""Slow, plain versions of what the planner and scorer compute, and tables to try them on."""

import itertools
from functools import cache

import numpy as np
from hypothesis import strategies as st

from wilkins.key.values import ASK, END, GUESS, STOP, Rules, Table


def named(cells):
    items, questions = np.shape(cells)
    return Table([f"item {i}" for i in range(items)], [f"q{q}?" for q in range(questions)], cells)


def random_table(items, questions, seed=0):
    """Yes and no, in columns from rare to even."""
    rng = np.random.default_rng(seed)
    return named(rng.random((items, questions)) < rng.uniform(0.1, 0.5, questions))


def play(policy, rules, item, answers):
    """One round as the platform plays it: whether the item was found, and the calls made."""
    node = policy.root
    for calls in range(rules.budget):
        if node == END or policy.nodes[node][0] == STOP:
            return False, calls
        kind, subject, yes, no = policy.nodes[node]
        if kind == GUESS and subject == item:
            return True, calls + 1
        node = yes if kind == ASK and answers[subject] else no
    return False, rules.budget


def simulate(policy, p_yes, rules):
    """[item, (found, calls, score)], over every row of answers that could be drawn."""
    totals = np.zeros((len(p_yes), 3))
    for item, row in enumerate(p_yes):
        for answers in itertools.product([True, False], repeat=len(row)):
            found, calls = play(policy, rules, item, answers)
            chance = np.where(answers, row, 1 - row).prod()
            totals[item] += chance * np.array([found, calls, max(0, found - rules.cost * calls)])
    return totals


def brute_force(p_yes, prior, rules):
    """The best value of any policy, by trying every move everywhere."""

    @cache
    def best(answers, left):
        calls = len(answers) + len(prior) - len(left)
        if calls == rules.budget:
            return 0.0
        values = [0.0]
        for i in left:
            weight = prior[i] * np.prod([p_yes[i, q] if a else 1 - p_yes[i, q] for q, a in answers])
            values.append(weight * max(0, 1 - rules.cost * (calls + 1)) + best(answers, left - {i}))
        for q in set(range(p_yes.shape[1])) - {q for q, _ in answers}:
            values.append(sum(best(answers | {(q, a)}, left) for a in (True, False)))
        return max(values)

    return best(frozenset(), frozenset(range(len(prior))))


RULES = st.builds(Rules, st.integers(1, 6), st.sampled_from([0, 0.02, 0.1, 0.3]))


@st.composite
def small_problems(draw, items=6, questions=4):
    """A table, a share of wrong answers, a prior and rules."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    shape = rng.integers(items // 2, items + 1), rng.integers(questions // 2, questions + 1)
    levels = draw(st.sampled_from([[0, 1], [0, 1, 0, 1, np.nan], [0.05, 0.3, 0.8, 1]]))
    prior = rng.choice(draw(st.sampled_from([[1], [1, 2, 9], [0, 1, 3]])), shape[0]) * 1.0
    prior[0] = 1
    flip = draw(st.sampled_from([0, 0.02, 0.2]))
    return named(rng.choice(levels, shape)), flip, prior / prior.sum(), draw(RULES)
