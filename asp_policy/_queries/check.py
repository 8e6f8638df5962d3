"""`check`: a verdict, with what explains it."""

from __future__ import annotations

from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

from asp_policy._base.errors import LimitError
from asp_policy._base.limits import Budget, collector_paused
from asp_policy._circuit.circuit import Undecidable
from asp_policy._model.formula import HasValue, compared_names
from asp_policy._model.model import identity
from asp_policy._model.slots import grouped_by_fact, slot_value, slots_of
from asp_policy._model.values import write_facts
from asp_policy._model.verdicts import Verdict
from asp_policy._queries.narration import narrate
from asp_policy._queries.results import CheckResult, CitedRule, Reason, Step, cited_rule, with_facts
from asp_policy._reason.data_citation import cited_rows
from asp_policy._reason.engine import Engine
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.minimal_sets import cited_facts, cited_rules
from asp_policy._reason.missing import missing_for_claim, valid_if
from asp_policy._reason.problem import Question
from asp_policy._reason.steps import steps_for
from asp_policy._reason.verdicts import compiled_verdict, open_key_samples, open_samples, solved_verdict
from asp_policy._reason.witnesses import (
    Witness,
    alike,
    bad_point,
    completed,
    point_where,
    why_broken,
    witness,
)


def checked(
    engine: Engine, claim: str, facts: object, given: str | None, budget: Budget, thorough: bool = False
) -> CheckResult:
    """`check`, from a user's arguments."""
    question = engine.claim(claim, given)
    rows: dict[str, Any] | None = {} if engine.model.data else None
    blank = CheckResult(Verdict.UNDECIDED, claim, given, identity(engine.model), data=rows)
    return with_facts(
        engine,
        facts,
        budget,
        blank,
        lambda known: check(Inquiry(engine, question, known, budget, thorough), blank),
    )


def check(inquiry: Inquiry, blank: CheckResult) -> CheckResult:
    """`blank` is the `undecided` result for this query. A limit on the explanation keeps the verdict."""
    try:
        verdict = compiled_verdict(inquiry)
        # Witnesses come from the solver, so it must be asked the same things with the code as without.
        if verdict is None or verdict == Verdict.OPEN:
            verdict = solved_verdict(inquiry)
    except (Undecidable, LimitError, MemoryError) as obstacle:
        reason, missing = inquiry.excuse(obstacle)
        return replace(blank, reason=reason, missing=missing)
    if verdict != Verdict.OPEN:
        facts, rules, minimal, steps, because = explanation(inquiry, verdict)
        result = replace(
            blank, verdict=verdict, facts=facts, rules=rules, minimal=minimal, steps=steps, because=because
        )
        result = _with_rows(inquiry, result) if inquiry.model.data else result
        no_value = _without_value(inquiry) if verdict == Verdict.INVALID else ()
        return replace(result, no_value=no_value) if no_value else result
    result = replace(blank, verdict=verdict)
    try:
        return _open(inquiry, result)
    except (Undecidable, LimitError) as obstacle:
        reason = f"no cases could be shown: {inquiry.excuse(obstacle)[0]}"
        return replace(
            result, minimal=False, reason=reason, missing=tuple(map(inquiry.ask, _unknown(inquiry)))
        )


def _with_rows(inquiry: Inquiry, result: CheckResult) -> CheckResult:
    cited = inquiry.about(inquiry.engine.reader.read(result.facts, Budget()))
    names = {rule.name for rule in result.rules}
    rules = {at for at, rule in enumerate(inquiry.model.rules) if rule.name in names}
    rows, is_minimal = cited_rows(cited, result.verdict, rules)
    return replace(result, data=rows, minimal=result.minimal and is_minimal)


