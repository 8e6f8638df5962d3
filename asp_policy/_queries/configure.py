"""`configure`: what the choices so far leave possible, what they force, and why the rest is ruled out."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from asp_policy._base.errors import LimitError
from asp_policy._base.limits import Budget
from asp_policy._circuit.circuit import Undecidable
from asp_policy._model.formula import All, Formula, Holds
from asp_policy._model.model import NUMERIC, Declaration, Facts, Type, identity
from asp_policy._model.value_analysis import Unproved
from asp_policy._model.values import show_value, write_facts
from asp_policy._queries.decide import Survey
from asp_policy._queries.narration import narrate
from asp_policy._queries.results import cited_rule
from asp_policy._queries.search_results import ConfigureResult, Conflict
from asp_policy._queries.solve import conflict_in, fault_in_the_way, refuse_mere_faults, unknowns_that_matter
from asp_policy._reason.conflicts import is_served, minimal_conflict
from asp_policy._reason.engine import Engine
from asp_policy._reason.handover import Handover
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.problem import Question
from asp_policy._reason.verdicts import beyond_omitted_tables
from asp_policy._reason.witnesses import Args, write_output

_Outputs = dict[str, dict[str, Any]]


def configure(
    engine: Engine, facts: Facts, goal: str | None, given: str | None, budget: Budget
) -> ConfigureResult:
    model = engine.model
    plain = Inquiry(engine, engine.question(goal, given), facts, budget)
    inquiry = replace(plain, question=engine.with_outputs(plain.question))
    result = ConfigureResult(status="undecided", policy=identity(model), goal=goal, given=given)
    names: list[str] = []
    try:
        try:
            outputs = _by_clingo(inquiry)
        except Unproved:
            outputs = _surveyed(inquiry)
            if outputs is None:
                result = replace(result, reason=fault_in_the_way(inquiry))
            else:
                rest = inquiry.view.rest  # an unknown may rule out the goal, though it changes no output
                names = unknowns_that_matter(inquiry, frozenset(), [rest.circuit.indicator(rest.holds)])
        if outputs is None:
            return replace(result, status="infeasible", conflict=conflict_in(plain))
    except (Undecidable, LimitError, MemoryError) as obstacle:
        reason, missing = inquiry.excuse(obstacle)
        return replace(result, reason=reason, missing=missing)
    impossible = [pair for name, some in outputs.items() for pair in _impossible(model.outputs[name], some)]
    wanted = plain.question.claim
    ruled_out = {text: _conflict(plain, All((wanted, one)) if wanted else one) for text, one in impossible}
    names += [item["name"] for output in outputs.values() for item in output.get("missing", ())]
    missing = tuple(map(inquiry.ask, dict.fromkeys(names)))
    return replace(result, status="ok", outputs=outputs, ruled_out=ruled_out, missing=missing)._typed(
        model.outputs
    )


def _conflict(inquiry: Inquiry, claim: Formula) -> Conflict:
    engine, model, given = inquiry.engine, inquiry.model, inquiry.question.given
    with suppress(Undecidable, LimitError):
        if is_served(inquiry):
            facts, rules = minimal_conflict(inquiry, claim)
            question = engine.remembered(("no claim", given), lambda: Question(None, given))
            steps = narrate(replace(inquiry, question=question), facts, rules)[0]
            citations = tuple(cited_rule(model, model.rules[rule]) for rule in rules)
            return Conflict(write_facts(model, facts), citations, True, steps)
    return conflict_in(replace(inquiry, question=Question(claim, given)))


def _surveyed(inquiry: Inquiry) -> _Outputs | None:
    """None if the goal holds in no world."""
    refuse_mere_faults(inquiry)
    if not inquiry.view.solver.exists([inquiry.view.rest.holds]):
        return None
    if inquiry.view.over_approximates:
        raise beyond_omitted_tables(inquiry)
    survey = Survey(inquiry, inquiry.view.rest.holds)
    return {name: survey.output(name) or {} for name in inquiry.model.outputs}


def _by_clingo(inquiry: Inquiry) -> _Outputs | None:
    """As `_surveyed`, from clingo's brave and cautious consequences."""
    handover = Handover(inquiry)
    if not (consequences := handover.consequences()):
        handover.refuse_faults()
        return None
    brave, cautious = consequences
    return {
        name: _extent(declared.type, brave.atoms[name], cautious.atoms[name], name in brave.empty)
        for name, declared in inquiry.model.outputs.items()
    }


def _extent(declared: Type, possible: list[Args], certain: list[Args], may_be_null: bool) -> dict[str, Any]:
    if len(possible) == len(certain):
        return {"settled": True, "value": write_output(declared, certain)}
    extent: dict[str, Any]
    if declared.kind == "bool":
        extent = {"possible": [False, True]}
    elif declared.kind in NUMERIC:
        low, high = (write_output(declared, [end(possible)]) for end in (min, max))
        extent = {"min": low, "max": high, "may_be_null": may_be_null}
    elif declared.kind in ("enum", "string"):
        values = [write_output(declared, [args]) for args in possible]
        values.sort(key=declared.members.index if declared.members else None)
        extent = {"possible": values + [None] * may_be_null}
    else:
        extent = {"certain": write_output(declared, certain), "possible": write_output(declared, possible)}
    return {"settled": False, **extent, "missing": []}


def _impossible(declared: Declaration, output: dict[str, Any]) -> Iterator[tuple[str, Formula]]:
    """The values of a bool, an enum or a set that no world has, each as a claim."""
    name, kind = declared.name, declared.type.kind
    if kind == "bool" and output["settled"]:
        yield f"not {name}" if output["value"] else name, Holds(name, (), output["value"])
    for member in declared.type.members:
        atom, spelt = Holds(name, (declared.type.symbol(member),)), show_value(declared.type, member)
        if kind == "enum" and member not in output.get("possible", [output.get("value")]):
            yield f"{name} = {spelt}", atom
        elif kind == "set" and member not in output["value" if output["settled"] else "possible"]:
            yield f"{name}({spelt})", atom
        elif kind == "set" and member in output["value" if output["settled"] else "certain"]:
            yield f"not {name}({spelt})", replace(atom, negated=True)
