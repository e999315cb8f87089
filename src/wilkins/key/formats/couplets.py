"""A key's main lines as numbered couplets, for paper: Markdown and Graphviz.

On paper nobody says whether a guess is right. So the couplets keep the key's questions, leave
out its guesses and the branches that only a wrong answer reaches, and finish with questions
from the table wherever several items are left.
"""

import re
import textwrap
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wilkins.key.play import Step
from wilkins.key.values import ASK, END, Floats, Key

POSSIBLE = 0.2  # an answer that is less likely than this counts as a wrong one
_RARE = 1 / 100  # past so many doubtful answers, an item keeps only to its likelier side

Items = NDArray[np.intp]
Lead = int | tuple[str, ...]  # the number of the next couplet, or the items reached


@dataclass
class Couplet:
    question: str
    source: int  # the couplet that first leads here; 0 for the first
    leads: list[Lead]  # after yes, after no


def couplets(key: Key) -> tuple[list[Couplet], Lead]:
    """The couplets in reading order, numbered from 1, and the lead that starts them."""
    p_yes = key.table.p_yes()
    found: list[Couplet] = []
    known: dict[bytes, Lead] = {}
    start: list[Lead] = [()]
    todo = [(0, 0, key.policy.root, np.arange(len(p_yes)), np.ones(len(p_yes)))]
    while todo:
        source, side, node, items, chance = todo.pop()
        if items.tobytes() not in known:
            split = _planned(key, p_yes, node, items) or _finishing(p_yes, items)
            if split is None:
                known[items.tobytes()] = tuple(key.table.items[i] for i in items)
            else:
                question, *nodes = split
                text = Step("ask", question, key.table.questions[question]).text
                found.append(Couplet(text, source, [(), ()]))
                known[items.tobytes()] = len(found)
                for branch, p in ((1, 1 - p_yes[items, question]), (0, p_yes[items, question])):
                    likelier = p > 0.5 if branch else p >= 0.5
                    go = likelier | ((p >= POSSIBLE) & (chance * p >= _RARE))
                    doubt = np.where(p > 1 - POSSIBLE, 1, p)
                    todo.append(
                        (len(found), branch, nodes[branch], items[go], (chance * doubt)[go])
                    )
        (found[source - 1].leads if source else start)[side] = known[items.tobytes()]
    return found, start[0]


def _planned(key: Key, p_yes: Floats, node: int, items: Items) -> tuple[int, int, int] | None:
    """The key's next question that rules out an item either way, and the nodes after it."""
    seen = {END}
    while node not in seen and len(items) > 1:
        seen.add(node)
        kind, subject, yes, no = key.policy.nodes[node].tolist()
        node = no
        if kind == ASK:
            p = p_yes[items, subject]
            if p.min() < POSSIBLE and 1 - p.max() < POSSIBLE:
                return subject, yes, no
            node = yes if p.mean() > 0.5 else no
    return None


def _finishing(p_yes: Floats, items: Items) -> tuple[int, int, int] | None:
    """The question that rules out the most items on its worse side, if any tells them apart."""
    if len(items) < 2 or not p_yes.size:
        return None
    p = p_yes[items]
    noes, yeses = (p < POSSIBLE).sum(axis=0), (1 - p < POSSIBLE).sum(axis=0)
    question = int((noes * yeses).argmax())
    return (question, END, END) if noes[question] and yeses[question] else None


def markdown(key: Key, title: str) -> str:
    """A printable key."""

    def lead(to: Lead) -> str:
        if isinstance(to, int):
            return f"go to {to}"
        return " or ".join(f"**{_markdown_text(name)}**" for name in to)

    found, start = couplets(key)
    lines = [f"# {_markdown_text(title)}", ""]
    if found:
        lines += [f"{len(key.table.items):,} items. Start at 1, and follow your answers.", ""]
    else:
        lines += [f"No question tells the items apart: {lead(start)}.", ""]
    for number, couplet in enumerate(found, 1):
        source = f" *(from {couplet.source})*" if couplet.source else ""
        yes, no = map(lead, couplet.leads)
        lines += [f"**{number}.** {_markdown_text(couplet.question)}{source}", ""]
        lines += [f"- Yes: {yes}", f"- No: {no}", ""]
    return "\n".join(lines)


def graphviz(key: Key, title: str) -> str:
    """The couplets as a graph in the DOT language."""
    found, start = couplets(key)
    lines = [
        "digraph key {",
        f'  graph [label="{_dot_text(title)}", labelloc=t, rankdir=LR, fontname=Helvetica];',
        '  node [shape=box, style="rounded,filled", fillcolor=white, fontname=Helvetica];',
        "  edge [fontname=Helvetica, fontsize=11];",
    ]

    def target(to: Lead, name: str) -> str:
        if isinstance(to, int):
            return f"q{to}"
        label = "\\nor ".join(map(_dot_text, to))
        lines.append(f'  {name} [label="{label}", fillcolor="#dcefe4", color="#1c6b4f"];')
        return name

    target(start, "items")
    for number, couplet in enumerate(found, 1):
        lines.append(f'  q{number} [label="{number}. {_dot_text(couplet.question)}"];')
        for answer, to in zip(("yes", "no"), couplet.leads, strict=True):
            head = target(to, f"{answer}{number}")
            lines.append(f"  q{number} -> {head} [label={answer}];")
    return "\n".join([*lines, "}", ""])


def _one_line(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())


def _entities(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _markdown_text(text: str) -> str:
    return _entities(re.sub(r"[\\`*_\[\]|~#${}]", r"\\\g<0>", _one_line(text)))


def _dot_text(text: str) -> str:
    lines = textwrap.wrap(_one_line(text), 32)
    return "\\n".join(_entities(re.sub(r'[\\"]', r"\\\g<0>", line)) for line in lines)
