"""What an explanation needs where a policy has data: the facts that pick rows, and the rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from itertools import chain
from typing import Any

from asp_policy._base.errors import LimitError
from asp_policy._circuit.circuit import Undecidable
from asp_policy._ground.grounder import MOST_SWITCHED
from asp_policy._model.data_rows import write_rows
from asp_policy._model.model import Facts
from asp_policy._model.slots import DATA_ROW, IN_FORCE
from asp_policy._model.tables import Args
from asp_policy._model.verdicts import Verdict
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.shrinking import Premise, shrink
from asp_policy._reason.steps import steps_for
from asp_policy._reason.verdicts import joined_verdict
from asp_policy._reason.view import View


def needed_keys(inquiry: Inquiry, verdict: Verdict) -> set[str]:
    """Facts that pick rows, and for which another value gives another verdict. That takes no grounding."""
    engine, facts = inquiry.engine, inquiry.facts
    keys = engine.database.rules.key_facts(facts, engine.needed(inquiry.question.names))
    if not keys or joined_verdict(inquiry) is None:
        return set()
    return {name for name in keys if _is_needed(inquiry, name, verdict)}


def _is_needed(inquiry: Inquiry, name: str, verdict: Verdict) -> bool:
    others = inquiry.about({other: value for other, value in inquiry.facts.items() if other != name})
    values = chain(others.unheard_of(name), others.promising(name))
    trials = (joined_verdict(inquiry.about({**inquiry.facts, name: value})) for value in values)
    return any(found not in (None, verdict) for found in trials)


def explainable(inquiry: Inquiry, cited: Facts) -> Facts:
    """The cited facts; with those that pick rows put back, if too many rows would matter without them."""
    engine, question = inquiry.engine, inquiry.question
    keys = engine.database.rules.key_facts(inquiry.facts, engine.needed(question.names))
    if any(cited.get(name) != inquiry.facts[name] for name in keys):
        try:
            engine.pose(question, cited, inquiry.budget, every_cell=True)
        except (Undecidable, LimitError):
            return cited | {name: inquiry.facts[name] for name in keys}
    return cited


def cited_rows(inquiry: Inquiry, verdict: Verdict, rules: Collection[int]) -> tuple[dict[str, Any], bool]:
    """The rows that give the verdict whichever others are removed, and whether they are proved minimal."""
    engine, model = inquiry.engine, inquiry.model
    rows: dict[str, list[Args]] = defaultdict(list)
    is_minimal = False
    with suppress(Undecidable, LimitError):
        posed = engine.pose(inquiry.question, inquiry.facts, inquiry.budget, every_cell=True)
        atoms = posed.setup.slice.atoms if posed.setup.slice else {}
        rows.update((name, list(atoms.get(item.predicates[0], ()))) for name, item in model.data.items())
        if not any(rows.values()):
            return {}, posed.setup.slice is not None
        if posed.setup.slice and posed.setup.slice.size <= MOST_SWITCHED:
            kept, is_minimal = _shrunk(inquiry, verdict, rules)
            rows = {name: [row for row in some if (name, row) in kept] for name, some in rows.items()}
    return {name: write_rows(model.data[name], some) for name, some in rows.items() if some}, is_minimal


def _shrunk(inquiry: Inquiry, verdict: Verdict, rules: Collection[int]) -> tuple[set[object], bool]:
    engine = inquiry.engine
    posed = engine.pose(inquiry.question, inquiry.facts, inquiry.budget, every_cell=True, aside="by switch")
    problem, seen = posed.problem, engine.seen(posed, inquiry.facts, inquiry.budget)
    slots = problem.variables.items()
    values = seen.values | {node: int(slot.part in rules) for slot, node in slots if slot.name == IN_FORCE}
    premises = [Premise(slot.part, {node: None}) for slot, node in slots if slot.name == DATA_ROW]
    view = View(problem, values, seen.strings, inquiry.budget)
    steps = steps_for(inquiry, len(premises), len(problem.nodes))
    found = shrink(view, [problem.counter_world(verdict)], premises, compiled=False, steps=steps)
    return set(found.kept), found.minimal
