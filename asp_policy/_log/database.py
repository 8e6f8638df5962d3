"""The log's SQLite file, and the search for decisions in it."""

from __future__ import annotations

import json
import os
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, fields
from datetime import UTC, date, datetime, time
from decimal import Decimal, InvalidOperation
from importlib.resources import files
from pathlib import Path
from typing import Any

from asp_policy._base.errors import PolicyError, error
from asp_policy._log.entries import Decision, loggable, timestamp

_FORMAT = 1  # of the file
_APPLICATION = 0x41535050  # marks the file as ours
_BUSY_SECONDS = 5
_COLUMNS = [field.name for field in fields(Decision)]
_JSON = ("facts", "request", "result", "redacted")
_PAGE = 500


_INHERITED: list[sqlite3.Connection] = []  # from before a fork, and kept so that they are never closed


VERDICTS = (
    "valid", "invalid", "open", "inconsistent", "undecided", "error",
    "ok", "conditional", "optimal", "feasible", "infeasible", "unbounded", "incomplete",
)  # fmt: skip
SOURCES = ("library", "guard", "server")


class Database:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.name = os.fspath(path)
        self._path = os.path.abspath(self.name)  # never `:memory:`, and unmoved by `chdir`
        self._lock = threading.Lock()
        self._writer: sqlite3.Connection | None = None
        self._owner = 0  # the process that opened it
        self._files: dict[str, os.stat_result] = {}  # that it opened

    def add(self, decisions: Sequence[Decision]) -> None:
        """Returns only once they are on disk, in the file that has the log's name."""
        rows = [[_stored(name, getattr(decision, name)) for name in _COLUMNS] for decision in decisions]
        insert = f"INSERT INTO decisions ({', '.join(_COLUMNS)}) VALUES ({', '.join('?' * len(_COLUMNS))})"
        with self._lock:
            try:
                writer = self._connected()
                with writer:
                    writer.execute("BEGIN IMMEDIATE")
                    writer.executemany(insert, rows)
                if self._has_moved():
                    raise OSError("the file, or its -wal, was moved or replaced")
            except sqlite3.IntegrityError:
                raise error("log", f"`{self.name}` has a decision with this id already") from None
            except (sqlite3.Error, OSError, ValueError) as problem:
                self._disconnect()
                raise self._failure("write", problem) from None

    def select(
        self, where: Sequence[str], values: Sequence[object], newest_first: bool
    ) -> Iterator[Decision]:
        """Page by page, so that a slow reader holds up no writer. Later additions are not seen."""
        try:
            with closing(sqlite3.connect(self._reading_uri(), timeout=_BUSY_SECONDS, uri=True)) as reader:
                if self._is_new(reader):
                    return
                first = 0
                (last,) = reader.execute("SELECT coalesce(max(number), 0) FROM decisions").fetchone()
                query = (
                    f"SELECT number, {', '.join(_COLUMNS)} FROM decisions"
                    f" WHERE {' AND '.join(['number BETWEEN ? AND ?', *where])}"
                    f" ORDER BY number {'DESC' if newest_first else ''} LIMIT {_PAGE}"
                )
                while rows := reader.execute(query, [first, last, *map(_text, values)]).fetchall():
                    yield from (_decision(row[1:]) for row in rows)
                    first, last = (first, rows[-1][0] - 1) if newest_first else (rows[-1][0] + 1, last)
        except (sqlite3.Error, OSError, ValueError) as problem:
            raise self._failure("read", problem) from None

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    def _wal(self) -> str:
        return os.path.realpath(self._path) + "-wal"

    def _reading_uri(self) -> str:
        """Otherwise SQLite makes side files, which fails on read-only media and can lock the owner out."""
        at_rest = not os.path.exists(self._wal()) and not (
            os.access(self._path, os.W_OK) and os.access(os.path.dirname(self._wal()), os.W_OK)
        )
        return f"{Path(self._path).as_uri()}?mode=ro{'&immutable=1' * at_rest}"

    def _has_moved(self) -> bool:
        try:
            return not all(os.path.samestat(os.stat(path), opened) for path, opened in self._files.items())
        except OSError:
            return True

    def _connected(self) -> sqlite3.Connection:
        if self._writer is not None and self._owner == os.getpid():
            if not os.access(self._path, os.W_OK):
                raise OSError("the file is gone, or is read-only")
            return self._writer
        if self._writer is not None:  # closing a parent's connection would release its locks
            _INHERITED.append(self._writer)
            self._writer = None
        with suppress(FileExistsError):  # facts are often personal, so a new log is its owner's alone
            os.close(os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
        writer = sqlite3.connect(
            self._path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            self._prepare(writer)
            self._files = {path: os.stat(path) for path in (self._path, self._wal()) if os.path.exists(path)}
        except BaseException:
            writer.close()
            raise
        self._writer, self._owner = writer, os.getpid()
        return writer

    def _prepare(self, writer: sqlite3.Connection) -> None:
        writer.execute("PRAGMA synchronous = FULL")
        # On macOS, a plain fsync leaves the data in the drive's cache.
        writer.execute("PRAGMA fullfsync = ON")
        with writer:
            writer.execute("BEGIN IMMEDIATE")
            if self._is_new(writer):
                for statement in (files(__package__) / "schema.sql").read_text("utf-8").split(";"):
                    writer.execute(statement)
                writer.execute(f"PRAGMA application_id = {_APPLICATION}")
                writer.execute(f"PRAGMA user_version = {_FORMAT}")
        with suppress(sqlite3.OperationalError):  # another process is doing the same; either mode is safe
            writer.execute("PRAGMA journal_mode = WAL")
        self._is_new(writer)  # a read opens the -wal

    def _is_new(self, connection: sqlite3.Connection) -> bool:
        application, version, tables = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if application != _APPLICATION and (application or tables):
            raise error("log", f"`{self.name}` is a database, but not a decision log")
        if application and version > _FORMAT:
            message = f"`{self.name}` has format {version}, and this version reads only {_FORMAT}"
            raise error("format", message, advice="upgrade asppolicy")
        return not application

    def _disconnect(self) -> None:
        if self._writer is not None and self._owner == os.getpid():
            with suppress(sqlite3.Error):
                if self._has_moved():  # SQLite would leave the latest decisions behind in the -wal
                    self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            with suppress(sqlite3.Error):
                self._writer.close()
            self._writer = None

    def _failure(self, verb: str, problem: Exception) -> PolicyError:
        cause = getattr(problem, "strerror", None) or str(problem)
        if verb == "read" and not os.path.exists(self._path):
            cause = "there is no such file"
        elif os.path.isdir(self._path):
            cause = "it is a folder"
        return error("log", f"cannot {verb} the decision log `{self.name}`: {cause[:1].lower()}{cause[1:]}")


def _stored(name: str, value: object) -> object:
    return json.dumps(value, allow_nan=False) if name in _JSON else _text(value)


def _text(value: object) -> object:
    return value.encode("utf-8", "backslashreplace").decode() if isinstance(value, str) else value


def _decision(row: Sequence[str]) -> Decision:
    data: dict[str, Any] = {
        name: json.loads(value) if name in _JSON else value for name, value in zip(_COLUMNS, row, strict=True)
    }
    data["redacted"] = tuple(data["redacted"])
    return Decision(**data)


@dataclass(frozen=True, kw_only=True)
class Filter:
    id: str | None = None
    name: str | None = None  # the policy's
    digest: str | None = None  # or the start of one
    source: str | None = None
    verdict: str | None = None
    claim: str | None = None
    tool: str | None = None
    rule: str | None = None  # one that the result cites
    facts: Mapping[str, object] | None = None
    since: date | str | None = None
    until: date | str | None = None  # exclusive

    def apply(self, database: Database, newest_first: bool) -> Iterator[Decision]:
        if self.verdict not in (None, *VERDICTS):
            raise error("usage", f"no decision has the verdict {self.verdict!r}", advice=", ".join(VERDICTS))
        if self.source not in (None, *SOURCES):
            raise error("usage", f"no decision has the source {self.source!r}", advice=", ".join(SOURCES))
        tests = {
            "id = ?": self.id,
            "policy = ?": self.name,
            "instr(digest, ?) = 1": self.digest and "sha256:" + self.digest.removeprefix("sha256:"),
            "source = ?": self.source,
            "verdict = ?": self.verdict if self.verdict is None else str(self.verdict),
            "claim = ?": self.claim,
            "time >= ?": _moment(self.since),
            "time < ?": _moment(self.until),
        }
        used = {test: value for test, value in tests.items() if value is not None}
        return (
            found
            for found in database.select(list(used), list(used.values()), newest_first)
            if self._fits(found)
        )

    def _fits(self, decision: Decision) -> bool:
        result = decision.result.get("conflict") or decision.result.get("result") or decision.result
        return (
            self.tool in (None, decision.request.get("tool"))
            and self.rule in (None, *(rule["name"] for rule in result.get("rules", ())))
            and all(
                _same(decision.facts.get(name), loggable(value)) for name, value in (self.facts or {}).items()
            )
        )


def _same(stored: Any, wanted: Any) -> bool:
    """With no policy at hand, types are unknown: so `2500` finds "2500.00", and `yes` finds true."""
    if isinstance(stored, list) and not isinstance(wanted, list):
        return wanted in stored
    if isinstance(stored, bool):
        return str(wanted).lower() in (("true", "yes") if stored else ("false", "no"))
    if stored == wanted:
        return not isinstance(wanted, bool)
    try:
        return (isinstance(stored, int) or "." in str(stored)) and Decimal(str(stored)) == Decimal(
            str(wanted)
        )
    except InvalidOperation:
        return False


def _moment(value: date | str | None) -> str | None:
    """A time with no offset, and a date, are in UTC."""
    if value is None:
        return None
    try:
        moment = datetime.fromisoformat(value) if isinstance(value, str) else value
        moment = moment if isinstance(moment, datetime) else datetime.combine(moment, time())
        return timestamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, TypeError, OverflowError):
        advice = "write it as 2026-01-31, or as 2026-01-31T09:00:00Z"
        raise error("usage", f"{value!r} is not a date or a time", advice=advice) from None


def filter_of(where: Mapping[str, Any]) -> Filter:
    known = [field.name for field in fields(Filter)]
    if unknown := [key for key in where if key not in known]:
        raise error(
            "usage", f"decisions cannot be searched by `{unknown[0]}`", advice=f"use {', '.join(known)}"
        )
    return Filter(**where)
