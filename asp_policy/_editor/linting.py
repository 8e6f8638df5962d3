"""Runs `lint` for the language server, in a process of its own, so that it can be stopped at once."""

from __future__ import annotations

import asyncio

from asp_policy._analysis.findings import LintResult
from asp_policy._analysis.lint import lint
from asp_policy._base.errors import error
from asp_policy._base.limits import Budget
from asp_policy._base.processes import FAILED, Child, framed
from asp_policy._data import loaded_tables
from asp_policy._model.load_options import LoadOptions
from asp_policy._model.loading import load_model
from asp_policy._policy import engine_of, policy_of


class _Worker:
    def run(self, main: str, options: LoadOptions, seconds: float, memory_mb: int) -> LintResult:
        with Budget(seconds, memory_mb) as budget:
            model = load_model(main, budget, options)
            policy = policy_of(model, budget, filled=loaded_tables(model, {}, budget))
            return lint(engine_of(policy), budget)


async def lint_saved(main: str, options: LoadOptions, limits: Budget) -> LintResult:
    """Of the policy as it is on disk. Cancelling ends the process."""
    child = Child("asppolicy lint")
    try:
        request = framed([(_Worker,), ("run", main, options, limits.seconds, limits.memory_mb)])
        answer = await asyncio.to_thread(child.ask, request)
    finally:
        child.kill()
    if answer is None:
        raise error("internal", "its process ended")
    kind, value = answer
    if kind == FAILED:
        raise value
    assert isinstance(value, LintResult)
    return value
