"""How the atoms of one answer set are derived, and why others are not, as a graph in a well-founded order."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from asp_policy._base.graphs import components, reachable
from asp_policy._base.limits import Budget
from asp_policy._ground.join import Env
from asp_policy._ground.tracing import Branch, Pattern, Tracer, bind, chained, filled, meets_guards
from asp_policy._model.clauses import Between, Body, Clause, Forall, Total, variables
from asp_policy._model.join_plans import JoinPlan
from asp_policy._model.model import Model
from asp_policy._model.normalisation import written_name
from asp_policy._model.program import Component, Program
from asp_policy._syntax.tree import Atom, Signature, Statement, Variable


class Way(NamedTuple):
    """A clause with one atom of its head."""

    clause: Clause
    head: Atom
    parts: tuple[Body, ...]  # the body, and the conditions of that atom
    rule: int | None

    @property
    def is_free(self) -> bool:
        """Whether its body only allows the atom."""
        return self.clause.choice or bool(self.clause.options)


@dataclass(eq=False)
class Derivation:
    """An atom that holds, with one instance of its rule; or one that does not, with how one rule fails.

    An input, or background data, has no rule.
    """

    atom: Pattern
    holds: bool
    rule: int | None = None
    branches: Sequence[tuple[Way, Branch]] = ()
    uses: list[Derivation] = field(default_factory=list)
    loops: list[Derivation] = field(default_factory=list)  # what it reads, and cannot come after


def derivations(
    program: Program, tracer: Tracer, asked: Iterable[Pattern], budget: Budget
) -> tuple[list[Derivation], list[Derivation]]:
    """All that these atoms rest on, each after what it uses; and among them, those about the atoms."""
    walk = _Walk(program, tracer, budget)
    roots = [root for pattern in asked for root in walk.about(pattern)]
    edges: dict[Derivation, list[Derivation]] = {}
    pending = roots[::-1]
    while pending:
        budget.check()
        if (node := pending.pop()) not in edges:
            read = (other for _, branch in node.branches for other in walk.read_by(branch))
            edges[node] = list(dict.fromkeys(read))
            pending += reversed(edges[node])
    # Only absences, and choices that exclude each other, close a loop. What holds keeps its founded order.
    place: dict[Derivation, int] = {}
    for loop in components(edges, budget):
        loop.reverse()  # the search finds what a node reads after the node
        for node in sorted(loop, key=lambda node: walk.ranks.get(node.atom, 0) if node.holds else -1):
            node.uses = [other for other in edges[node] if other in place]
            node.loops = [other for other in edges[node] if other not in place]
            place[node] = len(place)
    needed = reachable({node: node.uses for node in place}, roots)
    return [node for node in place if node in needed], roots


class _Walk:
    def __init__(self, program: Program, tracer: Tracer, budget: Budget) -> None:
        self.ranks: dict[Pattern, int] = {}  # in a recursion, the order in which its atoms are derived
        self._program, self._tracer, self._budget = program, tracer, budget
        self._components = {p: component for component in program.components for p in component.predicates}
        self._ways: dict[Signature, list[Way]] = defaultdict(list)
        self._sources: dict[Pattern, tuple[Way, Env, Branch | None]] = {}
        self._opened: set[Component] = set()
        self._held: dict[Pattern, Derivation] = {}
        self._absent: dict[Pattern, list[Derivation]] = {}
        self._plans: dict[tuple[int, frozenset[str]], JoinPlan] = {}

    def about(self, pattern: Pattern) -> list[Derivation]:
        held = [self._holding(atom) for atom in self._tracer.matches(pattern)]
        return held or self._lacking(pattern)

    def read_by(self, branch: Branch) -> Iterator[Derivation]:
        for finding in branch.findings:
            if finding.absent:
                yield from self._lacking(finding.absent)
            yield from map(self._holding, finding.atoms[:1])
            for inner in (*finding.entries, *finding.left_out):
                yield from self.read_by(inner)
        for inner in branch.then[: 1 if branch.holds else None]:
            yield from self.read_by(inner)

    def _is_derived(self, signature: Signature) -> bool:
        """If so, its ways and the sources of its atoms are then known."""
        component = self._components.get(signature)
        if component is None or signature in self._program.model.columns:
            return False
        if component not in self._opened:
            self._opened.add(component)
            self._open(component)
        return True

    def _plan(self, way: Way, wanted: Container[str] = ()) -> JoinPlan:
        """A wanted value narrows what is looked up. Solving for it could lead a recursion on without end."""
        known = [{name for name in _looked_up(part) if name in wanted} for part in way.parts]
        key = id(way), frozenset().union(*known)
        if key not in self._plans:
            body, *conditions = way.parts
            first = self._keys_in(body)
            rest = tuple(goal for goal in body if goal not in first) if first else body
            self._plans[key] = chained([first, rest, *conditions], [known[0], *known])
        return self._plans[key]

    def _keys_in(self, body: Body) -> Body:
        """The single values that a body reads beside data. They come first, to narrow each lookup."""
        atoms = [goal for goal in body if isinstance(goal, Atom) and not goal.negations]
        if self._tracer.partial.isdisjoint(atom.signature for atom in atoms):
            return ()
        return tuple(atom for atom in atoms if atom.signature in self._program.single_valued)

    # What holds

    def _holding(self, atom: Pattern) -> Derivation:
        if atom not in self._held:
            node = self._held[atom] = Derivation(atom, True)
            if self._is_derived(atom.signature):
                way, env, branch = self._sources[atom]
                if way.rule is not None:
                    node.rule = way.rule
                    node.branches = [(way, branch or self._tracer.instance(self._plan(way), env))]
        return self._held[atom]

    def _open(self, component: Component) -> None:
        ways = [way for clause in component.clauses for way in _ways_of(self._program.model, clause)]
        for way in ways:
            self._ways[way.head.signature].append(way)
        instances = [
            (atom, way, env)
            for way in sorted(ways, key=lambda way: way.is_free)  # what must hold is not shown as a choice
            for env in self._tracer.instances(self._plan(way))
            for atom in self._tracer.matches(head_of(way, env), at_hand=True)
        ]
        if component.cyclic:
            self._found(instances)
        else:
            for atom, way, env in instances:
                self._sources.setdefault(atom, (way, env, None))

    def _found(self, instances: list[tuple[Pattern, Way, Env]]) -> None:
        """Derives a recursion's atoms from the bottom up, so that none rests on itself."""
        unfounded = {atom for atom, _, _ in instances}
        forced: deque[tuple[Pattern, Way, Branch]] = deque()
        free: deque[tuple[Pattern, Way, Branch]] = deque()
        waiting: dict[Pattern, list[tuple[Pattern, Way, Branch]]] = defaultdict(list)
        for atom, way, env in instances:
            item = atom, way, self._tracer.instance(self._plan(way), env)
            (free if way.is_free else forced).append(item)
            for premise in dict.fromkeys(_atoms_under(item[2])):
                if premise in unfounded:
                    waiting[premise].append(item)
        while forced or free:
            self._budget.check()
            atom, way, branch = (forced or free).popleft()
            if atom in unfounded and (founded := _founded(branch, unfounded)):
                unfounded.remove(atom)
                self.ranks[atom] = len(self.ranks)
                self._sources[atom] = way, branch.env, founded
                for item in waiting.pop(atom, ()):
                    (free if item[1].is_free else forced).append(item)
        assert not unfounded, "an atom of an answer set has no derivation"

    # What does not

    def _lacking(self, pattern: Pattern) -> list[Derivation]:
        if pattern not in self._absent:
            self._absent[pattern] = self._failures(pattern) or self._in_its_place(pattern)
        return self._absent[pattern]

    def _failures(self, pattern: Pattern) -> list[Derivation]:
        by_rule: dict[int, list[tuple[Way, Branch]]] = defaultdict(list)
        for way in self._ways[pattern.signature] if self._is_derived(pattern.signature) else ():
            env: Env = {}
            pairs = zip(way.head.args, pattern.args, strict=True)
            if way.rule is not None and all(bind(term, arg, env) for term, arg in pairs):
                for branch in self._tracer.branches(self._plan(way, env), env):
                    if not _is_out_of_range(branch):
                        by_rule[way.rule].append((way, branch))
        return [Derivation(pattern, False, rule, branches) for rule, branches in by_rule.items()]

    def _in_its_place(self, pattern: Pattern) -> list[Derivation]:
        """For an atom that no rule could derive: the input's own value or row, or else the bare absence."""
        model = self._program.model
        declared, column = model.inputs.get(pattern.name), model.columns.get(pattern.signature)
        has_row = bool(column or (declared and declared.type.kind == "table")) and pattern.args[0] is not None
        if has_row or (declared and declared.type.kind not in ("set", "table")):
            wider = Pattern(pattern.name, pattern.args[:has_row] + (None,) * (len(pattern.args) - has_row))
            if wider != pattern:
                return self.about(wider)
        return [Derivation(pattern, False)]


