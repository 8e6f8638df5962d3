"""Asks Z3 for numbers that make some literals true.

Z3 is only ever given linear arithmetic. Its text holds numerals and our own names, never a user's.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from math import ceil
from typing import Any, NamedTuple, Protocol

from asp_policy._backends.z3_runner import Z3Runner
from asp_policy._base.limits import INFINITY, Budget, Exact
from asp_policy._circuit.circuit import SMALL_RANGE, Circuit, Undecidable
from asp_policy._circuit.nodes import (
    LEAVES,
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
    cone,
)
from asp_policy._model.builtins import BUILTINS, Builtin, Operand
from asp_policy._model.calendar import Timetable, month_of, month_start

_WIDEST_FACTOR = 4096  # a factor this narrow is written in binary, which makes the product linear

_MOST_NEIGHBOURS = 8
_MOST_CORRECTIONS = 6

_MOST_REFINEMENTS = 30


def literal_text(literal: int) -> str:
    return f"n{literal}" if literal > 0 else f"(not n{-literal})"


def numeral(value: Exact) -> str:
    if value < 0:
        return f"(- {numeral(-value)})"
    # `Decimal` writes and reads numbers of any length, which `str` and `int` refuse.
    above, below = (f"{Decimal(part):f}" for part in value.as_integer_ratio())
    return above if below == "1" else f"(/ {above}.0 {below}.0)"


def _number(text: str) -> Exact:
    above, _, below = text.partition("/")
    value = Fraction(int(Decimal(above)), int(Decimal(below or 1)))
    return value.numerator if value.denominator == 1 else value


def total(parts: Iterable[str]) -> str:
    return f"(+ 0 {' '.join(parts)} 0)"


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

    smt: Translation
    node: int
    builtin: Builtin
    result: str
    operands: list[str]
    finite: bool
    corrections: int = 0

    def is_wrong(self, model: Mapping[str, int]) -> bool:
        return bool(model[self.result] != self._exact(model))

    def _exact(self, model: Mapping[str, int]) -> Any:
        return self.builtin.total(*(model[name] for name in self.operands))

    def holding(self, model: Mapping[str, int]) -> str:
        held = [f"(= {name} {numeral(model[name])})" for name in self.operands]
        if self.builtin.steady:
            ends = zip(
                (">=", "<="), self.builtin.steady(*(model[name] for name in self.operands)), strict=True
            )
            held[:1] = [f"({op} {self.operands[0]} {numeral(end)})" for op, end in ends if end is not None]
        return held[-1] if self.builtin.name == "*" or len(held) == 1 else f"(and {' '.join(held)})"

    def correction(self, model: Mapping[str, int]) -> str:
        result, exact = self.result, numeral(self._exact(model))
        self.corrections += 1
        if self.builtin.timetable and self.corrections == _MOST_CORRECTIONS:
            when, *others = self.operands
            return self.smt.by_timetable(
                self.builtin.timetable(*(model[name] for name in others)), when, result
            )
        if self.builtin.name != "*":
            return f"(=> {self.holding(model)} (= {result} {exact}))"
        x, y = self.operands
        a, b = numeral(model[x]), numeral(model[y])
        plane = f"(- (+ (* {b} {x}) (* {a} {y})) {exact})"  # the product's tangent at (a, b)
        return (
            f"(ite (or (= {x} {a}) (= {y} {b})) (= {result} {plane})"
            f" (ite (= (> {x} {a}) (> {y} {b})) (> {result} {plane}) (< {result} {plane})))"
        )


class _Anchor(NamedTuple):
    """A whole number from which a real one is at most `reach` away."""

    text: str
    reach: Exact


class Translation(Fold[str | None]):
    """Folding a node gives its definition, or None if it is free."""

    def __init__(self, circuit: Circuit) -> None:
        self.approximations: list[Approximation] = []
        self._circuit = circuit
        self._lines: list[str] = []
        self._count = 0
        self._indicators: dict[int, str] = {}
        self._names: dict[str, str] = {}
        self._anchors: dict[int, _Anchor] = {}
        self._calendar = Calendar(self, circuit)
        self._call = 0  # the node that a built-in is being encoded for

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
        node = circuit.nodes[index]
        if type(node) is Block:
            return
        name, sort = f"n{index}", "Bool" if circuit.is_boolean(index) else _sort(index not in circuit.real)
        value = node.fold(self, index)
        self._lines.append(f"(declare-const {name} {sort})")
        if value is not None:
            self.require(f"(= {name} {value})")
        if index in circuit.real and (anchor := self._new_anchor(index)):
            self._anchors[index] = anchor
        if type(node) is Choice:
            self.require(f"(=> {name} {literal_text(node.body)})")
        elif isinstance(node, IntVar | RealVar | Call):
            if circuit.low[index] > -INFINITY:
                self.require(f"(>= {name} {numeral(circuit.low[index])})")
            if circuit.high[index] < INFINITY:
                self.require(f"(<= {name} {numeral(circuit.high[index])})")

    def on_and(self, at: int, node: And) -> str:
        return f"(and true true {' '.join(map(literal_text, node.literals))})"

    def on_at_most(self, at: int, node: AtMost) -> str:
        return f"(<= {self.number(node.operand)} {numeral(node.bound)})"

    def on_bool_var(self, at: int, node: BoolVar | IntVar | RealVar | Choice | Block | Member) -> None:
        return None

    on_int_var = on_real_var = on_choice = on_block = on_member = on_bool_var

    def on_sum(self, at: int, node: Sum) -> str:
        return total([*(self._multiple(c, term) for c, term in node.terms), numeral(node.constant)])

    def on_when(self, at: int, node: When) -> str:
        return f"(ite {literal_text(node.literal)} {self.number(node.operand)} 0)"

    def _multiple(self, coefficient: Exact, node: int) -> str:
        if self._circuit.is_boolean(node) and node not in self._indicators:
            # One number for each boolean, so that "exactly one of these" bounds every sum over them.
            name = self._indicators[node] = self.fresh()
            self.require(f"(and (<= 0 {name} 1) (= n{node} (>= {name} 1)))")
        return f"(* {numeral(coefficient)} {self._indicators.get(node) or self.number(node)})"

    def on_max(self, at: int, node: Max) -> str:
        cases = [(literal_text(literal), self.number(operand)) for literal, operand in node.cases]
        result = self.fresh(_sort(at not in self._circuit.real))
        for holds, value in cases:
            self.require(f"(=> {holds} (>= {result} {value}))")
        none = f"(not (or false {' '.join(holds for holds, _ in cases)}))"
        attained = [f"(and {holds} (= {result} {value}))" for holds, value in [*cases, (none, cases[0][1])]]
        self.require(f"(or {' '.join(attained)})")
        return result

    def on_call(self, at: int, node: Call) -> str:
        builtin, self._call = BUILTINS[node.name], at
        operands = [
            Operand(self.number(n), *self._circuit.range_of(n), n, n not in self._circuit.real)
            for n in node.operands
        ]
        exact = builtin.smt(self, *operands) if builtin.smt else None
        return exact or self._approximate(
            builtin, operands, bool(builtin.steady) or all(map(self._finite, node.operands))
        )

    # What the built-ins' entries may call

    def product(self, a: Operand, b: Operand) -> str:
        return self._product(a, b, self._finite(a.node) or self._finite(b.node))

    def division(self, a: Operand, b: Operand, remainder: str) -> tuple[str, str]:
        """A whole quotient, and what is left. The divisor is whole."""
        quotient, rest = self.fresh(), self.fresh(_sort(a.is_whole))
        size = -(-max(abs(a.low), abs(a.high)) // 1)
        finite = self._finite(a.node) or self._finite(b.node)
        product = self._product(Operand(quotient, -size, size, self._call), b, finite)
        signed = {
            name: text if b.low >= 0 else f"(ite (< {b} 0) (- {text}) {text})"
            for name, text in (("a", a), ("b", b), ("r", rest))
        }
        exact = f"(and (= {a} (+ {product} {rest})) {remainder.format(q=quotient, **signed)})"
        self.require(f"(ite (= {b} 0) (and (= {quotient} 0) (= {rest} 0)) {exact})")
        if not a.is_whole and b.low == b.high != 0 and (anchor := self._anchor(a.node)):
            gap, reach = self.fresh(value=f"(- {product} {anchor.text})"), ceil(anchor.reach) + abs(b.low)
            self.require(f"(<= {numeral(-reach)} {gap} {numeral(reach)})")
        return quotient, rest

    def ratio(self, a: Operand, b: Operand) -> str:
        ratio = self.fresh("Real")
        product = self._product(
            Operand(ratio, -INFINITY, INFINITY, self._call, False), b, self._finite(b.node)
        )
        self.require(f"(ite (= {b} 0) (= {ratio} 0) (= {a} {product}))")
        return ratio

    def month_and_day(self, day: Operand) -> tuple[str, str]:
        return self._calendar.date_of(day.node)[:2]

    def month_start(self, month: Operand) -> str:
        return self._calendar.month(self.fresh(value=month.text), self._call).start

    def bitwise(self, connective: str, a: Operand, b: Operand) -> str | None:
        if (width := max(map(abs, (a.low, a.high, b.low, b.high))).bit_length()) > 64:
            return None
        worths = [*(1 << place for place in range(width)), -1 << width]
        pairs = zip(self._bits(a.text, 0, worths), self._bits(b.text, 0, worths), worths, strict=True)
        return total(f"(ite ({connective} {x} {y}) {numeral(worth)} 0)" for x, y, worth in pairs)

    def add_months(self, day: Operand, count: Operand) -> str:
        return self._calendar.add_months(self._call, day.node, count.node)

    def months_between(self, start: Operand, end: Operand) -> str:
        return self._calendar.months_between(start.node, end.node)

    def negative(self, x: Operand) -> str:
        if anchor := self._anchor(x.node):
            whole, reach = self.fresh(value=anchor.text), numeral(ceil(anchor.reach))
            self.require(f"(ite (< {x} 0) (< {whole} {reach}) (>= {whole} (- {reach})))")
        return f"(ite (< {x} 0) 1 0)"

    def by_timetable(self, table: Timetable, when: str, result: str) -> str:
        """All of a zone's offsets at once, where a proof would otherwise go through them season by season."""
        at, era = self.fresh(), self.fresh()

        def lookup(changes: Sequence[tuple[int, int]]) -> str:
            if not (half := len(changes) // 2):
                return f"(= {result} {numeral(changes[0][1])})"
            before, after = lookup(changes[:half]), lookup(changes[half:])
            return f"(ite (< {at} {numeral(changes[half][0])}) {before} {after})"

        folded = (
            f"(= {when} (+ {at} (* {table.period} {era}))) (<= 0 {era} {table.last // table.period})"
            f" (< {at} {table.repeats + table.period}) (or (= {era} 0) (>= {at} {table.repeats}))"
        )
        return f"(and {lookup(table.changes)} (=> (<= {when} {table.last}) (and {folded})))"

    def _anchor(self, node: int) -> _Anchor | None:
        """Z3 can branch for ever where reals without bounds meet integers.

        So what is said of a real number is also said, roughly, of a whole number near it. That leaves the
        reals only bounded distances to settle.
        """
        return self._anchors.get(node) if node in self._circuit.real else _Anchor(self.number(node), 0)

    def _new_anchor(self, at: int) -> _Anchor | None:
        node = self._circuit.nodes[at]
        if type(node) is RealVar:
            whole = self.fresh()
            self.require(f"(and (<= {whole} n{at}) (< n{at} (+ {whole} 1)))")
            return _Anchor(whole, 1)
        parts = {child: anchor for child in node.children() if (anchor := self._anchor(child))}
        if type(node) is Call or len(parts) < len(set(node.children())):
            return None
        if type(node) is Sum:
            if any(type(c) is not int for c, _ in node.terms):
                return None
            terms = [f"(* {numeral(c)} {parts[n].text})" for c, n in node.terms]
            reach = node.constant % 1 + sum(abs(c) * parts[n].reach for c, n in node.terms)
            return _Anchor(self.fresh(value=total([*terms, numeral(node.constant // 1)])), reach)
        text = "0"  # a `When` or a `Max` is that, or one of the numbers that it reads
        for child, anchor in parts.items():
            text = f"(ite (= n{at} {self.number(child)}) {anchor.text} {text})"
        return _Anchor(self.fresh(value=text), max(anchor.reach for anchor in parts.values()))

    def _finite(self, node: int) -> bool:
        circuit = self._circuit
        return all(
            n not in circuit.real and circuit.high[n] - circuit.low[n] <= SMALL_RANGE
            for n in circuit.slots_under([node]).values()
        )

    def _approximate(self, builtin: Builtin, operands: list[Operand], finite: bool) -> str:
        whole = all(x.is_whole for x in operands) if builtin.is_whole is None else builtin.is_whole
        result = self.fresh(_sort(whole))
        names = [self.fresh(_sort(x.is_whole), x.text) for x in operands]
        part = _Operation(self, self._call, builtin, result, names, finite)
        self.approximations.append(part)
        if builtin.name == "*":
            self.require(part.correction(dict.fromkeys(part.operands, 0)))
        return result

    def _product(self, a: Operand, b: Operand, finite: bool) -> str:
        wide, narrow = sorted([a, b], key=lambda x: (x.is_whole or x.low == x.high, x.low - x.high))
        low, high = narrow.low, narrow.high
        if high - low > (_WIDEST_FACTOR if narrow.is_whole else 0):
            return self._approximate(BUILTINS["*"], [wide, narrow], finite)
        worths = [1 << place for place in range(int(high - low).bit_length())]
        pairs = zip(self._bits(narrow.text, low, worths), worths, strict=True)
        return total(
            [f"(* {numeral(low)} {wide})", *(f"(ite {bit} (* {worth} {wide}) 0)" for bit, worth in pairs)]
        )

    def _bits(self, number: str, offset: int, worths: list[int]) -> list[str]:
        bits = [self.fresh("Bool") for _ in worths]
        parts = [f"(ite {bit} {numeral(worth)} 0)" for bit, worth in zip(bits, worths, strict=True)]
        self.require(f"(= {number} {total([numeral(offset), *parts])})")
        return bits


class _Date(NamedTuple):
    month: str  # numbered as in `months.month_start`
    day: str  # from 0
    last: str  # the month's last day


class Calendar:
    def __init__(self, translation: Translation, circuit: Circuit) -> None:
        self._smt = translation
        self._circuit = circuit
        self._dates: dict[int, _Date] = {}
        self._months: list[_Month] = []

    def add_months(self, result: int, day: int, count: int) -> str:
        date, smt = self.date_of(day), self._smt
        month = self.month(smt.fresh(value=f"(+ {date.month} {smt.number(count)})"), result)
        same_day = smt.fresh(value=f"(ite (<= {date.day} {month.last}) {date.day} {month.last})")
        self._dates[result] = _Date(month.number, same_day, month.last)
        return f"(+ {month.start} {same_day})"

    def months_between(self, first: int, second: int) -> str:
        a, b = self.date_of(first), self.date_of(second)
        return f"(- {b.month} {a.month} (ite (and (< {b.day} {b.last}) (> {a.day} {b.day})) 1 0))"

    def date_of(self, node: int) -> _Date:
        low, smt = self._circuit.low[node], self._smt
        if low == self._circuit.high[node]:
            start, last = _start_and_last(month_of(low))
            return _Date(numeral(month_of(low)), str(low - start), str(last))
        if node not in self._dates:
            month, day = self.month(smt.fresh(), node), smt.fresh()
            smt.require(f"(and (<= 0 {day} {month.last}) (= {smt.number(node)} (+ {month.start} {day})))")
            self._dates[node] = _Date(month.number, day, month.last)
        return self._dates[node]

    def month(self, month: str, node: int) -> _Month:
        smt = self._smt
        new = _Month(smt, node, month, smt.fresh(), smt.fresh())
        # Every month starts within three days of where months of the average length would put it.
        drift = f"(- (* 4800 (- {new.start} {numeral(month_start(0))})) (* 146097 {month}))"
        smt.require(f"(and (<= 27 {new.last} 30) (<= (- 14400) {drift} 14400))")
        for old in self._months[-_MOST_NEIGHBOURS:]:
            smt.require(
                f"(=> (= {month} {old.number}) (and (= {new.start} {old.start}) (= {new.last} {old.last})))"
            )
            for a, b in (old, new), (new, old):
                between, gap = f"(- {b.number} {a.number} 1)", f"(- {b.start} {a.start} {a.last} 1)"
                smt.require(f"(=> (< {a.number} {b.number}) (<= (* 28 {between}) {gap} (* 31 {between})))")
        self._months.append(new)
        smt.approximations.append(new)
        return new


@dataclass
class _Month:
    """The exact calendar slows Z3 badly, so a month is roughly placed, and corrected where it errs."""

    smt: Translation
    node: int
    number: str
    start: str
    last: str
    finite: bool = True
    corrections: int = 0

    def is_wrong(self, model: Mapping[str, int]) -> bool:
        return (model[self.start], model[self.last]) != _start_and_last(model[self.number])

    def holding(self, model: Mapping[str, int]) -> str:
        return f"(= {self.number} {numeral(model[self.number])})"

    def correction(self, model: Mapping[str, int]) -> str:
        self.corrections += 1
        if self.corrections > _MOST_CORRECTIONS:
            return self._exactly()
        start, last = _start_and_last(model[self.number])
        return f"(=> {self.holding(model)} (and (= {self.start} {numeral(start)}) (= {self.last} {last})))"

    def _exactly(self) -> str:
        """Writes the month in the calendar's own cycles: 400 years, a century, four years and a year."""
        era, century, quad, year, within, offset = (self.smt.fresh() for _ in range(6))
        cycles = era, century, quad, year
        leap = f"(and (>= {year} 3) (or (<= {quad} 23) (>= {century} 3)))"
        days_in_cycles, origin = _weighted(cycles, (146_097, 36_524, 1461, 365)), month_start(0)
        parts = [
            f"(<= 0 {century} 3) (<= 0 {quad} 24) (<= 0 {year} 3) (<= 0 {within} 11) (<= 0 {offset} 337)",
            f"(= {self.number} (+ {_weighted(cycles, (4800, 1200, 48, 12))} {within}))",
            f"(= {self.start} (+ {days_in_cycles} {offset} {numeral(origin)}))",
        ]
        for number in range(12):
            start, last = _start_and_last(number)
            days = f"(ite {leap} 28 27)" if number == 11 else last
            parts.append(
                f"(=> (= {within} {number}) (and (= {offset} {start - origin}) (= {self.last} {days})))"
            )
        return f"(and {' '.join(parts)})"


def _sort(is_whole: bool) -> str:
    return "Int" if is_whole else "Real"


def _start_and_last(month: int) -> tuple[int, int]:
    return month_start(month), month_start(month + 1) - month_start(month) - 1


def _weighted(names: tuple[str, ...], weights: tuple[int, ...]) -> str:
    return " ".join(f"(* {weight} {name})" for name, weight in zip(names, weights, strict=True))


class Arithmetic:
    """Z3 sees the gates too, but the members of blocks are free for it: those are clingo's to judge."""

    def __init__(self, circuit: Circuit) -> None:
        self._runner = Z3Runner(
            tuple(slot for slot, node in circuit.slots.items() if not circuit.is_boolean(node))
        )
        self._circuit = circuit
        self._translation = Translation(circuit)
        self._loaded: set[int] = set()
        self._leaves: set[int] = set()

    def _load(self, roots: Iterable[int], budget: Budget) -> None:
        for node in cone(self._circuit.nodes, roots, self._loaded):
            budget.check()
            self._translation.add(node)
            self._loaded.add(node)
            if isinstance(self._circuit.nodes[node], LEAVES):
                self._leaves.add(node)

    def forbid(self, literals: Sequence[int]) -> None:
        self._translation.require(f"(not (and true {' '.join(map(literal_text, literals))}))")

    def leaf_values(
        self, literals: Sequence[int], also: Sequence[int], budget: Budget
    ) -> dict[int, int] | None:
        """Values of the leaves such that the literals hold, and by which the nodes in `also` are exact."""
        roots = [*literals, *also]
        self._load(roots, budget)
        assumptions = [literal_text(literal) for literal in literals]
        relevant = set(self._circuit.cone(roots)) if self._translation.approximations else set()
        guess: list[str] = []
        refinements = 0
        while True:
            model = self._check(assumptions + guess, budget)
            if model is None:
                if not guess:
                    return None
                guess = []
                continue
            wrong = [
                part
                for part in self._translation.approximations
                if part.node in relevant and part.is_wrong(model)
            ]
            if not wrong:
                return {node: model[f"n{node}"] for node in self._leaves}
            refinements += not all(part.finite for part in wrong)
            if refinements > _MOST_REFINEMENTS:
                nodes = [part.node for part in wrong if not part.finite]
                slots = tuple(self._circuit.slots_under(nodes))
                rule = self._circuit.origins[nodes[0]]
                raise Undecidable("computes with unknown numbers in a way that is not linear", slots, rule)
            for part in wrong:
                self._translation.require(part.correction(model))
            # With one operand of each held where it is, the corrections are exact: try that first.
            guess = [] if guess else [part.holding(model) for part in wrong]

    def _check(self, assumptions: list[str], budget: Budget) -> dict[str, int] | None:
        names = [self._translation.name_for(text) for text in assumptions]
        model = self._runner.check(self._translation.take(), names, budget)
        if model is None:
            return None
        values: dict[str, Any] = {name: n if isinstance(n, int) else _number(n) for name, n in model.items()}
        return defaultdict(int, values)  # Z3 leaves out what nothing constrains
