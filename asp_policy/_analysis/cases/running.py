"""Runs the cases of one policy: compares what comes with what each expects, and counts the rules covered."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from asp_policy._analysis.cases.files import Case, Query, beside, read_cases, same, written
from asp_policy._analysis.cases.results import CaseResult, Mismatch, Outcome, RuleCoverage, TestResult
from asp_policy._base.errors import LimitError, PolicyError, internal_error
from asp_policy._base.files import as_path
from asp_policy._base.graphs import reachable
from asp_policy._base.limits import Budget, limit_reached
from asp_policy._engine import Engine, Inquiry, Undecidable, Worlds, verdict_of
from asp_policy._model.facts import FactReader
from asp_policy._model.model import NUMERIC, Declaration, Facts, Model, Type, identity, with_constant
from asp_policy._model.values import show_value
from asp_policy._model.verdicts import Verdict
from asp_policy._queries.check import check
from asp_policy._queries.decide import decide
from asp_policy._queries.plan import plan
from asp_policy._queries.results import CheckResult, DecideResult
from asp_policy._queries.search_results import PlanResult, SolveResult
from asp_policy._queries.solve import search_inquiry, solve, tied_outputs
from asp_policy._syntax.tree import Atom, Constant, Statement, Variable, descend, head_atoms

_COVERAGE_SECONDS = 5.0  # it decides no case, so it should not hold up a run

_Answer = CheckResult | DecideResult | SolveResult | PlanResult

_USUAL_STATUS = {"check": None, "decide": "ok", "solve": "optimal", "plan": "optimal"}
_DIFFER = "optimal solutions differ"
_MOST_EXPLAINED = 2  # outputs in one failure

_APPLIES = "#applies"
_SCALARS = NUMERIC | {"enum", "string"}


def run_cases(
    engine: Engine,
    cases: str | os.PathLike[str] | None,
    budget: Budget,
    wanted: Callable[[Case], bool] | None = None,
) -> TestResult:
    """None stands for the case file beside the policy. Each case gets the budget's limits afresh."""
    model = engine.model
    if cases is None:
        if not os.path.isfile(model.file):
            return TestResult(identity(model), None, reason="the policy has no file, so name the case file")
        cases = beside(model.file)
        if not os.path.lexists(cases):
            return TestResult(identity(model), cases, reason="there is no such file")
    path = as_path(cases, "a case file's path")
    blank = TestResult(identity(model), path)
    try:
        found = read_cases(path, model, budget)
        coverage = Coverage(model, budget)
    except LimitError as limit:
        return replace(blank, reason=limit.diagnostics[0].message, empty="undecided")
    if not found:
        return replace(blank, reason="the file has no cases")
    reader, results = FactReader(model), []
    for case in filter(wanted, found):
        with _afresh(budget, budget.seconds) as own:
            trial = CaseRun(engine, case, own)
            results.append(result := trial.run(reader))
        if trial.facts is not None and result.outcome in ("passed", "failed") and not case.error:
            with _afresh(budget, _COVERAGE_SECONDS) as own:
                coverage.add(trial.facts, case, own)
    if not results:
        return blank
    with _afresh(budget, _COVERAGE_SECONDS) as own:
        return replace(
            blank, cases=tuple(results), coverage=coverage.rules(own), uncounted=coverage.uncounted
        )


def _with_data_of(case: Case, engine: Engine) -> Engine:
    return engine.with_data({**engine.model.filled, **case.data}) if case.data else engine


def _afresh(budget: Budget, most: float) -> Budget:
    return Budget(min(budget.seconds, most), budget.memory_mb).cancellable()


def decide_outputs(
    engine: Engine, facts: Facts, given: str | None, names: Iterable[str], budget: Budget
) -> DecideResult:
    """`decide`, for these outputs alone; or with none named, for all."""
    question = engine.question(None, given, tuple(names) or tuple(engine.model.outputs))
    return decide(
        Inquiry(engine, question, facts, budget), DecideResult("undecided", given, identity(engine.model))
    )


