"""Only the table's own page may use the server, and that page may load nothing from elsewhere."""

import ipaddress
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HOST = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::[0-9]{1,5})?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


class Guards:
    """`host` is the name or address that the server listens on."""

    def __init__(self, app: ASGIApp, host: str) -> None:
        self._app, self._host = app, host.lower()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        objection = self._objection(scope)
        app = JSONResponse({"error": objection}, 403) if objection else self._app
        await app(scope, receive, send_with_headers)

    def _objection(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if not self._answers_to(host):
            return "kortti does not answer to this host name: use the address that it printed"
        if scope["path"] == "/" and scope["method"] == "GET":
            return None  # A link from anywhere may open the page.
        is_foreign = headers.get("origin", f"http://{host}").lower() != f"http://{host}"
        if is_foreign or headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            return "other web pages cannot use this table"
        # No browser sends JSON to another site without asking it first.
        is_json = headers.get("content-type", "").partition(";")[0].strip() == "application/json"
        if scope["method"] == "POST" and not is_json:
            return "a request must have the content type application/json"
        return None

    def _answers_to(self, header: str) -> bool:
        """Whoever owns a name can point it at this machine. Nobody can do so with an address."""
        if not (match := _HOST.fullmatch(header)):
            return False
        name = match["ipv6"] or match["name"]
        is_public = not is_loopback(self._host)
        return name == self._host or is_loopback(name) or (is_public and _is_address(name))
