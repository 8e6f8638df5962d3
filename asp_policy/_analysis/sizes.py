"""The numbers of rows at which a policy's constants suggest that something may change."""

from __future__ import annotations

from collections.abc import Iterable

from asp_policy._analysis.rewriting import derived, predicates_in
from asp_policy._base.graphs import reachable
from asp_policy._engine import Inquiry
from asp_policy._model.model import Type
from asp_policy._syntax.tree import Aggregate, Constant, Node, Signature, Statement, descend, parts

_LONGEST = 256


def longer_sizes(inquiry: Inquiry, above: int) -> list[int]:
    """Rising. Doublings fill the gaps, for thresholds that are worked out and not written."""
    model, tables = inquiry.model, inquiry.omitted_tables
    reads = inquiry.engine.program.reads
    needed = inquiry.engine.needed(inquiry.question.names)
    statements = [s for s in model.statements if not derived(s) or not needed.isdisjoint(derived(s))]
    rows = {model.inputs[name].predicates[0] for name in tables}

    def rests_on(predicates: Iterable[Signature], sources: set[Signature]) -> bool:
        return not sources.isdisjoint(reachable(reads, predicates))

    totalling = {s for s in statements if _totals(s) and rests_on(predicates_in(s), rows)}
    totals = {predicate for statement in totalling for predicate in derived(statement)}
    testing = [s for s in statements if s in totalling or (s.body and rests_on(predicates_in(s), totals))]
    read = {predicate for statement in testing for predicate in predicates_in(statement)}
    limits = _numbers(node for s in testing for node in parts(s.head, s.body))
    limits |= _numbers(s.head for s in statements if s.head and not s.body and read.intersection(derived(s)))
    limits |= _ends(d.type for d in model.outputs.values() if rests_on(d.predicates, totals))
    steps = _ends(kind for name in tables for _, kind in model.inputs[name].type.columns)
    steps |= _numbers(
        term
        for statement in totalling
        for total in _totals(statement)
        for element in total.elements
        for term in (element.terms or ())[:1]
    )
    sizes = {limit // step + more for limit in limits for step in {1, *steps} - {0} for more in (0, 1)}
    sizes = {size for size in sizes if above < size <= _LONGEST}
    last = min(2 * max(sizes, default=0), _LONGEST)
    return sorted(sizes | {above << k for k in range(1, _LONGEST.bit_length()) if above << k <= last})


def _totals(statement: Statement) -> list[Aggregate]:
    nodes = parts(statement.head, statement.body)
    found = [node for node in nodes if isinstance(node, Aggregate) and node.guards]
    return [total for total in found if total.function not in ("min", "max")]


def _numbers(roots: Iterable[Node]) -> set[int]:
    return {abs(n.value) for n in descend(roots) if isinstance(n, Constant) and isinstance(n.value, int)}


def _ends(types: Iterable[Type]) -> set[int]:
    return {abs(end) for t in types if t.kind in ("int", "decimal") for end in (t.low, t.high) if end}
