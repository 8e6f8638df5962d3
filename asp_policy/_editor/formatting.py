"""Lays a policy's text out in one style. It changes only white space, and never joins or breaks a line."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from asp_policy._base.errors import LimitError, PolicyError, error
from asp_policy._base.limits import Budget
from asp_policy._syntax.annotations import Annotation
from asp_policy._syntax.includes import is_directive, items_of
from asp_policy._syntax.problems import Problems
from asp_policy._syntax.source import STRING, Code, Source, comment_end
from asp_policy._syntax.statements import Parser, RuleForm
from asp_policy._syntax.tree import Atom

_STEP = 4
_CODE_TOKEN = re.compile(rf"{STRING}|\d+\.\d+|#sum\+|#?[\w']+|:-|:~|[<>!=]=|<>|\.\.|\*\*|[^ \t\n]")
# A bound such as `2026-01-31T09:00:00Z` is one token, though it has colons.
_NOTE_TOKEN = re.compile(r'"(?:[^"\\]|\\[\s\S])*+"|%.*|\d[\w:+-]*(?:[.,]\d[\w:+-]*)*|[\w\'-]+|[^ \t\n]')
_SPACED = frozenset({":-", ":~", ":", "=", "==", "!=", "<>", "<", "<=", ">", ">=", "{", "}"})
_COMMENT_START = re.compile("[%#]")
_NAME = re.compile(r"(?!not$)[\w']+")
_OPENERS, _CLOSERS = ("(", "{", "["), (")", "}", "]")


class _Gap(NamedTuple):
    """A stretch of spaces and tabs, which may be empty, and what takes its place; or a comment, as it is."""

    start: int
    end: int
    text: str


class _Read(NamedTuple):
    items: list[Annotation | Code]
    last_unnamed: int  # the line of the last rule that is known as `line_N`; 0 if there is none
    meaning: list[object]


def formatted_lines(source: Source, budget: Budget) -> list[str | None]:
    """What each line of the text becomes, or None if it goes. Raises the text's errors of syntax."""
    before = _read(source, budget)
    parts, at = [], 0
    kept = {*range(before.last_unnamed + 1)}  # lines that stay even if blank
    for gap in sorted(_gaps(source.text, before.items, budget)):
        parts += [source.text[at : gap.start], gap.text]
        at = gap.end
        if "\n" in gap.text:  # a block comment
            first = source.span(gap.start, 0).line
            kept.update(range(first, first + gap.text.count("\n")))
    text = "".join(parts) + source.text[at:]
    lines: list[str | None] = []
    is_after_blank = True
    for number, line in enumerate((line.rstrip(" \t") for line in text.split("\n")), 1):
        lines.append(None if is_after_blank and not line and number not in kept else line)
        is_after_blank = not line
    for at in range(len(lines) - 1, -1, -1):
        if lines[at]:
            break
        lines[at] = None
    result = "".join(f"{line}\n" for line in lines if line is not None)
    if result != source.text and _read(Source(source.file, result), budget).meaning != before.meaning:
        raise error(
            "internal", f"formatting would change the meaning of `{source.file}`, so it is left alone"
        )
    return lines


def formatted(source: Source, budget: Budget) -> str:
    return "".join(f"{line}\n" for line in formatted_lines(source, budget) if line is not None)


def _read(source: Source, budget: Budget) -> _Read:
    problems, parser = Problems(budget), Parser(budget)
    problems.files.append(source.file)
    items: list[Annotation | Code] = []
    meaning: list[object] = []
    is_named, last_unnamed = False, 0
    for item in items_of(source, problems):
        if isinstance(item, Annotation):
            is_named = item.keyword in ("rule", "assume", "domain")
            meaning.append((item.keyword, item.name, item.type, item.text, item.properties, item.arity))
            items.append(item)
        elif isinstance(item, Code):
            items.append(item)
            meaning.append(_CODE_TOKEN.findall(item.text))
            try:
                form = None if is_directive(item) else next(iter(parser.parse(item).forms), None)
            except LimitError:
                raise
            except PolicyError as problem:
                problems.add(*problem.diagnostics)
                continue
            if isinstance(form, RuleForm) and not is_named:
                is_fact = isinstance(form.head, Atom) and not form.head.negations and not form.body
                last_unnamed = last_unnamed if is_fact else item.span().line
    problems.raise_errors()
    return _Read(items, last_unnamed, meaning)


