"""A policy with known facts, as text for clingo's own grounder, gringo, which runs in a child process.

Every predicate is renamed, so that those which are added here can clash with none.
"""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from time import monotonic
from typing import Any, NamedTuple

from asp_policy._backends.child import QueryChild
from asp_policy._backends.clingo_session import Message, Session
from asp_policy._base.limits import Budget, collector_paused
from asp_policy._model.formula import All, Compare, Formula, HasValue, Reference, Some
from asp_policy._model.model import NULL, NUMERIC, Declaration, Model, Type, presence
from asp_policy._model.rewriting import mapped, renamed
from asp_policy._model.value_analysis import LARGEST, Domain, Rows, Unproved, domain_of
from asp_policy._syntax.source import STRING
from asp_policy._syntax.spelling import show, spell_statement
from asp_policy._syntax.tree import Constant, Cost, Signature, Statement, Symbol

Args = tuple[Symbol, ...]

_LONG = 10_000  # characters in a model
_TOKEN = re.compile(rf"({STRING}|-?[#_'a-z][\w']*\(?|-?\(\)?|,?\))", re.ASCII)


class Found(NamedTuple):
    is_optimal: bool
    cost: tuple[int, ...]
    atoms: dict[str, list[Args]]  # by output
    empty: set[str]  # the scalar outputs that have no value


class ClingoProgram:
    def __init__(self, model: Model, facts: Rows, rules: Iterable[Statement], budget: Budget) -> None:
        self._model = model
        self._names: dict[str, int] = {}
        self._serial = count()
        self._lines = ["#show."]
        self._costs: list[str] = []
        self._outputs: dict[str, str] = {}  # by the predicate that is shown
        self.may_fault = False
        for signature, rows in facts.items():
            budget.check()
            name = self._name(signature)
            pattern = f"{name}({','.join(['%s'] * signature[1])})."
            is_plain = {type(value) for row in rows for value in row} <= {int}
            self._lines += [pattern % (row if is_plain else tuple(map(show, row))) for row in rows]
        for statement in rules:
            budget.check()
            head, body = mapped((statement.head, statement.body), Constant, lambda term: Constant(term.value))
            text = spell_statement(renamed(Statement(head, body, None, statement.span), self._name))
            if isinstance(head, Cost):  # its priority counts even if nothing is ever paid
                self._costs += [text, spell_statement(_free_cost(head, statement))]
            else:
                self._lines.append(text)

    def _name(self, signature: Signature) -> str:
        name = signature[0]
        number = self._names.setdefault(name.removeprefix("-"), len(self._names))
        return f"{'-' * name.startswith('-')}p{number}"

    def _atom(self, signature: Signature, args: Iterable[str] | None = None) -> str:
        return f"{self._name(signature)}({','.join(_variables(signature) if args is None else args)})"

    def add_output(self, declared: Declaration, domains: dict[Signature, tuple[Domain, ...]]) -> None:
        """Shows it, and derives `fault` where its value is not of its type."""
        kind, lines = declared.type, self._lines
        own = f"o{next(self._serial)}"
        for signature in declared.predicates:
            shown = own if len(declared.predicates) > 1 else self._name(signature)
            if shown == own:  # an atom that is also a shown term counts once
                lines.append(f"{own}({','.join(_variables(signature))}) :- {self._atom(signature)}.")
            lines.append(f"#show {shown}/{signature[1]}.")
            self._outputs[shown] = declared.name
        if kind.kind in ("bool", "atoms"):
            return
        [signature] = declared.predicates
        columns = [column for _, column in kind.columns] or [kind.member_type]
        faults = [
            f"{self._atom(signature)}, {test}"
            for at, domain in enumerate(domains.get(signature, ()))
            for test in _outside(columns[at], domain, f"X{at}")
        ]
        if kind.kind not in ("set", "table"):
            faults.append(f"2 {{ {self._atom(signature)} }}")
            lines += [f"{own} :- not {self._atom(signature, '_')}.", f"#show {own}/0."]
            self._outputs[own] = "#" + declared.name
        lines += [f"fault :- {body}." for body in faults]
        self.may_fault |= bool(faults)

    def literal(self, formula: Formula) -> str:
        """A new atom, or its negation, that holds where the formula does."""
        name, negated = f"c{next(self._serial)}", False
        if isinstance(formula, All | Some):
            parts = [self.literal(part) for part in formula.parts]
            bodies = [", ".join(parts)] if isinstance(formula, All) else parts
        elif isinstance(formula, Compare):
            right = formula.right
            other = (
                self._atom((right.name, 1), "Y") if isinstance(right, Reference) else f"Y = {_text(right)}"
            )
            bodies = [f"{self._atom((formula.left.name, 1), 'X')}, {other}, X {formula.op} Y"]
        else:
            model, negated = self._model, formula.negated
            declared = model.outputs.get(formula.name) or model.inputs[formula.name]
            if not isinstance(formula, HasValue):
                args = list(map(_text, formula.args))
                bodies = [self._atom(each, args) for each in declared.predicates if each[1] == len(args)]
            elif declared.type.optional and formula.name in model.inputs:
                bodies = [self._atom(presence(formula.name).signature)]
            else:
                bodies = [self._atom(each) for each in declared.predicates]
        self._lines += [f"{name} :- {body or '#true'}." for body in bodies]
        return "not " * negated + name

    def exists(self, literals: list[str], budget: Budget) -> bool:
        return bool(list(self._run(literals, [], 1, budget)))

    def optima(self, literals: list[str], limit: int, budget: Budget) -> Iterator[Found]:
        """Ever cheaper answer sets and then, unless the limit is 1, that many of the cheapest."""
        return self._run(literals, self._costs, min(limit, 2**31 - 1), budget)

    def consequences(self, literals: list[str], budget: Budget) -> list[Found]:
        """What holds in some answer set, and what in all. Neither, if there is none."""
        return list(self._run(literals, [], None, budget))

    def _run(
        self, literals: list[str], costs: list[str], limit: int | None, budget: Budget
    ) -> Iterator[Found]:
        text = "\n".join([*self._lines, *costs, *(f":- not {literal}." for literal in literals)])
        tokens, skipped, due, kind = _Tokens(), None, 0.0, None
        try:
            for message in budget.shared(_child).answers("run", text, bool(costs), limit):
                kind, _, shown = message
                # Reading each of many long improvements would hold up the search.
                if kind == "better" and len(shown) > _LONG and monotonic() < due:
                    skipped = message
                    continue
                started = monotonic()
                for model in ([skipped] if skipped and kind != "better" else []) + [message] * bool(shown):
                    yield self._found(model, tokens)
                skipped, due = None, monotonic() + 5 * (monotonic() - started)
                if kind == "memory":
                    raise budget.out_of_memory()
        except EOFError:
            if skipped:
                yield self._found(skipped, tokens)
            budget.check()
            raise Unproved("clingo's process ended") from None
        finally:
            if kind != "end":  # or its next words would be taken for the answer to another question
                budget.release(_child)

    @collector_paused()
    def _found(self, message: Message, tokens: _Tokens) -> Found:
        kind, cost, shown = message
        parts = _TOKEN.split(shown)
        parts[1::2] = map(tokens.__getitem__, parts[1::2])
        atoms = defaultdict(list)
        for atom in _DECODER.decode("".join(parts))[1:]:
            atoms[self._outputs[atom[0]]].append(atom[1:])
        return Found(kind == "optimal", tuple(cost), atoms, {name[1:] for name in atoms if name[0] == "#"})


