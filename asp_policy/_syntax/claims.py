"""Parses a claim into a tree, and words what is wrong with one that does not parse."""

from __future__ import annotations

import re
import threading

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from asp_policy._base.errors import PolicyError, error, shorten
from asp_policy._base.files import span_at
from asp_policy._base.limits import MAX_NESTING
from asp_policy._syntax.grammars import build_parser

# The first pattern that matches where parsing stopped gives the advice.
_ADVICE = (
    (r"&", "write `and`"),
    (r"\|", "write `or`"),
    (r"=>|->|(?<==)>", "write `implies`, or `>=` for at least"),
    (r"(?<=[=!])=", "write `=` or `!=`"),
    (r"(?<=<)>|≠", "write `!=`"),
    (r"[≤≥]|(?<==)<", "write `<=` or `>=`"),
    (r"[!~¬](?!=)", "write `not`"),
    (r"['“”„‘’]", 'put text in straight double quotes: "'),
    (r'"(?:[^"\\\n]|\\.)*+(?!")', "close the quotes"),
    (r"(?<=[0-9]),[0-9]", "a comma in a number is ambiguous: write it like 1234.56"),
    (r"[$€£%]", "write the number alone, like 1234.56"),
    (r"not\s+in\b", "write `not name in (a, b)`"),
    (r"(?=[AOIN])(?i:and|or|implies|in|not)\b", "keywords are in lower case"),
    (r"[<>=]|!=", "a comparison is `name OP value`; join two with `and`"),
    (r"[-+*/]", "a claim has no arithmetic; compute the number in a rule, as an output"),
    (r"\[", "use round brackets"),
    (r"(?<=\bin )\w", "write `name in (a, b)`, or `name(member)` to test a set"),
    (r"\.\s*$", "leave out the full stop"),
    (r"[\w,;]", "join the parts with `and`, `or` or `implies`"),
)

_lock = threading.Lock()
_parser: Lark | None = None


def parse_tree(text: str, file: str) -> Tree[Token]:
    _check_brackets(text, file)
    try:
        return _shared_parser().parse(text)
    except UnexpectedInput as problem:
        raise _syntax_error(text, file, problem) from None


def _shared_parser() -> Lark:
    global _parser
    with _lock:
        if _parser is None:
            _parser = build_parser("claims")
        return _parser


def _check_brackets(text: str, file: str) -> None:
    depth = 0
    for match in re.finditer(r'"(?:[^"\\\n]|\\.)*+"?|[()]', text):
        depth += (match[0] == "(") - (match[0] == ")")
        if depth > MAX_NESTING:
            message = f"brackets are nested more than {MAX_NESTING} deep"
            raise error("too-deep", message, span_at(text, match.start(), file))


def _syntax_error(text: str, file: str, problem: UnexpectedInput) -> PolicyError:
    what = "the claim" if file == "claim" else f"`{file}`"
    if isinstance(problem, UnexpectedToken) and problem.token.type == "$END":
        unclosed = text.count("(") > text.count(")")
        span = span_at(text, len(text.rstrip()), file)
        return error("syntax", f"{what} ends too soon", span, "close the bracket" if unclosed else None)
    start = problem.pos_in_stream or 0
    found = str(problem.token) if isinstance(problem, UnexpectedToken) else text[start]
    advice = next((advice for pattern, advice in _ADVICE if re.compile(pattern).match(text, start)), None)
    message = f"`{shorten(found)}` is not expected here in {what}"
    return error("syntax", message, span_at(text, start, file, len(found)), advice)
