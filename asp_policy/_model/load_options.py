"""What a policy is loaded with, beside its text: folders to include from, and values for its constants."""

from __future__ import annotations

import os
import re
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from hashlib import sha256

from asp_policy._base.errors import PolicyError, error, nearest, shorten
from asp_policy._base.files import as_path
from asp_policy._syntax.problems import Problems
from asp_policy._syntax.source import STRING, Code, Source, scan
from asp_policy._syntax.spelling import show
from asp_policy._syntax.statements import Definition, Parsed, Parser


@dataclass(frozen=True, slots=True)
class LoadOptions:
    include_path: tuple[str, ...] = ()
    constants: tuple[tuple[str, str], ...] = ()  # each name with the text of its value, sorted

    def digest(self, of_text: str) -> str:
        """A policy with other constants is another policy. No UTF-8 text starts with the byte 255."""
        if not self.constants:
            return of_text
        return "sha256:" + sha256(b"\xff" + ascii((of_text, self.constants)).encode()).hexdigest()


PLAIN = LoadOptions()


def load_options(include_path: object, const: object) -> LoadOptions:
    """From a user's arguments."""
    folders = [include_path] if isinstance(include_path, str | os.PathLike) else include_path or ()
    if not isinstance(folders, Iterable):
        raise error("usage", f"`include_path` must be a list of folders, not {type(folders).__name__}")
    paths = tuple(as_path(folder, "a folder to include from") for folder in folders)
    for path in paths:
        if not os.path.isdir(path):
            raise error("file", f"cannot include from `{path}`: there is no such folder")
    const = {} if const is None else const
    if not isinstance(const, Mapping) or not all(isinstance(name, str) for name in const):
        raise error("usage", "`const` must map the names of constants to their values")
    return LoadOptions(paths, tuple(sorted((name, _spelt(name, value)) for name, value in const.items())))


def _spelt(name: str, value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime):
        return f'@datetime("{value.isoformat()}")'
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, int | float | Decimal) and (number := Decimal(str(value))).is_finite():
        text = f"{number:f}"
        return text + "0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else text  # only text is ambiguous
    message = (
        f"the constant `{shorten(name)}` must be given a number, a date or text, not {shorten(repr(value))}"
    )
    raise error("const", message)


def refuse_unknown(options: LoadOptions, known: Mapping[str, object]) -> None:
    for name, _ in options.constants:
        if name not in known:
            listed = ", ".join(f"`{other}`" for other in list(known)[:10])
            advice = nearest(name, known) or (f"its constants are {listed}" if known else "it has none")
            raise error("const", f"the policy has no `#const {shorten(name)}`", advice=advice)


def overrides(
    options: LoadOptions, texts: Container[str], parser: Parser, problems: Problems
) -> dict[str, tuple[Parsed, Definition]]:
    """Each value, read as its `#const` would be. The constants in `texts` are strings, and need no quotes."""
    found = {}
    for name, value in options.constants:
        if name in texts and not re.fullmatch(STRING, value):
            value = show(value)
        line, own = f"#const {name} = {value}.", Problems(problems.budget)
        pieces = list(scan(Source("--const", line), own))
        own.raise_errors()
        if len(pieces) != 1 or not isinstance(pieces[0], Code) or pieces[0].text != line:
            raise _not_a_value(name, value)
        parsed = parser.parse(pieces[0])
        if not isinstance(definition := parsed.forms[0], Definition):
            raise _not_a_value(name, value)
        found[name] = parsed, definition
    return found


def _not_a_value(name: str, value: str) -> PolicyError:
    advice = 'write one as a rule would: 5, 19.99, 2026-01-31, gold or "text"'
    return error("const", f"`{shorten(value)}` is not a value for the constant `{name}`", advice=advice)
