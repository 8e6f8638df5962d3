"""Cases that have no answer set (`conflict`), or a faulty one (`fault`)."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from dataclasses import replace

from asp_policy._analysis.effort import search
from asp_policy._analysis.gaps import Gap
from asp_policy._analysis.lint_state import Check, Linter, example
from asp_policy._analysis.rewriting import with_costs_as_rules
from asp_policy._analysis.sides import blame, stand_ins
from asp_policy._backends.solver import Answer, Solver
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine, Inquiry
from asp_policy._ground.grounding import Break
from asp_policy._reason.missing import Point
from asp_policy._reason.verdicts import describe_breaks
from asp_policy._reason.view import unsatisfiable_completion
from asp_policy._reason.witnesses import completed

_Found = tuple[Inquiry, Point, list[Break]]


def checks(linter: Linter) -> Iterator[Check]:
    breaks = _Breaks(linter)
    yield Check("the `domain` constraints allow any case", breaks.no_case)
    yield Check("some case makes the rules contradict each other", breaks.conflicts)
    yield Check("some case puts a rule at fault", breaks.faults)


class _Breaks:
    def __init__(self, linter: Linter) -> None:
        self._linter = linter
        self._told: set[tuple[int | None, str]] = set()

    def no_case(self, budget: Budget) -> None:
        def probe(inquiry: Inquiry) -> Answer | None:
            return Solver(inquiry.view.rest.circuit, budget).find([inquiry.view.rest.admissible])

        limits = [rule for rule in self._linter.model.rules if rule.kind == "domain"]
        if limits and search(self._linter.inquiry((), budget), probe) is None:
            message = "the `domain` constraints rule out every case"
            self._linter.report(limits[0].span, "conflict", "error", message, limits[0].name)

    def conflicts(self, budget: Budget) -> None:
        lead = "in some cases the rules contradict each other"
        while found := search(self._linter.inquiry((), budget), self._forced):
            self._report("conflict", lead, *found)
        if other := search(self._linter.inquiry((), budget), self._dead_end):
            inquiry, point = other
            self._report("conflict", lead, inquiry, point, blame(inquiry.about(completed(inquiry, point))))

    def faults(self, budget: Budget) -> None:
        def probe(inquiry: Inquiry) -> _Found | None:
            rest = inquiry.view.rest
            return self._untold(inquiry, rest.answered, rest.faults, rest.risky)

        inquiry = self._linter.inquiry((), budget)
        if (strict := with_costs_as_rules(inquiry.model)) is not inquiry.model:
            inquiry = replace(inquiry, engine=Engine(strict, budget))
        while found := search(inquiry.about({}), probe):
            self._report("fault", "in some cases there is no sound result", *found)

    def _forced(self, inquiry: Inquiry) -> _Found | None:
        """A violation that no choice has a part in."""
        rest = inquiry.view.rest
        forced = [item for item in rest.violations if not rest.circuit.branching[abs(item.literal)]]
        return self._untold(inquiry, rest.admissible, forced, [])

    def _untold(self, inquiry: Inquiry, scope: int, breaks: list[Break], blocks: list[int]) -> _Found | None:
        """The first of the breaks that can happen and is not yet reported."""
        rest = inquiry.view.rest
        circuit = rest.circuit
        breaks = [item for item in breaks if item[1:] not in self._told]
        literals = [item.literal for item in breaks]
        answer = Gap(circuit, inquiry.budget, [scope, circuit.any(literals)], blocks, watched=literals).find()
        if answer is None:
            return None
        held = [item for item in breaks if answer.holds(item.literal)]
        # Two rules that clash are blamed in the same words, and belong in one finding.
        alone = not any(word in held[0].text for word in ("also has another", "derive both"))
        held = [
            item for item in held if item.text == held[0].text and (not alone or item.rule == held[0].rule)
        ]
        gap = Gap(circuit, inquiry.budget, [scope, *(item.literal for item in held)], blocks)
        return inquiry, gap.tidied(inquiry, rest.point(answer)), held

    def _dead_end(self, inquiry: Inquiry) -> tuple[Inquiry, Point] | None:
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

    def _report(self, code: str, lead: str, inquiry: Inquiry, point: Point, breaks: list[Break]) -> None:
        model = self._linter.model
        self._told.update(item[1:] for item in breaks)
        first = next((model.rules[item.rule] for item in breaks if item.rule is not None), None)
        message = f"{lead}: {describe_breaks(model, breaks)}"
        span, name = (first.span, first.name) if first else (None, None)
        self._linter.report(span, code, "error", message, name, example(inquiry, point))
