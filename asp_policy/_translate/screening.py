"""Lets through only whole statements, so a model's code declares nothing and reaches no other rule."""

from __future__ import annotations

import re

from asp_policy._base.errors import error
from asp_policy._base.files import normalise
from asp_policy._base.limits import Budget
from asp_policy._syntax.problems import Problems, short
from asp_policy._syntax.source import STRING, Note, Source, scan

LONGEST_CODE = 50_000

_DIRECTIVE = re.compile(r"#(?!(?:sum|count|min|max|inf|sup|true|false)\b)\s*\w*|:~")
_SRG_HEADER = re.compile(r"\s*(?:define|path)\s+(\w+)\s*:")
_SRG_STRAY = re.compile(r"(?:[A-Za-z0-9_(),\s]|!?=>)*+(.?)", re.ASCII | re.DOTALL)
_SRG_TWO_TERMS = re.compile(r"[\w)]\s+\w|\)\s*[\w(]")


def screened_lp(code: str, budget: Budget) -> str:
    """The statements, without their comments. They are put together anew from what the scanner found."""
    problems = Problems(budget)
    pieces = list(scan(Source("code", normalise(_bounded(code))), problems))
    if any(isinstance(piece, Note) for piece in pieces):
        raise error("drafted-code", "the code holds a `%@` annotation", advice="send statements only")
    problems.raise_errors()
    lines = []
    for piece in pieces:
        if found := _DIRECTIVE.search(re.sub(STRING, '""', piece.text)):
            raise error("drafted-code", f"a draft may not use `{short(found[0])}`", advice="send rules only")
        lines += [line.rstrip() for line in piece.text.split("\n") if line.strip()]
    if not lines:
        raise error("drafted-code", "the code holds no statement")
    return "\n".join(lines)


def screened_srg(code: str, name: str) -> str:
    """One expression or one path. With no colon, quote or `#` in it, it can start nothing else."""
    header = _SRG_HEADER.match(code := _bounded(code))
    if header and header[1] == name:
        code = code[header.end() :]
    advice = "send one expression or one path, with no keyword, comment or property"
    found = _SRG_STRAY.match(code)
    if found and found[1]:
        raise error("drafted-code", f"the code may not hold `{found[1]}`", advice=advice)
    code = " ".join(code.split())
    if code.count("(") != code.count(")"):
        raise error("drafted-code", "the code's brackets do not pair up")
    if not re.search(r"[\w)]$", code) or _SRG_TWO_TERMS.search(code):
        raise error("drafted-code", "the code is not one whole expression or path", advice=advice)
    return code


def _bounded(code: str) -> str:
    if len(code) > LONGEST_CODE:
        raise error("drafted-code", f"the code is longer than {LONGEST_CODE:,} characters")
    return code
