"""The outputs of a file with no annotations: what clingo would show."""

from __future__ import annotations

from asp_policy._errors import Span
from asp_policy._language.model import Declaration, Type
from asp_policy._language.syntax import Atom, Compound, Constant, Operation, Signature, Term


def shown_atom(term: Term) -> Atom | None:
    """The private atom that stands for a shown term, if the term is shaped like an atom."""
    sign = ""
    if isinstance(term, Operation) and term.op == "neg":
        term, sign = term.args[0], "-"
    if isinstance(term, Compound) and term.name:
        return Atom(f"#{sign}{term.name}", term.args)
    if isinstance(term, Constant) and isinstance(term.value, tuple) and not term.value[0].startswith("#"):
        return Atom(f"#{sign}{term.value[0]}")
    return None


def shown_outputs(shown: dict[Signature, Span]) -> dict[str, Declaration]:
    by_name: dict[str, list[Signature]] = {}
    for signature in shown:
        by_name.setdefault(signature[0].removeprefix("#"), []).append(signature)
    flag, atoms = Type("bool"), Type("atoms")
    return {
        name: Declaration(
            name,
            atoms if any(arity for _, arity in signatures) else flag,
            tuple(signatures),
            span=shown[signatures[0]],
        )
        for name, signatures in by_name.items()
    }
