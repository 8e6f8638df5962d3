"""What a batch asks of every row, and what the batch reports. No Polars here."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from asp_policy._base.errors import Diagnostic, printable
from asp_policy._base.results import Result
from asp_policy._model.model import Model, Type
from asp_policy._model.paths import Paths
from asp_policy._model.verdicts import Verdict
from asp_policy._rows.cells import Spelling, fact, unused

NAMES = Type("set")  # a list of the names of facts, rules or outputs
_OBJECT = Type("table")

ERROR = "error"
VERDICTS = (*(verdict.value for verdict in Verdict), ERROR)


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
