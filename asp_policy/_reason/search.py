"""Looks for an example among all cases, with tables of any length, and shares time among such searches."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import TypeVar

from asp_policy._base.errors import LimitError
from asp_policy._base.graphs import reachable
from asp_policy._base.limits import Budget, Exact
from asp_policy._circuit.circuit import Undecidable
from asp_policy._model.model import AMOUNTS, Type
from asp_policy._model.rewriting import derived, predicates_in, shortened
from asp_policy._model.slots import blank_tables
from asp_policy._reason.engine import Engine
from asp_policy._reason.inquiry import Inquiry
from asp_policy._syntax.tree import Aggregate, Constant, Node, Signature, Statement, descend, parts

_ROUNDS = 40, 4  # in the first round a check gets at least 1/40 of the time left; in the second, 1/4
_USUAL_ROWS = 6
_NEARLY_OUT = 0.1  # seconds; Z3 gives up about this early

_Key = TypeVar("_Key", bound=Hashable)
_Found = TypeVar("_Found")

_LONGEST = 256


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

    The probe first sees omitted tables over-approximated, which can only prove absence, and then blank rows.
    Small cases come first if an example is `likely`, or if the policy has long ranges to ground.
    """
    tables, short = inquiry.omitted_tables, _with_short_ranges(inquiry)
    small_first = short is not None or (likely and tables)
    if (
        small_first
        and (found := _small_example(replace(inquiry, engine=short or inquiry.engine), probe)) is not None
    ):
        return found
    if not tables:
        return _probed(inquiry, probe)
    with suppress(Unproved):
        if _probed(inquiry, probe) is None:
            return None
    sizes: dict[str, None] = {}
    try:
        for sample in _samples(inquiry, most_rows):
            if (found := _probed(sample, probe)) is not None:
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
    for size in _longer_sizes(inquiry, most_rows) if most_rows >= _USUAL_ROWS else ():
        yield inquiry.about(
            inquiry.facts | blank_tables(inquiry.model, dict.fromkeys(inquiry.omitted_tables, size))
        )


def _with_short_ranges(inquiry: Inquiry) -> Engine | None:
    def make() -> list[Engine]:
        model = shortened(inquiry.model)
        return [] if model is inquiry.model else [Engine(model, inquiry.budget)]

    return next(iter(inquiry.engine.remembered("short", make)), None)


def _small_example(inquiry: Inquiry, probe: Callable[[Inquiry], _Found | None]) -> _Found | None:
    """An example with a few rows in each table. None proves nothing."""
    for size in (1, 2, 4) if inquiry.omitted_tables else (0,):
        program = inquiry.engine.program
        rows = blank_tables(inquiry.model, dict.fromkeys((*program.tables, *program.ranged), size))
        with suppress(Unproved):
            if (found := _probed(inquiry.about(rows | inquiry.facts), probe)) is not None:
                return found
    return None


def _probed(inquiry: Inquiry, probe: Callable[[Inquiry], _Found | None]) -> _Found | None:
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


def run_all(
    checks: Mapping[_Key, Callable[[Budget], None]],
    budget: Budget,
    starting: Callable[[_Key, int], object] = lambda key, finished: None,
) -> dict[_Key, str]:
    """Runs the checks in order, and returns those that did not finish, each with the reason.

    Each has a part of the time that is left. Those that need more share whatever the others did not use.
    `starting` is told of each attempt, and how many checks are over.
    """
    unfinished: dict[_Key, str] = {}
    waiting = list(checks)
    for most_shares in *_ROUNDS, len(checks):
        slow: list[_Key] = []
        for index, key in enumerate(waiting):
            starting(key, len(checks) - len(waiting) + index - len(slow))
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


def _longer_sizes(inquiry: Inquiry, above: int) -> list[int]:
    """The numbers of rows at which the policy's constants suggest that something may change, rising.

    Doublings fill the gaps, for thresholds that are worked out and not written.
    """
    model, tables = inquiry.model, inquiry.omitted_tables
    reads = inquiry.engine.program.reads
    needed = inquiry.engine.needed(inquiry.question.names)
    statements = [s for s in model.statements if not derived(s) or not needed.isdisjoint(derived(s))]
    rows = {model.inputs[name].predicates[0] for name in tables}

    def rests_on(predicates: Iterable[Signature], sources: set[Signature]) -> bool:
        return not sources.isdisjoint(reachable(reads, predicates))

    totalling = {s for s in statements if _totals(s) and rests_on(predicates_in(s), rows)}
    totals = {predicate for statement in totalling for predicate in derived(statement)}
    testing = [s for s in statements if s in totalling or (s.body and rests_on(predicates_in(s), totals))]
    read = {predicate for statement in testing for predicate in predicates_in(statement)}
    limits = numbers_in(node for s in testing for node in parts(s.head, s.body))
    limits |= numbers_in(
        s.head for s in statements if s.head and not s.body and read.intersection(derived(s))
    )
    limits |= _ends(d.type for d in model.outputs.values() if rests_on(d.predicates, totals))
    steps = _ends(kind for name in tables for _, kind in model.inputs[name].type.columns)
    steps |= numbers_in(
        term
        for statement in totalling
        for total in _totals(statement)
        for element in total.elements
        for term in (element.terms or ())[:1]
    )
    sizes = {limit // step + more for limit in limits for step in {1, *steps} - {0} for more in (0, 1)}
    sizes = {size for size in sizes if above < size <= _LONGEST}
    last = min(2 * max(sizes, default=0), _LONGEST)
    return sorted(sizes | {above << k for k in range(1, _LONGEST.bit_length()) if above << k <= last})


def _totals(statement: Statement) -> list[Aggregate]:
    nodes = parts(statement.head, statement.body)
    found = [node for node in nodes if isinstance(node, Aggregate) and node.guards]
    return [total for total in found if total.function not in ("min", "max")]


def numbers_in(roots: Iterable[Node]) -> set[Exact]:
    """The numbers that are written in some syntax, without their signs."""
    values = (node.value for node in descend(roots) if isinstance(node, Constant))
    return {max(value, -value) for value in values if isinstance(value, int | Fraction)}


def _ends(types: Iterable[Type]) -> set[Exact]:
    return {t.as_number(abs(end)) for t in types if t.kind in AMOUNTS for end in (t.low, t.high) if end}
