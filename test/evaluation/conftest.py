import pytest

from trajsig_ros.io.labels import write_labels
from trajsig_ros.io.tables import write_csv
from trajsig_ros.simulation.person import Person


@pytest.fixture
def model(digits_model):
    return digits_model


@pytest.fixture
def streams(tmp_path):
    """A folder in which each of three new people draws the three digits."""
    for seed in (10, 11, 12):
        recording = Person(seed).perform("258", start=100)
        write_csv(tmp_path / f"streams/p{seed}/run.csv", recording.trajectory)
        write_labels(tmp_path / f"streams/p{seed}/run.labels.csv", recording.segments)
    return tmp_path / "streams"
