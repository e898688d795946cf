import numpy as np
import pytest

from trajsig_ros.nodes.lateness import Lateness

OFFSETS = [0.0, 3.0, -3.0, 1.7e9]
SENT = np.arange(0, 60, 1 / 30)


def dropped(stamps, arrivals, limit=0.5):
    lateness = Lateness(limit)
    pairs = zip(stamps, arrivals, strict=True)
    return np.array([lateness.of(stamp, arrival + 77, arrival) > 0 for stamp, arrival in pairs])


@pytest.mark.parametrize("offset", OFFSETS)
@pytest.mark.parametrize("start", [1.5, 20.0])
@pytest.mark.parametrize("drain_rate", [1.5, 1e3])
def test_what_a_link_held_is_dropped_whatever_the_senders_clock_shows(offset, start, drain_rate):
    drained = start + 7 + (SENT - start) / drain_rate
    arrivals = np.where(start > SENT, SENT, np.maximum(SENT, drained))
    late, delay = dropped(SENT + offset, arrivals), arrivals - SENT
    assert late[delay > 0.55].all() and not late[delay < 0.45].any()


@pytest.mark.parametrize("offset", OFFSETS)
def test_a_backlog_that_builds_up_slowly_is_dropped(offset):
    delay = np.maximum(SENT - 15, 0) / 10
    assert dropped(SENT + offset, SENT + delay)[delay > 0.8].all()


def test_a_lasting_delay_stays_late_on_one_clock_and_a_paused_bag_comes_back():
    arrivals = SENT + 7 * (SENT > 5)
    assert dropped(SENT, arrivals)[SENT > 5].all()
    assert not dropped(SENT - 1e6, arrivals)[SENT > 15.1].any()


@pytest.mark.parametrize(
    ("stamps", "arrivals"),
    [
        (SENT, SENT + np.random.default_rng(0).uniform(0, 0.3, len(SENT))),
        (SENT, np.ceil(SENT * 3) / 3),
        (SENT * 300, SENT * 300 * (1 + 2e-4)),
        (SENT % 13, SENT),
        (SENT * 0, SENT),
        (SENT + 100 * (SENT > 20), SENT),
        (SENT - 100 * (SENT > 20), SENT),
        (SENT + 1e6 * (SENT[500] == SENT), SENT),
        (SENT - 1e6, SENT * 2),
        (SENT - 1e6, SENT * 1.1),
        (SENT, SENT / 100 + SENT // 10 * 4),
    ],
    ids="jitter bunches drift loop frozen step step-back wild slow a-little-slow script".split(),  # noqa: SIM905
)
def test_a_source_that_is_not_held_up_loses_nothing(stamps, arrivals):
    assert not dropped(stamps, arrivals).any()


def test_a_limit_of_zero_keeps_everything():
    assert not dropped(SENT, SENT + 7 * (SENT > 5), limit=0).any()
