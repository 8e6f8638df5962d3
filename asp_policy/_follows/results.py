"""What `follows` and `repair` return: frozen plain data, in the order of the constraints."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from asp_policy._base.errors import printable
from asp_policy._base.results import FORMAT, Result, plain
from asp_policy._model.verdicts import Verdict

_HEADLINES = {
    Verdict.VALID: "the response follows the instruction",
    Verdict.INVALID: "the response does not follow the instruction",
    Verdict.OPEN: "it is not known whether the response follows the instruction",
    Verdict.INCONSISTENT: "no response can follow the instruction",
}


@dataclass(frozen=True, slots=True)
class ConstraintFinding:
    """One constraint, and what was found."""

    id: str
    holds: bool | None
    by: Literal["code", "model"]
    detail: str
    soft: bool = False
    summary: str | None = None
    quote: str | None = None
    fallback: str | None = None  # why the judge has it, where code should


@dataclass(frozen=True, slots=True)
class FollowsResult(Result):
    """The answer to `follows`. It is true only if the verdict is `valid`."""

    verdict: Verdict
    proved: bool = True  # false if the verdict rests on a model: the judge, or the split
    constraints: tuple[ConstraintFinding, ...] = ()
    broken: tuple[str, ...] = ()  # the fewest that make it `invalid`
    clash: tuple[str, ...] = ()  # the fewest that make it `inconsistent`
    missing: tuple[str, ...] = ()  # the unknown ones that leave it `open`
    minimal: bool = True
    split_by: str | None = None  # the model that drew the constraints from the instruction
    reason: str | None = None

    def __bool__(self) -> bool:
        return bool(self.verdict)

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT} | Result.to_dict(self)  # here `format` comes first

    def __str__(self) -> str:
        lines = [f"{self.verdict.value}: {_HEADLINES.get(self.verdict, self.reason)}"]
        for label, ids in (("Broken", self.broken), ("Clash", self.clash), ("Waits on", self.missing)):
            lines += [f"{label}: {', '.join(ids)}"] * bool(ids)
        lines += [""] * bool(self.constraints)
        for found in self.constraints:
            status = {True: "holds", False: "fails", None: "unknown"}[found.holds]
            notes = ["soft"] * found.soft + ["judged"] * (found.by == "model" and found.holds is not None)
            lines.append(f"  {status:7}  {found.id}{''.join(f' ({note})' for note in notes)}: {found.detail}")
            if found.quote:
                lines.append(f'           from "{found.quote}"')
            if found.fallback:
                lines.append(f"           left to the judge: {found.fallback}")
        split = f": {self.split_by} drew the constraints from the instruction" if self.split_by else ""
        notes = [] if self.proved else [f"The verdict rests on a model's judgement{split}."]
        return "\n".join(map(printable, [*lines, *[""] * bool(notes), *notes]))


@dataclass(frozen=True, slots=True)
class RepairAttempt:
    response: str
    result: FollowsResult
    feedback: str  # what to repair, in words for the generator; empty unless the result is `invalid`


@dataclass(frozen=True, slots=True)
class RepairResult:
    """The answer to `repair`. It is true only if the last attempt is `valid`."""

    result: FollowsResult  # of the last attempt; with none, it says why there is none
    attempts: tuple[RepairAttempt, ...] = ()
    reason: str | None = None  # why it stopped without a pass

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict

    @property
    def response(self) -> str | None:
        """The response that passed, if one did."""
        return self.attempts[-1].response if self else None

    def __bool__(self) -> bool:
        return bool(self.result)

    def to_dict(self) -> dict[str, Any]:
        own = {"reason": self.reason, "response": self.response, "attempts": plain(self.attempts)}
        return self.result.to_dict() | own

    def __str__(self) -> str:
        parts = [str(self.result)]
        if self.attempts:
            verdicts = ", ".join(attempt.result.verdict.value for attempt in self.attempts)
            parts.append(
                f"Attempts: {verdicts}" + (f". Stopped: {printable(self.reason)}" if self.reason else "")
            )
            lines = self.attempts[-1].response.splitlines()
            parts.append(
                "\n".join(["The last response:", *(f"  {printable(line)}".rstrip() for line in lines)])
            )
        return "\n\n".join(parts)
