import numpy as np
import pytest
from scipy.stats import binomtest

from trajsig_ros.evaluation.metrics import match_events, stream_metrics
from trajsig_ros.evaluation.results import CutResult, ModelResults
from trajsig_ros.evaluation.summary import summarize, wilson
from trajsig_ros.recognition.recognizer import Gesture
from trajsig_ros.trajectory.recording import Segment


def event(stamp, label="a", start=10.0, end=12.0):
    return Gesture(label, 0.9, start, end, stamp)


@pytest.mark.parametrize(
    ("action", "found", "hit"),
    [
        (None, event(13.0), True),
        (None, event(13.1), False),
        (None, event(10.5, end=10.4), True),
        (None, event(12.9, start=12.1, end=12.5), False),
        (None, event(12.0, "b"), False),
        (11, event(10.5), True),
        (11, event(10.4), False),
        (11, event(12.0, start=0, end=1), True),
        (11, event(12.1), False),
    ],
)
def test_when_an_event_matches(action, found, hit):
    matching = match_events([Segment(10, 12, "a", action)], [found], "ab", 60)
    counts = len(matching.hits), len(matching.misses), len(matching.false_alarms)
    assert counts == ((1, 0, 0) if hit else (0, 1, 1))


def test_a_gesture_matches_once_and_unknown_gestures_are_background():
    segments = [Segment(10, 12, "a"), Segment(20, 22, "b"), Segment(30, 32, "unknown")]
    events = [event(12.5), event(12.25), event(32, "a", 30, 32)]
    figures = stream_metrics([match_events(segments, events, "ab", 30)])
    assert figures == {
        **{"precision": 1 / 3, "recall": 0.5, "f1": 0.4, "false_alarms_per_minute": 4},
        **{"delay": 0.25, "delay_p95": 0.25, "hits": 1, "misses": 1, "false_alarms": 2},
        "minutes": 0.5,
    }


def test_no_events_and_no_gestures_give_finite_figures():
    figures = stream_metrics([match_events([], [], "a", 0)])
    assert (figures["f1"], figures["false_alarms_per_minute"], figures["delay"]) == (0, 0, None)


def cuts(rights, people=1):
    results = [
        CutResult(str(i), str(i * people // len(rights)), "a", "ba"[int(right)], 1.0, True)
        for i, right in enumerate(rights)
    ]
    return ModelResults("m", cuts=results)


@pytest.mark.parametrize(("count", "total"), [(0, 5), (7, 10), (200, 200)])
def test_wilson_agrees_with_scipy(count, total):
    expected = binomtest(count, total).proportion_ci(method="wilson")
    assert wilson(count, total) == pytest.approx(tuple(expected), abs=1e-6)


def test_a_few_perfect_results_leave_a_wide_interval():
    assert summarize(cuts([True] * 5))["accuracy_interval"] == pytest.approx([0.566, 1], abs=1e-3)


def test_errors_that_all_come_from_one_person_widen_the_interval():
    rights = np.arange(500) >= 100
    together = summarize(cuts(rights))["accuracy_interval"]
    assert together == pytest.approx([0.8 - 0.035, 0.8 + 0.035], abs=0.006)
    assert summarize(cuts(rights, people=5))["accuracy_interval"][0] <= 0.6


def test_a_paired_change_is_clear_where_the_two_intervals_overlap():
    before, after = cuts(np.arange(200) < 100), cuts(np.arange(200) < 110)
    summary = summarize(after, before)
    assert summary["accuracy_interval"][0] < summarize(before)["accuracy"]
    assert summary["accuracy_change"] == pytest.approx(0.05)
    assert 0 < summary["accuracy_change_interval"][0] < 0.05
