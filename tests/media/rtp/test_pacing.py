import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.media.rtp import pacing
from sayline.media.rtp.pacing import CATCH_UP_S, Pacer


def send(stalls):
    """When each frame leaves, and its slot, if the loop stalls so long before it."""
    pacer, now, sent = Pacer(100.0), 100.0, []
    for stall in stalls:
        now = max(now, pacer.due) + stall
        sent.append((now - 100.0, pacer.take(now)))
    return sent


def test_late_wakeups_do_not_add_up():
    assert send([0.003] * 3000)[-1] == (pytest.approx(59.983), 2999)


def test_a_short_delay_is_caught_up_with_no_frame_missing():
    assert [slot for _, slot in send([0, 0.05, 0, 0, 0])] == [0, 1, 2, 3, 4]


def test_after_a_stall_no_backlog_is_sent_and_delay_is_normal():
    sent = send([0, 0.505, 0, 0])
    assert [slot for _, slot in sent] == [0, 26, 27, 28]
    assert [at for at, _ in sent[2:]] == pytest.approx([0.54, 0.56])


@given(st.lists(st.floats(0, 2), max_size=50))
def test_slots_rise_and_no_frame_is_ever_far_behind_its_slot(stalls):
    sent = send(stalls)
    slots = [slot for _, slot in sent]
    assert slots == sorted(set(slots))
    assert all(-1e-6 <= at - slot * 0.02 <= CATCH_UP_S + 1e-6 for at, slot in sent)


def test_frames_are_counted_as_late_from_20_ms(monkeypatch):
    monkeypatch.setattr(pacing, "tally", pacing.Tally())
    pacer = Pacer(100.0)
    for delay_s in (0.0, 0.019, 0.021, 0.0, 0.11, 0.0):
        pacer.take(pacer.due + delay_s)
    assert pacing.tally == pacing.Tally(sent=6, late=2, skipped=5)
