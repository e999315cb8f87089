"""Cutting a document into passages: what is searched, and what a model is shown."""

import re
from collections.abc import Iterator
from math import ceil

from wilkins.qa.readers.document import Document, Section

# UTF-8 bytes count tokens well in both languages: this is about 300, which is 1,200 characters
# of English or 400 of Chinese.
PASSAGE_BYTES = 1200

# Where to cut, best first: a paragraph, a row or list item, a sentence, a line, a clause, a word.
_BREAKS = [
    re.compile(pattern)
    for pattern in [
        r"\n[ \t]*\n",
        r"\n(?=.* \| |[ \t]*(?:[-*•]|\d+[.)]) )",
        r"[。！？]+[”’」』）]*|(?<!\b[A-Z])(?<!\b[A-Z][a-z])[.!?][\"”’)]*\s(?![a-z])",
        r"\n",
        r"[；，]|[;,]\s",
        r"\s",
    ]
]
_VISIBLE = re.compile(r"\S")


def passage_spans(document: Document) -> Iterator[tuple[int, int, Section]]:
    """The start, end and section of each passage, in order. Only white space is left out."""
    text = document.text
    for section in document.sections or [Section(0, len(text))]:
        at = section.start
        while visible := _VISIBLE.search(text, at, section.end):
            start = visible.start()
            at = _end(text, start, section.end)
            yield start, start + len(text[start:at].rstrip()), section


def _end(text: str, start: int, stop: int) -> int:
    """Where the passage that starts at `start` should end, in a section that ends at `stop`."""
    ahead = text[start : min(start + PASSAGE_BYTES, stop)]
    if start + len(ahead) == stop and len(ahead.encode()) <= PASSAGE_BYTES:
        return stop
    room = len(ahead.encode()[:PASSAGE_BYTES].decode(errors="ignore"))
    # Aim at equal parts, so that a section does not end in a scrap.
    aim = start + (stop - start) // ceil((stop - start) / room)
    for pattern in _BREAKS:
        ends = [match.end() for match in pattern.finditer(text, start + room // 3, start + room)]
        if ends:
            return min(ends, key=lambda end: abs(end - aim))
    return start + room
