"""Calls the OpenAI-style chat API, which servers of local models speak."""

from __future__ import annotations

import re
from dataclasses import replace
from time import monotonic
from typing import Any

from asp_policy._base.errors import needs
from asp_policy._llm.errors import Transient, message_in, status_failure
from asp_policy._llm.replies import schema_of
from asp_policy._llm.requests import Completion, Ending, Request, Usage, partly_read, token_count

with needs("llm"):
    import httpx2

_ENDINGS: dict[str, Ending] = {"stop": "done", "length": "cut-off", "content_filter": "refused"}
_CAP_RENAMED = re.compile(r"(?i)(?=.*(unsupported|not supported)).*max_completion_tokens")
_CAP_TOO_LARGE = re.compile(r"(?i)(?=.*(too large|context length)).*(max_tokens|completion|output tokens)")
_THINKING = re.compile(r"(?s)\A\s*<think>.*?</think>")
_ALWAYS_FITS = 1000  # tokens: under half of the smallest window that Ollama has had by default


class OpenAiApi:
    def __init__(self, model: str, base_url: str, api_key: str | None) -> None:
        url = httpx2.URL(base_url)
        self._url = url.copy_with(path=(url.path.rstrip("/") or "/v1") + "/chat/completions")
        self._model = model
        self._http = httpx2.Client(headers={"authorization": f"Bearer {api_key}"} if api_key else {})
        self._cap = "max_tokens"  # Ollama ignores the newer name, and OpenAI's newer models refuse this one

    def complete(self, request: Request[Any], max_tokens: int, deadline: float) -> Completion:
        completion, from_ollama = self._chat(request, max_tokens, deadline)
        usage = completion.usage
        if usage.sent and request.exceeds(usage.sent):
            return partly_read(usage)
        if not from_ollama or completion.ending != "done" or usage.tokens < _ALWAYS_FITS:
            return completion
        # Only the server's own tokenizer shows a small cut, or one made to give a long reply room. If
        # prompt and reply both fitted, padding as long as the reply adds all its tokens to the count.
        padding = usage.output_tokens + 1
        plain, padded = (
            self._chat(replace(request, prompt=request.prompt + " the" * count), 1, deadline)[0].usage
            for count in (1, 1 + padding)
        )
        checked = completion if padded.sent - plain.sent >= padding else partly_read(usage)
        return replace(checked, usage=usage + plain + padded)

    def _chat(self, request: Request[Any], max_tokens: int, deadline: float) -> tuple[Completion, bool]:
        """The reply, and whether the server says that it is Ollama."""
        schema = {"name": request.task, "strict": True, "schema": schema_of(request.reply)}
        body = {
            "model": self._model,
            "messages": [
                {"role": "system", "content": request.system},
                {"role": "user", "content": "\n\n".join(filter(None, (request.shared, request.prompt)))},
                *request.later_messages(),
            ],
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        response, data = self._post(body | {self._cap: max_tokens}, deadline)
        if response.status_code == 400 and _CAP_RENAMED.match(message_in(data)):
            self._cap = "max_completion_tokens"
            response, data = self._post(body | {self._cap: max_tokens}, deadline)
        uncapped = response.status_code == 400 and _CAP_TOO_LARGE.match(message_in(data))
        if uncapped:  # the server's own limit is the lower one, so the reply still keeps to ours
            response, data = self._post(body, deadline)
        if response.status_code != 200:
            raise status_failure(response.status_code, data, response.headers, "OPENAI_API_KEY")
        try:
            completion = _completion(data)
        except (LookupError, TypeError, AttributeError):
            raise Transient("what the server sent is not a whole message") from None
        if uncapped and completion.ending == "cut-off":
            completion = replace(completion, ending="context", detail="the reply used all the room left")
        return completion, data.get("system_fingerprint") == "fp_ollama"

    def _post(self, body: dict[str, Any], deadline: float) -> tuple[httpx2.Response, Any]:
        seconds = max(deadline - monotonic(), 0.001)
        try:
            timeout = httpx2.Timeout(seconds, connect=min(seconds, 5))
            response = self._http.post(self._url, json=body, timeout=timeout)
        except httpx2.ReadTimeout:
            raise TimeoutError from None
        except httpx2.HTTPError as problem:
            raise Transient(f"the connection failed: {problem}") from None
        try:
            return response, response.json()
        except (ValueError, RecursionError):
            return response, response.text


def _completion(data: Any) -> Completion:
    choice, usage = data["choices"][0], data.get("usage") or {}
    message = choice["message"]
    ending = "refused" if message.get("refusal") else _ENDINGS.get(choice["finish_reason"], "unfinished")
    sent, written = token_count(usage.get("prompt_tokens")), token_count(usage.get("completion_tokens"))
    cached = min(sent, token_count((usage.get("prompt_tokens_details") or {}).get("cached_tokens")))
    text = _THINKING.sub("", message["content"]) if isinstance(message.get("content"), str) else ""
    return Completion(
        text, ending, Usage(1, 0, sent - cached, written, cached), message_in(message.get("refusal"))
    )
