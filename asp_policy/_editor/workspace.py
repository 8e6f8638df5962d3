"""The policies behind the files that an editor has open, as they stand with its unsaved edits."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from asp_policy._base.errors import Diagnostic, PolicyError, guarded
from asp_policy._base.files import read_file
from asp_policy._base.limits import MAX_POLICY_BYTES, Budget
from asp_policy._editor.names import Mention, Name, Names
from asp_policy._editor.projects import policies_with, surveyed
from asp_policy._editor.renaming import renamed
from asp_policy._model.load_options import LoadOptions
from asp_policy._model.loading import read_unsaved
from asp_policy._syntax.statements import Shapes

_MOST_SHAPES = 20_000


class Loaded(NamedTuple):
    diagnostics: tuple[Diagnostic, ...]
    digest: str | None  # None if the policy is refused


class Workspace:
    """Files are known by their real paths. `texts` is replaced and never changed, so threads may read it."""

    def __init__(self, options: LoadOptions, limits: Budget) -> None:
        self.options = options
        self.limits = limits
        self.texts: Mapping[str, str] = {}
        self._mains: dict[str, list[str]] = {}
        # Most of a load is clingo parsing the shapes of statements, of which an edit changes one.
        self._shapes: Shapes = {}

    def budget(self) -> Budget:
        return Budget(self.limits.seconds, self.limits.memory_mb)

    def set_text(self, file: str, text: str | None) -> None:
        """None closes the file."""
        old = self.texts.get(file)
        if old is None or text is None or _includes(old) != _includes(text):
            self.forget_includes()
        others = {other: kept for other, kept in self.texts.items() if other != file}
        self.texts = others if text is None else others | {file: text}
        if len(self._shapes) > _MOST_SHAPES:
            self._shapes = {}

    def forget_includes(self) -> None:
        self._mains = {}

    def mains(self, file: str) -> list[str]:
        known = self._mains
        if file not in known:
            known[file] = policies_with(file, self.budget(), self.options.include_path, self.texts)
        return known[file]

    def load(self, main: str) -> Loaded:
        texts, budget = self.texts, self.budget()
        try:
            text = texts[main] if main in texts else read_file(main, MAX_POLICY_BYTES, budget)
            model = guarded(read_unsaved)({main: text, **texts}, budget, self.options, self._shapes)
        except PolicyError as problem:
            return Loaded(problem.diagnostics, None)
        return Loaded(model.warnings, model.digest)

    def names(self, file: str) -> Names:
        """Of the first policy that the file is part of."""
        return self._names(self.mains(file)[0], file)

    def _names(self, main: str, file: str) -> Names:
        budget = self.budget()
        texts = surveyed(main, budget, self.options.include_path, self.texts).texts
        if file not in texts and file in self.texts:  # its includer has changed on disk, or has many errors
            texts[file] = self.texts[file]
        return Names(texts, budget, self._shapes)

    def _policies(self, file: str, name: Name) -> list[Names]:
        """All that share the name with this file, by including some file that mentions it."""
        self.forget_includes()
        found: dict[str, Names] = {}
        files = [file]
        for each in files:
            for main in self.mains(each):
                if main not in found:
                    found[main] = self._names(main, each)
                    files += {mention.file for mention in found[main].of(name)}.difference(files)
        return [*found.values()]

    def references(self, file: str, name: Name) -> list[Mention]:
        return _distinct([m for names in self._policies(file, name) for m in names.of(name)])

    def rename(self, file: str, name: Name, new: str) -> list[Mention]:
        policies, budget = self._policies(file, name), self.budget()
        return _distinct([m for names in policies for m in renamed(names, name, new, budget, self._shapes)])

    def text(self, file: str) -> str:
        """Empty for a file that is closed and cannot be read."""
        try:
            return self.texts[file] if file in self.texts else read_file(file, MAX_POLICY_BYTES)
        except PolicyError:
            return ""


def _includes(text: str) -> list[str]:
    return [line for line in text.split("\n") if "#include" in line or "%*" in line or "*%" in line]


def _distinct(mentions: list[Mention]) -> list[Mention]:
    return [*{(m.file, m.start): m for m in mentions}.values()]
