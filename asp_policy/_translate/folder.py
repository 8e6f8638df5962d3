"""The output folder: what an earlier run left, and what is written.

A file that a user has edited is never overwritten; its new version goes beside it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count

from asp_policy._analysis.cases.files import FORMAT, SUFFIX
from asp_policy._base.errors import PolicyError, error, printable
from asp_policy._base.files import cannot_write
from asp_policy._base.limits import Budget
from asp_policy._model.records import open_record, to_yaml
from asp_policy._review.editing import Edits, edited_questions
from asp_policy._review.records import (
    DraftRecord,
    OwnerQuestion,
    Provenance,
    RuleRecord,
    SentenceRecord,
    file_digest,
    provenance_path,
    read_provenance,
    read_questions,
    text_digest,
)
from asp_policy._review.succession import NEXT
from asp_policy._signoff import questions_path
from asp_policy._translate.coverage import Uncovered, carriers
from asp_policy._translate.drafting import SoundDraft
from asp_policy._translate.examples import example_key
from asp_policy._translate.job import Draft, Language, State, TranslationJob
from asp_policy._translate.owner import ConfirmedCase, Owner, read_confirmed
from asp_policy._translate.questions import Asked
from asp_policy._translate.voting import Assessment

_OPENING = (
    "# The cases with `confirmed: false` are past decisions, or model-labelled: a model drew them from the\n"
    "# document, without seeing the rules. One that the rules fail is `pending` a question to the owner.\n"
)


@dataclass(frozen=True, slots=True)
class Earlier:
    """What the last run, and the owner since, left in the folder."""

    provenance: Provenance | None
    state: State | None
    questions: tuple[OwnerQuestion, ...]
    cases: tuple[ConfirmedCase, ...]

    @property
    def asked(self) -> tuple[OwnerQuestion, ...]:
        """Our own questions, as we put them."""
        return self.provenance.questions if self.provenance else ()

    @property
    def chosen(self) -> Draft | None:
        """The draft that the policy holds, which `amend` may have changed."""
        names = [record.name for record in self.provenance.drafts if record.chosen] if self.provenance else []
        return next((d for d in self.state.drafts if d.name in names), None) if self.state else None


class Folder:
    """Files are named relative to it, with forward slashes."""

    def __init__(self, path: str, name: str, language: Language) -> None:
        self.path, self._name, self._language = path, name, language
        self.policy = f"{name}.{language}"
        self.cases = name + SUFFIX
        self.questions = questions_path(self.policy)
        self.provenance = provenance_path(self.policy)
        self.page = f"{name}.review.html"
        self.vocabulary = f"{name}.vocabulary.lp"
        self.home = path  # `path` is the folder `next` in it, while a signed policy's successor waits there
        if os.path.isfile(os.path.join(path, NEXT, self.provenance)):
            self.path = os.path.join(path, NEXT)
        self.digests: dict[str, str] = {}  # of each file as we last wrote it
        self.beside: dict[str, str] = {}  # edited files, each with where its new version went

    def at(self, file: str) -> str:
        return os.path.join(self.path, *file.split("/"))

    def draft(self, draft: Draft) -> str:
        return f"drafts/{self._name}.{draft.name}.{'failed.txt' if draft.failure else self._language}"

    def check_writable(self) -> None:
        """Whatever would stop the run at its end is found here, before a reply is paid for."""
        for folder in self.path, self.at("drafts"):
            _check_writable(folder)
        for file in self.policy, self.cases, self.questions, self.provenance, self.page:
            if os.path.lexists(self.at(file)) and not os.path.isfile(self.at(file)):
                raise error("file", f"cannot write `{self.at(file)}`: it is not a plain file")

    def read(self, budget: Budget) -> Earlier:
        provenance, state = read_provenance(self.at(self.provenance), budget), None
        if provenance:
            self.digests = dict(provenance.files)
            # A new version that is gone has been merged, or moved into place.
            for file in (*provenance.files, self.policy, self.cases, self.page):
                for other in self._others(file):
                    if not os.path.lexists(self.at(other)):
                        self.digests[file] = self.digests.pop(other)
            state = open_record(
                self.at(self.provenance), "a record of a translation", budget, provenance.extra
            ).read(State)
            if any(re.search(r"\bdecimal\s*\(", entry.type) for entry in state.vocabulary.entries):
                message = f"`{self.path}` holds drafts with `decimal`, which is no longer a type"
                raise error(
                    "upgrade", message, advice=f"run `asppolicy upgrade {self.at(self.policy)}` first"
                )
            if state.language != self._language:
                message = f"`{self.path}` holds `{self._name}` as a .{state.language} policy"
                raise error(
                    "usage", message, advice="ask for that language, or choose another name or folder"
                )
        questions = read_questions(self.at(self.questions), budget)
        return Earlier(provenance, state, questions, read_confirmed(self.at(self.cases), budget))

    def move_to_next(self) -> dict[str, str]:
        """Goes on in a copy of the policy's files, and returns their digests."""
        files = [*dict.fromkeys([self.policy, self.cases, self.questions, *self.digests])]
        files = [file for file in files if file != self.page and os.path.isfile(self.at(file))]
        edits, digests = Edits(Budget()), {file: str(self._digest(file)) for file in files}
        texts = {file: edits.original(self.at(file)) for file in files}
        self.path = os.path.join(self.home, NEXT)
        self.check_writable()
        for file in files:
            if self._digest(file) not in (None, digests[file], self.digests.get(file)):
                raise error(
                    "file", f"`{self.at(file)}` is in the way of the revised policy", advice="move it"
                )
        self._put(texts)
        return digests

    def is_ours(self, file: str) -> bool:
        """Whether it is absent, or as we wrote it."""
        return self._digest(file) in (None, self.digests.get(file))

    def would_spare(self, file: str, text: str) -> bool:
        """Whether this text would go beside the file. It need not if the user's edit is all that differs."""
        return not self.is_ours(file) and text_digest(text) not in (
            self._digest(file),
            self.digests.get(file),
        )

    def has_no_news(self, file: str, text: str) -> None:
        """Records that an edited file already has all that is in `text`, so no copy need go beside it."""
        if file in self.digests and not self.is_ours(file) and not self._others(file):
            self.digests[file] = text_digest(text)

    def merge_questions(self, earlier: Earlier, questions: Sequence[OwnerQuestion], budget: Budget) -> str:
        """The file is edited in place. Put beside it, a new question would bar no sign-off."""
        path = self.at(self.questions)
        if read_questions(path, budget) != earlier.questions:
            raise error("file", f"`{path}` was changed meanwhile", advice="run the command again")
        self.adopt(self.questions, text := Edits(budget).original(path))
        return edited_questions(text, path, earlier.questions, questions, earlier.asked, budget)

    def adopt(self, file: str, text: str) -> None:
        """Takes the file for ours if it holds this text."""
        if self._digest(file) == text_digest(text):
            self.digests[file] = text_digest(text)

    def write(self, files: Mapping[str, str]) -> None:
        """Every file is written in full before the first takes its place."""
        targets = {}
        for file, text in files.items():
            self.adopt(file, text)
            if self.is_ours(file):
                targets[file] = text
            elif self.would_spare(file, text):
                self.beside[file] = next(
                    other
                    for other in (self._other(file, n) for n in count(1))
                    if self._digest(other) in (None, self.digests.get(other), text_digest(text))
                )
                targets[self.beside[file]] = text
        self._put(targets)
        self.digests |= {file: text_digest(text) for file, text in targets.items()}

    def _put(self, files: Mapping[str, str]) -> None:
        edits = Edits(Budget())
        for file, text in files.items():
            try:
                os.makedirs(os.path.dirname(self.at(file)), exist_ok=True)
            except OSError as problem:
                raise cannot_write(self.at(file), problem) from None
            edits.put(self.at(file), text)
        edits.commit()

    def remove_drafts_but(self, kept: Mapping[str, str]) -> None:
        """A draft that is out of date must not be taken for a current one."""
        for file in [file for file in self.digests if file not in kept]:
            is_draft = os.path.dirname(file) == "drafts" and file.startswith(f"drafts/{self._name}.draft_")
            if is_draft and file not in self.beside.values() and self.is_ours(file):
                with suppress(OSError):
                    os.unlink(self.at(file))
                del self.digests[file]

    def _others(self, file: str) -> list[str]:
        others = (self._other(file, number) for number in range(1, len(self.digests) + 1))
        return [other for other in others if other in self.digests]

    def _other(self, file: str, number: int) -> str:
        """A policy or a page keeps its extension. A second case file would be run, so it does not."""
        stem, extension = os.path.splitext(file)
        mark = ".new" + str(number) * (number > 1)
        return file + mark if extension == ".yaml" else stem + mark + extension

    def _digest(self, file: str) -> str | None:
        try:
            return file_digest(self.at(file), Budget())
        except PolicyError:
            return "unreadable"


