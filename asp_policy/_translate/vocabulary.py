"""Settles the one vocabulary that every draft must use. What the user supplies wins over the model."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from asp_policy._base.errors import Diagnostic, LimitError, PolicyError, error
from asp_policy._llm.errors import ReplyError
from asp_policy._llm.replies import Reply
from asp_policy._llm.requests import quoted
from asp_policy._model.model import Model
from asp_policy._policy import engine_of
from asp_policy._syntax.problems import short
from asp_policy._translate.briefing import describe, likeliest, needed, text_of, tool_listing
from asp_policy._translate.job import (
    MOST_REPAIRS,
    DraftVocabulary,
    EntryReply,
    TranslationJob,
    VagueTerm,
    VocabularyEntry,
    VocabularyReply,
    in_halves,
    prompt_text,
)
from asp_policy._translate.outline import Part, one_line
from asp_policy._translate.writing import write_policy

PART_SIZE = 45_000  # characters. Each part must see what the last has settled, so they are few and large

_MOST_PATHS = 300
_MOST_KNOWN = 60  # entries from other parts

NAME = re.compile(r"[a-z][a-z0-9_]{0,79}")
_TYPE = re.compile(r'(?:(?:[(,] ?| from )"[^"\\]{1,200}"|[A-Za-z0-9_ (),:.+-]){1,20000}+')
_ARGUMENTS = re.compile(r"[\w (),:.+-]{0,400}")
_LACKS = {
    "input": Diagnostic(
        "vocabulary",
        "there is no input, so every case would get the same result",
        advice="each fact that a condition tests is an entry with the role `input`",
    ),
    "output": Diagnostic("vocabulary", "there is no output, so the policy would decide nothing"),
}


@dataclass(frozen=True, slots=True)
class Demand:
    """What past decisions need of a vocabulary: words for the prompt, and a check."""

    text: str = ""
    misfit: Callable[[Model], str | None] = lambda _: None


def settle(
    job: TranslationJob,
    vocabulary: DraftVocabulary,
    parts: Sequence[Part],
    occasion: Callable[[Part], str],
    demand: Demand,
) -> DraftVocabulary:
    """The vocabulary, with what these parts of the document add to it."""

    def extend(part: Part) -> None:
        nonlocal vocabulary
        text = vocabulary_prompt(job, vocabulary, part, occasion(part), demand)
        vocabulary = _extended(job, vocabulary, text, demand if part[-1:] == parts[-1][-1:] else None)

    for number, part in enumerate(parts, 1):
        job.tell(f"vocabulary: part {number} of {len(parts)}")
        try:
            in_halves(part, extend)
        except ReplyError as problem:
            raise ReplyError(*problem.diagnostics, _failure("no vocabulary could be settled")) from None
    return vocabulary


def vocabulary_prompt(
    job: TranslationJob, vocabulary: DraftVocabulary, part: Part, occasion: str, demand: Demand
) -> str:
    schema, extras = vocabulary.schema, []
    if schema:
        fields = likeliest(schema.fields, lambda field: field.path, part, _MOST_PATHS)
        lines = [*schema.notes, *(str(field) for field in fields if field.types != ("object",))]
        extras.append(prompt_text("vocabulary_schema", schema=quoted("schema", "\n".join(lines))))
    if schema.tools:
        extras.append(prompt_text("vocabulary_tools", tools=tool_listing(vocabulary)))
    if locked := [entry.name for entry in vocabulary.entries if entry.locked]:
        extras.append(prompt_text("vocabulary_locked", names=", ".join(locked)))
    shown = needed(job.sentences, vocabulary, part)
    if not job.sentences.is_one_part:
        extras.append(prompt_text("vocabulary_parts"))
        shared = [entry for entry in vocabulary.entries if entry not in shown]
        shown += likeliest(shared, lambda entry: f"{entry.name} {entry.text}", part, _MOST_KNOWN)
    return prompt_text(
        "vocabulary",
        types=prompt_text(f"types_{job.language}"),
        extras="\n\n".join(filter(None, [*extras, demand.text])),
        vocabulary=describe(job.sentences, shown),
        text=text_of(job.sentences, part),
        occasion=occasion,
    )


def model_of(job: TranslationJob, vocabulary: DraftVocabulary) -> Model:
    return engine_of(job.parse(write_policy(job, vocabulary, ()).text)).model


def with_claims(vocabulary: DraftVocabulary) -> DraftVocabulary:
    """Each tool has a claim, which code declares and derives."""
    taken = {entry.name for entry in vocabulary.entries}
    claims = [
        VocabularyEntry(tool.claim, "output", "bool", f"The call of {tool.name} is allowed.", locked=True)
        for tool in vocabulary.schema.tools
        if tool.claim not in taken
    ]
    return replace(vocabulary, entries=(*vocabulary.entries, *claims))


def lacking(job: TranslationJob, vocabulary: DraftVocabulary) -> list[VocabularyEntry]:
    """The inputs that the policy needs, and that the user's schema or declarations do not have."""
    inputs = [entry for entry in vocabulary.entries if entry.role == "input"]
    if vocabulary.schema:
        declared = model_of(job, vocabulary).inputs
        return [entry for entry in inputs if not declared[entry.name].path]
    return [entry for entry in inputs if not entry.locked] if any(e.locked for e in inputs) else []


