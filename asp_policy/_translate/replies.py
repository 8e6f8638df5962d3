"""What the model may send. It is all data: the policy's annotations are written here, never by it."""

from __future__ import annotations

from typing import Literal

from asp_policy._llm.replies import Reply

SkipReason = Literal["background", "definition", "procedure", "repeat", "inexpressible"]


class EntryReply(Reply):
    name: str
    role: Literal["input", "output"]
    type: str
    text: str
    defined_by: list[str]


class VagueReply(Reply):
    term: str
    sentence: str
    input: str


class VocabularyReply(Reply):
    entries: list[EntryReply]
    vague: list[VagueReply]
    remove: list[str]


class RuleReply(Reply):
    name: str
    kind: Literal["rule", "assume", "domain"]
    sentences: list[str]
    assumption: str
    code: str


class SkipReply(Reply):
    sentence: str
    reason: SkipReason
    note: str


class DraftReply(Reply):
    rules: list[RuleReply]
    skipped: list[SkipReply]
    remove: list[str]


class RepairReply(DraftReply):
    """The same, but a rule takes the place of the one whose name it has."""


class SettingReply(Reply):
    name: str
    value: str


class CaseReply(Reply):
    name: str
    sentences: list[str]
    facts: list[SettingReply]
    expect: list[SettingReply]


class CasesReply(Reply):
    usual: list[SettingReply]
    cases: list[CaseReply]


class JudgementReply(Reply):
    reason: str
    verdict: Literal["matches", "mismatch", "unsure"]
