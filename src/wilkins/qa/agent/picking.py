"""Which sentences answer a question, and whether any does."""

import math
from typing import NamedTuple

from wilkins.qa.agent.chains import Chains, chances, log_odds
from wilkins.qa.agent.matching import Match, Sentence


class SentenceSigns(NamedTuple):
    """What speaks for a sentence as the one that holds the answer."""

    document: float
    covered: float
    own: float
    alone: float
    phrases: float
    formed: float
    focus: float
    follows: float
    first: float
    length: float
    asked_about: float
    bridge: float


class AnswerSigns(NamedTuple):
    """What speaks for there being an answer at all."""

    bias: float
    covered: float
    near: float
    phrases: float
    unknown: float
    form_missing: float
    focus_missing: float
    titled: float
    lead: float
    length: float
    closeness: float


SENTENCE_WEIGHTS = SentenceSigns(1, 4, 3, 2, 2, 2, 1, 1, 0.5, 0.7, -1, 0)
ANSWER_WEIGHTS = AnswerSigns(-2, 6, 2, 0, -2, -1, -1, 1, 0, 0, 8)


def sentence_signs(chains: Chains, match: Match, others: list[Match]) -> list[SentenceSigns]:
    """The signs of each sentence of `match`, when `others` are cited too."""
    query = chains.query
    elsewhere = [any(other.near[i] for other in others) for i in range(len(query.terms))]
    holders = [sum(map(bool, column)) or 1 for column in zip(*match.shares, strict=True)]
    bridges = [by for other in others if (by := chains.link(match, other).by)]
    focus = sum(query.focus.values()) or 1
    signs = []
    for index, sentence in enumerate(match.sentences):
        shares = match.shares[index]
        signs.append(
            SentenceSigns(
                document=math.log(chains.members[match] + 1e-9),
                covered=match.strengths[index],
                own=sum(share / count for share, count in zip(shares, holders, strict=True)),
                alone=sum(share for share, met in zip(shares, elsewhere, strict=True) if not met),
                phrases=sum(pair in sentence.pairs for pair in query.pairs)
                / (len(query.pairs) or 1),
                formed=query.has_form(sentence),
                focus=sum(w for term, w in query.focus.items() if term in sentence.terms) / focus,
                follows=match.strengths[index - 1] if index else 0.0,
                first=sentence.evidence.start == 0,
                length=math.log(len(sentence.evidence.quote) / 100),
                asked_about=match.titled * any(other.titled < match.titled for other in others),
                bridge=any(by in sentence.folded and by != match.title for by in bridges),
            )
        )
    return signs


def rank_sentences(chains: Chains, cited: list[Match]) -> dict[Sentence, float]:
    """Every sentence of the documents found, likeliest first, with its chance of answering."""
    scores: dict[Sentence, float] = {}
    for match in chains.members:
        others = [other for other in cited if other is not match and match in cited]
        for sentence, signs in zip(
            match.sentences, sentence_signs(chains, match, others), strict=True
        ):
            scores[sentence] = log_odds(signs, SENTENCE_WEIGHTS)
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    return dict(zip(ranked, chances([scores[sentence] for sentence in ranked]), strict=True))


def answer_signs(chains: Chains) -> AnswerSigns:
    query = chains.query
    chain = next(iter(chains.chance))
    signs = chains.signs[chain]
    scale = query.mass**0.35
    held = frozenset[str]().union(*(match.terms for match in chain))
    return AnswerSigns(
        bias=1,
        covered=signs.covered / scale,
        near=signs.near / scale,
        phrases=signs.phrases / scale,
        unknown=query.unknown,
        form_missing=query.form is not None and not signs.formed,
        focus_missing=min(1, sum(w for term, w in query.focus.items() if term not in held)),
        titled=max(match.titled for match in chain),
        lead=next(iter(chains.members.values())),
        length=math.log(query.mass),
        closeness=max(match.closeness for match in chain),
    )


def confidence(chains: Chains) -> float:
    """The chance that the documents answer the question."""
    if not chains.chance:
        return 0.0
    return chances([log_odds(answer_signs(chains), ANSWER_WEIGHTS), 0])[0]
