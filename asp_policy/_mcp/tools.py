"""What each tool does. One that is no query is a method of `Tools`, with the arguments in `tools.toml`."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterable
from dataclasses import replace
from time import monotonic
from typing import Any, NamedTuple

from asp_policy import _signoff
from asp_policy._analysis.cases.files import parse_cases
from asp_policy._analysis.cases.results import TestResult
from asp_policy._analysis.cases.running import CaseRun, Coverage
from asp_policy._base.errors import Diagnostic, LimitError, PolicyError, error, nearest, printable, shorten
from asp_policy._base.files import normalise
from asp_policy._base.limits import Budget
from asp_policy._base.results import FORMAT
from asp_policy._engine import Engine
from asp_policy._english.text import joined, section
from asp_policy._model.loading import parse_model
from asp_policy._model.model import identity
from asp_policy._policy import Policy, engine_of, policy_of
from asp_policy._service.arguments import POLICY_QUERIES, QUERIES, listed
from asp_policy._service.describing import description, listing, summary
from asp_policy._service.queries import QueryResult, QuerySettings, result_of

DRAFT = "draft:"
MOST_DRAFTS = 16
LONGEST_DRAFT = 250_000  # characters

_COVERAGE_SHARE = 1 / 6  # of the time, at most, for one step of it


class Clock:
    """The time that one call may take, which the client can end by cancelling the call.

    All its budgets share a deadline; but with `each_step`, waiting for a language model uses up none.
    """

    def __init__(self, seconds: float, memory_mb: int, each_step: bool = False) -> None:
        self.seconds = seconds
        self._memory_mb = memory_mb
        self._deadline = float("inf") if each_step else monotonic() + seconds
        self._budgets: list[Budget] = []

    def budget(self, most: float | None = None) -> Budget:
        budget = Budget(min(self.seconds, most or self.seconds), self._memory_mb)
        self._budgets.append(budget)
        budget.deadline = min(budget.deadline, self._deadline)
        return budget

    def stop(self) -> None:
        self._deadline = monotonic()
        for budget in self._budgets:
            budget.deadline = self._deadline

    def timing(self, policy: Policy) -> Policy:
        """The same policy, with the same warm engine, whose queries run on this clock."""
        engine = object.__new__(_TimedEngine)
        engine.__dict__, engine.clock = vars(engine_of(policy)), self
        timed = object.__new__(Policy)
        vars(timed).update(vars(policy), _engine=engine)
        return timed


class _TimedEngine(Engine):
    """Shares all that an engine holds, but takes its budgets from a clock."""

    __slots__ = ("clock",)
    clock: Clock

    def budget(self, timeout: float | None = None) -> Budget:
        return self.clock.budget(timeout)


def is_draft(policy: Policy) -> bool:
    return policy.name.startswith(DRAFT)


class PolicyStore:
    """The policies in force, and apart from them the drafts that a client loads."""

    def __init__(self, policies: Iterable[Policy]) -> None:
        self._in_force: dict[str, Policy] = {}
        self._drafts: dict[str, Policy] = {}  # the oldest first; replaced whole, so readers need no lock
        self._loading = threading.Lock()
        for policy in policies:
            file = engine_of(policy).model.file
            if is_draft(policy):
                raise error("usage", f"`{file}` has a name that is kept for drafts", advice="rename it")
            if (first := self._in_force.setdefault(policy.name, policy)) is not policy:
                message = f"`{engine_of(first).model.file}` and `{file}` are both named `{policy.name}`"
                raise error("duplicate", message, advice="give each a `%@ policy NAME` of its own")

    def policies(self) -> list[Policy]:
        return [*self._in_force.values(), *self._drafts.values()]

    def find(self, name: str | None) -> Policy:
        """No name means the one policy in force, and never a draft."""
        if name is None:
            (only,) = self._in_force.values()  # or the tool's schema requires a name
            return only
        known = self._in_force | self._drafts
        if name in known:
            return known[name]
        advice = f"the names are {listed(known)}" if known else "load a draft with `load_draft`"
        # A slip in the name of a policy in force must not be steered to a draft.
        like = nearest(name, self._drafts if name.startswith(DRAFT) else self._in_force)
        raise error("unknown-policy", f"there is no policy `{shorten(name)}`", advice=like or advice)

    def load(
        self, name: str, text: str, language: str, budget: Budget, compiled: bool
    ) -> tuple[Policy, str | None]:
        """The draft, and the name of one that was dropped to make room for it."""
        name = DRAFT + name.removeprefix(DRAFT)
        if not re.fullmatch(r"[\w-]{1,40}", name.removeprefix(DRAFT), re.ASCII):
            raise error("usage", "a draft's name is 1 to 40 letters, digits, `_` and `-`")
        try:
            if len(text) > LONGEST_DRAFT:
                raise error("too-large", f"the draft is too long: the limit is {LONGEST_DRAFT:,} characters")
            # Whatever its `policy` line says, every result names it as a draft.
            model = replace(parse_model(text, budget, name, language), name=name)
            draft = policy_of(model, budget, compiled)
        except PolicyError as problem:
            kept = Diagnostic("draft-kept", f"`{name}` is still the text loaded earlier", severity="warning")
            raise PolicyError(*problem.diagnostics, *[kept] * (name in self._drafts)) from None
        with self._loading:
            drafts = {other: policy for other, policy in self._drafts.items() if other != name}
            dropped = next(iter(drafts)) if len(drafts) >= MOST_DRAFTS else None
            self._drafts = {other: drafts[other] for other in drafts if other != dropped} | {name: draft}
        return draft, dropped


class ToolReply(NamedTuple):
    data: dict[str, Any]
    text: str


class Tools:
    def __init__(self, store: PolicyStore, settings: QuerySettings, clock: Clock) -> None:
        self._store, self._settings, self._clock = store, settings, clock

    def __call__(self, tool: str, arguments: dict[str, Any]) -> ToolReply:
        if tool not in QUERIES:
            arguments.pop("timeout", None)  # the clock has it
            return getattr(self, tool)(**arguments)  # type: ignore[no-any-return]
        policy = self._to_judge(arguments.pop("policy", None)) if tool in POLICY_QUERIES else None
        return _reply(result_of(tool, policy, arguments, self._settings), policy)

    def list_policies(self) -> ToolReply:
        summaries = list(map(_summary, self._store.policies()))
        text = "\n".join(map(headline, summaries)) or "There is no policy. Load a draft with `load_draft`."
        return ToolReply(listing(summaries), text)

    def describe(self, policy: str | None = None) -> ToolReply:
        data = description(engine_of(found := self._find(policy)).model)
        return _marked(found, data, description_text(data))

    # Writing a policy

    def load_draft(self, text: str, name: str = "policy", language: str = "lp") -> ToolReply:
        with self._clock.budget() as budget:
            draft, dropped = self._store.load(name, text, language, budget, self._settings.compiled)
        data = _summary(draft) | {
            "warnings": [warning.to_dict() for warning in draft.warnings],
            "dropped": dropped,
            "format": FORMAT,
        }
        room = f" `{dropped}` was dropped to make room." if dropped else ""
        return ToolReply(data, "\n\n".join([f"Loaded as `{draft.name}`.{room}", *map(str, draft.warnings)]))

    def lint(self, policy: str | None = None) -> ToolReply:
        found = self._find(policy)
        return _reply(found.lint(), found)

    def test(self, cases: str, policy: str | None = None) -> ToolReply:
        found = self._find(policy)
        return _reply(run_text(found, cases, self._clock), found)

    def diff(self, new: str, old: str | None = None) -> ToolReply:
        return _reply(self._find(old).diff(self._find(new)), None)

    # What they share

    def _find(self, name: str | None) -> Policy:
        return self._clock.timing(self._store.find(name))

    def _to_judge(self, name: str | None) -> Policy:
        policy = self._find(name)
        if self._settings.require_signoff:
            if is_draft(policy):
                message = f"`{policy.name}` is not signed off, and only policies that are can judge here"
                raise error("signoff", message, advice="try a draft with `lint`, `test` and `diff`")
            _signoff.require_signoff(engine_of(policy).model)  # it may have been withdrawn since the start
        return policy


def _summary(policy: Policy) -> dict[str, Any]:
    return _marked(policy, summary(engine_of(policy).model), "").data


def _reply(result: QueryResult, about: Policy | None) -> ToolReply:
    return _marked(about, result.to_dict(), str(result))


def _marked(policy: Policy | None, data: dict[str, Any], text: str) -> ToolReply:
    if policy is None or not is_draft(policy):
        return ToolReply(data, text)
    return ToolReply(
        data | {"draft": True}, f"This is about `{policy.name}`, which is not in force.\n\n{text}"
    )


def run_text(policy: Policy, text: str, clock: Clock) -> TestResult:
    """Runs cases that are given as text, all within the time of one call."""
    model = engine_of(policy).model
    result = TestResult(identity(model), None)
    try:
        cases = parse_cases(normalise(text), "cases", model, clock.budget())
        coverage = Coverage(model, clock.budget())
    except LimitError as limit:
        return replace(result, reason=limit.diagnostics[0].message, empty="undecided")
    if not cases:
        return replace(result, reason="the text has no cases")
    outcomes, judged = [], []
    for case in cases:
        with clock.budget() as budget:
            trial = CaseRun(engine_of(policy), case, budget)
            outcomes.append(outcome := trial.run(engine_of(policy).reader))
        if trial.facts is not None and outcome.outcome in ("passed", "failed") and not case.error:
            judged.append((trial.facts, case))
    # Coverage decides no case, so it gets only the time that is left.
    for facts, case in judged:
        with clock.budget(clock.seconds * _COVERAGE_SHARE) as budget:
            coverage.add(facts, case, budget)
    with clock.budget(clock.seconds * _COVERAGE_SHARE) as budget:
        rules = coverage.rules(budget)
    return replace(result, cases=tuple(outcomes), coverage=rules, uncounted=coverage.uncounted)


def headline(summary: dict[str, Any]) -> str:
    return printable(_line(summary["name"], summary["title"]))


def description_text(data: dict[str, Any]) -> str:
    inputs = [_line(f"{d['name']} ({d['expects']})", d["text"], d["context"]) for d in data["inputs"]]
    outputs = [_line(f"{d['name']} ({d['expects']})", d["text"]) for d in data["outputs"]]
    rules = [_line(f"{rule['kind']} {rule['name']}", rule["text"]) for rule in data["rules"]]
    head = [headline(data), *filter(None, [data["context"]])]
    tables = [_line(f"{d['name']} ({d['expects']})", d["text"]) for d in data.get("data", ())]
    parts = {"Inputs": inputs, "Data, which the server holds": tables, "Outputs": outputs, "Rules": rules}
    return joined([head, *(section(heading, lines) for heading, lines in parts.items())])


def _line(label: str, *words: str | None) -> str:
    return ": ".join(filter(None, [label, " ".join(filter(None, words))]))
