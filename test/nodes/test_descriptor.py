import numpy as np
from nav_msgs.msg import Path

from trajsig_ros import msg
from trajsig_ros.descriptors.stage import Describer, Description
from trajsig_ros.nodes.conversions import sample_from, sample_message, seconds
from trajsig_ros.trajectory.stage import run_stage
from trajsig_ros.trajectory.types import Sample, Trajectory


def test_streams_what_the_stage_gives_offline(ros):
    kinds = {"smoothed": msg.Sample, "signature": msg.Signature, "lrfb": msg.Lrfb, "path": Path}
    out = {topic: ros.collect(kind, topic) for topic, kind in kinds.items()}
    node = ros.start("descriptor", reliable=["points"], path_point="right", path_seconds=1.0)
    publisher = ros.publisher(msg.Sample, "points")
    times = 8 + np.arange(64) / 32
    right = np.column_stack([0.1 * np.cos(3 * times), 0.1 * np.sin(3 * times), 0.09 * times])
    motion = Trajectory(times, np.stack([0 * right, right], 1), ("left", "right"), frame="camera")
    publisher.publish(msg.Sample(names=["no position"]))
    for sample in motion.samples():
        publisher.publish(sample_message(sample))

    # The last samples come out once the stream has been silent.
    ros.wait(lambda: all(len(out[topic]) == 64 for topic in ("smoothed", "signature", "lrfb")))
    offline = list(run_stage(Describer(), motion.samples()))
    smoothed = np.array([one.positions for one in offline if isinstance(one, Sample)])
    np.testing.assert_allclose([sample_from(one).positions for one in out["smoothed"]], smoothed)
    assert [seconds(one.header.stamp) for one in out["signature"]] == times.tolist()
    found = [[one.kappa, one.tau] for one in out["signature"]]
    np.testing.assert_allclose(found, [[[0, 0.1 / 0.0109], [0, 0.03 / 0.0109]]] * 64, rtol=0.01)
    turns = [(one.rotations[1], one.velocities[1]) for one in out["lrfb"]]
    np.testing.assert_allclose(
        [(q.w, q.x, q.y, q.z, v.x, v.y, v.z) for q, v in turns],
        [one.lrfb[1] for one in offline if isinstance(one, Description)],
        atol=1e-9,
    )
    ros.wait(lambda: out["path"] and seconds(out["path"][-1].header.stamp) > 9.8)
    path = out["path"][-1]
    assert (path.header.frame_id, len(path.poses)) == ("camera", 33)
    last = times.tolist().index(seconds(path.header.stamp))
    assert path.poses[-1].pose.position.x == smoothed[last, 1, 0]
    assert node.stop() == 0
