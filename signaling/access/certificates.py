"""The certificate of `--lan`: the checks on one that the user brings, and the one that sayline makes for itself.

iOS opens a WebSocket only under a certificate that it trusts, and lets its user trust only an authority. So there is
an authority, which signs this one certificate. Its key is never stored, so trusting it trusts nothing else.
"""

import logging
import os
import secrets
import ssl
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

log = logging.getLogger(__name__)

FILE = "lan.pem"
# Apple refuses more than 825 days, even from an authority that the user installed.
LIFETIME = timedelta(days=820)
RENEW_BEFORE = timedelta(days=30)
# For a phone whose clock is behind.
BACKDATED = timedelta(days=1)
# Earlier addresses stay, so a laptop that moves between networks does not get a new certificate at every move.
MAX_NAMES = 8


class LanError(OSError):
    """`--lan` cannot serve as it is set, and the text says how to mend that."""


@dataclass(frozen=True)
class Certificate:
    file: Path
    key_file: Path
    chain: list[x509.Certificate]
    """The server's own comes first."""

    @property
    def names(self) -> list[str]:
        """Addresses too. Browsers ignore the common name."""
        try:
            names = self.chain[0].extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        except x509.ExtensionNotFound:
            return []
        return [str(name.value).lower() for name in names if isinstance(name, x509.DNSName | x509.IPAddress)]

    @property
    def start(self) -> datetime:
        return self.chain[0].not_valid_before_utc

    @property
    def end(self) -> datetime:
        return self.chain[0].not_valid_after_utc

    def covers(self, host: str) -> bool:
        return host in self.names or f"*.{host.partition('.')[2]}" in self.names

    def load_into(self, context: ssl.SSLContext) -> None:
        try:
            context.load_cert_chain(self.file, self.key_file)
        except ssl.SSLError as error:
            raise LanError(
                f"OpenSSL refuses {self.file} ({error.reason or 'it is not plain PEM'}). "
                "Get a certificate with SHA-256, and a P-256 key or an RSA key of 2048 bits or more."
            ) from None


def fingerprint(certificate: x509.Certificate) -> str:
    return certificate.fingerprint(hashes.SHA256()).hex(":").upper()


def read(file: Path, key_file: Path) -> Certificate:
    """Everything that OpenSSL would report as "PEM lib", or by asking for a password, gets its cause here."""
    text, key_text = _bytes(file, "--tls-cert"), _bytes(key_file, "--tls-key")
    if b"CERTIFICATE-----" not in text and b"PRIVATE KEY-----" in text and b"CERTIFICATE-----" in key_text:
        raise LanError(f"--tls-cert and --tls-key are swapped: {file} is the key, and {key_file} the certificate.")
    try:
        chain = x509.load_pem_x509_certificates(text)
    except ValueError:
        raise LanError(
            f"--tls-cert: {file} holds no PEM certificate, which starts with -----BEGIN CERTIFICATE-----. "
            "Convert DER with `openssl x509 -inform der`, and PKCS#12 with `openssl pkcs12 -nodes`."
        ) from None
    try:
        key = serialization.load_pem_private_key(key_text, None).public_key()
    except TypeError:
        raise LanError(
            f"--tls-key: {key_file} is encrypted. Write a copy with no password: `openssl pkey -in FILE -out COPY`."
        ) from None
    except (ValueError, UnsupportedAlgorithm):
        raise LanError(f"{key_file} holds no PEM private key. Give the certificate's key as --tls-key.") from None
    if key != chain[0].public_key():
        if any(key == each.public_key() for each in chain):
            raise LanError(f"--tls-cert: {file} is in the wrong order. Put the server's own certificate first.")
        raise LanError(f"--tls-key: {key_file} is not the key of {file}. Give the two files that were made together.")
    return Certificate(file, key_file, chain)


def require_valid(certificate: Certificate) -> None:
    now, file = datetime.now(UTC), certificate.file
    if certificate.end < now:
        raise LanError(f"--tls-cert: {file} expired on {certificate.end:%Y-%m-%d}. Renew it.")
    if certificate.start > now:
        raise LanError(
            f"--tls-cert: {file} is not valid until {certificate.start:%Y-%m-%d %H:%M} UTC. Check the clock."
        )


def _bytes(file: Path, flag: str) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise LanError(f"{flag}: {file} cannot be read: {error.strerror}. Check the path and its rights.") from None


def stored(folder: Path) -> Certificate | None:
    try:
        certificate = read(folder / FILE, folder / FILE)
    except LanError:
        return None
    return certificate if len(certificate.chain) == 2 else None


def why_renew(certificate: Certificate | None, host: str) -> str | None:
    if certificate is None:
        return "there is none that can be used"
    if not certificate.covers(host):
        return f"the present one is not for {host}"
    if not certificate.start <= datetime.now(UTC) < certificate.end - RENEW_BEFORE:
        return f"the present one is valid from {certificate.start:%Y-%m-%d} to {certificate.end:%Y-%m-%d}"
    return None


def current(folder: Path, host: str) -> Certificate:
    """For the server that holds the data dir."""
    old = stored(folder)
    why = why_renew(old, host)
    if old and not why:
        return old
    file, draft = folder / FILE, folder / f"{FILE}.new"
    if file.exists():
        log.warning("Making a new certificate, since %s. Each device must accept or install it again.", why)
    names = [*dict.fromkeys([host, *(old.names if old else ())])][:MAX_NAMES]
    draft.unlink(missing_ok=True)
    # One file, so that the key and the certificate change together.
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as out:
        out.write(make(names, datetime.now(UTC) - BACKDATED))
        out.flush()
        os.fsync(out.fileno())
    draft.replace(file)
    return read(file, file)


def make(names: list[str], start: datetime) -> bytes:
    """The key, the certificate and the authority's certificate, as PEM."""
    key, authority_key = ec.generate_private_key(ec.SECP256R1()), ec.generate_private_key(ec.SECP256R1())
    # Devices find an authority by its name, so no two may share one.
    authority_name = _named(f"sayline {start:%Y-%m-%d} {secrets.token_hex(3)}")

    def draft(name: x509.Name, own_key: ec.EllipticCurvePrivateKey, is_authority: bool) -> x509.CertificateBuilder:
        usage = x509.KeyUsage(
            digital_signature=not is_authority,
            key_cert_sign=is_authority,
            crl_sign=is_authority,
            content_commitment=False,
            key_encipherment=False,
            data_encipherment=False,
            key_agreement=False,
            encipher_only=False,
            decipher_only=False,
        )
        return (
            x509.CertificateBuilder()
            .issuer_name(authority_name)
            .subject_name(name)
            .public_key(own_key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(start)
            .not_valid_after(start + LIFETIME)
            .add_extension(x509.BasicConstraints(is_authority, 0 if is_authority else None), critical=True)
            .add_extension(usage, critical=True)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(own_key.public_key()), critical=False)
        )

    server = (
        draft(_named("sayline"), key, is_authority=False)
        .add_extension(x509.SubjectAlternativeName([_alternative(name) for name in names]), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(authority_key.public_key()), critical=False)
    )
    chain = (server, draft(authority_name, authority_key, is_authority=True))
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()) + b"".join(
        each.sign(authority_key, hashes.SHA256()).public_bytes(Encoding.PEM) for each in chain
    )


def _named(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])


def _alternative(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(name))
    except ValueError:
        return x509.DNSName(name)
