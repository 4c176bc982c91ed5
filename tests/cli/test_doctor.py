import asyncio
import socket
import sqlite3
import ssl
from contextlib import closing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from sayline.cli.doctor import data, models, network, round_trip, tls
from sayline.cli.settings import Settings
from sayline.signaling.storage import data_dir
from sayline.signaling.storage.database import Store
from tests.pipeline.mock_services import KEY, mock_services
from tests.programs import free_port


def report(check, **settings):
    return "\n".join(f"{finding.verdict} {finding.text}" for finding in check(Settings(**settings)))


@pytest.fixture
async def website():
    """Starts another program's server, and gives its port."""

    async def health(request):
        return web.json_response({"status": "ok"})

    async def start(context=None):
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=context).start()
        return runner.addresses[-1][1]

    app = web.Application()
    app.router.add_get("/healthz", health)
    runner = web.AppRunner(app)
    await runner.setup()
    yield start
    await runner.cleanup()


def test_missing_models_are_named_and_not_fetched(tmp_path):
    found = report(models.check, cache_dir=tmp_path / "cache").splitlines()
    assert [line.split()[0] for line in found] == ["note", "FAIL", "FAIL", "note", "note", "note", "note", "note"]
    assert all("sayline models pull" in line for line in found)
    assert "FAIL openai/whisper-base is not in" in report(round_trip.check, cache_dir=tmp_path / "cache")
    assert not [*tmp_path.iterdir()]


def test_a_model_that_may_be_missing_may_not_be_damaged(tmp_path):
    (tmp_path / "en_US-john-medium.v4").mkdir()
    assert "FAIL Voice for en: The model file" in report(models.check, cache_dir=tmp_path)


def test_the_data_dir_must_be_a_folder_with_a_usable_private_key(tmp_path):
    assert report(data.check_folder, data_dir=tmp_path / "a/b").startswith("ok") and not [*tmp_path.iterdir()]
    (tmp_path / "key").write_text("\n")
    (tmp_path / "secret").write_text("hush")
    (tmp_path / "secret").chmod(0o644)
    found = report(data.check_folder, data_dir=tmp_path)
    assert f"FAIL {tmp_path}/key is empty" in found and "chmod 600" in found and "hush" not in found
    assert report(data.check_folder, data_dir=tmp_path / "key/data").startswith(f"FAIL {tmp_path}/key is not a folder")


async def test_the_database_is_checked_and_not_changed(tmp_path):
    folder = tmp_path / "Zoë #1?"
    folder.mkdir()
    file = folder / "calls.db"
    Store(file).close()
    sound = file.read_bytes()
    assert report(data.check_database, data_dir=folder) == f"ok {file} is sound."
    assert [each.read_bytes() for each in folder.iterdir()] == [sound]
    with closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA user_version = 99")
        assert "newer sayline (format 99). Upgrade" in report(data.check_database, data_dir=folder)
    for damaged in (b"not a database" * 20, sound[:4096] + b"\xff" * (len(sound) - 4096)):
        file.write_bytes(damaged)
        found = report(data.check_database, data_dir=folder)
        assert found.startswith("FAIL") and "restore" in found and file.read_bytes() == damaged


async def test_a_port_is_free_or_a_stranger_s(tmp_path, website):
    assert report(network.check_port, data_dir=tmp_path, port=free_port()).endswith("is free.")
    found = await asyncio.to_thread(report, network.check_port, data_dir=tmp_path, port=await website())
    assert found.startswith("FAIL Another program") and "--port" in found and not [*tmp_path.iterdir()]


def test_a_server_that_holds_the_data_dir_must_answer(tmp_path):
    settings, url = Settings(data_dir=tmp_path), f"http://127.0.0.1:{free_port()}"
    with data_dir.lock(settings):
        data_dir.claim(settings, url, url)
        assert report(network.check_port, data_dir=tmp_path, port=0).startswith("FAIL A server holds")


