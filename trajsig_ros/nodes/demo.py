"""The demo as ROS nodes, each in a process of its own, in real time."""

import tempfile
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from trajsig_ros import msg
from trajsig_ros.demo import Demo, Observed
from trajsig_ros.io.messages import seconds
from trajsig_ros.io.tables import write_csv
from trajsig_ros.nodes.conversions import sample_from
from trajsig_ros.nodes.sandbox import Sandbox
from trajsig_ros.recognition.recognizer import Gesture
from trajsig_ros.simulation.rig import TOPICS, RigSettings
from trajsig_ros.simulation.scenes import PRACTICE_RIG
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.types import Sample

# The first start compiles, which takes a while on a slow machine (s).
PATIENCE = 600.0


def run_live(
    demo: Demo, on_gesture: Callable[[Gesture], None], on_trial: Callable[[Any], None]
) -> Observed:
    observed = Observed()

    def note(message: Any) -> None:
        times = map(seconds, (message.start, message.end, message.header.stamp))
        observed.gestures.append(Gesture(message.label, message.confidence, *times))
        on_gesture(observed.gestures[-1])

    with Sandbox(PATIENCE) as ros:
        ros.node.create_subscription(msg.Gesture, "gestures", note, 100)
        ros.node.create_subscription(msg.Feedback, "feedback", on_trial, 100)
        points = ros.collect(msg.Sample, "points")
        ros.start("stereo_tracker", reliable=[image for image, _ in TOPICS["stereo"]], wait=False)
        ros.start("triangulator", reliable=["pixels"], wait=False)
        recognizer = ros.start("recognizer", reliable=["points"], model=demo.model_file.resolve())
        ros.health("stereo_tracker")
        ros.health("triangulator")
        observed.session = _film(ros, RigSettings(), demo.session, points)
        recognizer.stop()
        ros.start("quality", reliable=["points"], reference=demo.reference_file.resolve())
        observed.practice = _film(ros, PRACTICE_RIG, demo.practice, points)
    return observed


def _film(ros: Sandbox, room: RigSettings, recording: Recording, points: list[Any]) -> list[Sample]:
    points.clear()
    with tempfile.TemporaryDirectory(prefix="trajsig-") as folder:
        script = Path(folder, "motion.csv")
        write_csv(script, recording.trajectory)
        play: dict[str, Any] = {"distance": 0, "loop": False, "own_stamps": True}
        rig = ros.start("simulated_rig", trajectory=script, **play, **asdict(room))
    ros.wait(lambda: ros.health("simulated_rig")["finished"] == "True", "the end of the film")
    seen = -1
    while len(points) > seen:
        seen = len(points)
        ros.sleep(1.0)
    rig.stop()
    return [sample_from(message) for message in points]
