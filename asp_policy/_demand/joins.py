"""Writes a planned body as nested Python loops over tuples.

In the code, `q` is the query's `Scope`. Several values make a tuple, and one stands for itself.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from itertools import count, cycle
from typing import Literal, NamedTuple, TypeAlias

from asp_policy._backends.python import Function
from asp_policy._demand import operations
from asp_policy._demand.planning import Planner, Step, is_known
from asp_policy._model.builtins import BUILTINS, builtin_for
from asp_policy._model.calendar import zone_number
from asp_policy._model.clauses import (
    Between,
    Body,
    Forall,
    Test,
    Total,
    assigned_side,
    linear_form,
    variables,
)
from asp_policy._model.model import Model
from asp_policy._model.tables import Positions
from asp_policy._syntax.tree import Atom, Compound, Constant, Operation, Signature, Term, Variable

# Comparisons that no rule can write. They hold where a rule's own would be a fault.
UNDEFINED, MISORDERED = "#undefined", "#misordered"

_MOST_LOOPS = 16  # Python allows 20 in statements, and any number in a comprehension
_MOST_LEVELS = 80
_IS_DUE = cycle([False] * 1023 + [True]).__next__


class Source(NamedTuple):
    """An expression for the atoms that have some known arguments."""

    text: str
    rest: Positions | None  # what each item holds, or None if it is a whole row
    is_single: bool = False  # there is at most one
    is_call: bool = False


# Given an expression for the key, and whether the atoms are only gone through, once.
Sources: TypeAlias = Callable[[Signature, Positions, str, bool], Source]


class _Line(NamedTuple):
    kind: Literal["for", "single", "let", "if"]
    text: str
    name: str = ""

    @property
    def statement(self) -> str:
        return f"{self.name} = {self.text}" if self.kind == "let" else f"{self.clause}:"

    @property
    def clause(self) -> str:
        items = f"[{self.text}]" if self.kind == "let" else self.text
        return f"if {self.text}" if self.kind == "if" else f"for {self.name} in {items}"


def packed(parts: Sequence[str]) -> str:
    return parts[0] if len(parts) == 1 else f"({','.join(parts)})"


class Join:
    """The `for` and `if` clauses that bind a body's variables."""

    def __init__(self, code: Function, model: Model, planner: Planner, sources: Sources) -> None:
        self.names: dict[str, str] = {}  # the code's, for each variable that is bound
        self._lines: list[_Line] = []
        self._code, self._model, self._planner, self._sources = code, model, planner, sources
        self._serial = count()
        self._is_repeated = False  # what is added next runs many times

    def write(self, result: str, lines: Callable[[str], Iterable[str]]) -> None:
        """Adds the loops, and inside them the lines that deal with each value of the expression `result`."""
        nest, depth = self._lines, 0
        if sum(line.kind in ("for", "single") for line in nest) > _MOST_LOOPS or len(nest) > _MOST_LEVELS:
            nest, result = [_Line("for", f"({result} {self._comprehension()})", "r")], "r"
        for line in nest:
            self._code.add(" " * depth + line.statement)
            depth += line.kind != "let"
        self._code.add(*(" " * depth + line for line in lines(result)))

    def _comprehension(self) -> str:
        return " ".join(["for w in [0]", *(line.clause for line in self._lines)])

    def _each(self, items: str, is_single: bool = False) -> str:
        self._lines.append(_Line("single" if is_single else "for", items, name := f"v{next(self._serial)}"))
        if not is_single:
            self._require(f"not {self._code.constant(_IS_DUE)}() or q.check(out)")
            self._is_repeated = True
        return name

    def _let(self, value: str) -> str:
        if value.isalnum():
            return value
        self._lines.append(_Line("let", value, name := f"v{next(self._serial)}"))
        return name

    def _hoisted(self, call: str, key: str) -> str:
        """A call is made before the loops that its key does not depend on."""
        bound = max((at for at, line in enumerate(self._lines) if line.name == key), default=-1)
        loops = (at for at, line in enumerate(self._lines) if at > bound and line.kind == "for")
        if (first := next(loops, None)) is None:
            return call
        self._lines.insert(first, _Line("let", call, name := f"v{next(self._serial)}"))
        return name

    def _require(self, condition: str) -> None:
        self._lines.append(_Line("if", condition))

    def _call(self, function: object, *args: str) -> str:
        return f"{self._code.constant(function)}({','.join(args)})"

    def _inner(self, body: Body) -> Join:
        inner = copy(self)
        inner.names, inner._lines = dict(self.names), []
        inner.add(self._planner.plan(body, self.names).steps)
        return inner

    def _exists(self) -> str:
        return self._call(any, f"1 {self._comprehension()}")

    # Terms

    def value(self, term: Term) -> str:
        if isinstance(term, Variable):
            return self.names[term.name]
        if isinstance(term, Constant):
            return self._code.constant(term.value)
        args = [self.value(arg) for arg in term.args]
        if isinstance(term, Compound):
            return self._call(operations.compound, self._code.constant(term.name), *args)
        builtin = builtin_for(term)
        if builtin.name == "**" and self._model.annotated:
            builtin = BUILTINS["#whole power"]
        return self._call(operations.applier(builtin, zone_number(self._model.timezone or "")), *args)

    def match(self, pattern: Term, value: str) -> None:
        if is_known(pattern, self.names.keys()):
            self._require(f"{value} == {self.value(pattern)}")
        elif isinstance(pattern, Compound):
            value, name = self._let(value), self._code.constant(pattern.name)
            is_tuple = f"type({value}) is {self._code.constant(tuple)}"
            self._require(f"{is_tuple} and len({value}) == {len(pattern.args) + 1} and {value}[0] == {name}")
            for at, arg in enumerate(pattern.args, 1):
                self.match(arg, f"{value}[{at}]")
        elif isinstance(pattern, Variable) and pattern.name != "_":
            self.names[pattern.name] = self._let(value)

    def values(self, terms: Iterable[Term]) -> str:
        return packed([self.value(term) for term in terms])

    def match_all(self, patterns: Sequence[Term], values: str) -> None:
        for at, pattern in enumerate(patterns):
            self.match(pattern, values if len(patterns) == 1 else f"{values}[{at}]")

    # Goals

    def add(self, steps: Iterable[Step]) -> None:
        for goal, positions in steps:
            if isinstance(goal, Atom):
                self._atom(goal, positions)
            elif isinstance(goal, Test):
                self._test(goal)
            elif isinstance(goal, Between):
                ends = self.value(goal.low), self.value(goal.high)
                if known := self.names.get(goal.variable.name):
                    self._require(self._call(operations.is_between, known, *ends))
                else:
                    self.names[goal.variable.name] = self._each(self._call(operations.between, *ends))
            elif isinstance(goal, Forall):
                counterexample = self._inner(goal.condition)
                counterexample._require(f"not {counterexample._inner(goal.then)._exists()}")
                self._require(f"not {counterexample._exists()}")
            else:
                self._total(goal)

    def _atom(self, atom: Atom, positions: Positions) -> None:
        key = self._let(self.values(atom.args[at] for at in positions)) if positions else "()"
        others = [at for at in range(len(atom.args)) if at not in positions]
        patterns = [atom.args[at] for at in others]
        is_test = self.names.keys() >= set(variables(patterns))
        text, rest, is_single, is_call = self._sources(
            atom.signature, positions, key, not (is_test or self._is_repeated)
        )
        if is_call and positions:
            text = self._hoisted(text, key)
        if all(pattern == Variable("_") for pattern in patterns):
            found = text
        elif rest is not None and all(is_known(pattern, self.names.keys()) for pattern in patterns):
            found = f"{self.values(patterns)} in {text}"
        else:
            join = self._inner(()) if is_test else self
            item = join._each(text, is_single)
            for place, at in enumerate(others):
                is_whole = rest is not None and len(others) == 1
                join.match(atom.args[at], item if is_whole else f"{item}[{at if rest is None else place}]")
            if not is_test:
                return
            found = join._exists()
        self._require(f"not {found}" if atom.negations == 1 else found)

    def _test(self, test: Test) -> None:
        bound = self.names.keys()
        if not bound >= set(variables((test.left, test.right))):
            sides = assigned_side(test, bound)
            assert sides is not None
            value = self._let(self.value(sides[1]))
            if isinstance(sides[1], Operation):
                self._require(f"{value} is not None")
            (self._solve if isinstance(sides[0], Operation) else self.match)(sides[0], value)
            return
        left, right = self.value(test.left), self.value(test.right)
        if test.op == UNDEFINED:
            self._require(f"{self._let(left)} is None")
        elif test.op in ("=", "!=") and Operation not in (type(test.left), type(test.right)):
            self._require(f"{left} {'==' if test.op == '=' else '!='} {right}")
        else:
            holds = operations.is_faulty_order if test.op == MISORDERED else operations.comparer(test.op)
            self._require(self._call(holds, left, right))

    def _solve(self, pattern: Term, value: str) -> None:
        [name], form = variables([pattern]), linear_form(pattern)
        assert form is not None and isinstance(pattern, Operation)
        if (pattern.op, pattern.args) == ("neg", (Variable(name),)):
            self.names[name] = self._let(self._call(operations.applier(BUILTINS["neg"], 0), value))
            self._require(f"{self.names[name]} is not None")
        else:
            solved = operations.solver(form[0][name], form[1], pattern.exact)
            self.names[name] = self._each(self._call(solved, value))

    def _total(self, total: Total) -> None:
        sets = []
        for terms, condition in total.elements:
            if terms or total.function == "count":
                inner = self._inner(condition)
                sets.append(
                    f"{{({''.join(inner.value(term) + ',' for term in terms)}) {inner._comprehension()}}}"
                )
        value = self._let(self._call(operations.TOTALS[total.function], "|".join(sets) or "()"))
        for op, term in total.guards:
            if op == "=" and not is_known(term, self.names.keys()):
                self.match(term, value)
        tests = [self._call(operations.comparer(op), value, self.value(term)) for op, term in total.guards]
        holds = " and ".join(tests) or "True"
        self._require(f"not ({holds})" if total.negations == 1 else holds)
