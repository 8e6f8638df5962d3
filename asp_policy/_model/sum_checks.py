"""Refuses a sum or a cost in which equal amounts would count once.

An aggregate adds up a *set* of tuples. So `#sum { A : receipts(_, A) }` is 60 for two receipts of 60.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from math import inf
from typing import Any, NamedTuple

from asp_policy._base.errors import Diagnostic
from asp_policy._model.clashes import comparable
from asp_policy._model.clauses import WILDCARD, linear_form
from asp_policy._model.corrections import Edit, Extent, extent, fix_of, shape_of, wildcard_extent, with_line
from asp_policy._model.keys import Keys
from asp_policy._model.rewriting import mapped
from asp_policy._model.statements import Entry, Unchecked, slots_of
from asp_policy._model.supplies import Derivation, Supplies, binders
from asp_policy._model.types import NUMBER, Scope, Types, ValueType
from asp_policy._syntax.problems import Problems
from asp_policy._syntax.spelling import spell
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Constant,
    Cost,
    Literal,
    Operation,
    Term,
    Variable,
    descend,
    outer_parts,
    parts,
    variables_in,
)

_MOST_PAIRED = 20  # earlier elements that each is held against
_MOST_FOLLOWED = 30  # helpers through which an amount is followed
_AN_ID = re.compile(r"(?:.*_)?id|.*[a-z]I[dD]|row")
DISTINCT = Constant(("distinct",))  # in a tuple, says that a helper is meant to merge equal amounts


class _Summand(NamedTuple):
    """An element of a sum, or a cost."""

    entry: Entry
    terms: tuple[Term, ...]  # the weight, and then the key
    goals: tuple[Literal, ...]
    outer: tuple[Literal, ...]  # the body around an element
    fixed: frozenset[str]  # the variables that have one value for the whole sum
    priority: Term | None = None


class SumChecker:
    def __init__(self, program: Unchecked, types: Types, supplies: Supplies, problems: Problems) -> None:
        self._program = program
        self._types = types
        self._supplies = supplies
        self._problems = problems
        self._keys = Keys(program, supplies, problems.budget)
        self._costs: dict[Term, list[_Summand]] = defaultdict(list)  # by priority
        self._data = {name for name, item in program.inputs.items() if item.is_data}
        self._counted: set[object] = set()  # the helpers' arguments that have been followed

    def check(self, entry: Entry) -> None:
        head, body = entry.statement.head, entry.statement.body
        if isinstance(head, Cost):
            cost = _Summand(entry, (head.weight, *head.terms), body, (), frozenset(), head.priority)
            self._costs[head.priority].append(cost)
            self._mark_counted(body, variables_in(cost.terms))
        for part in parts(head, body) if self._data else ():
            if isinstance(part, Aggregate) and part.function not in ("min", "max"):
                outside = variables_in(outer_parts(entry.statement))
                for element in part.elements:
                    own = [element.literal] if element.literal and part is not head else []
                    if DISTINCT not in (told := element.terms or own):
                        self._mark_counted((*own, *element.condition), variables_in(told), outside)
        for part in parts(head, body) if "#sum" in entry.parsed.tokens else ():
            if isinstance(part, Aggregate) and part.function in ("sum", "sum+"):
                fixed = frozenset(variables_in(outer_parts(entry.statement)))
                outer = tuple(goal for goal in body if goal is not part)
                summands = [
                    _Summand(
                        entry,
                        element.terms,
                        (*filter(None, [element.literal]), *element.condition),
                        outer,
                        fixed,
                    )
                    for element in part.elements
                    if element.terms
                ]
                self._check_sum(summands, is_positive=part.function == "sum+")
                for name in sorted(self._global_rows(summands) | self._global_keys(summands)):
                    message = f"`{name}` is also used outside the braces, so each row is summed alone"
                    advice = f"to add up all rows, give `{name}` another name inside the braces"
                    self._problems.warn("sum-row", message, entry.span(summands[0].terms[0]), advice)

    def finish(self) -> None:
        """The costs of one priority are one sum, wherever they stand."""
        for costs in self._costs.values():
            self._check_sum(costs)

    def _check_sum(self, summands: list[_Summand], is_positive: bool = False) -> None:
        earlier: dict[object, list[_Summand]] = defaultdict(list)
        for summand in summands:
            self._problems.budget.check()
            if summand.terms[0] == Constant(0) or not self._check_key(summand):
                continue
            self._check_order(summand)
            self._check_helpers(summand)
            # Tuples of constants clash with the very same tuple, or with one that has a variable.
            is_ground = all(isinstance(term, Constant) for term in summand.terms)
            size = len(summand.terms)
            rivals = earlier[summand.terms if is_ground else ("ground", size)][-_MOST_PAIRED:]
            for other in (*rivals, *earlier[size][-_MOST_PAIRED:]):
                if self._collide(other, summand, is_positive):
                    self._refuse_collision(other, summand)
                    break
            for key in (summand.terms, ("ground", size)) if is_ground else (size,):
                earlier[key].append(summand)

    # Equal rows of a data table

    def _mark_counted(self, goals: Sequence[Literal], told: Iterable[str], fixed: Iterable[str] = ()) -> None:
        """Marks the data tables from which a tuple takes these variables, be it through helpers."""
        waiting = [(goals, set(told), set(fixed))] if self._data else []
        while waiting:
            self._problems.budget.check()
            goals, told, fixed = waiting.pop()
            told = _computed_from(told, goals) - fixed
            atoms = [g for g in self._keys.named(goals) if isinstance(g, Atom) and not g.negations]
            owns = [set(variables_in(atom.args)) - fixed for atom in atoms]
            for atom, own in zip(atoms, owns, strict=True):
                places = tuple(at for at, arg in enumerate(atom.args) if told & {*variables_in([arg])})
                is_filter = len(own) == 1 and any(own < other for other in owns)
                if not places or is_filter or (atom.signature, places) in self._counted:
                    continue
                self._counted.add((atom.signature, places))
                if atom.name in self._data:
                    self._program.inputs[atom.name] = replace(
                        self._program.inputs[atom.name], is_counted=True
                    )
                for way in self._supplies.derivations(Atom(atom.name, (WILDCARD,) * len(atom.args))):
                    if way.goals:
                        waiting.append(
                            (way.goals, {*variables_in(way.head.args[at] for at in places)}, set())
                        )

    # Two rows of one element

    def _check_key(self, summand: _Summand) -> bool:
        """False if it is refused."""
        if all(
            self._keys.is_table(a) and a.args[:1] == summand.terms[1:2]
            for a in summand.goals
            if isinstance(a, Atom)
        ):
            return True
        goals = self._keys.named(summand.goals)
        told = variables_in([*summand.terms, *filter(None, [summand.priority])])
        loose = self._keys.loose(goals, [*summand.fixed, *told])
        atoms = [goal for goal in goals if isinstance(goal, Atom) and not goal.negations]
        lost = [atom for atom in atoms if not loose.isdisjoint(variables_in(atom.args))]
        if not lost:
            return True
        key = set(variables_in(summand.terms[1:])) - summand.fixed
        amounts = _amounts(summand) - key
        sources = [atom for atom in atoms if not amounts.isdisjoint(variables_in(atom.args))]
        if not key:
            # `50,late : items(_, late)` is one fee, if any item is late.
            is_one_fee = len(summand.terms) > 1 and not amounts and all(name[0] == "#" for name in loose)
            culprits, is_sure = [] if is_one_fee else [a for a in lost if a in sources] or lost, True
        elif culprits := [a for a in sources if a in lost and self._alone_gives(a, amounts, sources, lost)]:
            # With a key from elsewhere, the atom may be a price list in which each row looks its amount up.
            is_sure = any(key <= set(self._joined_to(atom, atoms)) for atom in culprits)
            culprits = culprits if is_sure else [atom for atom in culprits if self._keys.is_table(atom)]
        else:
            once = {name for name in loose if summand.entry.parsed.tokens.count(name) == 1}
            is_sure = False
            culprits = [
                a for a in lost if (self._keys.is_table(a) if amounts else once & {*variables_in(a.args)})
            ]
        if culprits:
            self._report_key(summand, goals, culprits[0], loose, is_sure)
        return not (culprits and is_sure)

    def _alone_gives(self, atom: Atom, amounts: set[str], sources: list[Atom], lost: list[Atom]) -> bool:
        """Whether the atom gives the weight a value that no atom of a known row does."""
        return not amounts.intersection(variables_in(atom.args)) <= set(
            variables_in(a for a in sources if a not in lost)
        )

    def _joined_to(self, atom: Atom, atoms: list[Atom]) -> list[str]:
        """The variables of an atom, and of the other cells of its row."""
        table = self._keys.cells(atom)[0]
        row = (
            a
            for a in atoms
            if self._keys.is_table(a) and self._keys.cells(a)[0] == table and a.args[:1] == atom.args[:1]
        )
        return variables_in([atom, *row])

    def _report_key(
        self, summand: _Summand, goals: list[Literal], atom: Atom, loose: set[str], is_sure: bool
    ) -> None:
        entry, original = summand.entry, summand.goals[goals.index(atom)]
        assert isinstance(original, Atom)
        taken = set(entry.parsed.tokens)
        stem = "Row" if self._keys.is_table(atom) else "Key"
        fresh = (name for number in count(1) if (name := stem + str(number) * (number > 1)) not in taken)
        edits: list[Edit] = []
        added: list[str] = []
        for at, arg in enumerate(atom.args):
            for name in (name for name in variables_in([arg]) if name in loose):
                loose = self._keys.loose(goals, set(variables_in(goals)) - loose | {name})
                if name[0] == "#" and (wildcard := wildcard_extent(entry, original, at)):
                    edits += wildcard.replaced(name := next(fresh))
                added.append(name)
        end = _tuple_end(summand)
        fix = fix_of(end and (*edits, end.after("," + ",".join(added))))
        table = self._keys.cells(atom)[0]
        things = f"rows of `{table}`" if self._keys.is_table(atom) else f"atoms of `{atom.name}`"
        message = f"this tuple does not tell two {things} apart, so equal amounts would count once"
        advice = (
            with_line("add what does", fix)
            + "; only if they should count once, sum `Amount,distinct` over a helper"
        )
        span = entry.span(summand.terms[0])
        self._problems.add(
            Diagnostic("sum-key", message, span, advice, "error" if is_sure else "warning", fix)
        )

    # Row numbers

    def _check_order(self, summand: _Summand) -> None:
        """`R,P : price(R,P)` adds the rows' numbers. As a cost, that may be meant to break a tie."""
        entry, (weight, *key) = summand.entry, summand.terms
        if not isinstance(weight, Variable) or not key or weight.name in summand.fixed or weight in key:
            return
        scope = self._types.scope((*summand.goals, *summand.outer), {})
        summed = self._types.of(weight, scope)
        origin = summed.place if summed.copied else None
        if not origin or origin.column is None or origin.type.kind != "int":
            return
        is_data = origin.name in self._data
        is_first = is_data and origin.column == self._program.inputs[origin.name].type.columns[0][0]
        for term in key:
            held = self._types.of(term, scope)
            # Under any other name, a first column beside money is only likely to be an id.
            if not (_is_id(summed) or (is_first and held.currencies)):
                continue
            if held.kinds == NUMBER and not _is_id(held) and {*variables_in([term])} - summand.fixed:
                first, other = (extent(self._program, entry, each) for each in (weight, term))
                fix = fix_of(first and other and (*first.replaced(other.text), *other.replaced(first.text)))
                what = origin.label if origin.column else "row numbers"
                message = f"this adds up {what}: `{weight.name}` is the first term of the tuple"
                advice = with_line("put the amount first", fix)
                is_sure = _is_row(summed) or (is_data and _is_id(summed))
                severity: Any = "error" if is_sure and summand.priority is None else "warning"
                self._problems.add(Diagnostic("sum-row", message, entry.span(weight), advice, severity, fix))
                return

    def _global_rows(self, summands: list[_Summand]) -> set[str]:
        """A row that is also named outside the braces has a sum of its own."""
        if not summands:
            return set()
        entry, fixed = summands[0].entry, summands[0].fixed
        rows = set(fixed) - {*variables_in(parts(entry.statement.head, ()))}
        for summand in summands:
            atoms = [goal for goal in summand.goals if isinstance(goal, Atom) and not goal.negations]
            is_one_row = len(summands) == 1 and all(map(self._keys.is_table, atoms))
            rows &= {*variables_in(atoms)} & {*variables_in(atoms if is_one_row else summand.terms[1:])}
            if not rows or self._keys.loose(self._keys.named(summand.goals), fixed):
                return set()
            scope = self._types.scope(summand.goals, {})
            rows = {name for name in rows if _is_row(self._types.of(Variable(name), scope))}
            if is_one_row and any(variables_in(a.args[:1]) != [*rows][:1] for a in atoms):
                return set()
        return rows

    def _global_keys(self, summands: list[_Summand]) -> set[str]:
        """So has a row of data, if the tuple's whole key, or the `id`, comes from that table outside."""
        found: set[str] = set()
        for summand in summands if self._data else ():
            key = set(variables_in(summand.terms[1:]))
            scopes = [self._types.scope(goals, {}) for goals in (summand.goals, summand.outer)]
            for name in key & summand.fixed - {*variables_in(parts(summand.entry.statement.head, ()))}:
                inside, outside = (self._types.of(Variable(name), scope).place for scope in scopes)
                is_own = inside is not None and inside is outside and inside.name in self._data
                if inside and is_own and (key <= summand.fixed or inside.column == "id"):
                    found.add(name)
        return found

    # Rows that a helper has merged

    def _check_helpers(self, summand: _Summand) -> None:
        if DISTINCT in summand.terms[1:] or not self._problems.wants_warnings:
            return
        amounts = _amounts(summand) - {*variables_in(summand.terms[1:])}
        if way := self._merging(summand.goals, amounts, set()):
            there, name = way.entry.statement.span, way.head.name
            message = (
                f"`{name}`, at {there.file}:{there.line}, does not tell two rows or members apart, "
                "so equal amounts would count once"
            )
            advice = (
                f"give `{name}` the row or member as an argument, and add that to the tuple; "
                "if they should count once, end the tuple with `,distinct`"
            )
            self._problems.warn("sum-key", message, summand.entry.span(summand.terms[0]), advice)

    def _merging(self, goals: Sequence[Literal], amounts: set[str], seen: set[object]) -> Derivation | None:
        """A rule on the way to these amounts that derives one atom from two rows."""
        for atom in goals:
            if not isinstance(atom, Atom) or atom.negations or self._supplies.is_input(atom):
                continue
            places = tuple(at for at, arg in enumerate(atom.args) if amounts & {*variables_in([arg])})
            output = self._program.outputs.get(atom.name)
            if not places or (atom.signature, places) in seen or len(seen) > _MOST_FOLLOWED:
                continue
            if output and output.type.kind not in ("set", "table"):
                continue
            seen.add((atom.signature, places))
            for way in self._supplies.derivations(atom):
                self._problems.budget.check()
                if not way.goals or way.entry.statement.head is not way.head:
                    continue
                weight = Compound("", tuple(way.head.args[at] for at in places))
                inner = _amounts(_Summand(way.entry, (weight,), way.goals, (), frozenset()))
                inner -= {*variables_in(a for at, a in enumerate(way.head.args) if at not in places)}
                inner -= {
                    *variables_in(t for g in way.goals if isinstance(g, Aggregate) for _, t in g.guards)
                }
                if self._merges(way, inner):
                    return way
                if found := self._merging(way.goals, inner, seen):
                    return found
        return None

    def _merges(self, way: Derivation, amounts: set[str]) -> bool:
        goals = self._keys.named(way.goals)
        loose = self._keys.loose(goals, variables_in(way.head.args))
        atoms = [goal for goal in goals if isinstance(goal, Atom) and not goal.negations]
        lost = [atom for atom in atoms if not loose.isdisjoint(variables_in(atom.args))]
        if any(self._keys.is_table(atom) and atom not in lost for atom in atoms):
            return False  # it keeps one row, for which it looks the amount up
        sources = [atom for atom in atoms if not amounts.isdisjoint(variables_in(atom.args))]
        return any(atom in lost and self._alone_gives(atom, amounts, sources, lost) for atom in sources)

    # Two elements

    def _collide(self, a: _Summand, b: _Summand, is_positive: bool) -> bool:
        """Whether two elements can give one tuple for two different things."""
        if a.entry.parsed is b.entry.parsed and _tuple_end(a) == _tuple_end(b):
            return False  # the alternatives of a pool
        ways = [Derivation(each.entry, Atom(""), (*each.goals, *each.outer)) for each in (a, b)]
        scopes = [self._types.scope(way.goals, {}) for way in ways]
        if not all(self._may_match(x, y, ways, scopes) for x, y in zip(a.terms, b.terms, strict=True)):
            return False
        (low, high), (other_low, other_high) = map(_bounds, (a.terms[0], b.terms[0]), scopes)
        low, high = max(low, other_low, 0 if is_positive else -inf), min(high, other_high)
        if low > high or low == high == 0 or _is_negated(a.terms[0]) != _is_negated(b.terms[0]):
            return False
        if not _amounts(a) and not _amounts(b):
            if any(type(x) is Constant and x == y for x, y in zip(a.terms[1:], b.terms[1:], strict=True)):
                return False  # one fee under one name, for either reason
        elif not self._origins(a).isdisjoint(self._origins(b)):
            return False  # one amount, for either reason
        return self._keys.hold_together(a.goals, b.goals)

    def _may_match(self, x: Term, y: Term, ways: list[Derivation], scopes: list[Scope]) -> bool:
        if not comparable(self._types.of(x, scopes[0]), self._types.of(y, scopes[1])):
            return False
        (low, high), (other_low, other_high) = map(_bounds, (x, y), scopes)
        if max(low, other_low) > min(high, other_high):
            return False
        if isinstance(x, Constant | Variable | Operation) or isinstance(y, Constant | Variable | Operation):
            return self._keys.may_be_equal(ways[0], x, ways[1], y)
        if (x.name, len(x.args)) != (y.name, len(y.args)):
            return False
        return all(self._may_match(p, q, ways, scopes) for p, q in zip(x.args, y.args, strict=True))

    def _origins(self, summand: _Summand) -> set[object]:
        """The weight, with each of its variables replaced by a place that the value is read from."""
        weight = summand.terms[0]
        form = spell(mapped(weight, Variable, lambda _: Variable("_")))
        found: set[object] = set()
        for variable in map(Variable, _amounts(summand)):
            for atom in binders(variable, summand.goals):
                at = atom.args.index(variable)
                constants = [arg for arg in atom.args if isinstance(arg, Constant)]
                found.add((form, atom.name, at, *constants))
                if not constants or (self._keys.is_table(atom) and atom.args[0] not in constants):
                    found.update((form, held.place) for held in self._supplies.of_argument(atom, at).inputs)
        return found

    def _refuse_collision(self, earlier: _Summand, later: _Summand) -> None:
        taken = {term.value for term in (*earlier.terms, *later.terms) if isinstance(term, Constant)}
        used = [node.name for node in descend(earlier.goals) if isinstance(node, Atom)]
        names = [node.name for node in descend(later.goals) if isinstance(node, Atom)]
        members = [
            node.value[0]
            for node in descend(later.goals)
            if type(node) is Constant and type(node.value) is tuple
        ]
        tag = next(
            name for name in _tags([*(n for n in names if n not in used), *members]) if (name,) not in taken
        )
        end = _tuple_end(later)
        fix = fix_of(end and (end.after(f",{tag}"),))
        there, span = earlier.entry.span(earlier.terms[0]), later.entry.span(later.terms[0])
        where = (
            "an earlier one"
            if (there.file, there.line) == (span.file, span.line)
            else f"the one at {there.file}:{there.line}"
        )
        message = f"this tuple can be the same as {where}, so equal amounts would count once"
        advice = with_line("give it a name of its own", fix)
        self._problems.error("sum-key", message, span, advice, fix)


