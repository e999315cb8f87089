"""Tables that are drawn with rules, whose cells are then known however their text is placed."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from wilkins.qa.readers.layout import Run, joined

_NEAR = 3.0  # points; rules this close are one rule, or meet
_MOST_RULES = 300  # on a page, in one direction; more is a drawing
_LONGEST_CELL = 1000  # characters; more is a page inside a frame

Cell = tuple[float, float, float, float]  # left, right, bottom, top


class Rule(NamedTuple):
    """A horizontal or vertical line, `at` one coordinate and along the other."""

    at: float
    start: float
    end: float

    def reaches(self, along: float, slack: float = 0) -> bool:
        return self.start - slack <= along <= self.end + slack


class Grid(NamedTuple):
    """Rules that meet."""

    across: list[Rule]
    down: list[Rule]

    def box(self) -> Cell:
        return (
            min(rule.start for rule in self.across),
            max(rule.end for rule in self.across),
            min(rule.start for rule in self.down),
            max(rule.end for rule in self.down),
        )


def with_tables(words: list[Run], across: list[Rule], down: list[Rule]) -> list[Run]:
    """`words`, with those of each ruled table replaced by one run that has its `rows`."""
    for grid in _grids(_merged(across), _merged(down)):
        left, right, bottom, top = grid.box()
        inside = [w for w in words if left < w.left < right and bottom < w.y < top and not w.rows]
        if inside and (rows := _rows(grid, inside)):
            table = Run("", left, right, (bottom + top) / 2, inside[0].size, rows=rows)
            taken = set(map(id, inside[1:]))
            words = [table if w is inside[0] else w for w in words if id(w) not in taken]
    return words


def _merged(rules: list[Rule]) -> list[Rule]:
    """Whole rules, from the piece per cell that they are often drawn in."""
    places = _places(rule.at for rule in rules)
    if len(places) > _MOST_RULES:
        return []
    whole: list[Rule] = []
    for rule in sorted(r._replace(at=max(p for p in places if p <= r.at)) for r in rules):
        if whole and whole[-1].at == rule.at and whole[-1].reaches(rule.start, _NEAR):
            whole[-1] = whole[-1]._replace(end=max(whole[-1].end, rule.end))
        else:
            whole.append(rule)
    return whole if len(whole) <= _MOST_RULES else []


def _places(values: Iterable[float]) -> list[float]:
    """Coordinates in order, with near ones as one."""
    places: list[float] = []
    for value in sorted(values):
        if not places or value - places[-1] > _NEAR:
            places.append(value)
    return places


def _grids(across: list[Rule], down: list[Rule]) -> list[Grid]:
    grids: list[Grid] = []
    for rule in down:
        met = {r for r in across if r.reaches(rule.at, _NEAR) and rule.reaches(r.at, _NEAR)}
        touching = [grid for grid in grids if met.intersection(grid.across)]
        if met:
            all_across = sorted(met.union(*(grid.across for grid in touching)))
            all_down = [rule, *(other for grid in touching for other in grid.down)]
            grids = [grid for grid in grids if grid not in touching] + [Grid(all_across, all_down)]
    return grids


def _rows(grid: Grid, words: list[Run]) -> list[list[str]]:
    """The text of each cell, repeated wherever a merged one reaches. Empty if this is no table."""
    left, right, bottom, top = grid.box()
    xs = _places([left, right, *(rule.at for rule in grid.down)])
    ys = _places([bottom, top, *(rule.at for rule in grid.across)])
    if min(len(xs), len(ys)) < 3 or len(xs) * len(ys) > 20 * len(words):  # a box, or a chart
        return []

    def cell_at(x: float, y: float) -> Cell:
        walls = [rule.at for rule in grid.down if rule.reaches(y)]
        floors = [rule.at for rule in grid.across if rule.reaches(x)]
        return (*_around(x, walls, left, right), *_around(y, floors, bottom, top))

    cells: dict[Cell, list[Run]] = defaultdict(list)
    for word in words:
        cells[cell_at((word.left + word.right) / 2, word.y + word.size / 3)].append(word)
    centres = [(a + b) / 2 for a, b in pairwise(xs)]
    table = [[cells[cell_at(x, (a + b) / 2)] for x in centres] for a, b in pairwise(ys)][::-1]
    # With a rule under the header and none between rows, the "cells" are whole columns.
    if len(table) <= 3 and all(len(_places(word.y for word in cell)) > 1 for cell in table[1]):
        return []
    rows = [[joined([word.text for word in cell]) for cell in row] for row in table]
    return rows if all(len(text) <= _LONGEST_CELL for row in rows for text in row) else []


def _around(value: float, places: list[float], low: float, high: float) -> tuple[float, float]:
    return (
        max((place for place in places if place <= value), default=low),
        min((place for place in places if place > value), default=high),
    )
