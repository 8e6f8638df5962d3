"""Reads what `why` is asked about: an output or a helper, or one ground atom of either."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from lark import Tree

from asp_policy._base.errors import error, nearest, shorten
from asp_policy._base.limits import MAX_CLAIM_CHARS
from asp_policy._model.claims import Conditions
from asp_policy._model.formula import Holds
from asp_policy._model.model import INSTANT_PLACES, Declaration, Type
from asp_policy._model.program import Program
from asp_policy._syntax.tree import Signature, Symbol

_WORD = re.compile(r"-?[^\W0-9][\w']*")
_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_USAGE = "name an output or a helper, such as `fee`, or one of its atoms, such as `price(1, 40)`"


class Subject(NamedTuple):
    name: str
    predicates: tuple[Signature, ...]  # a name may have several arities
    args: tuple[Symbol, ...] | None  # None asks about all its atoms
    output: Declaration | None = None


def parse_subject(text: str, program: Program) -> Subject:
    if not isinstance(text, str):
        raise error("usage", f"the name must be text, not a value of the type `{type(text).__name__}`")
    if len(text) > MAX_CLAIM_CHARS:
        raise error("too-large", f"the name is too long: the limit is {MAX_CLAIM_CHARS:,} characters")
    model = program.model
    helpers = [p for p in program.reads if p not in model.columns and "(" not in p[0] and p[0][0] != "#"]
    names = dict.fromkeys([*model.outputs, *(name for name, _ in helpers)])
    tree = None if text.strip() in names or _WORD.fullmatch(text.strip()) else _parsed(text)
    name = text.strip() if tree is None else str(tree.children[0])
    if name not in names:
        if name in model.inputs or any(name == column for column, _ in model.columns):
            message = f"`{name}` is an input, so its value comes from the facts and not from a rule"
            raise error("unknown-name", message, advice=_USAGE)
        message = f"`{shorten(name)}` is not an output or a helper of this policy"
        raise error("unknown-name", message, advice=nearest(name, names))
    output = model.outputs.get(name)
    predicates = output.predicates if output else tuple(sorted(p for p in helpers if p[0] == name))
    if tree is None or len(tree.children) == 1:
        return Subject(name, predicates, None, output)
    arity, reader = len(tree.children) - 1, _Arguments(text, "name", model, inputs_only=False)
    if output and (name, arity) in helpers and all(arity != own for _, own in predicates):
        output, predicates = None, ((name, arity),)  # a helper that shares an output's name
    args = reader.of_output(tree) if output else reader.of_helper(tree, predicates)
    return Subject(name, tuple(p for p in predicates if p[1] == arity), args, output)


def _parsed(text: str) -> Tree[Any]:
    from asp_policy._syntax.claims import parse_tree

    tree = parse_tree(text, "name") if text.strip() else None
    if tree is None or tree.data != "atom":
        raise error("usage", f"`{shorten(text)}` is neither a name nor an atom", advice=_USAGE)
    return tree


class _Arguments(Conditions):
    """They are spelt as in a claim. A helper declares no types, so the spelling says which is meant."""

    def of_output(self, tree: Tree[Any]) -> tuple[Symbol, ...]:
        formula = self.resolve(tree, negated=False)
        assert isinstance(formula, Holds)
        return formula.args

    def of_helper(self, tree: Tree[Any], predicates: tuple[Signature, ...]) -> tuple[Symbol, ...]:
        name, *args = tree.children
        if len(args) not in (arities := [arity for _, arity in predicates]):
            raise self._wrong_arity(name, arities, len(args), None)
        return tuple(map(self._term, args))

    def _term(self, term: Any) -> Symbol:
        if isinstance(term, Tree) or term.type != "LITERAL":
            return super()._term(term)
        instant = Type("datetime", scale=INSTANT_PLACES)
        kind = Type("date") if _DAY.fullmatch(term) else instant if _DAY.match(term) else Type("rational")
        return self._value(term, "an argument", kind)
