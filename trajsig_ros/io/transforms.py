"""TF: a buffer of transforms, fed by a node as they arrive or from a bag."""

import logging
import math
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.messages import seconds
from trajsig_ros.io.poses import IDENTITY, Pose, compose, interpolated, inverse, normalised, product
from trajsig_ros.trajectory.stamps import RESTART_SECONDS, StampOrder
from trajsig_ros.trajectory.types import Sample

if TYPE_CHECKING:
    from trajsig_ros.io.bags.reader import Bag

logger = logging.getLogger(__name__)

TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
_FIRST_LOOK = 500

_UNKNOWN = (math.nan,) * 7


class Mount(NamedTuple):
    parent: str
    static: bool


class Link:
    """A frame's poses at rising stamps, each in the parent that it had then.

    A static pose stands until the next one, and the first also before its stamp.
    """

    def __init__(self, child: str) -> None:
        self.child = child
        self.stamps = array("d")
        self._poses = array("d")
        self._mounts: list[Mount] = []
        self._order: StampOrder[tuple[float, Pose, Mount]] = StampOrder()

    @property
    def static(self) -> bool:
        return self._mounts[-1].static

    def add(self, stamp: float, pose: Pose, mount: Mount, history: float) -> None:
        updates = [(stamp, pose, mount)]
        if history < math.inf and self.stamps and (mount.static or self.static):
            self._forget(len(self.stamps))
            self._order.start_over()
        # A late transform fills a gap. A stamp that is known, or before all, may begin a new loop.
        if history < math.inf and not mount.static and not self._fills_gap(stamp):
            restarted, admitted = self._order.admit(stamp, updates[0])
            if restarted:
                self._forget(len(self.stamps))
            if restarted or (self.stamps and stamp < self.stamps[-1] - RESTART_SECONDS):
                updates = admitted
        for time, values, place in updates:
            index = bisect_left(self.stamps, time)
            if index == len(self.stamps) or self.stamps[index] != time:
                self.stamps.insert(index, time)
                self._poses[7 * index : 7 * index] = array("d", values)
                self._mounts.insert(index, place)
            elif place.static:
                self._poses[7 * index : 7 * index + 7] = array("d", values)
                self._mounts[index] = place
        if updates and self.stamps[0] < stamp - 2 * history:
            self._forget(bisect_left(self.stamps, stamp - history) - 1)

    def parent(self, stamp: float = math.inf) -> str:
        return self._mounts[max(bisect_right(self.stamps, stamp) - 1, 0)].parent

    def moving_stamps(self) -> list[float]:
        return [t for t, mount in zip(self.stamps, self._mounts, strict=True) if not mount.static]

    def changes(self) -> list[float]:
        """The stamps at which it got a new parent."""
        pairs = zip(self.stamps[1:], pairwise(self._mounts), strict=True)
        return [stamp for stamp, (old, new) in pairs if old.parent != new.parent]

    def at(self, stamp: float) -> Pose | None:
        """The pose in `parent(stamp)`. As in tf2, the older one stands until a new parent's."""
        index = max(bisect_right(self.stamps, stamp) - 1, 0)
        if self._mounts[index].static or self.stamps[index] == stamp:
            return self._pose(index)
        if not self.stamps[0] < stamp < self.stamps[-1]:
            return None
        if self._mounts[index] != self._mounts[index + 1]:
            return self._pose(index)
        start, end = self.stamps[index : index + 2]
        return interpolated(
            self._pose(index), self._pose(index + 1), (stamp - start) / (end - start)
        )

    def _fills_gap(self, stamp: float) -> bool:
        index = bisect_left(self.stamps, stamp)
        return 0 < index < len(self.stamps) and self.stamps[index] != stamp

    def _pose(self, index: int) -> Pose:
        return tuple(self._poses[7 * index : 7 * index + 7])

    def _forget(self, count: int) -> None:
        del self.stamps[:count], self._poses[: 7 * count], self._mounts[:count]


