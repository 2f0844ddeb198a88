"""`kortti serve`."""

import os
import tempfile
import threading
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from kortti.engine.registry import game_of
from kortti.support.errors import KorttiError, printable
from kortti_app.cli import shared
from kortti_training.extras import require_extra

_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def serve(
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")
    ] = 8452,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets in all who reach this machine."
        ),
    ] = "127.0.0.1",
    games: Annotated[
        Path | None,
        shared.path_option(
            metavar="DIR", help="Where games are saved.", show_default="in your settings folder"
        ),
    ] = None,
    runs: Annotated[
        list[Path] | None,
        shared.path_option(
            metavar="DIR",
            help="Offer the checkpoints in this folder as players. It can be repeated.",
            show_default="runs",
        ),
    ] = None,
    network: shared.Networks = None,
    own_games: Annotated[
        list[str] | None,
        typer.Option(
            "--game", metavar="FILE.py:GAME", help="Offer your own game too. It can be repeated."
        ),
    ] = None,
) -> None:
    """Open a table in the browser: play, watch agents, review a game or get advice."""
    require_extra("kortti serve", "starlette", "uvicorn", extra="web")
    if not host.strip():  # It would mean every address, and is more likely an unset variable.
        raise KorttiError("--host is empty: give an address, such as 127.0.0.1")
    for folder in (folder for folder in runs or [] if not os.path.isdir(folder)):
        raise KorttiError(f"--runs: there is no folder {folder}")

    from kortti.networks.own_network import network_class
    from kortti_app.saving import games_folder
    from kortti_app.web.api import Api
    from kortti_app.web.guards import is_loopback
    from kortti_app.web.server import listen, web_server

    for name in own_games or []:
        game_of(name)
    classes = [network_class(spec) for spec in network or []]
    with listen(host, port) as listener:
        saved = _writable(games or games_folder())
        server = web_server(Api(saved, runs or [Path("runs")], classes), host)
        name = _EVERY_ADDRESS.get(host, host)
        address = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}/"
        print(f"The table is at {address}")
        print(f"Games are saved in {printable(saved)}. Ctrl-C stops the server.", flush=True)
        if not is_loopback(host):
            print("There is no password: whoever reaches this machine can use it.", flush=True)
        if not no_browser:  # A browser in the terminal would not return.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run([listener])


def _writable(given: Path) -> Path:
    folder = Path(os.path.abspath(given))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise KorttiError(
            f"cannot save games in {folder}: {error.strerror}; name another folder with --games"
        ) from None
    return folder
