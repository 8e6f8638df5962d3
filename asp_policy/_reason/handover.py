"""Hands a large search to clingo's own grounder, where every fact is known and that is proved to be exact."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from asp_policy._base.limits import collector_paused
from asp_policy._model.model import NONE, Declaration, Model, Value, presence
from asp_policy._model.rewriting import predicates_in
from asp_policy._model.tables import Args
from asp_policy._model.value_analysis import Analysis, Unproved
from asp_policy._model.values import input_atoms
from asp_policy._reason.inquiry import Inquiry
from asp_policy._syntax.tree import Signature, Statement, is_fact

if TYPE_CHECKING:
    from asp_policy._backends.gringo import Found

# Ground instances, up to which our own grounder takes less time than it does to start a process.
FEW_INSTANCES = 2000
# Our own solver prunes sums of chosen parts far better, which is worth some seconds of grounding.
_FEW_WITH_SUMS = 25


class _Parts(NamedTuple):
    facts: dict[Signature, list[Args]]
    rules: dict[Statement, None]
    mentioned: set[Signature]  # by the rules


class Handover:
    """Raises `Unproved`, at any time, where our own grounder has to do the work."""

    @collector_paused()
    def __init__(self, inquiry: Inquiry) -> None:
        engine, model, question = inquiry.engine, inquiry.model, inquiry.question
        self._budget = budget = inquiry.budget
        parts = engine.remembered(_Parts, lambda: _parts(model))
        facts = dict(parts.facts)
        for name, declared in model.inputs.items():
            predicates = declared.predicates[0], presence(name).signature
            if name in inquiry.facts:
                facts |= _atoms(declared, inquiry.facts[name])
            elif name in question.names or not parts.mentioned.isdisjoint(predicates):
                raise Unproved("an unknown input")
        if model.annotated and parts.mentioned - facts.keys() - engine.program.reads.keys():
            raise Unproved("a predicate whose atoms come from elsewhere")
        analysis = Analysis(engine.program, facts, parts.rules, budget)
        if analysis.instances <= FEW_INSTANCES * (_FEW_WITH_SUMS if analysis.weighs_choices else 1):
            raise Unproved("a small program")
        from asp_policy._backends.gringo import ClingoProgram

        self._program = program = ClingoProgram(model, facts, parts.rules, budget)
        for declared in model.outputs.values():
            program.add_output(declared, analysis.domains)
        self._wanted = ["not fault", *(program.literal(f) for f in (question.claim, question.given) if f)]

    def optima(self, limit: int) -> Iterator[Found]:
        return self._program.optima(self._wanted, limit, self._budget)

    def consequences(self) -> list[Found]:
        return self._program.consequences(self._wanted, self._budget)

    def refuse_faults(self) -> None:
        """Where there is no solution, a fault may be the reason, and only our own grounder can name it."""
        if self._program.may_fault and self._program.exists(["fault"], self._budget):
            raise Unproved("a faulty answer set")


def _parts(model: Model) -> _Parts:
    facts: dict[Signature, list[Args]] = defaultdict(list)
    rules: dict[Statement, None] = {}
    for statement in model.statements:
        if is_fact(statement):
            head: Any = statement.head
            facts[head.name, len(head.args)].append(tuple([arg.value for arg in head.args]))
        else:
            rules[statement] = None
    return _Parts(dict(facts), rules, {predicate for rule in rules for predicate in predicates_in(rule)})


def _atoms(declared: Declaration, value: Value) -> dict[Signature, list[Args]]:
    kind = declared.type
    if isinstance(value, tuple) and (kind.element or any(None in row for row in value)):
        raise Unproved("an unknown cell")
    rows = (
        [] if value is False else input_atoms(kind, sorted(value) if isinstance(value, frozenset) else value)
    )
    present: list[Args] = [()] * (kind.optional and value is not NONE)
    return {declared.predicates[0]: rows, presence(declared.name).signature: present}
