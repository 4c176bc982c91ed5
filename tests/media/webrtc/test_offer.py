"""What is taken out of an offer, and put in. Nothing here opens a socket."""

import pytest

from sayline.media.webrtc.offer import BadOffer, clean_offer, only_listens

HEAD = "v=0\no=- 1 1 IN IP4 0.0.0.0\ns=-\nt=0 0\n"
AUDIO = "m=audio 9 UDP/TLS/RTP/SAVPF 96\na=mid:0\na=rtpmap:96 opus/48000/2\na=fingerprint:sha-256 00\na=setup:actpass\n"
DATA = "m=application 9 UDP/DTLS/SCTP webrtc-datachannel\n"


def is_kept(place):
    return "candidate" in clean_offer(f"{HEAD}{AUDIO}a=candidate:1 1 udp 1 {place} typ host\n")


@pytest.mark.parametrize("place", ["192.168.1.7 50000", "192.0.2.1 1024", "2001:db8::1 65535", "::1 50000"])
def test_a_candidate_that_could_be_a_browser_is_kept(place):
    assert is_kept(place)


@pytest.mark.parametrize(
    "place",
    [
        *["192.0.2.1 53", "192.0.2.1 65536", "192.0.2.1 x", "host.example 50000", "0.0.0.0 50000", "fe80::1 50000"],
        *["239.1.1.1 50000", "::ffff:239.1.1.1 50000", "255.255.255.255 50000", "169.254.7.7 50000", ""],
    ],
)
def test_no_check_goes_to_a_service_a_group_or_a_name(place):
    assert not is_kept(place)


def test_a_section_without_a_direction_has_the_sessions():
    assert "a=sendrecv" in clean_offer(HEAD + AUDIO)
    assert only_listens(clean_offer(f"{HEAD}a=recvonly\n{AUDIO}"))
    assert only_listens(clean_offer(f"{HEAD}{AUDIO}a=recvonly\n"))


@pytest.mark.parametrize(
    ("offer", "cause"),
    [
        (HEAD + AUDIO.replace("audio 9", "audio 0"), "port 0"),
        (HEAD + AUDIO + DATA, "a=mid"),
        (f"{HEAD}{AUDIO}{DATA}a=mid:0\n", "a=mid"),
        (f"{HEAD}{AUDIO}{DATA}a=mid:1\n{DATA}a=mid:2\n", "one data section"),
        (f"{HEAD}{AUDIO}m=text 9 RTP/AVP 0\na=mid:1\n", "only have video"),
        (f"{HEAD}a=group:BUNDLE 7 0\n{AUDIO}", "BUNDLE"),
        (f"{HEAD}a=group:BUNDLE 0 0\n{AUDIO}", "BUNDLE"),
    ],
)
def test_sections_that_do_not_fit_together_are_refused(offer, cause):
    with pytest.raises(BadOffer, match=cause):
        clean_offer(offer)
