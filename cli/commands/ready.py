"""What `sayline serve` prints once it is ready. A file or a pipe may be a log, so only a terminal gets secrets."""

import shlex
import sys
from dataclasses import replace
from pathlib import Path

from ...signaling.access.certificates import fingerprint
from ...signaling.access.credentials import Access
from ...signaling.access.lan import LanSite
from . import qr


def announce(access: Access, url: str, lan: LanSite | None) -> None:
    on_terminal = sys.stdout.isatty()
    if on_terminal:
        header = shlex.quote(f"Authorization: Bearer {access.key}")
        opening, way_in = "Open this link", access.link(access.home_room, "person", near=True)
    else:
        header, opening, way_in = _header_without_key(access), "Open the link that this prints,", link_command(access)
    text = f"""
sayline is ready.

1. Add it to your MCP client with `sayline setup`. Or over HTTP, here for Claude Code:

   claude mcp add --transport http sayline {url}/mcp --header {header}

2. {opening} and start the call. Until an agent joins, the voicebot answers.

   {way_in}

3. Tell your agent: "Join my sayline call."

"""
    link = access.phone_link(access.home_room)
    if lan and on_terminal:
        there = replace(access, base_url=lan.url).link(access.home_room, "person")
        text += f"On a phone in the same network:\n\n   {there}\n\n{_about_certificate(lan)}"
    elif lan:
        text += f"That command also prints the link for a phone in the same network.\n{_about_certificate(lan)}"
    elif not link:
        text += "For a phone, start it with --lan.\n"
    print(text + (qr.for_terminal(link, sys.stdout) if link else ""), flush=True)


def link_command(access: Access) -> str:
    """It names the data dir, since whoever reads a log may not have the server's settings."""
    folder = f" --data-dir {_quoted(access.home_salt_file.parent)}" if access.home_salt_file else ""
    return f"sayline open --no-browser{folder}"


def _header_without_key(access: Access) -> str:
    if access.key_file:
        return f'"Authorization: Bearer $(cat {_quoted(access.key_file)})"'
    return "'Authorization: Bearer KEY'\n\n   KEY is the one that you set with SAYLINE_KEY, --key or the settings file."


def _quoted(path: Path) -> str:
    return shlex.quote(str(path.absolute()))


def _about_certificate(lan: LanSite) -> str:
    if lan.authority():
        return (
            "Its browser warns once about the certificate. Go on if that has this SHA-256 fingerprint:\n"
            f"   {fingerprint(lan.certificate.chain[0])}\n"
            f"An iPhone or iPad may also need {lan.url}/sayline.crt installed, as the page then explains:\n"
            f"   {fingerprint(lan.certificate.chain[1])}\n\n"
        )
    return f"The certificate's SHA-256 fingerprint is\n   {fingerprint(lan.certificate.chain[0])}\n\n"
