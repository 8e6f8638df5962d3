"""Lifelike values for the numbers that a generated case leaves free, taken from the policy's thresholds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise, permutations
from statistics import median_low

from asp_policy._base.limits import Budget
from asp_policy._model.model import AMOUNTS, Model, Type
from asp_policy._model.values import as_cell
from asp_policy._queries.contrast import Typical
from asp_policy._syntax.tree import (
    Atom,
    Comparison,
    Constant,
    Node,
    Operation,
    Signature,
    Term,
    Variable,
    descend,
)

_SHORT_OF = Fraction(4, 5)  # of a threshold, so that the value is not taken for the point of the case
_PLAIN_SUM = 100  # of money that meets no threshold
_DEPTH = 4  # of helpers that a value is followed through

_Field = tuple[str, int | None]  # an input, and the position of its column
_Shares = set[tuple[_Field, int]]  # each field that a value holds, and among how many it is added up


def typical_values(model: Model, budget: Budget) -> Typical:
    """A threshold on a sum is shared equally among its parts."""
    kinds: dict[_Field, Type] = {}
    held: dict[tuple[Signature, int], _Shares] = defaultdict(set)
    for name, declared in model.inputs.items():
        columns = declared.type.columns
        for at, kind in enumerate(kind for _, kind in columns) if columns else [(None, declared.type)]:
            if kind.kind == "int" or kind.kind in AMOUNTS:
                kinds[name, at] = kind
                held[(name, len(columns) + 1), 0 if at is None else at + 1].add(((name, at), 1))
    limits: dict[_Field, set[Fraction]] = defaultdict(set)
    for statement in [*model.statements] * _DEPTH:
        budget.check()
        nodes = list(descend(statement.body))
        bound: dict[Term, _Shares] = defaultdict(set)
        for atom in (node for node in nodes if isinstance(node, Atom)):
            for place, term in enumerate(atom.args):
                bound[term] |= held[atom.signature, place]
        if isinstance(statement.head, Atom):
            for place, term in enumerate(statement.head.args):
                held[statement.head.signature, place] |= _shares(term, bound)
        for term, limit in _thresholds(nodes):
            for field, among in _shares(term, bound):
                limits[field].add(limit / among)
    found = {field: _near(limits[field], kind) for field, kind in kinds.items()}
    return {field: cell for field, cell in found.items() if cell is not None}


def _shares(term: Term, bound: dict[Term, _Shares]) -> _Shares:
    nodes = list(descend([term]))
    if any(isinstance(node, Operation) and node.op != "+" for node in nodes):
        return set()
    added = [node for node in nodes if isinstance(node, Variable) and node.name != "_"]
    return {(field, among * len(added)) for node in added for field, among in bound[node]}


def _thresholds(nodes: Iterable[Node]) -> Iterable[tuple[Term, Fraction]]:
    for test in (node for node in nodes if isinstance(node, Comparison)):
        for term, other in (both for pair in pairwise(test.terms) for both in permutations(pair)):
            if isinstance(other, Constant) and isinstance(other.value, int | Fraction) and other.value > 0:
                yield term, Fraction(other.value)


def _near(limits: set[Fraction], kind: Type) -> object:
    if not (limits or kind.currency):
        return None
    cell = as_cell(kind, int(median_low(limits) * _SHORT_OF) if limits else _PLAIN_SUM)
    is_outside = (kind.low is not None and cell < kind.low) or (kind.high is not None and cell > kind.high)
    return None if is_outside else cell
