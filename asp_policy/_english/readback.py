"""Reads a policy back in prose, statement by statement, from its logic and never from its rules' texts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count

from asp_policy._base.limits import Budget
from asp_policy._english.prose import Prose, Unsure, is_words, relation, with_rows_joined
from asp_policy._english.srg import read_declaration
from asp_policy._english.units import PLAIN, Unit, common_unit, unit_of
from asp_policy._english.words import Line, Reading, bracketed, predicate, series, variable
from asp_policy._model.model import Model
from asp_policy._model.normalisation import folded
from asp_policy._model.program import Program
from asp_policy._syntax.spelling import spell_statement
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Conditional,
    Cost,
    Disjunction,
    Element,
    Head,
    Literal,
    Node,
    Operation,
    Simple,
    Statement,
    Term,
    Variable,
    descend,
    head_atoms,
    outer_parts,
    parts,
    variables_in,
)

_NEVER = Comparison((), (), negated=True)
_TOTALS = {"sum": "sum", "sum+": "sum, leaving out negative amounts,", "min": "least", "max": "greatest"}
_IF_NONE = {"min": " (with none, it is above every number)", "max": " (with none, it is below every number)"}


@dataclass(frozen=True, slots=True)
class ReadBack:
    rules: dict[str, tuple[Reading, ...]]  # by name
    background: tuple[Reading, ...] = ()  # what stands under no name


def read_back(program: Program, budget: Budget) -> ReadBack:
    model = program.model
    if graph := model.srg:
        pairs = zip(model.rules, graph.rules(), strict=True)
        return ReadBack({rule.name: (read_declaration(declared, graph),) for rule, declared in pairs})
    found: dict[int | None, list[Reading]] = defaultdict(list)
    for statement in model.written_statements:
        budget.check()
        try:
            reading = StatementReader(statement, program).reading(_is_domain(model, statement.rule))
        except (Unsure, RecursionError):
            reading = Reading(Line(""), code=spell_statement(statement))
        _add(found[statement.rule], reading)
    rules = {rule.name: tuple(found[at]) for at, rule in enumerate(model.rules)}
    return ReadBack(rules, tuple(found[None]))


def _is_domain(model: Model, rule: int | None) -> bool:
    return rule is not None and model.rules[rule].kind == "domain"


def _add(readings: list[Reading], new: Reading) -> None:
    """Statements in a row that conclude the same are shown as ways to one conclusion."""
    last = readings[-1] if readings else None
    if last and not new.code and last._replace(ways=new.ways) == new and all((*last.ways[:1], *new.ways)):
        readings[-1] = last._replace(ways=last.ways + new.ways)
    else:
        readings.append(new)


class StatementReader:
    """Words one statement: its conditions, and what follows from them."""

    def __init__(self, statement: Statement, program: Program) -> None:
        self._statement = statement = _prepared(statement)
        self._program = program
        self._concluded: str | None = None
        self._globals = variables_in(outer_parts(statement))
        scope = program.types.scope(statement.body, {}, [atom for atom, _ in head_atoms(statement.head)])
        self._prose = Prose(program, scope, self._globals)

    def reading(self, is_domain: bool) -> Reading:
        body = list(self._named(with_rows_joined(self._statement.body, self._program.model)))
        total = self._concluded_total(body)
        conditions = tuple(self._condition(literal) for literal in body if literal is not total)
        conclusion = self._aggregate(total) if total else self._head(is_domain)
        free = [variable(name) for name in self._globals if name not in self._prose.called]
        return Reading(conclusion, (conditions,), series(free))

    def _concluded_total(self, body: list[Literal]) -> Aggregate | None:
        """`price(T) :- T = #sum {...}` reads best as "price is the sum"."""
        match self._statement.head, body:
            case Atom(word, (Variable(held) as term,), 0) as head, [*_, Aggregate(_, _, guards, 0) as total]:
                is_its_own = list(descend(self._statement.body)).count(term) == 1
                units = self._prose.unit_of(term), unit_of(self._prose.argument_types(head)[0])
                in_unit = len({unit.time for unit in units if unit}) < 2
                if guards == (("=", term),) and is_its_own and in_unit and self._can_name(head, held):
                    self._prose.called[held], self._concluded = predicate(word), held
                    self._prose.scope[held] = self._prose.argument_types(head)[0]
                    return total
        return None

    def _named(self, body: list[Literal]) -> Iterator[Literal]:
        """A variable that holds the one value of something is called by that thing's name."""
        tests = [
            test
            for test in body
            if isinstance(test, Comparison) and not test.negated and "!=" not in test.ops
        ]
        for literal in body:
            match literal:
                case Atom(word, (Variable(held),), 0) if self._can_name(literal, held):
                    self._prose.called[held] = predicate(word)
                    self._prose.scope[held] = self._prose.argument_types(literal)[0]
                    declared = self._program.model.inputs.get(word)
                    if (not declared or declared.type.optional) and held not in variables_in(tests):
                        yield Atom(word, (Variable("_"),))
                case _:
                    yield literal

    def _can_name(self, literal: Atom, held: str) -> bool:
        return (
            held != "_"
            and held not in self._prose.called
            and literal.signature in self._program.single_valued
            and literal.signature not in self._program.model.helpers
        )

    # Conditions

    def _condition(self, literal: Literal) -> Line:
        if isinstance(literal, Aggregate):
            return self._aggregate(literal)
        if not isinstance(literal, Conditional):
            return Line(self._prose.literal(literal))
        inner = self._prose.within(literal.condition)
        claim = self._named_only(literal.literal, inner)
        if not set(self._locals([literal.literal])) <= set(self._locals(literal.condition)):
            raise Unsure
        each = series(map(variable, self._locals([literal])))
        text = f"{claim}, for every {each} where:" if each else f"{claim}, or else not all of this is so:"
        if literal.literal == _NEVER:
            text = f"there is no {each} where:" if each else "not all of this is so:"
        return Line(text, self._lines(literal.condition, inner)) if literal.condition else Line(claim)

    def _named_only(self, literal: Simple, prose: Prose) -> str:
        """For places where `_` is a variable like any other, and not "something"."""
        if Variable("_") in descend([literal]):
            raise Unsure
        return prose.literal(literal)

    def _lines(self, literals: Iterable[Simple], prose: Prose) -> tuple[Line, ...]:
        return tuple(
            Line(prose.literal(literal)) for literal in with_rows_joined(literals, self._program.model)
        )

    def _locals(self, nodes: Iterable[Node]) -> list[str]:
        return [name for name in variables_in(nodes) if name not in self._globals]

    def _listed(self, text: str, part: Element | Conditional, prose: Prose) -> Line:
        each = series(map(variable, self._locals([part])))
        text += f", for any {each}" if each else ""
        if not part.condition:
            return Line(text)
        return Line(text + (" where:" if each else ", if:"), self._lines(part.condition, prose))

    # Totals

    def _aggregate(self, aggregate: Aggregate) -> Line:
        elements, function = aggregate.elements, aggregate.function
        if aggregate.negations == 2 or not aggregate.guards or not elements:
            raise Unsure
        if elements[0].terms is None:
            lines = tuple(self._option(element) for element in elements)
            return Line(
                self._test(aggregate, "the number of different things below that are so") + ":", lines
            )
        if len(elements) > 1 or not elements[0].condition:
            lines = tuple(
                self._listed(self._entry(aggregate, element), element, self._prose.within(element.condition))
                for element in elements
            )
            return Line(self._test(aggregate, _total_of_entries(aggregate)) + ":", lines)
        (element,) = elements
        entry, prose = self._entry(aggregate, element), self._prose.within(element.condition)
        if function == "count":
            subject, scope = f"the number of different {entry}", f"counting each {entry}"
        else:
            weight = prose.say((element.terms or ())[0], self._unit(aggregate))
            subject = f"the {_TOTALS[function]} of {weight}"
            scope = f"{'adding it once for' if function[0] == 's' else 'looking at'} each different {entry}"
        others = [name for name in self._locals([element]) if Variable(name) not in (element.terms or ())]
        where = f"where, for some {series(map(variable, others))}:" if others else "where:"
        return Line(
            f"{self._test(aggregate, subject)}, {scope} {where}", self._lines(element.condition, prose)
        )

    def _test(self, aggregate: Aggregate, subject: str) -> str:
        match aggregate:
            case Aggregate(guards=(("=", Variable(name)),), negations=0) if (
                name == self._concluded or name not in self._prose.called
            ):
                text = f"{self._prose.say(Variable(name), self._unit(aggregate))} is {subject}"
            case _:
                text = f"{'it is not so that ' * aggregate.negations}{subject} {self._bounds(aggregate)}"
        return text + _IF_NONE.get(aggregate.function, "")

    def _unit(self, aggregate: Aggregate) -> Unit:
        """That of its value, and so of its guards and of what it adds up or compares."""
        if aggregate.function == "count":
            return PLAIN
        entries = self._program.types.entries(aggregate, self._prose.scope)
        is_sum = aggregate.function.startswith("sum")
        if not is_sum and any(map(is_words, entries)):
            raise Unsure
        guards = (self._prose.unit_of(term) for _, term in aggregate.guards)
        unit = common_unit([*map(unit_of, entries), *guards]) or PLAIN
        return PLAIN if is_sum and unit.time else unit

    def _entry(self, aggregate: Aggregate, element: Element) -> str:
        if not element.terms:
            raise Unsure
        prose = self._prose.within(element.condition, element.literal)
        weight, *keys = element.terms
        unit = None if aggregate.function == "count" else self._unit(aggregate)
        return bracketed([prose.say(weight, unit), *map(prose.say, keys)])

    def _bounds(self, aggregate: Aggregate, verb: str = "is") -> str:
        unit = self._unit(aggregate)
        guards: tuple[tuple[str, Term], ...] = aggregate.guards
        if any(isinstance(term, Compound) or is_words(self._prose.type_of(term)) for _, term in guards):
            raise Unsure
        if {op for op, _ in guards} == {"<=", ">="} and guards[0][1] == guards[1][1]:
            guards = (("=", guards[0][1]),)
        said = [(relation(op, unit.time) or "exactly ") + self._prose.say(term, unit) for op, term in guards]
        return f"{verb} {'both ' * (len(said) > 1)}{series(said)}"

    def _option(self, element: Element | Conditional, suffix: str = "") -> Line:
        if not isinstance(element.literal, Atom) or element.literal.negations == 2:
            raise Unsure
        prose = self._prose.within(element.condition, element.literal)
        return self._listed(self._named_only(element.literal, prose) + suffix, element, prose)

    # Conclusions

    def _head(self, is_domain: bool) -> Line:
        head = self._statement.head
        barred = "the case cannot occur, and is left out" if is_domain else "that is not allowed"
        if head is None or head == _NEVER:
            return Line(barred)
        if isinstance(head, Cost):
            return self._cost(head)
        if isinstance(head, Aggregate):
            return self._choice(head)
        if isinstance(head, Disjunction):
            lines = tuple(map(self._conclusion, head.elements))
            return Line("at least one of these is made so, and no more of them than is needed:", lines)
        if isinstance(head, Atom) and not head.negations:
            return Line(self._named_only(head, self._prose))
        test = Atom(head.name, head.args, head.negations % 2) if isinstance(head, Atom) else head
        return Line(f"{barred}, unless {self._named_only(test, self._prose)}")

    def _conclusion(self, element: Element | Conditional, suffix: str = "") -> Line:
        if isinstance(element.literal, Atom) and element.literal.negations:
            raise Unsure
        return self._option(element, suffix)

    def _choice(self, choice: Aggregate) -> Line:
        if not choice.elements:
            raise Unsure
        if choice.elements[0].terms is None:
            subject, lines = "the number that are so", tuple(map(self._conclusion, choice.elements))
        else:
            subject = _total_of_entries(choice)
            lines = tuple(
                self._conclusion(element, f", which gives the entry {self._entry(choice, element)}")
                for element in choice.elements
            )
        bounds = f", but {subject} {self._bounds(choice, 'must be')}" if choice.guards else ""
        return Line(f"any of these may be chosen{bounds}{_IF_NONE.get(choice.function, '')}:", lines)

    def _cost(self, cost: Cost) -> Line:
        entry = [self._prose.say(cost.weight, PLAIN)]
        entry += map(self._prose.say, cost.terms)
        return Line(
            f"there is a penalty of {entry[0]} at priority {self._prose.say(cost.priority, PLAIN)},"
            f" added once for each different {bracketed(entry)}."
            " Penalties forbid nothing: less is better, and a higher priority comes first"
        )


