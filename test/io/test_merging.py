import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.merging import SampleMerger
from trajsig_ros.trajectory.stage import run_stage
from trajsig_ros.trajectory.types import Sample, Trajectory


def item(source, stamp, x=0.0, frame=""):
    return source, Sample(stamp, np.array([[x, 0, 0]]), ("ab"[source],), frame=frame)


@given(st.lists(st.tuples(st.integers(0, 1), st.floats(0, 2)), min_size=1, max_size=40))
def test_every_sample_is_used_once_whatever_the_stamps(arrivals):
    items = [item(source, stamp, index) for index, (source, stamp) in enumerate(arrivals)]
    xs = Trajectory.from_samples(run_stage(SampleMerger(2, "ab"), items)).positions[..., 0]
    assert sorted(xs[np.isfinite(xs)]) == list(range(len(arrivals)))


def test_a_topic_that_arrives_later_is_still_paired_by_stamp():
    items = [item(0, i / 30, i) for i in range(4)] + [item(1, i / 30, i) for i in range(4)]
    merged = Trajectory.from_samples(run_stage(SampleMerger(2, "ab"), items))
    assert merged.positions[..., 0].tolist() == [[i, i] for i in range(4)]


def test_a_silent_topic_holds_nothing_up():
    merger = SampleMerger(2, "ab")
    assert merger.step(item(0, 1.0)) == []
    (sample,) = merger.advance(1.3)
    assert sample.names == ("a", "b") and np.isnan(sample.positions[1]).all()


def test_points_in_different_frames_are_not_mixed():
    with pytest.raises(TrajsigError, match="different frames"):
        list(run_stage(SampleMerger(2), [item(0, 1, frame="map"), item(1, 1, frame="base")]))


@pytest.mark.parametrize("apart", [0.01, 0.03, 0.0333, 0.05])
def test_slow_topics_that_are_out_of_step_make_whole_samples(apart):
    items = [item(source, row / 15 + source * apart) for row in range(60) for source in (0, 1)]
    merged = Trajectory.from_samples(run_stage(SampleMerger(2, "ab"), items))
    assert np.isfinite(merged.positions).all(axis=(1, 2)).sum() >= 59
    assert len(merged) <= 61


def test_a_held_value_does_not_outlive_its_source():
    merger = SampleMerger(2, "ab")
    merger.hold(1, 1.0)
    value = Sample(0.0, np.empty((0, 3)), (), channels=np.ones(1), channel_names=("jaw",))
    merged = list(run_stage(merger, [(1, value), item(0, 0.5), item(0, 1.5)]))
    np.testing.assert_array_equal([sample.channels[0] for sample in merged], [1, np.nan])
