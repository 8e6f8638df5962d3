"""The style of explanations: an instance of a rule with its values, as in `cost_eur 2500.00 > 1000.00`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, TypeAlias

from asp_policy._english.renderer import PHRASE, PRODUCT, SUM, Renderer, Said
from asp_policy._english.units import PLAIN, Unit, common_unit, show_briefly, unit_of
from asp_policy._model.clauses import (
    Between,
    Clause,
    Goal,
    Test,
    Total,
    atoms_in,
    own_terms,
    total_name,
    variables,
)
from asp_policy._model.join_plans import JoinPlan
from asp_policy._model.model import Column, Helper, Type
from asp_policy._model.normalisation import written_name
from asp_policy._model.program import Program
from asp_policy._model.symbols import OPPOSITE
from asp_policy._syntax.spelling import show
from asp_policy._syntax.tree import Atom, Compound, Constant, Operation, Symbol, Term, Variable

# An input's name with its type, or a value that depends on facts with its unit. An input's name with
# None is the word "no" if the input is known to have no value.
Gap: TypeAlias = tuple[Any, Type | Unit | None]

TOTALS = {"count": "count", "sum": "sum", "sum+": "sum", "min": "least", "max": "greatest"}
_OPEN = "_"  # stands for a value that the cited facts leave open
_SIMPLE = re.compile(r"(?:there|the(?: (?!(?:that|which|who|it) )[\w'-]+){1,2}|\w+ #) (is|are) ")
_COMPOUND = re.compile(r"[,;]|\b(and|or|but|if|when|unless|because|not|no|never|some|only|still|already)\b")


class Terse(Renderer):
    """`values` are those of the clause's variables.

    All that differs between queries comes through `shown`, which gives None for a value that is open.
    """

    def __init__(
        self,
        program: Program,
        clause: Clause,
        plan: JoinPlan,
        values: Mapping[str, Any],
        shown: Callable[[Gap], str | None],
    ) -> None:
        super().__init__(program, program.scope_of(clause))
        self._inputs, self._helpers = program.model.inputs, program.model.helpers
        self._clause, self._plan, self._values, self._shown = clause, plan, values, shown
        self._labels: dict[str, str] = {}  # of the variables that atoms bind
        self._sources: dict[str, Atom] = {}  # of those that helpers with sentences bind
        self._in_units: set[str] = set()  # those whose label follows the number, as in `66 pounds`
        self._formulas: dict[str, Term] = {}  # of those that equations bind
        for step in plan.steps:
            for position, name in step.binders:
                assert isinstance(step.goal, Atom)
                self._labels[name] = self._label(step.goal, position)
                if step.goal.signature in self._helpers:
                    self._sources[name] = step.goal
                if self._is_unit(step.goal, position):
                    self._labels[name] = self._helpers[step.goal.signature].parameters[position]
                    self._in_units.add(name)
            if step.sides and isinstance(step.sides[0], Variable):
                self._formulas[step.sides[0].name] = step.sides[1]

    def conclusion(self) -> str | None:
        head = self._clause.head
        if not self._clause.heads:
            return "this is forbidden"
        if head is None or head.name.startswith("#"):
            return None
        helper = self._helpers.get(head.signature)
        if self._clause.choice:
            return (
                f"it may be that {self._sentence(head, helper)}" if helper else f"{self._atom(head)} may hold"
            )
        args = self._arguments(head)
        if _OPEN in args:
            return None
        if helper:
            return self._sentence(head, helper)
        if (output := self.program.model.outputs.get(head.name)) and output.type.kind == "set":
            return f"{head.name} includes {args[0]}"
        is_value = len(args) == 1 and not self._is_collection(head)
        return f"{head.name} = {args[0]}" if is_value else f"{self._atom(head)} holds"

    def failure(self, atoms: Sequence[Atom]) -> str | None:
        """What is so, given that these literals never hold together."""
        if len(atoms) == 1:
            return self.goal(atoms[0], False)
        names = [
            name for name in variables(a for atom in atoms for a in atom.args) if name not in self._values
        ]
        spelt = []
        for atom in atoms:
            pairs = zip(atom.args, self._arguments(atom), strict=True)
            args = [
                (isinstance(arg, Variable) and text == _OPEN and written_name(arg.name)) or text
                for arg, text in pairs
            ]
            helper = self._helpers.get(atom.signature)
            spelt.append(helper.sentence(args) if helper else self._compound(atom.name, args).text)
        unknown = " and ".join(dict.fromkeys(filter(None, map(written_name, names))))
        return f"there is no {unknown or 'way'} for which {' and '.join(spelt)}"

    def goal(self, goal: Goal, holds: bool) -> str | None:
        """What is so, given that the goal holds or fails. None where another goal says it better."""
        if isinstance(goal, Atom):
            return self._literal(goal, holds != (goal.negations == 1))
        if isinstance(goal, Test):
            left = goal.left
            name = left.name if isinstance(left, Variable) and goal.op == "=" else None
            if name and (name in self._formulas or not written_name(name)):
                return None
            if holds:
                return self._comparison(left, goal.op, goal.right)
            # A failure is shown alone, so it must also say where a helper's value comes from.
            sources = [self._sources[name] for name in variables(own_terms(goal)) if name in self._sources]
            sentences = dict.fromkeys(self._sentence(atom, self._helpers[atom.signature]) for atom in sources)
            return " and ".join([*sentences, self._comparison(left, OPPOSITE[goal.op], goal.right)])
        if isinstance(goal, Between):
            span = Operation("..", (goal.low, goal.high))
            return None if holds else self._comparison(goal.variable, "is not in", span)
        names = ", ".join(dict.fromkeys(map(self.program.model.name_read_by, atoms_in([goal]))))
        if isinstance(goal, Total):
            return self._total(goal, names, holds != (goal.negations == 1))
        return f"the condition on {names} {'holds for all' if holds else 'fails for some'}" if names else None

    # Comparisons

    def _comparison(self, left: Term, op: str, right: Term) -> str:
        left, right = self._as_written(left), self._as_written(right)
        unit = self.shared_unit(left, right)
        return self.match(left, op, right) or f"{self.say(left, unit)} {op} {self.say(right, unit)}"

    def _total(self, total: Total, names: str, holds: bool) -> str | None:
        if any(name not in self._labels for name in variables(own_terms(total)) if written_name(name)):
            return None  # it gives a variable its value, which shows where it is used
        guards = [(op, self._as_written(term)) for op, term in total.guards]
        own = unit_of(self.types.total(total, self.scope))
        unit = common_unit([own, *(self.unit_of(term) for _, term in guards)]) or PLAIN
        value = self._value(self._values.get(total_name(total)), unit)
        subject = f"the {TOTALS[total.function]} over {names}" + (f" ({value})" if value else "")
        tests = [f"{op if holds else OPPOSITE[op]} {self.say(term, unit)}" for op, term in guards]
        return f"{subject} {(' and ' if holds else ' or ').join(tests)}" if tests else None

    def _as_written(self, term: Term) -> Term:
        """With the arithmetic back in place that normalising moved into variables of its own."""
        if isinstance(term, Variable) and not written_name(term.name):
            term = self._formulas.get(term.name, term)
        return (
            replace(term, args=tuple(map(self._as_written, term.args)))
            if isinstance(term, Operation)
            else term
        )

    # Atoms

    def _literal(self, atom: Atom, present: bool) -> str | None:
        if helper := self._helpers.get(atom.signature):
            text = self._sentence(atom, helper, present)
            return text if present else _denied(helper, text) or f"it is not so that {text}"
        if column := self.program.model.columns.get(atom.signature):
            return self._cell(atom, column, present)
        declared, is_collection = self._inputs.get(atom.name), self._is_collection(atom)
        if declared and declared.type.optional and not present and (no := self._shown((atom.name, None))):
            return f"there is {no} {atom.name}"
        if declared and not atom.args:
            is_false = not declared.type.optional or self._shown((atom.name, declared.type))
            denied = "false" if is_false else "not true"
            return f"{atom.name} is {'true' if present else denied}"
        is_any = all(type(arg) is Variable and self._ground(arg) is None for arg in atom.args)
        is_distinct = len(names := variables(atom.args)) == len(set(names))
        if is_collection and atom.args and is_any and is_distinct:
            return f"{atom.name} is {'not ' if present else ''}empty"
        listed = declared or self.program.model.outputs.get(atom.name)
        if listed and listed.type.kind == "set" and (member := self._argument(atom, 0)) != _OPEN:
            return f"{atom.name} {'includes' if present else 'does not include'} {member}"
        if table := self.program.model.data.get(atom.name):
            cells = zip(table.type.columns, self._arguments(atom), strict=True)
            known = " and ".join(f"{name} {arg}" for (name, _), arg in cells if arg != _OPEN)
            return f"{atom.name} has {'a' if present else 'no'} row" + f" with {known}" * bool(known)
        if is_collection or len(atom.args) != 1:
            return f"{self._atom(atom)} {'holds' if present else 'does not hold'}"
        if present and self._is_compared(atom.args):
            return None
        if declared and (fact := self._shown((atom.name, declared.type))):
            return f"{atom.name} is {fact}"
        if (value := self._arguments(atom)[0]) == _OPEN:
            is_free = self._ground(atom.args[0]) is None
            return f"{atom.name} has no value" if is_free and not present else None
        return f"{atom.name} is {'' if present else 'not '}{value}"

    def _cell(self, atom: Atom, column: Column, present: bool) -> str | None:
        row, value = self._argument(atom, 0), self._argument(atom, len(atom.args) - 1)
        if column.name is None:
            return f"{column.table} has {'a' if present else 'no'} row" + f" {row}" * (row != _OPEN)
        is_free = self._ground(atom.args[1]) is None
        if (present and self._is_compared(atom.args[1:])) or (value == _OPEN and not is_free):
            return None
        if is_free:
            state = "has a value" if present or row == _OPEN else "has no value"
        else:
            state = f"is {'' if present or row == _OPEN else 'not '}{value}"
        if row == _OPEN:
            return f"in {'some' if present else 'no'} row of {column.table}, {column.name} {state}"
        return f"{self._label(atom, 1)} {state}"

    def _is_compared(self, terms: Sequence[Term]) -> bool:
        """Then their values show in the comparison."""
        tests = [step.goal for step in self._plan.steps if isinstance(step.goal, Test)]
        return any(set(variables(terms)).intersection(variables(own_terms(test))) for test in tests)

    def _sentence(self, atom: Atom, helper: Helper, present: bool = True) -> str:
        args = self._arguments(atom)
        for at, parameter in enumerate(helper.parameters):
            if args[at] == _OPEN:
                is_free = self._ground(atom.args[at]) is None
                args[at] = f"({'any' if is_free and not present else 'some'} {parameter})"
        return helper.sentence(args)

    def _is_collection(self, atom: Atom) -> bool:
        """Other predicates read best as `name = value`."""
        if atom.name in self.program.model.data:
            return True
        if declared := self._inputs.get(atom.name) or self.program.model.outputs.get(atom.name):
            return declared.type.kind in ("set", "table", "atoms")
        return atom.signature not in self.program.formulas

    def _atom(self, atom: Atom) -> str:
        args = self._arguments(atom)
        if not (columns := self._columns(atom)):
            return self._compound(atom.name, args).text if args else atom.name
        cells = ", ".join(
            f"{name} {arg}" for name, arg in zip(columns, args[1:], strict=True) if arg != _OPEN
        )
        return atom.name + f"[{args[0]}]" * (args[0] != _OPEN) + f" ({cells})" * bool(cells)

    def _label(self, atom: Atom, position: int) -> str:
        """What to call one argument of an atom. Empty if it has no good name."""
        if helper := self._helpers.get(atom.signature):
            return helper.parameters[position]
        if column := self.program.model.columns.get(atom.signature):
            return f"{column.table}[{self._argument(atom, 0)}].{column.name}" if position else "row"
        if columns := self._columns(atom):
            row = self._argument(atom, 0)
            return f"{atom.name}[{row}].{columns[position - 1]}" if position else "row"
        if position < len(atom.args) - 1:
            return ""
        keys = [self._argument(atom, at) for at in range(position)]
        return atom.name if set(keys) <= {_OPEN} else self._compound(atom.name, keys).text

    def _is_unit(self, atom: Atom, position: int) -> bool:
        """As in "bag {bag} weighs {pounds} pounds"."""
        if not (helper := self._helpers.get(atom.signature)):
            return False
        return helper.words[helper.gaps.index(position) + 1].split()[:1] == [helper.parameters[position]]

    def _columns(self, atom: Atom) -> list[str]:
        declared = self._inputs.get(atom.name)
        return [name for name, _ in declared.type.columns] if declared else []

    def _arguments(self, atom: Atom) -> list[str]:
        return [self._argument(atom, position) for position in range(len(atom.args))]

    def _argument(self, atom: Atom, position: int) -> str:
        arg = atom.args[position]
        unit = unit_of(self.argument_types(atom)[position]) or self.unit_of(arg) or PLAIN
        return self._value(self._ground(arg), unit) or _OPEN

    # Values

    def _ground(self, term: Term) -> Any:
        if isinstance(term, Compound):
            return term.name, *map(self._ground, term.args)
        if isinstance(term, Variable):
            return self._values.get(term.name)
        return term.value if isinstance(term, Constant) else None

    def _value(self, value: Any, unit: Unit) -> str | None:
        """None if the cited facts leave it open."""
        if type(value) is tuple and len(value) > 1:
            return self._compound(value[0], [self._value(part, PLAIN) or _OPEN for part in value[1:]]).text
        if value is None or type(value) in (tuple, str):
            return None if value is None else show(value)
        return show_briefly(unit, value) if type(value) in (int, Fraction) else self._shown((value, unit))

    # Terms

    def _constant(self, symbol: Symbol, unit: Unit) -> Said:
        return Said(self._value(symbol, unit) or _OPEN)

    def _compound(self, name: str, args: Sequence[str]) -> Said:
        return Said(f"{name}({', '.join(args)})")

    def _variable(self, name: str, unit: Unit) -> Said:
        label, value = self._labels.get(name, ""), self._value(self._values.get(name), unit)
        if value and name in self._in_units:
            return Said(f"{value} {label}")
        return Said(f"{label} {value}".strip() if value else label or written_name(name) or _OPEN)

    def _operator(self, term: Operation, parts: Sequence[Said], units: Sequence[Unit]) -> Said:
        op, texts = term.op, [part.within() for part in parts]
        if op == "abs":
            return self._compound(op, [parts[0].text])
        if op == "\\":
            return Said(f"the remainder of {' / '.join(texts)}", PHRASE)
        text = op.replace("neg", "-") + texts[0] if len(texts) == 1 else f" {op} ".join(texts)
        if op == "/" and not term.exact:
            return Said(f"({text}, rounded toward zero to a whole number)")
        return Said(text, SUM)

    def _arithmetic(self, term: Operation, parts: Sequence[Said]) -> Said | None:
        """The four operations, with no more brackets than at school."""
        if term.op in ("+", "-"):
            return Said(f"{parts[0].within(SUM)} {term.op} {parts[1].within(PRODUCT)}", SUM)
        if term.op == "*" or (term.op == "/" and term.exact):
            return Said(f"{parts[0].within(PRODUCT)} {term.op} {parts[1].within()}", PRODUCT)
        return None


def summands(term: Term, sign: str = " ") -> Iterator[tuple[str, Term]]:
    if isinstance(term, Operation) and term.op in ("+", "-"):
        yield from summands(term.args[0], sign)
        yield term.op, term.args[1]
    else:
        yield sign, term


def _denied(helper: Helper, sentence: str) -> str | None:
    """With a `not` after the verb, where the sentence is so simple that this can mean nothing else."""
    pattern = helper.sentence(["#"] * len(helper.parameters))
    if not (match := _SIMPLE.match(pattern)) or _COMPOUND.search(pattern[match.end() :]):
        return None
    verb = f" {match[1]} "
    if article := re.match(r"there is an? (?!#)", pattern):
        return f"there is no {sentence[article.end() :]}"
    return sentence.replace(verb, f"{verb}not ", 1) if sentence.count(verb) == 1 else None
