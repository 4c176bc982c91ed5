import socket

import pytest

from sayline.cli.doctor import ice, network
from sayline.cli.main import parser
from sayline.cli.settings import Settings, UsageError
from sayline.cli.settings.loading import load
from tests.cli.test_doctor import report
from tests.media.webrtc.test_candidates import free_range


def typed(*flags, file="/dev/null"):
    return load(parser().parse_args(["serve", f"--config={file}", *flags]), {})


@pytest.mark.parametrize("text", ["5000-5009", " 5000 – 5009 ", "5000:5009/udp", "5000..5009"])
def test_a_range_is_read_as_people_write_it(text):
    assert typed(f"--udp-ports={text}").reach.udp_ports == range(5000, 5010)


def test_servers_are_read_as_people_write_them(tmp_path):
    (tmp_path / "s.toml").write_bytes(b'udp_ports = [5000, 5009]\r\nturn_secret = " hush "\r\nstun_url = "A.test"\r\n')
    urls = ["TURN://A.test/", "a.test:80?transport=TCP", "turns:[2001:db8::1]", "turn:a.test"]
    settings = typed(*(f"--turn-url={url}" for url in urls), file=tmp_path / "s.toml")
    reach = settings.reach
    assert [*map(str, [*reach.stun, *reach.turn])] == [
        "stun:a.test:3478",
        "turn:a.test:3478?transport=udp",
        "turn:a.test:80?transport=tcp",
        "turns:[2001:db8::1]:5349?transport=tcp",
    ]
    assert (reach.udp_ports, reach.turn_secret) == (range(5000, 5010), "hush") and "hush" not in repr(settings)


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--udp-ports=5000", "FIRST-LAST"),
        ("--udp-ports=5000-5000", "at least 2"),
        ("--udp-ports=5009-5000", "lower one"),
        ("--udp-ports=5000-70000", "65535"),
        ("--public-address=home.test", "IP address.*--stun-url"),
        ("--public-address=0.0.0.0", "callers reach"),
        ("--stun-url=turn:a.test", "belongs in --turn-url"),
        ("--stun-url=https://a.test", "stun:HOST:PORT"),
        ("--stun-url=a..test", "host"),
        ("--turn-url=turn:me:hush@a.test", "no user or password"),
        ("--turn-url=turns:a.test?transport=udp", "transport"),
        ("--turn-url=turn:a.test:0", "port"),
        ("--turn-url=turn:a.test", "needs --turn-secret"),
        ("--turn-secret=hush", "needs --turn-url"),
    ],
)
def test_a_bad_value_is_refused_with_its_cause(flag, cause):
    with pytest.raises(UsageError, match=cause) as refusal:
        typed(flag)
    assert "hush" not in str(refusal.value)


def test_the_doctor_counts_the_free_ports_of_the_range():
    ports = free_range(2)
    settings = {"media_address": "127.0.0.1", "udp_ports": f"{ports[0]}-{ports[1]}"}
    assert "ok 2 of the UDP ports" in report(network.check_udp, **settings)
    with socket.socket(type=socket.SOCK_DGRAM) as other:
        other.bind(("127.0.0.1", ports[0]))
        assert "FAIL 1 of the UDP ports" in report(network.check_udp, **settings)


def test_the_doctor_asks_no_server_unless_one_is_set():
    assert [*ice.check_stun(Settings()), *ice.check_turn(Settings())] == []
