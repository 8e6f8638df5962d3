"""Words one statement: its conditions, and what follows from them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from asp_policy._english.literals import atom, comparison, relation
from asp_policy._english.ranges import prepared
from asp_policy._english.terms import Terms, Unit
from asp_policy._english.vocabulary import Vocabulary, outer_parts, variables_in
from asp_policy._english.words import Line, Reading, Unsure, bracketed, predicate, series, variable
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Conditional,
    Cost,
    Disjunction,
    Element,
    Literal,
    Node,
    Simple,
    Statement,
    Term,
    Variable,
    descend,
    head_atoms,
)

_NEVER = Comparison((), (), negated=True)
_TOTALS = {"sum": "sum", "sum+": "sum, leaving out negative amounts,", "min": "least", "max": "greatest"}
_IF_NONE = {"min": " (with none, it is above every number)", "max": " (with none, it is below every number)"}


def read_statement(statement: Statement, vocabulary: Vocabulary, *, is_domain: bool) -> Reading:
    """Raises `Unsure` for what it cannot word exactly."""
    return _Reader(prepared(statement), vocabulary).reading(is_domain)


class _Reader:
    def __init__(self, statement: Statement, vocabulary: Vocabulary) -> None:
        self._statement, self._vocabulary = statement, vocabulary
        self._concluded: str | None = None
        self._globals = variables_in(outer_parts(statement))
        heads = [found for found, _ in head_atoms(statement.head)]
        guessed = vocabulary.terms_in(Terms(), statement.body, heads).units
        self._terms = Terms({name: guessed.get(name, 0) for name in self._globals})

    def reading(self, is_domain: bool) -> Reading:
        body = list(self._named(self._statement.body))
        total = self._concluded_total(body)
        conditions = tuple(self._literal(literal, self._terms) for literal in body if literal is not total)
        conclusion = self._aggregate(total) if total else self._head(is_domain)
        free = [variable(name) for name in self._globals if name not in self._terms.names]
        return Reading(conclusion, (conditions,), series(free))

    def _concluded_total(self, body: list[Literal]) -> Aggregate | None:
        """`price(T) :- T = #sum {...}` reads best as "price is the sum"."""
        match self._statement.head, body:
            case Atom(word, (Variable(held) as term,), 0) as head, [*_, Aggregate(_, _, guards, 0) as total]:
                is_its_own = list(descend(self._statement.body)).count(term) == 1
                in_unit = self._terms.units.get(held) == (self._vocabulary.column(head, 0) or 0)
                if guards == (("=", term),) and is_its_own and in_unit and self._can_name(head, held):
                    self._terms.names[held], self._concluded = predicate(word), held
                    return total
        return None

    def _named(self, body: tuple[Literal, ...]) -> Iterator[Literal]:
        """A variable that holds the one value of something is called by that thing's name."""
        tests = [
            test
            for test in body
            if isinstance(test, Comparison) and not test.negated and "!=" not in test.ops
        ]
        for literal in body:
            match literal:
                case Atom(word, (Variable(held),), 0) if self._can_name(literal, held):
                    self._terms.names[held] = predicate(word)
                    self._terms.units[held] = self._vocabulary.column(literal, 0) or 0
                    if word not in self._vocabulary.inputs and held not in variables_in(tests):
                        yield Atom(word, (Variable("_"),))
                case _:
                    yield literal

    def _can_name(self, literal: Atom, held: str) -> bool:
        return held != "_" and held not in self._terms.names and self._vocabulary.is_single(literal)

    # Conditions

    def _literal(self, literal: Literal, terms: Terms) -> Line:
        if isinstance(literal, Aggregate):
            return self._aggregate(literal)
        if not isinstance(literal, Conditional):
            return Line(self._simple(literal, terms))
        inner = self._within(literal.condition)
        claim = self._named_only(literal.literal, inner)
        if not set(self._locals([literal.literal])) <= set(self._locals(literal.condition)):
            raise Unsure
        each = series(map(variable, self._locals([literal])))
        text = f"{claim}, for every {each} where:" if each else f"{claim}, or else not all of this is so:"
        if literal.literal == _NEVER:
            text = f"there is no {each} where:" if each else "not all of this is so:"
        return Line(text, self._lines(literal.condition, inner)) if literal.condition else Line(claim)

    def _simple(self, literal: Simple, terms: Terms) -> str:
        return (
            atom(literal, terms, self._vocabulary)
            if isinstance(literal, Atom)
            else comparison(literal, terms)
        )

    def _named_only(self, literal: Simple, terms: Terms) -> str:
        """For places where `_` is a variable like any other, and not "something"."""
        if Variable("_") in descend([literal]):
            raise Unsure
        return self._simple(literal, terms)

    def _lines(self, literals: Iterable[Simple], terms: Terms) -> tuple[Line, ...]:
        return tuple(Line(self._simple(literal, terms)) for literal in literals)

    def _within(self, condition: Iterable[Simple], literal: Simple | None = None) -> Terms:
        return self._vocabulary.terms_in(self._terms, [*condition, *filter(None, [literal])])

    def _locals(self, nodes: Iterable[Node]) -> list[str]:
        return [name for name in variables_in(nodes) if name not in self._globals]

    def _listed(self, text: str, part: Element | Conditional, terms: Terms) -> Line:
        each = series(map(variable, self._locals([part])))
        text += f", for any {each}" if each else ""
        if not part.condition:
            return Line(text)
        return Line(text + (" where:" if each else ", if:"), self._lines(part.condition, terms))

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
                self._listed(self._entry(aggregate, element), element, self._within(element.condition))
                for element in elements
            )
            return Line(self._test(aggregate, _total_of_entries(aggregate)) + ":", lines)
        (element,) = elements
        entry, terms = self._entry(aggregate, element), self._within(element.condition)
        if function == "count":
            subject, scope = f"the number of different {entry}", f"counting each {entry}"
        else:
            weight = terms.say((element.terms or ())[0], self._unit(aggregate, 0))
            subject = f"the {_TOTALS[function]} of {weight}"
            scope = f"{'adding it once for' if function[0] == 's' else 'looking at'} each different {entry}"
        others = [name for name in self._locals([element]) if Variable(name) not in (element.terms or ())]
        where = f"where, for some {series(map(variable, others))}:" if others else "where:"
        return Line(
            f"{self._test(aggregate, subject)}, {scope} {where}", self._lines(element.condition, terms)
        )

    def _test(self, aggregate: Aggregate, subject: str) -> str:
        match aggregate:
            case Aggregate(guards=(("=", Variable(name)),), negations=0) if (
                name == self._concluded or name not in self._terms.names
            ):
                unit = 0 if aggregate.function == "count" else self._unit(aggregate, 0)
                text = f"{self._terms.say(Variable(name), unit)} is {subject}"
            case _:
                text = f"{'it is not so that ' * aggregate.negations}{subject} {self._bounds(aggregate)}"
        return text + _IF_NONE.get(aggregate.function, "")

    def _unit(self, aggregate: Aggregate, position: int) -> Unit:
        """One unit for a place in all the entries, so that equal entries read alike."""
        unit = self._vocabulary.weight_unit(self._terms, aggregate, position)
        if position or aggregate.function == "count":
            return unit or 0
        if unit is None:
            unit = self._terms.common(*(term for _, term in aggregate.guards))
        if unit == "words" and not aggregate.function.startswith("sum"):
            raise Unsure
        return 0 if aggregate.function.startswith("sum") and not isinstance(unit, int) else unit or 0

    def _entry(self, aggregate: Aggregate, element: Element) -> str:
        if not element.terms:
            raise Unsure
        terms = self._within(element.condition, element.literal)
        return bracketed(
            [terms.say(term, self._unit(aggregate, at)) for at, term in enumerate(element.terms)]
        )

    def _bounds(self, aggregate: Aggregate, verb: str = "is") -> str:
        unit = 0 if aggregate.function == "count" else self._unit(aggregate, 0)
        guards: tuple[tuple[str, Term], ...] = aggregate.guards
        if any(isinstance(term, Compound) or self._terms.unit(term) == "words" for _, term in guards):
            raise Unsure
        if {op for op, _ in guards} == {"<=", ">="} and guards[0][1] == guards[1][1]:
            guards = (("=", guards[0][1]),)
        said = [(relation(op, unit) or "exactly ") + self._terms.say(term, unit) for op, term in guards]
        return f"{verb} {'both ' * (len(said) > 1)}{series(said)}"

    def _option(self, element: Element | Conditional, suffix: str = "") -> Line:
        if not isinstance(element.literal, Atom) or element.literal.negations == 2:
            raise Unsure
        terms = self._within(element.condition, element.literal)
        return self._listed(self._named_only(element.literal, terms) + suffix, element, terms)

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
            return Line(self._named_only(head, self._terms))
        test = Atom(head.name, head.args, head.negations % 2) if isinstance(head, Atom) else head
        return Line(f"{barred}, unless {self._named_only(test, self._terms)}")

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
        entry = [self._terms.say(cost.weight, self._vocabulary.penalty_scale)]
        entry += [self._terms.say(term, 0) for term in cost.terms]
        return Line(
            f"there is a penalty of {entry[0]} at priority {self._terms.say(cost.priority, 0)},"
            f" added once for each different {bracketed(entry)}."
            " Penalties forbid nothing: less is better, and a higher priority comes first"
        )


def _total_of_entries(aggregate: Aggregate) -> str:
    if aggregate.function == "count":
        return "the number of different entries below"
    once = " (identical entries count once)" * aggregate.function.startswith("sum")
    return f"the {_TOTALS[aggregate.function]} of the first values of the entries below{once}"
