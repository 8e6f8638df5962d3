"""The time that one call may take, which the client can end by cancelling it."""

from __future__ import annotations

from time import monotonic

from asp_policy._base.limits import Budget
from asp_policy._policy import Policy


class Clock:
    """All of a call's budgets share a deadline; but with `each_step`, waiting for a model uses up none."""

    def __init__(self, seconds: float, memory_mb: int, each_step: bool = False) -> None:
        self.seconds = seconds
        self._memory_mb = memory_mb
        self._deadline = float("inf") if each_step else monotonic() + seconds
        self._budgets: list[Budget] = []

    def budget(self, most: float | None = None) -> Budget:
        budget = Budget(min(self.seconds, most or self.seconds), self._memory_mb)
        self._budgets.append(budget)
        budget.deadline = min(budget.deadline, self._deadline)
        return budget

    def stop(self) -> None:
        self._deadline = monotonic()
        for budget in self._budgets:
            budget.deadline = self._deadline

    def timing(self, policy: Policy) -> Policy:
        """The same policy, with the same warm engine, whose queries run on this clock."""
        timed = object.__new__(_Timed)
        vars(timed).update(vars(policy), _clock=self)
        return timed


class _Timed(Policy):
    _clock: Clock

    def _budget(self, timeout: float | None) -> Budget:
        return self._clock.budget(timeout)
