import numpy as np
import pytest

from trajsig_ros.feedback.reference import build_reference
from trajsig_ros.trajectory.types import Trajectory


def arch(share):
    """An open 3D curve 0.8 m across, at these shares of the way."""
    u = np.clip(share, 0, 1)
    return np.column_stack([0.8 * u, 0.2 * np.sin(2 * np.pi * u), 0.25 * np.sin(np.pi * u) ** 2])


def perform(seed=None, rate=50, clock=((0, 5), (0, 1)), rest=0.5, noise=3e-4):
    """The arch between two rests. `clock` maps seconds to shares; a seed adds a person's drift."""
    random = np.random.default_rng(seed or 0)
    times = np.arange(-rest, clock[0][-1] + rest, 1 / rate)
    share = np.interp(times, *clock)
    xyz = arch(share) + random.normal(0, noise, (len(times), 3))
    if seed:
        xyz += np.cos(np.pi * share[:, None] * [0, 1, 2]) @ random.normal(0, 0.008, (3, 3))
    return Trajectory(times, xyz[:, None], frame="world")


@pytest.fixture(scope="session", name="arch")
def arch_fixture():
    return arch


@pytest.fixture(scope="session", name="perform")
def perform_fixture():
    return perform


@pytest.fixture(scope="session")
def one():
    return build_reference([perform()])


@pytest.fixture(scope="session")
def many():
    return build_reference([perform(seed) for seed in range(1, 7)])


@pytest.fixture(scope="session", params=["one", "many"])
def reference(request):
    return request.getfixturevalue(request.param)
