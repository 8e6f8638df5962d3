"""Cases that cost no search: real ones, random ones of a plausible size, and those at a threshold.

A sample can show that something happens, and never that it does not. The samples are the same in every run.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import count
from math import ceil
from random import Random
from typing import Any

from asp_policy._base.limits import Exact, within_limit
from asp_policy._circuit.estimate import Estimate
from asp_policy._circuit.nodes import AtMost
from asp_policy._model.model import AMOUNTS, NONE, NUMERIC, SECOND, Facts, Model, Type
from asp_policy._model.slots import blank_tables, least_value, none_number, slot_type, slot_value
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.missing import Point
from asp_policy._reason.search import numbers_in
from asp_policy._syntax.tree import parts

MOST_SAMPLED_ROWS = 12  # in all the tables of a case whose cells are varied

_MOST_SHAPES = 6
_PATIENCE = 8, 80  # the least and the most rounds that may pass without news
_NODES_A_ROUND = 6
_DENSITIES = 0.05, 0.15, 0.4, 0.9  # the share of a sample's numbers that are not left at rest
_NARROW = 200  # a range of up to so many values is drawn from evenly
_MOST_LEVERS = 4  # variables that are tried, to cross one threshold
_DAY = {"date": 1, "datetime": 86_400 * SECOND}
_TODAY = 20_454  # 2026-01-01, in days


def blanked(inquiry: Inquiry, case: Facts) -> Inquiry | None:
    """The question about all cases with tables as long as this one's. None if they are too long."""
    tables = {name: case.get(name, ()) for name in inquiry.omitted_tables}
    sizes = {name: len(rows) for name, rows in tables.items() if isinstance(rows, tuple)}
    if sum(sizes.values()) > MOST_SAMPLED_ROWS:
        return None
    return inquiry.about(inquiry.facts | tables | blank_tables(inquiry.model, sizes))


def shapes(
    inquiry: Inquiry, cases: Iterable[Facts], sizes: Iterable[int]
) -> Iterator[tuple[Inquiry, list[Facts]]]:
    """The question with each of these numbers of rows, and with those of the cases; and its cases."""
    groups: dict[object, tuple[Inquiry, list[Facts]]] = {}
    blanks = [blank_tables(inquiry.model, dict.fromkeys(inquiry.omitted_tables, size)) for size in sizes]
    for index, case in enumerate([*blanks, *cases]):
        if sample := blanked(inquiry, case):
            _, own = groups.setdefault(tuple(sample.facts.items()), (sample, []))
            own += [case] * (index >= len(blanks))
    yield from list(groups.values())[:_MOST_SHAPES]


def point_of(inquiry: Inquiry, case: Facts) -> Point:
    """The values of the variables of `inquiry.view.rest` in a case. What that leaves unknown is at rest."""
    rest, model = inquiry.view.rest, inquiry.model
    rest.variables.update(rest.circuit.slots)
    point = rest.resting()
    for slot, node in rest.variables.items():
        if slot.name in model.inputs and (cell := slot_value(case, slot)) is not None:
            number = _number_for(slot_type(model, slot), cell, rest.strings)
            if rest.circuit.low[node] <= number <= rest.circuit.high[node]:
                point[node] = number
    return point


def _number_for(declared: Type, cell: Any, strings: dict[str, int]) -> Any:
    if cell is NONE:
        return none_number(declared)
    if declared.kind == "string":
        return strings.setdefault(cell, max(strings.values(), default=-1) + 1)
    if declared.kind == "enum":
        return declared.members.index(cell)
    return int(cell) if declared.kind == "bool" else cell


