"""`Constraints`, and the files that hold them and the responses to check."""

from __future__ import annotations

import os
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from asp_policy._base.errors import PolicyError, error, guarded, nearest
from asp_policy._base.files import as_path, decode, exact_text, read_input, to_json, write_file
from asp_policy._base.limits import MAX_FACTS_BYTES, Budget
from asp_policy._follows import ifeval
from asp_policy._follows.checkers import Misread, read_constraints
from asp_policy._follows.logic import Logic
from asp_policy._follows.syntax import Constraint, Formula, mistake, plain
from asp_policy._model.records import Document, to_yaml

if TYPE_CHECKING:
    from asp_policy._llm.client import ModelClient

_IS_JSON = {".json": True, ".jsonl": True, ".yaml": False, ".yml": False}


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

        return load_constraints(as_path(path, "the constraints' path"), Budget())

    @classmethod
    @guarded
    def of(cls, mapping: Mapping[str, Any]) -> Constraints:
        """Like `load`, from what such a file holds."""
        if not isinstance(mapping, Mapping):
            raise mistake("expected a mapping with the key `constraints`, or an IFEval record")
        constraints = object.__new__(cls)
        document = _from_record(mapping) if "instruction_id_list" in mapping else mapping
        constraints._items, constraints._formula, constraints._data = read_constraints(document)
        constraints._logic = Logic(constraints._items, constraints._formula)
        return constraints

    @classmethod
    @guarded
    def from_instruction(cls, text: str, *, client: ModelClient | None = None) -> Constraints:
        """Has a model split an instruction. Its reply is data: no code of its own is run."""
        from asp_policy._follows.prompting import split

        if not isinstance(text, str) or not text.strip():
            raise error("usage", "an instruction must be text, and not blank")
        return cls.of(split(text, client))

    @guarded
    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a constraints file: JSON if the name ends in `.json`, and otherwise YAML."""
        file = as_path(path, "the constraints' path")
        is_json = _IS_JSON.get(os.path.splitext(file)[1].lower())
        write_file(file, to_json(self._data) if is_json else to_yaml(self._data, inline=False))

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


def load_constraints(path: str, budget: Budget) -> Constraints:
    data, path = read_input(path, MAX_FACTS_BYTES, budget)
    if not (text := decode(data, path)).strip():
        raise error("bad-constraint", f"`{path}` is empty")
    document = Document(path, "a constraints file", budget, text, holds="constraints of one instruction")
    part = document.parse(_IS_JSON.get(os.path.splitext(path)[1].lower()))
    try:
        return Constraints.of(part.value)
    except Misread as problem:
        span = None if "instruction_id_list" in part.value else part.at(*problem.path).span
        raise PolicyError(replace(problem.diagnostics[0], span=span)) from None


def read_response(path: str, budget: Budget) -> str:
    """Its newlines stay as they are, since a constraint may count characters."""
    return exact_text(*read_input(path, MAX_FACTS_BYTES, budget))
