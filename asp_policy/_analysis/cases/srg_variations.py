"""The variations of an srg-lang policy's statements, with notes in that language."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from asp_policy._analysis.cases.variations import Variation
from asp_policy._model.srg import written
from asp_policy._syntax.tree import Aggregate, Atom, Constant, Element, Literal, Statement

_OPERATORS = {">=": "atleast", "<=": "atmost", "=": "exactly"}
_MOST_SPELT = 6


def srg_variations(statement: Statement) -> Iterator[Variation]:
    body = statement.body

    def varied(note: str, at: int, ways: list[tuple[Literal, ...]], on_boundary: bool = False) -> Variation:
        form = tuple(replace(statement, body=(*body[:at], *way, *body[at + 1 :])) for way in ways)
        return Variation(statement, note, (form,), on_boundary)

    for at, literal in enumerate(body):
        if isinstance(literal, Aggregate):
            yield from (varied(note, at, ways, True) for note, ways in _boundaries(literal))
            yield from (varied(note, at, [(new,)]) for note, new in _operands(literal))
    for at, literal in enumerate(body):
        yield varied(f"`{_spelt(literal)}` alone fails", at, [()])
    assert isinstance(statement.head, Atom)
    reason = f" through `{_joined(body)}`" if len(body) == 1 else ""
    yield Variation(statement, f"it gives `{written(statement.head.name)}`{reason}", ((),), False)


def _boundaries(count: Aggregate) -> Iterator[tuple[str, list[tuple[Literal, ...]]]]:
    """The count with its result reversed at one number alone, on each side of where that result changes."""
    [(op, bound)] = count.guards
    assert isinstance(bound, Constant) and isinstance(bound.value, int)
    for side in {">=": (0, -1), "<=": (0, 1), "=": (0, -1, 1)}[op]:
        number = bound.value + side
        if 0 <= number <= len(count.elements):
            there = replace(count, guards=(("=", Constant(number)),), negations=0)
            holds = (side == 0) != bool(count.negations)
            note = f"the count in `{_spelt(replace(count, negations=0))}` is {number}"
            yield note, [(count, replace(there, negations=1))] if holds else [(count,), (there,)]


def _operands(count: Aggregate) -> Iterator[tuple[str, Aggregate]]:
    whole = _spelt(replace(count, negations=0))
    for at, element in enumerate(count.elements):

        def instead(*new: Element, at: int = at) -> Aggregate:
            return replace(count, elements=(*count.elements[:at], *new, *count.elements[at + 1 :]))

        yield f"`{_joined(element.condition)}` counts in `{whole}`", instead()
        for literal in element.condition:
            rest = tuple(other for other in element.condition if other != literal)
            yield f"`{_spelt(literal)}` fails in `{whole}`", instead(replace(element, condition=rest))


def _spelt(literal: Literal) -> str:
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
    text = ", ".join(map(_spelt, literals))
    return text if len(literals) == 1 else f"all({text})"
