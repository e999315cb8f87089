"""A model's reply, held to what the model was shown."""

import re
from collections.abc import Sequence

from wilkins.qa.agent.citations import Citer
from wilkins.qa.agent.extract import extract
from wilkins.qa.agent.grammar import answer_form
from wilkins.qa.agent.protocols import Answer, Evidence, Findings
from wilkins.qa.agent.quantities import (
    Quantity,
    is_computed,
    is_stated,
    list_lengths,
    quantities_in,
)
from wilkins.qa.agent.quotes import Shown
from wilkins.qa.agent.reply import Reply
from wilkins.qa.agent.sentences import sentence_spans

NOT_STATED = Answer("")
_MOST_CLAIMS = 12  # a model that is stuck in a loop repeats itself from here on
_DISCLAIMER = re.compile(
    r"(?:未|没有?|并未|不曾)(?:明确|具体|直接)?(?:提及|提到|说明|给出|写明|记载|载明|列出)"
    r"|(?:文档|语料|资料|材料)库?[中里内]?[均都并也]?(?:未|没有|无|不包含)|无法(?:据此)?(?:确定|回答|作答|得知)"
    r"|没有(?:找到)?相关|\b(?:not|n't|never) (?:\w+ly )?(?:mentioned|specified|stated)\b"
    r"|\b(?:documents?|text|context|passages?|sources?) (?:\w+ )?(?:do|does)(?: not|n't)\b"
    r"|\bno (?:information|mention)\b|\b(?:cannot|can't) (?:be )?(?:determine|answer)"
)


def ground(reply: Reply, findings: Findings, shown: Shown) -> Answer | None:
    """The answer that a reply proves, NOT_STATED if it denies there is one, None if neither."""
    if reply.declines:
        return NOT_STATED
    claims = list(dict.fromkeys(reply.claims))[:_MOST_CLAIMS]
    found = [shown.find(claim) for claim in claims]
    quotes = [quote for spans in found for quote in spans]
    text = _without_labels(reply.answer, shown)
    if reply.whole and _denies(text, quotes, findings, shown):
        return NOT_STATED

    citer = Citer(findings, text, shown)
    if not (reply.whole and all(found)):
        named = {shown.prompt.document(claim.label) or "" for claim in claims}
        quotes += citer.support(quotes, named)
    if not quotes:
        return None
    sources = _sources_of_numbers(text, quotes, findings.question, shown)
    in_own_words = sources is not None and any(map(str.isalnum, text))
    if in_own_words:
        quotes = citer.without_neighbours(quotes + (sources or []))
    else:  # the model's words cannot be passed on, but the sentences can speak for themselves
        quotes = shown.sentences_of(quotes)
        text = " ".join(item.quote for item in quotes)
        form = answer_form(shown.corpus.fold(findings.question))
        if sources is None and form and not (form.search(text) or re.search(r"\d", text)):
            # The number was made up for want of one, unless the best sentence has it.
            return None if any(form.search(q.quote) for q in findings.quotes[:1]) else NOT_STATED
    quotes += citer.bridge(quotes)
    if not reply.whole:
        # The rest of the reply may be lost, so it is made up from the answer with no model.
        plain = extract(findings, shown.corpus)
        cited = {item.doc_id for item in quotes}
        if cited < set(plain.citations) or (cited == set(plain.citations) and not in_own_words):
            text = f"{text} {plain.answer}" if in_own_words else plain.answer
            quotes += plain.evidence
    return Answer(text, _distinct(quotes))


def _without_labels(answer: str, shown: Shown) -> str:
    """An answer less citation marks such as "[D02]", with stand-in ids spelled as titles."""
    labels = shown.prompt.labels
    names = "|".join(map(re.escape, labels.values()))
    answer = re.sub(rf"\s*[\[(（【](?:(?:{names})[,，、;\s]*)+[\])）】]", "", answer)
    for doc_id, label in labels.items():
        if label != doc_id and not any(label in item.text for item in shown.prompt.excerpts):
            title = shown.prompt.titles[doc_id].replace("\\", r"\\")
            answer = re.sub(rf"(?a)\b{label}\b", title, answer)
    return answer.strip()


