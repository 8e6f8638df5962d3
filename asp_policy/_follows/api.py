"""`follows` and `repair`. Code checks come first, and the judge only while it can change the verdict."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from asp_policy._base.errors import LimitError, PolicyError, error, guarded
from asp_policy._base.limits import Budget, budget_for
from asp_policy._follows.checkers import register_checker
from asp_policy._follows.constraints import Constraints
from asp_policy._follows.logic import Reasons
from asp_policy._follows.measures import CheckOutcome
from asp_policy._follows.results import ConstraintFinding, FollowsResult, RepairAttempt, RepairResult
from asp_policy._follows.syntax import Constraint, within
from asp_policy._llm.errors import ModelError
from asp_policy._llm.requests import prompt
from asp_policy._model.verdicts import Verdict

if TYPE_CHECKING:
    from asp_policy._llm.client import ModelClient


_MOST_JUDGED_PARTS = 50
_NONE = Reasons(())
_Answer = TypeVar("_Answer")

Generator = Callable[[RepairAttempt | None], str]

__all__ = ["Constraints", "FollowsResult", "RepairResult", "follows", "register_checker", "repair"]


class Inspection:
    """`limits` is the allowance for the code checks together, and then for each question to the engine."""

    def __init__(
        self,
        constraints: Constraints,
        client: ModelClient | None,
        limits: Budget,
        question: str | None = None,
    ) -> None:
        self._constraints, self._client, self._limits = constraints, client, limits
        self._asked = _asked(constraints, question)
        self._items, self._logic = constraints._items, constraints._logic
        self.outcomes: dict[int, CheckOutcome] = {}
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
            self._judge(self._client, response, sorted(self._for_judge))
        while by_code is Verdict.OPEN:
            grounds = self.outcomes
            if (verdict := self._step(partial(self._logic.verdict, grounds))) is not Verdict.OPEN:
                break
            missing = self._step(partial(self._logic.missing, grounds))
            waiting = [at for at in missing if at in self._for_judge - self._judged]
            if not waiting or not self._client:
                consulted = any(not self._items[at].soft for at in self._judged)
                return self._result(verdict, Reasons(tuple(missing)), proved=not consulted)
            self._judge(self._client, response, waiting)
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
                self.outcomes[at] = CheckOutcome(None, limit.diagnostics[0].message)

    def _without_judge(self, at: int, response: str, budget: Budget) -> CheckOutcome:
        """Code can tell that a scope is absent, or that it is too much to ask about."""
        parts = 0

        def count(text: str) -> CheckOutcome:
            nonlocal parts
            parts += 1
            return CheckOutcome(None, "")

        outcome = within(self._items[at].scope, response, count, budget)
        if not parts:
            return outcome
        if parts > _MOST_JUDGED_PARTS:
            return CheckOutcome(
                None, f"its scope has {parts:,} parts, and the judge takes {_MOST_JUDGED_PARTS}"
            )
        self._for_judge.add(at)
        unasked = "the judge was not asked" if self._client else "no model is configured"
        return CheckOutcome(None, unasked)

    def _judge(self, client: ModelClient, response: str, positions: list[int]) -> None:
        """Every part of every scope is asked about at once."""
        from asp_policy._follows.prompting import judge

        answers: dict[tuple[str, str], CheckOutcome] = {}

        def outcome(at: int) -> CheckOutcome:
            def test(text: str) -> CheckOutcome:
                return answers.setdefault((self._items[at].criterion or "", text), CheckOutcome(None, ""))

            # The wait for a model has a limit of its own.
            return within(self._items[at].scope, response, test, Budget(1e9))

        for at in positions:
            outcome(at)  # with no answer yet, this only lists the parts
        asked = list(answers)
        answers.update(
            zip(asked, client._map(lambda pair: judge(client, *pair, self._asked), asked), strict=True)
        )
        self.outcomes.update({at: outcome(at) for at in positions})
        self._judged.update(positions)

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

    def _findings(self) -> Iterable[ConstraintFinding]:
        for at, item in enumerate(self._items):
            holds, detail, _ = self.outcomes.get(at, CheckOutcome(None, "there is no response to check"))
            by_model = item.check is None and (holds is None or at in self._judged)
            yield ConstraintFinding(
                item.id,
                holds,
                "model" if by_model else "code",
                detail,
                item.soft,
                item.summary,
                item.quote,
                item.fallback,
            )


def _asked(constraints: Constraints, question: str | None) -> dict[str, str]:
    texts = {"instruction": constraints._data.get("instruction"), "question": question}
    return {label: text for label, text in texts.items() if text}


def run_repair(
    constraints: Constraints,
    generate: Generator,
    most: int,
    client: ModelClient | None,
    limits: Budget,
    full: bool = False,
    question: str | None = None,
) -> RepairResult:
    """Once there is an attempt to show, a model's failure ends the loop and loses nothing."""
    if (impossible := Inspection(constraints, client, limits).impossibility()) is not None:
        return RepairResult(impossible, reason="the instruction is impossible")
    attempts: list[RepairAttempt] = []
    reason = None
    while reason is None and not (attempts and attempts[-1].result):
        try:
            response = _generated(generate, attempts[-1] if attempts else None)
        except ModelError as problem:
            if not attempts:
                raise
            reason = problem.diagnostics[0].message
            break
        inspection = Inspection(constraints, client, limits, question)
        try:
            result = inspection.run(response, full)
        except ModelError as problem:
            reason = problem.diagnostics[0].message
            result = inspection.cut_short(reason)
        attempts.append(RepairAttempt(response, result, _feedback(constraints, inspection, result)))
        reason = reason or _why_stop(result, len(attempts), most)
    return RepairResult(attempts[-1].result, tuple(attempts), reason)


