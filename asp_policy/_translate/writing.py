"""Writes a policy's text from a vocabulary and the model's rules.

Only whole statements are let through, so a model's code declares nothing and reaches no other rule. A
rule's sentence is taken from the document itself.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from asp_policy._base.errors import error
from asp_policy._base.files import normalise
from asp_policy._base.limits import Budget
from asp_policy._syntax import srg_tree as srg
from asp_policy._syntax.problems import Problems, short
from asp_policy._syntax.source import STRING, Note, Source, scan
from asp_policy._syntax.srg_tree import Notes
from asp_policy._translate.briefing import words_in
from asp_policy._translate.job import DraftRule, DraftVocabulary, TranslationJob, VocabularyEntry
from asp_policy._translate.outline import Outline, one_line

LONGEST_CODE = 50_000

_DIRECTIVE = re.compile(r"#(?!(?:sum|count|min|max|inf|sup|true|false)\b)\s*\w*|:~")
_HELPER = re.compile(r'helper [a-z]\w*(?:\([\w ,]*\))? "[^"\\]*"', re.ASCII)
_SRG_HEADER = re.compile(r"\s*(?:define|path)\s+(\w+)\s*:")
_SRG_STRAY = re.compile(r"(?:[A-Za-z0-9_(),\s]|!?=>)*+(.?)", re.ASCII | re.DOTALL)
_SRG_TWO_TERMS = re.compile(r"[\w)]\s+\w|\)\s*[\w(]")

_WIDTH = 100
_OPENING = "Drafted by a model. It means what the document means only once its owner has reviewed it."


def screened_lp(code: str, budget: Budget) -> str:
    """The statements and helpers' sentences, put together anew from what the scanner found."""
    problems = Problems(budget)
    pieces = list(scan(Source("code", normalise(_bounded(code))), problems))
    notes = [one_line(piece.text) for piece in pieces if isinstance(piece, Note)]
    if not all(map(_HELPER.fullmatch, notes)):
        advice = "send only statements, and helpers' sentences of one line each"
        raise error("drafted-code", "the code holds a `%@` annotation", advice=advice)
    problems.raise_errors()
    lines = []
    for piece in pieces:
        if isinstance(piece, Note):
            continue
        if found := _DIRECTIVE.search(re.sub(STRING, '""', piece.text)):
            raise error("drafted-code", f"a draft may not use `{short(found[0])}`", advice="send rules only")
        lines += [line.rstrip() for line in piece.text.split("\n") if line.strip()]
    if not lines:
        raise error("drafted-code", "the code holds no statement")
    return "\n".join([*lines, *(f"%@ {note}" for note in notes)])  # last, since each ends the rule


def screened_srg(code: str, name: str) -> str:
    """One expression or one path. With no colon, quote or `#` in it, it can start nothing else."""
    header = _SRG_HEADER.match(code := _bounded(code))
    if header and header[1] == name:
        code = code[header.end() :]
    advice = "send one expression or one path, with no keyword, comment or property"
    found = _SRG_STRAY.match(code)
    if found and found[1]:
        raise error("drafted-code", f"the code may not hold `{found[1]}`", advice=advice)
    code = " ".join(code.split())
    if code.count("(") != code.count(")"):
        raise error("drafted-code", "the code's brackets do not pair up")
    if not re.search(r"[\w)]$", code) or _SRG_TWO_TERMS.search(code):
        raise error("drafted-code", "the code is not one whole expression or path", advice=advice)
    return code


def _bounded(code: str) -> str:
    if len(code) > LONGEST_CODE:
        raise error("drafted-code", f"the code is longer than {LONGEST_CODE:,} characters")
    return code


@dataclass(frozen=True, slots=True)
class PolicyText:
    text: str
    owners: tuple[str | None, ...]  # for each line, the rule that it belongs to

    def rule_at(self, line: int) -> str | None:
        return self.owners[line - 1] if 0 < line <= len(self.owners) else None


def write_policy(job: TranslationJob, vocabulary: DraftVocabulary, rules: Iterable[DraftRule]) -> PolicyText:
    entries = sorted((e for e in vocabulary.entries if e.role != "helper"), key=lambda entry: entry.role)
    if job.language == "lp":
        blocks = _lp(job, entries, list(rules), vocabulary.timezone)
    else:
        blocks = _srg(job, entries, list(rules))
    owners = [owner for owner, block in blocks for _ in range(block.count("\n") + 2)]
    return PolicyText("\n\n".join(block for _, block in blocks) + "\n", tuple(owners))


def text_for(sentences: Outline, rule: DraftRule) -> str:
    return one_line(sentences.quote(rule.sentences) if rule.kind == "rule" else rule.assumption)


def _lp(
    job: TranslationJob, entries: list[VocabularyEntry], rules: list[DraftRule], timezone: str
) -> list[tuple[str | None, str]]:
    blocks: list[tuple[str | None, str]] = [
        (None, f"% {_OPENING}\n" + _annotation(f"policy {job.name}", job.sentences.title, timezone=timezone))
    ]
    for role in "input", "output":
        declarations = [
            _annotation(f"{role} {e.name}: {e.type}", e.text, context=_context(job, e))
            for e in entries
            if e.role == role
        ]
        blocks += [(None, "\n".join(declarations))] * bool(declarations)
    words = {word for rule in rules for word in words_in(rule.code)}
    for table in job.sentences.tables:
        if facts := list(table.facts(words)):
            place = one_line(table.section).rpartition(" > ")[2]
            blocks.append((None, "\n".join([f"% The table{f' under: {place}' * bool(place)}", *facts])))
    for rule in rules:
        source = job.sentences.place(rule.sentences)
        annotation = _annotation(f"{rule.kind} {rule.name}", text_for(job.sentences, rule), source=source)
        blocks.append((rule.name, f"{annotation}\n{rule.code}"))
    return blocks


def _context(job: TranslationJob, entry: VocabularyEntry) -> str:
    return entry.context or one_line(job.sentences.quote(entry.defined_by))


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


def _srg(
    job: TranslationJob, entries: list[VocabularyEntry], rules: list[DraftRule]
) -> list[tuple[str | None, str]]:
    blocks: list[tuple[str | None, str]] = [(None, f"# {_OPENING}")]
    for entry in entries:
        definition = _context(job, entry) or None
        if entry.role == "input":
            blocks.append((None, srg.write_predicate(entry.name, entry.text, Notes(context=definition))))
        else:
            blocks.append((None, srg.write_outcome(entry.name, entry.text, Notes(doc=definition))))
    for rule in rules:
        place = one_line(job.sentences.place(rule.sentences))
        cites = (f"source_of_{rule.name}",) * bool(place)
        metadata = None if rule.kind == "rule" else {"kind": rule.kind}
        notes = Notes(label=text_for(job.sentences, rule), cites=cites, metadata=metadata)
        keyword = "path" if "=>" in rule.code else "define"
        lines = ["\n  ".join([f"{keyword} {rule.name}: {rule.code}", *srg.write_notes(notes)])]
        lines += [srg.write_citation(name, {"source_ref": place}) for name in cites]
        blocks.append((rule.name, "\n".join(lines)))
    return blocks
