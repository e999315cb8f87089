"""Ask a model for every cell of a table."""

from collections.abc import Sequence

import numpy as np

from wilkins.key.oracle.answers import open_answers
from wilkins.key.oracle.oracle import Oracle
from wilkins.key.planner.problem import Progress
from wilkins.key.values import Table

CHUNK = 2**16  # cells handled at a time, which bounds the memory for names and verdicts


def tabulate(
    items: Sequence[str],
    questions: Sequence[str],
    oracle: Oracle,
    *,
    progress: Progress | None = None,
) -> Table:
    """The oracle's P(yes) for each item and question. Only cells not yet stored are asked."""
    with open_answers(items, questions, oracle, progress) as answers:
        cells = np.full(len(items) * len(questions), np.nan)
        answers.tally.expected = len(cells)
        # The store is read to the end first, so that the estimate counts only what is missing.
        for source in (answers.stored, answers.ask):
            missing = np.flatnonzero(np.isnan(cells))
            for start in range(0, len(missing), CHUNK):
                chunk = missing[start : start + CHUNK]
                cells[chunk] = source([divmod(cell, len(questions)) for cell in chunk.tolist()])
    return Table(tuple(items), tuple(questions), cells.reshape(len(items), len(questions)))
