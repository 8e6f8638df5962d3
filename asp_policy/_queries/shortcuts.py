"""Verdicts from compiled code. Each function here gives what the solver would, or None."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from asp_policy._engine.demands import Undecidable
from asp_policy._engine.engine import Engine
from asp_policy._engine.problem import Problem
from asp_policy._errors import LimitError
from asp_policy._limits import Budget
from asp_policy._queries.inquiry import Inquiry
from asp_policy._queries.results import Verdict

if TYPE_CHECKING:
    from asp_policy._engine.compiled.code import Code
    from asp_policy._engine.compiled.entry import Entry

# Compiling costs some tens of queries, so a question that is asked once is not worth it.
ASKED_BEFORE_COMPILING = 1

_SECONDS_PER_NODE = 2e-4  # several times what it takes
_SECONDS_PER_CELL = 1e-3
_MOST_ENTRIES = 500
_MOST_CELLS = 5000  # of the facts that one entry reads
_MOST_SIZE = 300_000  # nodes and cells in all the entries; once it is reached, no more are added
_ROOM = 400_000  # for grounding a long table's cells as variables


def is_due(problem: Problem, use: str, budget: Budget, at_once: bool = False) -> bool:
    """Counts one use of a problem, and says whether it is time to compile for that."""
    count: int = problem.memo.get(("asked", use), 0)
    if count > ASKED_BEFORE_COMPILING:
        return True
    due = (at_once or count == ASKED_BEFORE_COMPILING) and _can_spare(problem, budget)
    problem.memo["asked", use] = ASKED_BEFORE_COMPILING + 1 if due else min(count + 1, ASKED_BEFORE_COMPILING)
    return due


def _can_spare(problem: Problem, budget: Budget) -> bool:
    """Compiling must not use up the time of a query that the solver would have answered."""
    return budget.remaining() > len(problem.nodes) * _SECONDS_PER_NODE


def code_of(inquiry: Inquiry) -> Code | None:
    """The code for an inquiry, if there can be any and it is due."""
    view = inquiry.view
    problem = view.problem
    if not inquiry.engine.compiled:
        return None
    # Arithmetic on unknowns is due at once: without Z3, the solver would not give the same answer.
    urgent = not problem.plain and len(view.values) < len(problem.variables)
    if not is_due(problem, "verdict", inquiry.budget, urgent):
        return None
    code: Code | None = problem.memo.get("code")
    if "code" not in problem.memo:
        from asp_policy._engine.compiled.code import code_for

        code = code_for(problem)
    return code if code and code.is_linear(view.values) else None


def compiled_verdict(inquiry: Inquiry) -> Verdict | None:
    if (code := code_of(inquiry)) is None:
        return None
    problem, values, budget = inquiry.view.problem, inquiry.view.values, inquiry.budget
    if (holds := code.possible(problem.holds, values, budget)) is None:
        return None
    if (fails := code.possible(problem.fails, values, budget)) is None:
        return None
    if holds:
        spoilt = fails or code.possible(problem.breaks, values, budget)
        return None if spoilt is None else Verdict.OPEN if spoilt else Verdict.VALID
    if fails:
        return Verdict.INVALID
    return Verdict.INCONSISTENT if code.possible(problem.answered, values, budget) is False else None


class Entries:
    """For each claim and `given` that is asked often: one function from complete facts to a verdict."""

    def __init__(self, engine: Engine) -> None:
        self.by_claim: dict[str, dict[str | None, Entry]] = {}
        self._engine = engine
        self._shapes: dict[tuple[str, str | None], dict[tuple[int, ...], Entry]] = {}
        self._asked: Counter[tuple[str, str | None, tuple[int, ...]]] = Counter()
        self._size = 0

    def consider(self, claim: str, given: str | None, inquiry: Inquiry) -> None:
        """Takes note of a query that came by the general path."""
        engine, facts = self._engine, inquiry.facts
        if not engine.compiled or len(facts) < len(engine.model.inputs):
            return
        tables: list[Any] = [facts[name] for name in engine.program.tables]
        shape = tuple(map(len, tables))
        if len(self._asked) > _MOST_ENTRIES:
            self._asked, self._shapes, self._size = Counter(), {}, 0
            self.by_claim.clear()
        self._asked[claim, given, shape] += 1
        if self._asked[claim, given, shape] != ASKED_BEFORE_COMPILING + 1:
            return
        cells = len(facts) + sum(len(rows) * len(rows[0]) for rows in tables if rows)
        budget = inquiry.budget
        if not _can_spare(inquiry.view.problem, budget) or budget.remaining() < cells * _SECONDS_PER_CELL:
            self._asked[claim, given, shape] -= 1
        elif cells <= _MOST_CELLS and self._size < _MOST_SIZE:
            with suppress(LimitError, Undecidable):
                self._add(claim, given, shape, cells, inquiry)

    def _add(
        self, claim: str, given: str | None, shape: tuple[int, ...], cells: int, inquiry: Inquiry
    ) -> None:
        from asp_policy._engine.compiled.code import code_for
        from asp_policy._engine.compiled.entry import by_shape, entry_for

        engine, budget = self._engine, inquiry.budget
        tables = engine.program.tables
        posed = engine.pose_for_any(inquiry.question, inquiry.facts, budget, _ROOM)
        if posed is None or code_for(posed.problem) is None:
            return
        lengths = dict(zip(tables, shape, strict=True))
        entry = entry_for(engine.model, posed.problem, lengths, (Verdict.VALID, Verdict.INVALID), budget)
        self._size += len(posed.problem.nodes) + cells
        if tables:
            shapes = self._shapes.setdefault((claim, given), {})
            shapes[shape] = entry
            entry = by_shape(tables, shapes)
        self.by_claim.setdefault(claim, {})[given] = entry
