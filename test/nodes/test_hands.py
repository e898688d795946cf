"""Real recordings of bare hands, played through the camera nodes."""

from itertools import islice

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo, Image

from trajsig_ros import msg, srv
from trajsig_ros.io.inputs import collect
from trajsig_ros.nodes.camera_messages import image_message, info_message
from trajsig_ros.nodes.conversions import header_message, sample_from
from trajsig_ros.tracking.detectors.detector import Images
from trajsig_ros.tracking.geometry.calibration import Calibration
from trajsig_ros.tracking.images import colour_image
from trajsig_ros.tracking.options import MonoSettings, StereoSettings
from trajsig_ros.tracking.recordings.videos import video_frames
from trajsig_ros.tracking.trackers import MonoTracker, MultiViewTracker

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def played(ros, out, topics, moments):
    """Three at a time, which the nodes' queues hold."""
    publishers = [ros.publisher(Image, topic) for topic in topics]
    for count, images in enumerate(moments, 1):
        for publisher, image in zip(publishers, images, strict=True):
            publisher.publish(image_message(image, 100 + count / 25, "optical"))
        ros.wait(lambda count=count: count % 3 or len(out) == count, "the points")
    return collect(map(sample_from, out))


def offline(tracker, moments):
    given = (Images((k / 25,) * len(images), images) for k, images in enumerate(moments))
    results = [result for images in given for result in tracker.step(images)]
    return collect(getattr(result, "sample", result) for result in results)


def test_an_uncalibrated_webcam_live_equals_replay(ros, rgbd_hand):
    moments = [(colour,) for colour, _ in rgbd_hand[1][:6]]
    out, pictures = (
        ros.collect(msg.Sample, "points"),
        ros.collect(Image, "mono_tracker/debug_image"),
    )
    ros.publisher(CameraInfo, "camera_info", 0, LATCHED).publish(CameraInfo(width=640, height=480))
    node = ros.start("mono_tracker", reliable=["image_raw"])
    live = played(ros, out, ["image_raw"], moments)
    replayed = offline(MonoTracker(MonoSettings()), moments)
    assert np.isfinite(live.positions[:, 21:]).all()
    np.testing.assert_allclose(live.positions, replayed.positions, atol=1e-5)
    np.testing.assert_allclose(live.confidences, replayed.confidences, atol=1e-5)
    ros.wait(
        lambda: pictures and float(ros.health("mono_tracker")["confidence of right hand"]) > 0.8
    )
    assert colour_image(pictures[0]).shape == (480, 640, 3)
    assert "not calibrated" not in node.log


def test_a_hand_before_a_depth_camera(ros, rgbd_hand):
    camera, shots, joints = rgbd_hand
    out, topics = ros.collect(msg.Sample, "points"), ["color/image_raw", "depth/image_raw"]
    info = info_message(camera, header_message(0.0))
    ros.publisher(CameraInfo, "color/camera_info", 0, LATCHED).publish(info)
    ros.start("rgbd_tracker", reliable=topics, landmarks="hands")
    ros.wait(lambda: ros.health("rgbd_tracker")["calibrated"] == "True")
    live = played(ros, out, topics, shots[:9])
    assert np.linalg.norm(live.positions[:, 21:] - joints[:9], axis=2).mean() < 0.012
    assert "landmarks" in ros.call(srv.SetTarget, "rgbd_tracker/set_target", color="red").message


def test_two_hands_in_stereo_live_equal_replay(ros, footage):
    folder, names = footage / "multiview_hands", ["cam_2", "cam_3"]
    cameras = Calibration([folder / "camera_array.toml"], 1.0, 2, names).cameras
    videos = [islice(video_frames(folder / f"{name}.mp4"), 24, 27) for name in names]
    moments = [(left, right) for (_, left), (_, right) in zip(*videos, strict=True)]
    out, topics = ros.collect(msg.Sample, "points"), ["left/image_raw", "right/image_raw"]
    for side, camera in zip(("left", "right"), cameras, strict=True):
        info = info_message(camera, header_message(0.0))
        ros.publisher(CameraInfo, f"{side}/camera_info", 0, LATCHED).publish(info)
    ros.start("triangulator", reliable=["pixels"], wait=False)
    ros.start("stereo_tracker", reliable=topics, landmarks="hands")
    for node in ("triangulator", "stereo_tracker"):
        ros.wait(lambda node=node: ros.health(node)["calibrated"] == "True")
    live = played(ros, out, topics, moments)
    replayed = offline(MultiViewTracker(StereoSettings(landmarks="hands"), *cameras), moments)
    assert np.abs(live.positions + cameras[0].centre - replayed.positions).max() < 1e-4
