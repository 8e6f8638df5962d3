"""A claim in plain words, for a reader who knows the policy's names and not its notation."""

from __future__ import annotations

from asp_policy._english.words import spaced
from asp_policy._model.formula import All, Compare, Formula, HasValue, Reference, Some
from asp_policy._model.model import NULL, NUMERIC, Declaration, Model, Type
from asp_policy._model.values import show_value
from asp_policy._syntax.spelling import show_exactly
from asp_policy._syntax.tree import Symbol

_AMOUNTS = {"=": "", "!=": "not ", "<": "less than ", "<=": "at most ", ">": "more than ", ">=": "at least "}
_TIMES = _AMOUNTS | {"<": "before ", "<=": "no later than ", ">": "after ", ">=": "no earlier than "}


def claim_words(formula: Formula, model: Model, labels: dict[str, str], nested: bool = False) -> str:
    """`labels` has the words for each name that is not to be called by its own."""
    if isinstance(formula, All | Some):
        parts = (claim_words(part, model, labels, True) for part in formula.parts)
        text = (" and " if isinstance(formula, All) else " or ").join(parts)
        return f"({text})" if nested else text
    name = formula.left.name if isinstance(formula, Compare) else formula.name
    item = model.inputs.get(name) or model.outputs[name]
    label = labels.get(name) or spaced(name)
    if isinstance(formula, Compare):
        right = formula.right
        relation = (_TIMES if item.type.kind in ("date", "datetime") else _AMOUNTS)[formula.op]
        if isinstance(right, Reference):
            return f"{label} is {relation}{labels.get(right.name) or spaced(right.name)}"
        return f"{label} is {relation}{_value(item.type, right)}"
    if isinstance(formula, HasValue):
        if not (formula.negated or item.type.optional or name in model.outputs):
            return f"{label} is what it is in this case"
        return f"{label} has {'no' if formula.negated else 'a'} value"
    if formula.args:
        verb = "does not include" if formula.negated else "includes"
        return f"{label} {verb} {_arguments(item, formula.args)}"
    text = labels.get(name) or item.text or label
    if text.endswith("?"):
        return f"the answer to “{text}” is {'no' if formula.negated else 'yes'}"
    return f"“{text.rstrip('.')}” is {'false' if formula.negated else 'true'}"


def _arguments(item: Declaration, args: tuple[Symbol, ...]) -> str:
    if not item.type.columns:
        return ", ".join(_value(item.type.member_type, arg) for arg in args)
    columns = [("row", Type("int")), *item.type.columns][-len(args) :]
    cells = (f"{spaced(name)} {_value(kind, arg)}" for (name, kind), arg in zip(columns, args, strict=True))
    return f"[{', '.join(cells)}]"


def _value(declared: Type, value: Symbol) -> str:
    if isinstance(value, tuple):
        inner = ", ".join(_value(Type("int"), part) for part in value[1:])
        return "none" if value == NULL else spaced(str(value[0])) + f"({inner})" * bool(inner)
    if isinstance(value, str):
        return show_value(Type("string"), value)
    if declared.kind in ("date", "datetime") or (declared.kind in NUMERIC and declared.currency):
        return f"{show_value(declared, declared.as_cell(value))} {declared.currency or ''}".rstrip()
    return show_exactly(value)
