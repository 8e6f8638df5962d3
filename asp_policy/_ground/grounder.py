"""Grounds a program into a circuit, component by component, with its inputs left as variables.

clingo's own grounder cannot serve: its numbers wrap at 32 bits, it must enumerate every value of an
unknown, and nothing short of killing the process stops it.

Where predicates depend on each other, a first pass finds every atom that may hold. Clauses that read those
atoms through negation, totals or conditions take part in it only tentatively, and are added in a second pass.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set

from asp_policy._circuit.circuit import SMALL_RANGE, Undecidable
from asp_policy._circuit.loops import Draft, Rules
from asp_policy._circuit.nodes import FALSE, LOCAL, TRUE
from asp_policy._ground.grounding import (
    FEW_ROWS,
    FORBIDS,
    Break,
    FreeAtom,
    Grounding,
    Heads,
    Instance,
    Merger,
    clashes,
    output_faults,
)
from asp_policy._ground.heads import Aside, Manner, add_disjunction, shadows_of, tie_equal_atoms
from asp_policy._ground.join import Env, Fault, Joiner
from asp_policy._ground.relations import OpenSet, Relation, Row, Scalar, is_symbolic
from asp_policy._ground.terms import Terms, input_rows, open_set_rows, symbolic_nodes
from asp_policy._model.clauses import Clause, atoms_in
from asp_policy._model.data_rows import row_order
from asp_policy._model.join_plans import JoinPlan, computed_variables
from asp_policy._model.model import Cell, Facts, presence, require_filled
from asp_policy._model.program import COST, COST_FAULT, Component, Program, is_monotone
from asp_policy._model.slots import DATA_ROW, Slot
from asp_policy._syntax.tree import Atom, Compound, Signature, Statement, Variable

MOST_SWITCHED = 3000  # atoms and instances in a slice, up to which its rows can be set aside

_MOST_TRACED = 50_000
_NO_STEPS = JoinPlan((), frozenset())

_MANY_SYMBOLS = 100  # unknown numbers and conditions, after which known inputs are grounded as constants
_RUNAWAY_SYMBOLS = 5000  # and after which unknown ones are tried value by value
_RUNAWAY_ATOMS = 20_000
_ROOMY = 300_000  # a circuit with less capacity than this belongs to a quick trial


class Grounder:
    """Adds one case to a grounding: the whole of it, unless `case` names the inputs' values for a part.

    To set rules aside in some `manner`, `counts` has each statement's instances in the plain grounding.
    """

    def __init__(
        self,
        program: Program,
        grounding: Grounding,
        unknown: Mapping[Slot, tuple[int, int]],
        counts: Mapping[Statement, int] | None = None,
        case: int = TRUE,
        manner: Manner | None = None,
    ) -> None:
        self._terms = Terms(grounding.circuit, grounding.strings, unknown, program.model)
        self.joiner = Joiner(self._terms)
        self.input_atoms = 0
        self._program = program
        self._result = grounding
        self._circuit = grounding.circuit
        self._slice = grounding.slice
        self._case = case
        self._merger = Merger(grounding.circuit)
        self._aside = Aside(self._terms, counts or {}, manner) if manner else None
        self._shadows: dict[Clause, dict[int, JoinPlan]] = {}
        self._traced = sum(map(len, grounding.instances.values()))

    def run(
        self, fixed: Facts, values: Mapping[Slot, Cell], only: Set[Signature] | None, costs: bool
    ) -> None:
        result, relations = self._result, self.joiner.relations
        require_filled(self._program.model, only)
        self.add_inputs(fixed, values)
        for component in self._program.components:
            if only is None or component.predicates <= only:
                self._component(component)
        if costs:
            sound = len(result.faults)
            self._component(self._program.costs)
            # A preference removes no world, not even by a fault.
            result.rows[COST_FAULT] += [Row((rule, text), when) for when, rule, text in result.faults[sound:]]
            del result.faults[sound:]
            result.rows[COST] += self._rows_in_case(relations[COST, 3].rows)
        self.add_results()

    def add_inputs(self, fixed: Facts, values: Mapping[Slot, Cell]) -> None:
        model, result, relations = self._program.model, self._result, self.joiner.relations
        for name, declared in model.inputs.items():
            if declared.type.element:
                rows = open_set_rows(self._terms, declared, name in self._program.ranged, fixed, values)
            else:
                rows = input_rows(self._terms, name, declared.type, fixed, values)
            result.rows[name] += self._rows_in_case(rows)
            if declared.type.optional:
                present = self._circuit.any(row.literal for row in rows)
                relations[presence(name).signature] = Relation([Row((), present)])
                rows = [row for row in rows if len(row.args) == declared.predicates[0][1]]
            is_open = declared.type.element is not None and name not in fixed
            relations[declared.predicates[0]] = (
                OpenSet if is_open else Scalar if declared.type.kind == "enum" else Relation
            )(rows)
            if is_open:
                result.named[name] = frozenset(declared.named)
            self.input_atoms += len(rows)
        self._add_data()

    def _add_data(self) -> None:
        """Where rules can be set aside by a variable, so can the rows of a slice."""
        model, circuit = self._program.model, self._circuit
        given = (
            self._slice.atoms
            if self._slice
            else {
                model.data[name].predicates[0]: sorted(table, key=row_order)
                for name, table in model.filled.items()
            }
        )
        has_switches = (
            self._slice
            and self._slice.size <= MOST_SWITCHED
            and self._aside
            and self._aside.manner == "by switch"
        )
        for (name, arity), atoms in given.items():
            circuit.grow(2 * len(atoms))
            is_switched = has_switches and name in model.data
            rows = (Row(a, circuit.flag(Slot(DATA_ROW, (name, a))) if is_switched else TRUE) for a in atoms)
            self.joiner.relations[name, arity] = Relation(rows)
            self.input_atoms += len(atoms)
        if self._slice and self._aside:
            self._result.rigid |= self._slice.rigid

    def add_results(self) -> None:
        """The atoms of the outputs, and the breaks that only they show."""
        model, result, relations = self._program.model, self._result, self.joiner.relations
        for name, arity in self._program.opposed:
            sides = relations[name, arity], relations["-" + name, arity]
            result.violations += self._in_case(clashes(self._terms, name, *sides))
        for declared in model.outputs.values():
            rows = [row for p in declared.predicates if p in relations for row in relations[p].rows]
            result.faults += self._in_case(output_faults(self._terms, declared, rows))
            result.rows[declared.name] += self._rows_in_case(rows)
        if self._aside:
            result.rigid |= self._aside.rigid

    def _rows_in_case(self, rows: list[Row]) -> list[Row]:
        if self._case == TRUE:
            return rows
        return [Row(row.args, self._circuit.all([self._case, row.literal]), row.many) for row in rows]

    def _in_case(self, breaks: Iterable[Break]) -> list[Break]:
        resolve = self.joiner.rules.resolve
        found = [
            Break(self._circuit.all([self._case, resolve(when)]), rule, text) for when, rule, text in breaks
        ]
        return [item for item in found if item.literal != FALSE]

    def _component(self, component: Component) -> None:
        if self._slice and not component.predicates.isdisjoint(self._slice.atoms):
            # Its atoms are given. The slice lists only such instances of its rules as may be faults.
            is_data = not component.predicates.isdisjoint(self._program.long_backgrounds)
            component = Component(frozenset(), () if is_data else component.clauses, False)
        named = [clause for clause in component.clauses if clause.statement.rule is not None]
        frees = self._aside and self._aside.manner != "in part"
        shadows = [shadow for clause in named for shadow in shadows_of(clause)] if frees else []
        self._shadows = {shadow: {} for shadow in shadows}
        origins = tuple(dict.fromkeys(clause.statement.rule or 0 for clause in named))
        rules = self.joiner.rules = Rules(self._circuit, origins, self._case)
        heads = Heads(rules, component.cyclic)
        if component.cyclic:
            ground_recursion(self, heads, component, shadows)
        else:
            for clause in (*component.clauses, *shadows):
                self.ground(heads, clause)
            for predicate in component.predicates:
                self.joiner.relations[predicate] = Relation(self._finished(heads, predicate, component))
        result, model = self._result, self._program.model
        result.faults += self._in_case(heads.faults)
        for item in self._in_case(heads.violations):
            is_domain = item.rule is not None and model.rules[item.rule].kind == "domain"
            (result.excluded if is_domain else result.violations).append(item)
        for instance in heads.instances:
            instance.guards[:] = [*map(rules.resolve, instance.guards), self._case]
            result.instances[instance.clause.statement.rule or 0].append(instance)

    def _finished(self, heads: Heads, predicate: Signature, component: Component) -> list[Row]:
        circuit = self._circuit
        rows = list(heads.found[predicate].values())
        for row in rows:
            if row.literal != TRUE:
                chosen = circuit.choice(circuit.any(body for body, clause in row.supports if clause.choice))
                row.literal = circuit.any(
                    [chosen, *(body for body, clause in row.supports if not clause.choice)]
                )
        if len(rows) <= FEW_ROWS or all(row.literal == TRUE for row in rows):
            return rows
        computed = [
            position
            for clause in component.clauses
            if clause.head and clause.body and not clause.choice
            for position, arg in enumerate(clause.head.args)
            if isinstance(arg, Variable) and arg.name in computed_variables(self.plan(clause))
        ]
        return self._merger.merged(rows, max(computed)) if computed else rows

    def plan(self, clause: Clause, first: Atom | None = None) -> JoinPlan:
        if clause in self._shadows:
            plans = self._shadows[clause]
            return plans.get(id(first)) or plans.setdefault(
                id(first), JoinPlan(clause.body, frozenset(), first)
            )
        return self._program.plan(clause, first) if clause.body or clause.options else _NO_STEPS

    def ground(self, heads: Heads, clause: Clause, news: tuple[Atom, Relation] | None = None) -> None:
        """Adds the clause's instances, or only those in which one atom of its body is among the news."""
        first = news[0] if news else None
        if self._slice is None or clause not in self._slice.instances:
            self._ground(heads, clause, self.plan(clause, first), {}, news)
            return
        for env in _among(self._slice.instances[clause], news):
            self._ground(heads, clause, self._program.plan(clause, first, frozenset(env)), dict(env), news)

    def _ground(
        self, heads: Heads, clause: Clause, plan: JoinPlan, env: Env, news: tuple[Atom, Relation] | None
    ) -> None:
        joiner, rule = self.joiner, clause.statement.rule
        self._circuit.origin = rule
        faults: list[Fault] = []
        joiner.forgiving = clause in self._shadows
        instances = joiner.join(plan, env, faults, news[1] if news else None)
        if clause in self._shadows:
            assert self._aside is not None and clause.head is not None
            for guards in instances:
                if free := self._aside.instance(clause, plan, env, heads.recursive):
                    row = heads.row(clause.head.signature, free[0], guards)
                    heads.derive(clause, row, free[1])
                    atom = FreeAtom(clause.statement, clause.head.signature, *free, row.many)
                    self._result.free[rule or 0].append(atom)
            return
        in_force = [self._aside.in_force(rule)] if self._aside and rule is not None else []
        aside = self._aside if in_force and not heads.recursive else None
        lasting = joiner.rules is heads.rules
        for guards in () if FALSE in in_force else instances:
            body = joiner.rules.all(guards + in_force)
            if body == FALSE:
                continue
            if joiner.read is not None:
                joiner.read.update(map(abs, guards), symbolic_nodes(env.values()))
            if clause.options:
                faults += add_disjunction(joiner, heads, clause, plan, env, body)
            elif clause.head:
                values = aside.shifted(clause, plan, env) if aside and aside.manner == "in part" else env
                args = tuple([self._terms.evaluate(term, values) for term in clause.head.args])
                row = heads.row(clause.head.signature, args, guards)
                if lasting:
                    heads.derive(clause, row, body)
                else:
                    heads.atom(row)
            else:
                self._circuit.grow(2)
                heads.violations.append(Break(body, rule, FORBIDS))
            if lasting and rule is not None and not self._aside:
                self._trace(heads, Instance(clause, plan, env, guards), body)
        if lasting:
            heads.faults += [Break(heads.rules.all([when, *in_force]), rule, why) for when, why in faults]

    def _trace(self, heads: Heads, instance: Instance, body: int) -> None:
        counts, statement = self._result.counts, instance.clause.statement
        counts[statement] += 1
        if self._traced < _MOST_TRACED and (body != TRUE or counts[statement] < 5):
            self._traced += 1
            heads.instances.append(instance._replace(env=dict(instance.env), guards=list(instance.guards)))


