"""What is checked of any Office file before its library opens it."""

import io
import zipfile

from wilkins.qa.readers.document import Unreadable

MAX_UNPACKED_BYTES = 500 * 2**20

OLE = b"\xd0\xcf\x11\xe0"  # how Office 97-2003 files start, and encrypted ones of any age
ENCRYPTED = "encrypted. Save a copy without the password"


def package(data: bytes) -> io.BytesIO:
    """`data` as a file, if it is a ZIP archive that can be unpacked within the limit."""
    if data.startswith(OLE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Unreadable(ENCRYPTED)
        raise Unreadable("encrypted, or in the format of Office 97-2003. Save a plain, newer copy")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
    if any(member.flag_bits & 1 for member in members):
        raise Unreadable(ENCRYPTED)
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        limit = MAX_UNPACKED_BYTES >> 20
        raise Unreadable(f"too large: it unpacks to over the limit of {limit} MiB. Split it")
    return io.BytesIO(data)
