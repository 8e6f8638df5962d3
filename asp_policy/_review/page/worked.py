"""The worked cases of the review page: those of the case file, then generated ones if it has too few."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from asp_policy._analysis.cases.files import Case, Query, beside, parse_cases, read_cases
from asp_policy._analysis.cases.generate import propose
from asp_policy._analysis.cases.results import CaseResult
from asp_policy._analysis.cases.running import CaseRun
from asp_policy._base.errors import PolicyError
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine
from asp_policy._english.text import lines_of, shown
from asp_policy._english.words import Line, name, series, spaced, value
from asp_policy._model.facts import FactReader, unknown
from asp_policy._model.model import Model, Type
from asp_policy._review.page.typical import typical_values
from asp_policy._review.questions import is_on_disk
from asp_policy._review.records import OWNER_CASE

_MOST_GENERATED = 60
_FEW_INPUTS = 5  # up to which every case lists them all
_MEANINGS = {
    "valid": "holds",
    "invalid": "does not hold",
    "open": "is not settled by these facts",
    "ok": "there is a result",
    "conditional": "some ways to fill in the facts give no result",
    "inconsistent": "there is no result: the case cannot occur, or the rules do not allow it",
    "undecided": "the engine cannot tell",
    "optimal": "a best solution exists",
    "feasible": "a solution exists",
    "infeasible": "there is no solution",
    "unbounded": "no solution is the best",
    "incomplete": "more facts are needed",
}
_DETAILS = {
    "cites_rules": "because of the rules",
    "cites_facts": "because of the facts",
    "missing": "facts still needed",
    "cost": "penalty",
    "solutions": "number of best solutions",
    "length": "number of steps",
}


class CaseRow(NamedTuple):
    name: str
    note: str | None
    confirmed: bool
    facts: tuple[Line, ...]
    expected: tuple[Line, ...]
    outcome: str | None  # None for a generated case, which expects what the policy gives
    actual: tuple[Line, ...]


@dataclass(slots=True)
class Worked:
    rows: list[CaseRow] = field(default_factory=list)
    usual: tuple[Line, ...] = ()  # the facts of every case that does not give its own
    remarks: list[str] = field(default_factory=list)
    problem: str | None = None  # why the case file cannot be read

    @property
    def failing(self) -> int:
        return sum(row.outcome in ("failed", "error") for row in self.rows)


def worked_cases(engine: Engine, budget: Budget) -> Worked:
    """Running out of time costs cases, never the page."""
    model, worked = engine.model, Worked()
    cases: list[Case] = []
    if is_on_disk(model) and os.path.lexists(beside(model.file)):
        try:
            cases = read_cases(beside(model.file), model, budget)
        except PolicyError as problem:
            worked.problem = problem.diagnostics[0].message.replace("`", "")
    stored = len(cases)
    if all(case.name.startswith(OWNER_CASE) for case in cases):  # an answer must not drive the others out
        cases = [*cases, *_generated(engine, budget, worked.remarks)]
    usual = _usual(cases, model)
    worked.usual = lines_of(usual, model.inputs, "unknown")
    reader = FactReader(model)
    for at, case in enumerate(cases):
        result = CaseRun(engine, case, budget).run(reader, explain=False) if at < stored else None
        facts = {key: unknown(declared.type) for key, declared in model.inputs.items()} | case.facts
        own = {key: fact for key, fact in facts.items() if key not in usual or _key(usual[key]) != _key(fact)}
        lines = lines_of(own, model.inputs, "unknown")
        lines += (Line(f"known only in part: {value(case.given)}"),) if case.given else ()
        lines += (Line(f"with rows of its own for {series(map(spaced, case.data))}"),) if case.data else ()
        expected = tuple(line for query in case.queries for line in _expected(query, model))
        expected += (Line(f"refused, with {series(map(value, case.error))}"),) if case.error else ()
        note, outcome = (None, None) if result is None else (case.note, result.outcome)
        actual = () if result is None else tuple(_actual(result, model))
        title = spaced(case.name) if result is None else case.name
        worked.rows.append(CaseRow(title, note, case.confirmed, lines, expected, outcome, actual))
    return worked


def _generated(engine: Engine, budget: Budget, remarks: list[str]) -> list[Case]:
    try:
        with Budget(min(budget.remaining(), budget.seconds / 3), budget.memory_mb) as own:
            proposal = propose(engine, own, typical_values(engine.model, own))
        cases = parse_cases(proposal.to_yaml(), "the generated cases", engine.model, Budget())
    except PolicyError as problem:
        remarks.append(f"No cases could be generated: {problem.diagnostics[0].message}.")
        return []
    if proposal.unprobed:
        remarks.append("The search for cases was cut short, so some thresholds and exceptions have none.")
    if len(cases) > _MOST_GENERATED:
        remarks.append(f"These are {_MOST_GENERATED} of the {len(cases)} cases that were found.")
        return [cases[at * len(cases) // _MOST_GENERATED] for at in range(_MOST_GENERATED)]
    return cases


def _key(fact: object) -> str:
    return json.dumps(fact, sort_keys=True, default=str)


def _usual(cases: list[Case], model: Model) -> dict[str, Any]:
    usual = {}
    for key in model.inputs if len(model.inputs) > _FEW_INPUTS and len(cases) > 2 else ():
        facts = [case.facts.get(key, unknown(model.inputs[key].type)) for case in cases]
        ((commonest, count),) = Counter(map(_key, facts)).most_common(1)
        if count * 2 > len(cases):
            usual[key] = next(fact for fact in facts if _key(fact) == commonest)
    return usual


def _expected(query: Query, model: Model) -> Iterator[Line]:
    expected, arguments = query.expected, query.arguments
    if "verdict" in expected:
        yield Line(f"{_claim(arguments['claim'], model)} {_verdict(expected['verdict'])}")
    if query.command in ("solve", "plan"):
        goal = f" for {_claim(arguments['goal'], model)}" if "goal" in arguments else ""
        free = f", free to change {series(map(name, arguments['vary']))}" if "vary" in arguments else ""
        yield Line(f"in a search{goal}{free}: {_MEANINGS[expected.get('status', 'optimal')]}")
    elif "status" in expected:
        yield Line(_MEANINGS[expected["status"]])
    yield from lines_of(expected.get("outputs", {}), model.outputs, "no value")
    for key, words in _DETAILS.items():
        if key in expected:
            yield Line(f"{words}: {shown(expected[key], Type('set'))}")


def _claim(claim: str, model: Model) -> str:
    return name(claim) if claim in model.outputs else f"the claim {value(claim)}"


def _verdict(verdict: str) -> str:
    is_plain = verdict in ("valid", "invalid", "open")
    return _MEANINGS[verdict] if is_plain else f"gets no verdict, as {_MEANINGS[verdict]}"


def _actual(result: CaseResult, model: Model) -> Iterator[Line]:
    for mismatch in result.mismatches:
        key = mismatch.what.rpartition(".")[2]
        if "outputs." in mismatch.what:
            yield from lines_of({key: mismatch.actual}, model.outputs, "no value")
        elif key in ("verdict", "status"):
            yield Line(f"it {_verdict(mismatch.actual)}" if key == "verdict" else _MEANINGS[mismatch.actual])
        else:
            yield Line(f"{_DETAILS.get(key, key)}: {shown(mismatch.actual, Type('string'), 'none')}")
    if result.outcome == "error":
        yield Line(value((result.explanation or "").partition("\n")[0]))
