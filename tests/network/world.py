"""This process and sayline, behind a home router; an internet with coturn; and a phone with Chromium."""

import os
import re
import shlex
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.network.hosts import cable, new_host, this_host

SERVER, ROUTER, TURN = "10.0.0.2", "198.51.100.2", "203.0.113.10"
PHONE_ON_WIFI, PHONE_ON_MOBILE = "192.0.2.2", "192.0.2.130"
SECRET = "c2VjcmV0-of-the-test"
MANUAL = Path(__file__).parents[2] / "docs" / "deployment.md"

# TCP comes in, as through a tunnel. UDP comes in only as a reply.
NAT = f"""nft -f - <<END
table ip home {{
    chain arriving {{ type nat hook prerouting priority -100; iifname wan meta l4proto tcp dnat to {SERVER}; }}
    chain leaving {{ type nat hook postrouting priority 100; oifname wan masquerade; }}
    chain own {{ type filter hook input priority 0; iifname wan drop; }}
    chain passing {{ type filter hook forward priority 0; iifname wan ct state new ct status ! dnat drop; }}
}}
END"""


class World:
    def __init__(self, folder):
        self.folder = folder
        self.server, self.router, self.internet, self.phone = this_host(), new_host(), new_host(), new_host()
        cable("lan", self.server, SERVER, self.router, "10.0.0.1")
        cable("wan", self.router, ROUTER, self.internet, "198.51.100.1")
        cable("wifi", self.phone, PHONE_ON_WIFI, self.internet, "192.0.2.1")
        self.router.sh(NAT)
        self._put_chromium_on_the_phone()

    def forward_udp(self, ports):
        self.router.sh(f"nft add rule ip home arriving iifname wan udp dport {ports} dnat to {SERVER}")

    def leave_wifi(self):
        self.phone.sh("ip link del dev wifi")
        cable("mobile", self.phone, PHONE_ON_MOBILE, self.internet, "192.0.2.129")

    def leave_mobile(self):
        self.phone.sh("ip link del dev mobile")
        cable("wifi", self.phone, PHONE_ON_WIFI, self.internet, "192.0.2.1")

    def start_coturn(self, *more):
        """With the manual's configuration."""
        self.internet.sh(f"ip address add {TURN}/32 dev lo")
        self.internet.sh(
            f"cd {shlex.quote(str(self.folder))}; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
            f"-subj /CN=turn -addext subjectAltName=IP:{TURN} -keyout privkey.pem -out fullchain.pem 2>&1"
        )
        given = re.search(r"```ini\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1]
        given = given.replace("SECRET", SECRET).replace("/etc/coturn", str(self.folder))
        here = [f"listening-ip={TURN}", f"relay-ip={TURN}", "log-file=stdout", "pidfile=turn.pid", "userdb=turn.db"]
        (self.folder / "turnserver.conf").write_text(given + "\n".join([*here, "verbose", *more, ""]))
        with (self.folder / "coturn.log").open("w") as log:
            command = [*self.internet.enter, "stdbuf", "-oL", "turnserver", "-c", self.folder / "turnserver.conf"]
            coturn = subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder)
        while not all(f"{TURN}:{port}" in self.internet.sh("ss -Hltn") for port in (3478, 5349)):
            assert coturn.poll() is None, self.coturn_log
            time.sleep(0.05)

    @property
    def coturn_log(self):
        return (self.folder / "coturn.log").read_text()

    def _put_chromium_on_the_phone(self):
        """Links say localhost, which gives the page a microphone without a certificate."""
        real = shutil.which("chromium") or shutil.which("chromium-browser") or _playwrights_chromium()
        command = [*self.phone.enter, real, f"--host-resolver-rules=MAP localhost {ROUTER}"]
        (self.folder / "bin").mkdir()
        (self.folder / "bin" / "chromium").write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        (self.folder / "bin" / "chromium").chmod(0o755)
        os.environ["PATH"] = f"{self.folder / 'bin'}:{os.environ['PATH']}"


def _playwrights_chromium():
    def find():
        with sync_playwright() as playwright:
            return playwright.chromium.executable_path

    # It refuses to run on a thread that has a loop.
    with ThreadPoolExecutor() as pool:
        return pool.submit(find).result()
