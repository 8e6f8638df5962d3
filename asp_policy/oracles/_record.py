"""A language model that reads a case record. It is given questions, and never the policy."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import TYPE_CHECKING

from asp_policy._base.errors import Diagnostic, error, guarded
from asp_policy._interview.questions import Answer, BuiltIn, Question
from asp_policy._interview.trace import Entry

if TYPE_CHECKING:
    from asp_policy._llm.client import ModelClient

_SHORTEST_PART = 500
_SOURCE = "model "


class CaseRecord(BuiltIn):
    """The record is the file at `path` (text, Markdown, JSON, HTML, DOCX or PDF), or else `text`.

    An answer counts only with a quotation that stands in the record, and that gives the same answer when
    it is read alone. A record of more than `part_size` characters is read in parts, which are shortened
    whenever the model finds one too long.
    """

    @guarded
    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        text: str | None = None,
        client: ModelClient | None = None,
        part_size: int = 400_000,
    ) -> None:
        from asp_policy._documents.reader import read_document
        from asp_policy._llm.client import ModelClient

        if not (
            isinstance(path, str | os.PathLike) if text is None else isinstance(text, str) and path is None
        ):
            raise error("usage", "a case record is either the path of a file, or `text=`")
        if not isinstance(client, ModelClient | None):
            raise error("usage", f"the client must be a ModelClient, not {type(client).__name__}")
        if type(part_size) is not int or part_size < _SHORTEST_PART:
            raise error("usage", f"a part must have at least {_SHORTEST_PART} characters, not {part_size!r}")
        self._document = None if path is None else read_document(path)
        self._text = self._document.text if self._document else text or ""
        if not self._text.strip():
            raise error("usage", "the case record is empty")
        self._client = client or ModelClient()
        self._part_size = part_size
        self._source = _SOURCE + self._client.model

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        """What could not be read of the file, such as a page that is only a picture."""
        return self._document.warnings if self._document else ()

    @guarded
    def __call__(self, question: Question) -> Answer:
        from asp_policy._llm.errors import ReplyError
        from asp_policy.oracles._reading import agreed, read_part

        own = [entry for entry in question._inside.earlier if entry.source == self._source]
        while True:
            size = min(self._part_size, len(self._text))
            try:
                findings = self._client._map(
                    lambda part: read_part(self._client, question, own, self._text, part),
                    _parts(self._text, size),
                )
            except ReplyError as problem:
                if problem.diagnostics[0].code != "model-context" or size <= _SHORTEST_PART:
                    raise
                self._part_size = max(size * 3 // 5, _SHORTEST_PART)
            else:
                return self._located(agreed(question, findings))

    def _backs(self, question: Question, entry: Entry) -> bool | None:
        if not (entry.evidence and (entry.source or "").startswith(_SOURCE)):
            return None
        return all(passage in self._text for passage in entry.evidence.split(" | "))

    def _located(self, answer: Answer) -> Answer:
        """Notes the page or the line on which the sentence with the evidence starts."""
        at = self._text.find(answer.evidence.partition(" | ")[0]) if answer.evidence else -1
        end = 0
        for sentence in self._document.sentences if self._document and at >= 0 else ():
            end = self._text.find(sentence.text, end) + len(sentence.text)
            if end > at:
                return replace(answer, note=f"at {sentence.location}")
        return answer


def _parts(text: str, size: int) -> list[tuple[int, int]]:
    """They end with a line where they can, and overlap, so that each short passage is whole in one."""
    parts, start, overlap = [], 0, size // 8
    while start + size < len(text):
        end = _break_before(text, start + size, overlap)
        parts.append((start, end))
        start = _break_before(text, end - overlap, overlap)
    return [*parts, (start, len(text))]


def _break_before(text: str, at: int, reach: int) -> int:
    return text.rfind("\n", at - reach, at) + 1 or text.rfind(" ", at - reach, at) + 1 or at
