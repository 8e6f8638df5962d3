"""The routes, and who may reach them."""

from __future__ import annotations

import asyncio
import hmac
import os
import re
import socket
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from hashlib import sha256
from importlib.resources import files
from ipaddress import ip_address
from time import monotonic

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from asp_policy._base.errors import PolicyError, error, internal_error, shorten
from asp_policy._base.files import read_file
from asp_policy._server.connections import IS_GONE
from asp_policy._server.openapi import document
from asp_policy._server.queries import SENDING_SECONDS, Headers, HttpError, HttpReply, encoded, refused
from asp_policy._server.service import Service
from asp_policy._service.arguments import ACTIONS, POLICY_ROUTES, bad_request
from asp_policy._service.describing import description, listing, summary

HEADERS = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]
_HEADERS = {name.decode(): value.decode() for name, value in HEADERS}
_PAGE_HEADERS = _HEADERS | {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "referrer-policy": "same-origin",
}
_PAGE_FOLDERS = "_server/page", "_web"  # served as they lie, so that the scripts' imports hold
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}

_JSON = [(b"content-type", b"application/json"), *HEADERS]
_LINGERING_SECONDS = 5.0
_BY_STATUS = {
    401: [(b"www-authenticate", b"Bearer")],
    408: [(b"connection", b"close")],
    503: [(b"retry-after", b"1")],
}

TOKEN_VARIABLE = "ASPPOLICY_TOKEN"
DATA_TOKEN_VARIABLE = "ASPPOLICY_DATA_TOKEN"
_DATA_PATH = re.compile(rf"/v1/policies/([^/]+)/data(?:/([^/]+)/({'|'.join(ACTIONS)}))?")
_LONGEST_TOKEN = 4096
_HOST = re.compile(rb"(?:\[([0-9a-f:.]+)\]|([^:\[\]]+))(?::[0-9]+)?")


def create_app(service: Service, access: Access) -> Gate:
    # FastAPI's own schema and pages are off: the first cannot follow a reload, and the others use a CDN.
    app = FastAPI(openapi_url=None, redirect_slashes=False)

    @app.post("/v1/follows")
    @app.post("/v1/policies/{name}/{method}")
    async def unknown_query(request: Request) -> Response:
        """The gate has taken every query that exists."""
        service.version(request.path_params["name"])
        raise HTTPException(404)

    @app.get("/v1/policies")
    async def policies() -> Response:
        return _json(listing(summary(served.version.model) for served in service.policies.values()))

    @app.get("/v1/policies/{name}")
    def describe(name: str) -> Response:
        return _json(description(service.version(name).model))

    @app.get("/openapi.json")
    def openapi() -> Response:
        models = [served.version.model for served in service.policies.values()]
        return _json(document(models, access.has_token, access.has_data_token))

    @app.api_route("/health", methods=["GET", "HEAD"])
    async def health(request: Request) -> Response:
        report = service.health()
        stranger = access.refusal(request.scope["headers"]) is not None
        return _json({key: report[key] for key in ("status", "format")} if stranger else report)

    @app.get("/metrics")
    async def metrics() -> Response:
        return Response(generate_latest(service.metrics.registry), 200, _HEADERS, CONTENT_TYPE_LATEST)

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, problem: HTTPException) -> Response:
        status, path = problem.status_code, shorten(request.scope["path"])
        code, message = "not-found", f"there is nothing at `{path}`"
        if status == 405:
            code, message = "bad-method", f"`{path}` does not take {request.method}"
        refusal = HttpError(status, code, message, "`GET /openapi.json` describes the service")
        return _error(service, refusal, problem.headers or {})

    @app.exception_handler(PolicyError)
    @app.exception_handler(Exception)
    async def failed(request: Request, problem: Exception) -> Response:
        return _error(service, problem if isinstance(problem, PolicyError) else internal_error(problem), {})

    public = {"/health"}  # the page is too: it holds nothing of any policy, and asks for the token
    for folder in _PAGE_FOLDERS:
        for file in files("asp_policy").joinpath(folder).iterdir():
            if media_type := _MEDIA_TYPES.get(file.name.rpartition(".")[2]):
                path = "/" if file.name == "index.html" else f"/page/{folder}/{file.name}"
                app.add_route(path, _static(file.read_bytes(), media_type))
                public.add(path)
    return Gate(app, service, access, public)


def _json(data: object) -> Response:
    return Response(encoded(data), 200, _HEADERS, "application/json")


def _error(service: Service, problem: PolicyError, headers: Mapping[str, str]) -> Response:
    reply = refused(problem)
    service.metrics.errors.labels(reply.status).inc()
    return Response(reply.body, reply.status, {**_HEADERS, **headers}, "application/json")


def _static(content: bytes, media_type: str) -> Callable[[Request], Awaitable[Response]]:
    async def page(request: Request) -> Response:
        return Response(content, 200, _PAGE_HEADERS, media_type)

    return page


