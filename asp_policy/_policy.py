"""The public class. It checks its arguments, and leaves the reasoning to the queries.

Most of those are imported on use, so that a short-lived process pays only for what it asks.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Coroutine, Mapping, Sequence
from copy import copy
from functools import lru_cache, wraps
from typing import TYPE_CHECKING, Any, Concatenate, Literal, ParamSpec, Self, TypeVar

from asp_policy._base.errors import Diagnostic, LimitError, PolicyError, error, guarded, needs
from asp_policy._base.files import as_path, normalise
from asp_policy._base.limits import Budget, budget_for
from asp_policy._data import Data, data_argument, loaded_tables, tables_from
from asp_policy._engine import Engine, Entries, Inquiry, Undecidable, prepare_joins, verdict_of
from asp_policy._model.load_options import load_options
from asp_policy._model.loading import Texts, load_source, parse_model, read_with_texts
from asp_policy._model.model import Model, identity
from asp_policy._model.program import Program
from asp_policy._model.verdicts import Verdict
from asp_policy._queries.results import CheckResult, DecideResult, settled_results, with_facts

if TYPE_CHECKING:
    from sqlalchemy import ColumnElement

    from asp_policy._analysis.cases.results import TestResult
    from asp_policy._analysis.diff_results import DiffResult
    from asp_policy._analysis.findings import LintResult
    from asp_policy._model.tables import Table
    from asp_policy._queries.profile import ProfileResult
    from asp_policy._queries.search_results import (
        ConfigureResult,
        PlanResult,
        Solution,
        SolveResult,
        SuggestResult,
    )
    from asp_policy._queries.why_result import WhyResult

_Params = ParamSpec("_Params")
_Result = TypeVar("_Result")


def _awaitable(
    query: Callable[Concatenate[Policy, _Params], _Result],
) -> Callable[Concatenate[Policy, _Params], Coroutine[Any, Any, _Result]]:
    @wraps(query)
    async def call(self: Policy, /, *args: _Params.args, **kwargs: _Params.kwargs) -> _Result:
        from asp_policy._base.stopping import in_thread

        method: Callable[..., _Result] = getattr(self, query.__name__)  # which a subclass may override
        return await in_thread(lambda: method(*args, **kwargs))

    call.__name__, call.__qualname__ = f"a{query.__name__}", f"Policy.a{query.__name__}"
    return call


class Policy:
    """A loaded policy. It is safe to share among threads, and it can be pickled.

    Facts are a mapping from the names of inputs to values, a dataclass instance or a pydantic model.
    An input that is left out or None is unknown. A `timeout` is in seconds.
    """

    _engine: Engine  # a change of the data replaces it, so a query reads it once
    _data_tables: Data
    _entries: Entries
    _entry_for: dict[str, dict[str | None, Callable[[object], Verdict | None]]]
    _origin: Texts | bytes  # bytes once it is packed for a pickle
    _signed_file: str | None = None  # the policy's absolute path, if it must be signed off

    def __init__(self) -> None:
        raise error("usage", "a policy is made with `Policy.load(path)` or `Policy.parse(text)`")

    @classmethod
    @guarded
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        timeout: float | None = None,
        memory_mb: int | None = None,
        require_signoff: bool = False,
        compiled: bool = True,
        include_path: Sequence[str | os.PathLike[str]] = (),
        const: Mapping[str, object] | None = None,
        data: Mapping[str, object] | None = None,
    ) -> Policy:
        """Reads a `.lp` or `.srg` file. `timeout` limits the loading; `memory_mb` that and every query.

        `require_signoff` refuses a policy that is not signed off as it stands. With `compiled=False`,
        every query goes to the solver: the results are the same, and slower. `include_path` lists more
        folders that `#include` may read. `const` overrides `#const`s, and so changes the digest.
        `data` gives tables their rows, or a file of them, in place of any that the policy names.
        """
        path = as_path(path, "a policy's path")
        budget = budget_for(timeout, memory_mb)
        options = load_options(include_path, const)
        model, texts = read_with_texts(load_source(path, budget), budget, options)
        if require_signoff:
            from asp_policy import _signoff

            _signoff.require_signoff(model)
        filled = loaded_tables(model, data_argument(data, model), budget)
        policy = policy_of(model, budget, compiled, cls, filled)
        policy._origin, policy._signed_file = texts, os.path.abspath(path) if require_signoff else None
        return policy

    @classmethod
    @guarded
    def parse(
        cls,
        text: str,
        *,
        timeout: float | None = None,
        memory_mb: int | None = None,
        language: Literal["lp", "srg"] = "lp",
        compiled: bool = True,
        const: Mapping[str, object] | None = None,
        data: Mapping[str, object] | None = None,
    ) -> Policy:
        """Like `load`, from text. It cannot `#include` a file, and reads no data table's `file`."""
        if not isinstance(text, str):
            raise error("usage", f"a policy's text must be a string, not {type(text).__name__}")
        if language not in ("lp", "srg"):
            raise error("usage", f"a policy's language must be `lp` or `srg`, not {language!r}")
        budget = budget_for(timeout, memory_mb)
        model = parse_model(text, budget, language=language, options=load_options((), const))
        filled = tables_from(model, data_argument(data, model), budget)
        policy = policy_of(model, budget, compiled, cls, filled)
        policy._origin = Texts(model.file, language, model.file, normalise(text), [])
        return policy

    @property
    def name(self) -> str:
        return self._engine.model.name

    @property
    def digest(self) -> str:
        """A hash of the policy's text, with the files that it includes and any overridden constants."""
        return self._engine.model.digest

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        return self._engine.model.warnings

    @property
    def data(self) -> Data:
        """The rows of its data tables."""
        return self._data_tables

    def _switch_to(self, filled: Mapping[str, Table]) -> None:
        self._run_on(self._engine.with_data(filled))

    def _run_on(self, engine: Engine) -> None:
        self._entry_for = {}  # so that no query sees the earlier data after one has seen the later
        self._entries = Entries(engine, settled_results(engine.model.outputs))
        self._engine = engine
        self._entry_for = self._entries.by_claim

    def __repr__(self) -> str:
        return f"<Policy {self.name}>"

    def _repr_html_(self) -> str:
        from asp_policy._base.notebook import table_html, text_html
        from asp_policy._model.values import describe_type

        model = self._engine.model
        return text_html(": ".join(filter(None, [model.name, model.title]))) + "".join(
            table_html(
                [role, "type", "text"], [(n, describe_type(d.type), d.text or "") for n, d in some.items()]
            )
            for role, some in {"input": model.inputs, "data": model.data, "output": model.outputs}.items()
        )

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        from asp_policy._model.origin import packed

        engine = self._engine
        if isinstance(self._origin, Texts):
            self._origin = packed(self._origin, engine.model.options, engine.memory_mb, engine.compiled)
        added = {name: value for name, value in vars(self).items() if name not in Policy.__annotations__}
        return _unpickled, (type(self), self._origin, self._signed_file, engine.model.filled), added or None

    # Judging a case

    def verdict(
        self, claim: str, facts: object = None, given: str | None = None, timeout: float | None = None
    ) -> Verdict:
        """The verdict of `check`, without the work of explaining it."""
        try:
            verdict: Verdict | None = self._entry_for[claim][given](facts)
            if verdict is not None and (timeout is None or (type(timeout) in (int, float) and timeout > 0)):
                return verdict
        except Exception:  # there is no entry, or a fact is amiss: the general path says how
            pass
        return self._verdict(claim, facts, given, timeout)

    @guarded
    def _verdict(self, claim: str, facts: object, given: str | None, timeout: float | None) -> Verdict:
        try:
            with self._engine.budget(timeout) as budget:
                engine = self._engine
                inquiry = Inquiry(
                    engine, engine.claim(claim, given), engine.reader.read(facts, budget), budget
                )
                verdict: Verdict | None = self._entries.answer(claim, given, facts, inquiry)
                return verdict_of(inquiry) if verdict is None else verdict
        except (Undecidable, LimitError, MemoryError):
            return Verdict.UNDECIDED

    @guarded
    def check(
        self,
        claim: str,
        facts: object = None,
        given: str | None = None,
        timeout: float | None = None,
        thorough: bool = False,
    ) -> CheckResult:
        """Judges a claim, and explains the verdict. `thorough` shrinks that up to the time limit."""
        from asp_policy._queries.check import checked

        with self._engine.budget(timeout) as budget:
            return checked(self._engine, claim, facts, given, budget, thorough)

    def decide(
        self, facts: object = None, given: str | None = None, timeout: float | None = None
    ) -> DecideResult:
        """Works out every output, as far as the facts settle it."""
        try:
            result: DecideResult | None = self._entries.deciding[given](facts)
            if result is not None and (timeout is None or (type(timeout) in (int, float) and timeout > 0)):
                return result
        except Exception:  # as in `verdict`
            pass
        return self._decide(facts, given, timeout)

    @guarded
    def _decide(self, facts: object, given: str | None, timeout: float | None) -> DecideResult:
        from asp_policy._queries.decide import decided

        with self._engine.budget(timeout) as budget:
            return decided(self._engine, facts, given, budget, self._entries)

    @guarded
    def prepare(
        self, *claims: str, given: str | None = None, rows: int = 4, timeout: float | None = None
    ) -> bool:
        """Grounds and compiles now, so that no query waits for that. False if a limit cut it short.

        With no claim, it prepares each `bool` output and `decide`. Tables may have up to `rows` rows.
        """
        if type(rows) is not int or rows < 0:
            raise error("usage", f"`rows` must be a whole number from 0 up, not {rows!r}")
        engine = self._engine
        for claim in claims:
            engine.claim(claim, given)
        flags = [name for name, output in engine.model.outputs.items() if output.type.kind == "bool"]
        try:
            with engine.budget(timeout) as budget:
                if engine.has_data:
                    prepare_joins(engine, [engine.claim(claim, given) for claim in claims or flags])
                else:
                    self._entries.prepare(claims or [None, *flags], given, rows, budget)
        except (LimitError, MemoryError):
            return False
        return True

    @guarded
    def why(
        self, name: str, facts: object = None, given: str | None = None, timeout: float | None = None
    ) -> WhyResult:
        """Shows, step by step, how an output or a helper got its value, or why it has none."""
        from asp_policy._queries.why import explained

        with self._engine.budget(timeout) as budget:
            return explained(self._engine, name, facts, given, budget)

    # Finding a case

    @guarded
    def select(
        self,
        claim: str,
        facts: object = None,
        *,
        vary: str,
        given: str | None = None,
        timeout: float | None = None,
    ) -> list[Any]:
        """Every value of the input `vary` for which the claim is valid, sorted; or it raises."""
        from asp_policy._queries.select import selected

        with self._engine.budget(timeout) as budget:
            return selected(self._engine, claim, facts, vary, given, budget)

    @guarded
    def where(
        self,
        claim: str,
        facts: object = None,
        columns: Mapping[str, Any] | None = None,
        given: str | None = None,
        timeout: float | None = None,
    ) -> ColumnElement[bool]:
        """A SQLAlchemy condition for exactly the rows whose verdict is `valid`; or it raises.

        `columns` says which column holds each input that differs from row to row.
        """
        with needs("sql"):
            from asp_policy._queries.where import condition

        with self._engine.budget(timeout) as budget:
            return condition(self._engine, claim, facts, columns, given, budget)

    @guarded
    def solve(
        self,
        facts: object = None,
        goal: str | None = None,
        vary: Sequence[str] = (),
        limit: int = 1,
        *,
        given: str | None = None,
        timeout: float | None = None,
        progress: Callable[[Solution], object] | None = None,
    ) -> SolveResult:
        """Finds up to `limit` optimal worlds in which the goal holds. `progress` is told each better one."""
        from asp_policy._queries.search_results import SolveResult
        from asp_policy._queries.solve import solve

        engine = self._engine
        blank = SolveResult(status="undecided", policy=identity(engine.model), goal=goal, given=given)
        with engine.budget(timeout) as budget:
            return with_facts(
                engine,
                facts,
                budget,
                blank,
                lambda known: solve(engine, known, goal, given, vary, limit, budget, progress),
            )

    @guarded
    def plan(
        self,
        facts: object = None,
        goal: str | None = None,
        *,
        horizon: str = "horizon",
        actions: str | None = None,
        given: str | None = None,
        timeout: float | None = None,
    ) -> PlanResult:
        """Finds the least `horizon` for which there is a solution, and lists its `actions` step by step."""
        from asp_policy._queries.plan import plan
        from asp_policy._queries.search_results import PlanResult

        engine = self._engine
        blank = PlanResult(status="undecided", policy=identity(engine.model), goal=goal, given=given)
        with engine.budget(timeout) as budget:
            return with_facts(
                engine,
                facts,
                budget,
                blank,
                lambda known: plan(engine, known, goal, given, horizon, actions, budget),
            )

    @guarded
    def configure(
        self,
        facts: object = None,
        goal: str | None = None,
        *,
        given: str | None = None,
        timeout: float | None = None,
    ) -> ConfigureResult:
        """Says which values of each output the goal leaves possible or forces, and why not the rest."""
        from asp_policy._queries.configure import configure
        from asp_policy._queries.search_results import ConfigureResult

        engine = self._engine
        blank = ConfigureResult(status="undecided", policy=identity(engine.model), goal=goal, given=given)
        with engine.budget(timeout) as budget:
            return with_facts(
                engine,
                facts,
                budget,
                blank,
                lambda known: configure(engine, known, goal, given, budget),
            )

    @guarded
    def suggest(
        self,
        claim: str,
        facts: object,
        vary: Sequence[str],
        limit: int = 3,
        *,
        given: str | None = None,
        timeout: float | None = None,
    ) -> SuggestResult:
        """Finds the fewest and smallest changes to the facts named in `vary` that make the claim valid."""
        from asp_policy._queries.search_results import SuggestResult
        from asp_policy._queries.suggest import suggest

        engine = self._engine
        engine.claim(claim, given)
        blank = SuggestResult(status="undecided", policy=identity(engine.model), goal=claim, given=given)
        with engine.budget(timeout) as budget:
            return with_facts(
                engine,
                facts,
                budget,
                blank,
                lambda known: suggest(engine, known, claim, given, vary, limit, budget),
            )

    # Analysing a policy

    @guarded
    def lint(self, timeout: float | None = None) -> LintResult:
        """Looks for flaws over all possible inputs."""
        from asp_policy._analysis.lint import lint

        with self._engine.budget(timeout) as budget:
            return lint(self._engine, budget)

    @guarded
    def diff(self, new: Policy, timeout: float | None = None, *, cases: object = None) -> DiffResult:
        """Proves that `new` is equivalent to this policy, or shows a case for each output that differs.

        With `cases` (a case file, whatever `batch` reads, or a list of facts), it also says how those change.
        """
        from asp_policy._analysis.diff import diff

        if not isinstance(new, Policy):
            raise error("usage", f"a policy can be compared only with a Policy, not {type(new).__name__}")
        with self._engine.budget(timeout) as budget:
            return diff(self._engine, new._engine, budget, cases)

    @guarded
    def test(self, cases: str | os.PathLike[str] | None = None, timeout: float | None = None) -> TestResult:
        """Runs a case file: by default the one beside the policy. `timeout` is for each case."""
        from asp_policy._analysis.cases.running import run_cases

        with self._engine.budget(timeout) as budget:
            return run_cases(self._engine, cases, budget)

    @guarded
    def generate_cases(self, timeout: float | None = None) -> str:
        """The text of a case file that probes each threshold and exception, for the owner to confirm."""
        from asp_policy._analysis.cases.generate import generate_cases

        with self._engine.budget(timeout) as budget:
            return generate_cases(self._engine, budget)

    @guarded
    def profile(
        self,
        claim: str | None = None,
        facts: object = None,
        given: str | None = None,
        timeout: float | None = None,
    ) -> ProfileResult:
        """Says what each rule costs to ground, and which path the claim takes or, with none, `decide`."""
        from asp_policy._queries.profile import profiled

        with self._engine.budget(timeout) as budget:
            return profiled(self._engine, claim, facts, given, budget)

    # For `await`. Each runs in a thread, and stops working if its task is cancelled.

    averdict = _awaitable(verdict)
    acheck = _awaitable(check)
    adecide = _awaitable(decide)
    aprepare = _awaitable(prepare)
    awhy = _awaitable(why)
    aselect = _awaitable(select)
    awhere = _awaitable(where)
    asolve = _awaitable(solve)
    aplan = _awaitable(plan)
    aconfigure = _awaitable(configure)
    asuggest = _awaitable(suggest)
    alint = _awaitable(lint)
    adiff = _awaitable(diff)
    atest = _awaitable(test)
    agenerate_cases = _awaitable(generate_cases)
    aprofile = _awaitable(profile)


