import runpy
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def benchmark(monkeypatch):
    """It knows the two recordings' own file formats."""
    folder = Path(__file__).parents[2] / "benchmarks"
    monkeypatch.syspath_prepend(folder)
    return runpy.run_path(str(folder / "tracking_real.py"))


def test_the_dragon_is_held_and_about_as_steady_as_by_a_threshold(data, benchmark):
    points = benchmark["figurine"](data / "camera/rgbd_figurine")
    assert points.shape == (99, 3)
    assert np.isfinite(points).all()
    plain = benchmark["figurine_by_threshold"](data / "camera/rgbd_figurine")
    assert benchmark["scatter"](points[:97]) < 1.1 * benchmark["scatter"](plain[:97]) < 0.02


def test_a_bare_hand_in_two_videos(data, benchmark):
    points, errors = benchmark["hand"](data / "camera/stereo_hand")
    assert len(points) == 378
    assert np.isfinite(points).mean() > 0.93
    assert np.nanmedian(errors) < 9
