"""Finds the server and the key, in the arguments or the environment."""

from __future__ import annotations

import os
from typing import Any, Literal, Protocol, TypeAlias
from urllib.parse import urlsplit

from asp_policy._llm.errors import model_error
from asp_policy._llm.requests import Completion, Request

DEFAULT_MODEL = "claude-opus-5-6"

ApiName: TypeAlias = Literal["anthropic", "bedrock", "vertex", "openai"]

# With one of these the user has asked the SDK to look for credentials. Otherwise it reads no file.
_SDK_FINDS_KEY = ("ANTHROPIC_PROFILE", "ANTHROPIC_IDENTITY_TOKEN", "ANTHROPIC_IDENTITY_TOKEN_FILE")


class Api(Protocol):
    def complete(self, request: Request[Any], max_tokens: int, deadline: float) -> Completion:
        """One try. It raises `TimeoutError` at the deadline, which is a reading of `time.monotonic`."""


def has_credentials() -> bool:
    """Whether the environment names any for Anthropic's own API."""
    return any(map(os.environ.get, ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", *_SDK_FINDS_KEY)))


def connect(api: ApiName, model: str, base_url: str | None, api_key: str | None) -> Api:
    if api == "openai":
        if not (base_url := _address(base_url, "OPENAI_BASE_URL")):
            advice = "set OPENAI_BASE_URL or give --base-url, such as http://127.0.0.1:8080/v1"
            raise model_error("model-key", "the address of the model's server is not set", advice)
        from asp_policy._llm.openai_api import OpenAiApi

        return OpenAiApi(model, base_url, _key(api_key, "OPENAI_API_KEY"))
    credentials: dict[str, Any] = {}
    if api == "bedrock":
        credentials["api_key"] = _key(api_key, "AWS_BEARER_TOKEN_BEDROCK")
    elif api == "vertex":
        credentials["access_token"] = _key(api_key, "")
    elif key := _key(api_key, "ANTHROPIC_API_KEY"):
        credentials["api_key"] = key
    elif key := _key(None, "ANTHROPIC_AUTH_TOKEN"):
        credentials["auth_token"] = key
    elif not any(map(os.environ.get, _SDK_FINDS_KEY)):
        advice = "set ANTHROPIC_API_KEY; or, for a local model, use --api openai --base-url URL --model NAME"
        raise model_error("model-key", "this needs a language model, and no key is set", advice)
    base_url = _address(
        base_url, "ANTHROPIC_BASE_URL" if api == "anthropic" else f"ANTHROPIC_{api.upper()}_BASE_URL"
    )
    from asp_policy._llm.anthropic_api import AnthropicApi

    return AnthropicApi(api, model, base_url, credentials)


def _key(given: str | None, variable: str) -> str | None:
    key = (given or os.environ.get(variable) or "").strip()
    if not (key.isascii() and key.isprintable()):  # the HTTP library's own complaint would quote it
        advice = f"check {'api_key' if given else variable}"
        raise model_error("model-key", "the key holds a character that no key has", advice)
    return key or None


def _address(given: str | None, variable: str) -> str | None:
    address = (given or os.environ.get(variable) or "").strip()
    if not address:
        return None
    try:
        parts = urlsplit(address)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        advice = f"check {'--base-url' if given else variable}; it looks like http://127.0.0.1:8080"
        raise model_error("model-key", "the address of the model's server is not an HTTP address", advice)
    return address
