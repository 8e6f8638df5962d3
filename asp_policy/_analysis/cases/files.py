"""Reads a case file. Whatever is amiss in it is refused with its line, before any case runs."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, get_args

from asp_policy._base.errors import Diagnostic, LimitError, PolicyError, Span, error, nearest, shorten
from asp_policy._base.files import read_file
from asp_policy._base.limits import MAX_FACTS_BYTES, Budget, within_limit
from asp_policy._model.data_rows import read_rows, refuse_slips
from asp_policy._model.facts import MAX_PROBLEMS, FactReader
from asp_policy._model.model import NUMERIC, Model, Type
from asp_policy._model.paths import Paths
from asp_policy._model.records import Part
from asp_policy._model.tables import Args, Table
from asp_policy._model.values import describe_type, write_cost, write_value
from asp_policy._model.verdicts import Verdict
from asp_policy._queries.search_results import Status

FORMAT = 1
SUFFIX = ".cases.yaml"
_NEAR_SUFFIXES = (SUFFIX, ".cases.yml", ".case.yaml", ".case.yml")

_OF_FILE = ("format", "facts", "data", "cases")
_SETTING = ("name", "note", "confirmed", "pending", "facts", "data", "given", "claim")
_OF_CLAIM = ("verdict", "cites_rules", "cites_facts")
_OF_DECIDE = ("status", "outputs", "missing")
CASE_KEYS = (*_SETTING, *_OF_CLAIM, *_OF_DECIDE, "solve", "plan", "error")
_DECIDE_STATUSES = ("ok", "conditional", "inconsistent", "undecided")
# For each search: the keys that put the question, and those that expect something.
_SEARCHES = {
    "solve": (
        ("goal", "vary", "limit"),
        ("status", "cost", "solutions", "outputs", "cites_rules", "missing"),
    ),
    "plan": (
        ("goal", "horizon", "actions"),
        ("status", "length", "cost", "outputs", "cites_rules", "missing"),
    ),
}

_LISTS = ("set", "table", "atoms")


@dataclass(frozen=True, slots=True)
class Query:
    command: str  # check, decide, solve or plan
    arguments: dict[str, Any]
    expected: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Case:
    name: str
    span: Span
    note: str | None
    confirmed: bool
    facts: dict[str, object]  # as a file of facts gives them: a case may expect them to be refused
    given: str | None
    queries: tuple[Query, ...]
    error: tuple[str, ...]  # words that an error's message must hold
    data: Mapping[str, Table]  # in place of the policy's tables of those names
    pending: str | None = None  # the question that must settle whether it or the policy is wrong


def beside(policy: str) -> str:
    return os.path.splitext(policy)[0] + SUFFIX


def refuse_misnamed(path: str) -> None:
    """A run that passed over such a file would pass without its cases."""
    if not path.endswith(SUFFIX) and path.lower().endswith(_NEAR_SUFFIXES):
        name = os.path.basename(path).rsplit(".", 2)[0] + SUFFIX
        raise error("file", f"the cases in `{path}` would not be run", advice=f"rename it to `{name}`")


def policy_for(cases: str) -> str:
    stem = cases.removesuffix(SUFFIX)
    return (
        stem + ".srg" if os.path.isfile(stem + ".srg") and not os.path.isfile(stem + ".lp") else stem + ".lp"
    )


def read_cases(path: str, model: Model, budget: Budget) -> list[Case]:
    return parse_cases(read_file(path, MAX_FACTS_BYTES, budget), path, model, budget)


def parse_cases(text: str, path: str, model: Model, budget: Budget) -> list[Case]:
    fields = case_file(text, path, budget)
    reader = _CaseReader(model, fields.get("facts"), fields.get("data"))
    cases: dict[str, Case] = {}
    problems: list[Diagnostic] = []
    for part in fields["cases"].items() if "cases" in fields else ():
        try:
            case = reader.case(part)
            if (first := cases.setdefault(case.name, case)) is not case:
                raise part.error(f"line {first.span.line} already has a case named `{shorten(case.name)}`")
        except LimitError:
            raise
        except PolicyError as problem:
            problems += problem.diagnostics
            if len(problems) >= MAX_PROBLEMS:
                break
    if problems:
        raise PolicyError(*problems)
    return list(cases.values())


def case_file(text: str, path: str, budget: Budget) -> dict[str, Part]:
    """Its `facts`, `data` and `cases`, where it has them."""
    document = Part.parse(text, path, budget)
    fields = {} if document.value is None else document.versioned().fields(_OF_FILE, "a key of a case file")
    return {key: part for key, part in fields.items() if key == "facts" or not part.is_null}


class _CaseReader:
    def __init__(self, model: Model, defaults: Part | None, data: Part | None) -> None:
        self._model = model
        self._outputs = _OutputReader(model)
        self._rules = {rule.name: None for rule in model.rules}
        self._paths = Paths(model.inputs)
        if defaults and not defaults.is_null:
            self._named(defaults).fields(model.inputs, "an input of this policy")
        self._defaults = self._facts(defaults)
        self._tables = self._data(data)

    def case(self, part: Part) -> Case:
        fields = part.fields(CASE_KEYS, "a key of a case")
        if "name" not in fields:
            raise part.error("this case has no `name`")
        words = fields["error"].texts() if "error" in fields else ()
        queries = self._queries(fields)
        if words and any(query.expected for query in queries):
            raise fields["error"].error("a case that expects an error can expect nothing else")
        if not words:
            _check_expectations(part, fields, queries)
        return Case(
            fields["name"].text(),
            part.span,
            fields["note"].text() if "note" in fields else None,
            fields["confirmed"].flag() if "confirmed" in fields else True,
            self._defaults | self._facts(fields.get("facts")),
            fields["given"].text() if "given" in fields else None,
            tuple(queries) or (Query("decide", {}, {}),),
            words,
            self._tables | self._data(fields.get("data")),
            fields["pending"].text() if "pending" in fields else None,
        )

    def _data(self, part: Part | None) -> dict[str, Table]:
        tables, found = self._model.data, {}
        for name, rows in part.fields(tables, "a data table of this policy").items() if part else ():
            declared, read = tables[name], list[Args]()
            for row in rows.items():
                cells = _cells(row, dict(declared.type.columns))
                try:
                    read += read_rows(declared, [cells], self._model.timezone)
                except PolicyError as problem:
                    first = problem.diagnostics[0]
                    raise row.error(
                        first.message.replace(f"`{name}[1]", f"`{name}[{len(read) + 1}]", 1), first.advice
                    ) from None
            try:
                refuse_slips(declared, list(zip(*read, strict=True)))
            except PolicyError as problem:
                raise rows.error(problem.diagnostics[0].message, problem.diagnostics[0].advice) from None
            found[name] = Table(len(declared.type.columns), read)
        return found

    def _named(self, facts: Part) -> Part:
        return replace(facts, value=self._paths.named(facts.value))

    def _facts(self, part: Part | None) -> dict[str, object]:
        inputs = self._model.inputs
        fields = {} if part is None or part.is_null else self._named(part).fields()
        return {n: field.typed(inputs[n].type) if n in inputs else field.value for n, field in fields.items()}

    def _queries(self, fields: dict[str, Part]) -> list[Query]:
        queries = []
        rest = dict(fields)
        if "claim" in fields:
            own = {key: rest.pop(key) for key in (*_OF_CLAIM, "missing") if key in rest}
            queries.append(Query("check", {"claim": fields["claim"].text()}, self._read("check", own)))
        for key in _OF_CLAIM:
            if key in rest:
                raise rest[key].error(f"`{key}` needs a `claim`")
        if expected := self._read("decide", {key: rest[key] for key in _OF_DECIDE if key in rest}):
            queries.append(Query("decide", {}, expected))
        for command, (asking, expecting) in _SEARCHES.items():
            if command in fields:
                own = fields[command].fields((*asking, *expecting), f"a key of `{command}`")
                arguments = self._read(command, {key: own.pop(key) for key in asking if key in own})
                queries.append(Query(command, arguments, self._read(command, own)))
        return queries

    def _read(self, command: str, fields: dict[str, Part]) -> dict[str, Any]:
        values = {key: self._value(command, key, part) for key, part in fields.items()}
        return {key: value for key, value in values.items() if value != {}}

    def _value(self, command: str, key: str, part: Part) -> Any:
        match key:
            case "verdict":
                return part.one_of([verdict.value for verdict in Verdict])
            case "status":
                return part.one_of(_DECIDE_STATUSES if command == "decide" else get_args(Status))
            case "outputs":
                return self._outputs.expectations(part) if command == "decide" else self._outputs.values(part)
            case "cites_rules":
                return _names(part, self._rules, "a rule")
            case "cites_facts" | "missing":
                return _names(part, self._model.inputs, "an input")
            case "vary":
                return part.texts()
            case "limit" | "solutions" | "length":
                return part.integer()
            case "cost":
                return list(map(_cost, [part] if isinstance(part.value, str) else part.items()))
        return part.text()


def _cells(row: Part, columns: dict[str, Type]) -> dict[str, object]:
    """A row is a mapping, or a list in the order of the columns."""
    if isinstance(row.value, Mapping):
        cells = row.fields(columns, "a column of this table")
    elif len(items := row.items()) == len(columns):
        cells = dict(zip(columns, items, strict=True))
    else:
        raise row.error(f"{row.label} must have a cell for each column: {', '.join(columns)}")
    return {name: cell.typed(columns[name]) for name, cell in cells.items()}


def _names(part: Part, known: Collection[str], what: str) -> list[str]:
    for name in (names := part.texts()):
        if name.partition("[")[0] not in known:
            raise part.error(f"`{shorten(name)}` is not {what} of this policy", nearest(name, known))
    return list(names)


def _check_expectations(part: Part, fields: dict[str, Part], queries: list[Query]) -> None:
    if not queries:
        advice = "give it a `claim` and a `verdict`, or `outputs`, `status`, `solve`, `plan` or `error`"
        raise part.error("this case expects nothing", advice)
    for query in queries:
        if query.command == "check" and "verdict" not in query.expected:
            raise fields["claim"].error("this claim has no expected `verdict`")
        if not query.expected:
            raise fields[query.command].error(f"this `{query.command}` expects nothing", "give it a `status`")


class _OutputReader:
    """Reads an output's value as a fact of the same type would be read, so `12.5` is `12.50`."""

    def __init__(self, model: Model) -> None:
        self._outputs = model.outputs
        typed = {name: output for name, output in model.outputs.items() if output.type.kind != "atoms"}
        self._reader = FactReader(replace(model, inputs=typed))

    def expectations(self, part: Part) -> dict[str, dict[str, Any]]:
        """For each output, the keys of its entry in `decide` that the case pins down."""
        fields = part.fields(self._outputs, "an output of this policy")
        return {name: self._expectation(name, field) for name, field in fields.items()}

    def values(self, part: Part) -> dict[str, Any]:
        fields = part.fields(self._outputs, "an output of this policy")
        return {name: self._value(name, field) for name, field in fields.items()}

    def _expectation(self, name: str, part: Part) -> dict[str, Any]:
        if not isinstance(part.value, dict):
            return {"settled": True, "value": self._value(name, part)}
        kind = self._outputs[name].type.kind
        keys = ["certain", "possible"] if kind in _LISTS else ["possible"]
        keys = ["min", "max", "may_be_null"] if kind in NUMERIC else keys
        expectation: dict[str, Any] = {"settled": False}
        for key, field in part.fields([*keys, "settled"], f"a key of an unsettled {kind}").items():
            if key == "settled":
                if field.flag():
                    raise field.error("`settled` can only be false", "write a settled output's value alone")
            elif key == "may_be_null":
                expectation[key] = field.flag()
            elif key == "possible" and kind not in _LISTS:
                expectation[key] = [self._value(name, item) for item in field.items()]
            else:
                expectation[key] = self._value(name, field)
        if not part.value:
            raise part.error(f"nothing is expected of `{name}`", "write its value, or {settled: false}")
        return expectation

    def _value(self, name: str, part: Part) -> Any:
        declared = self._outputs[name].type
        if declared.kind == "atoms":
            return [_arguments(item) for item in part.items()]
        try:
            value = self._reader.read({name: part.typed(declared)}, part.document.budget).get(name)
        except PolicyError as problem:
            raise PolicyError(*(replace(d, span=part.span) for d in problem.diagnostics)) from None
        if value is None and declared.kind in ("bool", *_LISTS):
            raise part.error(f"`{name}` is null, but must be {describe_type(declared)}")
        if isinstance(value, tuple) and any(None in row for row in value):
            raise part.error(f"a row of `{name}` lacks a cell", "an expected row has every column")
        return write_value(declared, value)


def _arguments(atom: Part) -> list[int | str]:
    parts = [atom] if isinstance(atom.value, str) else atom.items()
    is_number = [(text := part.text()).isascii() and text.removeprefix("-").isdigit() for part in parts]
    return [
        p.integer(signed=True) if number else p.text() for p, number in zip(parts, is_number, strict=True)
    ]


def same(expected: Any, actual: Any) -> bool:
    """Lists of members, rows and possible values have no order."""
    if isinstance(expected, list) and isinstance(actual, list):
        return set(map(json.dumps, expected)) == set(map(json.dumps, actual))
    return bool(expected == actual)


def written(output: dict[str, Any]) -> Any:
    """An entry of `decide`, or an expectation, as a case file spells it."""
    if output["settled"]:
        return output["value"]
    extent = {key: value for key, value in output.items() if key not in ("settled", "missing", "more")}
    return extent or {"settled": False}


def _cost(part: Part) -> int | str:
    if isinstance(part.value, str) and re.fullmatch(
        r"-?[0-9]{1,99}(\.[0-9]{1,99}|/[1-9][0-9]{0,99})", part.value
    ):
        return write_cost(within_limit(Fraction(part.value)))
    return part.integer(signed=True)
