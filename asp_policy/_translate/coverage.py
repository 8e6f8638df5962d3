"""The sentences that no rule carries, and whether there is cause to doubt that they need none."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from asp_policy._translate.briefing import words_in
from asp_policy._translate.job import Draft, State
from asp_policy._translate.outline import Outline

_REASONS = {
    "background": "It states no rule",
    "definition": "It defines a term",
    "procedure": "It describes a procedure, which decides nothing here",
    "repeat": "Another rule says the same",
    "inexpressible": "It states a rule that could not be expressed",
}


@dataclass(frozen=True, slots=True)
class Uncovered:
    sentence: str
    reason: str
    doubtful: bool  # it may hold a rule that the policy lacks


def carriers(sentences: Outline, draft: Draft) -> dict[str, tuple[str, ...]]:
    """For each sentence, the rules that cite it or read its table. An assumption carries no sentence."""
    found: dict[str, dict[str, None]] = {}
    for rule in draft.rules:
        words = words_in(rule.code)
        tables = [table for table in sentences.tables if table.is_read(words)]
        rows = [name for table in tables for name in (*table.head, *(row.id for row in table.rows))]
        for name in (*rows, *(rule.sentences if rule.kind != "assume" else ())):
            found.setdefault(name, {})[rule.name] = None
    return {name: tuple(rules) for name, rules in found.items()}


def uncovered(sentences: Outline, state: State, chosen: Draft, others: Sequence[Draft]) -> list[Uncovered]:
    """A draft's word that a sentence holds no rule is not taken against another draft's, or the judge's."""
    skips = {skip.sentence: skip for skip in chosen.skipped}
    carried, elsewhere = carriers(sentences, chosen), {d.name: carriers(sentences, d) for d in others}
    found = []
    for sentence in sentences.all:
        if sentence.kind == "heading" or sentence.id in carried:
            continue
        # A table is skipped, or missed, by its header.
        name = table.head[-1] if (table := sentences.table_of.get(sentence.id)) else sentence.id
        skip = skips.get(name)
        defined = [f"`{entry.name}`" for entry in state.vocabulary.entries if name in entry.defined_by]
        doubtful = skip.reason == "inexpressible" if skip else not defined
        if defined and not doubtful:
            reason = f"It defines {', '.join(defined)}, and is shown with that."
        elif skip:
            reason = _REASONS[skip.reason] + (f": {skip.note.rstrip('.')}." if skip.note else ".")
        else:
            reason = "The draft gives no reason."
        is_alike = skip is not None and skip.reason == "repeat"  # the vote compares what it repeats
        if not is_alike and (drafts := [draft for draft, rules in elsewhere.items() if sentence.id in rules]):
            reason, doubtful = f"{reason} But {' and '.join(drafts)} made a rule of it.", True
        elif name in state.omitted:
            reason, doubtful = f'{reason} But a model finds a rule in it: "{state.omitted[name]}"', True
        found.append(Uncovered(sentence.id, reason, doubtful))
    return found
