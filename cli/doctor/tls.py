"""The certificates of `--lan` and at the public address, without which browsers give no microphone."""

import socket
import ssl
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, cast
from urllib.parse import urlsplit

from ...signaling.access import certificates, lan
from ...signaling.access.certificates import Certificate, LanError, fingerprint
from ...signaling.storage.data_dir import is_running, server_file
from ..settings import Settings
from .finding import Finding, failure, note, ok

WAIT_S = 5
# Renewal is overdue in the last two weeks, or in the last sixth of a shorter life.
RENEW_S = 14 * 24 * 3600

_WRONG_NAME = "is for another name. Get one for this name, or correct --public-url"
_UNTRUSTED = (
    "is not trusted here. Have the proxy send the whole chain, from a public authority. "
    "For an authority of your own, install it on each device, and name it in SSL_CERT_FILE"
)
# By OpenSSL's verify codes.
_FAULTS = {
    9: "is not valid yet. Check this machine's clock",
    10: "has expired. Renew it, and reload the proxy",
    62: _WRONG_NAME,
    64: _WRONG_NAME,
}


def check(settings: Settings) -> Iterator[Finding]:
    if settings.lan:
        try:
            yield from _check_lan(settings)
        except LanError as error:
            yield failure(str(error))
    url = urlsplit(settings.public_url)
    if url.scheme == "https":
        yield certificate_at(url.hostname or "", url.port or 443, ssl.create_default_context())
    elif url.scheme and url.hostname not in ("localhost", "127.0.0.1", "::1"):
        yield note(f"Browsers give {settings.public_url} no microphone, so people can only type. Use https.")


def _check_lan(settings: Settings) -> Iterator[Finding]:
    plan = lan.plan(settings)
    if is_running(settings):
        url = server_file(settings).lan_url
        if not url:
            yield note("The running server has no --lan. Run `sayline stop`, and start it again.")
        elif urlsplit(url).hostname != plan.host:
            yield note(f"The running server is at {url}, but this machine is now {plan.host}. Restart the server.")
        else:
            yield ok(f"--lan is running at {url}.")
    else:
        lan.listen(plan).close()
        yield ok(f"--lan can listen on {plan.address}, and its links will name {plan.host}.")
    certificate = plan.own or certificates.stored(settings.data_dir)
    if not plan.own and (why := certificates.why_renew(certificate, plan.host)):
        yield note(f"The next start makes a certificate, since {why}. Each device must then accept or install it.")
    elif certificate:
        yield _lifetime(certificate)


def _lifetime(certificate: Certificate) -> Finding:
    left, life = certificate.end - datetime.now(UTC), certificate.end - certificate.start
    if _is_overdue(left.total_seconds(), life.total_seconds()):
        return note(f"{certificate.file} expires soon, on {certificate.end:%Y-%m-%d}. Renew it.")
    return ok(f"{certificate.file} is valid until {certificate.end:%Y-%m-%d}: {fingerprint(certificate.chain[0])}.")


def _is_overdue(left_s: float, life_s: float) -> bool:
    return left_s < min(RENEW_S, life_s / 6)


def certificate_at(host: str, port: int, trust: ssl.SSLContext) -> Finding:
    place = f"{host} port {port}"
    try:
        with socket.create_connection((host, port), WAIT_S) as tcp, trust.wrap_socket(tcp, server_hostname=host) as tls:
            certificate = cast(dict[str, Any], tls.getpeercert())
    except ssl.SSLCertVerificationError as error:
        return failure(f"The certificate of {place} {_FAULTS.get(error.verify_code, _UNTRUSTED)}.")
    except ssl.SSLError as error:
        return failure(f"{place} does not speak TLS ({error.reason}). Point --public-url at the proxy's HTTPS port.")
    except (OSError, UnicodeError) as error:
        return failure(f"{place} cannot be reached ({error}). Start the proxy, and check the name in --public-url.")
    start, end = (ssl.cert_time_to_seconds(certificate[field]) for field in ("notBefore", "notAfter"))
    if _is_overdue(end - time.time(), end - start):
        return note(f"The certificate of {place} expires soon, on {certificate['notAfter']}. Renew it.")
    return ok(f"The certificate of {place} is valid until {certificate['notAfter']}.")
