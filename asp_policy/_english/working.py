"""The style of worksheets: that of explanations, with the arithmetic written out and every value known."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from asp_policy._english.plain import Plain
from asp_policy._english.renderer import PHRASE, PRODUCT, SUM, WORD, Said
from asp_policy._english.terse import Gap, Terse, summands
from asp_policy._english.units import PLAIN, Unit, common_unit, unit_of
from asp_policy._english.words import ORDER, TIME_ORDER, series
from asp_policy._model.clauses import Between, Clause, Goal, Test, Total, variables
from asp_policy._model.join_plans import JoinPlan
from asp_policy._model.model import Helper
from asp_policy._model.normalisation import written_name
from asp_policy._model.program import Program
from asp_policy._model.symbols import OPPOSITE
from asp_policy._syntax.tree import Atom, Constant, Operation, Signature, Term, Variable

_NOUNS = {
    "count": "the count",
    "sum": "the sum",
    "sum+": "the sum of what is positive",
    "min": "the least",
    "max": "the greatest",
}
_OF_TWO = {"min": "the lesser", "max": "the greater"}
_SHORTEST_NAME = 2  # a variable with fewer letters says nothing to a reader
_MOST_IN_LINE = 3  # terms of a sum
_UNKNOWNS = "XYZ"


class Working(Terse):
    """`is_value` says which helpers read as `name is value`."""

    def __init__(
        self,
        program: Program,
        clause: Clause,
        plan: JoinPlan,
        values: Mapping[str, Any],
        shown: Callable[[Gap], str | None],
        is_value: Callable[[Signature], bool],
    ) -> None:
        self._is_value = is_value
        super().__init__(program, clause, plan, values, shown)
        for name in plan.known:
            if not self._labels.get(name) and len(written_name(name)) >= _SHORTEST_NAME:
                self._labels[name] = written_name(name).lower()

    def statement(self, atom: Atom, holds: bool) -> str:
        """That the atom holds, or that it does not."""
        helper = self._helpers.get(atom.signature)
        if helper and not holds and (text := self._for_none(atom, helper)):
            return text
        return self._literal(atom, holds) or f"{self._atom(atom)} {'holds' if holds else 'does not hold'}"

    def is_named_elsewhere(self, atom: Atom, shown: Sequence[str]) -> bool:
        """Whether all that the atom says is the value of a variable, which is shown under its name."""
        if atom.negations or not atom.args or atom.signature in self._helpers:
            return False
        bound = [name for step in self._plan.steps if step.goal is atom for _, name in step.binders]
        named = [arg.name for arg in atom.args if isinstance(arg, Variable) and arg.name in bound]
        is_row = self.program.model.name_read_by(atom) in self.program.tables
        wanted = [name for name in named if not (is_row and Variable(name) == atom.args[0])]
        is_plain = not is_row or all(isinstance(arg, Variable) for arg in atom.args[1:])
        is_last = is_row or (len(atom.args) == 1 and not self._is_collection(atom))
        return bool(wanted) and is_plain and is_last and all(name in shown for name in wanted)

    def condition(self, goal: Goal, holds: bool) -> str | None:
        """As `goal`, but a comparison that fails is never left to another goal."""
        if isinstance(goal, Atom):
            return self.statement(goal, holds != (goal.negations == 1))
        if isinstance(goal, Between) and holds and variables([goal.low, goal.high]):
            return self._comparison(goal.variable, "is in", Operation("..", (goal.low, goal.high)))
        if not isinstance(goal, Test):
            return self.goal(goal, holds)
        if holds and self._assigned_by(goal):
            return None
        op = goal.op if holds else OPPOSITE[goal.op]
        sides = self._as_written(goal.left), self._as_written(goal.right)
        if any(isinstance(side, Operation) and variables([side]) for side in sides):
            # A reader should not have to work a formula out to see the comparison.
            plain = Plain(self.program, self._clause, self._plan, self._values, self._shown)
            return plain.comparison_of(goal.left, op, goal.right, self._labels)
        return self._comparison(goal.left, op, goal.right)

    def calculation(self, test: Test) -> list[str]:
        """For an equation that works out a value for the head or for a variable with a name."""
        name = self._assigned_by(test)
        if name is None or not isinstance(formula := self._as_written(self._formulas[name]), Operation):
            return []
        if not written_name(name) and all(name not in variables(head.args) for head in self._clause.heads):
            return []
        unit = self._unit_of_result(name)
        result, terms = self._variable(name, unit).text, list(summands(formula))
        if len(terms) > _MOST_IN_LINE and not unit.time:
            lines = (f"  {sign} {self.said(term, unit).within(PRODUCT)}" for sign, term in terms)
            return [f"the sum is {result}:", *lines]
        said = self.said(formula, unit)
        is_bracketed = said.binding == WORD and said.text.startswith("(")
        return [f"{said.text[1:-1] if is_bracketed else said.text} = {result}"]

    def _assigned_by(self, test: Test) -> str | None:
        sides = next((step.sides for step in self._plan.steps if step.goal is test), None)
        return sides[0].name if sides and isinstance(sides[0], Variable) else None

    def unit_of_total(self, total: Total) -> Unit:
        assigned = [term.name for op, term in total.guards if op == "=" and isinstance(term, Variable)]
        if total.function == "count":
            return PLAIN
        own = unit_of(self.types.total(total, self.scope))
        guards = (self.unit_of(self._as_written(term)) for _, term in total.guards)
        return common_unit([own, *guards, *map(self._unit_of_result, assigned)]) or PLAIN

    def total(self, total: Total, value: Any, holds: bool, terms: Sequence[Term] = ()) -> str:
        """Its value, and how that compares. `terms` are its entries, if they fit in the same line."""
        unit, subject = self.unit_of_total(total), _NOUNS[total.function]
        if terms:
            subject = _OF_TWO.get(total.function, subject) if len(terms) == 2 else subject
            subject += f" of {series(self.said(self._as_written(term), unit).within() for term in terms)}"
        bound = {name for step in self._plan.steps if step.goal is total for name in step.binds}
        guards = [(op, term) for op, term in total.guards if bound.isdisjoint(variables([term]))]
        is_met = holds != (total.negations == 1)
        words = {"=": "equal to", "!=": "not", **(TIME_ORDER if unit.time else ORDER)}
        tests = [f"{words[op if is_met else OPPOSITE[op]]} {self.amount(term, unit)}" for op, term in guards]
        names = [f" ({label})" for name in sorted(bound) if (label := self._labels.get(name))]
        text = f"{subject}{''.join(names)} is {self.amount(Constant(value), unit)}"
        return f"{text}, which is {(' and ' if is_met else ' or ').join(tests)}" if tests else text

    def amount(self, term: Term, unit: Unit | None) -> str:
        """With no label, where a sentence beside it says what it is."""
        if isinstance(term, Constant) and term.written is None:
            return self._constant(term.value, unit or PLAIN).text
        if isinstance(term, Variable) and (
            term.name in self._sources
            or self._labels.get(term.name, "")[-1:] == ")"
            or self._labels.get(term.name) == "row"
        ):
            return self._value(self._values.get(term.name), unit or PLAIN) or self.say(term, unit)
        return self.say(self._as_written(term), unit)

    def shown_in(self, terms: Sequence[Term]) -> list[str]:
        """The variables whose values appear where these terms are said."""
        return variables(map(self._as_written, terms))

    def _unit_of_result(self, name: str) -> Unit:
        """That of the head's argument which it fills, or else its own."""
        places = [
            unit_of(held)
            for head in self._clause.heads
            for arg, held in zip(head.args, self.argument_types(head), strict=True)
            if arg == Variable(name)
        ]
        return common_unit([*places, self.unit_of(Variable(name))]) or PLAIN

    def _is_collection(self, atom: Atom) -> bool:
        model = self.program.model
        if model.annotated and (atom.name in model.inputs or atom.name in model.outputs):
            return super()._is_collection(atom)
        return not self._is_value(atom.signature)

    def _is_compared(self, terms: Sequence[Term]) -> bool:
        return False  # see `is_named_elsewhere`

    def _for_none(self, atom: Atom, helper: Helper) -> str | None:
        args = self._arguments(atom)
        free = [at for at, arg in enumerate(atom.args) if self._ground(arg) is None]
        if not 0 < len(free) <= len(_UNKNOWNS):
            return None
        for at, letter in zip(free, _UNKNOWNS, strict=False):
            args[at] = letter
        names = series(
            args[at] if self._is_unit(atom, at) else f"{helper.parameters[at]} {args[at]}" for at in free
        )
        return f"there is no {names} for which {helper.sentence(args)}"

    def _label(self, atom: Atom, position: int) -> str:
        arg, is_input = atom.args[position], self.program.model.name_read_by(atom) in self._inputs
        if len(atom.args) == 1 and self._is_value(atom.signature) and not is_input:
            return atom.name
        name = written_name(arg.name) if isinstance(arg, Variable) else ""
        if len(atom.args) > 1 and len(name) >= _SHORTEST_NAME and not is_input:
            return name.lower()
        return super()._label(atom, position)

    def _operator(self, term: Operation, parts: Sequence[Said], units: Sequence[Unit]) -> Said:
        if said := self._arithmetic(term, parts):
            return said
        said = super()._operator(term, parts, units)
        return said._replace(binding=PHRASE) if said.binding == SUM else said
