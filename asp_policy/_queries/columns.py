"""Answers one question for many cases at once, by evaluating the circuit on whole columns.

It settles the rows whose result is certain, and leaves null in the others, which must be asked one by one.
"""

from __future__ import annotations

import json
import random
from collections.abc import Mapping
from functools import lru_cache
from importlib.util import find_spec
from itertools import product
from typing import Any, Protocol, get_args

import polars as pl

from asp_policy._backends.columns import Columns, Plan
from asp_policy._base.caching import lazy
from asp_policy._base.errors import LimitError, PolicyError
from asp_policy._base.limits import within_limit
from asp_policy._base.series import NARROW, distinct, nulls, only_where
from asp_policy._circuit.circuit import Undecidable
from asp_policy._circuit.nodes import BoolVar, Call, Linear
from asp_policy._circuit.polarity import DOWN, UP, polarities
from asp_policy._ground.relations import Row, Text, Value
from asp_policy._ground.terms import symbolic_nodes
from asp_policy._model.builtins import BUILTINS
from asp_policy._model.model import Facts, Type
from asp_policy._model.slots import Slot
from asp_policy._model.verdicts import Outcome, Verdict, verdict_from
from asp_policy._reason.engine import Engine
from asp_policy._reason.problem import Problem, Question
from asp_policy._reason.witnesses import write_output

FEWEST_ROWS = 8  # for a shape of tables, or a probe, to be worth a pass
_MOST_TABLE_ROWS = 40
_VERDICTS = pl.Series([None, *(verdict.value for verdict in Verdict)])
_OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
# The verdict table, as places in `_VERDICTS`. Its index has a digit for each outcome: unknown, never or seen.
_TABLE = pl.Series(
    [
        [None, *Verdict].index(verdict_from(dict(zip(_OUTCOMES, answers, strict=True)).__getitem__))
        for answers in product([None, False, True], repeat=len(_OUTCOMES))
    ],
    dtype=pl.UInt32,
)

_FAR = 10**9  # stands for the open end of a range
_RANDOM_PROBES = 4


class FactColumns(Protocol):
    """The facts of many cases, a row for each."""

    sound: pl.Series  # the rows in which every cell was read

    def shapes(self) -> list[tuple[Facts, pl.Series]]:
        """The sound rows, grouped by the lengths of their tables. Each shape has blank tables that long."""

    def column(self, slot: Slot, rows: pl.Series, strings: dict[str, int]) -> pl.Series:
        """A slot's numbers in some rows. Strings that are new are numbered in `strings`."""


class ColumnPath:
    def __init__(self, engine: Engine, claim: str, given: str | None, timeout: float) -> None:
        self._engine, self._model = engine, engine.model
        self._question = engine.claim(claim, given)
        self._all_outputs = engine.question(None, given, tuple(self._model.outputs))
        # Some policies ground at once for known facts, and only very slowly for all facts together.
        self._seconds = min(timeout, 3 + len(self._model.statements) / 1000)
        self._gave_up = False
        self._prepared = lru_cache(128)(self._prepare)

    def verdicts(self, cases: FactColumns) -> pl.Series:
        codes = pl.Series([0], dtype=pl.UInt32).new_from_index(0, len(cases.sound))
        for prepared, rows in self._groups(self._question, cases):
            found = prepared.verdicts(prepared.variables(cases, rows)[0], len(rows))
            codes = found if len(rows) == len(codes) else codes.scatter(rows, found)
        return _VERDICTS.gather(codes)

    def outputs(self, cases: FactColumns) -> dict[str, pl.Series]:
        """Each output's value as JSON text, where every completion has a world and they all agree on it."""
        texts = {name: nulls(len(cases.sound)) for name in self._model.outputs}
        for prepared, rows in self._groups(self._all_outputs, cases):
            problem = prepared.problem
            variables, strings = prepared.variables(cases, rows)
            columns = Columns(prepared.output_plan, variables, len(rows))
            for name, atoms in problem.rows.items():
                values = _written(self._model.outputs[name].type, atoms, columns, problem.world, strings)
                texts[name] = texts[name].scatter(rows, values)
        return texts

    def _groups(self, question: Question, cases: FactColumns) -> list[tuple[_Prepared, pl.Series]]:
        groups = []
        for tables, rows in cases.shapes():
            size = sum(len(table) for table in tables.values() if isinstance(table, tuple))
            worth_it = len(rows) >= (FEWEST_ROWS if size else 1) and size <= _MOST_TABLE_ROWS
            if worth_it and (prepared := self._prepared(question, tuple(tables.items()))):
                groups.append((prepared, rows))
        return groups

    def _prepare(self, question: Question, tables: tuple[tuple[str, Any], ...]) -> _Prepared | None:
        if self._gave_up:
            return None
        facts: Facts = dict(tables)
        try:
            with self._engine.budget(self._seconds) as budget:
                problem = self._engine.pose(question, facts, budget).problem
        except (LimitError, MemoryError):
            self._gave_up = True
            return None
        except (Undecidable, PolicyError):  # the row path says what is wrong, for the rows that it concerns
            return None
        many = any(row.many for rows in problem.rows.values() for row in rows)
        return None if problem.risky or problem.over_approximates or many else _Prepared(problem)


