"""Time per frame beside OpenCV's textbook loop, and bag replay beside rosbags' own reading."""

from collections import deque
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
from rosbags.highlevel import AnyReader
from rosbags.image import message_to_cvimage
from timing import python, race
from tracking_simulated import Textbook, marker_box

from trajsig_ros.pipeline import open_samples
from trajsig_ros.simulation.rig import Rig, RigSettings, figure_of_eight
from trajsig_ros.simulation.rig_bag import write_rig_bag
from trajsig_ros.tracking.detectors.detector import Images
from trajsig_ros.tracking.options import RgbdSettings
from trajsig_ros.tracking.trackers import RgbdTracker
from trajsig_ros.trajectory.stage import run_stage

READ = """
from trajsig_ros.pipeline import open_samples
for _ in open_samples(sys.argv[1]): pass
"""


def per_frame(width, height, **conditions):
    """The whole RGB-D stage, depth and search included, against colour tracking alone."""
    rig = Rig(RigSettings(camera="rgbd", width=width, height=height, seed=100, **conditions))
    frames = list(rig.frames(figure_of_eight()))
    pairs = [Images(frame.stamps, frame.images) for frame in frames]
    tracker = RgbdTracker(RgbdSettings(), rig.cameras[0])

    def textbook():
        loop = Textbook(frames[0].images[0], marker_box(rig.cameras[0], frames[0].positions[0]))
        for frame in frames:
            loop.step(frame.images[0])

    best = race({"ours": lambda: deque(run_stage(tracker, pairs), 0), "textbook": textbook})
    ours, theirs = (1000 * seconds / len(frames) for seconds in best.values())
    name = f"{width}x{height} {conditions or ''}"
    print(f"{name}: {ours:.3f} ms, textbook {theirs:.2f} ms: {theirs / ours:.1f}x")


def read_and_decode(path):
    with AnyReader([path]) as reader:
        for connection, _, raw in reader.messages():
            message = reader.deserialize(raw, connection.msgtype)
            if connection.msgtype.endswith("Image"):
                message_to_cvimage(message)


def replay(path, name):
    best = race(
        {"ours": lambda: deque(open_samples(path), 0), "rosbags": lambda: read_and_decode(path)}
    )
    ours, theirs = best.values()
    print(f"{name}: replay {ours:.3f} s, rosbags {theirs:.3f} s: {ours / theirs:.2f}x as long")


def main():
    cv2.setNumThreads(1)
    per_frame(1280, 720)
    per_frame(1280, 720, occlusion_period=4.0)
    per_frame(640, 480)
    per_frame(3840, 2160, rate=10.0)
    with TemporaryDirectory() as scratch:
        for camera in ("rgbd", "stereo"):
            path, rig = Path(scratch, camera), Rig(RigSettings(camera=camera, seed=100))
            write_rig_bag(path, rig, figure_of_eight(20.0))
            replay(path, f"{camera}, 20 s of 640x480")
        write_rig_bag(Path(scratch, "short"), rig, figure_of_eight(2.0))
        short, long = (python(READ, bag).megabytes for bag in (Path(scratch, "short"), path))
        print(f"peak memory: {short:.0f} MB for 2 s, {long:.0f} MB for 20 s")


if __name__ == "__main__":
    main()
