"""The camera nodes, with cv_bridge and message_filters if they are installed."""

import signal
from dataclasses import replace
from importlib.util import find_spec

import cv2
import numpy as np
import pytest
from geometry_msgs.msg import PointStamped
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from visualization_msgs.msg import Marker, MarkerArray

from trajsig_ros import msg, srv
from trajsig_ros.io.inputs import collect
from trajsig_ros.io.tables import write_csv
from trajsig_ros.nodes.camera_messages import image_message, info_message
from trajsig_ros.nodes.camera_upstream import image_decoder
from trajsig_ros.nodes.conversions import header_message, sample_from
from trajsig_ros.pipeline import open_samples
from trajsig_ros.simulation.rig import FRAME, Rig, RigSettings, figure_of_eight
from trajsig_ros.simulation.rig_bag import write_rig_bag
from trajsig_ros.tracking.images import colour_image, depth_image

SMALL = {"width": 160, "height": 120, "clutter": 3, "marker_radius": 0.06, "distractor": False}
PATH = replace(figure_of_eight(1.0), times=figure_of_eight(1.0).times + 100)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Camera:
    """Publishes a rig's frames. Its CameraInfo goes out once, latched, before any node starts."""

    def __init__(self, ros, **settings):
        self.ros, self.rig = ros, Rig(RigSettings(**SMALL, **settings))
        self.frames = list(self.rig.frames(PATH))
        self.topics = [image for image, _ in self.rig.topics]
        for (_, topic), camera in zip(self.rig.topics, self.rig.cameras, strict=True):
            info = info_message(camera, header_message(0.0, FRAME))
            ros.publisher(CameraInfo, topic, 0, LATCHED).publish(info)

    def connect(self, *nodes, qos=100):
        for node in nodes:
            self.ros.wait(lambda node=node: self.ros.health(node)["calibrated"] == "True")
        self.publishers = [self.ros.publisher(Image, topic, qos=qos) for topic in self.topics]

    def send(self, frames, shifts=(0.0, 0.0)):
        for frame in frames:
            for side, publisher in enumerate(self.publishers):
                stamp = frame.stamps[side] + shifts[side]
                publisher.publish(image_message(frame.images[side], stamp, FRAME))

    def play(self, out, frames, shift=0.0):
        """Three at a time, which the nodes' queues hold."""
        before = len(out)
        for start in range(0, len(frames), 3):
            self.send(frames[start : start + 3], (shift, shift))
            # A triangulator may keep one back until the next arrives.
            count = before + (start + 2 if start + 3 < len(frames) else len(frames))
            self.ros.wait(lambda count=count: len(out) >= count, "the points")
        return collect(map(sample_from, out[before:]))


def test_stereo_live_equals_replay_also_on_a_second_loop(ros, tmp_path):
    camera = Camera(ros, right_delay=0.01, occlusion_period=1.0, occlusion_time=0.1)
    out, single = ros.collect(msg.Sample, "points"), ros.collect(PointStamped, "point")
    errors = ros.collect(msg.Reprojection, "reprojection")
    ros.start("triangulator", reliable=["pixels"], wait=False)
    tracker = ros.start("stereo_tracker", reliable=camera.topics)
    camera.connect("triangulator", "stereo_tracker")
    write_rig_bag(tmp_path / "bag", Rig(camera.rig.settings), PATH)
    replayed = collect(open_samples(tmp_path / "bag"))
    assert 20 < np.isfinite(replayed.positions[:, 0, 0]).sum() < 30
    for _ in range(2):
        live = camera.play(out, camera.frames)
        assert live.frame == FRAME
        np.testing.assert_allclose(live.times, replayed.times, rtol=0, atol=1e-6)
        np.testing.assert_allclose(live.positions, replayed.positions, atol=1e-6)
    ros.wait(lambda: single and errors)
    assert np.isfinite([message.point.z for message in single]).all()
    assert np.nanmax([message.errors[0] for message in errors]) < 1

    # The two cameras go on different clocks.
    for shift in range(1, 3000):
        camera.send(camera.frames[:1], (2 + shift / 30, 200 + shift / 30))
        ros.sleep(0.03)
        if "never pair" in tracker.log:
            break
    assert f"{ros.namespace}/left/image_raw and {ros.namespace}/right/image_raw" in tracker.log


