"""Small changes to each statement. A case that tells one from the policy shows that part at work.

Leaving a statement out, and leaving out each of its literals in turn, gives the pairs of MC/DC. Turning a
comparison round at one point alone gives a case that lies exactly there.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

from asp_policy._base.limits import Exact, within_limit
from asp_policy._model.model import AMOUNTS
from asp_policy._model.normalisation import unsafe_variables
from asp_policy._model.rewriting import mapped
from asp_policy._model.srg import written
from asp_policy._model.symbols import COMPARE, OPPOSITE
from asp_policy._model.types import Fractions, Types
from asp_policy._queries.contrast import WEIGHT
from asp_policy._syntax.spelling import spell
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Conditional,
    Constant,
    Disjunction,
    Element,
    Literal,
    Operation,
    Statement,
    Term,
    Variable,
    descend,
    parts,
)

# How far from a boundary a case may lie, in steps, where none can lie nearer. None is any distance.
_WIDTHS = (1, 10, 100, 10_000, None)
_SIDES = {1: "just above", 0: "equal to", -1: "just below"}
_ANY = Variable("_")
_STEP = Variable("#step")  # stands for the last place of the numbers that a statement compares
_CENT = Fraction(1, 100)
_NEVER = Comparison((), (), negated=True)

_T = TypeVar("_T")
_Test = tuple[str, Term]

_OPERATORS = {">=": "atleast", "<=": "atmost", "=": "exactly"}
_MOST_SPELT = 6


@dataclass(frozen=True, slots=True, eq=False)
class Variation:
    original: Statement
    note: str
    forms: tuple[tuple[Statement, ...], ...]  # what stands in its place; a boundary has one for each width
    on_boundary: bool


class _Edit(NamedTuple):
    """Each of the forms is a list of what replaces one part. Of literals, that is a list of alternatives."""

    note: str
    forms: list[list[Any]]
    on_boundary: bool = False

    def each(self, change: Callable[[Any], Any]) -> _Edit:
        return self._replace(forms=[[change(item) for item in form] for form in self.forms])

    def whole(self, change: Callable[[list[Any]], Any]) -> _Edit:
        return self._replace(forms=[[change(form)] for form in self.forms])


def variations_of(statement: Statement, types: Types) -> Iterator[Variation]:
    head, body = statement.head, statement.body
    step = _step(statement, types)
    edits = [edit.each(lambda new: replace(statement, body=new)) for edit in _conjunction(body)]
    edits.append(_Edit(_effect(statement), [[]]))
    edits += [edit.each(lambda new: replace(statement, head=new)) for edit in _head(head)]
    edits.sort(key=lambda edit: not edit.on_boundary)  # these leave least freedom, and serve for the others
    for note, forms, on_boundary in edits:
        forms = [[_with_step(new, step) for new in form] for form in forms]
        if not any(unsafe_variables(new) for form in forms for new in form):
            yield Variation(statement, note, tuple(map(tuple, forms)), on_boundary)


def _step(statement: Statement, types: Types) -> Exact:
    """The last place of the finest amount that the statement reads."""
    atoms = (node for node in descend(parts(statement.head, statement.body)) if isinstance(node, Atom))
    held = [kind for atom in atoms for kind in types.arguments(atom) if kind.fractions is Fractions.ANY]
    declared = [kind.place.type for kind in held if kind.place and kind.place.type.kind in AMOUNTS]
    return min((kind.as_number(kind.grain) for kind in declared), default=_CENT if held else 1)


def _with_step(statement: Statement, step: Exact) -> Statement:
    head, body = mapped(
        (statement.head, statement.body), Variable, lambda v: Constant(step) if v == _STEP else v
    )
    return replace(statement, head=head, body=body)


def _effect(statement: Statement) -> str:
    head = statement.head
    if isinstance(head, Atom):
        return "it adds to the cost" if head.name == WEIGHT else f"it gives `{spell(head)}`"
    return "it offers a choice" if isinstance(head, Aggregate | Disjunction) else "it rules something out"


def _head(head: object) -> Iterator[_Edit]:
    if isinstance(head, Atom):
        yield from _numbers_in(head, "the cost" if head.name == WEIGHT else f"`{spell(head)}`")
    elif isinstance(head, Aggregate | Disjunction):
        yield from _elements(head)


def _conjunction(literals: tuple[Literal, ...]) -> Iterator[_Edit]:
    """Edits whose forms list whole conjunctions, of which any one may hold."""
    for at, literal in enumerate(literals):
        if isinstance(literal, Comparison) and len(literal.ops) > 1 and not literal.negated:
            links = [
                Comparison(pair, (op,)) for pair, op in zip(pairwise(literal.terms), literal.ops, strict=True)
            ]
            yield from _conjunction(_spliced(literals, at, links))
            return
    for at, literal in enumerate(literals):
        for edit in _literal(literal):
            yield edit.each(partial(_spliced, literals, at))


def _literal(literal: Literal) -> Iterator[_Edit]:
    text = f"`{spell(literal)}`"
    yield _Edit(f"{text} alone fails", [[[]]])
    if isinstance(literal, Atom):
        for at, arg in enumerate(literal.args):
            if arg != _ANY and (len(literal.args) > 1 or literal.negations or not isinstance(arg, Constant)):
                looser = replace(literal, args=_spliced(literal.args, at, [_ANY]))
                yield _Edit(f"`{spell(arg)}` in {text} matters", [[[looser]]])
        yield from (edit.each(lambda new: [new]) for edit in _numbers_in(literal, text))
    elif isinstance(literal, Comparison) and len(literal.ops) == 1:
        yield from _comparison(literal, text)
    elif isinstance(literal, Conditional):
        for edit in _conjunction(literal.condition):
            yield edit.each(lambda new: Conditional(literal.literal, new)).whole(list)
        if isinstance(literal.literal, Comparison):  # where it holds for all, its opposite holds for none
            denial = replace(literal.literal, negated=not literal.literal.negated)
            for edit in _literal(denial):
                yield edit.each(lambda new: Conditional(_NEVER, (*literal.condition, *new))).whole(list)
    elif isinstance(literal, Aggregate):
        yield from (edit.each(lambda new: [new]) for edit in _elements(literal))
        yield from _guards(literal)


def _comparison(comparison: Comparison, text: str) -> Iterator[_Edit]:
    (left, right), [op] = comparison.terms, comparison.ops
    op = OPPOSITE[op] if comparison.negated else op
    if op == "=":  # it may work a value out, and not test one
        yield from (edit.each(lambda new: [new]) for edit in _numbers_in(comparison, text))
    if all(_may_be_number(term) for term in comparison.terms):
        for edit in _boundaries(spell(left), op, right):
            yield edit.each(lambda tests: [Comparison((left, term), (op,)) for op, term in tests])


def _guards(aggregate: Aggregate) -> Iterator[_Edit]:
    subject = spell(replace(aggregate, guards=(), negations=0))
    for at, (op, bound) in enumerate(aggregate.guards):
        for edit in _boundaries(subject, op, bound):
            changed = edit.each(partial(_with_spliced, aggregate, "guards", at))
            yield changed.whole(list) if aggregate.negations == 1 else changed.each(lambda new: [new])


def _boundaries(subject: str, op: str, bound: Term) -> Iterator[_Edit]:
    """The test `op bound`, with its outcome reversed at the bound, just above it, and just below it."""
    for side, where in _SIDES.items():
        forms = [_reversed(op, bound, side, width) for width in (_WIDTHS if side else _WIDTHS[:1])]
        yield _Edit(f"`{subject}` is {where} `{spell(bound)}`", forms, on_boundary=True)


def _reversed(op: str, bound: Term, side: int, width: int | None) -> list[list[_Test]]:
    own, beyond = (op, bound), ">" if side > 0 else "<"
    far = Operation("+", (bound, Operation("*", (Constant(side * (width or 0)), _STEP))))
    if width == 1:
        inside: list[_Test] = [("=", far if side else bound)]
    else:
        inside = [(beyond, bound), *([(OPPOSITE[beyond], far)] if width else [])]
    if COMPARE[op](side, 0):
        return [[own, (OPPOSITE[test], term)] for test, term in inside]
    # The test for equality is spelt as two, so that it never passes for an assignment.
    return [[own], [(">=", inside[0][1]), ("<=", inside[0][1])] if width == 1 else inside]


def _may_be_number(term: Term) -> bool:
    if isinstance(term, Constant):
        return isinstance(term.value, int | Fraction)
    ranges = (node for node in descend([term]) if isinstance(node, Operation) and node.op == "..")
    return not isinstance(term, Compound) and next(ranges, None) is None


def _elements(whole: Aggregate | Disjunction) -> Iterator[_Edit]:
    elements: tuple[Any, ...] = whole.elements
    for at, element in enumerate(elements):
        for edit in _element(element):
            yield edit.whole(partial(_with_spliced, whole, "elements", at))


def _element(element: Element | Conditional) -> Iterator[_Edit]:
    text = f"`{spell(element)}`"
    yield from (
        edit.each(lambda new: replace(element, condition=new)) for edit in _conjunction(element.condition)
    )
    yield _Edit(f"{text} counts", [[]])
    if isinstance(element.literal, Atom):
        for edit in _numbers_in(element.literal, text):
            yield edit.each(lambda new: replace(element, literal=new))
    if isinstance(element, Element) and (terms := element.terms):
        yield from (
            _Edit(f"{text} has {note}", [[replace(element, terms=(new, *terms[1:]))]])
            for note, new in _moved(terms[0])
        )
        for at, key in enumerate(terms[1:], 1):
            merged = replace(element, terms=_spliced(terms, at, []))
            yield _Edit(f"`{spell(key)}` keeps equal terms of {text} apart", [[merged]])


def _numbers_in(node: Atom | Comparison, text: str) -> Iterator[_Edit]:
    field = "args" if isinstance(node, Atom) else "terms"
    for note, new in _moved(Compound("", getattr(node, field))):
        yield _Edit(f"{text} has {note}", [[replace(node, **{field: new.args})]])


def _moved(term: Term) -> Iterator[tuple[str, Any]]:
    """The term with one of its numbers one more or less in its last place, and a note that says which."""
    if isinstance(term, Constant) and isinstance(value := term.value, tuple):
        term = Compound(value[0], tuple(map(Constant, value[1:])))
    if isinstance(term, Constant) and isinstance(term.value, int | Fraction):
        step = Fraction(1, 10 ** len(spell(term).partition(".")[2])) if term.written == "decimal" else 1
        for new in (replace(term, value=within_limit(term.value + way * step)) for way in (1, -1)):
            yield f"{spell(term)}, not {spell(new)}", new
    elif isinstance(term, Compound | Operation):
        for at, arg in enumerate(term.args):
            yield from (
                (note, replace(term, args=_spliced(term.args, at, [new]))) for note, new in _moved(arg)
            )


def _with_spliced(node: Any, field: str, at: int, new: Any) -> Any:
    return replace(node, **{field: _spliced(getattr(node, field), at, new)})


def _spliced(items: tuple[_T, ...], at: int, new: Any) -> tuple[_T, ...]:
    return (*items[:at], *new, *items[at + 1 :])


def srg_variations(statement: Statement) -> Iterator[Variation]:
    body = statement.body

    def varied(note: str, at: int, ways: list[tuple[Literal, ...]], on_boundary: bool = False) -> Variation:
        form = tuple(replace(statement, body=(*body[:at], *way, *body[at + 1 :])) for way in ways)
        return Variation(statement, note, (form,), on_boundary)

    for at, literal in enumerate(body):
        if isinstance(literal, Aggregate):
            yield from (varied(note, at, ways, True) for note, ways in _count_boundaries(literal))
            yield from (varied(note, at, [(new,)]) for note, new in _operands(literal))
    for at, literal in enumerate(body):
        yield varied(f"`{_srg_text(literal)}` alone fails", at, [()])
    assert isinstance(statement.head, Atom)
    reason = f" through `{_joined(body)}`" if len(body) == 1 else ""
    yield Variation(statement, f"it gives `{written(statement.head.name)}`{reason}", ((),), False)


def _count_boundaries(count: Aggregate) -> Iterator[tuple[str, list[tuple[Literal, ...]]]]:
    """The count with its result reversed at one number alone, on each side of where that result changes."""
    [(op, bound)] = count.guards
    assert isinstance(bound, Constant) and isinstance(bound.value, int)
    for side in {">=": (0, -1), "<=": (0, 1), "=": (0, -1, 1)}[op]:
        number = bound.value + side
        if 0 <= number <= len(count.elements):
            there = replace(count, guards=(("=", Constant(number)),), negations=0)
            holds = (side == 0) != bool(count.negations)
            note = f"the count in `{_srg_text(replace(count, negations=0))}` is {number}"
            yield note, [(count, replace(there, negations=1))] if holds else [(count,), (there,)]


def _operands(count: Aggregate) -> Iterator[tuple[str, Aggregate]]:
    whole = _srg_text(replace(count, negations=0))
    for at, element in enumerate(count.elements):

        def instead(*new: Element, at: int = at) -> Aggregate:
            return replace(count, elements=(*count.elements[:at], *new, *count.elements[at + 1 :]))

        yield f"`{_joined(element.condition)}` counts in `{whole}`", instead()
        for literal in element.condition:
            rest = tuple(other for other in element.condition if other != literal)
            yield f"`{_srg_text(literal)}` fails in `{whole}`", instead(replace(element, condition=rest))


def _srg_text(literal: Literal) -> str:
    if isinstance(literal, Atom):
        text = written(literal.name)
    elif isinstance(literal, Aggregate):
        [(op, bound)] = literal.guards
        assert isinstance(bound, Constant)
        operands = [_joined(element.condition) for element in literal.elements[:_MOST_SPELT]]
        operands += ["..."] * (len(literal.elements) > _MOST_SPELT)
        text = f"{_OPERATORS[op]}({', '.join([str(bound.value), *operands])})"
    else:
        return "any()"
    return f"not({text})" if literal.negations else text


def _joined(literals: tuple[Literal, ...]) -> str:
    text = ", ".join(map(_srg_text, literals))
    return text if len(literals) == 1 else f"all({text})"
