"""What every reader returns: a file's text, and where each part of it stands."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

MAX_TEXT = 50_000_000  # characters from one file; about 20,000 pages
_LONGEST_HEADING = 200  # characters; a heading is repeated with each passage under it
# Raised text of this form gets a ^ before it, or 10³ would be quoted as 103.
EXPONENT = re.compile(r"[-−+]?\d+")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Unreadable(Exception):
    """A file cannot be read. The message is the cause and the remedy, without the file's name."""


@dataclass(frozen=True)
class Section:
    """The span `text[start:end]`, all under one heading and on one page."""

    start: int
    end: int
    heading: str = ""
    page: int | None = None


@dataclass(frozen=True)
class Document:
    """Extracted text. What lies between `sections` is headings and white space.

    `lines` pairs offsets in `text` with lines of the source, wherever the two are out of step.
    """

    doc_id: str
    title: str
    text: str
    sections: tuple[Section, ...] = ()
    lines: tuple[tuple[int, int], ...] = ()
    notice: str = ""  # the part of the file that was skipped, if any


def line_at(text: str, lines: Sequence[tuple[int, int]], offset: int) -> int:
    """The source line of `text[offset]`, given `lines` as in `Document`."""
    after = bisect_right(lines, offset, key=lambda mark: mark[0])
    start, line = lines[after - 1] if after else (0, 1)
    return line + text.count("\n", start, offset)


def well_formed(text: str) -> str:
    """`text` without lone surrogates, which JSON and PDF can hold and UTF-8 cannot."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def one_line(text: str) -> str:
    """`text` with each run of white space as one space."""
    return " ".join(text.split())


class Draft:
    """A document being put together, from its first line to its last."""

    def __init__(self, title: str = "") -> None:
        self.title = title
        self.notice = ""  # the part of the file that was skipped, if any
        self._parts: list[str] = []
        self._size = 0
        self._lines: list[tuple[int, int]] = []
        self._sections: list[tuple[int, int, list[str], int | None]] = []
        self._headings: list[tuple[int, str]] = []  # (level, name), outermost first
        self._outermost: list[tuple[int, str]] = []
        self._page: int | None = None
        self._heading_start = self._body_start = 0
        self._has_body = False

    def write(self, text: str, line: int | None = None) -> None:
        """Append `text`, which starts on `line` of the source."""
        if line is not None:
            self._lines.append((self._size, line))
        self._parts.append(well_formed(text))
        self._size += len(text)
        self._has_body = self._has_body or bool(text.strip())
        if self._size > MAX_TEXT:
            raise Unreadable(f"too large: over {MAX_TEXT:,} characters of text. Split it")

    def paragraph(self, text: str, line: int | None = None) -> None:
        """Append a block of text, if it has any."""
        if text.strip():
            self.write(f"{text}\n\n", line)

    def heading(
        self, level: int, name: str, shown: str | None = None, line: int | None = None
    ) -> None:
        """Start a section. `shown` is the heading as the text should have it, if not `name`."""
        name = one_line(well_formed(name))
        shown = f"{name}\n\n" if shown is None else shown
        if not 0 < len(name) <= _LONGEST_HEADING:
            self.write(shown, line)
            return
        self.leave_headings(level)
        if not self._headings:
            self._outermost.append((level, name))
        self._headings.append((level, name))
        self.write(shown, line)
        self._body_start, self._has_body = self._size, False

    def leave_headings(self, level: int = 0) -> None:
        """End the sections of this level and deeper."""
        self._close(keep_heading=not self._headings or level <= self._headings[-1][0])
        self._headings = [above for above in self._headings if above[0] < level]

    def page(self, number: int) -> None:
        """Start a page, under the same heading."""
        self._close(keep_heading=True)
        self._page = number

    @property
    def is_blank(self) -> bool:
        """Whether no text has been added."""
        return all(not part.strip() for part in self._parts)

    @property
    def main_heading(self) -> str:
        """The top-level heading that all others are under, if there is one."""
        is_sole = len(self._outermost) == 1 and self._outermost[0][0] <= 1
        return self._outermost[0][1] if is_sole else ""

    def finish(self, doc_id: str, default_title: str) -> Document:
        """The document. It takes `default_title` if its content gave none."""
        self._close(keep_heading=True)
        title = one_line(well_formed(self.title))[:_LONGEST_HEADING]
        title = title or self.main_heading or default_title
        sections = tuple(
            Section(start, end, " > ".join(names[len(names) > 1 and names[0] == title :]), page)
            for start, end, names, page in self._sections
        )
        text = "".join(self._parts)
        return Document(doc_id, title, text, sections, tuple(self._lines), self.notice)

    def _close(self, *, keep_heading: bool) -> None:
        # A heading with nothing under it is a section's text itself, or no search could find it.
        if self._has_body or (keep_heading and self._heading_start < self._body_start):
            start = self._body_start if self._has_body else self._heading_start
            names = [name for _, name in self._headings]
            self._sections.append((start, self._size, names, self._page))
        self._heading_start = self._body_start = self._size
        self._has_body = False
