"""Who may ask: the checks that every request passes before any of it is read."""

import hmac
import ipaddress
import socket
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from esknn.errors import EsknnError

MAX_REQUEST_BYTES = 8 * 2**20
MIN_TOKEN_LENGTH = 16

_TOO_LARGE = f"A request may hold {MAX_REQUEST_BYTES >> 20} MB at most. Send fewer articles."
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_RESPONSE_HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
}


@dataclass(frozen=True)
class Access:
    """The address to listen on, other names by which the server is reached, and the token."""

    host: str = "127.0.0.1"
    allowed_hosts: Sequence[str] = ()
    token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not self.token and (self.allowed_hosts or not _is_loopback(self.host)):
            raise EsknnError(
                "Other machines could reach this server, so it needs a token. Set ESKNN_TOKEN to a secret, "
                "such as the output of `openssl rand -hex 16`."
            )
        if self.token and not (
            len(self.token) >= MIN_TOKEN_LENGTH and all("!" <= c <= "~" for c in self.token)
        ):
            raise EsknnError(
                f"The token must be at least {MIN_TOKEN_LENGTH} ASCII characters, with no space."
            )

    def check(self, path: str, headers: Headers) -> None:
        """Raises HTTPException for a request that must be refused."""
        host = headers.get("host", "")
        is_proxied = any(name in headers for name in _PROXY_HEADERS)
        if not self._answers_to(_name_in(host)) or (is_proxied and not self.token):
            raise HTTPException(403, "To reach this server by that name, start it with --allowed-host.")
        origin = headers.get("origin")
        if (
            origin is not None
            and origin.partition("://")[2] != host
            and not self._is_allowed(_name_in(origin))
        ):
            raise HTTPException(403, "Pages of other sites may not use this server.")
        # The page holds no data, and must load in order to ask for the token.
        if path.startswith("/api/") and path != "/api/health":
            if headers.get("sec-fetch-site") == "cross-site":
                raise HTTPException(403, "Pages of other sites may not use this server.")
            self._check_token(headers.get("authorization", ""))
        length = headers.get("content-length", "")
        if length.isdecimal() and int(length) > MAX_REQUEST_BYTES:
            raise HTTPException(413, _TOO_LARGE)

    def _check_token(self, authorization: str) -> None:
        scheme, _, given = authorization.partition(" ")
        if self.token and not (
            scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), self.token.encode())
        ):
            message = "Send the server's token as `Authorization: Bearer TOKEN`."
            raise HTTPException(401, message, {"www-authenticate": "Bearer"})

    def _answers_to(self, name: str) -> bool:
        """Any other name could be one that a stranger's site has pointed at this machine."""
        if _is_loopback(name) or self._is_allowed(name):
            return True
        own_names = (self.host.lower(), socket.gethostname().lower())
        return not _is_loopback(self.host) and (name in own_names or _address(name) is not None)

    def _is_allowed(self, name: str) -> bool:
        return bool(name) and name in map(_name_in, self.allowed_hosts)


@dataclass
class Guard:
    """ASGI middleware that applies `Access`."""

    app: ASGIApp
    access: Access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        received = 0

        async def receive_bounded() -> Message:
            # A request that comes in chunks does not announce its length.
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_REQUEST_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = "no-store" if scope["path"].startswith("/api/") else "no-cache"
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS | {"cache-control": caching})
            await send(message)

        try:
            self.access.check(scope["path"], Headers(scope=scope))
        except HTTPException as error:
            return await refusal(error)(scope, receive, send_marked)
        return await self.app(scope, receive_bounded, send_marked)


def refusal(error: HTTPException) -> JSONResponse:
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)


def _name_in(authority: str) -> str:
    """The host in a URL or in `host:port`, in lower case."""
    try:
        return urlsplit(authority if "://" in authority else f"//{authority}").hostname or ""
    except ValueError:
        return ""


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name == "localhost"
