"""A stereo pair or an RGB-D camera that films coloured balls in a cluttered room."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError
from trajsig_ros.settings import Settings, setting
from trajsig_ros.simulation.renderer import Ball, Renderer, paint
from trajsig_ros.tracking.detectors.colour.target import COLOURS
from trajsig_ros.tracking.geometry.camera import Camera
from trajsig_ros.tracking.images import Pixels
from trajsig_ros.trajectory.types import Trajectory

FRAME = "camera_optical_frame"
# For each kind of rig, the image and CameraInfo topics of its two streams.
TOPICS = {
    "stereo": (("left/image_raw", "left/camera_info"), ("right/image_raw", "right/camera_info")),
    "rgbd": (("color/image_raw", "color/camera_info"), ("depth/image_raw", "depth/camera_info")),
}
# Where the distractor stands, and how long the occluder takes to slide in or out (s).
DISTRACTOR = (-0.45, 0.3, 1.5)
SLIDE_SECONDS = 0.1


@dataclass(frozen=True)
class RigSettings(Settings):
    camera: str = setting("stereo", "The kind of rig.", choices=tuple(TOPICS))
    width: int = setting(640, "Image width (px).", low=64, high=4096)
    height: int = setting(480, "Image height (px).", low=48, high=4096)
    rate: float = setting(30.0, "Frames a second.", low=1.0, high=240.0)
    baseline: float = setting(0.12, "Distance between the two cameras (m).", low=0.01, high=1.0)
    right_delay: float = setting(0.0, "How much later the right camera fires (s).", low=0, high=1)
    colors: tuple[str, ...] = setting(
        ("red", "green"), "The marker's colour for each point.", choices=tuple(COLOURS)
    )
    marker_radius: float = setting(0.025, "Radius of a marker (m).", low=0.002, high=0.2)
    distortion: float = setting(-0.2, "The lens's first radial coefficient.", low=-0.3, high=0.3)
    noise: float = setting(4.0, "Sensor noise (grey levels).", low=0.0, high=40.0)
    blur: float = setting(0.8, "Lens blur (px).", low=0.0, high=5.0)
    exposure: float = setting(0.008, "Exposure time, for motion blur (s).", low=0.0, high=0.1)
    light_change: float = setting(0.3, "Swing of the brightness, as a share.", low=0.0, high=0.8)
    clutter: int = setting(30, "Coloured panels in the room.", low=0, high=200)
    distractor: bool = setting(True, "A second, larger ball of the first marker's colour.")
    occlusion_period: float = setting(
        0.0, "Cover the first marker once in this many seconds; 0 for never.", low=0.0, high=3600.0
    )
    occlusion_time: float = setting(0.4, "How long it stays covered (s).", low=0.0, high=60.0)
    seed: int = setting(0, "Chooses the room and the noise.", low=0, high=2**31 - 1)


@dataclass(frozen=True, eq=False)
class RigFrame:
    """Left and right in bgr8, or colour and depth in 16-bit millimetres, and the truth.

    `visible` is the share of each marker that is in sight, in the view that sees least of it.
    """

    stamps: tuple[float, float]
    images: tuple[Pixels, Pixels]
    positions: Floats
    visible: Floats


class Rig:
    """Trajectories are in the left camera's optical frame: x right, y down, z forward."""

    def __init__(self, settings: RigSettings = RigSettings()) -> None:
        self.settings = settings
        self.topics = TOPICS[settings.camera]
        self._random = np.random.default_rng(settings.seed)
        stereo = settings.camera == "stereo"
        self.cameras = (self._camera(0), self._camera(1 if stereo else 0))
        hues = [COLOURS[name].hue for name in settings.colors]
        self._paints = [paint(hue, 215, 205) for hue in hues]
        self._views = [
            Renderer(camera, settings.blur, settings.noise, self._random)
            for camera in self.cameras[: 1 + stereo]
        ]
        self._furnish(hues)

    def frames(self, trajectory: Trajectory) -> Iterator[RigFrame]:
        """The whole trajectory at the rig's rate. A missing point has no marker."""
        if len(trajectory) == 0:
            raise TrajsigError("the trajectory is empty")
        for index in range(int(trajectory.duration * self.settings.rate + 1e-6) + 1):
            yield self.render(trajectory, float(trajectory.times[0]) + index / self.settings.rate)

    def render(self, trajectory: Trajectory, stamp: float) -> RigFrame:
        settings, count = self.settings, len(trajectory.names)
        if count > len(self._paints):
            raise TrajsigError(f"{count} points need as many colors, not {settings.colors}")
        stamps = (stamp, stamp + settings.right_delay)
        light = 1 + settings.light_change * np.sin(1.3 * (stamp - trajectory.times[0]))
        shots = [
            view.shoot(self._balls(trajectory, time), light, depth=len(self._views) == 1)
            for view, time in zip(self._views, stamps, strict=False)
        ]
        second = shots[-1].colour if shots[0].depth is None else shots[0].depth
        visible = np.min([shot.visible[:count] for shot in shots], axis=0)
        truth = _positions_at(trajectory, np.array([stamp]))[0]
        return RigFrame(stamps, (shots[0].colour, second), truth, visible)

    def _balls(self, trajectory: Trajectory, stamp: float) -> list[Ball]:
        settings, radius = self.settings, self.settings.marker_radius
        paths = _positions_at(trajectory, stamp + settings.exposure * np.linspace(-0.4, 0.4, 5))
        balls = [Ball(paths[:, k], radius, self._paints[k]) for k in range(paths.shape[1])]
        if settings.occlusion_period:
            phase = (stamp - trajectory.times[0]) % settings.occlusion_period
            late = phase - settings.occlusion_period / 2
            slide = max(abs(late) - settings.occlusion_time / 2, 0) / SLIDE_SECONDS
            if slide < 1.2:
                centre = paths[2:3, 0] * (1 - 3 * radius / paths[2, 0, 2])
                centre[0, 0] += np.copysign(slide, late) * 4 * radius
                balls.append(Ball(centre, 2.5 * radius, paint(105, 30, 150)))
        return balls

    def _camera(self, index: int) -> Camera:
        """The right camera is a little askew and has its own lens, as in a real pair."""
        settings = self.settings
        focal, cx, cy = 0.82 * settings.width, (settings.width - 1) / 2, (settings.height - 1) / 2
        ideal = np.array([[focal, 0, cx], [0, focal, cy], [0, 0, 1]])
        projection = ideal @ np.column_stack([np.eye(3), [-index * settings.baseline, 0, 0]])
        matrix = ideal + index * focal * np.array([[0.01, 0, -0.008], [0, 0.01, 0.005], [0, 0, 0]])
        lens = settings.distortion * np.array([1, -0.3, 0.003, -0.002, 0])
        rotation = cv2.Rodrigues(index * np.array([0.006, -0.012, 0.004]))[0]
        return Camera(
            settings.width, settings.height, matrix, lens, "plumb_bob", rotation, projection
        )

    def _furnish(self, marker_hues: list[int]) -> None:
        random = self._random
        for depth in np.sort(random.uniform(1.6, 2.9, self.settings.clutter))[::-1]:
            hue = int(random.integers(180))
            similar = any(abs((hue - other + 90) % 180 - 90) < 30 for other in marker_hues)
            colour = paint(hue, random.uniform(10, 70 if similar else 230), random.uniform(40, 210))
            centre = depth * np.array([random.uniform(-0.6, 0.6), random.uniform(-0.45, 0.45), 1])
            size = random.uniform(0.05, 0.3, 2)
            for view in self._views:
                view.add_panel(centre, size, colour)
        still = []
        if self.settings.distractor and marker_hues:
            radius = 1.8 * self.settings.marker_radius
            still.append(Ball(np.array([DISTRACTOR]), radius, self._paints[0]))
        for view in self._views:
            view.finish_room(still)