def test_udp_is_tried_on_each_media_address(monkeypatch):
    def blocked(*_):
        raise PermissionError(1, "Operation not permitted")

    assert report(network.check_udp, media_address="127.0.0.1").startswith("ok UDP works on 127.0.0.1")
    assert "\nnote Other devices" in report(network.check_udp, media_address="127.0.0.1", public_url="https://a.test")
    monkeypatch.setattr(socket.socket, "sendto", blocked)
    found = report(network.check_udp, media_address="127.0.0.1")
    assert found.startswith("FAIL") and "not permitted" in found and "--media-address" in found


def certificate(file, name, days):
    key, subject = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={name}")
    start, end = (datetime.now(UTC) + timedelta(days=each) for each in days)
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, start, end)
    signed = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(signed.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    return context


@pytest.mark.parametrize(
    ("name", "days", "trusted", "verdict", "words"),
    [
        ("localhost", (-1, 89), True, "ok", "valid until"),
        ("localhost", (-0.1, 0.4), True, "ok", "valid until"),
        ("localhost", (-87, 3), True, "note", "expires soon"),
        ("localhost", (-90, -1), True, "FAIL", "has expired. Renew"),
        ("localhost", (1, 90), True, "FAIL", "clock"),
        ("other.test", (-1, 89), True, "FAIL", "for another name"),
        ("localhost", (-1, 89), False, "FAIL", "not trusted"),
    ],
)
async def test_a_certificate_is_checked(name, days, trusted, verdict, words, tmp_path, website, monkeypatch):
    port = await website(certificate(tmp_path / "site.pem", name, days))
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "site.pem"))
    found = await asyncio.to_thread(report, tls.check, public_url=f"https://localhost:{port}")
    assert found.startswith(verdict) and words in found


async def test_a_public_address_without_tls_is_explained(website):
    found = await asyncio.to_thread(report, tls.check, public_url=f"https://127.0.0.1:{await website()}")
    assert found.startswith("FAIL") and "does not speak TLS" in found
    assert "Start the proxy" in report(tls.check, public_url=f"https://127.0.0.1:{free_port()}")
    assert "no microphone" in report(tls.check, public_url="http://a.test") and not report(tls.check)


async def test_the_round_trip_uses_the_configured_services(tmp_path):
    async def found(**more):
        services = {"stt_url": mock.url, "stt_model": "whisper-1", "stt_key": KEY, "cache_dir": tmp_path}
        services |= {"tts_url": mock.url, "tts_model": "m", "tts_voice": "v", "tts_key": KEY}
        return await asyncio.to_thread(report, round_trip.check, **services | more)

    async with mock_services() as mock:
        mock.transcription = {"text": "Thanks for watching."}
        assert (await found()).startswith("FAIL Said 'Good morning, can you hear me today?' but heard 'Thanks")
        mock.transcription = {"text": "good morning can you hear me"}
        assert (await found()).startswith("ok") and len(mock.asked[-1].fields["samples"]) > 16_000
        refused = await found(tts_key="sk-wrong-0123456789")
    assert refused.startswith("FAIL") and "--tts-key" in refused and "sk-wrong" not in refused


def test_it_tells_how_much_of_parakeet_is_here_and_whether_the_rest_fits(tmp_path, monkeypatch):
    (source := tmp_path / "nvidia--parakeet-tdt-0.6b-v3-541d1f9.v1.source").mkdir()
    with (source / "model.safetensors").open("wb") as file:
        file.truncate(1_000_000_000)
    assert "note Recogniser: nvidia/parakeet-tdt-0.6b-v3 is not ready: 1000 of 2509 MB" in report(
        models.check, cache_dir=tmp_path
    )
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=2_000_000_000))
    assert f"FAIL Recogniser: The disk of {tmp_path} is too full" in report(models.check, cache_dir=tmp_path)
    assert "parakeet" not in report(models.check, cache_dir=tmp_path, recogniser="whisper")
