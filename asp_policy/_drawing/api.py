"""`graph` and `convert`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Literal

from asp_policy._base.errors import error, guarded
from asp_policy._base.limits import Budget
from asp_policy._drawing.conversion import Conversion
from asp_policy._drawing.dependencies import dependencies
from asp_policy._drawing.dot import to_dot
from asp_policy._drawing.marks import marks_of
from asp_policy._drawing.mermaid import to_mermaid
from asp_policy._drawing.paths import paths
from asp_policy._drawing.svg import to_svg
from asp_policy._policy import Policy, engine_of

if TYPE_CHECKING:
    from asp_policy._interview.interview import Interview

__all__ = ["convert", "graph"]


@guarded
def graph(
    policy: Policy,
    format: Literal["mermaid", "dot", "svg"] = "mermaid",
    *,
    trace: Interview | str | os.PathLike[str] | None = None,
) -> str:
    """Draws a policy. `trace` is an interview on it, or the path of one's file, whose way is then marked."""
    return drawn(policy, format, trace, engine_of(policy).budget())


@guarded
def convert(policy: Policy) -> str:
    """An srg-lang policy as annotated clingo. A comment at its top lists the names that had to change."""
    budget = engine_of(policy).budget()
    return Conversion(engine_of(policy).model, budget).text()


def drawn(policy: Policy, format: str, trace: object, budget: Budget) -> str:
    if format not in ("mermaid", "dot", "svg"):
        raise error("usage", f'the format must be "mermaid", "dot" or "svg", not {format!r}')
    model = engine_of(policy).model
    marks = None if trace is None else marks_of(trace, policy, budget)
    picture = paths(model, model.srg, marks, budget) if model.srg else dependencies(model, marks, budget)
    if format == "svg":
        return to_svg(picture, budget)
    return to_dot(picture) if format == "dot" else to_mermaid(picture)
