"""The verdict alone."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from asp_policy._engine.dead_ends import independent_parts
from asp_policy._engine.demands import Undecidable
from asp_policy._engine.faults import Break
from asp_policy._engine.nodes import SOME_ROW, Slot
from asp_policy._engine.view import View
from asp_policy._errors import Diagnostic, PolicyError
from asp_policy._language.model import Model
from asp_policy._queries.inquiry import Inquiry, describe_rule
from asp_policy._queries.results import Verdict
from asp_policy._queries.shortcuts import compiled_verdict


def verdict_of(inquiry: Inquiry) -> Verdict:
    verdict = compiled_verdict(inquiry)
    return solved_verdict(inquiry) if verdict is None else verdict


def solved_verdict(inquiry: Inquiry) -> Verdict:
    view = inquiry.view
    if view.vague:
        return _despite_omitted_tables(inquiry)
    verdict = judge(view)
    if verdict is None:
        raise fault_error(inquiry.model, view)
    return verdict


def judge(view: View) -> Verdict | None:
    """None if there are answer sets, but only faulty ones."""
    problem = view.problem
    if view.possible(problem.holds):
        return Verdict.OPEN if view.possible(problem.fails) or view.can_break() else Verdict.VALID
    if view.possible(problem.fails):
        return Verdict.INVALID
    return None if view.possible(problem.answered) else Verdict.INCONSISTENT


def survives(view: View, verdict: Verdict) -> bool:
    """Whether a verdict that held with more facts is proved with these."""
    problem = view.problem
    if verdict == Verdict.VALID:
        return not (view.possible(problem.fails) or may_break(view))
    return not view.possible(problem.holds if verdict == Verdict.INVALID else problem.answered)


def may_break(view: View) -> bool:
    """`can_break`, erring toward True where an omitted table leaves it in doubt."""
    if view.may_dead_end and view.vague:
        # One stand-in for the table's rows cannot defeat several choices at once, as many rows could.
        for violations, blocks in independent_parts(view.rest):
            if any(slot.name == SOME_ROW for slot in view.rest.circuit.slots_under(violations + blocks)):
                return True
    return view.can_break()


def _despite_omitted_tables(inquiry: Inquiry) -> Verdict:
    """The view proves what no table allows, and sample tables show what some table does."""
    view = inquiry.view
    if survives(view, Verdict.INCONSISTENT):
        return Verdict.INCONSISTENT
    for verdict in Verdict.VALID, Verdict.INVALID:
        with suppress(Undecidable):
            if survives(view, verdict) and sample_with_world(inquiry):
                return verdict
    if open_samples(inquiry):
        return Verdict.OPEN
    raise beyond_omitted_tables(inquiry)


def beyond_omitted_tables(inquiry: Inquiry) -> Undecidable:
    names = ", ".join(f"`{name}`" for name in inquiry.omitted_tables)
    return Undecidable(f"depends on the rows of {names}, which the facts leave out", (Slot(SOME_ROW),))


def sample_with_world(inquiry: Inquiry) -> Inquiry | None:
    return next(
        (sample for sample in inquiry.samples() if sample.view.possible(sample.view.problem.world)), None
    )


def open_samples(inquiry: Inquiry) -> tuple[Inquiry, Inquiry] | None:
    """A sample in which the claim can hold, and one in which it can fail or break."""
    good = bad = None
    for sample in inquiry.samples():
        try:
            verdict = judge(sample.view)
            if verdict == Verdict.OPEN:
                return sample, sample
            if verdict == Verdict.VALID:
                good = good or sample
            elif sample.view.solver.exists([sample.view.rest.admissible]):
                bad = bad or sample
        except Undecidable as obstacle:
            if not (good or bad) and obstacle.slots:  # the table is not all that stands in the way
                raise Undecidable(obstacle.text, (*obstacle.slots, Slot(SOME_ROW)), obstacle.rule) from None
        if good and bad:
            return good, bad
    return None


def fault_error(model: Model, view: View) -> PolicyError:
    rest = view.rest
    view.solver.load(fault.literal for fault in rest.faults)
    answer = view.solver.find([rest.answered])
    assert answer is not None
    found = dict.fromkeys((fault.rule, fault.text) for fault in rest.faults if answer.holds(fault.literal))
    return PolicyError(
        *(
            Diagnostic(
                "fault",
                f"with these facts, {describe_rule(model, rule)} {text}",
                None if rule is None else model.rules[rule].span,
            )
            for rule, text in found
        )
    )


def describe_breaks(model: Model, breaks: Iterable[Break]) -> str:
    return "; ".join(dict.fromkeys(f"{describe_rule(model, item.rule)} {item.text}" for item in breaks))
