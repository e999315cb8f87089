"""P(yes) for cells of a table: from the store where it has them, and from the model where not."""

import logging
import math
import random
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, contextmanager

import numpy as np

from wilkins.errors import InputError
from wilkins.key.oracle.oracle import Oracle
from wilkins.key.oracle.prompt import OFFICIAL_PROMPT, Prompts
from wilkins.key.oracle.store import Pair, Store
from wilkins.key.oracle.workers import Workers, open_workers
from wilkins.key.planner.problem import Progress
from wilkins.key.values import Floats, normalise
from wilkins.models.verdicts import Verdict

log = logging.getLogger(__name__)

Cell = tuple[int, int]  # (item, question)

# Margins differ between float32 and bfloat16 as a logistic distribution of this scale does
# (benchmarks/oracle_dtypes.py), so the sigmoid is the chance that another machine agrees.
MARGIN_SCALE = 0.04
MAX_CELLS = 50_000_000
MAX_NAME = 2_000  # characters of an item or a question

WARM_UP = 8  # cells in the first batch, which is not timed: it includes loading the model
TIMED_CELLS, TIMED_SECONDS = 64, 10.0  # the estimate is shown after either
MONOTONY, MONOTONY_CELLS = 0.98, 200  # this share of equal answers, among so many, earns a warning


def p_yes(verdict: Verdict) -> float:
    """The chance that the same model says yes elsewhere. Even a dead tie leans to its answer."""
    agrees = max(0.501, 1 / (1 + math.exp(-verdict.margin / MARGIN_SCALE)))
    return round(agrees if verdict.yes else 1 - agrees, 4)


@contextmanager
def open_answers(
    items: Sequence[str], questions: Sequence[str], oracle: Oracle, progress: Progress | None
) -> Iterator["Answers"]:
    """The oracle's answers about these items and questions."""
    _check_names(items, "item")
    _check_names(questions, "question")
    if len(items) * len(questions) > MAX_CELLS:
        raise InputError(
            f"{len(items):,} items by {len(questions):,} questions is over the limit of "
            f"{MAX_CELLS:,} cells. Shorten one of the lists."
        )
    # The contest's oracle sees lower-case names. Under another prompt, case may carry meaning.
    spell = normalise if oracle.prompt == OFFICIAL_PROMPT else str.strip
    with closing(open_workers(oracle)) as workers, closing(Store(workers.identity)) as store:
        answers = Answers([*map(spell, items)], [*map(spell, questions)], workers, store, progress)
        yield answers
        answers.tally.finish()


def _check_names(names: Sequence[str], kind: str) -> None:
    if isinstance(names, str) or not len(names):
        raise InputError(f"Give a list of at least one {kind}.")
    for number, name in enumerate(names, 1):
        if not 0 < len(name.strip()) <= MAX_NAME:
            raise InputError(f"The name of {kind} {number} needs 1 to {MAX_NAME:,} characters.")


