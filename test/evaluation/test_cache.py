import os

import numpy as np
import pytest

from trajsig_ros import pipeline
from trajsig_ros.evaluation.cache import cached_samples
from trajsig_ros.io.inputs import collect
from trajsig_ros.simulation.rig import Rig, RigSettings
from trajsig_ros.simulation.rig_bag import write_rig_bag
from trajsig_ros.tracking.detectors.colour.target import parse_targets
from trajsig_ros.trajectory.types import Trajectory

RED = {"rgbd_tracker": {"colors": ["red"]}}


@pytest.fixture
def bag(tmp_path):
    path = Trajectory.of_point(1 + np.arange(8) / 30, np.linspace((0, 0, 0.8), (0.05, 0, 0.8), 8))
    write_rig_bag(tmp_path / "b", Rig(RigSettings("rgbd", 320, 240, distractor=False)), path)
    return tmp_path / "b"


@pytest.fixture
def runs(monkeypatch):
    """One entry for each time that images are tracked."""
    calls, track = [], pipeline.track
    monkeypatch.setattr(pipeline, "track", lambda *args: calls.append(args) or track(*args))
    return calls


def test_a_bag_is_tracked_once_for_each_state_and_setting(bag, runs, tmp_path):
    def read(config=RED):
        return collect(cached_samples(bag, (), config, tmp_path / "cache"))

    direct = pipeline.open_trajectory(bag, (), RED)
    assert np.isfinite(direct.positions).any()
    for cached in read(), read({**RED, "recognizer": {"sensitivity": 0.9}}):
        np.testing.assert_array_equal(cached.positions, direct.positions)
        assert (cached.times.tolist(), cached.names) == (direct.times.tolist(), direct.names)
    assert len(runs) == 2

    (entry,) = (tmp_path / "cache").iterdir()
    entry.write_bytes(entry.read_bytes().replace(b"1", b"2", 1))
    assert read().times.tolist() == direct.times.tolist() and len(runs) == 3
    read({"rgbd_tracker": {"colors": ["green"]}})
    os.utime(bag / "b.mcap", (1, 1))
    read()
    assert len(runs) == 5


def test_a_bag_is_tracked_again_when_a_named_target_file_changes(bag, tmp_path):
    file = tmp_path / "glove.target"
    config, found = {"rgbd_tracker": {"colors": [f"hand={file}"]}}, []
    for target in parse_targets(["red", "b=blue"]):
        target.save(file)
        os.utime(file, (len(found), len(found)))
        found.append(collect(cached_samples(bag, (), config, tmp_path / "cache")).positions)
    assert np.isfinite(found[0]).any()
    assert not np.allclose(*found, equal_nan=True)


def test_a_cache_that_cannot_be_written_stops_nothing(bag, caplog):
    assert len(collect(cached_samples(bag, (), RED, bag / "metadata.yaml/cache"))) == 8
    assert "without the cache" in caplog.text
