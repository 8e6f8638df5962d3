"""Proposes cases: for each variation of the policy, one on which the two differ, with what it gives today."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from math import inf
from typing import Any, NamedTuple

import yaml

from asp_policy._analysis.cases.files import FORMAT, written
from asp_policy._analysis.cases.variations import Variation, srg_variations, variations_of
from asp_policy._base.errors import LimitError, PolicyError, printable
from asp_policy._base.limits import Budget, limit_reached
from asp_policy._base.results import Result
from asp_policy._engine import Engine, Inquiry, Undecidable
from asp_policy._model.model import Facts, Model, identity
from asp_policy._model.open_sets import with_named_members
from asp_policy._model.slots import blank_tables
from asp_policy._model.types import Types
from asp_policy._model.values import as_cell, show_value, write_facts
from asp_policy._queries.contrast import Contrast, ContrastingCase, GoalAtom, JointModels, Typical
from asp_policy._queries.decide import decide
from asp_policy._queries.results import DecideResult
from asp_policy._queries.solve import solve
from asp_policy._syntax.spelling import show
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Constant,
    Cost,
    Operation,
    Statement,
    Variable,
    descend,
    parts,
)

_MOST_ROWS = 40
# The rows of each table, and the values of an input that ends a range, in the order in which they are tried.
_SIZES = ((1, 3), (2, 3), (1, 8), (3, 3), (0, 8), (2, 8), (6, 3), (1, None))

_MOST_LISTED = 40
_WIDTH = 100

_FIRST_TURN = 2.0  # seconds for one attempt, so that a hard one cannot starve the others
_PATIENCE = 5  # how many times longer each later turn is
_MOST_NOTES = 3


class _Size(NamedTuple):
    """A size at which cases are looked for: how many rows each table has, and how long ranges may be."""

    rows: tuple[tuple[str, int], ...]
    tops: tuple[tuple[str, int], ...]  # for inputs such as a horizon, with which the ground program grows

    def contrast(self, joint: Model, budget: Budget, typical: Typical | None) -> Contrast:
        inputs = dict(joint.inputs)
        for name, top in self.tops:
            inputs[name] = replace(inputs[name], type=replace(inputs[name].type, high=top))
        return Contrast(replace(joint, inputs=inputs), blank_tables(joint, dict(self.rows)), budget, typical)

    def fits(self, facts: Facts) -> bool:
        known: dict[str, object] = dict(facts)
        return all(
            isinstance(rows := known[n], tuple) and len(rows) == size for n, size in self.rows
        ) and all(isinstance(value := known[n], int) and value <= top for n, top in self.tops)


def _sizes_for(model: Model, statements: list[Statement]) -> list[_Size]:
    tables = [name for name, declared in model.inputs.items() if declared.type.kind == "table"]
    tables += with_named_members(model, Budget(inf))[1]
    ends = {name: model.inputs[name].type for name in _range_ends(model, statements)}

    def shape(size: int, length: int | None, alone: str | None = None) -> _Size:
        tops = {name: max(kind.low or 0, 0) + length for name, kind in ends.items()} if length else {}
        return _Size(
            tuple((name, size * (alone in (None, name))) for name in tables),
            tuple(
                (name, top) for name, top in tops.items() if (high := ends[name].high) is None or top < high
            ),
        )

    shapes = [shape(*sizes) for sizes in _SIZES]
    # A row of one table may settle everything, and so hide what the rows of another do.
    shapes[3:3] = [shape(size, 3, name) for size in (1, 2) for name in tables]
    shapes += [shape(bound + 1, 3) for bound in sorted(set(_counts(statements))) if 3 <= bound < _MOST_ROWS]
    for name, bound in _row_bounds(model, tables, statements):
        shapes += [shape(size, 3, name) for size in (bound - 1, bound, bound + 1) if 3 < size <= _MOST_ROWS]
    return list(dict.fromkeys(shapes))


def _scope_of(shapes: list[_Size]) -> str | None:
    """What the shapes leave out, worded to follow "with"."""
    if not shapes[0].rows:
        return None
    rows = f"tables of up to {max(min(size for _, size in shape.rows) for shape in shapes)} rows"
    return rows + "".join(f" and a small `{name}`" for name, _ in shapes[0].tops)


def _range_ends(model: Model, statements: list[Statement]) -> Iterator[str]:
    for statement in statements:
        nodes = list(descend(parts(statement.head, statement.body)))
        ends = descend(node.args[1] for node in nodes if isinstance(node, Operation) and node.op == "..")
        variables = {node for node in ends if isinstance(node, Variable)}
        for atom in (node for node in nodes if isinstance(node, Atom) and node.name in model.inputs):
            if model.inputs[atom.name].type.kind == "int" and atom.args[0] in variables:
                yield atom.name


def _row_bounds(model: Model, tables: list[str], statements: list[Statement]) -> Iterator[tuple[str, int]]:
    """The numbers that each table's row numbers are compared with."""
    for statement in statements:
        nodes = list(descend(statement.body))
        for atom in (node for node in nodes if isinstance(node, Atom) and model.name_read_by(node) in tables):
            tests = (node for node in nodes if isinstance(node, Comparison) and atom.args[0] in node.terms)
            for term in (atom.args[0], *(term for test in tests for term in test.terms)):
                if isinstance(term, Constant) and isinstance(term.value, int):
                    yield model.name_read_by(atom), term.value


