"""How a call to a model fails."""

from __future__ import annotations

from asp_policy._base.errors import Diagnostic, PolicyError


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
