"""Two policies as one model, over the inputs of both, in types that hold the values of both.

A predicate that both define by the same statements, all the way down, is there once. So whatever an edit
leaves alone is equal by construction, even where it involves a table or a choice.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypeVar

from asp_policy._base.errors import Span
from asp_policy._base.graphs import reachable
from asp_policy._base.limits import Budget
from asp_policy._model.model import AMOUNTS, NONE, NULL, Declaration, Model, Rule, Type, Value, presence
from asp_policy._model.rewriting import (
    PROBE,
    applying,
    bounds_apart,
    derived,
    normal_form,
    predicates_in,
    renamed,
)
from asp_policy._model.values import write_value
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Constant,
    Literal,
    Operation,
    Signature,
    Statement,
    Term,
    Variable,
)

_T = TypeVar("_T")

OLD, NEW, BOTH = "old", "new", "both"
OUT = "#out"  # an output of each side: its types or its `domain` constraints rule the case out


def common_type(a: Type, b: Type) -> Type | None:
    """The narrowest type that holds the values of both, and the columns of both. None if there is none."""
    if (a.kind != b.kind and not {a.kind, b.kind} <= AMOUNTS) or len({a.currency, b.currency} - {None}) > 1:
        return None
    if a.element != b.element or any(a.symbol(m) != b.symbol(m) for m in {*a.members} & {*b.members}):
        return None
    columns = dict(a.columns)
    for name, column in b.columns:
        if (both := common_type(columns.get(name, column), column)) is None:
            return None
        columns[name] = both
    common = replace(
        max(a, b, key=_fineness),
        members=tuple(dict.fromkeys(a.members + b.members)),
        quoted=tuple(dict.fromkeys(a.quoted + b.quoted)),
        columns=tuple(columns.items()),
        optional=a.optional or b.optional,
    )
    lows = [common.as_cell(side.as_number(side.low)) for side in (a, b) if side.low is not None]
    highs = [common.as_cell(side.as_number(side.high)) for side in (a, b) if side.high is not None]
    return replace(common, low=min(lows) if lows[1:] else None, high=max(highs) if highs[1:] else None)


def common_output(a: Type, b: Type) -> Type | None:
    return common_type(a, b) if dict(a.columns).keys() == dict(b.columns).keys() else None


def _fineness(declared: Type) -> tuple[bool, int, bool]:
    return declared.kind == "rational", declared.scale, declared.kind == "decimal"


def cell_types(declared: Type) -> dict[str, Type]:
    return dict(declared.columns) or ({} if declared.kind == "bool" else {"": declared})


def _whole(name: str, common: Type) -> Atom:
    row = [Variable("R")] if common.columns else []
    return Atom(name, (*row, *(Variable(f"V{cell}") for cell in cell_types(common))))


def _bridge(name: str, own: Type, common: Type) -> tuple[tuple[Term, ...], Atom] | None:
    """The arguments that one policy's rules see, for an atom of the common type. None if they are its own."""
    whole = _whole(name, common)
    args = (*whole.args[: bool(common.columns)], *(Variable(f"V{cell}") for cell in cell_types(own)))
    return None if args == whole.args else (args, whole)


def _misfits(name: str, own: Type, common: Type) -> Iterator[tuple[Literal, ...]]:
    """Bodies that hold where a value of the common type is not of the policy's own."""
    if common.optional and not own.optional:
        yield (replace(presence(name), negations=1),)
    whole, cells = _whole(name, common), cell_types(common)
    for cell, kind in cell_types(own).items():
        wide, value = cells[cell], Variable(f"V{cell}")
        present = [Comparison((value, Constant(NULL)), ("!=",))] if cell and wide.optional else []
        tests: list[tuple[Term, str, Any]] = [
            (value, "=", wide.symbol(m)) for m in wide.members if m not in kind.members
        ]
        for op, end, widest in ("<", kind.low, wide.low), (">", kind.high, wide.high):
            if end is not None and wide.as_cell(kind.as_number(end)) != widest:
                tests.append((value, op, kind.as_number(end)))
        if _fineness(kind)[:2] < _fineness(wide)[:2]:
            tests.append((Operation("\\", (value, Constant(kind.as_number(1)))), "!=", 0))
        for term, op, constant in tests:
            yield whole, *present, Comparison((term, Constant(constant)), (op,))
        if present and not kind.optional:
            yield whole, Comparison((value, Constant(NULL)), ("=",))


