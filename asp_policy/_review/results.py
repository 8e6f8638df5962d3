"""What `amend` and `sign_off` return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from asp_policy._base.errors import printable
from asp_policy._base.results import FORMAT


@dataclass(frozen=True, slots=True)
class AmendResult:
    """It is true only if the policy agrees with every answer, and any sign-off is recorded."""

    status: Literal["ok", "unresolved", "undecided"]
    policy: dict[str, str | None]  # its name, and its digest afterwards
    changes: tuple[str, ...] = ()
    unresolved: tuple[str, ...] = ()
    open_questions: tuple[str, ...] = ()  # their ids
    signed_by: str | None = None  # of the sign-off that now stands
    files: tuple[str, ...] = ()  # those that were written

    def __bool__(self) -> bool:
        return self.status == "ok"

    def __str__(self) -> str:
        lines = [f"{self.status}: {self.policy['name']}"]
        lines += [f"  {change}" for change in self.changes or ["nothing was changed"]]
        if self.unresolved:
            lines += ["Unresolved:", *(f"  {problem}" for problem in self.unresolved)]
        if self.open_questions:
            lines.append(f"Still open: {', '.join(self.open_questions)}")
        if self.signed_by is not None:
            lines.append(f"Signed off by {self.signed_by}.")
        return "\n".join(map(printable, lines))

    def to_dict(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "policy": dict(self.policy),
            "changes": list(self.changes),
            "unresolved": list(self.unresolved),
            "open_questions": list(self.open_questions),
            "signed_by": self.signed_by,
            "files": list(self.files),
            "format": FORMAT,
        }
