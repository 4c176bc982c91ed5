from random import Random

from hypothesis import given
from hypothesis import strategies as st

from sayline.media.rtp.reordering import CALM_S, LONGEST_WAIT_S, MAX_HELD, REORDER_WAIT_S, Packet, ReorderBuffer


def add(buffer, sequence, at):
    return [packet.sequence for packet in buffer.add(Packet(sequence % 65536, 0, b"x"), at)]


def test_packets_in_order_pass_at_once_also_across_the_wrap():
    buffer = ReorderBuffer()
    assert [add(buffer, n, 0.0) for n in (65534, 65535, 0, 1)] == [[65534], [65535], [0], [1]]


def test_swapped_packets_are_put_back_and_duplicates_dropped():
    buffer = ReorderBuffer()
    assert [add(buffer, n, 0.0) for n in (1, 3, 3, 2, 2, 1)] == [[1], [], [], [2, 3], [], []]


def test_packet_loss_leaves_no_lasting_delay():
    buffer = ReorderBuffer()
    released = {n: add(buffer, n, n * 0.021) for n in range(12) if n != 2}
    assert released[3] == released[6] == []
    assert released[7] == [3, 4, 5, 6, 7]
    assert [released[n] for n in range(8, 12)] == [[8], [9], [10], [11]]


def test_the_last_packets_behind_a_loss_come_out_on_the_clock():
    buffer = ReorderBuffer()
    add(buffer, 1, 0.0), add(buffer, 3, 1.0)
    assert buffer.deadline == 1.0 + REORDER_WAIT_S
    assert [packet.sequence for packet in buffer.release(buffer.deadline)] == [3]


def test_a_sender_that_starts_anew_is_followed():
    buffer = ReorderBuffer()
    assert [add(buffer, n, 0.0) for n in (9000, 9002, 17, 18)] == [[9000], [], [9002, 17], [18]]


def test_a_flood_behind_a_gap_is_not_hoarded():
    buffer = ReorderBuffer()
    released = [out for n in (0, *range(2, 200)) for out in add(buffer, n, 0.0)]
    assert released.index(2) == 1 and len(released) >= 199 - MAX_HELD


@given(st.integers(0, 65535), st.lists(st.none() | st.floats(0, REORDER_WAIT_S - 0.001), max_size=80))
def test_with_jitter_under_the_wait_all_that_arrives_comes_out_in_order(first, delays):
    arrivals = sorted((n * 0.02 + delay, n) for n, delay in enumerate([0.0, *delays]) if delay is not None)
    buffer = ReorderBuffer()
    out = [sequence for at, n in arrivals for sequence in add(buffer, first + n, at)]
    out += [packet.sequence for packet in buffer.release(99.0)]
    assert out == [(first + n) % 65536 for n in sorted(n for _, n in arrivals)]


def test_the_wait_grows_on_a_link_that_reorders_more_and_goes_back_when_it_calms():
    buffer, random = ReorderBuffer(), Random(0)
    arrivals = sorted((n * 0.02 + random.uniform(0, 0.16) * (n > 0), n) for n in range(1000))
    out = [sequence for at, n in arrivals for sequence in add(buffer, n, at)]
    assert out == sorted(out) and len(out) >= 995

    assert add(buffer, 1000, 21.0) == [1000] and add(buffer, 1002, 21.0) == []
    assert 21.0 + REORDER_WAIT_S < buffer.deadline <= 21.0 + LONGEST_WAIT_S
    buffer.release(22.0), add(buffer, 1004, 22.0 + CALM_S)
    assert buffer.deadline == 22.0 + CALM_S + REORDER_WAIT_S


def test_losses_and_duplicates_do_not_make_the_wait_grow():
    buffer = ReorderBuffer()
    for n in range(100):
        if n % 10 != 5:
            add(buffer, n, n * 0.02), add(buffer, n, n * 0.02)
    buffer.release(3.0), add(buffer, 101, 3.0)
    assert buffer.deadline == 3.0 + REORDER_WAIT_S
