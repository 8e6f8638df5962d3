"""Writes a decision table: a rule for each row, which says that it matches, and one for the hit policy.

No row mentions another, so the text and the work grow in step with the rows. `lint` knows a table by the
names that are given here; see `_analysis/decision_tables.py`.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import Protocol

from asp_policy._base.errors import nearest, shorten
from asp_policy._decisions.definitions import Column, Expression, Row, Table, Untranslatable, located
from asp_policy._decisions.feel import Locals
from asp_policy._decisions.rules import ALWAYS, NEVER, Condition, Rules, all_of, unless
from asp_policy._decisions.values import NULL, Case, Value, alike, constant, held_by, members_of, variable
from asp_policy._syntax.writing import fresh, quoted, snake_case

_SENTENCES = {
    "unique": "At most one row may match, and it gives the result.",
    "any": "The rows that match must agree, and they give the result.",
    "first": "The first row that matches gives the result.",
    "priority": "Of the rows that match, the one whose result has the highest priority gives it.",
    "rule order": "The results of the rows that match are listed in the order of the rows.",
    "output order": "The results of the rows that match are listed by their priority, the highest first.",
    "collect": "The results of the rows that match are listed.",
    "collect sum": "The results of the rows that match are added up.",
    "collect min": "The least result of the rows that match is taken.",
    "collect max": "The greatest result of the rows that match is taken.",
    "collect count": "The rows that match are counted.",
}
_LISTS = ("rule order", "output order", "collect")


class Host(Protocol):
    """The conversion that a table is part of."""

    rules: Rules

    def value_of(self, expression: Expression, scope: Locals) -> Value: ...

    def passing(self, value: Value, tests: Expression, scope: Locals) -> Value: ...

    def subject(self, column: Column, scope: Locals, table: str) -> Value: ...

    def listed(self, allowed: str) -> list[Value] | None: ...

    def restrict(self, value: Value, allowed: str, name: str, place: str) -> None: ...

    def collecting(self) -> AbstractContextManager[None]: ...

    def stop_if_refused(self) -> None: ...

    def warn(self, code: str, message: str, advice: str | None = None) -> None: ...


class TableWriter:
    def __init__(
        self, host: Host, table: Table, scope: Locals, name: str, part: Callable[[str], str]
    ) -> None:
        """`name` is the result's predicate, and `part` gives that of one of several columns."""
        self._host, self._rules, self._table, self._scope = host, host.rules, table, scope
        self._name, self._part = name, part
        self._match = fresh(f"{name}_match", host.rules.predicates)
        self._hit = ""  # the predicate of the row that is preferred
        if table.hit_policy in ("first", "priority"):
            self._hit = fresh(f"{name}_hit", host.rules.predicates)
        taken = {"row", "rank", "first", "n", "null", "not"}
        self._columns = [fresh(snake_case(column.name or name), taken) for column in table.outputs]
        self._variables = [variable(column) for column in self._columns]
        self._given: list[list[Value]] = [[] for _ in table.outputs]  # each column's values
        self._has_rows = False

    def write(self) -> Value:
        table, host = self._table, self._host
        names = [column.name for column in table.outputs]
        if not names or (len(names) > 1 and (len(set(names)) < len(names) or "" in names)):
            raise Untranslatable("it needs an output column, and a name for each of several")
        if table.hit_policy.startswith("collect ") and len(names) > 1:
            raise Untranslatable(f"`{table.hit_policy}` takes one output column")
        subjects = [host.subject(column, self._scope, self._name) for column in table.inputs]
        results = " and ".join(f"{{{column}}}" for column in self._columns)
        sentence = quoted(f"row {{row}} of {self._name} matches, and gives {results}")
        self._rules.declare(f"%@ helper {self._match}(row, {', '.join(self._columns)}) {sentence}")
        for row in table.rows:
            with host.collecting():
                self._row(row, subjects)
        host.stop_if_refused()
        if not self._has_rows:
            raise Untranslatable("it has no row that can match")
        columns = [self._like(given) for given in self._given]
        self._rules.begin(f"{self._name}_hit_policy", _SENTENCES[table.hit_policy], table.place)
        if table.hit_policy in _LISTS:
            return self._list()
        if table.hit_policy.startswith("collect "):
            return self._aggregate(table.hit_policy.removeprefix("collect "), columns[0])
        return self._single(columns)

    def _row(self, row: Row, subjects: list[Value]) -> None:
        table, host = self._table, self._host
        tested = [
            c for c in zip(table.inputs, subjects, row.tests, strict=True) if c[2].text not in ("", "-")
        ]
        condition = " and ".join(_test_in_words(column.name, test.text) for column, _, test in tested)
        outcome = self._in_words(row.results)
        sentence = f"If {condition}, then {outcome}." if tested else f"In any case, {outcome}."
        self._rules.begin(f"{self._name}_row_{row.number}", sentence, row.place, row.note)
        is_tried: Condition = ALWAYS
        if table.hit_policy == "first":
            is_tried = unless(all_of(f"{self._hit}(Hit_Row)", f"Hit_Row < {row.number}"))
        passed: list[Condition] = []
        for _, subject, test in tested:
            with self._rules.only_if(all_of(is_tried, *passed)):
                passed.append(host.passing(subject, test, self._scope).being(True))
        when = all_of(*passed)
        with self._rules.only_if(f"{self._hit}({row.number})" if self._hit else when):
            results = [self._result(at, cell) for at, cell in enumerate(row.results)]
        if when is NEVER:
            host.warn("dead-row", f"{row.place} can never match, and is left out")
        self._has_rows |= self._add_all(self._match, row.number, results, when) > 0

    def _in_words(self, cells: list[Expression]) -> str:
        named = zip(self._table.outputs, cells, strict=True)
        return " and ".join(f"{column.name or self._name} is {cell.text or 'null'}" for column, cell in named)

    def _result(self, at: int, cell: Expression) -> Value:
        value = self._host.value_of(cell, self._scope) if cell.text not in ("", "-") else NULL
        given, column = self._given[at], self._table.outputs[at]
        with located(cell.place):
            _, (*_, value) = alike([next((v for v in given if v.kind != "null"), NULL), value], "the column")
            order = self._host.listed(column.type.allowed)
            if order and self._table.hit_policy in ("priority", "output order"):
                if value.constant not in [one.constant for one in order]:
                    advice = nearest(str(value.constant), [str(one.constant) for one in order])
                    raise Untranslatable(f"`{shorten(cell.text)}` has no place among the priorities", advice)
            elif order and value.constant not in [None, *(one.constant for one in order)]:
                self._host.warn("not-allowed", f"{cell.place}: {cell.text} is not among the allowed values")
        given.append(value)
        return value

    def _add_all(self, predicate: str, number: int, results: list[Value], when: Condition) -> int:
        options = [(*value.cases, Case(unless(value.present), "null")) for value in results]
        return sum(
            self._rules.add(
                f"{predicate}({number}, {', '.join(case.term for case in cases)})",
                all_of(when, *(case.when for case in cases)),
            )
            for cases in product(*([case for case in some if case.when is not NEVER] for some in options))
        )

    def _like(self, given: list[Value]) -> Value:
        kind = next((value.kind for value in given if value.kind != "null"), "null")
        return Value(kind, total=all(value.total for value in given), members=members_of(given))

    def _atom(self, row: str = "_", **cells: str) -> str:
        """`cells` has the arguments that matter, by variable."""
        return f"{self._match}({row}, {', '.join(cells.get(name, '_') for name in self._variables)})"

    def _whole(self, row: str) -> str:
        return self._atom(row, **{name: name for name in self._variables})

    def _defaults(self) -> list[Value] | None:
        """Begins the rule for them."""
        cells = [column.expression for column in self._table.outputs]
        if not any(cell.text for cell in cells):
            return None
        sentence = f"If no row matches, {self._in_words(cells)}."
        self._rules.begin(f"{self._name}_default", sentence, self._table.place)
        with self._rules.only_if(f"not {self._atom()}"):
            return [self._result(at, cell) for at, cell in enumerate(cells)]

    def _single(self, columns: list[Value]) -> Value:
        table, rules, row = self._table, self._rules, "Row"
        chosen: Condition = ALWAYS
        if table.hit_policy == "unique":
            rules.add("", f"#count {{ Row : {self._atom('Row')} }} > 1")
        elif table.hit_policy == "any":
            rules.add("", f"#count {{ {', '.join(self._variables)} : {self._whole('_')} }} > 1")
        else:
            chosen = f"{self._hit}(Row)"
            if table.hit_policy == "first":
                rules.add(chosen, f"Row = #min {{ N : {self._atom('N')} }}")
            else:
                rank, first = self._ranks(), fresh(f"{self._name}_best", rules.predicates)
                rules.add(f"{first}(Rank)", f"Rank = #min {{ N : {rank}(_, N) }}")
                rules.add(chosen, all_of(f"{first}(Rank)", f"{rank}(Row, Rank)"))
        names = [self._part(column.name) for column in table.outputs] if len(columns) > 1 else [self._name]
        unmatched, nulls = f"not {self._atom()}", []
        for name, like, own, column in zip(names, columns, self._variables, table.outputs, strict=True):
            if like.kind == "bool":
                rules.add(name, all_of(chosen, self._atom(row, **{own: "true"})))
                nulls += [all_of(chosen, self._atom(row, **{own: "null"}))] * (not like.total)
                if not column.expression.text:  # a `bool` output cannot be null, and false might be wrong
                    rules.add("", unmatched)
            elif like.kind != "null":
                has_value = ALWAYS if like.total else f"{own} != null"
                rules.add(f"{name}({own})", all_of(chosen, self._atom(row, **{own: own}), has_value))
        defaults = self._defaults()
        for name, like, column, value in zip(names, columns, table.outputs, defaults or (), strict=False):
            self._default(name, value)
            if "bool" in (like.kind, value.kind) and column.expression.text:
                nulls.append(all_of(unmatched, unless(value.present)))
                nulls += [self._atom()] * (like.kind == "null")
        rules.begin(f"{self._name}_has_value", "A result that is true or false cannot be null.", table.place)
        for condition in nulls:
            rules.add("", condition)
        found = [self._held(name, at, bool(defaults)) for at, name in enumerate(names)]
        if len(found) == 1:
            return found[0]
        return Value("record", fields={c.name: value for c, value in zip(table.outputs, found, strict=True)})

    def _default(self, name: str, value: Value) -> None:
        for case in value.cases:
            # A default of false needs no statement, but without one it could be neither read nor cited.
            head = {"true": name, "false": f"-{name}"}.get(case.term, f"{name}({case.term})")
            self._rules.add(head, all_of(f"not {self._atom()}", case.when))

    def _held(self, name: str, at: int, has_default: bool) -> Value:
        like, column = self._like(self._given[at]), self._table.outputs[at]
        declared = [
            one.constant for one in self._host.listed(column.type.allowed) or () if one.kind == "string"
        ]
        if like.members:
            like = replace(like, members=tuple(dict.fromkeys([*declared, *like.members])))
        if like.kind == "null":
            self._rules.declare(f"% No case derives {name}.\n#defined {name}/1.")
        value = held_by(name, replace(like, total=like.total and has_default))
        if any(one.constant is None and one is not NULL for one in self._given[at]):
            self._host.restrict(value, column.type.allowed, name, self._table.place)
        return value

    def _ranks(self) -> str:
        """Each row that matches gets a number, whose digits are its results' priorities and then its own."""
        table, rules = self._table, self._rules
        orders = [self._host.listed(column.type.allowed) for column in table.outputs]
        if not any(orders):
            advice = "list the output's allowed values, the highest priority first"
            raise Untranslatable(f"the hit policy `{table.hit_policy}` has no priorities", advice)
        unit, terms, cells, body = 10 ** len(str(table.rows[-1].number)), ["Row"], {}, list[str]()
        for order, column, own in reversed(list(zip(orders, self._columns, self._variables, strict=True))):
            if order:
                priority = fresh(f"{column}_priority", rules.predicates)
                for place, term in enumerate(dict.fromkeys(one.cases[0].term for one in order), 1):
                    rules.add(f"{priority}({term}, {place})", ALWAYS)
                terms.insert(0, f"{unit} * {own}_Place")
                body.insert(0, f"{priority}({own}, {own}_Place)")
                unit, cells[own] = unit * 10 ** len(str(len(order))), own
        rank = fresh(f"{self._name}_rank", rules.predicates)
        rules.add(f"{rank}(Row, {' + '.join(terms)})", all_of(self._atom("Row", **cells), *body))
        return rank

    def _aggregate(self, function: str, like: Value) -> Value:
        name, [own], rules = self._name, self._variables, self._rules
        if function != "count" and like.kind not in (
            ("number",) if function == "sum" else ("number", "date")
        ):
            raise Untranslatable(f"`collect {function}` is not supported on {like.noun}")
        elements = {"count": f"Row : {self._atom('Row')}", "sum": f"{own}, Row : {self._whole('Row')}"}
        element, needs = elements.get(function, f"{own} : {self._whole('_')}"), [self._atom()]
        if function != "count" and not like.total:  # one null makes the whole null
            element, needs = f"{element}, {own} != null", [*needs, f"not {self._atom(**{own: 'null'})}"]
        rules.add(f"{name}(N)", all_of(*needs, f"N = #{function} {{ {element} }}"))
        defaults = self._defaults()
        if function == "count" and not defaults:
            rules.begin(f"{name}_default", "If no row matches, the count is 0.", self._table.place)
            defaults = [constant(Fraction(0))]
        if defaults:
            like = Value("number", total=True) if function == "count" else like
            self._default(name, alike([like, *defaults], "the default")[1][1])
        return held_by(name, Value(like.kind, total=like.total and bool(defaults and defaults[0].total)))

    def _list(self) -> Value:
        """An output table is sorted, so its first column gives the order."""
        cells = ", ".join(self._variables)
        if self._table.hit_policy == "output order":
            first, when = "rank", all_of(self._whole("Row"), f"{self._ranks()}(Row, Rank)")
        else:
            first, when = "row", self._whole("Row")
        self._rules.add(f"{self._name}({variable(first)}, {cells})", when)
        if defaults := self._defaults():
            self._add_all(self._name, 0, defaults, f"not {self._atom()}")
        columns = dict(zip(self._columns, map(self._like, self._given), strict=True))
        return Value("list", predicate=self._name, fields={first: Value("int", total=True), **columns})


def _test_in_words(name: str, test: str) -> str:
    if test.startswith(("<", ">", "=", "!=")):
        return f"{name} {test}"
    return f"{name} is in {test}" if ".." in test and '"' not in test else f"{name} is {test}"
