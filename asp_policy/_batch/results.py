"""What a batch reports, apart from its rows."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from asp_policy._base.errors import Diagnostic, PolicyError, printable
from asp_policy._base.results import FORMAT
from asp_policy._model.verdicts import Verdict

ERROR = "error"
VERDICTS = (*(verdict.value for verdict in Verdict), ERROR)


def one_line(problem: PolicyError) -> str:
    """An error as a row's message."""
    parts = (found.message + (f" ({found.advice})" if found.advice else "") for found in problem.diagnostics)
    return printable("; ".join(parts))


@dataclass(frozen=True, slots=True)
class BatchResult:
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
        return {
            "rows": self.rows,
            "verdicts": dict(self.verdicts),
            "changes": [{"old": old, "new": new, "rows": count} for old, new, count in self.changes],
            "errors": [{"row": row, "message": message} for row, message in self.errors],
            "warnings": [warning.to_dict() for warning in self.warnings],
            "claim": self.claim,
            "given": self.given,
            "policy": dict(self.policy),
            "against": self.against and dict(self.against),
            "output": self.output,
            "format": FORMAT,
        }


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"
