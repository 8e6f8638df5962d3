"""Draws a policy, and marks the way that an interview took through it.

A clingo policy is drawn from its inputs, through rules and what they derive, to its outputs. An srg-lang
policy is drawn as its paths; those that open alike share their first steps, so the steps form a tree.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from asp_policy._base.errors import PolicyError, error
from asp_policy._base.limits import Budget
from asp_policy._drawing.picture import Arrow, Box, BoxKind, Picture, texts
from asp_policy._english.text import shown_value
from asp_policy._model.facts import FactReader
from asp_policy._model.model import NONE, Facts, Model, Rule
from asp_policy._policy import Policy, engine_of
from asp_policy._syntax.srg_tree import Expression, Graph, Path, Reference, Values, brief, references
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Cost,
    Signature,
    Statement,
    descend,
    head_atoms,
    read_atoms,
)

if TYPE_CHECKING:
    from asp_policy._interview.trace import Trace


_LONGEST_HEADING = 34
_LONGEST_EXPRESSION = 160


@dataclass(frozen=True, slots=True)
class Marks:
    answers: dict[str, str]  # by input, as they are shown
    truths: Facts  # the known `bool` inputs
    fired: frozenset[str]
    outputs: dict[str, Any]  # those that the trace's result settles


def marks_of(source: object, policy: Policy, budget: Budget) -> Marks:
    trace, model = _trace(source, budget), engine_of(policy).model
    if trace.policy.get("digest") != model.digest:
        message = f"the trace was made with another policy than `{model.name}`, or another version of it"
        advice = "`asppolicy replay` says what differs, and resuming the interview brings it up to date"
        raise error("bad-trace", message, advice=advice)
    values = {name: NONE if value is None else value for name, value in trace.facts.items()}
    values |= {entry.name: entry.answer for entry in trace.asked}
    bools = {name for name, declared in model.inputs.items() if declared.type.kind == "bool"}
    known = {name: values[name] for name in bools if values.get(name) is not None}
    truths = FactReader(model).read(known, budget)
    for name in sorted(bools.intersection(re.findall(r"[\w']+", trace.given or "")) - truths.keys()):
        budget.check()
        verdict = policy.verdict(name, truths, trace.given, max(budget.remaining(), 0.001))
        if verdict in ("valid", "invalid"):
            truths[name] = values[name] = verdict == "valid"
    answers = {name: shown(truths.get(name, value)) for name, value in values.items()}
    for cell in values:
        if "[" in cell:
            answers.setdefault(cell.partition("[")[0], "asked about")
    return Marks(answers, truths, frozenset(trace.fired), _settled(trace, model))


def shown(value: object) -> str:
    if value is None or value is NONE or isinstance(value, bool):
        return {True: "YES", False: "NO", None: "UNKNOWN", NONE: "NONE"}[value]
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return f"= {len(value)} row{'s' * (len(value) > 1)}"
    return f"= {shown_value(value)}"


def _trace(source: object, budget: Budget) -> Trace:
    from asp_policy._interview.trace import read_trace

    if isinstance(source, str | os.PathLike):
        return read_trace(source, budget)
    from asp_policy._interview.interview import Interview

    if not isinstance(source, Interview):
        raise error("usage", f"a trace must be an Interview or a path, not {type(source).__name__}")
    with suppress(PolicyError):  # a fault leaves no result, but the answers can still be shown
        source.result()
    return source._trace()


def _settled(trace: Trace, model: Model) -> dict[str, Any]:
    result = trace.result or {}
    claim, verdict, outputs = (trace.claim or "").strip(), result.get("verdict"), result.get("outputs")
    if claim in model.outputs and verdict in ("valid", "invalid"):
        return {claim: verdict == "valid"}
    return {
        name: output.get("value")
        for name, output in (outputs.items() if isinstance(outputs, dict) else ())
        if isinstance(output, dict) and output.get("settled") is True
    }


def dependencies(model: Model, marks: Marks | None, budget: Budget) -> Picture:
    return _DependencyDrawer(model, marks, budget).draw()


class _DependencyDrawer:
    def __init__(self, model: Model, marks: Marks | None, budget: Budget) -> None:
        self._model, self._budget = model, budget
        self._marks = marks or Marks({}, {}, frozenset(), {})
        self._picture = Picture(model.title or model.name)
        self._boxes: dict[Signature, int] = {}
        self._by_rule: list[list[Statement]] = [[] for _ in model.rules]
        self._derivers: dict[Signature, set[str]] = {}
        for statement in model.statements:
            budget.check()
            if statement.rule is not None:
                self._by_rule[statement.rule].append(statement)
                for predicate in _derived(statement):
                    self._derivers.setdefault(predicate, set()).add(model.rules[statement.rule].name)
        self._arities = Counter(name for name, _ in self._derivers)

    def draw(self) -> Picture:
        model, picture, marks = self._model, self._picture, self._marks
        for name, declared in model.inputs.items():
            box = Box("input", name, texts(declared.text), marks.answers.get(name), name in marks.answers)
            self._boxes |= dict.fromkeys(declared.predicates, picture.add(box))
        for predicate, column in model.columns.items():
            self._boxes[predicate] = self._boxes[model.inputs[column.table].predicates[0]]
        for name, declared in model.outputs.items():
            box = Box("output", name, texts(declared.text))
            if name in marks.outputs:
                value = marks.outputs[name]
                box = replace(box, status="no value" if value is None else shown(value), marked=True)
            elif any(map(self._is_derived_by_fired, declared.predicates)):
                box = replace(box, marked=True)
            self._boxes |= dict.fromkeys(declared.predicates, picture.add(box))
        for rule, statements in zip(model.rules, self._by_rule, strict=True):
            self._rule(rule, statements)
        for statement in model.written_statements:
            if statement.rule is None:
                self._unnamed(statement)
        picture.arrows = list(dict.fromkeys(picture.arrows))
        return picture

    def _rule(self, rule: Rule, statements: list[Statement]) -> None:
        picture, is_fired = self._picture, rule.name in self._marks.fired
        kind, role = _role(rule, statements)
        about = texts(rule.text or rule.code, role)
        box = picture.add(Box(kind, rule.name, about, "APPLIES" if is_fired else None, is_fired))
        for statement in statements:
            self._budget.check()
            for atom, is_exception in _read(statement):
                source = self._predicate(atom.signature)
                arrow = Arrow(source, box, "unless", "unless") if is_exception else Arrow(source, box)
                picture.arrows.append(arrow._replace(marked=is_fired and self._agrees(atom, is_exception)))
            picture.arrows += [Arrow(box, self._predicate(p), marked=is_fired) for p in _derived(statement)]

    def _unnamed(self, statement: Statement) -> None:
        """Background data, or a `#show` with a condition."""
        self._budget.check()
        for target in map(self._predicate, _derived(statement)):
            for atom, is_exception in _read(statement):
                arrow = Arrow(self._predicate(atom.signature), target)
                if arrow.source != target:
                    self._picture.arrows.append(
                        arrow._replace(kind="unless", label="unless") if is_exception else arrow
                    )

    def _predicate(self, predicate: Signature) -> int:
        if predicate not in self._boxes:
            (name, arity), helper = predicate, self._model.helpers.get(predicate)
            table = self._model.data.get(name)
            box = Box(
                "derived" if predicate in self._derivers else "data",
                f"{name}/{arity}" if self._arities[name] > 1 else name,
                texts(helper.sentence() if helper else table.text if table else None),
                marked=self._is_derived_by_fired(predicate),
            )
            self._boxes[predicate] = self._picture.add(box)
        return self._boxes[predicate]

    def _is_derived_by_fired(self, predicate: Signature) -> bool:
        return not self._marks.fired.isdisjoint(self._derivers.get(predicate, ()))

    def _agrees(self, atom: Atom, is_exception: bool) -> bool:
        """Whether the trace shows this condition at work in a rule that applies."""
        if atom.name in self._model.inputs:
            truth = self._marks.truths.get(atom.name)
            is_known = self._marks.answers.get(atom.name, shown(None)) != shown(None)
            return is_known if truth is None else truth != is_exception
        return not is_exception and self._is_derived_by_fired(atom.signature)


def _derived(statement: Statement) -> list[Signature]:
    return [atom.signature for atom, _ in head_atoms(statement.head) if not atom.negations]


def _read(statement: Statement) -> Iterator[tuple[Atom, bool]]:
    """Each atom that a statement tests, and whether it stands under `not`."""
    denied = [part for part in statement.body if isinstance(part, Aggregate) and part.negations == 1]
    inside = {id(node) for node in descend(denied)}
    for atom, _ in read_atoms(statement):
        yield atom, (atom.negations == 1) != (id(atom) in inside)


def _role(rule: Rule, statements: list[Statement]) -> tuple[BoxKind, str | None]:
    if rule.kind != "rule":
        return (
            ("assume", "(an assumption)") if rule.kind == "assume" else ("constraint", "(a limit on cases)")
        )
    if any(isinstance(statement.head, Cost) for statement in statements):
        return "rule", "(a preference)"
    if any(not _derived(statement) for statement in statements):
        return "constraint", "(forbids)"
    return "rule", None


def paths(model: Model, graph: Graph, marks: Marks | None, budget: Budget) -> Picture:
    return _PathDrawer(model.name, graph, marks, budget).draw()


class _PathDrawer:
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