async def send_reply(
    service: Service, send: Send, reply: HttpReply, headers: Headers = (), unread: Receive | None = None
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
        self._queries: dict[str, Callable[[Scope, Send, bytes, float], Awaitable[None]]] = {
            f"/v1/policies/{name}/{method}": _Endpoint(service, method, name)
            for name in service.policies
            for method in POLICY_ROUTES
        }
        self._queries["/v1/follows"] = _Endpoint(service, "follows", None)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        unread: Receive | None = receive
        try:
            query = self._queries.get(scope["path"]) if scope["method"] == "POST" else None
            if query is None and scope["method"] == "POST" and (found := _DATA_PATH.fullmatch(scope["path"])):
                refusal = self._access.refusal_to_change(scope["headers"])
                query = partial(self._change, found[1], (found[2], found[3]) if found[2] else None)
            else:
                refusal = self._access.refusal(scope["headers"])
            if refusal is not None and not (self._access.has_token and scope["path"] in self._public):
                raise refusal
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

    async def _change(
        self, name: str, route: tuple[str, str] | None, scope: Scope, send: Send, body: bytes, arrived: float
    ) -> None:
        if scope["query_string"]:
            raise bad_request("a change takes no parameters in its URL", "put them in the body")
        await send_reply(self._service, send, await self._service.change(name, route, body))


class _Endpoint:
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
        if reply.status == 200 and self._method != "read":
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
                raise HttpError(415, "bad-request", "the body must not be compressed")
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
            raise HttpError(408, "timeout", f"the body did not arrive within {SENDING_SECONDS:g} s") from None


def _too_large(limit: int) -> HttpError:
    return HttpError(413, "too-large", f"the body is too large: the limit is {limit:,} bytes")


def read_token(path: str | None, variable: str = TOKEN_VARIABLE) -> str | None:
    token = os.environ.get(variable) if path is None else read_file(path, _LONGEST_TOKEN)
    if token is None:
        return None
    if not re.fullmatch(r"[!-~]+", token.strip()):
        fault = "must be one word of printable ASCII" if token.strip() else "is empty"
        raise error("token", f"the token in `{path or variable}` {fault}")
    return token.strip()


def listen(host: str, port: int, token: str | None) -> socket.socket:
    if token is None and not _is_loopback(host):
        message = f"`{host}` is not a loopback address, so serving there needs a token"
        raise error("token", message, advice=f"set {TOKEN_VARIABLE}, or give --token-file")
    address = "127.0.0.1" if host.lower() == "localhost" else host
    try:
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        listener = socket.create_server((address, port), family=family, backlog=2048)
    except (OSError, TypeError, ValueError) as problem:
        cause = str(getattr(problem, "strerror", None) or problem).partition(" (while")[0].lower()
        raise error("listen", f"cannot listen on {host}, port {port}: {cause}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Access:
    """Whoever can change the data can decide any verdict, so that takes a token of its own."""

    def __init__(self, token: str | None, data_token: str | None = None) -> None:
        if token is not None and token == data_token:
            raise error("token", "the token for changing data must differ from the one for queries")
        self.has_token, self.has_data_token = token is not None, data_token is not None
        self._digest, self._data_digest = (
            sha256((one or "").encode()).digest() for one in (token, data_token)
        )

    def refusal(self, headers: Headers) -> HttpError | None:
        if not self.has_token:
            return _from_elsewhere(headers)
        return _without_token(headers, self._digest, "this server needs a token")

    def refusal_to_change(self, headers: Headers) -> HttpError | None:
        if self.has_data_token:
            return _without_token(headers, self._data_digest, "changing data needs the data token")
        advice = f"start it with --data-token-file, or with {DATA_TOKEN_VARIABLE} set"
        return self.refusal(headers) or HttpError(
            403, "forbidden", "this server's data cannot be changed", advice
        )


def _without_token(headers: Headers, digest: bytes, needed: str) -> HttpError | None:
    offered = [value for name, value in headers if name == b"authorization"]
    scheme, _, token = offered[0].partition(b" ") if len(offered) == 1 else (b"", b"", b"")
    # Digests are compared, so that the time taken does not tell the token's length either.
    if hmac.compare_digest(sha256(token.strip()).digest(), digest) and scheme.lower() == b"bearer":
        return None
    message = "the token is wrong" if offered else needed
    return HttpError(401, "unauthorized", message, "send the header `Authorization: Bearer TOKEN`")


def _from_elsewhere(headers: Headers) -> HttpError | None:
    """A web page can post to loopback, or have its own host's name lead there. Its browser says so."""
    hosts = [value.lower() for name, value in headers if name == b"host"]
    if len(hosts) > 1 or not all(map(_names_loopback, hosts)):
        message = "without a token, the server answers only under a loopback address or `localhost`"
        return HttpError(403, "forbidden", message, f"set {TOKEN_VARIABLE} to use another name")
    for name, value in headers:
        if name == b"origin" and [value.lower()] != [b"http://" + host for host in hosts]:
            return HttpError(403, "forbidden", "the request comes from a page of another origin")
    return None


@lru_cache(maxsize=32)
def _names_loopback(host: bytes) -> bool:
    found = _HOST.fullmatch(host)
    return found is not None and _is_loopback((found[1] or found[2]).decode("latin-1"))


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
