"""The public functions. They check their arguments, and leave the work to the other modules."""

from __future__ import annotations

import os
from collections.abc import Mapping

from asp_policy._base.errors import guarded
from asp_policy._base.files import as_path
from asp_policy._base.limits import Budget, budget_for
from asp_policy._engine import Engine
from asp_policy._model.loading import load_model
from asp_policy._policy import Policy, engine_of
from asp_policy._review.amending import Amendment
from asp_policy._review.pages import with_pages
from asp_policy._review.results import AmendResult
from asp_policy._review.signing import sign

__all__ = ["AmendResult", "amend", "review", "sign_off"]

_Path = str | os.PathLike[str]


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
def amend(path: _Path, answers: _Path | Mapping[str, object], *, timeout: float | None = None) -> AmendResult:
    """Applies an owner's answers to the policy at `path`: a file, or a mapping by question id."""
    with budget_for(timeout, None) as budget:
        engine = _load(path, budget)
        return with_pages(Amendment(engine, budget).run(answers), engine.model.file, budget)


@guarded
def sign_off(
    path: _Path, *, by: str, document: _Path | None = None, timeout: float | None = None
) -> AmendResult:
    """Records that `by` signs off the policy at `path`. Raises while a question or a case is unsettled."""
    with budget_for(timeout, None) as budget:
        engine, source = _load(path, budget), _optional(document, "the document's path")
        return with_pages(sign(engine, by, source, budget), engine.model.file, budget)


def _load(path: object, budget: Budget) -> Engine:
    return Engine(load_model(as_path(path, "a policy's path"), budget), budget)


def _optional(path: object, what: str) -> str | None:
    return None if path is None else as_path(path, what)
