"""Only the table's own page may use the server, and that page may load nothing from elsewhere."""

import ipaddress
import re
from urllib.parse import unquote, urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kortti_app.web import limits
from kortti_app.web.links import Links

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
    "Referrer-Policy": "strict-origin",  # The address of the page may hold a token.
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
    """`host` is the name or address that the server listens on. It notes the `visitors`."""

    def __init__(self, app: ASGIApp, links: Links, host: str) -> None:
        self._app, self._links, self._host, self._rates = app, links, host.lower(), limits.Rates()
        self._public = public = urlsplit(links.base)
        usual_port = {"http": ":80", "https": ":443"}[public.scheme]
        self._origin = f"{public.scheme}://{public.netloc.lower().removesuffix(usual_port)}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app, prefix = self._app, unquote(self._public.path)
        if scope["path"].startswith(prefix):  # Some proxies take it off, and some do not.
            scope["path"] = scope["path"][len(prefix) - 1 :]
        elif f"{scope['path']}/" == prefix:
            query = scope["query_string"].decode("latin-1")
            app = RedirectResponse(self._public.path + f"?{query}" * bool(query))
        try:
            scope["visitors"] = visitors = self._links.visitors(HTTPConnection(scope).cookies)
            self._rates.count(visitors[0] if visitors else (scope["client"] or [None])[0])
            if app is self._app:
                self._check(scope)
        except limits.Refusal as error:
            app = JSONResponse({"error": str(error)}, error.status)
        await app(scope, receive, send_with_headers)

    def _check(self, scope: Scope) -> None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if not self._answers_to(host):
            raise limits.Forbidden(
                "kortti does not answer to this host name: use the address that it printed, "
                "or start it with --public-url"
            )
        if scope["path"] == "/" and scope["method"] in ("GET", "HEAD"):
            return  # A link from anywhere may open the page.
        origin = headers.get("origin", self._origin).lower()
        is_foreign = origin not in (f"http://{host}", self._origin)
        if is_foreign or headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            raise limits.Forbidden("other web pages cannot use this table")
        if scope["path"].startswith("/api/") and not scope["visitors"]:
            raise limits.Uninvited(
                "this table is by invitation: open the link that kortti serve printed, "
                "or ask the host for a new one"
            )
        # No browser sends JSON to another site without asking it first.
        is_json = headers.get("content-type", "").partition(";")[0].strip() == "application/json"
        if scope["method"] == "POST" and not is_json:
            raise limits.Forbidden("a request must have the content type application/json")

    def _answers_to(self, header: str) -> bool:
        """Whoever owns a name can point it at this machine. Nobody can do so with an address."""
        if not (match := _HOST.fullmatch(header)):
            return False
        name = match["ipv6"] or match["name"]
        is_open = not is_loopback(self._host) and _is_address(name)
        return name in (self._host, self._public.hostname) or is_loopback(name) or is_open
