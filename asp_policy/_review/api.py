"""`review`, `amend` and `sign_off`. The last two also renew the review pages beside the policy."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from html import unescape
from pathlib import Path

from asp_policy._base.errors import PolicyError, guarded
from asp_policy._base.files import as_path, cannot_write, write_file
from asp_policy._base.limits import Budget, budget_for
from asp_policy._data import loaded_tables
from asp_policy._engine import Engine
from asp_policy._model.load_options import load_options
from asp_policy._model.loading import load_model
from asp_policy._model.model import Model
from asp_policy._policy import Policy, engine_of
from asp_policy._review.amending import Amendment
from asp_policy._review.questions import StoredReview
from asp_policy._review.signing import AmendResult, document_of, sign
from asp_policy._review.succession import put_in_force
from asp_policy._signoff import located, signoff_path

_COMMAND = re.compile(r"<code>asppolicy amend (.*?) --answers ")
_DOCUMENT = re.compile(r'<body data-name=[^>]* data-document="(.*?)"')

__all__ = ["AmendResult", "amend", "review", "sign_off"]

_Path = str | os.PathLike[str]


def pages_of(policy: str) -> dict[str, str]:
    """The review pages beside a policy, by path. One with an unusual name may be a kept copy, so is none."""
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


def refresh_pages(
    policy: str, limits: Budget, but: str | None = None, include_path: Sequence[str] = ()
) -> dict[str, str]:
    """Says what became of each page that was out of date. One that cannot be made again is removed."""
    changes = {}
    for path, old in pages_of(policy).items():
        if path == but:
            continue
        try:
            if (new := _page(policy, old, limits, include_path)) != old:
                write_file(path, new)
                changes[path] = f"{os.path.basename(path)} is brought up to date"
        except PolicyError as problem:
            remove_page(path)
            cause = problem.diagnostics[0].message
            changes[path] = f"{os.path.basename(path)} is removed, as it cannot be made again: {cause}"
    return changes


def with_pages(result: AmendResult, model: Model, limits: Budget) -> AmendResult:
    """Also puts a signed successor in force."""
    moved, said = put_in_force(model.file, limits) if result.signed_by else (None, ())
    if moved:
        result = replace(result, changes=(*result.changes, *said), files=(moved, signoff_path(moved)))
    elif said:
        result = replace(result, status="unresolved", unresolved=(*result.unresolved, *said))
    changes = refresh_pages(moved or model.file, limits, include_path=model.options.include_path)
    return replace(result, changes=(*result.changes, *changes.values()), files=(*result.files, *changes))


def remove_page(path: str) -> None:
    try:
        os.unlink(path)
    except OSError as problem:
        raise cannot_write(path, problem) from None


def _page(path: str, old: str, limits: Budget, include_path: Sequence[str]) -> str:
    from asp_policy._review.page.render import write_page

    policy = Policy.load(path, timeout=limits.seconds, memory_mb=limits.memory_mb, include_path=include_path)
    with Budget(limits.seconds, limits.memory_mb) as budget:
        shown, document = _DOCUMENT.search(old), None
        if shown and document_of(StoredReview.read(engine_of(policy).model, budget), None) is None:
            document = located(path, unescape(shown[1]))  # which only `review --document` has named
        return write_page(policy, None, document, budget).html


@guarded
def review(
    policy: Policy,
    output: _Path | None = None,
    *,
    document: _Path | None = None,
    timeout: float | None = None,
) -> str:
    """The page for a policy's owner, as HTML. It is also written to `output`, if that is given."""
    from asp_policy._review.page.render import write_page

    with engine_of(policy).budget(timeout) as budget:
        target, source = _optional(output, "the page's path"), _optional(document, "the document's path")
        return write_page(policy, target, source, budget).html


@guarded
def amend(
    path: _Path,
    answers: _Path | Mapping[str, object],
    *,
    timeout: float | None = None,
    include_path: Sequence[_Path] = (),
) -> AmendResult:
    """Applies an owner's answers to the policy at `path`: a file, or a mapping by question id."""
    with budget_for(timeout, None) as budget:
        engine = _load(path, budget, include_path)
        return with_pages(Amendment(engine, budget).run(answers), engine.model, budget)


@guarded
def sign_off(
    path: _Path,
    *,
    by: str,
    document: _Path | None = None,
    timeout: float | None = None,
    include_path: Sequence[_Path] = (),
) -> AmendResult:
    """Records that `by` signs off the policy at `path`. Raises while a question or a case is unsettled."""
    with budget_for(timeout, None) as budget:
        engine, source = _load(path, budget, include_path), _optional(document, "the document's path")
        return with_pages(sign(engine, by, source, budget), engine.model, budget)


def _load(path: object, budget: Budget, include_path: object) -> Engine:
    options = load_options(include_path, None)
    model = load_model(as_path(path, "a policy's path"), budget, options)
    return Engine(replace(model, filled=loaded_tables(model, {}, budget)), budget)


def _optional(path: object, what: str) -> str | None:
    return None if path is None else as_path(path, what)