def _check_writable(path: str) -> None:
    nearest = os.path.abspath(path)
    while not os.path.lexists(nearest):
        nearest = os.path.dirname(nearest)
    if not os.path.isdir(nearest):
        raise error(
            "file", f"cannot write to `{path}`: `{os.path.basename(nearest)}` is a file, not a folder"
        )
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise error("file", f"cannot write to `{path}`: permission denied")


def cases_text(
    job: TranslationJob, assessment: Assessment, chosen: SoundDraft, owner: Owner, pending: Mapping[str, str]
) -> str:
    """`pending` gives the question that each failing case waits on."""
    confirmed = {case.name for case in owner.cases}
    taken = set(confirmed)
    entries = []
    for example, trial in zip(assessment.state.examples, assessment.trials[chosen.name], strict=True):
        question = pending.get(example_key(example))
        if not (trial.passed or question) or example.name in confirmed:
            continue
        stem = example.name if not example.name.startswith("owner ") else f"the {example.name}"
        name = next(n for n in (stem, *(f"{stem} {n}" for n in range(2, len(taken) + 3))) if n not in taken)
        taken.add(name)
        note = f"model-labelled, from: {job.sentences.quote(example.sentences)}"
        note = f"a past decision, from {example.source}" if example.source else note
        fields = {"name": name, "note": note, "confirmed": False} | (
            {"pending": question} if question else {}
        )
        fields |= {"claim": example.claim, "verdict": example.verdict} if example.claim else {}
        lines = to_yaml(fields, inline=False).splitlines()
        lines += [f"facts: {to_yaml(example.facts, inline=True).strip()}"]
        lines += [f"outputs: {to_yaml(example.outputs, inline=True).strip()}"] * bool(example.outputs)
        entries.append("- " + "\n  ".join(lines) + "\n")
    retired = []
    for case in owner.cases:
        if owner.can_read(chosen.policy, case):
            entries.append(case.text)
        else:  # it would make the whole file unreadable
            retired += ["This case no longer fits the vocabulary:", *case.text.splitlines()]
    closing = "".join(f"# {printable(line)}\n" for line in retired)
    defaults = owner.cases[0].defaults if owner.cases else ""
    return (
        f"{_OPENING}format: {FORMAT}\n{defaults}cases:{'' if entries else ' []'}\n"
        + "\n".join(entries)
        + closing
    )


