"""The case that claims are judged on: the trusted facts, and those that a reading takes from the question.

Each of the latter is read by its type, and held against the question's words.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from asp_policy._base.errors import PolicyError, error, shorten
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine, Inquiry, Question, some_world
from asp_policy._model.claims import parse_claim
from asp_policy._model.fact_text import parse_setting, parse_typed
from asp_policy._model.facts import FactReader
from asp_policy._model.formula import All, Compare, Formula, HasValue, Holds, Reference, Some, names_in
from asp_policy._model.model import NONE, NUMERIC, Cell, Declaration, Facts, Model, Row, Type, Value
from asp_policy._model.slots import Slot, with_values
from asp_policy._model.symbols import OPPOSITE
from asp_policy._model.values import show_value, write_facts
from asp_policy._syntax.tree import Symbol
from asp_policy._verify import words
from asp_policy._verify.evidence import Evidence, Subject, is_money, named, unit_factor
from asp_policy._verify.passages import Quantity
from asp_policy._verify.results import FactConflict
from asp_policy._verify.support import Leaf, Support, is_denial, leaves, member_of, name_of

CELL = re.compile(r"(\w+)\[([1-9][0-9]{0,2})\]\.(\w+)")
_MOST_ROWS = 999


def negation(formula: Formula) -> Formula:
    """With every `not` pushed inward, as in a claim."""
    if isinstance(formula, All | Some):
        return (Some if isinstance(formula, All) else All)(tuple(map(negation, formula.parts)))
    if isinstance(formula, Compare):
        return replace(formula, op=OPPOSITE[formula.op])
    return replace(formula, negated=not formula.negated)


def fact_formula(name: str, value: object, declared: Type) -> Formula:
    """A fact that is not a table. Of an open set, a formula can say only what it holds."""
    if isinstance(value, frozenset):
        return All(
            tuple(
                Holds(name, (declared.symbol(m),), m not in value) for m in declared.members or sorted(value)
            )
        )
    if value is NONE:
        return HasValue(name, negated=True)
    if value is False and declared.optional:
        return All((HasValue(name), Holds(name, negated=True)))
    if isinstance(value, bool):
        return Holds(name, negated=not value)
    assert isinstance(value, int | Fraction | str)
    if not isinstance(value, str):
        return Compare(Reference(name), "=", declared.as_number(value))
    return Compare(Reference(name), "=", declared.symbol(value) if declared.kind == "enum" else value)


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
            return HasValue(name) if self._model.inputs[name].type.optional else All(())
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
    if isinstance(value, str):
        return show_value(Type("string"), value)
    return show_value(declared, declared.as_cell(value))


@dataclass(slots=True)
class StatedPremise:
    text: str  # as a condition
    formula: Formula | None  # None for a cell, and for a table's number of rows
    name: str | None = None  # of the input or the cell, if it is a fact
    value: Value | None = None
    quote: str = ""
    places: list[range] = field(default_factory=list)
    doubt: str | None = None
    used: set[Quantity] = field(default_factory=set)

    @property
    def table(self) -> str | None:
        return self.name.partition("[")[0] if self.name and self.formula is None else None


def fact_premise(model: Model, name: str, text: str) -> StatedPremise | None:
    """None if the value is `null`. Raises if the name or the value is not the policy's."""
    declared = model.inputs.get(name)
    if declared and declared.type.kind == "table":
        if not re.fullmatch(r"[0-9]{1,3}|\[\]", text.strip()):
            raise error(
                "bad-fact", f"`{name}` is a table, so its value is its number of rows, up to {_MOST_ROWS}"
            )
        rows = int(text.strip().replace("[]", "0"))
        return StatedPremise(f"rows of {name} = {rows}", None, name, rows)
    # A model writes `null` for what is not stated. That there is none is a `given`.
    if (value := read_fact(model, name, text)) is None or value is NONE:
        return None
    if cell := CELL.fullmatch(name):
        return StatedPremise(fact_text(name, value, cell_type(model, cell[1], cell[3])), None, name, value)
    kind = model.inputs[name].type
    return StatedPremise(fact_text(name, value, kind), fact_formula(name, value, kind), name, value)


