"""The public class. It checks its arguments, and leaves the reasoning to the queries."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from asp_policy._engine.cache import Cache
from asp_policy._engine.demands import Undecidable
from asp_policy._engine.engine import Engine
from asp_policy._engine.problem import Question
from asp_policy._errors import Diagnostic, LimitError, PolicyError, error, internal_error
from asp_policy._language.claims import parse_claim
from asp_policy._language.facts import FactReader
from asp_policy._language.model import Model
from asp_policy._language.reader import load_model, parse_model
from asp_policy._limits import Budget, budget_for
from asp_policy._queries.inquiry import Inquiry
from asp_policy._queries.results import CheckResult, DecideResult, Verdict
from asp_policy._queries.verdicts import verdict_of

_Params = ParamSpec("_Params")
_Result = TypeVar("_Result")


def _guarded(function: Callable[_Params, _Result]) -> Callable[_Params, _Result]:
    """Whatever goes wrong inside reaches the caller as a `PolicyError`, and so never as a verdict."""

    @wraps(function)
    def guarded(*args: _Params.args, **kwargs: _Params.kwargs) -> _Result:
        try:
            return function(*args, **kwargs)
        except PolicyError:
            raise
        except Exception as failure:
            raise internal_error(failure) from failure

    return guarded


class Policy:
    """A loaded policy. It is safe to share among threads.

    Facts are a mapping from the names of inputs to values, a dataclass instance or a pydantic model.
    An input that is left out or None is unknown. A `timeout` is in seconds.
    """

    _engine: Engine
    _reader: FactReader
    _questions: Cache
    _memory_mb: int

    def __init__(self) -> None:
        raise error("usage", "a policy is made with `Policy.load(path)` or `Policy.parse(text)`")

    @classmethod
    @_guarded
    def load(
        cls, path: str | os.PathLike[str], *, timeout: float | None = None, memory_mb: int | None = None
    ) -> Policy:
        """Reads a policy file. `timeout` limits the loading; `memory_mb` limits that and every query."""
        if not isinstance(path, str | os.PathLike):
            raise error("usage", f"a policy's path must be a string or a path, not {type(path).__name__}")
        budget = budget_for(timeout, memory_mb)
        return cls._of(load_model(path, budget), budget)

    @classmethod
    @_guarded
    def parse(cls, text: str, *, timeout: float | None = None, memory_mb: int | None = None) -> Policy:
        """Like `load`, from text. It cannot `#include` a file."""
        if not isinstance(text, str):
            raise error("usage", f"a policy's text must be a string, not {type(text).__name__}")
        budget = budget_for(timeout, memory_mb)
        return cls._of(parse_model(text, budget), budget)

    @classmethod
    def _of(cls, model: Model, budget: Budget) -> Policy:
        policy = object.__new__(cls)
        policy._engine = Engine(model, budget)
        policy._reader = FactReader(model)
        policy._questions = Cache(128)
        policy._memory_mb = budget.memory_mb
        return policy

    @property
    def name(self) -> str:
        return self._engine.model.name

    @property
    def digest(self) -> str:
        """A hash of the policy's text, with that of the files that it includes."""
        return self._engine.model.digest

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        return self._engine.model.warnings

    def __repr__(self) -> str:
        return f"<Policy {self.name}>"

    @_guarded
    def verdict(
        self, claim: str, facts: object = None, given: str | None = None, timeout: float | None = None
    ) -> Verdict:
        """The verdict of `check`, without the work of explaining it."""
        try:
            with budget_for(timeout, self._memory_mb) as budget:
                return verdict_of(self._inquiry(self._question(claim, given), facts, budget))
        except (Undecidable, LimitError, MemoryError):
            return Verdict.UNDECIDED

    @_guarded
    def check(
        self, claim: str, facts: object = None, given: str | None = None, timeout: float | None = None
    ) -> CheckResult:
        """Judges a claim, and explains the verdict."""
        return self._check(claim, facts, given, budget_for(timeout, self._memory_mb))

    @_guarded
    def decide(
        self, facts: object = None, given: str | None = None, timeout: float | None = None
    ) -> DecideResult:
        """Works out every output, as far as the facts settle it."""
        return self._decide(facts, given, budget_for(timeout, self._memory_mb))

    def _check(self, claim: str, facts: object, given: str | None, budget: Budget) -> CheckResult:
        from asp_policy._queries.check import check

        question = self._question(claim, given)
        try:
            inquiry = self._inquiry(question, facts, budget)
        except LimitError as limit:
            return CheckResult(
                Verdict.UNDECIDED, claim, given, self._identity(), reason=limit.diagnostics[0].message
            )
        with budget:
            return check(inquiry, CheckResult(Verdict.UNDECIDED, claim, given, self._identity()))

    def _decide(self, facts: object, given: str | None, budget: Budget) -> DecideResult:
        from asp_policy._queries.decide import decide

        question = self._question(_NO_CLAIM, given)
        try:
            inquiry = self._inquiry(question, facts, budget)
        except LimitError as limit:
            return DecideResult("undecided", given, self._identity(), reason=limit.diagnostics[0].message)
        with budget:
            return decide(inquiry, DecideResult("undecided", given, self._identity()))

    def _identity(self) -> dict[str, str | None]:
        return {"name": self.name, "digest": self.digest}

    def _inquiry(self, question: Question, facts: object, budget: Budget) -> Inquiry:
        return Inquiry(self._engine, question, self._reader.read(facts, budget), budget)

    def _question(self, claim: object, given: str | None) -> Question:
        key = (claim, given) if isinstance(claim, str | _NoClaim) and isinstance(given, str | None) else None
        question: Question | None = self._questions.get(key)
        if question is None:
            model = self._engine.model
            formula = None if claim is _NO_CLAIM else parse_claim(claim, model)  # type: ignore[arg-type]
            premise = None if given is None else parse_claim(given, model, inputs_only=True)
            question = Question(formula, premise, () if formula else tuple(model.outputs))
            self._questions.put(key, question)
        return question

    def _ground_size(self) -> tuple[int, int]:
        """The nodes and edges of the ground program, for the benchmarks."""
        circuit = self._engine.pose(Question(), {}, budget_for(None, self._memory_mb)).grounding.circuit
        return len(circuit.nodes), circuit.edges()


class _NoClaim:
    """Stands in for the claim of `decide`. None cannot, as a user might pass it to `check`."""


_NO_CLAIM = _NoClaim()
