"""The style of what decides a verdict: `cost_eur is EUR 2,500.00, which is more than EUR 1,000.00`.

Each side of a comparison is worked out, and its formula follows in brackets.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from asp_policy._base.limits import Exact
from asp_policy._english.renderer import PRODUCT, SUM, WORD, Said
from asp_policy._english.terse import TOTALS, Terse, summands
from asp_policy._english.text import counted
from asp_policy._english.units import PLAIN, Unit, common_unit, show_briefly, unit_of
from asp_policy._english.words import ORDER, TIME_ORDER, grouped
from asp_policy._model.builtins import BUILTINS, builtin_for, compute
from asp_policy._model.calendar import zone_number
from asp_policy._model.clauses import Goal, Test, Total, total_name, variables
from asp_policy._model.normalisation import written_name
from asp_policy._model.program import BindingTime
from asp_policy._model.symbols import OPPOSITE
from asp_policy._syntax.tree import Atom, Operation, Term, Variable

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_MOST_WITH_ZEROS = 2  # terms of a sum
_SPANS = (("day", 86400), ("hour", 3600), ("minute", 60))


@dataclass(frozen=True, slots=True)
class _Call:
    builtin: str
    args: tuple[Any, ...]


@dataclass(frozen=True, slots=True)
class Figure:
    """A number that a query fills in. A `zero` has a text only where it is 0."""

    value: Any
    form: Literal["number", "amount", "seconds", "days", "zero"]

    def shown(self, unit: Unit, number_of: Callable[[Any], Exact | None]) -> str | None:
        number = _worked_out(self.value, number_of)
        if number is None or self.form == "zero":
            return "0" if number == 0 else None
        if self.form == "seconds":
            return _duration(number)
        text = show_briefly(unit, number)
        if self.form == "days":
            return f"{grouped(text)} day{'s' * (number != 1)}"
        currency = f"{unit.currency} " if unit.currency and self.form == "amount" else ""
        return text if unit.time else currency + grouped(text)


def _worked_out(value: Any, number_of: Callable[[Any], Exact | None]) -> Exact | None:
    if not isinstance(value, _Call):
        return number_of(value)
    builtin, args = BUILTINS[value.builtin], [_worked_out(arg, number_of) for arg in value.args]
    result = None if None in args or len(args) != len(builtin.parameters) else compute(builtin, args)
    return result if isinstance(result, int | Fraction) else None


def _duration(seconds: Exact) -> str:
    rest: Exact = seconds if seconds >= 0 else -seconds
    parts = []
    for word, size in _SPANS[rest < 2 * 86400 :]:
        count, rest = divmod(rest, size)
        parts += [counted(int(count), word)] * bool(count)
    if rest or not parts:
        parts.append(f"{show_briefly(PLAIN, rest)} second{'s' * (rest != 1)}")
    return "minus " * (seconds < 0) + " ".join(parts)


def _compared(left: tuple[str, str | None], op: str, right: tuple[str, str | None], unit: Unit) -> str:
    """Each side is what it is called and what it comes to, and may lack either."""
    (name, value), (other, limit) = left, right
    words = {"=": "the same as", "!=": "not"}.get(op) or (TIME_ORDER if unit.time else ORDER)[op]
    against = f"{limit} ({other})" if limit and other else limit or other
    if name and value:
        return f"{name} is {value}" + f", which is {words} {against}" * bool(other or op != "=")
    return f"{name or value} is {words} {against}"


class Plain(Terse):
    def unit_of(self, term: Term) -> Unit | None:
        """A variable that reads an output is in its currency, however that was computed."""
        for step in self._plan.steps if isinstance(term, Variable) else ():
            for position, name in step.binders:
                if Variable(name) == term and isinstance(step.goal, Atom) and self.types.declared(step.goal):
                    return unit_of(self.argument_types(step.goal)[position])
        return super().unit_of(term)

    def conclusion(self) -> str | None:
        head = self._clause.head
        if head and not head.args and head.signature not in self._helpers:
            return None  # the rule's sentence says it better than a bare name
        text = super().conclusion()
        formulas = [
            term for term in map(self._expanded, head.args if head else ()) if type(term) is Operation
        ]
        if not (text and head and len(formulas) == 1 and variables(formulas)):
            return text
        return f"{text} ({self._formula(formulas[0], self.unit_of(formulas[0]))})"

    def goal(self, goal: Goal, holds: bool) -> str | None:
        if isinstance(goal, Test) and not holds and not self._defines(goal):
            return self._comparison(goal.left, OPPOSITE[goal.op], goal.right)
        if isinstance(goal, Atom) and holds and not goal.negations and self._goes_without_saying(goal):
            return None
        return super().goal(goal, holds)

    def comparison_of(self, left: Term, op: str, right: Term, labels: dict[str, str]) -> str:
        """For a worksheet, which has its own names for variables, and has shown their formulas already."""
        self._labels = labels
        self._formulas = {name: term for name, term in self._formulas.items() if not written_name(name)}
        return self._comparison(left, op, right)

    def _defines(self, test: Test) -> bool:
        return any(step.goal is test and step.sides for step in self._plan.steps)

    def _goes_without_saying(self, atom: Atom) -> bool:
        """A list of kinds in the background, or a value that a formula shows under its name."""
        if atom.name in self.program.model.data:
            return False
        is_static = self.program.binding_times(frozenset()).get(atom.signature) == BindingTime.STATIC
        if len(atom.args) == 1:
            return is_static or (self._is_amount(atom) and self._is_compared(atom.args))
        return is_static and atom.signature not in self._helpers and self._is_compared(atom.args[-1:])

    def _comparison(self, left: Term, op: str, right: Term) -> str:
        if op not in OPPOSITE:
            return super()._comparison(left, op, right)
        left, right = self._expanded(left), self._expanded(right)
        if match := self.match(left, op, right):
            return match
        if not variables([left]):
            left, op, right = right, _MIRRORED.get(op, op), left
        unit = self.shared_unit(left, right) or PLAIN
        form = self._span(left) or self._span(right) or "amount"
        return _compared(self._side(left, unit, form), op, self._side(right, unit, form), unit)

    def _side(self, term: Term, unit: Unit, form: Any) -> tuple[str, str | None]:
        """What it is called, if anything, and what it comes to, if that is known."""
        own = self.unit_of(term)
        is_shown = own is not None and (own.time == unit.time or not variables([term]))
        if isinstance(term, Operation):
            value = self._shown((Figure(self._call(term), form), unit)) if is_shown else None
            return self._formula(term, unit) if variables([term]) or not value else "", value
        ground = self._ground(term)
        if isinstance(term, Variable) and own and self.type_of(term).copied:
            unit = own  # a count that meets a price is still no price
        value = self._shown((Figure(ground, form), unit)) if is_shown else None
        value = value or self._value(ground, own or PLAIN)
        name = self._labels.get(term.name, "") if isinstance(term, Variable) else ""
        if value and isinstance(term, Variable) and term.name in self._in_units:
            return "", f"{value} {name}"
        return name if name or value else self.say(term, unit), value

    def _span(self, term: Term) -> str | None:
        """The form of the time between two dates or two instants."""
        if not (isinstance(term, Operation) and term.op == "-"):
            return None
        first, second = (unit and unit.time for unit in map(self.unit_of, term.args))
        return {"date": "days", "datetime": "seconds"}[first] if first and first == second else None

    def _formula(self, term: Operation, unit: Unit | None) -> str:
        if self._span(term):
            return f"the time from {self.say(term.args[1])} to {self.say(term.args[0])}"
        said = self.said(term, unit)
        return said.text[1:-1] if said.binding == WORD and said.text.startswith("(") else said.text

    def _expanded(self, term: Term) -> Term:
        """With each variable that an equation gives replaced by its formula."""
        if isinstance(term, Variable) and term.name in self._formulas:
            return self._expanded(self._formulas[term.name])
        if isinstance(term, Operation):
            return Operation(term.op, tuple(map(self._expanded, term.args)), term.exact)
        return term

    def _call(self, term: Term) -> Any:
        if not isinstance(term, Operation):
            return self._ground(term)
        if term.op == "..":
            return None
        builtin, args = builtin_for(term), tuple(map(self._call, term.args))
        zone = [zone_number(self.program.model.timezone or "")] * (len(args) < len(builtin.parameters))
        return _Call(builtin.name, (*args, *zone))

    def _total(self, total: Total, names: str, holds: bool) -> str | None:
        if len(total.guards) != 1 or super()._total(total, names, holds) is None:
            return super()._total(total, names, holds)
        op, term = total.guards[0][0], self._expanded(total.guards[0][1])
        unit = common_unit([unit_of(self.types.total(total, self.scope)), self.unit_of(term)]) or PLAIN
        value = self._value(self._values.get(total_name(total)), PLAIN if total.function == "count" else unit)
        subject = f"the {TOTALS[total.function]} over {names}", value
        return _compared(subject, op if holds else OPPOSITE[op], self._side(term, unit, "amount"), unit)

    def _is_amount(self, atom: Atom) -> bool:
        return len(atom.args) == 1 and (
            atom.signature not in self._helpers or atom.signature in self.program.formulas
        )

    def _label(self, atom: Atom, position: int) -> str:
        if self._is_amount(atom) and atom.signature in self._helpers:
            return atom.name
        if atom.signature in self._helpers and not self._is_unit(atom, position):
            return ""  # its sentence stands beside the number
        return super()._label(atom, position)

    def _value(self, value: Any, unit: Unit) -> str | None:
        return self._shown((Figure(value, "amount"), unit)) or super()._value(value, unit)

    def _constant(self, symbol: Any, unit: Unit) -> Said:
        return super()._constant(symbol, unit._replace(currency=None))

    def _variable(self, name: str, unit: Unit) -> Said:
        return super()._variable(name, unit._replace(currency=None))

    def _computed(self, term: Operation, own: Unit | None, wanted: Unit) -> Said:
        """A long sum leaves out the parts that are 0."""
        terms = list(summands(term))
        if len(terms) <= _MOST_WITH_ZEROS or own is None or own.time or wanted.time:
            return super()._computed(term, own, wanted)
        if any(unit is None or unit.time for unit in (self.unit_of(part) for _, part in terms)):
            return super()._computed(term, own, wanted)
        kept = [
            (sign, part) for sign, part in terms if not self._shown((Figure(self._call(part), "zero"), own))
        ]
        if len(kept) == len(terms):
            return super()._computed(term, own, wanted)
        text = " ".join(f"{sign} {self.said(part, wanted).within(PRODUCT)}" for sign, part in kept)
        zeros = f"{counted(len(terms) - len(kept), 'part')} at 0"
        return Said(f"{text.lstrip('+ ')}, with {zeros}" if kept else zeros, SUM - 1)

    def _operator(self, term: Operation, parts: Sequence[Said], units: Sequence[Unit]) -> Said:
        return self._arithmetic(term, parts) or super()._operator(term, parts, units)