def head_of(way: Way, env: Env) -> Pattern:
    return Pattern(way.head.name, tuple(filled(arg, env) for arg in way.head.args))


def _ways_of(model: Model, clause: Clause) -> list[Way]:
    rule = _rule_of(model, clause.statement)
    if clause.head:
        return [Way(clause, clause.head, (clause.body,), rule)]
    return [Way(clause, o.atom, (clause.body, o.condition, o.spread), rule) for o in clause.options]


def _rule_of(model: Model, statement: Statement) -> int | None:
    """In srg-lang, a part of an expression belongs to the declaration that it stands in."""
    if statement.rule is None and model.srg:
        return next(at for at, rule in enumerate(model.rules) if rule.span == statement.span)
    return statement.rule


def _looked_up(body: Body) -> Iterator[str]:
    for goal in body:
        if isinstance(goal, Between):
            yield goal.variable.name
        elif isinstance(goal, Atom) and not goal.negations:
            yield from (arg.name for arg in goal.args if isinstance(arg, Variable))


def _is_out_of_range(branch: Branch) -> bool:
    """`free(1..2) :- ...` is no rule for `free(3)`."""
    goal = None if branch.holds else branch.findings[-1].goal
    if not isinstance(goal, Between):
        return False
    return not written_name(goal.variable.name) and not variables([goal.low, goal.high])


def _atoms_under(branch: Branch) -> Iterator[Pattern]:
    for finding in branch.findings:
        yield from finding.atoms
        for entry in finding.entries:
            yield from _atoms_under(entry)
    for inner in branch.then:
        yield from _atoms_under(inner)


def _founded(branch: Branch, unfounded: Container[Pattern]) -> Branch | None:
    """The branch without these atoms, if it holds without them. A negation reads the whole answer set."""
    findings = []
    for finding in branch.findings:
        goal = finding.goal
        if isinstance(goal, Atom) and not goal.negations:
            finding = replace(finding, atoms=[atom for atom in finding.atoms if atom not in unfounded])
            if not finding.atoms:
                return None
        elif isinstance(goal, Forall) or (isinstance(goal, Total) and not goal.negations):
            entries = [kept for entry in finding.entries if (kept := _founded(entry, unfounded))]
            if isinstance(goal, Total):
                if not meets_guards(goal, entries, branch.env):
                    return None
            elif not all(entry.then for entry in entries):
                return None
            finding = replace(finding, entries=entries)
        findings.append(finding)
    then = [kept for inner in branch.then if (kept := _founded(inner, unfounded))]
    return replace(branch, findings=tuple(findings), then=then)
