"""Bytes to text, for every reader of users' files.

Most short texts are valid in several encodings, and general detectors need paragraphs to choose.
Here each reading is priced in bits, by how surprising its characters are, and the cheapest wins.
The wrong reading of Chinese is made of rare characters, and the national standards say which
those are: both put their few thousand common ones in a block of their own.
"""

import codecs
import logging
import re
import unicodedata
from contextlib import suppress
from functools import lru_cache

from wilkins.errors import InputError

log = logging.getLogger(__name__)

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    "\ufeff".encode("gb18030"): "gb18030",
}
# The bits that each encoding starts with: its rarity. cp950 is Big5 as Windows writes it.
_NARROW = {"utf-8": 0, "gb18030": 4, "cp1252": 4, "cp950": 5, "big5hkscs": 9}
_WIDE = {"utf-16-le": 7, "utf-16-be": 8}
# What pages that declare these are really written in, as browsers know.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950", "iso8859-1": "cp1252"}

_SAMPLE = 4096  # bytes that are priced
_BEYOND_ASCII = re.compile(rb"[\x20-\x7f]?[\x80-\xff][^\n]{0,200}[\x30-\xff]{0,200}")
_CONTROL = re.compile(rb"[\x00-\x06\x0e-\x19\x1c-\x1f\x7f]")  # less those that logs are full of
# Korean's EUC-KR reads as common Chinese, but only from the first half of the pinyin alphabet.
_KOREAN = re.compile(rb"(?:[\x00-\x7f]*[\xb0-\xc8][\xa1-\xfe]){20,}+[\x00-\x7f]*")
_GARBAGE = 8.6  # bits per byte. Real text costs 5 to 7.5, and a wrong reading of it 9 or more.
_MOST_DAMAGE = 0.1  # the share of characters beyond ASCII that may be lost from damaged UTF-8

_FREQUENT = frozenset(
    "的一是不了在人有我他中大上到和地也子要就出可你能生而那得于着下自之年作里用道行所然家事成方多"
    "去法如都同起看定天分好小部其些主理心她本前但因只从想日者意力它把十民第公此已工使情明性知全三"
    "又正外两高由很最重物手向文相被利二等新己制身果加西月合回特代内信表化老世位次度任常先海通教原"
    "提立比水名真走各入口平系更打女四神何安少才受目太量再感建做接必件期市直命山金指克区保至形社空"
    "治展科司五基非白界光放即像且思王完式色路南品住告求程北死交取望共清今切候步改收根造言持每快往"
    "元士失近千英具万未字林服存花黑红黄是否猫狗鸟鱼虫马牛羊毛吗会个为这们来时说国对发后过种经么学"
    "现当没动面还进样开实无与长机关点业将间问应头体见产话门东员数电务场计资类设据号单价格称备注编"
    "貓鳥魚蟲馬嗎會個為這們來時說國對發後過種經麼學現當沒動還進樣開實無與長機關點業將間問應頭體見"
    "產話門東員數電務場計資類設據號單價稱備註編於著裡從兩內區萬紅黃台臺灣檔案"
)
_MARKS_IN_USE = frozenset("，。、：；？！（）《》「」“”‘’—–…°£€\u00a0\u3000")
_ACCENTS_IN_USE = frozenset("éèêàáâäãåçíîïñóôöõøúüßæ")
_ALPHABETS = re.compile("[\u0391-\u03ce\u0410-\u0457\u05d0-\u05ea\u0621-\u064a]")  # Greek to Arabic
_SIGNS_IN_USE = frozenset("«»•·©®™±×µ²³½¼§¥¿¡„【】～％")


def decode(data: bytes, *, name: str, declared: str | None = None) -> str:
    """The text in `data`, without a byte-order mark. `name` is the file to blame in an error.

    `declared` is the encoding that the file itself names, if any.
    """
    encoding = detect(data, name=name, declared=declared)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        if _price(data[:_SAMPLE], encoding) > _ceiling(data[:_SAMPLE]):
            raise _garbled(name) from None
        text = data.decode(encoding, "replace")
        line = text.count("\n", 0, text.find("\ufffd")) + 1
        log.warning("%s, line %d: bytes that are not %s were read as \ufffd.", name, line, encoding)
    return text.removeprefix("\ufeff")


def detect(data: bytes, *, name: str, declared: str | None = None) -> str:
    """The codec that reads `data`, which may be just the start of a file."""
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    head = data[:_SAMPLE]
    is_utf8 = _reads(data, "utf-8")
    if is_utf8 and not _CONTROL.search(head):
        return "utf-8"
    if declared and (codec := _codec(declared)) and _reads(data, codec):
        return codec

    narrow, fit = ("utf-8", True) if is_utf8 else _best_narrow(data)
    prices = {wide: _price(head, wide) + bits for wide, bits in _WIDE.items() if _reads(data, wide)}
    wide = min(prices, key=prices.__getitem__, default=None)
    if wide and prices[wide] < min(_price(head, narrow), _ceiling(head)):
        return wide
    is_binary = len(_CONTROL.findall(head.rstrip(b"\0") or head)) > 4 + len(head) // 20
    if is_binary or not fit:
        raise _garbled(name)
    return narrow