def _counts(statements: list[Statement]) -> Iterator[int]:
    """The numbers that counts are compared with."""
    for statement in statements:
        for literal in statement.body:
            if isinstance(literal, Aggregate) and literal.function == "count":
                bounds = (bound.value for _, bound in literal.guards if isinstance(bound, Constant))
                yield from (bound for bound in bounds if isinstance(bound, int))


@dataclass(frozen=True, slots=True)
class Unprobed:
    note: str
    reason: str


@dataclass(frozen=True, slots=True)
class Proposal(Result):
    policy: dict[str, str | None]
    cases: tuple[dict[str, Any], ...]  # as a case file has them
    probed: int  # how many variations the cases tell from the policy
    without_effect: tuple[str, ...]  # the notes of those that no case can
    unprobed: tuple[Unprobed, ...]  # the rest
    scope: str | None  # the sizes that were tried, if they are not all

    _keys = ("status", "policy", "cases", "probed", "without_effect", "unprobed")

    @property
    def status(self) -> str:
        return "feasible" if self.cases and self.unprobed else "undecided" if self.unprobed else "ok"

    def warning(self) -> str:
        total = self.probed + len(self.without_effect) + len(self.unprobed)
        return f"{len(self.unprobed)} of {total} points could not be probed; the end of the file says which"

    def to_yaml(self) -> str:
        opening = [
            f"Proposed cases for {self.policy['name']}. They expect what it gives today, right or wrong.",
            "Check each against what you intend, and then delete its `confirmed: false`.",
        ]
        scope = f" with {self.scope}" if self.scope else ""
        closing = [f"Points that these cases probe: {self.probed}."]
        if self.without_effect:
            closing += [
                f"Points that decide no output{scope}: {len(self.without_effect)}.",
                *_some(list(self.without_effect)),
            ]
        if self.unprobed:
            closing.append(f"Points that could not be probed: {len(self.unprobed)}.")
            closing += _some([f"{item.note} ({item.reason})" for item in self.unprobed])
        cases = [_dumped([case]) for case in self.cases]
        body = "cases:\n" + "\n".join(cases) if cases else "cases: []\n"
        return f"{_comment(opening)}format: {FORMAT}\n{body}\n{_comment(closing)}"


def _some(lines: list[str]) -> list[str]:
    more = [f"and {len(lines) - _MOST_LISTED} more, which --json lists"] * (len(lines) > _MOST_LISTED)
    return [f"  {line}" for line in lines[:_MOST_LISTED] + more]


def _comment(lines: list[str]) -> str:
    return "".join(f"# {printable(line)}\n" for line in lines)


def _dumped(cases: list[dict[str, Any]]) -> str:
    """Each of a case's keys gets a line. Text that is not ASCII is escaped, so that it stays as it is."""
    node: Any = yaml.SafeDumper(None, default_flow_style=True, sort_keys=False).represent_data(cases)  # type: ignore[arg-type]
    for collection in node, *node.value:
        collection.flow_style = False
    for key, value in node.value[0].value:
        if key.value == "outputs" and any(isinstance(entry, yaml.MappingNode) for _, entry in value.value):
            value.flow_style = False
    return str(yaml.serialize(node, Dumper=yaml.SafeDumper, width=_WIDTH))


