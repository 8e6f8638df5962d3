"""Gives an `input`, `output` or `data` annotation its meaning: a type, with exact bounds."""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import date
from fractions import Fraction
from typing import TYPE_CHECKING, Any, cast

from asp_policy._base.errors import PolicyError, error, nearest
from asp_policy._base.limits import MAX_DIGITS, Exact, within_limit
from asp_policy._model.calendar import day_number
from asp_policy._model.currencies import PLACES
from asp_policy._model.dates import instant_number
from asp_policy._model.model import INSTANT_PLACES, NUMERIC, Declaration, KeyPath, Kind, Type
from asp_policy._model.values import BadValue
from asp_policy._syntax.annotations import Annotation, Written
from asp_policy._syntax.problems import short
from asp_policy._syntax.source import STRING, unquote

if TYPE_CHECKING:
    from lark import Token

MAX_PLACES = 30

TYPE_EXAMPLES = {
    "bool": "bool",
    "int": "int 0..100",
    "money": "money(EUR)",
    "number": "number(2)",
    "date": "date",
    "datetime": "datetime",
    "enum": "enum(gold, basic)",
    "set": "set(wifi, meal)",
    "string": "string",
    "table": "table(item: string, amount: int)",
}
_OTHER_NAMES = {"integer": "int", "boolean": "bool", "str": "string", "text": "string", "list": "set"}
_OTHER_NAMES |= dict.fromkeys(("float", "real", "double", "rational"), "number") | {"currency": "money"}
_CLAIM_WORDS = frozenset({"not", "and", "or", "implies", "in", "null", "true", "false"})
_CONSTANT = re.compile(r"_*[a-z][A-Za-z0-9_']*")
_NUMBER = re.compile(r"([-+]?[0-9]+(?:_[0-9]{3})*)(?:\.([0-9]+))?")
_YEARS = {"input": (1000, 8999), "output": (1, 9999), "data": (1, 9999)}
_ROLES = {"input": "an input", "output": "an output", "data": "a data table"}
_DAY = 86_400


def is_declarable(name: str) -> bool:
    """Whether an input or an output may have this name."""
    return bool(_CONSTANT.fullmatch(name)) and name not in _CLAIM_WORDS


def declare(annotation: Annotation) -> Declaration:
    assert annotation.name is not None and annotation.type is not None
    reader = _TypeReader(annotation)
    name = reader.constant(annotation.name, _ROLES[annotation.keyword])
    if name in _CLAIM_WORDS:
        message = f"`{name}` cannot name {_ROLES[annotation.keyword]}: claims use it as a word of their own"
        raise reader.error("bad-name", message, annotation.name, "choose another name")
    type_ = reader.type(annotation.type)
    if annotation.keyword == "data" and type_.kind != "table":
        advice = "write it like `table(user: string)`, even if it has one column"
        raise reader.error("bad-type", "data is a table", annotation.type.word, advice)
    arity = 0 if type_.kind == "bool" else 1
    if type_.kind == "table":
        arity = len(type_.columns) + (annotation.keyword == "input")
    context, source = map(annotation.properties.get, ("context", "source"))
    path = reader.path(annotation.type, annotation.properties.get("from"))
    columns = (
        (str(column), reader.path(inner)) for column, inner in annotation.type.arguments or () if inner
    )
    return Declaration(
        name, type_, ((name, arity),), annotation.text, context, source, annotation.span(), path,
        tuple((column, path) for column, path in columns if path),
        is_data=annotation.keyword == "data", file=annotation.properties.get("file"),
        section=annotation.properties.get("section"),
    )  # fmt: skip


