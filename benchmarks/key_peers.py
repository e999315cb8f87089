"""Other ways to make a key, for key_planner.py to compare with. Each takes P(yes) and a budget.

The three that know no noise read each cell as its likelier answer. They are all allowed to guess
in turn once four candidates are left, which is optimal and better than asking on.
"""

import numpy as np

from wilkins.key.planner.problem import entropy
from wilkins.key.planner.trees import HALT, merge

STREED_SECONDS = 20


def eliminate(bits, budget, root, split):
    """The policy of a plain tree. `split(node, items)` is a question and two nodes, or None."""
    moves, todo = [], [(root, np.arange(len(bits)), budget)]
    while todo:
        node, items, left = todo.pop()
        step = split(node, items) if len(items) > 4 and left > 2 else None
        if step is None:
            moves += [*~items[:left], HALT]
            continue
        question, if_yes, if_no = step
        yes = bits[items, question]
        moves.append(question)
        todo += [(if_no, items[~yes], left - 1), (if_yes, items[yes], left - 1)]
    return merge(np.array(moves, dtype=np.int32))


def even_split(p_yes, budget):
    """The contest statement's method: ask what halves the candidates."""
    bits = p_yes > 0.5

    def split(_, items):
        tilt = np.abs(2 * bits[items].sum(axis=0) - len(items))
        return (tilt.argmin(), None, None) if tilt.min() < len(items) else None

    return eliminate(bits, budget, None, split)


def entropy_tree(p_yes, budget):
    """scikit-learn's tree, with each item a class of its own."""
    from sklearn.tree import DecisionTreeClassifier

    bits = p_yes > 0.5
    learner = DecisionTreeClassifier(criterion="entropy", max_depth=budget - 1, random_state=0)
    tree = learner.fit(bits, np.arange(len(bits))).tree_
    steps = np.c_[tree.feature, tree.children_right, tree.children_left]
    return eliminate(bits, budget, 0, lambda node, _: steps[node] if steps[node, 0] >= 0 else None)


def optimal_tree(p_yes, budget):
    """pystreed's tree of depth log2(items) that tells the most items apart."""
    from pystreed import STreeDClassifier

    bits = p_yes > 0.5
    depth = int(np.ceil(np.log2(len(bits))))
    learner = STreeDClassifier(max_depth=depth, cost_complexity=0, time_limit=STREED_SECONDS)
    learner.fit(bits.astype(np.int32), np.arange(len(bits), dtype=np.int32))
    if not learner.fit_result.is_optimal():
        raise TimeoutError

    def split(node, _):
        return None if node.is_leaf_node() else (node.feature, node.right_child, node.left_child)

    return eliminate(bits, budget, learner.get_tree(), split)


def bayes(p_yes, budget):
    """Keep a posterior, ask for the most mutual information, and guess an item with half of it."""
    doubt = entropy(p_yes)
    moves, todo = [], [(np.arange(len(p_yes)), np.ones(len(p_yes)), [], budget)]
    while todo:
        items, weights, asked, left = todo.pop()
        keep = np.argsort(-weights, kind="stable")[: min(4 << left, np.count_nonzero(weights))]
        items, weights = items[keep], weights[keep]
        if not (left and len(items)):
            moves.append(HALT)
            continue
        share, gain = weights / weights.sum(), np.zeros(1)
        if left > 2 and share[0] < 0.5:
            gain = entropy(share @ p_yes[items]) - share @ doubt[items]
            gain[asked] = 0
        if gain.max() > 1e-6:
            moves.append(question := gain.argmax())
            for chance in (1 - p_yes[items, question], p_yes[items, question]):
                todo.append((items, weights * chance, [*asked, question], left - 1))
        else:
            moves.append(~items[0])
            todo.append((items[1:], weights[1:], asked, left - 1))
    return merge(np.array(moves, dtype=np.int32))
