"""Writes a decision model as a policy: its inputs, and each decision as outputs and their rules."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache

from asp_policy._base.errors import nearest
from asp_policy._base.limits import Budget
from asp_policy._decisions.definitions import (
    SCALARS,
    Column,
    Context,
    DataType,
    Decision,
    Definitions,
    Expression,
    Invocation,
    Logic,
    Table,
    Untranslatable,
    located,
)
from asp_policy._decisions.feel import Evaluator, Locals, Parser, field_of, path_in
from asp_policy._decisions.rules import ALWAYS, NEVER, Rules, all_of, unless
from asp_policy._decisions.tables import TableWriter
from asp_policy._decisions.values import NULL, Input, Value, alike, held_by, variable
from asp_policy._syntax.spelling import show
from asp_policy._syntax.writing import fresh, property_lines, quoted, snake_case

_MOST_REFUSALS = 20

Path = tuple[str, ...]


class _Abandoned(Exception):
    """A decision is given up, for reasons that are recorded already."""


def converted(definitions: Definitions, budget: Budget) -> Conversion:
    """A later use can tell an input's type, its members or that it may be null. Then all is written again."""
    parser, inputs = Parser(_names_in(definitions)), dict[Path, Input]()
    warnings = list(definitions.warnings)
    while True:
        conversion = Conversion(replace(definitions, warnings=list(warnings)), parser, inputs, budget)
        if not conversion.write_decisions():
            return conversion


def _parts(logic: Logic) -> Iterator[Logic]:
    yield logic
    inner = [part for _, part in logic.entries] if isinstance(logic, Context) else []
    for part in logic.arguments.values() if isinstance(logic, Invocation) else inner:
        yield from _parts(part)


def _names_in(definitions: Definitions) -> set[str]:
    names, types = {*definitions.inputs, *definitions.functions}, list(definitions.inputs.values())
    logics = [decision.logic for decision in definitions.decisions]
    for decision in definitions.decisions:
        names.update([decision.name, *decision.aliases])
    for function in definitions.functions.values():
        names.update(function.parameters)
        logics.append(function.logic)
    for logic in (part for whole in logics for part in _parts(whole)):
        if isinstance(logic, Context):
            names.update(name for name, _ in logic.entries)
        elif isinstance(logic, Table):
            names.update(column.name for column in logic.outputs)
    seen = set()
    for declared in types:  # which grows as it is read
        if id(declared) not in seen:
            seen.add(id(declared))
            names.update(declared.fields)
            types += declared.fields.values()
    # A column may read a name with spaces that nothing declares.
    for table in (logic for logic in logics if isinstance(logic, Table)):
        texts = (column.expression.text for column in table.inputs)
        names.update(t for t in texts if re.fullmatch(r"(?:(?!(?:and|or|in|if|between) )\w+ )+\w+", t))
    return names


def _scalar(kind: str) -> str:
    return "number" if kind == "int" else kind


