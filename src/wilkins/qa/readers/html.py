"""HTML as a browser would show it, main content first, without menus or contents lists."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from wilkins.qa.readers.document import EXPONENT, Draft, one_line
from wilkins.qa.readers.tables import Row, add_table
from wilkins.qa.readers.text import text_of

_BLOCKS = (
    "address|article|aside|blockquote|body|caption|center|dd|details|div|dl|dt|fieldset|figcaption"
    "|figure|footer|form|h1|h2|h3|h4|h5|h6|header|hr|li|main|ol|p|pre|section|summary|table|td|th"
    "|tr|ul"
)
_IS_BLOCK = frozenset(_BLOCKS.split("|"))
_BLOCK_TAG = re.compile(rf"<(?:{_BLOCKS})(?=[\s/>])", re.IGNORECASE)
_LINE = "data-source-line"
_CHARSET = re.compile(rb"""<(?:meta[^<>]+charset|\?xml[^<>]+encoding)\s*=\s*["']?([\w-]+)""", re.I)
_UNSEEN = (
    "script, style, noscript, template, svg, iframe, select, nav, rt, rp, del, s, strike, "
    "[role=navigation], "
    "[role=search], [hidden]:not([hidden=until-found]), a.headerlink, .navheader, .navfooter"
)
_WRAPPED_CHINESE = re.compile(
    r"(?<=[\u3000-\u9fff\uff00-\uffef])\n\s*(?=[\u3000-\u9fff\uff00-\uffef])"
)
_BREAK = "\0"  # stands for <br> until white space has been collapsed; no parsed text has it
_TERM_LEVEL = 7  # a defined term heads its definition, under any real heading
_WIDEST = 200  # columns


def read(data: bytes, name: str) -> Draft:
    """A web page. A block's line is that of its opening tag."""
    charset = _CHARSET.search(data[:2048])
    source = text_of(data, name, declared=charset[1].decode() if charset else None)
    tree = LexborHTMLParser(_with_line_numbers(source))
    for node in reversed(tree.css(_UNSEEN)):
        node.decompose(recursive=False)
    for node in tree.css("sup"):
        if EXPONENT.fullmatch(node.text()) and not node.css_first("a"):
            node.insert_before("^")
    page = _Page()
    if len(mains := tree.css("main, [role=main]")) == 1 and mains[0].tag != "body":
        page.add(mains[0])
        mains[0].decompose(recursive=False)
        page.draft.leave_headings()
        page.is_margin = True
    if tree.body:
        page.add(tree.body)
    title = tree.css_first("title")
    page.draft.title = page.draft.main_heading or (title.text() if title else "")
    return page.draft


def _with_line_numbers(source: str) -> str:
    """`source` with its line as an attribute of each block, since the parser keeps no positions."""
    line, counted = 1, 0

    def numbered(tag: re.Match[str]) -> str:
        nonlocal line, counted
        line += source.count("\n", counted, tag.start())
        counted = tag.start()
        return f"{tag[0]} {_LINE}={line} "

    return _BLOCK_TAG.sub(numbered, source)


