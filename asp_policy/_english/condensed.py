"""The read-back as a policy's owner sees it: data and price lists as tables, and alternatives on one line."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, is_dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple

from asp_policy._base.errors import Span
from asp_policy._base.limits import Budget
from asp_policy._english.prose import Prose, Unsure, helper_sentence
from asp_policy._english.readback import StatementReader, read_back
from asp_policy._english.units import unit_of
from asp_policy._english.words import Line, Reading, predicate, series, spaced, value, variable
from asp_policy._model.model import Model
from asp_policy._model.program import Program
from asp_policy._syntax.spelling import spell_statement
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Conditional,
    Constant,
    Element,
    Literal,
    Node,
    Operation,
    Signature,
    Statement,
    Variable,
    descend,
    is_fact,
    outer_parts,
    parts,
    read_atoms,
    variables_in,
)

_VALUE = re.compile("(\x02[^\x04]*\x04)")
# "is not a or b" would be read as "neither".
_DENIAL = re.compile(
    r"n['’]t\b|\b(not?|non|cannot|never|neither|nor|none|without|outside|except|other|unless|but|lacks?"
    r"|differs?|different|exclude[sd]?|missing)\b",
    re.IGNORECASE,
)
_IF_NONE = re.compile(r" \(with none, it is (above|below) every number\)$")
_FEWEST_ROWS = 3  # of rules that make a table
_MOST_LISTED = 5  # numbers of a range


class Grid(NamedTuple):
    """Facts of one predicate; or rules, whose last column follows from the others and from `shared`."""

    heads: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    name: str | None = None  # the predicate of facts
    caption: str = ""  # how a row of facts is read
    shared: tuple[Line, ...] = ()
    variables: str = ""


Part = Reading | Grid


def condensed(program: Program, budget: Budget) -> dict[int | None, list[Part]]:
    """By the position of the rule. None is the background."""
    model = program.model
    if model.srg:
        return {at: list(own) for at, own in enumerate(read_back(program, budget).rules.values())}
    statements: dict[int | None, list[Statement]] = defaultdict(list)
    for statement in model.written_statements:
        statements[statement.rule].append(statement)
    return {at: parts_of(own, program, budget) for at, own in statements.items()}


def parts_of(statements: Sequence[Statement], program: Program, budget: Budget) -> list[Part]:
    facts: dict[Signature, list[Atom]] = defaultdict(list)
    for statement in filter(is_fact, statements):
        if isinstance(statement.head, Atom) and statement.head.args:
            facts[statement.head.signature].append(statement.head)
    grids = {
        key: _data(atoms, program, budget)
        for key, atoms in facts.items()
        if len(atoms) > 1 or (key[1] > 1 and key not in program.model.helpers)
    }
    clauses: list[_Clause] = []
    for statement in statements:
        budget.check()
        if not (
            is_fact(statement) and isinstance(statement.head, Atom) and statement.head.signature in grids
        ):
            new = _clause(statement, program)
            if clauses and (both := _merged(clauses[-1], new)):
                clauses[-1] = both
            else:
                clauses.append(new)
    return [*grids.values(), *_arranged(clauses)]


# Facts


def _data(atoms: list[Atom], program: Program, budget: Budget) -> Grid:
    prose, first = Prose(program, {}, ()), atoms[0]
    units = [unit_of(held) for held in prose.argument_types(first)]
    heads = [spaced(word) for word in _column_names(first, program)]
    rows = []
    for atom in atoms:
        budget.check()
        rows.append(tuple(map(prose.say, atom.args, units)))
    helper = program.model.helpers.get(first.signature)
    caption = helper_sentence(helper, [variable(f"[{head}]") for head in heads]) if helper else ""
    return Grid(tuple(heads), tuple(rows), first.name, caption)


def _column_names(atom: Atom, program: Program) -> Sequence[str]:
    """As declared; or else after the input that a column meets, or a variable that is a whole word."""
    model = program.model
    if helper := model.helpers.get(atom.signature):
        return helper.parameters
    if (output := model.outputs.get(atom.name)) and output.type.columns:
        return [column for column, _ in output.type.columns]
    found: list[set[str]] = [set() for _ in atom.args]
    for statement in model.written_statements:
        read = [other for other, _ in read_atoms(statement)]
        inputs = {
            other.args[-1]: model.columns[other.signature].name
            if other.signature in model.columns
            else other.name
            for other in read
            if other.signature in model.columns or (other.name in model.inputs and len(other.args) == 1)
        }
        for other in (other for other in read if other.signature == atom.signature):
            for names, term in zip(found, other.args, strict=True):
                if isinstance(term, Variable) and term.name != "_":
                    word = inputs.get(term) or term.name.lower()
                    names.update([word] * (len(word) > 2))
    return [" / ".join(sorted(names)) or f"column {at}" for at, names in enumerate(found, 1)]


# Rules


class _Clause(NamedTuple):
    """A statement, or several that differ in one value. Each line is cut into words and values in turn."""

    reading: Reading
    lines: tuple[tuple[tuple[str, ...], ...], ...] = ()  # the conclusion is last; none if any line is nested
    listable: frozenset[int] = frozenset()  # the lines in which "a or b" means that one of the two holds

    @property
    def shape(self) -> object:
        return (self.reading.variables, [line[::2] for line in self.lines]) if self.lines else id(self)


def _clause(statement: Statement, program: Program) -> _Clause:
    is_domain = statement.rule is not None and program.model.rules[statement.rule].kind == "domain"
    try:
        reader = _Reader(statement, program)
        reading = reader.reading(is_domain)
    except (Unsure, RecursionError):
        return _Clause(Reading(Line(""), code=spell_statement(statement)))
    lines = (*reading.ways[0], reading.conclusion)
    if any(line.children for line in lines):
        return _Clause(reading)
    cut = tuple(tuple((piece,) for piece in _VALUE.split(line.text)) for line in lines)
    return _Clause(
        reading, cut, frozenset(at for at, line in enumerate(lines[:-1]) if line in reader.listable)
    )


def _merged(old: _Clause, new: _Clause) -> _Clause | None:
    if old.shape != new.shape:
        return None
    match [
        (at, slot)
        for at, line in enumerate(old.lines)
        for slot, piece in enumerate(line)
        if piece != new.lines[at][slot]
    ]:
        case [(at, slot)] if at in old.listable & new.listable:
            line = old.lines[at]
            line = (*line[:slot], line[slot] + new.lines[at][slot], *line[slot + 1 :])
            return old._replace(lines=(*old.lines[:at], line, *old.lines[at + 1 :]))
    return None


def _text(pieces: Iterable[tuple[str, ...]]) -> str:
    return "".join(series(piece, "or") for piece in pieces)


def _arranged(clauses: list[_Clause]) -> Iterator[Part]:
    readings: list[Reading] = []
    for _, group in groupby(clauses, lambda clause: clause.shape):
        alike = list(group)
        if grid := _decision_table(alike):
            yield from readings
            yield grid
            readings = []
            continue
        for clause in alike:
            new, last = clause.reading, readings[-1] if readings else None
            if clause.lines:
                new = new._replace(ways=(tuple(Line(_text(line)) for line in clause.lines[:-1]),))
            if last and not new.code and last._replace(ways=new.ways) == new and last.ways[0] and new.ways[0]:
                readings[-1] = last._replace(ways=last.ways + new.ways)
            else:
                readings.append(new)
    yield from readings


def _decision_table(clauses: list[_Clause]) -> Grid | None:
    """Each line that varies is a column, under the words that all its rows share."""
    if len(clauses) < _FEWEST_ROWS:
        return None
    columns = list(zip(*(clause.lines for clause in clauses), strict=True))
    varying = [column for column in columns if len(set(column)) > 1]
    if len(varying) < 2 or varying[-1] is not columns[-1]:
        return None
    heads: list[str] = []
    cells = []
    for column in varying:
        first = column[0]
        slots = [slot for slot, piece in enumerate(first) if any(line[slot] != piece for line in column)]
        start, end = slots[0], slots[-1] + 1
        word = "Then" if column is varying[-1] else "and" if heads else "If"
        heads.append(f"{word} {_text(first[:start])}…{_text(first[end:])}")
        cells.append([_text(line[start:end]) for line in column])
    shared = tuple(Line(_text(column[0])) for column in columns if len(set(column)) == 1)
    rows = tuple(zip(*cells, strict=True))
    return Grid(tuple(heads), rows, shared=shared, variables=clauses[0].reading.variables)


def _argument_names(atom: Atom, model: Model) -> Sequence[str]:
    if helper := model.helpers.get(atom.signature):
        return helper.parameters
    if column := model.columns.get(atom.signature):
        return ["row", column.name or ""]
    declared = model.supplied.get(atom.name) or model.outputs.get(atom.name)
    columns = [word for word, _ in declared.type.columns] if declared else []
    return ["row"] * (len(atom.args) - len(columns)) + columns if columns else []


def _words_for(held: str, scopes: Iterable[Sequence[Node]], model: Model) -> list[str]:
    """What the variable is called in every one of these scopes. A helper's word comes before a column's."""
    found = []
    for scope in scopes:
        atoms = (node for node in descend(scope) if isinstance(node, Atom))
        found.append(
            [
                spaced(word)
                for atom in sorted(atoms, key=lambda atom: atom.signature not in model.helpers)
                for term, word in zip(atom.args, _argument_names(atom, model), strict=False)
                if term == Variable(held) and len(word) > 1
            ]
        )
    return [word for words in found[:1] for word in words if all(word in others for others in found)]


def _with_variables_named(statement: Statement, model: Model) -> Statement:
    """A letter is named after the parameter or column that it fills. Two variables never share a name."""
    whole, outer = parts(statement.head, statement.body), variables_in(outer_parts(statement))
    inner = [[node] for node in descend(whole) if isinstance(node, Element | Conditional)]
    words: dict[str, str] = {}
    for held in variables_in(whole):
        scopes = [whole] if held in outer else [scope for scope in inner if held in variables_in(scope)]
        own = spaced(re.sub("(?<=[a-z])(?=[A-Z])", "_", held)).lower()
        if offered := [own] if len(held) > 2 else _words_for(held, scopes, model):
            words[held] = next((word for word in offered if word not in words.values()), offered[0])
    names = {}
    for held, word in words.items():
        alike = [other for other in words if words[other] == word]
        names[held] = f"[{word} {chr(ord('A') + alike.index(held))}]" if alike[1:] else f"[{word}]"

    def renamed(part: Any) -> Any:
        if isinstance(part, Variable):
            return Variable(names.get(part.name, part.name))
        if isinstance(part, tuple):
            return tuple(map(renamed, part))
        if isinstance(part, Constant | Span) or not is_dataclass(part) or isinstance(part, type):
            return part
        return replace(part, **{each.name: renamed(getattr(part, each.name)) for each in fields(part)})

    return renamed(statement) if names else statement


class _Prose(Prose):
    def _plain_atom(self, literal: Atom) -> str:
        """An amount "comes to" a figure, even where it is not known to have only one."""
        text, subject = super()._plain_atom(literal), predicate(literal.name)
        units = [unit_of(held) for held in self.argument_types(literal)]
        is_amount = len(units) == 1 and units[0] and units[0].places
        return text.replace(f"{subject} applies to ", f"{subject} comes to ", 1) if is_amount else text


class _Reader(StatementReader):
    def __init__(self, statement: Statement, program: Program) -> None:
        super().__init__(_with_variables_named(statement, program.model), program)
        self._prose = _Prose(program, self._prose.scope, self._globals)
        self.listable: set[Line] = set()

    def reading(self, is_domain: bool) -> Reading:
        """A short range in the conclusion is listed there, and is no condition."""
        reading, statement = super().reading(is_domain), self._statement
        match statement.head, statement.body[-1:]:
            case Atom(negations=0) as head, [
                Comparison(
                    (Variable() as each, Operation("..", (Constant(int(low)), Constant(int(high))))),
                    ("=",),
                    False,
                )
            ] if (
                0 < high - low < _MOST_LISTED
                and each in head.args
                and each not in descend(statement.body[:-1])
                and reading.ways[0][-1].text.startswith(f"{variable(each.name)} is a whole number")
            ):
                numbers = series(value(str(number)) for number in range(low, high + 1))
                free = (
                    name for name in self._globals if name != each.name and name not in self._prose.called
                )
                conclusion = Line(f"{reading.conclusion.text}, for {variable(each.name)} = {numbers}")
                return Reading(conclusion, (reading.ways[0][:-1],), series(map(variable, free)))
        return reading

    def _can_name(self, literal: Atom, held: str) -> bool:
        """Not where that would give "the region region"."""
        helpers = self._program.model.helpers
        return super()._can_name(literal, held) and not any(
            words.rstrip().endswith(spaced(literal.name)) and atom.args[gap] == Variable(held)
            for atom in descend(filter(None, [self._statement.head, *self._statement.body]))
            if isinstance(atom, Atom) and (helper := helpers.get(atom.signature))
            for words, gap in zip(helper.words, helper.gaps, strict=False)
        )

    def _condition(self, literal: Literal) -> Line:
        line = super()._condition(literal)
        if isinstance(literal, Atom) and not literal.negations:
            is_plain = all(isinstance(arg, Constant | Variable) for arg in literal.args)
            is_tuple = line.text.startswith(f"{predicate(literal.name)} applies to (")
            if is_plain and not is_tuple and not _DENIAL.search(_VALUE.sub("", line.text)):
                self.listable.add(line)
        return line

    def _test(self, aggregate: Aggregate, subject: str) -> str:
        """What becomes of a least or greatest of nothing is said only where there can be nothing."""
        side = "more" if aggregate.function == "min" else "less"
        may_be_empty = all(element.condition for element in aggregate.elements)
        remark = f" (if nothing qualifies, it counts as {side} than any amount)" * may_be_empty
        return _IF_NONE.sub(remark, super()._test(aggregate, subject))

    def _aggregate(self, aggregate: Aggregate) -> Line:
        """A total of several parts lists amounts, each with its label, in place of tuples."""
        usual, elements = super()._aggregate(aggregate), aggregate.elements
        word = {"sum": "sum", "min": "least", "max": "greatest"}.get(aggregate.function)
        if word is None or len(elements) < 2 or elements[0].terms is None:
            return usual
        lines = []
        for element in elements:
            prose = self._prose.within(element.condition)
            weight, *keys = element.terms or ()
            text = prose.say(weight, self._unit(aggregate))
            text += f" (labelled {', '.join(map(prose.say, keys))})" if keys and word == "sum" else ""
            lines.append(self._listed(text, element, prose))
        once = " (equal amounts with the same label count once)" * (word == "sum")
        return Line(self._test(aggregate, f"the {word} of the amounts below{once}") + ":", tuple(lines))
