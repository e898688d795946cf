"""One person's joints from the Azure Kinect driver's body-tracking markers."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.messages import seconds
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.stamps import FROZEN_RUN, RESTART_SECONDS, FrozenStamps
from trajsig_ros.trajectory.types import Sample

_ARM = ("clavicle", "shoulder", "elbow", "wrist", "hand", "handtip", "thumb")
_LEG = ("hip", "knee", "ankle", "foot")
# In the order of k4abt_joint_id_t, whose pelvis is hip_center here as in Kinect data sets.
JOINTS = (
    *("hip_center", "spine_navel", "spine_chest", "neck"),
    *(f"{side}_{joint}" for limb in (_ARM, _LEG) for side in ("left", "right") for joint in limb),
    *("head", "nose", "left_eye", "left_ear", "right_eye", "right_ear"),
)
IDS_PER_BODY = 100
ANY_BODY = -1
# The SDK gives a person whom it lost a new id. One who appears this near (m) and soon (s) is them.
SAME_PERSON_DISTANCE = 0.4
SAME_PERSON_SECONDS = 2.0
_DELETE = (2, 3)


@dataclass(frozen=True)
class SkeletonSettings(Settings):
    skeleton_topic: str = setting("body_tracking_data", "The driver's MarkerArray topic.")
    joints: tuple[str, ...] = setting(
        ("left_hand", "right_hand", "hip_center"), "The joints to publish.", choices=JOINTS
    )
    body: int = setting(
        ANY_BODY, "Id of the operator's body; -1 for the nearest person.", low=-1, high=2**24
    )
    locked: bool = setting(False, "Never move on to someone else when the operator leaves.")


@dataclass(frozen=True)
class Skeletons:
    """The markers of one MarkerArray, and when it arrived."""

    markers: Sequence[Any]
    arrival: float


class SkeletonTracker:
    """The stage from markers to samples. It stays on one body, `operator`."""

    def __init__(self, settings: SkeletonSettings) -> None:
        self.bodies: list[int] = []
        self.stamps = FrozenStamps()
        self._latest: tuple[float, float, str] | None = None
        self._place: tuple[float, ...] = ()
        self._seen = -math.inf
        self.configure(settings)

    def configure(self, settings: SkeletonSettings) -> None:
        """Take new settings. Locking with no `body` keeps the present operator."""
        if not settings.joints:
            raise TrajsigError("joints is empty; name at least one")
        keep = settings.locked and settings.body == ANY_BODY and self._latest
        self._settings = settings
        self._joints = [JOINTS.index(name) for name in settings.joints]
        if not keep:
            self.finish()

    def step(self, skeletons: Skeletons) -> list[Sample]:
        markers = [marker for marker in skeletons.markers if marker.action not in _DELETE]
        if markers:
            header = markers[0].header
            stamp = self.stamps.resolve(seconds(header.stamp), skeletons.arrival)
            if self._latest and stamp < self._latest[0] - RESTART_SECONDS:
                self._seen = min(self._seen, stamp)
            self._latest = stamp, skeletons.arrival, header.frame_id
        if self._latest is None:
            return []
        # An empty array has no stamp.
        stamp = self._latest[0] + (skeletons.arrival - self._latest[1])
        bodies: dict[int, dict[int, Any]] = {}
        for marker in markers:
            body, joint = divmod(marker.id, IDS_PER_BODY)
            bodies.setdefault(body, {})[joint] = marker.pose
        self.bodies = sorted(bodies)
        poses = self._operator_of(bodies, stamp)
        rows = np.array([_row(poses.get(joint)) for joint in self._joints])
        return [Sample(stamp, rows[:, :3], self._settings.joints, rows[:, 3:], self._latest[2])]

    def advance(self, now: float) -> list[Sample]:
        return []

    def finish(self) -> list[Sample]:
        self.operator = self._settings.body
        self._seen = -math.inf
        self._others: set[int] = set()
        return []

    def _operator_of(self, bodies: dict[int, dict[int, Any]], stamp: float) -> dict[int, Any]:
        places = {body: _row(poses[min(poses)])[:3] for body, poses in bodies.items()}
        if self.operator not in bodies:
            self.operator = self._successor(places, stamp)
        if self.operator in bodies:
            self._place, self._seen = places[self.operator], stamp
            self._others = bodies.keys() - {self.operator}
        return bodies.get(self.operator, {})

    def _successor(self, places: dict[int, tuple[float, ...]], stamp: float) -> int:
        if stamp - self._seen <= SAME_PERSON_SECONDS:
            near = (
                body
                for body, place in places.items()
                if body not in self._others and math.dist(place, self._place) < SAME_PERSON_DISTANCE
            )
            return next(near, self.operator)
        if self._settings.body != ANY_BODY or (self._settings.locked and self.operator != ANY_BODY):
            return self.operator
        return min(places, key=lambda body: math.hypot(*places[body]), default=ANY_BODY)


def track_skeletons(
    read: Callable[[], Iterator[Any]], settings: SkeletonSettings
) -> Iterator[Sample]:
    """The tracker over the `Bag.messages` that each call of `read` starts."""
    tracker = SkeletonTracker(settings)
    # Find out first whether the stamps run, so that a recording never mixes two clocks.
    for message in islice((message for message in read() if message.data.markers), FROZEN_RUN):
        tracker.stamps.resolve(seconds(message.data.markers[0].header.stamp), message.time)
    for message in read():
        yield from tracker.step(Skeletons(message.data.markers, message.time))


def _row(pose: Any) -> tuple[float, ...]:
    if pose is None:
        return (math.nan,) * 7
    p, q = pose.position, pose.orientation
    return p.x, p.y, p.z, q.x, q.y, q.z, q.w
