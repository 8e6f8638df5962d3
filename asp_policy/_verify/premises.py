"""The facts and `given` of one reading: read by their types, and held against the question's words."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from asp_policy._base.errors import PolicyError, error, shorten
from asp_policy._base.limits import Budget
from asp_policy._model.claims import parse_claim
from asp_policy._model.fact_text import parse_setting, parse_typed
from asp_policy._model.facts import FactReader
from asp_policy._model.formula import All, Formula, Holds
from asp_policy._model.model import NUMERIC, Model, Type, Value
from asp_policy._model.values import show_value
from asp_policy._verify import words
from asp_policy._verify.bearing import Bearing, Leaf, is_denial, leaves, member_of, name_of
from asp_policy._verify.evidence import Evidence, is_money, unit_factor
from asp_policy._verify.logic import fact_formula
from asp_policy._verify.quantities import Quantity
from asp_policy._verify.vocabulary import Subject, named

CELL = re.compile(r"(\w+)\[([1-9][0-9]{0,2})\]\.(\w+)")
_MOST_ROWS = 999


@dataclass(slots=True)
class Premise:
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


def fact_premise(model: Model, name: str, text: str) -> Premise | None:
    """None if the value is `null`. Raises if the name or the value is not the policy's."""
    declared = model.inputs.get(name)
    if declared and declared.type.kind == "table":
        if not re.fullmatch(r"[0-9]{1,3}|\[\]", text.strip()):
            raise error(
                "bad-fact", f"`{name}` is a table, so its value is its number of rows, up to {_MOST_ROWS}"
            )
        rows = int(text.strip().replace("[]", "0"))
        return Premise(f"rows of {name} = {rows}", None, name, rows)
    if (value := read_fact(model, name, text)) is None:
        return None
    if cell := CELL.fullmatch(name):
        return Premise(fact_text(name, value, cell_type(model, cell[1], cell[3])), None, name, value)
    kind = model.inputs[name].type
    return Premise(fact_text(name, value, kind), fact_formula(name, value, kind), name, value)


def read_fact(model: Model, name: str, value: object) -> Value | None:
    """The value of an input or a cell. Text is read as `--set` reads it."""
    reader, budget = FactReader(model), Budget()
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


def given_premise(model: Model, condition: str) -> Premise:
    return Premise(condition.strip(), parse_claim(condition, model, inputs_only=True))


def cell_type(model: Model, table: str, column: str) -> Type:
    columns = dict(model.inputs[table].type.columns) if table in model.inputs else {}
    if column not in columns:
        raise error("unknown-fact", f"no input `{shorten(table)}` has a column `{shorten(column)}`")
    return columns[column]


def fact_text(name: str, value: Value, declared: Type) -> str:
    if isinstance(value, frozenset):
        return " and ".join(f"{'not ' * (m not in value)}{name}({m})" for m in declared.members)
    assert not isinstance(value, tuple)
    return f"{name} = {show_value(declared, value)}"


def examine(premises: list[Premise], question: Evidence, claimed: set[Quantity]) -> list[Premise]:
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


def _subjects(premise: Premise, question: Evidence) -> list[tuple[Leaf, Subject]]:
    subjects = question.vocabulary.subjects
    if premise.formula is not None:
        return [(leaf, subjects[name_of(leaf)]) for leaf in leaves(premise.formula)]
    if cell := CELL.fullmatch(premise.name or ""):
        subject = subjects[f"{cell[1]}.{cell[3]}"]
        return [(leaf, subject) for leaf in leaves(fact_formula(subject.name, premise.value, subject.type))]
    return []


def _doubt(premise: Premise, question: Evidence, place: range) -> str | None:
    if premise.name and premise.name == premise.table:
        return _row_count(premise, question, place)
    pairs = _subjects(premise, question)
    if isinstance(premise.value, frozenset):
        if not premise.value:
            return _none_of(pairs[0][1], question, place)
        pairs = [(leaf, subject) for leaf, subject in pairs if not is_denial(leaf)]
    bearing = Bearing(question, place, "premise")
    doubts = [bearing.doubt(leaf, subject) for leaf, subject in pairs]
    premise.used |= bearing.used
    said = question.passage.said(n for clause in question.passage.clauses(place) for n in clause)
    choice = re.search(r"\bor\b(?! (?:more|less|above|below|over|under))", " ".join(said))
    if choice and not question.negations(question.passage.sentences(place)) and _is_flat(premise):
        doubts.append("the words give it as one of two possibilities")
    return next(filter(None, doubts), None)


def _is_flat(premise: Premise) -> bool:
    formula = premise.formula
    return formula is None or isinstance(formula, All) or len(list(leaves(formula))) == 1


def _none_of(subject: Subject, question: Evidence, place: range) -> str | None:
    places = question.mentions(place, subject.own)
    said = question.passage.said(n for clause in question.passage.clauses(place) for n in clause)
    denied = places and all(question.affirms(at, subject.own, subject) is False for at in places)
    rest = not {"other", "except", "apart", "besides"}.isdisjoint(said)
    return None if denied and not rest else "the words do not say that there is none"


def _row_count(premise: Premise, question: Evidence, place: range) -> str | None:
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


def _open_set(premise: Premise, question: Evidence) -> list[Premise]:
    """To name a member is not to say that there is no other. The members stand, as a `given`."""
    said = question.passage.said(question.passage.sentences(premise.places[0]))
    if not words.CLOSURES.isdisjoint(said):
        return []
    premise.doubt = "the words do not say that there is nothing else"
    assert isinstance(premise.value, frozenset)
    text = " and ".join(f"{premise.name}({member})" for member in sorted(premise.value))
    part = given_premise(question.vocabulary.model, text)
    part.quote = premise.quote
    return [part]


def _undercut(premise: Premise, question: Evidence, spare: list[Quantity]) -> str | None:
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
        if any(Bearing(question, clause, "premise").doubt(other, subject) is None for other in others):
            return True
    return False


def _could_be(quantity: Quantity, subject: Subject, premise: Premise, question: Evidence) -> bool:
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
