from dataclasses import replace

import numpy as np
import pytest

from trajsig_ros.recognition.teaching.recorder import ExampleRecorder, TeachingSettings
from trajsig_ros.simulation.person import Person
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.stage import run_stage
from trajsig_ros.trajectory.types import Trajectory


def recorded(trajectory, **options):
    recorder = ExampleRecorder(TeachingSettings(), Preprocessing(), **options)
    return list(run_stage(recorder, trajectory.samples()))


def swipes(rate=30.0, noise=0.0):
    """Three swipes to the right, from 2 to 3 s in each 5 s, each with its way back."""
    times = np.arange(0, 15, 1 / rate)
    x = np.interp(times % 5, [2, 3, 3.8, 4.6], [0, 0.4, 0.4, 0])
    jitter = np.random.default_rng(0).normal(0, noise, (len(times), 3))
    return Trajectory.of_point(times, np.outer(x, [1, 0, 0]) + jitter)


@pytest.mark.parametrize(("rate", "noise"), [(10, 0), (30, 0.005), (200, 0.002)])
def test_each_motion_is_an_example_and_the_way_back_is_not(rate, noise):
    spans = [example.times[[0, -1]] for example in recorded(swipes(rate, noise))]
    np.testing.assert_allclose(spans, [[2, 3], [7, 8], [12, 13]], atol=0.35)


def test_spikes_and_dropouts_neither_start_nor_split_an_example():
    stream = swipes()
    stream.positions[:] += 0.5
    stream.positions[[40, 195]] += 1.0
    stream.positions[72:78] = np.nan
    assert [round(example.times[0]) for example in recorded(stream)] == [2, 7, 12]


def test_a_hand_that_leaves_the_view_ends_its_example():
    stream = swipes().between(0, 6)
    lost = replace(
        stream, positions=np.where(stream.times[:, None, None] > 3, np.nan, stream.positions)
    )
    recorder = ExampleRecorder(TeachingSettings(), Preprocessing())
    (example,) = [found for sample in lost.samples() for found in recorder.step(sample)]
    assert np.ptp(example.positions[:, 0, 0]) > 0.38


def test_rest_is_no_example_unless_it_is_background():
    rest = Person().rest(10.5)
    assert recorded(rest) == []
    assert recorded(rest, background=True)[0].duration == pytest.approx(10, abs=0.1)
