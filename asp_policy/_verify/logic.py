"""Logic with the rules left out: every input and output is free to take any value of its type."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from asp_policy._base.limits import Budget
from asp_policy._engine import Engine, Inquiry, Question, some_world
from asp_policy._model.formula import All, Compare, Formula, HasValue, Holds, Reference, Some
from asp_policy._model.model import Declaration, Facts, Model, Type
from asp_policy._model.symbols import OPPOSITE
from asp_policy._model.values import show_value, write_facts
from asp_policy._syntax.tree import Symbol


def negation(formula: Formula) -> Formula:
    """With every `not` pushed inward, as in a claim."""
    if isinstance(formula, All | Some):
        return (Some if isinstance(formula, All) else All)(tuple(map(negation, formula.parts)))
    if isinstance(formula, Compare):
        return replace(formula, op=OPPOSITE[formula.op])
    return replace(formula, negated=not formula.negated)


def fact_formula(name: str, value: object, declared: Type) -> Formula:
    """A fact that is not a table."""
    if isinstance(value, frozenset):
        return All(tuple(Holds(name, ((member,),), member not in value) for member in declared.members))
    if isinstance(value, bool):
        return Holds(name, negated=not value)
    assert isinstance(value, int | str)
    return Compare(Reference(name), "=", (value,) if declared.kind == "enum" else value)


def case_where(
    model: Model, facts: Facts, holding: Iterable[Formula], failing: Formula | None, budget: Budget
) -> dict[str, Any] | None:
    """Values for the names in the formulas, with which some hold and one fails; None if there are none."""
    free = _Free(model)
    parts = [free.total(formula) for formula in holding]
    parts += [] if failing is None else [negation(free.total(failing))]
    bare = replace(model, inputs=free.inputs, outputs={}, rules=(), statements=())
    known = {name: value for name, value in facts.items() if name in free.inputs}
    inquiry = Inquiry(Engine(bare, budget), Question(None, All(tuple(parts))), known, budget)
    if (world := some_world(inquiry)) is None:
        return None
    case = write_facts(bare, world.facts())
    for name, flag in free.flags.items():
        case[name] = case[name] if case.pop(flag) else None
    return case


class _Free:
    """Turns outputs into inputs. One that may lack a value gets a flag, so that negation is classical."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.inputs: dict[str, Declaration] = {}
        self.flags: dict[str, str] = {}

    def total(self, formula: Formula) -> Formula:
        if isinstance(formula, All | Some):
            return type(formula)(tuple(map(self.total, formula.parts)))
        if isinstance(formula, Compare):
            sides = [side.name for side in (formula.left, formula.right) if isinstance(side, Reference)]
            return All((*map(self._has_value, sides), formula))
        if isinstance(formula, HasValue):
            plain = self._has_value(formula.name)
        elif formula.name in self._model.inputs:
            self._declare(formula.name)
            return formula
        else:
            plain = self._atom(self._model.outputs[formula.name], formula.args)
        return negation(plain) if formula.negated else plain

    def _atom(self, output: Declaration, args: tuple[Symbol, ...]) -> Formula:
        if output.type.kind in ("bool", "set", "table", "atoms"):
            types = [cell for _, cell in output.type.columns] or [Type("int")] * len(args)
            shown = ", ".join(map(_shown, types, args))
            return self._flag(f"{output.name}({shown})" if args else output.name)
        return All((self._has_value(output.name), Compare(Reference(output.name), "=", args[0])))

    def _has_value(self, name: str) -> Formula:
        self._declare(name)
        if name in self._model.inputs:
            return All(())
        return self._flag(self.flags.setdefault(name, f"{name} != null"))

    def _declare(self, name: str) -> None:
        self.inputs[name] = self._model.inputs.get(name) or self._model.outputs[name]

    def _flag(self, name: str) -> Formula:
        self.inputs[name] = Declaration(name, Type("bool"), ((name, 0),))
        return Holds(name)


def _shown(declared: Type, value: Symbol) -> str:
    if isinstance(value, tuple):
        inner = ", ".join(_shown(Type("int"), part) for part in value[1:])
        return f"{value[0]}({inner})" if inner or not value[0] else str(value[0])
    return show_value(Type("string") if isinstance(value, str) else declared, value)
