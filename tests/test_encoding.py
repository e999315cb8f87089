import codecs
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wilkins.encoding import decode
from wilkins.errors import InputError

SIMPLIFIED = ["保修期为两年。", "退货须在七天内办理", "服务器端口是 8443。", "是\n否\n", "鲸鱼,是"]
TRADITIONAL = [
    "保固期為兩年。",
    "退貨須在七天內辦理",
    "伺服器連接埠是 8443。",
    "是\n否\n",
    "鯨魚,是",
]
WESTERN = [
    "The café opens at 9.",
    "It’s “fine” – €5",
    "Keep below 25°C",
    "Größe: 5 µm",
    "A ação é válida",
    "señor Müller",
    "£5",
]
ASCII_ROWS = "".join(f"item {n},1,0,yes\r\n" for n in range(3000))
SAVED = [
    *((text, "gb18030") for text in SIMPLIFIED + TRADITIONAL),
    *((text, "big5") for text in TRADITIONAL),
    *((text, "cp1252") for text in WESTERN),
    *(
        (text, encoding)
        for text in SIMPLIFIED + TRADITIONAL + WESTERN[:-1]
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
    ),
]


@pytest.mark.parametrize("frame", ["{}", ASCII_ROWS + "{}", "{}\r\n" + ASCII_ROWS], ids=len)
def test_tells_encodings_apart_in_one_line_and_among_ascii(frame):
    for line, encoding in SAVED:
        text = frame.format(line)
        assert decode(text.encode(encoding), name="f") == text, (line, encoding)


@given(st.text(st.characters(exclude_categories=["Cs", "Cc", "Cf"])))
def test_valid_utf8_is_always_utf8(text):
    assert decode(text.encode(), name="f") == text


@pytest.mark.parametrize(
    "data",
    [
        random.Random(0).randbytes(2000),
        codecs.BOM_UTF16_LE + random.Random(0).randbytes(2000),
        bytes(range(256)),
        bytes(1000),
        "Гарантия на устройство составляет два года с момента покупки.".encode("cp1251"),
        "保証期間は購入日から二年間です。修理についてはお問い合わせください。".encode("shift_jis"),
        "보증 기간은 구입일로부터 2년입니다. 수리는 고객센터에 문의하세요.".encode("euc_kr"),
    ],
    ids=len,
)
def test_refuses_what_it_would_misread(data):
    with pytest.raises(InputError, match=r"notes.txt: garbled.*Save it as UTF-8"):
        decode(data, name="notes.txt")


def test_a_stray_byte_in_utf8_is_reported_and_costs_only_itself(caplog):
    data = "保修期为两年。\n退货须在七天内办理".encode() + b"\xff" + "。".encode()
    assert decode(data, name="f.txt") == "保修期为两年。\n退货须在七天内办理\ufffd。"
    assert "f.txt, line 2" in caplog.text


def test_a_declared_encoding_is_used_only_where_it_is_credible():
    assert decode("Гарантия".encode("cp1251"), name="f", declared="windows-1251") == "Гарантия"
    assert decode("保修期".encode(), name="f", declared="gb2312") == "保修期"
    for label in ("iso-8859-1", "utf-16", "hex", "nonsense"):
        assert decode("保修期为两年".encode("gbk"), name="f", declared=label) == "保修期为两年"
