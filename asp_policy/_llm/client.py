"""The model client: finds the server and the key, and takes a request to a valid reply or an error."""

from __future__ import annotations

import os
import random
import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from time import monotonic, sleep
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, TypeVar, get_args
from urllib.parse import urlsplit

from asp_policy._base.errors import error, guarded
from asp_policy._llm.errors import ReplyError, TooLong, Transient, model_error, reply_error
from asp_policy._llm.recording import Recording
from asp_policy._llm.requests import Completion, Meter, Request, Usage, prompt

if TYPE_CHECKING:
    from asp_policy._llm.replies import Shape


DEFAULT_MODEL = "claude-opus-5-6"

ApiName: TypeAlias = Literal["anthropic", "bedrock", "vertex", "openai"]

# With one of these the user has asked the SDK to look for credentials. Otherwise it reads no file.
_SDK_FINDS_KEY = ("ANTHROPIC_PROFILE", "ANTHROPIC_IDENTITY_TOKEN", "ANTHROPIC_IDENTITY_TOKEN_FILE")

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_TRIES = 4  # of a call that meets a server's error or a lost connection
_TRIES_WHILE_BUSY = 12  # some five minutes of backing off
_FIRST_WAIT = 0.5
_LONGEST_BACKOFF = 60.0  # seconds
_THINKING = 4000  # tokens; a model's thinking counts toward its reply's length
_LONGEST_REPLY = 64_000  # tokens
_LONGEST_ECHO = 20_000  # characters of an unreadable reply that go back to the model
_WORTH_CACHING = 4000  # characters; shorter prefixes are not cached
_REMEMBERED_PREFIXES = 1000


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


def map_together(function: Callable[[_Item], _Result], items: Iterable[_Item], width: int) -> list[_Result]:
    """After a failure nothing new starts, and what has started ends, so that its reply is recorded.

    A thread pool would do, but that it holds up the process after Ctrl-C until every reply is in.
    """
    waiting = deque(enumerate(items))
    if width == 1 or len(waiting) < 2:
        return [function(item) for _, item in waiting]
    results: dict[int, _Result] = {}
    failures: dict[int, BaseException] = {}

    def work() -> None:
        while not failures:
            try:
                index, item = waiting.popleft()
            except IndexError:
                return
            try:
                results[index] = function(item)
            except BaseException as failure:
                failures[index] = failure

    threads = [threading.Thread(target=work, daemon=True) for _ in range(min(width, len(waiting)))]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        waiting.clear()
    if failures:
        raise failures[min(failures)]
    return [results[index] for index in range(len(results))]


