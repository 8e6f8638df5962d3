"""Outputs that complete facts do not settle (`many-worlds`), or leave without a value (`no-value`)."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from asp_policy._analysis.effort import search
from asp_policy._analysis.gaps import Gap
from asp_policy._analysis.lint_results import Severity
from asp_policy._analysis.lint_state import Check, Linter, example
from asp_policy._analysis.rewriting import COST
from asp_policy._analysis.sides import Side
from asp_policy._base.graphs import reachable
from asp_policy._base.limits import Budget
from asp_policy._engine import Inquiry
from asp_policy._english.text import shown_value
from asp_policy._model.model import Declaration
from asp_policy._model.program import unstratified
from asp_policy._reason.witnesses import write_output


def checks(linter: Linter) -> Iterator[Check]:
    program = linter.engine.program
    parting, loops = program.choice_points, unstratified(program)
    written = {atom.signature for c in program.clauses() if c.choice or c.options for atom in c.heads}
    for name, output in linter.model.outputs.items():
        below = reachable(program.reads, output.predicates)
        if below & parting:
            # A choice that the author wrote as one is no surprise, as a loop through `not` may be.
            meant = COST in linter.priced.outputs or below & written or not below & loops
            run = partial(_many_worlds, linter, output, "info" if meant else "warning")
            yield Check(f"complete facts always settle `{name}`", run, output.span, name)
        if output.type.kind not in ("bool", "set", "table", "atoms"):
            yield Check(f"`{name}` always has a value", partial(_no_value, linter, output), output.span, name)


def _many_worlds(linter: Linter, output: Declaration, severity: Severity, budget: Budget) -> None:
    def probe(inquiry: Inquiry) -> tuple[dict[str, Any], list[str]] | None:
        one = Side.of(inquiry)
        two = one.twin(own_rows=True)
        demands = [inquiry.view.rest.admissible, one.world, two.world, -one.matches(two.rows)]
        watched = one.output_roots + two.output_roots
        answer = Gap(one.circuit, budget, demands, one.blocks + two.blocks, watched=watched).find()
        if answer is None or inquiry.view.over_approximates:
            return None if answer is None else ({}, [])
        values = [write_output(output.type, side.atoms(answer)[output.name]) for side in (one, two)]
        return example(inquiry, inquiry.view.rest.point(answer)), sorted(map(shown_value, values))

    if found := search(linter.inquiry([output.name], budget), probe):
        message = f"complete facts do not always settle `{output.name}`: it can be {' or '.join(found[1])}"
        linter.report(output.span, "many-worlds", severity, message, output.name, found[0])


def _no_value(linter: Linter, output: Declaration, budget: Budget) -> None:
    def probe(inquiry: Inquiry) -> dict[str, Any] | None:
        rest = inquiry.view.rest
        absent = [-row.literal for row in rest.rows[output.name]]
        gap = Gap(rest.circuit, budget, [rest.world, *absent], rest.risky)
        answer = gap.find()
        if answer is None or inquiry.view.over_approximates:
            return None if answer is None else {}
        return example(inquiry, gap.tidied(inquiry, rest.point(answer)))

    if (facts := search(linter.inquiry([output.name], budget), probe)) is not None:
        message = f"in some cases `{output.name}` has no value"
        linter.report(output.span, "no-value", "info", message, output.name, facts)
