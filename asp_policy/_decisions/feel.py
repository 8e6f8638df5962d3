"""Parses FEEL, and gives its expressions and unary tests their values."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime
from fractions import Fraction
from functools import cache, reduce
from typing import Any, Protocol, TypeAlias

from lark import Lark, Tree, UnexpectedInput

from asp_policy._base.errors import nearest, shorten
from asp_policy._base.limits import MAX_DIGITS
from asp_policy._decisions import values
from asp_policy._decisions.definitions import Untranslatable
from asp_policy._decisions.rules import ALWAYS, Condition, Rules, all_of, any_of
from asp_policy._decisions.values import NULL, Case, Value, applied, compared, constant, junction, of_kind
from asp_policy._model.builtins import like_pattern
from asp_policy._syntax.grammars import build_parser
from asp_policy._syntax.spelling import show

Node: TypeAlias = Tree[Any]
Locals: TypeAlias = Mapping[str, Value]

_MOST_CASES, _LONGEST_TERM = 4, 300  # beyond these, a value gets a predicate of its own

# By name: the kind of the first argument, the most arguments, the result's kind, and the term.
_FUNCTIONS = {
    "abs": ("number", 1, "number", "|{}|"),
    "floor": ("number", 2, "number", "@floor({})"),
    "ceiling": ("number", 2, "number", "@ceil({})"),
    "decimal": ("number", 2, "number", "@round_even({})"),
    "round half up": ("number", 2, "number", "@round({})"),
    "round down": ("number", 2, "number", "@trunc({})"),
    "string length": ("string", 1, "number", "@length({})"),
    "lower case": ("string", 1, "string", "@lower({})"),
}
_PATTERNS = {"contains": ([""], [""]), "starts with": ([], [""]), "ends with": ([""], [])}  # the other pieces
_KEYWORDS = ("true", "false", "null")


@cache
def _parser() -> Lark:
    return build_parser("feel", start=["expression", "tests"])


class Parser:
    """FEEL's names may hold spaces and signs, so it can be parsed only by one who knows them."""

    def __init__(self, names: Iterable[str]) -> None:
        known = {*names, *_FUNCTIONS, *_PATTERNS, "date and time"}
        odd = [n for n in known if re.match(r"[^\W\d]", n) and not re.fullmatch(r"\w+", n) and "`" not in n]
        spelt = (r"\s+".join(map(re.escape, name.split())) for name in sorted(odd, key=len, reverse=True))
        self._names = re.compile(rf'"(?:[^"\\]|\\.)*"|`[^`]*`|(?<!\w)({"|".join(spelt)})(?!\w)', re.S)
        self._trees: dict[tuple[str, str], Node] = {}

    def parse(self, text: str, start: str = "expression") -> Node:
        if (text, start) not in self._trees:
            marked = self._names.sub(lambda found: f"`{found[1]}`" if found[1] else found[0], text)
            try:
                self._trees[text, start] = _parser().parse(marked, start=start)
            except UnexpectedInput as problem:
                rest = marked[problem.pos_in_stream or 0 :].replace("`", "")
                is_cut = getattr(getattr(problem, "token", None), "type", "") == "$END"
                where = "it ends too soon" if is_cut else f"reading stops at `{shorten(rest)}`"
                raise Untranslatable(
                    f"`{shorten(text)}` is not in the supported part of FEEL: {where}"
                ) from None
        return self._trees[text, start]


def name_in(token: str) -> str:
    return " ".join(token.strip("`").split())


def path_in(node: Node) -> tuple[str, ...] | None:
    """Of a name, or a field of one."""
    if node.data == "field" and (path := path_in(node.children[0])):
        return *path, name_in(str(node.children[1]))
    return (name_in(str(node.children[0])),) if node.data == "name" else None


class Model(Protocol):
    """What an expression can refer to, beyond its local names."""

    rules: Rules

    def named(self, name: str) -> Value: ...

    def invoked(self, name: str, listed: list[Value], named: dict[str, Value]) -> Value | None: ...

    def never_equal(self, value: Value, text: str) -> None: ...


