"""Changes to several files, which are made together or not at all."""

from __future__ import annotations

import os
from contextlib import ExitStack, suppress

from asp_policy._base.errors import PolicyError, error
from asp_policy._base.files import cannot_write, decode, read_file, replacing, write_file
from asp_policy._base.limits import MAX_FACTS_BYTES, Budget


class Edits:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._old: dict[str, bytes | None] = {}
        self._new: dict[str, str] = {}

    def original(self, path: str) -> str:
        """Empty where there is no such file."""
        if path not in self._old:
            if os.path.lexists(path):
                read_file(path, MAX_FACTS_BYTES, self._budget)  # which refuses what is not a file of text
            self._old[path] = _bytes_of(path)
        return decode(self._old[path] or b"", path)

    def text(self, path: str) -> str:
        return self._new[path] if path in self._new else self.original(path)

    def put(self, path: str, text: str) -> None:
        if text == self.original(path):
            self._new.pop(path, None)
        else:
            self._new[path] = text

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(self._new)

    def commit(self) -> None:
        """All is written in full before any file is replaced. They are replaced in the order of `paths`."""
        try:
            with ExitStack() as staged:
                for path in reversed(self._new):
                    self._stage(path, staged.enter_context(replacing(path)))
                for path, old in self._old.items():
                    if _bytes_of(path) != old:
                        raise error("file", f"`{path}` was changed meanwhile", advice="run the command again")
        except BaseException:
            self._undo()
            raise

    def _encoded(self, path: str) -> bytes:
        newline = "\r\n" if b"\r\n" in (self._old[path] or b"").replace(b"\0", b"") else "\n"
        return self._new[path].replace("\n", newline).encode("utf-8", "backslashreplace")

    def _stage(self, path: str, draft: str) -> None:
        try:
            with open(draft, "wb") as file:
                file.write(self._encoded(path))
        except OSError as problem:
            raise cannot_write(path, problem) from None

    def _undo(self) -> None:
        for path in self._new:
            with suppress(OSError, PolicyError):
                if _bytes_of(path) != self._encoded(path):
                    continue
                if (old := self._old[path]) is None:
                    os.unlink(path)
                else:
                    write_file(path, old)


def _bytes_of(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return None
