"""Answers on disk: a SQLite file for each oracle, which any number of runs may share."""

import hashlib
import json
import math
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from wilkins.errors import WilkinsError
from wilkins.files import cache_dir
from wilkins.models.verdicts import Verdict

VERSION = 1
LOCK_SECONDS = 120.0  # how long to wait for another run's write

Pair = tuple[str, str]  # (item, question), as they go into the prompt

_SCHEMA = (
    "CREATE TABLE oracle (model TEXT, revision TEXT, dtype TEXT, endpoint TEXT, prompt TEXT)",
    """CREATE TABLE answers (
        item TEXT, question TEXT, yes INTEGER NOT NULL, margin REAL, PRIMARY KEY (item, question)
    ) WITHOUT ROWID""",
    f"PRAGMA user_version = {VERSION}",
)


@dataclass(frozen=True)
class Identity:
    """All that an answer depends on, besides its item and question. What does not apply is ""."""

    model: str
    revision: str
    dtype: str
    endpoint: str
    prompt: str

    def path(self) -> Path:
        """Where this oracle's answers are kept."""
        digest = hashlib.sha256(json.dumps(asdict(self), sort_keys=True).encode()).hexdigest()
        return cache_dir("answers") / f"{digest[:24]}.sqlite"


class Store:
    """Each `add` is one transaction, so a crash or a full disk loses that much at most.

    It keeps SQLite's rollback journal: a write-ahead log fails on network and Colab drives.
    """

    def __init__(self, identity: Identity) -> None:
        self.path = identity.path()
        with self._explained():
            self._db = sqlite3.connect(self.path, timeout=LOCK_SECONDS, isolation_level=None)
            try:
                self._prepare(identity)
            except BaseException:
                self.close()
                raise

    def _prepare(self, identity: Identity) -> None:
        if self._version() == 0:
            with self._transaction("IMMEDIATE"):
                if self._version() == 0:  # unless another run has just done it
                    for statement in _SCHEMA:
                        self._db.execute(statement)
                    self._db.execute(
                        "INSERT INTO oracle VALUES (:model, :revision, :dtype, :endpoint, :prompt)",
                        asdict(identity),
                    )
        if self._version() > VERSION:
            raise WilkinsError(
                f"{self.path}: written by a newer Wilkins (version {self._version()} of the answer "
                "store). Upgrade, or set WILKINS_CACHE to another folder."
            )

    def find(self, pairs: Iterable[Pair]) -> dict[Pair, Verdict]:
        """The verdicts that are stored for any of `pairs`."""
        query = "SELECT yes, margin FROM answers WHERE item = ? AND question = ?"
        with self._explained(), self._transaction("DEFERRED"):
            return {
                pair: Verdict(bool(row[0]), math.inf if row[1] is None else row[1])
                for pair in pairs
                if (row := self._db.execute(query, pair).fetchone())
            }

    def add(self, verdicts: Mapping[Pair, Verdict]) -> None:
        """Store `verdicts`. A cell's first answer stands, so that all runs see the same table."""
        rows = [
            (*pair, verdict.yes, verdict.margin if math.isfinite(verdict.margin) else None)
            for pair, verdict in verdicts.items()
        ]
        with self._explained(), self._transaction("IMMEDIATE"):
            self._db.executemany("INSERT OR IGNORE INTO answers VALUES (?, ?, ?, ?)", rows)

    def close(self) -> None:
        self._db.close()

    def _version(self) -> int:
        return int(self._db.execute("PRAGMA user_version").fetchone()[0])

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[None]:
        self._db.execute(f"BEGIN {kind}")
        with self._db:
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                remedy = "Move the file away, and its answers will be asked again."
            elif code == sqlite3.SQLITE_BUSY:
                remedy = "Another program holds it. Close that, and run this again."
            else:
                remedy = (
                    "Check that its disk is writable and has free space, then run this again: "
                    "the answers so far are kept."
                )
            raise WilkinsError(f"{self.path}: {error}. {remedy}") from error
