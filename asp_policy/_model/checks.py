"""Refuses a policy whose rules misuse its names: mistakes that clingo would accept in silence."""

from __future__ import annotations

import re

from asp_policy._base.errors import nearest
from asp_policy._model.column_predicates import offered_columns
from asp_policy._model.corrections import fix_of, name_extent, with_line
from asp_policy._model.domain_checks import check_domains
from asp_policy._model.helper_checks import check_absence, check_full_stops, check_unread
from asp_policy._model.join_checks import JoinChecker
from asp_policy._model.literal_checks import LiteralChecker
from asp_policy._model.model import Declaration
from asp_policy._model.normalisation import unsafe_variables
from asp_policy._model.statements import Entry, Unchecked, arguments
from asp_policy._model.sum_checks import SumChecker
from asp_policy._model.supplies import Supplies
from asp_policy._model.type_checks import TypeChecker
from asp_policy._model.types import Types
from asp_policy._syntax.problems import Problems
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Conditional,
    Constant,
    Disjunction,
    Element,
    Node,
    Operation,
    Signature,
    Statement,
    Variable,
    children,
    descend,
    head_atoms,
    parts,
    read_atoms,
)

_MOST_WORK = 250_000


def check_program(program: Unchecked, types: Types | None, zone: str | None, problems: Problems) -> None:
    """Without `types`, as for a file with no annotations, it looks only at names, safety and domains."""
    names = _Names(program, problems, is_strict=types is not None)
    checkers: list[TypeChecker | SumChecker | LiteralChecker | JoinChecker] = []
    if types:
        supplies = Supplies(program, types, problems.budget)
        checkers = [
            TypeChecker(program, types, supplies, problems, zone),
            SumChecker(program, types, supplies, problems),
            LiteralChecker(program, types, supplies, problems),
            JoinChecker(program, types, supplies, problems),
        ]
    for entry in program.entries:
        problems.budget.check()
        if names.is_plain_data(entry.statement) or _is_too_wide(entry, problems):
            continue
        names.check(entry)
        if not _is_plainly_safe(entry.statement):
            _check_safety(entry, problems)
        for checker in checkers:
            checker.check(entry)
    for checker in checkers:
        checker.finish()
    names.check_outputs()
    if types:
        check_unread(program, names.read, problems)
        check_full_stops(program, problems)
    check_domains(program, problems)


def _is_too_wide(entry: Entry, problems: Problems) -> bool:
    """Ordering a body takes a pass over its literals for each value that it binds, and cannot be stopped."""
    if len(entry.parsed.tokens) ** 2 <= _MOST_WORK:
        return False
    statement = entry.statement
    roots = parts(statement.head, statement.body)
    scopes = [roots, *(children(node) for node in descend(roots) if isinstance(node, Conditional | Element))]
    # The body is ordered again for each element of a choice.
    choices = len(statement.head.elements) if isinstance(statement.head, Aggregate) else 0
    for scope in scopes:
        problems.budget.check()
        nodes = list(descend(node for node in scope if not isinstance(node, Aggregate | Disjunction)))
        computed = sum(map(_binds, nodes))
        bound = computed + len({node.name for node in nodes if isinstance(node, Variable)})
        if (bound + choices) * (computed + len(scope)) > _MOST_WORK:
            message = "this statement has too many variables and operations"
            problems.error("too-large", message, statement.span, "split it into several rules")
            problems.doubt(entry.parsed.code.text)
            return True
        choices = 0
    return False


def _binds(node: Node) -> bool:
    return isinstance(node, Operation) and (node.op == ".." or Variable in map(type, node.args))


def _is_plainly_safe(statement: Statement) -> bool:
    """True of most statements, and far quicker than the full test: positive atoms bind every variable."""
    bound: set[str] = set()
    others: list[Node] = [] if statement.head is None else [statement.head]
    for literal in statement.body:
        if isinstance(literal, Atom) and not literal.negations:
            for arg in literal.args:
                if isinstance(arg, Variable):
                    bound.add(arg.name)
                else:
                    others.append(arg)
        elif isinstance(literal, Comparison):
            others += literal.terms
        else:
            others.append(literal)
    bound.discard("_")
    return all(node.name in bound for node in descend(others) if isinstance(node, Variable))


def _check_safety(entry: Entry, problems: Problems) -> None:
    statement = entry.statement
    for name in unsafe_variables(statement):
        advice = f"bind it in the body, with an atom that is not negated or with `{name} = ...`"
        if name == "_":
            advice = "`_` stands only in an atom of the body; name the variable and bind it"
        elif len(name) > 2:
            advice += "; a constant starts with a small letter"
        message = f"nothing gives the variable `{name}` a value"
        problems.error("unsafe-variable", message, entry.variable_span(name), advice)