def _child(budget: Budget) -> QueryChild:
    return QueryChild(Session, budget)


class _Tokens(dict[str, str]):
    """Turns clingo's terms into JSON, which is read many times faster than by any parser in Python."""

    def __missing__(self, token: str) -> str:
        name = token.rstrip("()")
        if token[0] == '"':
            text = token
        elif token in (")", ",)"):
            text = "]}"
        else:
            text = f'{{"":["{name}"' + ("," if token[-1] == "(" else "]}")
        self[token] = text
        return text


def _term(wrapped: dict[str, list[Any]]) -> tuple[Any, ...]:
    return tuple(wrapped[""])


_DECODER = json.JSONDecoder(object_hook=_term)


def _free_cost(cost: Cost, statement: Statement) -> Statement:
    return Statement(Cost(Constant(0), cost.priority, ()), (), None, statement.span)


def _variables(signature: Signature) -> list[str]:
    return [f"X{at}" for at in range(signature[1])]


def _text(symbol: Symbol) -> str:
    domain_of([symbol])  # which refuses one that clingo would misread
    return show(symbol)


def _outside(declared: Type, domain: Domain, variable: str) -> list[str]:
    """Tests for the values of the domain that are not of the type."""
    members = ("true", "false") if declared.kind == "bool" else declared.members
    allowed = {declared.symbol(member) for member in members} | ({NULL} if declared.optional else set())
    strays = [s for s in domain.symbols - allowed if not (declared.kind == "string" and type(s) is str)]
    if domain.compounds or (domain.has_numbers and declared.kind not in NUMERIC):
        raise Unproved("an output that may be of another type")
    tests = sorted(f"{variable} = {show(symbol)}" for symbol in strays)
    if domain.has_numbers and declared.low is not None and domain.low < declared.as_number(declared.low):
        tests.append(f"{variable} < {min(-(-declared.as_number(declared.low) // 1), LARGEST + 1)}")
    if domain.has_numbers and declared.high is not None and domain.high > declared.as_number(declared.high):
        tests.append(
            f"{max(declared.as_number(declared.high) // 1, -LARGEST - 1)} < {variable}, {variable} < a"
        )
    return tests
