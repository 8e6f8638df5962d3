"""Undoes the edits that change no meaning, before `diff` compares two policies.

What both then say in the same statements is equal by construction, and needs no proof.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from asp_policy._analysis.diff_results import DeclarationChange
from asp_policy._base.errors import LimitError
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine, Inquiry, Question, Undecidable, Unproved, Worlds, search
from asp_policy._model.model import Declaration, Model, Rule, Type
from asp_policy._model.rewriting import derived, mapped, normal_form, predicates_in, renamed, variables_in
from asp_policy._model.srg import Namer
from asp_policy._model.types import Types
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Conditional,
    Constant,
    Element,
    Literal,
    Operation,
    Signature,
    Statement,
    Term,
    Variable,
    descend,
    parts,
)

_DIFFERS = "#differs"
_TOTAL_OPERATIONS = "+", "-", "*", "neg", "abs"  # where others are undefined may depend on what guards them

_Inputs = Mapping[str, Declaration]


def with_srg_names(old: Model, new: Model) -> tuple[Model, Model, list[DeclarationChange]]:
    """If only one is in srg-lang: both with its names for those that `convert` gives, and the renamings."""
    ours, theirs = (old, new) if old.srg else (new, old)
    if ours.srg is None or theirs.srg:
        return old, new, []
    names: dict[str, str] = {}
    changes = []
    for own, converted in Namer(ours.srg).renamed.items():
        for what, mine, other in (
            ("input", ours.inputs, theirs.inputs),
            ("output", ours.outputs, theirs.outputs),
        ):
            if own in mine and converted in other and other[converted].type.kind == "bool":
                names[converted] = own
                was, now = (own, converted) if ours is old else (converted, own)
                changes.append(DeclarationChange(what, own, "renamed", was, now))
    if not names:
        return old, new, []
    theirs = _with_names(theirs, names)
    return (ours, theirs, changes) if ours is old else (theirs, ours, changes)


def _with_names(model: Model, names: dict[str, str]) -> Model:
    """No clingo policy can declare the new names, but a helper may be called `and` or `true`."""
    moved = {own: f"{own}#helper" for own in names.values()} | names
    moved |= {f"-{was}": f"-{now}" for was, now in moved.items()}

    def declared(table: Mapping[str, Declaration]) -> dict[str, Declaration]:
        items = [
            replace(item, name=names[name], predicates=((names[name], 0),)) if name in names else item
            for name, item in table.items()
        ]
        return {item.name: item for item in items}

    statements = tuple(
        renamed(s, lambda p: p[0] if p[1] else moved.get(p[0], p[0])) for s in model.statements
    )
    return replace(
        model, inputs=declared(model.inputs), outputs=declared(model.outputs), statements=statements
    )


def with_old_names(old: Model, new: Model, budget: Budget) -> Model:
    """The new model, with each helper predicate that seems to be renamed under its old name.

    Each gets a name of its own that the new policy does not use, so a bad guess changes nothing.
    """
    before, after = _uses(old, budget), _uses(new, budget)
    declared = {
        name
        for model in (old, new)
        for item in (*model.supplied.values(), *model.outputs.values())
        for name, _ in item.predicates
    }
    negated = {name[1:] for name, _ in (*before, *after) if name[0] == "-"}
    lone = {p for p in before.keys() ^ after.keys() if p[0] not in declared | negated and p[0][0] not in "-#"}

    def definition(predicate: Signature, statements: list[Statement]) -> object:
        return use(predicate, [item for item in statements if predicate in derived(item)])

    def use(predicate: Signature, statements: list[Statement]) -> object:
        def blank(other: Signature) -> str:
            return (
                "#self" if other == predicate else names.get(other, "#other" if other in lone else other[0])
            )

        budget.check()
        return frozenset(normal_form(renamed(item, blank)) for item in statements)

    names: dict[Signature, str] = {}
    likenesses: list[Callable[[Signature, list[Statement]], object]] = [use, use, definition, lambda *_: None]
    for likeness in likenesses:
        groups: dict[object, tuple[list[Signature], list[Signature]]] = defaultdict(lambda: ([], []))
        for side, uses in enumerate((before, after)):
            for predicate in (p for p in uses if p in lone):
                groups[predicate[1], likeness(predicate, uses[predicate])][side].append(predicate)
        for olds, news in groups.values():
            for was, now in zip(olds, news, strict=False):
                names[now] = was[0]
                lone -= {was, now}
    if not names:
        return new
    return replace(new, statements=tuple(renamed(s, lambda p: names.get(p, p[0])) for s in new.statements))


def _uses(model: Model, budget: Budget) -> dict[Signature, list[Statement]]:
    uses: dict[Signature, list[Statement]] = {}
    for statement in model.statements:
        budget.check()
        for predicate in dict.fromkeys(predicates_in(statement)):
            uses.setdefault(predicate, []).append(statement)
    return uses


def with_old_filters(old: Model, new: Model, budget: Budget) -> Model:
    """The new model, with the old wording of each statement that only rewords a filter: `A > 5` for `A >= 6`.

    A filter is the input atoms of one body or condition, with the comparisons among their variables. Two
    filters that pass the same values for any one row of each table atom do so for tables of any length.
    """
    inputs = {name: d for name, d in old.inputs.items() if name in new.inputs}
    inputs = {name: d for name, d in inputs.items() if d.type == new.inputs[name].type}
    if not any(declared.type.columns for declared in inputs.values()):
        return new
    undone: dict[Statement, Statement] = {}
    with suppress(LimitError), Budget(budget.remaining() / 3, budget.memory_mb) as share:
        old_types, new_types = (
            Types(m.supplied, m.outputs, m.statements, share, share_units=False) for m in (old, new)
        )
        removed: dict[object, list[_Split]] = defaultdict(list)
        for statement in _edited(old, new, share):
            split = _Split(statement, inputs, old_types)
            removed[split.frame].append(split)
        for statement in _edited(new, old, share):
            split = _Split(statement, inputs, new_types)
            for other in removed[split.frame]:
                if not split.filters or _same_filters(old, other, split, share):
                    undone[statement] = replace(statement, head=other.whole.head, body=other.whole.body)
                    break
    return replace(new, statements=tuple(undone.get(s, s) for s in new.statements)) if undone else new


def _edited(model: Model, other: Model, budget: Budget) -> list[Statement]:
    def worded(statement: Statement) -> object:
        budget.check()
        return normal_form(statement)

    theirs = set(map(worded, other.statements))
    return [
        statement
        for statement in model.statements
        if worded(statement) not in theirs
        and all(
            node.op in _TOTAL_OPERATIONS
            for node in descend(parts(statement.head, statement.body))
            if isinstance(node, Operation)
        )
    ]


class _Split:
    """`frame` is the wording with an atom for each filter, over the variables that it shares."""

    def __init__(self, whole: Statement, inputs: _Inputs, types: Types) -> None:
        self.whole = whole
        self._inputs = inputs
        self.filters: dict[str, tuple[Any, ...]] = {}

        def inner(node: Element | Conditional) -> Element | Conditional:
            return replace(node, condition=self._without_filter(node.condition))

        head, body = mapped(mapped((whole.head, whole.body), Element, inner), Conditional, inner)
        body = self._without_filter(body)
        groups = [variables_in(parts(head, body)), *map(variables_in, self.filters.values())]
        shared = [name for name, uses in Counter(n for names in groups for n in names).items() if uses > 1]
        self.atoms = {
            name: Atom(name, tuple(Variable(v) for v in shared if v in variables_in(literals)))
            for name, literals in self.filters.items()
        }
        head, body = mapped((head, body), Atom, lambda atom: self.atoms.get(atom.name, atom))
        head, body = mapped(
            (head, body), Aggregate, lambda a: _strict_guards(a) if a.function == "count" else a
        )
        if not _has_fractions(whole, types):
            head, body = mapped(mapped((head, body), Comparison, _strict_test), Aggregate, _strict_guards)
        self.frame = normal_form(replace(whole, head=head, body=body))

    def _without_filter(self, literals: tuple[Any, ...]) -> tuple[Any, ...]:
        atoms = [item for item in literals if self._is_input(item)]
        if not any(self._inputs[atom.name].type.columns for atom in atoms):
            return literals
        bound = set(variables_in(atoms))
        tests = [t for t in literals if isinstance(t, Comparison) and bound.issuperset(variables_in([t]))]
        name = f"#filter{len(self.filters)}"
        self.filters[name] = *atoms, *tests
        return *(item for item in literals if item not in self.filters[name]), Atom(name)

    def _is_input(self, literal: Literal) -> bool:
        return (
            isinstance(literal, Atom)
            and not literal.negations
            and literal.name in self._inputs
            and literal.signature in self._inputs[literal.name].predicates
            and all(isinstance(arg, Variable | Constant) for arg in literal.args)
        )


def _has_fractions(statement: Statement, types: Types) -> bool:
    nodes = list(descend(parts(statement.head, statement.body)))
    held = [kind for node in nodes if isinstance(node, Atom) for kind in types.arguments(node)]
    return any(kind.fractions for kind in held + [types.of(n, {}) for n in nodes if isinstance(n, Constant)])


def _strict(op: str, bound: Term) -> tuple[str, Term]:
    """`>= 21` as `> 20`. That holds of any term but a fraction."""
    if op in ("<=", ">=") and isinstance(bound, Constant) and isinstance(bound.value, int):
        return op[0], Constant(bound.value + (1 if op == "<=" else -1))
    return op, bound


def _strict_test(test: Comparison) -> Comparison:
    if not test.ops:
        return test
    op, bound = _strict(test.ops[-1], test.terms[-1])
    return replace(test, terms=(*test.terms[:-1], bound), ops=(*test.ops[:-1], op))


def _strict_guards(total: Aggregate) -> Aggregate:
    return replace(total, guards=tuple(_strict(*guard) for guard in total.guards))


def _same_filters(model: Model, old: _Split, new: _Split, budget: Budget) -> bool:
    """Each table atom reads a row of its own, whose number and cells are scalar inputs."""
    inputs = {name: declared for name, declared in model.inputs.items() if not declared.type.columns}
    rules: list[tuple[Atom, tuple[Literal, ...]]] = []
    for name, atom in old.atoms.items():
        tables: dict[str, list[str]] = {"old": [], "new": []}
        for side, split in ("old", old), ("new", new):
            body: list[Literal] = []
            for literal in split.filters[name]:
                if not isinstance(literal, Atom) or literal.name in inputs:
                    body.append(literal)
                    continue
                tables[side].append(literal.name)
                kinds = [Type("int", 1), *(kind for _, kind in model.inputs[literal.name].type.columns)]
                for at, (kind, arg) in enumerate(zip(kinds, literal.args, strict=True)):
                    cell = f"{literal.name}#{len(tables[side])}#{at}"
                    kind = Type("enum", members=("false", "true")) if kind.kind == "bool" else kind
                    inputs[cell] = Declaration(cell, kind, ((cell, 1),))
                    body.append(Atom(cell, (arg,)))
            rules.append((Atom(name + side, split.atoms[name].args), tuple(body)))
        if tables["old"] != tables["new"]:
            return False
        for one, other in ("old", "new"), ("new", "old"):
            rules.append((Atom(_DIFFERS), (Atom(name + one, atom.args), Atom(name + other, atom.args, 1))))
    span = old.whole.span
    small = replace(
        model,
        inputs=inputs,
        data={},
        filled={},
        outputs={_DIFFERS: Declaration(_DIFFERS, Type("bool"), ((_DIFFERS, 0),))},
        rules=(Rule(_DIFFERS, "rule", None, span, ""),),
        statements=tuple(Statement(head, literals, 0, span) for head, literals in rules),
    )
    with suppress(Unproved, Undecidable):
        return not search(Inquiry(Engine(small, budget), Question(outputs=(_DIFFERS,)), {}, budget), _differs)
    return False


def _differs(inquiry: Inquiry) -> bool | None:
    worlds = Worlds(inquiry)
    return worlds.exists_locally(worlds.has_any(_DIFFERS) | worlds.faulty) or None