def _expectations(engine: Engine, example: ContrastingCase, is_first: bool, budget: Budget) -> dict[str, Any]:
    """A case, but for its name and note. Only the first on the same facts repeats what `decide` gives."""
    model = engine.model
    case: dict[str, Any] = {"facts": write_facts(model, example.facts)}
    try:
        if is_first:
            case |= _decided(engine, example, budget)
        weighs = any(isinstance(statement.head, Cost) for statement in model.statements)
        if example.goal or (weighs and "outputs" in case):
            case["solve"] = _solved(engine, example, budget)
    except LimitError:
        raise
    except PolicyError as problem:
        if problem.diagnostics[0].code != "fault":
            raise Undecidable(f"gives a case that cannot be put: {problem.diagnostics[0].message}") from None
        return {"facts": case["facts"], "error": problem.diagnostics[0].message}
    return case


def _decided(engine: Engine, example: ContrastingCase, budget: Budget) -> dict[str, Any]:
    question = engine.question(None, None, tuple(engine.model.outputs))
    blank = DecideResult("undecided", None, identity(engine.model))
    result = decide(Inquiry(engine, question, example.facts, budget), blank)
    if result.status == "undecided":
        raise limit_reached(str(result.reason))
    outputs = {
        name: {"settled": False} if output.get("more") else written(output)
        for name, output in result.outputs.items()
    }
    status = {} if result.status == "ok" and outputs else {"status": result.status}
    return status | ({"outputs": outputs} if outputs else {})


def _solved(engine: Engine, example: ContrastingCase, budget: Budget) -> dict[str, Any]:
    goal = " and ".join(_spelt(engine.model, condition) for condition in example.goal) or None
    result = solve(engine, example.facts, goal, None, (), 1, budget, explain=False)
    if result.status in ("undecided", "feasible"):
        raise limit_reached(str(result.reason))
    cost = result.solutions[0].to_dict()["cost"] if result.solutions else None
    return {
        key: value for key, value in {"goal": goal, "status": result.status, "cost": cost}.items() if value
    }


def _spelt(model: Model, condition: GoalAtom) -> str:
    name, args, holds = condition
    declared = model.outputs[name].type
    if args is None:
        return f"{name} = null"
    if declared.kind in ("bool", "atoms", "set"):
        values = list(map(show, args))
    else:
        types = [kind for _, kind in declared.columns] or [declared]
        values = [show_value(kind, as_cell(kind, arg)) for kind, arg in zip(types, args, strict=True)]
        if not declared.columns:
            return f"{name} = {values[0]}"
    return "not " * (not holds) + (f"{name}({', '.join(values)})" if values else name)


class _Attempt(NamedTuple):
    variation: Variation
    shape: _Size
    exact: bool  # or else as near to the boundary as can be


@dataclass
class _Proposed:
    example: ContrastingCase
    statement: Statement | None
    notes: list[str]
    expectations: dict[str, Any]


def generate_cases(engine: Engine, budget: Budget) -> str:
    """The text of a case file."""
    return propose(engine, budget).to_yaml()


def propose(engine: Engine, budget: Budget, typical: Typical | None = None) -> Proposal:
    return _Proposer(engine, budget, typical).run()