def common_json(value: Value, common: Type, sides: list[Type]) -> Any:
    """A fact as JSON, with no more decimal places than it needs for every side to read it."""
    if isinstance(value, tuple) and common.columns:
        columns = [dict(side.columns) for side in sides]
        return [
            {
                name: common_json(cell, kind, [side[name] for side in columns if name in side])
                for (name, kind), cell in zip(common.columns, row, strict=True)
                if cell is not None
            }
            for row in value
        ]
    coarse = min(sides, key=_fineness)
    if (
        common.kind in AMOUNTS
        and value is not NONE
        and type(cell := coarse.as_cell(common.as_number(value))) is int
    ):
        return write_value(coarse, cell)
    return write_value(common, value)


class ColumnOrder:
    """Takes the arguments of an output's atoms from one policy's order to the common one, and back."""

    def __init__(self, own: Type, common: Type) -> None:
        places = list(map(list(cell_types(own)).index, cell_types(common)))
        self._places = None if places == sorted(places) else places

    def common(self, args: tuple[_T, ...]) -> tuple[_T, ...]:
        return tuple([args[at] for at in self._places]) if self._places else args

    def own(self, args: tuple[_T, ...]) -> tuple[_T, ...]:
        return tuple([args[self._places.index(at)] for at in range(len(args))]) if self._places else args


def has_same_table(name: str, old: Model, new: Model) -> bool:
    if name not in old.data or name not in new.data or old.data[name].type != new.data[name].type:
        return False
    one, other = old.filled.get(name), new.filled.get(name)
    return one is other or (one is not None and other is not None and one.checksum == other.checksum)


def tagged(name: str, side: str) -> str:
    return f"{name}#{side}"


