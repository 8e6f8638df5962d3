"""Constraints, as a file or a mapping gives them."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from copy import deepcopy
from typing import TYPE_CHECKING, Any, NamedTuple

from asp_policy._base.errors import Diagnostic, LimitError, PolicyError, error, guarded, nearest
from asp_policy._base.files import as_path
from asp_policy._base.limits import Budget
from asp_policy._follows import ifeval
from asp_policy._follows.arguments import Arguments, mistake, plain
from asp_policy._follows.checkers import JUDGE, build_check
from asp_policy._follows.formula import OPERATORS, Formula, Node, parse_formula, uses
from asp_policy._follows.measures import Check
from asp_policy._follows.scopes import Scope, parse_scope

if TYPE_CHECKING:
    from asp_policy._follows.logic import Logic
    from asp_policy._llm.client import ModelClient

FORMAT = 1
MOST_CONSTRAINTS = 1000
ID = r"\w[\w:.#-]{0,99}"


class Constraint(NamedTuple):
    id: str
    scope: Scope
    check: Check | None  # None if it is for the judge
    criterion: str | None
    soft: bool
    summary: str | None
    quote: str | None
    fallback: str | None  # why the judge has it, where code should
    data: dict[str, Any]  # as it is saved


class Misread(PolicyError):
    """`path` leads to the part at fault, so that a file's reader can point at its line."""

    path: tuple[str | int, ...] = ()


