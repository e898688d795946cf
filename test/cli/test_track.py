"""trajsig track and pipeline.open_samples, on bags as drivers record them."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml

from trajsig_ros.cli.main import main
from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.bags.writer import BagWriter, header
from trajsig_ros.io.config import read_config
from trajsig_ros.io.inputs import collect, read_trajectory
from trajsig_ros.pipeline import open_samples
from trajsig_ros.simulation.rig import Rig, RigSettings, figure_of_eight
from trajsig_ros.simulation.rig_bag import write_rig_bag
from trajsig_ros.tracking.images import image_fields

PATH = replace(figure_of_eight(0.5), times=figure_of_eight(0.5).times + 100)
SMALL = {"width": 320, "height": 240, "clutter": 5, "marker_radius": 0.04}
IMAGE, INFO = "sensor_msgs/msg/Image", "sensor_msgs/msg/CameraInfo"


def filmed(**settings):
    rig = Rig(RigSettings(**SMALL, **settings))
    return rig, list(rig.frames(PATH))


@pytest.fixture(scope="module")
def stereo():
    return filmed()


@pytest.fixture(scope="module")
def rgbd():
    return filmed(camera="rgbd")


def record(path, film, topics=None, frames=("camera", "camera"), edit=None, extra=None):
    """`edit(side, number, image_fields, info_fields)` changes the messages in place."""
    rig, shots = film
    with BagWriter(path) as bag:
        for number, shot in enumerate(shots):
            for side, (image_topic, info_topic) in enumerate(topics or rig.topics):
                stamp = shot.stamps[side]
                image = {"header": header(stamp, frames[side])} | image_fields(shot.images[side])
                info = {"header": header(stamp, frames[side])} | rig.cameras[side].info_fields()
                if edit:
                    edit(side, number, image, info)
                kind = "sensor_msgs/msg/CompressedImage" if "format" in image else IMAGE
                bag.write("/" + image_topic.lstrip("/"), kind, stamp + 50, image)
                if info_topic:
                    bag.write("/" + info_topic.lstrip("/"), INFO, stamp + 50.001, info)
            if extra:
                extra(bag, shot)
    return path


@pytest.fixture
def track(tmp_path, capsys):
    def run(*words):
        if main(["track", *map(str, words), "-o", str(tmp_path / "out.csv")]):
            raise TrajsigError(capsys.readouterr().err)
        return read_trajectory(tmp_path / "out.csv")

    return run


def worst(trajectory, film):
    """An RGB-D camera sees the ball's surface."""
    rig, shots = film
    error = np.linalg.norm(trajectory.positions - [shot.positions for shot in shots], axis=2)
    return np.abs(error - (0.031 if rig.settings.camera == "rgbd" else 0)).max()


@pytest.mark.parametrize("camera", ["stereo", "rgbd"])
def test_the_rigs_own_bag(tmp_path, track, capsys, request, camera):
    write_rig_bag(tmp_path / "bag", Rig(RigSettings(camera=camera, **SMALL)), PATH)
    found = track(tmp_path / "bag", "--color", "red", "--json")
    assert worst(found, request.getfixturevalue(camera)) < 0.008
    assert found.times == pytest.approx(100 + np.arange(16) / 30, abs=1e-6)
    assert json.loads(capsys.readouterr().out)["tracked"] == {"point": 1.0}
    assert np.array_equal(collect(open_samples(tmp_path / "bag")).positions, found.positions)


@pytest.mark.parametrize("frames", [("left", "right"), ("same", "same"), ("", "")])
@pytest.mark.parametrize(
    "topics",
    [
        [("/b/image", "/b/camera_info"), ("/a/image", "/a/camera_info")],
        [("/image_left", "/info_left"), ("/image_right", "/info_right")],
    ],
)
def test_stereo_topics_and_frames_may_have_any_names(tmp_path, track, stereo, topics, frames):
    assert worst(track(record(tmp_path / "bag", stereo, topics, frames)), stereo) < 0.008


def test_rectified_images_are_not_corrected_twice(tmp_path, track, stereo):
    rig, shots = stereo

    def rectify(side, number, image, info):
        c = rig.cameras[side]
        maps = cv2.initUndistortRectifyMap(
            c.matrix, c.distortion, c.rotation, c.projection[:, :3], (320, 240), cv2.CV_32FC1
        )
        image |= image_fields(cv2.remap(shots[number].images[side], *maps, cv2.INTER_LINEAR))

    topics = [(f"{side}/image_rect_color", f"{side}/camera_info") for side in ("left", "right")]
    assert worst(track(record(tmp_path / "a", stereo, topics, edit=rectify)), stereo) < 0.008
    bag = record(tmp_path / "b", stereo, edit=rectify)
    assert worst(track(bag, "--images", "rectified"), stereo) < 0.008
    assert worst(track(bag), stereo) > 0.01