class _TypeReader:
    def __init__(self, annotation: Annotation) -> None:
        self._annotation = annotation

    def error(self, code: str, message: str, token: Token, advice: str | None) -> PolicyError:
        return error(code, message, self._annotation.span(token), advice)

    def path(self, written: Written, after_question: str | None = None) -> KeyPath:
        """Its keys are compared with the caller's as they stand, so they are not normalised."""
        text = re.sub(r"\\(.)", r"\1", written.path[1:-1]) if written.path else after_question
        if text is None:
            return ()
        token = written.path or written.word
        if self._annotation.keyword != "input":
            raise self.error("annotation", "only an input takes `from`", token, "remove it")
        if "" in (keys := text.split(".")) or re.search(r"\n|\[[0-9*]*\]|^\$\.", text):
            advice = 'write the keys with dots between them, as in `from "customer.tier"`'
            raise self.error("path", f'"{short(text)}" is not a path', token, advice)
        return tuple(keys)

    def constant(self, token: Token, role: str) -> str:
        if _CONSTANT.fullmatch(token) and token != "not":
            return str(token)
        plain = re.sub(r"[^a-z0-9]+", "_", token.lower()).strip("_")
        advice = "a name starts with a small letter, and goes on with letters, digits and `_`"
        if token.isascii() and _CONSTANT.fullmatch(plain) and plain != "not":
            advice += f": write `{short(plain)}`"
        elif token == "not":
            advice = "rules use `not` for negation; choose another name"
        if role == "a member":
            advice += f'; or put it in quotes: `"{short(token)}"`'
        raise self.error("bad-name", f"`{short(token)}` cannot name {role}", token, advice)

    def type(self, written: Written, in_table: bool = False) -> Type:
        word = written.word
        if written.optional:
            declared = self.type(written._replace(optional=None), in_table)
            if declared.kind in ("set", "table"):
                message, advice = f"a {declared.kind} cannot be optional", "`[]` says that there are none"
                raise self.error("bad-type", message, written.optional, advice)
            # A scalar output may have no value in any case, and one that is a bool is then false.
            return replace(declared, optional=in_table or self._annotation.keyword == "input")
        if word == "decimal":
            message = "`decimal` is no longer a type: its rules saw 19.99 as 1999, and now they see 19.99"
            advice = "run `asppolicy upgrade`. Do not rename the type by hand: the rules must change too"
            raise self.error("upgrade", message, word, advice)
        if word not in TYPE_EXAMPLES:
            meant = _OTHER_NAMES.get(word.lower())
            near = f"did you mean `{meant}`?" if meant else nearest(word, TYPE_EXAMPLES)
            advice = near or "the types are " + ", ".join(f"`{name}`" for name in TYPE_EXAMPLES)
            raise self.error("unknown-type", f"there is no type `{short(word)}`", word, advice)
        has_places = word == "money" or (word == "number" and written.arguments is not None)
        kind = cast(Kind, "decimal" if has_places else "rational" if word == "number" else str(word))
        usage = f"write it like `{TYPE_EXAMPLES[word]}`"
        if in_table and kind in ("set", "table"):
            raise self.error("bad-type", f"a column cannot be a {kind}", word, "give it a table of its own")
        if written.range and kind not in NUMERIC:
            raise self.error("bad-type", f"`{kind}` takes no range", written.range, usage)
        needs: object = {"money": "currency", "enum": "members", "set": "members", "table": "columns"}.get(
            word, has_places and "places"
        )
        if needs and not written.arguments:
            raise self.error("bad-type", f"`{word}` needs its {needs}, in brackets", word, usage)
        if not needs and written.arguments is not None:
            raise self.error("bad-type", f"`{kind}` takes nothing in brackets", word, usage)
        arguments = written.arguments or []
        for name, inner in arguments:
            if (inner is None) == (kind == "table"):
                message = f"`{short(name)}` {'needs a' if inner is None else 'cannot have a'} type"
                raise self.error("bad-type", message, name, usage)
        if kind == "table":
            names = self._distinct([name for name, _ in arguments], "column")
            types = [self.type(inner, in_table=True) for _, inner in arguments if inner]
            return Type(kind, columns=tuple(zip(names, types, strict=True)))
        if kind in ("enum", "set"):
            return self._listing(kind, [name for name, _ in arguments])
        if kind not in NUMERIC:
            return Type(kind)
        tokens, scale, currency = [name for name, _ in arguments], INSTANT_PLACES * (kind == "datetime"), None
        if word == "money":
            currency = self._currency(tokens)
            scale = PLACES[currency]
        elif has_places:
            scale = self._places(tokens, usage)
        return Type(kind, *self._range(kind, scale, written.range), scale=scale, currency=currency)

    def _listing(self, kind: Kind, tokens: list[Token]) -> Type:
        if kind == "set" and tokens in (["string"], ["int"]):
            return Type(kind, element="string" if tokens[0] == "string" else "int")
        members = self._distinct(tokens, "member")
        quoted = (member for member, token in zip(members, tokens, strict=True) if token.type == "STRING")
        return Type(kind, members=members, quoted=tuple(quoted))

    def _quoted(self, token: Token) -> str:
        if not re.fullmatch(STRING, token):
            advice = 'keep it on one line; its escapes are `\\"`, `\\\\` and `\\n`'
            raise self.error(
                "bad-name", f"`{short(token)}` is not a string as rules write one", token, advice
            )
        return unquote(token)

    def _currency(self, tokens: list[Token]) -> str:
        if len(tokens) > 1 or tokens[0] not in PLACES:
            meant = tokens[0].upper() if tokens[0].upper() in PLACES else "EUR"
            advice = f"write its code in ISO 4217, as in `money({meant})`; for other units, use `number(2)`"
            raise self.error("bad-type", f"`{short(tokens[-1])}` is not a currency", tokens[-1], advice)
        return str(tokens[0])

    def _distinct(self, tokens: list[Token], role: str) -> tuple[str, ...]:
        names: dict[str, None] = {}
        for token in tokens:
            # Rules never see a column's name, so any word will do.
            free = role == "column" and re.fullmatch(r"[A-Za-z_]\w*", token, re.ASCII)
            if role == "member" and token.type == "STRING":
                name = self._quoted(token)
            else:
                name = str(token) if free else self.constant(token, f"a {role}")
            if token == "null" and role == "member":
                advice = "`null` stands for no value; call it `none`"
                raise self.error("bad-name", "`null` cannot name a member", token, advice)
            if name in names:
                raise self.error("duplicate", f"the {role} `{name}` is listed twice", token, "remove one")
            names[name] = None
        return tuple(names)

    def _places(self, tokens: list[Token], usage: str) -> int:
        if len(tokens) > 1 or not re.fullmatch("[0-9]{1,2}", tokens[0]) or int(tokens[0]) > MAX_PLACES:
            message = f"`number` takes one number of places, from 0 to {MAX_PLACES}"
            raise self.error("bad-type", message, tokens[-1], usage)
        return int(tokens[0])

    def _range(self, kind: Kind, scale: int, token: Token | None) -> tuple[Any, Any]:
        low = high = None
        if token:
            texts = [text.strip() for text in token.split("..")]
            if not any(texts):
                raise self.error(
                    "bad-range", "this range has no bound", token, "write `0..`, `..9` or `0..9`"
                )
            low, high = (self._bound(text, kind, scale, token) if text else None for text in texts)
            if low is not None and high is not None and low > high:
                message = f"the range `{short(token)}` is empty"
                raise self.error("bad-range", message, token, "write the lower bound first")
        if kind not in ("date", "datetime"):
            return low, high
        first, last = _YEARS[self._annotation.keyword]
        unit = _DAY * 10**INSTANT_PLACES if kind == "datetime" else 1
        least = (date(first, 1, 1) - date(1970, 1, 1)).days * unit
        most = ((date(last, 12, 31) - date(1970, 1, 1)).days + 1) * unit - 1
        if token and any(bound is not None and not least <= bound <= most for bound in (low, high)):
            message = f"{_ROLES[self._annotation.keyword]}'s {kind} lies in the years {first} to {last}"
            raise self.error("bad-range", message, token, "leave the bound out to allow them all")
        return least if low is None else low, most if high is None else high

    def _bound(self, text: str, kind: Kind, scale: int, token: Token) -> Exact:
        value: Exact | None
        if kind == "date":
            value, advice = day_number(text), "write a day of the calendar as YYYY-MM-DD"
        elif kind == "datetime":
            value, advice = _instant(text), "write it with an offset, like `2026-01-31T09:00:00Z`"
        elif (number := _NUMBER.fullmatch(text)) and len(text) <= MAX_DIGITS + 2:
            value = within_limit(Fraction(text.replace("_", "")) * 10**scale)
            value = value if kind == "rational" or isinstance(value, int) else None
            advice = f"round it, or declare `number({len((number[2] or '').rstrip('0'))})`"
        else:
            value, advice = None, f"write at most {MAX_DIGITS} plain digits, like `1000` or `-2.5`"
        if value is None:
            name = (
                f"a type with {scale} places"
                if kind == "decimal"
                else f"`{kind}`".replace("rational", "number")
            )
            raise self.error("bad-range", f"`{short(text)}` is not a value of {name}", token, advice)
        return value


def _instant(text: str) -> int | None:
    try:
        return instant_number(text, None)
    except BadValue:
        return None
