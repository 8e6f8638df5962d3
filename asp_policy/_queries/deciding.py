"""What decides a verdict: a short walk down from the claim, through the cited rules, to the comparisons."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from asp_policy._ground.grounding import Instance
from asp_policy._model.clauses import Goal, Test, Total, atoms_in, own_terms, variables
from asp_policy._model.formula import Formula, atoms_of, names_in
from asp_policy._queries.instances import Case, Wanted
from asp_policy._queries.results import Reason
from asp_policy._syntax.tree import Atom, Variable

_MOST_RULES = 6
_MOST_DETAILS = 3  # of one rule
_MOST_VISITS = 40
_MOST_ALIKE = 3  # atoms that fit one goal


@dataclass(eq=False)
class _Visit:
    """An instance that applies or, with a `failing` goal, one that does not."""

    instance: Instance
    failing: Goal | None = None
    text: str = ""
    below: list[_Visit] = field(default_factory=list)


def deciding(case: Case, claim: Formula | None) -> tuple[Reason, ...]:
    """The rules nearest to the claim are chosen first, and each is followed by those that it rests on."""
    roots = [_Visit(instance) for instance in case.applied(None) if case.is_cited(instance)]
    for wanted in _claimed(case, claim) if claim and not roots else ():
        roots += _holding(case, wanted) or (_failing(case, wanted) if case.is_absent(wanted) else [])
    queue, seen, counts = deque(roots), set[int](), dict[int | None, int]()
    while queue and len(seen) < _MOST_VISITS:
        visit = queue.popleft()
        rule = visit.instance.clause.statement.rule
        is_full = counts[rule] == _MOST_DETAILS if rule in counts else len(counts) == _MOST_RULES
        if is_full or id(visit.instance) in seen:
            continue
        seen.add(id(visit.instance))
        visit.below = list(_below(case, visit))
        if visit.below and _only_passes_on(case, visit):
            queue.extendleft(reversed(visit.below))
            continue
        visit.text = _text(case, visit)
        counts[rule] = counts.get(rule, 0) + 1
        is_excepted = visit.failing is not None and case.is_exception(visit.failing)
        queue.extendleft(reversed(visit.below)) if is_excepted else queue.extend(visit.below)
    details: dict[int, dict[str, None]] = {}
    for visit in _in_order(roots):
        if visit.text:
            details.setdefault(visit.instance.clause.statement.rule or 0, {})[visit.text] = None
    return tuple(Reason(case.model.rules[rule].name, tuple(texts)) for rule, texts in details.items())


def _claimed(case: Case, claim: Formula) -> Iterator[Wanted]:
    atoms = list(atoms_of(claim))
    yield from (Wanted((atom.name, len(atom.args)), atom.args) for atom in atoms)
    for name in dict.fromkeys(names_in(claim)):
        if name in case.model.outputs and all(atom.name != name for atom in atoms):
            yield Wanted((name, 1), (None,))


def _in_order(visits: list[_Visit]) -> Iterator[_Visit]:
    for visit in visits:
        yield visit
        yield from _in_order(visit.below)


def _holding(case: Case, wanted: Wanted) -> list[_Visit]:
    """One way to each atom that fits."""
    ways: dict[tuple[Any, ...], Instance] = {}
    for instance in filter(case.is_cited, case.giving(wanted)):
        ways.setdefault(case.head_of(instance), instance)
        if len(ways) == _MOST_ALIKE:
            break
    return [_Visit(instance) for instance in ways.values()]


def _failing(case: Case, wanted: Wanted) -> list[_Visit]:
    """Each statement's nearest miss. Among many, those that never came close are left out."""
    misses = [(_remoteness(case, *miss), _Visit(*miss)) for miss in case.misses(wanted)]
    misses.sort(key=lambda pair: pair[0])
    near = [visit for remoteness, visit in misses if remoteness < 3]
    return near if near and len(misses) > _MOST_RULES else [visit for _, visit in misses]