class _Refused(Policy):
    """A pickled policy that may not be used. It raises on use, since a pool hangs if unpickling raises."""

    def __init__(self, problem: PolicyError) -> None:
        self._refusal = problem.diagnostics

    def __getattr__(self, name: str) -> Any:
        raise PolicyError(*self._refusal) if name in Policy.__annotations__ else AttributeError(name)

    def __repr__(self) -> str:
        return f"<Policy, refused: {self._refusal[0].message}>"


def _unpickled(
    cls: type[Policy], origin: bytes, signed_file: str | None, filled: Mapping[str, Table]
) -> Policy:
    try:
        warm = _read_again(origin)
        engine = warm._engine
        if signed_file:
            from asp_policy._signoff import require_no_lapse

            require_no_lapse(engine.model, signed_file)
    except PolicyError as problem:
        return _Refused(problem)
    policy = policy_on(engine.with_data(filled)) if engine.model.data else copy(warm)
    policy.__class__ = cls
    policy._origin, policy._signed_file = origin, signed_file
    return policy


@lru_cache(8)
def _read_again(origin: bytes) -> Policy:
    """A pool sends the policy with every task. Each worker reads and compiles it once."""
    from asp_policy._model.origin import unpacked

    return policy_of(*unpacked(origin))


def policy_of(
    model: Model | Program,
    budget: Budget,
    compiled: bool = True,
    cls: type[Policy] = Policy,
    filled: Mapping[str, Table] | None = None,
) -> Policy:
    engine = Engine(model, budget, bool(compiled))
    return policy_on(engine.with_data(filled) if filled else engine, cls)


def policy_on(engine: Engine, cls: type[Policy] = Policy) -> Policy:
    policy = object.__new__(cls)
    policy._run_on(engine)
    policy._data_tables = Data(engine.model, policy._switch_to)
    return policy


def pinned(policy: Policy) -> Policy:
    """The policy with its data as it is now, for work that takes several queries or names the version."""
    if not engine_of(policy).model.data:
        return policy
    twin = copy(policy)
    twin._engine, twin._entry_for = twin._entries.engine, twin._entries.by_claim
    return twin


def engine_of(policy: object) -> Engine:
    """How a feature reaches the engine. It also checks an argument of a public call."""
    return as_policy(policy)._engine


def as_policy(policy: object) -> Policy:
    """Checks an argument of a public call."""
    if not isinstance(policy, Policy):
        message = f"a Policy is needed, not {type(policy).__name__}"
        raise error("usage", message, advice="load one with `Policy.load(path)`")
    return policy
