"""Writes nodes as SMT-LIB. The text holds only numerals and names of our own, never a user's."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from asp_policy._engine.circuit import Circuit
from asp_policy._engine.conditions import SMALL_RANGE
from asp_policy._engine.intervals import INFINITY, call_value
from asp_policy._engine.nodes import AND, AT_MOST, BLOCK, CALL, CHOICE, MAX, NUMBER, SUM, WHEN
from asp_policy._engine.smt_calendar import Calendar
from asp_policy._engine.smt_text import literal_text, numeral, total

_BITWISE = {"&": "and", "?": "or", "^": "xor"}
_WIDEST_FACTOR = 4096  # a factor this narrow is written in binary, which makes the product linear


class Approximation(Protocol):
    """Something that Z3 is told only roughly at first, and corrected on wherever it errs."""

    node: int
    finite: bool  # whether the corrections must come to an end

    def is_wrong(self, model: Mapping[str, int]) -> bool: ...

    def correction(self, model: Mapping[str, int]) -> str: ...

    def holding(self, model: Mapping[str, int]) -> str:
        """A condition under which the correction for this model is exact."""


@dataclass
class _Operation:
    """An operation that is not linear."""

    node: int
    op: str
    result: str
    left: str
    right: str
    finite: bool

    def is_wrong(self, model: Mapping[str, int]) -> bool:
        return model[self.result] != call_value(self.op, model[self.left], model[self.right])

    def holding(self, model: Mapping[str, int]) -> str:
        left, right = (f"(= {name} {numeral(model[name])})" for name in (self.left, self.right))
        return right if self.op == "*" else f"(and {left} {right})"

    def correction(self, model: Mapping[str, int]) -> str:
        x, y, result = self.left, self.right, self.result
        a, b = numeral(model[x]), numeral(model[y])
        exact = numeral(call_value(self.op, model[x], model[y]))
        if self.op != "*":
            return f"(=> {self.holding(model)} (= {result} {exact}))"
        plane = f"(- (+ (* {b} {x}) (* {a} {y})) {exact})"  # the product's tangent at (a, b)
        return (
            f"(ite (or (= {x} {a}) (= {y} {b})) (= {result} {plane})"
            f" (ite (= (> {x} {a}) (> {y} {b})) (> {result} {plane}) (< {result} {plane})))"
        )


class Translation:
    def __init__(self, circuit: Circuit) -> None:
        self.approximations: list[Approximation] = []
        self._circuit = circuit
        self._lines: list[str] = []
        self._count = 0
        self._indicators: dict[int, str] = {}
        self._names: dict[str, str] = {}
        self._calendar = Calendar(self, circuit)

    def take(self) -> str:
        text, self._lines = "".join(self._lines), []
        return text

    def require(self, formula: str) -> None:
        self._lines.append(f"(assert {formula})")

    def name_for(self, formula: str) -> str:
        if formula not in self._names:
            self._names[formula] = self.fresh("Bool", formula)
        return self._names[formula]

    def fresh(self, sort: str = "Int", value: str | None = None) -> str:
        self._count += 1
        name = f"t{self._count}"
        self._lines.append(f"(declare-const {name} {sort})")
        if value is not None:
            self.require(f"(= {name} {value})")
        return name

    def number(self, node: int) -> str:
        circuit = self._circuit
        if circuit.low[node] == circuit.high[node]:
            return numeral(circuit.low[node])
        return f"(ite n{node} 1 0)" if circuit.is_boolean(node) else f"n{node}"

    def add(self, index: int) -> None:
        circuit = self._circuit
        kind, *parts = circuit.nodes[index]
        if kind == BLOCK:
            return
        name, sort = f"n{index}", "Bool" if circuit.is_boolean(index) else "Int"
        value = self._definition(index)
        self._lines.append(f"(declare-const {name} {sort})")
        if value is not None:
            self.require(f"(= {name} {value})")
        if kind == CHOICE:
            self.require(f"(=> {name} {literal_text(parts[0])})")
        elif kind in (NUMBER, CALL):
            if circuit.low[index] > -INFINITY:
                self.require(f"(>= {name} {numeral(circuit.low[index])})")
            if circuit.high[index] < INFINITY:
                self.require(f"(<= {name} {numeral(circuit.high[index])})")

    def _definition(self, index: int) -> str | None:
        kind, *parts = self._circuit.nodes[index]
        if kind == AND:
            return f"(and true true {' '.join(map(literal_text, parts[0]))})"
        if kind == AT_MOST:
            return f"(<= {self.number(parts[0])} {numeral(parts[1])})"
        if kind == SUM:
            return total([*(self._multiple(c, node) for c, node in parts[0]), numeral(parts[1])])
        if kind == WHEN:
            return f"(ite {literal_text(parts[0])} {self.number(parts[1])} 0)"
        if kind == MAX:
            return self._maximum([(literal_text(literal), self.number(node)) for literal, node in parts[0]])
        return self._call(index, *parts) if kind == CALL else None

    def _multiple(self, coefficient: int, node: int) -> str:
        if self._circuit.is_boolean(node) and node not in self._indicators:
            # One number for each boolean, so that "exactly one of these" bounds every sum over them.
            name = self._indicators[node] = self.fresh()
            self.require(f"(and (<= 0 {name} 1) (= n{node} (>= {name} 1)))")
        return f"(* {numeral(coefficient)} {self._indicators.get(node) or self.number(node)})"

    def _maximum(self, cases: list[tuple[str, str]]) -> str:
        result = self.fresh()
        for holds, value in cases:
            self.require(f"(=> {holds} (>= {result} {value}))")
        none = f"(not (or false {' '.join(holds for holds, _ in cases)}))"
        attained = [f"(and {holds} (= {result} {value}))" for holds, value in [*cases, (none, cases[0][1])]]
        self.require(f"(or {' '.join(attained)})")
        return result

    def _call(self, index: int, op: str, left: int, right: int) -> str:
        low, high = self._circuit.low, self._circuit.high
        a, b = self.number(left), self.number(right)
        if op == "*":
            finite = self._finite(left) or self._finite(right)
            return self._product(index, (a, low[left], high[left]), (b, low[right], high[right]), finite)
        if op in ("/", "\\"):
            return self._division(index, left, right)[op == "\\"]
        if op == "@add_months":
            return self._calendar.add_months(index, left, right)
        if op in ("@months_between", "@years_between"):
            count = self._calendar.months_between(left, right)
            return count if op == "@months_between" else f"(div {count} 12)"
        width = max(abs(bound[node]) for bound in (low, high) for node in (left, right)).bit_length()
        if op in _BITWISE and width <= 64:
            worths = [*(1 << place for place in range(width)), -1 << width]
            pairs = zip(self._bits(a, 0, worths), self._bits(b, 0, worths), worths, strict=True)
            return total(f"(ite ({_BITWISE[op]} {x} {y}) {numeral(worth)} 0)" for x, y, worth in pairs)
        return self._approximate(index, op, a, b, self._finite(left) and self._finite(right))

    def _finite(self, node: int) -> bool:
        circuit = self._circuit
        return all(
            circuit.high[n] - circuit.low[n] <= SMALL_RANGE for n in circuit.slots_under([node]).values()
        )

    def _approximate(self, index: int, op: str, a: str, b: str, finite: bool) -> str:
        part = _Operation(index, op, self.fresh(), self.fresh(value=a), self.fresh(value=b), finite)
        self.approximations.append(part)
        if op == "*":
            self.require(part.correction({part.left: 0, part.right: 0}))
        return part.result

    def _product(self, index: int, a: tuple[str, int, int], b: tuple[str, int, int], finite: bool) -> str:
        (wide, _, _), (narrow, low, high) = sorted([a, b], key=lambda factor: factor[1] - factor[2])
        if high - low > _WIDEST_FACTOR:
            return self._approximate(index, "*", wide, narrow, finite)
        worths = [1 << place for place in range((high - low).bit_length())]
        pairs = zip(self._bits(narrow, low, worths), worths, strict=True)
        return total(
            [f"(* {numeral(low)} {wide})", *(f"(ite {bit} (* {worth} {wide}) 0)" for bit, worth in pairs)]
        )

    def _bits(self, number: str, offset: int, worths: list[int]) -> list[str]:
        bits = [self.fresh("Bool") for _ in worths]
        parts = [f"(ite {bit} {numeral(worth)} 0)" for bit, worth in zip(bits, worths, strict=True)]
        self.require(f"(= {number} {total([numeral(offset), *parts])})")
        return bits

    def _division(self, index: int, left: int, right: int) -> tuple[str, str]:
        low, high = self._circuit.low, self._circuit.high
        a, b = self.number(left), self.number(right)
        quotient, remainder = self.fresh(), self.fresh()
        size = max(abs(low[left]), abs(high[left]))
        finite = self._finite(left) or self._finite(right)
        product = self._product(index, (quotient, -size, size), (b, low[right], high[right]), finite)
        exact = (
            f"(and (= {a} (+ {product} {remainder})) (< (abs {remainder}) (abs {b}))"
            f" (ite (>= {a} 0) (>= {remainder} 0) (<= {remainder} 0)))"
        )
        self.require(f"(ite (= {b} 0) (and (= {quotient} 0) (= {remainder} 0)) {exact})")
        return quotient, remainder
