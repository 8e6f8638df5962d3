"""Runs one case, and compares what comes with what it expects."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from asp_policy._analysis.cases.expected import same, written
from asp_policy._analysis.cases.files import Case, Query
from asp_policy._analysis.cases.results import CaseResult, Mismatch, Outcome
from asp_policy._analysis.cases.ties import searched, tied
from asp_policy._base.errors import LimitError, PolicyError, internal_error
from asp_policy._base.limits import Budget, limit_reached
from asp_policy._engine import Engine, Inquiry, Undecidable, verdict_of
from asp_policy._model.facts import FactReader
from asp_policy._model.model import NUMERIC, Facts, identity
from asp_policy._model.verdicts import Verdict
from asp_policy._queries.check import check
from asp_policy._queries.decide import decide
from asp_policy._queries.plan import plan
from asp_policy._queries.results import CheckResult, DecideResult
from asp_policy._queries.search_results import PlanResult, SolveResult
from asp_policy._queries.solve import solve

Answer = CheckResult | DecideResult | SolveResult | PlanResult

_USUAL_STATUS = {"check": None, "decide": "ok", "solve": "optimal", "plan": "optimal"}
_DIFFER = "optimal solutions differ"
_MOST_EXPLAINED = 2  # outputs in one failure


class Trial:
    """`facts` are those that the case was last judged on: with what a search chose, if it had one."""

    def __init__(self, engine: Engine, case: Case, budget: Budget) -> None:
        self._engine, self._case, self._budget = engine, case, budget
        self.facts: Facts | None = None

    def run(self, reader: FactReader, explain: bool = True) -> CaseResult:
        case = self._case
        blank = CaseResult(case.name, case.span.line, "passed", case.confirmed, case.note)
        try:
            self.facts = facts = reader.read(case.facts, self._budget)
            answers = [(query, self._ask(query, facts)) for query in case.queries]
            for _, answer in answers:
                if chosen := _solutions(answer):
                    self.facts = reader.read(chosen[0].facts, self._budget)
            return self._judged(blank, answers, facts, explain)
        except LimitError as limit:
            return replace(blank, outcome="undecided", explanation=limit.diagnostics[0].message)
        except PolicyError as problem:
            # The quoted source is left out, as it may hold the words whatever the error is.
            message = "\n".join(diagnostic.message for diagnostic in problem.diagnostics)
            if not case.error:
                return replace(blank, outcome="error", explanation=str(problem))
            if all(words in message for words in case.error):
                return blank
            mismatch = Mismatch("error", list(case.error), message)
            return replace(blank, outcome="failed", mismatches=(mismatch,), explanation=str(problem))
        except Exception as failure:
            return replace(blank, outcome="error", explanation=str(internal_error(failure)))

    def _ask(self, query: Query, facts: Facts) -> Answer:
        engine, given, budget, argument = self._engine, self._case.given, self._budget, query.arguments.get
        if query.command == "check":
            return self._check(query.arguments["claim"], facts, query.expected)
        if query.command == "decide":
            question = engine.question(None, given, tuple(engine.model.outputs))
            blank = DecideResult("undecided", given, identity(engine.model))
            return decide(Inquiry(engine, question, facts, budget), blank)
        # Explaining a conflict can cost far more than finding it, and a case that passes shows none.
        why = query.expected.get("status") != "infeasible" or "cites_rules" in query.expected
        goal = argument("goal")
        if query.command == "solve":
            # With no limit named, all solutions count. One too many is enough to fail.
            limit = argument("limit", query.expected.get("solutions", 0) + 1)
            return solve(engine, facts, goal, given, argument("vary", ()), limit, budget, explain=why)
        horizon = argument("horizon", "horizon")
        return plan(engine, facts, goal, given, horizon, argument("actions"), budget, explain=why)

    def _check(self, claim: str, facts: Facts, expected: dict[str, Any]) -> CheckResult:
        engine, given = self._engine, self._case.given
        inquiry = Inquiry(engine, engine.question(claim, given), facts, self._budget)
        blank = CheckResult(Verdict.UNDECIDED, claim, given, identity(engine.model))
        try:  # an explanation costs far more than a verdict, and a case that passes shows none
            if expected.keys() == {"verdict"} and (verdict := verdict_of(inquiry)) == expected["verdict"]:
                return replace(blank, verdict=verdict)
        except (Undecidable, LimitError, MemoryError):
            pass  # `check` meets the same obstacle, and says what it is
        return check(inquiry, blank)

    def _judged(
        self, blank: CaseResult, answers: list[tuple[Query, Answer]], facts: Facts, explain: bool
    ) -> CaseResult:
        mismatches: list[Mismatch] = []
        texts, failed = [], False
        for query, answer in answers:
            if self._case.error:
                found = [Mismatch("error", list(self._case.error), None)] * (not mismatches)
            else:
                found = list(_mismatches(query, answer, self._ties(query, answer, facts)))
            if found:
                mismatches += found
                failed = failed or not _cut_short(answer, found)
                texts += (self._why(answer, found, facts) or [str(answer)]) if explain else []
        if not mismatches:
            return blank
        outcome: Outcome = "failed" if failed else "undecided"
        return replace(blank, outcome=outcome, mismatches=tuple(mismatches), explanation="\n\n".join(texts))

    def _ties(self, query: Query, answer: Answer, facts: Facts) -> dict[str, tuple[Any, Any]]:
        names, solutions = query.expected.get("outputs"), _solutions(answer)
        if not (names and solutions and _status(answer) == query.expected.get("status", "optimal")):
            return {}
        length = answer.length if isinstance(answer, PlanResult) else None
        inquiry = searched(self._engine, facts, query.arguments, self._case.given, length, self._budget)
        try:
            return tied(inquiry, solutions[0].cost, names)
        except (Undecidable, LimitError, MemoryError) as obstacle:
            reason = inquiry.excuse(obstacle)[0]
            raise limit_reached(f"it is not settled whether the optimal solutions agree: {reason}") from None

    def _why(self, answer: Answer, found: list[Mismatch], facts: Facts) -> list[str]:
        """`decide` cites no rules, so what it gave is put to `check` as a claim."""
        if not isinstance(answer, DecideResult) or answer.status != "ok":
            return []
        claims = []
        for mismatch in found:
            name = mismatch.what.removeprefix("outputs.")
            if name in answer.outputs and answer.outputs[name]["settled"]:
                claims.append(self._claim(name, mismatch.expected, mismatch.actual))
        return [str(self._check(claim, facts, {})) for claim in list(filter(None, claims))[:_MOST_EXPLAINED]]

    def _claim(self, name: str, expected: Any, actual: Any) -> str | None:
        kind = self._engine.model.outputs[name].type.kind
        if kind == "bool":
            return name if actual else f"not {name}"
        if kind in NUMERIC or kind == "enum":
            return f"{name} = {'null' if actual is None else actual}"
        if kind != "set" or not isinstance(expected, list):
            return None
        surplus = [f"{name}({member})" for member in actual if member not in expected]
        return " and ".join(
            surplus + [f"not {name}({member})" for member in expected if member not in actual]
        )


def _solutions(answer: Answer) -> list[Any]:
    if isinstance(answer, PlanResult):
        return [answer.solution] if answer.solution else []
    return list(answer.solutions) if isinstance(answer, SolveResult) else []


def _status(answer: Answer) -> str:
    return answer.verdict.value if isinstance(answer, CheckResult) else answer.status


def _cut_short(answer: Answer, found: list[Mismatch]) -> bool:
    """Whether a limit, and not the policy, may be why the answer is not the expected one."""
    cited = answer if isinstance(answer, CheckResult) else getattr(answer, "conflict", None)
    if cited is not None and not cited.minimal and not found[0].what.endswith(("verdict", "status")):
        return True
    return _status(answer) in ("undecided", "feasible")


def _mismatches(query: Query, answer: Answer, ties: dict[str, tuple[Any, Any]]) -> Iterator[Mismatch]:
    prefix = f"{query.command}." if query.command in ("solve", "plan") else ""
    expected = dict(query.expected)
    key = "verdict" if query.command == "check" else "status"
    if (status := expected.pop(key, _USUAL_STATUS[query.command])) != _status(answer):
        yield Mismatch(prefix + key, status, _status(answer))
        return
    for name, wanted in expected.pop("outputs", {}).items():
        if isinstance(answer, DecideResult):
            got = answer.outputs.get(name, {"settled": False})
            if not all(key in got and same(value, got[key]) for key, value in wanted.items()):
                yield Mismatch(f"outputs.{name}", written(wanted), written(got))
        elif name in ties:
            yield Mismatch(f"{prefix}outputs.{name}", wanted, {_DIFFER: sorted(ties[name], key=json.dumps)})
        else:
            values = [solution.outputs[name] for solution in _solutions(answer)] or ["no solution"]
            if wrong := [value for value in values if not same(wanted, value)]:
                yield Mismatch(f"{prefix}outputs.{name}", wanted, wrong[0])
    for key, wanted in expected.items():
        actual = _actual(key, answer, wanted)
        if key == "solutions" and "limit" not in query.arguments and actual > wanted:
            actual = f"more than {wanted}"
        if wanted != actual if key == "cost" else not same(wanted, actual):
            yield Mismatch(prefix + key, wanted, actual)


def _actual(key: str, answer: Any, wanted: Any) -> Any:
    match key:
        case "missing":
            return [item.name for item in answer.missing]
        case "cites_rules":
            cited = answer if isinstance(answer, CheckResult) else answer.conflict
            return [] if cited is None else [rule.name for rule in cited.rules]
        case "cites_facts":
            return [cell for name, value in answer.facts.items() for cell in _cells(name, value, wanted)]
        case "solutions":
            return len(answer.solutions)
        case "cost":
            return next((list(solution.cost) for solution in _solutions(answer)), None)
    return answer.length


def _cells(name: str, value: Any, wanted: list[str]) -> list[str]:
    """A table is named whole, unless the case names cells of it."""
    if not (isinstance(value, list) and any(other.startswith(f"{name}[") for other in wanted)):
        return [name]
    return [f"{name}[{number}].{column}" for number, row in enumerate(value, 1) for column in row]
