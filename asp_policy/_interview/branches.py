"""The questions of a complete record: all those on the branches that the answers reach."""

from __future__ import annotations

from asp_policy._engine import Inquiry
from asp_policy._interview.planner import blanks
from asp_policy._syntax.srg_tree import Expression, Values, references


def reached(inquiry: Inquiry) -> list[str]:
    """Clingo's rules have no steps, so there every rule that bears on the result counts as reached."""
    graph, names = inquiry.model.srg, inquiry.question.names
    if graph is None:
        return blanks(inquiry)
    values = Values(graph, inquiry.facts)
    steps: list[Expression] = []
    for path in graph.paths.values():
        for step in path.steps if path.outcome in names else ():
            steps.append(step.expression)
            if values.of(step.expression) != step.expected:
                break
    waiting = [part.name for step in steps for part in references(step)][::-1]
    met: dict[str, None] = {}
    while waiting:
        name = waiting.pop()
        if name not in met and name in graph.defines:
            waiting += [part.name for part in references(graph.defines[name].expression)][::-1]
        met[name] = None
    return [name for name in met if name in graph.predicates and name not in inquiry.facts]
