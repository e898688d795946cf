from types import SimpleNamespace as Fields

import numpy as np
import pytest

from trajsig_ros.tracking.skeleton import Skeletons, SkeletonSettings, SkeletonTracker


def skeletons(time, bodies):
    """`bodies` gives each id's distance. A joint's x is its number in hundredths."""
    header = Fields(stamp=Fields(sec=100, nanosec=round(time * 1e9)), frame_id="depth")
    markers = [
        Fields(
            header=header,
            id=100 * body + joint,
            action=0,
            pose=Fields(
                position=Fields(x=joint / 100, y=0, z=z), orientation=Fields(x=0, y=0, z=0, w=1)
            ),
        )
        for body, z in bodies.items()
        for joint in range(32)
    ]
    return Skeletons(markers, 900 + time)


def distances(tracker, scenes, start=0.0):
    samples = [tracker.step(skeletons(start + k / 2, bodies)) for k, bodies in enumerate(scenes)]
    return np.nan_to_num([sample.positions[0, 2] for (sample,) in samples]).tolist()


def test_joints_have_the_drivers_numbers():
    tracker = SkeletonTracker(SkeletonSettings(joints=("left_hand", "right_hand", "head")))
    (sample,) = tracker.step(skeletons(0.0, {3: 2.0}))
    assert sample.positions[:, 0].tolist() == [0.08, 0.15, 0.26]
    assert (sample.stamp, sample.frame, sample.orientations[0, 3]) == (100, "depth", 1)


def test_it_takes_the_nearest_and_stays_when_another_comes_nearer():
    scenes = [{1: 3.0, 2: 2.0}, {1: 1.0, 2: 2.1}, {1: 1.0}, {2: 2.2, 1: 1.0}]
    assert distances(SkeletonTracker(SkeletonSettings()), scenes) == [2.0, 2.1, 0, 2.2]


def test_a_new_id_in_the_same_place_is_the_same_person_but_a_neighbour_is_not():
    scenes = [{1: 2.0, 2: 2.2}, {2: 2.2}, {2: 2.2, 7: 2.05}]
    assert distances(SkeletonTracker(SkeletonSettings()), scenes) == [2.0, 0, 2.05]


@pytest.mark.parametrize(("locked", "last"), [(False, 3.0), (True, 0)])
def test_when_the_operator_has_left(locked, last):
    tracker = SkeletonTracker(SkeletonSettings(locked=locked))
    assert distances(tracker, [{1: 2.0, 2: 3.0}] + [{2: 3.0}] * 5) == [2.0, 0, 0, 0, 0, last]


def test_the_operator_can_be_chosen_and_locked_while_running():
    tracker = SkeletonTracker(SkeletonSettings(body=2))
    assert distances(tracker, [{1: 1.0}, {1: 1.0, 2: 3.0}]) == [0, 3.0]
    tracker.configure(SkeletonSettings(locked=True))
    assert distances(tracker, [{1: 1.0, 2: 3.0}], 1.0) == [3.0]
    tracker.configure(SkeletonSettings(body=1))
    assert distances(tracker, [{1: 1.0, 2: 3.0}], 2.0) == [1.0]


def test_an_empty_array_is_a_lost_sample_on_the_same_clock():
    tracker = SkeletonTracker(SkeletonSettings())
    assert tracker.step(skeletons(0.0, {})) == []
    tracker.step(skeletons(0.25, {1: 2.0}))
    (sample,) = tracker.step(skeletons(0.5, {}))
    assert sample.stamp == 100.5
    assert np.isnan(sample.positions).all()
