"""What a build has to say for itself, in words and as data."""

import math
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from wilkins.key.build import Build
from wilkins.key.lookalikes import lookalikes
from wilkins.key.planner.problem import MAX_HORIZON, rewards
from wilkins.key.scoring import Score
from wilkins.wording import counted

SELDOM = 0.1  # the chance of being found below which an item is named
LISTED = 8  # names in a line, and lines in a list; --json has them all


def summary(built: Build) -> dict[str, object]:
    key = built.key
    return {
        **asdict(built.expected),
        "ceiling": built.ceiling,
        "bound": built.bound,
        "gap": built.gap,
        "optimal": built.optimal,
        "items": len(key.table.items),
        "questions": len(key.table.questions),
        "nodes": len(key.policy.nodes),
        "budget": key.rules.budget,
        "cost": key.rules.cost,
        "flip": key.flip,
        "lookalikes": lookalikes(key.table),
        "seldom_found": _seldom_found(built),
    }


def describe(built: Build) -> list[str]:
    key = built.key
    items, questions = key.table.cells.shape
    calls = len(rewards(key.rules, MAX_HORIZON))
    why = (
        ", since a later find would score nothing"
        if calls < min(key.rules.budget, MAX_HORIZON)
        else ""
    )
    lines = [
        f"{counted(items, 'item')}, {counted(questions, 'question')}, "
        f"{counted(len(key.policy.nodes), 'node')}, at most {counted(calls, 'call')}{why}.",
        result_line(built.expected, key.flip),
        proof_line(built),
    ]
    if groups := lookalikes(key.table):
        lines.append("The table cannot tell these apart, so add a question that does:")
        lines += [f"  {some(group)}" for group in groups[:LISTED]]
        if len(groups) > LISTED:
            lines.append(f"  and {len(groups) - LISTED:,} more groups")
    if lost := _seldom_found(built):
        lines.append(f"The key seldom or never finds these: {some(lost)}.")
        remedy = "A larger budget, a lower cost or more questions may help"
        lines.append(remedy + ("." if key.prior.all() else ", or a small weight in place of 0."))
    return lines


def result_line(result: Score, flip: float) -> str:
    return (
        f"Expected score {result.score:.2f} with {100 * flip:g}% of answers wrong: "
        f"{result.found:.1%} found, {result.mean_calls:.2f} calls on average."
    )


def proof_line(built: Build) -> str:
    ceiling = f"The ceiling, with perfect questions and answers, is {built.ceiling:.2f}."
    if built.optimal:
        return f"This is optimal: the upper bound is {built.bound:.2f}, gap 0. {ceiling}"
    gap = math.ceil(100 * built.gap) / 100  # so that an open gap never reads as 0.00
    return f"The upper bound is {built.bound:.2f}, a gap of at most {gap:.2f}. {ceiling}"


def some(names: Sequence[str]) -> str:
    more = f" and {len(names) - LISTED:,} more" if len(names) > LISTED else ""
    return ", ".join(names[:LISTED]) + more


def _seldom_found(built: Build) -> list[str]:
    return [built.key.table.items[i] for i in np.flatnonzero(built.outcomes.found < SELDOM)]
