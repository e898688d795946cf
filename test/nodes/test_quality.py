import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import Point, Vector3
from nav_msgs.msg import Path
from std_srvs.srv import Trigger
from trajsig_ros.action import Trial
from visualization_msgs.msg import MarkerArray

from trajsig_ros import msg, srv
from trajsig_ros.feedback.live.quality import Quality
from trajsig_ros.feedback.reference import Reference, build_reference
from trajsig_ros.io.messages import seconds
from trajsig_ros.nodes.conversions import sample_message
from trajsig_ros.trajectory.stage import run_stage
from trajsig_ros.trajectory.types import Trajectory


def reach(start, dip=0.0, frame="base", size=1.0):
    times = np.arange(-0.5, 7, 0.04)
    share = np.clip(times / 3, 0, 1)
    low = -dip * np.exp(-(((times - 1.5) / 0.3) ** 2))
    xyz = size * np.column_stack([0.6 * share, 0.2 * np.sin(np.pi * share), low])
    return Trajectory(times + start, xyz[:, None], ("hand",), frame=frame)


class Live:
    """The node's clock stands still, so a busy machine cannot make the input seem silent."""

    def __init__(self, ros, file):
        self.ros, self.played = ros, 0
        self.progress = ros.collect(msg.Progress, "progress")
        self.feedback = ros.collect(msg.Feedback, "feedback")
        self.node = ros.start("quality", reliable=["points"], reference=file, use_sim_time=True)
        self.paths = ros.collect(Path, "reference_path", latched=True)
        self.markers = ros.collect(MarkerArray, "feedback_markers", latched=True)
        self.points = ros.publisher(msg.Sample, "points")

    def play(self, trajectory):
        for sample in trajectory.samples():
            self.points.publish(sample_message(sample))
        self.played += len(trajectory)

    def begin(self, **goal):
        # A trial may end before all its samples have arrived, and the rest would start the next.
        self.ros.wait(lambda: int(self.ros.health("quality")["received"]) >= self.played)
        self.ros.wait(lambda: self.ros.health("quality")["marked"] == "False")
        handle = self.ros.send_goal(Trial, "quality/trial", lambda _: None, **goal)
        result = handle.get_result_async()
        self.ros.wait(lambda: result.done() or self.ros.health("quality")["marked"] == "True")
        return handle, result

    def trial(self, trajectory, **goal):
        _, result = self.begin(**goal)
        self.play(trajectory)
        return self.ros.result(result).result


def test_live_feedback_equals_replay_and_the_path_can_be_planned(ros, tmp_path):
    reference = build_reference([reach(0)])
    reference.save(tmp_path / "task")
    live, trial = Live(ros, tmp_path / "task"), reach(50, dip=0.08)
    *steps, comparison = run_stage(Quality(reference), trial.samples())
    ros.wait(lambda: live.markers and live.paths)
    live.play(trial.between(0, 51.6))
    ros.wait(lambda: "correction" in {marker.ns for marker in live.markers[-1].markers})
    live.play(trial.between(51.61, 60))
    (feedback,) = ros.wait(lambda: len(live.progress) == len(steps) and live.feedback)
    assert [each.progress for each in live.progress] == pytest.approx([s.progress for s in steps])
    assert max(each.corrections[0].z for each in live.progress) == pytest.approx(0.08, abs=0.01)
    assert (feedback.score, feedback.header.frame_id) == (pytest.approx(comparison.score), "base")
    assert [each.text for each in feedback.advice] == [each.text for each in comparison.advice]
    assert seconds(feedback.advice[0].start) < 51.5 < seconds(feedback.advice[0].end)

    ros.wait(lambda: "advice" in {marker.ns for marker in live.markers[-1].markers})
    drawn = {marker.ns: marker for marker in live.markers[-1].markers}
    assert {"reference", "band", "trial", "warping"} < set(drawn)
    assert 0 < drawn["advice"].scale.x < drawn["advice"].scale.z
    # RViz clears all only if the request names no namespace.
    assert drawn[""].action == drawn[""].DELETEALL
    assert len({(m.ns, m.id) for m in live.markers[-1].markers}) == len(live.markers[-1].markers)
    lowest = np.argmin([point.z for point in drawn["trial"].points])
    assert drawn["trial"].colors[lowest].r > 0.7 > drawn["trial"].colors[0].r

    last = live.paths[0].poses[-1]
    assert (last.pose.position.x, last.pose.orientation.w) == pytest.approx((0.6, 1), abs=0.01)
    assert seconds(last.header.stamp) == pytest.approx(3, abs=0.1)
    wish = {"start": [Point(z=1.0)], "direction": Vector3(z=1.0), "scale": 2.0, "duration": 6.0}
    poses = ros.call(srv.PlanPath, "quality/plan", **wish).path.poses
    first, last = (
        np.array([p.x, p.y, p.z]) for p in (poses[0].pose.position, poses[-1].pose.position)
    )
    assert (*first, np.linalg.norm(last - first)) == pytest.approx((0, 0, 1, 1.2), abs=0.01)
    ros.wait(lambda: seconds(live.paths[-1].poses[-1].header.stamp) == pytest.approx(6))
    assert not ros.call(srv.PlanPath, "quality/plan", scale=-1.0).success

    (tmp_path / "task").write_bytes(b"broken")
    assert "damaged" in ros.call(Trigger, "quality/reload").message
    assert "frame 'camera'" in live.trial(reach(60, frame="camera")).message
    assert "motionless" in live.trial(reach(70, size=0), duration=2.0).message
    assert live.trial(reach(80)).feedback.score > 0.95


def test_a_reference_is_recorded_and_extended_live(ros, tmp_path):
    live = Live(ros, tmp_path / "new/task")
    assert "no reference" in ros.result(live.begin()[1]).result.message
    assert "1 demonstration" in live.trial(reach(0), demonstration=True).message
    second = live.trial(reach(10, size=1.04), demonstration=True)
    assert second.success and second.feedback.score > 0.8
    assert Reference.load(tmp_path / "new/task").variants[0].size == pytest.approx(0.612, abs=0.005)

    handle, result = live.begin(demonstration=True)
    handle.cancel_goal_async()
    assert ros.result(result).status == GoalStatus.STATUS_CANCELED
    assert "1 demonstration" in ros.call(Trigger, "quality/forget_last").message

    _, result = live.begin(duration=100.0)
    before = len(live.progress)
    live.play(reach(20))
    ros.wait(lambda: len(live.progress) > before and seconds(live.progress[-1].header.stamp) > 26.9)
    assert ros.call(Trigger, "quality/end_trial").success
    assert ros.result(result).result.feedback.advice == []
    assert len(Reference.load(tmp_path / "new/task").names) == 1
