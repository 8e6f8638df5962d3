"""The texts of a policy's files: read, edited, loaded without being saved, and encoded again."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from asp_policy._base.errors import LimitError, PolicyError, Span
from asp_policy._base.limits import Budget
from asp_policy._model.loading import load_source, read_unsaved
from asp_policy._model.model import Model
from asp_policy._syntax.includes import survey

Texts: TypeAlias = dict[str, str]  # by path, with the main file first

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


class Edit(NamedTuple):
    file: str
    start: int
    end: int
    text: str


def read_texts(path: str, budget: Budget) -> Texts:
    return survey(load_source(path, budget), budget).texts


def model_of(texts: Texts, budget: Budget, *, checked: bool = True) -> Model:
    return read_unsaved(texts, budget, checked=checked)


def edit_at(texts: Texts, span: Span, text: str) -> Edit:
    lines = texts[span.file].split("\n", span.line - 1)
    start = sum(len(line) + 1 for line in lines[: span.line - 1]) + span.column - 1
    return Edit(span.file, start, start + span.length, text)


def edited(texts: Texts, edits: Iterable[Edit]) -> Texts:
    """The edits must not overlap."""
    pieces: dict[str, list[str]] = {file: [] for file in texts}
    done = dict.fromkeys(texts, 0)
    for file, start, end, text in sorted(edits, key=lambda edit: edit[:3]):
        pieces[file] += texts[file][done[file] : start], text
        done[file] = end
    return {file: "".join(pieces[file]) + text[done[file] :] for file, text in texts.items()}


def encoded_like(text: str, original: bytes) -> bytes:
    """With the original's encoding and marks, and on each line the ending that it had there."""
    encoding = next((name for mark, name in _MARKS if original.startswith(mark)), "utf-8")
    try:
        old = original.decode(encoding)
    except UnicodeDecodeError:
        old = original.decode(encoding := "cp1252")
    opening = old[: len(old) - len(old.lstrip("\ufeff"))]
    closing = found[0] if (found := re.search(r"\x1a+(?:\r\n?|\n)?\Z", old)) else ""
    endings = re.findall(r"\r\n?|\n", old.removesuffix(closing))
    usual, rest = endings[0] if endings else "\n", iter(endings)
    return (opening + re.sub("\n", lambda _: next(rest, usual), text) + closing).encode(encoding)


def includers(paths: Iterable[str], budget: Budget) -> Iterator[Texts]:
    """The other policies that read any of these files. They can stand only in a folder above one."""
    known = set(map(os.path.realpath, paths))
    folders: set[str] = set()
    for path in known:
        while (folder := os.path.dirname(path)) not in folders:
            folders.add(path := folder)
    for folder in sorted(folders):
        names = []
        with suppress(OSError):
            names = sorted(name for name in os.listdir(folder) if name.lower().endswith(".lp"))
        for path in (os.path.join(folder, name) for name in names):
            if os.path.realpath(path) in known or not os.path.isfile(path):
                continue
            try:
                texts = read_texts(path, budget)
            except LimitError:
                raise
            except PolicyError:  # it does not load, so it has no meaning to keep
                continue
            if not known.isdisjoint(map(os.path.realpath, texts)):
                yield texts