class Pairing:
    """The models' inputs of one name must have a common type."""

    def __init__(self, old: Model, new: Model, budget: Budget) -> None:
        self._models = {OLD: old, NEW: new}
        self._budget = budget
        self._inputs = {**old.inputs, **new.inputs}
        for name in old.inputs.keys() & new.inputs.keys():
            common = common_type(old.inputs[name].type, new.inputs[name].type)
            assert common is not None
            arity = len(common.columns) + (common.kind != "bool")
            self._inputs[name] = replace(new.inputs[name], type=common, predicates=((name, arity),))
        self._bridges = {
            side: {
                declared.predicates[0]: found
                for name, declared in model.inputs.items()
                if (found := _bridge(name, declared.type, self._inputs[name].type))
            }
            for side, model in self._models.items()
        }
        # A data table is there once if both declare it alike and have the same rows, and else once for each.
        self._same_data = {name for name in old.data if has_same_table(name, old, new)}
        self._statements = {side: dict(self._worded(model)) for side, model in self._models.items()}
        self._apart = self._differing()
        self._rules: dict[tuple[str, Rule], int] = {}
        statements = tuple(item for side in self._models for item in self._side(side))
        self.owners = [owner for owner, _ in self._rules]  # the side of each of the model's rules
        tables = [
            (self._name(item.predicates[0], side), item, model)
            for side, model in self._models.items()
            for item in model.data.values()
        ]
        self.model = replace(
            new,
            inputs=self._inputs,
            outputs={item.name: item for side in self._models for item in self._outputs(side)},
            rules=tuple(rule for _, rule in self._rules),
            statements=statements,
            columns={},
            data={
                own: replace(item, name=own, predicates=((own, item.predicates[0][1]),))
                for own, item, _ in tables
            },
            filled={own: model.filled[item.name] for own, item, model in tables if item.name in model.filled},
        )

    def _worded(self, model: Model) -> Iterator[tuple[object, Statement]]:
        for whole in model.statements:
            self._budget.check()
            rule = None if whole.rule is None else model.rules[whole.rule]
            role = rule is not None and rule.kind == "domain", rule is not None and rule.name == PROBE
            for statement in bounds_apart(whole):
                yield (normal_form(statement), role), statement

    def _differing(self) -> set[Signature]:
        """The predicates that may not mean the same on both sides."""
        old, new = self._models.values()
        seeds = {p for side in self._bridges.values() for p in side}
        seeds |= {d.predicates[0] for d in old.inputs.values()} ^ {
            d.predicates[0] for d in new.inputs.values()
        }
        seeds |= {
            d.predicates[0] for m in (old, new) for d in m.data.values() if d.name not in self._same_data
        }
        # An output's type can put its rules at fault, on one side alone.
        typed = [{(p, d.type) for d in m.outputs.values() for p in d.predicates} for m in (old, new)]
        seeds.update(p for p, kind in typed[0] ^ typed[1] if kind.kind not in ("bool", "atoms"))
        readers: dict[Signature, list[Signature]] = defaultdict(list)
        for statements in self._statements.values():
            for key, statement in statements.items():
                self._budget.check()
                heads = derived(statement)
                if not self._on_both_sides(key):
                    seeds.update(heads)
                for predicate in predicates_in(statement):
                    readers[predicate] += heads
                for name, arity in heads:  # an atom can clash with its classical negation
                    readers[name, arity].append((name[1:] if name[0] == "-" else "-" + name, arity))
        return reachable(readers, seeds)

    def _on_both_sides(self, key: object) -> bool:
        return key in self._statements[OLD] and key in self._statements[NEW]

    def _name(self, predicate: Signature, side: str) -> str:
        if predicate[0] in self._same_data:
            return predicate[0]
        declared = self._models[side].inputs.get(predicate[0])
        if declared and predicate in declared.predicates and predicate not in self._bridges[side]:
            return predicate[0]
        return tagged(predicate[0], side if predicate in self._apart else BOTH)

    def _rule(self, owner: str, rule: Rule) -> int:
        return self._rules.setdefault((owner, rule), len(self._rules))

    def _side(self, side: str) -> Iterator[Statement]:
        model = self._models[side]
        span = Span(model.file, 1)
        data = Rule("data", "rule", None, span, "")
        for key, statement in self._statements[side].items():
            self._budget.check()
            shared = self._on_both_sides(key) and self._apart.isdisjoint(predicates_in(statement))
            if not shared or side == OLD:
                rule = data if statement.rule is None else model.rules[statement.rule]
                statement = renamed(statement, lambda predicate: self._name(predicate, side))
                owner = BOTH if shared else side
                if (
                    rule.kind == "domain"
                    and not derived(statement)
                    and not isinstance(statement.head, Aggregate)
                ):
                    statement = replace(statement, head=Atom(tagged(OUT, owner)), body=applying(statement))
                yield replace(statement, rule=self._rule(owner, rule))
        for predicate, (args, whole) in self._bridges[side].items():
            yield Statement(Atom(self._name(predicate, side), args), (whole,), self._rule(side, data), span)
        for name, declared in model.inputs.items():
            for body in _misfits(name, declared.type, self._inputs[name].type):
                yield Statement(Atom(tagged(OUT, side)), body, self._rule(side, data), span)

    def _outputs(self, side: str) -> Iterator[Declaration]:
        yield Declaration(tagged(OUT, side), Type("bool"), ((tagged(OUT, side), 0), (tagged(OUT, BOTH), 0)))
        for name, declared in self._models[side].outputs.items():
            predicates = tuple((self._name(p, side), p[1]) for p in declared.predicates)
            yield replace(declared, name=tagged(name, side), predicates=predicates)
