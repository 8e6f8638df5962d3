"""Parses srg-lang into items whose words have no meaning yet, and words what does not parse."""

from __future__ import annotations

import re
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken

from asp_policy._errors import PolicyError, error
from asp_policy._language.grammars import build_parser
from asp_policy._language.problems import short
from asp_policy._language.source import Source, describe_character
from asp_policy._limits import MAX_NESTING, Budget

_TOKEN_BYTES = 700  # what loading holds in memory for each, roughly
_CLOSERS = {"LPAR": ")", "LIST": "]", "OBJECT": "}"}
_NAMES = "a name has only letters, digits and `_`, and does not start with a digit"
# The first pattern that matches where parsing stopped gives the advice.
_ADVICE = (
    (r"-+>|=+>|!\s*=|→|⇒", "an arrow is `=>` or `!=>`, and stands between the steps of a path"),
    (r"'", 'put text in double quotes: "'),
    (r"%|//|/\*", "a comment starts with `#`"),
    (r"(?<=\w)[-.]\w|[0-9]+[A-Za-z_]", _NAMES),
    (r"[-+]\d|\.\d", "write a number like 2 or 0.5, with no sign"),
    (r"&|and\b", "write `all(a, b)`"),
    (r"\||or\b", "write `any(a, b)`"),
    (r"[!~]", "write `not(a)`"),
    (r"=", "write `:`"),
    (r"[;.]", "nothing ends a declaration: leave it out"),
)


class Term(NamedTuple):
    """`token` is a word, a string, a number, a call's word or an opening bracket."""

    token: Token
    parts: tuple[Term, ...] | None = None  # of a call or a list; in an object, keys and values take turns

    @property
    def kind(self) -> str:
        return "CALL" if self.token.type == "WORD" and self.parts is not None else self.token.type


class Item(NamedTuple):
    keyword: Token
    name: Token | None
    terms: list[Term]
    arrows: list[Token]  # between the terms


def parse_items(source: Source, budget: Budget) -> list[Item]:
    parser: Any = _parser().parse_interactive(source.text)
    opened: list[Token] = []
    recent: list[Token] = []
    try:
        for count, token in enumerate(parser.lexer_thread.lex(parser.parser_state)):
            if not count % 256:
                budget.check()
                if count * _TOKEN_BYTES > budget.memory_mb * 2**20:
                    raise budget.out_of_memory()
            parser.feed_token(token)
            recent = [*recent[-2:], token]
            if token.type in _CLOSERS:
                opened.append(token)
                if len(opened) > MAX_NESTING:
                    message = f"brackets are nested more than {MAX_NESTING} deep"
                    span = source.span(token.start_pos or 0, 1)
                    raise error("too-deep", message, span, "give an inner part a name, with `define`")
            elif token.type in ("RPAR", "RSQB", "RBRACE"):
                opened.pop()
        items: list[Item] = parser.feed_eof()
    except UnexpectedInput as problem:
        raise _syntax_error(source, problem, opened, recent) from None
    return items


def _syntax_error(
    source: Source, problem: UnexpectedInput, opened: list[Token], recent: list[Token]
) -> PolicyError:
    token = problem.token if isinstance(problem, UnexpectedToken) else None
    if token is not None and token.type == "$END":
        last = opened[-1] if opened else recent[-1]
        span = source.span(last.start_pos or 0, len(last))
        if opened:
            return error("syntax", f"this `{last}` is not closed", span, f"add `{_CLOSERS[last.type]}`")
        return error("syntax", f"the policy ends too soon, after `{short(last)}`", span, _expected(recent))
    if token is not None and (mistake := _in_words(source, [*recent, token])):
        return mistake
    start = problem.pos_in_stream or 0
    found = source.text[start] if token is None else str(token)
    span = source.span(start, len(found))
    if found == '"':
        advice = 'end it with `"`; a text of several lines stands between `"""` and `"""`'
        return error("syntax", "this text is not closed", span, advice)
    if token is None and not (found.isascii() and found.isprintable()) and found not in "→⇒":
        what, cure = describe_character(found)
        message = f"outside its texts and comments, a policy cannot hold {what}"
        return error("character", message, span, _NAMES if found.isalnum() else cure)
    hint = next((hint for pattern, hint in _ADVICE if re.compile(pattern).match(source.text, start)), None)
    if hint is None and opened:
        last = opened[-1]
        hint = (
            f"is a {'colon' if last.type == 'OBJECT' else 'comma'} missing, "
            f"or the `{_CLOSERS[last.type]}` for the `{last}` on line {last.line}?"
        )
    return error("syntax", f"`{short(found)}` is not expected here", span, hint or _expected(recent))


def _in_words(source: Source, recent: list[Token]) -> PolicyError | None:
    """`a and b` and `not a` look like the start of the next item, so parsing stops only after them."""
    for word, following in pairwise(recent):
        if following.type != "WORD":
            continue
        span = source.span(word.start_pos or 0, len(word))
        if word == "not":
            return error("syntax", "`not` needs brackets", span, "write `not(...)`")
        if word in ("and", "or"):
            advice = "write `all(a, b)` for and, and `any(a, b)` for or"
            return error("syntax", f"`{word}` is not expected here", span, advice)
    return None


def _expected(recent: list[Token]) -> str:
    if not recent or recent[-1].type == "STRING":
        return 'a declaration starts like `predicate name: "Question?"`; a `"` inside a text is written `\\"`'
    if recent[-1].type == "ARROW":
        return "a step or an outcome follows an arrow"
    if recent[-1].type == "COLON":
        return "a text, a name or an expression follows the colon"
    return "a colon follows a declaration's name, and `=>` or `!=>` follows each step of a path"


class _Build(Transformer[Token, Any]):
    def start(self, items: list[Item]) -> list[Item]:
        return items

    def item(self, parts: list[Any]) -> Item:
        return Item(parts[0], parts[1], parts[2::2], parts[3::2])

    def plain(self, parts: list[Token]) -> Term:
        return Term(parts[0])

    def call(self, parts: list[Any]) -> Term:
        return Term(parts[0], tuple(parts[1:]))

    sequence = call

    def mapping(self, parts: list[Any]) -> Term:
        return Term(parts[0], tuple(Term(part) if isinstance(part, Token) else part for part in parts[1:]))


@cache
def _parser() -> Lark:
    return build_parser("srg", transformer=_Build(), lexer="basic")
