"""Gathers a policy's errors and warnings, so that they are all reported at once."""

from __future__ import annotations

import re

from asp_policy._base.errors import Diagnostic, Fix, PolicyError, Span
from asp_policy._base.limits import Budget

MOST_SHOWN = 50


class Problems:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.files: list[str] = []  # in the order of reading, which orders the report
        self._errors: dict[Diagnostic, None] = {}
        self._warnings: dict[Diagnostic, None] = {}
        self._doubtful: set[str] = set()
        self._doubt_all = False

    def error(
        self, code: str, message: str, span: Span | None, advice: str | None = None, fix: Fix | None = None
    ) -> None:
        self.add(Diagnostic(code, message, span, advice, fix=fix))

    def warn(self, code: str, message: str, span: Span | None, advice: str | None = None) -> None:
        self.add(Diagnostic(code, message, span, advice, "warning"))

    def add(self, *diagnostics: Diagnostic) -> None:
        self.budget.check()
        for diagnostic in diagnostics:
            if diagnostic.severity == "error":
                self._errors[diagnostic] = None
            elif self.wants_warnings:
                self._warnings[diagnostic] = None
        if len(self._errors) > MOST_SHOWN:
            self.raise_errors()

    @property
    def wants_warnings(self) -> bool:
        return len(self._warnings) < MOST_SHOWN

    def doubt(self, unread: str | None) -> None:
        """Notes text that could not be read (None: a whole file), which may be what defines a name."""
        if unread is None:
            self._doubt_all = True
        else:
            self._doubtful.update(re.findall(r"[\w']+", unread[:100_000]))

    def is_doubtful(self, name: str) -> bool:
        return self._doubt_all or name.lstrip("-") in self._doubtful

    def raise_errors(self) -> None:
        if not self._errors:
            return
        errors = sorted(self._errors, key=self._place)
        if len(errors) > MOST_SHOWN:
            errors[MOST_SHOWN:] = [Diagnostic("too-many-errors", f"stopped after {MOST_SHOWN} errors")]
        raise PolicyError(*errors)

    def warnings(self) -> tuple[Diagnostic, ...]:
        return tuple(sorted(self._warnings, key=self._place))

    def _place(self, diagnostic: Diagnostic) -> tuple[int, int, int]:
        span = diagnostic.span
        if span is None or span.file not in self.files:
            return len(self.files), 0, 0
        return self.files.index(span.file), span.line, span.column


def short(text: str) -> str:
    """Users' text, cut to fit in a message."""
    return text if len(text) <= 60 else text[:57] + "..."