class CaseRun:
    """`facts` are those that the case was last judged on: with what a search chose, if it had one."""

    def __init__(self, engine: Engine, case: Case, budget: Budget) -> None:
        self._engine, self._case, self._budget = _with_data_of(case, engine), case, budget
        self.facts: Facts | None = None

    def run(self, reader: FactReader, explain: bool = True) -> CaseResult:
        case = self._case
        blank = CaseResult(
            case.name, case.span.line, "passed", case.confirmed, case.note, pending=case.pending
        )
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

    def _ask(self, query: Query, facts: Facts) -> _Answer:
        engine, given, budget, argument = self._engine, self._case.given, self._budget, query.arguments.get
        if query.command == "check":
            return self._check(query.arguments["claim"], facts, query.expected)
        if query.command == "decide":
            # A table that is left out must not hold up a case that expects nothing of what reads it.
            named = query.expected["outputs"] if query.expected.keys() == {"outputs"} else ()
            is_partial = any(
                d.type.kind == "table" and n not in facts for n, d in engine.model.inputs.items()
            )
            return decide_outputs(engine, facts, given, named if is_partial else (), budget)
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
        self, blank: CaseResult, answers: list[tuple[Query, _Answer]], facts: Facts, explain: bool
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

    def _ties(self, query: Query, answer: _Answer, facts: Facts) -> dict[str, tuple[Any, Any]]:
        names, solutions = query.expected.get("outputs"), _solutions(answer)
        if not (names and solutions and _status(answer) == query.expected.get("status", "optimal")):
            return {}
        length = answer.length if isinstance(answer, PlanResult) else None
        inquiry = _searched(self._engine, facts, query.arguments, self._case.given, length, self._budget)
        try:
            return tied_outputs(inquiry, solutions[0].cost, names)
        except (Undecidable, LimitError, MemoryError) as obstacle:
            reason = inquiry.excuse(obstacle)[0]
            raise limit_reached(f"it is not settled whether the optimal solutions agree: {reason}") from None

    def _why(self, answer: _Answer, found: list[Mismatch], facts: Facts) -> list[str]:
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
        declared = self._engine.model.outputs[name].type
        kind, spelt = declared.kind, partial(show_value, declared)
        if kind == "bool":
            return name if actual else f"not {name}"
        if kind == "enum":
            return f"{name} = {spelt(actual)}"
        if kind in NUMERIC:
            return f"{name} = {'null' if actual is None else actual}"
        if kind != "set" or not isinstance(expected, list):
            return None
        surplus = [f"{name}({spelt(member)})" for member in actual if member not in expected]
        return " and ".join(
            surplus + [f"not {name}({spelt(member)})" for member in expected if member not in actual]
        )


def _solutions(answer: _Answer) -> list[Any]:
    if isinstance(answer, PlanResult):
        return [answer.solution] if answer.solution else []
    return list(answer.solutions) if isinstance(answer, SolveResult) else []


def _status(answer: _Answer) -> str:
    return answer.verdict.value if isinstance(answer, CheckResult) else answer.status


def _cut_short(answer: _Answer, found: list[Mismatch]) -> bool:
    """Whether a limit, and not the policy, may be why the answer is not the expected one."""
    cited = answer if isinstance(answer, CheckResult) else getattr(answer, "conflict", None)
    if cited is not None and not cited.minimal and not found[0].what.endswith(("verdict", "status")):
        return True
    return _status(answer) in ("undecided", "feasible")


def _mismatches(query: Query, answer: _Answer, ties: dict[str, tuple[Any, Any]]) -> Iterator[Mismatch]:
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
            return next((solution.to_dict()["cost"] for solution in _solutions(answer)), None)
    return answer.length


def _cells(name: str, value: Any, wanted: list[str]) -> list[str]:
    """A table is named whole, unless the case names cells of it."""
    if not (isinstance(value, list) and any(other.startswith(f"{name}[") for other in wanted)):
        return [name]
    return [f"{name}[{number}].{column}" for number, row in enumerate(value, 1) for column in row]


def _searched(
    engine: Engine,
    facts: Facts,
    arguments: dict[str, Any],
    given: str | None,
    length: int | None,
    budget: Budget,
) -> Inquiry:
    """What a `solve` searched, or what a `plan` searched at the `length` that it found."""
    model, vary, horizon = engine.model, arguments.get("vary", ()), arguments.get("horizon", "horizon")
    if length is not None and horizon in model.inputs:
        facts = facts | {horizon: length}
    elif length is not None:
        engine = Engine(with_constant(model, horizon, length, budget) or model, budget)
    return search_inquiry(engine, facts, arguments.get("goal"), given, vary, budget)[0]


