"""An answer without a model: the best sentences, or a refusal."""

import re
from collections.abc import Sequence

from wilkins.qa.agent.protocols import Answer, Corpus, Evidence, Findings
from wilkins.qa.agent.refusal import refusal
from wilkins.qa.agent.terms import CJK, bare_title, is_chinese

ANSWER_LENGTH = 400  # characters, about what a person reads before turning to the sources
_LEAST_CONFIDENCE = 0.5
_NEEDLESS_SPACE = re.compile(f"(?<=[。！？；，：]) |(?<=[{CJK}]) (?=[{CJK}])")


def compose(quotes: Sequence[Evidence]) -> str:
    """Quotes as one paragraph. Of several documents, each is introduced by its title."""
    pieces = []
    several = len({quote.doc_id for quote in quotes}) > 1
    for before, quote in zip([None, *quotes], quotes, strict=False):
        text, title = " ".join(quote.quote.split()), bare_title(quote.title)
        if before and before.doc_id == quote.doc_id:
            if not 0 <= quote.start - before.start - len(before.quote) < 9:
                text = f"… {text}"
        elif several and title not in text and len(title) < 50:
            text = f"{title}：{text}" if is_chinese(text) else f"{title}: {text}"
        pieces.append(text)
    return _NEEDLESS_SPACE.sub("", " ".join(pieces))


def in_reading_order(quotes: Sequence[Evidence]) -> list[Evidence]:
    """Quotes by document, the best one's first, and as they stand in each."""
    ids = [quote.doc_id for quote in quotes]
    return sorted(quotes, key=lambda quote: (ids.index(quote.doc_id), quote.start))


def extract(findings: Findings, corpus: Corpus) -> Answer:
    """The sentences that best answer the question, quoted from the documents."""
    if not findings.quotes or findings.confidence < _LEAST_CONFIDENCE:
        return refusal(findings.question, corpus)
    return Answer(compose(findings.quotes), findings.quotes)