def _without_value(inquiry: Inquiry) -> tuple[str, ...]:
    """Such a name fails `fee > 100` and `fee <= 100` alike, which a reader must be told."""
    claim, given, found = inquiry.question.claim, inquiry.question.given, []
    for name in dict.fromkeys(compared_names(claim) if claim else ()):
        if name in inquiry.model.outputs or inquiry.model.inputs[name].type.optional:
            question = inquiry.engine.remembered(
                (HasValue(name), given), partial(Question, HasValue(name), given)
            )
            with suppress(Undecidable, LimitError):
                view = steps_for(inquiry).counting(replace(inquiry, question=question).view)
                found += [] if view.possible(view.problem.holds) else [name]
    return tuple(found)


def _unknown(inquiry: Inquiry) -> list[str]:
    """Every input that is left out, and then every blank cell."""
    model, facts = inquiry.model, inquiry.facts
    blanks = (slot for slot in slots_of(model, facts) if slot_value(facts, slot) is None)
    omitted = [name for name in model.inputs if facts.get(name) is None]
    return list(dict.fromkeys([*omitted, *grouped_by_fact(model, blanks)]))


@collector_paused()
def explanation(
    inquiry: Inquiry, verdict: Verdict
) -> tuple[dict[str, Any], tuple[CitedRule, ...], bool, tuple[Step, ...], tuple[Reason, ...]]:
    """The facts and the rules that give the verdict, whether they are minimal, and each rule's part."""
    model, shrinking = inquiry.model, inquiry
    if inquiry.thorough:  # it may use all the time that it is given, and some is needed for the words
        shrinking = replace(inquiry, budget=copy(inquiry.budget).cancellable())
        shrinking.budget.deadline -= min(inquiry.budget.remaining() / 5, 3.0)
    facts, fewest_facts = cited_facts(shrinking, verdict)
    cited = shrinking.about(facts)
    rules, fewest_rules = cited_rules(cited, verdict, inquiry.facts)
    known: dict[int, CitedRule] = inquiry.engine.remembered("citations", dict)
    citations = tuple(
        [known.get(at) or known.setdefault(at, cited_rule(model, model.rules[at])) for at in rules]
    )
    return (
        write_facts(model, facts),
        citations,
        fewest_facts and fewest_rules,
        *narrate(inquiry, facts, rules),
    )


def _open(inquiry: Inquiry, result: CheckResult) -> CheckResult:
    model, by_keys = inquiry.model, open_key_samples(inquiry)
    good, bad = by_keys or (inquiry.view.over_approximates and open_samples(inquiry)) or (inquiry, inquiry)
    holding = point_where(good.view, good.view.rest.holds) or {}
    failing, broken = bad_point(bad.view)
    if good is bad:
        holding, failing = alike(model, good.view, holding, failing, broken)
    holds_when = witness(inquiry, completed(good, holding), holds=True)
    facts = completed(bad, failing)
    if broken:
        reason = f"one possible case has no sound result: {why_broken(inquiry.about(facts))}"
        case = Witness(write_facts(model, facts), None)._typed(model.inputs)
        result = replace(result, fails_when=case, reason=reason)
    else:
        result = replace(result, fails_when=witness(inquiry, facts, holds=False))
    if by_keys:
        needed = inquiry.engine.needed(inquiry.question.names)
        names = [n for n in _unknown(inquiry) if model.inputs[n.partition("[")[0]].predicates[0] in needed]
        result = replace(result, minimal=len(names) == 1)
    elif (view := inquiry.view).over_approximates:
        # A stand-in for the rows hides what they are computed with, so go by the predicates.
        needed = inquiry.engine.needed(inquiry.question.names)
        blanks = (slot for slot in slots_of(model, inquiry.facts) if slot_value(inquiry.facts, slot) is None)
        read = (slot for slot in blanks if model.inputs[slot.name].predicates[0] in needed)
        names = list(dict.fromkeys([*inquiry.omitted_tables, *grouped_by_fact(model, read)]))
    else:
        names = missing_for_claim(model, view, [holding, failing])
        with suppress(Undecidable, LimitError):
            result = replace(
                result, valid_if=valid_if(model, view, names[0], holding) if len(names) == 1 else None
            )
    return replace(result, holds_when=holds_when, missing=tuple(map(inquiry.ask, names)))
