"""What the known predicates say of each expression, part by part. None is "not by this reading".

It is never wrong, but misses what only the solver sees, such as that `any(a, not(a))` always holds.
"""

from __future__ import annotations

from collections.abc import Mapping

from asp_policy._language.srg.graph import Expression, Graph, Path, Reference, references


class Values:
    def __init__(self, graph: Graph, facts: Mapping[str, object]) -> None:
        self._defines = graph.defines
        self._named: dict[str, bool | None] = {
            name: None if facts.get(name) is None else bool(facts[name]) for name in graph.predicates
        }

    def of(self, expression: Expression) -> bool | None:
        if isinstance(expression, Reference):
            return self._of_name(expression.name)
        values = list(map(self.of, expression.operands))
        least, most = values.count(True), len(values) - values.count(False)
        low, high = expression.bounds
        return False if most < low or least > high else True if low <= least and most <= high else None

    def of_path(self, path: Path) -> bool | None:
        values = [(self.of(step.expression), step.expected) for step in path.steps]
        if any(value is (not expected) for value, expected in values):
            return False
        return all(value is expected for value, expected in values) or None

    def _of_name(self, name: str) -> bool | None:
        """With a stack of its own, since a chain of defines may be long."""
        named, waiting = self._named, [name]
        while waiting:
            if waiting[-1] in named:
                waiting.pop()
                continue
            expression = self._defines[waiting[-1]].expression
            if needed := [part.name for part in references(expression) if part.name not in named]:
                waiting += needed
            else:
                named[waiting.pop()] = self.of(expression)
        return named[name]
