"""TF: a buffer of transforms, fed by a node as they arrive or from a bag."""

import logging
import math
from array import array
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.messages import seconds
from trajsig_ros.trajectory.stamps import StampOrder
from trajsig_ros.trajectory.types import Sample

if TYPE_CHECKING:
    from trajsig_ros.io.bags.reader import Bag

logger = logging.getLogger(__name__)

TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")

# x, y, z and the quaternion's x, y, z, w. Plain floats: NumPy is slower on so few numbers.
Pose = tuple[float, ...]
_IDENTITY = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)
_UNKNOWN = (math.nan,) * 7


class Link:
    """A frame's poses in its parent, at rising stamps."""

    def __init__(self, parent: str, child: str, static: bool) -> None:
        self.parent, self.child, self.static = parent, child, static
        self.stamps = array("d")
        self._poses = array("d")
        self._order: StampOrder[tuple[float, Pose]] = StampOrder()

    def add(self, stamp: float, pose: Pose, history: float) -> None:
        restarted, updates = True, [(stamp, pose)]
        if not self.static:
            restarted, updates = self._order.admit(stamp, (stamp, pose))
        if restarted and (self.static or history < math.inf):
            self._forget(len(self.stamps))
        for time, values in updates:
            if not self.stamps or time > self.stamps[-1]:
                self.stamps.append(time)
                self._poses.extend(values)
        if updates and self.stamps[0] < stamp - 2 * history:
            self._forget(bisect_left(self.stamps, stamp - history) - 1)

    def at(self, stamp: float) -> Pose | None:
        if self.static:
            return self._pose(0)
        if not self.stamps or not self.stamps[0] <= stamp <= self.stamps[-1]:
            return None
        after = bisect_left(self.stamps, stamp)
        if self.stamps[after] == stamp:
            return self._pose(after)
        start, end = self.stamps[after - 1 : after + 1]
        return _between(self._pose(after - 1), self._pose(after), (stamp - start) / (end - start))

    def _pose(self, index: int) -> Pose:
        return tuple(self._poses[7 * index : 7 * index + 7])

    def _forget(self, count: int) -> None:
        del self.stamps[:count], self._poses[: 7 * count]


class TransformBuffer:
    """Interpolates and never extrapolates, as tf2 does. Keeps at least `history` seconds."""

    def __init__(self, history: float = 10.0) -> None:
        self.links: dict[str, Link] = {}
        self._history = history

    def add(self, transform: Any, static: bool = False, arrival: float = 0.0) -> None:
        """Take a TransformStamped. `arrival` stands in for a stamp of zero."""
        parent, child = _frames(transform)
        t, q = transform.transform.translation, transform.transform.rotation
        pose = (t.x, t.y, t.z, *_unit((q.x, q.y, q.z, q.w)))
        if not math.isfinite(sum(pose)):
            return
        link = self.links.get(child)
        if not link or (link.parent, link.static) != (parent, static):
            link = self.links[child] = Link(parent, child, static)
        link.add(seconds(transform.header.stamp) or arrival, pose, self._history)

    def chain(self, target: str, source: str) -> tuple[list[Link], list[Link]] | None:
        """The links from each frame up to their common ancestor; None if they have none."""
        first, second = self._ancestry(target), self._ancestry(source)
        for steps, frame in enumerate(first):
            if frame in second:
                return (
                    [self.links[child] for child in first[:steps]],
                    [self.links[child] for child in second[: second.index(frame)]],
                )
        return None

    def lookup(self, target: str, source: str, stamp: float) -> Pose | None:
        """The pose of `source` in `target`; None if it is not known, or not yet, at this stamp."""
        ends = []
        for links in self.chain(target, source) or ():
            pose: Pose = _IDENTITY
            for link in links:
                if (step := link.at(stamp)) is None:
                    return None
                pose = _compose(step, pose)
            ends.append(pose)
        return _compose(_inverse(ends[0]), ends[1]) if ends else None

    def transform(self, sample: Sample, frame: str) -> Sample:
        """The sample in `frame`, with its points missing if TF does not cover its stamp."""
        pose = self.lookup(frame, sample.frame, sample.stamp) or _UNKNOWN
        moved = [_compose(pose, (*xyz, 0, 0, 0, 1))[:3] for xyz in sample.positions.tolist()]
        orientations = sample.orientations
        if orientations is not None:
            orientations = np.array([_product(pose[3:], q) for q in orientations.tolist()])
        positions = np.array(moved).reshape(-1, 3)
        return replace(sample, positions=positions, orientations=orientations, frame=frame)

    def sample(self, parent: str, child: str, stamp: float, name: str) -> Sample:
        """The frame `child` as a point in `parent`, missing if TF does not cover the stamp."""
        pose = self.lookup(parent, child, stamp) or _UNKNOWN
        return Sample(stamp, np.array([pose[:3]]), (name,), np.array([pose[3:]]), parent)

    def _ancestry(self, frame: str) -> list[str]:
        line = [frame.lstrip("/")]
        while (link := self.links.get(line[-1])) and link.parent not in line:
            line.append(link.parent)
        return line


