"""Terms and literals as clingo spells them, for the notes of proposed cases."""

from __future__ import annotations

from asp_policy._model.symbols import show
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Conditional,
    Constant,
    Element,
    Operation,
    Term,
    Variable,
)

_BINDING = {"..": 0, "^": 1, "?": 2, "&": 3, "+": 4, "-": 4, "*": 5, "/": 5, "\\": 5, "**": 6}
_TIGHTEST = 7


def spell(node: Term | Atom | Comparison | Conditional | Aggregate | Element, binding: int = 0) -> str:
    match node:
        case Constant(value):
            return show(value)
        case Variable(name):
            return name
        case Compound(name, args):
            return f"{name}({','.join(map(spell, args))})"
        case Operation("abs", (arg,)):
            return f"|{spell(arg)}|"
        case Operation("neg" | "~" as op, (arg,)):
            return op.replace("neg", "-") + spell(arg, _TIGHTEST)
        case Operation(op, (left, right)) if op in _BINDING:
            own = _BINDING[op]
            text = (
                f"{spell(left, own + (op == '**'))}{op if op == '..' else f' {op} '}{spell(right, own + 1)}"
            )
            return f"({text})" if own < binding else text
        case Operation(op, args):
            return spell(Compound(op, args))
        case Atom(name, args, negations):
            return "not " * negations + (spell(Compound(name, args)) if args else name)
        case Comparison(terms, ops, negated):
            chain = "".join(f"{op} {spell(term)} " for op, term in zip(("", *ops), terms, strict=False))
            return "not " * negated + (chain.strip() or "#true")
        case Conditional(literal, condition):
            return spell(Element(None, literal, condition))
        case Element(terms, literal, condition):
            parts = [
                ",".join(map(spell, terms or ())),
                spell(literal) if literal else "",
                ", ".join(map(spell, condition)),
            ]
            return " : ".join(filter(None, parts))
        case Aggregate(function, _, guards, negations):
            return (
                "not " * negations
                + f"#{function} {{...}}"
                + ",".join(f" {op} {spell(t)}" for op, t in guards)
            )
