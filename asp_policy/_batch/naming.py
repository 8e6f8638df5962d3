"""Which columns hold facts, which are only carried through, and what the added ones are called."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from asp_policy._base.errors import Diagnostic, PolicyError, nearest, shorten
from asp_policy._model.facts import MAX_PROBLEMS
from asp_policy._model.model import Model, Type

_PLAINLY_AN_ID = re.compile(r"(?i:(?:.*[ _-])?id)|.*[a-z]I[dD]")


def fold(name: str) -> str:
    """`Cost EUR`, `costEur` and `cost_eur` fold alike."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name)).casefold()


class Names:
    """The inputs of the policies in a batch, and the ids that the caller named."""

    def __init__(self, models: Sequence[Model], ids: Sequence[str]) -> None:
        self.types: dict[str, Type] = {}
        for model in reversed(models):
            self.types |= {name: declared.type for name, declared in model.inputs.items()}
        self.ids = [name for name in ids if "*" not in name]
        self.warnings: list[Diagnostic] = []
        self._patterns = [name.replace("[", "[[]").casefold() for name in ids if "*" in name]
        self._named = {fold(name) for name in self.ids}
        self._outputs = {name for model in models for name in model.outputs}
        self._folded: dict[str, list[str]] = {}
        for name in self.types:
            self._folded.setdefault(fold(name), []).append(name)

    def warn(self, code: str, message: str, advice: str | None = None) -> None:
        self.warnings.append(Diagnostic(code, message, None, advice, "warning"))

    def input_for(self, column: str) -> str | None:
        if column.strip() in self.types:
            return column.strip()
        alike = self._folded.get(fold(column), [])
        return alike[0] if len(alike) == 1 else None

    def refusal(self, column: str, absent: Iterable[str]) -> Diagnostic | None:
        """Why a column that is no input cannot be carried through. `absent` are the inputs that lack one."""
        if fold(column) in self._named:
            return None
        name = column.strip()
        if _PLAINLY_AN_ID.fullmatch(name) or any(fnmatchcase(name.casefold(), p) for p in self._patterns):
            from difflib import get_close_matches

            if not get_close_matches(fold(name[:200]), [fold(other) for other in absent], 1, 0.8):
                return None
        what = "is an output, so it cannot be a fact" if name in self._outputs else "is not an input"
        carry = "if it is only to be carried through, name it with --id (in Python, ids=)"
        near = None if name in self._outputs else nearest(name, self.types)
        advice = f"{near} Or, {carry}" if near else carry
        return Diagnostic("unknown-fact", f"the column `{shorten(name)}` {what}", advice=advice)

    def inputs_among(self, columns: Sequence[str], unnamed: Sequence[str] = ()) -> dict[str, str]:
        """The input that each column holds, if any. Refuses a header with a column that is not understood."""
        inputs = {column: name for column in columns if (name := self.input_for(column))}
        given = set(inputs.values())
        absent = [name for name in self.types if name not in given]
        problems, seen = [], set()
        for column in columns:
            name = inputs.get(column, column)
            if name in seen:
                message = f"two columns are called `{shorten(name)}`"
                problems.append(Diagnostic("duplicate-key", message, advice="remove or rename one"))
            elif column not in inputs and column not in unnamed and (found := self.refusal(column, absent)):
                # Where every input has its column, one more that is like none of them cannot be a slip.
                if absent or column.strip() in self._outputs or nearest(column.strip(), self.types):
                    problems.append(found)
                else:
                    self.warn("extra-column", f"{found.message}; it was carried through", found.advice)
            seen.add(name)
        folded = {fold(column) for column in columns}
        for name in self.ids:
            if fold(name) not in folded:
                missing = Diagnostic("usage", f"there is no column `{shorten(name)}` to carry through")
                problems.append(replace(missing, advice=nearest(name, columns)))
        if problems:
            raise PolicyError(*problems[:MAX_PROBLEMS])
        if absent:
            listed = ", ".join(f"`{name}`" for name in absent[:10]) + ", ..." * (len(absent) > 10)
            self.warn("no-column", f"unknown in every row, for lack of a column: {listed}")
        return inputs

    def renamed(self, columns: Sequence[str], added: Sequence[str]) -> Mapping[str, str]:
        """New names for the columns that would clash with those that the batch adds."""
        taken, names = {*columns, *added}, {}
        clashing = {name.casefold() for name in added}
        for column in columns:
            if column.strip().casefold() in clashing:
                names[column] = unused(f"input_{column.strip()}", "input_", taken)
                taken.add(names[column])
                message = f"the result has a column `{column}` of its own, so yours is now `{names[column]}`"
                self.warn("renamed-column", message)
        return names


def unused(name: str, prefix: str, taken: Iterable[str]) -> str:
    while name in taken:
        name = prefix + name
    return name
