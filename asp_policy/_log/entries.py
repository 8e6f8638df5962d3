"""One decision, as it is stored."""

from __future__ import annotations

import math
import os
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from typing import Any

from asp_policy._base.errors import PolicyError, printable
from asp_policy._base.limits import Budget
from asp_policy._log.redaction import redacted
from asp_policy._model.facts import FactReader
from asp_policy._model.model import Model
from asp_policy._model.values import write_facts

FORMAT = 1
_DEEPEST = 50


@dataclass(frozen=True, slots=True)
class Decision:
    """A row of the log. It is true only if its verdict is `valid`."""

    id: str
    time: str  # UTC, to the microsecond
    source: str  # library, guard or server
    method: str
    policy: str | None
    digest: str | None
    claim: str | None
    verdict: str  # or the status, where there is no claim; or `error`
    facts: dict[str, Any]
    request: dict[str, Any]  # what else was asked with it, such as `given` or the tool
    result: dict[str, Any]
    redacted: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.verdict == "valid"

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"redacted": list(self.redacted), "format": FORMAT}

    def __str__(self) -> str:
        tool = self.request.get("tool")
        subject = ": ".join(str(part) for part in (tool, self.claim) if part) or self.method
        return printable(f"{self.time[:19]}Z  {self.id}  {self.verdict:<12} {self.policy or '-'}  {subject}")


Entry = Decision


def entry_for(
    model: Model | None,
    method: str,
    request: Mapping[str, object],
    outcome: Mapping[str, Any] | PolicyError,
    *,
    source: str,
    redact: Collection[str] = (),
    id: str | None = None,
) -> Decision:
    """`outcome` is a result's `to_dict()`, or the error that came in its place."""
    if isinstance(outcome, PolicyError):
        result: dict[str, Any] = {"verdict": "error", "errors": [d.to_dict() for d in outcome.diagnostics]}
    else:
        result = dict(outcome)
    asked = {key: plain(value) for key, value in request.items() if key != "facts" and value is not None}
    facts = _canonical(model, request.get("facts"))
    verdict = _verdict_in(result)
    hidden: tuple[str, ...] = ()
    if redact:
        facts, asked, result, hidden = redacted(model, frozenset(redact), facts, asked, result)
    claim = asked.pop("claim") if isinstance(asked.get("claim"), str) else None
    name, digest = (model.name, model.digest) if model else (None, None)
    return Decision(
        id or os.urandom(12).hex(), timestamp(datetime.now(UTC)), source, method, name, digest, claim,
        verdict, facts, asked, result, hidden,
    )  # fmt: skip


def timestamp(moment: datetime) -> str:
    """All have one length, so they sort as text."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def _verdict_in(result: Mapping[str, Any]) -> str:
    found = result.get("verdict") or result.get("status")
    inner = result.get("result")  # an interview's
    return str(found) if found else _verdict_in(inner) if isinstance(inner, Mapping) else "open"


def _canonical(model: Model | None, facts: object) -> dict[str, Any]:
    """As the engine read them, so that they can be read again. If it refused them, as they came."""
    if model is not None:
        try:
            return write_facts(model, _reader(model).read(facts, Budget()))
        except Exception:  # the query has met the same, and its error is being logged
            pass
    written = plain(facts)
    return written if isinstance(written, dict) else {}


@lru_cache(maxsize=32)
def _reader(model: Model) -> FactReader:
    return FactReader(model)


def plain(value: object, within: tuple[int, ...] = ()) -> Any:
    """JSON data. An object that has no such form is shown by its type alone."""
    if isinstance(value, Enum):
        return plain(value.value, within)
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, int):
        return value if value.bit_length() < 4000 else "<a huge number>"
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, Decimal | date):
        return str(value)
    if len(within) < _DEEPEST and id(value) not in within:
        within = (*within, id(value))
        if isinstance(value, Mapping):
            return {str(key): plain(item, within) for key, item in value.items()}
        if isinstance(value, list | tuple | set | frozenset):
            return [plain(item, within) for item in value]
    return f"<{type(value).__name__}>"
