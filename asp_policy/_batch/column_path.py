"""Settles the rows of a chunk whose result is certain, all at once. It leaves null in the others."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import lru_cache, reduce
from importlib.util import find_spec
from itertools import product
from typing import Any, get_args

import polars as pl

from asp_policy._backends.columns import NARROW, Columns, Plan, distinct, nulls, only_where
from asp_policy._base.caching import lazy
from asp_policy._base.errors import LimitError, PolicyError
from asp_policy._batch.probes import hard_nodes, probes
from asp_policy._batch.vectors import Vectors
from asp_policy._circuit.nodes import Linear
from asp_policy._engine import Question, Undecidable
from asp_policy._ground.relations import Row, Text, Value
from asp_policy._ground.terms import symbolic_nodes
from asp_policy._model.model import Facts, Type
from asp_policy._model.verdicts import Outcome, Verdict, verdict_from
from asp_policy._policy import Policy, engine_of
from asp_policy._reason.problem import Problem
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


class ColumnPath:
    def __init__(self, policy: Policy, claim: str, given: str | None, timeout: float) -> None:
        self._policy, self._model = policy, engine_of(policy).model
        self._question = engine_of(policy).claim(claim, given)
        self._all_outputs = engine_of(policy).question(None, given, tuple(self._model.outputs))
        # Some policies ground at once for known facts, and only very slowly for all facts together.
        self._seconds = min(timeout, 3 + len(self._model.statements) / 1000)
        self._gave_up = False
        self._prepared = lru_cache(128)(self._prepare)

    def verdicts(self, vectors: Vectors) -> pl.Series:
        codes = pl.Series([0], dtype=pl.UInt32).new_from_index(0, len(vectors.sound))
        for prepared, rows in self._groups(self._question, vectors):
            found = prepared.verdicts(prepared.variables(vectors, rows)[0], len(rows))
            codes = found if len(rows) == len(codes) else codes.scatter(rows, found)
        return _VERDICTS.gather(codes)

    def outputs(self, vectors: Vectors) -> dict[str, pl.Series]:
        """Each output's value as JSON text, where every completion has a world and they all agree on it."""
        texts = {name: nulls(len(vectors.sound)) for name in self._model.outputs}
        for prepared, rows in self._groups(self._all_outputs, vectors):
            problem = prepared.problem
            variables, strings = prepared.variables(vectors, rows)
            columns = Columns(prepared.output_plan, variables, len(rows))
            for name, atoms in problem.rows.items():
                values = _written(self._model.outputs[name].type, atoms, columns, problem.world, strings)
                texts[name] = texts[name].scatter(rows, values)
        return texts

    def _groups(self, question: Question, vectors: Vectors) -> list[tuple[_Prepared, pl.Series]]:
        groups = []
        for tables, rows in vectors.shapes():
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
            with engine_of(self._policy).budget(self._seconds) as budget:
                problem = engine_of(self._policy).pose(question, facts, budget).problem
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
        self._hard = hard_nodes(problem)
        self._plan = Plan(problem.circuit, [*problem.roots, *self._hard])

    @lazy
    def output_plan(self) -> Plan:
        return Plan(self.problem.circuit, [self.problem.world, *self.problem.output_roots])

    @lazy
    def _probes(self) -> list[dict[int, int]]:
        if not (self.problem.plain or find_spec("z3")):
            return []  # the row path would have no answer, and the two must agree
        return [probe for probe in probes(self.problem) if all(abs(n) < NARROW for n in probe.values())]

    def variables(self, vectors: Vectors, rows: pl.Series) -> tuple[dict[int, pl.Series], dict[str, int]]:
        strings = dict(self.problem.strings)
        slots = self.problem.variables.items()
        return {node: vectors.column(slot, rows, strings) for slot, node in slots}, strings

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
    digits = [never[outcome].cast(pl.UInt8) + seen[outcome].cast(pl.UInt8) * 2 for outcome in _OUTCOMES]
    return _TABLE.gather(reduce(lambda index, digit: index * 3 + digit, digits))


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
        return value.constant + sum(factor * state[f"{atom} {node}"] for factor, node in value.terms)
    if type(value) is Text:
        return texts[_ground(value.number, atom, state, texts)]
    return tuple([_ground(part, atom, state, texts) for part in value]) if type(value) is tuple else value