class Conversion:
    def __init__(
        self, definitions: Definitions, parser: Parser, inputs: dict[Path, Input], budget: Budget
    ) -> None:
        self.definitions, self.inputs, self.rules = definitions, inputs, Rules(budget)
        self.warn = definitions.warn
        self.outputs: dict[str, str] = {}  # by the source's name
        self.refusals: list[Untranslatable] = []
        self.omitted: dict[str, str] = {}  # by decision, why
        self.refuses_inputs = False
        self._parser = parser
        self._declarations: list[str] = []
        self._lines: list[str] = []
        self.rule_names: list[str] = []
        self._decided: dict[Decision, Value | None] = {}  # None while it is worked on, and if it failed
        self._calling: list[str] = []
        self._place = ""
        self._refused_before = 0
        self._restricted: set[tuple[str, str]] = set()
        self._names = {
            one: fresh(snake_case(one.name), self.rules.predicates) for one in definitions.decisions
        }
        self._part = cache(lambda *names: fresh(snake_case(" ".join(names).strip()), self.rules.predicates))
        for one in definitions.decisions:  # outputs have the first call on names
            for column in one.logic.outputs if isinstance(one.logic, Table) and one.logic.outputs[1:] else ():
                self._part(self._prefix(one), column.name)
        self._facts: dict[str, Value | Untranslatable] = {}
        self._read: dict[Path, tuple[object, ...]] = {}  # what was known of each input when it was read
        self._roots: dict[str, Callable[[], Value]] = {}
        self._declare_names()

    # Names

    def _prefix(self, decision: Decision) -> str:
        return self._names[decision] * decision.prefixes_outputs

    def _declare_names(self) -> None:
        definitions, roots = self.definitions, self._roots
        for one in definitions.decisions:
            roots[one.name] = lambda one=one: self._decision(one)  # type: ignore[misc]
        self._declared = dict(definitions.inputs)
        for one in definitions.decisions:  # as Camunda does, which also lets a table read undeclared facts
            for alias in one.aliases:
                roots.setdefault(alias, roots[one.name])
        for one in definitions.decisions:
            for column in one.logic.outputs if isinstance(one.logic, Table) else ():
                assert isinstance(one.logic, Table)
                whole, name = roots[one.name], column.name
                if all(name != other.expression.text for other in one.logic.inputs):
                    part = lambda whole=whole, name=name: field_of(whole(), name)  # noqa: E731
                    roots.setdefault(name, part if one.logic.outputs[1:] else whole)
        for table in (one.logic for one in definitions.decisions if isinstance(one.logic, Table)):
            for column in table.inputs:
                with suppress(Untranslatable):
                    path = path_in(self._parser.parse(column.expression.text))
                    if path and path[0] not in roots and path[0] not in definitions.inputs:
                        _insert(self._declared, path, DataType(column.type.kind))

    def _input(self, path: Path, declared: DataType) -> Value | Untranslatable:
        self.rules.budget.check()
        spelt = ".".join(path)
        if declared.is_list or declared.kind not in ("", "record", *SCALARS.values()):
            kind = "a list" if declared.is_list else f"of the type `{declared.kind}`"
            return Untranslatable(f"the input `{spelt}` is {kind}, which is not supported")
        if declared.kind == "record":
            fields = {name: self._input((*path, name), part) for name, part in declared.fields.items()}
            return Value("record", fields=fields)
        one = self.inputs.setdefault(path, Input(path, declared.kind))
        # Facts under the source's names must not be mistaken for facts under the policy's.
        while (name := fresh(snake_case(" ".join(path)), self.rules.predicates)) in self._declared:
            if path == (name,):
                break
        one.name, self._read[path] = name, (one.kind, one.members, one.optional)
        like = Value(_scalar(one.kind), total=not one.optional, members=one.members, input=one)
        value = held_by(name, replace(like, fractional=one.kind == "number"))
        with self.collecting(), located(f"the input {spelt}"):
            self.restrict(value, declared.allowed, name, "")
        return value

    def named(self, name: str) -> Value:
        if name in self._facts:
            return field_of(Value("record", fields=self._facts), name)
        if name not in self._roots:
            advice = nearest(name, [*self._facts, *self._roots])
            raise Untranslatable(f"`{name}` is neither an input nor a decision", advice)
        return self._roots[name]()

    # Refusals

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Goes on after a refusal, so that one run names many."""
        try:
            yield
        except Untranslatable as refusal:
            if len(self.refusals) < self._refused_before + _MOST_REFUSALS:
                self.refusals.append(refusal)

    def stop_if_refused(self) -> None:
        if len(self.refusals) > self._refused_before:
            raise _Abandoned

    def never_equal(self, value: Value, text: str) -> None:
        message = f"{self._place}: `{value.predicate}` can never be {show(text)}"
        self.warn("not-allowed", message, nearest(text, value.members or ()))

    # Expressions

    def value_of(self, expression: Expression, scope: Locals) -> Value:
        self._place = expression.place
        with located(expression.place):
            return Evaluator(self, scope).value(self._parser.parse(expression.text))

    def passing(self, value: Value, tests: Expression, scope: Locals) -> Value:
        self._place = tests.place
        with located(tests.place):
            return Evaluator(self, scope).passes(value, self._parser.parse(tests.text, "tests"))

    def listed(self, allowed: str) -> list[Value] | None:
        """The allowed values, if they are given one by one."""
        tests = self._parser.parse(allowed, "tests").children if allowed not in ("", "-") else []
        if not tests or any(t.data not in ("string", "number", "negative", "true", "false") for t in tests):
            return None
        return [Evaluator(self, {}).value(test) for test in tests]

    def restrict(self, value: Value, allowed: str, name: str, place: str) -> None:
        """A case in which the value is not allowed gets no result."""
        if allowed in ("", "-") or (value.predicate, allowed) in self._restricted:
            return
        is_global = (
            self.rules.reached is ALWAYS
        )  # a call that may not be made says nothing of an input's type
        if is_global and value.predicate:
            self._restricted.add((value.predicate, allowed))
        listed, one = self.listed(allowed), value.input if is_global else None
        if one and listed and alike([value, *listed], "the list of allowed values")[0] == "string":
            texts = list(dict.fromkeys(v.constant for v in listed))
            if not (common := tuple(text for text in one.members or texts if text in texts)):
                raise Untranslatable(f"no value of `{name}` is allowed everywhere")
            one.members = common
            return
        heading, sentence = self.rules.heading, f"{name} must be {allowed}."
        self.rules.begin(f"{name}_allowed", sentence, place, kind="domain" if one else "rule")
        if not (listed and value.kind == "bool" and len(listed) > 1):
            self.rules.add(
                "", all_of(value.present, self.passing(value, Expression(allowed, place), {}).being(False))
            )
        self.rules.resume(heading)

    def subject(self, column: Column, scope: Locals, table: str) -> Value:
        """What a column tests. If that is computed, it is computed once."""
        place, text = column.expression.place, column.expression.text
        name = f"{table}_{snake_case(column.name)}"[:60]
        self.rules.begin(name, f"{column.name} is {text}.", place)
        value = self.value_of(column.expression, scope)
        with located(place):
            if not value.kind and value.input and column.type.kind in SCALARS.values():
                value.input.kind = column.type.kind
            if not value.predicate and value.kind not in ("bool", "record", "null"):
                value = self._define(fresh(name, self.rules.predicates), value, place)
            self.restrict(value, column.type.allowed, value.predicate or name, place)
        return value

    def invoked(self, name: str, listed: list[Value], named: dict[str, Value]) -> Value | None:
        if (function := self.definitions.functions.get(name)) is None:
            return None
        if name in self._calling:
            raise Untranslatable(f"`{name}` calls itself")
        parameters = function.parameters
        if not named.keys() <= parameters.keys() or len(listed) != (0 if named else len(parameters)):
            raise Untranslatable(f"`{name}` takes {', '.join(parameters) or 'no arguments'}")
        scope = dict.fromkeys(parameters, NULL) | dict(zip(parameters, listed, strict=False)) | named
        self._calling.append(name)
        try:
            for parameter, declared in parameters.items():
                self._check_type(scope[parameter], declared, parameter)
                self.restrict(
                    scope[parameter], declared.allowed, snake_case(f"{name} {parameter}"), self._place
                )
            return self._evaluated(function.logic, scope, snake_case(name), is_own=False)
        finally:
            self._calling.pop()

    def _check_type(self, value: Value, declared: DataType, name: str) -> None:
        kind = _scalar(declared.kind)
        if kind in SCALARS.values() and not declared.is_list and value.kind not in (kind, "", "null", "list"):
            raise Untranslatable(f"`{name}` is declared as {Value(kind).noun}, but is {value.noun}")

    def _evaluated(
        self, logic: Logic, scope: Locals, name: str, is_own: bool, prefix: str | None = None
    ) -> Value:
        """`is_own` says that `name` is reserved for this value."""
        match logic:
            case Expression():
                return self.value_of(logic, scope)
            case Table():
                heading, own = self.rules.heading, name if is_own else fresh(name, self.rules.predicates)
                start = own if prefix is None else prefix
                with located(logic.place):
                    value = TableWriter(self, logic, scope, own, lambda part: self._part(start, part)).write()
                self.rules.resume(heading)
                return value
            case Context(entries):
                fields: dict[str, Value] = {}
                for key, part in entries:
                    value = self._evaluated(
                        part, {**scope, **fields}, snake_case(f"{name} {key or 'result'} table"), False
                    )
                    if not key:
                        return value
                    fields[key] = value
                return Value("record", fields=fields)
            case Invocation(function, arguments, place):
                given = {key: self._evaluated(part, scope, name, False) for key, part in arguments.items()}
                with located(place):
                    if (result := self.invoked(function, [], given)) is None:
                        raise Untranslatable(f"`{function}` is not a business knowledge model in this file")
                return result
        raise logic

    # Decisions

    def write_decisions(self) -> bool:
        """Whether that taught something new about the inputs."""
        self._facts |= {name: self._input((name,), declared) for name, declared in self._declared.items()}
        self._lines, self.rule_names = self.rules.lines, self.rules.names
        self.refuses_inputs = bool(self.refusals)
        for decision in self.definitions.decisions:
            with suppress(_Abandoned):
                self._decision(decision)
        return any(self._read[path] != (i.kind, i.members, i.optional) for path, i in self.inputs.items())

    def _decision(self, decision: Decision) -> Value:
        if decision not in self._decided:
            self._decided[decision] = None
            rules = self.rules
            outer = rules.lines, rules.names, rules.heading, self._refused_before, self._calling, self._place
            rules.lines, rules.names, self._calling, self._refused_before = [], [], [], len(self.refusals)
            reached, rules.reached = rules.reached, ALWAYS
            rules.forget_helpers()
            declared: list[tuple[str, str, str]] = []
            restricted = set(self._restricted)
            with suppress(_Abandoned), self.collecting(), located(decision.place):
                self._decided[decision] = self._written(decision, declared)
                self._lines += rules.lines
                self.rule_names += rules.names
                for source, name, kind in declared:
                    self.outputs[source] = name
                    self._declarations.append(f"%@ output {name}: {kind} {quoted(source)}")
                    self._declarations += property_lines("context", decision.description)
            if self._decided[decision] is None:
                self.omitted[decision.name], self._restricted = self.refusals[-1].reason, restricted
            rules.lines, rules.names, heading, self._refused_before, self._calling, self._place = outer
            rules.reached = reached
            rules.resume(heading)
            rules.forget_helpers()
        if (value := self._decided[decision]) is not None:
            return value
        if decision.name in self.omitted:
            raise _Abandoned
        raise Untranslatable(f"`{decision.name}` depends on itself")

    def _written(self, decision: Decision, declared: list[tuple[str, str, str]]) -> Value:
        name, logic = self._names[decision], decision.logic
        sentence = f"{decision.name} is {logic.text}." if isinstance(logic, Expression) else decision.name
        self.rules.begin(name, sentence, decision.place)
        value = self._evaluated(logic, {}, name, True, self._prefix(decision))

        def published(value: Value, name: str, prefix: str, source: str, stated: DataType) -> Value:
            if value.kind == "record":
                fields = {}
                for key in value.fields:
                    own, whole = self._part(prefix, key), f"{source}.{key}" if prefix else key
                    fields[key] = published(
                        field_of(value, key), own, own, whole, stated.fields.get(key, DataType())
                    )
                return Value("record", fields=fields)
            if not value.kind and value.input and stated.kind in SCALARS.values():
                value.input.kind = stated.kind
            self._check_type(value, stated, source)
            if value.predicate != name:
                value = self._define(name, value, decision.place)
                self.restrict(value, stated.allowed * (value.kind != "list"), name, decision.place)
            is_count = isinstance(logic, Table) and logic.hit_policy == "collect count"
            declared.append((source, name, "int" if is_count else _spelt_type(value, stated.kind)))
            return value

        return published(value, name, self._prefix(decision), decision.name, decision.type)

    def _define(self, name: str, value: Value, place: str) -> Value:
        rules = self.rules
        if not value.kind:
            raise Untranslatable(f"nothing tells the type of the input `{value.predicate}`")
        if value.kind == "list":
            cells = ", ".join(map(variable, value.fields))
            rules.add(f"{name}({cells})", f"{value.predicate}({cells})")
            return replace(value, predicate=name)
        if value.kind == "bool":
            written = rules.add(name, value.being(True))
        else:
            written = sum(rules.add(f"{name}({case.term})", case.when) for case in value.cases)
        if not written:
            rules.declare(f"% No case derives {name}.\n#defined {name}/{int(value.kind != 'bool')}.")
        if value.kind == "bool" and unless(value.present) is not NEVER:
            heading = rules.heading
            rules.begin(f"{name}_has_value", "A result that is true or false cannot be null.", place)
            rules.add("", unless(value.present))
            rules.resume(heading)
        return held_by(name, replace(value, input=None, fractional=False))

    # The text

    def text(self, name: str, file: str) -> str:
        lines = [f"%@ policy {name} {quoted(self.definitions.title)}".removesuffix(' ""')]
        lines += property_lines("source", file)
        lines += property_lines("context", f"Not imported: {', '.join(self.omitted)}." * bool(self.omitted))
        lines.append("")
        for path, one in self.inputs.items():
            spelt = ".".join(path)
            kind = "optional " * one.optional + _spelt_type(Value(one.kind, members=one.members), one.kind)
            if any("." in key for key in path):
                self.warn(
                    "renamed", f"a key of the facts cannot hold a dot, so give `{spelt}` as `{one.name}`"
                )
            elif spelt != one.name:
                kind += f" from {show(spelt)}"
            question = self.definitions.questions.get(spelt) or f"What is {spelt}?"
            lines.append(f"%@ input {one.name}: {kind} {quoted(question)}")
        return "\n".join([*lines, *self._declarations, *self._lines]) + "\n"


def _insert(fields: dict[str, DataType], path: Path, declared: DataType) -> None:
    if path[1:]:
        inner = dict(fields.get(path[0], DataType()).fields)
        _insert(inner, path[1:], declared)
        fields[path[0]] = DataType("record", fields=inner)
    else:
        fields.setdefault(path[0], declared)


def _spelt_type(value: Value, stated: str = "") -> str:
    if value.kind == "list":
        columns = ((name, one) for name, one in value.fields.items() if isinstance(one, Value))
        return (
            f"table({', '.join(f'{n}: ' + 'optional ' * (not v.total) + _spelt_type(v) for n, v in columns)})"
        )
    if value.members:
        return f"enum({', '.join(map(show, value.members))})"
    if value.kind in ("null", ""):
        return stated if stated in SCALARS.values() and stated != "bool" else "string"
    return value.kind
