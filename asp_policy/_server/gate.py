"""What every request passes first, and the queries' endpoint. Both are plain ASGI, for speed."""

from __future__ import annotations

import asyncio
from collections.abc import Collection
from contextlib import suppress
from time import monotonic

from fastapi import FastAPI
from starlette.types import Receive, Scope, Send

from asp_policy._base.errors import PolicyError, internal_error
from asp_policy._server.access import Access
from asp_policy._server.connections import IS_GONE
from asp_policy._server.replies import Headers, Refusal, Reply, refused
from asp_policy._server.service import Service
from asp_policy._server.settings import SENDING_SECONDS
from asp_policy._service.arguments import POLICY_QUERIES, bad_request

HEADERS = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]
_JSON = [(b"content-type", b"application/json"), *HEADERS]
_LINGERING_SECONDS = 5.0
_BY_STATUS = {
    401: [(b"www-authenticate", b"Bearer")],
    408: [(b"connection", b"close")],
    503: [(b"retry-after", b"1")],
}


async def send_reply(
    service: Service, send: Send, reply: Reply, headers: Headers = (), unread: Receive | None = None
) -> None:
    """`unread` gives the rest of a body that was refused."""
    if reply.status != 200:
        service.metrics.errors.labels(reply.status).inc()
        headers = [*headers, *_BY_STATUS.get(reply.status, ())]
    headers = [*_JSON, (b"content-length", b"%d" % len(reply.body)), *headers]
    await send({"type": "http.response.start", "status": reply.status, "headers": headers})
    await send({"type": "http.response.body", "body": reply.body, "more_body": unread is not None})
    if unread is not None:
        # To close on a client that is still sending would reset the connection, and it would not see why.
        with suppress(TimeoutError):
            async with asyncio.timeout(_LINGERING_SECONDS):
                while (await unread()).get("more_body"):
                    pass
        await send({"type": "http.response.body"})


class Gate:
    """Keeps out those who may not enter.

    A query goes straight to its endpoint, since the framework's layers would take longer than it does.
    """

    def __init__(self, app: FastAPI, service: Service, access: Access, public: Collection[str]) -> None:
        self.app, self._service, self._access, self._public = app, service, access, public
        self._queries = {
            f"/v1/policies/{name}/{method}": Query(service, method, name)
            for name in service.policies
            for method in POLICY_QUERIES
        }
        self._queries["/v1/follows"] = Query(service, "follows", None)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        unread: Receive | None = receive
        try:
            refusal = self._access.refusal(scope["headers"])
            if refusal is not None and not (self._access.has_token and scope["path"] in self._public):
                raise refusal
            query = self._queries.get(scope["path"]) if scope["method"] == "POST" else None
            if query is not None:
                arrived, body = monotonic(), _Body(receive)
                try:
                    await body.read(scope, self._service.settings.max_body)
                finally:
                    unread = receive if body.more else None
                return await query(scope, send, bytes(body.content), arrived)
        except Exception as failure:
            problem = failure if isinstance(failure, PolicyError) else internal_error(failure)
            return await send_reply(self._service, send, refused(problem), unread=unread)
        with suppress(Exception):  # the framework raises again what it has already answered
            await self.app(scope, receive, send)


class Query:
    def __init__(self, service: Service, method: str, name: str | None) -> None:
        self._service, self._method, self._name = service, method, name

    async def __call__(self, scope: Scope, send: Send, body: bytes, arrived: float) -> None:
        service, name = self._service, self._name
        if scope["query_string"]:
            raise bad_request("a query takes no parameters in its URL", "put them in the body")
        version = None if name is None else service.version(name)
        reply = await service.answer(self._method, version, body, scope[IS_GONE])
        headers = [] if version is None else [(b"x-policy-digest", version.model.digest.encode())]
        if reply.entry is not None:
            headers.append((b"x-decision-id", reply.entry.id.encode()))
        if reply.status == 200:
            service.metrics.decided(name or "", self._method, reply.outcome, monotonic() - arrived)
        await send_reply(service, send, reply, headers)


class _Body:
    def __init__(self, receive: Receive) -> None:
        self._receive = receive
        self.content, self.more = bytearray(), True

    async def read(self, scope: Scope, limit: int) -> None:
        for name, value in scope["headers"]:
            if name == b"content-length" and int(value) > limit:
                raise _too_large(limit)
            if name == b"content-encoding" and value.lower() != b"identity":
                raise Refusal(415, "bad-request", "the body must not be compressed")
        try:
            async with asyncio.timeout(SENDING_SECONDS):
                while self.more:
                    message = await self._receive()
                    self.more = message.get("more_body", False)
                    if message["type"] != "http.request":
                        raise bad_request("the connection closed before the body ended")
                    self.content += message.get("body", b"")
                    if len(self.content) > limit:
                        raise _too_large(limit)
        except TimeoutError:
            self.more = False
            raise Refusal(408, "timeout", f"the body did not arrive within {SENDING_SECONDS:g} s") from None


def _too_large(limit: int) -> Refusal:
    return Refusal(413, "too-large", f"the body is too large: the limit is {limit:,} bytes")
