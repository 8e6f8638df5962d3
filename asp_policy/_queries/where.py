"""`where`: a SQL condition that holds of exactly the rows for which a claim is valid."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, Protocol

import sqlalchemy as sa

from asp_policy._backends.sql import Condition, Tests, Writer, finished, too_large
from asp_policy._backends.sql_columns import (
    DIALECTS,
    Column,
    Template,
    Within,
    column_for,
    inexpressible,
    union,
)
from asp_policy._base.errors import LimitError, PolicyError, error, nearest
from asp_policy._base.limits import Budget, collector_paused
from asp_policy._circuit.circuit import Circuit, TooLarge, Undecidable
from asp_policy._circuit.copier import affected
from asp_policy._circuit.elimination import CHOSEN, Determinised, exists, substituting
from asp_policy._circuit.nodes import TRUE, AtMost, Number
from asp_policy._model.model import NONE, Facts, require_filled
from asp_policy._model.slots import Slot, none_number, slot_type
from asp_policy._model.verdicts import Verdict
from asp_policy._queries.select import listed_by_rules
from asp_policy._reason.engine import Engine
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.verdicts import beyond_omitted_tables, verdict_of

_NULL = "#null"  # the part of the slot that says that an input's column is NULL
_ROOM = 300_000  # units of a circuit, beyond a few copies of the problem


class _Rows(Protocol):
    """The valid rows, before a dialect is chosen."""

    strings: Mapping[str, int]

    def test(self, sql: Template, columns: Mapping[str, Column], tests: Tests) -> int: ...


@collector_paused()
def condition(
    engine: Engine, claim: str, facts: object, columns: object, given: str | None, budget: Budget
) -> sa.ColumnElement[bool]:
    """`where`, from a user's arguments."""
    question, known = engine.claim(claim, given), engine.reader.read(facts, budget)
    expressions = _expressions(engine, columns, known)
    require_filled(engine.model, engine.needed(question.names))
    inquiry = Inquiry(engine, question, known, budget)
    forms = _forms(inquiry, expressions, expressions.keys())
    # An outer join gives NULLs even in a NOT NULL column, so that is relied on only where nothing else works.
    nullable = [name for name, column in expressions.items() if getattr(column, "nullable", True)]
    if len(nullable) < len(expressions) and any(isinstance(form, PolicyError) for form in forms.values()):
        simpler = _forms(inquiry, expressions, nullable)
        forms = {name: simpler[name] if isinstance(f, PolicyError) else f for name, f in forms.items()}
    refusals = [form for form in forms.values() if isinstance(form, PolicyError)]
    if len(refusals) == len(forms):
        raise refusals[0]
    return Condition(forms)


def _expressions(engine: Engine, columns: object, known: Facts) -> dict[str, sa.ColumnElement[Any]]:
    if not isinstance(columns, Mapping):
        raise error("usage", f"`columns` must map inputs to SQLAlchemy columns, not {type(columns).__name__}")
    inputs, found = engine.model.inputs, {}
    for name, column in columns.items():
        if name not in inputs:
            raise error(
                "usage", f"`{name}` is not an input of this policy", advice=nearest(str(name), inputs)
            )
        if name in known:
            raise error("usage", f"`{name}` has a column, so it cannot be among the facts")
        if (kind := inputs[name].type.kind) in ("set", "table"):
            raise error("usage", f"`{name}` is a {kind}, and a column holds only one value")
        found[name] = column.__clause_element__() if hasattr(column, "__clause_element__") else column
        if not isinstance(found[name], sa.ColumnElement):
            message = f"the column for `{name}` must be a SQLAlchemy expression, not {type(column).__name__}"
            raise error("usage", message, advice="a value that is known belongs in the facts")
    return found


def _forms(
    inquiry: Inquiry, expressions: Mapping[str, sa.ColumnElement[Any]], nullable: Collection[str]
) -> dict[str, tuple[Template, str] | PolicyError]:
    model, rows = inquiry.model, None
    forms: dict[str, tuple[Template, str] | PolicyError] = {}
    for dialect in DIALECTS:
        try:
            rows = (
                rows
                or _Listed.of(inquiry, list(expressions), nullable)
                or _Solved(inquiry, expressions, nullable)
            )
            sql = Template(dialect)
            columns = {
                name: column_for(sql, model.inputs[name], expression, rows.strings, model.timezone)
                for name, expression in expressions.items()
            }
            tests = Tests(columns)
            test = tests.text(rows.test(sql, columns, tests))
            guards = [column.guard(name in nullable) for name, column in columns.items()]
            forms[dialect] = sql, finished(sql, [test, *guards])
        except LimitError:
            raise
        except (PolicyError, Undecidable, TooLarge, RecursionError) as obstacle:
            forms[dialect] = _refusal(inquiry, obstacle, nullable)
            if rows is None:
                return dict.fromkeys(DIALECTS, forms[dialect])
    return forms


