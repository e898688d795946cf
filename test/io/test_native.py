import numpy as np
import pytest

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.archive import read_archive
from trajsig_ros.io.native import read_auslan, read_msrc12


@pytest.mark.parametrize(
    ("name", "read", "count"), [("auslan", read_auslan, 18), ("msrc12", read_msrc12, 2)]
)
def test_downloads_equal_the_archives(data, name, read, count):
    archived = {one.name: one for one in read_archive(data / "motion" / f"{name}.npz")}
    recordings = read(data / "native")
    assert len(recordings) == count
    for found in recordings:
        expected = archived[found.name]
        assert (found.subject, found.trajectory.names) == (
            expected.subject,
            expected.trajectory.names,
        )
        np.testing.assert_allclose(found.trajectory.times, expected.trajectory.times, atol=1e-4)
        np.testing.assert_allclose(
            found.trajectory.positions, expected.trajectory.positions, atol=1e-4
        )
        for segment, same in zip(found.segments, expected.segments, strict=True):
            assert vars(segment) == pytest.approx(vars(same), abs=1e-4)


@pytest.mark.parametrize("text", ["", "1 2 3\n", "<html>not found</html>\n"])
def test_a_broken_download_is_named(tmp_path, text):
    (tmp_path / "sign-1.tsd").write_text(text)
    with pytest.raises(TrajsigError, match=r"sign-1\.tsd.*download it again"):
        read_auslan(tmp_path)


def test_msrc12_without_tracking_or_with_broken_tags(tmp_path):
    (tmp_path / "a_p01.csv").write_text("5" + " 0" * 80)
    (tmp_path / "a_p01.tagstream").write_text("XQPCTick;Tag\nsoon;G2\n")
    assert read_msrc12(tmp_path)[0].segments == ()
    (tmp_path / "a_p01.csv").write_text("5" + " 1" * 80)
    with pytest.raises(TrajsigError, match=r"a_p01\.tagstream.*TICK;LABEL"):
        read_msrc12(tmp_path)
