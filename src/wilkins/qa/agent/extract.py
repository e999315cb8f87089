"""An answer without a model: the best sentences, or a refusal."""

import re

from wilkins.qa.agent.protocols import Answer, Corpus, Findings
from wilkins.qa.agent.refusal import refusal
from wilkins.qa.agent.terms import CJK

_LEAST_CONFIDENCE = 0.5
_NEEDLESS_SPACE = re.compile(f"(?<=[。！？；，]) | ?\n ?(?=[{CJK}])")


def extract(findings: Findings, corpus: Corpus) -> Answer:
    """The sentences that best answer the question, quoted from the documents."""
    if not findings.quotes or findings.confidence < _LEAST_CONFIDENCE:
        return refusal(findings.question, corpus)
    text = " ".join(quote.quote for quote in findings.quotes)
    return Answer(" ".join(_NEEDLESS_SPACE.sub("", text).split()), findings.quotes)