def test_rgbd_targets_debug_image_and_load(ros, tmp_path):
    camera, out = Camera(ros, camera="rgbd"), ros.collect(msg.Sample, "points")
    node = ros.start("rgbd_tracker", reliable=camera.topics, colors="blue", target_folder=tmp_path)
    camera.connect("rgbd_tracker")

    def call(kind=srv.SetTarget, name="set_target", /, **request):
        return ros.call(kind, f"rgbd_tracker/{name}", **request)

    def is_on_marker(first):
        frames = camera.frames[first : first + 3]
        found = camera.play(out, frames).positions[:, -1]
        return np.abs(found - [frame.positions[0] for frame in frames]).max() < 0.06

    assert "no image" in call(region=[1, 1, 9, 9]).message
    assert not is_on_marker(0)
    v, u = np.argwhere(camera.frames[2].images[0][..., 1] < 60).mean(axis=0).astype(int).tolist()
    assert call(name="ball", region=[u - 6, v - 6, 12, 12]).message == "tracking point, ball"
    assert is_on_marker(3)
    assert call(srv.SaveTarget, "save_target", name="ball").message == f"{tmp_path}/ball.target"
    assert call(name="ball", color="cyan").success
    assert not is_on_marker(6)
    assert call(name="ball", color="ball").success
    for refused in ({"name": "../x", "color": "red"}, {"color": f"{tmp_path}/ball.target"}, {}):
        assert not call(**refused).success
    assert is_on_marker(9)

    pictures = ros.collect(Image, "rgbd_tracker/debug_image")
    for shift in range(1, 200):
        camera.play(out, camera.frames[11:12], shift / 30)
        if pictures:
            break
    assert colour_image(pictures[0]).shape == (120, 160, 3)

    # A node that cannot keep up goes on with the newest frames, and counts the others.
    before, last = len(out), camera.frames[30].stamps[0] + shift / 30
    node.popen.send_signal(signal.SIGSTOP)
    camera.send(camera.frames[12:15] + camera.frames[17:], (shift / 30,) * 2)
    ros.sleep(0.3)
    node.popen.send_signal(signal.SIGCONT)
    ros.wait(lambda: sample_from(out[-1]).stamp > last - 1e-3)
    ros.wait(lambda: int(ros.health("rgbd_tracker")["dropped"]) == 19 - (len(out) - before))

    grey = image_message(camera.frames[0].images[0], last + 1, FRAME)
    grey.encoding = "mono8"
    camera.publishers[0].publish(grey)
    camera.publishers[1].publish(image_message(camera.frames[0].images[1], last + 1, FRAME))
    ros.wait(lambda: "no hue" in node.log)


def test_compressed_best_effort_images_with_zero_stamps(ros):
    camera, out = Camera(ros, camera="rgbd"), ros.collect(msg.Sample, "points")
    topics = {"color_topic": "color/image_raw/compressed", "depth_topic": "depth/image_raw"}
    node = ros.start("rgbd_tracker", **topics)
    colour = ros.publisher(CompressedImage, topics["color_topic"], qos=qos_profile_sensor_data)
    depth = ros.publisher(Image, topics["depth_topic"], qos=qos_profile_sensor_data)
    frame = camera.frames[0]
    data = cv2.imencode(".png", frame.images[0])[1].tobytes()

    def tracked():
        colour.publish(CompressedImage(format="png", data=data))
        depth.publish(image_message(frame.images[1], 5.0 + len(out), FRAME))
        ros.sleep(0.05)
        return out and "arrival time" in node.log

    ros.wait(tracked)
    sample = sample_from(out[-1])
    assert sample.stamp > 1e9
    assert np.abs(sample.positions - frame.positions).max() < 0.06


