"""The fewest rules that still give the verdict when all the others are set aside."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from asp_policy._engine.demands import Undecidable
from asp_policy._engine.engine import Posed
from asp_policy._engine.nodes import FREED, IN_FORCE
from asp_policy._engine.problem import Problem
from asp_policy._engine.program import predicates_read
from asp_policy._engine.view import View
from asp_policy._errors import LimitError
from asp_policy._language.syntax import Signature
from asp_policy._queries.inquiry import Inquiry
from asp_policy._queries.results import Verdict
from asp_policy._queries.shrinking import Premise, Shrunk, shrink


def cited_rules(inquiry: Inquiry, verdict: Verdict) -> tuple[list[int], bool]:
    """Indices into the model's rules, and whether they are proved minimal. The facts are the cited ones."""
    try:
        posed = _pose(inquiry)
        rigid = posed.grounding.rigid
        others = [rule for rule in range(len(inquiry.model.rules)) if rule not in rigid]
        shrunk = _shrunk(inquiry, posed, verdict, others, rigid)
        # A rigid rule is not wholly freed by its switch, so it can only go if nothing else reads it.
        staying = [*shrunk.kept, *_read_by_others(inquiry, {*shrunk.kept, *rigid}, rigid)]
        unread = sorted(rigid.difference(staying))
        last = _shrunk(inquiry, posed, verdict, unread, staying) if unread else Shrunk()
    except (LimitError, Undecidable):
        return _related(inquiry), False
    kept = sorted([*staying, *last.kept])
    try:
        return kept, shrunk.minimal and last.minimal and _all_needed(inquiry, posed, verdict, kept)
    except (LimitError, Undecidable):
        return kept, False


def _pose(inquiry: Inquiry) -> Posed:
    return inquiry.engine.pose(inquiry.question, inquiry.facts, inquiry.budget, every_cell=True, aside=True)


def _shrunk(
    inquiry: Inquiry, posed: Posed, verdict: Verdict, rules: list[int], staying: Iterable[int]
) -> Shrunk[int]:
    problem = posed.problem
    seen = inquiry.engine.seen(posed, inquiry.facts, inquiry.budget)
    if "switches" not in problem.memo:
        problem.memo["switches"] = _switches(problem)
    switches, in_force = problem.memo["switches"]
    premises = [switches[rule] for rule in rules if rule in switches]
    values = seen.values | in_force
    for rule in switches.keys() - rules - set(staying):
        values |= switches[rule].without
    refuter = {Verdict.VALID: problem.fails, Verdict.INVALID: problem.holds}.get(verdict, problem.world)
    view = View(problem, values, seen.strings, inquiry.budget)
    return shrink(view, [refuter], premises, inquiry.engine.compiled)


def _switches(problem: Problem) -> tuple[dict[int, Premise[int]], dict[int, Any]]:
    """Each rule as a premise, and the values that put them all in force."""
    switches: dict[Any, int] = {}
    freed = defaultdict(list)
    for slot, node in problem.variables.items():
        if slot.name == IN_FORCE:
            switches[slot.part] = node
        elif slot.name == FREED and isinstance(slot.part, tuple):
            freed[slot.part[0]].append(node)
    premises = {rule: Premise(rule, {node: 0}, freed[rule]) for rule, node in switches.items()}
    return premises, dict.fromkeys(switches.values(), 1)


def _all_needed(inquiry: Inquiry, posed: Posed, verdict: Verdict, kept: list[int]) -> bool:
    """Looks for a real counterexample to each rule that was kept on a cautious guess."""
    doubtful = kept if posed.problem.vague else [rule for rule in kept if rule in posed.grounding.rigid]
    for sample in inquiry.samples(most_rows=3) if posed.problem.vague else [inquiry]:
        if doubtful:
            needed = _shrunk(sample, _pose(sample), verdict, doubtful, set(kept).difference(doubtful))
            if not needed.minimal:
                return False
            doubtful = [rule for rule in doubtful if rule not in needed.kept]
    return not doubtful


def _read_by_others(inquiry: Inquiry, in_force: set[int], rules: set[int]) -> set[int]:
    """Those of the rules whose predicates the claim, or another rule that is in force, reads."""
    if not rules:
        return set()
    model, program = inquiry.model, inquiry.engine.program
    readers: dict[Signature, set[int | None]] = defaultdict(set)
    seen = [
        p
        for name in inquiry.question.names
        for p in (model.outputs.get(name) or model.inputs[name]).predicates
    ]
    for predicate in seen + [(sign + name, arity) for name, arity in program.opposed for sign in ("", "-")]:
        readers[predicate].add(None)
    clauses = [(clause.statement.rule, clause) for clause in program.clauses()]
    for rule, clause in clauses:
        if rule in in_force:
            for predicate in predicates_read(clause) + [option.atom.signature for option in clause.options]:
                readers[predicate].add(rule)
    return {
        rule
        for rule, clause in clauses
        if rule is not None
        and rule in rules
        and any(readers[atom.signature] - {rule} for atom in clause.heads)
    }


def _related(inquiry: Inquiry) -> list[int]:
    """Every rule that the claim or a way to break depends on: enough, if seldom minimal."""
    needed = inquiry.engine.needed(inquiry.question.names)
    rules = {
        clause.statement.rule
        for clause in inquiry.engine.program.clauses()
        if not clause.heads or clause.heads[0].signature in needed
    }
    return sorted(rule for rule in rules if rule is not None)