def _total_of_entries(aggregate: Aggregate) -> str:
    if aggregate.function == "count":
        return "the number of different entries below"
    once = " (identical entries count once)" * aggregate.function.startswith("sum")
    return f"the {_TOTALS[aggregate.function]} of the first values of the entries below{once}"


def _prepared(statement: Statement) -> Statement:
    """Each range gets a variable."""
    taken = set(variables_in(parts(statement.head, statement.body)))
    names = (f"N{n}" if n > 1 else "N" for n in count(1))
    lifter = _Lifter(name for name in names if name not in taken)
    body = tuple(map(lifter.literal, statement.body))
    head = lifter.head(statement.head)
    return replace(statement, head=head, body=(*body, *lifter.ranges))


class _Lifter:
    """`ranges` gathers what must be added to the body, or to the condition, that is being read."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = iter(names)
        self.ranges: list[Comparison] = []

    def head(self, head: Head) -> Head:
        if isinstance(head, Cost):
            return Cost(self._term(head.weight), self._term(head.priority), self._terms(head.terms))
        if isinstance(head, Disjunction):
            return Disjunction(tuple(map(self._conditional, head.elements)))
        if isinstance(head, Aggregate):
            return self._aggregate(head)
        return head and self._simple(head, keep=False)

    def literal(self, literal: Literal) -> Literal:
        if isinstance(literal, Aggregate):
            return self._aggregate(literal)
        return self._conditional(literal) if isinstance(literal, Conditional) else self._simple(literal)

    def _aggregate(self, aggregate: Aggregate) -> Aggregate:
        guards = tuple((op, self._term(term)) for op, term in aggregate.guards)
        return replace(aggregate, elements=tuple(map(self._element, aggregate.elements)), guards=guards)

    def _element(self, element: Element) -> Element:
        inner = _Lifter(self._names)
        terms = element.terms and inner._terms(element.terms)
        literal = element.literal and inner._simple(element.literal, keep=False)
        condition = tuple(map(inner._simple, element.condition))
        return Element(terms, literal, (*condition, *inner.ranges))

    def _conditional(self, conditional: Conditional) -> Conditional:
        inner = _Lifter(self._names)
        literal = inner._simple(conditional.literal, keep=False)
        if inner.ranges:  # which clingo joins by "and" in one place, and by "or" in another
            raise Unsure
        condition = tuple(map(inner._simple, conditional.condition))
        return Conditional(literal, (*condition, *inner.ranges))

    def _simple(self, literal: Simple, keep: bool = True) -> Simple:
        """`keep` leaves `X = 1..3` as it is, which is right where it is a condition."""
        if isinstance(literal, Atom):
            return replace(literal, args=self._terms(literal.args))
        if keep and literal.ops == ("=",) and not literal.negated:
            for left, right in (literal.terms, literal.terms[::-1]):
                if isinstance(left, Variable) and isinstance(right, Operation) and right.op == "..":
                    return Comparison((left, Operation("..", self._terms(right.args))), ("=",))
        return replace(literal, terms=self._terms(literal.terms))

    def _terms(self, terms: Iterable[Term]) -> tuple[Term, ...]:
        return tuple(map(self._term, terms))

    def _term(self, term: Term) -> Term:
        if not isinstance(term, Operation | Compound):
            return term
        term = replace(term, args=self._terms(term.args))
        if isinstance(term, Compound):
            return term
        if term.op != "..":
            return folded(term) if term.op == "neg" else term  # `-gold` is a constant
        fresh = Variable(next(self._names))
        self.ranges.append(Comparison((fresh, term), ("=",)))
        return fresh
