"""Warns where seconds meet days. Both are just numbers to a rule, so nothing else would."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from asp_policy._errors import Diagnostic
from asp_policy._language.model import Declaration
from asp_policy._language.syntax import Atom, Comparison, Constant, Operation, Statement, Term, Variable


def mixed_clocks(statement: Statement, inputs: Mapping[str, Declaration]) -> Iterator[Diagnostic]:
    kinds: dict[Term, str] = {}
    for literal in statement.body:
        if isinstance(literal, Atom) and literal.name in inputs:
            declared = inputs[literal.name].type
            columns = [declared, *(kind for _, kind in declared.columns)]
            kinds.update(
                (arg, kind.kind)
                for arg, kind in zip(literal.args, columns, strict=False)
                if isinstance(arg, Variable)
            )
    if "datetime" not in kinds.values():
        return

    def clocks(term: Term) -> set[str]:
        if isinstance(term, Constant):  # a `@date` has become its number by now
            return (
                {"date"} if "@date" in statement.span.text and term.value not in range(-999, 1000) else set()
            )
        if isinstance(term, Operation) and (term.op in ("+", "-") or term.op.startswith("@")):
            return set().union(*map(clocks, term.args), ["date"] if term.op.startswith("@") else [])
        return {kinds[term]} if term in kinds else set()

    groups = [literal.terms for literal in statement.body if isinstance(literal, Comparison)]
    groups += [(arg,) for arg in statement.head.args] if isinstance(statement.head, Atom) else []
    if any(set().union(*map(clocks, terms)) >= {"date", "datetime"} for terms in groups):
        yield Diagnostic(
            "mixed-units",
            "this rule mixes a datetime, which is in seconds, with a date, which is in days",
            statement.span,
            "divide the datetime by 86400 to get its day in UTC",
            "warning",
        )
