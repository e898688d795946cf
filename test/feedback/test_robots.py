"""A simulated pour: carry a cup for 3 s, tilt it by 100° in place for 2 s, then open a gripper."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from trajsig_ros.feedback.comparison import Comparison, compare
from trajsig_ros.feedback.live.follower import Progress
from trajsig_ros.feedback.live.quality import Marked, Quality
from trajsig_ros.feedback.live.session import Outcome, Session
from trajsig_ros.feedback.reference import Reference, ReferenceSettings, build_reference
from trajsig_ros.feedback.scene import Scene
from trajsig_ros.plots.feedback import plot_comparison
from trajsig_ros.simulation.pour import pour as simulated_pour
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.stage import run_stage
from trajsig_ros.trajectory.types import Trajectory

WORKCELL = Preprocessing(origin="frame")
TIMES = np.arange(-1, 10.5, 0.02)
BOWL, UP = np.array([0.5, 0.3, 0.1]), np.array([0, 0, 1.0])


def ease(start, end):
    return np.sin(np.pi / 2 * np.clip((TIMES - start) / (end - start), 0, 1))[:, None] ** 2


def pour(seed, tilt=100.0, opens=5.2, start=(0, 0, 0), end=BOWL, bowl=None):
    random, share = np.random.default_rng(seed), ease(0, 3)
    arc = np.sin(np.pi * share) * random.normal([0, 0, 0.15], 0.008)
    xyz = start + share * (end - np.array(start)) + arc + random.normal(0, 1e-4, arc.shape)
    angles = np.radians(tilt + random.normal(0, 2)) * ease(3, 5) * [0, 1, 0]
    width = 0.08 * ease(*(opens + random.normal(0, 0.03) + np.array([0, 0.4])))
    quaternions = Rotation.from_rotvec(angles).as_quat()[:, None]
    tool = Trajectory(
        TIMES, xyz[:, None], ("tool",), quaternions, "base", None, width, ("gripper",)
    )
    if bowl is None:
        return tool
    positions = np.stack([xyz, 0 * xyz + bowl], axis=1)
    return replace(
        tool, positions=positions, names=("tool", "bowl"), orientations=quaternions.repeat(2, 1)
    )


def kinds(reference, trial):
    return [each.kind for each in compare(reference, trial).advice]


@pytest.fixture(scope="module")
def task():
    return build_reference([pour(seed) for seed in range(6)], preprocessing=WORKCELL)


@pytest.fixture(scope="module")
def anywhere():
    random, demonstrations = np.random.default_rng(0), []
    for seed in range(8):
        start, bowl = random.uniform(-0.12, 0.12, (2, 3)) + np.outer([0, 1], BOWL)
        demonstrations.append(pour(seed, start=start, end=bowl + 0.1 * UP, bowl=bowl))
    return build_reference(demonstrations, ReferenceSettings(goal="bowl"), WORKCELL)


def test_good_pours_get_no_advice(task):
    assert [kinds(task, pour(seed)) for seed in range(10, 20)] == [[]] * 10


@pytest.mark.parametrize(("tilt", "word"), [(0, "further"), (60, "further"), (140, "less")])
def test_a_wrong_tilt_in_place_is_told(task, tilt, word):
    (advice,) = compare(task, pour(10, tilt=tilt)).advice
    assert (advice.kind, advice.unit) == ("orientation", "rad")
    assert np.degrees(advice.amount) == pytest.approx(abs(tilt - 100), abs=6)
    assert "tilt" in advice.text and advice.text.endswith(word)


def test_a_short_tilt_leaves_the_path_in_its_band_and_lowers_the_score():
    shown = [simulated_pour(seed) for seed in range(8)]
    reference = build_reference(shown, ReferenceSettings(goal="end"), WORKCELL)
    comparison = compare(reference, simulated_pour(8, 55))
    assert comparison.deviation_of("point").max() < 1 and comparison.score < 0.5


def test_a_gripper_that_opens_early_is_told(task):
    advice = compare(task, pour(10, opens=4.0)).advice[0]
    assert (advice.kind, advice.point) == ("channel", "gripper") and "too early" in advice.text
    assert advice.amount == pytest.approx(1.2, abs=0.3)


@pytest.mark.parametrize("seed", range(10, 14))
def test_a_gripper_that_opens_late_while_the_arm_waits_is_no_pause(task, seed):
    (advice,) = compare(task, pour(seed, opens=6.7)).advice
    assert (advice.kind, advice.point) == ("channel", "gripper") and "too late" in advice.text
    assert advice.amount == pytest.approx(1.5, abs=0.3)


def test_a_goal_on_which_all_agree_is_missed_by_two_centimetres(task):
    (advice,) = compare(task, pour(10, end=BOWL + 0.02 * UP)).advice
    assert advice.kind == "goal_missed" and advice.text.endswith("too high")
    assert advice.amount == pytest.approx(0.02, abs=0.002)


def test_tremor_is_jerky(task):
    trial = pour(10)
    trial.positions[:, 0, 0] += 0.005 * np.sin(44 * TIMES) * ((TIMES > 0) & (TIMES < 5))
    assert kinds(task, trial) == ["jerky"]


def test_backwards_and_another_task_replace_all_other_advice(task, perform):
    assert kinds(task, replace(pour(10).take(slice(None, None, -1)), times=TIMES)) == ["backwards"]
    other = replace(perform(), frame="base")
    assert kinds(task, replace(other, positions=other.positions * [1, -2, -2])) == [
        "different_task"
    ]


def test_a_few_backwards_demonstrations_are_no_variant(caplog):
    ways = [pour(seed) for seed in range(7)]
    ways[5:] = [replace(each.take(slice(None, None, -1)), times=TIMES) for each in ways[5:]]
    reference = build_reference(ways, preprocessing=WORKCELL)
    assert [each.members.tolist() for each in reference.variants] == [[0, 1, 2, 3, 4]]
    assert "demonstration 7 goes backwards" in caplog.text


def test_a_trial_is_judged_by_its_own_start_and_object(anywhere, tmp_path):
    anywhere.save(tmp_path / "task")
    reference, bowl = Reference.load(tmp_path / "task"), np.array([0.6, 0.2, 0.15])
    good = pour(10, start=(-0.1, 0.1, 0), end=bowl + 0.1 * UP, bowl=bowl)
    assert kinds(reference, good) == []
    assert "goal_missed" in kinds(reference, pour(10, end=BOWL + 0.1 * UP, bowl=bowl))
    *steps, comparison = run_stage(Quality(reference), good.samples())
    assert comparison.advice == () and np.median([each.deviation for each in steps]) < 1
    assert np.abs([each.corrections for each in steps]).max() < 0.04


def test_the_live_stage_waits_for_the_tilt_and_says_how_to_turn(task):
    stage = Quality(None)
    stage.begin()
    (marked,) = (each for each in run_stage(stage, pour(10).samples()) if isinstance(each, Marked))
    assert marked.trajectory.times[-1] > 5.6
    steps = [
        r for r in run_stage(Quality(task), pour(10, tilt=140).samples()) if isinstance(r, Progress)
    ]
    assert np.degrees(steps[-1].turns[0]) == pytest.approx([0, -40, 0], abs=6)
    assert steps[-1].deviation > 1 and steps[-1].changes == pytest.approx([0], abs=0.005)


def joints(seed, bend=1.0):
    share, random = ease(0, 4), np.random.default_rng(seed)
    angles = np.hstack([1.5 * share, bend * np.sin(np.pi * share), 0.5 * share**2])
    angles += np.sin(np.pi * share) * random.normal(0, 0.02, 3)
    return Trajectory(
        TIMES, np.empty((len(TIMES), 0, 3)), (), channels=angles, channel_names=("a", "b", "c")
    )


def test_channels_alone_are_judged_followed_and_drawn():
    reference = build_reference([joints(seed) for seed in range(5)])
    assert kinds(reference, joints(9)) == []
    *_, comparison = run_stage(Quality(reference), joints(9, bend=1.5).samples())
    assert (comparison.advice[0].kind, comparison.advice[0].point) == ("channel", "b")
    assert comparison.advice[0].amount == pytest.approx(0.5, abs=0.1)
    assert {"a", "b", "c"} < {
        each.get_ylabel() for each in plot_comparison(reference, comparison).axes
    }


def test_the_picture_shows_orientation_channel_and_speed(task):
    comparison = compare(task, pour(10, tilt=60))
    panels = {each.get_ylabel(): each for each in plot_comparison(task, comparison).axes}
    due, got = (line.get_ydata()[-1] for line in panels["tool turned (°)"].lines)
    assert (due, got) == pytest.approx((100, 60), abs=6) and {"gripper", "speed (m/s)"} < set(
        panels
    )
    (foot, tip), scene = (
        Scene.of(task.variants[0]).mean_axes[-1],
        Scene.of(task.variants[0], comparison),
    )
    assert (tip - foot) / np.linalg.norm(tip - foot) == pytest.approx([0.98, 0, -0.17], abs=0.05)
    assert scene.trial_axes.shape == scene.mean_axes.shape


def test_two_writers_of_one_reference_lose_nothing(task, tmp_path):
    task.without(task.demonstrations[-1]).save(file := tmp_path / "task")
    session = Session(file)
    Reference.load(file).extended(pour(6), "sixth").extended(pour(7), "seventh").save(file)
    session.begin(demonstration=True)
    events = [event for sample in pour(8).samples() for event in session.step(sample)]
    assert [type(each) for each in events[-2:]] == [Comparison, Outcome] and events[-1].success
    assert len(Reference.load(file).names) == 8
    Reference.load(file).extended(pour(9), "ninth").save(file)
    session.forget_last()
    assert Reference.load(file).names[-3:] == ["sixth", "seventh", "ninth"]


def test_a_point_that_is_hardly_ever_tracked_is_left_out():
    trial = pour(0, bowl=BOWL)
    trial.positions[20:, 1] = np.nan
    assert build_reference([trial]).points == ("tool",)
