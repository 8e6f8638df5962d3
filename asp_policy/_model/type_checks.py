"""Refuses comparisons that can only be mistakes. clingo orders any two values, so it accepts them all."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

from asp_policy._base.errors import Fix, nearest
from asp_policy._model.arithmetic_checks import ArithmeticChecker
from asp_policy._model.builtins import BUILTINS
from asp_policy._model.clashes import (
    comparable,
    described,
    listed_members,
    looks_like_call,
    mend,
    noun,
    subject,
)
from asp_policy._model.comparison_checks import ComparisonChecker
from asp_policy._model.corrections import Extent, extent, fix_of, with_line
from asp_policy._model.data_checks import DataChecker, Meeting
from asp_policy._model.model import NULL
from asp_policy._model.statements import Entry, Unchecked
from asp_policy._model.supplies import Supplies, Supply, Written, binders
from asp_policy._model.time_checks import TimeChecker, defined_as
from asp_policy._model.types import (
    COMPOUND,
    CONSTANT,
    DATE,
    DATETIME,
    EPOCH,
    NUMBER,
    NUMBERS,
    STRING,
    TIMES,
    Place,
    Scope,
    Types,
    ValueType,
    computed,
    written_number,
)
from asp_policy._syntax.problems import Problems, short
from asp_policy._syntax.spelling import show, spell
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Conditional,
    Constant,
    Cost,
    Disjunction,
    Literal,
    Operation,
    Term,
    Variable,
    descend,
)

_NO_SUPPLY = Supply(is_open=True)
_A_NUMBER = ValueType(NUMBER, from_time=True)
_DAY_PARTS = ("@year", "@month", "@day", "@weekday")
_TIME_SORTS = {"date": DATE, "datetime": DATETIME}


class _Body(NamedTuple):
    """The literals that hold at some place in a statement, and the types of their variables."""

    goals: tuple[Literal, ...]
    scope: Scope


class _Side(NamedTuple):
    """One of two values that are compared: a term, or what an atom's predicate holds in the term's place."""

    type: ValueType
    term: Term
    holder: tuple[Atom, int] | None = None
    is_written: bool = True  # the term is the value itself, and not just where to point


class TypeChecker:
    def __init__(
        self, program: Unchecked, types: Types, supplies: Supplies, problems: Problems, zone: str | None
    ) -> None:
        self._program = program
        self._types = types
        self._supplies = supplies
        self._problems = problems
        self._data = DataChecker(program, types, problems)
        self._arithmetic = ArithmeticChecker(program, problems, zone)
        self._comparisons = ComparisonChecker(program, problems)
        self._times = TimeChecker(program, problems)
        self._has_data = any(item.is_data for item in program.inputs.values())
        self._entry: Entry

    def check(self, entry: Entry) -> None:
        self._entry = entry
        head = entry.statement.head
        body = self._enter(entry.statement.body, _Body((), {}))
        if isinstance(head, Atom | Comparison):
            self._literal(head, body, in_head=True)
        elif isinstance(head, Aggregate):
            self._aggregate(head, body, in_head=True)
        elif isinstance(head, Disjunction):
            for element in head.elements:
                self._literal(element.literal, self._enter(element.condition, body), in_head=True)
        elif isinstance(head, Cost):
            for term in head.weight, head.priority, *head.terms:
                self._typed(term, body)
            self._number(head.weight, self._types.of(head.weight, body.scope), body, "be a weight")

    def finish(self) -> None:
        """Reports what shows only when every statement has been seen."""
        self._data.finish()
        self._arithmetic.finish()

    def _enter(self, literals: tuple[Literal, ...], outer: _Body) -> _Body:
        if not literals:
            return outer
        around = [goal for goal in outer.goals if isinstance(goal, Atom | Comparison)] if outer.goals else ()
        body = _Body((*around, *literals), self._types.scope(literals, outer.scope))
        for literal in literals:
            self._problems.budget.check()
            self._literal(literal, body)
        return body

    def _literal(self, literal: Literal, body: _Body, in_head: bool = False) -> None:
        if isinstance(literal, Atom):
            if literal.args:
                (self._derived if in_head else self._matched)(literal, body)
        elif isinstance(literal, Comparison):
            terms = literal.terms
            types = [self._typed(term, body) for term in terms]
            for at, op in enumerate(literal.ops):
                self._test(
                    _Side(types[at], terms[at]), _Side(types[at + 1], terms[at + 1]), body, literal, op
                )
        elif isinstance(literal, Conditional):
            self._literal(literal.literal, self._enter(literal.condition, body))
        else:
            self._aggregate(literal, body)

    def _test(self, left: _Side, right: _Side, body: _Body, literal: Comparison, op: str) -> None:
        """Checks one link of a comparison."""
        entry, is_order = self._entry, op not in ("=", "!=")
        binds = op == "=" and Variable in (type(left.term), type(right.term))
        if not binds:
            self._arithmetic.compared(entry, [left.type, right.type])
        if left.type.kinds == right.type.kinds == COMPOUND and not binds:
            if self._comparisons.refuse_calls(entry, [left.term, right.term], op):
                return
            for side in left, right:
                if isinstance(side.term, Variable):
                    self._comparisons.calls_behind(entry, self._supply(side, body, literal).written)
        for side, other in (left, right), (right, left):
            self._times.comparison(entry, side.term, op, other.term, body.goals)
            self._comparisons.range(entry, side.type, other.term, literal)
            if is_order:
                self._comparisons.order(entry, side.type, other.type, other.term)
            elif other.type.copied:
                self._comparisons.capitalised(entry, other.type.place, side.term)
        if not _are_plain(left.type, right.type):
            self._compare(left, right, body, literal, op)

    def _aggregate(self, aggregate: Aggregate, body: _Body, in_head: bool = False) -> None:
        weights: list[_Side] = []
        for element in aggregate.elements:
            own = () if in_head or element.literal is None else (element.literal,)
            inner = self._enter((*own, *element.condition), body)
            if in_head and element.literal:
                self._literal(element.literal, inner, in_head=True)
            terms = [_Side(self._typed(term, inner), term) for term in element.terms or ()]
            weights += terms[:1] if aggregate.function != "count" else ()
            if terms and aggregate.function in ("sum", "sum+"):
                self._number(terms[0].term, terms[0].type, inner, "be summed")
        if weights:
            use = "compared" if aggregate.function in ("min", "max") else "added"
            self._arithmetic.together(self._entry, weights[-1].term, [side.type for side in weights], use)
            for left, right in pairwise(weights) if use == "compared" else ():
                if left.type.kinds | right.type.kinds == TIMES or looks_like_call(right.term):
                    self._compare(left, right, body, aggregate, "<")
        total = self._types.total(aggregate, body.scope)
        for op, guard in aggregate.guards:
            given = _Side(self._typed(guard, body), guard)
            if op != "=":
                self._arithmetic.compared(self._entry, [total, given.type])
            self._compare(_Side(total, guard, is_written=False), given, body, aggregate, op)

    def _matched(self, atom: Atom, body: _Body) -> None:
        if not atom.args:
            return
        declared = self._types.declared(atom)
        for at, (arg, held) in enumerate(zip(atom.args, self._types.arguments(atom), strict=True)):
            if isinstance(arg, Variable) and arg.name == "_":
                continue
            given = self._typed(arg, body)
            self._comparisons.range(self._entry, held, arg)
            if _are_plain(held, given):
                if declared and held is not declared[at]:
                    self._fits_output(declared[at], given, arg)
                continue
            # Most variables take their value from this atom alone, and meet nothing here.
            is_own = (
                held is given and not atom.negations and (held.copied or len(binders(arg, body.goals)) == 1)
            )
            holder = _Side(held, arg, (atom, at), is_written=False)
            if not is_own and self._compare(holder, _Side(given, arg), body, atom, "=") and declared:
                self._fits_output(declared[at], given, arg)
            if declared or held.copied:
                self._comparisons.capitalised(self._entry, (declared[at] if declared else held).place, arg)

    def _derived(self, atom: Atom, body: _Body) -> None:
        types = [self._typed(arg, body) for arg in atom.args]
        for arg, held in zip(
            atom.args, self._types.declared(atom) or self._types.arguments(atom), strict=True
        ):
            if type(arg) is Operation and held.kinds & TIMES and held.kinds <= NUMBERS:
                self._times.refuse_misspelt(self._entry, arg)
        for declared, given, arg in zip(self._types.declared(atom), types, atom.args, strict=False):
            side = _Side(given, arg)
            if declared.from_input or not self._is_member(declared, side):
                continue
            self._arithmetic.together(self._entry, arg, [declared, given], "mixed")
            if looks_like_call(arg):
                self._refuse_clash(_Side(declared, arg, is_written=False), side, body, atom)
            elif self._fits_output(declared, given, arg) and isinstance(arg, Variable):
                self._data.meet(
                    self._supply(side, body), Meeting(self._entry, arg, declared, _NO_SUPPLY, True)
                )

    def _fits_output(self, declared: ValueType, given: ValueType, place: Term) -> bool:
        """Only a warning: the rule may never apply, and if it does, the answer set has a fault."""
        if comparable(declared, given) or not declared.place or _is_null(declared, given):
            return True
        if self._problems.wants_warnings or declared.place.type.element:
            message = f"{declared.place.label} is {noun(declared)}, but this is {noun(given)}"
            advice, _ = mend(declared, given, place, None)
            report = self._problems.error if declared.place.type.element else self._problems.warn
            report("output-type", message, self._entry.span(place), advice)
        return False

    def _compare(self, left: _Side, right: _Side, body: _Body, literal: Literal, op: str) -> bool:
        """True if nothing is wrong."""
        a, b = left.type, right.type
        if a.truncations or b.truncations or (a.currencies and b.currencies):
            self._arithmetic.together(self._entry, right.term, [a, b], "compared")
        if self._has_data and a.from_input and b.from_input and a.kinds & b.kinds & STRING:
            ours, theirs = (self._supply(side, body, literal) for side in (left, right))
            self._data.meet_rows(ours, theirs)
            self._data.meet_rows(theirs, ours)
        if a.kinds == b.kinds and len(a.kinds) == 1 and a.kinds != CONSTANT and not _has_members(a, b):
            return True
        if _is_null(a, b) or _is_null(b, a):
            return True
        if comparable(a, b):
            if not (self._is_member(a, right) and self._is_member(b, left)):
                return False
        elif _is_certain(a, b, op):
            if _weight(b) > _weight(a):
                left, right = right, left
            self._refuse_clash(left, right, body, literal)
            return False
        self._meet(left, right, body, literal)
        self._meet(right, left, body, literal)
        return True

    def _meet(self, side: _Side, other: _Side, body: _Body, literal: Literal) -> None:
        """Has the values that one side may take held against the other side."""
        if (side.type.copied and side.type.from_input) or not (side.holder or type(side.term) is Variable):
            return
        supply = self._supply(side, body, literal)
        if other.is_written and isinstance(other.term, Constant):
            self._data.test(supply, Written(self._entry, other.term))
            if other.type.kinds <= NUMBERS:
                self._data.meet(supply, Meeting(self._entry, side.term, other.type, _NO_SUPPLY, True))
        elif supply.written:
            others = self._supply(other, body, literal)
            if side.holder:  # which is then the first to give the term its value
                holder = Atom(side.holder[0].name, side.holder[0].args)
                goals = (holder, *(goal for goal in body.goals if goal is not literal))
                filtered = self._supplies.is_filtered(side.term, goals)
            else:
                filtered = self._supplies.is_filtered(side.term, body.goals, literal)
            others = others if others.written or not other.type.copied else _NO_SUPPLY
            self._data.meet(supply, Meeting(self._entry, side.term, other.type, others, filtered))

    def _supply(self, side: _Side, body: _Body, but: Literal | None = None) -> Supply:
        if side.holder:
            return self._supplies.of_argument(*side.holder)
        if not side.is_written:
            return _NO_SUPPLY
        return self._supplies.of_term(
            self._entry, side.term, [goal for goal in body.goals if goal is not but]
        )

    def _refuse_clash(self, wanted: _Side, given: _Side, body: _Body, literal: Literal) -> None:
        """Reports where the wrong value is written, which may be in another statement."""
        a, b = wanted.type, given.type
        if a.kinds | b.kinds <= NUMBERS and any(self._refuse_misspelt_date(s, body) for s in (wanted, given)):
            return
        written = self._supply(given, body, literal).written
        written = [item for item in written if not comparable(a, self._types.of(item.term, {}))]
        if written and written[0].term is not given.term:
            for item in written[:3]:
                self._data.refuse(item, Meeting(self._entry, given.term, a, _NO_SUPPLY, False))
            return
        if a.kinds | b.kinds <= NUMBERS and not (b.literal and b.kinds == NUMBER):
            advice, fix = self._mend_times(wanted, given, body, isinstance(literal, Comparison))
        else:
            advice, fix = mend(
                a,
                b,
                given.term,
                self._extent(given.term) if written else None,
                self._program.constant_names(),
            )
        message = f"{subject(a)} is {noun(a)}, but it is compared with {described(b)}"
        self._problems.error("type", message, self._entry.span(given.term), advice, fix)

    def _refuse_misspelt_date(self, side: _Side, body: _Body) -> bool:
        """True if a number that meets a time is a date in another spelling, here or in the data."""
        if side.is_written and self._times.refuse_misspelt(self._entry, defined_as(side.term, body.goals)):
            return True
        if side.type.kinds != NUMBER or side.type.from_input:
            return False
        is_looked_up = side.holder or Variable in map(type, descend([side.term]))
        misspelt = self._times.misspelt_in_heads if is_looked_up else []
        for entry, term in misspelt:
            self._times.refuse_misspelt(entry, term)
        return bool(misspelt)

    def _mend_times(self, left: _Side, right: _Side, body: _Body, may_wrap: bool) -> tuple[str, Fix | None]:
        time, other = sorted(
            (left, right), key=lambda side: (side.type.kinds != DATETIME, side.type.kinds != DATE)
        )
        at = self._extent(time.term) if may_wrap else None
        if other.type.kinds == DATE:
            fix = fix_of(at and at.wrapped("@local_date(", ")"))
            return with_line(
                "take the instant's day, in the policy's `timezone`, with `@local_date`", fix
            ), fix
        part = defined_as(other.term, body.goals)
        if isinstance(part, Operation) and part.op in _DAY_PARTS:
            fix = fix_of(at and at.wrapped(f"{part.op}(", ")")) if time.type.kinds == DATE else None
            return with_line(f"compare two days, or take `{part.op}` of both", fix), fix
        origin = other.type.place
        is_measure = origin and origin.type.kind in _TIME_SORTS and not _counts_from_1970(other.term)
        if is_measure or (at and at.text[0].isdigit()):
            return "compare two dates or instants, or two numbers", None
        start, unit = ("1970-01-01", "days") if time.type.kinds == DATE else (spell(EPOCH), "seconds")
        fix = fix_of(at and at.wrapped("(", f" - {start})"), is_safe=True)
        return with_line(f"subtract two of them; or, if the number counts {unit} from 1970, say so", fix), fix

    def _is_member(self, declared: ValueType, given: _Side) -> bool:
        origin, literal = declared.place, given.type.literal
        if not (
            origin and literal and declared.copied and origin.members and comparable(declared, given.type)
        ):
            return True
        if literal.value in self._data.members(origin).values or _is_null(declared, given.type):
            return True
        written, fix = show(literal.value), None
        message = f"`{short(written)}` is not a value of {origin.label}"
        if (advice := nearest(written, map(show, origin.symbols))) and (at := self._extent(literal)):
            fix = fix_of(at.replaced(advice.removeprefix("did you mean `").removesuffix("`?")))
        span = self._entry.span(literal if isinstance(given.term, Variable) else given.term)
        self._problems.error(
            "not-a-member", message, span, with_line(advice or listed_members(origin), fix), fix
        )
        return False

    def _typed(self, term: Term, body: _Body) -> ValueType:
        """The type of a term, whose operations are checked on the way."""
        if type(term) is Operation:
            self._problems.budget.check()
            operands = [self._typed(arg, body) for arg in term.args]
            result = computed(term, operands)
            self._operation(term, operands, result, body)
            return result
        for arg in term.args if type(term) is Compound else ():
            self._typed(arg, body)
        return self._types.of(term, body.scope)

    def _operation(self, node: Operation, operands: list[ValueType], result: ValueType, body: _Body) -> None:
        self._arithmetic.operation(self._entry, node, operands)
        self._times.operation(self._entry, node, operands, body.goals)
        if node.op in ("/", "\\"):
            self._arithmetic.clock(
                self._entry,
                node,
                lambda term: self._types.of(term, body.scope),
                lambda term: self._numbers(term, body),
            )
        elif node.op in ("@min", "@max") and all(held.kinds <= NUMBERS for held in operands):
            left, right = map(_Side, operands, node.args)
            self._compare(left, right, body, Comparison(node.args, ("<",)), "<")
        sorts = BUILTINS[node.op].arguments.values() if node.op != ".." else ["number"] * 2
        for arg, held, sort in zip(node.args, operands, sorts, strict=True):
            if sort == "string":
                if not held.kinds & STRING:
                    advice = f"`{node.op}` takes a string" + "; use a date as it is" * (node.op == "@date")
                    self._misused(held, arg, f"be read by `{node.op}`", advice)
            elif sort in _TIME_SORTS and held.kinds == TIMES - _TIME_SORTS[sort]:
                self._refuse_time(node, arg, sort)
            elif held.kinds <= NUMBERS or (node.op == "neg" and not held.from_input):
                continue
            elif (
                held.from_input or not result.from_input or held.kinds & NUMBERS or type(arg) is not Constant
            ):
                self._number(arg, held, body, "be used in arithmetic", result.place)
            else:
                message = f"{subject(result)} cannot be computed with {described(held)}"
                advice, fix = mend(_A_NUMBER, held, arg, self._extent(arg), self._program.constant_names())
                self._problems.error("type", message, self._entry.span(arg), advice, fix)

    def _numbers(self, term: Term, body: _Body) -> list[int]:
        """The whole numbers that a term is written to be, here or in the data."""
        values = self._supply(_Side(_A_NUMBER, term), body).every_value or [written_number(term)]
        numbers = [value for value in values if isinstance(value, int)]
        return sorted(numbers) if len(numbers) == len(values) else []

    def _refuse_time(self, call: Operation, arg: Term, sort: str) -> None:
        if sort == "datetime":
            message, fix = f"`{call.op}` takes an instant, but this is a date", None
            advice = "a date has no time of day: use it as it is, or declare it a `datetime`"
        else:
            message, at = f"`{call.op}` takes a date, but this is an instant", self._extent(arg)
            fix = fix_of(at and at.wrapped("@local_date(", ")"))
            advice = with_line("`@local_date` converts it, in the policy's `timezone`", fix)
        self._problems.error("type", message, self._entry.span(arg), advice, fix)

    def _number(
        self, term: Term, held: ValueType, body: _Body, use: str, beside: Place | None = None
    ) -> None:
        """Checks a term that must be a number. `beside` is an input that it is computed with."""
        if held.kinds <= NUMBERS:
            return
        if held.from_input and not held.kinds & NUMBERS:
            self._misused(held, term, use, "look a number up for it in a list of facts, and use that")
            return
        side, number = _Side(held, term), _A_NUMBER._replace(place=beside)
        wanted = _Side(number, term, is_written=False)
        if number.from_input and not held.kinds & NUMBERS:
            self._refuse_clash(wanted, side, body, Comparison((), ()))
        else:
            filtered = self._supplies.is_filtered(term, body.goals)
            self._data.meet(
                self._supply(side, body), Meeting(self._entry, term, number, _NO_SUPPLY, filtered)
            )

    def _misused(self, held: ValueType, place: Term, use: str, advice: str) -> None:
        if held.from_input:
            message = f"{subject(held)} is {noun(held)}, so it cannot {use}"
            self._problems.error("type", message, self._entry.span(place), advice)

    def _extent(self, term: Term) -> Extent | None:
        return extent(self._program, self._entry, term)


def _are_plain(a: ValueType, b: ValueType) -> bool:
    """Two numbers between which nothing can be wrong, as most are."""
    if not a.kinds == b.kinds == NUMBER or a.truncations or b.truncations:
        return False
    return not a.currencies or not b.currencies or a.currencies == b.currencies


def _counts_from_1970(term: Term) -> bool:
    return isinstance(term, Operation) and term.op == "-" and term.args[1] in (EPOCH, Constant(0))


def _is_certain(a: ValueType, b: ValueType, op: str) -> bool:
    """Of types that clash. Where no input is met, a test for a value that the data lacks may be meant."""
    if (
        a.from_input
        or b.from_input
        or a.kinds | b.kinds <= NUMBERS
        or {a.kinds, b.kinds} == {COMPOUND, STRING}
    ):
        return True
    return op not in ("=", "!=") and (a.kinds <= NUMBERS or b.kinds <= NUMBERS)


def _weight(held: ValueType) -> tuple[bool, ...]:
    """Of two sides that clash, the weightier is taken to be right."""
    return (
        held.from_input,
        held.kinds <= TIMES,
        held.kinds <= NUMBERS and not held.from_input,
        held.kinds != COMPOUND,
    )


def _has_members(*types: ValueType) -> bool:
    return any(held.place and held.place.members for held in types)


def _is_null(held: ValueType, other: ValueType) -> bool:
    """Whether the other is the `null` that an optional cell may hold."""
    return held.may_be_null and other.literal is not None and other.literal.value == NULL
