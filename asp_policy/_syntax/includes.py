"""Follows `#include` from a policy's main file, within the policy's folder and the include path."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from asp_policy._base.errors import LimitError, PolicyError, Span, error, nearest
from asp_policy._base.files import read_file, too_large
from asp_policy._base.limits import MAX_POLICY_BYTES, Budget
from asp_policy._syntax.annotations import Annotation, read_annotations
from asp_policy._syntax.problems import Problems, short
from asp_policy._syntax.source import STRING, Broken, Code, Note, Source, scan, unquote

MAX_INCLUDE_DEPTH = 50

_INCLUDE = re.compile(rf"#include\s*({STRING}|<[^>]*>)\s*\.")
_BASE = re.compile(r"#program\s+base\s*(?:\(\s*\)\s*)?\.")


class Included(NamedTuple):
    """An included file, which is a naming scope of its own."""

    items: Iterator[Item]


Item = Annotation | Code | Broken | Included


def items_of(source: Source, problems: Problems) -> Iterator[Annotation | Code | Broken]:
    """The declarations and statements of one file, its `#include` lines among them."""
    notes: list[Note] = []
    for piece in scan(source, problems):
        if isinstance(piece, Note):
            notes.append(piece)
            continue
        if notes:
            yield from read_annotations(notes, problems)
            notes = []
        assert isinstance(piece, Code | Broken)
        yield piece
    yield from read_annotations(notes, problems)


def is_directive(code: Code) -> bool:
    """Whether it is one of the statements that `Files` takes, and the parser never sees."""
    return bool(_INCLUDE.fullmatch(code.text) or _BASE.fullmatch(code.text))


class Files:
    def __init__(
        self, main: Source, problems: Problems, include_path: Sequence[str] = (), *, on_disk: bool
    ) -> None:
        self._main = main
        self._problems = problems
        real = os.path.realpath(main.file) if on_disk else None
        self._folder = real and os.path.dirname(real)
        self._include_path = include_path
        self._seen = {real}
        self._sources: list[Source] = []
        self._sought: list[str] = []
        self._room = MAX_POLICY_BYTES
        self.unsaved: Mapping[str, str] = {}  # texts that stand in for included files, by path
        # What each `#include` gave, in order: a path and its text, or None for a file that was read already.
        self.opened: list[tuple[str, str] | None] = []
        self.replayed: Iterator[tuple[str, str] | None] | None = (
            None  # an earlier `opened`, in place of the disk
        )

    def items(self) -> Iterator[Item]:
        return self._items(self._main, 0)

    def digest(self) -> str:
        return digest_of(source.text for source in self._sources)

    def _items(self, source: Source, depth: int) -> Iterator[Item]:
        self._room -= len(source.text[: self._room + 1].encode(errors="replace"))
        if self._room < 0:
            raise too_large(self._main.file, MAX_POLICY_BYTES)
        self._sources.append(source)
        self._problems.files.append(source.file)
        for item in items_of(source, self._problems):
            if not isinstance(item, Code) or item.text[0] != "#":
                yield item
            elif found := _INCLUDE.fullmatch(item.text):
                yield from self._include(found[1], item.span(found.start(1), len(found[1])), depth)
            elif not _BASE.fullmatch(item.text):
                yield item

    def _include(self, written: str, span: Span, depth: int) -> Iterator[Included]:
        try:
            if self.replayed is None:
                source = self._open(written, span, depth)
            else:
                source = Source(*earlier) if (earlier := next(self.replayed)) else None
        except LimitError:
            raise
        except PolicyError as problem:
            self._problems.add(
                *(found if found.span else replace(found, span=span) for found in problem.diagnostics)
            )
            self._problems.doubt(None)
        else:
            self.opened.append((source.file, source.text) if source else None)
            if source:
                yield Included(self._items(source, depth + 1))

    def _open(self, written: str, span: Span, depth: int) -> Source | None:
        """None for a file that is included already."""
        if written.startswith("<"):
            advice = 'only files can be included: `#include "file.lp".`'
            raise error("include", f"`#include {short(written)}` is not supported", span, advice)
        if self._folder is None:
            advice = "load the policy from a file, or paste the included text in"
            raise error("include", "a policy that is given as text cannot include a file", span, advice)
        name = unquote(written)
        path = locate(name, span, self._folder, self._include_path, self._sought)
        real = os.path.realpath(path)
        if real in self._seen:
            return None
        if not os.path.isfile(real):
            message = f"cannot include `{short(name)}`: there is no such file"
            raise error("include", message, span, _nearest_file(real))
        if depth >= MAX_INCLUDE_DEPTH:
            message = f"includes are nested more than {MAX_INCLUDE_DEPTH} deep"
            raise error("too-deep", message, span, "include the files from the main policy")
        self._seen.add(real)
        if os.path.realpath(os.path.normpath(path)) == real:
            path = os.path.normpath(path)
        if (text := self.unsaved.get(path, self.unsaved.get(real))) is not None:
            return Source(path, text)
        return Source(path, read_file(path, MAX_POLICY_BYTES, self._problems.budget))


def locate(name: str, span: Span, home: str, include_path: Sequence[str], sought: list[str]) -> str:
    """The file that a policy names at `span`: beside that file, or else in the first folder that has it.

    `home` is the main file's folder. Each path that is tried is added to `sought`.
    """
    # A backslash separates folders on every system, so that a policy reads alike on all of them.
    paths = [os.path.join(f, name.replace("\\", "/")) for f in (_folder_of(span.file), *include_path)]
    path = next(filter(os.path.lexists, paths), None)
    sought += paths[: paths.index(path) + 1] if path else paths
    real, allowed = os.path.realpath(path or paths[0]), map(os.path.realpath, (home, *include_path))
    if not any(real.startswith(os.path.join(folder, "")) or real == folder for folder in allowed):
        advice = "move the file into or below the policy's folder, or name its folder with --include-path"
        raise error("include", f"`{short(name)}` is outside the policy's folder", span, advice)
    return path or paths[0]


def digest_of(texts: Iterable[str]) -> str:
    """No text holds a zero byte, so one between the files keeps different policies apart."""
    from hashlib import sha256

    return "sha256:" + sha256("\0".join(texts).encode()).hexdigest()


class Survey(NamedTuple):
    texts: dict[str, str]  # of the main file and those included, by path, in the order of reading
    sought: list[str]  # every path that an `#include` names, even if nothing is there
    whole: bool  # nothing went wrong


def survey(
    main: Source, budget: Budget, include_path: Sequence[str] = (), unsaved: Mapping[str, str] | None = None
) -> Survey:
    """The files of a policy on disk, without parsing its rules. Faults are left for the reader to report."""
    if "#include" not in main.text or main.file.lower().endswith(".srg"):
        return Survey({main.file: main.text}, [], True)
    problems = Problems(budget)
    files = Files(main, problems, include_path, on_disk=True)
    files.unsaved = unsaved or {}
    pending, whole = [files.items()], True
    try:
        while pending:
            item = next(pending[-1], None)
            if item is None:
                pending.pop()
            elif isinstance(item, Included):
                pending.append(item.items)
        problems.raise_errors()
    except LimitError:
        raise
    except PolicyError:
        whole = False
    return Survey({source.file: source.text for source in files._sources}, files._sought, whole)


def _folder_of(file: str) -> str:
    return os.path.dirname(os.path.realpath(file) if os.path.islink(file) else file)


def _nearest_file(path: str) -> str | None:
    try:
        return nearest(os.path.basename(path), sorted(os.listdir(os.path.dirname(path))))
    except (OSError, ValueError):
        return None
