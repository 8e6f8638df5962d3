"""Settles the one vocabulary of typed inputs and outputs that every draft must use."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from asp_policy._base.errors import Diagnostic, LimitError, PolicyError, error
from asp_policy._llm.errors import ReplyError
from asp_policy._llm.replies import Reply
from asp_policy._llm.requests import quoted
from asp_policy._policy import engine_of
from asp_policy._syntax.problems import short
from asp_policy._translate.job import (
    MOST_REPAIRS,
    DraftVocabulary,
    EntryReply,
    Part,
    Sentences,
    TranslationJob,
    VagueTerm,
    VocabularyEntry,
    VocabularyReply,
    in_halves,
    listing,
    one_line,
    prompt_text,
)
from asp_policy._translate.writing import write_policy

PART_SIZE = 24_000  # characters

_NAME = re.compile(r"[a-z][a-z0-9_]{0,79}")
_TYPE = re.compile(r'(?:[(,] ?"[^"\\]{1,200}"|[A-Za-z0-9_ (),:.+-]){1,20000}+')
_LACKS = {
    "input": Diagnostic(
        "vocabulary",
        "there is no input, so every case would get the same result",
        advice="each fact that a condition tests is an entry with the role `input`",
    ),
    "output": Diagnostic("vocabulary", "there is no output, so the policy would decide nothing"),
}


def settle(
    job: TranslationJob, vocabulary: DraftVocabulary, parts: Sequence[Part], occasion: str
) -> DraftVocabulary:
    """The vocabulary, with what these parts of the document add to it."""

    def extend(part: Part) -> None:
        nonlocal vocabulary
        vocabulary = _extended(job, vocabulary, part, occasion, is_last=part[-1:] == parts[-1][-1:])

    for number, part in enumerate(parts, 1):
        job.tell(f"vocabulary: part {number} of {len(parts)}")
        try:
            in_halves(part, extend)
        except ReplyError as problem:
            raise ReplyError(*problem.diagnostics, _failure("no vocabulary could be settled")) from None
    return vocabulary


def describe(
    sentences: Sentences, entries: Sequence[VocabularyEntry], rulings: Mapping[str, str] | None = None
) -> str:
    """For a prompt. It holds no sentence's id, which would differ from one revision to the next."""
    lines = []
    for entry in entries:
        lines.append(f"{entry.role} {entry.name}: {entry.type} -- {entry.text}")
        context = [sentences.quote(entry.defined_by), (rulings or {}).get(entry.name, "")]
        lines += [f"    {one_line(text)}" for text in context if text]
    return quoted("vocabulary", "\n".join(lines) or "(empty)")


def _failure(message: str) -> Diagnostic:
    return Diagnostic("no-vocabulary", f"{message}, so no policy was written")


def _extended(
    job: TranslationJob, vocabulary: DraftVocabulary, part: Part, occasion: str, *, is_last: bool
) -> DraftVocabulary:
    text = prompt_text(
        "vocabulary",
        types=prompt_text(f"types_{job.language}"),
        vocabulary=describe(job.sentences, vocabulary.entries),
        occasion=occasion,
        sentences=listing("sentences", part),
    )
    entries = {entry.name: entry for entry in vocabulary.entries}
    vague = list(vocabulary.vague)
    turns: list[tuple[Reply, str]] = []
    while True:
        reply = job.ask(VocabularyReply, text, turns)
        vague += [VagueTerm(one_line(v.term), v.sentence.strip(), v.input.strip()) for v in reply.vague]
        problems = _merge(job, entries, reply)
        if is_last and not problems:
            roles = {entry.role for entry in entries.values()}
            problems = [problem for role, problem in _LACKS.items() if role not in roles]
        if not problems:
            return DraftVocabulary(tuple(entries.values()), _real(job, vague, entries))
        if len(turns) == MOST_REPAIRS:
            raise PolicyError(
                *problems[:5], _failure(f"the vocabulary is unsound after {MOST_REPAIRS} repairs")
            )
        job.tell(f"vocabulary: repair {len(turns) + 1}")
        found = quoted("findings", "\n".join(map(str, problems)))
        turns.append((reply, prompt_text("vocabulary_repair", attempt=len(turns) + 1, problems=found)))


def _merge(
    job: TranslationJob, entries: dict[str, VocabularyEntry], reply: VocabularyReply
) -> list[Diagnostic]:
    for name in reply.remove:
        entries.pop(name, None)
    problems: list[Diagnostic] = []
    roles: dict[str, str] = {}
    for sent in reply.entries:
        try:
            entry = _entry(job, sent)
            if roles.setdefault(entry.name, entry.role) != entry.role:
                raise error("vocabulary", "it is both an input and an output")
        except LimitError:
            raise
        except PolicyError as problem:
            first = problem.diagnostics[0]
            problems.append(replace(first, message=f"entry `{short(sent.name)}`: {first.message}", span=None))
            continue
        earlier = entries[entry.name].defined_by if entry.name in entries else ()
        entries[entry.name] = replace(entry, defined_by=entry.defined_by or earlier)
    return problems


def _entry(job: TranslationJob, sent: EntryReply) -> VocabularyEntry:
    defining = [s.id for s in job.sentences.part(sent.defined_by) if s.kind != "heading"]
    entry = VocabularyEntry(
        sent.name.strip(), sent.role, one_line(sent.type), one_line(sent.text), tuple(defining)
    )
    if not _NAME.fullmatch(entry.name):
        raise error("vocabulary", "a name is a small letter, and then small letters, digits and `_`")
    if job.language == "srg" and entry.type != "bool":
        raise error("vocabulary", "in this language every type is `bool`")
    if not _TYPE.fullmatch(entry.type):
        raise error(
            "vocabulary", f"`{short(entry.type)}` is not a type", advice="only a member may have quotes"
        )
    if not entry.text:
        raise error("vocabulary", "its `text` is empty")
    model = engine_of(job.parse(write_policy(job, DraftVocabulary((entry,)), ()).text)).model
    if [declared.text for declared in (model.inputs | model.outputs).values()] != [entry.text]:  # type: ignore[operator]
        raise error("vocabulary", f"`{short(entry.type)}` is more than a type")
    return entry


def _real(job: TranslationJob, vague: list[VagueTerm], names: Collection[str]) -> tuple[VagueTerm, ...]:
    """A term counts only where the sentence has it. A wrong id is put right by looking for the term."""
    found: dict[tuple[str, str], VagueTerm] = {}
    for item in vague:
        near = [*job.sentences.part([item.sentence]), *job.sentences.all]
        term = item.term.casefold()
        sentence = next((s.id for s in near if term and term in one_line(s.text).casefold()), None)
        if sentence:
            entry = item.input if item.input in names else ""
            found.setdefault((term, entry), VagueTerm(item.term, sentence, entry))
    return tuple(found.values())
