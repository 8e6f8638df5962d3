"""`fmt`: formats files in place, and keeps their encodings, line endings and sign-offs."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from asp_policy._base.errors import PolicyError, error, printable
from asp_policy._base.files import decode, read_input, write_file
from asp_policy._base.limits import MAX_POLICY_BYTES, Budget
from asp_policy._base.results import Result
from asp_policy._editor.formatting import formatted
from asp_policy._editor.projects import files_near, files_under, surveyed
from asp_policy._english.text import counted
from asp_policy._signoff import last_signoff, signoff_path
from asp_policy._syntax.includes import digest_of
from asp_policy._syntax.source import Source
from asp_policy._upgrade.sources import encoded_like

_SIGNOFF = ".signoff.json"


@dataclass(frozen=True, slots=True)
class FormattedFile:
    file: str
    status: Literal["unchanged", "formatted", "unformatted", "signed", "error"]
    reason: str | None = None


@dataclass(frozen=True, slots=True)
class FormatResult(Result):
    files: tuple[FormattedFile, ...]

    _keys = ("status", "files")

    @property
    def status(self) -> str:
        found = {file.status for file in self.files}
        return next((status for status in ("error", "unformatted") if status in found), "ok")

    def __str__(self) -> str:
        words = {"formatted": "formatted", "unformatted": "not formatted", "signed": "left alone"}
        lines = [
            printable(f"{each.file}: {words[each.status]}" + (f"; {each.reason}" if each.reason else ""))
            for each in self.files
            if each.status in words
        ]
        unchanged = sum(each.status == "unchanged" for each in self.files)
        return "\n".join(lines + [f"{counted(unchanged, 'file')} needed no change."] * bool(unchanged))


class Signed(NamedTuple):
    """A sign-off of a policy that some file is part of."""

    record: str
    stands: bool  # it is of the text as it is now, or may be: some included file was not found

    def __str__(self) -> str:
        if self.stands:
            return f"formatting would void the sign-off `{self.record}`"
        return f"the sign-off `{self.record}` is not of this text"


def format_files(paths: Sequence[str], budget: Budget, *, check: bool) -> FormatResult:
    """Each file has a budget like this one, and one file's trouble does not hold up the others."""
    files = [file for path in paths for file in (files_under(path, ".lp") if os.path.isdir(path) else [path])]
    if not files:
        raise error("file", f"there is no file named *.lp in `{paths[0]}`")
    results = []
    for file in dict.fromkeys(files):
        try:
            results.append(_format_file(file, Budget(budget.seconds, budget.memory_mb), check))
        except PolicyError as problem:
            results.append(FormattedFile(file, "error", str(problem)))
    return FormatResult(tuple(results))


def _format_file(file: str, budget: Budget, check: bool) -> FormattedFile:
    if file == "-" or file.lower().endswith(".srg"):
        raise error("usage", f"cannot format `{file}`: `fmt` takes files in clingo's language")
    data, _ = read_input(file, MAX_POLICY_BYTES, budget)
    text = decode(data, file)
    new = formatted(Source(file, text), budget)
    if new == text:
        return FormattedFile(file, "unchanged")
    signed = signoff_over(os.path.realpath(file), budget, {})
    reason = str(signed) if signed else None
    if signed and signed.stands:
        return FormattedFile(file, "signed", reason)
    if check:
        return FormattedFile(file, "unformatted", reason)
    write_file(file, encoded_like(new, data))
    return FormattedFile(file, "formatted", reason)


def signoff_over(file: str, budget: Budget, unsaved: Mapping[str, str]) -> Signed | None:
    """Of those that cover a file, one that stands if any does. Any folder above it may be an include path."""
    found = []
    for record in files_near(file, _SIGNOFF, is_library=True):
        main = record.removesuffix(_SIGNOFF) + ".lp"
        main = file if signoff_path(file) == record else main
        texts, _, whole = surveyed(main, budget, [*map(str, Path(file).parents)], unsaved)
        if file in texts and (signoff := last_signoff(main)) and signoff.withdrawn is None:
            stands = not whole or signoff.policy_digest == digest_of(texts.values())
            found.append(Signed(os.path.relpath(record), stands))
    return max(found, key=lambda signed: signed.stands, default=None)