def _garbled(name: str) -> InputError:
    return InputError(
        f"{name}: garbled, or not text in UTF-8, UTF-16, GB18030, Big5 or Windows-1252. "
        "Save it as UTF-8."
    )


def _codec(label: str) -> str | None:
    """The codec that a file names, unless that is a default which editors leave in any file."""
    with suppress(LookupError, ValueError):
        codec = codecs.lookup(label).name
        codec = _SUPERSETS.get(codec, codec)
        if codec not in ("utf-8", "cp1252") and b"<a>".decode(codec) == "<a>":
            return codec
    return None


def _reads(data: bytes, encoding: str) -> bool:
    """Whether `data` is valid. Its last character may be cut short, if others show the encoding."""
    try:
        whole = len(data) < _SAMPLE or data[-_SAMPLE:-4].isascii()
        codecs.getincrementaldecoder(encoding)().decode(data, final=whole)
    except UnicodeError:
        return False
    return True


def _best_narrow(data: bytes) -> tuple[str, bool]:
    """The likeliest encoding that extends ASCII, and whether its reading looks like text."""
    text = data.decode(errors="replace")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    if beyond_ascii > 8 and text.count("\ufffd") <= _MOST_DAMAGE * beyond_ascii:
        return "utf-8", True
    sample = b""
    for match in _BEYOND_ASCII.finditer(data):
        sample += match[0] + b"\n"
        if len(sample) > _SAMPLE:
            break
    readable = [codec for codec in _NARROW if _reads(data, codec)]
    prices = {codec: _price(sample, codec) for codec in ["utf-8", *readable]}
    best = min(prices, key=lambda codec: prices[codec] + _NARROW[codec])
    if best == "utf-8":
        return best, 2 * text.count("\ufffd") < beyond_ascii
    return best, prices[best] < _ceiling(sample) and not _KOREAN.fullmatch(sample)


def _ceiling(sample: bytes) -> float:
    """The most that text of this many bytes can cost, with room for a few rare characters."""
    return _GARBAGE * len(sample) + 24


def _price(data: bytes, encoding: str) -> float:
    """Roughly -log2 of the chance that a person wrote what `data` says in `encoding`."""
    total, before, last = 0.0, " ", " "
    for character in data.decode(encoding, "replace") + " ":
        bits, kind = _character(character)
        total += bits + _SURPRISES.get(last + kind, 0) + _SURPRISES.get(before + last + kind, 0)
        before, last = last, kind
    return total


# Runs of kinds of character that text seldom has. The kinds: a and A are ASCII letters, e and E
# accented ones, H is Chinese, x is any other script, 0 is a digit, $ is a sign, and a space is
# anything else.
_SURPRISES = {
    **dict.fromkeys(["aH", "AH", "Ha", "HA", " H ", "ee", "EE", "$$", "$e", "$E", "E$"], 3),
    **dict.fromkeys(["aA", "0a", "a0", "A0", "AAa", "0H0", "0e", "e0", "0E", "E0"], 3),
    **dict.fromkeys(["aHa", "AHa", "aH ", " Ha", "a$a", "Ee", " E ", " x "], 4),
    **dict.fromkeys(["aE", "eE", "eA", "eee", "EEE", "ax", "xa", "xH", "Hx", "eH", "He"], 6),
}


@lru_cache(maxsize=16384)
def _character(character: str) -> tuple[float, str]:
    """A character's price in bits, and its kind."""
    category = unicodedata.category(character)
    if character.isascii():
        if category == "Cc" and not character.isspace():
            return 24, " "
        if character.isalpha():
            return (4.5, "a") if character.islower() else (6, "A")
        if character.isdigit():
            return 5, "0"
        return (9 if character in "@[\\]^`{}~<>" else 5), " "
    if character in _MARKS_IN_USE:
        return 7, " "
    if character in _SIGNS_IN_USE:
        return 11, "$"
    if category[0] == "C" or character == "\ufffd":
        return 30, "$"
    if unicodedata.name(character, "").startswith("CJK"):
        return _chinese_price(character), "H"
    if category in ("Ll", "Lu") and character < "\u0180":
        bits = 8 if character.lower() in _ACCENTS_IN_USE else 12
        return (bits, "e") if character.islower() else (bits + 3, "E")
    if "\u3040" <= character <= "\u30ff":  # kana, which fill a row of GB18030 that Big5 also uses
        return 18, "x"
    if category[0] in "LM":
        return (11 if _ALPHABETS.match(character) else 20), "x"
    return (16, " ") if "\uff00" < character < "\uff5f" else (17, "$")


def _chinese_price(character: str) -> float:
    if character in _FREQUENT:
        return 9.5
    simplified, traditional = (character.encode(codec, "ignore") for codec in ("gb2312", "big5"))
    if b"\xb0\xa1" <= simplified <= b"\xd7\xf9":
        return 13.5
    if b"\xa4\x40" <= traditional <= b"\xc6\x7e":
        return 15.5
    return 19 if simplified else 22