class ModelClient:
    """Calls a language model. It is safe to share among threads, and connects only when first needed.

    `api` is "anthropic", "bedrock", "vertex" or "openai"; the key and the address come from that API's
    usual environment variables, unless they are given. Replies in the file `recording` are used again,
    and new ones are added to it; with `replay`, no call is made. `timeout` is in seconds, for one reply
    with all its tries, and `max_tokens` caps the length of one.
    """

    @guarded
    def __init__(
        self,
        model: str | None = None,
        *,
        api: ApiName = "anthropic",
        base_url: str | None = None,
        api_key: str | None = None,
        recording: str | os.PathLike[str] | None = None,
        replay: bool = False,
        token_budget: int | None = None,
        concurrency: int = 4,
        timeout: float = 600,
        max_tokens: int | None = None,
    ) -> None:
        if api not in get_args(ApiName):
            raise error("usage", f"the API must be `anthropic`, `bedrock`, `vertex` or `openai`, not {api!r}")
        for name, text in ("model's name", model), ("base URL", base_url), ("key", api_key):
            if not isinstance(text, str | None):
                raise error("usage", f"the {name} must be a string, not {type(text).__name__}")
        counts = {"token budget": token_budget, "concurrency": concurrency or 0, "reply length": max_tokens}
        for name, count in counts.items():
            if count is not None and (type(count) is not int or count < 1):
                raise error("usage", f"the {name} must be a positive whole number, not {count!r}")
        if isinstance(timeout, bool) or not isinstance(timeout, int | float) or not timeout > 0:
            raise error("usage", f"the model's timeout must be a positive number of seconds, not {timeout!r}")
        if replay and recording is None:
            raise error("usage", "there is no recording to replay", advice="name one with --recording")
        self._recording = None if recording is None else Recording(recording, must_exist=replay)
        recorded = self._recording.models if replay and self._recording else []
        self._model = model or (recorded[-1] if recorded else os.environ.get("ASPPOLICY_MODEL")) or ""
        if not self._model and api in ("openai", "bedrock") and not replay:
            raise error("usage", "the model is not named", advice="give --model, or set ASPPOLICY_MODEL")
        self._connect = partial(connect, api, self.model, base_url, api_key)
        self._timeout = min(timeout, 1e6)
        self._api: Api | None = None
        self._replay = replay
        self._max_tokens = max_tokens or _LONGEST_REPLY
        self._concurrency = concurrency
        self._meter = Meter(token_budget)
        self._slots = threading.Semaphore(concurrency)
        self._lock = threading.Lock()
        self._prefixes: dict[int, threading.Lock | None] = {}  # None once the prefix is cached

    @property
    def model(self) -> str:
        return self._model or DEFAULT_MODEL

    @property
    def usage(self) -> Usage:
        """Calls and tokens so far."""
        return self._meter.usage

    def __repr__(self) -> str:
        return f"<ModelClient {self.model}>"

    def _map(self, function: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
        return map_together(function, items, self._concurrency)

    def _ask(self, request: Request[Shape]) -> Shape:
        from asp_policy._llm.replies import Unreadable, read_reply

        key = request.key(self.model)
        recorded = self._recording.replies(key) if self._recording else []
        for completion in recorded:
            with suppress(ReplyError, Unreadable):
                reply = read_reply(request.reply, _text_of(completion))
                self._count(request, Usage(replayed=1))
                return reply
        # A failure is replayed, but a run that resumes tries again.
        if self._replay and not recorded:
            message = f"the recording has no reply to this request ({request.task}, of `{self.model}`)"
            advice = "it was made from other input or by another version; without --replay the model is asked"
            raise model_error("model-replay", message, advice)
        if self._replay:
            self._count(request, Usage(replayed=1))
        completion = recorded[0] if self._replay else self._complete(request, key)
        try:
            return read_reply(request.reply, _text_of(completion))
        except Unreadable as problem:
            raise reply_error("model-reply", f"the model's reply cannot be read: {problem}") from None

    def _complete(self, request: Request[Any], key: str) -> Completion:
        """A reply that is cut off, unfinished or unreadable gets one more try, in the time that is left."""
        from asp_policy._llm.replies import Unreadable, read_reply

        try_once = partial(self._call, self._connected(), key)
        length = min(request.max_tokens + _THINKING, self._max_tokens)
        completion, taken = try_once(request, length, self._timeout)
        left = self._timeout - taken
        if completion.ending == "cut-off":
            # Only as much as the model, at the pace that it has shown, can write in time.
            longer = min(3 * length, self._max_tokens, int(length * left / max(taken, 0.001)))
            return try_once(request, longer, left)[0] if longer > length else completion
        if completion.ending == "unfinished":
            return try_once(request, length, left)[0]
        try:
            if completion.ending == "done":
                read_reply(request.reply, completion.text)
        except Unreadable as problem:
            echo = completion.text[:_LONGEST_ECHO].encode("utf-8", "replace").decode()
            turn = echo, prompt(__package__, "unreadable", problem=problem)
            return try_once(replace(request, turns=(*request.turns, turn)), length, left)[0]
        return completion

    def _count(self, request: Request[Any], usage: Usage) -> None:
        for meter in filter(None, (self._meter, request.meter)):
            meter.add(usage)

    def _connected(self) -> Api:
        with self._lock:
            if self._api is None:
                api = self._connect()
                if self._recording:
                    self._recording.prepare()
                self._api = api
            return self._api

    def _call(
        self, api: Api, key: str, request: Request[Any], length: int, seconds: float
    ) -> tuple[Completion, float]:
        """The reply, and the seconds that it took, without the wait behind our own other calls."""
        prefix, estimate = hash((request.task, request.system, request.shared)), request.estimated_tokens()
        with (
            self._turn_at(prefix) if len(request.shared) > _WORTH_CACHING else nullcontext(),
            self._slots,
            self._meter.reserving(estimate, length) as allowed,
        ):
            start = monotonic()
            try:
                completion = _retrying(partial(api.complete, request, allowed), start + seconds)
            except TooLong as problem:
                completion = Completion("", "context", Usage(), str(problem))
            except TimeoutError:
                message = f"the model gave no whole reply within {self._timeout:g} s"
                advice = "a slow model needs a longer --model-timeout"
                raise model_error("model-unreachable", message, advice) from None
            taken = monotonic() - start
            if completion.usage.calls and not completion.usage.tokens:  # the server does not count
                usage = Usage(1, 0, estimate, len(completion.text) // 3)
                completion = replace(completion, usage=usage)
            self._count(request, completion.usage)
            if prefix in self._prefixes:
                self._prefixes[prefix] = None
        if self._recording:
            self._recording.add(key, self.model, request.task, completion)
        if completion.ending == "cut-off" and allowed < length:
            raise self._meter.spent()
        return completion, taken

    def _turn_at(self, prefix: int) -> AbstractContextManager[object]:
        """The first call with a long prefix goes alone, so that the others find it in the cache."""
        with self._lock:
            if len(self._prefixes) > _REMEMBERED_PREFIXES:
                self._prefixes.clear()
            first = prefix not in self._prefixes
            gate = self._prefixes.setdefault(prefix, threading.Lock())
        if gate is None or first:
            return gate or nullcontext()
        with gate:
            return nullcontext()


def _retrying(call: Callable[[float], Completion], deadline: float) -> Completion:
    tries = 0
    while True:
        try:
            return call(deadline)
        except Transient as failure:
            tries += 1
            backoff = min(_FIRST_WAIT * 2 ** (tries - 1), _LONGEST_BACKOFF) * random.uniform(0.75, 1)
            wait = backoff if failure.wait is None else failure.wait
            too_late = monotonic() + wait >= deadline
            if too_late or tries >= (_TRIES_WHILE_BUSY if failure.busy else _TRIES):
                message = f"the model gave no reply in {tries} {'try' if tries == 1 else 'tries'}: {failure}"
                advice = "try again later"
                if too_late and failure.wait:
                    advice = f"the server asks for a wait of {wait:g} s, which needs a longer --model-timeout"
                raise model_error("model-unreachable", message, advice) from None
            sleep(wait)


def _text_of(completion: Completion) -> str:
    detail = f" ({completion.detail})" if completion.detail else ""
    if completion.ending == "refused":
        raise reply_error("model-refused", f"the model refused the request{detail}")
    if completion.ending == "cut-off":
        raise reply_error("model-cut-off", "the model's reply was cut off at its length limit")
    if completion.ending == "context":
        raise reply_error("model-context", f"the request is too long for the model's context window{detail}")
    if completion.ending == "unfinished":
        raise reply_error("model-reply", "the model stopped without finishing its reply")
    return completion.text


def check_client(client: object) -> None:
    """For a public function's `client` argument, which may be None."""
    if not isinstance(client, ModelClient | None):
        raise error("usage", f"the client must be a ModelClient, not {type(client).__name__}")