def read_fact(model: Model, name: str, value: object) -> Value | None:
    """The value of an input or a cell. Text is read as `--set` reads it, and None is unknown."""
    reader, budget = FactReader(model), Budget()
    if value is None:
        return None
    if cell := CELL.fullmatch(name):
        declared = cell_type(model, cell[1], cell[3])
        if isinstance(value, str):
            value = parse_typed(value, name, declared)
        rows = reader.read({cell[1]: [{cell[3]: value}]}, budget)[cell[1]]
        assert isinstance(rows, tuple)
        return next((known for known in rows[0] if known is not None), None)
    reader.read({name: None}, budget)  # which refuses a name that is no input's
    if isinstance(value, str):
        _, value = parse_setting(f"{name}={value}", model)
    return reader.read({name: value}, budget).get(name)


def given_premise(model: Model, condition: str) -> StatedPremise:
    return StatedPremise(condition.strip(), parse_claim(condition, model, inputs_only=True))


def cell_type(model: Model, table: str, column: str) -> Type:
    columns = dict(model.inputs[table].type.columns) if table in model.inputs else {}
    if column not in columns:
        raise error("unknown-fact", f"no input `{shorten(table)}` has a column `{shorten(column)}`")
    return columns[column]


def fact_text(name: str, value: Value, declared: Type) -> str:
    if isinstance(value, frozenset):
        members = declared.members or sorted(value)
        atoms = (f"{'not ' * (m not in value)}{name}({show_value(declared, m)})" for m in members)
        return " and ".join(atoms) or f"{name} is empty"
    assert not isinstance(value, tuple)
    return f"{name} = {show_value(declared, value)}"


def examine(premises: list[StatedPremise], question: Evidence, claimed: set[Quantity]) -> list[StatedPremise]:
    """Sets each one's doubt. `claimed` are the question's numbers that the answer's claims take up."""
    parts = []
    for premise in premises:
        # Words that stand twice must bear it in both places, since either may be meant.
        doubts = [_doubt(premise, question, place) for place in premise.places]
        premise.doubt = next(filter(None, doubts), None)
    used = claimed.union(*(premise.used for premise in premises))
    spare = [quantity for quantity in question.quantities if quantity.figure and quantity not in used]
    for premise in premises:
        if any(other.name == premise.name and other.value != premise.value for other in premises):
            premise.doubt = "the question gives it two values"
        premise.doubt = premise.doubt or _undercut(premise, question, spare)
        if isinstance(premise.value, frozenset) and premise.value and not premise.doubt:
            parts += _open_set(premise, question)
    return premises + parts


def _subjects(premise: StatedPremise, question: Evidence) -> list[tuple[Leaf, Subject]]:
    subjects = question.vocabulary.subjects
    if premise.formula is not None:
        return [(leaf, subjects[name_of(leaf)]) for leaf in leaves(premise.formula)]
    if cell := CELL.fullmatch(premise.name or ""):
        subject = subjects[f"{cell[1]}.{cell[3]}"]
        return [(leaf, subject) for leaf in leaves(fact_formula(subject.name, premise.value, subject.type))]
    return []


def _doubt(premise: StatedPremise, question: Evidence, place: range) -> str | None:
    if premise.name and premise.name == premise.table:
        return _row_count(premise, question, place)
    pairs = _subjects(premise, question)
    if isinstance(premise.value, frozenset):
        if not premise.value:
            return _none_of(pairs[0][1], question, place)
        pairs = [(leaf, subject) for leaf, subject in pairs if not is_denial(leaf)]
    support = Support(question, place, "premise")
    doubts = [support.doubt(leaf, subject) for leaf, subject in pairs]
    premise.used |= support.used
    said = question.passage.said(n for clause in question.passage.clauses(place) for n in clause)
    choice = re.search(r"\bor\b(?! (?:more|less|above|below|over|under))", " ".join(said))
    if choice and not question.negations(question.passage.sentences(place)) and _is_flat(premise):
        doubts.append("the words give it as one of two possibilities")
    return next(filter(None, doubts), None)


def _is_flat(premise: StatedPremise) -> bool:
    formula = premise.formula
    return formula is None or isinstance(formula, All) or len(list(leaves(formula))) == 1


def _none_of(subject: Subject, question: Evidence, place: range) -> str | None:
    places = question.mentions(place, subject.own)
    said = question.passage.said(n for clause in question.passage.clauses(place) for n in clause)
    denied = places and all(question.affirms(at, subject.own, subject) is False for at in places)
    rest = not {"other", "except", "apart", "besides"}.isdisjoint(said)
    return None if denied and not rest else "the words do not say that there is none"


