"""Run with the built-in matcher and, where it is installed, with message_filters."""

from types import SimpleNamespace

import pytest

from trajsig_ros.tracking.frames import FramePairing, WholePairs


@pytest.fixture(params=["built-in", "message_filters"])
def pairing(request):
    if request.param == "built-in":
        return FramePairing(0.0, WholePairs)
    pytest.importorskip("trajsig_ros.msg", reason="the messages are not built")
    from trajsig_ros.nodes.camera_upstream import stamp_matcher

    name, matcher = stamp_matcher()
    if name != request.param:
        pytest.skip("ROS 2's message_filters is not installed")
    return FramePairing(0.0, matcher)


def stream(side, frames, rate=30.0, offset=0.0, lag=0.0):
    """Entries of arrival, side, stamp and the frame's number."""
    return [(500 + k / rate + offset + lag, side, 100 + k / rate + offset, k) for k in frames]


def paired(pairing, entries):
    pairs = [
        pair
        for arrival, side, stamp, k in entries
        for pair in pairing.add(
            side, stamp, arrival, SimpleNamespace(header=SimpleNamespace(), k=k)
        )
    ]
    return [(first.item.k, second.item.k) for first, second in pairs + pairing.finish()]


def same(frames):
    return [(k, k) for k in frames]


@pytest.mark.parametrize(("rate", "offset"), [(30, 0), (30, 0.014), (30, -0.014), (120, 0.001)])
@pytest.mark.parametrize("lag", [0, 0.05, 0.7])
def test_each_frame_gets_its_nearest_partner(pairing, rate, offset, lag):
    entries = stream(0, range(20), rate) + stream(1, range(20), rate, offset, lag)
    assert paired(pairing, sorted(entries)) == same(range(20))
    assert pairing.dropped == 0


def test_a_missing_frame_is_counted_and_shifts_nothing(pairing):
    kept = [1, 2, 3, 4, 5, 6, 9, 10, 11]
    assert paired(pairing, sorted(stream(0, kept, 60) + stream(1, range(12), 60))) == same(kept)
    assert pairing.dropped == 2


def test_streams_of_different_rates(pairing):
    entries = sorted(stream(0, range(20)) + stream(1, range(10), 15))
    assert paired(pairing, entries) == [(2 * k, k) for k in range(10)]
    assert pairing.dropped == 0


def test_a_looping_bag_pairs_the_same_again(pairing):
    entries = sorted(stream(0, range(40)) + stream(1, range(40), lag=0.04))
    assert paired(pairing, entries * 2) == same(range(40)) * 2


def test_a_late_or_repeated_frame_is_dropped(pairing):
    entries = sorted(stream(0, range(30)) + stream(1, range(30)))
    entries[50:50] = [entries[0], entries[49]]
    assert paired(pairing, entries) == same(range(30))


@pytest.mark.parametrize("constant", [0.0, 77.0])
def test_stamps_that_never_change_give_way_to_arrival(pairing, constant):
    frozen = [(arrival, 0, constant, k) for arrival, _, _, k in stream(0, range(10))]
    assert paired(pairing, sorted(frozen + stream(1, range(10), lag=0.004))) == same(range(10))
    assert pairing.by_arrival


def test_two_clocks_never_pair(pairing):
    entries = sorted(stream(0, range(50)) + stream(1, range(50), offset=9, lag=-9))
    assert paired(pairing, entries) == []
    assert pairing.offset == pytest.approx(9)
