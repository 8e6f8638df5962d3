"""Runs Z3 within the limits.

On a large or hard problem Z3 can overrun its timeout by many seconds. So only small, easy ones are solved
in this process; the others go to a child process, which can be killed and ends with the query.
"""

from __future__ import annotations

from itertools import count

from asp_policy._backends.child import QueryChild
from asp_policy._backends.z3_session import Outcome, Session, Sessions
from asp_policy._base.limits import Budget, limit_reached
from asp_policy._circuit.circuit import Undecidable
from asp_policy._model.slots import Slot

_SMALL_TEXT = 120_000  # characters
_EASY_EFFORT = 400_000  # in Z3's own units
_EFFORT_PER_STEP = 50
_CHARACTERS_PER_STEP = 20
_STEPS_PER_CHECK = 200
_STEPS_TO_MOVE = 10_000  # to the child
_KEYS = count()


class Z3Runner:
    def __init__(self, slots: tuple[Slot, ...]) -> None:
        """`slots` are the unknowns to ask for if there is no Z3."""
        try:
            self._local: Session | None = Session()
        except ImportError:
            raise Undecidable(
                "needs Z3 for these unknowns, and Z3 is not installed (it comes with the `numbers` extra)",
                slots,
            ) from None
        self._key = next(_KEYS)
        self._text = ""  # all that was said, for as long as it may have to be said again to the child
        self._effort = 0  # of the session so far
        self._child: _Child | None = None

    def check(self, text: str, assumptions: list[str], budget: Budget) -> dict[str, int | str] | None:
        budget.check()
        budget.spend(_STEPS_PER_CHECK + len(text) // _CHARACTERS_PER_STEP)
        if self._local is not None:
            self._text += text
            if len(self._text) <= _SMALL_TEXT:
                effort = min(_effort_left(budget) or _EASY_EFFORT, _EASY_EFFORT)
                outcome = self._local.check(text, assumptions, budget.remaining(), effort)
                self._report(self._local.effort, budget)
                if not isinstance(outcome, str):
                    return outcome
                budget.check()
            budget.spend(_STEPS_TO_MOVE)
            self._local, text, self._text, self._effort = None, self._text, "", 0
        self._child = self._child or budget.shared(_Child)
        outcome = self._child.check(self._key, text, assumptions, _effort_left(budget) // 2)
        if isinstance(outcome, str):
            if budget.remaining() < 0.1:
                raise budget.out_of_time()
            budget.overspend()
            raise budget.out_of_memory() if "memory" in outcome else limit_reached(f"Z3 gave up: {outcome}")
        if budget.steps is not None:
            self._report(self._child.effort(self._key), budget)
        return outcome

    def _report(self, effort: int, budget: Budget) -> None:
        """An answer stands even if it took the last step."""
        before, self._effort = self._effort, effort
        budget.spend(min((effort - before) // _EFFORT_PER_STEP, budget.steps or 0))

    def __del__(self) -> None:
        if child := getattr(self, "_child", None):
            child.closed.append(self._key)


def _effort_left(budget: Budget) -> int:
    """0 is no limit."""
    return 0 if budget.steps is None else (budget.steps + 1) * _EFFORT_PER_STEP


class _Child(QueryChild):
    def __init__(self, budget: Budget) -> None:
        super().__init__(Sessions, budget)
        self.closed: list[int] = []  # sessions that the child may forget

    def check(self, key: int, text: str, assumptions: list[str], effort: int) -> Outcome:
        closed, self.closed, seconds = self.closed, [], self.budget.remaining()
        try:
            outcome: Outcome = self.call("check", key, closed, text, assumptions, seconds, effort)
        except EOFError:
            return "its process ended"
        return outcome

    def effort(self, key: int) -> int:
        try:
            return int(self.call("effort", key))
        except EOFError:
            return 0
