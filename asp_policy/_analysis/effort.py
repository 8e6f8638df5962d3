"""Shares the time among many checks, and takes each from an omitted table to tables with real rows."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from asp_policy._analysis.rewriting import shortened
from asp_policy._analysis.sizes import longer_sizes
from asp_policy._base.errors import LimitError
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine, Inquiry, Undecidable
from asp_policy._model.model import Facts

_ROUNDS = 40, 4  # in each, a check has at least one in so many parts of the time that is left
_USUAL_ROWS = 6
_NEARLY_OUT = 0.1  # seconds; Z3 gives up about this early

_Key = TypeVar("_Key", bound=Hashable)
_Found = TypeVar("_Found")


class Unproved(Exception):
    """A check neither found an example nor proved that there is none. Its text says why."""

    def __init__(self, text: str, wants_time: bool = False) -> None:
        super().__init__(text)
        self.wants_time = wants_time


def search(
    inquiry: Inquiry,
    probe: Callable[[Inquiry], _Found | None],
    most_rows: int = _USUAL_ROWS,
    likely: bool = False,
) -> _Found | None:
    """A real example of what the probe looks for, or None if that is proved not to exist.

    An omitted table stands for more than any real one, so it proves absence and shows nothing.
    Small cases come first if an example is `likely`, or if the policy has long ranges to ground.
    """
    tables, short = inquiry.omitted_tables, _short(inquiry)
    small_first = short is not None or (likely and tables)
    if (
        small_first
        and (found := _glance(replace(inquiry, engine=short or inquiry.engine), probe)) is not None
    ):
        return found
    if not tables:
        return _excused(inquiry, probe)
    with suppress(Unproved):
        if _excused(inquiry, probe) is None:
            return None
    sizes: dict[str, None] = {}
    try:
        for sample in _samples(inquiry, most_rows):
            if (found := _excused(sample, probe)) is not None:
                return found
            if len(counts := {len(sample.facts[name]) for name in tables}) == 1:  # type: ignore[arg-type]
                sizes[str(counts.pop())] = None
    except (Unproved, LimitError) as obstacle:
        if not sizes:
            raise
        raise Unproved(_tried(tables, list(sizes)), isinstance(obstacle, LimitError)) from None
    raise Unproved(_tried(tables, list(sizes)))


def _samples(inquiry: Inquiry, most_rows: int) -> Iterator[Inquiry]:
    """A check that asks for fewer rows than usual has no use for long tables."""
    yield from inquiry.samples(most_rows)
    widths = {name: len(inquiry.model.inputs[name].type.columns) for name in inquiry.omitted_tables}
    for size in longer_sizes(inquiry, most_rows) if most_rows >= _USUAL_ROWS else ():
        rows: Facts = {name: ((None,) * width,) * size for name, width in widths.items()}
        yield inquiry.about(inquiry.facts | rows)


def _short(inquiry: Inquiry) -> Engine | None:
    def make() -> list[Engine]:
        model = shortened(inquiry.model)
        return [] if model is inquiry.model else [Engine(model, inquiry.budget)]

    return next(iter(inquiry.engine.remembered("short", make)), None)


def _glance(inquiry: Inquiry, probe: Callable[[Inquiry], _Found | None]) -> _Found | None:
    """An example with a few rows in each table. None proves nothing."""
    types = {name: inquiry.model.inputs[name].type for name in inquiry.engine.program.tables}
    for size in (1, 2, 4) if inquiry.omitted_tables else (0,):
        rows: Facts = {name: ((None,) * len(kind.columns),) * size for name, kind in types.items()}
        with suppress(Unproved):
            if (found := _excused(inquiry.about(rows | inquiry.facts), probe)) is not None:
                return found
    return None


def _excused(inquiry: Inquiry, probe: Callable[[Inquiry], _Found | None]) -> _Found | None:
    try:
        # A probe may read one break among many, whose variables the problem as a whole can do without.
        rest = inquiry.view.rest
        rest.variables.update(rest.circuit.slots)
        return probe(inquiry)
    except Undecidable as obstacle:
        raise Unproved(inquiry.excuse(obstacle)[0]) from None


def _tried(tables: list[str], sizes: list[str]) -> str:
    names = " and ".join(dict.fromkeys(f"`{name.partition('#')[0]}`" for name in tables))
    counts = " or ".join(filter(None, [", ".join(sizes[:-1]), sizes[-1]]))
    return f"there is no example with {counts} rows in {names}, and no proof for other numbers of rows"


def run_all(checks: Mapping[_Key, Callable[[Budget], None]], budget: Budget) -> dict[_Key, str]:
    """Runs the checks in order, and returns those that did not finish, each with the reason.

    Each has a part of the time that is left. Those that need more share whatever the others did not use.
    """
    unfinished: dict[_Key, str] = {}
    waiting = list(checks)
    for most_shares in *_ROUNDS, len(checks):
        slow = []
        for index, key in enumerate(waiting):
            seconds = budget.remaining() / min(len(waiting) - index, most_shares)
            reason, wants_time = _attempt(checks[key], seconds, budget)
            if reason is None:
                unfinished.pop(key, None)
            elif key not in unfinished or reason != _no_time(budget):
                unfinished[key] = reason
            slow += [key] * wants_time
        waiting = slow
    return unfinished


def _attempt(check: Callable[[Budget], None], seconds: float, budget: Budget) -> tuple[str | None, bool]:
    """Why the check did not finish, and whether more time might help."""
    with Budget(seconds, budget.memory_mb) as share:
        try:
            share.check()
            check(share)
        except Unproved as unproved:
            return str(unproved), unproved.wants_time and share.remaining() < _NEARLY_OUT
        except Undecidable as obstacle:
            return f"the policy {obstacle.text}", False
        except MemoryError:
            return "memory ran out", False
        except LimitError as limit:
            late = share.remaining() < _NEARLY_OUT
            return _no_time(budget) if late else limit.diagnostics[0].message, late
    return None, False


def _no_time(budget: Budget) -> str:
    return f"the time limit of {budget.seconds:g} s left too little for this"
