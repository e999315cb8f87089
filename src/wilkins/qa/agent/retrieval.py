"""Search for each part of a question, follow what the best documents name, and rank it all."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, zip_longest
from typing import TypeVar

from wilkins.qa.agent.chains import Chains
from wilkins.qa.agent.matching import Match, Query, Reader, Sentence, subject_of
from wilkins.qa.agent.picking import confidence, rank_sentences
from wilkins.qa.agent.protocols import Corpus, Evidence, Findings, Hit, Passage
from wilkins.qa.agent.question import Part, real_question, split_parts

_Item = TypeVar("_Item")

_FIRST_SEARCH = 20  # passages; also the size of a corpus that is simply read whole
_HOP_SEARCH = 6
_SEEDS = 3  # documents whose names are followed, in the first round; then one more
_NAMES_FOLLOWED = 6
_PASSAGES_EACH = 2  # of a long document: with more, its length alone would cover any question
ANSWER_LENGTH = 400  # characters, about what a person reads before looking at the sources
_WORTH_SAYING = 0.02  # the least chance, beside the best sentence's, for a sentence to be added


def _in_turn(lists: Iterable[Iterable[_Item]]) -> list[_Item]:
    """The first of each list, then the second of each, and so on, without repeats."""
    taken = chain.from_iterable(zip_longest(*lists))
    return list(dict.fromkeys(item for item in taken if item is not None))


class _Hunt:
    """The documents found so far for one part of a question."""

    def __init__(self, part: Part, reader: Reader, depth: int) -> None:
        self.reader, self.corpus = reader, reader.corpus
        self.text = f"{part.context} {part.text}".strip()
        self.matches: dict[str, Match] = {}
        subject = subject_of(self.corpus.fold(self.text))
        found = self.corpus.search(self.text, depth)
        if len(found) < depth:
            found += self._without_meaning(subject, depth)
        if self.corpus.count() <= _FIRST_SEARCH:
            found += self._read(self.corpus.titles(_FIRST_SEARCH))
        found = list({(p.doc_id, p.start): p for p in reversed(found)}.values())[::-1]
        self.query = Query(part, reader, found)
        self._add(found + self._read(self.corpus.named_in(self.text)[:_HOP_SEARCH]))

    def _without_meaning(self, words: str, limit: int) -> list[Passage]:
        """A search whose closeness, being to other words than the question's, is dropped."""
        return [replace(passage, closeness=0.0) for passage in self.corpus.search(words, limit)]

    def _read(self, doc_ids: Iterable[str]) -> list[Passage]:
        new = [doc_id for doc_id in doc_ids if doc_id not in self.matches]
        return [p for doc_id in new for p in self.corpus.read(doc_id, self.text, _PASSAGES_EACH)]

    def _add(self, passages: list[Passage]) -> None:
        new: dict[str, dict[int, Passage]] = {}
        for passage in passages:
            if passage.doc_id not in self.matches and self.reader.sentences(passage):
                new.setdefault(passage.doc_id, {}).setdefault(passage.start, passage)
        for doc_id, found in new.items():
            best = list(found.values())[:_PASSAGES_EACH]
            self.matches[doc_id] = Match(self.query, best, self.reader)

    def follow(self, seed: Match, known: Iterable[Match]) -> None:
        """Look for what `known` leaves unmatched, together with the names that `seed` gives."""
        query = self.query
        met = [any(column) for column in zip(*(match.near for match in known), strict=True)]
        unmet = [term for term, is_met in zip(query.terms, met, strict=True) if not is_met]
        rest = " ".join(dict.fromkeys(query.spelling.get(term, "") for term in unmet))

        def promise(name: str) -> float:
            rarities = self.reader.rarities(self.reader.terms(name))
            new = [rare for term, rare in rarities.items() if term not in query.said]
            return max(new, default=0) * seed.names[name]

        names = sorted(seed.names, key=promise, reverse=True)[:_NAMES_FOLLOWED]
        text = " ".join(passage.text for passage in seed.passages)
        self._add(self._read(self.corpus.named_in(text)[:_HOP_SEARCH]))
        for words in rest, f"{rest} {' '.join(names)}":
            if words.strip():
                self._add(self._without_meaning(words, _HOP_SEARCH))

    def chains(self) -> Chains:
        return Chains(self.query, list(self.matches.values()), self.reader)


