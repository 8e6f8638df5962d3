"""The output folder: what an earlier run left there, and writing that spares a user's edits."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from asp_policy._analysis.cases.files import SUFFIX
from asp_policy._base.errors import PolicyError, error
from asp_policy._base.files import cannot_write
from asp_policy._base.limits import Budget
from asp_policy._model.records import Sheet
from asp_policy._review import questionfile
from asp_policy._review.edits import Edits
from asp_policy._review.records import (
    Provenance,
    Question,
    file_digest,
    provenance_path,
    read_provenance,
    read_questions,
    text_digest,
)
from asp_policy._signoff import questions_path
from asp_policy._translate.owner import ConfirmedCase, read_confirmed
from asp_policy._translate.state import Draft, Language, State


@dataclass(frozen=True, slots=True)
class Earlier:
    provenance: Provenance | None
    state: State | None
    questions: tuple[Question, ...]
    cases: tuple[ConfirmedCase, ...]

    @property
    def asked(self) -> tuple[Question, ...]:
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
            state = Sheet(
                self.at(self.provenance), "a record of a translation", budget, provenance.extra
            ).read(State)
            if state.language != self._language:
                message = f"`{self.path}` holds `{self._name}` as a .{state.language} policy"
                raise error(
                    "usage", message, advice="ask for that language, or choose another name or folder"
                )
        questions = read_questions(self.at(self.questions), budget)
        return Earlier(provenance, state, questions, read_confirmed(self.at(self.cases), budget))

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
        """Notes that this text holds nothing that the file lacks, unless a new version still waits for it."""
        if file in self.digests and not self.is_ours(file) and not self._others(file):
            self.digests[file] = text_digest(text)

    def merge_questions(self, earlier: Earlier, questions: Sequence[Question], budget: Budget) -> str:
        """The file is edited in place. Put beside it, a new question would bar no sign-off."""
        path = self.at(self.questions)
        if read_questions(path, budget) != earlier.questions:
            raise error("file", f"`{path}` was changed meanwhile", advice="run the command again")
        self.adopt(self.questions, text := Edits(budget).original(path))
        return questionfile.edited(text, path, earlier.questions, questions, earlier.asked, budget)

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
        edits = Edits(Budget())
        for file, text in targets.items():
            try:
                os.makedirs(os.path.dirname(self.at(file)), exist_ok=True)
            except OSError as problem:
                raise cannot_write(self.at(file), problem) from None
            edits.put(self.at(file), text)
        edits.commit()
        self.digests |= {file: text_digest(text) for file, text in targets.items()}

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