def facing_camera(trajectory: Trajectory, distance: float = 1.0, up: str = "+z") -> Trajectory:
    """The same motion, upright and centred `distance` metres in front of the rig."""
    down = np.roll([-1.0 if up[0] == "+" else 1.0, 0, 0], "xyz".index(up[1]))
    forward = np.array([1.0, 0, 0] if up[1] == "z" else [0, 0, -1.0 if up == "+y" else 1.0])
    positions = trajectory.positions @ np.array([np.cross(down, forward), down, forward]).T
    middle = (np.nanmin(positions, axis=(0, 1)) + np.nanmax(positions, axis=(0, 1))) / 2
    positions += np.array([0.06, 0, distance]) - middle
    return replace(trajectory, positions=positions, orientations=None, frame=FRAME)


def figure_of_eight(seconds: float = 4.0) -> Trajectory:
    """A closed loop about a metre from the rig, once in four seconds."""
    times = np.linspace(0, seconds, int(240 * seconds) + 1)
    angle = times * np.pi / 2
    xyz = [0.06 + 0.25 * np.sin(angle), 0.13 * np.sin(2 * angle), 1 + 0.1 * np.cos(angle)]
    return Trajectory(times, np.column_stack(xyz)[:, None], frame=FRAME)


def _positions_at(trajectory: Trajectory, times: Floats) -> Floats:
    columns = trajectory.positions.reshape(len(trajectory), -1).T
    first = max(int(np.searchsorted(trajectory.times, times[0])) - 1, 0)
    near = slice(first, int(np.searchsorted(trajectory.times, times[-1])) + 1)
    values = [np.interp(times, trajectory.times[near], column[near]) for column in columns]
    return np.column_stack(values).reshape(len(times), -1, 3)
