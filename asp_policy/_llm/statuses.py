"""What an HTTP error means for a call, on either API."""

from __future__ import annotations

import re
from collections.abc import Mapping

from asp_policy._llm.errors import Transient, model_error, reply_error

_TOO_LONG = re.compile(r"too long|context.{0,12}(length|size|window|limit)", re.IGNORECASE)
_LONGEST_QUOTE = 300


def status_failure(status: int, body: object, headers: Mapping[str, str], key_name: str) -> Exception:
    said = _message_in(body)
    cause = f"the server answered {status}{f': {said}' if said else ''}"
    if status in (408, 409, 429) or status >= 500:
        return Transient(cause, _seconds(headers.get("retry-after")))
    if status == 413 or (status == 400 and _TOO_LONG.search(said)):
        return reply_error("model-context", f"the request is too long for the model ({cause})")
    if status in (401, 403):
        return model_error("model-key", f"the key was not accepted ({cause})", f"check {key_name}")
    advice = "check the model's name and the server's address" if status == 404 else None
    return model_error("model-request", f"the model could not be called: {cause}", advice)


def timed_out(seconds: float) -> Exception:
    message = f"the model gave no whole reply within {seconds:g} s"
    return model_error("model-unreachable", message, "a slow model needs a longer --model-timeout")


def _message_in(body: object) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return " ".join(body[:_LONGEST_QUOTE].split()) if isinstance(body, str) else ""


def _seconds(header: str | None) -> float | None:
    try:
        seconds = float(header or "")
    except ValueError:
        return None
    return seconds if seconds >= 0 else None
