"""What the model has said so far. The provenance keeps it, so that a later run redoes only what it must."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, Literal

Language = Literal["lp", "srg"]
RuleKind = Literal["rule", "assume", "domain"]


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    role: Literal["input", "output"]
    type: str
    text: str
    defined_by: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Vague:
    term: str
    sentence: str
    input: str


@dataclass(frozen=True, slots=True)
class Vocabulary:
    entries: tuple[Entry, ...] = ()
    vague: tuple[Vague, ...] = ()


@dataclass(frozen=True, slots=True)
class DraftRule:
    name: str
    kind: RuleKind
    sentences: tuple[str, ...]
    assumption: str
    code: str


@dataclass(frozen=True, slots=True)
class Skip:
    sentence: str
    reason: str
    note: str


@dataclass(frozen=True, slots=True)
class Draft:
    number: int
    rules: tuple[DraftRule, ...] = ()
    skipped: tuple[Skip, ...] = ()
    repairs: int = 0
    failure: str | None = None  # why it did not survive

    @property
    def name(self) -> str:
        return f"draft_{self.number}"

    def citing(self, sentence: str) -> tuple[DraftRule, ...]:
        """An assumption may refer to a sentence, but does not carry it."""
        return tuple(rule for rule in self.rules if rule.kind != "assume" and sentence in rule.sentences)


@dataclass(frozen=True, slots=True)
class Example:
    """A case that the model drew from the document. Its values are JSON data, as in a result."""

    name: str
    sentences: tuple[str, ...]
    facts: dict[str, Any]
    outputs: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Judgement:
    verdict: Literal["matches", "mismatch", "unsure"]
    reason: str


@dataclass(frozen=True, slots=True)
class State:
    language: Language
    vocabulary: Vocabulary = Vocabulary()
    drafts: tuple[Draft, ...] = ()
    examples: tuple[Example, ...] = ()
    untested: tuple[str, ...] = ()  # sentences for which cases are still to be drawn
    judgements: dict[str, Judgement] = field(default_factory=dict)  # by what the judge was shown
    grounds: dict[str, str] = field(default_factory=dict)  # by question: what it was asked about


def fingerprint(*data: object) -> str:
    return sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]
