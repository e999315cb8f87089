"""A question as weighted terms, and how much of it each sentence and document holds."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from wilkins.qa.agent.grammar import (
    CODE,
    COORDINATION,
    FRAME,
    INTERROGATIVE,
    PARTICLES,
    answer_form,
    focus,
)
from wilkins.qa.agent.protocols import Corpus, Evidence, Passage
from wilkins.qa.agent.question import Part
from wilkins.qa.agent.sentences import evidence_at, sentence_spans
from wilkins.qa.agent.terms import CJK, bare_title, mentions, terms

Shares = list[float]  # for each term of a query, how much of its weight is matched

_HAN = re.compile(f"[{CJK}]")
_WORD_OR_RUN = re.compile(rf"[{CJK}]+|[^\s{CJK}]+")
_PROPER = re.compile(
    r"[A-ZÀ-Þ][\w'’-]*(?<![\u3400-\u9fff])(?: (?:of |de )?[A-ZÀ-Þ][\w'’-]*)*", re.ASCII
)
_NO_SUCH_TERM = "qqzzxxjj"
_MOST_TERMS = 120

CHARACTER_WEIGHT = 0.35  # of a lone Chinese character beside a pair; it carries paraphrases
PARTICLE_WEIGHT = 0.3  # of a pair that holds a particle, and so is seldom a word
CONTEXT_WEIGHT = 0.6  # the most that a part's context weighs, beside the part itself


@dataclass(frozen=True, eq=False)
class Sentence:
    """A sentence, ready to be matched."""

    evidence: Evidence
    folded: str
    terms: frozenset[str]  # with its single Chinese characters
    pairs: frozenset[tuple[str, str]]  # of adjacent terms
    header: frozenset[str]  # the terms of the title and heading above it


class Reader:
    """A corpus, with what one question has already learnt of it."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self._weights: dict[str, float] = {}
        self._sentences: dict[tuple[str, int], list[Sentence]] = {}

    def terms(self, text: str) -> list[str]:
        return terms(self.corpus.fold(text))

    def rarities(self, wanted: Iterable[str]) -> dict[str, float]:
        """Each term's weight, as a share of that of a term that is nowhere in the corpus."""
        wanted = list(wanted)
        if new := [term for term in dict.fromkeys(wanted) if term not in self._weights]:
            most, *weights = self.corpus.weights([_NO_SUCH_TERM, *new])
            self._weights.update(zip(new, (weight / most for weight in weights), strict=True))
        return {term: self._weights[term] for term in wanted}

    def sentences(self, passage: Passage) -> list[Sentence]:
        key = passage.doc_id, passage.start
        if key not in self._sentences:
            above = self.corpus.fold(f"{passage.title}\n{passage.heading}")
            header = frozenset(terms(above) + _HAN.findall(above))
            self._sentences[key] = found = []
            for span in sentence_spans(passage.text):
                evidence = evidence_at(passage, *span)
                folded = self.corpus.fold(evidence.quote)
                cut = terms(folded)
                held = frozenset(cut + _HAN.findall(folded))
                found.append(Sentence(evidence, folded, held, frozenset(pairwise(cut)), header))
        return self._sentences[key]


def subject_of(folded: str) -> str:
    """A question without the words that only make it a question."""
    return FRAME.sub(" ", INTERROGATIVE.sub(" ", folded))


def _weigh_run(run: str, rarity: dict[str, float]) -> Iterable[tuple[str, float]]:
    """Weights for the pairs in a run of Chinese, without a dictionary to say which are words.

    Each character shares itself between its two pairs, favouring the one that the corpus uses
    more. So a pair that merely straddles two words weighs little, however rare it is.
    """
    for index, character in enumerate(run):
        pairs = [
            run[start : start + 2] for start in (index - 1, index) if 0 <= start < len(run) - 1
        ]
        odds = [
            (PARTICLE_WEIGHT if PARTICLES & set(pair) else 1) * (1.001 - rarity[pair]) ** 0.5
            for pair in pairs
        ]
        for pair, odd in zip(pairs, odds, strict=True):
            weight = rarity[pair] * odd / sum(odds) / 2
            yield pair, weight * (PARTICLE_WEIGHT if character in PARTICLES else 1)


