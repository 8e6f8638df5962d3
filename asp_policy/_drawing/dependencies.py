"""A clingo policy as what depends on what: from inputs, through rules and what they derive, to outputs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from asp_policy._base.limits import Budget
from asp_policy._drawing.marks import Marks, shown
from asp_policy._drawing.picture import Arrow, Box, BoxKind, Picture, texts
from asp_policy._model.model import Model, Rule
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


def dependencies(model: Model, marks: Marks | None, budget: Budget) -> Picture:
    return _Drawer(model, marks, budget).draw()


class _Drawer:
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
        for statement in model.statements:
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
            name, arity = predicate
            box = Box(
                "derived" if predicate in self._derivers else "data",
                f"{name}/{arity}" if self._arities[name] > 1 else name,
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
