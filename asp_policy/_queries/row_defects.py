"""Searches a decision table for cases that no row matches or too many do, and for rows that no case reaches.

A search finds nothing only if it has a proof. With neither that nor a case, it raises `Unproved`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import islice, pairwise
from typing import Any, NamedTuple

from asp_policy._base.limits import Exact
from asp_policy._circuit.circuit import Circuit
from asp_policy._circuit.estimate import Estimate
from asp_policy._circuit.nodes import And
from asp_policy._model.model import NUMERIC, Facts
from asp_policy._model.slots import Slot, slot_type
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.matching import ExistsForall
from asp_policy._reason.missing import Point
from asp_policy._reason.search import search
from asp_policy._reason.witnesses import completed

_MOST_TRIES = 30  # for each table, of which several may land in one gap


class RowCase(NamedTuple):
    facts: Facts
    rows: tuple[int, ...]


def overlaps(inquiry: Inquiry, rows: str, clash: str, unless: Sequence[str]) -> list[RowCase]:
    """Cases with the output `clash` and none of `unless`, each with other numbers in the output `rows`."""

    def cases(sample: Inquiry) -> Iterator[RowCase]:
        circuit, literals = sample.view.rest.circuit, _literals(sample, rows)
        query = _query(sample, [_holds(sample, clash)], unless, literals)
        others: list[int] = []
        while answer := query.find(also=others):
            held = {number: literal for number, literal in literals.items() if answer.holds(literal)}
            exact = _query(sample, [_holds(sample, clash), *held.values()], unless, {})
            yield RowCase(
                completed(sample, exact.tidied(sample, sample.view.rest.point(answer))), tuple(held)
            )
            others.append(-circuit.all(held.values()))

    return _found(inquiry, cases)


def gaps(inquiry: Inquiry, rows: str, unless: Sequence[str], bounds: Sequence[Exact]) -> list[RowCase]:
    """Cases in which `rows` is empty, each with the rows next to it. `bounds` are the numbers in the rows."""

    def cases(sample: Inquiry) -> Iterator[RowCase]:
        rest, literals = sample.view.rest, _literals(sample, rows)
        query = _query(sample, [-literal for literal in literals.values()], unless, literals)
        others: list[int] = []
        while answer := query.find(also=others):
            point = rest.resting() | rest.point(answer)
            at = _estimate(sample, point, literals.values())
            others.append(rest.circuit.any(_failing_tests(rest.circuit, at, literals.values())))
            near = _neighbours(sample, at, point, literals, bounds)
            yield RowCase(completed(sample, query.tidied(sample, point) if len(others) == 1 else point), near)

    return _found(inquiry, cases)


def drop_reached(inquiry: Inquiry, rows: str, counting: str, bounds: Sequence[Exact], idle: set[int]) -> None:
    """Takes out of `idle` the rows that some case has in the output `counting`, which is part of `rows`."""

    def probe(sample: Inquiry) -> bool | None:
        literals, view = _literals(sample, counting), sample.view
        if not view.over_approximates:
            at = _estimate(sample, {}, [view.rest.admissible, *literals.values()])
            for number, point in _aimed(sample, _literals(sample, rows), bounds).items():
                at.change({node: value for node, value in point.items() if at.values.get(node) != value})
                if number in literals and at.certain(literals[number]) and at.certain(view.rest.admissible):
                    idle.discard(number)
        for number in sorted(idle & literals.keys()):
            if view.solver.exists([view.rest.admissible, literals[number]]):
                if view.over_approximates:
                    return True
                idle.remove(number)
        return None

    search(inquiry, probe)


def _aimed(inquiry: Inquiry, rows: dict[int, int], bounds: Sequence[Exact]) -> dict[int, Point]:
    """For each row, a case in which no single fact keeps it from matching. It spares most rows a solver."""
    rest = inquiry.view.rest
    at, points = _estimate(inquiry, {}, rows.values()), {number: rest.resting() for number in rows}
    for slot, node in rest.variables.items():
        waiting = dict(rows)
        for value in _values(inquiry, slot, bounds):
            at.change({node: value})
            for number in [number for number, literal in waiting.items() if not at.certain(-literal)]:
                points[number][node] = value
                del waiting[number]
        at.change({node: None})
    return points


def _estimate(inquiry: Inquiry, point: Point, literals: Iterable[int]) -> Estimate:
    """It follows only what these literals rest on."""
    circuit = inquiry.view.rest.circuit
    return Estimate(circuit, point, inquiry.budget, circuit.cone(literals))


def _values(inquiry: Inquiry, slot: Slot, bounds: Sequence[Exact]) -> list[Any]:
    """In order, those of a variable that the rows may tell apart."""
    rest, declared = inquiry.view.rest, slot_type(inquiry.model, slot)
    low, high = rest.circuit.low[rest.variables[slot]], rest.circuit.high[rest.variables[slot]]
    values: list[Any]
    if declared.kind in NUMERIC:
        cells = [bound * 10**declared.scale for bound in bounds] or [0]
        values = [cells[0] - 1, *cells, *(Fraction(a + b, 2) for a, b in pairwise(cells)), cells[-1] + 1]
        values = [value if declared.kind == "rational" and value % 1 else value // 1 for value in values]
    else:
        values = list(rest.strings.values() if declared.kind == "string" else range(low, high + 1))
    return sorted({value for value in values if low <= value <= high})


def _found(inquiry: Inquiry, cases: Callable[[Inquiry], Iterator[RowCase]]) -> list[RowCase]:
    def probe(sample: Inquiry) -> list[RowCase] | None:
        found: dict[tuple[int, ...], RowCase] = {}
        for case in islice(cases(sample), _MOST_TRIES):
            found.setdefault(case.rows, case)
        return sorted(found.values(), key=lambda case: case.rows) or None

    return search(inquiry, probe) or []


def _literals(inquiry: Inquiry, output: str) -> dict[int, int]:
    rows: list[Any] = inquiry.view.rest.rows[output]
    return dict(sorted((row.args[0], row.literal) for row in rows))


def _holds(inquiry: Inquiry, output: str) -> int:
    return inquiry.view.rest.circuit.any(row.literal for row in inquiry.view.rest.rows[output])


def _query(inquiry: Inquiry, demands: list[int], unless: Sequence[str], rows: dict[int, int]) -> ExistsForall:
    rest = inquiry.view.rest
    demands = [rest.admissible, *demands, *(-_holds(inquiry, name) for name in unless)]
    return ExistsForall(rest.circuit, inquiry.budget, demands, [], watched=list(rows.values()))


def _failing_tests(circuit: Circuit, at: Estimate, rows: Iterable[int]) -> set[int]:
    """A few tests that fail here, one of each row among them. So wherever they all fail is the same gap."""
    reasons = []
    for row in rows:
        tests = node.literals if row > 0 and isinstance(node := circuit.nodes[row], And) else ()
        reasons.append([test for test in tests if at.certain(-test)] or [row])
    counts, chosen = Counter(test for some in reasons for test in some), set[int]()
    for some in sorted(reasons, key=len):
        if chosen.isdisjoint(some):
            chosen.add(max(some, key=counts.__getitem__))
    return chosen


def _neighbours(
    inquiry: Inquiry, at: Estimate, point: Point, rows: dict[int, int], bounds: Sequence[Exact]
) -> tuple[int, ...]:
    """The first row that matches as one number goes up or down. Failing that, as any other fact changes."""
    rest = inquiry.view.rest
    near: dict[bool, set[int]] = {True: set(), False: set()}
    for slot, node in rest.variables.items():
        declared, now = slot_type(inquiry.model, slot), point[node]
        at.change({node: None})
        in_line = {number: literal for number, literal in rows.items() if not at.certain(-literal)}
        at.change({node: now})
        moving = _estimate(inquiry, point, in_line.values())
        values = _values(inquiry, slot, bounds) if in_line else []
        for way in ([v for v in values if v > now], [v for v in reversed(values) if v < now]):
            for value in way:
                moving.change({node: value})
                if matching := [number for number, literal in in_line.items() if moving.certain(literal)]:
                    near[declared.kind in NUMERIC].add(matching[0])
                    break
    return tuple(sorted(near[True] or near[False]))
