"""The document's sentences as they are today, each with the rules that cover it."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field, replace

from asp_policy._base.errors import LimitError, PolicyError
from asp_policy._base.limits import Budget
from asp_policy._model.model import Model
from asp_policy._review.questions import StoredReview, is_on_disk, relative
from asp_policy._review.records import (
    DocumentRecord,
    Provenance,
    SentenceRecord,
    file_digest,
)
from asp_policy._signoff import document_digest

_NEW = "It was not in the document when the rules were drafted."
_UNQUOTED = "No rule quotes it. A rule may still cover it in other words."
_SHORTEST_QUOTATION = 4  # words; fewer would match by chance


@dataclass(slots=True)
class Sources:
    document: DocumentRecord | None = None  # as it is now, and as a sign-off would name it
    sentences: list[SentenceRecord] = field(default_factory=list)
    gone: list[SentenceRecord] = field(default_factory=list)  # those that the document no longer has
    warnings: list[str] = field(default_factory=list)

    @property
    def uncovered(self) -> list[SentenceRecord]:
        return [sentence for sentence in self.sentences if not sentence.rules and sentence.kind != "heading"]


def sources_of(stored: StoredReview, document: str | None, budget: Budget, *, is_named: bool) -> Sources:
    """A document that the user named must be readable. One that a record names may have gone."""
    model, provenance = stored.model, stored.provenance
    sources = Sources(sentences=list(provenance.sentences if provenance else ()))
    try:
        if document is not None:
            _read(sources, document, model, provenance, budget)
    except PolicyError as problem:
        if is_named or isinstance(problem, LimitError):
            raise
        cause = problem.diagnostics[0].message.replace("`", "")
        sources.warnings.append(f"The rules cannot be held against today's document: {cause}.")
    if provenance and provenance.files.get(relative(model.file, model.file)) != file_digest(
        model.file, budget
    ):
        sources.warnings.append(
            "The record of which sentence led to which rule is stale: the policy has been edited since it was"
            " drafted. What each rule does is read from the policy as it is now."
        )
    names = {rule.name for rule in model.rules}
    for at, sentence in enumerate(sources.sentences):
        if not names.issuperset(sentence.rules):
            rules = tuple(name for name in sentence.rules if name in names)
            why = "The rule that covered it is no longer in the policy."
            sources.sentences[at] = replace(sentence, rules=rules, why_uncovered=why)
    return sources


def _read(sources: Sources, path: str, model: Model, provenance: Provenance | None, budget: Budget) -> None:
    from asp_policy._documents.reader import read_document

    name = relative(path, model.file) if is_on_disk(model) else relative(path, "")
    record = DocumentRecord(name, document_digest(path))
    if provenance and provenance.document.digest == record.digest:
        sources.document = record
        return
    document = read_document(path, budget)
    sources.document = record
    sources.warnings += [f"In reading the document: {warning.message}." for warning in document.warnings]
    now = [SentenceRecord(s.id, s.text, s.section, s.location, kind=s.kind) for s in document.sentences]
    if provenance is None:
        sources.sentences = _quoted(now, model, budget)
    elif provenance.document.digest != document.digest:
        _revised(sources, now)


def _revised(sources: Sources, now: list[SentenceRecord]) -> None:
    """Sentences keep their recorded ids, by which questions name them."""
    recorded: dict[str, list[SentenceRecord]] = defaultdict(list)
    for sentence in reversed(sources.sentences):
        recorded[sentence.text].append(sentence)
    sources.sentences = [
        replace(recorded[new.text].pop(), section=new.section, location=new.location)
        if recorded[new.text]
        else replace(new, id=f"new {new.id}", why_uncovered=_NEW)
        for new in now
    ]
    sources.gone = [sentence for left in recorded.values() for sentence in left][::-1]
    sources.warnings.append(
        "The translation is stale: the document has changed since the rules were drafted. Sentences that have"
        " gone are struck out, and new ones are listed among those without a rule."
    )


def _quoted(sentences: list[SentenceRecord], model: Model, budget: Budget) -> list[SentenceRecord]:
    from asp_policy._documents.document import find_quotation

    def quotes(part: str, whole: str) -> bool:
        is_long = len(part.split()) >= _SHORTEST_QUOTATION or len(part) == len(whole)
        return is_long and find_quotation(part, whole) is not None

    texts = [(rule.name, rule.text, _words(rule.text)) for rule in model.rules if rule.text]
    found = []
    for sentence in sentences:
        budget.check()
        said, words = sentence.text, _words(sentence.text)
        rules = tuple(
            name
            for name, text, own in texts
            if (own <= words and quotes(text, said)) or (words <= own and quotes(said, text))
        )
        found.append(replace(sentence, rules=rules, why_uncovered=None if rules else _UNQUOTED))
    return found


def _words(text: str) -> set[str]:
    """Comparing these first spares nearly every search for a quotation."""
    return set(re.findall(r"\b[a-z0-9]+\b", unicodedata.normalize("NFC", text).casefold()))
