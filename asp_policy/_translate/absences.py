"""Finds refusals that fail open: a value that they test can be absent, and the claim then holds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from asp_policy._base.errors import LimitError
from asp_policy._base.graphs import reachable
from asp_policy._model.model import Declaration, Model, Type
from asp_policy._model.rewriting import with_probes
from asp_policy._model.verdicts import Verdict
from asp_policy._policy import policy_of
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Constant,
    Literal,
    Statement,
    Variable,
    read_atoms,
    variables_in,
)
from asp_policy._translate.job import TranslationJob
from asp_policy._translate.running import Facts, grounds_of

_PRESENT, _OPEN = "probe__present", "probe__open"


@dataclass(frozen=True, slots=True)
class Absence:
    name: str  # of the predicate that has no value
    rule: str
    claim: str
    facts: Facts | None  # None if a limit stopped the search


@dataclass(frozen=True, slots=True)
class _Lookup:
    atoms: tuple[Atom, ...]  # the one with the value, and then those that give its keys
    rest: tuple[Literal, ...]  # what the statement asks, apart from any value that may be absent


def absences(job: TranslationJob, model: Model) -> list[Absence]:
    """At most one for each rule and value."""
    statements = [(s, s.head) for s in model.written_statements if isinstance(s.head, Atom)]
    reads: dict[str, set[str]] = defaultdict(set)
    signed: dict[tuple[str, bool], set[tuple[str, bool]]] = defaultdict(set)  # true: it works against
    for statement, head in statements:
        for atom, _ in read_atoms(statement):
            reads[head.name].add(model.name_read_by(atom))
            for flips in [atom.negations == 1] if atom in statement.body else [False, True]:
                for against in False, True:
                    signed[head.name, against].add((atom.name, against != flips))
    lists = {name for name, item in model.inputs.items() if item.type.kind in ("set", "table")}
    by_row = {name for name in reads if reachable(reads, [name]) & lists}
    claims = {n: reachable(signed, [(n, False)]) for n, d in model.outputs.items() if d.type.kind == "bool"}
    found: dict[tuple[str, str], Absence] = {}
    for statement, head in statements:
        refused = [claim for claim, below in claims.items() if (head.name, True) in below]
        if statement.rule is None or not refused:
            continue
        for lookup in _lookups(model, statement, by_row):
            key = lookup.atoms[0].name, model.rules[statement.rule].name
            for claim in refused:
                if key not in found or found[key].facts is None:
                    is_open, facts = _search(job, model, statement, lookup, claim)
                    found |= {key: Absence(*key, claim, facts)} if is_open else {}
    return list(found.values())


def _lookups(model: Model, statement: Statement, by_row: set[str]) -> Iterator[_Lookup]:
    body = statement.body
    atoms = [item for item in body if isinstance(item, Atom) and not item.negations]
    given = set(variables_in(atom for atom in atoms if _is_given(model, atom)))
    tested = _tested(body) - given
    values = [
        atom
        for atom in atoms
        if not _is_given(model, atom) and (_is_scalar(model, atom) or tested & {*variables_in([atom])})
    ]
    links = {
        atom: [other for other in atoms if set(variables_in([atom])) - given & set(variables_in([other]))]
        for atom in atoms
        if atom.name not in by_row  # there may be no row, but a row's value must be there
    }
    rest = _without(body, reachable(links, values))
    known = tested | set(variables_in(rest))
    for atom in values:
        keys = reachable(links, [atom])
        if atom.name in by_row and not known.issuperset(a.name for a in atom.args if isinstance(a, Variable)):
            continue  # it goes through rows
        anything = replace(atom, args=(Variable("_"),)) if _is_scalar(model, atom) else atom
        yield _Lookup((anything, *(other for other in atoms if other in keys - {atom})), rest)


def _is_given(model: Model, atom: Atom) -> bool:
    """Whether it reads a fact that cannot be `null`."""
    if (column := model.columns.get(atom.signature)) and column.name:
        return not dict(model.inputs[column.table].type.columns)[column.name].optional
    declared = model.inputs.get(model.name_read_by(atom))
    return declared is not None and not declared.type.optional


def _is_scalar(model: Model, atom: Atom) -> bool:
    """Whether it asks if an output has one certain value, as in `risk(high)`."""
    declared = model.outputs.get(atom.name)
    is_scalar = declared is not None and declared.type.kind not in ("bool", "set", "table")
    return is_scalar and isinstance(atom.args[0], Constant)


def _tested(body: Sequence[Literal]) -> set[str]:
    """The variables that are compared, or from which one that is compared is computed."""
    tested: set[str] = set()
    sources: dict[str, set[str]] = defaultdict(set)
    for item in body:
        if isinstance(item, Aggregate):
            tested.update(variables_in(term for _, term in item.guards))
        elif isinstance(item, Comparison) and item.ops == ("=",) and len(variables_in([item])) > 1:
            for name in variables_in([item]):
                sources[name].update(variables_in([item]))
        elif isinstance(item, Comparison):
            tested.update(variables_in([item]))
    return reachable(sources, tested)


def _without(body: Sequence[Literal], atoms: set[Atom]) -> tuple[Literal, ...]:
    """Also without whatever needs their variables."""
    rest = [item for item in body if item not in atoms]
    bound = set(variables_in(item for item in rest if isinstance(item, Atom) and not item.negations))
    while True:
        lost = set(variables_in(item for item in body if item not in rest)) - bound
        kept = [item for item in rest if lost.isdisjoint(variables_in([item]))]
        if kept == rest:
            return tuple(rest)
        rest = kept


def _search(
    job: TranslationJob, model: Model, statement: Statement, lookup: _Lookup, claim: str
) -> tuple[bool, Facts | None]:
    """Whether the claim may hold for want of the value, and the facts that bring that about."""
    outer = variables_in(item for item in lookup.rest if isinstance(item, Atom | Comparison))
    present = Atom(_PRESENT, tuple(Variable(name) for name in variables_in(lookup.atoms) if name in outer))
    probes = [
        replace(statement, head=present, body=(*lookup.rest, *lookup.atoms)),
        replace(statement, head=Atom(_OPEN), body=(*lookup.rest, replace(present, negations=1), Atom(claim))),
    ]
    outputs = {**model.outputs, _OPEN: Declaration(_OPEN, Type("bool"), ((_OPEN, 0),))}
    try:
        policy = policy_of(replace(with_probes(model, probes, {}), outputs=outputs), job.budget())
        result = policy.check(_OPEN, {}, timeout=job.timeout)
    except LimitError:
        return True, None
    if result.holds_when is None:
        return result.verdict is not Verdict.INVALID, {} if result else None
    facts = result.holds_when.facts
    deciding, _ = grounds_of(policy, facts, _OPEN, True, job.timeout)
    return True, {name: value for name, value in facts.items() if name in deciding}
