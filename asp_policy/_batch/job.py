"""What a batch asks of every row, and the columns that the answers fill."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from asp_policy._batch.naming import unused
from asp_policy._batch.spelling import Spelling
from asp_policy._model.model import Model, Type

NAMES = Type("set")  # a list of the names of facts, rules or outputs
_OBJECT = Type("table")


class Added(NamedTuple):
    """A column of the result. Until it is written, one with a type holds JSON text."""

    name: str
    type: Type | None = None
    output: str | None = None  # whose value it holds


@dataclass(frozen=True)
class Job:
    claim: str
    given: str | None
    timeout: float
    spellings: Mapping[str, Spelling]
    outputs: bool
    explain: bool
    missing: bool
    compares: bool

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
