import asyncio
import socket
import ssl
from contextlib import asynccontextmanager, closing
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import serialization as pem
from cryptography.x509.verification import PolicyBuilder, Store

from sayline.cli.doctor import tls
from sayline.cli.main import parser
from sayline.cli.settings import Settings, UsageError
from sayline.cli.settings.loading import as_variables, load
from sayline.signaling.access import certificates
from sayline.signaling.access import lan as site
from sayline.signaling.access.certificates import LanError

NOW = datetime.now(UTC)
NO_FILE = {"SAYLINE_CONFIG": "/dev/null"}


def local(folder, **more):
    return Settings(**{"lan": True, "lan_address": "127.0.0.1", "port": 0, "data_dir": folder} | more)


def issue(folder, *names, age_days=1):
    """A user's certificate and key."""
    folder.mkdir(exist_ok=True)
    key, mark, chain = certificates.make([*names], NOW - timedelta(days=age_days)).partition(b"-----BEGIN CERT")
    (folder / "cert.pem").write_bytes(mark + chain)
    (folder / "key.pem").write_bytes(key)
    return {"tls_cert": str(folder / "cert.pem"), "tls_key": str(folder / "key.pem")}


@pytest.mark.parametrize(
    ("words", "lan", "llm"),
    [
        ("serve", False, True),
        ("serve --lan", True, True),
        ("serve --lan --llm false", True, False),
        ("serve --llm=No --lan ON", True, False),
        ("serve --lan false --llm", False, True),
        ("setup --lan cursor", True, True),
        ("say -- --lan hello", False, True),
    ],
)
def test_a_switch_works_bare_or_with_a_value_and_reaches_a_server_that_is_started_for_it(words, lan, llm):
    flags = parser().parse_args(words.split())
    for settings in load(flags, NO_FILE), load(parser().parse_args(["serve"]), NO_FILE | as_variables(flags)):
        assert (settings.lan, settings.llm) == (lan, llm)


def test_names_and_addresses_are_taken_as_people_write_them():
    given = Settings(lan_name=" Desk.Local. ", lan_address="[FD00::0001]", public_url="https://A.example:443/")
    assert (given.lan_name, given.lan_address, given.public_url) == ("desk.local", "fd00::1", "https://a.example")
    for flag, cure in ("--lan-name=https://desk:1", "a name alone"), ("--lan-address=desk.local", "goes in --lan-name"):
        with pytest.raises(UsageError, match=cure):
            load(parser().parse_args(["serve", flag]), NO_FILE)


def picked(interfaces, routes="", media=()):
    pairs = (each.split("=") for each in interfaces.split(", "))
    found = [site.Candidate(name, ip_address(text)) for name, text in pairs]
    return site.pick(found, routes.split(), [*map(ip_address, media)])


def test_the_address_is_the_one_that_a_phone_reaches():
    assert picked("lo=127.0.0.1, docker0=172.17.0.1, virbr0=192.168.122.1, wlan0=10.0.0.5") == "10.0.0.5"
    assert picked("eth1=192.168.56.1, wlan0=10.0.0.5", routes="wlan0") == "10.0.0.5"
    assert picked("tun0=10.8.0.2, eth0=fd00::5, eth0=172.20.0.5", routes="tun0") == "172.20.0.5"
    assert picked("vEthernet (WSL)=192.168.80.1, vEthernet (External)=10.0.0.5") == "10.0.0.5"
    assert picked("br-0123456789ab=172.18.0.1, br-lan=10.0.0.1") == "10.0.0.1"
    assert picked("docker0=172.17.0.1, tailscale0=100.64.0.7") == "100.64.0.7"
    assert picked("eth0=192.168.1.2, wg0=10.9.0.1", "eth0", media=["127.0.0.1", "10.9.0.1"]) == "10.9.0.1"
    assert picked("docker0=172.17.0.1, eth0=10.0.0.5", media=["172.17.0.1", "10.0.0.5"]) == "10.0.0.5"
    with pytest.raises(LanError, match=r"no address.*--lan-address"):
        picked("lo=127.0.0.1, docker0=172.17.0.1, eth0=169.254.3.4, eth0=fe80::1", media=["127.0.0.1"])


def test_the_port_follows_the_plain_one(tmp_path):
    ports = [site.plan(local(tmp_path, **given)).port for given in ({"port": 7295}, {}, {"lan_port": 8443})]
    assert ports == [7296, 0, 8443]
    with pytest.raises(LanError, match="--lan-port"):
        site.plan(local(tmp_path, port=65535))
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(LanError, match=r"in use.*--lan-port"):
        site.LanSite(local(tmp_path, lan_port=busy.getsockname()[1]))


def test_the_certificate_meets_the_browsers_rules_and_its_authority_can_sign_no_other(tmp_path):
    server, authority = certificates.current(tmp_path, "192.168.1.20").chain
    verifier = (
        PolicyBuilder().store(Store([authority])).build_server_verifier(x509.IPAddress(ip_address("192.168.1.20")))
    )
    assert verifier.verify(server, []) == [server, authority]
    assert [*server.extensions.get_extension_for_class(x509.ExtendedKeyUsage).value] == [x509.OID_SERVER_AUTH]
    assert server.not_valid_after_utc - server.not_valid_before_utc <= timedelta(days=825)
    assert not server.extensions.get_extension_for_class(x509.BasicConstraints).value.ca
    (file,) = tmp_path.iterdir()
    assert file.stat().st_mode & 0o777 == 0o600
    assert file.read_text().count("BEGIN PRIVATE KEY") == 1 and server.public_key() != authority.public_key()