def misfits(job: TranslationJob, vocabulary: DraftVocabulary, entry: VocabularyEntry) -> Iterator[str]:
    """Why an entry cannot be declared, or cannot be read from the user's objects."""
    try:
        model = model_of(job, replace(vocabulary, entries=(entry,)))
    except LimitError:
        raise
    except PolicyError as problem:
        yield ": ".join(filter(None, [problem.diagnostics[0].message, problem.diagnostics[0].advice]))
        return
    declared = [*model.inputs.values(), *model.outputs.values()]
    if [item.text or "" for item in declared] != [entry.text]:
        yield f"`{short(entry.type)}` is more than a type"
    elif vocabulary.schema and entry.role == "input":
        yield from vocabulary.schema.misfits(declared[0], model)
    elif (declared[0].path or declared[0].column_paths) and not entry.locked:
        yield "there is no schema for it to be read `from`"
    elif (
        any(entry.name == tool.refusals for tool in vocabulary.schema.tools)
        and declared[0].type.kind != "set"
    ):
        yield "a tool's refusals are a set of reasons"


def _failure(message: str) -> Diagnostic:
    return Diagnostic("no-vocabulary", f"{message}, so no policy was written")


def _extended(
    job: TranslationJob, vocabulary: DraftVocabulary, text: str, demand: Demand | None
) -> DraftVocabulary:
    """With a `demand`, this is the last part, so the vocabulary must be whole."""
    turns: list[tuple[Reply, str]] = []
    # The model has not seen these, so it must not change them unawares.
    unseen = {entry.name for entry in vocabulary.entries if f" {entry.name}: " not in text}
    while True:
        reply = job.ask(VocabularyReply, text, turns)
        vocabulary, problems = _merged(job, vocabulary, reply, unseen if not turns else ())
        if not problems:
            problems = list(_faults(job, vocabulary, demand))
        if not problems:
            return replace(vocabulary, vague=_real(job, vocabulary))
        if len(turns) == MOST_REPAIRS:
            raise PolicyError(
                *problems[:5], _failure(f"the vocabulary is unsound after {MOST_REPAIRS} repairs")
            )
        job.tell(f"vocabulary: repair {len(turns) + 1}")
        found = quoted("findings", "\n".join(map(str, problems)))
        turns.append((reply, prompt_text("vocabulary_repair", attempt=len(turns) + 1, problems=found)))


def _faults(job: TranslationJob, vocabulary: DraftVocabulary, demand: Demand | None) -> Iterator[Diagnostic]:
    """Of the whole. Entries that an earlier run settled may not fit a new schema."""
    if demand is None:
        return
    roles = {entry.role for entry in vocabulary.entries}
    if lacks := [problem for role, problem in _LACKS.items() if role not in roles]:
        yield from lacks
        return
    try:
        model = model_of(job, vocabulary)
    except LimitError:
        raise
    except PolicyError as problem:
        yield from (replace(diagnostic, span=None) for diagnostic in problem.diagnostics)
        return
    for name, declared in model.inputs.items() if vocabulary.schema else ():
        for cause in vocabulary.schema.misfits(declared, model):
            yield Diagnostic("vocabulary", f"entry `{name}`: {cause}")
    if unfit := demand.misfit(model):
        yield Diagnostic("vocabulary", unfit)


