"""Search for each part of a question, follow what the best documents name, and rank it all."""

from collections.abc import Iterable
from itertools import chain, zip_longest
from typing import TypeVar

from wilkins.qa.agent.chains import Chains
from wilkins.qa.agent.extract import ANSWER_LENGTH, compose
from wilkins.qa.agent.matching import Match, Query, Reader, Sentence, subject_of
from wilkins.qa.agent.picking import confidence, rank_sentences, sentence_signs
from wilkins.qa.agent.protocols import Corpus, Evidence, Findings, Hit, Passage
from wilkins.qa.agent.question import Part, real_question, split_parts

_Item = TypeVar("_Item")

_FIRST_SEARCH = 20  # passages; also the most documents of a corpus that is simply read whole
_HOP_SEARCH = 6  # passages, titles or names, in each step that follows
_SEEDS = 3  # documents that are followed at first; then one more
# The least chance for a sentence to join an answer, as a share of the best one's chance.
_WORTH_SAYING = 0.1
_WORTH_SAYING_NEARBY = 0.003  # within an answer's length of the best, where it reads as context
_WORTH_A_ROW = 0.7  # another row of a table is about something else
_MOST_SENTENCES = 8


def _in_turn(lists: Iterable[Iterable[_Item]]) -> list[_Item]:
    """The first of each list, then the second of each, and so on, without repeats."""
    taken = chain.from_iterable(zip_longest(*lists))
    return list(dict.fromkeys(item for item in taken if item is not None))