class _Prepared:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._hard = _nonlinear_nodes(problem)
        self._plan = Plan(problem.circuit, [*problem.roots, *self._hard])

    @lazy
    def output_plan(self) -> Plan:
        return Plan(self.problem.circuit, [self.problem.world, *self.problem.output_roots])

    @lazy
    def _probes(self) -> list[dict[int, int]]:
        if not (self.problem.plain or find_spec("z3")):
            return []  # the row path would have no answer, and the two must agree
        return [
            probe for probe in _trial_values(self.problem) if all(abs(n) < NARROW for n in probe.values())
        ]

    def variables(self, cases: FactColumns, rows: pl.Series) -> tuple[dict[int, pl.Series], dict[str, int]]:
        strings = dict(self.problem.strings)
        slots = self.problem.variables.items()
        return {node: cases.column(slot, rows, strings) for slot, node in slots}, strings

    def verdicts(self, variables: dict[int, pl.Series], height: int) -> pl.Series:
        """Places in `_VERDICTS`."""
        problem, columns = self.problem, Columns(self._plan, variables, height)
        roots = problem.outcomes
        never = {outcome: columns.surely(-root) for outcome, root in roots.items()}
        if problem.avoidable:  # every choice might violate some constraint
            never["breaks"] &= columns.surely(-problem.violated)
        seen = {outcome: columns.surely(root) for outcome, root in roots.items()}
        codes = _looked_up(never, seen)
        pending = codes == 0
        for node in self._hard:
            pending &= columns.number(node).is_not_null()
        # What no completion does is known already. What some completion does takes an example.
        rows = pending.arg_true()
        for probe in self._probes if len(rows) >= FEWEST_ROWS else ():
            if len(rows) < FEWEST_ROWS:
                break
            never, seen = (
                {key: mask.filter(pending) for key, mask in part.items()} for part in (never, seen)
            )
            filled = {node: _filled(values.gather(rows), probe[node]) for node, values in variables.items()}
            example = Columns(self._plan, filled, len(rows))
            seen = {outcome: seen[outcome] | example.surely(root) for outcome, root in roots.items()}
            found = _looked_up(never, seen)
            codes, pending = codes.scatter(rows, found), found == 0
            rows = rows.filter(pending)
        return codes


def _looked_up(never: Mapping[Outcome, pl.Series], seen: Mapping[Outcome, pl.Series]) -> pl.Series:
    index, shared = pl.Series([0], dtype=pl.UInt8).new_from_index(0, len(never["holds"])), 0
    for place, outcome in enumerate(reversed(_OUTCOMES)):
        for mask, weight in (never[outcome], 3**place), (seen[outcome], 2 * 3**place):
            if mask.all():  # most masks are alike in every row, and need no arithmetic on columns
                shared += weight
            elif mask.any():
                index += mask.cast(pl.UInt8) * weight
    return _TABLE.slice(shared).gather(index)


