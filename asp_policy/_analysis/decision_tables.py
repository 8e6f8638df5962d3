"""`lint`'s checks on decision tables: gaps, overlaps, and rows that never count, each named by row.

A table is known by the names that `import` gives. For a table `fee`, each row derives `fee_match(Row, …)`,
the rule `fee_hit_policy` says what follows, `fee_hit(Row)` is the row that is preferred, and the rule
`fee_default` fills the gaps.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

from asp_policy._analysis.findings import LintCheck, Linter
from asp_policy._base.graphs import reachable
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine, Inquiry, Question
from asp_policy._model.model import Facts, Model, Rule, Type
from asp_policy._model.rewriting import derived, with_probes
from asp_policy._queries.row_defects import drop_reached, gaps, overlaps
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Constant,
    Literal,
    Statement,
    Term,
    Variable,
    descend,
    parts,
)

_HIT_POLICY = "_hit_policy"
_MOST_PLACES = 6
_MOST_NAMED = 6  # rows in one message


@dataclass(frozen=True, eq=False)
class _Table:
    name: str
    match: tuple[str, int]
    rows: dict[int, Rule]
    statements: list[Statement]  # of the rows
    hit_policy: list[Statement]
    results: set[str]
    needs_cover: bool

    @property
    def clashes(self) -> list[Statement]:
        return [item for item in self.hit_policy if not item.head and Aggregate in map(type, item.body)]

    @property
    def prefers(self) -> bool:
        return f"{self.name}_hit" in self.results

    @property
    def bounds(self) -> list[int | Fraction]:
        nodes = descend([part for item in self.statements for part in parts(None, item.body)])
        values = (node.value for node in nodes if isinstance(node, Constant))
        return sorted({value for value in values if isinstance(value, int | Fraction)})

    def probe(self, what: str) -> str:
        return f"#{what}_{self.name}"

    def probes(self) -> Iterator[tuple[Atom, tuple[Literal, ...]]]:
        row, anything = Variable("Row"), (Variable("_"),) * (self.match[1] - 1)
        yield Atom(self.probe("rows"), (row,)), (Atom(self.match[0], (row, *anything)),)
        yield Atom(self.probe("gap")), (Atom(self.match[0], (Variable("_"), *anything), 1),)
        yield from ((Atom(self.probe("clash")), item.body) for item in self.clashes)
        for number in self.rows if self.prefers else ():
            own = (Constant(number),)
            yield Atom(self.probe("hit"), own), (Atom(f"{self.name}_hit", own),)

    def named(self, numbers: tuple[int, ...]) -> str:
        names = [f"`{self.rows[number].name}`" for number in numbers[:_MOST_NAMED]]
        names += [f"{len(numbers) - _MOST_NAMED} more"] * (len(numbers) > _MOST_NAMED)
        return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _tables(model: Model) -> Iterator[_Table]:
    names = dict.fromkeys(rule.name for rule in model.rules)
    for name in (label.removesuffix(_HIT_POLICY) for label in names if label.endswith(_HIT_POLICY)):
        own = [s for s in model.statements if any(p[0] == f"{name}_match" for p in derived(s))]
        rows = {
            first.value: model.rules[item.rule]
            for item in reversed(own)
            if item.rule is not None and (first := _row_number(item)) and isinstance(first.value, int)
        }
        signatures = {signature for item in own for signature in derived(item)}
        if len(signatures) != 1 or any(item.rule is None or not _row_number(item) for item in own):
            continue
        policy = [
            s
            for s in model.statements
            if s.rule is not None and model.rules[s.rule].name == name + _HIT_POLICY
        ]
        results = {predicate for item in policy for predicate, _ in derived(item)}
        is_list = any(arity > 1 for item in policy for predicate, arity in derived(item) if predicate == name)
        needs_cover = not is_list and f"{name}_default" not in names
        yield _Table(name, signatures.pop(), rows, own, policy, results, needs_cover)


def _row_number(statement: Statement) -> Constant | None:
    first = statement.head.args[0] if isinstance(statement.head, Atom) and statement.head.args else None
    return first if isinstance(first, Constant) and isinstance(first.value, int) else None


def with_fixed_places(model: Model) -> Model:
    """In a policy with tables, fixes the places of each `number` input that is only compared with constants.

    With one place more than those have, it still has a value between any two, so the findings stay the same.
    But clingo can then search the rows by itself, where Z3 would take minutes over a thousand.
    """
    if not any(rule.name.endswith(_HIT_POLICY) for rule in model.rules):
        return model
    plain = {
        name for name, one in model.inputs.items() if replace(one.type, optional=False) == Type("rational")
    }
    places = dict.fromkeys(plain, 0)
    for statement in model.statements:
        nodes = list(descend(parts(statement.head, statement.body)))
        for atom in (node for node in nodes if isinstance(node, Atom) and node.name in places):
            terms, [own] = list(atom.args), atom.args
            if isinstance(own, Variable):
                tests = [n for n in nodes if isinstance(n, Comparison) and own in n.terms]
                terms = [term for test in tests for term in test.terms]
                is_only_tested = nodes.count(own) == nodes.count(atom) + terms.count(own)
                terms = (
                    [term for term in terms if term != own] if is_only_tested or own.name == "_" else [own]
                )
            places[atom.name] = max([places[atom.name], *map(_places, terms)])
    inputs = {
        name: replace(one, type=replace(one.type, kind="decimal", scale=places[name] + 1))
        if places.get(name, _MOST_PLACES) < _MOST_PLACES
        else one
        for name, one in model.inputs.items()
    }
    return replace(model, inputs=inputs)


def _places(term: Term) -> int:
    """Of a number that is written out. Any other term has too many."""
    if isinstance(term, Constant) and isinstance(number := term.value, int | Fraction):
        return next((n for n in range(_MOST_PLACES) if not number * 10**n % 1), _MOST_PLACES)
    return _MOST_PLACES


def as_samples(cases: list[Facts], model: Model, fixed: Model) -> list[Facts]:
    """Cases of `model`, each as a nearby case of the same model `with_fixed_places`."""
    units = {n: 10**one.type.scale for n, one in fixed.inputs.items() if one.type != model.inputs[n].type}
    return [
        {n: v * units[n] // 1 if n in units and isinstance(v, int | Fraction) else v for n, v in case.items()}
        for case in cases
    ]


class DecisionTables:
    def __init__(self, linter: Linter) -> None:
        self._linter, model = linter, linter.model
        self._tables = tables = list(_tables(model))
        # Rules, by index, for which these checks stand in for `conflict`, and for the search for idle rules.
        self.guards = {
            s.rule for t in tables for s in t.hit_policy if not s.head and (t.needs_cover or s in t.clashes)
        }
        self.covered = {s.rule for table in tables for s in (*table.statements, *table.hit_policy)}
        self.covered |= {
            at
            for at, rule in enumerate(model.rules)
            if tables and rule.name.endswith(("_has_value", "_default"))
        }
        self.with_gaps: set[str] = set()  # outputs
        probes = [replace(t.hit_policy[0], head=head, body=body) for t in tables for head, body in t.probes()]
        shown = {item.head.name: len(item.head.args) for item in probes if isinstance(item.head, Atom)}
        self._engine = Engine(with_probes(model, probes, shown), linter.budget) if tables else linter.engine

    def checks(self) -> Iterator[LintCheck]:
        for table in self._tables:
            span, name = table.hit_policy[0].span, table.name
            if table.clashes:
                yield LintCheck(f"rows of `{name}` overlap", partial(self._overlaps, table), span, name)
            if table.needs_cover:
                yield LintCheck(f"the rows of `{name}` leave a gap", partial(self._gaps, table), span, name)

    def idle_checks(self) -> Iterator[LintCheck]:
        for table in self._tables:
            run = partial(self._dead_rows, table, set(table.rows))
            yield LintCheck(
                f"each row of `{table.name}` can count", run, table.hit_policy[0].span, table.name
            )

    def _inquiry(self, outputs: list[str], budget: Budget) -> Inquiry:
        return Inquiry(self._engine, Question(outputs=tuple(outputs)), {}, budget)

    def _earlier_defects(self, table: _Table) -> list[str]:
        """Those of the tables that this one reads, which are reported there."""
        read = reachable(self._linter.engine.program.reads, [table.match])
        earlier = [other for other in self._tables if other is not table and other.match in read]
        return [t.probe("clash") for t in earlier if t.clashes] + [
            t.probe("gap") for t in earlier if t.needs_cover
        ]

    def _overlaps(self, table: _Table, budget: Budget) -> None:
        rows, clash, unless = table.probe("rows"), table.probe("clash"), self._earlier_defects(table)
        for facts, numbers in overlaps(self._inquiry([rows, clash, *unless], budget), rows, clash, unless):
            rule = table.rows[numbers[-1]]
            message = (
                f"the rows {table.named(numbers)} overlap, which the hit policy of `{table.name}` forbids"
            )
            self._linter.report(rule.span, "overlap", "warning", message, rule.name, facts)

    def _gaps(self, table: _Table, budget: Budget) -> None:
        rows, unless = table.probe("rows"), self._earlier_defects(table)
        reported: list[set[int]] = []
        for facts, numbers in gaps(self._inquiry([rows, *unless], budget), rows, unless, table.bounds):
            if any(2 * len(others.intersection(numbers)) > len(numbers) > 1 for others in reported):
                continue  # with most of its neighbours the same, it is another part of that gap
            reported.append(set(numbers))
            message = f"in some cases no row of `{table.name}` matches"
            message += f": there is a gap next to {table.named(numbers)}" if numbers else ""
            span = table.rows[numbers[0]].span if numbers else table.hit_policy[0].span
            self._linter.report(span, "gap", "warning", message, table.name, facts)
            self.with_gaps |= table.results

    def _dead_rows(self, table: _Table, idle: set[int], budget: Budget) -> None:
        """`idle` keeps the progress, should the check be cut short."""
        rows, counting = table.probe("rows"), table.probe("hit" if table.prefers else "rows")
        drop_reached(self._inquiry(sorted({rows, counting}), budget), rows, counting, table.bounds, idle)
        never = set(idle)
        if table.prefers and never:
            drop_reached(self._inquiry([rows], budget), rows, rows, table.bounds, never)
        for number in sorted(idle):
            rule = table.rows[number]
            why = "matches in no case" if number in never else "is overruled by another wherever it matches"
            self._linter.report(rule.span, "dead-rule", "warning", f"the row `{rule.name}` {why}", rule.name)
