"""Replies on disk, one JSON object a line, so that a run can be resumed or replayed."""

from __future__ import annotations

import json
import os
import threading
from dataclasses import dataclass
from functools import partial
from typing import Any, get_args

from asp_policy._base.errors import Span, error
from asp_policy._base.files import cannot_write
from asp_policy._llm.requests import Completion, Ending, Usage

FORMAT = 1
_LINE_START = b'{"format": '


@dataclass(frozen=True, slots=True)
class _Entry:
    key: str
    model: str
    completion: Completion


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
                self._keep(entry)

    def replies(self, key: str) -> list[Completion]:
        """The latest first."""
        with self._lock:
            return self._replies.get(key, [])[::-1]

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
            self._keep(_Entry(key, model, completion))

    def _keep(self, entry: _Entry) -> None:
        self._replies.setdefault(entry.key, []).append(entry.completion)
        if entry.model not in self.models:
            self.models.append(entry.model)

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
        span = Span(self.path, number)
        if isinstance(data, dict) and type(data.get("format")) is int and data["format"] > FORMAT:
            message = f"the recording has format {data['format']}, and this version reads only {FORMAT}"
            raise error("format", message, span, "upgrade asppolicy")
        if (
            not isinstance(data, dict)
            or not all(isinstance(data.get(name), str) for name in ("key", "model", "reply"))
            or data.get("ending") not in get_args(Ending)
        ):
            raise error("recording", "this line is not a recorded reply", span, "is it the right file?")
        completion = Completion(data["reply"], data["ending"], Usage(replayed=1), str(data.get("detail", "")))
        return _Entry(data["key"], data["model"], completion)