class _Proposer:
    def __init__(self, engine: Engine, budget: Budget, typical: Typical | None) -> None:
        self._engine, self._model, self._budget, self._typical = engine, engine.model, budget, typical
        self._joint = JointModels(engine.model)
        self._shapes = _sizes_for(engine.model, self._joint.statements)
        self._found: list[_Proposed] = []
        self._plain: Facts = {}
        self._latest: dict[Statement, Facts] = {}
        self._shown: set[Variation] = set()
        # The statements for a part of an srg-lang expression have no rule, but stand at its place.
        self._owners = {rule.span: rule.name for rule in self._model.rules if self._model.srg}

    def run(self) -> Proposal:
        variations: list[Variation] = []
        model = self._model
        types = Types(model.supplied, model.outputs, model.statements, self._budget, share_units=False)
        for statement in self._joint.statements:
            self._budget.check()
            if isinstance(statement.head, Atom) and statement.head.signature in model.columns:
                continue
            variations += srg_variations(statement) if self._model.srg else variations_of(statement, types)
        # Rules come before background data, in case the time runs out.
        variations.sort(key=lambda variation: variation.original.rule is None)
        self._start()
        attempts = [_Attempt(v, shape, True) for shape in self._shapes for v in variations]
        attempts += [_Attempt(v, shape, False) for shape in self._shapes for v in variations if v.forms[1:]]
        reasons: dict[_Attempt, str] = {}
        turn = _FIRST_TURN
        while attempts:
            attempts = [attempt for attempt in attempts if self._is_put_off(attempt, turn, reasons)]
            turn *= _PATIENCE
        unprobed = {attempt.variation: reason for attempt, reason in reasons.items()}
        left = [variation for variation in variations if variation not in self._shown]
        return Proposal(
            identity(self._model),
            tuple(self._named_cases()),
            len(self._shown),
            tuple(self._note(v) for v in left if v not in unprobed),
            tuple(Unprobed(self._note(v), unprobed[v]) for v in left if v in unprobed),
            _scope_of(self._shapes),
        )

    @contextmanager
    def _turn(self, seconds: float) -> Iterator[Budget]:
        self._budget.check()
        with Budget(min(seconds, self._budget.remaining()), self._budget.memory_mb) as budget:
            yield budget

    def _start(self) -> None:
        for shape in self._shapes:
            with suppress(Undecidable, LimitError), self._turn(_FIRST_TURN * _PATIENCE) as budget:
                alone = shape.contrast(self._joint.alone(), budget, self._typical)
                if example := alone.plain_case():
                    self._keep(example, None, "the case that the others start from", budget)
                    self._plain = example.facts
                    if example := alone.faulty_case(self._plain):
                        self._keep(example, None, "the policy has a fault on these facts", budget)
                    return

    def _is_put_off(self, attempt: _Attempt, seconds: float, reasons: dict[_Attempt, str]) -> bool:
        """Makes the attempt. If it comes to no conclusion, `reasons` says why."""
        reasons.pop(attempt, None)
        if attempt.variation in self._shown:
            return False
        budget = self._budget
        try:
            with self._turn(seconds) as budget:
                if self._try(attempt, budget):
                    self._shown.add(attempt.variation)
        except Undecidable as obstacle:
            reasons[attempt] = f"it {obstacle.text}"
        except MemoryError:
            reasons[attempt] = "memory ran out"
        except LimitError as limit:
            is_late = budget.remaining() < 0.1
            reasons[attempt] = (self._budget.out_of_time() if is_late else limit).diagnostics[0].message
            return is_late and self._budget.remaining() > 0.1
        return False

    def _try(self, attempt: _Attempt, budget: Budget) -> bool:
        variation, shape, exact = attempt
        statement = variation.original
        note = self._note(variation) + ("" if exact else ", or as near as was found")
        earlier = [found for found in reversed(self._found) if shape.fits(found.example.facts)]

        def contrast(form: tuple[Statement, ...]) -> Contrast:
            return shape.contrast(self._joint.beside(statement, form), budget, self._typical)

        if not exact and not contrast(variation.forms[-1]).exists():
            return False
        for both in map(contrast, variation.forms[:1] if exact else variation.forms[1:]):
            if (at := both.first_to_show([found.example for found in earlier])) is not None:
                earlier[at].notes += [note] * variation.on_boundary
                return True
            if example := both.find(self._latest.get(statement, self._plain)):
                self._keep(example, statement, note, budget)
                self._latest[statement] = example.facts
                return True
        return False

    def _keep(self, example: ContrastingCase, statement: Statement | None, note: str, budget: Budget) -> None:
        is_first = not example.goal or all(found.example.facts != example.facts for found in self._found)
        self._found.append(
            _Proposed(example, statement, [note], _expectations(self._engine, example, is_first, budget))
        )

    def _note(self, variation: Variation) -> str:
        statement = variation.original
        return f"{self._owner(statement)}, line {statement.span.line}: {variation.note}"

    def _owner(self, statement: Statement | None) -> str:
        if statement is None or statement.rule is None:
            return "plain" if statement is None else self._owners.get(statement.span, "data")
        return self._model.rules[statement.rule].name

    def _named_cases(self) -> Iterator[dict[str, Any]]:
        """In the order of the policy."""
        places = {statement: at for at, statement in enumerate([None, *self._joint.statements])}
        counts: Counter[str] = Counter()
        for found in sorted(self._found, key=lambda found: places[found.statement]):
            counts[owner := self._owner(found.statement)] += 1
            note = "; ".join(list(dict.fromkeys(found.notes))[:_MOST_NOTES])
            yield {"name": f"{owner} {counts[owner]}", "note": note, "confirmed": False, **found.expectations}
