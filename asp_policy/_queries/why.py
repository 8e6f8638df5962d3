"""`why`: how an output or a helper got its value in one real world, or why it has none there."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from asp_policy._base.errors import LimitError
from asp_policy._base.limits import Budget, collector_paused
from asp_policy._circuit.circuit import Undecidable
from asp_policy._english.text import listed, shown_value
from asp_policy._ground.tracing import Lookup, Pattern, Tracer
from asp_policy._model.model import identity
from asp_policy._model.program import BindingTime
from asp_policy._model.subjects import Subject, parse_subject
from asp_policy._model.values import write_facts
from asp_policy._queries.results import cited_rule, with_facts
from asp_policy._queries.why_result import WhyResult
from asp_policy._queries.worksheet import Worksheet, amounts_of
from asp_policy._reason.derivations import derivations
from asp_policy._reason.engine import Engine
from asp_policy._reason.example_world import Examples, NoWorld
from asp_policy._reason.inquiry import Inquiry

_CONTRADICTION = "the facts and the rules contradict each other"
_UNSETTLED = "the facts do not settle this: it is different in some other possible case"
_BROKEN = "this holds wherever there is a sound result, but some possible case has none"


def explained(engine: Engine, name: str, facts: object, given: str | None, budget: Budget) -> WhyResult:
    """`why`, from a user's arguments."""
    subject, question = parse_subject(name, engine.program), engine.question(None, given)
    blank = WhyResult(name, "undecided", given, identity(engine.model))
    return with_facts(
        engine,
        facts,
        budget,
        blank,
        lambda known: why(Inquiry(engine, question, known, budget), subject, blank),
    )


def why(inquiry: Inquiry, subject: Subject, blank: WhyResult) -> WhyResult:
    """`blank` is the `undecided` result for this query. A limit on judging other worlds keeps the steps."""
    result = blank
    try:
        examples = Examples(inquiry.engine, subject, inquiry.question, inquiry.facts, inquiry.budget)
        result = _worked_out(inquiry, subject, examples, blank)
        if examples.varies():
            return replace(result, status="open", reason=_UNSETTLED)
        if examples.may_break():
            return replace(result, status="conditional", reason=_BROKEN)
    except NoWorld as blame:
        return replace(
            blank, status="inconsistent", reason=": ".join(filter(None, [_CONTRADICTION, str(blame)]))
        )
    except (Undecidable, LimitError, MemoryError) as obstacle:
        doubt = "it is not known whether this is so in every possible case: " * bool(result.steps)
        reason, missing = inquiry.excuse(obstacle)
        remedy = f" (needs {', '.join(listed([item.name for item in missing]))})" * bool(missing)
        return replace(result, reason=doubt + reason + remedy)
    output = subject.output if subject.args is None else None
    return replace(result, status="ok")._typed({result.name: output} if output else {})


@collector_paused()
def _worked_out(inquiry: Inquiry, subject: Subject, examples: Examples, blank: WhyResult) -> WhyResult:
    engine, model, budget = inquiry.engine, inquiry.model, inquiry.budget
    program = engine.program
    partial, lookups = engine.database.rules.large if engine.has_data else set(), set[Lookup]()
    while True:  # to show why something fails takes rows of the data that the result does not rest on
        world = examples.world(lookups)
        tracer = Tracer(program, world.atoms, partial, budget)
        asked = [Pattern(name, subject.args or (None,) * arity) for name, arity in subject.predicates]
        asked = [pattern for pattern in asked if any(True for _ in tracer.matches(pattern))] or asked
        nodes, roots = derivations(program, tracer, asked, budget)
        if tracer.lookups <= lookups:
            break
        lookups |= tracer.lookups
    sheet = Worksheet(
        program, engine.remembered("amounts", lambda: amounts_of(program)), world, inquiry.facts
    )
    steps, value = sheet.steps(nodes, budget), sheet.value_of(subject)
    place = {node: at for at, node in enumerate(nodes)}
    choices = (Pattern(p[0], args) for p in sorted(program.choice_points) for args in world.atoms.get(p, ()))
    rules = sorted({node.rule for node in nodes if node.rule is not None})
    times = program.binding_times(model.inputs)
    is_one = len({node.atom for node in roots}) == 1 and not isinstance(value, list)
    return replace(
        blank,
        value=value,
        steps=steps,
        roots=tuple(place[node] for node in roots),
        rules=tuple(cited_rule(model, model.rules[at]) for at in rules),
        case=None if world.facts == inquiry.facts else write_facts(model, world.facts),
        world=tuple(map(sheet.spelt, choices)) if world.has_rivals else None,
        _is_chosen=any(times.get(predicate) == BindingTime.SYMBOLIC for predicate in subject.predicates),
        _heading=_heading(subject, value, steps[place[roots[0]]].text if is_one else None),
    )


def _heading(subject: Subject, value: Any, words: str | None) -> str:
    heading = words or f"{subject.name} is {shown_value(value) if value else 'empty'}"
    if subject.output and subject.output.type.currency and isinstance(value, str):
        heading = f"{subject.name} is {subject.output.type.currency} {value}"
    meaning = subject.output and subject.output.text
    return f'{heading}  ("{meaning}")' if meaning else heading