def _gaps(text: str, items: list[Annotation | Code], budget: Budget) -> Iterator[_Gap]:
    end, previous = 0, None
    for item in items:
        budget.check()
        if isinstance(item, Annotation):
            for note in item.lines:
                yield from _between(text, end, note.start - len("%@"), 0)
                end = note.start + len(note.text)
            yield from _in_declaration(item)
            previous = None
            continue
        indent = _STEP if previous and _seems_to_go_on(previous, item) else 0
        yield from _between(text, end, item.start, 0, indent)
        yield from _in_statement(item, indent)
        end, previous = item.start + len(item.text), item
    yield from _between(text, end, len(text), 0)


def _seems_to_go_on(rule: Code, fact: Code) -> bool:
    """An indented fact right under a rule may follow a full stop that was meant as a comma.

    Loading warns of that by the indent, which must therefore stay.
    """
    text, end = rule.source.text, rule.start + len(rule.text)
    is_under = text.count("\n", end, fact.start) == 1 and text[fact.start - 1] != "\n"
    is_fact = fact.text[0] != "#" and not {":-", ":~"} & {*_CODE_TOKEN.findall(fact.text)}
    return is_under and is_fact and ":-" in _CODE_TOKEN.findall(rule.text)


def _between(text: str, start: int, end: int, indent: int, last_indent: int | None = None) -> Iterator[_Gap]:
    """Around the comments that stand between two tokens. Within a line, a wider gap aligns, and is kept."""
    at = start
    for first, last in (*_comments(text, start, end), (end, end)):
        space = text[at:first]
        if "\n" in space or at == 0:
            width = indent if first < end or last_indent is None else last_indent
            yield _Gap(at + space.rfind("\n") + 1, first, " " * width)
        elif not space or "\t" in space:
            yield _Gap(at, first, " ")
        yield _Gap(first, last, text[first:last])
        at = last


def _comments(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """In a stretch that holds nothing else but white space."""
    while found := _COMMENT_START.search(text, start, end):
        start = comment_end(text, found.start())
        yield found.start(), start


def _in_statement(code: Code, first_indent: int) -> Iterator[_Gap]:
    tokens = list(_CODE_TOKEN.finditer(code.text))
    opened: list[int] = []  # for each open bracket, the indent of its line
    indent, was_loose = first_indent, False
    for left, right in pairwise(tokens):
        if left[0] in _OPENERS:
            opened.append(indent)
        elif left[0] in _CLOSERS:
            opened.pop()
        start, end = code.start + left.end(), code.start + right.start()
        space = code.source.text[start:end]
        if "\n" in space or space.strip():
            inner = (opened[-1] if opened else 0) + _STEP
            own = opened[-1] if right[0] in _CLOSERS else inner
            indent = own if "\n" in space else indent
            yield from _between(code.source.text, start, end, inner, own)
        else:
            is_spaced = _is_spaced(left[0], right[0], bool(space) or (was_loose and left[0] == ","), opened)
            yield _Gap(start, end, " " * is_spaced)
        was_loose = bool(space)


def _is_spaced(left: str, right: str, as_written: bool, opened: list[int]) -> bool:
    """Arithmetic and the commas in brackets stay tight or loose: `2026 - 10 - 10` is no date."""
    if left in ("(", "[") or right in (")", "]", ",", ";", ".") or left + right == "{}":
        return False
    if right == "(" and _NAME.fullmatch(left):
        return False
    if left in _SPACED or right in _SPACED or left in (";", ".", "not") or (left == "," and not opened):
        return True
    return as_written or (left[0] == "#" and right[0] == '"')


def _in_declaration(annotation: Annotation) -> Iterator[_Gap]:
    text = "\n".join(note.text for note in annotation.lines)
    tokens = _NOTE_TOKEN.finditer(text)
    token, offset = next(tokens, None), 0
    for note in annotation.lines:
        shift, left, end = note.start - offset, None, offset
        while token and token.start() < offset + len(note.text):
            space = text[end : token.start()]
            if token.start() >= offset:  # or else it is a text that goes on from the line before
                if left is None:
                    new = " " if note is annotation.lines[0] else space.expandtabs(_STEP).ljust(3)
                elif token[0][0] == "%":
                    new = space.replace("\t", " ") or " "
                elif left == "(" or token[0] in ("(", ")", ",", ":"):
                    new = ""
                else:
                    new = " " if space or left in (",", ":", ")") or '"' in (left[0], token[0][0]) else ""
                yield _Gap(shift + end, shift + token.start(), new)
            if token.end() > offset + len(note.text):
                break
            left, end, token = token[0], token.end(), next(tokens, None)
        offset += len(note.text) + 1
