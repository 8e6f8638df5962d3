"""Finds the cases in which a rule that had a result is now at fault. No mend can be chosen for the author."""

from __future__ import annotations

import json
from contextlib import suppress

from asp_policy._base.errors import LimitError, error
from asp_policy._base.limits import Budget
from asp_policy._engine import MISORDERED, Engine, Inquiry, Question, Undecidable, Unproved
from asp_policy._model.builtins import BUILTINS
from asp_policy._model.model import Model
from asp_policy._model.types import NUMBERS, Types
from asp_policy._model.values import write_facts
from asp_policy._queries.defects import Breakages
from asp_policy._syntax.tree import Aggregate, Comparison, Operation, descend, parts

_SEARCHING_SECONDS = 5.0
_ADVICE = {
    MISORDERED: "every number used to be less than any constant: write `#sup` for it, or test for it first",
    BUILTINS["#whole power"].fault: "the power used to be 0: give that case a rule of its own",
}


def refuse_new_faults(model: Model, budget: Budget) -> None:
    """One that this brief search misses is still reported by each query that meets it."""
    if not _is_suspect(model, budget):
        return
    share = Budget(min(_SEARCHING_SECONDS, budget.remaining() / 2), budget.memory_mb)
    with share, suppress(LimitError, Undecidable, Unproved):
        for found in Breakages().faults(Inquiry(Engine(model, share), Question(), {}, share)):
            for fault, advice in _ADVICE.items():
                if fault and fault in found.reason:
                    facts = json.dumps(write_facts(model, found.facts), ensure_ascii=False)
                    span = model.rules[found.rules[0]].span if found.rules else None
                    raise error(
                        "upgrade", f"with {facts}, {found.reason}, which is now a fault", span, advice
                    )


def _is_suspect(model: Model, budget: Budget) -> bool:
    """Whether it has a power, or orders something that may be no number."""
    types = Types(model.supplied, model.outputs, model.statements, budget)
    for statement in model.statements:
        scope = types.scope(statement.body, {})
        for node in descend(parts(statement.head, statement.body)):
            ordered = []
            if isinstance(node, Comparison) and not {"=", "!="}.issuperset(node.ops):
                ordered = [types.of(term, scope) for term in node.terms]
            elif isinstance(node, Aggregate) and not {"=", "!="}.issuperset(op for op, _ in node.guards):
                ordered = [types.total(node, scope), *(types.of(term, scope) for _, term in node.guards)]
            if any(not side.kinds <= NUMBERS for side in ordered) or (
                type(node) is Operation and node.op == "**"
            ):
                return True
    return False
