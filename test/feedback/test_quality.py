"""The live stage."""

import re
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from trajsig_ros.errors import TrajsigError
from trajsig_ros.feedback.comparison import Comparison, compare
from trajsig_ros.feedback.live.follower import Progress
from trajsig_ros.feedback.live.quality import Marked, Quality, QualitySettings
from trajsig_ros.feedback.reference import ReferenceSettings, build_reference
from trajsig_ros.io.archive import read_archive
from trajsig_ros.simulation.person import Person
from trajsig_ros.simulation.scenes import practice
from trajsig_ros.trajectory.stage import run_stage
from trajsig_ros.trajectory.types import Sample, Trajectory


def fed(stage, trajectory, kind):
    results = [result for sample in trajectory.samples() for result in stage.step(sample)]
    return [result for result in results if isinstance(result, kind)]


def curves(steps, *names):
    return (np.array([getattr(step, name) for step in steps]) for name in names)


@pytest.mark.parametrize("rate", [15, 1000])
@pytest.mark.parametrize("seconds", [2.5, 5, 10])
def test_progress_and_lead_at_every_sample(many, perform, rate, seconds):
    steps = fed(Quality(many), perform(20, rate, ((0, seconds), (0, 1))), Progress)
    stamps, progress, lead, deviation = curves(steps, "stamp", "progress", "lead", "deviation")
    assert np.diff(stamps) == pytest.approx(1 / rate) and stamps[0] < 0.1 * seconds
    share = np.minimum(stamps / seconds, 1)
    assert progress == pytest.approx(share, abs=0.07)
    assert lead == pytest.approx(5 * share - stamps, abs=0.35)
    assert deviation.max() < 1.2


def test_the_correction_points_back_to_the_path(perform):
    trial = perform()
    trial.positions[:, 0, 2] -= 0.08 * np.exp(-(((trial.times - 2.5) / 0.5) ** 2))
    steps = fed(Quality(build_reference([perform()])), trial, Progress)
    worst = max(steps, key=lambda step: step.deviation)
    assert worst.stamp == pytest.approx(2.5, abs=0.2) and worst.deviation > 2
    assert worst.corrections[0] == pytest.approx([0, 0, 0.08], abs=0.01)


@pytest.mark.parametrize(("ignore", "scale"), [("pose", 1), ("size", 1.6)])
def test_a_turned_trial_is_followed(perform, ignore, scale):
    trial, turn = perform(), Rotation.from_rotvec([1, 2, 0.5]).as_matrix()
    stage = Quality(build_reference([trial], ReferenceSettings(ignore=ignore)))
    steps = fed(stage, replace(trial, positions=scale * trial.positions @ turn), Progress)
    stamps, progress, deviation = curves(steps[100:], "stamp", "progress", "deviation")
    assert progress == pytest.approx(np.minimum(stamps / 5, 1), abs=0.07)
    assert np.median(deviation) < 1


def test_trials_are_found_and_the_way_back_is_not_one(reference, perform):
    clock = (0, 5, 7, 9, 11, 13, 15, 18), (0, 1, 1, 0, 0, 0.4, 0.4, 1)
    stream, stage = perform(clock=clock, rest=2), Quality(reference)
    stream.positions[30] += 0.3
    good, paused = fed(stage, stream, Comparison)
    assert good.advice == () and [each.kind for each in paused.advice] == ["pause"]
    assert good.score == pytest.approx(compare(reference, stream.between(-2, 7)).score, abs=0.01)
    assert (paused.advice[0].start, paused.advice[0].end) == pytest.approx((13, 15), abs=0.1)
    assert stage.ignored == 1


def test_a_trial_that_is_given_up_ends_after_the_longest_pause(one, perform):
    (comparison,) = fed(Quality(one), perform(clock=((0, 3), (0, 0.6)), rest=4), Comparison)
    (advice,) = comparison.advice
    assert re.fullmatch("You skipped the last (3[5-9]|4[0-2])% of the motion's time", advice.text)


def circle(seconds, laps=1, seed=0):
    times = np.arange(0, seconds * laps, 0.02)
    angle = 2 * np.pi * (times / seconds) - 0.7 * np.sin(2 * np.pi * times / seconds)
    xyz = 0.2 * np.column_stack([np.cos(angle), np.sin(angle), 0 * angle])
    return Trajectory.of_point(times, xyz + np.random.default_rng(seed).normal(0, 5e-4, xyz.shape))


def test_repetitions_without_a_rest_are_counted():
    reference = build_reference([circle(3, seed=seed) for seed in range(3)])
    results = list(run_stage(Quality(reference), circle(3, laps=5, seed=9).samples()))
    found = [each for each in results if isinstance(each, Comparison)]
    assert [each.times[-1] for each in found] == pytest.approx([3, 6, 9, 12, 15], abs=0.25)
    assert [each.advice for each in found] == [()] * 5
    late = [each for each in results if isinstance(each, Progress) and 7.4 < each.stamp < 7.6]
    assert [each.progress for each in late] == pytest.approx([0.5] * len(late), abs=0.08)


@pytest.mark.parametrize("seed", range(12))
def test_a_closed_motion_that_heads_back_on_its_way_is_one_trial(seed):
    eights, stream = practice(seed, 0.0)
    results = run_stage(Quality(build_reference(eights)), stream.trajectory.samples())
    found = [each for each in results if isinstance(each, Comparison)]
    spans = [(each.start, each.end) for each in stream.segments]
    assert np.array([each.times[[0, -1]] for each in found]) == pytest.approx(
        np.array(spans), abs=0.4
    )


