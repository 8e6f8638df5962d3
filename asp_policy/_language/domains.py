"""Checks that `domain` constraints say something about the inputs alone."""

from __future__ import annotations

from collections.abc import Container

from asp_policy._language.problems import Problems
from asp_policy._language.program import Entry, Program
from asp_policy._language.syntax import Atom, Signature
from asp_policy._language.walk import read_atoms
from asp_policy._limits import Budget

_ADVICE = "a `domain` says which facts cannot occur; for a constraint on conclusions, use `rule`"
_Graph = dict[Signature, list[tuple[Signature, bool]]]  # what each predicate reads, and if only positively


def check_domains(program: Program, problems: Problems) -> None:
    domains = {index: rule for index, rule in enumerate(program.rules) if rule.kind == "domain"}
    if not domains:
        return
    constraints: list[tuple[str, Entry]] = []
    for entry in program.entries:
        index, head = entry.statement.rule, entry.statement.head
        if index is None or index not in domains:
            continue
        if head is None:
            constraints.append((domains[index].name, entry))
        elif not isinstance(head, Atom) or head.negations:
            message = f"`domain {domains[index].name}` may hold only constraints and plain rules"
            advice = "write a constraint as `:- body.`, or start a new `%@ rule` above this statement"
            problems.error("domain", message, entry.statement.span, advice)
    sound = program.incomplete | {name for name, _ in constraints}
    for rule in domains.values():
        if rule.name not in sound:
            advice = "say which cases cannot occur, as in `:- minor, retired.`"
            problems.error("domain", f"`domain {rule.name}` holds no constraint", rule.span, advice)
    roots = [atom.signature for _, entry in constraints for atom, _ in read_atoms(entry.statement)]
    causes = _unsettled(program, _graph(program, roots, problems.budget), problems.budget)
    for name, entry in constraints:
        for atom, _ in read_atoms(entry.statement):
            if cause := causes.get(atom.signature):
                message = f"`domain {name}` may depend only on inputs, but {cause}"
                problems.error("domain", message, entry.span(atom), _ADVICE)


def _graph(program: Program, roots: list[Signature], budget: Budget) -> _Graph:
    graph: _Graph = {}
    while roots:
        signature = roots.pop()
        if signature not in graph:
            reads = graph[signature] = []
            for entry in program.derived.get(signature, ()):
                budget.check()
                reads += [(atom.signature, positive) for atom, positive in read_atoms(entry.statement)]
            roots += [read for read, _ in reads]
    return graph


def _unsettled(program: Program, graph: _Graph, budget: Budget) -> dict[Signature, str]:
    """The predicates that the inputs do not settle, each with the cause."""
    readers: dict[Signature, list[Signature]] = {signature: [] for signature in graph}
    for signature, reads in graph.items():
        for read, _ in reads:
            readers[read].append(signature)
    # Kosaraju's algorithm: in this order, a search among readers stays within one cycle.
    cycle: dict[Signature, Signature] = {}
    for signature in reversed(_postorder(graph, budget)):
        cycle.update(dict.fromkeys(_reach(signature, readers, cycle, budget), signature))
    causes: dict[Signature, str] = {}
    for signature, reads in graph.items():
        budget.check()
        cause = None
        if any(not positive and cycle[read] == cycle[signature] for read, positive in reads):
            cause = f"`{signature[0]}` depends on itself through `not`, a condition or an aggregate"
        for entry in program.derived.get(signature, ()):
            if not isinstance(entry.statement.head, Atom):
                cause = f"`{signature[0]}` is left to a choice on line {entry.statement.span.line}"
        if cause:
            causes.update(dict.fromkeys(_reach(signature, readers, causes, budget), cause))
    return causes


def _postorder(graph: _Graph, budget: Budget) -> list[Signature]:
    order, seen = [], set()
    stack = [(signature, False) for signature in graph]
    while stack:
        budget.check()
        signature, finished = stack.pop()
        if finished:
            order.append(signature)
        elif signature not in seen:
            seen.add(signature)
            stack += [(signature, True), *((read, False) for read, _ in graph[signature])]
    return order


def _reach(
    start: Signature, edges: dict[Signature, list[Signature]], done: Container[Signature], budget: Budget
) -> set[Signature]:
    found, stack = set(), [start]
    while stack:
        budget.check()
        signature = stack.pop()
        if signature not in done and signature not in found:
            found.add(signature)
            stack += edges[signature]
    return found
