"""What is really asked: the question inside chatter and logs, and its separate parts."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from wilkins.qa.agent.grammar import CODE, INTERROGATIVE
from wilkins.qa.agent.sentences import sentence_spans
from wilkins.qa.agent.terms import MAX_QUESTION, fold, terms

_PLAIN_TERMS = 60  # up to this many terms in a few sentences, a message is all question
_PLAIN_SENTENCES = 3
_MOST_PARTS = 5
_MOST_CANDIDATES = 12  # sentences of a long message that are tried against the corpus

# Ways of announcing a question, of dismissing one, and of talking to people instead.
_ANNOUNCES = re.compile(
    r"请问|请教|[想要]问|问一?下|问[一个]|问题(?:是|来了|如下|[:：])|想(?:知道|确认|了解)|咨询|求助|正事|正题"
    r"|帮[我忙].{0,2}[查看确]|告诉我|回答|疑问|\bquestions?\b|\b(?:to know|to ask|wondering|tell me"
    r"|look up|find out|anyone know)\b",
    re.IGNORECASE,
)
_DISMISSES = re.compile(
    r"不[用必需]要?(?:回答|管|理|查)|别管|已经?(?:解决|知道|查到)|忽略|never ?mind|ignore|no need",
    re.IGNORECASE,
)
_SMALL_TALK = re.compile(r"[你您咱]|大家|[吧啊呀啦哈嘛]|\b(?:you|your|anyone|lol)\b", re.IGNORECASE)
_REQUEST = re.compile(
    r"^\W*(?:请|麻烦|帮我|(?:please|what|how|when|where|why|who|explain|list|describe)\b)",
    re.IGNORECASE,
)
_ASKS = re.compile(r"[?？]\W*$|[吗呢]\W*$")
_NEW_SUBJECT = re.compile(
    r"^\W*(?:另外|此外|还有|再者|顺便|其次|第[二三四]|\d[.)、]|(?:also|separately|second(?:ly)?)\b)",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(
    r"[这那该此][个种条类些时样]|它|上[面述]|\b(?:it|this|that|these|those|they|above)\b",
    re.IGNORECASE,
)
_CLAUSE_BREAK = re.compile(
    r"(?<=[，；])|(?<=[\u4e00-\u9fff][,;])|(?<=[,; ])(?=and (?:what|how|when|where|why"
    r"|(?:who|which \w+) (?:is|are|do|does|did|should|can|must))\b)"
)


@dataclass(frozen=True)
class Part:
    """One thing asked, and the words around it that it may lean on."""

    text: str
    context: str = ""


def _sentences_of(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def _is_question(sentence: str) -> bool:
    return bool(_ASKS.search(sentence) or _REQUEST.match(sentence))


def _without_lead_in(sentence: str) -> str:
    """A sentence less the speaker's name or the announcement that opens it."""
    for pause in reversed(list(re.finditer(r"[：，]|[:,] ", sentence))):
        before, after = sentence[: pause.start()], sentence[pause.end() :]
        opens = _ANNOUNCES.search(before[-25:]) or (pause[0][0] in ":：" and len(before) < 12)
        if opens and not INTERROGATIVE.search(fold(before[-12:])) and len(terms(fold(after))) > 3:
            # "想问一下 X 的时候，..." announces and begins the question in one clause.
            rest = _ANNOUNCES.split(before)[-1]
            if pause[0][0] in ":：" or len(terms(fold(rest))) < 4:
                return after.strip()
    return sentence


def _form(sentences: list[str], index: int) -> float:
    """How much a sentence looks like the question, going by its wording alone."""
    sentence = sentences[index]
    before = sentences[index - 1] if index else ""
    asks = bool(INTERROGATIVE.search(fold(sentence)))
    announced = _ANNOUNCES.search(sentence) or (
        _ANNOUNCES.search(before[-30:]) and not _is_question(before)
    )
    if not (_is_question(sentence) or (asks and announced)):
        return 0.5 * asks + 0.5 * bool(announced) - 2
    dismissed = _DISMISSES.search(" ".join([sentence, *sentences[index + 1 : index + 2]]))
    social = _SMALL_TALK.search(_ANNOUNCES.split(_without_lead_in(sentence))[-1])
    return 1.5 * bool(announced) + 0.5 * asks - 1.5 * bool(dismissed) - 0.7 * bool(social)


