"""Words one instance of a rule for someone who has never seen ASP: `cost_eur 2500.00 > 1000.00`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from asp_policy._circuit.nodes import Linear
from asp_policy._ground.grounding import Instance
from asp_policy._ground.join import total_name
from asp_policy._ground.relations import Text, Value
from asp_policy._model.builtins import BUILTINS
from asp_policy._model.clauses import WILDCARD, Between, Goal, Test, Total, atoms_in, own_terms, variables
from asp_policy._model.model import Model, Type
from asp_policy._model.normalisation import written_name
from asp_policy._model.symbols import OPPOSITE
from asp_policy._model.units import Units
from asp_policy._model.values import show_value
from asp_policy._syntax.spelling import show
from asp_policy._syntax.tree import Atom, Compound, Constant, Operation, Term, Variable

Gap: TypeAlias = tuple[Linear | Text | str, Type]  # a value that depends on facts, or an input's name

_TOTALS = {"count": "count", "sum": "sum", "sum+": "sum", "min": "least", "max": "greatest"}
_WHOLE = Type("int")


class _Mismatch(Exception):
    """The terms' units do not add up, so they are best shown as the rules see them."""


class Phrases:
    """All that differs between queries comes through `shown`, which gives None for a value that is open."""

    def __init__(
        self, model: Model, units: Units, instance: Instance, shown: Callable[[Gap], str | None]
    ) -> None:
        self._model = model
        self._units = units
        self._shown = shown
        self._clause, self._plan, self._env, _ = instance
        self._raw = False
        self._labels: dict[str, str] = {}
        self._formulas: dict[str, Term] = {}
        for step in self._plan.steps:
            for position, name in step.binders:
                assert isinstance(step.goal, Atom)
                self._labels[name] = self._label(step.goal, position)
            if step.sides and isinstance(step.sides[0], Variable):
                self._formulas[step.sides[0].name] = step.sides[1]

    def conclusion(self) -> str | None:
        head = self._clause.head
        if not self._clause.heads:
            return "this is forbidden"
        if head is None or head.name.startswith("#"):
            return None
        if self._clause.choice:
            return f"{self._atom(head)} may hold"
        if (
            len(head.args) == 1
            and not self._is_collection(head)
            and (value := self._argument(head, 0)) != "_"
        ):
            return f"{head.name} = {value}"
        return (
            f"{self._atom(head)} holds"
            if "_" not in [self._argument(head, at) for at in range(len(head.args))]
            else None
        )

    def goal(self, goal: Goal, holds: bool) -> str | None:
        """What is so, given that the goal holds or fails. None where another goal says it better."""
        if isinstance(goal, Atom):
            return self._literal(goal, holds != (goal.negations == 1))
        if isinstance(goal, Test):
            if (
                isinstance(goal.left, Variable)
                and goal.op == "="
                and (goal.left.name in self._formulas or not written_name(goal.left.name))
            ):
                return None
            return self._comparison(goal.left, goal.op if holds else OPPOSITE[goal.op], goal.right)
        if isinstance(goal, Between):
            return (
                None
                if holds
                else self._comparison(goal.variable, "is not in", Operation("..", (goal.low, goal.high)))
            )
        names = ", ".join(dict.fromkeys(atom.name for atom in atoms_in([goal])))
        if isinstance(goal, Total):
            return self._total(goal, names, holds != (goal.negations == 1))
        return f"the condition on {names} {'holds for all' if holds else 'fails for some'}" if names else None

    def _total(self, total: Total, names: str, holds: bool) -> str | None:
        if any(name not in self._labels for name in variables(own_terms(total)) if written_name(name)):
            return None  # it gives a variable its value, which shows where it is used
        unit = self._units.of_total(self._clause, total) or _WHOLE
        value = self._value(self._env.get(total_name(total)), unit)
        subject = f"the {_TOTALS[total.function]} over {names}" + (f" ({value})" if value else "")
        tests = [f"{op if holds else OPPOSITE[op]} {self._bound(term, unit)}" for op, term in total.guards]
        return f"{subject} {(' and ' if holds else ' or ').join(tests)}" if tests else None

    def _bound(self, term: Term, unit: Type) -> str:
        try:
            return self._term(term, unit)
        except _Mismatch:
            return self._plainly(term)

    # Atoms

    def _literal(self, atom: Atom, present: bool) -> str | None:
        if not atom.args:
            if atom.name in self._model.inputs:
                return f"{atom.name} is {str(present).lower()}"
            return f"{atom.name} {'holds' if present else 'does not hold'}"
        if self._is_collection(atom) and set(atom.args) == {WILDCARD}:
            return f"{atom.name} is {'not ' if present else ''}empty"
        compared = {
            n
            for step in self._plan.steps
            if isinstance(step.goal, Test)
            for n in variables(own_terms(step.goal))
        }
        if len(atom.args) > 1 or self._is_collection(atom):
            return f"{self._atom(atom)} {'holds' if present else 'does not hold'}"
        if present and compared.intersection(variables(atom.args)):
            return None
        if (declared := self._model.inputs.get(atom.name)) and (
            fact := self._shown((atom.name, declared.type))
        ):
            return f"{atom.name} is {fact}"
        if (value := self._argument(atom, 0)) == "_":
            return None if present else f"{atom.name} has no value"
        return f"{atom.name} is {'' if present else 'not '}{value}"

    def _is_collection(self, atom: Atom) -> bool:
        declared = self._model.inputs.get(atom.name) or self._model.outputs.get(atom.name)
        if declared:
            return declared.type.kind in ("set", "table", "atoms")
        return atom.signature not in self._units.amounts

    def _atom(self, atom: Atom) -> str:
        args = [self._argument(atom, position) for position in range(len(atom.args))]
        if declared := self._table(atom):
            cells = [
                f"{name} {arg}"
                for (name, _), arg in zip(declared.columns, args[1:], strict=True)
                if arg != "_"
            ]
            return f"{atom.name}{'' if args[0] == '_' else f'[{args[0]}]'}" + (
                f" ({', '.join(cells)})" if cells else ""
            )
        return f"{atom.name}({', '.join(args)})" if args else atom.name

    def _table(self, atom: Atom) -> Type | None:
        declared = self._model.inputs.get(atom.name)
        return declared.type if declared and declared.type.kind == "table" else None

    def _argument(self, atom: Atom, position: int) -> str:
        return (
            self._value(self._ground(atom.args[position]), self._units.of_argument(atom, position) or _WHOLE)
            or "_"
        )

    def _label(self, atom: Atom, position: int) -> str:
        if declared := self._table(atom):
            return (
                f"{atom.name}[{self._argument(atom, 0)}].{declared.columns[position - 1][0]}"
                if position
                else "row"
            )
        others = [self._argument(atom, at) for at in range(len(atom.args)) if at != position]
        if position == len(others) and set(others) == {"_"}:
            return atom.name
        return (
            f"{atom.name}({', '.join(others)})"
            if others and position == len(others)
            else ""
            if others
            else atom.name
        )

    # Values

    def _ground(self, term: Term) -> Value:
        if isinstance(term, Compound):
            return term.name, *map(self._ground, term.args)
        return (
            term.value
            if isinstance(term, Constant)
            else self._env.get(term.name)
            if isinstance(term, Variable)
            else None
        )

    def _value(self, value: Value, unit: Type) -> str | None:
        """None if the cited facts leave it open."""
        if type(value) is tuple and len(value) > 1:
            return f"{value[0]}({', '.join([self._value(part, _WHOLE) or '_' for part in value[1:]])})"
        if type(value) is int:
            return show_value(_WHOLE if self._raw else unit, value)
        if type(value) in (Linear, Text):
            return self._shown((value, _WHOLE if self._raw else unit))
        return None if value is None else show(value)

    # Arithmetic

    def _comparison(self, left: Term, op: str, right: Term) -> str:
        unit = self._unit(left) or self._unit(right) or _WHOLE
        try:
            return f"{self._term(left, unit)} {op} {self._term(right, unit)}"
        except _Mismatch:
            return f"{self._plainly(left)} {op} {self._plainly(right)} (in the rules' units)"

    def _plainly(self, term: Term) -> str:
        self._raw = True
        text = self._term(term, _WHOLE)
        self._raw = False
        return text

    def _unit(self, term: Term) -> Type | None:
        if isinstance(term, Variable) and term.name in self._formulas and not written_name(term.name):
            term = self._formulas[term.name]
        if (unit := self._units.of_term(self._clause, term)) or not isinstance(term, Operation):
            return unit
        units = [self._unit(arg) for arg in term.args]
        if term.op not in ("*", "/") or not any(units):
            return next((unit for unit in units if unit), None)
        first, second = (unit.scale if unit else 0 for unit in units)
        return _scaled(max(first + second if term.op == "*" else first - second, 0))

    def _term(self, term: Term, unit: Type, inner: bool = False) -> str:
        """A constant takes the unit that its place calls for, so that the comparison is true as shown."""
        if isinstance(term, Variable) and term.name in self._formulas and not written_name(term.name):
            term = self._formulas[term.name]
        if isinstance(term, Variable):
            own = self._unit(term) or unit
            if own.scale != unit.scale and not self._raw:
                raise _Mismatch
            label = self._labels.get(term.name, "")
            value = self._value(self._ground(term), own)
            return f"{label} {value}".strip() if value else label or written_name(term.name) or "_"
        if not isinstance(term, Operation):
            return self._value(self._ground(term), unit) or "_"
        parts = [
            self._term(a, u, term.op[0] != "@")
            for a, u in zip(term.args, self._operand_units(term, unit), strict=True)
        ]
        if term.op[0] == "@" or term.op == "abs":
            return f"{term.op.lstrip('@')}({', '.join(parts)})"
        text = (
            ("-" if term.op == "neg" else term.op) + parts[0]
            if len(parts) == 1
            else f" {term.op} ".join(parts)
        )
        return f"({text})" if inner else text

    def _operand_units(self, term: Operation, unit: Type) -> list[Type]:
        own = [self._unit(arg) for arg in term.args]
        if term.op[0] == "@":
            return [
                Type("date") if sort == "date" else _WHOLE for sort in BUILTINS[term.op].parameters.values()
            ]
        if term.op in ("+", "-") and any(u and u.kind in ("date", "datetime") for u in own):
            return [u or _WHOLE for u in own]
        if term.op == "/":
            return [_scaled(unit.scale + (own[1] or _WHOLE).scale), own[1] or _WHOLE]
        if term.op != "*":
            return [unit] * len(own)
        settled = 0 if own[0] else 1 if own[1] else int(isinstance(term.args[1], Constant))
        fixed = own[settled] or _WHOLE
        if fixed.scale > unit.scale and not self._raw:
            raise _Mismatch
        return [fixed, _scaled(max(unit.scale - fixed.scale, 0))][:: -1 if settled else 1]


def _scaled(scale: int) -> Type:
    return Type("decimal", scale=scale) if scale else _WHOLE
