"""The page's logic, without a page."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("tornado")

from trajsig_ros.commanding.wake import Wake
from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.datasets import read_dataset
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.recognition.recognizer import Gesture, Recognizer, Rejection, replay
from trajsig_ros.recognition.teaching.learner import Learner
from trajsig_ros.recognition.teaching.recorder import TeachingSettings
from trajsig_ros.simulation.person import Person
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.types import Sample
from trajsig_ros.view.board import Board, Known
from trajsig_ros.view.engine import LocalGestures
from trajsig_ros.view.feeds import Playback
from trajsig_ros.view.sessions import SessionRecorder
from trajsig_ros.view.viewer import Viewer


def test_playback_gives_the_events_of_replay_across_a_gap_and_a_loop(digits_model):
    model, printed = GestureModel.load(digits_model), []
    pieces = [
        Person(7).perform(d, start).trajectory for d, start in (("25", 0), ("8", 1e6), ("5", 3))
    ]
    samples = [sample for piece in pieces for sample in piece.samples()]
    board = Board(lambda record, _: printed.append(Gesture(**record)))
    feed = Playback(board, lambda _: iter(samples), speed=100)
    gestures = LocalGestures(board, Learner(model, None), Wake())
    while board.playback == "playing":
        for item in feed.read():
            gestures.take(item)
    assert [event.label for event in printed] == list("2585")
    assert printed == list(replay(Recognizer(model), samples))


@pytest.mark.parametrize(
    "command",
    [
        "",
        "{",
        "7",
        "[]",
        "[[]]",
        "[" * 4000,
        r'["forget", "\ud800", true]',
        '["teach"]',
        '["enable", "a", 1]',
    ],
    ids=lambda command: command[:20],
)
def test_a_bad_command_gets_a_notice(command, tmp_path):
    board = Board()
    viewer = Viewer(board, None, LocalGestures(board, Learner(None, None), Wake()), None, tmp_path)
    viewer.obey(command)
    (notice,) = board.state()["notices"]
    assert not notice["good"] and command[:20] in notice["text"]


def test_the_cue_says_why_nothing_fires():
    now = 0.0
    board, hand = Board(clock=lambda: now), Sample(0.0, np.zeros((1, 3)))
    assert board.cue().text == "No input"
    board.see(replace(hand, positions=np.full((1, 3), np.nan)))
    assert board.cue().text == "Not tracked"
    board.see(hand)
    board.wake, board.held = "hey", "fist"
    board.note_rejection(Rejection("fist", 0.9, 0.5, "unarmed", 0, 0, 0))
    assert board.cue().text == "Not armed"
    board.note_event(Gesture("hey", 0.9, 0, 0, 0))
    board.armed = True
    assert board.cue().text == "hey"
    now = 3.0
    board.see(hand)
    assert board.cue().text == "Armed"


def test_rejections_do_not_push_out_events():
    board = Board()
    board.note_event(Gesture("wave", 0.9, 0, 0, 0))
    for _ in range(200):
        board.note_rejection(Rejection("wave", 0.1, 0.5, "weak", 0, 0, 0))
    log = board.state()["log"]
    assert len(log) == 40 and log[-1]["kind"] == "event"


@pytest.mark.parametrize(
    ("frame", "mirrored", "place"),
    [
        ("camera_optical_frame", False, [100, -200, -300]),
        ("camera_optical_frame", True, [-100, -200, -300]),
        ("base_link", False, [-200, 300, -100]),
    ],
)
def test_points_are_drawn_upright_and_any_number_is_sent(frame, mirrored, place):
    board = Board()
    board.mirrored, board.known = mirrored, [Known("wave", 0, True, False)]
    board.scores = {"wave": math.nan}
    positions = np.array([[0.1, 0.2, 0.3], [np.nan] * 3, [np.inf, 0, 0], [1e308] * 3])
    board.see(Sample(0.0, positions, tuple("abcd"), frame=frame))
    state = json.loads(json.dumps(board.state(), allow_nan=False))
    assert state["figure"]["points"] == [place, None, None, None]


def test_a_session_asks_for_each_gesture_in_each_round(tmp_path):
    gestures = [Known(label, 0, True, False) for label in "abc"]
    session, asked = SessionRecorder(gestures, TeachingSettings(), Preprocessing()), []
    with pytest.raises(TrajsigError, match="empty"):
        session.save(tmp_path)
    recording = Person(3).perform("8" * 7)
    last = recording.segments[-1]
    for sample in recording.trajectory.between(0, (last.start + last.end) / 2).samples():
        before = session.cue
        session.step(sample)
        if before.tone == "go" and session.cue.tone == "record":
            asked.append((sample.stamp, before.text.removeprefix("Go: ")))
    session.save(tmp_path)

    (saved,) = read_dataset(tmp_path)
    labels = [segment.label for segment in saved.segments]
    assert sorted(labels[:3]) == sorted(labels[3:]) == list("abc")
    for segment in saved.segments:
        assert segment.label in [label for at, label in asked if segment.start < at < segment.end]
    assert saved.trajectory.times[-1] < last.start + 0.1


def test_the_label_of_a_pose_begins_before_it_is_reached(tmp_path):
    session = SessionRecorder([Known("up", 0, True, True)], TeachingSettings(), Preprocessing())
    for stamp in np.arange(0, 4, 1 / 30):
        session.step(Sample(stamp, np.array([[0, 0, np.clip(stamp - 1, 0, 0.5)]])))
    assert session.cue.text == "Relax"
    session.save(tmp_path)
    ((segment,),) = (recording.segments for recording in read_dataset(tmp_path))
    assert 1 <= segment.start < 1.2 and segment.end > 2.4
