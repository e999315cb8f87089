"""Several tables of the same items, as repeated observations: raters, or runs of a model.

A cell's chance of yes is (yeses + strength * hint) / (observations + strength). The hint is what
the rest of the table suggests for that cell, by ridge regression. So a surprising answer is doubted
even when the raters agree on it, which is how their errors go together. The strength, and how far
to trust the hint, are those that best predict each table from the others.
"""

import logging
from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np

from wilkins.errors import InputError
from wilkins.key.matching import rearrange
from wilkins.key.values import Floats, Table, normalise

logger = logging.getLogger(__name__)

STRENGTHS = (0.0, *np.geomspace(0.002, 8, 25).tolist())  # in observations
TRUSTS = (1.0, 0.97, 0.9, 0.75, 0.5, 0.0)  # the rest of a hint is 0.5
HELD_OUT, SAMPLE = 4, 25_000  # tables, and cells of each, that the two are fitted to


def combine(tables: Sequence[Table]) -> Table:
    """One table of the chances that another such observation says yes.

    Rows and columns are matched by name, in order of first appearance. A cell that no table has
    stays unknown.
    """
    if not tables:
        raise InputError("Give at least one table.")
    if len(tables) == 1:
        return tables[0]
    items = _union(table.items for table in tables)
    questions = _union(table.questions for table in tables)
    yeses, seen = np.zeros((2, len(items), len(questions)))
    for table in tables:
        cells = rearrange(table, items, questions).cells
        yeses += np.nan_to_num(cells)
        seen += ~np.isnan(cells)

    trials = np.hstack(
        [_trials(rearrange(t, items, questions).cells, yeses, seen) for t in tables[:HELD_OUT]]
    )
    strength, trust = min(product(STRENGTHS, TRUSTS), key=lambda fit: _surprise(trials, *fit))
    _describe(tables, items, trials)
    if strength:
        # Rounded, so that the number of threads doing the algebra cannot change a key.
        cells = _chance(yeses, seen, _hints(yeses, seen), strength, trust).round(4)
    else:
        cells = yeses / np.maximum(seen, 1)
    return Table(items, questions, np.where(seen > 0, cells.clip(0, 1), np.nan))


def _union(lists: Iterable[Sequence[str]]) -> tuple[str, ...]:
    spellings: dict[str, str] = {}
    for names in lists:
        for name in names:
            spellings.setdefault(normalise(name), name)
    return tuple(spellings.values())


def _chance(yeses: Floats, seen: Floats, hints: Floats, strength: float, trust: float) -> Floats:
    return (yeses + strength * (0.5 + trust * (hints - 0.5))) / (seen + strength)


def _hints(yeses: Floats, seen: Floats) -> Floats:
    """Each cell as predicted from the other rows, or the other columns if they are fewer."""
    usual = (yeses.sum(axis=0) + 0.5) / (seen.sum(axis=0) + 1)
    centred = (yeses - seen * usual) / np.maximum(seen, 1)
    lines = centred if len(centred) <= len(usual) else centred.T
    gram = lines @ lines.T
    inverse = np.linalg.inv(gram + (gram.diagonal().mean() + 1) * np.eye(len(gram)))
    lines -= inverse @ lines / inverse.diagonal()[:, None]  # leave-one-out, in closed form
    hints: Floats = (usual + centred).clip(0, 1)
    return hints


def _trials(answers: Floats, yeses: Floats, seen: Floats) -> Floats:
    """One table's answers, beside the others' yeses, observations and hints: four rows."""
    yeses, seen = yeses - np.nan_to_num(answers), seen - ~np.isnan(answers)
    shared = np.flatnonzero(~np.isnan(answers) & (seen > 0))
    if not shared.size:
        return np.zeros((4, 0))
    shared = np.random.default_rng(0).choice(shared, min(shared.size, SAMPLE), replace=False)
    return np.array([a.ravel()[shared] for a in (answers, yeses, seen, _hints(yeses, seen))])


def _surprise(trials: Floats, strength: float, trust: float) -> float:
    answers, yeses, seen, hints = trials
    p = _chance(yeses, seen, hints, strength, trust).clip(1e-4, 1 - 1e-4)
    return round(-float((answers * np.log(p) + (1 - answers) * np.log1p(-p)).sum()), 6)


def _describe(tables: Sequence[Table], items: Sequence[str], trials: Floats) -> None:
    answers, yeses, seen, _ = trials
    if answers.size:
        logger.info(
            f"{len(tables)} tables of {len(items):,} items in all. Where two have the same cell, "
            f"they differ by {np.abs(answers - yeses / seen).mean():.1%} on average."
        )
    if len(items) == sum(len(table.items) for table in tables):
        logger.warning("No item is in more than one table. If some should be, check their names.")