def _among(instances: Sequence[Env], news: tuple[Atom, Relation] | None) -> Iterable[Env]:
    """A quick sieve for those that may read the news."""
    if news is None:
        return instances
    atom, rows = news[0], news[1].rows
    for at, arg in enumerate(atom.args):
        values = {row.args[at] for row in rows}
        if isinstance(arg, Variable) and not any(map(is_symbolic, values)):
            instances = [env for env in instances if arg.name not in env or env[arg.name] in values]
    return instances


def ground_recursion(grounder: Grounder, heads: Heads, component: Component, shadows: list[Clause]) -> None:
    joiner, rules, predicates = grounder.joiner, heads.rules, component.predicates
    relations = joiner.relations
    relations.update((predicate, Relation()) for predicate in predicates)
    joiner.cycle = joiner.growing = predicates
    late = [clause for clause in component.clauses if not is_monotone(clause, component)]
    _saturate(grounder, heads, [*component.clauses, *shadows], {*late, *shadows})
    joiner.growing, joiner.rules = frozenset(), rules
    for clause in late:
        grounder.ground(heads, clause)
    assert not heads.fresh, "the second pass of a recursion found new atoms"
    for predicate in dict.fromkeys(option.atom.signature for clause in late for option in clause.options):
        tie_equal_atoms(joiner.terms, heads, relations[predicate])
    rules.close()
    for predicate in predicates:
        rows = relations[predicate].rows
        for row in rows:
            row.literal = rules.resolve(row.literal)
            row.supports = [(rules.resolve(body), clause) for body, clause in row.supports]
        if any(row.literal == FALSE for row in rows):
            relations[predicate] = Relation(row for row in rows if row.literal != FALSE)
    joiner.cycle = frozenset()