def explore(part: Part, reader: Reader, depth: int = _FIRST_SEARCH) -> Chains:
    """The chains of documents that may answer `part`."""
    hunt = _Hunt(part, reader, depth)
    if len(hunt.matches) == reader.corpus.count():
        return hunt.chains()
    seeds = sorted(hunt.matches.values(), key=lambda match: -match.bm25 - sum(match.in_title))[
        :_SEEDS
    ]
    for seed in seeds:
        hunt.follow(seed, [seed])
    chains = hunt.chains()
    best = next(iter(chains.chance), ())
    if unfollowed := [match for match in best if match not in seeds]:
        hunt.follow(unfollowed[0], best)
        chains = hunt.chains()
    return chains


def _question_in(message: str, reader: Reader) -> str:
    def relevance(sentence: str) -> float:
        found = reader.corpus.search(sentence, 3)
        query = Query(Part(sentence), reader, found)
        best = max(
            (max(Match(query, [p], reader).strengths) for p in found if p.text.strip()), default=0
        )
        return best * (1 - query.unknown) * min(1, query.mass / 2)

    def known(code: str) -> bool:
        folded = reader.corpus.fold(code)
        return any(folded in reader.corpus.fold(p.text) for p in reader.corpus.search(code, 1))

    return real_question(message, relevance, known)


def _quotes(
    chains: Chains, cited: list[Match], ranked: dict[Sentence, float], room: int
) -> list[Evidence]:
    """The sentences that fill `room` characters best, then one for each document still unquoted."""
    ids = {match.doc_id for match in cited}
    allowed = {s: chance for s, chance in ranked.items() if s.evidence.doc_id in ids}
    least = _WORTH_SAYING * max(allowed.values(), default=0)
    chosen: dict[str, Evidence] = {}
    for sentence, chance in allowed.items():
        if not chosen or (chance >= least and len(sentence.evidence.quote) <= room):
            chosen.setdefault(sentence.folded, sentence.evidence)
            room -= len(sentence.evidence.quote) + 1
    quotes = list(chosen.values())
    for match in cited:
        if all(quote.doc_id != match.doc_id for quote in quotes):
            quotes.append(match.sentences[match.strengths.index(max(match.strengths))].evidence)
    return quotes


def _gather(question: str, corpus: Corpus, depth: int) -> tuple[Findings, dict[str, Hit]]:
    reader = Reader(corpus)
    question = _question_in(question, reader)
    parts = [part for part in split_parts(question) if reader.terms(part.text)]
    passages, sentences, quotes, confidences = [], [], [], []
    hits: list[dict[str, Hit]] = []
    for part in parts:
        chains = explore(part, reader, depth)
        cited = chains.to_cite()
        ranked = rank_sentences(chains, cited)
        confidences.append(confidence(chains))
        quotes.append(_quotes(chains, cited, ranked, ANSWER_LENGTH // len(parts)))
        sentences.append(quotes[-1] + [sentence.evidence for sentence in ranked])
        passages.append([p for match in chains.members for p in match.passages])
        best = {s.evidence.doc_id: s.evidence for s in reversed(ranked)}
        hits.append(
            {
                m.doc_id: Hit(m.doc_id, best[m.doc_id].title, best[m.doc_id].quote, chance)
                for m, chance in chains.members.items()
            }
        )
    sure = [
        found
        for found, chance in zip(quotes, confidences, strict=True)
        if chance >= max(confidences) / 5
    ]
    findings = Findings(
        question=question,
        parts=tuple(part.text for part in parts),
        passages=tuple({(p.doc_id, p.start): p for p in _in_turn(passages)}.values()),
        sentences=tuple(_in_turn(sentences)),
        quotes=tuple(dict.fromkeys(chain.from_iterable(sure))),
        confidence=max(confidences, default=0.0),
    )
    every = sorted((hit for found in hits for hit in found.values()), key=lambda hit: -hit.score)
    merged: dict[str, Hit] = {}
    for hit in every:
        merged.setdefault(hit.doc_id, hit)
    return findings, merged


def gather(question: str, corpus: Corpus) -> Findings:
    """The real question in `question`, and the evidence for each of its parts."""
    return _gather(question, corpus, _FIRST_SEARCH)[0]


def search(question: str, corpus: Corpus, limit: int) -> list[Hit]:
    """The documents that `gather` finds, best first. A score is the chance of being needed."""
    return list(_gather(question, corpus, max(_FIRST_SEARCH, 2 * limit))[1].values())[:limit]
