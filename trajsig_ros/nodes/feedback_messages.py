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
from trajsig_ros.feedback.model.space import Space
from trajsig_ros.feedback.scene import MEAN_COLOUR, Scene, deviation_colours, lines_of
from trajsig_ros.nodes.conversions import header_message, point_messages, time_message
from trajsig_ros.trajectory.types import Trajectory

MAX_ELLIPSOIDS = 60


def progress_message(progress: Progress, space: Space, frame: str) -> Any:
    return msg.Progress(
        header=header_message(progress.stamp, frame),
        progress=progress.progress,
        deviation=progress.deviation,
        names=space.points,
        corrections=[Vector3(x=x, y=y, z=z) for x, y, z in progress.corrections.tolist()],
        lead=progress.lead,
        turns=[Vector3(x=x, y=y, z=z) for x, y, z in progress.turns.tolist()],
        channel_names=space.channels,
        channel_corrections=progress.changes.tolist(),
        speed=progress.speed,
        reference_speed=progress.due_speed,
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
        warping_frames=frames,
        warping_stations=stations,
        variant=comparison.variant_number,
        **{name: values.tolist() for name, values in comparison.curves.items()},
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

    Each array replaces the last one of its topic.
    """

    def __init__(self, frame: str, size: float) -> None:
        self._frame, self._width = frame, size / 100

    def scene(self, scene: Scene) -> MarkerArray:
        count = MAX_ELLIPSOIDS // max(scene.mean.shape[1], 1) + 1
        rows = np.unique(np.linspace(0, len(scene.centres) - 1, count).astype(int))
        band = zip(
            scene.centres[rows].reshape(-1, 3), scene.band[rows].reshape(-1, 3, 3), strict=True
        )
        lines = [
            self._lines("reference", lines_of(scene.mean), MEAN_COLOUR),
            self._trial(scene.trial, scene.deviation),
            self._lines("warping", scene.links, (0.7, 0.7, 0.7), 0.3),
            self._lines("correction", scene.corrections, (1.0, 1.0, 1.0)),
            self._axes("reference_orientation", scene.mean_axes, 0.3),
            self._axes("trial_orientation", scene.trial_axes, 0.8),
        ]
        markers = [each for each in lines if each.points]
        markers += [self._ellipsoid(number, *each) for number, each in enumerate(band)]
        if scene.text:
            name = "status" if scene.under_way else "advice"
            label = self._marker(name, Marker.TEXT_VIEW_FACING, (1.0, 1.0, 1.0), 5)
            # RViz's font has no degree sign, and scale.x is the width of a space.
            label.text, label.scale.x = scene.text.replace("°", " degrees"), 0.4 * label.scale.z
            if scene.mean.size:
                label.pose = _pose(scene.mean.mean(axis=(0, 1)))
            markers.append(label)
        return MarkerArray(markers=[Marker(action=Marker.DELETEALL), *markers])

    def _marker(self, name: str, kind: int, colour: Any, width: float = 1.0) -> Marker:
        red, green, blue = colour
        side = width * self._width
        marker = Marker(header=header_message(0.0, self._frame), ns=name, type=kind)
        marker.color = ColorRGBA(r=red, g=green, b=blue, a=1.0)
        marker.scale = Vector3(x=side) if kind == Marker.LINE_LIST else Vector3(z=side)
        return marker

    def _lines(self, name: str, ends: Floats, colour: Any, width: float = 1.0) -> Marker:
        marker = self._marker(name, Marker.LINE_LIST, colour, width)
        marker.points = point_messages(ends.reshape(-1, 3))
        return marker

    def _trial(self, path: Floats, deviation: Floats) -> Marker:
        marker = self._lines("trial", lines_of(path), (1.0, 1.0, 1.0), 1.5)
        colours = np.repeat(deviation_colours(deviation[1:]), 2 * path.shape[1], axis=0)
        marker.colors = [ColorRGBA(r=r, g=g, b=b, a=1.0) for r, g, b in colours.tolist()]
        return marker

    def _axes(self, name: str, ends: Floats, width: float) -> Marker:
        marker = self._lines(name, ends, (1.0, 1.0, 1.0), width)
        colours = np.tile(np.eye(3).repeat(2, axis=0), (len(ends) // 3, 1))
        marker.colors = [ColorRGBA(r=r, g=g, b=b, a=1.0) for r, g, b in colours.tolist()]
        return marker

    def _ellipsoid(self, number: int, centre: Floats, axes: Floats) -> Marker:
        radii = np.linalg.norm(axes, axis=0)
        turn = axes / radii * np.sign(np.linalg.det(axes))
        marker = self._marker("band", Marker.SPHERE, MEAN_COLOUR)
        marker.id, marker.color.a = number, 0.08
        marker.pose = _pose(centre, Rotation.from_matrix(turn).as_quat())
        x, y, z = (2 * radii).tolist()
        marker.scale = Vector3(x=x, y=y, z=z)
        return marker


def _pose(position: Floats, orientation: Any = (0.0, 0.0, 0.0, 1.0)) -> Pose:
    (x, y, z), (i, j, k, w) = position.tolist(), map(float, orientation)
    return Pose(position=Point(x=x, y=y, z=z), orientation=Quaternion(x=i, y=j, z=k, w=w))
