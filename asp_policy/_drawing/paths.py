"""An srg-lang policy as its paths: steps, where they lead, and the conditions that feed them.

Paths that open alike share their first steps, so the steps form a tree.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from asp_policy._base.limits import Budget
from asp_policy._drawing.marks import Marks, shown
from asp_policy._drawing.picture import Arrow, Box, BoxKind, Picture, texts
from asp_policy._model.model import Model
from asp_policy._syntax.srg_tree import Expression, Graph, Path, Reference, Values, brief, references

_LONGEST_HEADING = 34
_LONGEST_EXPRESSION = 160


def paths(model: Model, graph: Graph, marks: Marks | None, budget: Budget) -> Picture:
    return _Drawer(model.name, graph, marks, budget).draw()


class _Drawer:
    def __init__(self, name: str, graph: Graph, marks: Marks | None, budget: Budget) -> None:
        self._graph, self._marks, self._budget = graph, marks, budget
        self._values = Values(graph, marks.truths if marks else {})
        self._picture = Picture(name)
        self._steps: dict[tuple[Arrow | None, str], int] = {}  # by the way in, and the expression
        self._tested: list[tuple[int, Expression]] = []
        self._conditions: dict[str, int] = {}
        self._waiting: list[str] = []  # defines that have a box, but no arrows into it yet

    def draw(self) -> Picture:
        graph, picture, marks = self._graph, self._picture, self._marks
        ends = [(path, self._path(path)) for path in graph.paths.values()]
        reached = {path.outcome for path, box in ends if picture.boxes[box].marked}
        outcomes = {}
        for name, node in graph.outcomes.items():
            is_reached = name in reached or bool(marks and marks.outputs.get(name))
            box = Box("output", name, texts(node.notes.label, node.text))
            outcomes[name] = picture.add(replace(box, status="REACHED", marked=True) if is_reached else box)
        picture.arrows += [
            Arrow(box, outcomes[path.outcome], marked=picture.boxes[box].marked) for path, box in ends
        ]
        self._feed_steps()
        return picture

    def _path(self, path: Path) -> int:
        """The box that names it, after its last step."""
        way_in: Arrow | None = None  # which has no target yet
        is_reached = self._marks is not None
        for step in path.steps:
            self._budget.check()
            key = way_in, str(step.expression)
            if key not in self._steps:
                self._steps[key] = self._after(way_in, self._box("step", step.expression, is_reached))
                self._tested.append((self._steps[key], step.expression))
            is_reached = is_reached and self._values.of(step.expression) is step.expected
            kind, label = ("flow", "yes") if step.expected else ("unless", "no")
            way_in = Arrow(self._steps[key], -1, kind, label, is_reached)  # type: ignore[arg-type]
        about = texts(path.notes.label, None if path.steps else "in every case")
        return self._after(
            way_in,
            Box(
                path.notes.kind,
                path.rule.removeprefix("path."),
                about,
                "TAKEN" if is_reached else None,
                is_reached,
            ),
        )

    def _after(self, way_in: Arrow | None, box: Box) -> int:
        index = self._picture.add(box)
        if way_in:
            self._picture.arrows.append(way_in._replace(target=index))
        return index

    def _box(self, kind: BoxKind, expression: Expression, is_reached: bool) -> Box:
        name = expression.name if isinstance(expression, Reference) else ""
        if name in self._graph.predicates:
            node = self._graph.predicates[name]
            box = Box(kind, name, texts(node.notes.label, node.text))
        elif name:
            define = self._graph.defines[name]
            box = Box(kind, name, texts(define.notes.label, brief(define.expression, _LONGEST_EXPRESSION)))
        elif len(brief(expression)) <= _LONGEST_HEADING:
            box = Box(kind, brief(expression))
        else:
            box = Box(kind, brief(expression, 0), texts(brief(expression, _LONGEST_EXPRESSION)))
        if self._marks is None or not is_reached:
            return box
        value = self._values.of(expression)
        if value is None and name not in self._marks.answers:
            return box
        return replace(box, status=shown(value), marked=True)

    def _feed_steps(self) -> None:
        """A define's operands are drawn once, so one that several boxes test gets a box of its own."""
        graph = self._graph
        expressions = [expression for _, expression in self._tested]
        expressions += [define.expression for define in graph.defines.values()]
        uses = Counter(part.name for expression in expressions for part in references(expression))
        for box, expression in self._tested:
            if not isinstance(expression, Reference):
                self._feed(box, expression)
            elif expression.name in graph.defines:
                alone = uses[expression.name] == 1
                self._feed(box, graph.defines[expression.name].expression if alone else expression)
        for name in (*graph.predicates, *graph.defines):
            if not uses[name]:
                self._condition(name)
        for name in self._waiting:  # which grows as it is read
            self._feed(self._conditions[name], graph.defines[name].expression)

    def _feed(self, box: int, expression: Expression) -> None:
        boxes = self._picture.boxes
        for name in dict.fromkeys(part.name for part in references(expression)):
            self._budget.check()
            source = self._condition(name)
            is_known = boxes[source].marked and self._values.of(Reference(name)) is not None
            self._picture.arrows.append(Arrow(source, box, "part", marked=is_known and boxes[box].marked))

    def _condition(self, name: str) -> int:
        if name not in self._conditions:
            kind: BoxKind = "input" if name in self._graph.predicates else "derived"
            self._conditions[name] = self._picture.add(self._box(kind, Reference(name), True))
            self._waiting += [name] * (kind == "derived")
        return self._conditions[name]
