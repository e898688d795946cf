"""Faults of known place and size, put into a curve that takes 5 s at an even rate."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from trajsig_ros.errors import TrajsigError
from trajsig_ros.feedback.comparison import compare
from trajsig_ros.feedback.faults.advice import offset_words
from trajsig_ros.feedback.reference import ReferenceSettings, build_reference
from trajsig_ros.io.archive import read_archive
from trajsig_ros.simulation.scenes import practice
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.types import Trajectory


def moved(trial, offsets):
    return replace(trial, positions=trial.positions + np.reshape(offsets, (-1, 1, 3)))


def hump(trial, start, end):
    return np.sin(np.pi * np.clip((trial.times - start) / (end - start), 0, 1))[:, None] ** 2


def only(reference, trial, kind, start, end):
    found = compare(reference, trial).advice
    assert [each.kind for each in found] == [kind], found
    advice = found[0]
    assert (advice.start, advice.end) == pytest.approx((start, end), abs=0.45)
    return advice


@pytest.mark.parametrize("rate", [15, 50, 1000])
def test_a_good_trial_gets_no_advice_at_any_rate(reference, perform, rate):
    comparison = compare(reference, moved(perform(20, rate, rest=2), [3, -2, 1]))
    assert comparison.advice == ()
    assert comparison.score > 0.8
    assert comparison.progress[[0, -1]].tolist() == [0, 1]
    assert comparison.progress == pytest.approx(comparison.times / 5, abs=0.04)
    assert set(np.diff(comparison.warping_path, axis=0).ravel()) <= {0, 1}


def test_off_path_says_where_how_far_and_which_way(reference, perform):
    trial = perform()
    trial = moved(trial, hump(trial, 1.7, 3.3) * [0, 0, -0.09])
    advice = only(reference, trial, "off_path", 2, 3)
    assert advice.amount == pytest.approx(0.09, abs=0.015)
    assert advice.text.startswith("From ") and advice.text.endswith("cm too low")
    comparison = compare(reference, trial)
    assert comparison.times[comparison.deviation.argmax()] == pytest.approx(2.5, abs=0.2)


def test_a_robot_that_keeps_time_is_told_of_an_offset_along_the_path(one, perform):
    trial = perform()
    advice = only(one, moved(trial, hump(trial, 1.5, 3.5) * [0.08, 0, 0]), "off_path", 2, 3)
    assert advice.text.endswith("cm too far forward") and 0.07 < advice.amount < 0.085


def test_wobbling_is_the_wrong_shape(reference, perform):
    trial = perform()
    wobble = np.sqrt(hump(trial, 1.5, 3.5)) * np.sin(10 * trial.times[:, None]) * [0, 0, 0.07]
    only(reference, moved(trial, wobble), "shape", 1.7, 3.3)


@pytest.mark.parametrize(
    ("clock", "kind", "start", "end", "amount"),
    [
        (((0, 2.5), (0, 1)), "too_fast", 0, 2.5, 2),
        (((0, 9), (0, 1)), "too_slow", 0, 9, 1.8),
        (((0, 1.5, 2.3, 3.8), (0, 0.3, 0.7, 1)), "too_fast", 1.5, 2.3, 2.5),
        (((0, 1, 5.5, 8), (0, 0.2, 0.5, 1)), "too_slow", 1.2, 5.3, 3),
        (((0, 2, 3.5, 6.5), (0, 0.4, 0.4, 1)), "pause", 2, 3.5, 1.5),
        (((0, 2, 2.001, 4), (0, 0.4, 0.6, 1)), "skipped", 2, 2, 0.3),
        (((0, 3.5), (0, 0.7)), "skipped", 3.5, 4, 0.38),
        (((0, 3.5), (0.3, 1)), "skipped", -0.5, 0, 0.38),
        (((0, 3, 4, 7), (0, 0.6, 0.4, 1)), "extra", 2.5, 4.5, 0.6),
    ],
)
def test_faults_of_timing(reference, perform, clock, kind, start, end, amount):
    advice = only(reference, perform(clock=clock), kind, start, end)
    assert advice.amount == pytest.approx(amount, rel=0.25)


def test_a_loop_is_an_extra_part(reference, perform):
    trial = perform(clock=((0, 2, 3.5, 6.5), (0, 0.4, 0.4, 1)))
    angle = 2 * np.pi * np.clip((trial.times - 2) / 1.5, 0, 1)
    loop = 0.07 * np.column_stack([0 * angle, np.sin(angle), 1 - np.cos(angle)])
    only(reference, moved(trial, loop), "extra", 2, 3.5)


@pytest.mark.parametrize(("scale", "kind"), [(1.3, "too_large"), (0.7, "too_small")])
def test_size(reference, perform, scale, kind):
    trial = perform()
    advice = only(reference, replace(trial, positions=trial.positions * scale), kind, 0, 5)
    assert advice.amount == pytest.approx(scale, abs=0.04)
    assert "% too " in advice.text


@pytest.mark.parametrize("how", ["empty", "no rows", "frozen"])
@pytest.mark.parametrize("span", [(0.5, 2), (1.5, 3.5)])
def test_lost_tracking_is_not_blamed_on_the_person(reference, perform, how, span):
    trial = perform()
    lost = (trial.times > span[0]) & (trial.times < span[1])
    trial.positions[lost] = trial.positions[lost][0] if how == "frozen" else np.nan
    trial = trial.take(~lost) if how == "no rows" else trial
    only(reference, trial, "tracking_lost", *span)
    assert compare(reference, trial).score > 0.9


@pytest.mark.parametrize("span", [(-0.5, 1.5), (3.2, 5.5)])
def test_tracking_lost_at_either_end_is_no_skipped_part(reference, perform, span):
    trial = perform()
    trial.positions[(trial.times >= span[0]) & (trial.times <= span[1])] = np.nan
    only(reference, trial, "tracking_lost", *span)
    assert compare(reference, trial).score > 0.9


def test_a_spike_a_short_gap_and_a_late_stamp_change_nothing(reference, perform):
    trial = perform()
    trial.positions[80] += 0.5
    trial.positions[120:123] = np.inf
    trial.times[160] -= 0.3
    assert compare(reference, trial).advice == ()


def test_a_rate_that_drops_and_stamps_since_1970_change_nothing(reference, perform):
    trial = perform(rate=100)
    trial = trial.take((trial.times < 3) | (np.arange(len(trial)) % 20 == 0))
    assert compare(reference, replace(trial, times=trial.times + 1.8e9)).advice == ()


def test_a_part_left_out_with_the_rest_carried_on_from_there(reference, perform, arch):
    trial = perform(clock=((0, 1.5, 1.5001, 3.5), (0, 0.3, 0.6, 1)))
    trial.positions[trial.times > 1.50005] -= np.diff(arch(np.array([0.3, 0.6])), axis=0)
    assert only(reference, trial, "skipped", 1.5, 1.5).amount == pytest.approx(0.44, abs=0.05)


def test_many_short_losses_leave_room_for_other_advice(one, perform):
    trial = perform(clock=((0, 9), (0, 1)))
    trial.positions[trial.times % 1.5 > 1.2] = np.nan
    kinds = sorted(each.kind for each in compare(one, trial).advice)
    assert kinds == ["too_slow", "tracking_lost", "tracking_lost"]


def test_a_fault_is_found_in_ten_minutes_of_motion():
    times = np.arange(0, 600, 0.02)
    path = Trajectory.of_point(times, 0.3 * np.sin(times[:, None] * [0.5, 0.81, 1.13]))
    only(
        build_reference([path]),
        moved(path, hump(path, 300, 302) * [0, 0, 0.2]),
        "off_path",
        300.3,
        301.7,
    )


@pytest.mark.parametrize("rate", [30, 100])
def test_a_noisier_sensor_is_not_blamed_on_the_person(reference, perform, rate):
    assert compare(reference, perform(rate=rate, noise=0.008)).advice == ()


def test_a_set_tolerance_is_kept(perform):
    trial = moved(perform(), hump(perform(), 1.7, 3.3) * [0, 0, 0.015])
    assert compare(build_reference([perform()]), trial).advice == ()
    only(build_reference([perform()], ReferenceSettings(tolerance=0.008)), trial, "off_path", 2, 3)


def test_two_faults_are_both_told_the_worst_first(reference, perform):
    trial = perform(clock=((0, 1, 1.8, 5.8), (0, 0.2, 0.2, 1)))
    trial = moved(trial, hump(trial, 2.5, 4.1) * [0, 0, 0.3])
    assert [each.kind for each in compare(reference, trial).advice] == ["off_path", "pause"]


def test_the_score_keeps_ranking_bad_trials(reference, perform):
    trial = perform()
    heights = 0, 0.03, 0.1, 0.3, 1, 3
    scores = [
        compare(reference, moved(trial, hump(trial, 1, 4) * [0, 0, h])).score for h in heights
    ]
    assert (np.diff(scores) < 0).all() and scores[0] <= 1 and 0 < scores[-1] < 0.15


def test_the_score_is_calibrated_on_the_demonstrations(perform):
    def scores(spread, trial_spread):
        def vary(seed, by):
            return moved(perform(), by * (perform(seed).positions - perform().positions))

        reference = build_reference([vary(seed, spread) for seed in range(1, 9)])
        return np.median([compare(reference, vary(s, trial_spread)).score for s in range(20, 25)])

    assert 0.85 < scores(1, 1) < 0.97 and 0.85 < scores(4, 4) < 0.97
    assert scores(1, 4) < 0.75


def test_more_points_that_move_together_do_not_hide_a_fault(perform):
    def hand(trial):
        fingers = np.random.default_rng(0).normal(0, 0.03, (20, 3))
        return Trajectory(trial.times, trial.positions + fingers, tuple("abcdefghijklmnopqrst"))

    trial = moved(perform(9), hump(perform(), 1.7, 3.3) * [0, 0, 0.09])
    only(
        build_reference([hand(perform(seed)) for seed in range(1, 7)]),
        hand(trial),
        "off_path",
        2,
        3,
    )


@pytest.mark.parametrize("ignore", ["nothing", "position", "pose", "size"])
def test_exactly_what_is_ignored_does_not_matter(perform, ignore):
    turn = Rotation.from_rotvec([0.4, -1.0, 2.0]).as_matrix()
    changes = [lambda p: p, lambda p: p + 0.1, lambda p: p @ turn, lambda p: 2 * p @ turn + 1]
    allowed = ["nothing", "position", "pose", "size"].index(ignore)
    trials = [perform(seed) for seed in range(1, 6)]
    trials[2] = replace(trials[2], positions=changes[allowed](trials[2].positions))
    reference = build_reference(trials[:4], ReferenceSettings(ignore=ignore))
    plain = compare(reference, trials[4]).score
    for level, change in enumerate(changes):
        result = compare(reference, replace(trials[4], positions=change(trials[4].positions)))
        if level <= allowed:
            assert (result.score, result.advice) == (pytest.approx(plain, abs=0.02), ())
        else:
            assert result.score < plain - 0.2 and result.advice


def test_directions_are_in_the_trial_s_axes_when_the_pose_is_ignored(perform):
    reference = build_reference([perform()], ReferenceSettings(ignore="pose"))
    trial = moved(perform(), hump(perform(), 1.7, 3.3) * [0, 0, 0.1])
    upside_down = replace(trial, positions=trial.positions * [1, -1, -1])
    assert only(reference, upside_down, "off_path", 2, 3).text.endswith("cm too low")


@pytest.mark.parametrize(
    ("up", "offset", "words"),
    [
        ("+z", (0, 0.05, -0.06), "6 cm too low and 5 cm too far left"),
        ("-y", (0, 0.06, 0.01), "6 cm too low"),
        ("-y", (0.012, 0, 0), "12 mm too far right"),
        ("+y", (0, 0.06, 0), "6 cm too high"),
        ("+y", (0, 0, -1.5), "1.5 m too far along -z"),
        ("auto", (0, 0.05, -0.06), "6 cm too far along -z and 5 cm too far along +y"),
    ],
)
def test_words_follow_the_vertical_axis(up, offset, words):
    directions = Preprocessing(up=up).for_input(Trajectory.of_point([0.0], [offset]))
    assert offset_words(np.array(offset), directions) == words


def test_the_point_at_fault_is_named_and_the_origin_may_move(perform):
    def body(hand, walk):
        hip = walk * hand.times[:, None, None] * np.ones(3)
        points = np.concatenate([hand.positions, 0 * hip + 0.3, 0 * hip], axis=1) + hip
        return Trajectory(hand.times, points, ("right", "left", "hip"), frame="world")

    reference = build_reference([body(perform(), 0)], preprocessing=Preprocessing(origin="hip"))
    trial = body(perform(), 0.2)
    assert compare(reference, trial).advice == ()
    trial.positions[:, 1] += hump(trial, 1.5, 3.5) * [0, 0, 0.12]
    advice = only(reference, trial, "off_path", 2, 3)
    assert advice.point == "left" and "left was 12 cm too high" in advice.text


def test_a_trial_that_cannot_be_judged_says_why(perform):
    trial = replace(perform(), frame="base", names=("hand",))
    reference = build_reference([trial])
    two = Trajectory(trial.times, trial.positions.repeat(2, axis=1), ("foot", "head"))
    jitter = np.random.default_rng(0).normal(0, 0.005, trial.positions.shape)
    for bad, cause in [
        (replace(trial, frame="camera"), "in frame 'camera' but the reference is in 'base'"),
        (two, "no point named hand; the input has foot, head"),
        (trial.take(slice(0)), "empty"),
        (trial.take(slice(1)), "empty"),
        (replace(trial, positions=0 * jitter), "motionless"),
        (replace(trial, positions=jitter), "motionless"),
        (replace(trial, positions=np.nan * jitter), "never tracked"),
        (replace(trial, times=trial.times * 1000), "seconds, over the limit of 3600"),
    ]:
        with pytest.raises(TrajsigError, match=cause):
            compare(reference, bad)


@given(st.data())
def test_any_input_gives_finite_results_or_a_clear_error(data):
    def anything():
        random = np.random.default_rng(data.draw(st.integers(0, 1000)))
        count = data.draw(st.sampled_from([3, 4, 9, 60]))
        steps = random.normal(size=(count, 3)) * data.draw(st.sampled_from([0.01, 1, [1, 0, 0]]))
        xyz = steps.cumsum(axis=0) * data.draw(st.sampled_from([1, 30]))
        xyz[random.random(count) < data.draw(st.sampled_from([0, 0.5]))] = np.nan
        interval = data.draw(st.sampled_from([0.001, 0.03, 1]))
        return Trajectory.of_point(random.exponential(interval, count).cumsum(), xyz)

    ignore = data.draw(st.sampled_from(["nothing", "position", "pose", "size"]))
    try:
        known = [anything() for _ in range(data.draw(st.integers(1, 3)))]
        result = compare(build_reference(known, ReferenceSettings(ignore=ignore)), anything())
    except TrajsigError as error:
        assert any(cause in str(error) for cause in ("empty", "motionless", "never tracked"))
        return
    assert 0 <= result.score <= 1 and np.isfinite(result.distance)
    assert all(np.isfinite(a.amount) and a.start <= a.end for a in result.advice)


def test_real_correct_repetitions_score_above_incorrect_ones(data):
    recordings = [r for r in read_archive(data / "motion/uiprmd.npz") if "m07_s02" in r.name]
    good, bad = ([r.trajectory for r in recordings if r.correct == c] for c in (True, False))
    hands = Preprocessing(points=("left_hand", "right_hand"), origin="hip_center")
    reference = build_reference(good[:5], preprocessing=hands)
    good, bad = ([compare(reference, each).score for each in group] for group in (good[5:], bad))
    assert min(good) > max(bad)


@pytest.mark.parametrize(("shares", "when"), [((0, 0.65), 3.25), ((0.35, 1), 0)])
def test_a_part_of_the_motion_is_not_stretched_to_the_whole_when_size_is_ignored(
    perform, shares, when
):
    reference = build_reference([perform()], settings=ReferenceSettings(ignore="size"))
    part = perform(clock=((0, 3.25), shares), rest=0)
    turn = Rotation.from_euler("xyz", [40, -70, 110], degrees=True).as_matrix()
    only(reference, replace(part, positions=1.6 * part.positions @ turn), "skipped", when, when)


@pytest.mark.parametrize("ignore", ["position", "nothing"])
def test_leaving_the_path_half_way_for_good_is_told(perform, ignore):
    reference = build_reference([perform()], settings=ReferenceSettings(ignore=ignore))
    trial = perform()
    trial = moved(trial, np.outer(np.clip(trial.times - 2, 0, 1), [0, 0, 0.16]))
    advice = only(reference, trial, "off_path", 2.3, 5)
    assert advice.text.endswith("too high") and advice.amount == pytest.approx(0.16, abs=0.02)


def test_breaking_off_a_straight_motion_is_not_making_it_small():
    times = np.linspace(0, 3, 150)
    reach = np.outer(1 - np.cos(np.pi * times / 3), [0.25, 0, 0])
    reference = build_reference([Trajectory.of_point(times, reach)])
    only(reference, Trajectory.of_point(times[:75], reach[:75]), "skipped", 1.5, 1.5)
    only(reference, Trajectory.of_point(times, reach / 2), "too_small", 0, 3)


def test_noise_in_the_rests_does_not_turn_an_omission_into_a_small_motion():
    times = np.linspace(0, 3, 240)
    share = np.polyval([6, -15, 10, 0, 0, 0], times / 3)
    bow = np.column_stack([0.5 * share, 0.2 * np.sin(np.pi * share), 0.1 * share**2])
    reference = build_reference([Trajectory.of_point(times, bow)])
    short = np.vstack([bow[:104], bow[136:] - bow[136] + bow[104]])
    for seed in range(20):
        noisy = short + np.random.default_rng(seed).normal(0, 0.002, short.shape)
        only(reference, Trajectory.of_point(times[: len(short)], noisy), "skipped", 1.3, 1.3)


def test_a_late_start_on_a_straight_stretch_is_skipped_not_off_path():
    times = np.linspace(0, 4, 200)
    share = (1 - np.cos(np.pi * times / 4)) / 2
    hook = np.column_stack([0.6 * share, 1.5 * (share - 0.6).clip(0) ** 2, 0 * share])
    reference = build_reference([Trajectory.of_point(times, hook)])
    only(reference, Trajectory.of_point(times[65:], hook[65:]), "skipped", 1.3, 1.3)


def test_a_start_that_strays_is_told_at_the_start_and_to_its_own_side():
    demonstrations, stream = practice(20, 0.0)
    good, flawed = (stream.trajectory.between(each.start, each.end) for each in stream.segments)
    reference = build_reference(demonstrations, preprocessing=Preprocessing(up="-y"))
    first = min(compare(reference, flawed).advice, key=lambda each: each.start)
    # It sets off from where the good trial ended. In the camera's frame y points down.
    assert flawed.positions[0, 0, 1] < good.positions[0, 0, 1] - 0.02
    assert first.kind == "off_path" and "too high" in first.text
    assert first.end < flawed.times[0] + 0.15 * flawed.duration