def _saturate(grounder: Grounder, heads: Heads, clauses: list[Clause], tentative: Set[Clause]) -> None:
    joiner = grounder.joiner
    triggers: dict[Signature, list[tuple[Clause, Atom | None]]] = defaultdict(list)
    for clause in clauses:
        for goal in clause.goals:
            direct = isinstance(goal, Atom) and not clause.options
            for atom in atoms_in([goal]):
                if atom.signature in joiner.cycle and not (direct and atom.negations):
                    triggers[atom.signature].append((clause, atom if direct else None))
    inventors = [
        c for readers in triggers.values() for c, _ in readers if _invents_terms(c, grounder.plan(c))
    ]
    watch = _Watch(joiner, inventors[0], grounder.input_atoms) if inventors else None
    work: Iterable[tuple[Clause, Atom | None]] = [(clause, None) for clause in clauses]
    news: dict[Signature, Relation] = {}
    while work:
        for clause, first in work:
            joiner.rules = Draft(joiner.circuit) if clause in tentative else heads.rules
            grounder.ground(heads, clause, (first, news[first.signature]) if first else None)
        news = defaultdict(Relation)
        for predicate, row in heads.fresh:
            joiner.circuit.budget.check()
            joiner.relations[predicate].add(row)
            news[predicate].add(row)
        if watch:
            watch.see(row for _, row in heads.fresh)
        heads.fresh.clear()
        work = dict.fromkeys(trigger for predicate in news for trigger in triggers.get(predicate, ()))
    joiner.read = None


