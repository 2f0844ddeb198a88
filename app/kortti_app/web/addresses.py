"""Listening, and the addresses under which the server is reached."""

import errno
import ipaddress
import socket
from contextlib import suppress
from urllib.parse import urlsplit

import psutil

from kortti.support.errors import KorttiError

EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_SILENT_MILLISECONDS = 20_000
_VIRTUAL = ("docker", "br-", "veth", "virbr", "vmnet", "vboxnet", "bridge", "tun", "utun", "wg")


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise KorttiError(
                f"port {port} is in use, perhaps by another kortti serve: "
                "choose another with --port, or any free one with --port 0"
            ) from None
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise KorttiError(f"cannot listen on {host}, port {port}: {cause}") from None
    # Connections inherit these. With the second, a phone that has left is soon known to be away.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with suppress(AttributeError, OSError):  # Only Linux has it.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _SILENT_MILLISECONDS)
    return listener


def url_of(host: str, port: int) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


def network_address() -> str | None:
    """The one at which other devices are likeliest to reach this machine."""
    states, found = psutil.net_if_stats(), []
    for name, addresses in psutil.net_if_addrs().items():
        for address in (
            ipaddress.ip_address(a.address) for a in addresses if a.family == socket.AF_INET
        ):
            is_up = name in states and states[name].isup
            if is_up and not address.is_loopback and not address.is_link_local:
                found.append((name.lower().startswith(_VIRTUAL), not address.is_private, address))
    return str(min(found, key=lambda each: each[:2])[2]) if found else None


def checked_public_url(given: str) -> str:
    with suppress(ValueError):
        url = urlsplit(given.strip())
        is_plain = not (url.query or url.fragment or url.username) and url.port != 0
        if url.scheme in ("http", "https") and url.hostname and is_plain and given.isascii():
            return url.geturl().rstrip("/") + "/"
    raise KorttiError(
        f"--public-url takes an address such as https://example.org/kortti/, not {given!r}"
    )
