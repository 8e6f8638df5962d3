"""Gives parsed terms their meaning: texts, values and expressions. Each raises at its first mistake."""

from __future__ import annotations

import re
from collections.abc import Container
from decimal import Decimal
from typing import TYPE_CHECKING, cast, get_args

from asp_policy._errors import PolicyError, Span, error, nearest
from asp_policy._language.problems import short
from asp_policy._language.source import Source
from asp_policy._language.srg.graph import (
    COUNTING,
    RESERVED,
    Data,
    Expression,
    Operation,
    Operator,
    Reference,
)
from asp_policy._limits import MAX_DIGITS

if TYPE_CHECKING:
    from lark import Token

    from asp_policy._language.srg.parsing import Term

_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", "'": "'", '"': '"'}
_ESCAPE = re.compile(
    r"\\(?:u(?P<high>[dD][89abAB][0-9a-fA-F]{2})\\u(?P<low>[dD][c-fC-F][0-9a-fA-F]{2})"
    r"|(?P<code>u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|(?P<letter>.))",
    re.DOTALL,
)
_OTHER_WORDS = {"and": "all", "or": "any", "nor": "none", "xor": "exactly"}


class Terms:
    def __init__(self, source: Source) -> None:
        self._source = source

    def span(self, token: Token) -> Span:
        return self._source.span(token.start_pos or 0, len(token))

    def mistake(
        self, token: Token, message: str, advice: str | None = None, code: str = "syntax"
    ) -> PolicyError:
        return error(code, message, self.span(token), advice)

    def name(self, term: Term, what: str, reserved: Container[str] = RESERVED) -> Reference:
        token = term.token
        if term.kind != "WORD":
            raise self.mistake(token, f"{what} is needed here, not {_noun(term)}")
        if token in reserved:
            advice = "a path may open with `root =>`" if token == "root" else f"write `{token}(...)`"
            raise self.mistake(token, f"`{token}` is a reserved word, not {what}", advice, "reserved")
        return Reference(str(token), self.span(token))

    def text(self, term: Term, what: str) -> str:
        token = term.token
        if term.kind != "STRING":
            raise self.mistake(token, f"{what} must be a text, not {_noun(term)}", "put it in double quotes")
        if token.startswith('"""'):  # srg-lang gives such a text no escapes
            return token[3:-3].strip()
        start = (token.start_pos or 0) + 1
        return _ESCAPE.sub(lambda found: self._unescaped(found, start), token[1:-1])

    def _unescaped(self, found: re.Match[str], start: int) -> str:
        if found["high"]:
            return bytes.fromhex(found["high"] + found["low"]).decode("utf-16-be")
        if found["code"]:
            code = int(found["code"][1:], 16)
            if code <= 0x10FFFF:
                return "\ufffd" if 0xD800 <= code <= 0xDFFF else chr(code)  # half a character has no UTF-8
            message, advice = f"`{found[0]}` is not a character", None
        elif found["letter"] in _ESCAPES:
            return _ESCAPES[found["letter"]]
        else:
            message = f"`{found[0].strip()}` is not an escape"
            advice = r"write a backslash twice; the escapes are \n \r \t \\ \' \" \uXXXX \UXXXXXXXX"
        raise error("syntax", message, self._source.span(start + found.start(), len(found[0])), advice)

    def data(self, term: Term) -> Data:
        token = term.token
        if term.kind == "STRING":
            return self.text(term, "a value")
        if term.kind == "NUMBER":
            return self._number(token)
        if term.kind == "LIST":
            return tuple(map(self.data, term.parts or ()))
        if term.kind == "OBJECT":
            return self.fields(term, "a value")
        if term.kind == "WORD" and token in ("true", "false"):
            return bool(token == "true")
        advice = "a value is a text in double quotes, a number, `true`, `false`, `[...]` or `{...}`"
        raise self.mistake(token, f"`{short(token)}` is not a value", advice)

    def fields(self, term: Term, what: str) -> dict[str, Data]:
        if term.kind != "OBJECT":
            raise self.mistake(term.token, f"{what} must be `{{key: value}}`, not {_noun(term)}")
        parts, fields = term.parts or (), {}
        for key, value in zip(parts[::2], parts[1::2], strict=True):
            name = self.text(key, "a key") if key.kind == "STRING" else str(key.token)
            fields[name] = self.data(value)
        return fields

    def _number(self, token: Token) -> int | Decimal:
        if len(token) > MAX_DIGITS:
            raise self.mistake(token, f"a number may have at most {MAX_DIGITS} digits", code="too-large")
        return Decimal(token) if "." in token else int(token)

    def expression(self, term: Term) -> Expression:
        if term.kind != "CALL":
            return self.name(term, "a predicate or a define")
        word, parts, count = term.token, term.parts or (), None
        if word not in get_args(Operator):
            advice = nearest(_OTHER_WORDS.get(word.lower(), word), get_args(Operator))
            advice = advice or f"the operators are {', '.join(get_args(Operator))}"
            raise self.mistake(word, f"there is no operator `{short(word)}`", advice, "unknown-name")
        span = self.span(word)
        if word in COUNTING:
            if not parts or parts[0].kind != "NUMBER" or "." in parts[0].token:
                place = parts[0].token if parts else word
                raise self.mistake(
                    place, f"`{word}` starts with a whole number", f"write `{word}(2, a, b, c)`"
                )
            count, parts = int(self._number(parts[0].token)), parts[1:]
            if word == "atleast" and not count:
                advice = "count from 1, or delete the condition"
                raise self.mistake(word, "`atleast(0, ...)` holds whatever the answers are", advice, "arity")
        elif word == "not" and len(parts) != 1:
            advice = "`none(a, b)` holds if neither does, and `not(all(a, b))` unless both do"
            raise self.mistake(word, f"`not` takes 1 operand, not {len(parts)}", advice, "arity")
        if not parts:
            advice = "name its conditions; a path that is always taken is written `root => outcome`"
            raise self.mistake(word, f"`{word}` needs at least 1 operand", advice, "arity")
        return Operation(cast(Operator, str(word)), tuple(map(self.expression, parts)), count, span)


def _noun(term: Term) -> str:
    nouns = {"STRING": "a text", "NUMBER": "a number", "LIST": "a list", "OBJECT": "an object"}
    return nouns.get(term.kind) or f"`{short(term.token)}{'(...)' * (term.kind == 'CALL')}`"
