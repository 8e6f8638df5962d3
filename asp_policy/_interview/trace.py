"""The record of an interview, and the file that it is kept in."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, fields
from decimal import Decimal
from typing import Any

from asp_policy._base.errors import LimitError, PolicyError, error
from asp_policy._base.files import as_path, read_file, to_json, write_file
from asp_policy._base.limits import MAX_FACTS_BYTES, Budget
from asp_policy._base.results import Record
from asp_policy._model.model import NONE
from asp_policy._syntax.json_data import parse_json

FORMAT = 1
_KIND = "interview trace"


@dataclass(frozen=True, slots=True)
class Entry(Record):
    """One question with its answer. The value is written as in a file of facts.

    None is unknown, unless `none` is true: then the answer was that there is none.
    """

    name: str
    value: Any
    question: str | None = None
    context: str | None = None
    source: str | None = None
    evidence: str | None = None
    note: str | None = None
    none: bool | None = None

    _optional = ("none",)

    @property
    def answer(self) -> Any:
        """As an oracle would give it."""
        return NONE if self.none else self.value


@dataclass(frozen=True, slots=True)
class Trace(Record):
    policy: dict[str, Any]  # its name and digest
    claim: str | None = None
    given: str | None = None
    facts: dict[str, Any] = field(default_factory=dict)  # those known before the first question
    complete: bool = False
    costs: dict[str, Any] = field(default_factory=dict)
    likelihoods: dict[str, Any] = field(default_factory=dict)
    policy_context: str | None = None  # with `members`, what the questions were asked under
    members: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of each enum and set that was asked
    asked: tuple[Entry, ...] = ()
    withdrawn: tuple[Entry, ...] = ()  # answers that were changed, taken back, or outdated by a new policy
    fired: tuple[str, ...] = ()  # the rules, paths and defines that surely apply
    result: dict[str, Any] | None = None  # of `check` or `decide`, once nothing is left to ask
    # The `policy`, `fired` and `result` of earlier versions.
    superseded: tuple[Any, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {"kind": _KIND, "format": FORMAT, **Record.to_dict(self)}


def read_trace(path: str | os.PathLike[str], budget: Budget) -> Trace:
    file = os.fspath(path)
    return parse_trace(read_file(file, MAX_FACTS_BYTES, budget), file, budget)


def parse_trace(text: str, file: str, budget: Budget) -> Trace:
    from asp_policy._model.records import open_record

    data = _plain(parse_json(text, file, budget)) if text.lstrip().startswith("{") else None
    if not isinstance(data, dict) or data.get("kind") != _KIND:
        advice = "`asppolicy interview POLICY --trace FILE` writes one, if FILE does not exist yet"
        raise error("bad-trace", f"`{file}` is not the trace of an interview", advice=advice)
    version = data.get("format")
    if type(version) is not int or version < 1:
        raise _damaged(file, "format")
    if version > FORMAT:
        message = f"`{file}` is a trace in format {version}, and this version reads only format {FORMAT}"
        raise error("bad-trace", message, advice="upgrade asppolicy")
    parts = {part.name: data[part.name] for part in fields(Trace) if part.name in data}
    try:
        trace = open_record(file, "a trace", budget, {"format": FORMAT, **parts}).read(Trace)
    except LimitError:
        raise
    except PolicyError as problem:
        raise error("bad-trace", f"the trace is damaged: {problem.diagnostics[0].message}") from None
    # No person writes a trace, so nothing in it may be left out, or spelt in another way.
    for key, value in Record.to_dict(trace).items():
        if key not in parts or parts[key] != value:
            raise _damaged(file, key)
    for key in "name", "digest":
        if not isinstance(trace.policy.get(key), str):
            raise _damaged(file, f"policy.{key}")
    if len({entry.name for entry in trace.asked}) < len(trace.asked):
        raise error("bad-trace", f"the trace `{file}` is damaged: it answers one question twice")
    return trace


def _damaged(file: str, key: str) -> PolicyError:
    return error("bad-trace", f"the trace `{file}` is damaged: `{key}` is missing, or of the wrong type")


def _plain(data: object) -> Any:
    """The parser gives exact decimals, which JSON can hold only as text."""
    if isinstance(data, dict):
        return {key: _plain(value) for key, value in data.items()}
    if isinstance(data, list):
        return [_plain(item) for item in data]
    return str(data) if isinstance(data, Decimal) else data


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
