"""Values that may be symbolic: inputs as atoms over variables, arithmetic, and comparisons as literals."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from math import prod
from typing import Any

from asp_policy._base.limits import INFINITY, Exact, within_limit
from asp_policy._circuit.circuit import SMALL_RANGE, Circuit, NeedsValues, Undecidable
from asp_policy._circuit.nodes import FALSE, NUMBERS, TRUE, Linear, Number, nodes_of
from asp_policy._ground.relations import Pick, Relation, Row, Text, Value, is_symbolic
from asp_policy._model.builtins import BUILTINS, Builtin, builtin_for, compute
from asp_policy._model.calendar import zone_number
from asp_policy._model.formula import All, Compare, Formula, HasValue, Reference, Some
from asp_policy._model.model import NULL, Cell, Declaration, Facts, Model, Type
from asp_policy._model.slots import (
    LENGTH,
    SOME_ROW,
    Slot,
    least_value,
    slot_value,
    stands_for_none,
    value_range,
)
from asp_policy._model.symbols import COMPARE, check_size, functor_key, order_key
from asp_policy._model.values import as_symbol
from asp_policy._syntax.tree import INFIMUM, SUPREMUM, Compound, Constant, Operation, Term, Variable

_MOST_CASES = 5000
_ENDS = (INFIMUM, SUPREMUM)
MISORDERED = "compares a number with something that is not one"


_TRUTHS = (("false",), ("true",))


class Undefined(Exception):
    """An operation has no result. The text says why."""


class Terms:
    def __init__(
        self,
        circuit: Circuit,
        strings: dict[str, int],
        unknown: Mapping[Slot, tuple[int, int]] | None = None,
        model: Model | None = None,
    ) -> None:
        """`unknown` holds the inputs that were asked for in vain, each with the range that it can lie in.

        Only `evaluate` needs the model.
        """
        self.circuit = circuit
        self.strings = strings  # the number of each string that a Text has met
        # Literals that say where a result is undefined, and why. `evaluate` adds to them; its caller clears.
        self.undefined_when: list[tuple[int, str]] = []
        self._unknown = unknown or {}
        self._zone = zone_number((model and model.timezone) or "")
        self._is_annotated = bool(model and model.annotated)

    def evaluate(self, term: Term, env: Mapping[str, Value]) -> Value:
        if type(term) is Variable:
            return env[term.name]
        if type(term) is Constant:
            return term.value
        assert isinstance(term, Compound | Operation)
        args = [self.evaluate(arg, env) for arg in term.args]
        if isinstance(term, Operation):
            builtin = builtin_for(term)
            if builtin.name == "**" and self._is_annotated:
                builtin = BUILTINS["#whole power"]
            return self.apply(builtin, args if len(args) == len(builtin.parameters) else [*args, self._zone])
        value = (term.name, *args)
        if any(type(arg) is tuple and len(arg) > 1 for arg in args):
            check_size(value)
        return value

    def apply(self, builtin: Builtin, args: list[Value]) -> Value:
        is_ground = not any(type(arg) is Linear or type(arg) is Text for arg in args)
        if is_ground and (result := compute(builtin, args)) is not None:
            return result
        circuit = self.circuit
        for at, (arg, sort) in enumerate(zip(args, builtin.parameters.values(), strict=True)):
            if sort == "string":
                if type(arg) is not str and type(arg) is not Text:
                    raise Undefined(
                        builtin.fault or f"applies `{builtin.written}` to something that is no string"
                    )
            elif type(arg) not in NUMBERS:
                raise Undefined("does arithmetic on something that is not a number")
            elif sort in ("count", "date"):
                args[at] = self.made_whole(arg, "needs a whole number where it has a fraction")
        if texts := [arg for arg in args if type(arg) is Text]:
            what = f"reads a {builtin.result} from" if builtin.fault else f"applies `{builtin.written}` to"
            self.insist_on(texts, f"{what} an unknown string")
        shaping = args if builtin.fault and not builtin.undefined else [args[at] for at in builtin.known]
        if any(type(arg) is Linear for arg in shaping):
            self.insist_on(shaping, f"gives `{builtin.written}` an unknown where it needs a known number")
        if builtin.fault and (is_ground or builtin.undefined):
            self._undefined_if(TRUE if is_ground else builtin.undefined(circuit, *args), builtin.fault)  # type: ignore[misc]
        return circuit.call(builtin.name, *args)

    def made_whole(self, number: Number, fault: str) -> Number:
        """The same number, in whole nodes. Where it has a fraction, that is a fault."""
        if self.circuit.is_whole(number):
            return number
        self._undefined_if(-self.circuit.wholeness(number), fault)
        return self.circuit.call("#floor", number, 1)

    def _undefined_if(self, literal: int, fault: str) -> None:
        if literal == TRUE:
            raise Undefined(fault)
        if literal != FALSE:
            self.undefined_when.append((literal, fault))

    def compare(self, a: Value, op: str, b: Value) -> int:
        if type(a) is int and type(b) is int:
            return TRUE if COMPARE[op](a, b) else FALSE
        if op in ("=", "!="):
            return self.equal(a, b) if op == "=" else -self.equal(a, b)
        if type(a) is Linear and type(b) is int:  # the commonest test, by a shorter way
            literal = (self.circuit.at_most if op in ("<=", ">") else self.circuit.at_least)(a, b)
            return literal if op[-1] == "=" else -literal
        if op in ("<", ">="):
            return self._less(a, b) if op == "<" else -self._less(a, b)
        return self._less(b, a) if op == ">" else -self._less(b, a)

    def equal(self, a: Value, b: Value) -> int:
        if a == b:
            return TRUE
        kinds = {type(a), type(b)}
        if Pick in kinds:
            pick, other = (a, b) if type(a) is Pick else (b, a)
            if type(other) is not Text and type(other) is not Pick and NULL not in pick.options:
                return int(pick.options.get(other, FALSE))
            cases = pick.options.items()
            return self.circuit.any([self.circuit.all([when, self.equal(v, other)]) for v, when in cases])
        if Linear in kinds:
            return self.circuit.equal(a, b) if kinds <= NUMBERS else FALSE
        if Text in kinds:
            return (
                self.circuit.equal(self.string_number(a), self.string_number(b))
                if kinds <= {Text, str}
                else FALSE
            )
        if kinds == {tuple} and len(a) == len(b) and a[0] == b[0]:
            return self.circuit.all([self.equal(x, y) for x, y in zip(a[1:], b[1:], strict=True)])
        return FALSE

    def matching(self, relation: Relation, args: tuple[Value, ...]) -> Iterator[tuple[Row, int]]:
        """The rows that may have these arguments, each with the literal that says that it has."""
        for rows, loose in relation.lookup(tuple(range(len(args))), args):
            for row in rows:
                self.circuit.budget.check()
                same = self.circuit.all([self.equal(args[at], row.args[at]) for at in loose])
                if same != FALSE:
                    yield row, same

    def string_number(self, value: Text | str) -> Number:
        return value.number if isinstance(value, Text) else self.strings.setdefault(value, len(self.strings))

    def _less(self, a: Value, b: Value) -> int:
        if not (is_symbolic(a) or is_symbolic(b)):
            return TRUE if order_key(a) < order_key(b) else FALSE
        circuit = self.circuit
        kinds = {type(a), type(b)}
        if a == b:
            return FALSE
        if kinds <= NUMBERS:
            return circuit.below(circuit.subtract(a, b), 0)
        if kinds <= {Text, str}:
            self.insist_on([a, b], "orders unknown strings")
        if kinds != {tuple} or functor_key(a) != functor_key(b):
            return TRUE if rank(a) < rank(b) else FALSE
        less = FALSE
        for x, y in zip(a[:0:-1], b[:0:-1], strict=True):
            less = circuit.any([self._less(x, y), circuit.all([self.equal(x, y), less])])
        return less

    # Where a value shapes the ground program

    def ask_for(self, roots: Iterable[int]) -> dict[Slot, int]:
        """Has grounding start again if an input under the roots may be known. Returns the unknown ones."""
        slots = self.circuit.slots_under(roots)
        inputs = {slot: node for slot, node in slots.items() if not slot.name.startswith("#")}
        if untried := tuple(slot for slot in inputs if slot not in self._unknown):
            raise NeedsValues(untried)
        return slots

    def count_of(self, slot: Slot, node: int) -> int:
        low, high = self._unknown.get(slot) or (self.circuit.low[node], self.circuit.high[node])
        return INFINITY if node in self.circuit.real else int(high - low + 1)

    def ask_for_whole(self, name: str) -> None:
        """Has grounding start again if an open set may be known."""
        if Slot(name) not in self._unknown:
            raise NeedsValues((Slot(name),))

    def split_on(self, slots: Mapping[Slot, int]) -> None:
        """Has grounding start again, with a case for each value of these unknowns, if they have few."""
        inputs = {slot: node for slot, node in slots.items() if not slot.name.startswith("#")}
        sizes = [self.count_of(slot, node) for slot, node in inputs.items()]
        if sizes and len(sizes) < 20 and prod(sizes) <= _MOST_CASES:
            raise NeedsValues(tuple(inputs), split=True)

    def insist_on(self, values: Iterable[Value], why: str) -> None:
        slots = self.ask_for(symbolic_nodes(values))
        self.split_on(slots)
        if all(slot in self._unknown and self.count_of(slot, n) <= SMALL_RANGE for slot, n in slots.items()):
            why += f", and the limit of {_MOST_CASES:,} combinations of values was reached"
        raise Undecidable(why, tuple(slots), self.circuit.origin)

    def cases(self, value: Value) -> list[tuple[Value, int]]:
        """Each ground term that a value can be, with the literal that says when."""
        if not is_symbolic(value):
            return [(value, TRUE)]
        if type(value) is tuple:
            found: list[tuple[Value, int]] = [(value[:1], TRUE)]
            for part in value[1:]:
                options = self.cases(part)
                self.circuit.grow(len(found) * len(options))
                found = [((*start, v), self.circuit.all([a, b])) for start, a in found for v, b in options]
            return found
        self.ask_for(symbolic_nodes([value]))
        whole, scale = self.circuit.scaled(value) if type(value) is Linear else (value, 1)
        low, high = self.circuit.bounds(whole) if self.circuit.is_whole(whole) else (0, INFINITY)
        if high - low > SMALL_RANGE:
            self.insist_on([value], "needs each value of an unknown that has too many")
        return [
            (within_limit(Fraction(n, scale)), self.circuit.equal(whole, n)) for n in range(low, high + 1)
        ]

    def has_row(self, table: str, number: int) -> int:
        """That a table has this one of the rows that it is grounded with."""
        if (lengths := self._unknown.get(slot := Slot(LENGTH, table))) is None:
            return TRUE
        return self.circuit.at_least(self.circuit.number(slot, *lengths), number)

    def some_row(self) -> int:
        return self.circuit.flag(self.circuit.new_slot(SOME_ROW))

    def renewed(self, value: Value, name: str = SOME_ROW, owner: object = None) -> Value:
        """A value of the same kind and range, tied to nothing."""
        circuit = self.circuit
        if type(value) is Linear:
            return circuit.number_like(value, circuit.new_slot(name, owner), *circuit.bounds(value))
        if type(value) is Text:
            return Text(circuit.number(circuit.new_slot(name, owner), 0))
        if type(value) is Pick:
            index = circuit.number(circuit.new_slot(name, owner), 0, len(value.options) - 1)
            options = (self.renewed(option, name, owner) for option in value.options)
            return Pick({option: circuit.equal(index, at) for at, option in enumerate(options)})
        return tuple([self.renewed(part, name, owner) for part in value]) if type(value) is tuple else value


def is_misordered(a: Value, b: Value) -> bool:
    """Whether a number is set against something else. clingo would order the two, but that means nothing."""
    return (type(a) in NUMBERS) != (type(b) in NUMBERS) and a not in _ENDS and b not in _ENDS


def rank(value: Value) -> tuple[object, ...]:
    """Orders values as far as their kinds and functors do."""
    if type(value) in NUMBERS or type(value) in (Text, str):
        return (1,) if type(value) in NUMBERS else (3,)
    return functor_key(value) if len(value) > 1 else order_key(value)


def symbolic_nodes(values: Iterable[Value]) -> list[int]:
    nodes = []
    for value in values:
        if type(value) is Linear or type(value) is Text:
            nodes += nodes_of(value.number if isinstance(value, Text) else value)
        elif type(value) is Pick:
            nodes += [*map(abs, value.options.values()), *symbolic_nodes(value.options)]
        elif type(value) is tuple:
            nodes += symbolic_nodes(value)
    return nodes


def input_rows(terms: Terms, name: str, declared: Type, fixed: Facts, case: Mapping[Slot, Cell]) -> list[Row]:
    """The atoms of one input. What `fixed` or `case` holds is a constant in them, and the rest variables."""

    def cell(slot: Slot, kind: Type, known: Any) -> Value:
        known = case.get(slot, known) if case else known
        return variable(terms, slot, kind) if known is None else as_symbol(kind, known)

    if declared.kind == "table":
        rows = fixed.get(name)
        if rows is None:
            kinds = [Type("int", 1), *(kind for _, kind in declared.columns)]
            return [
                Row(
                    tuple(variable(terms, terms.circuit.new_slot(SOME_ROW), kind) for kind in kinds),
                    TRUE,
                    True,
                )
            ]
        assert isinstance(rows, tuple)
        found = []
        for index, row in enumerate(rows):
            terms.circuit.grow(3)
            cells = [
                cell(Slot(name, (index, at)), declared.columns[at][1], known) for at, known in enumerate(row)
            ]
            found.append(Row((index + 1, *cells), terms.has_row(name, index + 1)))
        return found
    if declared.kind in ("bool", "set") and not declared.optional:
        slots = {(declared.symbol(m),): Slot(name, m) for m in declared.members} or {(): Slot(name)}  # type: ignore[dict-item]
        flags = {args: cell(slot, Type("bool"), slot_value(fixed, slot)) for args, slot in slots.items()}
        literals = {args: terms.equal(flag, _TRUTHS[1]) for args, flag in flags.items()}
        return [Row(args, literal) for args, literal in literals.items() if literal != FALSE]
    value = cell(Slot(name), declared, slot_value(fixed, Slot(name)))
    options = value.options if isinstance(value, Pick) else {value: TRUE}
    # An optional bool that is false has a row too. No rule can read it, but it tells a claim false from none.
    return [
        Row(() if declared.kind == "bool" and option == _TRUTHS[1] else (option,), literal)
        for option, literal in options.items()
        if option != NULL
    ]


def open_set_rows(
    terms: Terms, declared: Declaration, is_ranged: bool, fixed: Facts, case: Mapping[Slot, Cell]
) -> list[Row]:
    """As `input_rows`. Unless the rules range over the set, only its named members need an atom."""
    name, kind, circuit = declared.name, declared.type.member_type, terms.circuit
    value = fixed.get(name)
    if isinstance(value, frozenset):
        circuit.grow(3 * len(value))
        return [Row((member,), TRUE) for member in sorted(value)]
    if isinstance(value, tuple):
        cells = {Slot(name, (at, 0)): cell for at, (cell,) in enumerate(value)}
        members = [case.get(slot, cell) for slot, cell in cells.items()]
        values = [variable(terms, s, kind) if m is None else m for s, m in zip(cells, members, strict=True)]
        return [Row((member,), TRUE) for member in dict.fromkeys(values)]
    slots = [Slot(name, member) for member in declared.named]
    rows = [Row((s.part,), (TRUE if case[s] else FALSE) if s in case else circuit.flag(s)) for s in slots]
    if is_ranged:
        terms.ask_for_whole(name)
        rows.append(Row((variable(terms, circuit.new_slot(SOME_ROW), kind),), TRUE, True))
    return rows


def variable(terms: Terms, slot: Slot, declared: Type) -> Value:
    circuit = terms.circuit
    if declared.kind == "bool" and not declared.optional:
        return Pick({_TRUTHS[0]: -circuit.flag(slot), _TRUTHS[1]: circuit.flag(slot)})
    number = circuit.number(slot, *value_range(declared), real=declared.kind == "rational")
    present = has_value(circuit, number, declared)
    absent = {NULL: -present} if declared.optional else {}
    if declared.kind in ("bool", "enum"):
        symbols = [declared.symbol(member) for member in declared.members] or _TRUTHS
        return Pick({symbol: circuit.equal(number, at) for at, symbol in enumerate(symbols)} | absent)
    if declared.optional and declared.kind != "string" and declared.low is None:
        number = circuit.when(present, number)  # the number for none is so large that its powers meet a limit
    if declared.scale:
        number = circuit.weighted([(declared.as_number(1), number)])
    value = Text(number) if declared.kind == "string" else number
    return Pick({value: present} | absent) if absent else value


def has_value(circuit: Circuit, number: Number, declared: Type) -> int:
    """The literal that says that a slot's variable does not stand for none."""
    return circuit.at_least(number, least_value(declared)) if declared.optional else TRUE


