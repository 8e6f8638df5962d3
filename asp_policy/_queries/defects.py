"""Searches for the cases that `lint` reports: those that break a policy, or leave an output unsettled.

A search finds nothing only if it has a proof. With neither that nor a case, it raises `Unproved`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import copy
from typing import Any, NamedTuple

from asp_policy._backends.solver import Solver
from asp_policy._circuit.estimate import Estimate
from asp_policy._ground.grounding import Break
from asp_policy._model.model import Facts
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.matching import ExistsForall, Side, stand_ins
from asp_policy._reason.missing import Point
from asp_policy._reason.search import search
from asp_policy._reason.verdicts import describe_breaks
from asp_policy._reason.view import unsatisfiable_completion
from asp_policy._reason.witnesses import completed, conflicting_rules, some_faults, write_output

_Broken = tuple[Inquiry, Point, list[Break]]


class Breakage(NamedTuple):
    """A complete case that has no answer set, or a faulty one."""

    facts: Facts
    rules: list[int]  # those to blame
    reason: str


class Breakages:
    """Each way to break is given once, even if a search is cut short and begun again."""

    def __init__(self) -> None:
        self._reported: set[tuple[int | None, str]] = set()

    def conflicts(self, inquiry: Inquiry) -> Iterator[Breakage]:
        yield from self._each(inquiry, self._forced)
        if found := search(inquiry.about({}), self._defeating_every_choice):
            facts = completed(*found)
            breaks = conflicting_rules(found[0].about(facts))
            self._reported.update(item[1:] for item in breaks)
            yield _breakage(inquiry, facts, breaks)

    def faults(self, inquiry: Inquiry) -> Iterator[Breakage]:
        def probe(sample: Inquiry) -> _Broken | None:
            rest = sample.view.rest
            return self._unreported(sample, rest.answered, rest.faults, rest.risky)

        return self._each(inquiry, probe)

    def _each(self, inquiry: Inquiry, probe: Callable[[Inquiry], _Broken | None]) -> Iterator[Breakage]:
        while found := search(inquiry.about({}), probe):
            sample, point, breaks = found
            breakage = _breakage(inquiry, completed(sample, point), breaks)
            self._reported.update(item[1:] for item in breaks)
            yield breakage

    def _forced(self, inquiry: Inquiry) -> _Broken | None:
        """A violation that no choice has a part in."""
        rest = inquiry.view.rest
        forced = [item for item in rest.violations if not rest.circuit.branching[abs(item.literal)]]
        return self._unreported(inquiry, rest.admissible, forced, [])

    def _unreported(
        self, inquiry: Inquiry, scope: int, breaks: list[Break], blocks: list[int]
    ) -> _Broken | None:
        """The first of the breaks that can happen and is not yet reported."""
        rest = inquiry.view.rest
        circuit = rest.circuit
        breaks = [item for item in breaks if item[1:] not in self._reported]
        literals = [item.literal for item in breaks]
        answer = ExistsForall(
            circuit, inquiry.budget, [scope, circuit.any(literals)], blocks, watched=literals
        ).find()
        if answer is None:
            return None
        held = [item for item in breaks if answer.holds(item.literal)]
        # Two rules that clash are blamed in the same words, and belong in one finding.
        alone = not any(word in held[0].text for word in ("also has another", "derive both"))
        held = [
            item for item in held if item.text == held[0].text and (not alone or item.rule == held[0].rule)
        ]
        query = ExistsForall(circuit, inquiry.budget, [scope, *(item.literal for item in held)], blocks)
        return inquiry, query.tidied(inquiry, rest.point(answer)), held

    def _defeating_every_choice(self, inquiry: Inquiry) -> tuple[Inquiry, Point] | None:
        """A case that defeats every choice, among those that no forced violation breaks."""
        rest = inquiry.view.rest
        circuit = rest.circuit
        if not rest.avoidable and not rest.risky:
            return None
        if stand_ins(circuit, rest.avoidable + rest.risky):  # one stand-in cannot defeat what many rows can
            doubt = rest.risky or inquiry.view.solver.exists([rest.admissible, circuit.any(rest.avoidable)])
            return (inquiry, {}) if doubt else None
        forced = circuit.any(
            item.literal for item in rest.violations if not circuit.branching[abs(item.literal)]
        )
        narrowed = copy(rest)
        narrowed.admissible = circuit.all([rest.admissible, -forced])
        point = unsatisfiable_completion(narrowed, inquiry.budget)
        return None if point is None else (inquiry, point)


def _breakage(inquiry: Inquiry, facts: Facts, breaks: list[Break]) -> Breakage:
    return Breakage(facts, _rules_of(breaks), describe_breaks(inquiry.model, breaks))


def _rules_of(breaks: list[Break]) -> list[int]:
    return [item.rule for item in breaks if item.rule is not None]


def case_with_two_values(inquiry: Inquiry, output: str) -> tuple[Facts, list[Any]] | None:
    """A complete case whose worlds differ in the output, which alone is wanted, and two of its values."""

    def probe(sample: Inquiry) -> tuple[Facts, list[Any]] | None:
        one = Side.of(sample)
        two = one.independent_copy(own_rows=True)
        demands = [sample.view.rest.admissible, one.world, two.world, -one.matches(two.rows)]
        watched = one.output_roots + two.output_roots
        answer = ExistsForall(
            one.circuit, sample.budget, demands, one.blocks + two.blocks, watched=watched
        ).find()
        if answer is None or sample.view.over_approximates:
            return None if answer is None else ({}, [])
        declared = sample.model.outputs[output].type
        values = [write_output(declared, side.atoms(answer)[output]) for side in (one, two)]
        return completed(sample, sample.view.rest.point(answer)), values

    return search(inquiry, probe)


def case_without_value(inquiry: Inquiry, output: str) -> Facts | None:
    """A complete case with a world in which the output has no value."""

    def probe(sample: Inquiry) -> Facts | None:
        rest = sample.view.rest
        absent = [-row.literal for row in rest.rows[output]]
        query = ExistsForall(rest.circuit, sample.budget, [rest.world, *absent], rest.risky)
        answer = query.find()
        if answer is None or sample.view.over_approximates:
            return None if answer is None else {}
        return completed(sample, query.tidied(sample, rest.point(answer)))

    return search(inquiry, probe)


def case_status(inquiry: Inquiry) -> tuple[str, list[int]]:
    """Whether complete facts get a sound result and, if not, the rules to blame."""
    engine, rest, solver = inquiry.engine, inquiry.view.rest, inquiry.view.solver
    if not Solver(rest.circuit, inquiry.budget).exists([rest.admissible]):
        grounding = engine.pose(inquiry.question, inquiry.facts, inquiry.budget).grounding
        known = Estimate(grounding.circuit, engine.values_in(grounding, inquiry.facts)[0], inquiry.budget)
        return "excluded", _rules_of([item for item in grounding.excluded if known.certain(item.literal)])
    faults, has_world = some_faults(inquiry), solver.exists([rest.world])
    if faults:
        return "partly faulty" if has_world else "fault", _rules_of(faults)
    return ("ok", []) if has_world else ("conflict", _rules_of(conflicting_rules(inquiry)))