def _invents_terms(clause: Clause, plan: JoinPlan) -> bool:
    return any(step.binds and not isinstance(step.goal, Atom) for step in plan.steps) or any(
        isinstance(arg, Compound) for atom in clause.heads for arg in atom.args
    )


class _Watch:
    """A recursion that makes up terms may be waiting for the value of an input to end it."""

    def __init__(self, joiner: Joiner, inventor: Clause, input_atoms: int) -> None:
        self._joiner = joiner
        self._rule = inventor.statement.rule
        self._input_atoms = input_atoms
        self._atoms = 0
        self._symbolic = -joiner.circuit.arithmetic
        self._asked = False
        joiner.read = set()

    def see(self, rows: Iterable[Row]) -> None:
        terms, circuit, read = self._joiner.terms, self._joiner.circuit, self._joiner.read
        if read is None:
            return
        for row in rows:
            self._atoms += 1
            self._symbolic += any(map(is_symbolic, row.args))
        symbolic = self._symbolic + circuit.arithmetic - 10 * self._input_atoms
        most = (
            _RUNAWAY_SYMBOLS if circuit.capacity is None or circuit.capacity > _ROOMY else 3 * _MANY_SYMBOLS
        )
        too_long = symbolic > most or self._atoms > _RUNAWAY_ATOMS + 4 * self._input_atoms
        if too_long or (symbolic > _MANY_SYMBOLS and not self._asked):
            self._asked = True
            slots = terms.ask_for(node for node in read if node < LOCAL)
        if too_long:
            wide = {slot: node for slot, node in slots.items() if terms.count_of(slot, node) > SMALL_RANGE}
            terms.split_on(slots)
            terms.split_on(
                {slot: n for slot, n in slots.items() if slot not in wide and not circuit.is_boolean(n)}
            )
            if wide and symbolic > most:
                raise Undecidable("recurses on an unknown number", tuple(wide), self._rule)
            self._joiner.read = None  # no input can help, so it goes on until it ends or meets a limit
