"""`profile`: what each rule costs to ground, and which path a query takes."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any, Literal

from asp_policy._base.errors import LimitError, printable
from asp_policy._base.limits import Budget
from asp_policy._base.results import Result
from asp_policy._circuit.circuit import Undecidable
from asp_policy._circuit.nodes import Block, Choice
from asp_policy._ground.grounder import Grounder
from asp_policy._ground.grounding import Grounding, Heads
from asp_policy._ground.relations import Relation
from asp_policy._model.clauses import Clause
from asp_policy._model.model import describe_rule, identity
from asp_policy._model.slots import fact_name
from asp_policy._queries.decide import decide, settled_by_code
from asp_policy._queries.results import DecideResult
from asp_policy._reason.compiled import code_for, obstacle
from asp_policy._reason.engine import FEW_ROWS, Engine, Posed
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.verdicts import compiled_verdict, prepare, verdict_of
from asp_policy._syntax.tree import Atom

_RULES_SHOWN = 15
_PATHS = {
    "straight-line": "compiled code",
    "three-valued": "compiled code, three-valued",
    "solver": "the solver",
    "none": "none",
}


@dataclass(frozen=True, slots=True)
class RuleCost:
    name: str | None  # None for the facts outside any rule
    line: int | None
    instances: int
    size: int  # in the units that the memory limit counts
    seconds: float


@dataclass(frozen=True, slots=True)
class ProfileResult(Result):
    """The answer to `Policy.profile`. It is no verdict, so it is never true."""

    policy: dict[str, str | None]
    claim: str | None
    path: Literal["straight-line", "three-valued", "solver", "none"] = "none"
    reasons: tuple[str, ...] = ()
    finished: bool = False  # if not, the figures are those up to the limit
    rules: tuple[RuleCost, ...] = ()  # the largest first
    ground_seconds: float = 0.0
    query_seconds: float | None = None  # once it is grounded and compiled

    def __str__(self) -> str:
        lines = [f"path: {_PATHS[self.path]}", *(f"  {reason}" for reason in self.reasons)]
        if self.query_seconds is not None:
            lines.append(f"one query, once warm: {_duration(self.query_seconds)}")
        if self.rules:
            instances = sum(rule.instances for rule in self.rules)
            state = "" if self.finished else ", until it was stopped"
            lines += ["", f"grounding: {instances:,} instances in {_duration(self.ground_seconds)}{state}"]
            lines += self._table()
        return "\n".join(map(printable, lines))

    def _table(self) -> list[str]:
        slowest = sorted(self.rules, key=lambda rule: -rule.seconds)[:3]
        shown = [rule for at, rule in enumerate(self.rules) if at < _RULES_SHOWN or rule in slowest]
        lines = [f"  {'instances':>10} {'size':>10} {'time':>9}  rule"]
        for rule in shown:
            name = "(facts outside any rule)" if rule.name is None else f"{rule.name} (line {rule.line})"
            lines.append(f"  {rule.instances:>10,} {rule.size:>10,} {_duration(rule.seconds):>9}  {name}")
        more = len(self.rules) - len(shown)
        return [*lines, f"  and {more:,} smaller; --json lists them all"] if more else lines


def _duration(seconds: float) -> str:
    for unit, length in ("s", 1), ("ms", 1e-3):
        if seconds >= length:
            return f"{seconds / length:.1f} {unit}"
    return f"{seconds * 1e6:.0f} µs"


class _GroundingCosts:
    """By rule, for the latest grounding."""

    def __init__(self, grounding: Grounding) -> None:
        self.grounding = grounding
        self.seconds: dict[int | None, float] = defaultdict(float)
        self.sizes: Counter[int | None] = Counter()
        self.facts = 0
        self.stopped_in: Clause | None = None


class _TimedGrounder(Grounder):
    tally: _GroundingCosts

    def ground(self, heads: Heads, clause: Clause, news: tuple[Atom, Relation] | None = None) -> None:
        tally, rule = self.tally, clause.statement.rule
        if clause.head and clause.head.signature in self._program.model.columns:  # it is part of an input
            super().ground(heads, clause, news)
            return
        started, size, atoms = perf_counter(), self._circuit.size, _atoms(heads, clause)
        tally.stopped_in = clause
        try:
            super().ground(heads, clause, news)
            tally.stopped_in = None
        finally:
            tally.seconds[rule] += perf_counter() - started
            tally.sizes[rule] += self._circuit.size - size
            tally.facts += _atoms(heads, clause) - atoms if rule is None else 0


def _atoms(heads: Heads, clause: Clause) -> int:
    return len(heads.found.get(clause.head.signature, ())) if clause.head else 0


class _TimedEngine(Engine):
    tally: _GroundingCosts | None = None

    def _grounder(self, grounding: Grounding, *arguments: Any) -> Grounder:
        if self.tally is None or self.tally.grounding is not grounding:
            self.tally = _GroundingCosts(grounding)
        grounder = _TimedGrounder(self.program, grounding, *arguments)
        grounder.tally = self.tally
        return grounder


def profiled(
    engine: Engine, claim: str | None, facts: object, given: str | None, budget: Budget
) -> ProfileResult:
    """`profile`, from a user's arguments. With no claim it follows `decide`."""
    question = engine.question(claim, given, tuple(engine.model.outputs) if claim is None else ())
    inquiry = Inquiry(engine, question, engine.reader.read(facts, budget), budget)
    return profile(inquiry, ProfileResult(identity(engine.model), claim))