def _remoteness(case: Case, instance: Instance, goal: Goal, depth: int = 2) -> int:
    if case.is_exception(goal):
        return 0
    if not isinstance(goal, Atom):
        return 1
    if case.is_derived(goal):
        below = case.misses(case.wanted(goal, instance, loose=True)) if depth else ()
        return min((max(1, _remoteness(case, *miss, depth - 1)) for miss in below), default=3)
    return 3 if instance.plan.steps[0].goal is goal else 2


def _only_passes_on(case: Case, visit: _Visit) -> bool:
    """As `allowed :- not broken(_)` does, which tells a reader nothing that the next rule will not."""
    clause, goal = visit.instance.clause, visit.failing
    if isinstance(goal, Atom) and not goal.negations:
        return True
    is_bare = clause.head is not None and not clause.head.args
    return is_bare and len(clause.body) == 1 and case.is_derived(clause.body[0])


def _sources(case: Case, visit: _Visit) -> list[Goal]:
    """The goals that a visit speaks of. If one fails, they are that one and those that feed it."""
    steps, failing = visit.instance.plan.steps, visit.failing
    if failing is None:
        body = visit.instance.clause.body
        has_total = any(isinstance(goal, Total) for goal in body)
        return [goal for goal in body if not (has_total and case.is_derived(goal) and not own_terms(goal))]
    wanted = set() if isinstance(failing, Atom) else set(variables(own_terms(failing)))
    found = [failing]
    for step in reversed(steps):
        if step.goal is not failing and wanted & step.binds:
            found.insert(0, step.goal)
            wanted.update(variables(own_terms(step.goal)) if isinstance(step.goal, Test) else ())
    return found


def _text(case: Case, visit: _Visit) -> str:
    instance, failing = visit.instance, visit.failing
    phrases = [
        case.failure(instance, goal, plain=True)
        if goal is failing
        else case.phrase(instance, goal, True, True)
        for goal in _sources(case, visit)
        if failing is None or goal is failing or case.holds(instance, goal)
    ]
    conditions = "; ".join(dict.fromkeys(filter(None, phrases)))
    if failing and case.is_exception(failing):  # or the rule's sentence would read as the outcome
        return f"an exception applies: {conditions}"
    conclusion = None if failing else case.phrase(instance, None, True, True)
    return ("; so " if ";" in conditions or ", which" in conditions else ", so ").join(
        filter(None, [conditions, conclusion])
    )


def _below(case: Case, visit: _Visit) -> Iterator[_Visit]:
    instance = visit.instance
    goals = _sources(case, visit)
    # Amounts come before the conditions around them.
    for goal in sorted(goals, key=lambda goal: not isinstance(goal, Total)):
        if isinstance(goal, Total):
            yield from _entries(case, goal, {name: instance.env.get(name) for name in instance.plan.known})
        elif isinstance(goal, Atom) and case.is_derived(goal):
            is_failing = goal is visit.failing
            wanted = case.wanted(goal, instance, loose=is_failing)
            if is_failing == (goal.negations == 1):
                is_zero = len(goals) > 2 and wanted.args[-1:] == (0,)  # it adds nothing to the story
                yield from () if is_zero else _holding(case, wanted)
            else:
                yield from _holding(case, wanted) or _failing(case, wanted)


def _entries(case: Case, total: Total, env: Mapping[str, Any]) -> Iterator[_Visit]:
    """What adds to a total or, where nothing does, the exceptions that keep it so."""
    counted: list[Wanted] = []
    excepted: list[Wanted] = []
    for terms, body in total.elements:
        atoms = sorted(atoms_in(body), key=lambda atom: atom.negations)
        if not (atoms and len(atoms) == len(body) and all(map(case.is_derived, atoms))):
            continue
        weight = terms[0].name if terms and isinstance(terms[0], Variable) else None
        source = next((atom for atom in atoms if weight in variables(atom.args)), atoms[0])
        for bindings, exception in case.joined(atoms, env):
            if total.function != "count" and bindings.get(weight or "") == 0:
                continue
            if exception:
                excepted.append(exception)
            else:
                counted.append(case.pattern(source, bindings))
    for wanted in list(dict.fromkeys(counted or excepted))[:_MOST_RULES]:
        yield from _holding(case, wanted)