@dataclass
class _Page:
    draft: Draft = field(default_factory=Draft)
    pieces: list[str] = field(default_factory=list)  # of the block being read
    line: int = 1
    links: int = 0  # how many open elements are links to a place within a page
    lists: int = 0  # how many are definition lists
    has_own_words: bool = False
    is_margin: bool = False  # around the main content, where headings and links are furniture
    counters: list[int | None] = field(default_factory=list)  # of open lists; None for bullets
    marker: str = ""  # of a list item whose text has yet to come

    def add(self, root: LexborNode) -> None:
        """Add everything under `root`. A stack, since unclosed tags nest without limit."""
        stack = [(root, True)]
        while stack:
            node, entering = stack.pop()
            tag = node.tag
            if tag == "-text":
                text = node.text_content or ""
                self.pieces.append(text)
                self.has_own_words |= not self.links and any(map(str.isalpha, text))
                continue
            if tag in _IS_BLOCK:
                self._end_block()
                self.line = _line(node) or self.line if entering else self.line
                if entering and self._add_whole(node):
                    continue
            if tag == "br":
                self.pieces.append(_BREAK * entering)
            elif tag == "a" and (self.is_margin or _is_local_link(node)):
                self.links += 1 if entering else -1
            elif tag == "dl":
                if not entering:
                    self.draft.leave_headings(_TERM_LEVEL + self.lists)
                self.lists += 1 if entering else -1
            elif tag in ("ul", "ol", "li"):
                self._number_items(node, entering)
            if entering:
                stack.append((node, False))
                stack += [(child, True) for child in node.iter(include_text=True)][::-1]
        self._end_block()

    def _number_items(self, node: LexborNode, entering: bool) -> None:
        self.marker = ""
        if node.tag != "li":
            if entering:
                self.counters.append(_number(node, "start") if node.tag == "ol" else None)
            else:
                self.counters.pop()
        elif entering and self.counters:
            number = self.counters[-1]
            self.marker = "- " if number is None else f"{number}. "
            self.counters[-1] = number and number + 1

    def _add_whole(self, node: LexborNode) -> bool:
        """Add a block that is not just running text, and say whether it was one."""
        tag = node.tag or ""
        if tag[0] == "h" and tag[1].isdigit() and not self.is_margin:
            self.draft.heading(int(tag[1]), _text(node), line=self.line)
        elif tag == "pre":
            self.draft.paragraph(node.text().strip("\n"), self.line)
        elif tag == "table" and _holds_data(node):
            _add_table(self.draft, node)
        else:
            if tag == "dt" and node.id:
                self.draft.heading(_TERM_LEVEL + self.lists, _text(node).split("(")[0], "")
            return False
        return True

    def _end_block(self) -> None:
        if not self.pieces:
            return
        lines = map(one_line, _WRAPPED_CHINESE.sub("", "".join(self.pieces)).split(_BREAK))
        text = "\n".join(filter(None, lines))
        # A block whose only words are links to anchors is an entry in a table of contents.
        if text and (self.has_own_words or not any(map(str.isalpha, text))):
            self.draft.paragraph(self.marker + text, self.line)
            self.marker = ""
        self.pieces, self.has_own_words = [], False


def _is_local_link(node: LexborNode) -> bool:
    target = node.attributes.get("href") or ""
    return "#" in target[:-1] and "//" not in target and "role" not in node.attributes


def _line(node: LexborNode) -> int | None:
    line = node.attributes.get(_LINE) or ""
    return int(line) if line.isdecimal() else None


def _text(node: LexborNode) -> str:
    for inner in node.css("br, p, li, div, dt, dd"):
        if inner.mem_id != node.mem_id:
            inner.insert_before(" ")
    return one_line(_WRAPPED_CHINESE.sub("", node.text()))


def _holds_data(table: LexborNode) -> bool:
    """Whether a table is one of values, and not a way to lay out a page."""
    if len(table.css("table, h1, h2, h3, h4")) > 1 or len(table.css("tr")) < 2:
        return False
    return bool(table.css_first("th")) or not table.css_first("ul, ol, dl, pre")


def _add_table(draft: Draft, table: LexborNode) -> None:
    if caption := table.css_first("caption"):
        draft.paragraph(_text(caption), _line(caption))
    rows = [(row, row.css("th, td")) for row in table.css("tr")]
    is_header = [
        (row.parent is not None and row.parent.tag == "thead")
        or all(cell.tag == "th" or not cell.text().strip() for cell in cells)
        for row, cells in rows
    ]
    header_rows = [*is_header, False].index(False)
    has_row_labels = all(cells and cells[0].tag == "th" for _, cells in rows)
    add_table(draft, _grid(rows), header_rows=header_rows or (0 if has_row_labels else None))


def _grid(rows: list[tuple[LexborNode, list[LexborNode]]]) -> Iterator[Row]:
    """Each row, with a merged cell repeated wherever it reaches."""
    reaching: dict[int, tuple[int, str]] = {}  # by column: the last row of a cell, and its text
    for number, (row, cells) in enumerate(rows):
        reaching = {x: cell for x, cell in reaching.items() if cell[0] >= number}
        x = 0
        for cell in cells:
            while x in reaching:
                x += 1
            last_row, text = number + _number(cell, "rowspan") - 1, _text(cell)
            for column in range(x, x + min(_number(cell, "colspan"), _WIDEST)):
                reaching[column] = last_row, text
        width = max(reaching, default=-1) + 1
        yield _line(row), [reaching.get(x, (0, ""))[1] for x in range(width)]


def _number(cell: LexborNode, name: str) -> int:
    value = (cell.attributes.get(name) or "").strip()
    return max(1, int(value[:6])) if value.isdecimal() else 1
