"""Bytes to text, for every reader of users' files."""

from charset_normalizer import from_bytes

from wilkins.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "gb18030", "big5", "cp1252"]


def decode(data: bytes, *, name: str) -> str:
    """The text in `data`, without a byte-order mark. `name` is the file to blame in an error."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        best = from_bytes(data, cp_isolation=ENCODINGS).best()
    if best is None:
        raise InputError(f"{name}: not text in any known encoding. Save it as UTF-8.")
    return str(best).removeprefix("\ufeff")