def test_a_swapped_pair_is_refused_and_the_node_lives(ros):
    node = ros.start("triangulator")
    for side, camera in zip(("right", "left"), Rig(RigSettings(**SMALL)).cameras, strict=True):
        info = info_message(camera, header_message(0.0))
        ros.publisher(CameraInfo, f"{side}/camera_info", 0, LATCHED).publish(info)
    ros.wait(lambda: "wrong sign" in node.log)
    assert ros.health("triangulator")["calibrated"] == "False"


def test_the_rig_node_films_a_recording(ros, tmp_path):
    write_csv(tmp_path / "path.csv", PATH)
    out, truth = ros.collect(msg.Sample, "points"), ros.collect(msg.Sample, "simulated_rig/truth")
    ros.start("rgbd_tracker", wait=False)
    ros.start("simulated_rig", camera="rgbd", trajectory=tmp_path / "path.csv", distance=0, **SMALL)
    ros.wait(lambda: len(out) > 10)
    last = out[-1]
    (true,) = ros.wait(lambda: [message for message in truth if message.header == last.header])
    assert np.abs(sample_from(last).positions - sample_from(true).positions).max() < 0.06


def test_skeleton_operator_is_chosen_by_a_parameter(ros):
    out = ros.collect(msg.Sample, "points")
    ros.start("skeleton_tracker", reliable=["body_tracking_data"], joints=["right_hand"])
    publisher = ros.publisher(MarkerArray, "body_tracking_data")

    def distance():
        count, header = len(out), header_message(100.0 + len(out), "depth")
        markers = [Marker(header=header, id=100 * body + 15) for body in (1, 2)]
        markers[0].pose.position.z, markers[1].pose.position.z = 3.0, 2.0
        publisher.publish(MarkerArray(markers=markers))
        return ros.wait(lambda: out[count:])[0].positions[0].z

    assert distance() == 2.0
    body = Parameter("body", value=1).to_parameter_msg()
    ros.call(SetParameters, "skeleton_tracker/set_parameters", parameters=[body])
    assert distance() == 3.0


@pytest.mark.skipif(not find_spec("tf2_msgs"), reason="tf2_msgs is not installed")
def test_a_still_marker_before_a_moving_camera(ros):
    from geometry_msgs.msg import TransformStamped
    from tf2_msgs.msg import TFMessage

    camera, out = Camera(ros, camera="rgbd"), ros.collect(msg.Sample, "points")
    ros.start("rgbd_tracker", reliable=[*camera.topics, "/tf"], fixed_frame="odom", tf_timeout=10)
    camera.connect("rgbd_tracker")
    tf = ros.publisher(TFMessage, "/tf")
    for frame in camera.frames:
        link = TransformStamped(
            header=header_message(frame.stamps[0], "odom"), child_frame_id=FRAME
        )
        shift = link.transform.translation
        shift.x, shift.y, shift.z = (-frame.positions[0]).tolist()
        tf.publish(TFMessage(transforms=[link]))
    found = camera.play(out, camera.frames)
    assert found.frame == "odom"
    assert np.ptp(found.positions, axis=0).max() < 0.02


def test_cv_bridge_gives_the_same_images_as_replay():
    name, upstream = image_decoder()
    if name != "cv_bridge":
        pytest.skip("cv_bridge is not installed")
    data = np.random.default_rng(0).integers(0, 64, 8 * 40, np.uint8).tobytes()
    sizes = {
        "bgr8": 3,
        "rgb8": 3,
        "bgra8": 4,
        "bayer_grbg8": 1,
        "yuv422_yuy2": 2,
        "16UC1": 2,
        "32FC1": 4,
    }
    for encoding, size in sizes.items():
        decode = depth_image if encoding[0].isdigit() else colour_image
        for step in (8 * size, 40):
            image = Image(height=8, width=8, encoding=encoding, step=step, data=data[: 8 * step])
            assert np.array_equal(decode(image, upstream), decode(image))
