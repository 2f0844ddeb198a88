"""From HTTP to the methods of `Api`, and listening."""

import errno
import json
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Scope

from kortti.support.errors import IllegalMoveError, KorttiError
from kortti_app.web import forms, limits
from kortti_app.web.api import Api
from kortti_app.web.guards import Guards

_STATIC = Path(__file__).with_name("static")
_ILLEGAL_MOVE, _NOT_SAVED = 422, 507


def application(api: Api, host: str) -> ASGIApp:
    game = "/api/games/{name}"
    routes = [
        Route("/", lambda _: FileResponse(_STATIC / "index.html")),
        Mount("/static", _Files(directory=_STATIC)),
        _route("/api/catalogue", api.catalogue),
        _route("/api/setting", api.setting, forms.Setting),
        _route("/api/games", api.saved_games),
        _route("/api/games", api.start, forms.NewGame),
        _route("/api/uploads", api.upload, bytes),
        _route(game, api.look, forms.Look),
        _route(f"{game}/move", api.move, forms.Move),
        _route(f"{game}/advance", api.advance, forms.Advance),
        _route(f"{game}/undo", api.undo, forms.Change),
        _route(f"{game}/hint", api.hint, forms.Change),
        _route(f"{game}/record", api.record),
        _route(f"{game}/position", api.position, forms.Moment),
        _route(f"{game}/opinion", api.opinion, forms.Opinion),
        _route(f"{game}/review", api.review, forms.ReviewOf),
        _route(f"{game}/retry", api.retry, forms.Retry),
        _route(f"{game}/delete", api.delete, forms.Form),
        _route("/api/story", api.story, forms.RealHand),
        _route("/api/advice", api.advice, forms.RealHand),
    ]
    handlers = dict.fromkeys((KorttiError, ValidationError, OSError, ClientDisconnect), _refused)
    return Guards(Starlette(routes=routes, exception_handlers=handlers), host)


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        if path.endswith(".js"):  # The registry of Windows may call it plain text.
            response.headers["Content-Type"] = "text/javascript; charset=utf-8"
        return response


def _route(
    path: str, method: Callable[..., Any], form: type[forms.Form] | type[bytes] | None = None
) -> Route:
    """A GET, or with a form a POST. The method runs in a thread, as it may think or compile."""

    async def endpoint(request: Request) -> Response:
        arguments = list(request.path_params.values())
        if form and issubclass(form, forms.Form):
            arguments.append(form.model_validate_json(await _body(request, limits.REQUEST_BYTES)))
        elif form:
            arguments.append(await _body(request, limits.RECORD_BYTES))
        answer = await run_in_threadpool(method, *arguments)
        return _json(answer if isinstance(answer, str) else json.dumps(answer))

    return Route(path, endpoint, methods=["POST" if form else "GET"])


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


def _json(text: str, status: int = 200) -> Response:
    return Response(text, status, media_type="application/json")


async def _refused(_request: Request, error: Exception) -> Response:
    message, status = str(error), getattr(error, "status", limits.Refusal.status)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        message = f"{' '.join(map(str, first['loc'])) or 'the request'}: {first['msg']}"
    elif isinstance(error, IllegalMoveError):
        status = _ILLEGAL_MOVE
    elif isinstance(error, OSError):
        message, status = f"cannot use the folder of saved games: {error.strerror}", _NOT_SAVED
    return _json(json.dumps({"error": message}), status)


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise KorttiError(
                f"port {port} is in use, perhaps by another kortti serve: "
                "choose another with --port, or any free one with --port 0"
            ) from None
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise KorttiError(f"cannot listen on {host}, port {port}: {cause}") from None


def web_server(api: Api, host: str) -> uvicorn.Server:
    config = uvicorn.Config(
        application(api, host),
        log_level="warning",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=3,
    )
    return uvicorn.Server(config)
