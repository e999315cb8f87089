"""A made-up world of items and questions, and a server that answers about it."""

import re

import numpy as np

from tests.models.server import chat


def world(items, questions, seed=0):
    """A table of 0 and 1 with a few hidden traits, so that some questions are lopsided or alike."""
    random = np.random.default_rng(seed)
    traits = random.normal(size=(items, 8)) @ random.normal(size=(8, questions))
    return (traits + 3 * random.normal(size=questions) > 0).astype(float)


def names(table):
    items, questions = table.shape
    return [f"item {i}" for i in range(items)], [f"is it trait {q}?" for q in range(questions)]


def cell_of(request):
    text = request["messages"][0]["content"]
    return tuple(int(re.search(rf"{word} (\d+)", text, re.I)[1]) for word in ("item", "trait"))


def answering(table):
    return lambda request: chat("Yes." if table[cell_of(request)] else "No.")
