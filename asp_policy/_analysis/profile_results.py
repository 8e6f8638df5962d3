"""What `profile` returns, and how it reads."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, Literal

from asp_policy._base.errors import printable
from asp_policy._base.results import FORMAT

_RULES_SHOWN = 15
_PATHS = {
    "straight-line": "compiled code",
    "three-valued": "compiled code, three-valued",
    "solver": "the solver",
    "none": "none",
}


@dataclass(frozen=True, slots=True)
class RuleCost:
    name: str | None  # None for the facts outside any rule
    line: int | None
    instances: int
    size: int  # in the units that the memory limit counts
    seconds: float


@dataclass(frozen=True, slots=True)
class ProfileResult:
    """The answer to `Policy.profile`. It is no verdict, so it is never true."""

    policy: dict[str, str | None]
    claim: str | None
    path: Literal["straight-line", "three-valued", "solver", "none"] = "none"
    reasons: tuple[str, ...] = ()
    finished: bool = False  # if not, the figures are those up to the limit
    rules: tuple[RuleCost, ...] = ()  # the largest first
    ground_seconds: float = 0.0
    query_seconds: float | None = None  # once it is grounded and compiled

    def __bool__(self) -> bool:
        return False

    def to_dict(self) -> dict[str, Any]:
        listed = {"reasons": list(self.reasons), "rules": [asdict(rule) for rule in self.rules]}
        return asdict(self) | listed | {"format": FORMAT}

    def __str__(self) -> str:
        lines = [f"path: {_PATHS[self.path]}", *(f"  {reason}" for reason in self.reasons)]
        if self.query_seconds is not None:
            lines.append(f"one query, once warm: {_duration(self.query_seconds)}")
        if self.rules:
            instances = sum(rule.instances for rule in self.rules)
            state = "" if self.finished else ", until it was stopped"
            lines += ["", f"grounding: {instances:,} instances in {_duration(self.ground_seconds)}{state}"]
            lines += self._table()
        return "\n".join(map(printable, lines))

    def _table(self) -> list[str]:
        slowest = sorted(self.rules, key=lambda rule: -rule.seconds)[:3]
        shown = [rule for at, rule in enumerate(self.rules) if at < _RULES_SHOWN or rule in slowest]
        lines = [f"  {'instances':>10} {'size':>10} {'time':>9}  rule"]
        for rule in shown:
            name = "(facts outside any rule)" if rule.name is None else f"{rule.name} (line {rule.line})"
            lines.append(f"  {rule.instances:>10,} {rule.size:>10,} {_duration(rule.seconds):>9}  {name}")
        more = len(self.rules) - len(shown)
        return [*lines, f"  and {more:,} smaller; --json lists them all"] if more else lines


def _duration(seconds: float) -> str:
    for unit, length in ("s", 1), ("ms", 1e-3):
        if seconds >= length:
            return f"{seconds / length:.1f} {unit}"
    return f"{seconds * 1e6:.0f} µs"