class TransformBuffer:
    """Interpolates and never extrapolates, as tf2 does. Keeps at least `history` seconds."""

    def __init__(self, history: float = 10.0) -> None:
        self.links: dict[str, Link] = {}
        self._history = history

    def add(self, transform: Any, static: bool = False, arrival: float = 0.0) -> None:
        """Take a TransformStamped. `arrival` stands in for a stamp of zero."""
        parent, child = _frames(transform)
        t, q = transform.transform.translation, transform.transform.rotation
        pose = (t.x, t.y, t.z, *normalised((q.x, q.y, q.z, q.w)))
        if not math.isfinite(sum(pose)):
            return
        if child not in self.links:
            self.links[child] = Link(child)
        stamp = seconds(transform.header.stamp) or arrival
        self.links[child].add(stamp, pose, _mount(parent, static), self._history)

    def chain(
        self, target: str, source: str, stamp: float = math.inf
    ) -> tuple[list[Link], list[Link]] | None:
        """The links from each frame up to their common ancestor; None if they have none."""
        first, second = self._ancestry(target, stamp), self._ancestry(source, stamp)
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
        for links in self.chain(target, source, stamp) or ():
            pose: Pose = IDENTITY
            for link in links:
                if (step := link.at(stamp)) is None:
                    return None
                pose = compose(step, pose)
            ends.append(pose)
        return compose(inverse(ends[0]), ends[1]) if ends else None

    def transform(self, sample: Sample, frame: str) -> Sample:
        """The sample in `frame`, with its points missing if TF does not cover its stamp."""
        pose = self.lookup(frame, sample.frame, sample.stamp) or _UNKNOWN
        moved = [compose(pose, (*xyz, 0, 0, 0, 1))[:3] for xyz in sample.positions.tolist()]
        orientations = sample.orientations
        if orientations is not None:
            orientations = np.array([product(pose[3:], q) for q in orientations.tolist()])
        positions = np.array(moved).reshape(-1, 3)
        return replace(sample, positions=positions, orientations=orientations, frame=frame)

    def sample(self, parent: str, child: str, stamp: float, name: str) -> Sample:
        """The frame `child` as a point in `parent`, missing if TF does not cover the stamp."""
        pose = self.lookup(parent, child, stamp) or _UNKNOWN
        return Sample(stamp, np.array([pose[:3]]), (name,), np.array([pose[3:]]), parent)

    def _ancestry(self, frame: str, stamp: float) -> list[str]:
        line = [frame.lstrip("/")]
        while (link := self.links.get(line[-1])) and (parent := link.parent(stamp)) not in line:
            line.append(parent)
        return line


@lru_cache(maxsize=4096)
def _mount(parent: str, static: bool) -> Mount:
    """Shared, so that a long history costs a pointer a pose."""
    return Mount(parent, static)


class RecordedTransforms:
    """A bag's TF. Only the links that a lookup needs are kept in memory."""

    def __init__(self, bag: "Bag") -> None:
        self._bag = bag
        self._topics = [topic.name for topic in bag.topics.values() if topic.type in TF_TYPES]
        self._buffers: dict[tuple[str, str], TransformBuffer] = {}
        self._parents: dict[str, set[str]] = defaultdict(set)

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
        buffer, stamps = self.between(parent, child), list[float]()
        moving = {link.child: link.moving_stamps() for link in buffer.links.values()}
        for start, end in pairwise([*_epochs(buffer), math.inf]):
            links = (link for side in buffer.chain(parent, child, start) or () for link in side)
            spans = (moving[link.child] for link in links)
            within = [span[bisect_left(span, start) : bisect_left(span, end)] for span in spans]
            stamps += sorted([[], *within], key=len)[-1]
        if not stamps:
            raise TrajsigError(f"{self._bag.path}: {child} is fixed to {parent}: it never moves")
        uncovered = 0
        for stamp in stamps:
            sample = buffer.sample(parent, child, stamp, name)
            uncovered += math.isnan(sample.positions[0, 0])
            yield sample
        if uncovered:
            logger.warning(
                "%s: %s is missing at %d stamps that other links of its TF chain do not cover",
                *(self._bag.path, child, uncovered),
            )

    def between(self, target: str, source: str) -> TransformBuffer:
        """A buffer with the whole history of the links above two frames."""
        if (target, source) not in self._buffers:
            buffer = self._load({target.lstrip("/"), source.lstrip("/")})
            if not any(buffer.chain(target, source, stamp) for stamp in _epochs(buffer)):
                known = ", ".join(f"{p}.{c}" for c, ps in self._parents.items() for p in sorted(ps))
                raise TrajsigError(
                    f"{self._bag.path}: TF does not link {target} and {source}; "
                    f"the bag has {known or 'no TF'}"
                )
            self._buffers[target, source] = buffer
        return self._buffers[target, source]

    def _load(self, frames: set[str]) -> TransformBuffer:
        """The tree is learned from the bag's start. A parent that comes later costs a new pass."""
        if len(frames) == 1:
            return TransformBuffer()
        for transform, _, _ in islice(self._updates(), _FIRST_LOOK):
            parent, child = _frames(transform)
            self._parents[child].add(parent)
        while True:
            wanted, buffer = self._with_ancestors(frames), TransformBuffer(math.inf)
            for update in self._updates():
                parent, child = _frames(update[0])
                self._parents[child].add(parent)
                if child in wanted:
                    buffer.add(*update)
            if not (self._with_ancestors(frames) - wanted) & self._parents.keys():
                return buffer

    def _with_ancestors(self, frames: set[str]) -> set[str]:
        found = set(frames)
        while frames := {p for frame in frames for p in self._parents.get(frame, ())} - found:
            found |= frames
        return found

    def _updates(self) -> Iterator[tuple[Any, bool, float]]:
        for topic, time, _, message in self._bag.messages(self._topics):
            for transform in message.transforms:
                yield transform, topic.endswith("tf_static"), time


def _epochs(buffer: TransformBuffer) -> list[float]:
    """The stamps from each of which the tree keeps its shape until the next."""
    return sorted({-math.inf, *(t for link in buffer.links.values() for t in link.changes())})


def _frames(transform: Any) -> tuple[str, str]:
    return transform.header.frame_id.lstrip("/"), transform.child_frame_id.lstrip("/")
