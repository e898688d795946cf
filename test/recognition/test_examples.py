import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.datasets import read_dataset
from trajsig_ros.recognition.teaching.examples import ExampleFolder
from trajsig_ros.trajectory.types import Trajectory

EXAMPLE = Trajectory.of_point(1.8e9 + np.arange(9) / 30, np.arange(27).reshape(9, 3) / 7)


def labels_in(folder):
    return sorted(recording.segments[0].label for recording in read_dataset(folder.path))


def test_saved_examples_are_a_data_set_and_forgetting_deletes_no_file(tmp_path):
    folder = ExampleFolder(tmp_path)
    for label in ("7", "swipe left", "swipe left", "grüß", "v1.bag"):
        folder.save(label, EXAMPLE)
    assert labels_in(folder) == ["7", "grüß", "swipe left", "swipe left", "v1.bag"]
    np.testing.assert_array_equal(read_dataset(tmp_path)[0].trajectory.positions, EXAMPLE.positions)
    older = folder.files()["swipe left"][0]
    assert (folder.forget("swipe left", last_only=True), folder.forget("7")) == (1, 1)
    assert folder.files()["swipe left"] == [older]
    assert labels_in(folder) == ["grüß", "swipe left", "v1.bag"]
    assert len(list(tmp_path.rglob("*.csv"))) == 5


@pytest.mark.parametrize(
    "label", ["", "..", "../x", "/tmp/x", "a/b", "a\\b", ".a", "a\n", "a\0", "x" * 61, "test"]
)
def test_an_unsafe_label_is_refused_and_writes_nothing(tmp_path, label):
    folder = ExampleFolder(tmp_path / "examples")
    with pytest.raises(TrajsigError, match="cannot be a label"):
        folder.save(label, EXAMPLE)
    with pytest.raises(TrajsigError, match="no taught examples"):
        folder.forget(label)
    assert not list(tmp_path.iterdir())


@given(st.text(max_size=8))
def test_any_accepted_label_is_a_folder_directly_inside(tmp_path_factory, label):
    folder = ExampleFolder(tmp_path_factory.getbasetemp() / "labels")
    try:
        place = folder.folder_of(label)
    except TrajsigError:
        return
    assert (place.resolve().parent, place.name) == (folder.path, label)


def test_a_link_out_of_the_folder_is_not_followed(tmp_path):
    for name in ("examples", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "examples/wave").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(TrajsigError, match="leads out"):
        ExampleFolder(tmp_path / "examples").save("wave", EXAMPLE)