class _Names:
    def __init__(self, program: Unchecked, problems: Problems, *, is_strict: bool) -> None:
        self._program = program
        self._is_strict = is_strict
        self._problems = problems
        self._declared = program.inputs | program.outputs
        self.read: set[Signature] = set()
        self._reported: set[Signature] = set()
        self._arities: dict[str, list[int]] = {}
        for name, arity in (*program.derived, *sorted(program.defined)):
            self._arities.setdefault(name, []).append(arity)

    def is_plain_data(self, statement: Statement) -> bool:
        head = statement.head
        if statement.body or not isinstance(head, Atom) or head.negations:
            return False
        return head.name.removeprefix("-") not in self._declared and {*map(type, head.args)} <= {Constant}

    def check(self, entry: Entry) -> None:
        program = self._program
        for atom, _ in head_atoms(entry.statement.head):
            if self._fits_declaration(entry, atom) and atom.name in program.inputs:
                is_data = program.inputs[atom.name].is_data
                what, source = ("a data table", "its rows") if is_data else ("an input", "the facts")
                message = f"`{atom.name}` is {what}, so it cannot be in a rule's head"
                advice = f"{what} comes only from {source}; derive a predicate of another name from it"
                self._problems.error("input-in-head", message, entry.span(atom), advice)
        for atom, _ in read_atoms(entry.statement):
            signature = atom.signature
            self.read.add(signature)
            if atom.negations == 1 and self._is_strict:
                check_absence(program, entry, atom, self._problems)
            if signature in program.columns:
                continue
            is_given = (
                atom.name in program.inputs or signature in program.derived or signature in program.defined
            )
            if self._fits_declaration(entry, atom) and not is_given:
                self._underived(entry, atom)

    def check_outputs(self) -> None:
        program = self._program
        for name, output in program.outputs.items():
            if name in self._arities or output.predicates[0] in self._reported:
                continue
            if self._problems.wants_warnings and not self._problems.is_doubtful(name):
                advice = nearest(name, (other for other in self._arities if other not in self._declared))
                self._problems.warn("underived", f"no rule derives the output `{name}`", output.span, advice)

    def _fits_declaration(self, entry: Entry, atom: Atom) -> bool:
        name = atom.name.removeprefix("-")
        declaration = self._declared.get(name)
        if declaration is None:
            return True
        is_input = name in self._program.inputs
        arity = declaration.predicates[0][1]
        role = "data table" if declaration.is_data else "input" if is_input else "output"
        if is_input and name != atom.name:
            message = f"the {role} `{name}` cannot be negated with `-`"
            advice = f"write `not {_usage(declaration, is_input)}`"
            self._problems.error("negated-input", message, entry.span(atom), advice)
        elif len(atom.args) != arity:
            message = f"the {role} `{name}` takes {arguments(arity)}, not {len(atom.args)}"
            advice = f"write `{_usage(declaration, is_input)}`"
            if declaration.type.kind == "bool":
                advice += f" or `not {name}`"
            self._problems.error("arity", message, entry.span(atom), advice)
        else:
            return True
        return False

    def _underived(self, entry: Entry, atom: Atom) -> None:
        program, problems, name = self._program, self._problems, atom.name
        if problems.is_doubtful(name):
            return
        if not program.annotated and (atom.signature in self._reported or not problems.wants_warnings):
            return
        self._reported.add(atom.signature)
        allow = f"`#defined {name}/{len(atom.args)}.`"
        advice: str | None
        if arities := self._arities.get(name):
            message = f"no rule derives `{name}` with {arguments(len(atom.args))}"
            advice = f"it is derived with {' or '.join(map(arguments, sorted(set(arities))[:3]))}"
        elif name in (columns := dict(offered_columns(program.inputs.values()).keys())):
            message = f"the column predicate `{name}` takes {arguments(columns[name])}, not {len(atom.args)}"
            advice = f"write `{name}({'Row' if columns[name] == 1 else 'Row, Value'})`"
        elif name.startswith("-") and (name[1:] in self._arities or name[1:] in self._declared):
            message = f"no rule derives `{name}`"
            advice = f"`{name}` holds only where a rule says so; did you mean `not {name[1:]}`?"
        elif name in program.outputs:
            message = f"the output `{name}` is read here, but no rule derives it"
            advice = f"add a rule for it, or {allow} if it never holds"
        elif program.annotated:
            message = f"`{name}` is not an input, and no rule derives it"
            advice = nearest(name, [*self._arities, *self._declared, *columns])
            advice = advice or f"declare it with `%@ input`, derive it, or add {allow} if it never holds"
        else:
            message = f"no rule derives `{name}`, so it never holds"
            advice = nearest(name, (other for other in self._arities if other[0] != "#"))
            advice = advice or f"if that is meant, add {allow}"
        if not program.annotated:
            problems.warn("underived", message, entry.span(atom), advice)
            return
        meant, at = re.fullmatch(r"did you mean `(\w+)`\?", advice), name_extent(program, entry, atom)
        fix = fix_of(meant and at and at.replaced(meant[1]))
        problems.error("underived", message, entry.span(atom), with_line(advice, fix), fix)


def _usage(declaration: Declaration, is_input: bool) -> str:
    type_ = declaration.type
    if type_.kind == "bool":
        return declaration.name
    columns = [column.strip("_").capitalize() for column, _ in type_.columns]
    variables = ["Row"] * (is_input and not declaration.is_data) + columns if columns else ["X"]
    return f"{declaration.name}({', '.join(variables)})"
