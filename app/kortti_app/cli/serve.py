"""`kortti serve`."""

import gc
import os
import signal
import sys
import tempfile
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from kortti.engine.registry import game_of
from kortti.support.errors import KorttiError, printable
from kortti_app.cli import shared
from kortti_training.extras import require_extra

_PACKAGES = ("anyio", "psutil", "segno", "sse_starlette", "starlette", "uvicorn")
_SWITCH_SECONDS = 0.001  # A move must not wait long for a thread that thinks.


def serve(
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")
    ] = 8452,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the link.")] = False,
    share: Annotated[
        bool, typer.Option("--share", help="Listen on the network, so that friends can join.")
    ] = False,
    host: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="Where to listen.",
            show_default="127.0.0.1, or with --share 0.0.0.0",
        ),
    ] = None,
    public_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The address under which a proxy offers the server."),
    ] = None,
    new_links: Annotated[
        bool, typer.Option("--new-links", help="Withdraw every earlier link, the host's too.")
    ] = False,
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
    """Open a table in the browser: play, alone or with friends, watch, review or get advice."""
    require_extra("kortti serve", *_PACKAGES, extra="web")
    if host is None:
        host = "0.0.0.0" if share else "127.0.0.1"
    if not host.strip():  # It would mean every address, and is more likely an unset variable.
        raise KorttiError("--host is empty: give an address, such as 127.0.0.1")
    for folder in (folder for folder in runs or [] if not os.path.isdir(folder)):
        raise KorttiError(f"--runs: there is no folder {folder}")

    from kortti.networks.own_network import network_class
    from kortti_app.saving import games_folder
    from kortti_app.web import addresses
    from kortti_app.web.evening import HOST
    from kortti_app.web.guards import is_loopback
    from kortti_app.web.links import Visitor
    from kortti_app.web.server import Server
    from kortti_app.web.site import Site

    public = None if public_url is None else addresses.checked_public_url(public_url)
    for name in own_games or []:
        game_of(name)
    classes = [network_class(spec) for spec in network or []]
    with addresses.listen(host, port) as listener:
        saved, port = _writable(games or games_folder()), listener.getsockname()[1]
        local = addresses.url_of(addresses.EVERY_ADDRESS.get(host, host), port)
        outer = host in addresses.EVERY_ADDRESS and addresses.network_address()
        base = public or (addresses.url_of(outer, port) if outer else local)
        site = Site(saved, base, runs or [Path("runs")], classes, new_links)
        server, links = Server(site, host), site.links
        print(f"The table is at {links.link(Visitor(HOST), public or local)}")
        if public:
            print(f"The proxy finds it at {local}")
        elif outer:
            print(f"From your other devices, it is at {links.link(Visitor(HOST))}")
        print("That link is the host's: keep it to yourself. Friends get their own at the table.")
        if not is_loopback(host) and not base.startswith("https:"):
            print("The traffic is not encrypted: share it only on a network that you trust.")
        print(f"Games are saved in {printable(saved)}. Ctrl-C stops the server.", flush=True)
        if not no_browser:  # A browser in the terminal would not return.
            address = f"{public or local}?token={links.ticket()}"
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        sys.setswitchinterval(_SWITCH_SECONDS)
        gc.freeze()  # Or each full collection would halt the tables, to read all that is imported.
        with suppress(KeyboardInterrupt):
            server.run([listener])
    # All is saved, and Python would wait for a thread that is still compiling.
    sys.stdout.flush()
    os._exit(shared.KILLED_BY_SIGNAL + signal.SIGINT)


def _writable(given: Path) -> Path:
    folder = Path(os.path.abspath(given))
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)  # Its files hold every hand.
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise KorttiError(
            f"cannot save games in {folder}: {error.strerror}; name another folder with --games"
        ) from None
    return folder
