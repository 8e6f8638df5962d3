"""Fills prompts from their files, and keeps users' text apart from our instructions."""

from __future__ import annotations

import hashlib
from functools import cache
from importlib.resources import files
from string import Template


def prompt(package: str | None, name: str, /, **values: object) -> str:
    """`prompts/NAME.md` of the package, with each `$name` filled in. Values are not read for more."""
    return _template(str(package), name).substitute(values).strip()


def quoted(label: str, text: str) -> str:
    """Text in a fence that it cannot close, since the fence's name holds the text's own hash."""
    data = text.encode("utf-8", "replace")
    tag = f"{label}-{hashlib.sha256(data).hexdigest()[:12]}"
    return f"<{tag}>\n{data.decode()}\n</{tag}>"


@cache
def _template(package: str, name: str) -> Template:
    return Template((files(package) / "prompts" / f"{name}.md").read_text("utf-8"))
