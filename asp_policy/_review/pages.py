"""Keeps the review pages beside a policy in step with its files."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import replace
from html import unescape
from pathlib import Path

from asp_policy._base.errors import PolicyError
from asp_policy._base.files import cannot_write, write_file
from asp_policy._base.limits import Budget
from asp_policy._policy import Policy, engine_of
from asp_policy._review.dossier import Dossier
from asp_policy._review.results import AmendResult
from asp_policy._review.signing import document_of
from asp_policy._signoff import located

_COMMAND = re.compile(r"<code>asppolicy amend (.*?) --answers ")
_DOCUMENT = re.compile(r'<body data-name=[^>]* data-document="(.*?)"')


def pages_of(policy: str) -> dict[str, str]:
    """Each with its text. A page under another name may be a copy that someone means to keep."""
    folder, file = os.path.split(policy)
    pages = {}
    for name in sorted(os.listdir(folder or ".")):
        path = os.path.join(folder, name)
        if (name.endswith("review.html") or name == f"{os.path.splitext(file)[0]}.html") and os.path.isfile(
            path
        ):
            with suppress(OSError):  # what cannot be read is not known to be ours
                text = Path(path).read_text("utf-8", "replace")
                if (command := _COMMAND.search(text)) and unescape(command[1]) == file:
                    pages[path] = text
    return pages


def refresh_pages(policy: str, limits: Budget, but: str | None = None) -> dict[str, str]:
    """Says what became of each page that was out of date. One that cannot be made again is removed."""
    changes = {}
    for path, old in pages_of(policy).items():
        if path == but:
            continue
        try:
            if (new := _page(policy, old, limits)) != old:
                write_file(path, new)
                changes[path] = f"{os.path.basename(path)} is brought up to date"
        except PolicyError as problem:
            remove_page(path)
            cause = problem.diagnostics[0].message
            changes[path] = f"{os.path.basename(path)} is removed, as it cannot be made again: {cause}"
    return changes


def with_pages(result: AmendResult, policy: str, limits: Budget) -> AmendResult:
    changes = refresh_pages(policy, limits)
    return replace(result, changes=(*result.changes, *changes.values()), files=(*result.files, *changes))


def remove_page(path: str) -> None:
    try:
        os.unlink(path)
    except OSError as problem:
        raise cannot_write(path, problem) from None


def _page(path: str, old: str, limits: Budget) -> str:
    from asp_policy._review.page.render import write_page

    policy = Policy.load(path, timeout=limits.seconds, memory_mb=limits.memory_mb)
    with Budget(limits.seconds, limits.memory_mb) as budget:
        shown, document = _DOCUMENT.search(old), None
        if shown and document_of(Dossier.read(engine_of(policy).model, budget), None) is None:
            document = located(path, unescape(shown[1]))  # which only `review --document` has named
        return write_page(policy, None, document, budget).html
