"""Grounds and solves whole programs with clingo, in a worker process. It imports little, to start quickly."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from typing import Any, Literal

import clingo

# Better for one long search than the default, less its preprocessing, which cannot be interrupted.
FOR_HARD_SEARCHES = ["--configuration=trendy", "--sat-prepro=no"]

_FIRST_TURN = 2000  # conflicts, for each way of optimising
_OWN_MB = 400  # of address space, for Python, clingo and their threads

# With a model, its cost and its shown atoms. A search's last message is one of the two without.
Kind = Literal["better", "optimal", "consequences", "end", "memory"]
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
    def __init__(self, memory_mb: int) -> None:
        with suppress(ImportError, ValueError, OverflowError):  # not every system can limit a process
            import resource

            resource.setrlimit(resource.RLIMIT_AS, ((memory_mb + _OWN_MB) * 2**20,) * 2)

    def run(self, program: str, has_costs: bool, limit: int | None) -> Message:
        """With no limit, it looks for the brave and then the cautious consequences."""
        try:
            control = clingo.Control(["--warn=none", *(FOR_HARD_SEARCHES if has_costs else [])])
            control.add(program)
            control.ground([("base", [])])
            if limit is None:
                self._consequences(control)
            else:
                self._optima(control, has_costs, limit)
        except MemoryError:
            return "memory", [], ""
        return "end", [], ""

    def _tell(self, kind: Kind, cost: list[int], model: clingo.Model) -> None:
        """The atoms are printed as one tuple, since each call into clingo costs more than printing does."""
        from asp_policy._base.processes import tell

        tell((kind, cost, str(clingo.Function("", model.symbols(shown=True)))))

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