class RecordedTransforms:
    """A bag's TF. Only the links that a lookup needs are kept in memory."""

    def __init__(self, bag: "Bag") -> None:
        self._bag = bag
        self._topics = [topic.name for topic in bag.topics.values() if topic.type in TF_TYPES]
        self._buffers: dict[tuple[str, str], TransformBuffer] = {}

    def moving_pairs(self) -> list[tuple[str, str]]:
        """Parent and child of every link that is not static."""
        return list(dict.fromkeys(_frames(item) for item, fixed, _ in self._updates() if not fixed))

    def transform(self, sample: Sample, frame: str) -> Sample:
        """The sample in `frame`, with its points missing if TF does not cover its stamp."""
        if not sample.frame:
            raise TrajsigError(f"{self._bag.path}: cannot move points with no frame to {frame}")
        return self.between(frame, sample.frame).transform(sample, frame)

    def samples(self, parent: str, child: str, name: str) -> Iterator[Sample]:
        """The child's motion in the parent, at the stamps of the busiest link between them."""
        buffer = self.between(parent, child)
        moving = [link.stamps for link in buffer.links.values() if not link.static]
        if not moving:
            raise TrajsigError(f"{self._bag.path}: {child} is fixed to {parent}: it never moves")
        uncovered = 0
        for stamp in max(moving, key=len):
            sample = buffer.sample(parent, child, stamp, name)
            uncovered += math.isnan(sample.positions[0, 0])
            yield sample
        if uncovered:
            logger.warning(
                "%s: %s is missing at %d stamps that other links of its TF chain do not cover",
                *(self._bag.path, child, uncovered),
            )

    def between(self, target: str, source: str) -> TransformBuffer:
        """A buffer with the whole history of the links between two frames."""
        if (target, source) not in self._buffers:
            wanted = self._route(target, source)
            buffer = self._buffers[target, source] = TransformBuffer(math.inf)
            for update in self._updates() if wanted else ():
                if _frames(update[0]) in wanted:
                    buffer.add(*update)
        return self._buffers[target, source]

    def _route(self, target: str, source: str) -> set[tuple[str, str]]:
        tree, updates = TransformBuffer(0.0), self._updates()
        while (chain := tree.chain(target, source)) is None:
            if (update := next(updates, None)) is None:
                known = ", ".join(f"{link.parent}.{link.child}" for link in tree.links.values())
                raise TrajsigError(
                    f"{self._bag.path}: TF does not link {target} and {source}; "
                    f"the bag has {known or 'no TF'}"
                )
            tree.add(*update)
        return {(link.parent, link.child) for side in chain for link in side}

    def _updates(self) -> Iterator[tuple[Any, bool, float]]:
        for topic, time, _, message in self._bag.messages(self._topics):
            for transform in message.transforms:
                yield transform, topic.endswith("tf_static"), time


def _frames(transform: Any) -> tuple[str, str]:
    return transform.header.frame_id.lstrip("/"), transform.child_frame_id.lstrip("/")


def _unit(q: Pose) -> Pose:
    """A rotation that was left all zero is taken as none."""
    norm = math.hypot(*q)
    return tuple(value / norm for value in q) if norm else _IDENTITY[3:]


def _product(p: Pose, q: Pose) -> Pose:
    (a, b, c, d), (x, y, z, w) = p, q
    return (
        d * x + a * w + b * z - c * y,
        d * y + b * w + c * x - a * z,
        d * z + c * w + a * y - b * x,
        d * w - a * x - b * y - c * z,
    )


def _compose(outer: Pose, inner: Pose) -> Pose:
    x, y, z, a, b, c, d = outer
    u, v, w, _ = _product(_product(outer[3:], (*inner[:3], 0.0)), (-a, -b, -c, d))
    return (x + u, y + v, z + w, *_product(outer[3:], inner[3:]))


def _inverse(pose: Pose) -> Pose:
    x, y, z, a, b, c, d = pose
    return _compose((0.0, 0.0, 0.0, -a, -b, -c, d), (-x, -y, -z, 0.0, 0.0, 0.0, 1.0))


def _between(first: Pose, second: Pose, share: float) -> Pose:
    """Linear in position and spherical in rotation, the short way round."""
    cosine = sum(p * q for p, q in zip(first[3:], second[3:], strict=True))
    angle = math.acos(min(abs(cosine), 1.0)) or 1e-9
    early = math.sin((1 - share) * angle) / math.sin(angle)
    late = math.copysign(math.sin(share * angle) / math.sin(angle), cosine)
    return (
        *(p + share * (q - p) for p, q in zip(first[:3], second[:3], strict=True)),
        *(early * p + late * q for p, q in zip(first[3:], second[3:], strict=True)),
    )
