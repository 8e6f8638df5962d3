"""Reads a claim or a `given` into a formula: its connectives, with every `not` pushed inward."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from asp_policy._errors import Span, error
from asp_policy._language.formula import All, Formula, Holds, Some
from asp_policy._language.model import Model
from asp_policy._limits import MAX_CLAIM_CHARS, MAX_NESTING

if TYPE_CHECKING:
    from asp_policy._language.claim_conditions import Conditions

_CONNECTIVES = ("implication", "disjunction", "conjunction")


class _Part(NamedTuple):
    formula: Formula
    depth: int  # of `All` and `Some`


def parse_claim(text: str, model: Model, *, inputs_only: bool = False) -> Formula:
    """Resolves a claim against a policy. `inputs_only` is for `given`."""
    file, what = ("given", "`given`") if inputs_only else ("claim", "the claim")
    if not isinstance(text, str):
        raise error("bad-claim", f"{what} must be text, not a value of the type `{type(text).__name__}`")
    if len(text) > MAX_CLAIM_CHARS:
        raise error("too-large", f"{what} is too long: the limit is {MAX_CLAIM_CHARS:,} characters")
    words = text.split(maxsplit=2)
    if not words:
        raise error("bad-claim", f"{what} is empty")

    # Most claims are one name, and loading the grammar would be a large part of a short run.
    if words[:-1] in ([], ["not"]):
        declaration = model.inputs.get(words[-1]) or (None if inputs_only else model.outputs.get(words[-1]))
        if declaration and declaration.type.kind == "bool":
            return Holds(declaration.name, negated=len(words) == 2)

    from asp_policy._language.claim_conditions import Conditions
    from asp_policy._language.claim_syntax import parse_tree

    whole = _resolve(parse_tree(text, file), Conditions(text, file, model, inputs_only))
    if whole.depth > MAX_NESTING:
        message = f"`and`, `or` and `implies` are nested more than {MAX_NESTING} deep"
        raise error("too-deep", message, Span(file, 1))
    return whole.formula


def _resolve(tree: Any, conditions: Conditions) -> _Part:
    """Walks the tree with a stack of its own, since each pair of brackets can add four levels to it."""
    done: list[_Part] = []
    pending = [(tree, False, False)]
    while pending:
        node, negated, parts_done = pending.pop()
        count = len(node.children)
        if node.data == "negation":
            pending.append((node.children[-1], negated ^ (count % 2 == 0), False))
        elif node.data not in _CONNECTIVES:
            formula = conditions.resolve(node, negated)
            done.append(_Part(formula, _depth(formula)))
        elif parts_done:
            done[-count:] = [_join(All if (node.data == "conjunction") != negated else Some, done[-count:])]
        else:
            pending.append((node, negated, True))
            # `a implies b implies c` groups to the right, so it is `not a or not b or c`.
            for position in reversed(range(count)):
                premise = node.data == "implication" and position < count - 1
                pending.append((node.children[position], negated ^ premise, False))
    return done[0]


def _join(kind: type[All] | type[Some], parts: list[_Part]) -> _Part:
    formulas: list[Formula] = []
    depth = 0
    for part in parts:
        if isinstance(part.formula, kind):
            formulas += part.formula.parts
            depth = max(depth, part.depth)
        else:
            formulas.append(part.formula)
            depth = max(depth, part.depth + 1)
    return _Part(kind(tuple(formulas)), depth)


def _depth(formula: Formula) -> int:
    return 1 + max(map(_depth, formula.parts)) if isinstance(formula, All | Some) else 0
