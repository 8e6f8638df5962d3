"""The verdict alone: from compiled code where that gives what the solver would, and else from the solver."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from math import inf
from typing import TYPE_CHECKING

from asp_policy._base.errors import Diagnostic, PolicyError
from asp_policy._base.limits import Budget
from asp_policy._circuit.circuit import Undecidable
from asp_policy._ground.grounding import Break
from asp_policy._model.model import Model, describe_rule, identity
from asp_policy._model.slots import SOME_ROW, Slot
from asp_policy._model.verdicts import Verdict, verdict_from
from asp_policy._reason.engine import Engine
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.problem import Problem, Question
from asp_policy._reason.view import View, independent_parts

if TYPE_CHECKING:
    from asp_policy._demand.database import Judge
    from asp_policy._reason.compiled import Code


# Compiling costs some tens of queries, so a question that is asked once is not worth it.
ASKED_BEFORE_COMPILING = 1

_SECONDS_PER_NODE = 2e-4  # several times what it takes
_LARGE = 10_000  # nodes, for which compiling is a wait that a caller would notice


def is_due(problem: Problem, use: str, budget: Budget, at_once: bool = False) -> bool:
    """Counts one use of a problem, and says whether it is time to compile for that."""
    count: int = problem.memo.get(("asked", use), 0)
    if count > ASKED_BEFORE_COMPILING:
        return True
    due = (at_once or count == ASKED_BEFORE_COMPILING) and can_spare(problem, budget)
    problem.memo["asked", use] = ASKED_BEFORE_COMPILING + 1 if due else min(count + 1, ASKED_BEFORE_COMPILING)
    return due


def is_large(problem: Problem) -> bool:
    return len(problem.nodes) > _LARGE


def can_spare(problem: Problem, budget: Budget) -> bool:
    """Compiling must not use up the time of a query that the solver would have answered."""
    return budget.remaining() > len(problem.nodes) * _SECONDS_PER_NODE


def code_of(inquiry: Inquiry) -> Code | None:
    """The code for an inquiry, if there can be any and it is due."""
    view = inquiry.view
    problem = view.problem
    if not inquiry.engine.compiled:
        return None
    # Arithmetic on unknowns is due at once: without Z3, the solver would not give the same answer.
    urgent = not problem.plain and len(view.values) < len(problem.variables)
    if not is_due(problem, "verdict", inquiry.budget, urgent):
        return None
    code: Code | None = problem.memo.get("code")
    if "code" not in problem.memo:
        from asp_policy._reason.compiled import code_for

        code = code_for(problem)
    return code if code and code.is_linear(view.values) else None


def joined_verdict(inquiry: Inquiry) -> Verdict | None:
    """From joins over plain tuples, with no grounding. None unless the facts give one sound world."""
    try:
        return _judge_for(inquiry.engine, inquiry.question)(inquiry.facts, inquiry.budget)
    except RecursionError:  # a very long chain of rules, which the grounder takes step by step
        return None


def _judge_for(engine: Engine, question: Question) -> Judge:
    return engine.remembered(
        ("judge", question),
        lambda: engine.database.judge(question.claim, question.given, engine.needed(question.names)),
    )


def joined_entry(inquiry: Inquiry) -> Callable[[object], Verdict | None]:
    """From a user's facts to the verdict. It answers None, or raises, unless that takes only a moment."""
    judge, read, ample = _judge_for(inquiry.engine, inquiry.question), inquiry.engine.reader.read, Budget(inf)
    return lambda facts: judge(read(facts, ample), None)


def prepare_joins(engine: Engine, questions: Iterable[Question]) -> None:
    """Writes their code, indexes the data, and works out its version."""
    for question in questions:
        with suppress(RecursionError):
            _judge_for(engine, question)
    engine.database.warm()
    identity(engine.model)


def compiled_verdict(inquiry: Inquiry) -> Verdict | None:
    if (
        inquiry.engine.compiled
        and inquiry.is_over_many_rows
        and (verdict := joined_verdict(inquiry)) is not None
    ):
        return verdict
    if inquiry.engine.has_data or (code := code_of(inquiry)) is None:
        return None
    view, budget = inquiry.view, inquiry.budget
    problem = view.problem
    if is_large(problem) and problem.plain and (unwritten := code.unwritten(problem.outcomes.values())):
        code.surely(unwritten[0], budget)  # each query writes one function, so that none waits for them all
        if len(unwritten) > 1:
            return None
    return verdict_from(lambda outcome: code.possible(problem.outcomes[outcome], view))


def prepare(inquiry: Inquiry) -> None:
    """Does now what queries with unknowns would: compiles their code, and loads a solver."""
    from asp_policy._reason.compiled import code_for, sweep_for

    problem, budget = inquiry.view.problem, inquiry.budget
    code = code_for(problem) if inquiry.engine.compiled else None
    # A warm solver stands in for the code on a plain problem, and helps it on any other.
    if inquiry.question.claim and (not problem.plain if code else problem.plain):
        inquiry.view.warm_up()
    if code is None:
        return
    if inquiry.question.claim:
        for literal in code.unwritten(problem.outcomes.values()):
            budget.check()
            code.surely(literal, budget)
    else:
        sweep_for(problem.memo, problem.circuit, problem.nodes, budget)
    problem.memo["asked", "verdict"] = ASKED_BEFORE_COMPILING + 1


def verdict_of(inquiry: Inquiry) -> Verdict:
    verdict = compiled_verdict(inquiry)
    return solved_verdict(inquiry) if verdict is None else verdict


def solved_verdict(inquiry: Inquiry) -> Verdict:
    if open_key_samples(inquiry):
        return Verdict.OPEN
    view = inquiry.view
    if view.over_approximates:
        return _despite_omitted_tables(inquiry)
    verdict = judge(view)
    if verdict is None:
        raise fault_error(inquiry.model, view)
    return verdict


def judge(view: View) -> Verdict | None:
    """None if there are answer sets, but only faulty ones."""
    roots = view.problem.outcomes
    return verdict_from(
        lambda outcome: view.can_break() if outcome == "breaks" else view.possible(roots[outcome])
    )


def survives(view: View, verdict: Verdict) -> bool:
    """Whether a verdict that held with more facts is proved with these."""
    problem = view.problem
    if verdict == Verdict.VALID:
        return not (view.possible(problem.fails) or may_break(view))
    return not view.possible(problem.holds if verdict == Verdict.INVALID else problem.answered)


def may_break(view: View) -> bool:
    """`can_break`, erring toward True where an omitted table leaves it in doubt."""
    if view.may_be_unsatisfiable and view.over_approximates:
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


def open_key_samples(inquiry: Inquiry) -> tuple[Inquiry, Inquiry] | None:
    """Two cases show that a claim is open, where to ground all the rows that may matter would take long."""
    with suppress(Undecidable, RecursionError):
        if inquiry.engine.has_data and not inquiry.omitted_tables:
            return open_samples(inquiry, inquiry.key_samples())
    return None


def open_samples(
    inquiry: Inquiry, samples: Iterable[Inquiry] | None = None
) -> tuple[Inquiry, Inquiry] | None:
    """A sample in which the claim can hold, and one in which it can fail or break."""
    good = bad = None
    for sample in samples or inquiry.samples():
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
