"""Which rules have fired, and why a question is asked."""

from __future__ import annotations

from contextlib import suppress

from asp_policy._base.errors import LimitError, PolicyError
from asp_policy._circuit.estimate import Estimate
from asp_policy._engine import Inquiry, Undecidable, verdict_of
from asp_policy._english.text import listed, section, shown_value
from asp_policy._ground.grounding import Instance
from asp_policy._interview.questions import Place
from asp_policy._model.clauses import Clause, atoms_in
from asp_policy._model.model import Cell, Rule
from asp_policy._model.slots import Slot, with_values
from asp_policy._model.values import show_value
from asp_policy._model.verdicts import Verdict
from asp_policy._queries.decide import decide
from asp_policy._queries.results import DecideResult
from asp_policy._syntax.tree import Signature

_MOST_TRIED = 8  # answers whose consequences are shown


def fired_rules(inquiry: Inquiry) -> list[Rule]:
    """Those that bear on the result, and have an instance whose body holds on the facts so far."""
    engine, facts = inquiry.engine, inquiry.facts
    try:
        grounding = engine.pose(inquiry.question, facts, inquiry.budget).grounding
        known = Estimate(grounding.circuit, engine.values_in(grounding, facts)[0], inquiry.budget)
    except (Undecidable, LimitError, MemoryError):
        return []
    needed = engine.needed(inquiry.question.names)
    omitted = {inquiry.model.inputs[name].predicates[0] for name in inquiry.omitted_tables}

    def fires(instance: Instance) -> bool:
        clause = instance.clause
        if not (
            all(map(known.certain, instance.guards)) and all(h.signature in needed for h in clause.heads)
        ):
            return False
        # The stand-in for an omitted table's rows is always there, though a real row may not be.
        return omitted.isdisjoint(atom.signature for atom in atoms_in(clause.body))

    rules = enumerate(inquiry.model.rules)
    return [rule for number, rule in rules if any(map(fires, grounding.instances.get(number, ())))]


def why_asked(inquiry: Inquiry, place: Place) -> list[str]:
    rules = [f"{rule.name}: {rule.text or ' '.join(rule.code.split())}" for rule in _readers(inquiry, place)]
    lines = section("Rules that read it", listed(rules)) or ["The claim reads it."]
    values: tuple[Cell, ...] = (True, False) if place.type.kind == "bool" else ()
    for value in place.type.members[:_MOST_TRIED] if place.type.kind == "enum" else values:
        spelt = ("yes" if value else "no") if values else show_value(place.type, value)
        with suppress(Undecidable, PolicyError):
            facts = with_values(inquiry.facts, {Slot(place.input, place.cell): value})
            lines.append(f"If {spelt}: {_consequence(inquiry.about(facts))}.")
    return lines


def _readers(inquiry: Inquiry, place: Place) -> list[Rule]:
    """Those that read an input, if only through a statement that is in no rule."""
    model, needed = inquiry.model, inquiry.engine.needed(inquiry.question.names)
    by_signature: dict[Signature, list[Clause]] = {}
    for clause in inquiry.engine.program.clauses():
        for atom in atoms_in(clause.goals) if all(h.signature in needed for h in clause.heads) else ():
            by_signature.setdefault(atom.signature, []).append(clause)
    waiting, found = list(model.inputs[place.input].predicates), set()
    while waiting:
        for clause in by_signature.pop(waiting.pop(), ()):
            found.add(clause.statement.rule)
            waiting += [head.signature for head in clause.heads if clause.statement.rule is None]
    return [rule for number, rule in enumerate(model.rules) if number in found]


def _consequence(inquiry: Inquiry) -> str:
    if inquiry.question.claim is not None:
        verdict = verdict_of(inquiry)
        return f"the claim {'stays' if verdict == Verdict.OPEN else 'is'} {verdict}"
    result = decide(inquiry, DecideResult("undecided", None, {}))
    if result.status in ("inconsistent", "undecided"):
        return f"the case is {result.status}"
    settled = [f"{name} = {shown_value(o['value'])}" for name, o in result.outputs.items() if o["settled"]]
    return ", ".join(listed(settled)) or "no output is settled yet"
