import gc
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from trajsig_ros.evaluation.metrics import match_events
from trajsig_ros.recognition.recognizer import Recognizer, RecognizerSettings, replay
from trajsig_ros.recognition.training import train
from trajsig_ros.simulation.person import Person
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.types import Trajectory


def found(model, samples, **settings):
    return list(replay(Recognizer(model, RecognizerSettings(**settings)), samples))


def labels(events):
    return "".join(event.label for event in events)


@pytest.mark.parametrize("rate", [10, 30, 240])
def test_each_gesture_gives_one_event_on_time_at_any_rate(model, rate):
    stream = Person(21, rate).perform("0123456789", start=1.7e9)
    events = found(model, stream.trajectory.samples())
    matching = match_events(stream.segments, events, model.labels, 1)
    assert (len(matching.hits), matching.false_alarms) == (10, ())
    for segment, event in matching.hits:
        assert (event.start, event.end) == pytest.approx((segment.start, segment.end), abs=0.5)


def test_gestures_need_no_pause_between_them(model):
    person, pieces = Person(22), [np.zeros((1, 1, 3))]
    for digit in "28345":
        path = person.draw(digit).positions
        pieces.append(path - path[0] + pieces[-1][-1])
    positions = np.concatenate(pieces)
    stream = Trajectory(np.arange(len(positions)) / 30, positions)
    assert labels(found(model, stream.samples())) == "28345"


def test_a_calm_return_is_not_the_opposite_swipe():
    random = np.random.default_rng(0)

    def move(start, end, seconds):
        u = np.linspace(0, 1, round(30 * seconds))
        return np.outer(start + (end - start) * u**3 * (10 - 15 * u + 6 * u**2), (0, 1, 0))

    def sensed(*moves):
        path = np.concatenate(moves)
        return Trajectory.of_point(np.arange(len(path)) / 30, random.normal(path, 0.001))

    model = train(
        [
            Recording.of_gesture(label, sensed(move(0, end, seconds)), label)
            for label, end in (("L", 0.3), ("R", -0.3))
            for seconds in (0.5, 0.6, 0.7)
        ]
    )
    moves = [
        part
        for end in (0.3, 0.35, -0.3)
        for part in (move(0, 0, 1), move(0, end, 0.6), move(end, end, 0.7), move(end, 0, 2.5))
    ]
    assert labels(found(model, sensed(*moves).samples())) == "LLR"


def test_the_guess_comes_during_the_motion(model):
    stream, recognizer, guesses = Person(21).perform("8"), Recognizer(model), []
    for sample in stream.trajectory.between(0, stream.segments[0].end - 0.4).samples():
        assert recognizer.step(sample) == []
        guesses.append(recognizer.guess)
    assert guesses[5] is None and guesses[-1].label == "8"


def test_a_loop_repeats_its_events_and_bad_samples_change_nothing(model):
    samples = list(Person(21).perform("25").trajectory.samples())
    once = found(model, samples)
    assert labels(once) == "25" and found(model, samples * 2) == once * 2
    for row in range(10, len(samples), 20):
        bad = (np.nan, np.inf, 5.0)[row // 20 % 3]
        samples[row] = replace(samples[row], positions=np.full((1, 3), bad))
    samples.insert(100, samples[3])
    assert labels(found(model, samples)) == "25"


def test_after_silence_an_event_is_on_time_or_never(model):
    stream = Person(21).perform("2")
    end = stream.segments[0].end
    samples = list(stream.trajectory.between(0, end).samples())
    resumed = replace(samples[-1], stamp=end + 30)
    (event,) = found(model, [*samples, resumed])
    assert event.label == "2" and event.stamp < end + 0.6
    stalled = Recognizer(model)
    assert [event for sample in [*samples, resumed] for event in stalled.step(sample)] == []


def test_a_long_gap_ends_the_motion(model):
    stream = Person(21).perform("8")
    middle = (stream.segments[0].start + stream.segments[0].end) / 2
    seen = stream.trajectory.take(abs(stream.trajectory.times - middle) > 0.4)
    assert "8" not in labels(found(model, seen.samples()))


def test_disabled_labels_are_silent_and_the_sweep_equals_separate_runs(model):
    samples = list(Person(21).perform("258").trajectory.samples())
    assert labels(found(model, samples, disabled=("5",))) == "28"
    shaken = np.random.default_rng(0).normal(0, 0.004, (len(samples), 1, 3)).cumsum(axis=0) * 3
    samples = [replace(s, positions=s.positions + d) for s, d in zip(samples, shaken, strict=True)]
    recognizer = Recognizer(model, sweep=(0.0, 0.9))
    list(replay(recognizer, samples))
    assert recognizer.swept == {s: found(model, samples, sensitivity=s) for s in (0.0, 0.9)}
    assert len(recognizer.swept[0.0]) < len(recognizer.swept[0.9])


def test_rest_gives_no_event_and_memory_stays_flat(model):
    recognizer = Recognizer(model)
    assert not any(map(recognizer.step, Person(3).rest(600).samples()))
    busy = [Person(3).perform("25", start=700 + 20 * n).trajectory for n in range(6)]
    tracemalloc.start()
    used = []
    for stream in busy:
        assert labels(event for s in stream.samples() for event in recognizer.step(s)) == "25"
        gc.collect()
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[-1] - used[1] < 20_000


def test_a_slow_stream_and_another_frame_are_each_reported_once(model, caplog):
    stream = replace(Person(21, 2.5).perform("258").trajectory, frame="camera")
    found(replace(model, frame="base_link"), stream.samples())
    assert caplog.text.count("too slow") == caplog.text.count("trained in 'base_link'") == 1
