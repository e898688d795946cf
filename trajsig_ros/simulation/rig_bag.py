"""The simulated rig's images as a bag."""

from pathlib import Path

from trajsig_ros.io.bags.writer import BagWriter, header
from trajsig_ros.simulation.rig import FRAME, Rig
from trajsig_ros.tracking.images import image_fields
from trajsig_ros.trajectory.types import Trajectory


def write_rig_bag(path: str | Path, rig: Rig, trajectory: Trajectory) -> None:
    """Film a trajectory. An image takes about 1 MB at 640x480."""
    with BagWriter(path) as bag:
        for frame in rig.frames(trajectory):
            for (image_topic, info_topic), camera, stamp, image in zip(
                rig.topics, rig.cameras, frame.stamps, frame.images, strict=True
            ):
                head = {"header": header(stamp, FRAME)}
                info, picture = head | camera.info_fields(), head | image_fields(image)
                bag.write(f"/{info_topic}", "sensor_msgs/msg/CameraInfo", stamp, info)
                bag.write(f"/{image_topic}", "sensor_msgs/msg/Image", stamp, picture)
