"""Words a define or a path of srg-lang as it is written, since its statements are cut into parts."""

from __future__ import annotations

from asp_policy._english.words import Line, Reading, name, value
from asp_policy._syntax.srg_tree import Define, Expression, Graph, Path, Reference

_COUNTS = {"atleast": "at least", "atmost": "at most", "exactly": "exactly"}
_GROUPS = {
    ("all", True): "all of these are so:",
    ("all", False): "at least one of these is not so:",
    ("any", True): "at least one of these is so:",
    ("any", False): "none of these is so:",
}


def read_declaration(declared: Define | Path, graph: Graph) -> Reading:
    if isinstance(declared, Define):
        conclusion, steps = f"{name(declared.name)} applies", [(declared.expression, True)]
    else:
        conclusion = f"{name(declared.outcome)} is {value('yes')}"
        steps = [(step.expression, step.expected) for step in declared.steps]
    lines = [_line(expression, wanted, graph) for expression, wanted in steps]
    flat = [
        part
        for line in lines
        for part in (line.children if line.text == _GROUPS["all", True] and line.children else [line])
    ]
    return Reading(Line(conclusion), (tuple(flat),))


def _line(expression: Expression, wanted: bool, graph: Graph) -> Line:
    if isinstance(expression, Reference):
        flag = f"is {value('yes' if wanted else 'no')}"
        state = flag if expression.name in graph.predicates else "applies" if wanted else "does not apply"
        return Line(f"{name(expression.name)} {state}")
    operator = expression.operator
    if operator == "not":
        return _line(expression.operands[0], not wanted, graph)
    if operator in _COUNTS:
        text = f"{'' if wanted else 'it is not so that '}{_COUNTS[operator]} {value(str(expression.count))}"
        text += " of these are so:"
    else:
        text = _GROUPS[("any", not wanted) if operator == "none" else (operator, wanted)]
    parts = tuple([_line(operand, True, graph) for operand in expression.operands])
    return Line(text if parts else f"{text} (there are none)", parts)
