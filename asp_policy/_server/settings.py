"""What the service is started with. Workers get it too, so the token is no part of it."""

from __future__ import annotations

from dataclasses import dataclass

from asp_policy._service.settings import QuerySettings

SENDING_SECONDS = 10.0  # for a request's head to arrive, and again for its body


@dataclass(frozen=True, kw_only=True)
class Settings(QuerySettings):
    workers: int
    max_slow: int
    max_requests: int
    max_body: int
    log: str | None = None
    redact: tuple[str, ...] = ()
    model_timeout: float = 0.0
