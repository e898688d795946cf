from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sensor_msgs.msg import CameraInfo, Image

from trajsig_ros import msg
from trajsig_ros.io.inputs import read_trajectory
from trajsig_ros.nodes.base import TrajsigNode
from trajsig_ros.nodes.camera_messages import image_message, info_message
from trajsig_ros.nodes.conversions import sample_message
from trajsig_ros.settings import Settings, setting
from trajsig_ros.simulation.rig import FRAME, Rig, RigSettings, facing_camera, figure_of_eight
from trajsig_ros.trajectory.preprocessing import UP_AXES
from trajsig_ros.trajectory.types import Sample


@dataclass(frozen=True)
class PlaySettings(Settings):
    trajectory: str = setting("", "The recording to film; empty for a figure of eight.")
    distance: float = setting(
        1.0, "Centre it this far away (m); 0 if it is in the camera's frame.", low=0.0, high=2.5
    )
    up: str = setting("+z", "Its vertical axis, for centring it upright.", choices=UP_AXES)
    loop: bool = setting(True, "Play it again and again; otherwise once.")
    own_stamps: bool = setting(False, "Stamp the images with the recording's time, not the clock.")


class SimulatedRigNode(TrajsigNode):
    """Films markers on a trajectory, as a stereo pair or an RGB-D camera would.

    It starts once both image topics have a subscriber.

    - Publishes `image_raw` and `camera_info` under `left/` and `right/`, or `color/` and `depth/`,
      and the true positions on `~/truth` (Sample).
    """

    SETTINGS = (RigSettings, PlaySettings)
    SENDS_IMAGES = True

    def __init__(self, name: str = "simulated_rig", **options: Any) -> None:
        super().__init__(name, **options)
        self._rig, self._play = Rig(self.settings(RigSettings)), self.settings(PlaySettings)
        self._trajectory = figure_of_eight()
        if self._play.trajectory:
            self._trajectory = read_trajectory(self._play.trajectory)
        if self._play.trajectory and self._play.distance:
            self._trajectory = facing_camera(self._trajectory, self._play.distance, self._play.up)
        self._rig.render(self._trajectory, self._trajectory.times[0])
        self._length = int(self._trajectory.duration * self._rig.settings.rate + 1e-6) + 1
        self._images = [self.advertise(Image, topic, depth=10) for topic, _ in self._rig.topics]
        self._infos = [self.advertise(CameraInfo, topic, depth=10) for _, topic in self._rig.topics]
        self._truth = self.advertise(msg.Sample, "~/truth")
        self._sent, self._next, self._start = 0, 0, 0.0
        self.every(1 / self._rig.settings.rate, self._shoot)

    def status(self) -> Mapping[str, object]:
        return {"frames": self._sent, "finished": self._finished}

    @property
    def _finished(self) -> bool:
        return not self._play.loop and self._next >= self._length

    def _shoot(self) -> None:
        if self._finished:
            return
        if not self._sent:
            self._start = float(self._trajectory.times[0]) if self._play.own_stamps else self.now()
            if not all(publisher.get_subscription_count() for publisher in self._images):
                return
        rate = self._rig.settings.rate
        if not self._play.own_stamps:
            # Like a camera, it drops the frames that it is too slow for, and is never behind.
            self._next = max(self._next, int((self.now() - self._start) * rate))
            if self._finished:
                return
        time = float(self._trajectory.times[0]) + self._next % self._length / rate
        frame = self._rig.render(self._trajectory, time)
        shift = self._start + self._next / rate - time
        for side, camera in enumerate(self._rig.cameras):
            image = image_message(frame.images[side], frame.stamps[side] + shift, FRAME)
            self._infos[side].publish(info_message(camera, image.header))
            self._images[side].publish(image)
        truth = Sample(time + shift, frame.positions, self._trajectory.names, frame=FRAME)
        self._truth.publish(sample_message(truth))
        self._sent += 1
        self._next += 1
