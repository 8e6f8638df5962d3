"""The two files that `translate` leaves beside a policy, and that `review` and `amend` read.

A reader returns None, or no questions, where there is no such file.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Any, Literal

from asp_policy._base.errors import shorten
from asp_policy._base.files import normalise, read_file, to_json
from asp_policy._base.limits import MAX_FACTS_BYTES, Budget
from asp_policy._model.records import FORMAT, Part, data_of, open_record, to_yaml

# An owner's case is named by this and its question's id. Whoever rewrites NAME.cases.yaml keeps it.
OWNER_CASE = "owner "


def provenance_path(policy: str) -> str:
    return os.path.splitext(policy)[0] + ".provenance.json"


def text_digest(text: str) -> str:
    """For `Provenance.files`. Like a policy's digest, it does not depend on line endings."""
    return "sha256:" + sha256(normalise(text).encode("utf-8", "backslashreplace")).hexdigest()


def fingerprint(*data: object, digits: int = 16) -> str:
    """A short digest of JSON data. These are stored in files, so they must not change."""
    return sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:digits]


def file_digest(path: str, budget: Budget) -> str | None:
    return text_digest(read_file(path, MAX_FACTS_BYTES, budget)) if os.path.lexists(path) else None


# NAME.provenance.json. Every path in it is relative to its folder, with forward slashes.


@dataclass(frozen=True, slots=True)
class DocumentRecord:
    path: str
    digest: str  # as `read_document` gives it


@dataclass(frozen=True, slots=True)
class SentenceRecord:
    id: str
    text: str
    section: str | None = None
    location: str | None = None
    rules: tuple[str, ...] = ()  # of the chosen draft
    why_uncovered: str | None = None  # in words for the owner, if no rule covers it
    kind: str = "sentence"  # or heading, item or row


@dataclass(frozen=True, slots=True)
class RuleRecord:
    name: str
    sentences: tuple[str, ...] = ()
    judged: Literal["faithful", "mismatch"] | None = None  # None if the judge gave no finding
    finding: str | None = None


@dataclass(frozen=True, slots=True)
class ChangeExample:
    """A case with its deciding facts, and what the signed policy and its successor make of it."""

    facts: dict[str, Any]
    output: str
    old: Any
    new: Any


@dataclass(frozen=True, slots=True)
class RuleChange:
    """A rule also changes with the declarations and the data that it names."""

    rule: str
    kind: Literal["added", "changed", "removed"]
    old_text: str | None = None
    old_code: str | None = None
    example: ChangeExample | None = None  # None if none was found

    @property
    def question(self) -> str:
        return question_id("change", self.rule)


@dataclass(frozen=True, slots=True)
class Predecessor:
    """The signed policy that this one is to replace. A rule that is not among the changes is accepted."""

    by: str
    at: str
    changes: tuple[RuleChange, ...] = ()
    files: dict[str, str] = field(default_factory=dict)  # the digests of its files, when they were copied


@dataclass(frozen=True, slots=True)
class DraftRecord:
    name: str  # as options and `agrees_with` call it: "draft_1"
    file: str | None = None  # "drafts/draft_1.lp"
    survived: bool = True
    reason: str | None = None  # why it did not
    repairs: int = 0
    agrees_with: tuple[str, ...] = ()
    proved: bool = False  # whether `diff` settled every comparison with it
    cases_passed: int = 0
    cases_run: int = 0
    chosen: bool = False
    rules: tuple[RuleRecord, ...] = ()  # its own, which take the place of the policy's if `amend` picks it
    questions: tuple[
        OwnerQuestion, ...
    ] = ()  # those that are then asked, but for the cases that split drafts


@dataclass(frozen=True, slots=True)
class Provenance:
    document: DocumentRecord
    model: str | None = None
    usage: dict[str, Any] = field(default_factory=dict)
    sentences: tuple[SentenceRecord, ...] = ()
    rules: tuple[RuleRecord, ...] = ()
    drafts: tuple[DraftRecord, ...] = ()
    questions: tuple[
        OwnerQuestion, ...
    ] = ()  # as they were put, without answers; deleting one settles nothing
    files: dict[str, str] = field(default_factory=dict)  # path: its `text_digest` as our tools last wrote it
    amended: str | None = None  # the digest of the answers on which `amend` last changed the draft
    predecessor: Predecessor | None = None
    extra: dict[str, Any] = field(default_factory=dict)  # `translate`'s own; others keep it as it is


def read_provenance(path: str, budget: Budget) -> Provenance | None:
    return open_record(path, "a provenance file", budget).read(Provenance) if os.path.lexists(path) else None


def provenance_text(provenance: Provenance) -> str:
    return to_json({"format": FORMAT, **data_of(provenance)})


