"""One function from a user's complete facts to a verdict or the outputs, with their checks written in line.

It knows the plainest spelling of each type, and hands any other to that type's reader. It returns None,
or raises, wherever the general path is needed, and that path then says what is wrong.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import partial
from operator import itemgetter
from typing import Any, TypeAlias

from asp_policy._backends.python import ExpressionWriter, Function
from asp_policy._base.limits import Budget, collector_paused
from asp_policy._circuit.circuit import Undecidable
from asp_policy._ground.relations import Text, Value
from asp_policy._model.facts import number_range, scalar_reader
from asp_policy._model.model import Model, Type, identity
from asp_policy._model.paths import Paths
from asp_policy._model.slots import LENGTH, Slot, none_number
from asp_policy._model.values import EPOCH
from asp_policy._model.verdicts import Verdict
from asp_policy._reason.output_code import OutputWriter
from asp_policy._reason.problem import Problem

Entry: TypeAlias = Callable[[Any], Any]


@collector_paused()
def verdict_entry(model: Model, problem: Problem, shape: Mapping[str, range], budget: Budget) -> Entry:
    """`shape` has the lengths that each table may have."""
    source = Function("facts")
    _Reading(model, problem, source).facts(shape)
    world, holds = ExpressionWriter(problem.circuit, source, budget, exact=True).write(
        [problem.world, problem.holds]
    )
    valid, invalid = map(source.constant, (Verdict.VALID, Verdict.INVALID))
    source.add(f"if {holds}: return {valid}", f"if {world}: return {invalid}")
    return source.function()


@collector_paused()
def decide_entry(
    model: Model,
    problem: Problem,
    shape: Mapping[str, range],
    settled: Callable[..., object],
    given: str | None,
    budget: Budget,
) -> Entry:
    """It calls `settled` with `given`, the policy's identity and the outputs."""
    source = Function("facts")
    reading = _Reading(model, problem, source)
    reading.facts(shape)
    rows = [row for some in problem.rows.values() for row in some]
    if any(row.many for row in rows):
        raise Undecidable("has an output with no end of atoms")
    if any(_has_text(row.args) for row in rows):
        reading.texts_once()
    keys = [problem.world, *problem.output_roots]
    texts = ExpressionWriter(problem.circuit, source, budget, exact=True).write(keys)
    source.add(f"if not {texts[0]}: return")
    writer = OutputWriter(source, dict(zip(keys, texts, strict=True)))
    constant, outputs = source.constant, []
    for at, (name, some) in enumerate(problem.rows.items()):
        budget.check()
        writer.write(f"o{at}", model.outputs[name].type, some)
        outputs.append(f"{constant(name)}:{{{constant('settled')}:True,{constant('value')}:o{at}}}")
    arguments = f"{constant(given)},{constant(identity(model))}.copy(),{{{','.join(outputs)}}}"
    source.add(f"return {constant(settled)}({arguments})")
    return source.function()


def _has_text(value: Value) -> bool:
    return type(value) is Text or (type(value) is tuple and any(map(_has_text, value)))


def by_shape(tables: Sequence[str], entries: Mapping[Any, Entry], shared: Callable[[Any], Entry]) -> Entry:
    """Picks among entries by the tables' lengths. `shared` finds that for lengths which `entries` lacks."""
    source = Function("facts")
    lengths = "".join(f"len(facts[{source.constant(name)}])," for name in tables)
    entry = f"{source.constant(entries.get)}(lengths := ({lengths})) or {source.constant(shared)}(lengths)"
    source.add("if type(facts) is dict:", f" return ({entry})(facts)")
    return source.function()


def by_paths(paths: Paths, entry: Entry) -> Entry:
    """Takes the caller's own object too."""
    named = paths.named
    return lambda facts: entry(named(facts))