def test_compressed_images_with_one_damaged(tmp_path, track, stereo, caplog):
    def compress(side, number, image, info):
        data = cv2.imencode(".png", stereo[1][number].images[side])[1].ravel()
        head = image["header"]
        image.clear()
        image |= {"header": head, "format": "png", "data": data[: 10 if number == 15 else None]}

    topics = [(f"{image}/compressed", info) for image, info in stereo[0].topics]
    found = track(record(tmp_path / "bag", stereo, topics, edit=compress))
    assert worst(found, (stereo[0], stereo[1][:15])) < 0.008
    assert "skipped 1 of 16 frames" in caplog.text


DRIVERS = {
    "azure_kinect": ("/rgb/image_raw", "/depth_to_rgb/image_raw"),
    "kinect2": ("/kinect2/qhd/image_color_rect", "/kinect2/qhd/image_depth_rect"),
    "oak": ("/oak/rgb/image_raw", "/oak/stereo/image_raw"),
    "orbbec": ("/camera/color/image_raw", "/camera/depth/image_raw"),
    "realsense_d405": (
        "/camera/camera/color/image_rect_raw",
        "/camera/camera/aligned_depth_to_color/image_raw",
    ),
    "realsense": (
        "/camera/camera/color/image_raw",
        "/camera/camera/aligned_depth_to_color/image_raw",
    ),
    "zed": ("/zed/zed_node/rgb/color/rect/image", "/zed/zed_node/depth/depth_registered"),
    "zed_stereo": ("/zed/zed_node/left/color/rect/image", "/zed/zed_node/right/color/rect/image"),
}


@pytest.mark.parametrize("driver", DRIVERS)
def test_each_driver_with_and_without_its_preset(tmp_path, track, driver):
    """Each bag also has a depth stream that is not registered."""
    first, second = DRIVERS[driver]
    film = filmed(camera="stereo" if driver == "zed_stereo" else "rgbd", distortion=0.0)
    infos = [name.rpartition("/")[0] + "/camera_info" for name in (first, second)]

    def as_the_driver(side, number, image, info):
        pixels = film[1][number].images[side]
        if driver == "zed_stereo":
            c = film[0].cameras[side]
            turn = c.projection[:, :3] @ c.rotation @ np.linalg.inv(c.matrix)
            image |= image_fields(cv2.warpPerspective(pixels, turn, (320, 240)))
        elif side == 0 and driver in ("azure_kinect", "zed"):
            image |= image_fields(cv2.cvtColor(pixels, cv2.COLOR_BGR2BGRA)) | {"encoding": "bgra8"}
        elif side == 0 and driver in ("orbbec", "realsense", "realsense_d405"):
            image |= image_fields(pixels[..., ::-1]) | {"encoding": "rgb8"}
        elif driver == "zed":
            metres = np.where(pixels > 0, pixels / 1000, np.nan).astype(np.float32)
            image |= image_fields(metres) | {"encoding": "32FC1"}

    def unregistered(bag, shot):
        depth = {"header": header(shot.stamps[0], "ir")} | image_fields(np.ones((9, 9), np.uint16))
        bag.write("/depth/image_raw", IMAGE, shot.stamps[0] + 50, depth)

    topics = [(first, infos[0]), (second, infos[1] if infos[1] != infos[0] else "")]
    bag = record(tmp_path / "bag", film, topics, edit=as_the_driver, extra=unregistered)
    for found in (track(bag), track(bag, "--config", driver)):
        assert worst(found, film) < 0.008


def test_images_without_stamps_pair_by_when_they_were_recorded(tmp_path, track, rgbd):
    def unstamped(side, number, image, info):
        if side == 0:
            image["header"] = header(0)

    found = track(record(tmp_path / "bag", rgbd, edit=unstamped))
    assert worst(found, rgbd) < 0.008
    assert found.times[0] == pytest.approx(150)


def test_depth_that_was_recorded_seconds_late(tmp_path, track, rgbd):
    rig, shots = rgbd
    with BagWriter(tmp_path / "bag") as bag:
        bag.write("/color/camera_info", INFO, 1, rig.cameras[0].info_fields())
        for side, (topic, _) in enumerate(rig.topics):
            for number, shot in enumerate(shots * 4):
                image = {"header": header(1 + number / 30)} | image_fields(shot.images[side])
                bag.write(f"/{topic}", IMAGE, 1 + number / 30 + 3 * side, image)
    found = track(tmp_path / "bag")
    assert len(found) == 64
    assert np.abs(found.positions[:16] - [shot.positions for shot in shots]).max() < 0.04


