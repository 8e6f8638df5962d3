"""The defines and paths of srg-lang in words: what each says, and why it holds or fails."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from asp_policy._english.words import Line, Reading, name, value
from asp_policy._syntax.srg_tree import (
    COUNTING,
    Define,
    Expression,
    Graph,
    Operation,
    Path,
    Reference,
    Values,
    brief,
)

_MOST_LISTED = 12
_NEEDS = {"atleast": "at least", "atmost": "at most", "exactly": "exactly"}

_GROUPS = {
    ("all", True): "all of these are so:",
    ("all", False): "at least one of these is not so:",
    ("any", True): "at least one of these is so:",
    ("any", False): "none of these is so:",
}


class Account(NamedTuple):
    rule: str
    role: Literal["applies", "ruled_out", "constrains"]
    details: tuple[str, ...] = ()


def accounts(graph: Graph, rules: Iterable[int], facts: Mapping[str, object]) -> Iterator[Account]:
    """One for each index into the model's rules."""
    teller, declared = _Teller(graph, facts), graph.rules()
    for rule in rules:
        yield teller.account(declared[rule])


class _Teller:
    def __init__(self, graph: Graph, facts: Mapping[str, object]) -> None:
        self._predicates = graph.predicates
        self._values = Values(graph, facts)

    def account(self, rule: Define | Path) -> Account:
        if isinstance(rule, Define):
            name, holds = rule.name, self._values.of(rule.expression)
            parts, effect = [rule.expression], f"{rule.name} holds"
        else:
            name, holds = rule.rule, self._values.of_path(rule)
            parts = [
                s.expression for s in rule.steps if self._values.of(s.expression) is (s.expected == holds)
            ]
            effect = f"{rule.outcome} is reached"
        if holds is None:
            return Account(name, "constrains")
        reasons = " and ".join(_few(dict.fromkeys(self._reasons(parts if holds else parts[:1]))))
        if holds:
            return Account(
                name, "applies", (f"{reasons}, so {effect}" if reasons else f"{effect} in every case",)
            )
        return Account(name, "ruled_out", (reasons or "it holds in no case",))

    def _reasons(self, parts: list[Expression]) -> Iterator[str]:
        """For each part, which has a value, enough of what lies below it to give it that value."""
        waiting = parts[::-1]
        while waiting:
            part = waiting.pop()
            holds = bool(self._values.of(part))
            if isinstance(part, Reference):
                yield self._name(part.name, holds)
            elif part.operator in COUNTING:
                yield self._count(part, holds)
            elif holds != (part.operator == "any"):  # every operand plays a part
                waiting += reversed(part.operands)
            else:
                decisive = part.operator != "all"
                waiting.append(next(one for one in part.operands if self._values.of(one) is decisive))

    def _name(self, name: str, holds: bool) -> str:
        if name in self._predicates:
            return f"{name} is {str(holds).lower()}"
        return f"{name} {'holds' if holds else 'does not hold'}"

    def _count(self, operation: Operation, holds: bool) -> str:
        values = [(brief(operand, 40), self._values.of(operand)) for operand in operation.operands]
        yes, no = ([text for text, value in values if value is side] for side in (True, False))
        size, need = len(values), f"{_NEEDS[operation.operator]} {operation.count}"
        low, high = operation.bounds
        if low > high or (low, high) == (0, size):
            return f"{need} of {size} can {'never fail' if holds else 'never hold'}"
        rule = f"{need} of {size} {'may' if operation.operator == 'atmost' else 'must'} hold"
        if holds:
            found = [_some(yes, "hold")] * (low > 0) + [_some(no, "fail")] * (high < size)
            return f"{rule}, and {' while '.join(found)}"
        return f"{rule}, but {_some(yes, 'hold') if len(yes) > high else _some(no, 'fail')}"


def _some(names: list[str], verb: str) -> str:
    return f"{len(names)} {verb}{'s' * (len(names) == 1)} ({', '.join(_few(names))})"


def _few(items: Iterable[str]) -> list[str]:
    listed = list(items)
    more = len(listed) - _MOST_LISTED
    return [*listed[:_MOST_LISTED], f"{more} more"] if more > 1 else listed


def read_declaration(declared: Define | Path, graph: Graph) -> Reading:
    """As it is written, since its statements are cut into parts."""
    if isinstance(declared, Define):
        conclusion, steps = f"{name(declared.name)} applies", [(declared.expression, True)]
    else:
        conclusion = f"{name(declared.outcome)} is {value('yes')}"
        steps = [(step.expression, step.expected) for step in declared.steps]
    lines = [_line(expression, wanted, graph) for expression, wanted in steps]
    flat = [
        part
        for line in lines
        for part in (line.children if line.text == _GROUPS["all", True] and line.children else [line])
    ]
    return Reading(Line(conclusion), (tuple(flat),))


def _line(expression: Expression, wanted: bool, graph: Graph) -> Line:
    if isinstance(expression, Reference):
        flag = f"is {value('yes' if wanted else 'no')}"
        state = flag if expression.name in graph.predicates else "applies" if wanted else "does not apply"
        return Line(f"{name(expression.name)} {state}")
    operator = expression.operator
    if operator == "not":
        return _line(expression.operands[0], not wanted, graph)
    if operator in _NEEDS:
        text = f"{'' if wanted else 'it is not so that '}{_NEEDS[operator]} {value(str(expression.count))}"
        text += " of these are so:"
    else:
        text = _GROUPS[("any", not wanted) if operator == "none" else (operator, wanted)]
    parts = tuple([_line(operand, True, graph) for operand in expression.operands])
    return Line(text if parts else f"{text} (there are none)", parts)
