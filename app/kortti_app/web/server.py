"""From HTTP to what a `Site` offers."""

import inspect
import socket
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import anyio
import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from kortti.support.errors import IllegalMoveError, KorttiError
from kortti_app.web import forms, limits
from kortti_app.web.evening import HOST
from kortti_app.web.guards import Guards
from kortti_app.web.links import Visitor
from kortti_app.web.scenes import as_text
from kortti_app.web.site import Offer, Site

_STATIC = Path(__file__).with_name("static")
_ILLEGAL_MOVE, _STOPPING, _NOT_SAVED = 422, 503, 507
_COOKIE_SECONDS = 365 * 24 * 3600


class Server(uvicorn.Server):
    """`host` is the name or address that it listens on."""

    def __init__(self, site: Site, host: str) -> None:
        self._site, self._waiting = site, set[anyio.CancelScope]()
        routes = [
            Route("/", self._page),
            Mount("/static", _Files(directory=_STATIC)),
            Route("/api/me", self._me),
            *(self._route(offer, for_friends=True) for offer in site.for_friends),
            *(self._route(offer, for_friends=False) for offer in site.for_the_host),
        ]
        faults = (KorttiError, ValidationError, OSError, ClientDisconnect)
        app = Starlette(routes=routes, exception_handlers=dict.fromkeys(faults, _refused))
        config = uvicorn.Config(
            Guards(app, site.links, host),
            log_level="error",
            access_log=False,  # It would hold the links.
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            limit_concurrency=limits.CONNECTIONS + 1,
            timeout_graceful_shutdown=3,
        )
        super().__init__(config)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for scope in self._waiting:
            scope.cancel()
        await self._site.tables.close()
        await super().shutdown(sockets)

    async def _page(self, request: Request) -> Response:
        links, token = self._site.links, request.query_params.get("token")
        visitor = links.admit(token) if token else None
        is_let_in = visitor or token is None or request.scope["visitors"]
        page = HTMLResponse((_STATIC / "index.html").read_bytes(), 200 if is_let_in else 403)
        if visitor:
            public = urlsplit(links.base)
            is_public = request.url.hostname == public.hostname
            page.set_cookie(
                links.cookie_name(visitor),
                links.token(visitor),
                _COOKIE_SECONDS,
                # Without one, a browser takes the path under which it got the page.
                path=public.path if is_public and request.url.port == public.port else None,
                secure=public.scheme == "https"
                and (is_public or request.headers.get("x-forwarded-proto") == "https"),
                httponly=True,
            )
        return page

    async def _me(self, request: Request) -> Response:
        visitors: list[Visitor] = request.scope["visitors"]
        evenings = [visitor.evening for visitor in visitors if visitor.evening]
        return _json({"is_host": visitors[0].party == HOST, "tables": evenings})

    def _route(self, offer: Offer, for_friends: bool) -> Route:
        async def endpoint(request: Request) -> Any:
            name, visitors = request.path_params.get("name"), request.scope["visitors"]
            if (visitor := visitors[0]).party != HOST:
                evening = for_friends and name and self._evening_of(name)
                if not (visitor := next((v for v in visitors if v.evening == evening), None)):
                    raise limits.Forbidden("your link opens one seat of one game, and nothing else")
            arguments = [*([visitor, name] if name else []), *await _form_in(request, offer.form)]
            work = partial(offer.answer, *arguments)
            if not inspect.iscoroutinefunction(offer.answer):
                work = partial(limits.aside, work)
            answer = await self._while_wanted(request, work)
            return answer if callable(answer) else _json(answer)

        return Route(f"/api/{offer.path}", endpoint, methods=[offer.method])

    def _evening_of(self, name: str) -> str | None:
        try:
            return self._site.shelf.evening_id(name)
        except KorttiError:
            return None

    async def _while_wanted(self, request: Request, work: Callable[[], Awaitable[Any]]) -> Any:
        """The work is given up when its caller has gone, or the server stops."""

        async def listen() -> None:
            await request.receive()
            group.cancel_scope.cancel()

        answer: Any = _json({"error": "the server is stopping"}, _STOPPING)
        async with anyio.create_task_group() as group:
            self._waiting.add(group.cancel_scope)
            group.start_soon(listen)
            try:
                answer = await work()
            except Exception as error:  # The group would wrap it.
                answer = error
            finally:
                self._waiting.remove(group.cancel_scope)
                group.cancel_scope.cancel()
        if isinstance(answer, Exception):
            raise answer
        return answer


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        if path.endswith(".js"):  # The registry of Windows may call it plain text.
            response.headers["Content-Type"] = "text/javascript; charset=utf-8"
        return response


async def _form_in(request: Request, form: type[forms.Form] | type[bytes] | None) -> list[Any]:
    body = await _body(request, limits.RECORD_BYTES if form is bytes else limits.REQUEST_BYTES)
    if not form or not issubclass(form, forms.Form):
        return [body] * bool(form)
    if request.method == "POST":
        return [form.model_validate_json(body)]
    return [form.model_validate(dict(request.query_params), strict=False)]


async def _body(request: Request, most: int) -> bytes:
    too_large = limits.TooLarge(f"that is larger than the limit of {most:,} bytes")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise too_large
    return bytes(body)


def _json(answer: Any, status: int = 200) -> Response:
    return Response(as_text(answer), status, media_type="application/json")


async def _refused(_request: Request, error: Exception) -> Response:
    message, status = str(error), getattr(error, "status", limits.Refusal.status)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        message = f"{' '.join(map(str, first['loc'])) or 'the request'}: {first['msg']}"
    elif isinstance(error, IllegalMoveError):
        status = _ILLEGAL_MOVE
    elif isinstance(error, OSError):
        message, status = f"cannot use the folder of saved games: {error.strerror}", _NOT_SAVED
    return _json({"error": message}, status)
