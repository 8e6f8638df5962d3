"""Grounds and solves whole programs with clingo, in a worker process. It imports little, to start quickly."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from queue import Queue
from threading import Thread
from typing import Any, Literal

import clingo

# Better for one long search than the default, less its preprocessing, which cannot be interrupted.
FOR_HARD_SEARCHES = ["--configuration=trendy", "--sat-prepro=no"]

_FIRST_TURN = 2000  # conflicts, for each way of optimising
_OWN_MB = 400  # of address space, for Python, clingo and their threads
_MOST_UNREAD = 200

# With a model, its cost and its shown atoms. A search's last message is one of the three without.
Kind = Literal["better", "optimal", "consequences", "end", "memory", "failure"]
Message = tuple[Kind, list[int], str]


def cheaper_models(
    control: clingo.Control, next_model: Callable[[clingo.SolveHandle], clingo.Model | None]
) -> Iterator[clingo.Model]:
    """Ever cheaper models. If it ends, the last one is optimal.

    Improving on each answer and reasoning from unsatisfiable cores can each be hopeless where the other
    is instant, so they take turns of growing length.
    """
    settings: Any = control.configuration
    best: list[int] | None = None
    for turn in count():
        settings.solve.models = "0"
        settings.solve.solve_limit = str(min(_FIRST_TURN << turn // 2, 2**31))
        settings.solve.opt_mode = ",".join(["opt", *map(str, best or ())])
        settings.solver.opt_strategy = "usc,oll,disjoint,stratify" if turn % 2 else "bb,hier"
        with control.solve(yield_=True, async_=True) as handle:
            while (model := next_model(handle)) is not None:
                if best is None or model.cost < best:
                    best = model.cost
                    yield model
            if handle.get().exhausted:
                return


def _next_model(handle: clingo.SolveHandle) -> clingo.Model | None:
    handle.resume()
    return handle.model()


class Session:
    """A search runs in a thread of its own, so that what it has found can be fetched while it goes on."""

    def __init__(self, memory_mb: int) -> None:
        self._messages: Queue[Message] = Queue(_MOST_UNREAD)
        with suppress(ImportError, ValueError, OverflowError):  # not every system can limit a process
            import resource

            resource.setrlimit(resource.RLIMIT_AS, ((memory_mb + _OWN_MB) * 2**20,) * 2)

    def start(self, program: str, has_costs: bool, limit: int | None) -> list[Message]:
        """With no limit, it looks for the brave and then the cautious consequences."""
        Thread(target=self._run, args=(program, has_costs, limit), daemon=True).start()
        return self.news()

    def news(self) -> list[Message]:
        first = self._messages.get()
        return [first, *(self._messages.get() for _ in range(self._messages.qsize()))]

    def _run(self, program: str, has_costs: bool, limit: int | None) -> None:
        last: Kind = "failure"
        try:
            control = clingo.Control(["--warn=none", *(FOR_HARD_SEARCHES if has_costs else [])])
            control.add(program)
            control.ground([("base", [])])
            if limit is None:
                self._consequences(control)
            else:
                self._optima(control, has_costs, limit)
            last = "end"
        except MemoryError:
            last = "memory"
        finally:
            self._messages.put((last, [], ""))

    def _tell(self, kind: Kind, cost: list[int], model: clingo.Model) -> None:
        """The atoms are printed as one tuple, since each call into clingo costs more than printing does."""
        self._messages.put((kind, cost, str(clingo.Function("", model.symbols(shown=True)))))

    def _optima(self, control: clingo.Control, has_costs: bool, limit: int) -> None:
        settings: Any = control.configuration.solve
        cost: list[int] = []
        if has_costs:
            for model in cheaper_models(control, _next_model):
                self._tell("better", cost := model.cost, model)
            if not cost or limit == 1:
                return
            settings.solve_limit, settings.opt_mode = "umax", ",".join(["enum", *map(str, cost)])
        settings.models, settings.project = str(limit), "no" if limit == 1 else "show"
        control.solve(on_model=lambda model: self._tell("optimal", cost, model))

    def _consequences(self, control: clingo.Control) -> None:
        settings: Any = control.configuration.solve
        for mode in "brave", "cautious":
            settings.models, settings.enum_mode = "0", mode
            if not control.solve(on_last=lambda model: self._tell("consequences", [], model)).satisfiable:
                return