def _is_row(held: ValueType) -> bool:
    return held.copied and held.place is not None and held.place.column == ""


def _is_id(held: ValueType) -> bool:
    """A row's number, or a column that is named as an id is."""
    return _is_row(held) or bool(held.copied and held.place and _AN_ID.fullmatch(held.place.column or ""))


def _tags(names: list[str]) -> Iterator[str]:
    yield from (name for name in names if name[0].isalpha())
    yield from (f"part_{number}" for number in count(2))


def _amounts(summand: _Summand) -> set[str]:
    """The variables from which the weight is computed, other than those that are fixed."""
    return _computed_from(variables_in(summand.terms[:1]), summand.goals) - summand.fixed


def _computed_from(names: Iterable[str], goals: Sequence[Literal]) -> set[str]:
    found = set(names)
    equations = [goal for goal in goals if isinstance(goal, Comparison) and goal.ops == ("=",)]
    for goal in equations * len(equations[:_MOST_PAIRED]):
        if any(isinstance(term, Variable) and term.name in found for term in goal.terms):
            found.update(variables_in(goal.terms))
    return found


def _bounds(weight: Term, scope: Scope) -> tuple[Any, Any]:
    """As far as the declared ranges of inputs tell."""
    if not (form := linear_form(weight)):
        return -inf, inf
    low = high = form[1]
    for name, factor in (pair for pair in form[0].items() if pair[1]):
        held = scope.get(name)
        declared = held.place.type if held and held.place and held.copied else None
        if declared is None:
            return -inf, inf
        ends = (declared.low, -inf), (declared.high, inf)
        least, most = sorted(
            factor * (end if cell is None else declared.as_number(cell)) for cell, end in ends
        )
        low, high = low + least, high + most
    return low, high


def _is_negated(weight: Term) -> bool:
    if isinstance(weight, Constant):
        return not isinstance(weight.value, str | tuple) and weight.value < 0
    return isinstance(weight, Operation) and weight.op == "neg"


def _tuple_end(summand: _Summand) -> Extent | None:
    """The last token of the tuple, and any brackets that close after it."""
    entry = summand.entry
    terms = (*summand.terms, *filter(None, [summand.priority]))
    written = slots_of(list(descend(shape for term in terms if (shape := shape_of(entry, term)))))
    if not written:
        return None
    start, end = entry.parsed.places()[max(written) - 1]
    closing = re.compile(r"(\s*[)|])*").match(entry.parsed.code.text, end)
    return Extent(entry.parsed, start, closing.end() if closing else end)
