"""Writes nodes as SMT-LIB. The text holds only numerals and names of our own, never a user's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from asp_policy._engine.circuit import Circuit
from asp_policy._engine.conditions import SMALL_RANGE
from asp_policy._engine.intervals import INFINITY, call_value
from asp_policy._engine.nodes import AND, AT_MOST, BLOCK, CALL, CHOICE, MAX, NUMBER, SUM, WHEN
from asp_policy._language.months import DAYS_BEFORE_1970

_WIDEST_FACTOR = 4096  # a factor this narrow is written in binary, which makes the product linear
_LINES_AT_ONCE = 2000


def literal_text(literal: int) -> str:
    return f"n{literal}" if literal > 0 else f"(not n{-literal})"


def _numeral(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


def _sum(parts: Iterable[str]) -> str:
    return f"(+ 0 {' '.join(parts)} 0)"


@dataclass(frozen=True)
class Approximation:
    """An operation that is not linear. Its result is free at first, and corrected wherever Z3 errs."""

    node: int
    op: str
    result: str
    left: str
    right: str
    finite: bool  # whether the corrections must come to an end

    def is_wrong(self, model: Mapping[str, int]) -> bool:
        return model[self.result] != call_value(self.op, model[self.left], model[self.right])

    def holding(self, model: Mapping[str, int]) -> str:
        left, right = (f"(= {name} {_numeral(model[name])})" for name in (self.left, self.right))
        return right if self.op == "*" else f"(and {left} {right})"

    def correction(self, model: Mapping[str, int]) -> str:
        x, y, result = self.left, self.right, self.result
        a, b = _numeral(model[x]), _numeral(model[y])
        exact = _numeral(call_value(self.op, model[x], model[y]))
        if self.op != "*":
            return f"(=> {self.holding(model)} (= {result} {exact}))"
        plane = f"(- (+ (* {b} {x}) (* {a} {y})) {exact})"  # the product's tangent at (a, b)
        return (
            f"(ite (or (= {x} {a}) (= {y} {b})) (= {result} {plane})"
            f" (ite (= (> {x} {a}) (> {y} {b})) (> {result} {plane}) (< {result} {plane})))"
        )


class Translation:
    """Node 7 is the constant `n7`."""

    def __init__(self, circuit: Circuit) -> None:
        self.approximations: list[Approximation] = []
        self._circuit = circuit
        self._lines: list[str] = []
        self._count = 0
        self._names: dict[str, str] = {}
        self._calendars: dict[str, tuple[str, str, str]] = {}

    def take(self) -> list[str]:
        lines, self._lines = self._lines, []
        return ["".join(lines[at : at + _LINES_AT_ONCE]) for at in range(0, len(lines), _LINES_AT_ONCE)]

    def require(self, formula: str) -> None:
        self._lines.append(f"(assert {formula})")

    def name_for(self, formula: str) -> str:
        if formula not in self._names:
            self._names[formula] = self._fresh("Bool", formula)
        return self._names[formula]

    def _fresh(self, sort: str = "Int", value: str | None = None) -> str:
        self._count += 1
        name = f"t{self._count}"
        self._lines.append(f"(declare-const {name} {sort})")
        if value is not None:
            self.require(f"(= {name} {value})")
        return name

    def _number(self, node: int) -> str:
        circuit = self._circuit
        if circuit.low[node] == circuit.high[node]:
            return _numeral(circuit.low[node])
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
                self.require(f"(>= {name} {_numeral(circuit.low[index])})")
            if circuit.high[index] < INFINITY:
                self.require(f"(<= {name} {_numeral(circuit.high[index])})")

    def _definition(self, index: int) -> str | None:
        kind, *parts = self._circuit.nodes[index]
        if kind == AND:
            return f"(and true true {' '.join(map(literal_text, parts[0]))})"
        if kind == AT_MOST:
            return f"(<= {self._number(parts[0])} {_numeral(parts[1])})"
        if kind == SUM:
            return _sum([*(self._multiple(c, node) for c, node in parts[0]), _numeral(parts[1])])
        if kind == WHEN:
            return f"(ite {literal_text(parts[0])} {self._number(parts[1])} 0)"
        if kind == MAX:
            return self._maximum([(literal_text(literal), self._number(node)) for literal, node in parts[0]])
        return self._call(index, *parts) if kind == CALL else None

    def _multiple(self, coefficient: int, node: int) -> str:
        if self._circuit.is_boolean(node):
            return f"(ite n{node} {_numeral(coefficient)} 0)"
        return f"(* {_numeral(coefficient)} {self._number(node)})"

    def _maximum(self, cases: list[tuple[str, str]]) -> str:
        result = self._fresh()
        for holds, value in cases:
            self.require(f"(=> {holds} (>= {result} {value}))")
        none = f"(not (or false {' '.join(holds for holds, _ in cases)}))"
        attained = [f"(and {holds} (= {result} {value}))" for holds, value in [*cases, (none, cases[0][1])]]
        self.require(f"(or {' '.join(attained)})")
        return result

    def _call(self, index: int, op: str, left: int, right: int) -> str:
        low, high = self._circuit.low, self._circuit.high
        a, b = self._number(left), self._number(right)
        if op == "*":
            finite = self._finite(left) or self._finite(right)
            return self._product(index, (a, low[left], high[left]), (b, low[right], high[right]), finite)
        if op in ("/", "\\"):
            return self._division(index, left, right)[op == "\\"]
        if op == "@add_months":
            month, start, _ = self._calendar(a)
            new_start, new_end = self._month(f"(+ {month} {b})")
            day = f"(+ {new_start} (- {a} {start}))"
            return f"(ite (<= {day} {new_end}) {day} {new_end})"
        if op in ("@months_between", "@years_between"):
            (first, first_start, _), (last, last_start, last_end) = self._calendar(a), self._calendar(b)
            short = f"(and (< {b} {last_end}) (> (- {a} {first_start}) (- {b} {last_start})))"
            count = f"(- {last} {first} (ite {short} 1 0))"
            return count if op == "@months_between" else self._floor(count, 12)
        return self._approximate(index, op, a, b, self._finite(left) and self._finite(right))

    def _finite(self, node: int) -> bool:
        circuit = self._circuit
        return all(
            circuit.high[n] - circuit.low[n] <= SMALL_RANGE for n in circuit.slots_under([node]).values()
        )

    def _approximate(self, index: int, op: str, a: str, b: str, finite: bool) -> str:
        part = Approximation(index, op, self._fresh(), self._fresh(value=a), self._fresh(value=b), finite)
        self.approximations.append(part)
        if op == "*":
            self.require(part.correction({part.left: 0, part.right: 0}))
        return part.result

    def _product(self, index: int, a: tuple[str, int, int], b: tuple[str, int, int], finite: bool) -> str:
        (wide, _, _), (narrow, low, high) = sorted([a, b], key=lambda factor: factor[1] - factor[2])
        if high - low > _WIDEST_FACTOR:
            return self._approximate(index, "*", wide, narrow, finite)
        bits = [(self._fresh("Bool"), 1 << place) for place in range((high - low).bit_length())]
        self.require(
            f"(= {narrow} {_sum([_numeral(low), *(f'(ite {bit} {worth} 0)' for bit, worth in bits)])})"
        )
        return _sum(
            [f"(* {_numeral(low)} {wide})", *(f"(ite {bit} (* {worth} {wide}) 0)" for bit, worth in bits)]
        )

    def _division(self, index: int, left: int, right: int) -> tuple[str, str]:
        low, high = self._circuit.low, self._circuit.high
        a, b = self._number(left), self._number(right)
        quotient, remainder = self._fresh(), self._fresh()
        size = max(abs(low[left]), abs(high[left]))
        finite = self._finite(left) or self._finite(right)
        product = self._product(index, (quotient, -size, size), (b, low[right], high[right]), finite)
        exact = (
            f"(and (= {a} (+ {product} {remainder})) (< (abs {remainder}) (abs {b}))"
            f" (ite (>= {a} 0) (>= {remainder} 0) (<= {remainder} 0)))"
        )
        self.require(f"(ite (= {b} 0) (and (= {quotient} 0) (= {remainder} 0)) {exact})")
        return quotient, remainder

    def _floor(self, value: str, divisor: int) -> str:
        quotient = self._fresh()
        self.require(f"(<= 0 (- {value} (* {divisor} {quotient})) {divisor - 1})")
        return quotient

    def _month(self, month: str) -> tuple[str, str]:
        """The first and last day of a month, which is numbered as in `months.month_start`."""
        year = self._floor(month, 12)
        within = self._fresh(value=f"(- {month} (* 12 {year}))")
        quads, centuries, eras = (self._floor(year, length) for length in (4, 100, 400))
        offset = "337"
        for number in reversed(range(11)):
            offset = f"(ite (<= {within} {number}) {(153 * number + 2) // 5} {offset})"
        start = self._fresh(
            value=f"(+ (* 365 {year}) {quads} (- {centuries}) {eras} {offset} (- {DAYS_BEFORE_1970}))"
        )
        fourth, hundredth, four_hundredth = (
            f"(= (- {year} (* {length} {count})) {length - 1})"
            for length, count in ((4, quads), (100, centuries), (400, eras))
        )
        leap = f"(and {fourth} (or (not {hundredth}) {four_hundredth}))"
        thirty = " ".join(f"(= {within} {number})" for number in (1, 3, 6, 8))
        length = f"(ite (= {within} 11) (ite {leap} 28 27) (ite (or {thirty}) 29 30))"
        return start, self._fresh(value=f"(+ {start} {length})")

    def _calendar(self, day: str) -> tuple[str, str, str]:
        """A day's month, with its first and last day."""
        if day not in self._calendars:
            month = self._fresh()
            start, end = self._month(month)
            self.require(f"(<= {start} {day} {end})")
            self._calendars[day] = month, start, end
        return self._calendars[day]
