from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose, PoseStamped, Quaternion, Vector3
from nav_msgs.msg import Path

from trajsig_ros import msg
from trajsig_ros.descriptors.stage import Describer, Description, DescriptorSettings
from trajsig_ros.nodes.base import TrajsigNode
from trajsig_ros.nodes.conversions import (
    header_message,
    point_messages,
    sample_from,
    sample_message,
    seconds,
)
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.types import Sample, point_columns

# A path is for looking at, so it has at most this many poses and is sent this often (s).
PATH_POSES, PATH_INTERVAL = 200, 0.1


@dataclass(frozen=True)
class TrailSettings(Settings):
    path_point: str = setting("", "The point that `path` follows; the first if empty.")
    path_seconds: float = setting(4.0, "How far back `path` goes (s).", low=0.1, high=600.0)


class DescriptorNode(TrajsigNode):
    """Streams the smoothed motion, its signature and its LRFb, one message of each a sample.

    - Subscribes to `points` (Sample).
    - Publishes `smoothed` (Sample), late by half the `smoothing_window` (eight windows with the
      wavelet) and about three samples. Orientations, confidences and channels pass as they came.
    - Publishes `signature` (Signature) and `lrfb` (Lrfb), later again by `horizon`. All three
      carry the stamp of the sample that they describe.
    - Publishes `path` (nav_msgs/Path): the recent smoothed motion, for RViz.
    """

    SETTINGS = (DescriptorSettings, TrailSettings, Preprocessing)

    def __init__(self, name: str = "descriptor", **options: Any) -> None:
        super().__init__(name, **options)
        self._stage = Describer(self.settings(DescriptorSettings), self.settings(Preprocessing))
        self._stage.warm_up()
        self._path_settings = self.settings(TrailSettings)
        self._poses: deque[PoseStamped] = deque()
        self._path_sent = -np.inf
        self._smoothed = self.advertise(msg.Sample, "smoothed")
        self._signature = self.advertise(msg.Signature, "signature")
        self._lrfb = self.advertise(msg.Lrfb, "lrfb")
        self._path = self.advertise(Path, "path", depth=1)
        self.subscribe(msg.Sample, "points", self._on_points)

    def advance(self, now: float) -> None:
        self._publish(self._stage.advance(now))

    def status(self) -> Mapping[str, object]:
        order, lag = self._stage.order, self._stage.smoothing_lag
        return {"dropped": order.dropped, "restarts": order.restarts, "smoothing_lag": lag}

    def _on_points(self, message: Any) -> None:
        self._publish(self._stage.step(sample_from(message, self.stamp_of(message.header))))

    def _publish(self, results: list[Sample | Description]) -> None:
        # Building messages costs more than computing them, so none is built for nobody.
        for result in results:
            if isinstance(result, Sample):
                if self._smoothed.get_subscription_count():
                    self._smoothed.publish(sample_message(result))
                continue
            if self._signature.get_subscription_count():
                self._signature.publish(_signature_message(result))
            if self._lrfb.get_subscription_count():
                self._lrfb.publish(_lrfb_message(result))
        for result in results:
            if isinstance(result, Sample):
                self._extend_path(result)

    def _extend_path(self, sample: Sample) -> None:
        settings, poses = self._path_settings, self._poses
        column = point_columns(sample.names, [settings.path_point or sample.names[0]])
        since = sample.stamp - seconds(poses[-1].header.stamp) if poses else np.inf
        if since < 0 or (poses and poses[-1].header.frame_id != sample.frame):
            poses.clear()
            self._path_sent = -np.inf
        elif since < settings.path_seconds / PATH_POSES:
            return
        if np.isnan(sample.positions[column]).any():
            return
        header = header_message(sample.stamp, sample.frame)
        (position,) = point_messages(sample.positions[column])
        poses.append(PoseStamped(header=header, pose=Pose(position=position)))
        while seconds(poses[0].header.stamp) < sample.stamp - settings.path_seconds:
            poses.popleft()
        if sample.stamp - self._path_sent >= PATH_INTERVAL and self._path.get_subscription_count():
            self._path_sent = sample.stamp
            self._path.publish(Path(header=header, poses=list(poses)))


def _signature_message(description: Description) -> Any:
    kappa, kappa_s, tau, tau_s = description.signature.T.tolist()
    return msg.Signature(
        header=header_message(description.stamp, description.frame),
        names=description.names,
        kappa=kappa,
        kappa_s=kappa_s,
        tau=tau,
        tau_s=tau_s,
        speed=description.speed.tolist(),
    )


def _lrfb_message(description: Description) -> Any:
    rows = description.lrfb.tolist()
    return msg.Lrfb(
        header=header_message(description.stamp, description.frame),
        names=description.names,
        rotations=[Quaternion(w=w, x=x, y=y, z=z) for w, x, y, z, *_ in rows],
        velocities=[Vector3(x=x, y=y, z=z) for *_, x, y, z in rows],
    )
