"""Writes nodes as Python code. One that is read once is written in place, so `and` can skip it.

A *key* is a node's number or its negative. For a boolean node they stand for "surely true" and "surely
false", and for a number for its least and its greatest value. That is the three-valued pass. Where every
variable is known, one key is enough.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeAlias

from asp_policy._base.limits import Budget
from asp_policy._circuit.circuit import Circuit
from asp_policy._circuit.intervals import call_bounds, call_value
from asp_policy._circuit.nodes import (
    AND,
    AT_MOST,
    BLOCK,
    CALL,
    FLAG,
    LOCAL,
    MAX,
    MEMBER,
    NUMBER,
    SUM,
    WHEN,
    Block,
    Node,
    children,
)
from asp_policy._model.symbols import ARITHMETIC

# With no quote there is no string, and with no underscore no way to Python's insides.
_ALPHABET = re.compile(r"[a-zA-Z0-9 \n()\[\]{},.:=<>!+*/%&|^-]*")
_BUILTINS = (bool, dict, float, int, len, list, max, min, round, str, type)
_LONGEST_LITERAL = 64  # bits

_Parts: TypeAlias = list[str | int]  # text, and the keys whose expressions go between it

_DEEPEST = 20  # brackets; Python's parser has a limit
_DAYS_IN = {"@months_between": (28, 31), "@years_between": (365, 366)}


class Function:
    """The text holds our own words and whole numbers. All else is a constant, referred to by number."""

    def __init__(self, *parameters: str) -> None:
        self._lines = [f"def run({', '.join(parameters)}):"]
        self._globals: dict[str, Any] = {"__builtins__": {}, **{kind.__name__: kind for kind in _BUILTINS}}
        self._names: dict[int, str] = {}

    def add(self, *lines: str) -> None:
        self._lines += [f" {line}" for line in lines]

    def constant(self, value: object) -> str:
        if id(value) not in self._names:
            name = self._names[id(value)] = f"k{len(self._names)}"
            self._globals[name] = value
        return self._names[id(value)]

    def number(self, value: int) -> str:
        return f"{value:d}" if value.bit_length() <= _LONGEST_LITERAL else self.constant(value)

    def unpack(self, names: Iterable[str], sequence: str) -> None:
        if targets := ",".join(names):
            self.add(f"{targets}, = {sequence}")

    def function(self) -> Callable[..., Any]:
        text = "\n".join(self._lines)
        if not _ALPHABET.fullmatch(text):
            raise ValueError("generated code holds a character that it never needs")
        exec(compile(text, "<compiled policy>", "exec"), self._globals)
        return self._globals.pop("run")  # type: ignore[no-any-return]


def greatest_exactly(*cases: tuple[bool, int]) -> int:
    return max([value for holds, value in cases if holds] or [cases[0][1]])


def greatest_at_least(*cases: tuple[bool, bool, int]) -> int:
    """Each case is whether it surely holds, whether it surely fails, and its least value."""
    certain = [value for holds, _, value in cases if holds]
    return max(certain) if certain else min([cases[0][2]] + [value for _, fails, value in cases if not fails])


def greatest_at_most(*cases: tuple[bool, bool, int]) -> int:
    possible = [value for _, fails, value in cases if not fails]
    return max(possible if any(holds for holds, _, _ in cases) else [cases[0][2], *possible])


def is_positive(block: Block) -> bool:
    """Whether a cycle has no choice and no negation in it, so that its one answer set is its least model."""
    return all(
        len(rule.head) == 1
        and not rule.choice
        and min(rule.body, default=0) > -LOCAL
        and min(rule.weights or (1,)) > 0
        for rule in block.rules
    )


class LeastModel:
    """Of a positive block, in linear time. It is called with the truth of each of `literals`."""

    def __init__(self, block: Block) -> None:
        self.literals = sorted({b for rule in block.rules for b in rule.body if b < LOCAL})
        self._size = block.size
        places = {literal: block.size + at for at, literal in enumerate(self.literals)}
        self._heads = [rule.head[0] - LOCAL for rule in block.rules]
        self._needs = [len(rule.body) if rule.weights is None else rule.bound for rule in block.rules]
        self._facts = sorted({head for head, need in zip(self._heads, self._needs, strict=True) if need <= 0})
        self._readers: list[list[tuple[int, int]]] = [[] for _ in range(block.size + len(places))]
        for index, rule in enumerate(block.rules):
            for literal, weight in zip(rule.body, rule.weights or (1,) * len(rule.body), strict=True):
                self._readers[places.get(literal, literal - LOCAL)].append((index, weight))

    def __call__(self, truths: Sequence[bool]) -> list[bool]:
        derived, needs = [False] * self._size, self._needs.copy()
        for atom in self._facts:
            derived[atom] = True
        ready = self._facts + [place for place, holds in enumerate(truths, self._size) if holds]
        while ready:
            for rule, weight in self._readers[ready.pop()]:
                needs[rule] -= weight
                if needs[rule] <= 0 and not derived[head := self._heads[rule]]:
                    derived[head] = True
                    ready.append(head)
        return derived


class ExpressionWriter:
    """Variable N is `vN` if `exact`, and otherwise lies between `lN` and `hN`."""

    def __init__(self, circuit: Circuit, source: Function, budget: Budget, *, exact: bool) -> None:
        self._circuit = circuit
        self._nodes = circuit.nodes
        self._source = source
        self._budget = budget
        self._exact = exact
        self._costly: set[int] | None = None

    def write(self, keys: Sequence[int]) -> list[str]:
        """An expression for each key. What they share is added to the source, as assignments."""
        wanted = [self._part(key) for key in keys]
        templates: dict[int, _Parts] = {}
        pending = [part for parts in wanted for part in parts if isinstance(part, int)]
        uses: Counter[int] = Counter(pending)
        while pending:
            if (key := pending.pop()) not in templates:
                if not key & 255:
                    self._budget.check()
                parts = templates[key] = self._template(key)
                read = [part for part in parts if isinstance(part, int)]
                uses.update(read)
                pending += read
        texts: dict[int, str] = {}
        depths: dict[int, int] = {}

        def joined(parts: _Parts) -> str:
            return "".join([part if isinstance(part, str) else texts[part] for part in parts])

        for key in sorted(templates, key=abs):
            parts = templates[key]
            depth = 1 + max([depths[part] for part in parts if isinstance(part, int)], default=0)
            if uses[key] > 1 or depth > _DEEPEST:
                texts[key], depths[key] = f"p{key}" if key > 0 else f"q{-key}", 0
                self._source.add(f"{texts[key]} = {joined(parts)}")
            else:
                texts[key], depths[key] = f"({joined(parts)})", depth
        return [joined(parts) for parts in wanted]

    def _part(self, key: int) -> _Parts:
        """What is cheaper to repeat than to keep is written out at once."""
        index = abs(key)
        node = self._nodes[index]
        kind = node[0]
        if kind == FLAG:
            name = self._variable(key)
            return [name if key > 0 else f"(not {name})"]
        if kind == NUMBER:
            return [self._variable(key)]
        if kind == AT_MOST and self._nodes[node[1]][0] == NUMBER:
            operand = self._variable(-node[1] if key > 0 else node[1])
            return [f"({operand}{'<=' if key > 0 else '>'}{self._source.number(node[2])})"]
        if kind == SUM and not node[1]:
            return [f"({self._source.number(node[2])})"]
        if self._exact and key < 0:
            return ["(not ", index, ")"] if kind < BLOCK else [index]
        return [key]

    def _variable(self, key: int) -> str:
        return f"{'v' if self._exact else 'l' if key > 0 else 'h'}{abs(key)}"

    def _number(self, key: int) -> _Parts:
        """A node's least or greatest value, where a boolean counts as 0 or 1."""
        if key < 0 and self._circuit.is_boolean(-key):
            return self._possibly(-key)
        return self._part(key)

    def _possibly(self, literal: int) -> _Parts:
        return self._part(literal) if self._exact else ["(not ", *self._part(-literal), ")"]

    def _template(self, key: int) -> _Parts:
        node, sign = self._nodes[abs(key)], 1 if key > 0 else -1
        kind, source = node[0], self._source
        if kind == AND:
            parts = [self._part(sign * literal) for literal in sorted(node[1], key=self._is_costly)]
            return _between(" and " if key > 0 else " or ", parts) or [str(key > 0)]
        if kind == AT_MOST and self._exact and (counted := self._count_at_most(*node[1:])):
            return counted
        if kind == AT_MOST:
            return [*self._number(-sign * node[1]), "<=" if key > 0 else ">", source.number(node[2])]
        if kind == SUM:
            terms = [
                [f"{source.number(factor)}*"] * (factor != 1)
                + self._number(sign * n if factor > 0 else -sign * n)
                for factor, n in node[1]
            ]
            return _between("+", [*terms, [source.number(node[2])]] if node[2] else terms)
        if kind == WHEN:
            value = self._number(sign * node[2])
            otherwise: _Parts = []
            if not self._exact:
                otherwise = [
                    " if ",
                    *self._part(-node[1]),
                    f" else {'min' if key > 0 else 'max'}(0,",
                    *value,
                    ")",
                ]
            return [*value, " if ", *self._part(node[1]), " else 0", *otherwise]
        if kind == MAX:
            return self._maximum(node[1], sign)
        if kind == CALL:
            return self._call(node, sign)
        if kind == MEMBER:
            return ["" if key > 0 else "not ", sign * node[1], f"[{node[2]:d}]"]
        assert kind == BLOCK
        model = LeastModel(node[1])
        truths = map(self._part if key > 0 else self._possibly, model.literals)
        return [f"{source.constant(model)}([", *_between(",", truths), "])"]

    def _is_costly(self, literal: int) -> bool:
        """Whether it calls a function. That goes last, where `and` may spare it."""
        if self._costly is None:
            self._costly = costly = set[int]()
            for index, node in enumerate(self._nodes if self._circuit.origins else ()):
                if node[0] == CALL or not costly.isdisjoint(children(node)):
                    costly.add(index)
        return abs(literal) in self._costly

    def _count_at_most(self, operand: int, bound: int) -> _Parts | None:
        """The days between two dates mostly settle a bound on the months or years, with no calendar."""
        kind, *call = self._nodes[operand]
        if kind != CALL or call[0] not in _DAYS_IN or bound < 0:
            return None
        days = [*self._number(call[2]), "-", *self._number(call[1])]
        fewest, most = (self._source.number(length * (bound + 1)) for length in _DAYS_IN[call[0]])
        limit = self._source.number(bound)
        return [*days, f"<{fewest} or ", *days, f"<{most} and ", operand, f"<={limit}"]

    def _maximum(self, cases: Sequence[tuple[int, int]], sign: int) -> _Parts:
        if all(literal == 1 for literal, _ in cases):
            return _called("max", [self._number(sign * node) for _, node in cases])
        function = greatest_exactly if self._exact else greatest_at_least if sign > 0 else greatest_at_most
        arguments = [
            _called(
                "",
                [self._part(when), *([] if self._exact else [self._part(-when)]), self._number(sign * node)],
            )
            for when, node in cases
        ]
        return _called(self._source.constant(function), arguments)

    def _call(self, node: Node, sign: int) -> _Parts:
        _, op, left, right = node
        low, constant = self._circuit.low, self._source.constant
        if op == "/" and low[left] >= 0 and low[right] > 0:
            return [*self._number(sign * left), "//", *self._number(-sign * right)]
        if op == "*" and (self._exact or (low[left] >= 0 and low[right] >= 0)):
            return [*self._number(sign * left), "*", *self._number(sign * right)]
        if self._exact:
            function = ARITHMETIC[op] if op[0] == "@" else partial(call_value, op)
            return _called(constant(function), [self._number(left), self._number(right)])
        ends = [self._number(key) for key in (left, -left, right, -right)]
        return [*_called(constant(partial(call_bounds, op)), ends), "[0]" if sign > 0 else "[1]"]


def _between(separator: str, items: Iterable[_Parts]) -> _Parts:
    parts: _Parts = []
    for item in items:
        parts += separator, *item
    return parts[1:]


def _called(function: str, arguments: Iterable[_Parts]) -> _Parts:
    return [f"{function}(", *_between(",", arguments), ")"]
