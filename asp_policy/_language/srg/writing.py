"""Writes srg-lang. Texts are escaped; names and expressions are written as they are given."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from asp_policy._language.srg.graph import Data, Expression, Notes, Step

_ID = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\\": r"\\", '"': r"\""}
_NO_NOTES = Notes()


def write_string(text: str) -> str:
    """On one line. Half of a character, which no file can hold, becomes U+FFFD."""
    return '"' + "".join([_ESCAPES.get(c) or (c if c.isprintable() else _escaped(c)) for c in text]) + '"'


def _escaped(character: str) -> str:
    code = 0xFFFD if "\ud800" <= character <= "\udfff" else ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def write_data(value: Data) -> str:
    if isinstance(value, str):
        return write_string(value)
    if isinstance(value, int):
        return str(value).lower()
    if isinstance(value, tuple):
        return f"[{', '.join(map(write_data, value))}]"
    if isinstance(value, Mapping):
        entries = [f"{k if _ID.fullmatch(k) else write_string(k)}: {write_data(v)}" for k, v in value.items()]
        return f"{{{', '.join(entries)}}}"
    return f"{value:f}"


def write_notes(notes: Notes) -> list[str]:
    """A line for each property."""
    texts = {"label": notes.label, "doc": notes.doc, "context": notes.context}
    lines = [f"{word}: {write_string(text)}" for word, text in texts.items() if text is not None]
    if notes.cites:
        lines.append(f"cite: [{', '.join(notes.cites)}]")
    if notes.metadata is not None:
        lines.append(f"metadata: {write_data(notes.metadata)}")
    return lines


def write_citation(name: str, fields: Mapping[str, Data], notes: Notes = _NO_NOTES) -> str:
    return _declaration("citation", name, write_data(fields), notes)


def write_predicate(name: str, question: str, notes: Notes = _NO_NOTES) -> str:
    return _declaration("predicate", name, write_string(question), notes)


def write_outcome(name: str, meaning: str, notes: Notes = _NO_NOTES) -> str:
    return _declaration("outcome", name, write_string(meaning), notes)


def write_define(name: str, expression: Expression, notes: Notes = _NO_NOTES) -> str:
    return _declaration("define", name, str(expression), notes)


def write_path(name: str, steps: Iterable[Step], outcome: str, notes: Notes = _NO_NOTES) -> str:
    return _declaration("path", name, f"{' '.join(map(str, steps)) or 'root =>'} {outcome}", notes)


def _declaration(keyword: str, name: str, body: str, notes: Notes) -> str:
    return "\n  ".join([f"{keyword} {name}: {body}", *write_notes(notes)])