def _denies(answer: str, quotes: Sequence[Evidence], findings: Findings, shown: Shown) -> bool:
    """Whether an answer says that the fact is missing, as models do while quoting a near miss."""
    fold = shown.corpus.fold
    if any(_DISCLAIMER.search(fold(item.quote)) for item in shown.sentences_of(quotes)):
        return False
    asked = shown.terms(findings.question)
    if len(findings.parts) > 1:  # one part answered is worth giving
        clauses = re.split(r"[，。；]|[,.;] ", answer)
        kept = [text for text in clauses if not _DISCLAIMER.search(fold(text))]
        stated = shown.terms(" ".join(item.quote for item in quotes))
        return len(kept) < len(clauses) and not stated & shown.terms(" ".join(kept)) - asked
    sentences = [answer[start:end] for start, end in sentence_spans(answer)]
    return any(
        _DISCLAIMER.search(fold(text)) and (text == sentences[0] or shown.terms(text) & asked)
        for text in sentences
    )


def _sources_of_numbers(
    answer: str, quotes: Sequence[Evidence], question: str, shown: Shown
) -> list[Evidence] | None:
    """The further sentences that an answer's numbers come from. None if one comes from nowhere."""
    fold = shown.corpus.fold
    for label in shown.prompt.labels.values():
        if not label.isdigit():
            answer = re.sub(rf"(?a)\b{re.escape(label)}\b", " ", answer)
    sentences = shown.sentences_of(quotes)
    quoted = fold(" ".join(item.quote for item in sentences))
    headings = fold(" ".join(f"{item.title} {item.heading}" for item in sentences))
    known = quantities_in(quoted) + quantities_in(fold(question))
    counts = list_lengths(quoted) | list_lengths(fold(answer)) | {len(sentences)} - {1}
    cited = {item.doc_id for item in quotes}
    sources = []
    numbers = [number for number in quantities_in(fold(answer)) if number.doubtable]
    given, stated = quantities_in(fold(question)), quantities_in(f"{quoted} {headings}")
    if (
        numbers
        and all(is_stated(number, given) and not is_stated(number, stated) for number in numbers)
        and not shown.terms(answer) & shown.terms(quoted) - shown.terms(question)
    ):
        return None  # it only agrees to a number that the question put in its mouth
    for number in numbers:
        if is_stated(number, known + stated) or (not number.measure and number.value in counts):
            continue
        if source := _sentence_with(number, answer, cited, shown):
            sources.append(source)
            known += quantities_in(fold(source.quote))
        elif is_computed(number, known):
            known.append(number)
        else:
            return None
    return sources


def _sentence_with(number: Quantity, answer: str, cited: set[str], shown: Shown) -> Evidence | None:
    """The unquoted sentence that states `number`, in some of the answer's own words."""
    told = shown.terms(answer)
    overlaps = {
        item: len(told & shown.terms(item.quote)) + (2 if item.doc_id in cited else 0)
        for item in shown.prompt.sentences
        if is_stated(number, quantities_in(shown.corpus.fold(item.quote)))
    }
    best = max(overlaps, key=overlaps.__getitem__, default=None)
    # The number and its unit are two terms, so two more must agree outside the cited documents.
    return best if best and overlaps[best] >= 4 - (best.doc_id in cited) else None


def _distinct(quotes: Sequence[Evidence]) -> tuple[Evidence, ...]:
    """`quotes`, less any that lies inside another."""
    unique = list(dict.fromkeys(quotes))
    return tuple(
        item
        for item in unique
        if not any(
            other is not item
            and other.doc_id == item.doc_id
            and 0 <= item.start - other.start <= len(other.quote) - len(item.quote)
            and len(other.quote) > len(item.quote)
            for other in unique
        )
    )
