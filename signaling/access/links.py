"""From where the server's links can be opened."""

from ipaddress import ip_address
from typing import Literal
from urllib.parse import urlsplit

from .credentials import Access


def reach(access: Access) -> Literal["this machine", "lan", "public"]:
    host = urlsplit(access.base_url).hostname or ""
    try:
        address = ip_address(host)
    except ValueError:
        is_lan = host.endswith(".local") or access.base_url == access.lan_url
        return "this machine" if host == "localhost" else "lan" if is_lan else "public"
    return "this machine" if address.is_loopback else "public" if address.is_global else "lan"


def phone_link(access: Access, room: str) -> str | None:
    """None if a phone could not open it, or would get no microphone there."""
    works = access.base_url.startswith("https:") and reach(access) != "this machine"
    return access.link(room, "person") if works else None