def test_the_certificate_is_made_once_for_each_new_address(tmp_path):
    home = certificates.current(tmp_path, "192.168.1.20")
    assert certificates.current(tmp_path, "192.168.1.20") == home
    office = certificates.current(tmp_path, "desk.local")
    assert office.names == ["desk.local", "192.168.1.20"]
    assert certificates.current(tmp_path, "192.168.1.20") == office


@pytest.mark.parametrize("age_days", [800, 900, -5, None])
def test_an_old_premature_or_damaged_certificate_is_replaced(tmp_path, age_days, caplog):
    old = certificates.make(["10.0.0.5"], NOW - timedelta(days=age_days or 1))
    (tmp_path / "lan.pem").write_bytes(old if age_days else old[:400])
    new = certificates.current(tmp_path, "10.0.0.5")
    assert new.start < NOW < new.end - timedelta(days=800) and "install it again" in caplog.text


def test_each_fault_of_the_users_own_certificate_is_named(tmp_path):
    good, other = issue(tmp_path / "good", "127.0.0.1"), issue(tmp_path / "other", "*.example.org")
    key = pem.load_pem_private_key((tmp_path / "good/key.pem").read_bytes(), None)
    chain = x509.load_pem_x509_certificates((tmp_path / "good/cert.pem").read_bytes())

    def saved(name, data):
        (tmp_path / name).write_bytes(data)
        return str(tmp_path / name)

    locked = key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.BestAvailableEncryption(b"word"))
    backwards = b"".join(each.public_bytes(pem.Encoding.PEM) for each in reversed(chain))
    faults = {
        "--tls-cert: .*No such file": {"tls_cert": str(tmp_path / "missing")},
        "--tls-key: .*Is a directory": {"tls_key": str(tmp_path)},
        "needs its certificate": {"tls_cert": ""},
        "no PEM private key": {"tls_key": ""},
        "swapped": {"tls_cert": good["tls_key"], "tls_key": good["tls_cert"]},
        "is not the key of": {"tls_key": other["tls_key"]},
        "is encrypted": {"tls_key": saved("locked", locked)},
        "no PEM certificate.*DER": {"tls_cert": saved("der", chain[0].public_bytes(pem.Encoding.DER))},
        "wrong order": {"tls_cert": saved("backwards", backwards)},
        "expired on": issue(tmp_path / "old", "127.0.0.1", age_days=900),
        "not valid until": issue(tmp_path / "early", "127.0.0.1", age_days=-2),
        r"is for \*.example.org, not for 127.0.0.1.*--lan-name": other,
    }
    for cause, change in faults.items():
        with pytest.raises(LanError, match=cause):
            site.plan(local(tmp_path, **good | change))

    both = b"\xef\xbb\xbf" + (tmp_path / "good/cert.pem").read_bytes() + (tmp_path / "good/key.pem").read_bytes()
    assert site.plan(local(tmp_path, tls_cert=saved("from windows", both.replace(b"\n", b"\r\n")))).own.chain == chain


def test_links_use_a_name_that_the_users_certificate_covers(tmp_path):
    files = issue(tmp_path, "*.example.org", "10.0.0.1", "localhost", "desk.example.net")
    assert site.plan(local(tmp_path, **files)).host == "desk.example.net"
    assert site.plan(local(tmp_path, **files, lan_name="a.example.org")).host == "a.example.org"


@asynccontextmanager
async def serving(settings):
    runner = web.AppRunner(web.Application())
    await runner.setup()
    with closing(site.LanSite(settings)) as lan:
        async with lan.serving(runner):
            yield lan
        await runner.cleanup()


async def test_a_renewed_certificate_is_served_without_a_restart_and_a_broken_one_is_not(tmp_path, monkeypatch, caplog):
    async def served():
        text = await asyncio.to_thread(ssl.get_server_certificate, ("127.0.0.1", int(lan.url.rpartition(":")[2])))
        return x509.load_pem_x509_certificate(text.encode())

    monkeypatch.setattr(site, "REFRESH_EVERY_S", 0.01)
    async with serving(local(tmp_path, **issue(tmp_path, "127.0.0.1"))) as lan:
        first = await served()
        (tmp_path / "key.pem").write_text("half written")
        while "stays as it was" not in caplog.text:
            await asyncio.sleep(0.01)
        assert await served() == first and lan.authority() is None
        issue(tmp_path, "127.0.0.1")
        while lan.certificate.chain[0] == first:
            await asyncio.sleep(0.01)
        assert await served() == lan.certificate.chain[0]


def test_doctor_checks_the_certificate_and_makes_none(tmp_path):
    def report(**more):
        return "\n".join(f"{finding.verdict} {finding.text}" for finding in tls.check(local(tmp_path, **more)))

    assert "note The next start makes a certificate" in report() and not [*tmp_path.iterdir()]
    certificates.current(tmp_path, "127.0.0.1")
    assert f"ok {tmp_path / 'lan.pem'} is valid until" in report()
    assert "not for desk.local" in report(lan_name="desk.local")
    assert "expires soon" in report(**issue(tmp_path, "127.0.0.1", age_days=815))
    assert report(**issue(tmp_path, "127.0.0.1", age_days=900)).startswith("FAIL --tls-cert")
