"""Checks one response: code first, and then the judge, for as long as it can change the verdict."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from asp_policy._base.errors import LimitError
from asp_policy._base.limits import Budget
from asp_policy._follows.constraints import Constraints
from asp_policy._follows.logic import Reasons
from asp_policy._follows.measures import Outcome
from asp_policy._follows.results import Finding, FollowsResult
from asp_policy._follows.scopes import within
from asp_policy._model.verdicts import Verdict

if TYPE_CHECKING:
    from asp_policy._llm.client import ModelClient

_MOST_JUDGED_PARTS = 50
_NONE = Reasons(())
_Answer = TypeVar("_Answer")


class Inspection:
    """`limits` is the allowance for the code checks together, and then for each question to the engine."""

    def __init__(self, constraints: Constraints, client: ModelClient | None, limits: Budget) -> None:
        self._constraints, self._client, self._limits = constraints, client, limits
        self._items, self._logic = constraints._items, constraints._logic
        self.outcomes: dict[int, Outcome] = {}
        self._for_judge: set[int] = set()
        self._judged: set[int] = set()

    def impossibility(self) -> FollowsResult | None:
        """Out of time, it finds none: a response then fails on its own merits."""
        with suppress(LimitError):
            clash = self._step(self._logic.clash)
            if clash.positions:
                return self._result(Verdict.INCONSISTENT, clash)
        return None

    def run(self, response: str, full: bool) -> FollowsResult:
        self._step(partial(self._run_code, response))
        try:
            return self._decide(response, full)
        except LimitError as limit:
            return self.cut_short(limit.diagnostics[0].message)

    def cut_short(self, reason: str) -> FollowsResult:
        return self._result(Verdict.UNDECIDED, reason=reason)

    def to_repair(self) -> list[int]:
        return self._step(partial(self._logic.to_repair, self.outcomes))

    def _decide(self, response: str, full: bool) -> FollowsResult:
        grounds = dict(self.outcomes)
        verdict = by_code = self._step(partial(self._logic.verdict, grounds))
        if verdict is not Verdict.VALID and (impossible := self.impossibility()) is not None:
            return impossible
        if full and self._client:
            self._client._map(partial(self._judge, self._client, response), sorted(self._for_judge))
        while by_code is Verdict.OPEN:
            grounds = self.outcomes
            if (verdict := self._step(partial(self._logic.verdict, grounds))) is not Verdict.OPEN:
                break
            missing = self._step(partial(self._logic.missing, grounds))
            waiting = [at for at in missing if at in self._for_judge - self._judged]
            if not waiting or not self._client:
                consulted = any(not self._items[at].soft for at in self._judged)
                return self._result(verdict, Reasons(tuple(missing)), proved=not consulted)
            self._judge(self._client, response, waiting[0])
        broken = self._step(partial(self._logic.broken, grounds)) if verdict is Verdict.INVALID else _NONE
        return self._result(verdict, broken, proved=verdict is by_code)

    def _step(self, work: Callable[[Budget], _Answer]) -> _Answer:
        with Budget(self._limits.seconds, self._limits.memory_mb) as budget:
            return work(budget)

    def _run_code(self, response: str, budget: Budget) -> None:
        # The hard ones first, in case the time runs out.
        for at, item in sorted(enumerate(self._items), key=lambda pair: pair[1].soft):
            try:
                if item.check is None:
                    self.outcomes[at] = self._without_judge(at, response, budget)
                else:
                    self.outcomes[at] = within(
                        item.scope, response, partial(item.check.test, budget=budget), budget
                    )
            except LimitError as limit:
                self.outcomes[at] = Outcome(None, limit.diagnostics[0].message)

    def _without_judge(self, at: int, response: str, budget: Budget) -> Outcome:
        """Code can tell that a scope is absent, or that it is too much to ask about."""
        parts = 0

        def count(text: str) -> Outcome:
            nonlocal parts
            parts += 1
            return Outcome(None, "")

        outcome = within(self._items[at].scope, response, count, budget)
        if not parts:
            return outcome
        if parts > _MOST_JUDGED_PARTS:
            return Outcome(None, f"its scope has {parts:,} parts, and the judge takes {_MOST_JUDGED_PARTS}")
        self._for_judge.add(at)
        unasked = "the judge was not asked" if self._client else "no model is configured"
        return Outcome(None, unasked)

    def _judge(self, client: ModelClient, response: str, at: int) -> None:
        from asp_policy._follows.judge import judge

        item = self._items[at]
        # The wait for a model has a limit of its own.
        self.outcomes[at] = within(
            item.scope, response, partial(judge, client, item.criterion or ""), Budget(1e9)
        )
        self._judged.add(at)

    def _result(
        self, verdict: Verdict, reasons: Reasons = _NONE, proved: bool = True, reason: str | None = None
    ) -> FollowsResult:
        def ids(explained: Verdict) -> tuple[str, ...]:
            return tuple(self._items[at].id for at in reasons.positions) if verdict is explained else ()

        # No check can show that a model read the instruction rightly, so its split is a judgement too.
        split_by = self._constraints._data.get("split_by")
        return FollowsResult(
            verdict,
            proved and split_by is None,
            tuple(self._findings()),
            broken=ids(Verdict.INVALID),
            clash=ids(Verdict.INCONSISTENT),
            missing=ids(Verdict.OPEN),
            minimal=reasons.minimal,
            split_by=split_by,
            reason=reason,
        )

    def _findings(self) -> Iterable[Finding]:
        for at, item in enumerate(self._items):
            holds, detail, _ = self.outcomes.get(at, Outcome(None, "there is no response to check"))
            by_model = item.check is None and (holds is None or at in self._judged)
            yield Finding(
                item.id,
                holds,
                "model" if by_model else "code",
                detail,
                item.soft,
                item.summary,
                item.quote,
                item.fallback,
            )
