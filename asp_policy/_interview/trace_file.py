"""The file that an interview keeps its trace in."""

from __future__ import annotations

import os

from asp_policy._base.errors import error
from asp_policy._base.files import as_path, read_file, to_json, write_file
from asp_policy._base.limits import MAX_FACTS_BYTES, Budget
from asp_policy._interview.trace import Trace, parse_trace


class TraceFile:
    """It replaces only what it last read or wrote, so that no other interview's answers are lost."""

    def __init__(self, path: object) -> None:
        self.name = as_path(path, "a trace's path")
        self.path = os.path.abspath(self.name)  # the program may change its folder
        self._seen = ""

    def read(self, budget: Budget) -> Trace | None:
        """None if there is no file, or an empty one such as `mktemp` makes."""
        self._seen = self._text()
        return parse_trace(self._seen, self.name, budget) if self._seen else None

    def write(self, trace: Trace) -> None:
        found = self._text()
        text = to_json(trace.to_dict()).encode("utf-8", "backslashreplace").decode()
        if found and text in (found, self._seen):  # there is nothing new to store
            self._seen = text
            return
        if found and found != self._seen:
            cause = "something else has written to it since" if self._seen else "it exists already"
            advice = "resume from it, or save to another file"
            raise error("file", f"will not overwrite `{self.name}`: {cause}", advice=advice)
        write_file(self.path, text, private=True)
        self._seen = text

    def _text(self) -> str:
        return read_file(self.path, MAX_FACTS_BYTES) if os.path.isfile(self.path) else ""