class Inquiry:
    """The search for one part of a question, and the chains of documents that it found."""

    def __init__(self, part: Part, reader: Reader, depth: int = _FIRST_SEARCH) -> None:
        self._part, self._reader, self._corpus = part, reader, reader.corpus
        self._matches: dict[str, Match] = {}
        corpus = reader.corpus
        found = corpus.search(part.text, depth)
        # Without its question words; and each facet, which the others may have crowded out.
        for text in part.facets:
            found += corpus.search(subject_of(corpus.fold(text)), depth // 2, literal=True)
        if corpus.count() <= _FIRST_SEARCH:
            found += self._read(corpus.titles(_FIRST_SEARCH))
        first = list({(p.doc_id, p.start): p for p in found}.values())
        self._query = Query(part.text, reader, first)
        if len(part.facets) > 1:
            self._query.divide([Query(facet, reader, first) for facet in part.facets])
        self._add(found + self._read(corpus.named_in(part.text)[:_HOP_SEARCH]))
        self.chains = self._hop()

    def _read(self, doc_ids: Iterable[str]) -> list[Passage]:
        new = [doc_id for doc_id in doc_ids if doc_id not in self._matches]
        return [p for doc_id in new for p in self._corpus.read(doc_id, self._part.text, 2)]

    def _add(self, passages: list[Passage]) -> None:
        new: dict[str, dict[int, Passage]] = {}
        for passage in passages:
            if passage.doc_id not in self._matches and self._reader.sentences(passage):
                new.setdefault(passage.doc_id, {}).setdefault(passage.start, passage)
        for doc_id, found in new.items():
            self._matches[doc_id] = Match(self._query, found.values(), self._reader)

    def _follow(self, seed: Match, known: Iterable[Match]) -> None:
        """Look for what `known` leaves unmatched, together with the names that `seed` gives."""
        query, reader = self._query, self._reader
        met = frozenset[str]().union(*(match.best.terms | match.best.header for match in known))
        rest = " ".join(dict.fromkeys(word for t, word in query.spelling.items() if t not in met))

        def promise(name: str) -> float:
            rarities = reader.rarities(set(reader.terms(name)) - query.said)
            return max(rarities.values(), default=0) * seed.names[name]

        names = sorted(seed.names, key=promise, reverse=True)[:_HOP_SEARCH]
        self._add(self._read(self._corpus.named_in(seed.folded)[:_HOP_SEARCH]))
        for words in rest, " ".join([rest, *names]):
            self._add(
                self._corpus.search(words, _HOP_SEARCH, literal=True) if words.strip() else []
            )

    def _ranked(self) -> Chains:
        return Chains(self._query, list(self._matches.values()), self._reader)

    def _hop(self) -> Chains:
        if len(self._matches) == self._corpus.count():
            return self._ranked()
        seeds = sorted(self._matches.values(), key=lambda m: -m.bm25 - sum(m.in_title))[:_SEEDS]
        for seed in seeds:
            self._follow(seed, [seed])
        chains, count = self._ranked(), len(self._matches)
        best = next(iter(chains.chance), ())
        if unfollowed := [match for match in best if match not in seeds]:
            self._follow(unfollowed[0], best)
        return chains if len(self._matches) == count else self._ranked()


def question_in(message: str, reader: Reader) -> str:
    """The real question in `message`, told from chatter partly by what the corpus is about."""

    def relevance(sentence: str) -> float:
        found = [p for p in reader.corpus.search(sentence, 3, literal=True) if p.text.strip()]
        query = Query(sentence, reader, found)
        best = max((sum(Match(query, [p], reader).near) for p in found), default=0)
        return best * (1 - query.unknown) * min(1, query.mass / 2)

    return real_question(message, relevance)


def _quotes(cited: list[Match], rankings: list[dict[Sentence, float]], room: int) -> list[Evidence]:
    """Each facet's best sentence, the likeliest others that fit in `room`, and any bridge."""
    ids = [match.doc_id for match in cited]
    settled = any(sum(match.near) > 0.95 for match in cited)  # one sentence has it all
    leads: dict[str, Evidence] = {}
    worth: dict[Evidence, float] = {}
    for ranking in rankings:
        allowed = [(s.evidence, odds) for s, odds in ranking.items() if s.evidence.doc_id in ids]
        for quote, chance in allowed:
            best, most = allowed[0]
            leads.setdefault(best.quote, best)
            near = (quote.doc_id, quote.heading, quote.page) == (
                best.doc_id,
                best.heading,
                best.page,
            )
            near &= abs(quote.start - best.start) < ANSWER_LENGTH and not settled
            least = _WORTH_SAYING_NEARBY if near else _WORTH_SAYING
            if chance >= most * (_WORTH_A_ROW if " | " in quote.quote else least):
                worth[quote] = max(worth.get(quote, 0), chance / (len(quote.quote) + 60))
    chosen = list(leads.values())
    for quote in sorted(worth, key=worth.__getitem__, reverse=True):
        if len(chosen) < _MOST_SENTENCES and all(quote.quote != q.quote for q in chosen):
            rest = [*chosen[len(leads) :], quote]
            rest.sort(key=lambda q: (q.doc_id != chosen[len(leads) - 1].doc_id, q.doc_id, q.start))
            if len(compose([*leads.values(), *rest])) <= room:
                chosen[len(leads) :] = rest
    quoted = {quote.doc_id for quote in chosen}
    return chosen + [match.best.evidence for match in cited if match.doc_id not in quoted]


def _gather(message: str, corpus: Corpus, depth: int) -> tuple[Findings, list[Hit]]:
    reader = Reader(corpus)
    question = question_in(message, reader)
    parts = [part for part in split_parts(question) if reader.terms(part.text)]
    passages, sentences, quotes, confidences, hits = [], [], [], [], []
    for part in parts:
        inquiry = Inquiry(part, reader, depth)
        chains = inquiry.chains
        cited = chains.to_cite()
        rankings = [
            rank_sentences(sentence_signs(chains, cited, clause, reader))
            for clause in chains.query.facets
        ]
        ranked = [sentence.evidence for sentence in _in_turn(rankings)]
        confidences.append(confidence(chains, reader))
        quotes.append(_quotes(cited, rankings, ANSWER_LENGTH // len(parts)))
        sentences.append([*quotes[-1], *(match.best.evidence for match in cited), *ranked])
        passages.append([passage for match in chains.members for passage in match.passages])
        best = {evidence.doc_id: evidence for evidence in reversed(ranked)}
        matched = [match for match in chains.members if any(match.anywhere) or match.closeness]
        for match, chance in chains.members.items():
            if match in matched or any(chains.link(match, other).by for other in matched[:_SEEDS]):
                quote = best[match.doc_id]
                hits.append(Hit(match.doc_id, quote.title, quote.quote, chance))
    most = max(confidences, default=0.0)
    sure = [found for found, chance in zip(quotes, confidences, strict=True) if chance >= most / 5]
    findings = Findings(
        question=question,
        parts=tuple(clause for part in parts for clause in part.clauses),
        passages=tuple({(p.doc_id, p.start): p for p in _in_turn(passages)}.values()),
        sentences=tuple(_in_turn(sentences)),
        quotes=tuple(dict.fromkeys(chain.from_iterable(sure))),
        confidence=most,
    )
    return findings, sorted(hits, key=lambda hit: -hit.score)


def gather(question: str, corpus: Corpus) -> Findings:
    """The real question in `question`, and the evidence for each of its parts."""
    return _gather(question, corpus, _FIRST_SEARCH)[0]


def search(question: str, corpus: Corpus, limit: int) -> list[Hit]:
    """The documents that `gather` finds, best first. A score is the chance of being needed."""
    best: dict[str, Hit] = {}
    for hit in _gather(question, corpus, max(_FIRST_SEARCH, 2 * limit))[1]:
        best.setdefault(hit.doc_id, hit)
    return list(best.values())[:limit]
