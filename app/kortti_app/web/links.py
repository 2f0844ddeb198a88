"""Who is invited. A link's token is signed with the folder's key, and is stored nowhere."""

import base64
import hashlib
import hmac
import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from kortti.support.errors import KorttiError
from kortti.support.files import write_atomically
from kortti_app.web.evening import HOST, Evening
from kortti_app.web.shelf import Shelf

_KEY_BYTES = 32


class Visitor(NamedTuple):
    party: int
    evening: str = ""
    """The only one that a friend may visit."""
    salt: str = ""

    def is_invited_to(self, evening: Evening) -> bool:
        is_seated = self.party in evening.friends and evening.chairs[self.party].salt == self.salt
        return self.party == HOST or is_seated


class Links:
    """`base` is the address that friends reach. With `renew`, every earlier link is withdrawn."""

    def __init__(self, shelf: Shelf, base: str, renew: bool = False) -> None:
        self._shelf, self.base, file = shelf, base, shelf.private / "key"
        if renew or not os.path.exists(file) or file.stat().st_size != _KEY_BYTES:
            write_atomically(file, secrets.token_bytes(_KEY_BYTES))
            file.chmod(0o600)
        self._key = file.read_bytes()
        self._prefix = f"kortti-{self.signed('cookie')[:6]}-"  # Cookies know no ports.
        self._ticket: str | None = None

    def signed(self, *parts: object) -> str:
        digest = hashlib.blake2b(repr(parts).encode(), key=self._key, digest_size=20).digest()
        return base64.b32encode(digest).decode().lower()

    def token(self, visitor: Visitor) -> str:
        seat = "" if visitor.party == HOST else f"{visitor.evening}.{visitor.party}."
        return seat + self.signed("link", *visitor)

    def link(self, visitor: Visitor, base: str | None = None) -> str:
        return f"{base or self.base}?token={self.token(visitor)}"

    def of_friends(self, name: str, evening: Evening) -> dict[int, str]:
        return {n: self.link(Visitor(n, name, evening.chairs[n].salt)) for n in evening.friends}

    def ticket(self) -> str:
        """A host's token for one use, since other users can read a browser's command line."""
        self._ticket = secrets.token_hex(20)
        return self._ticket

    def admit(self, token: str) -> Visitor | None:
        if self._ticket and hmac.compare_digest(token.encode(), self._ticket.encode()):
            self._ticket = None
            return Visitor(HOST)
        return self._holder_of(token)

    def _holder_of(self, token: str) -> Visitor | None:
        invited, name = [Visitor(HOST)], token.rsplit(".", 2)[0]
        with suppress(KorttiError, OSError):
            if "." in token and (evening := self._shelf.stored_evening(name)):
                invited = [Visitor(n, name, evening.chairs[n].salt) for n in evening.friends]
        given = token.encode(errors="replace")
        return next(
            (v for v in invited if hmac.compare_digest(given, self.token(v).encode())), None
        )

    def cookie_name(self, visitor: Visitor) -> str:
        """One for each evening, so that a friend can be at several."""
        return self._prefix + (self.signed(visitor.evening)[:8] if visitor.evening else "host")

    def visitors(self, cookies: Mapping[str, str]) -> list[Visitor]:
        """A host who opens a friend's link stays the host, and sees no more for it."""
        tokens = [token for name, token in cookies.items() if name.startswith(self._prefix)]
        found = list(filter(None, map(self._holder_of, tokens)))
        return [Visitor(HOST)] if Visitor(HOST) in found else found
