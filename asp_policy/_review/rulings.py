"""Writes an owner's ruling into the `context` of an input, and leaves the rest of the file as it is."""

from __future__ import annotations

import re

from asp_policy._base.errors import error, printable
from asp_policy._base.limits import Budget
from asp_policy._syntax.annotations import Annotation, read_annotations
from asp_policy._syntax.problems import Problems
from asp_policy._syntax.source import Note, Source, scan

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|%[^\n]*|\w[\w\'-]*|\S', re.DOTALL)
_SRG_PROPERTIES = ("label", "doc", "cite", "metadata", "context")


def one_line(text: str) -> str:
    """Characters that join letters or emoji stay; those that could steer a terminal are spelt out."""
    return "".join(c if c in "\u200c\u200d" else printable(c) for c in " ".join(text.split()))


def has_ruling(context: str | None, ruling: str) -> bool:
    return f" {one_line(ruling)} " in f" {one_line(context or '')} "


def with_ruling(context: str | None, ruling: str, earlier: str | None) -> str:
    """The ruling comes last, after whatever else the context says. It replaces the `earlier` one."""
    before, _, after = f" {context or ''} ".rpartition(f" {one_line(earlier)} " if earlier else "\0")
    rest = " ".join(filter(None, [before.strip(), after.strip()]))
    return rest if has_ruling(rest, ruling) else f"{rest} {one_line(ruling)}".lstrip()


def set_context(text: str, file: str, name: str, context: str, budget: Budget, *, is_srg: bool) -> str:
    return (_in_srg if is_srg else _in_lp)(Source(file, text), name, context, budget)


def _in_lp(source: Source, name: str, context: str, budget: Budget) -> str:
    lines = _declaration(source, name, budget).lines
    literal = '"' + context.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
    joined = "\n".join(line.text for line in lines)
    offsets = [line.start + at for line in lines for at in range(len(line.text) + 1)]
    tokens = [token for token in _TOKEN.finditer(joined) if token[0][0] != "%"]
    start = end = offsets[-1]
    addition = f"\n%@   context {literal}"
    for at, token in enumerate(tokens[:-1]):
        if token[0] == "context" and tokens[at + 1][0][0] == '"':
            last = next((n for n in range(at + 1, len(tokens)) if tokens[n][0][0] != '"'), len(tokens)) - 1
            start, end, addition = offsets[tokens[at + 1].start()], offsets[tokens[last].end()], literal
    edited = source.text[:start] + addition + source.text[end:]
    if _declaration(Source(source.file, edited), name, budget).properties.get("context") != context:
        raise error("bad-answer", f"the ruling on `{name}` cannot be written to `{source.file}`")
    return edited


def _declaration(source: Source, name: str, budget: Budget) -> Annotation:
    problems = Problems(budget)
    problems.files.append(source.file)
    notes: list[Note] = []
    for piece in (*scan(source, problems), None):
        if isinstance(piece, Note):
            notes.append(piece)
            continue
        for annotation in read_annotations(notes, problems):
            if annotation.keyword == "input" and annotation.name == name:
                return annotation
        notes = []
    problems.raise_errors()
    raise error("bad-answer", f"`{source.file}` does not declare the input `{name}`")


def _in_srg(source: Source, name: str, context: str, budget: Budget) -> str:
    from asp_policy._syntax.srg_parser import parse_items
    from asp_policy._syntax.srg_tree import write_string

    items, literal = parse_items(source, budget), write_string(context)
    at = next(at for at, item in enumerate(items) if item.keyword == "predicate" and item.name == name)
    for item in items[at + 1 :]:
        if item.name or item.keyword not in _SRG_PROPERTIES:
            break
        if item.keyword == "context":
            old = item.terms[0].token
            return source.text[: old.start_pos] + literal + source.text[old.end_pos :]
    end = items[at].terms[0].token.end_pos or 0
    comment = re.compile(r"[ \t]*#.*").match(source.text, end)
    end = comment.end() if comment else end
    return f"{source.text[:end]}\n  context: {literal}{source.text[end:]}"
