"""Totals that take two rows, or two amounts, for one, because their tuples are equal (`keyless-sum`).

A total is keyless if two origins can give it the same tuple, or else two amounts. Most totals need no
solver: their tuples plainly hold a key.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from asp_policy._analysis.effort import Unproved, search
from asp_policy._analysis.lint_amounts import Addend, Amounts, global_variables
from asp_policy._analysis.lint_origins import ORIGIN, Origins, through
from asp_policy._analysis.lint_state import Check, Linter, example
from asp_policy._analysis.rewriting import COST, derived, is_probe, variables_in, with_probes
from asp_policy._analysis.sides import Side
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine, Inquiry, Question
from asp_policy._model.normalisation import unsafe_variables
from asp_policy._syntax.spelling import show
from asp_policy._syntax.tree import Aggregate, Atom, Comparison, Compound, Constant, Cost, Statement, Variable

_OTHER, _SCOPE, _TUPLE = map(Variable, ("Other#", "Scope#", "Tuple#"))
_MERGED = "#merged"
_MOST_ROWS = 3


class _Total(NamedTuple):
    statement: Statement
    aggregate: Aggregate
    is_cost: bool  # it adds up all the preferences


_Pairs = list[tuple[Addend, Addend]]


def checks(linter: Linter) -> Iterator[Check]:
    origins, amounts = Origins(linter), Amounts(linter.model)
    for statement in linter.priced.statements:
        for aggregate in statement.head, *statement.body:
            linter.budget.check()
            if not isinstance(aggregate, Aggregate) or aggregate.function in ("min", "max"):
                continue
            total = _Total(statement, aggregate, (COST, 2) in derived(statement))
            by_row = aggregate is not statement.head and not origins.is_keyed(statement, aggregate)
            by_row = by_row and not (total.is_cost and origins.are_keyed(linter.model.statements))
            pairs = [] if aggregate.function == "count" else _suspects(linter, amounts, total)
            if by_row or pairs:
                question = (
                    f"this `#{aggregate.function}` keeps every two {'rows' if by_row else 'amounts'} apart"
                )
                run = partial(_keyless, linter, origins if by_row else None, total, pairs)
                yield Check(question, run, statement.span)


def _suspects(linter: Linter, amounts: Amounts, total: _Total) -> _Pairs:
    outer = set() if total.is_cost else set(global_variables(total.statement.body))
    addends = []
    for item in linter.model.statements if total.is_cost else ():
        if isinstance(cost := item.head, Cost):
            terms = cost.weight, cost.priority, *cost.terms
            addends.append(amounts.addend(item, terms, item.body, outer, bool(cost.terms)))
    for element in () if total.is_cost else total.aggregate.elements:
        if element.terms:
            body = (*filter(None, [element.literal]), *element.condition)
            addends.append(
                amounts.addend(total.statement, element.terms, body, outer, len(element.terms) > 1)
            )
    return list(amounts.suspects(addends, outer, linter.budget))


def _scope(statement: Statement, total: Aggregate) -> tuple[Compound, Statement]:
    """What tells one instance of the total from another, and the rule that says where it is worked out."""
    inner = set(variables_in(total.elements))
    scope = Compound("", tuple(Variable(name) for name in global_variables(statement.body) if name in inner))
    outer = replace(
        statement, head=Atom("#scope", (scope,)), body=tuple(g for g in statement.body if g is not total)
    )
    while unsafe := set(unsafe_variables(outer)):  # whatever uses the total's own value goes with it
        body = tuple(goal for goal in outer.body if unsafe.isdisjoint(variables_in([goal])))
        if body == outer.body:
            raise Unproved("its elements depend on its own value")
        outer = replace(outer, body=body)
    return scope, outer


def _row_probes(origins: Origins, statement: Statement, total: Aggregate) -> Iterator[Statement]:
    scope, outer = _scope(statement, total)
    yield from (*origins.statements, outer)
    for element, carrier in origins.elements(statement, total):
        terms = element.terms or ()
        counts = (
            [] if total.function == "count" or not terms else [Comparison((terms[0], Constant(0)), ("!=",))]
        )
        body = Atom("#scope", (scope,)), *through(element.condition, carrier), *counts
        yield replace(statement, head=Atom("#tuple", (scope, Compound("", terms), ORIGIN)), body=body)
    twice = tuple(Atom("#tuple", (_SCOPE, _TUPLE, origin)) for origin in (ORIGIN, _OTHER))
    apart = Comparison((ORIGIN, _OTHER), ("!=",))
    yield replace(statement, head=Atom(_MERGED, (ORIGIN, _OTHER)), body=(*twice, apart))


def _amount_probes(total: _Total, addends: list[Addend], pairs: _Pairs) -> Iterator[Statement]:
    scope, within = Compound("", ()), []
    if not total.is_cost:
        scope, outer = _scope(total.statement, total.aggregate)
        within.append(Atom("#scope", (scope,)))
        yield outer
    numbers = {addend: Constant(number) for number, addend in enumerate(addends)}
    for addend, number in numbers.items():
        sources = Compound("", tuple(Compound(a.name.replace("-", "#"), a.args) for a in addend.sources))
        amount = Compound("", (sources, *map(Variable, addend.variables)))
        counts = Comparison(
            (addend.terms[0], Constant(0)), (">" if total.aggregate.function == "sum+" else "!=",)
        )
        head = Atom("#tuple", (number, scope, Compound("", addend.terms), amount))
        yield replace(addend.statement, head=head, body=(*within, *addend.condition, counts))
    for a, b in pairs:
        sides = (numbers[a], ORIGIN), (numbers[b], _OTHER)
        twice = [Atom("#tuple", (number, _SCOPE, _TUPLE, amount)) for number, amount in sides]
        apart = [Comparison((ORIGIN, _OTHER), ("!=",))] if a.reading == b.reading else []
        head = Atom(_MERGED, tuple(Compound("", side) for side in sides))
        yield replace(total.statement, head=head, body=(*twice, *apart))


def _merger(
    linter: Linter, probes: Iterable[Statement], order: Callable[[Any], Any], budget: Budget
) -> tuple[dict[str, Any], Any] | None:
    """A case on which the probes find two things with one tuple, and the first such pair."""
    engine = Engine(with_probes(linter.priced, probes, {_MERGED: 2}), budget)

    def probe(inquiry: Inquiry) -> tuple[dict[str, Any], Any] | None:
        side, view = Side.of(inquiry), inquiry.view
        view.solver.load(side.output_roots)
        merged = side.circuit.any(row.literal for row in side.rows[_MERGED])
        answer = view.solver.find([view.rest.admissible, side.answered, merged])
        if answer is None or view.over_approximates:
            return None if answer is None else ({}, ())
        return example(inquiry, view.rest.point(answer)), min(side.atoms(answer)[_MERGED], key=order)

    return search(Inquiry(engine, Question(outputs=(_MERGED,)), {}, budget), probe, _MOST_ROWS)


def _keyless(linter: Linter, origins: Origins | None, total: _Total, pairs: _Pairs, budget: Budget) -> None:
    doubt = None
    try:
        if origins and _merges_rows(linter, origins, total, budget):
            return
    except Unproved as unproved:
        doubt = unproved
    if not (pairs and _merges_amounts(linter, total, pairs, budget)) and doubt:
        raise doubt


def _merges_rows(linter: Linter, origins: Origins, total: _Total, budget: Budget) -> bool:
    def describe(pair: Any) -> str:
        tables = linter.engine.program.tables
        return " and ".join(f"row {o[1]} of `{o[0]}`" if o[0] in tables else f"`{show(o)}`" for o in pair)

    probes = _row_probes(origins, total.statement, total.aggregate)
    if found := _merger(linter, probes, describe, budget):
        _report(linter, total, total.statement, describe(found[1]), "the row's number", found[0])
    return bool(found)


def _merges_amounts(linter: Linter, total: _Total, pairs: _Pairs, budget: Budget) -> bool:
    addends = list(dict.fromkeys(addend for pair in pairs for addend in pair))

    def describe(pair: Any) -> str:
        names = []
        for _, number, (_, (_, *sources), *values) in pair:
            atoms = [show((name.replace("#", "-"), *args)) for name, *args in sources]
            named = zip(addends[number].variables, values, strict=True)
            text = ", ".join(atoms or [f"{name} = {show(value)}" for name, value in named])
            names.append(f"`{text}`" if text else f"an element on line {addends[number].span.line}")
        return " and ".join(names) if names[0] != names[1] else f"two amounts from {names[0]}"

    if found := _merger(linter, _amount_probes(total, addends, pairs), describe, budget):
        statement = addends[found[1][1][1]].statement
        _report(linter, total, statement, describe(found[1]), "a name for each amount", found[0])
    return bool(found)


def _report(
    linter: Linter, total: _Total, statement: Statement, merged: str, key: str, case: dict[str, Any]
) -> None:
    model = linter.priced
    name = (
        None
        if statement.rule is None or is_probe(model, statement.rule)
        else model.rules[statement.rule].name
    )
    subject = "a preference" if total.is_cost else f"a `#{total.aggregate.function}`"
    subject += f" in rule `{name}`" if name else ""
    advice = f"add what tells them apart, such as {key}"
    message = f"{subject} can count {merged} as one, as their tuples are equal; {advice}"
    linter.report(statement.span, "keyless-sum", "warning", message, name, case)
