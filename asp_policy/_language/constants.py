"""Works out the value of each `#const`. As in clingo, one holds throughout, wherever it stands."""

from __future__ import annotations

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

from asp_policy._errors import PolicyError
from asp_policy._language.convert import Definition
from asp_policy._language.fill import Defined, Filler
from asp_policy._language.model import Declaration
from asp_policy._language.problems import Problems, short
from asp_policy._language.shapes import Parsed
from asp_policy._language.syntax import Constant, Term
from asp_policy._language.walk import Node, children, descend
from asp_policy._limits import MAX_TERM_SIZE

_NAME = 2  # the slot of the name, after `#const` itself


def resolve_constants(
    definitions: list[tuple[Parsed, Definition]], declarations: Iterable[Declaration], problems: Problems
) -> dict[str, Defined]:
    chosen = _choose(definitions, problems)
    _check_names(chosen, declarations, problems)
    uses = {}
    for name, (parsed, definition) in chosen.items():
        problems.budget.check()
        slots = [node.value for node in descend([definition.value]) if isinstance(node, Constant)]
        words = [parsed.tokens[slot] for slot in slots if isinstance(slot, int)]
        uses[name] = [word for word in words if word in chosen]
    constants: dict[str, Defined] = {}
    try:
        for name in TopologicalSorter(uses).static_order():
            problems.budget.check()
            parsed, definition = chosen[name]
            try:
                constants[name] = _measure(Filler(parsed, constants).term(definition.value))
            except PolicyError as problem:
                problems.add(*problem.diagnostics)
                break
            if constants[name].size > MAX_TERM_SIZE:
                message = f"the value of `{name}` has more than {MAX_TERM_SIZE:,} symbols"
                problems.error("too-large", message, parsed.span(_NAME), "compute it in a rule")
                break
        else:
            return constants
    except CycleError as cycle:
        names = cycle.args[1][::-1]
        advice = short(" needs ".join(f"`{name}`" for name in names))
        message = f"`{names[0]}` is defined in terms of itself"
        problems.error("const-cycle", message, chosen[names[0]][0].span(_NAME), advice)
    # Without the values, every later check would blame the rules that use them.
    problems.raise_errors()
    return constants


def _choose(
    definitions: list[tuple[Parsed, Definition]], problems: Problems
) -> dict[str, tuple[Parsed, Definition]]:
    chosen: dict[str, tuple[Parsed, Definition]] = {}
    for parsed, definition in definitions:
        name = parsed.tokens[_NAME]
        earlier = chosen.get(name)
        if earlier and earlier[1].overrides == definition.overrides:
            first = earlier[0].span(_NAME)
            advice = f"it is first defined at {first.file}:{first.line}"
            problems.error("duplicate", f"the constant `{name}` is defined twice", parsed.span(_NAME), advice)
        elif not earlier or definition.overrides:
            chosen[name] = parsed, definition
    return chosen


def _check_names(
    chosen: dict[str, tuple[Parsed, Definition]], declarations: Iterable[Declaration], problems: Problems
) -> None:
    for declaration in declarations if chosen else ():
        problems.budget.check()
        name, columns = declaration.name, [type_ for _, type_ in declaration.type.columns]
        members = [member for type_ in (declaration.type, *columns) for member in type_.members]
        members += ["true", "false"] * any(type_.kind == "bool" for type_ in columns)
        for member in filter(chosen.__contains__, members):
            message = f"`#const {member}` would replace a value of `{name}` in every rule"
            problems.error("const-clash", message, chosen[member][0].span(_NAME), "rename the constant")
        if name in chosen:
            message = f"`{name}` is both a constant and a declared name; the constant does not set its value"
            problems.warn("const-clash", message, chosen[name][0].span(_NAME), "rename the constant")


def _measure(term: Term) -> Defined:
    level: list[Node] = [term]
    depth = size = 0
    while level and size <= MAX_TERM_SIZE:
        depth += 1
        size += len(level)
        level = [child for node in level for child in children(node)]
    return Defined(term, depth, size)