def _row_count(premise: StatedPremise, question: Evidence, place: range) -> str | None:
    """A table that is taken for whole, and is not, would hide the rows that break a rule."""
    subject = question.vocabulary.subjects[premise.name or ""]
    if premise.value == 0:
        places = question.mentions(place, named(subject.name))
        denied = places and all(question.affirms(at, subject.own, subject) is False for at in places)
        return None if denied else "the words do not say that there is none"
    counts = [q for q in question.within(place) if q.value == premise.value and not q.units and q.op == "="]
    premise.used.update(counts)
    closed = counts or not words.CLOSURES.isdisjoint(question.passage.said(place))
    return None if closed and question.mentions(place, subject.terms) else "the words do not count the rows"


def _open_set(premise: StatedPremise, question: Evidence) -> list[StatedPremise]:
    """To name a member is not to say that there is no other. The members stand, as a `given`."""
    said = question.passage.said(question.passage.sentences(premise.places[0]))
    if not words.CLOSURES.isdisjoint(said):
        return []
    premise.doubt = "the words do not say that there is nothing else"
    assert isinstance(premise.value, frozenset)
    declared = question.vocabulary.model.inputs[str(premise.name)].type
    text = " and ".join(f"{premise.name}({show_value(declared, member)})" for member in sorted(premise.value))
    part = given_premise(question.vocabulary.model, text)
    part.quote = premise.quote
    return [part]


def _undercut(premise: StatedPremise, question: Evidence, spare: list[Quantity]) -> str | None:
    """What the rest of the question says against a quotation that bears its fact."""
    passage, place = question.passage, premise.places[0]
    last = passage.words[place[-1]]
    for match in words.CORRECTIONS.finditer(passage.plain, last.end):
        if passage.words[passage.between(*match.span())[0]].sentence <= last.sentence + 1:
            return "the question goes on to correct itself"
    for leaf, subject in _subjects(premise, question):
        if subject.type.kind in NUMERIC:
            for quantity in spare:
                if _could_be(quantity, subject, premise, question):
                    return (
                        f"the question also says “{passage.quote(quantity.at)}”, which no fact accounts for"
                    )
        elif premise.table is None and _is_gainsaid(leaf, subject, question):
            return "the question also says otherwise"
    return None


def _is_gainsaid(leaf: Leaf, subject: Subject, question: Evidence) -> bool:
    """As it is where the question tells of two trips, one of them abroad."""
    passage = question.passage
    whole = range(len(passage.words))
    if subject.type.kind == "bool" and is_denial(leaf) == subject.inverted:
        places = question.mentions(whole, subject.own)
        return any(question.affirms(at, subject.own, subject) is False for at in places)
    others: list[Leaf] = []
    if subject.type.kind == "enum" and not is_denial(leaf):
        members = (m for m in subject.type.members if m not in (member_of(leaf), "other"))
        others = [Holds(subject.name, ((m,),)) for m in members if words.ABSENCES.isdisjoint(m.split("_"))]
    for clause in passage.clauses(whole):
        stems = passage.stems(clause)
        # `I wrote to my manager` names too little of `manager_approved` to state it.
        if subject.type.kind == "bool":
            outright = named(subject.name) <= stems or len(subject.own & stems) > 1
            others = [Holds(subject.name, negated=not is_denial(leaf))] * outright
        if any(Support(question, clause, "premise").doubt(other, subject) is None for other in others):
            return True
    return False


def _could_be(quantity: Quantity, subject: Subject, premise: StatedPremise, question: Evidence) -> bool:
    """Whether a number that is left over could add to this fact, or replace it."""
    if subject.type.kind in ("date", "datetime") or quantity.moment:
        return question.value_of(quantity, subject) is not None
    if quantity.units:
        priced = any(is_money(own.units) for own in premise.used) or is_money(subject.units)
        return unit_factor(quantity, subject) is not None or (priced and is_money(quantity.units))
    passage = question.passage
    clause = passage.clauses(quantity.at)[0]
    return quantity.at.start in passage.sentences(premise.places[0]) or bool(
        question.mentions(clause, subject.own)
    )


def fault_of(problem: PolicyError) -> str:
    first = problem.diagnostics[0]
    return f"{first.message} ({first.advice})" if first.advice else first.message


