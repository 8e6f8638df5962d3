"""What the service is started with. Workers get it too, so the token is no part of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from asp_policy._limits import DEFAULT_MEMORY_MB, DEFAULT_TIMEOUT

if TYPE_CHECKING:
    from asp_policy._llm.client import ModelClient

SENDING_SECONDS = 10.0  # for a request's head to arrive, and again for its body


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    workers: int
    max_slow: int
    max_requests: int
    max_body: int
    timeout: float = DEFAULT_TIMEOUT
    memory_mb: int = DEFAULT_MEMORY_MB
    compiled: bool = True
    require_signoff: bool = False
    log: str | None = None
    redact: tuple[str, ...] = ()
    client: Callable[[], ModelClient] | None = None
    model_timeout: float = 0.0