# NAME.questions.yaml

# `objection` is the owner's own, and is added by `amend`.
Kind = Literal[
    "change", "disagreement", "case", "gap", "mismatch", "vague", "assumption", "uncovered", "objection"
]
ACCEPT, REJECT = "accept", "reject"


@dataclass(frozen=True, slots=True)
class AnswerOption:
    label: str  # what the owner writes as the answer
    value: Any = None  # of the output, as a case file's `outputs` spell it
    drafts: tuple[str, ...] = ()  # those that give it
    note: str | None = None  # such as "as the document was read"


@dataclass(frozen=True, slots=True)
class Receipt:
    """An answer as `amend` took it in. One that is typed over it can thus be told from it."""

    at: str  # when the owner gave it
    said: str | None = None  # a digest of the answer; None once that has lapsed
    wording: str | None = None  # a digest of the question


@dataclass(frozen=True, slots=True)
class OwnerQuestion:
    """What answers it depends on what it holds.

    With `facts` and `output`: an option's label, or another value of the output. It becomes a case.
    If `vague`: a ruling in words, which is written to the `context` of `input`.
    Otherwise: `accept` (the policy is right as it is) or `reject`, which bars a sign-off; no options.
    """

    id: str
    kind: Kind
    text: str
    sentences: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    input: str | None = None
    facts: dict[str, Any] | None = None
    output: str | None = None
    options: tuple[AnswerOption, ...] = ()
    answer: str | None = None
    note: str | None = None  # the owner's remark
    written: str | None = None  # the ruling that `amend` last wrote to the policy, which a new one replaces
    about: str | None = None  # a digest of the parts of the policy that it asks about
    given: Receipt | None = None

    @property
    def form(self) -> Literal["value", "ruling", "consent"]:
        if self.facts is not None and self.output is not None:
            return "value"
        return "ruling" if self.kind == "vague" else "consent"

    def blank(self) -> OwnerQuestion:
        return replace(self, answer=None, note=None, written=None, about=None, given=None)

    def answered_as(self, other: OwnerQuestion) -> OwnerQuestion:
        return replace(self, answer=other.answer, note=other.note, about=other.about, given=other.given)


def question_id(kind: Kind, *key: object) -> str:
    """The same key, such as an output and facts, gives the same id in every run.

    An assumption's key is its rule's name alone: `review` then knows that it has been asked about.
    """
    return f"{kind}-{fingerprint(*key, digits=8)}"


def option_for(value: Any, drafts: Iterable[str] = (), note: str | None = None) -> AnswerOption:
    """The option that an output has this value, which is JSON data as in a result."""
    if value is None or isinstance(value, bool):
        label = {None: "no value", True: "yes", False: "no"}[value]
    else:
        label = value if isinstance(value, str) and value.strip() else json.dumps(value, ensure_ascii=False)
    return AnswerOption(label, value, tuple(drafts), note)


@dataclass(frozen=True, slots=True)
class _Questions:
    questions: tuple[OwnerQuestion, ...] = ()


def read_questions(path: str, budget: Budget) -> tuple[OwnerQuestion, ...]:
    return questions_in(open_record(path, "a file of questions", budget)) if os.path.lexists(path) else ()


def questions_in(sheet: Part) -> tuple[OwnerQuestion, ...]:
    questions, seen = sheet.read(_Questions).questions, set()
    for at, question in enumerate(questions):
        if question.id in seen:
            raise sheet.at("questions", at).error(f"two questions have the id `{shorten(question.id)}`")
        seen.add(question.id)
    return questions


def questions_text(questions: Iterable[OwnerQuestion]) -> str:
    entries = [entry_text(question) for question in questions]
    return f"{OPENING}format: {FORMAT}\nquestions:{'' if entries else ' []'}\n" + "\n".join(entries)


OPENING = (
    "# Questions for the policy's owner. Answer them on the page that `asppolicy review` writes,\n"
    "# or fill in each `answer` here and give this file to `asppolicy amend POLICY --answers`.\n"
)
HINTS = {
    "value": "a label from the options, or another value",
    "ruling": "your ruling, in quotes",
    "consent": f"{ACCEPT} (the policy is right as it is) or {REJECT}",
}


def entry_text(question: OwnerQuestion) -> str:
    data = {key: value for key, value in data_of(question).items() if value not in (None, [])}
    if "options" in data:
        data["options"] = [
            {key: value for key, value in option.items() if key == "value" or value not in (None, [])}
            for option in data["options"]
        ]
    if question.answer is not None:
        return to_yaml([data], inline=False)
    return to_yaml([data], inline=False) + f"  answer:  # {HINTS[question.form]}\n"