def sentence_records(
    job: TranslationJob, chosen: Draft, uncovered: Sequence[Uncovered]
) -> tuple[SentenceRecord, ...]:
    reasons = {item.sentence: item.reason for item in uncovered}
    rules = carriers(job.sentences, chosen)
    return tuple(
        SentenceRecord(
            s.id,
            s.text,
            s.section or None,
            s.location or None,
            rules.get(s.id, ()),
            reasons.get(s.id),
            s.kind,
        )
        for s in job.sentences.all
    )


def rule_records(assessment: Assessment, draft: Draft) -> tuple[RuleRecord, ...]:
    records = []
    for rule in draft.rules:
        record, judgement = RuleRecord(rule.name, rule.sentences), assessment.judge.of(rule)
        if judgement:
            judged = replace(record, finding=judgement.reason)
            record = replace(judged, judged="faithful" if judgement.verdict == "matches" else "mismatch")
        records.append(record)
    return tuple(records)


def draft_record(
    assessment: Assessment, draft: Draft, file: str, chosen: SoundDraft, asked: Sequence[Asked]
) -> DraftRecord:
    if draft.failure:
        return DraftRecord(draft.name, file, survived=False, reason=draft.failure, repairs=draft.repairs)
    pairs = zip(assessment.state.examples, assessment.trials[draft.name], strict=True)
    trials = [trial for example, trial in pairs if not example.source]
    return DraftRecord(
        draft.name,
        file,
        repairs=draft.repairs,
        agrees_with=tuple(name for name in assessment.vote.group_of(draft.name) if name != draft.name),
        proved=not assessment.vote.doubts(draft.name),
        cases_passed=sum(trial.passed for trial in trials),
        cases_run=len(trials),
        chosen=draft.name == chosen.name,
        rules=rule_records(assessment, draft),
        questions=tuple(
            a.question for a in asked if a.question.kind != "disagreement" or not a.question.output
        ),
    )
