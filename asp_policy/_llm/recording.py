"""Replies on disk, one JSON object a line, so that a run can be resumed or replayed."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from asp_policy._base.errors import PolicyError, Span, error
from asp_policy._base.files import cannot_write
from asp_policy._base.limits import Budget
from asp_policy._llm.requests import Completion, Ending, Usage
from asp_policy._model.records import FORMAT, Document, Part

_LINE_START = b'{"format": '


@dataclass(frozen=True, slots=True)
class _Entry:
    key: str
    model: str
    reply: str
    ending: Ending
    detail: str = ""


class Recording:
    """Holds a hash of each request, and not its text. Lines are only ever added."""

    def __init__(self, path: str | os.PathLike[str], must_exist: bool) -> None:
        self.path = os.fspath(path)
        self.models: list[str] = []
        self._replies: dict[str, list[Completion]] = {}
        self._lock = threading.Lock()
        try:
            with open(self.path, "rb") as file:
                lines = file.read().removeprefix(b"\xef\xbb\xbf").split(b"\n")
        except (OSError, ValueError) as problem:
            if must_exist or not isinstance(problem, FileNotFoundError):
                cause = getattr(problem, "strerror", None) or str(problem)
                raise error("file", f"cannot read the recording `{self.path}`: {cause.lower()}") from None
            lines = []
        for number, line in enumerate(lines, 1):
            if entry := self._read(line.strip(), number):
                completion = Completion(entry.reply, entry.ending, Usage(replayed=1), entry.detail)
                self._keep(entry.key, entry.model, completion)

    def replies(self, key: str) -> list[Completion]:
        """The latest first."""
        with self._lock:
            return self._replies.get(key, [])[::-1]

    def __iter__(self) -> Iterator[str]:
        """The keys of the requests."""
        with self._lock:
            return iter(list(self._replies))

    def prepare(self) -> None:
        """Finds out that the file cannot be written before a reply is paid for."""
        self._append(b"")

    def add(self, key: str, model: str, task: str, completion: Completion) -> None:
        line = {"format": FORMAT, "key": key, "model": model, "task": task, "ending": completion.ending}
        line |= {"usage": completion.usage.to_dict(), "reply": completion.text}
        if completion.detail:
            line["detail"] = completion.detail
        with self._lock:
            self._append(json.dumps(line).encode() + b"\n")
            self._keep(key, model, completion)

    def _keep(self, key: str, model: str, completion: Completion) -> None:
        self._replies.setdefault(key, []).append(completion)
        if model not in self.models:
            self.models.append(model)

    def _append(self, data: bytes) -> None:
        try:
            os.makedirs(os.path.dirname(self.path) or ".", exist_ok=True)
            # Replies quote personal data, so a new file is its owner's alone.
            with open(self.path, "a+b", opener=partial(os.open, mode=0o600)) as file:
                if data and file.tell():
                    file.seek(-1, os.SEEK_END)
                    data = data if file.read(1) == b"\n" else b"\n" + data
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        except OSError as problem:
            raise cannot_write(self.path, problem) from None

    def _read(self, line: bytes, number: int) -> _Entry | None:
        try:
            data: Any = json.loads(line)
        except (ValueError, RecursionError):
            if _LINE_START.startswith(line[: len(_LINE_START)]):  # blank, or torn as a run was killed
                return None
            data = None
        document = Document(self.path, "a recorded reply", Budget(), by_program=True)
        try:
            return Part(data, document).versioned().read(_Entry)
        except PolicyError as problem:
            cause, span = problem.diagnostics[0], Span(self.path, number)
            if cause.advice == "upgrade asppolicy":
                raise error("format", cause.message, span, cause.advice) from None
            detail = (
                ": " + cause.message.removeprefix(f"in `{self.path}`, ") if isinstance(data, dict) else ""
            )
            message = f"this line is not a recorded reply{detail}"
            raise error("recording", message, span, "is it the right file?") from None
