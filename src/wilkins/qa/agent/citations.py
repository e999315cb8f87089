"""Which documents an answer rests on: those that state it, and those that lead to them.

A *bridge* holds a part of the question that the answering documents lack, and shares with them a
name or code that the question does not give. A *neighbour* is on the topic and does neither.
"""

from collections.abc import Iterable, Sequence

from wilkins.qa.agent.protocols import Evidence
from wilkins.qa.agent.quotes import Shown

# Shares of the question's weight, set with `benchmarks/qa_agent.py citations`.
_OWN_PART = 0.15  # a quoted document that alone holds this much has its own part of the question
_NEW_BRIDGE = 0.25  # an unquoted sentence must alone hold this much to be added
_LEFT_OPEN = 0.3  # while this much is in no other cited document, a linked one may be a bridge
_RARE = 0.6  # a link is a term with this much of the weight of a term that one document has
_SUPPORTED = 0.7  # the share of an unquoted answer's own terms that sentences must hold
_MOST_SUPPORT = 4  # sentences


class Citer:
    """The judge of what belongs in the evidence for one answer to one question."""

    def __init__(self, question: str, answer: str, shown: Shown) -> None:
        self._shown = shown
        self._sentences = shown.prompt.sentences
        present = sorted(self._terms_in(self._sentences))
        self._weight = dict(zip(present, shown.corpus.weights(present), strict=True))
        self._asked = shown.terms(question)
        self._told = shown.terms(answer) - self._asked

    def support(self, quotes: Sequence[Evidence], named: set[str]) -> list[Evidence]:
        """The sentences that an answer was taken from, where its quotes are missing or false."""
        left = self._told - self._terms_in(self._shown.sentences_of(quotes))
        pool = [
            item
            for item in self._sentences
            if item.doc_id in named or self._shown.terms(item.quote) & self._asked
        ]
        found: list[Evidence] = []
        while pool and len(found) < _MOST_SUPPORT:
            best = max(
                pool,
                key=lambda item: (len(self._shown.terms(item.quote) & left), item.doc_id in named),
            )
            if not _says_something(self._shown.terms(best.quote) & left):
                break
            found.append(best)
            left -= self._shown.terms(best.quote)
        return found if len(left) <= len(self._told) * (1 - _SUPPORTED) else []

    def without_neighbours(self, quotes: Sequence[Evidence]) -> list[Evidence]:
        """`quotes`, less those of documents that the answer can do without."""
        kept = list(quotes)
        cited = list(dict.fromkeys(item.doc_id for item in quotes))[::-1]
        for doc_id in sorted(cited, key=lambda key: self._share(self._document([key]))):
            own = [item for item in kept if item.doc_id == doc_id]
            rest = [item for item in kept if item.doc_id != doc_id]
            if rest and self._is_neighbour(own, rest):
                kept = rest
        return kept

    def bridge(self, quotes: Sequence[Evidence]) -> list[Evidence]:
        """The sentence, if any, that leads from the question to `quotes` and was not quoted."""
        cited = {item.doc_id for item in quotes}
        held = self._document(cited)
        answering = self._terms_in(self._shown.sentences_of(quotes))
        gains = {
            item: self._share(self._shown.terms(item.quote) - held)
            for item in self._sentences
            if item.doc_id not in cited and self._linked(self._shown.terms(item.quote), answering)
        }
        best = max(gains, key=gains.__getitem__, default=None)
        return [best] if best and gains[best] >= _NEW_BRIDGE else []

    def _is_neighbour(self, own: Sequence[Evidence], rest: Sequence[Evidence]) -> bool:
        stated, others = (self._terms_in(self._shown.sentences_of(part)) for part in (own, rest))
        if not self._told & others or _says_something(self._told & stated - others):
            return False
        whole, held = self._document([own[0].doc_id]), self._document(q.doc_id for q in rest)
        if self._share(whole - held) >= _OWN_PART:
            return False
        return not (1 - self._share(held) >= _LEFT_OPEN and self._linked(whole, others))

    def _linked(self, one: frozenset[str], other: frozenset[str]) -> bool:
        rare = _RARE * max(self._weight.values())
        return _says_something(
            {term for term in one & other - self._asked if self._weight[term] >= rare}
        )

    def _share(self, found: Iterable[str]) -> float:
        """The share of the question that `found` holds, counting only terms that were shown."""
        whole = sum(self._weight.get(term, 0) for term in self._asked)
        return sum(self._weight[term] for term in self._asked.intersection(found)) / (whole or 1)

    def _document(self, doc_ids: Iterable[str]) -> frozenset[str]:
        wanted = set(doc_ids)
        return self._terms_in([item for item in self._sentences if item.doc_id in wanted])

    def _terms_in(self, sentences: Sequence[Evidence]) -> frozenset[str]:
        texts = (text for item in sentences for text in (item.quote, item.title, item.heading))
        return frozenset().union(*map(self._shown.terms, texts))


def _says_something(found: set[str] | frozenset[str]) -> bool:
    """Whether terms are more than chance: a word or a number, or two pairs of characters."""
    return len(found) > 1 or any(term.isascii() for term in found)
