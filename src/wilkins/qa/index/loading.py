"""Reading many files into documents, the slow formats several at a time."""

import hashlib
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from wilkins.qa.readers import MAX_FILE_BYTES, can_crash, read_document
from wilkins.qa.readers.document import Document, Unreadable
from wilkins.qa.readers.isolation import Readers

_PROCESSES = min(4, os.cpu_count() or 1)


class Loaded(NamedTuple):
    """A file's document, or the problem with it. No digest means that it could not be opened."""

    doc_id: str
    digest: str = ""
    document: Document | None = None
    problem: str = ""


def digest_of(path: str, *, limit: int = MAX_FILE_BYTES) -> str:
    """The digest of a file of up to `limit` bytes, or empty."""
    try:
        with Path(path).open("rb") as file:
            if os.fstat(file.fileno()).st_size <= limit:
                return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError:
        pass
    return ""


def load(files: Iterable[tuple[str, str]]) -> Generator[Loaded, None, None]:
    """Read each `(doc_id, path)`. The order of the results depends only on that of the files."""
    waiting: deque[Future[Loaded]] = deque()
    with ThreadPoolExecutor(_PROCESSES) as threads, closing(Readers()) as readers:
        for doc_id, path in files:
            if not can_crash(doc_id):
                yield _load(doc_id, path, read_document)
                continue
            waiting.append(threads.submit(_load, doc_id, path, readers.read))
            if len(waiting) > 2 * _PROCESSES:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _load(doc_id: str, path: str, read: Callable[[bytes, str], Document]) -> Loaded:
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            if size > MAX_FILE_BYTES:
                limit = MAX_FILE_BYTES >> 20
                return Loaded(doc_id, problem=f"too large: over the limit of {limit} MiB. Split it")
            data = file.read(size)
    except FileNotFoundError:
        return Loaded(doc_id)
    except OSError as error:
        return Loaded(doc_id, problem=str(error.strerror))
    digest = hashlib.sha256(data).hexdigest()[:32]
    try:
        return Loaded(doc_id, digest, read(data, doc_id))
    except Unreadable as error:
        return Loaded(doc_id, digest, problem=str(error))