def test_a_first_image_that_is_empty_is_counted_as_lost(tmp_path, track, stereo, capsys):
    def empty(side, number, image, info):
        if (side, number) == (0, 0):
            image |= {"data": np.empty(0, np.uint8)}

    found = track(record(tmp_path / "bag", stereo, edit=empty))
    assert worst(found, (stereo[0], stereo[1][1:])) < 0.008
    assert "15 of 16 frames; point tracked in 93.8%" in capsys.readouterr().out


def test_depth_in_other_units(tmp_path, track, rgbd):
    def floating(side, number, image, info):
        if side:
            image |= image_fields(rgbd[1][number].images[1].astype("f4")) | {"encoding": "32FC1"}

    def tenths(side, number, image, info):
        if side:
            image |= image_fields(rgbd[1][number].images[1] * 10)

    assert worst(track(record(tmp_path / "a", rgbd, edit=floating)), rgbd) < 0.008
    bag = record(tmp_path / "b", rgbd, edit=tenths)
    with pytest.raises(TrajsigError, match=r"times its usual size.*0\.0001"):
        track(bag)
    assert worst(track(bag, "--depth-scale", "0.0001"), rgbd) < 0.008


def test_an_identity_k_gives_way_to_p(tmp_path, track):
    def identity(side, number, image, info):
        info["k"] = np.eye(3).ravel()

    film = filmed(camera="rgbd", distortion=0.0)
    assert worst(track(record(tmp_path / "bag", film, edit=identity)), film) < 0.008


def test_points_stay_in_the_left_frame_if_its_p_holds_the_baseline(tmp_path, track, stereo):
    def shifted(side, number, image, info):
        info["p"] = info["p"] - np.eye(12)[3] * stereo[0].cameras[1].projection[0, 3]

    assert worst(track(record(tmp_path / "bag", stereo, edit=shifted)), stereo) < 0.008


def mono(side, number, image, info):
    image |= {"encoding": "mono8", "step": 320, "data": image["data"][::3].copy()}


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (mono, "no hue"),
        (lambda side, number, image, info: info.update(k=np.zeros(9)), "not calibrated"),
        (lambda side, number, image, info: info.update(p=np.zeros(12)), "baseline is zero"),
        (lambda side, number, image, info: info.update(p=abs(info["p"])), "wrong sign"),
        (lambda side, number, image, info: info.update(width=640), "calibration is for 640x240"),
        (
            lambda side, number, image, info: image.update(header=header(9 * side + number / 30)),
            "never pair: their stamps are 9.000 s apart",
        ),
    ],
)
def test_a_bad_set_up_is_refused_and_nothing_is_written(tmp_path, track, stereo, edit, cause):
    with pytest.raises(TrajsigError, match=cause):
        track(record(tmp_path / "bag", stereo, edit=edit))
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize("colour_frame", ["kinect_rgb", "kinect_depth", ""])
def test_unregistered_depth_of_the_same_size_is_refused(tmp_path, track, rgbd, colour_frame):
    def two_lenses(side, number, image, info):
        info["k"] = info["k"] * (1 + 0.1 * side)
        if side == 0:
            image["header"] = image["header"] | {"frame_id": colour_frame}

    # Either the frames or the two CameraInfos give it away.
    second_info = "depth/camera_info" if colour_frame == "kinect_depth" else ""
    topics = [rgbd[0].topics[0], ("depth/image_raw", second_info)]
    bag = record(tmp_path / "bag", rgbd, topics, ("kinect_rgb", "kinect_depth"), edit=two_lenses)
    with pytest.raises(TrajsigError, match=r"not registered.*depth_to_rgb"):
        track(bag)
    assert worst(track(bag, "--registered"), rgbd) < 0.008


def test_an_unclear_choice_lists_the_candidates(tmp_path, track, stereo, rgbd):
    def depth(bag, shot):
        image = rgbd[1][round(30 * (shot.stamps[0] - 100))].images[1]
        fields = {"header": header(shot.stamps[0], "camera")} | image_fields(image)
        bag.write("/depth", IMAGE, shot.stamps[0] + 50, fields)

    bag = record(tmp_path / "bag", stereo, extra=depth)
    with pytest.raises(TrajsigError, match="--topic /left/image_raw --topic /depth"):
        track(bag)
    assert worst(track(bag, "--topic", "depth"), rgbd) < 0.008
    assert worst(track(bag, "--topic", "right/image_raw"), stereo) < 0.008


