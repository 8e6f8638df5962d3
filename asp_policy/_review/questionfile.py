"""Brings the text of a file of questions up to date, and keeps whatever a person wrote in it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import yaml

from asp_policy._base.errors import PolicyError, printable
from asp_policy._base.limits import Budget
from asp_policy._model.located import Part
from asp_policy._model.records import Sheet
from asp_policy._review.casefile import after_line, end_of
from asp_policy._review.records import HINTS, OPENING, Question, entry_text, questions_in, questions_text

_OURS = {*OPENING.splitlines(), *(f"# {hint}" for hint in HINTS.values())}


def edited(
    text: str,
    file: str,
    old: Sequence[Question],
    new: Sequence[Question],
    asked: Iterable[Question],
    budget: Budget,
) -> str:
    """`text` holds `old`, and `asked` has them as we put them. What has no place left becomes a comment."""
    if text and tuple(old) == tuple(new):
        return text
    wanted, ours = {q.id: q for q in new}, {q.id: q for q in asked}
    lost = [_lost(question, wanted.get(question.id), ours.get(question.id)) for question in old]
    comments: list[tuple[int, str]] = []
    with suppress(PolicyError, yaml.YAMLError):  # it is JSON, or its entries refer to each other
        comments = _comments(text)
        if result := _in_place(text, old, new, lost, comments):
            data = Part.parse(result, file, budget).value
            if questions_in(Sheet(file, "a file of questions", budget, data)) == tuple(new):
                return result
    kept = [comment for _, comment in comments] + [line for lines in lost for line in lines]
    return "".join(f"{line}\n" for line in kept) + questions_text(new)


def _lost(old: Question, new: Question | None, ours: Question | None) -> list[str]:
    is_reworded = ours is not None and old.blank() != ours.blank()
    if (is_reworded and (new is None or new.blank() != old.blank())) or (new is None and old.note):
        return [f"# {printable(line)}" for line in entry_text(old).splitlines()]
    if new and new.answer is None and old.answer is not None:
        return [f"# Asked again. The answer was: {printable(old.answer)}"]
    return []


def _comments(text: str) -> list[tuple[int, str]]:
    """A person's, each with its offset."""
    pieces, at = [], 0
    for token in yaml.scan(text, yaml.SafeLoader):
        if isinstance(token, yaml.ScalarToken):
            start, end = token.start_mark.index, token.end_mark.index
            if token.style in ("|", ">"):  # its first line may hold a comment
                start = after_line(text, start + 1) - 1
            pieces += [text[at:start], "\n" * (end - start)]
            at = end
    found = re.finditer(r"#.*", "".join(pieces) + text[at:])
    return [(comment.start(), comment[0]) for comment in found if comment[0].rstrip() not in _OURS]


def _in_place(
    text: str,
    old: Sequence[Question],
    new: Sequence[Question],
    lost: list[list[str]],
    comments: list[tuple[int, str]],
) -> str | None:
    """Each entry moves with the lines above it. None unless the entries stand one below the other."""
    text += "\n" * (not text.endswith("\n"))
    root: Any = yaml.compose(text, yaml.SafeLoader)
    entries = next((value for key, value in root.value if key.value == "questions"), None) if old else None
    if entries is None or entries.flow_style or not new:
        return None
    indent, wanted = " " * entries.start_mark.column, {question.id: question for question in new}

    def indented(lines: Iterable[str]) -> str:
        return "".join(f"{indent}{line}\n" for line in lines)

    top = at = text.rfind("\n", 0, entries.start_mark.index) + 1
    blocks = {}
    for node, question, remains in zip(entries.value, old, lost, strict=True):
        start = text.rfind("\n", 0, text.rfind("-", 0, node.start_mark.index)) + 1
        end = after_line(text, end_of(node))
        block, now = text[start:end], wanted.get(question.id)
        if now != question:
            inside = [comment for offset, comment in comments if start <= offset < end]
            block = indented([*inside, *remains, *(entry_text(now).split("\n")[:-1] if now else ())])
        blocks[question.id] = (text[at:start] + block).lstrip("\n")
        at = end
    ordered = [blocks.pop(q.id, "") or indented(entry_text(q).split("\n")[:-1]) for q in new]
    return text[:top] + "\n".join(filter(None, [*ordered, *blocks.values()])) + text[at:]
