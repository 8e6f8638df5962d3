"""Keeps the entries of a policy, and decides when to compile one: as a question recurs, or beforehand."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice, product
from typing import TYPE_CHECKING, Any, NamedTuple

from asp_policy._base.errors import LimitError
from asp_policy._base.limits import Budget
from asp_policy._circuit.circuit import Undecidable
from asp_policy._model.slots import blank_tables
from asp_policy._reason import verdicts
from asp_policy._reason.engine import Engine
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.problem import Question

if TYPE_CHECKING:
    from asp_policy._reason.entry import Entry

_SECONDS_PER_CELL = 1e-3
_MOST_ENTRIES = 500
_MOST_CELLS = 5000  # of the facts that one entry reads
_MOST_SIZE = 300_000  # nodes and cells in all the entries; once it is reached, no more are added
_ROOM = 400_000  # for grounding a long table's cells as variables
_FEW_ROWS = 4  # up to which a policy's only table has an entry for each length
_MOST_PREPARED = 100  # combinations of a question and a shape, which the engine's cache must hold


class Use(NamedTuple):
    claim: str | None  # None for `decide`
    given: str | None
    shape: tuple[range, ...]  # the numbers of rows that each table may have


def _shared(lengths: Sequence[int]) -> tuple[range, ...]:
    """The shape of the entry that these lengths share: up to 4 rows, 5 to 8, 9 to 16 and so on."""
    if len(lengths) == 1 and lengths[0] <= _FEW_ROWS:
        return _exact(lengths)
    capacities = [max(_FEW_ROWS, 1 << max(rows - 1, 0).bit_length()) for rows in lengths]
    return tuple(range(most // 2 + 1 if most > _FEW_ROWS else 0, most + 1) for most in capacities)


def _exact(lengths: Sequence[int]) -> tuple[range, ...]:
    return tuple(range(rows, rows + 1) for rows in lengths)


def _shortest_first(lengths: Sequence[int], tables: int) -> Iterator[tuple[int, ...]]:
    for count, most in enumerate(lengths if tables else lengths[:1], 1):
        yield from (some for some in product(lengths[:count], repeat=tables) if most in (some or [0]))


class Entries:
    """For each question that is asked often: one function from complete facts to its answer.

    `settled` makes the result of `decide` from `given`, the policy's identity and the outputs.
    """

    def __init__(self, engine: Engine, settled: Callable[..., object]) -> None:
        self.by_claim: dict[str, dict[str | None, Entry]] = {}  # and then by `given`
        self.deciding: dict[str | None, Entry] = {}  # by `given`
        self.engine = engine
        self._settled = settled
        self._shapes: dict[tuple[str | None, str | None], dict[object, Entry]] = {}
        self._asked: Counter[Use] = Counter()
        self._tried: set[Use] = set()
        self._size = 0

    def answer(self, claim: str | None, given: str | None, facts: object, inquiry: Inquiry) -> Any:
        """Takes note of a query that came by the general path. If that earns it an entry, its answer."""
        engine, known, budget = self.engine, inquiry.facts, inquiry.budget
        if (
            engine.compiled
            and engine.has_data
            and claim
            and inquiry.engine is engine
            and not engine.program.tables
        ):
            with suppress(RecursionError):
                self.by_claim.setdefault(claim, {})[given] = verdicts.joined_entry(inquiry)
            if len(self.by_claim) > _MOST_ENTRIES or len(self.by_claim.get(claim, ())) > _MOST_ENTRIES:
                self._forget()
        is_joined = inquiry.is_over_many_rows if claim else engine.has_data  # joins give no outputs
        if not engine.compiled or is_joined or len(known) < len(engine.model.inputs):
            return None
        tables: list[Any] = [known[name] for name in engine.program.tables]
        use = self._use(claim, given, tuple(map(len, tables)))
        if use in self._tried or any(None in row for rows in tables for row in rows):
            return None
        if len(self._asked) > _MOST_ENTRIES:
            self._forget()
        self._asked[use] += 1
        problem = inquiry.view.problem
        # For a large problem an entry costs no more than the solver would, and then no later query waits.
        if self._asked[use] <= verdicts.ASKED_BEFORE_COMPILING and not verdicts.is_large(problem):
            return None
        if (
            not verdicts.can_spare(problem, budget)
            or budget.remaining() < self._cells(use) * _SECONDS_PER_CELL
        ):
            return None
        self._tried.add(use)
        # It gets half of the time, since the query may yet need the general path.
        with Budget(budget.remaining() / 2, budget.memory_mb) as half, suppress(LimitError, Undecidable):
            if entry := self._add(use, half):
                with suppress(Exception):  # a form of the facts that only the general path reads
                    return entry(facts)
        if budget.remaining() < 0:  # the query was cancelled, so the next may try again
            self._tried.discard(use)
        return None

    def prepare(self, claims: Sequence[str | None], given: str | None, rows: int, budget: Budget) -> None:
        """Grounds and compiles for tables of up to `rows` rows, the shortest first. None is `decide`."""
        engine = self.engine
        tables = engine.program.tables
        lengths = range(min(rows, _MOST_CELLS) + 1)
        firsts = sorted({some[0] for length in lengths for some in _shared([length] * len(tables))} | {0})

        def each(some: Sequence[int]) -> Iterator[tuple[str | None, tuple[int, ...]]]:
            pairs = ((claim, shape) for shape in _shortest_first(some, len(tables)) for claim in claims)
            return islice(pairs, max(_MOST_PREPARED, len(claims)))

        for claim, shape in each(firsts):
            self._prepare_entry(claim, given, shape, budget)
        for claim, shape in each(lengths):  # unknowns and explanations need the tables' very lengths
            blank = blank_tables(engine.model, dict(zip(tables, shape, strict=True)))
            with suppress(Undecidable):  # the facts shape its program, so nothing can be done without them
                verdicts.prepare(Inquiry(engine, self._question(claim, given), blank, budget))
            self._prepare_entry(claim, given, shape, budget)

    def _prepare_entry(
        self, claim: str | None, given: str | None, lengths: tuple[int, ...], budget: Budget
    ) -> None:
        budget.check()
        if self.engine.compiled and (use := self._use(claim, given, lengths)) not in self._tried:
            with suppress(Undecidable):  # as for an output with no end of atoms
                self._add(use, budget)
            self._tried.add(use)

    def _use(self, claim: str | None, given: str | None, lengths: tuple[int, ...]) -> Use:
        """Lengths share an entry, unless that was tried in vain."""
        use = Use(claim, given, _shared(lengths))
        if use in self._tried and use.shape not in self._shapes.get((claim, given), ()):
            return Use(claim, given, _exact(lengths))
        return use

    def _question(self, claim: str | None, given: str | None) -> Question:
        return self.engine.question(claim, given, tuple(self.engine.model.outputs) if claim is None else ())

    def _cells(self, use: Use) -> int:
        inputs, tables = self.engine.model.inputs, self.engine.program.tables
        sizes = zip(tables, use.shape, strict=True)
        return len(inputs) + sum(rows[-1] * len(inputs[name].type.columns) for name, rows in sizes)

    def _forget(self) -> None:
        self._asked, self._tried, self._shapes, self._size = Counter(), set(), {}, 0
        self.by_claim.clear()
        self.deciding.clear()

    def _add(self, use: Use, budget: Budget) -> Entry | None:
        from asp_policy._reason.compiled import obstacle
        from asp_policy._reason.entry import by_paths, by_shape, decide_entry, verdict_entry

        if self._cells(use) > _MOST_CELLS or self._size >= _MOST_SIZE:
            return None
        engine, (claim, given, shape) = self.engine, use
        tables = engine.program.tables
        lengths = dict(zip(tables, shape, strict=True))
        problem = engine.pose_for_any(self._question(claim, given), lengths, budget, _ROOM)
        if problem is None or obstacle(problem):
            return None
        if claim is None:
            entry = decide_entry(engine.model, problem, lengths, self._settled, given, budget)
        else:
            entry = verdict_entry(engine.model, problem, lengths, budget)
        self._size += len(problem.nodes) + self._cells(use)
        if tables:
            shapes = self._shapes.setdefault((claim, given), {})
            shapes[shape] = entry
            if all(len(some) == 1 for some in shape):
                shapes[tuple(some[0] for some in shape)] = entry
            entry = by_shape(tables, shapes, lru_cache(1024)(lambda lengths: shapes[_shared(lengths)]))
        if (paths := engine.reader.paths).any:
            entry = by_paths(paths, entry)
        (self.deciding if claim is None else self.by_claim.setdefault(claim, {}))[given] = entry
        return entry