class _Reading:
    def __init__(self, model: Model, problem: Problem, source: Function) -> None:
        self._model = model
        self._problem = problem
        self._source = source
        self._spare = 0
        self._tools: dict[object, str] = {}
        self._texts = False

    def facts(self, shape: Mapping[str, range]) -> None:
        inputs, source = self._model.inputs, self._source
        targets = [self._target(Slot(name)) for name in inputs]
        self._fields("facts", tuple(inputs), targets)
        for target, (name, declared) in zip(targets, inputs.items(), strict=True):
            if declared.type.kind == "table":
                self._table(target, name, declared.type, shape[name])
            elif declared.type.kind == "set":
                members = self._tool(("set", name), partial(_set_reader, name, declared.type))
                source.add(f"if type({target}) is not list: return", f"{target} = {members}({target})")
                for slot, node in self._problem.variables.items():
                    if slot.name == name:
                        source.add(f"v{node} = {source.constant(slot.part)} in {target}")
            else:
                self._scalar(target, name, declared.type)

    def _target(self, slot: Slot) -> str:
        if node := self._problem.variables.get(slot):
            return f"v{node}"
        self._spare += 1
        return f"u{self._spare}"

    def _tool(self, key: object, make: Callable[[], object]) -> str:
        if key not in self._tools:
            self._tools[key] = self._source.constant(make())
        return self._tools[key]

    def _fields(self, record: str, names: tuple[str, ...], targets: list[str]) -> None:
        """With as many keys as there are names, and each name among them, there is no other key."""
        self._source.add(f"if type({record}) is not dict or len({record}) != {len(names)}: return")
        if len(names) > 4:
            self._source.unpack(targets, f"{self._tool(names, lambda: itemgetter(*names))}({record})")
        else:
            for name, target in zip(names, targets, strict=True):
                self._source.add(f"{target} = {record}[{self._source.constant(name)}]")

    def _table(self, table: str, name: str, declared: Type, lengths: range) -> None:
        source, length, variables = self._source, self._target(Slot(LENGTH, name)), self._problem.variables
        fits = f"{lengths[0]} <= ({length} := len({table})) <= {lengths[-1]}"
        source.add(f"if type({table}) is not list or not {fits}: return")
        if any(kind.kind == "string" for _, kind in declared.columns):
            self.texts_once()
        resting = self._problem.resting()
        for row in range(lengths[-1]):
            slots = [Slot(name, (row, at)) for at in range(len(declared.columns))]
            if row < lengths[0]:
                self._row(f"{table}[{row}]", slots, declared)
                continue
            with source.block(f"if {length} > {row}:"):
                self._row(f"{table}[{row}]", slots, declared)
            # Nothing rests on the cells of an absent row, but the code may compute with them.
            if nodes := [variables[slot] for slot in slots if slot in variables]:
                with source.block("else:"):
                    source.add(*(f"v{node} = {source.number(resting[node])}" for node in nodes))

    def _row(self, row: str, slots: list[Slot], declared: Type) -> None:
        targets = list(map(self._target, slots))
        self._source.add(f"row = {row}")
        self._fields("row", tuple(column for column, _ in declared.columns), targets)
        for target, (column, kind) in zip(targets, declared.columns, strict=True):
            self._scalar(target, column, kind)

    def _scalar(self, x: str, name: str, declared: Type) -> None:
        source, kind = self._source, declared.kind
        if declared.optional:
            if kind == "string":
                self.texts_once()
            with source.block(f"if {x} is not None:"):
                self._scalar(x, name, replace(declared, optional=False))
            source.add(f"else: {x} = {source.number(none_number(declared))}")
            return
        read = self._tool((name, declared), lambda: scalar_reader(name, declared, self._model.timezone))
        if kind == "bool":
            source.add(f"if {x} is not True and {x} is not False: {x} = {read}({x})")
        elif kind == "enum":
            numbers = self._tool(declared, lambda: {m: at for at, m in enumerate(declared.members)})
            source.add(f"{x} = {numbers}[{x} if type({x}) is str and {x} in {numbers} else {read}({x})]")
        elif kind == "string":
            self.texts_once()
            source.add(f"{x} = texts.setdefault({read}({x}), len(texts))")
        elif kind in ("datetime", "rational"):
            source.add(f"{x} = {read}({x})")
        else:
            (self._date if kind == "date" else self._amount)(x, declared, read)
            low, high = map(source.number, number_range(declared))
            source.add(f"if {x} < {low} or {x} > {high}: return")

    def texts_once(self) -> None:
        if not self._texts:
            self._source.add(f"texts = {self._source.constant(self._problem.strings)}.copy()")
            self._texts = True

    def _date(self, x: str, declared: Type, read: str) -> None:
        dash, parse = self._source.constant("-"), self._tool(date, lambda: date.fromisoformat)
        self._source.add(
            f"if type({x}) is str and len({x}) == 10 and {x}[4] == {dash} == {x}[7]:",
            f" {x} = {parse}({x}).toordinal() - {EPOCH.toordinal()}",
            f"else: {x} = {read}({x})",
        )

    def _amount(self, x: str, declared: Type, read: str) -> None:
        source, scale = self._source, declared.scale
        if not scale:
            source.add(f"if type({x}) is not int: {x} = {read}({x})")
            return
        unit, point, nothing = source.number(10**scale), source.constant("."), source.constant("")
        source.add(
            f"if type({x}) is int: {x} *= {unit}",
            f"elif type({x}) is str and {scale} < len({x}) < 20 and {x}[{-scale - 1}] == {point}"
            f" and (digits := {x}.replace({point}, {nothing}, 1)).isdecimal(): {x} = int(digits)",
        )
        if scale < 7:  # as in the reader: with at most 15 digits, only one decimal gives this float
            source.add(
                f"elif type({x}) is float and -1e8 < {x} < 1e8"
                f" and (units := round({x} * {unit})) / {unit} == {x}: {x} = units"
            )
        source.add(
            f"elif type({x}) is {source.constant(Decimal)} and len(digits := str({x})) < 20"
            f" and len((parts := digits.partition({point}))[2]) <= {scale}"
            f" and (digits := parts[0] + parts[2]).isdecimal():"
            f" {x} = int(digits) * 10 ** ({scale} - len(parts[2]))",
            f"else: {x} = {read}({x})",
        )


def _set_reader(name: str, declared: Type) -> Callable[[list[object]], set[object]]:
    read = scalar_reader(name, declared.member_type, None)
    return lambda items: set(map(read, items))
