"""Two policies as one model, over the inputs of both.

A predicate that both define by the same statements, all the way down, is there once. So whatever an edit
leaves alone is equal by construction, even where it involves a table or a choice.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from asp_policy._analysis.interfaces import bridge, common_type, misfits
from asp_policy._analysis.rewriting import PROBE, applying, derived, predicates_in, renamed, wording
from asp_policy._base.errors import Span
from asp_policy._base.graphs import reachable
from asp_policy._base.limits import Budget
from asp_policy._model.model import Declaration, Model, Rule, Type
from asp_policy._syntax.tree import Aggregate, Atom, Signature, Statement

OLD, NEW, BOTH = "old", "new", "both"
OUT = "#out"  # an output of each side: its types or its `domain` constraints rule the case out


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
                if (found := bridge(name, declared.type, self._inputs[name].type))
            }
            for side, model in self._models.items()
        }
        self._statements = {side: dict(self._worded(model)) for side, model in self._models.items()}
        self._apart = self._differing()
        self._rules: dict[tuple[str, Rule], int] = {}
        statements = tuple(item for side in self._models for item in self._side(side))
        self.owners = [owner for owner, _ in self._rules]  # the side of each of the model's rules
        self.model = replace(
            new,
            inputs=self._inputs,
            outputs={item.name: item for side in self._models for item in self._outputs(side)},
            rules=tuple(rule for _, rule in self._rules),
            statements=statements,
        )

    def _worded(self, model: Model) -> Iterator[tuple[object, Statement]]:
        for whole in model.statements:
            self._budget.check()
            rule = None if whole.rule is None else model.rules[whole.rule]
            role = rule is not None and rule.kind == "domain", rule is not None and rule.name == PROBE
            for statement in _unbounded(whole):
                yield (wording(statement), role), statement

    def _differing(self) -> set[Signature]:
        """The predicates that may not mean the same on both sides."""
        old, new = self._models.values()
        seeds = {p for side in self._bridges.values() for p in side}
        seeds |= {d.predicates[0] for d in old.inputs.values()} ^ {
            d.predicates[0] for d in new.inputs.values()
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
            for body in misfits(name, declared.type, self._inputs[name].type):
                yield Statement(Atom(tagged(OUT, side)), body, self._rule(side, data), span)

    def _outputs(self, side: str) -> Iterator[Declaration]:
        yield Declaration(tagged(OUT, side), Type("bool"), ((tagged(OUT, side), 0), (tagged(OUT, BOTH), 0)))
        for name, declared in self._models[side].outputs.items():
            predicates = tuple((self._name(p, side), p[1]) for p in declared.predicates)
            yield replace(declared, name=tagged(name, side), predicates=predicates)


def _unbounded(statement: Statement) -> list[Statement]:
    """A choice's bounds are a constraint. Apart from it, the choice is shared even if they are edited."""
    head = statement.head
    if not (isinstance(head, Aggregate) and head.guards):
        return [statement]
    return [
        replace(statement, head=replace(head, guards=())),
        replace(statement, head=None, body=(*statement.body, replace(head, negations=1))),
    ]
