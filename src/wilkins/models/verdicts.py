"""Yes or no from a model's reply, by the contest's rule, and how close a call it was."""

import itertools
import logging
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

log = logging.getLogger(__name__)

REPLY_TOKENS = 5  # as the official oracle generates


@dataclass(frozen=True)
class Prompt:
    """One user message. Later prompts are likely to start with its first `stem` characters."""

    text: str
    stem: int = 0


@dataclass(frozen=True)
class Verdict:
    """`margin` is the lead, in logits, of the reply's first token over the best one that gives the
    opposite answer. It is infinite when the model does not say."""

    yes: bool
    margin: float = math.inf


class Respondent(Protocol):
    """A model that is asked yes/no questions."""

    def verdicts(self, prompts: Sequence[Prompt]) -> list[Verdict]:
        """A verdict for each prompt. A failure raises, and is never taken for an answer."""


def read_answer(text: str) -> bool | None:
    """Whether "yes" comes before "no" among the letters of `text`. None if it has neither.

    The two words cannot overlap, so no continuation of `text` changes an answer once it has one.
    """
    found = re.search("yes|no", re.sub("[^a-z]", "", text.lower()))
    return None if found is None else found[0] == "yes"


class Replies:
    """Reads whole replies, and warns of the 1st, 10th, 100th... that holds neither word."""

    def __init__(self) -> None:
        self._unclear = itertools.count(1)

    def says_yes(self, reply: str) -> bool:
        answer = read_answer(reply)
        if answer is None and str(count := next(self._unclear)).rstrip("0") == "1":
            log.warning(
                f'Replies with neither "yes" nor "no" count as no. So far: {count:,}, such as '
                f"{reply[:80]!r}. If they are common, have --prompt ask for one of those two words."
            )
        return bool(answer)
