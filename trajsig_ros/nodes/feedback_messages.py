"""Feedback as ROS messages: progress, results, paths and RViz markers."""

from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion, Vector3
from nav_msgs.msg import Path
from scipy.spatial.transform import Rotation
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from trajsig_ros import msg
from trajsig_ros.arrays import Floats
from trajsig_ros.feedback.comparison import Comparison
from trajsig_ros.feedback.live.follower import Progress
from trajsig_ros.feedback.scene import MEAN_COLOUR, Scene, deviation_colours
from trajsig_ros.nodes.conversions import header_message, point_messages, time_message
from trajsig_ros.trajectory.types import Trajectory

MAX_ELLIPSOIDS = 60


def progress_message(progress: Progress, names: tuple[str, ...], frame: str) -> Any:
    return msg.Progress(
        header=header_message(progress.stamp, frame),
        progress=progress.progress,
        deviation=progress.deviation,
        names=names,
        corrections=[Vector3(x=x, y=y, z=z) for x, y, z in progress.corrections.tolist()],
        lead=progress.lead,
    )


def feedback_message(comparison: Comparison, frame: str) -> Any:
    times = comparison.times
    frames, stations = comparison.warping_path.T.tolist()
    advice = [
        msg.Advice(
            **vars(each) | {"start": time_message(each.start), "end": time_message(each.end)}
        )
        for each in comparison.advice
    ]
    return msg.Feedback(
        header=header_message(float(times[-1]), frame),
        start=time_message(float(times[0])),
        score=comparison.score,
        distance=comparison.distance,
        advice=advice,
        times=(times - times[0]).tolist(),
        progress=comparison.progress.tolist(),
        deviation=comparison.deviation.tolist(),
        warping_frames=frames,
        warping_stations=stations,
    )


def path_message(path: Trajectory, start: float, frame: str) -> Path:
    """The first point's poses, each stamped with when to be there if one sets off at `start`."""
    assert path.orientations is not None
    poses = [
        PoseStamped(header=header_message(start + time, frame), pose=_pose(position, orientation))
        for time, position, orientation in zip(
            path.times.tolist(), path.positions[:, 0], path.orientations[:, 0], strict=True
        )
    ]
    return Path(header=header_message(start, frame), poses=poses)


class MarkerDrawing:
    """Markers in one frame, with lines as thick as suits a motion of this `size`.

    Each array replaces the last one of its topic. `origin` is added to every position.
    """

    def __init__(self, frame: str, size: float, origin: Floats) -> None:
        self._frame, self._width, self._origin = frame, size / 100, origin

    def scene(self, scene: Scene, text: str = "") -> MarkerArray:
        markers = [self._lines("reference", _segments(scene.mean), MEAN_COLOUR)]
        rows = slice(None, None, scene.centres[..., 0].size // MAX_ELLIPSOIDS + 1)
        for number, (centre, axes) in enumerate(
            zip(scene.centres[rows].reshape(-1, 3), scene.band[rows].reshape(-1, 3, 3), strict=True)
        ):
            markers.append(self._ellipsoid(number, centre, axes))
        if len(scene.trial):
            markers.append(self._trial(scene.trial, scene.deviation))
            markers.append(self._lines("warping", scene.links, (0.7, 0.7, 0.7), 0.3))
        if text:
            label = self._marker("advice", Marker.TEXT_VIEW_FACING, (1.0, 1.0, 1.0), 5)
            label.text, label.pose = text, _pose(scene.mean.mean(axis=(0, 1)) + self._origin)
            markers.append(label)
        return MarkerArray(markers=[Marker(action=Marker.DELETEALL), *markers])

    def live(self, scene: Scene, trail: list[Progress]) -> MarkerArray:
        """The trial so far, and the way back to the path."""
        array = self.scene(scene)
        if len(trail) > 1:
            path = np.array([each.positions for each in trail])
            array.markers.append(self._trial(path, np.array([each.deviation for each in trail])))
            ways = np.stack([path[-1], path[-1] + trail[-1].corrections], axis=1)
            array.markers.append(self._lines("correction", ways, (1.0, 1.0, 1.0)))
        return array

    def _marker(self, name: str, kind: int, colour: Any, width: float = 1.0) -> Marker:
        red, green, blue = colour
        side = width * self._width
        marker = Marker(header=header_message(0.0, self._frame), ns=name, type=kind)
        marker.color = ColorRGBA(r=red, g=green, b=blue, a=1.0)
        marker.scale = Vector3(x=side) if kind == Marker.LINE_LIST else Vector3(z=side)
        return marker

    def _lines(self, name: str, ends: Floats, colour: Any, width: float = 1.0) -> Marker:
        marker = self._marker(name, Marker.LINE_LIST, colour, width)
        marker.points = point_messages(ends.reshape(-1, 3) + self._origin)
        return marker

    def _trial(self, path: Floats, deviation: Floats) -> Marker:
        marker = self._lines("trial", _segments(path), (1.0, 1.0, 1.0), 1.5)
        colours = np.repeat(deviation_colours(deviation[1:]), 2 * path.shape[1], axis=0)
        marker.colors = [ColorRGBA(r=r, g=g, b=b, a=1.0) for r, g, b in colours.tolist()]
        return marker

    def _ellipsoid(self, number: int, centre: Floats, axes: Floats) -> Marker:
        radii = np.linalg.norm(axes, axis=0)
        turn = axes / radii * np.sign(np.linalg.det(axes))
        marker = self._marker("band", Marker.SPHERE, MEAN_COLOUR)
        marker.id, marker.color.a = number, 0.08
        marker.pose = _pose(centre + self._origin, Rotation.from_matrix(turn).as_quat())
        x, y, z = (2 * radii).tolist()
        marker.scale = Vector3(x=x, y=y, z=z)
        return marker


def _segments(path: Floats) -> Floats:
    return np.stack([path[:-1], path[1:]], axis=2)


def _pose(position: Floats, orientation: Any = (0.0, 0.0, 0.0, 1.0)) -> Pose:
    (x, y, z), (i, j, k, w) = position.tolist(), map(float, orientation)
    return Pose(position=Point(x=x, y=y, z=z), orientation=Quaternion(x=i, y=j, z=k, w=w))
