"""Tells a person at a terminal what a long run is doing."""

from __future__ import annotations

import shutil
import sys
from contextlib import suppress
from time import monotonic

import click

_QUIET_SECONDS = 1.0  # a run that is shorter shows nothing
_REDRAW_SECONDS = 0.1


class StatusLine:
    """One line of standard error, which is redrawn, and wiped at the end. A pipe or a file gets nothing."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._due = monotonic() + _QUIET_SECONDS
        self._shown = ""

    def __enter__(self) -> StatusLine:
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown:
            self._draw("")

    def __call__(self, text: str) -> None:
        if self._is_terminal and monotonic() >= self._due:
            self._due = monotonic() + _REDRAW_SECONDS
            self._draw(text[: shutil.get_terminal_size().columns - 1])

    def _draw(self, text: str) -> None:
        with suppress(OSError, UnicodeError):
            click.echo(f"\r{text:<{len(self._shown)}}\r", err=True, nl=False)
        self._shown = text
