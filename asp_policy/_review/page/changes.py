"""What a successor changes in the signed policy, as the review page shows it."""

from __future__ import annotations

import os
from contextlib import suppress
from difflib import SequenceMatcher
from typing import NamedTuple

from asp_policy._base.errors import PolicyError
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine
from asp_policy._english.condensed import Part, condensed
from asp_policy._english.text import lines_of, shown
from asp_policy._english.words import Line, name, value
from asp_policy._model.loading import load_model
from asp_policy._model.model import Model, Type
from asp_policy._review.questions import StoredReview
from asp_policy._review.records import Predecessor, RuleChange, file_digest


class ChangeCard(NamedTuple):
    change: RuleChange
    wording: list[tuple[str, str]]  # stretches of the rule's sentence, each with "del", "ins" or ""
    old_parts: list[Part]  # none, unless the signed policy is still there to be read back
    facts: tuple[Line, ...]  # of the example
    outcome: str


def change_cards(stored: StoredReview, budget: Budget) -> dict[str, ChangeCard]:
    """By the id of the question that asks about each."""
    model, predecessor = stored.model, stored.provenance and stored.provenance.predecessor
    if not predecessor:
        return {}
    texts, signed = {rule.name: rule.text for rule in model.rules}, _signed_parts(model, predecessor, budget)
    cards = {}
    for change in predecessor.changes:
        facts: tuple[Line, ...] = ()
        outcome = ""
        if example := change.example:
            kind = model.outputs[example.output].type if example.output in model.outputs else Type("string")
            old, new = (shown(item, kind, value("no value")) for item in (example.old, example.new))
            facts = lines_of(example.facts, model.inputs, "unknown")
            outcome = f"{name(example.output)} was {old}, and is now {new}"
        wording = _compared(change.old_text or "", texts.get(change.rule) or "")
        cards[change.question] = ChangeCard(change, wording, signed.get(change.rule, []), facts, outcome)
    return cards


def _signed_parts(model: Model, predecessor: Predecessor, budget: Budget) -> dict[str, list[Part]]:
    folder, file = os.path.split(model.file)
    path = os.path.join(folder, os.pardir, file)
    with suppress(PolicyError):
        if file in predecessor.files and file_digest(path, budget) == predecessor.files[file]:
            signed = load_model(path, budget, model.options)
            parts = condensed(Engine(signed, budget).program, budget)
            return {rule.name: parts.get(at, []) for at, rule in enumerate(signed.rules)}
    return {}


def _compared(old: str, new: str) -> list[tuple[str, str]]:
    before, after, stretches = old.split(), new.split(), []
    for kind, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        gone, come = " ".join(before[start:end]), " ".join(after[new_start:new_end])
        stretches += [("", come)] if kind == "equal" else [("del", gone), ("ins", come)]
    return [stretch for stretch in stretches if stretch[1]]