class Evaluator:
    def __init__(self, model: Model, scope: Locals) -> None:
        self._model, self._scope = model, scope

    def value(self, node: Node) -> Value:
        self._model.rules.budget.check()
        return self._kept_small(self._value(node))

    def _value_if(self, condition: Condition, node: Node) -> Value:
        with self._model.rules.only_if(condition):
            return self.value(node)

    def _kept_small(self, value: Value) -> Value:
        rules = self._model.rules
        if value.kind == "bool" and len(value.cases) > 2:
            return values.boolean(value.being(True), value.being(False), value.total)
        is_small = len(value.cases) <= _MOST_CASES and all(len(c.term) <= _LONGEST_TERM for c in value.cases)
        if is_small or value.constant is not None:
            return value
        name = rules.helper()
        for case in value.cases:
            rules.add(f"{name}({case.term})", case.when)
        return values.held_by(name, value)

    def _value(self, node: Node) -> Value:
        parts: list[Any] = node.children
        match node.data:
            case "number" if len(parts[0]) > MAX_DIGITS:
                raise Untranslatable(f"a number has more than {MAX_DIGITS} digits")
            case "number":
                return constant(Fraction(parts[0]))
            case "string":
                return constant(_unescaped(parts[0]))
            case "temporal":
                return _moment(_unescaped(parts[0]))
            case word if word in _KEYWORDS:
                return NULL if word == "null" else constant(word == "true")
            case "name":
                name = name_in(parts[0])
                return self._scope[name] if name in self._scope else self._model.named(name)
            case "field":
                return field_of(self.value(parts[0]), name_in(parts[1]))
            case "negative":
                return values.negative(self.value(parts[0]))
            case "arithmetic":
                return values.calculated(self.value(parts[0]), str(parts[1]), self.value(parts[2]))
            case "comparison":
                return self._compared(self.value(parts[0]), str(parts[1]), self.value(parts[2]))
            case "conjunction" | "disjunction":
                every, operands = node.data == "conjunction", list[Value]()
                for part in parts:
                    operand = self._value_if(all_of(*(v.other_than(not every) for v in operands)), part)
                    operands.append(of_kind(operand, ["bool"], "`and`" if every else "`or`"))
                return junction(operands, every)
            case "conditional":
                test = of_kind(self.value(parts[0]), ["bool"], "`if`")
                then = self._value_if(test.being(True), parts[1])
                return values.conditional(test, then, self._value_if(test.other_than(True), parts[2]))
            case "between":
                value, low, high = map(self.value, parts)
                return _in_range(value, low, ">=", high, "<=")
            case "within":
                return self.passes(self.value(parts[0]), parts[1])
            case "call":
                return self._call(name_in(parts[0]), parts[1:])
        raise Untranslatable("a list or a range is supported only as a test, or after `in`")

    def passes(self, subject: Value, node: Node) -> Value:
        """Whether a value passes unary tests."""
        parts: list[Any] = node.children
        if node.data == "call" and parts[0] == "not" and len(parts) > 1 and not _mentions_subject(node):
            return values.negated(self.passes(subject, Tree("tests", parts[1:])))
        if node.data == "tests":
            if subject.predicate and all(part.data in ("string", "number") for part in parts):
                listed = [self.value(part) for part in parts]
                self._note_strangers(subject, listed)
                return values.among(subject, listed)
            return junction([self.passes(subject, part) for part in parts], every=False)
        if node.data == "unary_test":
            return self._compared(subject, str(parts[0]), self.value(parts[1]))
        if node.data == "interval":
            above, below = ">=" if parts[0] == "[" else ">", "<=" if parts[4] == "]" else "<"
            return _in_range(subject, self.value(parts[1]), above, self.value(parts[3]), below)
        if _mentions_subject(node):
            return of_kind(
                Evaluator(self._model, {**self._scope, "?": subject}).value(node), ["bool"], "a test"
            )
        return self._compared(subject, "=", self.value(node))

    def _compared(self, left: Value, relation: str, right: Value) -> Value:
        self._note_strangers(left, [right])
        return compared(left, relation, right)

    def _note_strangers(self, subject: Value, others: list[Value]) -> None:
        for text in (other.constant for other in others if other.kind == "string"):
            if text is not None and subject.predicate and subject.members and text not in subject.members:
                self._model.never_equal(subject, text)

    def _call(self, name: str, arguments: list[Any]) -> Value:
        if name in ("min", "max", "sum") and len(arguments) == 1 and arguments[0].data == "tests":
            arguments = arguments[0].children
        named = {name_in(a.children[0]): self.value(a.children[1]) for a in arguments if a.data == "named"}
        listed = [self.value(argument) for argument in arguments if argument.data != "named"]
        if (result := self._model.invoked(name, listed, named)) is not None:
            return result
        if named or (result := self._built_in(name, listed)) is None:
            raise Untranslatable(f"the function `{name}` is not supported, or not with these arguments")
        return result

    def _built_in(self, name: str, given: list[Value]) -> Value | None:
        use = f"`{name}`"

        def folded(step: Callable[[Value, Value], Value]) -> Value:
            return reduce(
                lambda a, b: self._kept_small(step(a, b)), (of_kind(v, ["number"], use) for v in given)
            )

        match name, given:
            case "not", [value]:
                return values.negated(value)
            case (("date" | "date and time"), [Value(constant=str(text))]):
                return moment if ((moment := _moment(text)).kind == "date") == (name == "date") else None
            case "sum", [_, *_]:
                return folded(lambda a, b: values.calculated(a, "+", b))
            case (("min" | "max"), [_, *_]):
                return folded(lambda a, b: applied("number", f"@{name}({{}})", [a, b]))
            case "modulo", [a, b]:
                times = applied("number", "@floor({})", [values.calculated(a, "/", b)])
                return values.calculated(a, "-", values.calculated(b, "*", times))
            case _, [value, Value(constant=str(text))] if name in _PATTERNS:
                before, after = _PATTERNS[name]
                pattern = constant(like_pattern([*before, text, *after]))
                like = applied("bool", "@like({})", [of_kind(value, ["string"], use), pattern])
                true, false = (
                    any_of(all_of(case.when, f"{case.term} = {truth}") for case in like.cases)
                    for truth in ("true", "false")
                )
                return values.boolean(true, false, like.total)
            case _, [first, *places] if name in _FUNCTIONS and len(given) <= _FUNCTIONS[name][1]:
                takes, _, gives, form = _FUNCTIONS[name]
                return applied(
                    gives,
                    form,
                    [of_kind(first, [takes], use), *(of_kind(p, ["number"], use) for p in places)],
                )
        return None


