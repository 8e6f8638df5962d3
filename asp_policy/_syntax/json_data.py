"""Parses a JSON file of facts: numbers exactly, no key twice, and within the limits."""

from __future__ import annotations

import json
import re
from decimal import Decimal, InvalidOperation

from asp_policy._base.errors import PolicyError, Span, error, shorten
from asp_policy._base.files import span_at
from asp_policy._base.limits import MAX_DIGITS, MAX_NESTING, Budget

MAX_VALUES = 5_000_000  # in one file of facts

_STRING = r'"(?:[^"\\]++|\\.)*+"'
# Bounded, so that the clock is read between matches.
_UP_TO_A_BRACKET = rf'(?s)(?:[^"\[\]{{}}]++|{_STRING}){{0,1000}}+([\[\]{{}}]|(?!{_STRING})")?'
_KEY_OR_BRACE = rf"(?s)({_STRING})(\s*+:)?|[{{}}]"


class _RepeatedKey(Exception):
    pass


def parse_json(text: str, file: str, budget: Budget) -> object:
    def read_object(pairs: list[tuple[str, object]]) -> dict[str, object]:
        budget.check()
        fields = dict(pairs)
        if len(fields) < len(pairs):
            raise _RepeatedKey
        return fields

    def read_int(digits: str) -> int | Decimal:
        budget.check()
        return int(digits) if len(digits) <= MAX_DIGITS else Decimal(digits)

    def read_decimal(digits: str) -> Decimal:
        budget.check()
        try:
            return Decimal(digits)
        except InvalidOperation:
            message = f"the number {shorten(digits)} has more than {MAX_DIGITS} digits"
            raise error("bad-facts", message, span_at(text, text.find(digits), file, len(digits))) from None

    _check_size(text, file, budget)
    try:
        return json.loads(text, object_pairs_hook=read_object, parse_int=read_int, parse_float=read_decimal)
    except _RepeatedKey:
        raise _find_repeated_key(text, file, budget) from None
    except json.JSONDecodeError as problem:
        raise _syntax_error(text, file, problem) from None


def repeated_key(key: str, first_line: int, span: Span) -> PolicyError:
    message = f"`{shorten(key)}` is a duplicate key: it is given twice, first on line {first_line}"
    return error("duplicate-key", message, span, "keep only the one that is right")


def too_deep(span: Span) -> PolicyError:
    return error("too-deep", f"the facts are nested more than {MAX_NESTING} deep", span)


def too_many_values(file: str) -> PolicyError:
    return error("too-large", f"`{file}` is too large: the limit is {MAX_VALUES:,} values")


def _check_size(text: str, file: str, budget: Budget) -> None:
    """The parser recurses, and cannot be interrupted within a list, so both are bounded beforehand."""
    if text.count(",") > MAX_VALUES:
        raise too_many_values(file)
    if text.count("[") + text.count("{") <= MAX_NESTING:
        return
    depth = 0
    for match in re.finditer(_UP_TO_A_BRACKET, text):
        budget.check()
        if match[1] == '"':  # a string that never ends, which the parser reports
            return
        if match[1]:
            depth += 1 if match[1] in "[{" else -1
        if depth > MAX_NESTING:
            raise too_deep(span_at(text, match.start(1), file))


def _find_repeated_key(text: str, file: str, budget: Budget) -> PolicyError:
    """The parser gives its hooks no positions. The text is sound as far as the repeat."""
    objects: list[dict[str, int]] = []
    for match in re.finditer(_KEY_OR_BRACE, text):
        budget.check()
        if match[0] == "{":
            objects.append({})
        elif match[0] == "}":
            objects.pop()
        elif match[2]:
            key = json.loads(match[1])
            first = objects[-1].setdefault(key, match.start())
            if first != match.start():
                span = span_at(text, match.start(), file, len(match[1]))
                return repeated_key(key, text.count("\n", 0, first) + 1, span)
    return error("duplicate-key", f"`{file}` gives a key twice")


def _syntax_error(text: str, file: str, problem: json.JSONDecodeError) -> PolicyError:
    before, rest = text[: problem.pos].rstrip(), text[problem.pos : problem.pos + 100]
    cause = problem.msg[0].lower() + problem.msg[1:].removesuffix(" at").removesuffix(" starting")
    advice = None
    if not rest:
        cause, advice = "it ends too soon", "close every bracket; the file may have been cut short"
    elif rest.startswith(("//", "/*", "#")):
        cause, advice = "JSON has no comments", "remove the comment, or write the facts in YAML"
    elif (before.endswith(",") and rest[0] in "]}") or "trailing comma" in cause:
        cause, advice = "there is a trailing comma before a closing bracket", "remove the comma"
    elif rest[0] in "“”„‘’'":
        cause, advice = f"{rest[0]} is not the quotation mark that JSON uses", 'use straight double quotes: "'
    elif rest[0].isspace() and not rest[0].isascii():
        cause, advice = "there is a no-break or other special space", "replace it with a plain space"
    elif re.match(r"(?i)(?:true|false|null|none)\b", rest) and cause == "expecting value":
        advice = "JSON spells these true, false and null"
    elif re.search(r"[0-9],?$", before[-2:]) and rest[0] in "0123456789-/":
        advice = "put a date in quotes, and write a number with no grouping or leading zero: 1234.56"
    elif "escape" in cause:
        advice = "write a backslash twice"
    elif cause == "extra data":
        cause, advice = "more follows the end of the facts", "a file holds the facts of one case"
    return error("syntax", f"this is not valid JSON: {cause}", span_at(text, problem.pos, file), advice)