class Walk:
    """Moves an estimate of `inquiry.view.rest` from sample to sample, for as long as that brings news.

    The cases come first. Each later round draws a sample, or varies a case or one that brought news, and then
    moves one number until a threshold is just crossed. It sees no node that the circuit gains later.
    """

    def __init__(
        self, inquiry: Inquiry, cases: Iterable[Facts], still: Iterable[str] = (), sizes: Iterable[Exact] = ()
    ) -> None:
        """The inputs named in `still` stay at rest. Half of the samples take their size from `sizes`."""
        rest, model, still = inquiry.view.rest, inquiry.model, set(still)
        self._circuit, self._strings = rest.circuit, rest.strings
        self._resting = point_of(inquiry, {})
        self._cases = [point_of(inquiry, case) for case in cases]
        self._kept: list[Point] = []
        self.types = {
            node: slot_type(model, slot)
            for slot, node in rest.variables.items()
            if slot.name in model.inputs and slot.name not in still
        }
        self.at = Estimate(rest.circuit, self._resting, inquiry.budget)
        self._random = Random(0)
        self._constants = _constants(model)
        self._sizes = sorted(size for size in sizes if size >= 1) or self._constants
        self._size: Exact = 1  # of the amounts in the present sample
        self._budget = inquiry.budget
        self._idle = 0

    def keep(self) -> None:
        """Says that the present sample brought news."""
        self._kept.append(dict(self.at.values))
        self._idle = 0

    def samples(self, favoured: Sequence[int] = ()) -> Iterator[Estimate]:
        """Half of the rounds go to the `favoured` thresholds. The caller undoes any change of its own."""
        random, nodes = self._random, self._circuit.nodes
        for point in self._cases:
            yield self._moved(point)
        thresholds = [at for at, node in enumerate(nodes) if type(node) is AtMost]
        patience = min(max(len(nodes) // _NODES_A_ROUND, _PATIENCE[0]), _PATIENCE[1])
        while self._idle < patience * (1 if self._kept else 2):
            self._idle += 1
            yield self._moved(self._drawn())
            if thresholds:
                yield from self._across(random.choice(random.choice([favoured or thresholds, thresholds])))

    def _moved(self, point: Point) -> Estimate:
        self.at.change({node: value for node, value in point.items() if self.at.values[node] != value})
        return self.at

    def _drawn(self) -> Point:
        random = self._random
        self._size = random.choice(random.choice([self._sizes, self._constants]))
        if random.random() < (0.5 if self._kept else 0.15 if self._cases else 0):
            some = random.sample(list(self.types), min(len(self.types), random.randint(1, 4)))
            return random.choice(self._kept or self._cases) | {node: self.draw(node) for node in some}
        density = random.choice(_DENSITIES)
        return self._resting | {
            node: self.draw(node)
            for node, declared in self.types.items()
            if random.random() < (max(density, 0.7) if self._is_narrow(node) else density)
            or declared.kind not in AMOUNTS
        }

    def _range(self, node: int) -> tuple[Any, Any]:
        """Of a variable's values, without the number that stands for none."""
        low, declared = self._circuit.low[node], self.types[node]
        return max(low, least_value(declared)) if declared.optional else low, self._circuit.high[node]

    def _is_narrow(self, node: int) -> bool:
        low, high = self._range(node)
        return bool(high - low <= _NARROW * self.types[node].grain)

    def draw(self, node: int) -> Any:
        """A value for a variable, of a size that the policy's own constants suggest."""
        random, declared = self._random, self.types[node]
        low, high = self._range(node)
        if low > high or (self._circuit.low[node] < low and random.random() < 0.2):
            return self._circuit.low[node]
        if declared.kind == "string":
            return random.randint(0, len(self._strings))
        if declared.kind not in NUMERIC:
            return random.randint(low, high)
        value: Exact
        if declared.kind in _DAY:
            days = int(random.choice([-1, 1]) * random.random() * random.choice([3, 40, 400, 30_000]))
            value = int((_TODAY + days + random.random()) * _DAY[declared.kind])
            value -= value % declared.grain
        elif self._is_narrow(node):
            value = low + random.randint(0, (high - low) // declared.grain) * declared.grain
            value = low + (value - low) // random.choice([1, 1, 2, 4])
        else:
            size = random.choice([self._size, random.choice(self._constants)])
            amount = ceil(size * Fraction(random.choice([2, 10, 30, 60, 100, 100, 150, 300]), 100))
            value = declared.as_cell(-amount if low < 0 and random.random() < 0.25 else amount)
        return value if low <= value <= high else random.choice([low, high]) if value > high else low

    def _across(self, threshold: int) -> Iterator[Estimate]:
        """The samples just on either side of a threshold, if moving one number crosses it."""
        cone = self._circuit.cone([threshold])
        levers = [node for node in cone if node in self.types and self.types[node].kind in NUMERIC]
        part = Estimate(self._circuit, self.at.values, self._budget, cone)
        side = part.low[threshold]
        for node in self._random.sample(levers, min(len(levers), _MOST_LEVERS)):
            declared, start, (low, high) = self.types[node], part.values[node], self._range(node)
            reach = 40_000 * _DAY.get(declared.kind, 0) or declared.as_cell(10 * ceil(self._constants[-1]))
            for end in (
                {min(start + reach, high): None, max(start - reach, low): None} if start >= low else ()
            ):
                part.change({node: end})
                if part.low[threshold] != side:
                    for value in _crossing(part, threshold, node, start, declared.grain):
                        yield self._moved({node: value})
                    return
            part.change({node: start})


def _crossing(at: Estimate, threshold: int, node: int, start: Any, grain: Exact) -> tuple[Any, Any]:
    """Two neighbouring values of a variable, between `start` and its present one, that a threshold parts.

    Most calculations are linear in stretches, so two steps in three interpolate, and the third bisects.
    """
    test = at.circuit.nodes[threshold]
    assert type(test) is AtMost

    def excess(value: Any) -> Any:
        at.change({node: value})
        return at.high[test.operand] - test.bound - Fraction(1, 2)

    (low, at_low), (high, at_high) = sorted((value, excess(value)) for value in (at.values[node], start))
    for step in count(1):
        if (grains := (high - low) // grain) < 2:
            break
        share = at_low / (at_low - at_high) if step % 3 else Fraction(1, 2)
        middle = within_limit(low + min(max(round(grains * share), 1), grains - 1) * grain)
        if ((found := excess(middle)) > 0) == (at_low > 0):
            low, at_low = middle, found
        else:
            high, at_high = middle, found
    return low, high


def _constants(model: Model) -> list[Exact]:
    """The sizes of the numbers that the rules mention, rising."""
    return sorted({number for number in written_numbers(model) if number >= 1} | {10})


def written_numbers(model: Model) -> set[Exact]:
    return numbers_in(node for item in model.statements for node in parts(item.head, item.body))
