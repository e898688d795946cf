"""What is turned down and why, and people as they are."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from trajsig_ros import Preprocessing, Recognizer, RecognizerSettings, TrajsigError, replay, train
from trajsig_ros.cli.main import main
from trajsig_ros.io.tables import write_csv
from trajsig_ros.recognition.training import TrainingSettings
from trajsig_ros.simulation.person import Person
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.types import Trajectory

NAMES = ("left_hand", "right_hand", "left_shoulder", "right_shoulder", "hip_center")
STANDING = np.array([[0, 0.25, -0.1], [0, -0.25, -0.1], [0, 0.2, 0.5], [0, -0.2, 0.5], [0, 0, 0]])


def arm(kind, seconds=None):
    """How the right hand moves from rest and back, at 30 Hz."""
    seconds = seconds or {"flick": 0.5, "push": 1.5, "circle": 5.0, "wave": 3.0}.get(kind, 2.0)
    t = np.linspace(0, seconds, round(30 * seconds))[:, None]
    u = t / seconds
    arch, raised = np.sin(np.pi * u) ** 2, (np.minimum(t, seconds - t) / 0.5).clip(0, 1)
    return {
        "rest": 0 * u * (0, 0, 0),
        "flick": arch * (0, -0.45, 0.2),
        "push": arch * (0.6, 0, 0.4),
        "circle": arch * (0.2, 0, 0.9) + np.sin(2 * np.pi * u) * (0, 0.4, 0),
        "wave": raised * ((0.1, -0.1, 0.75) + np.sin(4 * np.pi * t) * (0, 0.15, 0)),
        "back": arch * (-0.5, 0.3, 0.1),
    }[kind]


def body(*moves, seed=0):
    path = np.concatenate(moves)
    random = np.random.default_rng(seed)
    positions = random.normal(STANDING, 0.002, (len(path), 5, 3))
    positions[:, 1] += path * random.uniform(0.93, 1.07)
    return Trajectory(np.arange(len(path)) / 30, positions, NAMES)


def session(*kinds):
    moves = [arm(*np.array(kind, object).ravel()) for kind in kinds]
    return body(arm("rest"), *(part for move in moves for part in (move, arm("rest"))), seed=9)


def taught(kinds, **settings):
    examples = [
        Recording.of_gesture(kind, body(arm(kind), seed=seed), kind)
        for kind in kinds
        for seed in range(3)
    ]
    return train(examples, TrainingSettings(**settings), Preprocessing(NAMES[:2], "hip_center"))


def events(model, stream):
    return [event.label for event in replay(Recognizer(model), stream.samples())]


@pytest.fixture(scope="module")
def arms():
    return taught(("flick", "push", "circle", "wave"))


def test_short_long_and_repeated_gestures_each_give_one_event(arms):
    stream = session("flick", "circle", "wave", ("wave", 7.0), ("push", 1.0), ("push", 2.4))
    assert events(arms, stream) == ["flick", "circle", "wave", "wave", "push", "push"]


def test_an_untaught_motion_is_quiet(arms):
    assert events(arms, session("back", "push")) == ["push"]


@pytest.mark.parametrize("left", ["swings", "holds a cup", "is lost"])
def test_an_idle_arm_may_do_as_it_likes(arms, left):
    stream = session("push", "circle")
    swing = np.outer(np.sin(6 * stream.times), (0.2, 0, 0.03))
    stream.positions[:, 0] += {"swings": swing, "holds a cup": (0.25, 0, 0.3)}.get(left, np.nan)
    assert events(arms, stream) == ["push", "circle"]


def test_both_arms_together_are_not_the_gesture_of_one(arms):
    stream = session("push")
    stream.positions[:, 0] = stream.positions[:, 1] * (1, -1, 1)
    recognizer = Recognizer(arms)
    assert list(replay(recognizer, stream.samples())) == []
    assert ("push", "joined") in [(one.label, one.reason) for one in recognizer.rejections]


@pytest.mark.parametrize("other", ["is held up", "shakes"])
def test_the_other_arm_counts_if_nothing_else_tells_two_gestures_apart(other):
    def shifted(motion):
        positions, wave = motion.positions.copy(), np.sin(16 * motion.times)
        positions[:, 0, 2] += (
            0.7 if other == "is held up" else 0.2 * wave * (positions[:, 1, 0] > 0.02)
        )
        return replace(motion, positions=positions)

    pushes = [body(arm("push"), seed=seed) for seed in range(3)]
    examples = [Recording.of_gesture("", one, "push") for one in pushes]
    examples += [Recording.of_gesture("", shifted(one), "shifted") for one in pushes]
    model = train(examples, None, Preprocessing(NAMES[:2], "hip_center"))
    assert events(model, session("push")) == ["push"]
    assert events(model, shifted(session("push"))) == ["shifted"]


def test_a_person_may_turn_and_walk(arms):
    stream = session("flick", "push")
    turns = Rotation.from_rotvec(np.outer(0.8 + 0.3 * stream.times, (0, 0, 1))).as_matrix()
    walked = stream.positions @ turns + np.outer(stream.times, (0.8, 0, 0))[:, None]
    assert events(arms, replace(stream, positions=walked)) == ["flick", "push"]


def test_the_other_hand_counts_only_if_either_may(arms):
    stream = session("push", "flick")
    mirrored = replace(stream, positions=stream.positions[:, [1, 0, 3, 2, 4]] * (1, -1, 1))
    either = taught(("flick", "push"), either_hand=True)
    assert events(arms, mirrored) == []
    assert events(either, mirrored) == events(either, stream) == ["push", "flick"]
    assert either.example_counts == (3, 3)


def test_the_sides_change_places_also_in_names_with_capitals():
    def renamed(motion):
        return replace(motion, names=("HandLeft", "HandRight", *NAMES[2:]))

    examples = [
        Recording.of_gesture("flick", renamed(body(arm("flick"), seed=seed)), "flick")
        for seed in range(3)
    ]
    chosen = Preprocessing(("HandLeft", "HandRight"), "hip_center")
    model = train(examples, TrainingSettings(either_hand=True), chosen)
    stream = renamed(session("flick"))
    mirrored = replace(stream, positions=stream.positions[:, [1, 0, 3, 2, 4]] * (1, -1, 1))
    assert events(model, mirrored) == ["flick"]


def test_replay_says_why_a_candidate_was_turned_down(drawn, tmp_path, capsys):
    unwanted = [Recording.of_gesture(e.name, e.trajectory, "none") for e in drawn("66", range(3))]
    train(drawn("00", range(3)) + unwanted).save(tmp_path / "m")
    shown = Person(7).perform("60")
    write_csv(tmp_path / "s.csv", shown.trajectory)
    assert (
        main(["replay", str(tmp_path / "m"), str(tmp_path / "s.csv"), "--reasons", "--json"]) == 0
    )
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    six = next(line for line in lines if line.get("reason") == "none")
    assert six["label"] == "0" and six["score"] < six["threshold"] == 0.5
    assert shown.segments[0].start < six["end"] < shown.segments[0].end + 0.5
    assert [line["label"] for line in lines if "rejected" not in line] == ["0"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (np.eye(3), ""),
        (1000 * np.eye(3), "the input's motions are far larger"),
        (np.eye(3) / 1000, "the model's motions are far larger"),
        (
            np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]]).T @ np.diag([-1, 1, -1]),
            "only when turned",
        ),
    ],
)
def test_other_units_and_axes_are_reported(model, change, words, caplog):
    stream, recognizer = Person(21).perform("234578").trajectory, Recognizer(model)
    list(replay(recognizer, replace(stream, positions=stream.positions @ change).samples()))
    assert bool(recognizer.problems) == bool(caplog.text) == bool(words)
    assert words in caplog.text and words in recognizer.problems.get("mismatch", "")


def test_a_jump_to_zero_is_a_lost_point(model):
    stream = Person(21).perform("258").trajectory
    stream.positions[np.arange(len(stream)) % 25 < 3] = 0
    assert events(model, stream) == list("258")


def test_settings_are_kept_as_given_or_refused(drawn):
    given = Preprocessing(smoothing_window=0.1, max_gap=1.0)
    model = train(drawn("25", [1]), preprocessing=given)
    assert model.preprocessing.window == 0.1
    with pytest.raises(TrajsigError, match=r"max_gap .* is above max_delay"):
        Recognizer(model)
    assert Recognizer(model, RecognizerSettings(max_delay=1.5)).scores == {"2": 0, "5": 0}


def test_training_names_gestures_that_are_alike_or_like_everyday_motion():
    def examples(label, kind, seeds):
        return [Recording.of_gesture(label, body(arm(kind), seed=s), label) for s in seeds]

    recordings = [*examples("push", "push", (0, 1, 2)), *examples("shove", "push", (3, 4, 5))]
    recordings += [*examples("flick", "flick", (0, 1, 2)), *examples("wave", "wave", (0, 1, 2))]
    recordings.append(Recording.of_gesture("chores", session("back", "flick"), "none"))
    text = "\n".join(train(recordings, None, Preprocessing(NAMES[:2], "hip_center")).warnings)
    assert "'push' and 'shove' are" in text and "'flick' is like" in text and "'wave'" not in text