def _why_stop(result: FollowsResult, made: int, most: int) -> str | None:
    if result.verdict not in (Verdict.VALID, Verdict.INVALID):
        return result.reason or "nothing is known to be broken, so there is nothing to repair"
    return (
        f"the limit of {most} attempt{'s' * (most > 1)} was reached" if made == most and not result else None
    )


def _generated(generate: Generator, previous: RepairAttempt | None) -> str:
    try:
        response = generate(previous)
    except PolicyError:
        raise
    except Exception as failure:
        raise error("generator", f"the generator failed: {type(failure).__name__}: {failure}") from failure
    if not isinstance(response, str):
        raise error("generator", f"the generator must return text, not {type(response).__name__}")
    return response


def _feedback(constraints: Constraints, inspection: Inspection, result: FollowsResult) -> str:
    if result.verdict is not Verdict.INVALID:
        return ""
    items = constraints._items
    positions = [at for at, item in enumerate(items) if item.id in result.broken]
    with suppress(LimitError):
        positions = sorted({*positions, *inspection.to_repair()})
    positions += [at for at, item in enumerate(items) if item.soft and inspection.outcomes[at].holds is False]
    lines = [_line(items[at], inspection.outcomes[at]) for at in positions]
    if formula := constraints._data.get("formula"):
        lines.append(
            f"The constraints combine as: {formula if isinstance(formula, str) else '; '.join(formula)}"
        )
    return prompt(__package__, "feedback", broken="\n".join(lines))


def _line(item: Constraint, outcome: CheckOutcome) -> str:
    status = (
        "holds, which counts against it" if outcome.holds else "is only preferred" if item.soft else "fails"
    )
    meaning = item.summary or item.criterion
    return f"- {item.id}{f' ({meaning})' if meaning else ''} {status}: {outcome.detail}"


def model_generator(
    constraints: Constraints, client: ModelClient, first: str | None, question: str | None = None
) -> Generator:
    """The model writes each response, but for a `first` one that is given."""
    from asp_policy._llm.replies import Reply
    from asp_policy._llm.requests import Request, quoted

    class Draft(Reply):
        response: str

    data = {key: value for key, value in constraints._data.items() if key in ("constraints", "formula")}
    task = quoted("constraints", json.dumps(data, ensure_ascii=False))
    task = "\n\n".join([*(quoted(*each) for each in _asked(constraints, question).items()), task])
    turns: list[tuple[Draft, str]] = []

    def generate(previous: RepairAttempt | None) -> str:
        if previous is None and first is not None:
            return first
        if previous is not None:
            turns.append((Draft(response=previous.response), previous.feedback))
        system = prompt(__package__, "write")
        request = Request(reply=Draft, system=system, prompt=task, max_tokens=8000, turns=tuple(turns))
        return client._ask(request).response

    return generate


@guarded
def follows(
    constraints: Constraints,
    response: str,
    *,
    question: str | None = None,
    client: ModelClient | None = None,
    full: bool = False,
    timeout: float | None = None,
) -> FollowsResult:
    """Says whether a response obeys the constraints.

    `question` is the user's turn, which the judge sees beside the instruction.
    Without a `client`, the judge's constraints are unknown. With `full`, it is asked about them all, and
    not only about those that can change the verdict. `timeout` limits the code checks, and then each
    step of the engine.
    """
    _check(constraints, client, question)
    if not isinstance(response, str):
        raise error("usage", f"a response must be a string, not {type(response).__name__}")
    return Inspection(constraints, client, budget_for(timeout, None), question).run(response, full)


@guarded
def repair(
    constraints: Constraints,
    generate: Callable[[RepairAttempt | None], str],
    *,
    attempts: int = 3,
    question: str | None = None,
    client: ModelClient | None = None,
) -> RepairResult:
    """Calls `generate` until a response passes, at most `attempts` times, and never if none could.

    It gets None, and then the last attempt, which has a `response`, a `result` and `feedback`.
    """
    _check(constraints, client, question)
    if not callable(generate):
        raise error("usage", f"the generator must be a function, not {type(generate).__name__}")
    if type(attempts) is not int or attempts < 1:
        raise error("usage", f"the number of attempts must be a positive whole number, not {attempts!r}")
    return run_repair(constraints, generate, attempts, client, budget_for(None, None), question=question)


def _check(constraints: object, client: object, question: object) -> None:
    if not isinstance(question, str | None):
        raise error("usage", f"the question must be a string, not {type(question).__name__}")
    if not isinstance(constraints, Constraints):
        advice = "make them with `Constraints.load(path)` or `Constraints.of(mapping)`"
        raise error("usage", f"expected Constraints, not {type(constraints).__name__}", advice=advice)
    if client is not None:
        from asp_policy._llm.client import check_client

        check_client(client)