def field_of(value: Value, name: str) -> Value:
    if value.kind in ("date", "") and name in ("year", "month", "day", "weekday"):
        return applied("number", f"@{name}({{}})", [of_kind(value, ["date"], f"`.{name}`")])
    if value.kind != "record":
        raise Untranslatable(
            f"`.{name}` is not supported on {value.noun if value.kind else 'a value with no type'}"
        )
    found = value.fields.get(name, Untranslatable(f"there is no field `{name}`", nearest(name, value.fields)))
    if isinstance(found, Untranslatable):
        raise Untranslatable(found.reason, found.advice)
    return found


def _in_range(subject: Value, low: Value, above: str, high: Value, below: str) -> Value:
    tests = [compared(subject, above, low), compared(subject, below, high)]
    if compared(low, "<=" if (above, below) == (">=", "<=") else "<", high).constant is False:
        raise Untranslatable(
            f"the range from {low.cases[0].term} to {high.cases[0].term} is empty",
            "write the lower end first; or, if it is text, put it in quotes",
        )
    return junction(tests, every=True)


def _mentions_subject(node: Node) -> bool:
    return any(name.children[0] == "?" for name in node.find_data("name"))


def _unescaped(literal: str) -> str:
    """FEEL's escapes are JSON's, and two more. A backslash before any other character stands for itself."""

    def as_json(found: re.Match[str]) -> str:
        escape = found[1]
        if escape[0] == "U" and len(escape) > 1:
            return chr(int(escape[1:], 16))
        return (
            "'" if escape == "'" else found[0] if escape in '"\\nrt' or len(escape) > 1 else f"\\\\{escape}"
        )

    pattern = r"\\(u[0-9a-fA-F]{4}|U(?:0[1-9a-fA-F]|10)[0-9a-fA-F]{4}|.)"
    return str(json.loads(re.sub(pattern, as_json, literal, flags=re.S), strict=False))


def _moment(text: str) -> Value:
    try:
        if re.fullmatch(r"[1-8]\d{3}-\d\d-\d\d", text):
            return constant(date.fromisoformat(text))
        if (instant := datetime.fromisoformat(text)).tzinfo:
            return Value("datetime", (Case(ALWAYS, f"@datetime({show(text)})"),), True, instant)
    except ValueError:
        pass
    raise Untranslatable(f"`{shorten(text)}` is neither a date, nor a date and time with an offset")
