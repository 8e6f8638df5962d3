"""Calls through the `anthropic` SDK. Importing it takes seconds, so nothing else does."""

from __future__ import annotations

from time import monotonic
from typing import Any

from asp_policy._extras import needs
from asp_policy._llm.errors import Transient, model_error
from asp_policy._llm.requests import Completion, Ending, Request
from asp_policy._llm.statuses import status_failure, timed_out
from asp_policy._llm.usage import Usage, token_count

with needs("llm"):
    import anthropic
    import httpx2

_STREAMED_ABOVE = 16_000  # tokens; an idle connection may not outlast a longer reply
_ENDINGS: dict[str, Ending] = {
    "end_turn": "done",
    "max_tokens": "cut-off",
    "refusal": "refused",
    "model_context_window_exceeded": "context",
}


class AnthropicApi:
    spare_tokens = 4000  # thinking counts toward a reply's length

    def __init__(self, model: str, base_url: str | None, credentials: dict[str, Any], timeout: float) -> None:
        self._model = model
        self._timeout = timeout
        try:
            # The client retries by itself, as the SDK would wait as long as a server asks.
            self._sdk = anthropic.Anthropic(
                base_url=base_url,
                max_retries=0,
                timeout=httpx2.Timeout(timeout, connect=min(timeout, 5)),
                **credentials,
            )
        except anthropic.AnthropicError as problem:
            raise model_error("model-key", f"the SDK found no usable credentials: {problem}") from None

    def complete(self, request: Request[Any], max_tokens: int) -> Completion:
        try:
            message = self._send(self._arguments(request, max_tokens))
        except anthropic.APIStatusError as problem:
            status = max(problem.status_code, 500) if problem.status_code < 300 else problem.status_code
            raise status_failure(
                status, problem.body, problem.response.headers, "ANTHROPIC_API_KEY"
            ) from None
        except (anthropic.APITimeoutError, httpx2.TimeoutException) as problem:
            if isinstance(problem.__cause__, httpx2.ConnectTimeout):
                raise Transient("no connection could be made") from None
            raise timed_out(self._timeout) from None
        except (anthropic.APIConnectionError, httpx2.HTTPError) as problem:
            raise Transient(f"the connection failed: {problem.__cause__ or problem}") from None
        except anthropic.CredentialsError as problem:
            raise model_error("model-key", f"the SDK found no usable credentials: {problem}") from None
        return _completion(message)

    def _arguments(self, request: Request[Any], max_tokens: int) -> dict[str, Any]:
        def block(text: str, cached: bool) -> dict[str, Any]:
            return {"type": "text", "text": text} | (
                {"cache_control": {"type": "ephemeral"}} if cached else {}
            )

        first = [block(request.shared, True)] if request.shared else []
        schema = anthropic.transform_schema(request.reply.model_json_schema())
        return {
            "model": self._model,
            "max_tokens": max_tokens,
            "system": [block(request.system, True)],
            "messages": [
                {"role": "user", "content": [*first, block(request.prompt, False)]},
                *request.later_messages(),
            ],
            "output_config": {"format": {"type": "json_schema", "schema": schema}},
        }

    def _send(self, arguments: dict[str, Any]) -> object:
        """Returns None for what is not a whole message."""
        deadline = monotonic() + self._timeout
        try:
            if arguments["max_tokens"] <= _STREAMED_ABOVE:
                return self._sdk.messages.create(**arguments)
            with self._sdk.messages.stream(**arguments) as stream:
                for event in stream:
                    if event.type == "message_stop":
                        return event.message
                    if monotonic() > deadline:
                        raise timed_out(self._timeout)
        # The SDK trusts the server, and stumbles in any of these ways on one that talks nonsense.
        except (ValueError, LookupError, TypeError, AttributeError, RuntimeError, AssertionError):
            pass
        return None


def _completion(message: object) -> Completion:
    content, stop_reason = getattr(message, "content", None), getattr(message, "stop_reason", None)
    if not isinstance(content, list) or not isinstance(stop_reason, str):
        raise Transient("what the server sent is not a whole message")
    texts = [getattr(block, "text", None) for block in content if getattr(block, "type", None) == "text"]
    names = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    counts = [token_count(getattr(getattr(message, "usage", None), name, None)) for name in names]
    text = "".join(text for text in texts if isinstance(text, str))
    return Completion(text, _ENDINGS.get(stop_reason, "unfinished"), Usage(1, 0, *counts))
