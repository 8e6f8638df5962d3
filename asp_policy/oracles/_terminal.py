"""A person at the terminal."""

from __future__ import annotations

import sys
from dataclasses import replace
from typing import TextIO

from asp_policy._base.errors import PolicyError, error, printable
from asp_policy._interview.questions import Answer, BuiltIn, GoBack, Pause, Question, typed_value
from asp_policy._interview.results import spelt
from asp_policy._model.model import NONE
from asp_policy._model.values import describe_type

_HELP = "Type an answer, or: ? (unknown), why, back, quit."
_COMMANDS = ("unknown", "why", "back", "quit", "help")
_MOST_ROWS = 10_000
_HINTS = {
    "bool": "yes or no",
    "date": "a date, as 2026-01-31",
    "datetime": "a date and time, as 2026-01-31T09:00:00Z",
    "table": "how many rows there are, or the rows as JSON",
}


class Terminal(BuiltIn):
    """Reads standard input, and writes to standard error. `quit`, or the end of the input, pauses the run."""

    _source = "terminal"
    _personal = True

    def __init__(self, *, input: TextIO | None = None, output: TextIO | None = None) -> None:
        self._input = input
        self._output = output
        self._greeted = False

    def __call__(self, question: Question) -> Answer:
        inside = question._inside
        self._introduce(question)
        while True:
            text = self._line()
            command = _command(text, question)
            if command == "unknown":
                return Answer(None)
            if command == "quit":
                raise Pause
            if command == "back" and any(entry.source == self._source for entry in inside.earlier):
                raise GoBack(self)
            if command == "back":
                self._say("There is no earlier answer of yours to go back to.")
            elif command == "why":
                self._say(inside.why())
            elif not text and inside.standing:
                return Answer(inside.standing.answer)
            elif command or not text:
                self._say(_HELP)
            else:
                try:
                    inside.read(value := _value(text, question))
                    return Answer(value)
                except PolicyError as problem:
                    self._say(str(problem))

    def _introduce(self, question: Question) -> None:
        if not self._greeted:
            self._greeted = True
            self._say("\n".join(filter(None, [question.policy_context, _HELP])))
        declared = question._inside.place.type
        hint = _HINTS.get(question.kind) or describe_type(replace(declared, optional=False))
        if question.kind in ("enum", "set") and question.options:
            hint = ("one of " if question.kind == "enum" else "[], or with commas any of ") + ", ".join(
                question.options
            )
        hint += f"; or {_word_for_none(question)}, if there is none" * question.optional
        standing = question._inside.standing
        details = [
            question.context,
            question.row and f"Known of this row: {spelt(question.row)}",
            standing and f"You answered {spelt(standing.answer)}. An empty line keeps that.",
            f"({hint})",
        ]
        self._say("\n".join(["", question.text, *(f"  {detail}" for detail in details if detail)]))

    def _say(self, text: str, end: str = "\n") -> None:
        stream = self._output or sys.stderr
        encoding = getattr(stream, "encoding", None) or "utf-8"
        text = "\n".join(map(printable, text.split("\n"))) + end
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()

    def _line(self) -> str:
        self._say("> ", end="")
        stream = self._input or sys.stdin
        line = stream.readline() if stream else ""
        if not (line and stream.isatty()):  # nothing has echoed the newline
            self._say("")
        if not line:
            raise Pause
        return line.lstrip("\ufeff").strip()


def _command(text: str, question: Question) -> str | None:
    """A member of the same name comes first, and then the command takes a slash."""
    word = text.casefold()
    if word == "?":
        return "unknown"
    if question.kind != "table" and word in map(str.casefold, question.options):
        return None
    return word.removeprefix("/") if word.removeprefix("/") in _COMMANDS else None


def _word_for_none(question: Question) -> str:
    return "null" if "none" in map(str.casefold, question.options) else "none"


def _value(text: str, question: Question) -> object:
    if question.optional and text.casefold() == _word_for_none(question):
        return NONE
    if question.kind == "table" and text.isascii() and text.isdigit():
        if len(text) > 9 or int(text) > _MOST_ROWS:
            raise error("bad-fact", f"at most {_MOST_ROWS:,} rows can be asked about one by one")
        return [{}] * int(text)
    return typed_value(question._inside.model, question.name, text)
