"""Derives one model from another, so that the engine can be asked about the policy itself."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from asp_policy._model.model import Declaration, Model, Rule, Type
from asp_policy._model.program import as_number
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Conditional,
    Constant,
    Cost,
    Disjunction,
    Element,
    Literal,
    Node,
    Operation,
    Signature,
    Statement,
    Variable,
    descend,
    head_atoms,
    parts,
)

# No policy can spell a name with `#` in it, so these clash with none.
TOTAL_COST = "#spent"  # an output, with an atom for each priority and its total
PROBE = "#probe"  # the rule of statements that only observe, and whose faults break no case

_PAYS = "#pays"
_SHORT = 6

_T = TypeVar("_T")


def mapped(node: _T, kind: type, change: Callable[[Any], Any]) -> _T:
    """A copy of some syntax, with each outermost part of one kind changed."""
    if isinstance(node, kind):
        return change(node)  # type: ignore[no-any-return]
    if isinstance(node, tuple):
        return tuple([mapped(part, kind, change) for part in node])  # type: ignore[return-value]
    if isinstance(node, Constant | type) or not is_dataclass(node):
        return node
    rebuild: Callable[..., _T] = type(node)
    return rebuild(*(mapped(getattr(node, field.name), kind, change) for field in fields(node)))


def renamed(statement: Statement, name_of: Callable[[Signature], str]) -> Statement:
    def rename(atom: Atom) -> Atom:
        return Atom(name_of(atom.signature), atom.args, atom.negations)

    head, body = mapped((statement.head, statement.body), Atom, rename)
    return Statement(head, body, statement.rule, statement.span)


def predicates_in(statement: Statement) -> list[Signature]:
    return [n.signature for n in descend(parts(statement.head, statement.body)) if isinstance(n, Atom)]


def derived(statement: Statement) -> list[Signature]:
    return [atom.signature for atom, _ in head_atoms(statement.head) if not atom.negations]


def applying(statement: Statement) -> tuple[Literal, ...]:
    """The body, with the denial of each part of a plain or disjunctive head that only tests."""
    head, body = statement.head, list(statement.body)
    options = [Conditional(head)] if isinstance(head, Atom | Comparison) else []
    for option in head.elements if isinstance(head, Disjunction) else options:
        literal = option.literal
        if isinstance(literal, Comparison):
            literal = replace(literal, negated=not literal.negated)
        elif literal.negations:
            literal = replace(literal, negations=3 - literal.negations)
        else:
            continue
        body.append(Conditional(literal, option.condition) if option.condition else literal)
    return tuple(body)


def variables_in(nodes: Iterable[Node]) -> list[str]:
    return list(dict.fromkeys(n.name for n in descend(nodes) if isinstance(n, Variable) and n.name != "_"))


def normal_form(statement: Statement) -> object:
    """Equal for statements that differ only in their place, their variables' names or their body's order."""
    head, body = statement.head, statement.body
    if names := {name: f"V{at}" for at, name in enumerate(variables_in(parts(head, body)))}:
        head, body = mapped((head, body), Variable, lambda v: Variable(names.get(v.name, "_")))
    return head, frozenset(body)


def with_probes(model: Model, statements: Iterable[Statement], shown: Mapping[str, int]) -> Model:
    """Adds statements that only observe, and outputs for some of their predicates, by name and arity."""
    statements = list(statements)
    if not statements:
        return model
    rule = Rule(PROBE, "rule", None, statements[0].span, "")
    return replace(
        model,
        rules=(*model.rules, rule),
        statements=(*model.statements, *(replace(item, rule=len(model.rules)) for item in statements)),
        outputs={
            **model.outputs,
            **{name: Declaration(name, Type("atoms"), ((name, arity),)) for name, arity in shown.items()},
        },
    )


def is_probe(model: Model, rule: int | None) -> bool:
    return rule is not None and model.rules[rule].name == PROBE


def priorities(model: Model) -> list[int] | None:
    """Those that are written, from the lowest up. None if one is computed."""
    terms = {item.head.priority for item in model.statements if isinstance(item.head, Cost)}
    found = [term.value for term in terms if isinstance(term, Constant) and isinstance(term.value, int)]
    return sorted(found) if len(found) == len(terms) else None


def with_costs(model: Model, renumbered: Mapping[int, int] | None = None) -> Model:
    """Preferences become rules that add up the output TOTAL_COST, which each of two policies can have."""
    levels: dict[object, Constant] = {Constant(old): Constant(new) for old, new in (renumbered or {}).items()}
    added, kept = [], []
    for statement in model.statements:
        if isinstance(cost := statement.head, Cost):
            level_now = levels.get(cost.priority, cost.priority)
            added.append(replace(statement, head=_paying(replace(cost, priority=level_now))))
        else:
            kept.append(statement)
    if not added:
        return model
    level, weight, key, total, anything = map(Variable, "PWKS_")
    paid = Element((weight, key), None, (Atom(_PAYS, (level, weight, key)),))
    body = Atom(_PAYS, (level, anything, anything)), Aggregate("sum", (paid,), (("=", total),))
    added.append(Statement(Atom(TOTAL_COST, (level, total)), body, None, added[0].span))
    return with_probes(replace(model, statements=tuple(kept)), added, {TOTAL_COST: 2})


def with_costs_as_rules(model: Model) -> Model:
    """Here a preference that is undefined is a fault like any other."""
    if not any(isinstance(item.head, Cost) for item in model.statements):
        return model
    statements = (
        replace(s, head=_paying(s.head)) if isinstance(s.head, Cost) else s for s in model.statements
    )
    return replace(model, statements=tuple(statements))


def _paying(cost: Cost) -> Atom:
    return Atom(_PAYS, (as_number(cost.priority), as_number(cost.weight), Compound("", cost.terms)))


def paid_at(priced: Model) -> set[int]:
    """The priorities that are written in a model that `with_costs` made."""
    heads = [item.head for item in priced.statements if isinstance(item.head, Atom)]
    levels = [head.args[0] for head in heads if head.name == _PAYS]
    return {level.value for level in levels if isinstance(level, Constant) and isinstance(level.value, int)}


def shortened(model: Model) -> Model:
    """A model with only some of the cases: each input that may end a range keeps its lowest values."""
    inputs = dict(model.inputs)
    for statement in model.statements:
        nodes = list(descend(parts(statement.head, statement.body))) if statement.body else []
        if any(isinstance(node, Operation) and node.op == ".." for node in nodes):
            for name in (node.name for node in nodes if isinstance(node, Atom) and node.name in inputs):
                kind = inputs[name].type
                if kind.kind == "int" and kind.low is not None:
                    high = max(kind.low, 0) + _SHORT
                    if kind.high is None or kind.high > high:
                        inputs[name] = replace(inputs[name], type=replace(kind, high=high))
    return model if inputs == model.inputs else replace(model, inputs=inputs)


def bounds_apart(statement: Statement) -> list[Statement]:
    """A choice with bounds, as a free choice and a constraint. Any other statement stays as it is."""
    head = statement.head
    if not (isinstance(head, Aggregate) and head.guards):
        return [statement]
    return [
        replace(statement, head=replace(head, guards=())),
        replace(statement, head=None, body=(*statement.body, replace(head, negations=1))),
    ]