def _refusal(inquiry: Inquiry, obstacle: Exception, nullable: Collection[str]) -> PolicyError:
    if isinstance(obstacle, Undecidable):
        reason, missing = inquiry.excuse(obstacle)
        if nulls := ", ".join(f"`{item.name}`" for item in missing if item.name in nullable):
            advice = (
                "a NULL is an unknown; if the column has none, or rows with one need not be selected, "
                "declare it `nullable=False`"
            )
            return inexpressible(f"where the column for {nulls} is NULL, {reason}", advice)
        names = ", ".join(f"`{item.name}`" for item in missing)
        return inexpressible(
            reason, f"the trouble is with values of {names} that are not known" if names else None
        )
    return obstacle if isinstance(obstacle, PolicyError) else too_large("grow too large")


class _Listed:
    """One column, whose valid values the rules list from the data, as they do for `select`."""

    def __init__(self, name: str, cells: list[Any], null: bool) -> None:
        self._name, self._null = name, null
        self.strings: Mapping[str, int] = {c: at for at, c in enumerate(sorted(cells)) if type(c) is str}
        self._cells = list(self.strings.values()) or cells

    @classmethod
    def of(cls, inquiry: Inquiry, names: list[str], nullable: Collection[str]) -> _Rows | None:
        if len(names) != 1 or not inquiry.engine.has_data:
            return None
        name, declared = names[0], inquiry.model.inputs[names[0]].type
        if declared.kind not in ("string", "int"):
            return None
        if not (listed := listed_by_rules(inquiry, name, replace(declared, optional=False))):
            return None

        def is_valid(cell: Any) -> bool:
            return _is_valid(inquiry.about(inquiry.facts | ({} if cell is None else {name: cell})))

        cells, is_sure = listed
        if not (is_sure and cells and is_valid(min(cells))):
            cells = list(filter(is_valid, cells))
        return cls(name, cells, name in nullable and is_valid(NONE if declared.optional else None))

    def test(self, sql: Template, columns: Mapping[str, Column], tests: Tests) -> int:
        column = columns[self._name]
        ranges = union([(cell, cell) for cell in self._cells if column.low <= cell <= column.high])
        return tests.within(Within(self._name, ranges, self._null))


def _is_valid(inquiry: Inquiry) -> bool:
    inquiry.budget.check()
    try:
        return verdict_of(inquiry) == Verdict.VALID
    except PolicyError as problem:
        if problem.diagnostics[0].code != "fault":
            raise
        return False


class _Solved:
    """The verdict table as a circuit over the columns alone: every choice and unknown is eliminated."""

    def __init__(self, inquiry: Inquiry, columns: Collection[str], nullable: Collection[str]) -> None:
        view, self._model = inquiry.view, inquiry.model
        problem = view.problem
        self.strings: Mapping[str, int] = view.strings
        self._nullable, self._room = nullable, _ROOM + 4 * problem.circuit.size
        circuit = self._circuit = Circuit(inquiry.budget, self._room)
        copier = Determinised(problem.circuit, circuit, view.estimate)
        copier.blocks(block for block in problem.risky if not view.estimate.settles([block]))
        admissible, answered = copier.literal(problem.admissible), copier.literal(problem.answered)
        spoilt = circuit.all([answered, -copier.literal(problem.holds)])
        for slot, node in list(circuit.slots.items()):
            if slot.name == CHOSEN:
                answered, spoilt = (exists(circuit, root, node) for root in (answered, spoilt))
        spoilt = circuit.any([spoilt, circuit.all([admissible, -answered])])
        for slot, node in circuit.slots_under([admissible, spoilt]).items():
            if slot.name not in self._model.inputs:
                raise beyond_omitted_tables(inquiry)
            declared = slot_type(self._model, slot)
            if slot.name in columns and (declared.optional or slot.name not in nullable):
                continue
            where = circuit.flag(Slot(slot.name, _NULL)) if slot.name in columns else TRUE
            admissible, spoilt = (
                exists(circuit, root, node, where, declared.kind == "string") for root in (admissible, spoilt)
            )
        self._valid = circuit.all([admissible, -spoilt])

    def test(self, sql: Template, columns: Mapping[str, Column], tests: Tests) -> int:
        circuit, valid = self._circuit, self._valid
        circuit.allow(self._room)
        for name, column in columns.items():
            if node := circuit.slots.get(Slot(name)):
                valid = self._as_stored(valid, node, column)
        return Writer(circuit, sql, columns, tests).test(valid)

    def _as_stored(self, literal: int, node: int, column: Column) -> int:
        """Puts the column's own numbers in place of the input's variable, and NULL in place of none."""
        circuit, declared = self._circuit, self._model.inputs[column.name].type
        if declared.kind in ("string", "enum") and not declared.optional:
            return literal
        stored = circuit.number(Slot(column.name, column.sql.dialect), column.low, column.high)
        value = (
            circuit.at_least(stored, 1)
            if circuit.is_boolean(node)
            else circuit.weighted([(column.unit, stored)])
        )
        present = substituting(circuit, [literal], {node: value})
        if not (declared.optional and column.name in self._nullable):
            return present.literal(literal)
        absent = substituting(circuit, [literal], {node: none_number(declared)})
        null = circuit.flag(Slot(column.name, _NULL))
        comparisons: dict[int, Number] = {
            at: circuit.any(
                [circuit.all([null, absent.literal(at)]), circuit.all([-null, present.literal(at)])]
            )
            for at in sorted(affected(circuit, [literal], [node]))
            if type(circuit.nodes[at]) is AtMost
        }
        return substituting(circuit, [literal], comparisons).literal(literal)
