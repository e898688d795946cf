import gc
import tracemalloc

import numpy as np
import pytest

from trajsig_ros.descriptors.derivatives import fit_locally
from trajsig_ros.descriptors.lrfb import lrfb
from trajsig_ros.descriptors.stage import Describer, Description, DescriptorSettings
from trajsig_ros.trajectory.cleaning import clean
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.stage import run_stage
from trajsig_ros.trajectory.types import Sample, Trajectory


def two_helices(rate, seconds=3.0, noise=0.0):
    random = np.random.default_rng(0)
    count = int(rate * seconds)
    times = 100 + (np.arange(count) + random.uniform(-0.3, 0.3, count)) / rate
    right = np.column_stack([0.1 * np.cos(3 * times), 0.1 * np.sin(3 * times), 0.09 * times])
    positions = np.stack([right, right * [2, 2, -2]], axis=1)
    return Trajectory(times, positions + noise * random.normal(size=positions.shape), ("a", "b"))


def streamed(samples, stage=None):
    results = list(run_stage(stage or Describer(), samples))
    smoothed = Trajectory.from_samples(one for one in results if isinstance(one, Sample))
    return smoothed, [one for one in results if isinstance(one, Description)]


@pytest.mark.parametrize(
    ("rate", "smoothing", "horizon"),
    [
        (10, "moving-average", 0.3),
        (30, "moving-average", 0.3),
        (30, "none", 0.0),
        (60, "wavelet", 0.2),
        (400, "moving-average", 0.15),
    ],
)
def test_stream_equals_batch_through_gaps_and_spikes(rate, smoothing, horizon):
    raw = two_helices(rate, 8.0 if rate < 100 else 2.0, noise=3e-4)
    raw.positions[20:23, 0] = raw.positions[22:24, 1] = raw.positions[61] = np.nan
    raw.positions[50, 1] += 3.0
    settings = DescriptorSettings(horizon=horizon, view_invariant=rate == 60)
    preprocessing = Preprocessing(smoothing=smoothing)
    smoothed, descriptions = streamed(raw.samples(), Describer(settings, preprocessing))
    batch = preprocessing.apply(raw)
    assert smoothed.times.tolist() == [one.stamp for one in descriptions] == raw.times.tolist()
    np.testing.assert_allclose(smoothed.positions, batch.positions, atol=1e-9, rtol=0)
    for point in range(2):
        fits = fit_locally(raw.times, clean(raw).positions[:, point], horizon=horizon)
        frames = lrfb(
            raw.times, batch.positions[:, point], rate == 60, cell=settings.cell, horizon=horizon
        )
        found = [[*d.signature[point], d.speed[point], *d.lrfb[point]] for d in descriptions]
        np.testing.assert_allclose(found, np.hstack([fits, frames]), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("rate", [30, 500])
def test_values_are_right_and_come_within_the_stated_lag(rate):
    stage, lags = Describer(), {Sample: [], Description: []}
    for sample in two_helices(rate, 2.0).samples():
        for result in stage.step(sample):
            lags[type(result)].append(sample.stamp - result.stamp)
            if isinstance(result, Description):
                expected = np.array([[0.1, 0.03], [0.05, -0.015]]) / 0.0109
                np.testing.assert_allclose(result.signature[:, [0, 2]], expected, rtol=0.01)
    slack = 0.03 + 4.6 / rate
    assert max(lags[Sample]) < stage.smoothing_lag + slack
    assert max(lags[Description]) < stage.smoothing_lag + 0.3 + slack + 1 / rate


def test_a_noisy_slow_source_is_not_taken_for_rest():
    _, descriptions = streamed(two_helices(30, 6.0, noise=0.01).samples())
    assert np.mean([one.speed[0] > 0 for one in descriptions]) > 0.9


def test_a_long_gap_is_not_bridged_and_the_other_point_goes_on():
    raw = two_helices(30, 4.0)
    raw.positions[40:80, 1] = np.nan
    smoothed, descriptions = streamed(raw.samples())
    np.testing.assert_array_equal(np.isnan(smoothed.positions), np.isnan(raw.positions))
    lost = [np.isnan(one.signature).any(axis=1) for one in descriptions]
    np.testing.assert_array_equal(lost, np.isnan(raw.positions[:, :, 0]))


def test_silence_brings_out_the_rest():
    stage, raw = Describer(), two_helices(30, 1.0)
    early = [result for sample in raw.samples() for result in stage.step(sample)]
    assert stage.advance(raw.times[-1] + 0.1) == []
    assert len(early) + len(stage.advance(raw.times[-1] + 0.6)) == 2 * len(raw)


def test_a_looping_bag_repeats_and_late_stamps_are_dropped():
    samples = list(two_helices(30, 2.0).samples())
    _, twice = streamed([*samples[:30], samples[28], *samples[30:], *samples])
    assert len(twice) == 2 * len(samples)
    values = np.array([np.hstack([one.signature, one.lrfb]) for one in twice])
    np.testing.assert_array_equal(*np.split(values, 2))


@pytest.mark.parametrize("count", [1, 2, 5, 40])
def test_short_and_resting_streams_are_finite(count):
    stage = Describer(preprocessing=Preprocessing(origin="hip"))
    stage.warm_up()
    samples = (Sample(i / 30, np.eye(3)[:2], ("hand", "hip")) for i in range(count))
    smoothed, descriptions = streamed(samples, stage)
    np.testing.assert_allclose(smoothed.positions, np.tile([1, -1, 0], (count, 1, 1)))
    rest = [[0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0]] * count
    assert [[*one.signature[0], *one.speed, *one.lrfb[0]] for one in descriptions] == rest


def test_memory_stays_flat():
    stage, samples = Describer(), list(two_helices(30, 60.0).samples())
    stage.warm_up()
    tracemalloc.start()
    held = []
    for part in (samples[:120], samples[120:]):
        for sample in part:
            stage.step(sample)
        gc.collect()  # This also empties the interpreter's lists of spare objects.
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[1] - held[0] < 50_000  # Keeping the positions alone would take 80,000.