def is_value(circuit: Circuit, node: int, declared: Type, number: Exact) -> int:
    """That a slot's variable stands for the same as a number. Many fractions may stand for none."""
    if stands_for_none(declared, number):
        return -has_value(circuit, circuit.value(node), declared)
    return circuit.is_set_to(node, number)


def claim_literal(formula: Formula, rows: Mapping[str, list[Row]], terms: Terms) -> int:
    circuit = terms.circuit
    circuit.budget.check()
    if isinstance(formula, All | Some):
        parts = [claim_literal(part, rows, terms) for part in formula.parts]
        return circuit.all(parts) if isinstance(formula, All) else circuit.any(parts)
    if isinstance(formula, Compare):
        right = formula.right
        others = (
            [(row.args[0], row.literal) for row in rows[right.name]]
            if isinstance(right, Reference)
            else [(right, TRUE)]
        )
        cases = []
        for row in rows[formula.left.name]:
            a, when = row.args[0], row.literal
            circuit.budget.check()
            cases += [circuit.all([when, also, terms.compare(a, formula.op, b)]) for b, also in others]
        return circuit.any(cases)
    if isinstance(formula, HasValue):
        found = [row.literal for row in rows[formula.name]]
    else:
        found = [_is_atom(row, formula.args, terms) for row in rows[formula.name]]
    return -circuit.any(found) if formula.negated else circuit.any(found)


def _is_atom(row: Row, args: tuple[Value, ...], terms: Terms) -> int:
    if len(row.args) != len(args):
        return FALSE
    own, extra = (terms.renewed(row.args), terms.some_row()) if row.many else (row.args, TRUE)
    return terms.circuit.all([row.literal, extra, *map(terms.equal, own, args)])
