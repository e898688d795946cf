import subprocess
import sys

import trajsig_ros


def test_every_name_leads_to_the_thing_of_that_name():
    assert [getattr(trajsig_ros, name).__name__ for name in trajsig_ros.__all__] == list(
        trajsig_ros.__all__
    )
    assert not hasattr(trajsig_ros, "nothing")


def test_a_name_loads_only_what_it_needs():
    code = "import sys; from trajsig_ros import Trajectory, read_trajectory; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "sklearn", "scipy", "cv2", "rosbags"} & set(loaded)
