"""Writes nodes as Python code. One that is read once is written in place, so `and` can skip it.

A *key* is a node's number or its negative. For a boolean node they stand for "surely true" and "surely
false", and for a number for its least and its greatest value. That is the three-valued pass. Where every
variable is known, one key is enough.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from string import Formatter
from typing import Any, TypeAlias

from asp_policy._base.limits import Budget, Exact
from asp_policy._circuit.circuit import Circuit
from asp_policy._circuit.nodes import (
    LOCAL,
    NUMERIC_NODES,
    VARIABLES,
    And,
    AtMost,
    Block,
    BoolVar,
    Call,
    Choice,
    Fold,
    IntVar,
    Max,
    Member,
    RealVar,
    Sum,
    When,
)
from asp_policy._model.builtins import BUILTINS

# With no quote there is no string, and with no underscore no way to Python's insides.
_ALPHABET = re.compile(r"[a-zA-Z0-9 \n()\[\]{},.:=<>!+*/%&|^-]*")
_BUILTINS = (bool, dict, float, int, len, list, max, min, round, str, type)
_LONGEST_LITERAL = 64  # bits

_Parts: TypeAlias = list[str | int]  # text, and the keys whose expressions go between it

_DEEPEST = 20  # brackets; Python's parser has a limit


class Function:
    """The text holds our own words and whole numbers. All else is a constant, referred to by number."""

    def __init__(self, *parameters: str) -> None:
        self._lines = [f"def run({', '.join(parameters)}):"]
        self._globals: dict[str, Any] = {"__builtins__": {}, **{kind.__name__: kind for kind in _BUILTINS}}
        self._names: dict[int, str] = {}
        self._indent = " "

    def add(self, *lines: str) -> None:
        self._lines += [self._indent + line for line in lines]

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        """The lines that are added meanwhile go under the header."""
        self.add(header)
        self._indent += " "
        yield
        self._indent = self._indent[1:]

    def constant(self, value: object) -> str:
        if id(value) not in self._names:
            name = self._names[id(value)] = f"k{len(self._names)}"
            self._globals[name] = value
        return self._names[id(value)]

    def number(self, value: Exact) -> str:
        return (
            f"{value:d}"
            if isinstance(value, int) and value.bit_length() <= _LONGEST_LITERAL
            else self.constant(value)
        )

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
    greatest = None
    for holds, value in cases:
        if holds and (greatest is None or value > greatest):
            greatest = value
    return cases[0][1] if greatest is None else greatest


def greatest_at_least(*cases: tuple[bool, bool, int]) -> int:
    """Each case is whether it surely holds, whether it surely fails, and its least value."""
    certain = [value for holds, _, value in cases if holds]
    return max(certain) if certain else min([cases[0][2]] + [value for _, fails, value in cases if not fails])


def greatest_at_most(*cases: tuple[bool, bool, int]) -> int:
    possible = [value for _, fails, value in cases if not fails]
    return max(possible if any(holds for holds, _, _ in cases) else [cases[0][2], *possible])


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


class ExpressionWriter(Fold[_Parts]):
    """Variable N is `vN` if `exact`, and otherwise lies between `lN` and `hN`. Nodes are folded at a key."""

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
                parts = templates[key] = self._nodes[abs(key)].fold(self, key)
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
        if isinstance(node, VARIABLES):
            return node.fold(self, key)
        if type(node) is AtMost and type(self._nodes[node.operand]) is IntVar:
            operand = self._variable(-node.operand if key > 0 else node.operand)
            return [f"({operand}{'<=' if key > 0 else '>'}{self._source.number(node.bound)})"]
        if type(node) is Sum and not node.terms:
            return [f"({self._source.number(node.constant)})"]
        if self._exact and key < 0:
            return [index] if type(node) in NUMERIC_NODES or type(node) is Block else ["(not ", index, ")"]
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

    def on_and(self, at: int, node: And) -> _Parts:
        sign = _sign(at)
        parts = [self._part(sign * literal) for literal in sorted(node.literals, key=self._is_costly)]
        return _between(" and " if at > 0 else " or ", parts) or [str(at > 0)]

    def on_at_most(self, at: int, node: AtMost) -> _Parts:
        if self._exact and type(call := self._nodes[node.operand]) is Call and abs(node.bound) < 2**64:
            quicker = BUILTINS[call.name].python_at_most
            if template := quicker and quicker(node.bound):
                return _filled(template, [*map(self._number, call.operands), [node.operand]])
        operand = self._number(-_sign(at) * node.operand)
        return [*operand, "<=" if at > 0 else ">", self._source.number(node.bound)]

    def on_bool_var(self, at: int, node: BoolVar) -> _Parts:
        return [self._variable(at) if at > 0 else f"(not {self._variable(at)})"]

    def on_int_var(self, at: int, node: IntVar | RealVar) -> _Parts:
        return [self._variable(at)]

    on_real_var = on_int_var

    def on_choice(self, at: int, node: Choice) -> _Parts:
        raise ValueError("a choice cannot be compiled")

    def on_block(self, at: int, node: Block) -> _Parts:
        model = LeastModel(node)
        truths = map(self._part if at > 0 else self._possibly, model.literals)
        return [f"{self._source.constant(model)}([", *_between(",", truths), "])"]

    def on_member(self, at: int, node: Member) -> _Parts:
        return ["" if at > 0 else "not ", _sign(at) * node.block, f"[{node.offset:d}]"]

    def on_sum(self, at: int, node: Sum) -> _Parts:
        sign, number = _sign(at), self._source.number
        terms = [
            [f"{number(factor)}*"] * (factor != 1) + self._number(sign * n if factor > 0 else -sign * n)
            for factor, n in node.terms
        ]
        return _between("+", [*terms, [number(node.constant)]] if node.constant else terms)

    def on_when(self, at: int, node: When) -> _Parts:
        value = self._number(_sign(at) * node.operand)
        parts = [*value, " if ", *self._part(node.literal), " else 0"]
        if not self._exact:
            parts += [
                " if ",
                *self._part(-node.literal),
                f" else {'min' if at > 0 else 'max'}(0,",
                *value,
                ")",
            ]
        return parts

    def on_max(self, at: int, node: Max) -> _Parts:
        sign = _sign(at)
        if all(literal == 1 for literal, _ in node.cases):
            operands = [self._number(sign * operand) for _, operand in node.cases]
            if len(operands) != 2:
                return _called("max", operands)
            a, b = f"a{abs(at)}", f"b{abs(at)}"  # a call would take four times as long
            return _filled(f"{a} if ({a}:={{0}})>({b}:={{1}}) else {b}", operands)
        function = greatest_exactly if self._exact else greatest_at_least if at > 0 else greatest_at_most
        cases = [
            [self._part(when), *([] if self._exact else [self._part(-when)]), self._number(sign * operand)]
            for when, operand in node.cases
        ]
        return _called(self._source.constant(function), [_called("", case) for case in cases])

    def on_call(self, at: int, node: Call) -> _Parts:
        builtin, ranges = BUILTINS[node.name], list(map(self._circuit.range_of, node.operands))
        signs = (1,) * len(ranges) if self._exact else builtin.signs(*ranges)
        if not all(signs):
            ends = [_called("", [self._number(n), self._number(-n)]) for n in node.operands]
            return [*_called(self._source.constant(builtin.bounds), ends), "[0]" if at > 0 else "[1]"]
        # Where it is monotone, each of its ends comes from one end of each operand.
        operands = [self._number(_sign(at) * sign * n) for sign, n in zip(signs, node.operands, strict=True)]
        if template := builtin.python and builtin.python(*ranges):
            return _filled(template, operands)
        return _called(self._source.constant(builtin.total if builtin.fault else builtin.value), operands)

    def _is_costly(self, literal: int) -> bool:
        """Whether it calls a function. That goes last, where `and` may spare it."""
        if self._costly is None:
            self._costly = costly = set[int]()
            for index, node in enumerate(self._nodes if self._circuit.origins else ()):
                if type(node) is Call or not costly.isdisjoint(node.children()):
                    costly.add(index)
        return abs(literal) in self._costly


def _sign(key: int) -> int:
    return 1 if key > 0 else -1


def _filled(template: str, operands: Sequence[_Parts]) -> _Parts:
    parts: _Parts = []
    for text, place, _, _ in Formatter().parse(template):
        parts += [text, *(operands[int(place)] if place else ())]
    return parts


def _between(separator: str, items: Iterable[_Parts]) -> _Parts:
    parts: _Parts = []
    for item in items:
        parts += separator, *item
    return parts[1:]


def _called(function: str, arguments: Iterable[_Parts]) -> _Parts:
    return [f"{function}(", *_between(",", arguments), ")"]