class Constraints:
    """What an instruction demands. It is safe to share among threads."""

    _items: tuple[Constraint, ...]
    _formula: Formula
    _data: dict[str, Any]
    _logic: Logic

    def __init__(self) -> None:
        raise error("usage", "constraints are made with `Constraints.load`, `.of` or `.from_instruction`")

    @classmethod
    @guarded
    def load(cls, path: str | os.PathLike[str]) -> Constraints:
        """Reads a constraints file or an IFEval record, in YAML or JSON."""
        from asp_policy._follows.files import load_constraints

        return load_constraints(as_path(path, "the constraints' path"), Budget())

    @classmethod
    @guarded
    def of(cls, mapping: Mapping[str, Any]) -> Constraints:
        """Like `load`, from what such a file holds."""
        from asp_policy._follows.logic import Logic

        if not isinstance(mapping, Mapping):
            raise mistake("expected a mapping with the key `constraints`, or an IFEval record")
        constraints = object.__new__(cls)
        document = _from_record(mapping) if "instruction_id_list" in mapping else mapping
        constraints._items, constraints._formula, constraints._data = _read(document)
        constraints._logic = Logic(constraints._items, constraints._formula)
        return constraints

    @classmethod
    @guarded
    def from_instruction(cls, text: str, *, client: ModelClient | None = None) -> Constraints:
        """Has a model split an instruction. Its reply is data: no code of its own is run."""
        from asp_policy._follows.splitting import split

        if not isinstance(text, str) or not text.strip():
            raise error("usage", "an instruction must be text, and not blank")
        return cls.of(split(text, client))

    @guarded
    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a constraints file: JSON if the name ends in `.json`, and otherwise YAML."""
        from asp_policy._follows.files import save_constraints

        save_constraints(as_path(path, "the constraints' path"), self._data)

    def to_dict(self) -> dict[str, Any]:
        """What `save` writes, and `of` reads."""
        return deepcopy(self._data)

    def __repr__(self) -> str:
        return f"<Constraints {', '.join(item.id for item in self._items)}>"


def _from_record(record: Mapping[str, Any]) -> dict[str, Any]:
    names, arguments = record["instruction_id_list"], record.get("kwargs")
    if "constraints" in record or "formula" in record:
        raise mistake("an IFEval record cannot also have `constraints` or a `formula`")
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise mistake("`instruction_id_list` must be a list of names")
    if not isinstance(arguments, list | tuple):
        arguments = [None] * len(names) if plain(arguments) is None else None
    if arguments is None or len(arguments) != len(names):
        raise mistake("`kwargs` must be a list with one entry for each of `instruction_id_list`")
    entries, seen = [], dict.fromkeys(names, 0)
    for name, given in zip(names, arguments, strict=True):
        if name not in ifeval.TYPES:
            raise mistake(
                f"`{name[:60]}` is not one of IFEval's instruction types", nearest(name, ifeval.TYPES)
            )
        if not isinstance(given, Mapping) and plain(given) is not None:
            raise mistake(f"the `kwargs` of `{name}` must be a mapping")
        given = given if isinstance(given, Mapping) else {}
        if reserved := next((key for key in ("id", "check", "scope", "soft") if key in given), None):
            raise mistake(f"`{reserved}` is not one of the `kwargs` of `{name}`")
        seen[name] += 1
        entries.append({"id": name if seen[name] == 1 else f"{name}#{seen[name]}", "check": name, **given})
    prompt = record.get("prompt")
    return {
        "instruction": prompt if isinstance(prompt, str) and prompt.strip() else None,
        "constraints": entries,
    }


def _read(document: Mapping[str, Any]) -> tuple[tuple[Constraint, ...], Formula, dict[str, Any]]:
    top = Arguments({key: value for key, value in document.items() if key != "constraints"})
    if top.has("format") and top.number("format", 1) > FORMAT:
        message = (
            f"the constraints are in format {top.number('format')}, and this version reads format {FORMAT}"
        )
        raise error("later-format", message, advice="upgrade asppolicy")
    top.has("constraints")
    top.optional_text("instruction")
    top.optional_text("split_by")
    texts = top.texts("formula") if top.has("formula") else []
    top.finish()
    entries = document.get("constraints")
    if not isinstance(entries, list | tuple) or not 0 < len(entries) <= MOST_CONSTRAINTS:
        raise mistake(f"`constraints` must be a list of 1 to {MOST_CONSTRAINTS:,} constraints")
    items: list[Constraint] = []
    positions: dict[str, int] = {}
    for at, entry in enumerate(entries):
        try:
            items.append(read_constraint(entry, f"c{at + 1}"))
            if positions.setdefault(items[-1].id, at) != at:
                raise mistake("an earlier constraint has the same id")
        except LimitError:
            raise
        except PolicyError as problem:
            name = entry.get("id") if isinstance(entry, Mapping) else None
            label = f"constraint `{name[:100]}`: " if isinstance(name, str) else f"constraint {at + 1}: "
            raise _at(problem, ("constraints", at), label) from None
    try:
        formula = combined(texts, positions, [item.soft for item in items])
    except PolicyError as problem:
        raise _at(problem, ("formula",), "") from None
    data = {"format": FORMAT, **top.read, "constraints": [item.data for item in items]}
    return tuple(items), formula, data


def combined(texts: list[str], positions: Mapping[str, int], soft: list[bool]) -> Formula:
    """A hard constraint that no formula names must hold too."""
    parts = [parse_formula(text, positions) for text in texts]
    named = {at for part in parts for at, _ in uses(part)}
    for name, at in positions.items():
        if soft[at] and at in named:
            message = f"the formula names `{name}`, which is soft and so cannot change the verdict"
            raise error("bad-formula", message, advice="make it hard, or leave it out of the formula")
    return Node("and", (*parts, *(at for at in positions.values() if not soft[at] and at not in named)))


def _at(problem: PolicyError, path: tuple[str | int, ...], label: str) -> Misread:
    first = problem.diagnostics[0]
    placed = Misread(Diagnostic(first.code, label + first.message, advice=first.advice))
    placed.path = path
    return placed


def read_constraint(entry: object, default_id: str) -> Constraint:
    if not isinstance(entry, Mapping):
        raise mistake("it must be a mapping with the key `check`")
    given = Arguments(entry)
    name = given.optional_text("id") or default_id
    if not re.fullmatch(ID, name) or name.lower() in OPERATORS:
        raise mistake("an id is one word of letters, digits and _ - . : #, and not an operator such as `and`")
    summary, quote, fallback = map(given.optional_text, ("summary", "quote", "fallback"))
    soft = given.flag("soft")
    scope = parse_scope(given.texts("scope")) if given.has("scope") else ()
    checker = given.text("check")
    criterion = given.text("criterion") if checker == JUDGE else None
    check = None if checker == JUDGE else build_check(checker, given)
    given.finish()
    return Constraint(
        name, scope, check, criterion, soft, summary, quote, fallback, {"id": name, **given.read}
    )
