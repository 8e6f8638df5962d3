"""Finds decisions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal, InvalidOperation
from typing import Any

from asp_policy._base.errors import error
from asp_policy._log.database import Database
from asp_policy._log.entries import Decision, plain, timestamp

VERDICTS = (
    "valid", "invalid", "open", "inconsistent", "undecided", "error",
    "ok", "conditional", "optimal", "feasible", "infeasible", "unbounded", "incomplete",
)  # fmt: skip
SOURCES = ("library", "guard", "server")


@dataclass(frozen=True, kw_only=True)
class Filter:
    id: str | None = None
    name: str | None = None  # the policy's
    digest: str | None = None  # or the start of one
    source: str | None = None
    verdict: str | None = None
    claim: str | None = None
    tool: str | None = None
    rule: str | None = None  # one that the result cites
    facts: Mapping[str, object] | None = None
    since: date | str | None = None
    until: date | str | None = None  # exclusive

    def apply(self, database: Database, newest_first: bool) -> Iterator[Decision]:
        if self.verdict not in (None, *VERDICTS):
            raise error("usage", f"no decision has the verdict {self.verdict!r}", advice=", ".join(VERDICTS))
        if self.source not in (None, *SOURCES):
            raise error("usage", f"no decision has the source {self.source!r}", advice=", ".join(SOURCES))
        tests = {
            "id = ?": self.id,
            "policy = ?": self.name,
            "instr(digest, ?) = 1": self.digest and "sha256:" + self.digest.removeprefix("sha256:"),
            "source = ?": self.source,
            "verdict = ?": self.verdict if self.verdict is None else str(self.verdict),
            "claim = ?": self.claim,
            "time >= ?": _moment(self.since),
            "time < ?": _moment(self.until),
        }
        used = {test: value for test, value in tests.items() if value is not None}
        return (
            found
            for found in database.select(list(used), list(used.values()), newest_first)
            if self._fits(found)
        )

    def _fits(self, decision: Decision) -> bool:
        result = decision.result.get("conflict") or decision.result.get("result") or decision.result
        return (
            self.tool in (None, decision.request.get("tool"))
            and self.rule in (None, *(rule["name"] for rule in result.get("rules", ())))
            and all(
                _same(decision.facts.get(name), plain(value)) for name, value in (self.facts or {}).items()
            )
        )


def _same(stored: Any, wanted: Any) -> bool:
    """With no policy at hand, types are unknown: so `2500` finds "2500.00", and `yes` finds true."""
    if isinstance(stored, list) and not isinstance(wanted, list):
        return wanted in stored
    if isinstance(stored, bool):
        return str(wanted).lower() in (("true", "yes") if stored else ("false", "no"))
    if stored == wanted:
        return not isinstance(wanted, bool)
    try:
        return (isinstance(stored, int) or "." in str(stored)) and Decimal(str(stored)) == Decimal(
            str(wanted)
        )
    except InvalidOperation:
        return False


def _moment(value: date | str | None) -> str | None:
    """A time with no offset, and a date, are in UTC."""
    if value is None:
        return None
    try:
        moment = datetime.fromisoformat(value) if isinstance(value, str) else value
        moment = moment if isinstance(moment, datetime) else datetime.combine(moment, time())
        return timestamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, TypeError, OverflowError):
        advice = "write it as 2026-01-31, or as 2026-01-31T09:00:00Z"
        raise error("usage", f"{value!r} is not a date or a time", advice=advice) from None
