"""What a batch asks of every row, how a cell becomes a fact, and what the batch reports. No Polars here."""

from __future__ import annotations

import json
import math
import re
import struct
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from asp_policy._base.errors import Diagnostic, PolicyError, error, printable
from asp_policy._base.limits import Budget
from asp_policy._base.results import Result
from asp_policy._model.fact_text import parse_cell
from asp_policy._model.facts import unknown
from asp_policy._model.model import Model, Type
from asp_policy._model.paths import Paths
from asp_policy._model.verdicts import Verdict
from asp_policy._syntax.json_data import parse_json

# How a column holds its values. `json` is a JSON file's text for a value. `objects` is JSON too, made from a
# frame's Python objects.
Spelling: TypeAlias = Literal["text", "json", "objects", "float32"]

UNFIT = "#unfit"  # the key of a JSON object that says what a cell is, in place of its value

_SHORTENED_CODE = re.compile(r"[0-9](?:[.,][0-9]+)?E\+[0-9]{2}")


NAMES = Type("set")  # a list of the names of facts, rules or outputs
_OBJECT = Type("table")

ERROR = "error"
VERDICTS = (*(verdict.value for verdict in Verdict), ERROR)


def fact(cell: Any, name: str, declared: Type, spelling: Spelling) -> object:
    """A cell as `FactReader` takes it. What is of the wrong type is left for `FactReader` to refuse."""
    if spelling == "json":
        return _json_value(cell, name)
    if spelling == "objects":
        cell = json.loads(cell)
        if type(cell) is dict and UNFIT in cell:
            raise error("bad-fact", f"`{name}` is {cell[UNFIT]}, which no input takes")
        if type(cell) is list and declared.has_optional:
            cell = [_without_gaps(row) for row in cell]
    if type(cell) is str:
        return _from_text(cell, name, declared)
    if type(cell) is float:
        if math.isnan(cell):
            return unknown(declared)
        if spelling == "float32":
            cell = _from_float32(cell, name, declared.places)
    return bool(cell) if declared.kind == "bool" and type(cell) in (int, float) and cell in (0, 1) else cell


def _without_gaps(row: object) -> object:
    """A frame's null is a blank, in a row of a table too."""
    if type(row) is not dict:
        return row
    return {key: _without_gaps(cell) for key, cell in row.items() if cell is not None}


def _json_value(cell: str, name: str) -> object:
    if cell in ("true", "false"):
        return cell == "true"
    if cell[0] == '"' and "\\" not in cell:
        return cell[1:-1]
    return int(cell) if len(cell) < 20 and cell.isdigit() else parse_json(cell, name, Budget())


def _from_text(cell: str, name: str, declared: Type) -> object:
    if declared.kind == "string" and _SHORTENED_CODE.fullmatch(cell.strip()):
        message = f"`{name}` is {cell.strip()}: a spreadsheet took this code for a number, and dropped digits"
        raise error("bad-fact", message, advice="format the column as text, enter it anew, and save again")
    try:
        return parse_cell(cell, declared, name)
    except PolicyError as problem:
        first = problem.diagnostics[0]
        raise error(first.code, f"in `{name}`, {first.message}", advice=first.advice) from None


def _from_float32(value: float, name: str, scale: int) -> float:
    """The number that was meant, if 32 bits can tell it from its neighbours at this scale."""
    if math.isfinite(value) and abs(value) * 10**scale >= 2**23:
        message = f"`{name}` is about {value:g}, but a 32-bit float cannot hold so many digits exactly"
        raise error("bad-fact", message, advice="give the column an integer, decimal or text type")
    meant = round(value, scale)
    return meant if struct.pack("f", meant) == struct.pack("f", value) else value


class Added(NamedTuple):
    """A column of the result. Until it is written, one with a type holds JSON text."""

    name: str
    type: Type | None = None
    output: str | None = None  # whose value it holds


@dataclass(frozen=True)
class BatchJob:
    claim: str
    given: str | None
    timeout: float
    spellings: Mapping[str, Spelling]
    outputs: bool
    explain: bool
    missing: bool
    compares: bool
    paths: Paths | None = None  # if the cells are parts of the caller's own object

    def fact(self, cell: Any, name: str, declared: Type) -> object:
        value = fact(cell, name, declared, self.spellings[name])
        return self.paths.rows(name, value) if self.paths else value

    def added(self, model: Model) -> list[Added]:
        columns = [Added("verdict"), Added("message")]
        columns += [Added("old_verdict"), Added("old_message")] * self.compares
        columns += [Added("cited_facts", _OBJECT), Added("cited_rules", NAMES)] * self.explain
        columns += [Added("missing", NAMES)] * self.missing
        if self.outputs:
            columns.append(Added("unsettled", NAMES))
            own = {column.name for column in columns} | ({"row"} if self.compares else set())
            for name, declared in model.outputs.items():
                free = unused(name, "output_", own | model.outputs.keys()) if name in own else name
                columns.append(Added(free, declared.type, name))
        return columns


def unused(name: str, prefix: str, taken: Iterable[str]) -> str:
    while name in taken:
        name = prefix + name
    return name


def one_line(problem: PolicyError) -> str:
    """An error as a row's message."""
    parts = (found.message + (f" ({found.advice})" if found.advice else "") for found in problem.diagnostics)
    return printable("; ".join(parts))


@dataclass(frozen=True, slots=True)
class BatchResult(Result):
    """The summary of a batch. It is true only if there are rows, and every one is `valid`."""

    claim: str
    given: str | None
    policy: dict[str, str | None]
    against: dict[str, str | None] | None = None
    output: str | None = None
    rows: int = 0
    verdicts: dict[str, int] = field(default_factory=dict)
    changes: tuple[tuple[str, str, int], ...] = ()  # the old verdict, the new one, and how many rows
    errors: tuple[tuple[int, str], ...] = ()  # the first few: a row, counted from 1, and its message
    warnings: tuple[Diagnostic, ...] = ()

    _keys = (
        "rows",
        "verdicts",
        "changes",
        "errors",
        "warnings",
        "claim",
        "given",
        "policy",
        "against",
        "output",
    )

    def __bool__(self) -> bool:
        return 0 < self.rows == self.verdicts.get("valid")

    def __str__(self) -> str:
        lines = [f"{_rows(self.rows)} judged for {self.claim}"]
        width = len(f"{self.rows:,}")
        lines += [f"  {count:>{width},} {verdict}" for verdict, count in self.verdicts.items() if count]
        if self.against:
            changed = sum(count for _, _, count in self.changes)
            lines.append(f"the verdict changes in {_rows(changed)}")
            lines += [f"  {count:>{width},} from {old} to {new}" for old, new, count in self.changes]
        lines += [f"row {row}: {message}" for row, message in self.errors]
        if (more := self.verdicts.get(ERROR, 0) - len(self.errors)) > 0:
            lines.append(f"and {_rows(more)} more with an error")
        if self.output:
            lines.append(f"wrote {self.output}")
        return "\n".join(map(printable, lines))

    def to_dict(self) -> dict[str, Any]:
        return Result.to_dict(self) | {
            "changes": [{"old": old, "new": new, "rows": count} for old, new, count in self.changes],
            "errors": [{"row": row, "message": message} for row, message in self.errors],
        }


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"
