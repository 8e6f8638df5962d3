"""The limits and the model that a service answers with."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from asp_policy._base.limits import DEFAULT_MEMORY_MB, DEFAULT_TIMEOUT

if TYPE_CHECKING:
    from asp_policy._llm.client import ModelClient

READING_SECONDS = 10.0  # to parse a request, which comes before its own `timeout` is known


@dataclass(frozen=True, kw_only=True)
class QuerySettings:
    timeout: float = DEFAULT_TIMEOUT
    memory_mb: int = DEFAULT_MEMORY_MB
    compiled: bool = True
    require_signoff: bool = False
    client: Callable[[], ModelClient] | None = None  # a new one for each query, with its own token budget

    def seconds_for(self, request: dict[str, Any]) -> float:
        """A request's `timeout` can only shorten the limit."""
        return max(float(min(request.get("timeout", self.timeout), self.timeout)), 1e-9)
