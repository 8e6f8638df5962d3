"""Checks that a graph's names are declared and of the right kind, and that its defines form no cycle."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from asp_policy._errors import nearest
from asp_policy._language.problems import Problems, short
from asp_policy._language.srg.graph import Graph, Reference, references

_MOST_SHOWN = 8


def check_graph(graph: Graph, reached: list[Reference], cited: list[Reference], problems: Problems) -> None:
    expressions = [define.expression for define in graph.defines.values()]
    expressions += [step.expression for path in graph.paths.values() for step in path.steps]
    used = (reference for expression in expressions for reference in references(expression))
    _check_names(graph, used, {**graph.predicates, **graph.defines}, "a predicate or a define", problems)
    _check_names(graph, reached, graph.outcomes, "an outcome", problems)
    _check_names(graph, cited, graph.citations, "a citation", problems)
    _check_cycles(graph, problems)
    ends = {reference.name for reference in reached}
    for name, outcome in graph.outcomes.items():
        if name not in ends:
            message = f"no path leads to the outcome `{short(name)}`, so it is never reached"
            problems.warn("underived", message, outcome.span)


def _check_names(
    graph: Graph, used: Iterable[Reference], known: Collection[str], wanted: str, problems: Problems
) -> None:
    kinds = {
        "a predicate": graph.predicates,
        "a define": graph.defines,
        "an outcome": graph.outcomes,
        "a path": graph.paths,
        "a citation": graph.citations,
    }
    for reference in used:
        name = reference.name
        if name in known or problems.is_doubtful(name):
            continue
        kind = next((kind for kind, table in kinds.items() if name in table), None)
        advice = nearest(name, known)
        if kind is None:
            problems.error(
                "unknown-name", f"`{short(name)}` is not declared as {wanted}", reference.span, advice
            )
            continue
        if wanted == "an outcome":
            advice = advice or "a path ends in an outcome"
        elif wanted != "a citation":
            advice = advice or "to use a condition in several places, give it a name with `define`"
        problems.error("wrong-kind", f"`{short(name)}` is {kind}, not {wanted}", reference.span, advice)


def _check_cycles(graph: Graph, problems: Problems) -> None:
    """Searches with a stack of its own, since a chain of defines may be long."""
    done: set[str] = set()
    for first, define in graph.defines.items():
        trail = {} if first in done else {first: references(define.expression)}
        while trail:
            problems.budget.check()
            reference = next(trail[next(reversed(trail))], None)
            if reference is None:
                done.add(trail.popitem()[0])
            elif reference.name in trail:
                _report_cycle(list(trail), reference, problems)
            elif reference.name in graph.defines and reference.name not in done:
                trail[reference.name] = references(graph.defines[reference.name].expression)


def _report_cycle(trail: list[str], closing: Reference, problems: Problems) -> None:
    cycle = [*trail[trail.index(closing.name) :], closing.name]
    if len(cycle) > _MOST_SHOWN:
        cycle[_MOST_SHOWN - 3 : -2] = ["..."]
    message = f"the define `{short(closing.name)}` depends on itself: {' -> '.join(map(short, cycle))}"
    problems.error("cycle", message, closing.span, "defines may not form a cycle")