@dataclass(frozen=True, slots=True)
class Situation:
    facts: Facts
    given: tuple[str, ...] = ()
    cells: tuple[tuple[str, Cell], ...] = ()  # trusted, in a table that may not be

    def formulas(self, model: Model) -> list[Formula]:
        """All but the tables, which stay facts."""
        plain = [(name, value) for name, value in self.facts.items() if not isinstance(value, tuple)]
        known = [fact_formula(name, value, model.inputs[name].type) for name, value in plain]
        return known + [parse_claim(text, model, inputs_only=True) for text in self.given]

    @property
    def tables(self) -> Facts:
        return {name: value for name, value in self.facts.items() if isinstance(value, tuple)}


def conjunction(texts: Iterable[str]) -> str | None:
    parts = list(dict.fromkeys(texts))
    return parts[0] if len(parts) == 1 else " and ".join(f"({part})" for part in parts) or None


def overruled(
    model: Model, trusted: Situation, premises: list[StatedPremise], budget: Budget
) -> tuple[list[StatedPremise], list[FactConflict]]:
    """The premises that add to what is trusted, and those that contradict it."""
    kept, conflicts = [], []
    for premise in premises:
        if against := _contradicted(model, trusted, premise, budget):
            conflicts.append(FactConflict(premise.text, premise.quote, against))
        elif (premise.table or premise.name) not in trusted.facts:
            kept.append(premise)
    return kept, conflicts


def _contradicted(model: Model, trusted: Situation, premise: StatedPremise, budget: Budget) -> str | None:
    if premise.formula is None:
        return _table_conflict(model, trusted.facts, premise)
    names = set(names_in(premise.formula))
    own = {
        name: value for name, value in trusted.facts.items() if name in names and not isinstance(value, tuple)
    }
    if not (own or trusted.given):
        return None
    known = All(tuple(trusted.formulas(model)))
    if case_where(model, trusted.tables, [known, premise.formula], None, budget) is not None:
        return None
    if case_where(model, trusted.tables, [known], None, budget) is None:
        return None  # what is trusted contradicts itself, and every claim will be inconsistent
    texts = [fact_text(name, value, model.inputs[name].type) for name, value in own.items()]
    return conjunction(texts or trusted.given)


def _table_conflict(model: Model, facts: Facts, premise: StatedPremise) -> str | None:
    rows = facts.get(premise.table or "")
    if not isinstance(rows, tuple):
        return None
    cell = CELL.fullmatch(premise.name or "")
    if cell is None or int(cell[2]) > len(rows):
        return (
            None if cell is None and premise.value == len(rows) else f"rows of {premise.table} = {len(rows)}"
        )
    columns = dict(model.inputs[cell[1]].type.columns)
    value = rows[int(cell[2]) - 1][list(columns).index(cell[3])]
    return (
        None if value in (None, premise.value) else f"{premise.name} = {show_value(columns[cell[3]], value)}"
    )


def situation_of(model: Model, trusted: Situation, premises: list[StatedPremise]) -> Situation:
    facts: Facts = {}
    cells = {premise.name: premise.value for premise in premises if premise.table}
    for premise in premises:
        if premise.name is None or premise.value is None:
            continue
        if premise.table is None:
            facts.setdefault(premise.name, premise.value)
        elif premise.name == premise.table:
            assert isinstance(premise.value, int)
            beyond = (CELL.fullmatch(name or "") for name in cells)
            if not any(cell and cell[1] == premise.name and int(cell[2]) > premise.value for cell in beyond):
                facts[premise.name] = tuple(
                    _row(model, premise.name, n + 1, cells) for n in range(premise.value)
                )
    given = [premise.text for premise in premises if premise.name is None]
    facts |= trusted.facts
    for name, value in trusted.cells:
        table, number, column = CELL.findall(name)[0]
        position = list(dict(model.inputs[table].type.columns)).index(column)
        if isinstance(rows := facts.get(table), tuple) and int(number) <= len(rows):
            facts = with_values(facts, {Slot(table, (int(number) - 1, position)): value})
    return Situation(facts, tuple(dict.fromkeys([*trusted.given, *given])))


def _row(model: Model, table: str, number: int, cells: Mapping[str | None, object]) -> Row:
    values = (cells.get(f"{table}[{number}].{column}") for column, _ in model.inputs[table].type.columns)
    return tuple(value if isinstance(value, Cell) else None for value in values)
