"""The public class."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from datetime import date
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from asp_policy._base.errors import PolicyError, error, guarded
from asp_policy._base.files import as_path
from asp_policy._log.database import Database
from asp_policy._log.entries import Decision, entry_for
from asp_policy._log.redaction import check_names
from asp_policy._log.replaying import LogReplayResult, replayed
from asp_policy._log.searching import Filter
from asp_policy._model.model import Model
from asp_policy._policy import Policy, engine_of
from asp_policy._queries.results import CheckResult, DecideResult

if TYPE_CHECKING:
    from asp_policy._queries.search_results import SolveResult

__all__ = ["Decision", "DecisionLog", "LogReplayResult"]

_Result = TypeVar("_Result", CheckResult, DecideResult, "SolveResult")


class DecisionLog:
    """Decisions in a SQLite file, which threads and processes can share.

    `redact` names inputs, or columns such as `debts.monthly`, whose values are never stored.
    """

    @guarded
    def __init__(self, path: str | os.PathLike[str], *, redact: Iterable[str] = ()) -> None:
        path = as_path(path, "a log's path")
        self._redact = frozenset([redact] if isinstance(redact, str) else redact)
        if not all(isinstance(name, str) and name for name in self._redact):
            raise error("usage", "`redact` must hold the names of inputs")
        self._database = Database(path)

    def __enter__(self) -> DecisionLog:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<DecisionLog {self._database.name}>"

    def close(self) -> None:
        self._database.close()

    # Deciding. Each returns only once its decision is stored, under `id` if one is given.

    @guarded
    def check(
        self,
        policy: Policy,
        claim: str,
        facts: object = None,
        given: str | None = None,
        timeout: float | None = None,
        *,
        id: str | None = None,
    ) -> CheckResult:
        request = {"claim": claim, "facts": facts, "given": given}
        return self._logged(policy, "check", request, id, lambda: policy.check(claim, facts, given, timeout))

    @guarded
    def decide(
        self,
        policy: Policy,
        facts: object = None,
        given: str | None = None,
        timeout: float | None = None,
        *,
        id: str | None = None,
    ) -> DecideResult:
        request = {"facts": facts, "given": given}
        return self._logged(policy, "decide", request, id, lambda: policy.decide(facts, given, timeout))

    @guarded
    def solve(
        self,
        policy: Policy,
        facts: object = None,
        goal: str | None = None,
        vary: Sequence[str] = (),
        limit: int = 1,
        *,
        given: str | None = None,
        timeout: float | None = None,
        id: str | None = None,
    ) -> SolveResult:
        request = {"facts": facts, "goal": goal, "vary": vary, "limit": limit, "given": given}
        return self._logged(
            policy,
            "solve",
            request,
            id,
            lambda: policy.solve(facts, goal, vary, limit, given=given, timeout=timeout),
        )

    # Looking back

    @guarded
    def search(
        self, *, limit: int | None = 100, **where: str | date | Mapping[str, object] | None
    ) -> list[Decision]:
        """The latest decisions first. `where` takes id, name, digest, source, verdict, claim, tool, rule,
        facts, since and until."""
        if limit is not None and (type(limit) is not int or limit < 0):
            raise error("usage", f"the limit must be a whole number, or 0 or None for all, not {limit!r}")
        return list(islice(_filter(where).apply(self._database, newest_first=True), limit or None))

    @guarded
    def replay(
        self,
        policy: Policy,
        *,
        timeout: float | None = None,
        **where: str | date | Mapping[str, object] | None,
    ) -> LogReplayResult:
        """Asks this policy what was asked of one with its name, or with `name`. `timeout` is for each."""
        engine_of(policy).budget(timeout)
        name = where.pop("name", None) or policy.name
        decisions = _filter(where | {"name": name}).apply(self._database, newest_first=False)
        result = replayed(decisions, policy, timeout)
        if not (result.same or result.changed or result.unsure):
            advice = "if the policy had another name then, give it as --name"
            raise error(
                "log", f"the log has no such decision of `{name}` that can be replayed", advice=advice
            )
        return result

    def _logged(
        self,
        policy: Policy,
        method: str,
        request: dict[str, object],
        id: str | None,
        query: Callable[[], _Result],
    ) -> _Result:
        if id is not None and not (isinstance(id, str) and id):
            raise error("usage", f"a decision's id must be a string, not {id!r}")
        self._expect(engine_of(policy).model)
        try:
            result = query()
        except PolicyError as problem:
            self._record(policy, method, request, problem, "library", id)
            raise
        self._record(policy, method, request, result.to_dict(), "library", id)
        return result

    def _expect(self, model: Model) -> None:
        check_names(sorted(self._redact), [model])

    def _record(
        self,
        policy: Policy,
        method: str,
        request: Mapping[str, object],
        outcome: Mapping[str, Any] | PolicyError,
        source: str,
        id: str | None = None,
    ) -> Decision:
        model = engine_of(policy).model
        decision = entry_for(model, method, request, outcome, source=source, redact=self._redact, id=id)
        self._store([decision])
        return decision

    def _store(self, decisions: Sequence[Decision]) -> None:
        """In one transaction. With none, it finds out whether the log can be written."""
        self._database.add(decisions)


def _filter(where: Mapping[str, Any]) -> Filter:
    known = [field.name for field in fields(Filter)]
    if unknown := [key for key in where if key not in known]:
        raise error(
            "usage", f"decisions cannot be searched by `{unknown[0]}`", advice=f"use {', '.join(known)}"
        )
    return Filter(**where)