def _merged(
    job: TranslationJob, vocabulary: DraftVocabulary, reply: VocabularyReply, unseen: Collection[str]
) -> tuple[DraftVocabulary, list[Diagnostic]]:
    entries = {e.name: e for e in vocabulary.entries if e.locked or e.name not in reply.remove}
    current = {former: entry.name for entry in entries.values() for former in entry.former_names}
    problems: list[Diagnostic] = []
    zoned = replace(vocabulary, timezone=vocabulary.timezone or one_line(reply.timezone))
    try:
        model_of(job, replace(zoned, entries=()))
        vocabulary = zoned
    except LimitError:
        raise
    except PolicyError as problem:
        problems.append(replace(problem.diagnostics[0], span=None))
    roles: dict[str, str] = {}
    for sent in reply.entries:
        entry = _entry(job, sent)
        old = entries.get(entry.name) or entries.get(current.get(entry.name, ""))
        try:
            if roles.setdefault(entry.name, entry.role) != entry.role:
                raise error("vocabulary", f"it is both an {roles[entry.name]} and an {entry.role}")
            if (
                old
                and not old.locked
                and old.name in unseen
                and (old.role, old.type) != (entry.role, entry.type)
            ):
                advice = "choose another name, or send a type that serves both"
                raise error("vocabulary", f"it is taken: {old.role} {old.type} -- {old.text}", advice=advice)
            if not (old and old.locked):
                _check(job, vocabulary, entry)
        except LimitError:
            raise
        except PolicyError as problem:
            first = problem.diagnostics[0]
            problems.append(replace(first, message=f"entry `{short(sent.name)}`: {first.message}", span=None))
            continue
        if old:
            entry = replace(
                old if old.locked else replace(entry, name=old.name, former_names=old.former_names),
                defined_by=entry.defined_by or old.defined_by,
                used_in=job.sentences.ordered([*old.used_in, *entry.used_in]),
            )
        entries[entry.name] = entry
    vague = [VagueTerm(one_line(v.term), v.sentence.strip(), v.input.strip()) for v in reply.vague]
    return replace(vocabulary, entries=tuple(entries.values()), vague=(*vocabulary.vague, *vague)), problems


def _entry(job: TranslationJob, sent: EntryReply) -> VocabularyEntry:
    defining = tuple(s.id for s in job.sentences.part(sent.defined_by) if s.kind != "heading")
    used_in = job.sentences.ordered(sent.used_in)
    return VocabularyEntry(
        sent.name.strip(), sent.role, one_line(sent.type), one_line(sent.text), defining, used_in
    )


def _check(job: TranslationJob, vocabulary: DraftVocabulary, entry: VocabularyEntry) -> None:
    if not NAME.fullmatch(entry.name):
        raise error("vocabulary", "a name is a small letter, and then small letters, digits and `_`")
    if not entry.text:
        raise error("vocabulary", "its `text` is empty")
    if entry.role == "helper":
        if not _ARGUMENTS.fullmatch(entry.type):
            raise error("vocabulary", "a helper's `type` only names its arguments")
        return
    if job.language == "srg" and entry.type != "bool":
        raise error("vocabulary", "in this language every type is `bool`")
    if not _TYPE.fullmatch(entry.type):
        advice = "only a member or a path may have quotes"
        raise error("vocabulary", f"`{short(entry.type)}` is not a type", advice=advice)
    if causes := list(misfits(job, vocabulary, entry)):
        raise error("vocabulary", "; ".join(causes))


def _real(job: TranslationJob, vocabulary: DraftVocabulary) -> tuple[VagueTerm, ...]:
    """A term counts only where the sentence has it. A wrong id is put right by looking for the term."""
    inputs = {entry.name for entry in vocabulary.entries if entry.role == "input"}
    found: dict[tuple[str, str], VagueTerm] = {}
    for item in vocabulary.vague:
        near = [*job.sentences.part([item.sentence]), *job.sentences.all]
        term = item.term.casefold()
        sentence = next((s.id for s in near if term and term in one_line(s.text).casefold()), None)
        if sentence:
            entry = item.input if item.input in inputs else ""
            found.setdefault((term, entry), VagueTerm(item.term, sentence, entry))
    return tuple(found.values())
