"""Live recognition, and what real streams do to it."""

import json
import shutil
import signal
from dataclasses import replace

import numpy as np
import pytest
from geometry_msgs.msg import Point, PointStamped
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from std_srvs.srv import Trigger

from trajsig_ros import msg, srv
from trajsig_ros.cli.main import main
from trajsig_ros.io.archive import read_archive
from trajsig_ros.io.messages import seconds
from trajsig_ros.io.tables import write_csv
from trajsig_ros.nodes.conversions import header_message, sample_message, time_message
from trajsig_ros.nodes.sandbox import Sandbox
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.recognition.training import train
from trajsig_ros.simulation.person import Person
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.types import Sample, Trajectory

BATCH = 900


def point_messages(sample):
    header = header_message(sample.stamp)
    return [PointStamped(header=header, point=Point(x=x, y=y, z=z)) for x, y, z in sample.positions]


def labels(events):
    return "".join(event.label for event in events)


def numbers(event):
    return [*map(seconds, (event.start, event.end, event.header.stamp)), event.confidence]


class Live:
    """A recognizer in its own process. Its clock stands still unless a test moves it, so a busy
    machine cannot make the input seem silent."""

    def __init__(self, ros, model, **parameters):
        self.ros, self.time = ros, 1000.0
        self.events = ros.collect(msg.Gesture, "gestures")
        self.guesses = ros.collect(msg.Guess, "guess")
        clock = f"{ros.namespace}/clock"
        self.node = ros.start(
            "recognizer",
            reliable=["points"],
            remap={"/clock": clock},
            model=model,
            use_sim_time=True,
            **parameters,
        )
        self.points = ros.publisher(msg.Sample, "points")
        self.clock = ros.publisher(Clock, clock)

    def count(self, key):
        return int(self.ros.health("recognizer")[key])

    def perform(self, digits, rate=30.0):
        self.time += 200
        return Person(9, rate).perform(digits, start=self.time)

    def send(self, items, publish=None):
        """The events that these samples give."""
        items, first, received = list(items), len(self.events), self.count("received")
        for start in range(0, len(items), BATCH):
            for item in items[start : start + BATCH]:
                publish(item) if publish else self.points.publish(sample_message(item))
            due = received + min(start + BATCH, len(items))
            self.ros.wait(lambda due=due: self.count("received") >= due)
        self.ros.wait(lambda: len(self.events) >= self.count("events"))
        return self.events[first:]

    def set(self, name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        answer = self.ros.call(SetParameters, "recognizer/set_parameters", parameters=parameters)
        return answer.results[0]


@pytest.fixture(scope="module")
def live(digits_model, tmp_path_factory):
    model, trained = tmp_path_factory.mktemp("live") / "live.model", GestureModel.load(digits_model)
    replace(trained, preprocessing=replace(trained.preprocessing, zero_is_lost=True)).save(model)
    with Sandbox() as ros:
        running = Live(ros, model)
        running.model = model
        yield running
        assert running.node.stop() == 0
        assert "Traceback" not in running.node.log


def test_real_recordings_through_separate_processes_give_the_events_of_replay(
    ros, data, tmp_path, capsys
):
    archive, names = data / "motion/msrc12.npz", ("left_hand", "right_hand", "hip_center")
    model, hands = tmp_path / "hands.model", Preprocessing(points=names[:2], origin=names[2])
    train(read_archive(archive, "train")[::7], preprocessing=hands).save(model)
    live = Live(ros, model)
    ros.start("pose_tracker", topics=names, reliable=names, use_sim_time=True)
    publishers = [ros.publisher(PointStamped, name) for name in names]

    def publish(sample):
        for publisher, message in zip(publishers, point_messages(sample), strict=True):
            publisher.publish(message)
        # Sent faster than they were recorded, one topic could overtake the others. The first
        # sample is merged only when the second shows the rate.
        sent.append(sample)
        if len(sent) > 1:
            ros.wait(lambda: len(merged) >= len(sent))

    merged, sent, recordings = ros.collect(msg.Sample, "points"), [], []
    for index, recording in enumerate(read_archive(archive, "test")[::100]):
        whole = recording.trajectory.select(names).between(0, 20)
        recordings.append(replace(whole, times=whole.times + 20.2 * index + 100))
    # The two nodes may not have found each other yet.
    unseen = np.full((len(names), 3), np.nan)
    while not live.count("received"):
        publish(Sample(1.0 + len(sent), unseen, names))
        ros.sleep(1.0)
    stream = Trajectory.from_samples(s for recording in recordings for s in recording.samples())
    events = live.send(stream.samples(), publish)

    write_csv(tmp_path / "stream.csv", stream)
    assert main(["replay", "--json", str(model), str(tmp_path / "stream.csv")]) == 0
    replayed = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    # At its end a file decides what is still open; a live stream has no end.
    replayed = [event for event in replayed if event["stamp"] < stream.times[-1] - 1e-6]
    events = [event for event in events if seconds(event.header.stamp) < stream.times[-1] - 1e-6]
    assert len(events) >= 8
    assert [event.label for event in events] == [event["label"] for event in replayed]
    expected = [
        [event[key] for key in ("start", "end", "stamp", "confidence")] for event in replayed
    ]
    np.testing.assert_allclose(list(map(numbers, events)), expected, atol=1e-5, rtol=0)


def test_a_running_guess_comes_before_the_one_event(live):
    recording = live.perform("8")
    (event,), (truth,) = live.send(recording.trajectory.samples()), recording.segments
    assert event.label == "8"
    assert numbers(event)[:2] == pytest.approx([truth.start, truth.end], abs=0.4)
    early = [g for g in live.guesses if truth.start < seconds(g.header.stamp) < truth.end]
    assert "8" in labels(early)


def test_the_second_loop_of_a_bag_gives_the_same_events(live):
    samples, restarts = list(live.perform("25").trajectory.samples()), live.count("restarts")
    events = live.send(samples * 2)
    assert labels(events) == "2525"
    assert list(map(numbers, events[:2])) == list(map(numbers, events[2:]))
    assert live.count("restarts") == restarts + 1


def test_late_and_repeated_stamps_are_dropped_and_counted(live):
    samples = list(live.perform("5").trajectory.samples())
    dropped, restarts = live.count("dropped"), live.count("restarts")
    samples[90:90] = [samples[89]]
    samples[80:80] = [samples[20]]
    assert labels(live.send(samples)) == "5"
    assert (live.count("dropped"), live.count("restarts")) == (dropped + 2, restarts)


def test_a_rate_that_changes_from_1_khz_to_10_hz_does_not_matter(live):
    recording = live.perform("25", rate=1000.0)
    stream, first = recording.trajectory, recording.segments[0]
    fast = (stream.times > first.start) & (stream.times < first.start + 0.8)
    samples = stream.take(fast | (np.arange(len(stream)) % 100 == 0)).samples()
    assert labels(live.send(samples)) == "25"


def test_5_hz_is_enough(live):
    samples = live.perform("258").trajectory.take(slice(None, None, 6)).samples()
    assert labels(live.send(samples)) == "258"


def test_a_rate_too_slow_for_the_gestures_gets_a_warning(live):
    stream = live.perform("258").trajectory
    live.send(stream.take(slice(None, None, 12)).samples())
    live.ros.wait(lambda: "too slow" in live.node.log, timeout=30)


def test_bad_values_are_gaps_and_only_a_long_gap_ends_the_motion(live):
    recording = live.perform("58")
    stream = recording.trajectory
    five, eight = (int(stream.times.searchsorted(s.start)) for s in recording.segments)
    stream.positions[[five + 10, five + 11, five + 18]] = np.array([np.nan, np.inf, np.nan])[
        :, None, None
    ]
    stream.positions[five + 26] += 2.0
    stream.positions[five + 32 : five + 35] = 0.0
    stream.positions[eight + 8 : eight + 35] = np.nan
    assert labels(live.send(stream.samples())) == "5"


def test_rest_and_malformed_or_degenerate_input_give_no_event(live):
    stream, errors = live.perform("").trajectory, live.count("errors")
    rest = Person().rest(20, start=stream.times[-1] + 1)
    constant = replace(rest, times=rest.times + 20, positions=np.ones_like(rest.positions))
    messages = [sample_message(s) for part in (rest, constant) for s in part.samples()]
    messages[5].names, messages[9].positions = ["a", "b"], []
    messages[12].names, messages[12].positions = [], []
    assert live.send(messages, live.points.publish) == []
    assert live.count("errors") == errors + 3


def test_silence_right_after_a_gesture_gives_the_event_on_time_or_never(live):
    recording = live.perform("2")
    end = recording.segments[0].end
    samples = list(recording.trajectory.between(0, end - 0.1).samples())
    assert live.send(samples) == []
    # The source resumes much later, and the clock has not moved meanwhile.
    assert live.send(Person(9).rest(2, start=end + 30).samples()) == []

    recording = live.perform("2")
    end, before = recording.segments[0].end, len(live.events)
    live.send(recording.trajectory.between(0, end - 0.1).samples())
    ticking = live.ros.node.create_timer(
        0.1, lambda: live.clock.publish(Clock(clock=time_message(0.6)))
    )
    (event,) = live.ros.wait(lambda: live.events[before:], timeout=30)
    ticking.cancel()
    assert (event.label, seconds(event.header.stamp)) == ("2", pytest.approx(end + 0.5, abs=0.05))


def test_a_bad_parameter_or_model_is_refused_and_the_old_one_stays_in_use(live, tmp_path):
    (tmp_path / "bad.model").write_text("not a model")
    assert "out of range" in live.set("sensitivity", 7.0).reason
    assert "must be of type float" in live.set("sensitivity", "high").reason
    assert "damaged" in live.set("model", str(tmp_path / "bad.model")).reason
    shutil.move(live.model, tmp_path / "good.model")
    shutil.copy(tmp_path / "bad.model", live.model)
    answer = live.ros.call(Trigger, "recognizer/reload")
    assert (answer.success, "damaged" in answer.message) == (False, True)
    assert labels(live.send(live.perform("2").trajectory.samples())) == "2"

    shutil.move(tmp_path / "good.model", live.model)
    assert live.ros.call(Trigger, "recognizer/reload").success
    assert live.set("sensitivity", 0.5).successful
    answer = live.ros.call(
        DescribeParameters, "recognizer/describe_parameters", names=["sensitivity"]
    )
    assert "false alarms" in answer.descriptors[0].description
    assert answer.descriptors[0].floating_point_range[0].to_value == 1.0


def test_a_disabled_gesture_gives_no_event(live):
    def enable(label, enabled):
        return live.ros.call(srv.EnableGesture, "recognizer/enable", label=label, enabled=enabled)

    assert "no gesture" in enable("wave", False).message
    assert enable("5", False).success
    listed = live.ros.call(srv.ListGestures, "recognizer/list")
    assert (listed.labels, listed.enabled) == (["2", "5", "8"], [True, False, True])
    assert labels(live.send(live.perform("52").trajectory.samples())) == "2"
    assert enable("", True).success


# Once in a long while, Fast DDS's shared memory stays deaf to a killed process's successor.
@pytest.mark.flaky(reruns=1, only_rerun="in vain")
def test_a_best_effort_source_without_stamps_outlives_kills_in_any_order(ros, digits_model):
    """In real time: the stamps are zero, so arrival time stands in for them."""
    events = ros.collect(msg.Gesture, "gestures")
    qos = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
    hand = ros.publisher(PointStamped, "hand", subscribers=0, qos=qos)
    recording = Person(9).perform("8")
    (eight,) = recording.segments
    loop = recording.trajectory.between(eight.start - 0.3, eight.end + 0.5)
    messages = [point_messages(replace(sample, stamp=0.0))[0] for sample in loop.samples()]

    def publish():
        messages.append(messages.pop(0))
        hand.publish(messages[-1])

    def recognises():
        events.clear()
        ros.wait(lambda: "8" in labels(events))
        assert abs(seconds(events[-1].end) - ros.node.get_clock().now().nanoseconds / 1e9) < 60

    ros.node.create_timer(1 / 30, publish)
    recognizer = ros.start("recognizer", model=digits_model)
    tracker = ros.start("pose_tracker")
    recognises()
    assert tracker.log.count("using arrival time") == 1
    ros.patience = 60.0
    tracker.stop(signal.SIGKILL)
    ros.start("pose_tracker")
    recognises()
    recognizer.stop(signal.SIGKILL)
    ros.start("recognizer", model=digits_model)
    recognises()
