"""Calls through the `anthropic` SDK. Importing it takes seconds, so nothing else does."""

from __future__ import annotations

from contextlib import suppress
from importlib import import_module
from time import monotonic
from typing import Any

from asp_policy._base.errors import needs
from asp_policy._llm.errors import Transient, message_in, model_error, status_failure
from asp_policy._llm.replies import schema_of
from asp_policy._llm.requests import Completion, Ending, Request, Usage, partly_read, token_count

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
# Each API's client, and what to check when it is not let in.
_CLIENTS: dict[str, tuple[Any, str]] = {
    "anthropic": (anthropic.Anthropic, "ANTHROPIC_API_KEY, or the profile or identity token in use"),
    "bedrock": (anthropic.AnthropicBedrock, "AWS_REGION and your AWS credentials"),
    "vertex": (
        anthropic.AnthropicVertex,
        "CLOUD_ML_REGION, ANTHROPIC_VERTEX_PROJECT_ID and your Google credentials",
    ),
}
_CLOUD_LIBRARIES = {"bedrock": "boto3", "vertex": "google.auth"}
# The SDK trusts the server, and stumbles in any of these ways on one that talks nonsense.
_NONSENSE = (ValueError, LookupError, TypeError, AttributeError, RuntimeError, AssertionError)
_SHORTEST_CUT = 1024  # tokens: half of the smallest window that Ollama has had by default


class AnthropicApi:
    def __init__(self, api: str, model: str, base_url: str | None, credentials: dict[str, Any]) -> None:
        self._model = model
        client, self._settings = _CLIENTS[api]
        if api in _CLOUD_LIBRARIES:
            with needs("cloud"):
                import_module(_CLOUD_LIBRARIES[api])
        try:
            # The SDK's retries heed no deadline, and miss a failure in the middle of a stream.
            self._sdk = client(base_url=base_url, max_retries=0, **credentials)
        except Exception as problem:
            raise self._no_credentials(problem) from None

    def complete(self, request: Request[Any], max_tokens: int, deadline: float) -> Completion:
        arguments = self._arguments(request, max_tokens)
        try:
            message = self._send(arguments, deadline)
        except anthropic.APIStatusError as problem:
            status = problem.status_code
            if status < 300:  # an error event in a stream
                status = 529 if "overloaded" in str(problem.body).lower() else 500
            raise status_failure(status, problem.body, problem.response.headers, self._settings) from None
        except (anthropic.APITimeoutError, httpx2.TimeoutException, TimeoutError) as problem:
            if isinstance(problem.__cause__, httpx2.ConnectTimeout):
                raise Transient("no connection could be made") from None
            raise TimeoutError from None
        except (anthropic.APIConnectionError, httpx2.HTTPError) as problem:
            raise Transient(f"the connection failed: {problem.__cause__ or problem}") from None
        except Exception as problem:  # each source of credentials has exceptions of its own
            status = getattr(problem, "status_code", None) or 0
            if status == 429 or status >= 500:
                raise Transient(f"the identity token could not be exchanged: {problem}") from None
            raise self._no_credentials(problem) from None
        completion = _completion(message)
        sent = completion.usage.sent  # Ollama speaks this API too
        return (
            partly_read(completion.usage) if sent >= _SHORTEST_CUT and request.exceeds(sent) else completion
        )

    def _no_credentials(self, problem: Exception) -> Exception:
        message = f"the SDK found no usable credentials: {problem}"
        return model_error("model-key", message, f"check {self._settings}")

    def _arguments(self, request: Request[Any], max_tokens: int) -> dict[str, Any]:
        def block(text: str, cached: bool) -> dict[str, Any]:
            return {"type": "text", "text": text} | (
                {"cache_control": {"type": "ephemeral"}} if cached else {}
            )

        first = [block(request.shared, True)] if request.shared else []
        schema = anthropic.transform_schema(schema_of(request.reply))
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

    def _send(self, arguments: dict[str, Any], deadline: float) -> object:
        """Returns None for what is not a whole message."""
        seconds = max(deadline - monotonic(), 0.001)
        timeout = httpx2.Timeout(seconds, connect=min(seconds, 5))
        if arguments["max_tokens"] <= _STREAMED_ABOVE:
            response = self._sdk.messages.with_raw_response.create(**arguments, timeout=timeout)
            with suppress(*_NONSENSE):
                return response.parse()
            return None
        with self._sdk.messages.stream(**arguments, timeout=timeout) as stream, suppress(*_NONSENSE):
            for event in stream:
                if event.type == "message_stop":
                    return event.message
                if monotonic() > deadline:
                    raise TimeoutError
        return None


def _completion(message: object) -> Completion:
    content, stop_reason = getattr(message, "content", None), getattr(message, "stop_reason", None)
    if not isinstance(content, list) or not isinstance(stop_reason, str):
        raise Transient("what the server sent is not a whole message")
    texts = [getattr(block, "text", None) for block in content if getattr(block, "type", None) == "text"]
    names = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    counts = [token_count(getattr(getattr(message, "usage", None), name, None)) for name in names]
    text = "".join(text for text in texts if isinstance(text, str))
    refusal = getattr(message, "stop_details", None)
    details = (message_in(getattr(refusal, name, None)) for name in ("category", "explanation"))
    ending = _ENDINGS.get(stop_reason, "unfinished")
    return Completion(text, ending, Usage(1, 0, *counts), ": ".join(filter(None, details)))
