"""The routes."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from importlib.resources import files

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException

from asp_policy._base.errors import PolicyError, internal_error, shorten
from asp_policy._server.access import Access
from asp_policy._server.gate import HEADERS, Gate
from asp_policy._server.openapi import document
from asp_policy._server.replies import Refusal, encoded, refused
from asp_policy._server.service import Service
from asp_policy._service.describing import description, listing, summary

_HEADERS = {name.decode(): value.decode() for name, value in HEADERS}
_PAGE_HEADERS = _HEADERS | {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "referrer-policy": "same-origin",
}
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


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
        return _json(
            document([served.version.model for served in service.policies.values()], access.has_token)
        )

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
        refusal = Refusal(status, code, message, "`GET /openapi.json` describes the service")
        return _error(service, refusal, problem.headers or {})

    @app.exception_handler(PolicyError)
    @app.exception_handler(Exception)
    async def failed(request: Request, problem: Exception) -> Response:
        return _error(service, problem if isinstance(problem, PolicyError) else internal_error(problem), {})

    public = {"/health"}  # the page is too: it holds nothing of any policy, and asks for the token
    for file in files(__package__).joinpath("page").iterdir():
        if media_type := _MEDIA_TYPES.get(file.name.rpartition(".")[2]):
            path = "/" if file.name == "index.html" else f"/page/{file.name}"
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
