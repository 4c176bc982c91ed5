import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.media.audio import FRAME_SAMPLES, HEARD_RATE_HZ, SPOKEN_RATE_HZ
from sayline.media.rtp.opus import FILL_S, Decoder, Encoder
from sayline.media.rtp.reordering import Packet

HEARD_FRAME = 320


def tone_packets(count, first_timestamp=0):
    tone = (0.3 * np.sin(2 * np.pi * 220 * np.arange(count * FRAME_SAMPLES) / SPOKEN_RATE_HZ)).astype(np.float32)
    encoder = Encoder()
    return [
        Packet(n, (first_timestamp + 960 * n) % 2**32, bytes(encoder.encode(frame, n)))
        for n, frame in enumerate(tone.reshape(count, -1))
    ]


def decode(packets):
    decoder = Decoder()
    return np.concatenate([decoder.decode(packet) for packet in packets])


def rms(pcm):
    return np.sqrt(np.mean(pcm**2))


def test_a_tone_keeps_its_pitch_and_level():
    pcm = decode(tone_packets(50))[-8000:]
    assert np.abs(np.fft.rfft(pcm)).argmax() * HEARD_RATE_HZ / len(pcm) == 220
    assert rms(pcm) == pytest.approx(0.3 / np.sqrt(2), rel=0.15)


@pytest.mark.parametrize("first_timestamp", [0, 2**32 - 20 * 960 - 1])
def test_a_lost_packet_is_filled_with_sound_of_its_length(first_timestamp):
    packets = tone_packets(40, first_timestamp)
    pcm = decode(packets[:20] + packets[21:])
    assert len(pcm) == len(decode(packets))
    assert rms(pcm[20 * HEARD_FRAME + 120 : 21 * HEARD_FRAME]) > 0.1


def test_a_long_gap_is_filled_only_so_far():
    packets = tone_packets(11)
    late = Packet(10, 48_000 * 3600, packets[10].payload)
    assert len(decode([*packets[:10], late])) - len(decode(packets)) == FILL_S * HEARD_RATE_HZ


@given(st.lists(st.binary(max_size=40), max_size=5))
def test_empty_and_garbled_payloads_do_not_end_the_stream(payloads):
    packets = tone_packets(30)
    garbled = [Packet(0, 960 * (5 + n), payload) for n, payload in enumerate(payloads)]
    assert rms(decode([*packets[:5], *garbled, *packets[10:]])[-HEARD_FRAME:]) > 0.05


def test_a_skipped_slot_shows_in_the_timestamp():
    packet = Encoder().encode(np.zeros(FRAME_SAMPLES, np.float32), slot=50)
    assert packet.pts * packet.time_base == 1


def test_a_long_silence_is_one_packet_that_stays_silent_and_spoils_nothing_after_it(monkeypatch):
    tone = (0.3 * np.sin(np.arange(10 * FRAME_SAMPLES) / 17)).astype(np.float32)
    frames = np.concatenate([tone, np.zeros(200 * FRAME_SAMPLES, np.float32), tone]).reshape(-1, FRAME_SAMPLES)

    def sent():
        encoder = Encoder()
        return [Packet(n, 960 * n, bytes(encoder.encode(frame, n))) for n, frame in enumerate(frames)]

    packets = sent()
    monkeypatch.setattr("sayline.media.rtp.opus.SETTLED_AFTER_FRAMES", len(frames))
    ours, each_encoded = (decode(each)[50 * HEARD_FRAME :] for each in (packets, sent()))
    assert len({packet.payload for packet in packets[50:210]}) == 1
    assert np.abs(ours[: 150 * HEARD_FRAME]).max() < 1e-4
    onset = slice(160 * HEARD_FRAME, 163 * HEARD_FRAME)
    assert rms(ours[onset]) > 0.1 and rms((ours - each_encoded)[onset]) < 0.02
