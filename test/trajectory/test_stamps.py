import pytest

from trajsig_ros.trajectory.stamps import FrozenStamps, StampOrder


def admitted(stamps):
    order = StampOrder()
    passed = [item for stamp in stamps for item in order.admit(stamp, stamp)[1]]
    return passed, order.dropped, order.restarts


@pytest.mark.parametrize("bad", [11, 10.9, 0, float("nan"), float("inf")])
def test_one_bad_stamp_is_dropped_and_nothing_restarts(bad):
    assert admitted([10, 11, bad, 12, 13]) == ([10, 11, 12, 13], 1, 0)


def test_a_second_loop_passes_whole():
    loop = [1, 2, 3, 4, 5]
    assert admitted(loop * 2) == (loop * 2, 0, 1)


def test_the_stream_goes_on_after_one_stamp_from_the_future():
    assert admitted([1, 2, 1e9, 3, 4, 5, 6])[0][-4:] == [3, 4, 5, 6]


def test_arrival_time_stands_in_only_while_stamps_are_frozen():
    stamps = FrozenStamps()
    resolved = [stamps.resolve(stamp, 100 + n) for n, stamp in enumerate([0, 0, 0, 0, 7, 8])]
    assert resolved == [0, 0, 102, 103, 7, 8]