class Answers:
    def __init__(
        self,
        items: Sequence[str],
        questions: Sequence[str],
        workers: Workers,
        store: Store,
        progress: Progress | None,
    ) -> None:
        self._items, self._questions = items, questions
        self._workers, self._store = workers, store
        self._prompts = Prompts(workers.identity.prompt, questions)
        self.tally = Tally(progress)

    def stored(self, cells: Sequence[Cell]) -> Floats:
        """P(yes) for the cells that are in the store, and NaN for the rest."""
        pairs = self._pairs(cells)
        found = self._store.find(pairs)
        self.tally.count(list(found.values()), asked=False)
        return np.array([p_yes(found[pair]) if pair in found else np.nan for pair in pairs])

    def ask(self, cells: Sequence[Cell]) -> Floats:
        """P(yes) for each cell. Whatever goes wrong, the answers that came are stored first."""
        pairs = self._pairs(cells)
        known = self._store.find(pairs)
        self.tally.count(list(known.values()), asked=False)
        queue = self._batches(sorted(set(pairs) - known.keys()))
        running: dict[Future[list[Verdict]], list[Pair]] = {}
        failure: BaseException | None = None
        while running or (queue and not failure):
            width = self._workers.width()
            while queue and not failure and len(running) < width:
                if batch := self._unanswered(queue, known):
                    running[self._workers.submit([self._prompts.fill(*p) for p in batch])] = batch
            arrived: dict[Pair, Verdict] = {}
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                batch = running.pop(future)
                if (error := future.exception()) is None:
                    arrived.update(zip(batch, future.result(), strict=True))
                failure = failure or error
            if arrived:
                self._store.add(arrived)
                known.update(self._store.find(arrived))
                self.tally.count(list(arrived.values()), asked=True)
        if failure:
            raise failure
        return np.array([p_yes(known[pair]) for pair in pairs])

    def _pairs(self, cells: Sequence[Cell]) -> list[Pair]:
        return [(self._items[item], self._questions[question]) for item, question in cells]

    def _batches(self, pairs: list[Pair]) -> deque[list[Pair]]:
        """Runs of sorted pairs, of even sizes, and enough of them to keep every worker busy."""
        queue: deque[list[Pair]] = deque()
        if pairs and not self.tally.asked and self._workers.batch > WARM_UP:
            queue.append(pairs[:WARM_UP])
            pairs = pairs[WARM_UP:]
        count = max(-(-len(pairs) // self._workers.batch), min(len(pairs), self._workers.width()))
        queue.extend(
            pairs[len(pairs) * k // count : len(pairs) * (k + 1) // count] for k in range(count)
        )
        return queue

    def _unanswered(self, queue: deque[list[Pair]], known: dict[Pair, Verdict]) -> list[Pair]:
        """The next batch, less what another run has stored since it was queued."""
        batch = queue.popleft()
        if theirs := self._store.find(batch):
            known.update(theirs)
            self.tally.count(list(theirs.values()), asked=False)
            queue.rotate(random.randint(0, len(queue)))  # out of its way, not on its heels
        return [pair for pair in batch if pair not in theirs]


class Tally:
    """Counts answers as they come, and tells the user what to expect."""

    def __init__(self, progress: Progress | None) -> None:
        self.expected = 0  # the cells that the whole job should take, for its owner to set
        self.done = self.asked = 0
        self._progress = progress
        self._yeses = 0
        self._start: tuple[float, int] | None = None  # (time, asked) after the first batch
        self._estimated = self._warned = False

    def count(self, verdicts: Sequence[Verdict], *, asked: bool) -> None:
        self.done += len(verdicts)
        self._yeses += sum(verdict.yes for verdict in verdicts)
        if asked:
            self.asked += len(verdicts)
            self._start = self._start or (time.monotonic(), self.asked)
        self._check_monotony(MONOTONY_CELLS)
        if self._start is None:
            return
        seconds, timed = time.monotonic() - self._start[0], self.asked - self._start[1]
        left, detail = max(0, self.expected - self.done), "cells"
        if timed and seconds and left:
            detail += (
                f", {timed / seconds:,.1f} a second, about {span(left * seconds / timed)} left"
            )
            if not self._estimated and (timed >= min(TIMED_CELLS, left) or seconds > TIMED_SECONDS):
                self._estimated = True
                log.info(
                    f"Time estimate: about {span(left * seconds / timed)}, for {left:,} more cells "
                    f"at {timed / seconds:,.1f} a second. Ctrl-C is safe: the same command resumes."
                )
        if self._progress:
            self._progress(self.done, self.done + left, detail)

    def finish(self) -> None:
        self._check_monotony(MONOTONY_CELLS // 10)  # a small job has shown all that it will
        log.info(f"{self.asked:,} cells asked, and {self.done - self.asked:,} already stored.")

    def _check_monotony(self, enough: int) -> None:
        most = max(self._yeses, self.done - self._yeses)
        if not self._warned and self.done >= enough and most >= MONOTONY * self.done:
            self._warned = True
            log.warning(
                f"The model gives nearly the same answer to everything: {most:,} of the first "
                f'{self.done:,} are "{"yes" if most == self._yeses else "no"}". Such answers tell '
                "few items apart. Try a larger model, or another --prompt."
            )


def span(seconds: float) -> str:
    """A length of time, in the unit that suits it."""
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.{seconds < 10 * size:d}f} {unit}"
    return f"{max(2, seconds):.0f} seconds"
