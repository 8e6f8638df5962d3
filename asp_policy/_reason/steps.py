"""An explanation's budget of work. Unlike time, it runs out at the same point in every run."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from asp_policy._base.limits import INFINITY, Budget
from asp_policy._circuit.circuit import Circuit, TooLarge, Undecidable
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.view import View

LONG_CHAIN = 12  # of calculations; from here on, the solver and a switch for every rule cost too much
STEPS = 200_000  # for one part of an explanation
# A long calculation has trials that no patience would see the end of. Those of its rules take a grounding.
STEPS_IF_LONG, STEPS_TO_REGROUND = 4000, 40_000
STEPS_PER_ITEM = 100  # so that many easy trials all get their turn
STEPS_PER_NODE = 30  # and a large problem can be solved a few times
_SPENT = "takes more steps than an explanation has"


class Steps(Budget):
    """The query's deadline, with a count of steps. Past that a trial is undecidable, so its item stays.

    Work that is cached must not count, or a result would depend on earlier queries. So the engine never
    grounds on this budget.
    """

    def __init__(self, budget: Budget, steps: int | None) -> None:
        super().__init__(budget.seconds, budget.memory_mb)
        self.deadline, self._shared, self.steps = budget.deadline, budget._shared, steps
        self.cancellable()

    def spend(self, steps: int) -> None:
        if self.steps is not None:
            fits, self.steps = steps <= self.steps, max(self.steps - steps, 0)
            if not fits:
                raise Undecidable(_SPENT)

    def overspend(self) -> None:
        if self.steps is not None:
            self.steps //= 2
            raise Undecidable(_SPENT)

    def counting(self, view: View) -> View:
        """The same view on this budget. It shares no solver, as a warm one's work depends on its history."""
        counted = View(view.problem, view.values, view.strings, self)
        counted.idle = []
        return counted

    @contextmanager
    def grounding(self, circuit: Circuit, room: int | None = None) -> Iterator[None]:
        """Counts what is added to the circuit. Beyond `room`, or what is left, `TooLarge` is raised."""
        if self.steps == 0:
            raise TooLarge
        start = circuit.size
        circuit.allow(min(room or INFINITY, self.steps or INFINITY))
        try:
            yield
        finally:
            self.spend(min(circuit.size - start, self.steps or 0))


def is_long(inquiry: Inquiry) -> bool:
    return inquiry.engine.program.chain_length >= LONG_CHAIN


def steps_for(inquiry: Inquiry, items: int = 0, nodes: int = 0, regrounding: bool = False) -> Steps:
    """Each search has its own, so that it does not matter whether compiled code did an earlier one."""
    if is_long(inquiry):
        steps = STEPS_TO_REGROUND if regrounding else STEPS_IF_LONG
    else:
        steps = STEPS + STEPS_PER_NODE * nodes
    return Steps(inquiry.budget, None if inquiry.thorough else steps + STEPS_PER_ITEM * items)