def real_question(
    message: str, relevance: Callable[[str], float], known: Callable[[str], bool]
) -> str:
    """The question in `message`, with any sentence that it depends on.

    `relevance` says, from 0 to 1, how well the corpus matches a sentence, and `known` whether the
    corpus holds a code.
    """
    if len(message) > MAX_QUESTION:
        message = f"{message[: MAX_QUESTION // 2]}\n{message[-MAX_QUESTION // 2 :]}"
    message = message.strip()
    sentences = _sentences_of(message)
    if len(sentences) <= _PLAIN_SENTENCES and len(terms(fold(message))) <= _PLAIN_TERMS:
        return message
    forms = {index: _form(sentences, index) for index in range(len(sentences))}
    likeliest = sorted(forms, key=lambda index: (forms[index], index))[-_MOST_CANDIDATES:]
    scores = {
        index: forms[index] + 3 * relevance(_without_lead_in(sentences[index]))
        for index in likeliest
        if forms[index] > forms[likeliest[-1]] - 2.5
    }
    best = max(scores, key=lambda index: (scores[index], index))
    chosen = {best}
    for index in sorted(scores, key=lambda index: abs(index - best)):
        follows = bool({index - 1, index + 1} & chosen) and forms[index] >= 0
        added = _NEW_SUBJECT.match(sentences[index]) and forms[index] >= 0
        if _is_question(sentences[index]) and (
            follows or added or scores[index] > scores[best] - 0.3
        ):
            chosen.add(index)
    kept = [_without_lead_in(sentences[index]) for index in sorted(chosen)[:_MOST_PARTS]]
    if _POINTS_BACK.search(kept[0]) or len(terms(fold(kept[0]))) < 5:
        kept = _antecedents(sentences, min(chosen), relevance, known) + kept
    return "\n".join(kept)


def _antecedents(
    sentences: list[str],
    index: int,
    relevance: Callable[[str], float],
    known: Callable[[str], bool],
) -> list[str]:
    """What "this" may mean in sentence `index`: the sentence before, or a pasted error's line."""
    if index and not _is_question(sentences[index - 1]) and relevance(sentences[index - 1]) > 0.3:
        return [sentences[index - 1]]
    if not re.search(r"错|异常|失败|日志|error|fail|code|log", sentences[index], re.IGNORECASE):
        return []
    lines = {code: line for line in sentences for code in CODE.findall(line)}
    codes = [
        code for code in lines if re.search(r"[A-Z].*\d", code) and code not in sentences[index]
    ]
    return list(dict.fromkeys(lines[code] for code in codes[-50:] if known(code)))[-2:]


def _clauses(sentence: str) -> list[str]:
    """A sentence cut after each clause that asks something."""
    clauses = [""]
    for clause in _CLAUSE_BREAK.split(sentence):
        if INTERROGATIVE.search(fold(clauses[-1])) and INTERROGATIVE.search(fold(clause)):
            clauses.append("")
        clauses[-1] += clause
    return clauses


def split_parts(question: str) -> list[Part]:
    """The separate things that `question` asks. A statement stays with the question after it."""
    asked: list[str] = []
    pending = ""
    for sentence in _sentences_of(question):
        # A question mark inside a title ("Who Goes There? was written by...") ends nothing.
        pending = f"{pending} {sentence}".strip()
        if _ASKS.search(sentence) and (INTERROGATIVE.search(fold(pending)) or asked):
            asked += _clauses(pending)
            pending = ""
    if pending and (not asked or INTERROGATIVE.search(fold(pending))):
        asked += _clauses(pending)
    elif pending:
        asked[-1] += f" {pending}"
    asked[_MOST_PARTS - 1 :] = [" ".join(asked[_MOST_PARTS - 1 :])]
    parts: list[Part] = []
    subject = ""
    for text in filter(None, map(str.strip, asked)):
        if _NEW_SUBJECT.match(text):
            subject = ""
        parts.append(Part(text, subject))
        subject = subject or text
    return parts
