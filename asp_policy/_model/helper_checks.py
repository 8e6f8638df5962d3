"""Finds a rule that misses its effect: it is misspelt, cut short, or waits for an input to be absent."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import replace
from itertools import pairwise

from asp_policy._base.errors import Diagnostic, Fix
from asp_policy._model.corrections import Extent, fix_of, name_extent, with_line
from asp_policy._model.model import Declaration
from asp_policy._model.slips import Spellings, folded, is_slip
from asp_policy._model.statements import Entry, Unchecked, arguments
from asp_policy._syntax.problems import Problems
from asp_policy._syntax.tree import Atom, Comparison, Disjunction, Signature, Variable, head_atoms

_ANYTHING = (Variable("_"),)
_GROUPED_DIGITS = re.compile(r"(?<![\w.])\d{1,3}(?:,\d{3})+\b")
_SHORT = 3
_MOST_RULES = 100  # of one predicate, that a fact is held against
_MOST_COPIES = 10  # helpers through which an input is followed


def check_unread(program: Unchecked, read: Set[Signature], problems: Problems) -> None:
    """A helper that nothing reads is harmless, unless it was meant to be a predicate that is read."""
    declared = program.inputs | program.outputs
    unread = [
        (name, arity)
        for name, arity in program.derived
        if (name, arity) not in read and (name, arity) not in program.shown
        if name.removeprefix("-") not in declared and not problems.is_doubtful(name)
    ]
    if not unread:
        return
    arities: dict[str, list[int]] = defaultdict(list)
    for name, arity in sorted({*read, *(output.predicates[0] for output in program.outputs.values())}):
        if (name, arity) in program.derived or (name, arity) in program.defined or name in declared:
            arities[name].append(arity)  # reading any other is an error of its own
    _check_short(program, unread, arities, problems)
    spellings = Spellings(arities)
    by_folded = {folded(name): [name] for name in arities}
    for name, arity in unread:
        problems.budget.check()
        near = [
            other
            for other in spellings.near(name) or by_folded.get(folded(name), [])
            if arity in arities[other]
        ]
        near = [other for other in near if (other[0] == "-") == (name[0] == "-")]
        for entry in program.derived[name, arity][:3] if near or name in arities else ():
            atom = next(
                atom for atom, _ in head_atoms(entry.statement.head) if atom.signature == (name, arity)
            )
            at = name_extent(program, entry, atom)
            if name in arities:
                message = f"nothing reads `{name}` with {arguments(arity)}"
                advice = f"it is read with {' or '.join(map(arguments, arities[name][:3]))}"
                if fix := at and _without_separators(at, arity, arities[name]):
                    advice += ", and a number has no commas"
            elif _are_lettered(name, near[0]):
                advice = f"read it in a rule, remove it, or add `#show {name}/{arity}.`"
                advice += f"; rename it only if it is a misspelling of `{near[0]}`"
                problems.error("unread", f"nothing reads `{name}`", entry.span(atom), advice)
                continue
            else:
                message = f"nothing reads `{name}`"
                advice = f"did you mean `{near[0]}`?"
                fix = fix_of(at and at.replaced(near[0].removeprefix("-")))
            advice = f"{with_line(advice, fix)}; if it is meant, add `#show {name}/{arity}.`"
            problems.error("unread", message, entry.span(atom), advice, fix)


def _are_lettered(a: str, b: str) -> bool:
    """As `rate_a` and `rate_b` are: more likely two things, one of them forgotten, than one misspelt."""
    stems = {re.sub(r"_[a-z0-9](?![a-z0-9])|[A-Z](?![a-z])|\d+", "", name) for name in (a, b)}
    return len(stems) == 1


def _check_short(
    program: Unchecked, unread: list[Signature], arities: Mapping[str, list[int]], problems: Problems
) -> None:
    """Among names of three letters, one letter often makes another word, so this is only a warning."""
    short = [name for name in arities if len(name) == _SHORT]
    for name, arity in unread:
        for other in short if len(name) in (_SHORT - 1, _SHORT) and problems.wants_warnings else ():
            problems.budget.check()
            if arity in arities[other] and is_slip(name, other, shortest=_SHORT):
                span = program.derived[name, arity][0].statement.span
                problems.warn("unread", f"nothing reads `{name}`", span, f"did you mean `{other}`?")


def check_full_stops(program: Unchecked, problems: Problems) -> None:
    """A full stop in place of a comma makes the rest of a body into a statement of its own."""
    for before, entry in pairwise(program.entries):
        rule, rest = before.statement, entry.statement
        if rest.body or not rule.body or not problems.wants_warnings:
            continue
        code = before.parsed.code
        stop = code.span(len(code.text) - 1, 1)
        lines_apart = rest.span.line - stop.line if rest.span.file == stop.file else -1
        if code.text[-1] == "." and lines_apart in (0, 1) and _reads_as_a_body(program, entry, lines_apart):
            fix = Fix(((stop, ","),), is_safe=False)
            message = "this full stop ends the rule, and what follows is a statement of its own"
            advice = with_line("if it belongs to the rule, write a comma", fix)
            problems.add(Diagnostic("full-stop", message, stop, advice, "warning", fix))


def _reads_as_a_body(program: Unchecked, entry: Entry, lines_apart: int) -> bool:
    head = entry.statement.head
    options = [element.literal for element in head.elements] if isinstance(head, Disjunction) else [head]
    if any(isinstance(one, Comparison) or (isinstance(one, Atom) and one.negations) for one in options):
        return True
    # Or it is a fact that makes a rule for the same atom idle.
    if not isinstance(head, Atom) or (lines_apart and entry.statement.span.column == 1):
        return False
    others = (other.statement for other in program.derived[head.signature][:_MOST_RULES])
    return any(other.body and other.head == head for other in others)


def _without_separators(name: Extent, arity: int, wanted: list[int]) -> Fix | None:
    """Makes `limit(gold, 2,500)` into `limit(gold, 2500)`."""
    text = name.parsed.code.text
    numbers = _GROUPED_DIGITS.finditer(text, name.end, max(text.find(")", name.end), 0))
    found = next((found for found in numbers if arity - found[0].count(",") in wanted), None)
    return fix_of(found and Extent(name.parsed, *found.span()).replaced(found[0].replace(",", "")))


def check_absence(program: Unchecked, entry: Entry, atom: Atom, problems: Problems) -> None:
    """A scalar input always has a value: if the facts leave it out, every value is tried."""
    if not (declared := _asked_for(program, atom)):
        return
    fix, span = None, declared.span
    if span and (colon := re.compile(r":\s*").search(span.text, span.column - 1)):
        fix = fix_of(((replace(span, column=colon.end() + 1, length=0), "optional "),))
    written = f"not {atom.name}{'(_)' * len(atom.args)}"
    message = f"`{written}` can never hold: `{declared.name}` always has a value, even if it is unknown"
    advice = with_line("if there may be none, declare it `optional`", fix)
    problems.error("never-absent", message, entry.span(atom), advice, fix)


def _asked_for(program: Unchecked, atom: Atom) -> Declaration | None:
    """The required input of which an atom asks only that it has a value, be it through helpers."""
    if atom.args not in ((), _ANYTHING):
        return None
    for _ in range(_MOST_COPIES):
        if declared := program.inputs.get(atom.name):
            is_required = declared.type.kind not in ("bool", "set", "table") and not declared.type.optional
            return declared if is_required and len(atom.args) == 1 else None
        entries = program.derived.get(atom.signature, ())
        if len(entries) != 1 or len(entries[0].statement.body) != 1 or atom.name in program.outputs:
            return None
        head, (source,) = entries[0].statement.head, entries[0].statement.body
        if not (isinstance(head, Atom) and isinstance(source, Atom)) or source.negations:
            return None
        if source.args not in (head.args, _ANYTHING) or not {*map(type, source.args)} <= {Variable}:
            return None
        atom = source
    return None