def test_a_still_marker_before_a_moving_camera_stands_still_in_the_fixed_frame(
    tmp_path, track, stereo
):
    def tf(bag, shot):
        move = {"translation": dict(zip("xyz", (1 - shot.positions[0]).tolist(), strict=True))}
        link = {"header": header(shot.stamps[0], "odom"), "child_frame_id": "camera"}
        message = {"transforms": [link | {"transform": move | {"rotation": {"w": 1.0}}}]}
        bag.write("/tf", "tf2_msgs/msg/TFMessage", shot.stamps[0] + 50, message)
        bag.write("/odom", "nav_msgs/msg/Odometry", shot.stamps[0] + 50, {"header": link["header"]})

    bag = record(tmp_path / "bag", stereo, extra=tf)
    assert np.abs(track(bag, "--fixed-frame", "odom").positions - 1).max() < 0.008
    moved = collect(open_samples(bag, (), {"triangulator": {"fixed_frame": "odom"}}))
    assert moved.frame == "odom"
    assert np.abs(moved.positions - 1).max() < 0.008
    with pytest.raises(TrajsigError, match="choose with --topic among /odom, /left"):
        next(open_samples(bag))


def test_two_videos_with_ros_calibration_files(tmp_path, track, stereo, capsys):
    rig, shots = stereo
    videos, files = ([tmp_path / f"{side}.{kind}" for side in "lr"] for kind in ("avi", "yaml"))
    for side, camera in enumerate(rig.cameras):
        writer = cv2.VideoWriter(str(videos[side]), cv2.VideoWriter_fourcc(*"FFV1"), 30, (320, 240))
        for shot in shots:
            writer.write(shot.images[side])
        writer.release()
        info = camera.info_fields()
        names = (
            "camera_matrix",
            "distortion_coefficients",
            "rectification_matrix",
            "projection_matrix",
        )
        entries = {
            name: {"data": info[key].tolist()} for name, key in zip(names, "kdrp", strict=True)
        }
        files[side].write_text(yaml.safe_dump(entries))
    found = track(*videos, "--calibration", *files)
    assert worst(found, stereo) < 0.01
    assert found.times == pytest.approx(np.arange(16) / 30, abs=1e-3)
    with pytest.raises(TrajsigError, match="--calibration"):
        track(*videos)
    whole = videos[1].read_bytes()
    videos[1].write_bytes(whole[: len(whole) // 2])
    capsys.readouterr()
    count = len(track(*videos, "--calibration", *files))
    assert 4 < count < 10
    assert f"{count} of 16 frames; point tracked in {count / 16:.1%}" in capsys.readouterr().out
    bag = record(tmp_path / "bag", stereo, [(image, "") for image, _ in rig.topics])
    with pytest.raises(TrajsigError, match="no CameraInfo"):
        track(bag)
    assert worst(track(bag, "--calibration", *files), stereo) < 0.008


@pytest.mark.parametrize("stamped", [True, False])
def test_a_skeleton_bag(tmp_path, track, stamped):
    with BagWriter(tmp_path / "bag") as bag:
        for number in range(6):
            markers = [
                {
                    "header": header(stamped * (100 + number), "depth"),
                    "id": 100 * body + joint,
                    "pose": {"position": {"x": joint / 100, "y": 0.01 * number, "z": z}},
                }
                for body, z in ((1, 3.0 - number), (2, 2.5))
                for joint in range(32)
            ]
            kind = "visualization_msgs/msg/MarkerArray"
            bag.write("/k4a/body_tracking_data", kind, 200 + number, {"markers": markers})
    found = collect(open_samples(tmp_path / "bag", (), read_config("skeleton")))
    assert found.names == ("left_hand", "right_hand", "hip_center")
    assert found.times.tolist() == [(100 if stamped else 200) + number for number in range(6)]
    assert found.positions[-1, 1].tolist() == [0.15, 0.05, 2.5]
    head = track(tmp_path / "bag", "--points", "head", "--origin", "neck")
    assert head.positions[0, 0] == pytest.approx((0.23, 0, 0))


def test_point_topics_take_the_pose_trackers_choice_and_names(tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        for number in range(1, 5):
            for x, topic in enumerate(("/robot/a", "/robot/b", "/robot/c")):
                message = {"header": header(number), "point": {"x": float(x)}}
                bag.write(topic, "geometry_msgs/msg/PointStamped", number, message)
    config = {"pose_tracker": {"topics": ["c", "a"], "names": ["left", "right"]}}
    found = collect(open_samples(tmp_path / "bag", (), config))
    assert found.names == ("left", "right")
    assert found.positions[:, :, 0].tolist() == [[2, 0]] * 4
