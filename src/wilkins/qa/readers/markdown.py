"""Markdown, line for line as written, but with headers on table rows and no embedded pictures."""

import re

from wilkins.qa.readers.document import Draft, line_at
from wilkins.qa.readers.tables import row_text
from wilkins.qa.readers.text import text_of

_FRONT_MATTER = re.compile(r"---[ \t]*\n((?:.*\n){1,100}?)(?:---|\.\.\.)[ \t]*\n")
_TITLE = re.compile(r"^title:(.+)", re.MULTILINE)
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t\u3000]+|(?=[\u3400-\u9fff]))(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(?:=+|-{2,})\s*$")
_FENCE = re.compile(r"\s*(`{3,}+(?!.*`)|~{3,})")
_DIVIDER_CELL = re.compile(r":?-+:?")
_EMBEDDED_FILE = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]{200,}")
_HTML_TABLE = re.compile(r"(?:<html><body>)?<table\b")
_HTML_TABLE_LINES, _HTML_TABLE_SIZE = 2000, 200_000  # bounded, as this reader is not isolated
_BAR = re.compile(r"(?<!\\)\|")
_DECORATION = re.compile(r"\[([^\[\]]*)\]\([^()]*\)|\{#[\w-]+\}|\*\*|`")


def read(data: bytes, name: str) -> Draft:
    """A Markdown file."""
    text = _EMBEDDED_FILE.sub("", text_of(data, name))
    front = _FRONT_MATTER.match(text)
    title = _TITLE.search(front[1]) if front else None
    draft = Draft(title[1].strip().strip("\"'") if title else "")
    lines = re.findall(r".*\n|.+", text)
    at = front[0].count("\n") if front else 0
    draft.write("".join(lines[:at]))
    while at < len(lines):
        at = _read_block(lines, at, draft)
    return draft


def _read_block(lines: list[str], at: int, draft: Draft) -> int:
    """Add the heading, table, code block or other line at `at`; return where the next starts."""
    line = lines[at]
    below = lines[at + 1] if at + 1 < len(lines) else ""
    if fence := _FENCE.match(line):
        closing = (n for n in range(at + 1, len(lines)) if _closes(lines[n], fence[1]))
        end = next(closing, len(lines)) + 1
        draft.write("".join(lines[at:end]))
        return end
    if heading := _HEADING.match(line):
        name = heading[2].rstrip()
        bare = name.rstrip("#")
        draft.heading(len(heading[1]), _plain(bare if bare.endswith(" ") else name), line)
        return at + 1
    if "|" in line and "|" in below and all(map(_DIVIDER_CELL.fullmatch, _cells(below))):
        return _read_table(lines, at, draft)
    if _HTML_TABLE.match(line) and (end := _read_html_table(lines, at, draft)):
        return end
    if line[0].isalnum() and _UNDERLINE.match(below) and (at == 0 or lines[at - 1].isspace()):
        draft.heading(1 if "=" in below else 2, _plain(line), line + below)
        return at + 2
    draft.write(line)
    return at + 1


def _read_table(lines: list[str], at: int, draft: Draft) -> int:
    headers = [_plain(cell) for cell in _cells(lines[at])]
    end = at + 2
    while end < len(lines) and "|" in lines[end]:
        end += 1
    draft.write("\n\n" if end > at + 2 else f"{lines[at]}\n")
    for line in lines[at + 2 : end]:
        draft.write(row_text(headers, _cells(line)) + "\n")
    return end


def _read_html_table(lines: list[str], at: int, draft: Draft) -> int:
    """Add a table that a converter wrote as HTML. Returns 0 if it is unclosed or too long."""
    ahead = lines[at : at + _HTML_TABLE_LINES]
    count = next((n for n, line in enumerate(ahead, 1) if "</table>" in line), 0)
    source = "".join(ahead[:count])
    if not 0 < len(source) < _HTML_TABLE_SIZE:
        return 0
    from wilkins.qa.readers import html

    table = html.read(source.encode(), "").finish("", "")
    for row in re.finditer(r".*\n", table.text):
        draft.write(row[0], at + line_at(table.text, table.lines, row.start()))
    draft.write("", at + count + 1)
    return at + count


def _closes(line: str, fence: str) -> bool:
    return line.strip().startswith(fence) and not line.strip().strip(fence[0])


def _cells(line: str) -> list[str]:
    inner = line.strip().removeprefix("|").removesuffix("|")
    return [cell.strip().replace("\\|", "|") for cell in _BAR.split(inner)]


def _plain(text: str) -> str:
    return _DECORATION.sub(lambda match: match[1] or "", text)
