"""How a call to a model fails, and what an HTTP status means for it on either API."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping

from asp_policy._base.errors import Diagnostic, PolicyError

_TOO_LONG = re.compile(r"too long|context.{0,12}(length|size|window|limit)", re.IGNORECASE)
_RETENTION = re.compile(r"data.(retention|sharing)", re.IGNORECASE)
_LONGEST_QUOTE = 300


class ModelError(PolicyError):
    """A language model could not be called, or gave no reply that can be used."""


class ReplyError(ModelError):
    """One reply was refused, cut off or unreadable. Other calls may still succeed."""


class Transient(Exception):
    """A failure that another try may not meet. `wait` is what the server asked for, in seconds."""

    def __init__(self, cause: str, wait: float | None = None, overloaded: bool = False) -> None:
        super().__init__(cause)
        self.wait = wait
        self.busy = overloaded or bool(wait)


class TooLong(Exception):
    """The server refused a request for its length."""


def model_error(code: str, message: str, advice: str | None = None) -> ModelError:
    return ModelError(Diagnostic(code, message, advice=advice))


def reply_error(code: str, message: str, advice: str | None = None) -> ReplyError:
    return ReplyError(Diagnostic(code, message, advice=advice))


def status_failure(status: int, body: object, headers: Mapping[str, str], key_name: str) -> Exception:
    said = message_in(body)
    cause = f"the server answered {status}{f': {said}' if said else ''}"
    if status in (408, 409, 429) or status >= 500:
        return Transient(cause, _seconds(headers.get("retry-after")), overloaded=status in (503, 529))
    if status == 413 or (status == 400 and _TOO_LONG.search(said)):
        return TooLong(cause)
    advice = "check the model's name and the server's address" if status == 404 else None
    if _RETENTION.search(said):
        advice = "this model needs data retention: turn it on with the provider, or name another with --model"
    elif status in (401, 403):
        return model_error("model-key", f"the key was not accepted ({cause})", f"check {key_name}")
    return model_error("model-request", f"the model could not be called: {cause}", advice)


def message_in(body: object) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return " ".join(body[:_LONGEST_QUOTE].split()) if isinstance(body, str) else ""


def _seconds(header: str | None) -> float | None:
    """`retry-after` holds either seconds or a date."""
    from email.utils import parsedate_to_datetime  # slow to import

    try:
        seconds = float(header or "")
    except ValueError:
        try:
            seconds = parsedate_to_datetime(header or "").timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return seconds if seconds >= 0 else None