def test_an_open_motion_is_counted_without_its_ways_back(many, perform):
    stream = perform(20, clock=((0, 5, 7, 12, 14, 19), (0, 1, 0, 1, 0, 1)), rest=2)
    found = fed(Quality(many), stream, Comparison)
    assert [each.times[0] for each in found] == pytest.approx([0, 7, 14], abs=0.3)
    assert [each.advice for each in found] == [()] * 3


def test_going_back_a_little_is_no_second_repetition(many, perform):
    stream = perform(clock=((0, 4.5, 5.5, 7), (0, 0.9, 0.7, 1)), rest=2)
    (comparison,) = fed(Quality(many), stream, Comparison)
    assert comparison.advice[0].kind == "extra"


def test_a_looping_bag_gives_the_same_again(many, perform):
    samples = list(perform(20, rest=2).samples())
    samples.insert(200, samples[150])
    stage = Quality(many)
    first, second = (r for s in samples * 2 for r in stage.step(s) if isinstance(r, Comparison))
    assert first.record(True) == second.record(True)
    assert (stage.order.dropped, stage.order.restarts) == (2, 1)


@pytest.mark.parametrize(("until", "kinds"), [(5.3, []), (3, ["tracking_lost"])])
def test_a_source_that_falls_silent_is_not_blamed_on_the_person(many, perform, until, kinds):
    stage = Quality(many)
    assert fed(stage, perform(20).between(-1, until), Comparison) == []
    assert stage.advance(until + 0.5) == []
    (comparison,) = stage.advance(until + 4)
    assert [each.kind for each in comparison.advice] == kinds
    assert stage.advance(until + 5) == stage.finish() == []


def test_what_is_left_of_a_motion_after_a_long_loss_is_no_trial(many, perform):
    trial = perform(20, clock=((0, 2, 7, 10), (0, 0.4, 0.5, 1)), rest=4)
    trial.positions[(trial.times > 2) & (trial.times < 7)] = np.nan
    (comparison,) = fed(Quality(many), trial, Comparison)
    assert [each.kind for each in comparison.advice] == ["tracking_lost"]


def test_progress_goes_on_while_tracking_is_lost(many, perform):
    trial = perform(20)
    trial.positions[(trial.times > 2) & (trial.times < 3.2)] = np.nan
    steps = fed(Quality(many), trial, Progress)
    stamps, progress, deviation = curves(steps, "stamp", "progress", "deviation")
    assert (np.isnan(deviation) == ((stamps > 2) & (stamps < 3.2))).all()
    assert progress[stamps > 3.7] == pytest.approx(
        np.minimum(stamps[stamps > 3.7] / 5, 1), abs=0.06
    )


def test_marked_trials_end_by_rest_by_duration_or_when_told(perform):
    stage, trial = Quality(None, QualitySettings(longest_pause=1.0)), perform(rest=3)
    assert fed(stage, trial, object) == stage.finish() == []
    for duration, length in (0, 7.15), (2, 2), (60, 11):
        stage.begin(duration)
        (marked,) = (r for r in run_stage(stage, trial.samples()) if isinstance(r, Marked))
        assert marked.trajectory.duration == pytest.approx(length, abs=0.15)
        raw = trial.between(*marked.trajectory.times[[0, -1]])
        assert (marked.trajectory.positions == raw.positions).all() and not marked.failure
    stage.begin()
    samples = list(trial.between(-1, 2).samples()) * 2
    assert [each.failure for each in run_stage(stage, samples)] == ["time jumped back"]


def test_a_sample_in_another_frame_is_refused_and_the_stage_goes_on(perform):
    trial = replace(perform(rest=2), frame="base")
    stage = Quality(build_reference([trial]))
    with pytest.raises(TrajsigError, match="frame 'camera'"):
        stage.step(Sample(-9.0, np.zeros((1, 3)), frame="camera"))
    assert len(fed(stage, trial, Comparison)) == 1


@pytest.mark.parametrize("activity", ["rest", "wandering", "marked"])
def test_a_day_leaves_memory_flat_and_gives_no_feedback(one, activity):
    """The first samples are at 30 Hz, and the later ones spread out to fill the day."""
    times = np.concatenate([np.arange(4000) / 30, np.linspace(140, 86_400, 3000)])
    beat = np.arange(len(times))[:, None] / 30
    xyz = (activity == "wandering") * 0.3 * np.sin(beat * [1.0, 1.7, 2.3])
    stage, sizes = Quality(one), []
    if activity == "marked":
        stage.begin()
    tracemalloc.start()
    for rows in np.split(np.arange(len(times)), 7):
        assert not fed(stage, Trajectory.of_point(times[rows], xyz[rows]), Comparison)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(sizes[2:]) < max(sizes[:2]) + 50_000


def test_real_demonstrations_are_found_whole_and_followed_to_the_end(data):
    for task in "PRESSING/1/", "WRITING/1/", "PUSHING/5/":
        group = [r.trajectory for r in read_archive(data / "motion/rail.npz") if task in r.name]
        reference = build_reference(group[1:])
        results = list(run_stage(Quality(reference), group[0].samples()))
        assert [type(result) for result in results[-2:]] == [Progress, Comparison]
        assert results[-2].progress > 0.7
        assert results[-1].score == pytest.approx(compare(reference, group[0]).score, abs=0.02)


@pytest.mark.parametrize("seed", [13, 17, 81])
def test_a_sway_just_after_a_trial_is_no_second_trial(seed):
    """These people sway out of the rest radius at the moment when their trial has ended."""
    reference = build_reference([Person(other).draw("2") for other in range(5)])
    person = Person(seed)
    drawn, rest = person.perform("2").trajectory.positions, person.rest(6).positions
    positions = np.concatenate([drawn, rest - rest[0] + drawn[-1]])
    stream = Trajectory(np.arange(len(positions)) / 30, positions)
    assert len(fed(Quality(reference), stream, Comparison)) == 1
