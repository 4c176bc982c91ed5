"""The owner key, invites and sessions.

No handle is stored. An invite is a keyed hash of its room and role, so it can be given out again; a
session is random, and the log has only its hash.
"""

import hashlib
import hmac
import os
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from ..refusal import Refusal, WrongCredential

Role = Literal["person", "operator"]
LinkFault = Literal["room_cut", "no_invite", "invite_cut", "rotated", "wrong"]

KEY_FILE = "key"
# There is none until the first rotation, so links from before that stay as they are.
HOME_SALT_FILE = "home-salt"
# From here on a key is taken to be random, and out of reach of guessing.
STRONG_KEY_CHARS = 32
INVITE_CHARS = 32

_ROOM = re.compile(r".+-(?:home|[0-9a-f]{12})")
_LINK_FAULTS: dict[LinkFault, str] = {
    "room_cut": "The link is cut short in the call's name. Use the whole link, with its `?invite=` part.",
    "no_invite": "The link has no invite. Use the whole link, with its `?invite=` part.",
    "invite_cut": "The invite is not valid for this call: it is cut short. Copy the whole link again.",
    "rotated": "The invite is not valid for this call: the home link was rotated. Ask for a new one.",
    "wrong": "The invite is not valid for this call. Copy the whole link again, or ask for a new one.",
}

# What comes along when a link or a handle is copied out of a sentence.
_WRAPPING = " \t\r\n.,;:!?\"'`<>()[]*"


def write_secret(path: Path) -> None:
    """A new one, readable by the user alone, and never seen half written."""
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    try:
        draft.touch(0o600)
        with draft.open("w") as file:
            file.write(secrets.token_hex(24) + "\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _secret_now(path: Path | None, last: str) -> str:
    """A file that has gone or is being edited changes nothing."""
    with suppress(OSError, UnicodeError):
        return (path and path.read_text("utf-8-sig").strip()) or last
    return last


def stored_secret(path: Path) -> str:
    """Made on first use."""
    if not path.exists():
        write_secret(path)
    if not (secret := path.read_text("utf-8-sig").strip()):
        raise OSError(f"{path} is empty. Delete it, and a new one is made")
    return secret


def unwrapped(handle: str) -> str:
    return handle.strip(_WRAPPING).lower()


def session_hash(session: str) -> str:
    return hashlib.sha256(unwrapped(session).encode()).hexdigest()


def room_of(session: str) -> str:
    return unwrapped(session).rpartition("_")[0]


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


@dataclass
class Access:
    node: str
    base_url: str
    key: str
    signing_secret: str
    home_salt: str = ""
    key_file: Path | None = None
    """None for a key that the settings give."""
    home_salt_file: Path | None = None
    lan_url: str = field(default="", kw_only=True)
    """Where `--lan` serves HTTPS."""
    plain_url: str = field(default="", kw_only=True)
    """Where the server has no TLS."""

    @property
    def near_url(self) -> str:
        """For agents and this machine's browser, which should not need the certificate of `--lan`."""
        return self.plain_url if self.base_url == self.lan_url else self.base_url

    def read_again(self) -> None:
        self.key = _secret_now(self.key_file, self.key)
        self.home_salt = _secret_now(self.home_salt_file, self.home_salt)

    @property
    def strong_key(self) -> str:
        """Counts as the key. It takes the data dir to know it, so it cannot be guessed even if the key can."""
        return self.key if len(self.key) >= STRONG_KEY_CHARS else self._signed(f"owner {self.key}")

    @property
    def home_room(self) -> str:
        return f"{self.node}-home"

    def new_room(self) -> str:
        return f"{self.node}-{secrets.token_hex(6)}"

    @staticmethod
    def new_session(room: str) -> str:
        return f"{room}_{secrets.token_hex(16)}"

    def is_owner(self, bearer: str | None) -> bool:
        return bearer is not None and (_same(bearer, self.key) or _same(bearer, self.strong_key))

    def require_owner(self, bearer: str | None) -> None:
        if not self.is_owner(bearer):
            raise WrongCredential(
                401,
                f"The owner key is {'wrong' if bearer else 'missing'}. Send it as `Authorization: Bearer KEY`: "
                "`sayline serve` prints the line that sets up an MCP client.",
                bearer or "",
            )

    def invite(self, room: str, role: Role) -> str:
        return self._signed(f"{role} {self._salted(room)}")

    def invite_mark(self, room: str) -> str:
        """Changes when the room's invites do, and opens nothing."""
        return self._signed(f"mark {self._salted(room)}")[:12]

    def stage_token(self, room: str, mount: int) -> str:
        return self._signed(f"stage {mount} {self._salted(room)}")

    def _salted(self, room: str) -> str:
        return f"{room} {self.home_salt}" if self.home_salt and room == self.home_room else room

    def _signed(self, text: str) -> str:
        return hmac.new(self.signing_secret.encode(), text.encode(errors="replace"), "sha256").hexdigest()[
            :INVITE_CHARS
        ]

    def link(self, room: str, role: Role, near: bool = False) -> str:
        path = "/" if (room, role) == (self.home_room, "person") else f"/r/{room}"
        url = self.near_url if near or role == "operator" else self.base_url
        return f"{url}{path}?invite={self.invite(room, role)}"

    @property
    def reach(self) -> Literal["this machine", "lan", "public"]:
        """From where the links can be opened."""
        host = urlsplit(self.base_url).hostname or ""
        try:
            address = ip_address(host)
        except ValueError:
            is_lan = host.endswith(".local") or self.base_url == self.lan_url
            return "this machine" if host == "localhost" else "lan" if is_lan else "public"
        return "this machine" if address.is_loopback else "public" if address.is_global else "lan"

    def phone_link(self, room: str) -> str | None:
        """None if a phone could not open it, or would get no microphone there."""
        works = self.base_url.startswith("https:") and self.reach != "this machine"
        return self.link(room, "person") if works else None

    def role_of(self, room: str, invite: str | None) -> Role:
        if not invite:
            raise Refusal(403, _LINK_FAULTS[self.link_fault(room, "")])
        for role in ("person", "operator"):
            if _same(unwrapped(invite), self.invite(room, role)):
                return role
        raise WrongCredential(403, _LINK_FAULTS[self.link_fault(room, invite)], invite)

    def link_fault(self, room: str, invite: str) -> LinkFault:
        """Why a link was refused. It goes by the link's form, and so tells nobody which calls exist."""
        if not _ROOM.fullmatch(room):
            return "room_cut"
        if len(invite := unwrapped(invite).rstrip("…")) < INVITE_CHARS:
            return "invite_cut" if invite else "no_invite"
        return "rotated" if room == self.home_room and self.home_salt and len(invite) == INVITE_CHARS else "wrong"

    def parse_link(self, text: str) -> tuple[str, Role]:
        room = re.search(r"/r/([a-z0-9-]+)", text.lower())
        invite = re.search(r"[?&]invite=(\w+)", text.lower())
        name = room[1] if room else self.home_room
        return name, self.role_of(name, invite[1] if invite else None)
