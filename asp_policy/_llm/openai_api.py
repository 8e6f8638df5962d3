"""Calls the OpenAI-style chat API, which servers of local models speak."""

from __future__ import annotations

from typing import Any

from asp_policy._extras import needs
from asp_policy._llm.errors import Transient
from asp_policy._llm.requests import Completion, Ending, Request
from asp_policy._llm.statuses import status_failure, timed_out
from asp_policy._llm.usage import Usage, token_count

with needs("llm"):
    import httpx2

_ENDINGS: dict[str, Ending] = {"stop": "done", "length": "cut-off", "content_filter": "refused"}


class OpenAiApi:
    spare_tokens = 0

    def __init__(self, model: str, base_url: str, api_key: str | None, timeout: float) -> None:
        url = httpx2.URL(base_url)
        self._url = url.copy_with(path=(url.path.rstrip("/") or "/v1") + "/chat/completions")
        self._model = model
        self._timeout = timeout
        self._http = httpx2.Client(
            headers={"authorization": f"Bearer {api_key}"} if api_key else {},
            timeout=httpx2.Timeout(timeout, connect=min(timeout, 5)),
        )

    def complete(self, request: Request[Any], max_tokens: int) -> Completion:
        schema = {"name": request.task, "strict": True, "schema": request.reply.model_json_schema()}
        body = {
            "model": self._model,
            "max_tokens": max_tokens,
            "messages": [
                {"role": "system", "content": request.system},
                {"role": "user", "content": "\n\n".join(filter(None, (request.shared, request.prompt)))},
                *request.later_messages(),
            ],
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        try:
            response = self._http.post(self._url, json=body)
        except httpx2.ReadTimeout:
            raise timed_out(self._timeout) from None
        except httpx2.HTTPError as problem:
            raise Transient(f"the connection failed: {problem}") from None
        try:
            data = response.json()
        except (ValueError, RecursionError):
            data = response.text
        if response.status_code != 200:
            raise status_failure(response.status_code, data, response.headers, "OPENAI_API_KEY")
        try:
            return _completion(data)
        except (LookupError, TypeError, AttributeError):
            raise Transient("what the server sent is not a whole message") from None


def _completion(data: Any) -> Completion:
    choice, usage = data["choices"][0], data.get("usage") or {}
    message = choice["message"]
    ending = "refused" if message.get("refusal") else _ENDINGS.get(choice["finish_reason"], "unfinished")
    sent, written = token_count(usage.get("prompt_tokens")), token_count(usage.get("completion_tokens"))
    cached = min(sent, token_count((usage.get("prompt_tokens_details") or {}).get("cached_tokens")))
    text = message["content"] if isinstance(message.get("content"), str) else ""
    return Completion(text, ending, Usage(1, 0, sent - cached, written, cached))