class Coverage:
    """A rule applies where the body of one of its statements holds. A constraint then forbids something."""

    def __init__(self, model: Model, budget: Budget) -> None:
        self._model = model
        self._engine = Engine(_probed(model, model.statements), budget)
        self._rules = sorted({s.rule for s in model.statements if s.rule is not None})
        self._constraints = {s.rule for s in model.statements if s.head is None}
        self._counts: Counter[tuple[int, bool]] = Counter()
        self.uncounted = 0  # cases for which it was beyond the limits to tell

    def add(self, facts: Facts, case: Case, budget: Budget) -> None:
        try:
            engine = _with_data_of(case, self._engine)
            if engine.model.filled.keys() < engine.model.data.keys():  # some rule cannot be tried
                self.uncounted += 1
            else:
                self._counts.update(list(self._sides(_worlds(engine, facts, case.given, budget))))
        except (Undecidable, LimitError, MemoryError):
            self.uncounted += 1

    def rules(self, budget: Budget) -> tuple[RuleCoverage, ...]:
        found = []
        for index in self._rules:
            rule, applied, not_applied = (
                self._model.rules[index],
                self._counts[index, True],
                self._counts[index, False],
            )
            always = bool(applied) and not not_applied and self._always_applies(index, budget)
            found.append(RuleCoverage(rule.name, rule.span.line, applied, not_applied, always))
        return tuple(found)

    def _always_applies(self, rule: int, budget: Budget) -> bool:
        """With no facts the whole policy may be too large to ground, so only what the rule reads is."""
        own = [statement for statement in self._model.statements if statement.rule == rule]
        if any(map(self._reads_only_scalars, own)):
            return True
        reads = [node.signature for s in own for node in descend(s.body) if isinstance(node, Atom)]
        try:
            needed = reachable(self._engine.program.reads, reads)
            if any(table.predicates[0] in needed for table in self._model.data.values()):
                return False  # other rows would keep it from applying
            kept = [
                s for s in self._model.statements if any(a.signature in needed for a, _ in head_atoms(s.head))
            ]
            part = replace(self._model, outputs={}, statements=tuple(kept))
            worlds = _worlds(Engine(_probed(part, own), budget), {}, None, budget)
            return not worlds.exists(worlds.sound, ~worlds.has(_APPLIES, [(rule,)])[0])
        except (Undecidable, LimitError, MemoryError):
            return False

    def _reads_only_scalars(self, statement: Statement) -> bool:
        """Such a body holds whatever the facts, which spares grounding the policy with none."""
        inputs, names = self._model.inputs, set()
        for atom in statement.body:
            if not isinstance(atom, Atom) or atom.negations or atom.name not in inputs:
                return False
            declared = inputs[atom.name].type
            if declared.kind not in _SCALARS or declared.optional or not isinstance(atom.args[0], Variable):
                return False
            names.add(atom.args[0].name)
        return len(names) == len(statement.body)

    def _sides(self, worlds: Worlds) -> Iterator[tuple[int, bool]]:
        conditions = worlds.has(_APPLIES, [(rule,) for rule in self._rules])
        for rule, applies in zip(self._rules, conditions, strict=True):
            scope = [] if rule in self._constraints else [worlds.sound]
            sides = [side for side in (True, False) if worlds.exists(*scope, applies if side else ~applies)]
            # Both may be open because of the policy's choices. If it is for want of facts, neither is shown.
            if len(sides) == 1 or not applies.reads_unknowns:
                yield from ((rule, side) for side in sides)


def _probed(model: Model, statements: Iterable[Statement]) -> Model:
    """The model, with an output that lists the rules of those statements whose bodies hold."""
    probes = [
        Statement(Atom(_APPLIES, (Constant(s.rule),)), s.body, None, s.span)
        for s in statements
        if s.rule is not None
    ]
    outputs = {**model.outputs, _APPLIES: Declaration(_APPLIES, Type("atoms"), ((_APPLIES, 1),))}
    return replace(model, outputs=outputs, statements=(*model.statements, *probes))


def _worlds(engine: Engine, facts: Facts, given: str | None, budget: Budget) -> Worlds:
    return Worlds(Inquiry(engine, engine.question(None, given, (_APPLIES,)), facts, budget))
