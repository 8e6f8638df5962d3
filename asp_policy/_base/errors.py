"""The one diagnostic type, and the errors that carry it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any, Literal, ParamSpec, TypeVar

_WIDEST_QUOTE = 160

_Params = ParamSpec("_Params")
_Result = TypeVar("_Result")
_WIDEST_VALUE = 60


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of one source line. Lines and columns count from 1, in characters."""

    file: str
    line: int
    column: int = 1
    length: int = 0
    text: str = ""  # the whole line, for quoting


@dataclass(frozen=True, slots=True)
class Fix:
    """The edits that mend a problem: each replaces a stretch of the source, which may be empty."""

    edits: tuple[tuple[Span, str], ...]
    is_safe: bool  # no verdict, output or cost can change


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """One problem in a policy, a claim or the facts."""

    code: str
    message: str
    span: Span | None = None
    advice: str | None = None
    severity: Literal["error", "warning"] = "error"
    fix: Fix | None = None

    def __str__(self) -> str:
        lines = [f"{self.severity}: {self.message}"]
        if self.span:
            lines += _quote(self.span)
        if self.advice:
            lines.append(f"  help: {self.advice}")
        return "\n".join(printable(line) for line in lines)

    def to_dict(self) -> dict[str, Any]:
        span = self.span
        return {
            "code": self.code,
            "severity": self.severity,
            "message": self.message,
            "file": span and span.file,
            "line": span and span.line,
            "column": span and span.column,
            "advice": self.advice,
        }


class PolicyError(Exception):
    """Anything that asppolicy refuses or cannot do. `diagnostics` holds every problem found."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))


class LimitError(PolicyError):
    """Time or memory ran out. Queries answer `undecided` instead; only loading raises this."""


def error(code: str, message: str, span: Span | None = None, advice: str | None = None) -> PolicyError:
    return PolicyError(Diagnostic(code, message, span, advice))


def internal_error(failure: Exception) -> PolicyError:
    return error("internal", f"internal failure: {type(failure).__name__}: {failure}")


def guarded(function: Callable[_Params, _Result]) -> Callable[_Params, _Result]:
    """Whatever goes wrong inside reaches the caller as a `PolicyError`, and so never as a verdict."""

    @wraps(function)
    def call(*args: _Params.args, **kwargs: _Params.kwargs) -> _Result:
        try:
            return function(*args, **kwargs)
        except PolicyError:
            raise
        except Exception as failure:
            raise internal_error(failure) from failure

    return call


def nearest(name: str, known: Iterable[str]) -> str | None:
    """Advice that offers the known name most like `name`, if any is like it."""
    from difflib import get_close_matches

    by_folded = {other.casefold(): other for other in known}
    matches = get_close_matches(name[:200].casefold(), by_folded, n=1)
    return f"did you mean `{by_folded[matches[0]]}`?" if matches else None


def printable(text: str) -> str:
    """Users' text with its control characters spelt out, so that it cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _quote(span: Span) -> list[str]:
    lines = [f"  {span.file}:{span.line}:{span.column}"]
    if span.text:
        start = max(0, span.column - 1 - _WIDEST_QUOTE // 2) if len(span.text) > _WIDEST_QUOTE else 0
        text = span.text[start : start + _WIDEST_QUOTE].replace("\t", " ")
        offset = span.column - 1 - start
        marked = printable(text[offset : offset + span.length])
        lines.append(f"  {span.line} | {text}")
        indent = " " * len(printable(text[:offset]))
        lines.append(f"  {' ' * len(str(span.line))} | {indent}{'^' * max(1, len(marked))}")
    return lines


def shorten(text: str) -> str:
    return text if len(text) <= _WIDEST_VALUE else f"{text[:_WIDEST_VALUE]}..."


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Goes around the import of a library that comes with that extra."""
    try:
        yield
    except ImportError as problem:
        library = (problem.name or "a library").partition(".")[0]
        if library == "asp_policy":  # a fault of ours, which installing would not mend
            raise
        advice = f'in asppolicy\'s folder, run `pip install ".[{extra}]"`'
        raise error(
            "not-installed", f"this needs `{library}`, which is not installed", advice=advice
        ) from None
