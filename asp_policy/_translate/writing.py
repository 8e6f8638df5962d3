"""Writes a policy from a vocabulary and screened rules. A rule's text is taken from the document itself."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from asp_policy._syntax import srg_tree as srg
from asp_policy._syntax.srg_tree import Notes
from asp_policy._translate.job import Job
from asp_policy._translate.sentences import one_line
from asp_policy._translate.state import DraftRule, Entry, Vocabulary

_WIDTH = 100
_OPENING = "Drafted by a model. It means what the document means only once its owner has reviewed it."


@dataclass(frozen=True, slots=True)
class Written:
    text: str
    owners: tuple[str | None, ...]  # for each line, the rule that it belongs to

    def rule_at(self, line: int) -> str | None:
        return self.owners[line - 1] if 0 < line <= len(self.owners) else None


def write_policy(job: Job, vocabulary: Vocabulary, rules: Iterable[DraftRule]) -> Written:
    entries = sorted(vocabulary.entries, key=lambda entry: entry.role)
    blocks = (_lp if job.language == "lp" else _srg)(job, entries, list(rules))
    owners = [owner for owner, block in blocks for _ in range(block.count("\n") + 2)]
    return Written("\n\n".join(block for _, block in blocks) + "\n", tuple(owners))


def text_for(job: Job, rule: DraftRule) -> str:
    return one_line(job.sentences.quote(rule.sentences) if rule.kind == "rule" else rule.assumption)


def _lp(job: Job, entries: list[Entry], rules: list[DraftRule]) -> list[tuple[str | None, str]]:
    blocks: list[tuple[str | None, str]] = [
        (None, f"% {_OPENING}\n" + _annotation(f"policy {job.name}", job.sentences.title))
    ]
    for role in "input", "output":
        declarations = [
            _annotation(f"{role} {e.name}: {e.type}", e.text, context=job.sentences.quote(e.defined_by))
            for e in entries
            if e.role == role
        ]
        blocks += [(None, "\n".join(declarations))] * bool(declarations)
    for rule in rules:
        source = job.sentences.place(rule.sentences)
        annotation = _annotation(f"{rule.kind} {rule.name}", text_for(job, rule), source=source)
        blocks.append((rule.name, f"{annotation}\n{rule.code}"))
    return blocks


def _annotation(start: str, text: str | None, **properties: str) -> str:
    lines = list(_strings(f"%@ {start}", text or ""))
    for word, value in properties.items():
        lines += _strings(f"%@   {word}", value) if one_line(value) else ()
    return "\n".join(lines)


def _strings(start: str, text: str) -> Iterator[str]:
    """Each piece of a long text has quotes of its own, so that no line of it can read as a declaration."""
    pieces = textwrap.wrap(one_line(text), _WIDTH, break_long_words=False, break_on_hyphens=False)
    strings = ['"' + piece.replace("\\", "\\\\").replace('"', '\\"') + '"' for piece in pieces]
    if len(strings) == 1 and len(start) + len(strings[0]) < _WIDTH + 20:
        yield f"{start} {strings[0]}"
    elif start.startswith("%@  "):
        yield from [f"{start} {strings[0]}", *(f"%@     {string}" for string in strings[1:])]
    else:
        yield from [start, *(f"%@   {string}" for string in strings)]


def _srg(job: Job, entries: list[Entry], rules: list[DraftRule]) -> list[tuple[str | None, str]]:
    blocks: list[tuple[str | None, str]] = [(None, f"# {_OPENING}")]
    for entry in entries:
        definition = one_line(job.sentences.quote(entry.defined_by)) or None
        if entry.role == "input":
            blocks.append((None, srg.write_predicate(entry.name, entry.text, Notes(context=definition))))
        else:
            blocks.append((None, srg.write_outcome(entry.name, entry.text, Notes(doc=definition))))
    for rule in rules:
        place = one_line(job.sentences.place(rule.sentences))
        cites = (f"source_of_{rule.name}",) * bool(place)
        metadata = None if rule.kind == "rule" else {"kind": rule.kind}
        notes = Notes(label=text_for(job, rule), cites=cites, metadata=metadata)
        keyword = "path" if "=>" in rule.code else "define"
        lines = ["\n  ".join([f"{keyword} {rule.name}: {rule.code}", *srg.write_notes(notes)])]
        lines += [srg.write_citation(name, {"source_ref": place}) for name in cites]
        blocks.append((rule.name, "\n".join(lines)))
    return blocks