class Query:
    """One part of a question, weighted. The weights of the terms that can be matched sum to 1."""

    def __init__(self, part: Part, reader: Reader, first_found: Sequence[Passage]) -> None:
        self.folded = reader.corpus.fold(part.text)
        self.whole = f"{reader.corpus.fold(part.context)} {self.folded}"
        self.spelling: dict[str, str] = {}  # a word that gives each term, to search with
        self._held = [
            frozenset[str]().union(*(sentence.terms for sentence in reader.sentences(passage)))
            for passage in first_found
        ]
        own = self._weigh(self.folded, reader)
        borrowed = self._weigh(reader.corpus.fold(part.context), reader)
        scale = CONTEXT_WEIGHT * min(1, sum(own.values()) / (sum(borrowed.values()) or 1))
        weights = {term: weight * scale for term, weight in borrowed.items()} | own
        rarity = reader.rarities(term for term in weights if not _HAN.fullmatch(term))
        self.terms = [term for term in weights if rarity.get(term, 0) < 1][:_MOST_TERMS]
        self.mass = sum(weights[term] for term in self.terms) or 1.0
        self.weights = [weights[term] / self.mass for term in self.terms]
        self.unknown = 1 - min(1, self.mass / (sum(weights.values()) or 1))
        self.length = max(
            1, sum(min(1, 0.5 if _HAN.match(t) else 1) for t in terms(subject_of(self.folded)))
        )
        cut = terms(self.whole)
        self.said = frozenset(cut)
        self.pairs = list(dict.fromkeys(pairwise(cut)))
        self.form = answer_form(self.folded)
        named = terms(focus(self.folded))
        self.focus = {term: own[term] for term in named if term in own}
        self.coordinated = bool(COORDINATION.search(self.folded))

    def _weigh(self, folded: str, reader: Reader) -> dict[str, float]:
        subject = subject_of(folded)
        if not terms(subject):
            subject = folded
        rarity = reader.rarities(terms(subject))
        weights: dict[str, float] = {}
        for word in dict.fromkeys(_WORD_OR_RUN.findall(subject)):
            cut = terms(word)
            if not _HAN.match(word):
                self.spelling |= dict.fromkeys(cut, word)
                weights |= {term: rarity.get(term, 1) / math.sqrt(len(cut)) for term in cut}
                continue
            for pair, weight in _weigh_run(word, rarity):
                self.spelling[pair] = pair
                weights[pair] = min(rarity[pair], weights.get(pair, 0) + weight)
            # The index has no counts for single characters, so they are counted in what was found.
            for character in word:
                holding = sum(character in held for held in self._held)
                if holding and character not in PARTICLES:
                    rare = 1 - math.log(holding) / math.log(len(self._held) + 2)
                    weights[character] = CHARACTER_WEIGHT * rare
        return weights

    def shares(self, *held: frozenset[str]) -> Shares:
        """The weight of each term that one of `held` has."""
        every = held[0].union(*held[1:])
        return [w if t in every else 0.0 for t, w in zip(self.terms, self.weights, strict=True)]

    def has_form(self, sentence: Sentence) -> bool:
        """Whether `sentence` holds the kind of thing asked for, other than the question's own."""
        found = self.form.findall(sentence.evidence.quote) if self.form else []
        return any(value.casefold() not in self.whole for value in found)


class Match:
    """What some passages of one document hold of a query."""

    def __init__(self, query: Query, passages: Sequence[Passage], reader: Reader) -> None:
        self.passages = passages
        self.doc_id = passages[0].doc_id
        self.closeness = max(passage.closeness for passage in passages)
        self.sentences = [s for passage in passages for s in reader.sentences(passage)]
        self.shares = [query.shares(s.terms, s.header) for s in self.sentences]
        self.strengths = [sum(shares) for shares in self.shares]
        best = self.strengths.index(max(self.strengths))
        self.near = self.shares[best]  # in the best sentence
        self.anywhere = [max(column) for column in zip(*self.shares, strict=True)]
        self.terms = frozenset[str]().union(*(s.terms | s.header for s in self.sentences))
        damping = 0.4 + 0.6 * sum(len(s.pairs) for s in self.sentences) / 100
        counts = [sum(map(bool, column)) for column in zip(*self.shares, strict=True)]
        self.bm25 = sum(w * n / (n + damping) for w, n in zip(query.weights, counts, strict=True))
        self.formed = max(
            strength * query.has_form(sentence) if strength > self.strengths[best] / 2 else 0.0
            for sentence, strength in zip(self.sentences, self.strengths, strict=True)
        )
        title = bare_title(reader.corpus.fold(passages[0].title))
        self.title = title
        self.title_terms = reader.rarities(terms(title))
        said = sum(rare for term, rare in self.title_terms.items() if term in query.said)
        self.titled = said / (sum(self.title_terms.values()) or 1)  # how much of it is asked about
        self.named = mentions(query.whole, title)
        self.in_title = [
            self.titled**2 * share for share in query.shares(frozenset(self.title_terms))
        ]
        pairs = frozenset(pairwise(terms(title))).union(*(s.pairs for s in self.sentences))
        self.phrases = [(pair in pairs) / len(query.pairs) for pair in query.pairs]
        self.folded = " ".join(sentence.folded for sentence in self.sentences)
        self.names: dict[str, float] = {}  # what it could hand on, by its sentence's relevance
        self._find_names(query, reader, self.strengths[best] or 1.0)

    def _find_names(self, query: Query, reader: Reader, top: float) -> None:
        ranked = sorted(zip(self.strengths, self.sentences, strict=True), key=lambda pair: pair[0])
        for strength, sentence in ranked:
            quote = sentence.evidence.quote
            names = [
                reader.corpus.fold(name) for name in _PROPER.findall(quote) + CODE.findall(quote)
            ]
            if strength >= 0.6 * top:  # Chinese has no capitals: any four characters may be a name
                names += re.findall(f"(?=([{CJK}]{{4}}))", sentence.folded)
            self.names.update(dict.fromkeys(names, strength / top))
        self.names[self.title] = 1.0
        self.names = {name: near for name, near in self.names.items() if name not in query.whole}
