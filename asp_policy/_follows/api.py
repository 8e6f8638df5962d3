"""The public calls. They check their arguments, and leave the work to the rest of the package."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from asp_policy._base.errors import error, guarded
from asp_policy._base.limits import budget_for
from asp_policy._follows.checkers import register_checker
from asp_policy._follows.constraints import Constraints
from asp_policy._follows.inspection import Inspection
from asp_policy._follows.results import Attempt, FollowsResult, RepairResult

if TYPE_CHECKING:
    from asp_policy._llm.client import ModelClient

__all__ = ["Constraints", "FollowsResult", "RepairResult", "follows", "register_checker", "repair"]


@guarded
def follows(
    constraints: Constraints,
    response: str,
    *,
    client: ModelClient | None = None,
    full: bool = False,
    timeout: float | None = None,
) -> FollowsResult:
    """Says whether a response obeys the constraints.

    Without a `client`, the judge's constraints are unknown. With `full`, it is asked about them all, and
    not only about those that can change the verdict. `timeout` limits the code checks, and then each
    step of the engine.
    """
    _check(constraints, client)
    if not isinstance(response, str):
        raise error("usage", f"a response must be a string, not {type(response).__name__}")
    return Inspection(constraints, client, budget_for(timeout, None)).run(response, full)


@guarded
def repair(
    constraints: Constraints,
    generate: Callable[[Attempt | None], str],
    *,
    attempts: int = 3,
    client: ModelClient | None = None,
) -> RepairResult:
    """Calls `generate` until a response passes, at most `attempts` times, and never if none could.

    It gets None, and then the last attempt, which has a `response`, a `result` and `feedback`.
    """
    from asp_policy._follows.repairing import run_repair

    _check(constraints, client)
    if not callable(generate):
        raise error("usage", f"the generator must be a function, not {type(generate).__name__}")
    if type(attempts) is not int or attempts < 1:
        raise error("usage", f"the number of attempts must be a positive whole number, not {attempts!r}")
    return run_repair(constraints, generate, attempts, client, budget_for(None, None))


def _check(constraints: object, client: object) -> None:
    if not isinstance(constraints, Constraints):
        advice = "make them with `Constraints.load(path)` or `Constraints.of(mapping)`"
        raise error("usage", f"expected Constraints, not {type(constraints).__name__}", advice=advice)
    if client is not None:
        from asp_policy._llm.client import ModelClient

        if not isinstance(client, ModelClient):
            raise error("usage", f"the client must be a ModelClient, not {type(client).__name__}")
