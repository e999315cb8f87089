"""Readers in processes of their own, so that a file that crashes or hangs one costs only itself.

A child takes pickled `(data, doc_id, seconds)` on its standard input, and answers with a pickled
document or cause. `multiprocessing` would import the caller's script again, and so is not used.
"""

import faulthandler
import os
import pickle
import subprocess
import sys
import time
from contextlib import suppress
from queue import Empty, SimpleQueue

from wilkins.errors import WilkinsError
from wilkins.qa.readers import read_document
from wilkins.qa.readers.document import Document, Unreadable

MAX_SECONDS = 120.0  # for one file
MAX_MEMORY = 2 * 2**30

# -P keeps the current folder, which may be the user's documents, off the import path.
_CHILD = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]


class Readers:
    """As many child processes as there are threads that call `read` at once."""

    def __init__(self) -> None:
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        self._children: list[subprocess.Popen[bytes]] = []
        self._closed = False

    def read(self, data: bytes, doc_id: str, *, again: bool = False) -> Document:
        """`read_document`, in a child."""
        try:
            child = self._start() if again else self._idle.get_nowait()
        except Empty:
            child = self._start()
        assert child.stdin and child.stdout
        started = time.monotonic()
        try:
            pickle.dump((data, doc_id, MAX_SECONDS), child.stdin)
            child.stdin.flush()
            result: Document | str = pickle.load(child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            _stop(child)
            if time.monotonic() - started >= MAX_SECONDS:
                raise Unreadable(f"not read within {MAX_SECONDS:g} s. Split it") from error
            if not again:  # an earlier file or another program may have been the cause
                return self.read(data, doc_id, again=True)
            raise Unreadable(
                "broken or too large: it crashed its reader. Open it and save it again"
            ) from error
        self._idle.put(child)
        if isinstance(result, str):
            raise Unreadable(result)
        return result

    def close(self) -> None:
        """End the children, even in the middle of a file."""
        self._closed = True
        for child in self._children:
            _stop(child)

    def _start(self) -> subprocess.Popen[bytes]:
        child = subprocess.Popen(
            _CHILD,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,  # or Ctrl-C would look like a crash, and be held against a file
        )
        self._children.append(child)
        assert child.stdout
        if self._closed or child.stdout.read(1) != b"\n":
            _stop(child)
            raise WilkinsError(f"Cannot start {sys.executable} to read documents with.")
        return child


def _stop(child: subprocess.Popen[bytes]) -> None:
    child.kill()
    child.wait()
    for pipe in filter(None, (child.stdin, child.stdout)):
        with suppress(OSError):
            pipe.close()


def serve() -> None:
    """Be the child, until the parent closes the pipe or dies."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not get among the replies
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump could land among the documents
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    replies.write(b"\n")
    replies.flush()
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        data, doc_id, seconds = pickle.load(sys.stdin.buffer)
        # This timer is a native thread, so it fires even while a library holds the interpreter.
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            result: Document | str = read_document(data, doc_id)
        except Unreadable as error:
            result = str(error)
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(result, replies)
        replies.flush()