def _filled(values: pl.Series, value: int) -> pl.Series:
    if not values.null_count():
        return values
    return values.fill_null(bool(value) if values.dtype == pl.Boolean else value)


def _written(
    declared: Type, atoms: list[Row], columns: Columns, world: int, strings: dict[str, int]
) -> pl.Series:
    """One output. Python writes it once for each distinct state of its atoms."""
    parts = {"world": only_where(columns.truth(world), columns.truth(world))}
    for at, atom in enumerate(atoms):
        parts[f"{at}"] = columns.truth(atom.literal)
        parts |= {f"{at} {node}": columns.when(atom.literal, node) for node in symbolic_nodes(atom.args)}
    states, places = distinct(pl.DataFrame(parts))
    texts = {number: text for text, number in strings.items()}

    def written(state: dict[str, Any]) -> str | None:
        if None in state.values():
            return None
        held = [_ground(atom.args, at, state, texts) for at, atom in enumerate(atoms) if state[f"{at}"]]
        return json.dumps(write_output(declared, held), ensure_ascii=False)

    return pl.Series(list(map(written, states.iter_rows(named=True))), dtype=pl.String).gather(places)


def _ground(value: Value, atom: int, state: dict[str, Any], texts: dict[int, str]) -> Any:
    if type(value) is Linear:
        return within_limit(value.constant + sum(factor * state[f"{atom} {n}"] for factor, n in value.terms))
    if type(value) is Text:
        return texts[_ground(value.number, atom, state, texts)]
    return tuple([_ground(part, atom, state, texts) for part in value]) if type(value) is tuple else value


def _trial_values(problem: Problem) -> list[dict[int, int]]:
    """Ways to fill a row's blanks that are likely to show the claim holding, or failing. Only guesses."""
    ways = polarities(problem.circuit, problem.holds)
    helps, hurts = ({node for node, way in ways.items() if way & side} for side in (UP, DOWN))
    ends = _ends(problem)
    found = []
    for mixed in (0, 1):
        for up, down in ((helps, hurts), (hurts, helps)):
            picks = {node: mixed if (node in up) == (node in down) else node in up for node in ends}
            found.append({node: ends[node][pick] for node, pick in picks.items()})
    rng = random.Random(0)
    for _ in range(_RANDOM_PROBES):
        probe = {}
        for node, (low, high) in ends.items():
            near = [bound + step for bound in problem.thresholds.get(node, ()) for step in (0, 1)]
            probe[node] = rng.choice([n for n in (low, high, (low + high) // 2, *near) if low <= n <= high])
        found.append(probe)
    return [probe for at, probe in enumerate(found) if probe not in found[:at]]


def _nonlinear_nodes(problem: Problem) -> list[int]:
    """The operations that are not linear. With one of them unknown, a solver may answer `undecided`."""
    nodes, low, high = problem.circuit.nodes, problem.circuit.low, problem.circuit.high

    def is_linear(call: Call) -> bool:
        fixed = {at for at, operand in enumerate(call.operands) if low[operand] == high[operand]}
        return any(map(fixed.issuperset, BUILTINS[call.name].linear_ways))

    return [at for at in problem.nodes if type(node := nodes[at]) is Call and not is_linear(node)]


def _ends(problem: Problem) -> dict[int, tuple[int, int]]:
    circuit, ends = problem.circuit, {}
    for slot, node in problem.variables.items():
        low, high = problem.implied_ranges.get(slot) or (circuit.low[node], circuit.high[node])
        if node in circuit.real:  # its column is never read
            low = high = 0
        if type(circuit.nodes[node]) is not BoolVar:
            far = max([_FAR, *(abs(bound) + 1 for bound in problem.thresholds.get(node, ()))])
            low, high = max(low, min(high, -far)), min(high, max(low, far))
        ends[node] = low, high
    return ends
