"""`review --serve`: the review page on loopback, with its answers applied as `amend` would."""

from __future__ import annotations

import json
import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from threading import Lock
from typing import Any

from asp_policy._base.errors import PolicyError, error, internal_error
from asp_policy._base.limits import Budget
from asp_policy._model.records import open_record
from asp_policy._policy import Policy, engine_of
from asp_policy._review.amending import Amendment
from asp_policy._review.api import with_pages
from asp_policy._review.page.render import write_page
from asp_policy._review.signing import AmendResult

_HOST = "127.0.0.1"
_MOST_BYTES = 2**22
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Desk:
    """Each request reads the policy anew, and is refused unless that is the one that the page showed."""

    def __init__(
        self, path: str, document: str | None, load: Callable[[str], Policy], limits: Budget
    ) -> None:
        self._path, self._document, self._load, self._limits = path, document, load, limits
        self.lock = Lock()

    def page(self) -> str:
        with self._budget() as budget:
            return write_page(self._load(self._path), None, self._document, budget, is_served=True).html

    def amend(self, request: dict[str, Any]) -> AmendResult:
        engine = engine_of(self._shown(request))
        with self._budget() as budget:
            sheet = open_record("answers", "answers", budget, request)
            result = with_pages(Amendment(engine, budget).run(sheet), engine.model, budget)
        if not os.path.exists(self._path):  # a signed successor has taken its predecessor's place
            self._path = result.files[0]
        return result

    def answer(self, action: str, request: dict[str, Any]) -> dict[str, Any]:
        if action == "answers":
            return self.amend(request).to_dict()
        policy, facts, seconds = self._shown(request), request.get("facts"), self._limits.seconds
        if action == "why":
            return policy.why(str(request.get("name")), facts, timeout=seconds).to_dict()
        return policy.decide(facts, timeout=seconds).to_dict()

    def _shown(self, request: dict[str, Any]) -> Policy:
        if (policy := self._load(self._path)).digest != request.get("policy"):
            message = "the policy has changed since this page was opened"
            raise error("stale-answers", message, advice="reload the page, and read what has changed")
        return policy

    def _budget(self) -> Budget:
        return Budget(self._limits.seconds, self._limits.memory_mb)


class ReviewServer(ThreadingHTTPServer):
    def __init__(self, desk: Desk, port: int) -> None:
        super().__init__((_HOST, port), _Handler)
        self.desk, self.secret = desk, secrets.token_urlsafe(24)
        self.host = f"{_HOST}:{self.server_address[1]}"
        self.url = f"http://{self.host}/{self.secret}/"

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # without looking up this machine's name


def serve_review(desk: Desk, port: int, tell: Callable[[str], None]) -> None:
    """Until it is interrupted."""
    desk.page()  # so that a policy that cannot be shown is reported here
    try:
        server = ReviewServer(desk, port)
    except OSError as problem:
        message = f"cannot listen on port {port}: {problem.strerror}"
        raise error("usage", message, advice="choose another with --port") from None
    with server, suppress(KeyboardInterrupt):
        tell(f"Open {server.url}\nWhoever has this address can answer and sign. Press Ctrl+C to stop.")
        server.serve_forever()
    desk.lock.acquire()  # answers that are being written are written whole


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer
    timeout = 30

    def do_GET(self) -> None:
        if self._admitted(("",)) is None:
            return
        try:
            with self.server.desk.lock:
                html = self.server.desk.page()
        except PolicyError as problem:
            self._send(HTTPStatus.CONFLICT, f"The policy cannot be shown.\n\n{problem}")
        else:
            self._send(HTTPStatus.OK, html, "text/html")

    def do_POST(self) -> None:
        if (action := self._admitted(("answers", "decide", "why"))) is None:
            return
        try:
            request = self._request()
            with self.server.desk.lock:
                status, reply = HTTPStatus.OK, self.server.desk.answer(action, request)
        except Exception as failure:
            problem = failure if isinstance(failure, PolicyError) else internal_error(failure)
            found = [{"message": each.message, "advice": each.advice} for each in problem.diagnostics]
            status = HTTPStatus.BAD_REQUEST if problem is failure else HTTPStatus.INTERNAL_SERVER_ERROR
            reply = {"problems": found}
        self._send(status, json.dumps(reply), "application/json")

    def _admitted(self, actions: tuple[str, ...]) -> str | None:
        """Another site in the owner's browser can reach loopback too, also under a name of its own."""
        own = f"http://{self.server.host}"
        origins = self.headers.get_all("Origin", [own] if self.command == "GET" else [])
        secret, slash, action = self.path.removeprefix("/").partition("/")
        if self.headers.get_all("Host") != [self.server.host] or origins != [own]:
            self._send(HTTPStatus.FORBIDDEN, "Only the review page itself may use this server.")
        elif (
            not (secrets.compare_digest(secret.encode(), self.server.secret.encode()) and slash)
            or action not in actions
        ):
            self._send(
                HTTPStatus.NOT_FOUND, "Open the whole address that `asppolicy review --serve` printed."
            )
        else:
            return action
        return None

    def _request(self) -> dict[str, Any]:
        with suppress(ValueError, RecursionError):
            length = int(self.headers.get("Content-Length", ""))
            text = self.rfile.read(length) if 0 < length <= _MOST_BYTES else b""
            if isinstance(request := json.loads(text, parse_float=str), dict):
                return request
        raise error("usage", f"a request must be a JSON object of at most {_MOST_BYTES // 2**20} MB")

    def _send(self, status: HTTPStatus, text: str, kind: str = "text/plain") -> None:
        body = text.encode("utf-8", "backslashreplace")
        with suppress(ConnectionError):  # the page was closed
            self.send_response(status)
            for header in (_HEADERS | {"Content-Type": f"{kind}; charset=utf-8"}).items():
                self.send_header(*header)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Every address holds the secret."""
