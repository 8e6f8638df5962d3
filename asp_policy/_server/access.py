"""Who may reach the service: where it listens, and which requests it lets in."""

from __future__ import annotations

import hmac
import os
import re
import socket
from functools import lru_cache
from hashlib import sha256
from ipaddress import ip_address

from asp_policy._base.errors import error
from asp_policy._base.files import read_file
from asp_policy._server.replies import Headers, Refusal

TOKEN_VARIABLE = "ASPPOLICY_TOKEN"
_LONGEST_TOKEN = 4096
_HOST = re.compile(rb"(?:\[([0-9a-f:.]+)\]|([^:\[\]]+))(?::[0-9]+)?")


def read_token(path: str | None) -> str | None:
    token = os.environ.get(TOKEN_VARIABLE) if path is None else read_file(path, _LONGEST_TOKEN)
    if token is None:
        return None
    if not re.fullmatch(r"[!-~]+", token.strip()):
        fault = "must be one word of printable ASCII" if token.strip() else "is empty"
        raise error("token", f"the token in `{path or TOKEN_VARIABLE}` {fault}")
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
    def __init__(self, token: str | None) -> None:
        self.has_token = token is not None
        self._digest = sha256((token or "").encode()).digest()

    def refusal(self, headers: Headers) -> Refusal | None:
        return self._without_the_token(headers) if self.has_token else _from_elsewhere(headers)

    def _without_the_token(self, headers: Headers) -> Refusal | None:
        offered = [value for name, value in headers if name == b"authorization"]
        scheme, _, token = offered[0].partition(b" ") if len(offered) == 1 else (b"", b"", b"")
        # Digests are compared, so that the time taken does not tell the token's length either.
        if hmac.compare_digest(sha256(token.strip()).digest(), self._digest) and scheme.lower() == b"bearer":
            return None
        message = "the token is wrong" if offered else "this server needs a token"
        return Refusal(401, "unauthorized", message, "send the header `Authorization: Bearer TOKEN`")


def _from_elsewhere(headers: Headers) -> Refusal | None:
    """A web page can post to loopback, or have its own host's name lead there. Its browser says so."""
    hosts = [value.lower() for name, value in headers if name == b"host"]
    if len(hosts) > 1 or not all(map(_names_loopback, hosts)):
        message = "without a token, the server answers only under a loopback address or `localhost`"
        return Refusal(403, "forbidden", message, f"set {TOKEN_VARIABLE} to use another name")
    for name, value in headers:
        if name == b"origin" and [value.lower()] != [b"http://" + host for host in hosts]:
            return Refusal(403, "forbidden", "the request comes from a page of another origin")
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
