"""Reads the parts of a constraint: its typed keys, its scope, and the formula that combines constraints.

A key that nothing reads is a mistake, and is refused. In a formula, `not`, `and`, `or`, `implies` and `iff`
bind in that order.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple, TypeAlias

from asp_policy._base.errors import PolicyError, error, nearest
from asp_policy._base.limits import MAX_CLAIM_CHARS, MAX_NESTING, Budget
from asp_policy._follows import json_values, measures, prose
from asp_policy._follows.measures import Bound, CheckOutcome, Measure, TextCheck, Unknown, counted, excerpt
from asp_policy._model.fact_text import Unquoted

COMPARISONS = ("at_least", "at_most", "exactly", "more_than", "less_than")
_LARGEST = 10**15
_NUMBER = r"-?(?:0|[1-9][0-9]{0,99})(\.[0-9]{1,99})?([eE][-+]?[0-9]{1,2})?"

UNITS = {
    "paragraph": (prose.paragraphs, measures.PARAGRAPHS),
    "sentence": (prose.sentences, measures.SENTENCES),
    "line": (prose.lines, measures.LINES),
    "bullet": (prose.bullets, measures.BULLETS),
}
_MOST_STEPS = 30

OPERATORS = ("iff", "implies", "or", "and", "not")  # the loosest first
_DEEPEST = 40


class Arguments:
    def __init__(self, given: Mapping[Any, Any]) -> None:
        for key, value in given.items():
            if isinstance(value, Unquoted) and not value:  # to drop it would loosen the constraint
                raise mistake(f"`{str(key)[:60]}` has no value", "give one, in quotes if it starts with #")
        self._given = {str(key): value for key, value in given.items() if not _is_null(value)}
        self._asked: list[str] = []
        self.read: dict[str, Any] = {}  # as plain data, for saving

    def has(self, name: str) -> bool:
        self._asked.append(name)
        return name in self._given

    def _get(self, name: str) -> Any:
        if not self.has(name):
            unread = [key for key in self._given if key not in self._asked]
            like = next((key for key in unread if nearest(key, [name])), None)
            raise mistake(f"`{name}` is missing", like and f"did you mean it by `{like}`?")
        return self._given[name]

    def text(self, name: str) -> str:
        self.read[name] = text = _text(self._get(name), f"`{name}`")
        return text

    def optional_text(self, name: str) -> str | None:
        return self.text(name) if self.has(name) else None

    def texts(self, name: str) -> list[str]:
        """A list, of which one item may stand without the brackets."""
        value = self._get(name)
        if isinstance(value, Unquoted) and "," in value[1:]:
            raise mistake(
                f"`{name}` may be one item or several", "put a list in [brackets], or one item in quotes"
            )
        if not isinstance(value, list | tuple):
            return [self.text(name)]
        if not value:
            raise mistake(f"`{name}` is an empty list")
        self.read[name] = texts = [_text(item, f"each item of `{name}`") for item in value]
        return texts

    def choice(self, name: str, options: Collection[str]) -> str:
        if (text := self.text(name)) not in options:
            raise mistake(f"`{name}` must be one of {listed(options)}", nearest(text, options))
        return text

    def flag(self, name: str, default: bool = False) -> bool:
        if not self.has(name):
            return default
        value = self._given[name]
        if isinstance(value, Unquoted):
            value = {"true": True, "yes": True, "false": False, "no": False}.get(value.lower())
        if not isinstance(value, bool):
            raise mistake(f"`{name}` must be true or false")
        self.read[name] = value
        return value

    def number(self, name: str, least: int = 0) -> int:
        value = plain(self._get(name))
        if isinstance(value, float) and value.is_integer():  # as tables with blank cells store numbers
            value = int(value)
        if type(value) is not int or not least <= value <= _LARGEST:
            raise mistake(f"`{name}` must be a whole number from {least} up, without quotes or separators")
        self.read[name] = value
        return value

    def data(self, name: str) -> Any:
        self.read[name] = value = plain(self._get(name))
        return value

    def compares(self) -> bool:
        return any([self.has(name) for name in COMPARISONS])  # noqa: C419

    def compared(self, measure: Measure) -> Bound:
        given = {name: self.number(name) for name in COMPARISONS if self.has(name)}
        if not given:
            self.finish()
            raise mistake("a count needs a comparison", f"add one of {listed(COMPARISONS)}")
        lows = [given[name] + (name == "more_than") for name in given.keys() - {"at_most", "less_than"}]
        highs = [given[name] - (name == "less_than") for name in given.keys() - {"at_least", "more_than"}]
        return Bound(measure, max(lows, default=0), min(highs, default=None))

    def rest(self) -> dict[str, Any]:
        return {name: self.data(name) for name in self._given if name not in self._asked}

    def finish(self) -> None:
        for name in self._given:
            if name not in self._asked:
                advice = nearest(name, self._asked) or f"expected {listed(dict.fromkeys(self._asked))}"
                raise mistake(f"`{name[:60]}` is not a key here", advice)


def mistake(message: str, advice: str | None = None) -> PolicyError:
    return error("bad-constraint", message, advice=advice)


def listed(names: Collection[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _is_null(value: object) -> bool:
    if isinstance(value, float):  # a blank cell, in records that have been through a table
        return math.isnan(value)
    return value is None or (isinstance(value, Unquoted) and value in ("", "~", "null", "Null", "NULL"))


def _text(value: object, label: str) -> str:
    if not isinstance(value, str):
        raise mistake(f"{label} must be text", "put it in quotes")
    if not value.strip():
        raise mistake(f"{label} is blank")
    return str(value)


def plain(value: Any, depth: int = 0) -> Any:
    """JSON data, of a value whose type only its spelling tells."""
    if depth > MAX_NESTING // 2:
        raise mistake(f"a value is nested more than {MAX_NESTING // 2} deep")
    if _is_null(value):
        return None
    if isinstance(value, Unquoted):
        if number := re.fullmatch(_NUMBER, value):
            return float(value) if number[1] or number[2] else int(value)
        return {"true": True, "false": False}.get(value.lower(), str(value))
    if isinstance(value, Mapping):
        return {str(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, Decimal | float) and math.isfinite(value):
        return float(value)
    if isinstance(value, str | int):
        return value
    raise mistake(f"{repr(value)[:40]} is not a value that JSON can hold")


class ScopeStep(NamedTuple):
    """One of `UNITS`, or `json` to read the text as JSON, or `member` to go into a JSON value."""

    unit: str
    which: str | int | None = None  # a unit's counts from 1, or from -1 backwards; None is all of them
    quantifier: str | None = None  # `each` or `any`, where it selects all


Scope = tuple[ScopeStep, ...]


def parse_scope(parts: Sequence[str]) -> Scope:
    scope = tuple(step for part in parts for step in _steps(part.strip()))
    if len(scope) > _MOST_STEPS:
        raise error("bad-scope", f"a scope has at most {_MOST_STEPS} steps")
    return scope


def _steps(text: str) -> list[ScopeStep]:
    if path := re.fullmatch(r"(?s)(?:(each|any) +)?(\$.*)", text):
        members = json_values.parse_path(path[2])
        if path[1] and None not in members:
            raise error("bad-scope", f"`{path[1]}` needs a path with [*], not {excerpt(path[2])}")
        return [
            ScopeStep("json"),
            *(ScopeStep("member", at, (path[1] or "each") if at is None else None) for at in members),
        ]
    units, text = "|".join(UNITS), " ".join(text.lower().split())
    if text == "text":
        return []
    if named := re.fullmatch(rf"(each|any|first|last) ({units})", text):
        index = {"first": 1, "last": -1}.get(named[1])
        return [ScopeStep(named[2], index, None if index else named[1])]
    if numbered := re.fullmatch(rf"({units}) (-?[1-9][0-9]{{0,8}})", text):
        return [ScopeStep(numbered[1], int(numbered[2]))]
    advice = (
        "write `paragraph 2` (counted from 1), `first line`, `last sentence`, `each bullet`, `any line`, "
        "`$.key` or `text`, or a list of these, outermost first"
    )
    raise error("bad-scope", f"{excerpt(text)} is not a scope", advice=advice)


def within(scope: Scope, text: str, test: Callable[[str], CheckOutcome], budget: Budget) -> CheckOutcome:
    """The outcome over the parts selected. It is `absent`, never true, if there is nothing to test."""
    return _Walk(test, budget).visit(scope, text, "", False)


class _Walk(NamedTuple):
    test: Callable[[str], CheckOutcome]
    budget: Budget

    def visit(self, scope: Scope, part: Any, place: str, is_value: bool) -> CheckOutcome:
        self.budget.check()
        if scope and scope[0].unit == "member":
            members = json_values.children(part, scope[0].which)
            named = ((place + name, value) for name, value in members)
            missing = f"there is no {place}{json_values.spelt(scope[0].which)}"
            return self._over(scope, named, True) or CheckOutcome(False, missing, absent=True)
        text = json_values.Selected.of(part) if is_value else part
        prefix = f"{place}: " if place else ""
        if not scope:
            outcome = self.test(text)
            return CheckOutcome(outcome.holds, prefix + outcome.detail)
        step, outer = scope[0], f"{place}, " if place else ""
        if step.unit == "json":
            try:
                return self.visit(scope[1:], json_values.parse(text, allow_fence=True), f"{outer}$", True)
            except json_values.NotJson as problem:
                return CheckOutcome(False, f"{place or 'the response'} {problem}", absent=True)
            except Unknown as reason:
                return CheckOutcome(None, f"{prefix}{reason}")
        split, count = UNITS[step.unit]
        named = ((f"{outer}{step.unit} {at}", piece) for at, piece in _chosen(split(text), step.which))
        if found := self._over(scope, named, False):
            return found
        wanted = step.unit if step.which in (None, -1) else f"{step.unit} {step.which}"
        has = count.read(text, self.budget).detail
        return CheckOutcome(False, f"there is no {wanted}: {place or 'the response'} has {has}", absent=True)

    def _over(self, scope: Scope, parts: Iterable[tuple[str, Any]], are_values: bool) -> CheckOutcome | None:
        """One part can settle it. Failing that, so does a part that is unknown, then one that is absent."""
        settling = scope[0].quantifier == "any"
        weakest, seen = None, 0
        for place, part in parts:
            outcome = self.visit(scope[1:], part, place, are_values)
            if outcome.holds is settling and not outcome.absent:
                return outcome
            if weakest is None or _doubt(outcome) > _doubt(weakest):
                weakest = outcome
            seen += 1
        if weakest is None or _doubt(weakest) or seen == 1:
            return weakest
        noun = "value{s}" if are_values else scope[0].unit + "{s}"
        summary = f"{'none of' if settling else 'all'} {counted(seen, noun).detail}"
        return weakest._replace(detail=f"{summary} ({weakest.detail})")


def _doubt(outcome: CheckOutcome) -> int:
    return 2 if outcome.holds is None else outcome.absent


def _chosen(pieces: Iterator[str], index: str | int | None) -> Iterable[tuple[int, str]]:
    numbered = enumerate(pieces, 1)
    if not isinstance(index, int):
        return numbered
    if index > 0:
        return next(([pair] for pair in numbered if pair[0] == index), [])
    return list(numbered)[index : index + 1 or None]


class Connective(NamedTuple):
    operator: str  # `implies` is rewritten, so it is never one
    parts: tuple[Formula, ...]


Formula: TypeAlias = Connective | int  # a constraint is its position


def parse_formula(text: str, positions: Mapping[str, int]) -> Formula:
    if len(text) > MAX_CLAIM_CHARS:
        raise _mistake(f"is longer than {MAX_CLAIM_CHARS:,} characters")
    tokens = re.findall(r"[()]|[^\s()]+", text)[::-1]

    def take(operator: str) -> bool:
        return bool(tokens) and tokens[-1].lower() == operator and bool(tokens.pop())

    def parse(level: int, depth: int) -> Formula:
        if depth > _DEEPEST:
            raise _mistake(f"is nested more than {_DEEPEST} deep")
        operator = OPERATORS[level]
        if operator == "not":
            return Connective("not", (parse(level, depth + 1),)) if take("not") else operand(depth)
        parts = [parse(level + 1, depth)]
        while take(operator):
            parts.append(parse(level + 1, depth))
        if len(parts) > 2 and operator in ("iff", "implies"):
            raise _mistake(f"has a chain of `{operator}`, which can be read in two ways", "add brackets")
        if len(parts) == 2 and operator == "implies":
            return Connective("or", (Connective("not", (parts[0],)), parts[1]))
        return parts[0] if len(parts) == 1 else Connective(operator, tuple(parts))

    def operand(depth: int) -> Formula:
        if take("("):
            inner = parse(0, depth + 1)
            if not take(")"):
                raise unexpected("a closing bracket")
            return inner
        if not tokens or tokens[-1].lower() in (*OPERATORS, ")"):
            raise unexpected("a constraint's id")
        if (name := tokens.pop()) not in positions:
            raise _mistake(f"names `{name[:60]}`, which is no constraint's id", nearest(name, positions))
        return positions[name]

    def unexpected(wanted: str) -> PolicyError:
        return _mistake(
            f"has `{tokens[-1][:60]}` where {wanted} is due" if tokens else f"ends where {wanted} is due"
        )

    formula = parse(0, 0)
    if tokens:
        raise unexpected("`and`, `or`, `implies` or `iff`")
    return formula


def _mistake(message: str, advice: str | None = None) -> PolicyError:
    return error("bad-formula", f"the formula {message}", advice=advice)


def uses(formula: Formula, wanted: frozenset[bool] = frozenset([True])) -> Iterator[tuple[int, bool]]:
    """Each mention of a constraint, with whether the formula can gain by its holding, or by its failing."""
    if isinstance(formula, int):
        yield from ((formula, value) for value in sorted(wanted))
        return
    if formula.operator in ("not", "iff"):
        wanted = frozenset([True, False] if formula.operator == "iff" else [not value for value in wanted])
    for part in formula.parts:
        yield from uses(part, wanted)


def requirements(formula: Formula) -> list[Formula]:
    """The parts that must each hold."""
    if isinstance(formula, Connective) and formula.operator == "and":
        return [requirement for part in formula.parts for requirement in requirements(part)]
    return [formula]


class Constraint(NamedTuple):
    id: str
    scope: Scope
    check: TextCheck | None  # None if it is for the judge
    criterion: str | None
    soft: bool
    summary: str | None
    quote: str | None
    fallback: str | None  # why the judge has it, where code should
    data: dict[str, Any]  # as it is saved
