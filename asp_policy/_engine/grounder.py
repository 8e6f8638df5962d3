"""Grounds a program into a circuit, component by component, with its inputs left as variables.

clingo's own grounder cannot serve: its numbers wrap at 32 bits, it must enumerate every value of an
unknown, and nothing short of killing the process stops it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from asp_policy._engine.aside import Aside, shadows
from asp_policy._engine.circuit import Circuit
from asp_policy._engine.conditions import SMALL_RANGE
from asp_policy._engine.demands import Undecidable
from asp_policy._engine.faults import Break, clashes, output_faults
from asp_policy._engine.inputs import input_rows
from asp_policy._engine.join import Env, Fault, Joiner
from asp_policy._engine.loops import Draft, Rules
from asp_policy._engine.merging import FEW_ROWS, Merger
from asp_policy._engine.nodes import FALSE, LOCAL, TRUE, GroundRule, Slot
from asp_policy._engine.plans import Plan
from asp_policy._engine.program import Component, Program, computed_variables, is_monotone
from asp_policy._engine.relations import Relation, Row, Value, is_symbolic
from asp_policy._engine.terms import Terms, symbolic_nodes
from asp_policy._language.clauses import Clause, atoms_in
from asp_policy._language.model import Cell, Facts
from asp_policy._language.syntax import Atom, Compound, Signature, Statement, Variable

FORBIDS = "forbids it"
_MOST_TRACED = 50_000
_RUNAWAY_ATOMS = 20_000  # a recursion that makes up this many atoms may be waiting for an input to stop it


class Instance(NamedTuple):
    """A ground instance of a rule, kept so that an explanation can show its values."""

    clause: Clause
    plan: Plan
    env: Env
    guards: list[int]  # one for each step of the plan


@dataclass(eq=False)
class Grounding:
    """A ground program. Nothing changes it once it is built, so threads share it."""

    circuit: Circuit
    strings: dict[str, int] = field(default_factory=dict)
    rows: dict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))  # of inputs and outputs
    excluded: list[Break] = field(default_factory=list)  # cases that a `domain` constraint rules out
    violations: list[Break] = field(default_factory=list)
    faults: list[Break] = field(default_factory=list)
    instances: dict[int, list[Instance]] = field(default_factory=lambda: defaultdict(list))  # by rule
    counts: Counter[Statement] = field(default_factory=Counter)  # of the instances that derive an atom
    rigid: set[int] = field(default_factory=set)  # see `Aside.rigid`


class Grounder:
    """Adds one case to a grounding: the whole of it, unless `case` names the inputs' values for a part."""

    def __init__(
        self,
        program: Program,
        grounding: Grounding,
        unknown: Set[Slot],
        aside: Mapping[Statement, int] | None = None,
        case: int = TRUE,
    ) -> None:
        self._program = program
        self._result = grounding
        self._circuit = grounding.circuit
        self._case = case
        self._terms = Terms(grounding.circuit, grounding.strings, unknown)
        self._relations: dict[Signature, Relation] = {}
        self._joiner = Joiner(self._terms, self._relations)
        self._merger = Merger(grounding.circuit)
        self._aside = None if aside is None else Aside(self._terms, aside)
        self._shadows: dict[Clause, dict[int, Plan]] = {}
        self._lasting = self._joiner.rules  # as opposed to the rules of a tentative pass
        self._found: dict[Signature, dict[tuple[Value, ...], Row]] = defaultdict(dict)
        self._fresh: list[tuple[Signature, Row]] | None = None  # a recursion's atoms that are not yet joined
        self._breaks: list[tuple[list[Break], Break]] = []
        self._instances: list[Instance] = []
        self._traced = sum(map(len, grounding.instances.values()))

    def run(self, fixed: Facts, values: Mapping[Slot, Cell], only: Set[Signature] | None) -> None:
        model, result = self._program.model, self._result
        for name, declared in model.inputs.items():
            rows = input_rows(self._terms, name, declared.type, fixed, values)
            self._relations[declared.predicates[0]] = Relation(rows)
        for component in self._program.components:
            if only is None or component.predicates <= only:
                self._component(component)
        for name, arity in self._program.opposed:
            sides = self._relations[name, arity], self._relations["-" + name, arity]
            self._breaks += [(result.violations, clash) for clash in clashes(self._terms, name, *sides)]
        for declared in (*model.inputs.values(), *model.outputs.values()):
            rows = [
                row for p in declared.predicates if p in self._relations for row in self._relations[p].rows
            ]
            if declared.name in model.outputs:
                self._breaks += [
                    (result.faults, fault) for fault in output_faults(self._terms, declared, rows)
                ]
            if self._case != TRUE:
                rows = [Row(row.args, self._circuit.all([self._case, row.literal]), row.many) for row in rows]
            result.rows[declared.name] += rows
        self._file_breaks()
        if self._aside:
            result.rigid |= self._aside.rigid

    def _file_breaks(self) -> None:
        for kind, (literal, rule, text) in self._breaks:
            literal = self._circuit.all([self._case, self._joiner.rules.resolve(literal)])
            if literal != FALSE:
                kind.append(Break(literal, rule, text))
        self._breaks.clear()

    def _component(self, component: Component) -> None:
        clauses = list(component.clauses)
        for clause in component.clauses if self._aside else ():
            for shadow in shadows(clause) if clause.statement.rule is not None else ():
                self._shadows[shadow] = {}
                clauses.append(shadow)
        if component.cyclic:
            self._recursion(component, clauses)
        else:
            for clause in clauses:
                self._ground(clause, self._plan(clause))
            for predicate in component.predicates:
                self._relations[predicate] = Relation(self._finished(predicate, component))
        self._file_breaks()
        resolve = self._joiner.rules.resolve
        for instance in self._instances:
            instance.guards[:] = [*map(resolve, instance.guards), self._case]
            self._result.instances[instance.clause.statement.rule or 0].append(instance)
        self._instances.clear()
        self._found.clear()
        self._joiner.rules = self._lasting = Rules(self._circuit)

    def _plan(self, clause: Clause, first: Atom | None = None) -> Plan:
        if clause in self._shadows:
            plans = self._shadows[clause]
            return plans.get(id(first)) or plans.setdefault(id(first), Plan(clause.body, frozenset(), first))
        return self._program.plan(clause, first) if clause.body or clause.options else _NO_STEPS

    def _finished(self, predicate: Signature, component: Component) -> list[Row]:
        circuit = self._circuit
        rows = list(self._found[predicate].values())
        for row in rows:
            if row.literal != TRUE:
                chosen = circuit.choice(circuit.any(body for body, clause in row.supports if clause.choice))
                row.literal = circuit.any(
                    [chosen, *(body for body, clause in row.supports if not clause.choice)]
                )
        if len(rows) > FEW_ROWS and not all(row.literal == TRUE for row in rows):
            computed = [
                position
                for clause in component.clauses
                if clause.head and clause.body and not clause.choice
                for position, arg in enumerate(clause.head.args)
                if isinstance(arg, Variable) and arg.name in computed_variables(self._plan(clause))
            ]
            if computed:
                return self._merger.merged(rows, max(computed))
        return rows

    # Instances

    def _ground(self, clause: Clause, plan: Plan, first: Relation | None = None) -> None:
        """Adds the clause's instances. A tentative pass only finds the atoms that a later one derives."""
        joiner, rule, result = self._joiner, clause.statement.rule, self._result
        self._circuit.origin = rule
        faults: list[Fault] = []
        env: Env = {}
        if clause in self._shadows:
            assert self._aside is not None and clause.head is not None
            for guards in joiner.join(plan, env, faults, first):
                if free := self._aside.instance(clause, plan, env, self._fresh is not None):
                    self._derive(clause, self._row(clause.head.signature, free[0], guards), free[1])
            return
        in_force = [self._aside.in_force(rule)] if self._aside and rule is not None else []
        tentative = joiner.rules is not self._lasting
        for guards in joiner.join(plan, env, faults, first):
            body = joiner.rules.all(guards + in_force)
            if body == FALSE:
                continue
            if joiner.read is not None:
                joiner.read.update(map(abs, guards), symbolic_nodes(env.values()))
            if clause.options:
                self._disjunction(clause, plan, env, guards + in_force, faults, tentative)
            elif clause.head:
                args = tuple([self._terms.evaluate(term, env) for term in clause.head.args])
                row = self._row(clause.head.signature, args, guards)
                if tentative:
                    self._atom(row)
                else:
                    self._derive(clause, row, body)
            else:
                is_domain = rule is not None and self._program.model.rules[rule].kind == "domain"
                self._circuit.grow(2)
                self._breaks.append(
                    (result.excluded if is_domain else result.violations, Break(body, rule, FORBIDS))
                )
            if rule is not None and not tentative and not self._aside:
                result.counts[clause.statement] += 1
                if self._traced < _MOST_TRACED and (body != TRUE or result.counts[clause.statement] < 4):
                    self._traced += 1
                    self._instances.append(Instance(clause, plan, dict(env), list(guards)))
        if not tentative:
            self._breaks += [
                (result.faults, Break(joiner.rules.all([when, *in_force]), rule, why)) for when, why in faults
            ]

    def _row(self, predicate: Signature, args: tuple[Value, ...], guards: Iterable[int]) -> Row:
        row = self._found[predicate].get(args)
        if row is None:
            self._circuit.grow(3 + len(args) // 2)
            row = self._found[predicate][args] = Row(args)
            if self._fresh is not None:
                self._fresh.append((predicate, row))
        plural = self._joiner.plural
        if plural and not plural.isdisjoint(guards) and any(map(is_symbolic, args)):
            row.many = True
        return row

    def _derive(self, clause: Clause, row: Row, body: int) -> None:
        if row.literal == TRUE:
            return
        self._circuit.grow(1)
        row.supports.append((body, clause))
        certain = body == TRUE and not clause.choice
        if self._fresh is not None and (row.literal != FALSE or not certain):
            self._lasting.add(GroundRule((self._atom(row),), (body,), clause.choice))
        if certain:
            row.literal = TRUE

    def _atom(self, row: Row) -> int:
        if row.literal == FALSE:
            row.literal = self._lasting.atom()
        return row.literal

    def _disjunction(
        self, clause: Clause, plan: Plan, env: Env, guards: list[int], faults: list[Fault], tentative: bool
    ) -> None:
        joiner, rules, rule = self._joiner, self._joiner.rules, clause.statement.rule
        body = rules.all(guards)
        heads = []
        for option in clause.options:
            condition = plan.inner(option.condition, plan.known)
            spread = plan.inner(option.spread, condition.known)
            inner: list[Fault] = []
            for premises in joiner.join(condition, env, inner):
                premise = rules.all(premises)
                undefined: list[Fault] = []
                atoms = []
                for more in joiner.join(spread, env, undefined):
                    args = tuple([self._terms.evaluate(term, env) for term in option.atom.args])
                    row = self._row(option.atom.signature, args, ())
                    row.supports += [] if tentative else [(body, clause)]
                    atoms.append((rules.all(more), self._atom(row)))
                inner += [(rules.all([premise, when]), why) for when, why in undefined]
                if premise == TRUE and len(atoms) == 1 and atoms[0][0] == TRUE:
                    heads.append(atoms[0][1])
                elif premise != FALSE and not tentative:
                    heads.append(self._conditional_head(premise, atoms, rule))
            faults += [(rules.all([body, when]), why) for when, why in inner]
        if heads and TRUE not in heads:
            rules.add(GroundRule(tuple(heads), (body,)))
        elif not heads and not tentative:
            self._breaks.append((self._result.violations, Break(body, rule, FORBIDS)))

    def _conditional_head(self, premise: int, atoms: list[tuple[int, int]], rule: int | None) -> int:
        """An atom that holds exactly where the premise and the atoms do, and that can stand in a head."""
        rules = self._lasting
        head = rules.atom()
        for when, atom in atoms:
            if atom != TRUE:
                rules.add(GroundRule((atom,), (head, premise, when)))
        satisfied = self._joiner.implication(
            premise, rules.all([rules.any([-when, atom]) for when, atom in atoms])
        )
        rules.add(GroundRule((head,), (satisfied, rules.negate(rules.negate(premise)))))
        self._breaks.append(
            (self._result.violations, Break(rules.all([head, rules.negate(premise)]), rule, FORBIDS))
        )
        return head

    # Recursion

    def _recursion(self, component: Component, clauses: list[Clause]) -> None:
        """First finds every atom that may hold. What reads them through negation or totals comes after."""
        joiner, predicates = self._joiner, component.predicates
        origins = dict.fromkeys(c.statement.rule for c in component.clauses if c.statement.rule is not None)
        rules = self._lasting = Rules(self._circuit, tuple(origins), self._case)
        self._relations.update((predicate, Relation()) for predicate in predicates)
        self._fresh = []
        joiner.cycle = joiner.growing = predicates
        late = dict.fromkeys(clause for clause in clauses if not is_monotone(clause, component))
        self._saturate(component, clauses, late.keys())
        joiner.growing, joiner.rules = frozenset(), rules
        for clause in late:
            if clause not in self._shadows:
                self._ground(clause, self._plan(clause))
        assert not self._fresh, "the second pass of a recursion found new atoms"
        for predicate in dict.fromkeys(
            o.atom.signature for clause in component.clauses for o in clause.options
        ):
            self._tie_equal_atoms(self._relations[predicate])
        rules.close()
        for predicate in predicates:
            rows = self._relations[predicate].rows
            for row in rows:
                row.literal = rules.resolve(row.literal)
                row.supports = [(rules.resolve(body), clause) for body, clause in row.supports]
            if any(row.literal == FALSE for row in rows):
                self._relations[predicate] = Relation(row for row in rows if row.literal != FALSE)
        joiner.cycle, self._fresh = frozenset(), None

    def _saturate(self, component: Component, clauses: list[Clause], late: Set[Clause]) -> None:
        joiner = self._joiner
        assert self._fresh is not None
        triggers: dict[Signature, list[tuple[Clause, Atom | None]]] = defaultdict(list)
        for clause in clauses:
            for goal in clause.goals:
                direct = isinstance(goal, Atom) and not clause.options
                for atom in atoms_in([goal]):
                    if atom.signature in component.predicates and not (direct and atom.negations):
                        triggers[atom.signature].append((clause, atom if direct else None))
        inventors = [
            c for readers in triggers.values() for c, _ in readers if _invents_terms(c, self._plan(c))
        ]
        joiner.read = set() if inventors else None
        room = _RUNAWAY_ATOMS + 4 * sum(
            len(self._relations[d.predicates[0]].rows) for d in self._program.model.inputs.values()
        )
        start = len(self._circuit.nodes)
        work: Iterable[tuple[Clause, Atom | None]] = [(clause, None) for clause in clauses]
        news: dict[Signature, Relation] = {}
        while work:
            for clause, first in work:
                tentative = clause in late or clause in self._shadows
                joiner.rules = Draft(self._circuit) if tentative else self._lasting
                self._ground(clause, self._plan(clause, first), news[first.signature] if first else None)
            news = defaultdict(Relation)
            for predicate, row in self._fresh:
                self._relations[predicate].add(row)
                news[predicate].add(row)
            room -= len(self._fresh)
            self._fresh.clear()
            if room < 0 and joiner.read is not None:
                self._runaway(joiner.read, inventors[0], len(self._circuit.nodes) - start)
                joiner.read = None
            work = dict.fromkeys(trigger for predicate in news for trigger in triggers.get(predicate, ()))
        joiner.read = None

    def _runaway(self, read: set[int], inventor: Clause, new_nodes: int) -> None:
        """Values for the inputs that a recursion reads may be what ends it."""
        circuit = self._circuit
        slots = self._terms.ask_for(node for node in read if node < LOCAL)
        wide = {
            slot: node for slot, node in slots.items() if circuit.high[node] - circuit.low[node] > SMALL_RANGE
        }
        self._terms.split_on(slots)
        self._terms.split_on(
            {slot: node for slot, node in slots.items() if slot not in wide and not circuit.is_boolean(node)}
        )
        if wide and new_nodes > _RUNAWAY_ATOMS // 2:
            raise Undecidable("recurses on an unknown number", tuple(wide), inventor.statement.rule)

    def _tie_equal_atoms(self, relation: Relation) -> None:
        """A disjunction is minimal among atoms, so two rows that are the same atom must hold together."""
        for row in relation.rows:
            for others, loose in relation.lookup(tuple(range(len(row.args))), row.args):
                for other in others if row.literal != TRUE else ():
                    same = self._circuit.all(
                        [self._terms.equal(row.args[at], other.args[at]) for at in loose]
                    )
                    if other is not row and same != FALSE:
                        self._lasting.add(GroundRule((row.literal,), (other.literal, same)))


def _invents_terms(clause: Clause, plan: Plan) -> bool:
    return any(step.binds and not isinstance(step.goal, Atom) for step in plan.steps) or any(
        isinstance(arg, Compound) for atom in clause.heads for arg in atom.args
    )


_NO_STEPS = Plan((), frozenset())
