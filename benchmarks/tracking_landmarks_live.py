"""A real hand played at 30 Hz through the camera nodes: their CPU time, drops and delay.

On a busy machine give the argument `patient`: each frame then waits for the points of the one
before, and only the CPU time means anything.
"""

import sys
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sensor_msgs.msg import CameraInfo, Image
from timing import cpu_seconds, data_folder
from tracking_landmarks import STEREO_UNIT, rgbd_hand
from tracking_real import stereo_calibration

from trajsig_ros import msg
from trajsig_ros.io.messages import seconds
from trajsig_ros.nodes.camera_messages import image_message, info_message
from trajsig_ros.nodes.conversions import header_message, sample_from, time_message
from trajsig_ros.nodes.qos import make_room_for_images
from trajsig_ros.nodes.sandbox import Sandbox
from trajsig_ros.tracking.recordings.videos import video_frames

RATE, WARM_UP, FRAMES = 30, 60, 450


def used_by(ros):
    return sum(cpu_seconds(process.popen) for process in ros.processes)


def play(title, nodes, topics, moments, camera=None, **parameters):
    """The moments go forth and back."""
    messages = [[image_message(image, 0.0, "optical") for image in images] for images in moments]
    messages += messages[::-1]
    parameters["reliable"] = [*topics, "pixels"] if "patient" in sys.argv else []
    with Sandbox() as ros:
        arrivals = []
        ros.node.create_subscription(
            msg.Sample, "points", lambda message: arrivals.append((time.time(), message)), 1000
        )
        for name in nodes:
            ros.start(name, **parameters, **{"landmarks": "hands"} if "tracker" in name else {})
        publishers = [ros.publisher(Image, topic) for topic in topics]
        if camera:
            info = ros.publisher(CameraInfo, "color/camera_info")
            info.publish(info_message(camera, header_message(0.0)))
        start = time.time()
        for number in range(WARM_UP + FRAMES):
            ros.sleep(max(start + number / RATE - time.time(), 0))
            if "patient" in sys.argv and arrivals:
                before = start + (number - 1.5) / RATE
                ros.wait(lambda before=before: seconds(arrivals[-1][1].header.stamp) > before)
            now = start + number / RATE
            if number == WARM_UP:
                first, used = now, used_by(ros)
            for publisher, message in zip(
                publishers, messages[number % len(messages)], strict=True
            ):
                message.header.stamp = time_message(now)
                publisher.publish(message)
        share = (used_by(ros) - used) / (FRAMES / RATE)
        ros.sleep(0.5)
    samples = [(at, sample_from(message)) for at, message in arrivals]
    samples = [(at, sample) for at, sample in samples if sample.stamp > first - 1e-3]
    found = sum(np.isfinite(sample.positions).any() for _, sample in samples)
    median, worst = 1000 * np.quantile([at - s.stamp for at, s in samples], (0.5, 0.99))
    print(
        f"{title}: {share:.2f} cores; {len(samples)} of {FRAMES} frames, a hand in {found}; "
        f"delay median {median:.0f} ms, p99 {worst:.0f} ms"
    )


def main():
    make_room_for_images()
    data = data_folder() / "camera"
    videos = [islice(video_frames(v), 30, 150) for v in sorted(data.glob("stereo_hand/media/*"))]
    pairs = [(left, right) for (_, left), (_, right) in zip(*videos, strict=True)]
    play("one camera", ["mono_tracker"], ["image_raw"], [pair[:1] for pair in pairs])
    camera, frames, _ = rgbd_hand(data)
    topics = ["color/image_raw", "depth/image_raw"]
    play("RGB-D", ["rgbd_tracker"], topics, [frame.images for frame in frames[:22]], camera)
    with TemporaryDirectory() as scratch:
        file = stereo_calibration(data / "stereo_hand", Path(scratch, "stereo.yaml"))
        nodes, topics = ["triangulator", "stereo_tracker"], ["left/image_raw", "right/image_raw"]
        play("stereo", nodes, topics, pairs, calibration=[file], calibration_scale=STEREO_UNIT)


if __name__ == "__main__":
    main()