def profile(asked: Inquiry, blank: ProfileResult) -> ProfileResult:
    """Grounds anew, so that the figures do not depend on earlier queries."""
    engine = _TimedEngine(asked.engine.program, asked.budget, asked.engine.compiled)
    inquiry = replace(asked, engine=engine)
    started = perf_counter()
    try:
        posed = engine.pose(inquiry.question, inquiry.facts, inquiry.budget)
    except (Undecidable, LimitError, MemoryError) as problem:
        reason = inquiry.excuse(problem)[0]
        if not isinstance(problem, Undecidable) and engine.tally and (clause := engine.tally.stopped_in):
            reason += f" while grounding {describe_rule(engine.model, clause.statement.rule)}"
        return replace(
            blank, reasons=(reason,), rules=_costs(engine), ground_seconds=perf_counter() - started
        )
    result = replace(blank, rules=_costs(engine), ground_seconds=perf_counter() - started)
    regrounding = tuple(_regrounding(inquiry, posed))
    try:
        result = _with_path(inquiry, posed, result)
    except (Undecidable, LimitError, MemoryError) as problem:
        result = replace(result, path="solver", reasons=(inquiry.excuse(problem)[0],))
    return replace(result, reasons=result.reasons + regrounding)


def _costs(engine: _TimedEngine) -> tuple[RuleCost, ...]:
    if (tally := engine.tally) is None:
        return ()
    instances: Counter[int | None] = Counter({None: tally.facts})
    for statement, count in tally.grounding.counts.items():
        instances[statement.rule] += count
    costs = [
        RuleCost(rule.name, rule.span.line, instances[at], tally.sizes[at], tally.seconds[at])
        for at, rule in enumerate(engine.model.rules)
    ]
    if None in tally.seconds:
        costs.append(RuleCost(None, None, instances[None], tally.sizes[None], tally.seconds[None]))
    return tuple(sorted(costs, key=lambda cost: (-cost.instances, -cost.size)))


def _with_path(inquiry: Inquiry, posed: Posed, result: ProfileResult) -> ProfileResult:
    """Asks until whatever is going to be compiled is, and times the last run."""
    for _ in range(3):
        run, started = replace(inquiry), perf_counter()
        if inquiry.question.claim is not None:
            verdict_of(run)
        elif (decided := decide(run, DecideResult("undecided", None, {}))).status == "undecided":
            return replace(result, path="solver", reasons=(decided.reason or "undecided",))
        result = replace(result, finished=True, query_seconds=perf_counter() - started)
        if perf_counter() - started > min(1, inquiry.budget.remaining() / 3):
            break
    run, problem = replace(inquiry), posed.problem
    by_code = settled_by_code if inquiry.question.claim is None else compiled_verdict
    prepare(run)  # a slow query may have run too seldom to be compiled
    if by_code(run) is not None:
        if len(run.view.values) == len(problem.variables):
            reason = "the rules that it depends on are stratified, and every fact that they read is known"
            return replace(result, path="straight-line", reasons=(reason,))
        reason = "the rules that it depends on are stratified, and a few runs settle the unknowns"
        return replace(result, path="three-valued", reasons=(reason,))
    means = (
        "clingo, kept warm" if problem.plain else "intervals, then clingo, with Z3 if numbers must be found"
    )
    return replace(result, path="solver", reasons=(_why_not_compiled(run), f"it uses {means}"))


def _why_not_compiled(inquiry: Inquiry) -> str:
    problem, model = inquiry.view.problem, inquiry.model
    if not inquiry.engine.compiled:
        return "compiling is switched off"
    if (code := code_for(problem)) is not None:
        if not code.is_linear(inquiry.view.values):
            return "the rules multiply or divide with unknown numbers on both sides"
        return "the compiled code does not settle it with these facts"
    nodes = [problem.circuit.nodes[node] for node in problem.nodes]
    rules: set[int | None] = {
        rule for node in nodes if type(node) is Block and node.branches for rule in node.origins
    }
    rules |= {rule for block in problem.risky for rule in problem.circuit.block_at(block).origins}
    if any(type(node) is Choice for node in nodes):
        needed = inquiry.engine.needed(inquiry.question.names)
        choices = (c for c in inquiry.engine.program.clauses() if c.choice and c.heads[0].signature in needed)
        rules |= {clause.statement.rule for clause in choices}
    names = [f"`{model.rules[rule].name}`" for rule in sorted(rule for rule in rules if rule is not None)]
    where = (
        f" (see {', '.join(names[:5])}{', ...' * (len(names) > 5)})"
        if names and not problem.over_approximates
        else ""
    )
    return f"it cannot be compiled, as {obstacle(problem)}{where}"


def _regrounding(inquiry: Inquiry, posed: Posed) -> Iterator[str]:
    """What makes another case need a grounding of its own."""
    for name, value in posed.fixed.items():
        if not isinstance(value, tuple):
            yield f"`{name}` shapes the ground program, which is built anew for each of its values"
        elif any(cell is not None for row in value for cell in row):
            yield (
                f"the cells of `{name}` are grounded as constants, so other cells are grounded anew: "
                f"the tables have more than {FEW_ROWS} rows, or the cells shape the program"
            )
        else:
            yield f"the policy is grounded once for each number of rows in `{name}`"
    for slot in posed.setup.split:
        yield f"`{fact_name(inquiry.model, slot)}` is unknown, and each of its values is grounded"
